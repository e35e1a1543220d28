//! An open lake: tables on the left, rows in the middle, history on the right.

use lakeglass_protocol::Lake;
use leptos::ev;
use leptos::prelude::*;

use super::aria;
use super::filters::{FilterBar, FilterForm};
use super::history::{History, row_dialog, span_bar};
use super::icons::{CODE, FOLDER, HISTORY, Icon, TABLE, icon};
use super::notices::newer_catalog;
use super::playground;
use super::profile::{columns_view, files_view, watch_queries};
use super::results::Results;
use super::sidebar::Sidebar;
use super::sql::{Draft, LakeDraft, SqlPanel, module_note};
use super::start::Opening;
use super::status::StatusLine;
use super::tabs::tab_bar;
use super::top_bar::TopBar;
use crate::browser::job::Job;
use crate::browser::{closest, host, sleep};
use crate::model::link::{Link, Tab};
use crate::model::subject::Subject;
use crate::model::words;
use crate::state::{Explorer, Feed, Phase, Playground, Route, RowStory};

/// Long enough for the first rows to be painted.
const PAINT_MS: i32 = 100;

/// A narrow screen shows one pane at a time. Each value is the class that brings its pane forward.
const PANES: [(&str, Icon, &str); 3] =
    [("show-tables", FOLDER, "Tables"), ("show-data", TABLE, "Data"), ("show-history", HISTORY, "History")];
const DATA_PANE: &str = PANES[1].0;

#[component]
pub fn Workspace(lake: Lake) -> impl IntoView {
    let route = expect_context::<Route>();
    let explorer = Explorer::new(route, lake);
    let feed = Feed::new(explorer);
    provide_context(explorer);
    provide_context(feed);
    provide_context(RowStory::new(route, explorer, feed));
    // Each of a playground's commits starts a new one.
    let is_playground = expect_context::<Playground>().is_open();
    provide_context(if is_playground { Draft(RwSignal::default()) } else { expect_context::<LakeDraft>().0 });
    provide_context(FilterForm::new());
    step_with_arrow_keys(explorer);

    // The SQL module is several times the size of everything else, and would slow the first rows.
    let rows_are_in = move || match *explorer.subject.read() {
        Subject::Pending => false,
        Subject::Rows(_) => !matches!(feed.phase.get(), Phase::Idle | Phase::Loading),
        _ => true,
    };
    once(rows_are_in, PAINT_MS, || host().prepare_sql());

    // The request for the first rows leaves first, so that drawing overlaps the wait for them.
    // A playground has no such wait, and is drawn again after each commit.
    let drawn = RwSignal::new(expect_context::<Playground>().is_open());
    once(move || *explorer.subject.read() != Subject::Pending, 0, move || drawn.set(true));
    move || if drawn.get() { untrack(|| panes(route, explorer)) } else { Opening().into_any() }
}

fn panes(route: Route, explorer: Explorer) -> AnyView {
    let in_sql = Memo::new(move |_| route.link.read().sql.is_some());
    let tab = Memo::new(move |_| (!in_sql.get()).then(|| route.link.read().tab));
    let has_grid = Memo::new(move |_| !matches!(tab.get(), Some(Tab::Columns | Tab::Files)));
    let title = Memo::new(move |_| {
        let listed = explorer.table.read().as_ref().map(|table| table.id.clone());
        if in_sql.get() {
            "Query".into()
        } else {
            listed.or(route.link.read().table.clone()).unwrap_or("No table".into())
        }
    });
    Effect::new(move || {
        let lake = explorer.lake.read_value();
        document().set_title(&format!("{} · {} · lakeglass", title.get(), words::short_location(&lake.catalog)));
    });
    let comment =
        move || explorer.table.read().as_ref().filter(|_| !in_sql.get()).and_then(|table| table.comment.clone());

    let has_queried = watch_queries(route, explorer);

    let pane = RwSignal::new(DATA_PANE);
    let pane_button = move |(class, symbol, label)| {
        view! {
            <button aria-pressed=move || aria(pane.get() == class) on:click=move |_| pane.set(class)>
                {icon(symbol)}
                {label}
            </button>
        }
    };
    let on_click =
        move |event: ev::MouseEvent| _ = closest(&event, "a, .private-copy").inspect(|_| pane.set(DATA_PANE));

    view! {
        <div class=move || format!("workspace {}", pane.get()) on:click=on_click>
            {TopBar().into_any()}
            {Sidebar().into_any()}
            <main class="data">
                {playground::bar()}
                {newer_catalog()}
                <div class="title-bar">
                    <h1>{move || title.get()}</h1>
                    <span class="comment">{comment}</span>
                    {module_note(in_sql)}
                    {mode_switch(route, in_sql)}
                </div>
                {move || (!in_sql.get()).then(tab_bar)}
                {move || match tab.get() {
                    None => SqlPanel().into_any(),
                    Some(Tab::Rows) => FilterBar().into_any(),
                    Some(tab @ (Tab::Diff | Tab::Changes)) => span_bar(tab),
                    Some(Tab::Columns) => untrack(columns_view),
                    Some(Tab::Files) => untrack(|| files_view(has_queried)),
                }}
                {move || has_grid.get().then(|| vec![Results().into_any(), StatusLine().into_any()])}
            </main>
            {History().into_any()}
            {row_dialog()}
            <nav class="panes" aria-label="Panes">{Vec::from(PANES.map(pane_button))}</nav>
        </div>
    }
    .into_any()
}

fn mode_switch(route: Route, in_sql: Memo<bool>) -> AnyView {
    // Coming back to the editor shows the last query's result again.
    let last_query = StoredValue::new(String::new());
    Effect::new(move || _ = route.link.read().sql.clone().map(|text| last_query.set_value(text)));
    let tab = move |(sql, symbol, label): (bool, Icon, &'static str)| {
        let target = move || {
            let link = route.link.get();
            Link { sql: sql.then(|| link.sql.clone().unwrap_or_else(|| last_query.get_value())), ..link }.to_string()
        };
        view! { <a href=target aria-current=move || aria(in_sql.get() == sql)>{icon(symbol)} {label}</a> }
    };
    view! { <nav class="modes" aria-label="Mode">{vec![tab((false, TABLE, "Table")), tab((true, CODE, "SQL"))]}</nav> }
        .into_any()
}

/// Runs `action` a moment after `condition` first holds.
fn once(condition: impl Fn() -> bool + 'static, delay_ms: i32, action: impl Fn() + Copy + 'static) {
    let job = Job::new();
    Effect::new(move |held: Option<bool>| {
        let held = held == Some(true);
        let holds = held || condition();
        if holds && !held {
            job.start(async move {
                sleep(delay_ms).await;
                action();
            });
        }
        holds
    });
}

fn step_with_arrow_keys(explorer: Explorer) {
    let listener = window_event_listener(ev::keydown, move |event| {
        let steps = match event.key().as_str() {
            "ArrowLeft" | "ArrowDown" => -1,
            "ArrowRight" | "ArrowUp" => 1,
            _ => return,
        };
        let modified = event.alt_key() || event.ctrl_key() || event.meta_key() || event.shift_key();
        if !modified && closest(&event, "input, select, dialog, .editor, [role=grid]").is_none() {
            event.prevent_default();
            explorer.step(steps);
        }
    });
    on_cleanup(move || listener.remove());
}
