//! The timeline of snapshots, and the whole story of the selected one.

use lakeglass_protocol::Snapshot;
use leptos::html::{Div, Input};
use leptos::prelude::*;
use web_sys::{Event, KeyboardEvent, MouseEvent, SubmitEvent};

use super::button::button;
use super::notices::failure_notice;
use super::{aria, field_text};
use crate::browser::closest;
use crate::model::subject::Subject;
use crate::model::words;
use crate::state::{Destination, Entry, Explorer, Timeline};

#[component]
pub fn History() -> impl IntoView {
    let explorer = expect_context::<Explorer>();
    let timeline = Timeline::new(explorer);
    let field = NodeRef::<Input>::new();
    let on_submit = move |event: SubmitEvent| {
        event.prevent_default();
        let at = field_text(field);
        let at = Some(at.trim_start_matches('v').to_owned()).filter(|at| !at.is_empty());
        explorer.travel(Destination::At(at), Entry::Own);
    };
    let on_slide = move |event: Event| {
        if let Ok(position) = event_target_value(&event).parse() {
            explorer.travel(Destination::Position(position), Entry::Step);
        }
    };
    let position = move || explorer.position.get().unwrap_or(explorer.last_position());
    let version = move || explorer.moment.read().as_ref().map(|moment| format!("Version {}", moment.snapshot.version));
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
            {failure}
            {list(explorer, timeline)}
            <section class="details" aria-label="Selected snapshot" tabindex="0">
                {move || explorer.moment.read().as_ref().map(|moment| details(moment.snapshot.clone()))}
            </section>
        </aside>
    }
}

fn list(explorer: Explorer, timeline: Timeline) -> AnyView {
    let scroller = timeline.scroller;
    let node = NodeRef::<Div>::new();
    Effect::new(move || _ = node.get().map(|element| scroller.attach(element.into())));
    Effect::new(move || {
        let Some(row) = explorer.position.get().map(|position| timeline.flip(position)) else { return };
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
        scroller.visible.read().contains(&timeline.flip(position)).then(|| format!("snapshot-{position}"))
    };
    let entries = move || {
        let selected = explorer.position.get();
        let entry = |row| match timeline.snapshot(row) {
            Some(snapshot) => entry(&snapshot, row, selected, explorer.last_position() + 1),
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
    let ends =
        [(row == 0, " newest"), (snapshot.position == 0, " oldest")].map(|(is, class)| if is { class } else { "" });
    let byline = snapshot.author.iter().fold(words::time(snapshot), |time, author| format!("{time} · {author}"));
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
            <span class="byline">{byline}</span>
        </div>
    }
    .into_any()
}

fn details(snapshot: Snapshot) -> AnyView {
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
        <h3>{format!("Version {}", snapshot.version)}</h3>
        <dl class="facts">{facts.into_iter().chain([changes]).filter_map(fact).collect::<Vec<_>>()}</dl>
    }
    .into_any()
}
