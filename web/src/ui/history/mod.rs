//! The timeline of snapshots, and the whole story of the selected one.

mod picture;
mod row_dialog;
mod span_bar;

pub use row_dialog::row_dialog;
pub use span_bar::{no_differences, span_bar};

use lakeglass_protocol::Snapshot;
use leptos::html::{Div, Input};
use leptos::prelude::*;
use web_sys::{Event, KeyboardEvent, MouseEvent, SubmitEvent};

use super::button::button;
use super::notices::failure_notice;
use super::{aria, field_text};
use crate::browser::closest;
use crate::model::link::{Link, Tab};
use crate::model::subject::Subject;
use crate::model::words;
use crate::state::{Destination, Entry, Explorer, Route, Timeline};

#[component]
pub fn History() -> impl IntoView {
    let explorer = expect_context::<Explorer>();
    let timeline = Timeline::new(explorer);
    let field = NodeRef::<Input>::new();
    let on_submit = move |event: SubmitEvent| {
        event.prevent_default();
        explorer.travel(Destination::At(words::snapshot_named(&field_text(field))), Entry::Own);
    };
    let on_slide = move |event: Event| {
        if let Ok(position) = event_target_value(&event).parse() {
            explorer.travel(Destination::Position(position), Entry::Step);
        }
    };
    let position = move || explorer.position.get().unwrap_or(explorer.last_position());
    let version = move || explorer.moment.read().as_ref().map(|moment| format!("Version {}", moment.snapshot.version));
    let is_listed = Memo::new(move |_| timeline.rows() > 0);
    // A failure that has stopped everything is reported once, where the rows would be.
    let failure = move || {
        let failure = timeline.failure.get().filter(|_| !matches!(*explorer.subject.read(), Subject::Failed(_)))?;
        Some(failure_notice(failure, button("", None, "Reload history", move || explorer.retry.notify())))
    };

    view! {
        <aside class="history" aria-label="History">
            <div class="title-bar">
                <h2>"History"</h2>
                <span class="comment">{words::counted(explorer.lake.read_value().snapshot_count, "snapshot")}</span>
                <form on:submit=on_submit>
                    <input
                        node_ref=field
                        aria-label="Go to a version or a time"
                        title="A version, or a time such as 2025-01-31 09:30"
                        placeholder="Version or time"
                        spellcheck="false"
                    />
                </form>
            </div>
            {picture::picture(explorer, timeline)}
            <div class="scrubber">
                <input
                    type="range"
                    aria-label="Position in history"
                    aria-valuetext=version
                    max=explorer.last_position().to_string()
                    style=move || format!("--filled:{}%", position() * 100 / explorer.last_position().max(1))
                    prop:value=move || position().to_string()
                    on:input=on_slide
                />
            </div>
            {search(explorer, timeline)}
            {failure}
            {move || match is_listed.get() {
                true => untrack(|| list(explorer, timeline)),
                false => view! { <p class="note">"No author or message holds this text."</p> }.into_any(),
            }}
            <section class="details" aria-label="Selected snapshot" tabindex="0">
                {move || explorer.moment.read().as_ref().map(|moment| details(moment.snapshot.clone(), explorer))}
            </section>
        </aside>
    }
}

fn search(explorer: Explorer, timeline: Timeline) -> AnyView {
    // Enter goes to the next match back in time, and round again.
    let on_submit = move |event: SubmitEvent| {
        event.prevent_default();
        let row = untrack(|| timeline.row_of(explorer.position.get()?)).map_or(0, |row| row + 1);
        let found = timeline.found.read_untracked();
        if let Some(next) = found.as_ref().and_then(|found| found.get(row as usize).or(found.first())) {
            explorer.travel(Destination::Position(next.position), Entry::Step);
        }
    };
    let count = move || {
        let count = timeline.found.read().as_ref()?.len();
        Some(format!("{}{} found", words::grouped(count as u64), if count == Timeline::MOST_FOUND { "+" } else { "" }))
    };
    view! {
        <form class="history-search" on:submit=on_submit>
            <input
                aria-label="Find an author or a message"
                placeholder="Find an author or a message"
                spellcheck="false"
                on:input=move |event| timeline.sought.set(event_target_value(&event))
            />
            <span class="note" aria-live="polite">{count}</span>
        </form>
    }
    .into_any()
}

