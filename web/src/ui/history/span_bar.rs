//! What stands above the grid in the Diff and Changes tabs: the two snapshots, the keys, and the summary.

use lakeglass_protocol::history::DiffSummary;
use leptos::html::Input;
use leptos::prelude::*;
use web_sys::{Event, SubmitEvent};

use crate::model::link::{Link, Tab};
use crate::model::words::{self, grouped};
use crate::state::{Destination, Entry, Explorer, Feed, Route, diff_summary};
use crate::ui::button::button;
use crate::ui::export::export_button;
use crate::ui::field_text;
use crate::ui::icons::{CHECK, CLOSE, icon};
use crate::ui::notices::empty_state;

const FEED: &str = "The change feed: every insert, update and delete, commit by commit, even if a later one undid it. \
    Rewriting a file can show here too. Diff gives the net change.";
const REPLACED: &str = "The table was replaced, so rows match only where all their values do. \
    Pick key columns to see which changed.";
const EXPIRED: &str = "The snapshots just before this one have expired, so this includes what they changed.";
const UNFILTERED: &str = "Your filters do not apply here.";

pub fn span_bar(tab: Tab) -> AnyView {
    let (route, explorer, feed) = (expect_context::<Route>(), expect_context::<Explorer>(), expect_context::<Feed>());
    let summary = diff_summary(explorer, feed);
    let notes = move || {
        let link = route.link.read();
        let is_replaced = summary.read().as_ref().is_some_and(|summary| summary.is_replaced) && link.keys.is_empty();
        let versions = summary
            .read()
            .as_ref()
            .map(|own| own.from)
            .zip(explorer.moment.read().as_ref().map(|own| own.snapshot.version));
        let has_gap = link.since.is_none() && versions.is_some_and(|(from, to)| from.saturating_add(1) < to);
        let notes = [
            (tab == Tab::Changes, FEED),
            (is_replaced, REPLACED),
            (has_gap, EXPIRED),
            (!link.filters.is_empty(), UNFILTERED),
        ];
        notes.into_iter().filter(|note| note.0).map(|note| view! { <p class="note">{note.1}</p> }).collect::<Vec<_>>()
    };
    let commit = move || {
        let moment = explorer.moment.read();
        let snapshot = &moment.as_ref().filter(|_| route.link.read().since.is_none())?.snapshot;
        Some(
            view! { <p class="commit"><strong>{words::summary(snapshot).0}</strong><span>{words::byline(snapshot)}</span></p> },
        )
    };
    view! {
        <div class="toolbar span-bar">
            {ends(route, explorer)}
            {(tab == Tab::Diff).then(|| keys(route, explorer))}
            {export_button()}
        </div>
        <section class="span-summary" aria-label="Summary" tabindex="0">
            {commit}
            {move || summary.get().map(|summary| totals(summary, feed))}
            {notes}
        </section>
    }
    .into_any()
}

fn ends(route: Route, explorer: Explorer) -> AnyView {
    let [from, to] = [NodeRef::<Input>::new(), NodeRef::new()];
    let on_submit = move |event: SubmitEvent| {
        event.prevent_default();
        let [since, at] = [from, to].map(|field| words::snapshot_named(&field_text(field)));
        route.go(Link { since, ..route.link.get_untracked() }, Entry::Step);
        explorer.travel(Destination::At(at), Entry::Step);
    };
    let field = |node: NodeRef<Input>, label: &'static str, empty: &'static str, value: Signal<Option<String>>| {
        view! {
            <label>
                {label}
                <input
                    node_ref=node
                    placeholder=empty
                    title="A version, or a time such as 2025-01-31 09:30"
                    spellcheck="false"
                    prop:value=move || value.get().unwrap_or_default()
                />
            </label>
        }
    };
    let since = Memo::new(move |_| route.link.read().since.clone());
    let at = Memo::new(move |_| explorer.moment.read().as_ref().map(|moment| moment.snapshot.version.to_string()));
    let one_commit = move || button("quiet", None, "Only this commit", move || route.edit(|link| link.since = None));
    view! {
        <form on:submit=on_submit>
            {vec![field(from, "From", "previous", since.into()), field(to, "To", "latest", at.into())]}
            <button class="button">"Compare"</button>
            {move || since.read().is_some().then(one_commit)}
        </form>
    }
    .into_any()
}

