//! The rows as a chart, in place of the grid.

use lakeglass_protocol::{Column, Failure, Kind, Page};
use leptos::html::Div;
use leptos::prelude::*;
use wasm_bindgen::JsValue;
use web_sys::Event;

use super::button::button;
use super::icons::CHART;
use super::notices::{empty_state, failure_notice, nothing, waiting};
use super::results::cancelled;
use crate::browser::chart::Figure;
use crate::browser::job::Job;
use crate::browser::worker;
use crate::model::chart::{MAX_SERIES, Plot, Shape};
use crate::state::{Explorer, Feed, Phase, Route};

const MAX_ROWS: u64 = 10_000;
/// Fewer rows are drawn of a wide table.
const MAX_CELLS: u64 = 200_000;
/// The rows that the default chart is chosen by.
const SAMPLE_ROWS: u64 = 100;

struct Loaded {
    sample: Page,
    /// A `Page` that only the canvas reads.
    rows: JsValue,
}

#[component]
pub fn ChartView() -> impl IntoView {
    let route = expect_context::<Route>();
    let explorer = expect_context::<Explorer>();
    let feed = expect_context::<Feed>();

    // The last chart stays up until the next one's rows are in.
    let loaded = RwSignal::new_local(None::<Result<Loaded, Failure>>);
    let is_stale = RwSignal::new(false);
    let rows_job = Job::new();
    Effect::new(move || {
        rows_job.stop();
        is_stale.set(true);
        if feed.phase.get() == Phase::Ready {
            rows_job.start(async move {
                loaded.set(Some(load(feed).await));
                is_stale.set(false);
            });
        }
    });
    let columns = Memo::new(move |_| match &*loaded.read() {
        Some(Ok(loaded)) => loaded.sample.columns.clone(),
        _ => Vec::new(),
    });
    let plot = Memo::new(move |_| match (&*loaded.read(), &route.link.read().chart) {
        (Some(Ok(Loaded { sample, .. })), Some(chart)) => chart.plot(&sample.columns, &sample.rows),
        _ => None,
    });

    let node = NodeRef::<Div>::new();
    let figure = RwSignal::new_local(None::<Result<Figure, Failure>>);
    let figure_job = Job::new();
    Effect::new(move || {
        let Some(parent) = node.get() else { return };
        figure_job.start(async move { figure.set(Some(Figure::create(&parent).await)) });
    });
    let note = RwSignal::new(String::new());
    Effect::new(move || {
        if let (Some(plot), Some(Ok(figure)), Some(Ok(loaded))) = (plot.get(), &*figure.read(), &*loaded.read()) {
            note.set(figure.draw(&loaded.rows, &plot));
        }
    });

    let stand_in = move || match (plot.read().is_some(), &*loaded.read(), &*figure.read()) {
        _ if feed.phase.get() == Phase::Cancelled => cancelled(explorer, "A chart needs its rows."),
        (_, _, Some(Err(failure))) => failure_notice(failure.clone(), nothing()),
        (_, Some(Err(failure)), _) => {
            failure_notice(failure.clone(), button("", None, "Try again", move || explorer.retry.notify()))
        }
        (_, None, _) | (_, _, None) => waiting("Drawing the chart", String::new()),
        (true, ..) => nothing(),
        (false, ..) => empty_state(
            CHART,
            "Nothing to chart".into(),
            "A chart needs a column of numbers, and another column to set them against.",
            button("", None, "Show the rows", move || route.edit(|link| link.chart = None)),
        ),
    };
    let can_draw = Memo::new(move |_| plot.read().is_some());

    view! {
        {stand_in}
        <figure class=move || if is_stale.get() { "chart outdated" } else { "chart" }>
            {move || can_draw.get().then(|| untrack(|| choices(Choices { route, columns, plot })))}
            <div node_ref=node class="plot"></div>
            <figcaption>{move || note.get()}</figcaption>
        </figure>
    }
}

async fn load(feed: Feed) -> Result<Loaded, Failure> {
    let first = |limit| feed.request(&(0..limit));
    let sample = worker::stream(first(SAMPLE_ROWS), Box::new(drop::<Page>)).await?;
    let limit = (MAX_CELLS / sample.columns.len().max(1) as u64).clamp(SAMPLE_ROWS, MAX_ROWS);
    let rows = worker::undecoded(first(limit), Box::new(drop)).await?;
    // The status line learns what these rows have added to the count and the cost.
    feed.take(worker::call(first(0)).await?);
    Ok(Loaded { sample, rows })
}