fn list(explorer: Explorer, timeline: Timeline) -> AnyView {
    let scroller = timeline.scroller;
    let node = NodeRef::<Div>::new();
    Effect::new(move || _ = node.get().map(|element| scroller.attach(element.into())));
    Effect::new(move || {
        let Some(row) = explorer.position.get().and_then(|position| timeline.row_of(position)) else { return };
        // Its neighbours show where the next step leads.
        scroller
            .change(|viewport| [row + 1, row.saturating_sub(1), row].into_iter().for_each(|row| viewport.reveal(row)));
    });

    let on_click = move |event: MouseEvent| {
        let entry = closest(&event, "[role=option]");
        if let Some(position) = entry.and_then(|entry| entry.id().strip_prefix("snapshot-")?.parse().ok()) {
            explorer.travel(Destination::Position(position), Entry::Own);
        }
    };
    let on_key = move |event: KeyboardEvent| {
        let page = scroller.viewport.read_untracked().rows_per_page() as i64;
        explorer.step(match event.key().as_str() {
            "PageUp" => page,
            "PageDown" => -page,
            "Home" => i64::MAX,
            "End" => i64::MIN,
            _ => return,
        });
        event.prevent_default();
    };
    let selected_id = move || {
        let position = explorer.position.get()?;
        scroller.visible.read().contains(&timeline.row_of(position)?).then(|| format!("snapshot-{position}"))
    };
    let entries = move || {
        let selected = explorer.position.get();
        let entry = |row| match timeline.snapshot(row) {
            Some(snapshot) => entry(&snapshot, row, selected, timeline.rows()),
            None => view! { <div class="snapshot absent" aria-hidden="true"></div> }.into_any(),
        };
        scroller.visible.get().map(entry).collect::<Vec<_>>()
    };

    view! {
        <div
            node_ref=node
            class="timeline scroller"
            role="listbox"
            aria-label="Snapshots"
            aria-activedescendant=selected_id
            tabindex="0"
            on:click=on_click
            on:keydown=on_key
        >
            <div class="canvas">
                <div class="window">
                    <div style=move || scroller.rows_style()>{entries}</div>
                </div>
            </div>
        </div>
    }
    .into_any()
}

fn entry(snapshot: &Snapshot, row: u64, selected: Option<u64>, count: u64) -> AnyView {
    let (title, changes) = words::summary(snapshot);
    let later = if selected.is_some_and(|selected| snapshot.position > selected) { " later" } else { "" };
    let ends = [(row == 0, " newest"), (row + 1 == count, " oldest")].map(|(is, class)| if is { class } else { "" });
    view! {
        <div
            id=format!("snapshot-{}", snapshot.position)
            class=format!("snapshot{later}{}", ends.concat())
            role="option"
            aria-selected=aria(selected == Some(snapshot.position))
            aria-posinset=(row + 1).to_string()
            aria-setsize=count.to_string()
        >
            <span class="version">{format!("v{}", snapshot.version)}</span>
            <span class="title">{title}</span>
            {(!changes.is_empty()).then(|| view! { <span class="changes">{changes}</span> })}
            <span class="byline">{words::byline(snapshot)}</span>
        </div>
    }
    .into_any()
}

fn details(snapshot: Snapshot, explorer: Explorer) -> AnyView {
    let (route, tables) = (expect_context::<Route>(), snapshot.tables);
    let has_tables = !tables.is_empty();
    // The table in view if the commit changed it, and otherwise one that it did change.
    let diff = move || {
        let shown = explorer.table.read();
        let table = tables.iter().find(|id| shown.as_ref().is_some_and(|table| table.id == **id)).or(tables.first());
        Link { tab: Tab::Diff, since: None, ..route.link.read().to_table(table.map(String::as_str)) }.to_string()
    };
    let time = snapshot.time.trim_end_matches("+00").to_owned() + " UTC";
    let facts = [
        ("Time", Some(time)),
        ("Author", snapshot.author),
        ("Message", snapshot.message),
        ("Info", snapshot.extra_info),
    ];
    let changes = ("Changes", Some(snapshot.changes.join("\n")));
    let fact = |(name, value): (&'static str, Option<String>)| {
        value.filter(|value| !value.is_empty()).map(|value| view! { <div><dt>{name}</dt><dd>{value}</dd></div> })
    };
    view! {
        <div class="heading">
            <h3>{format!("Version {}", snapshot.version)}</h3>
            {has_tables.then(|| view! { <a class="button" href=diff>"Show what changed"</a> })}
        </div>
        <dl class="facts">{facts.into_iter().chain([changes]).filter_map(fact).collect::<Vec<_>>()}</dl>
    }
    .into_any()
}
