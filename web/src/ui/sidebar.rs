//! The schemas, tables and columns at the current snapshot, and where the lake is.

use lakeglass_protocol::{Column, Schema, Table};
use leptos::prelude::*;

use super::aria;
use super::icons::{ALERT, RIGHT, SEARCH, TABLE, VIEW, icon};
use crate::browser::closest;
use crate::model::words;
use crate::state::{Counts, Explorer, Feed, Route};

/// More than anyone scrolls through. The search finds the rest.
const MAX_LISTED: usize = 300;

#[derive(Clone, Copy)]
struct Tree {
    route: Route,
    explorer: Explorer,
    counts: Counts,
    search: RwSignal<String>,
    /// The keys of the tables that the user has folded or unfolded. The selected one starts unfolded.
    toggled: RwSignal<Vec<i64>>,
}

#[component]
pub fn Sidebar() -> impl IntoView {
    let explorer = expect_context::<Explorer>();
    let feed = expect_context::<Feed>();
    let counts = Counts::new(explorer, feed);
    let tree =
        Tree { route: expect_context(), explorer, counts, search: RwSignal::default(), toggled: RwSignal::default() };
    let facts = move || {
        let lake = explorer.lake.read_value();
        let format = format!("DuckLake {}", lake.format_version);
        [("Catalog", lake.catalog.clone()), ("Data", feed.data_location.get()), ("Format", format)]
    };
    let fact = |(name, value): (&'static str, String)| {
        let tooltip = value.clone();
        view! { <div><dt>{name}</dt><dd title=tooltip><bdi>{value}</bdi></dd></div> }
    };
    let on_click = move |event: web_sys::MouseEvent| {
        let control = closest(&event, "[data-key]");
        if let Some(key) = control.and_then(|control| control.get_attribute("data-key")?.parse().ok()) {
            tree.toggled.update(|toggled| match toggled.iter().position(|&other| other == key) {
                Some(index) => _ = toggled.remove(index),
                None => toggled.push(key),
            });
        } else if closest(&event, "a").is_some() {
            tree.toggled.write().clear();
        }
    };

    view! {
        <nav class="sidebar" aria-label="Tables">
            <label class="search">
                {icon(SEARCH)}
                <input
                    type="search"
                    aria-label="Find a table"
                    placeholder="Find a table"
                    spellcheck="false"
                    on:input=move |event| tree.search.set(event_target_value(&event).to_lowercase())
                />
            </label>
            <div class="tree" on:click=on_click>{move || tree.schemas()}</div>
            <dl class="facts">{move || Vec::from(facts().map(fact))}</dl>
            {super::playground::copy_button()}
        </nav>
    }
}

impl Tree {
    fn schemas(self) -> Option<Vec<AnyView>> {
        let moment = self.explorer.moment.get()?;
        let search = self.search.read();
        let mut sections = Vec::new();
        let mut room = MAX_LISTED;
        let mut unlisted = 0;
        for schema in moment.schemas?.iter() {
            let mut tables: Vec<_> =
                schema.tables.iter().filter(|table| table.id.to_lowercase().contains(search.trim())).collect();
            unlisted += tables.len().saturating_sub(room);
            tables.truncate(room);
            room -= tables.len();
            if !tables.is_empty() || (schema.tables.is_empty() && search.is_empty()) {
                sections.push(self.schema(schema, &tables, moment.snapshot.version));
            }
        }
        if unlisted > 0 {
            sections.push(remark(format!("Search to find {}.", words::counted(unlisted as u64, "more table"))));
        } else if sections.is_empty() {
            sections.push(remark("No table found.".into()));
        }
        Some(sections)
    }

    fn schema(self, schema: &Schema, tables: &[&Table], at: i64) -> AnyView {
        view! {
            <section>
                <h2>{schema.name.clone()}</h2>
                <ul>{tables.iter().map(|table| self.table(table, at)).collect::<Vec<_>>()}</ul>
                {tables.is_empty().then(|| remark("No tables".into()))}
            </section>
        }
        .into_any()
    }

    fn table(self, table: &Table, at: i64) -> AnyView {
        let selected = self.explorer.table.read().as_ref().is_some_and(|selected| selected.id == table.id);
        let unfolded = selected != self.toggled.read().contains(&table.key);
        let (symbol, class, figure) = match table {
            Table { failure: Some(_), .. } => (ALERT, "entry broken", "unreadable".into()),
            Table { is_view: true, .. } => (VIEW, "entry", "view".into()),
            _ => (TABLE, "entry", self.counts.rows(table, at).map(words::grouped).unwrap_or_default()),
        };
        let link = self.route.link.read();
        let tooltip =
            table.failure.as_ref().map(|failure| &failure.message).or(table.comment.as_ref()).unwrap_or(&table.id);
        let columns = table.columns.iter().filter(|_| unfolded).map(column).collect::<Vec<_>>();
        view! {
            <li>
                <div class=class>
                    <button
                        class="fold"
                        data-key=table.key.to_string()
                        aria-label=format!("Columns of {}", table.name)
                        aria-expanded=aria(unfolded)
                        disabled=table.columns.is_empty()
                    >
                        {icon(RIGHT)}
                    </button>
                    <a
                        href=link.to_table(Some(&table.id)).to_string()
                        title=tooltip.clone()
                        aria-current=aria(selected && link.sql.is_none())
                    >
                        {icon(symbol)}
                        <span class="name">{table.name.clone()}</span>
                        <span class="figure">{figure}</span>
                    </a>
                </div>
                <ul class="columns">{columns}</ul>
            </li>
        }
        .into_any()
    }
}

fn column(column: &Column) -> AnyView {
    view! {
        <li title=words::describe(column)>
            <span class="name">{column.name.clone()}</span>
            <span class="type">{column.type_name.clone()}</span>
        </li>
    }
    .into_any()
}

fn remark(text: String) -> AnyView {
    view! { <p class="remark">{text}</p> }.into_any()
}