fn keys(route: Route, explorer: Explorer) -> AnyView {
    let chip = move |name: String| {
        let (label, key) = (format!("Stop matching by {name}"), name.clone());
        let remove = move |_| route.edit(|link| link.keys.retain(|other| *other != key));
        view! { <button class="key" aria-label=label on:click=remove>{name} {icon(CLOSE)}</button> }
    };
    let add = move |event: Event| {
        let name = event_target_value(&event);
        event_target::<web_sys::HtmlSelectElement>(&event).set_selected_index(0);
        route.edit(|link| link.keys.extend(Some(name).filter(|name| !name.is_empty() && !link.keys.contains(name))));
    };
    let options = move || {
        let first = if route.link.read().keys.is_empty() { "Match by row id" } else { "Add a key" };
        let table = explorer.table.read();
        let names =
            table.iter().flat_map(|table| &table.columns).map(|column| (column.name.clone(), column.name.clone()));
        let all = [(String::new(), first.to_owned())].into_iter().chain(names);
        all.map(|(value, label)| view! { <option value=value>{label}</option> }).collect::<Vec<_>>()
    };
    view! {
        <div class="keys">
            {move || route.link.read().keys.iter().cloned().map(chip).collect::<Vec<_>>()}
            <select aria-label="Match rows by a key column" on:change=add>{options}</select>
        </div>
    }
    .into_any()
}

fn totals(DiffSummary { counts, columns, schema_changes, .. }: DiffSummary, feed: Feed) -> AnyView {
    let mut offset = 0;
    let count = |(kind, rows): (&'static str, u64)| {
        let first = offset;
        offset += rows;
        view! {
            <button class=kind title="Go to the first" disabled=rows == 0 on:click=move |_| feed.go_to_row(first)>
                {format!("{} {kind}", grouped(rows))}
            </button>
        }
    };
    let counts: Vec<_> = ["changed", "removed", "added"].into_iter().zip(counts).map(count).collect();
    let list = |name: &'static str, items: Vec<String>| {
        let items: Vec<_> = items.into_iter().map(|item| view! { <span>{item}</span> }).collect();
        (!items.is_empty()).then(|| view! { <div><dt>{name}</dt><dd>{items}</dd></div> })
    };
    let columns = columns.into_iter().map(|(name, rows)| format!("{name} in {}", words::counted(rows, "row")));
    view! {
        <dl class="facts">
            <div><dt>"Rows"</dt><dd class="counts">{counts}</dd></div>
            {vec![list("Changed", columns.collect()), list("Schema", schema_changes)]}
        </dl>
    }
    .into_any()
}

/// Leads to the other tables that the commit changed, if it is one commit that is shown.
pub fn no_differences(explorer: Explorer) -> AnyView {
    let link = expect_context::<Route>().link.get();
    let (moment, table) = (explorer.moment.read(), explorer.table.read());
    let changed = moment.iter().filter(|_| link.since.is_none()).flat_map(|moment| &moment.snapshot.tables);
    let others = changed.filter(|id| table.as_ref().is_none_or(|table| table.id != **id)).take(6);
    let exit = |id: &String| {
        view! { <a class="button" href=link.to_table(Some(id)).to_string()>{format!("See {id}")}</a> }
    };
    let exits = others.map(exit).collect::<Vec<_>>().into_any();
    empty_state(CHECK, "No rows differ".into(), "The table holds the same rows at both snapshots.", exits)
}
