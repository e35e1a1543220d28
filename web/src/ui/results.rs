//! The middle of the page: the grid, or the reason why there is none.

use lakeglass_protocol::{Failure, FailureKind};
use leptos::prelude::*;

use super::button::button;
use super::chart::ChartView;
use super::grid::Grid;
use super::history::no_differences;
use super::icons::{CHECK, FILTER, HISTORY, STOP, TABLE};
use super::notices::{empty_state, failure_notice, nothing, waiting};
use super::playground;
use super::sql::suggestions;
use crate::browser::worker::SqlState;
use crate::model::subject::{Source, Subject};
use crate::state::{Destination, Entry, Explorer, Feed, Phase, Playground, Route};

#[component]
pub fn Results() -> impl IntoView {
    let explorer = expect_context::<Explorer>();
    let feed = expect_context::<Feed>();
    let has_grid = Memo::new(move |_| !feed.layout.read().columns.is_empty());
    let failure = Memo::new(move |_| match &*explorer.subject.read() {
        Subject::Failed(failure) => Some(failure.clone()),
        // Until the tables are listed, a failure may only mean that the name is a view's, or nothing's.
        _ => feed.failure.get().filter(|_| explorer.is_listed()),
    });
    let has_no_rows = Memo::new(move |_| feed.sheet.with(|sheet| sheet.complete && sheet.known_rows == 0));
    let route = expect_context::<Route>();
    let is_charted = Memo::new(move |_| {
        let link = route.link.read();
        link.chart.is_some() && (link.sql.is_some() || !link.tab.compares()) && !has_no_rows.get()
    });
    let class = move || if feed.stale.get() && has_grid.get() { "results stale" } else { "results" };

    view! {
        <div class=class>
            <div class="progress" role="progressbar" aria-label="Loading rows" hidden=move || !feed.is_busy()></div>
            {move || failure.get().map(|failure| failure_with_exits(explorer, failure))}
            {move || has_grid.get().then(|| if is_charted.get() { ChartView().into_any() } else { Grid().into_any() })}
            {move || match (has_grid.get(), has_no_rows.get()) {
                _ if failure.read().is_some() => nothing(),
                (true, true) => no_rows(explorer),
                (true, false) => nothing(),
                (false, _) => no_grid(explorer, feed),
            }}
        </div>
    }
}

pub fn failure_with_exits(explorer: Explorer, failure: Failure) -> AnyView {
    if let Some(notice) = playground::not_run(failure.kind) {
        return notice;
    }
    let link = expect_context::<Route>().link.get_untracked();
    let mut exits = Vec::new();
    if link.at.is_some() && explorer.moment.read_untracked().is_none() {
        exits.push(show_latest(explorer));
    } else if link.sql.is_none() && !(link.filters.is_empty() && link.malformed_filters.is_empty()) {
        exits.push(clear_filters());
    }
    if link.order().is_some() {
        let route = expect_context::<Route>();
        exits.push(button("", None, "Do not sort", move || route.edit(|link| link.sort = None)));
    }
    if link.sql.is_none() || failure.kind == FailureKind::Crashed {
        exits.push(button("", None, "Try again", move || explorer.retry.notify()));
    }
    failure_notice(failure, exits.into_any())
}

fn no_rows(explorer: Explorer) -> AnyView {
    match &*explorer.subject.read() {
        Subject::Rows(Source::Table(view)) if view.filters.is_empty() => {
            empty_state(TABLE, "No rows".into(), "The table is empty at this snapshot.", nothing())
        }
        Subject::Rows(Source::Table(_)) => {
            empty_state(FILTER, "No rows match".into(), "Nothing at this snapshot passes the filters.", clear_filters())
        }
        Subject::Rows(Source::Diff(_)) => no_differences(explorer),
        _ if expect_context::<Route>().link.with(|link| link.sql.is_none() && link.tab.compares()) => {
            empty_state(CHECK, "No changes".into(), "No row of this table was written or deleted here.", nothing())
        }
        _ => empty_state(TABLE, "No rows".into(), "The query found nothing at this snapshot.", nothing()),
    }
}

fn no_grid(explorer: Explorer, feed: Feed) -> AnyView {
    let version = || explorer.moment.read().as_ref().map_or(0, |moment| moment.snapshot.version);
    let is_latest = || explorer.position.get() == Some(explorer.last_position());
    let exit = || if is_latest() { nothing() } else { show_latest(explorer) };
    match (explorer.subject.get(), feed.phase.get()) {
        (Subject::Absent(name), _) => {
            let title = format!("{name} does not exist at version {}", version());
            empty_state(HISTORY, title, "Move through the history to where it does, or pick another table.", exit())
        }
        (Subject::NoTables, _) if is_latest() && expect_context::<Playground>().is_open() => playground::first_steps(),
        (Subject::NoTables, _) => empty_state(
            HISTORY,
            format!("No tables at version {}", version()),
            "The lake is empty at this snapshot.",
            exit(),
        ),
        (Subject::NoQuery, _) => suggestions(),
        (_, Phase::Cancelled) => cancelled(explorer, "It was stopped before it found any rows."),
        (_, Phase::Ready) => empty_state(CHECK, "Done".into(), "The statement has no rows to show.", nothing()),
        (Subject::Rows(Source::Query { .. }), _) => match expect_context::<RwSignal<SqlState>>().get() {
            SqlState::Building => waiting("The SQL module is still compiling", STILL_COMPILING.into()),
            SqlState::Idle | SqlState::Loading => {
                waiting("Loading the SQL module", "The query runs as soon as it is here.".into())
            }
            _ => waiting("Running the query", String::new()),
        },
        (Subject::Rows(Source::Diff(_)), _) => waiting("Comparing", "Only the files that differ are read.".into()),
        _ => waiting("Reading rows", String::new()),
    }
}

pub fn cancelled(explorer: Explorer, detail: &'static str) -> AnyView {
    empty_state(STOP, "Cancelled".into(), detail, button("", None, "Start again", move || explorer.retry.notify()))
}

const STILL_COMPILING: &str = "The query runs when it is done. Tables, filters and history work in the meantime.";

fn show_latest(explorer: Explorer) -> AnyView {
    button("", None, "Show the latest snapshot", move || explorer.travel(Destination::At(None), Entry::Own))
}

fn clear_filters() -> AnyView {
    let route = expect_context::<Route>();
    button("", None, "Clear filters", move || route.edit(|link| *link = link.to_table(link.table.as_deref())))
}