#[derive(Clone, Copy)]
struct Choices {
    route: Route,
    columns: Memo<Vec<Column>>,
    plot: Memo<Option<Plot>>,
}

/// Each menu outlives a choice in it, and so keeps the focus.
fn choices(choices: Choices) -> AnyView {
    let shapes = move || {
        let chosen = choices.plot.read().as_ref().map(|plot| plot.shape);
        Shape::ALL.map(|shape| (shape as usize, shape.in_menu().to_owned(), chosen == Some(shape))).into()
    };
    let mut menus = vec![
        choices.menu("Chart", Box::new(shapes), Box::new(|plot, at| plot.shape = Shape::ALL[at.min(2)])),
        choices.column_menu("X", None, Box::new(|plot| Some(plot.x)), Box::new(|plot, at| plot.x = at)),
    ];
    menus.extend((0..MAX_SERIES).map(|series| choices.series_menu(series)));
    let split = Box::new(|plot: &mut Plot, at| plot.by = (at != NONE).then_some(at));
    menus.push(choices.column_menu("Split by", Some("Nothing"), Box::new(|plot| plot.by), split));
    view! { <div class="menus">{menus}</div> }.into_any()
}

/// The option that stands for no column.
const NONE: usize = usize::MAX;
const SERIES_LABELS: [&str; MAX_SERIES] = ["Y", "Y2", "Y3", "Y4", "Y5", "Y6", "Y7", "Y8"];

/// Each with its value, its label, and whether it is chosen.
type Options = Box<dyn Fn() -> Vec<(usize, String, bool)> + Send + Sync>;
type Chosen = Box<dyn Fn(&Plot) -> Option<usize> + Send + Sync>;
type Choose = Box<dyn Fn(&mut Plot, usize)>;

impl Choices {
    /// After the chosen series comes a menu for one more, while there are numbers left and no split.
    fn series_menu(self, series: usize) -> AnyView {
        let is_offered = Memo::new(move |_| {
            let Some(plot) = self.plot.get() else { return false };
            let is_spare =
                |(at, column): (usize, &Column)| column.kind == Kind::Number && at != plot.x && !plot.y.contains(&at);
            let takes_more = plot.by.is_none() && self.columns.read().iter().enumerate().any(is_spare);
            series < plot.y.len() + usize::from(takes_more)
        });
        let choose = move |plot: &mut Plot, at| {
            plot.y.resize(plot.y.len().max(series + 1), NONE);
            plot.y[series] = at;
            plot.y.retain(|at| *at != NONE);
        };
        let menu = move || {
            let chosen = Box::new(move |plot: &Plot| plot.y.get(series).copied());
            self.column_menu(SERIES_LABELS[series], (series > 0).then_some("None"), chosen, Box::new(choose))
        };
        (move || is_offered.get().then(menu)).into_any()
    }

    fn column_menu(self, label: &'static str, none: Option<&'static str>, chosen: Chosen, choose: Choose) -> AnyView {
        let options = move || {
            let chosen = self.plot.read().as_ref().and_then(&chosen).unwrap_or(NONE);
            let mut options = Vec::from_iter(none.map(|none| (NONE, none.to_owned(), chosen == NONE)));
            for (at, column) in self.columns.read().iter().enumerate() {
                if column.kind == Kind::Number || !SERIES_LABELS.contains(&label) {
                    options.push((at, column.name.clone(), chosen == at));
                }
            }
            options
        };
        self.menu(label, Box::new(options), choose)
    }

    fn menu(self, label: &'static str, options: Options, choose: Choose) -> AnyView {
        let on_change = move |event: Event| {
            let Some(mut plot) = self.plot.get_untracked() else { return };
            choose(&mut plot, event_target_value(&event).parse().unwrap_or(NONE));
            let chart = plot.to_chart(&self.columns.read_untracked());
            self.route.edit(|link| link.chart = Some(chart));
        };
        let option = |(value, name, is_chosen): (usize, String, bool)| {
            view! { <option value=value.to_string() prop:selected=is_chosen>{name}</option> }.into_any()
        };
        view! {
            <label>
                {label}
                <select aria-label=label on:change=on_change>
                    {move || options().into_iter().map(option).collect::<Vec<_>>()}
                </select>
            </label>
        }
        .into_any()
    }
}
