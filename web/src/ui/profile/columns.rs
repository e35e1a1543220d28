//! Each column's NULLs, range and size, and on request its values.

use lakeglass_protocol::profile::ColumnSummary;
use lakeglass_protocol::{Column, View};
use leptos::prelude::*;

use super::distribution::distribution_view;
use super::{cell, heading, note, of_table};
use crate::model::words::{self, grouped, percent};
use crate::state::profiles::{Reply, summaries};
use crate::state::{Explorer, Route};
use crate::ui::aria;
use crate::ui::filters::filter_bar;
use crate::ui::icons::{RIGHT, icon};
use crate::ui::notices::nothing;
use crate::ui::results::failure_with_exits;

const HEADINGS: [(&str, &str); 5] =
    [("", "Column"), ("number", "NULLs"), ("", "Minimum"), ("", "Maximum"), ("number", "Size in files")];

pub fn columns_view() -> AnyView {
    of_table(Box::new(|view| {
        let explorer = expect_context::<Explorer>();
        let summaries = summaries(explorer, view);
        let columns = Memo::new(move |_| explorer.table.read().as_ref().map(|table| table.columns.clone()));
        let rows = move || {
            let columns = columns.get().into_iter().flatten().enumerate();
            columns.map(|(index, column)| row(index, column, summaries, view)).collect::<Vec<_>>()
        };
        let failure = move || summaries.read().as_ref()?.as_ref().err().cloned();
        view! {
            {filter_bar(nothing())}
            <div class="results profile">
                {move || failure().map(|failure| failure_with_exits(explorer, failure))}
                <div class="column-list" role="table" aria-label="Columns" aria-busy=move || aria(summaries.read().is_none())>
                    <div class="line headings" role="row">
                        {Vec::from(HEADINGS.map(|(class, text)| heading(class, text.into())))}
                    </div>
                    {rows}
                </div>
            </div>
            <footer class="status-line legend">"From the catalog, for the whole table. ≥ and ≤ mark bounds."</footer>
        }
        .into_any()
    }))
}

fn row(index: usize, column: Column, summaries: Reply<Vec<ColumnSummary>>, view: Memo<Option<View>>) -> AnyView {
    let route = expect_context::<Route>();
    let name = StoredValue::new(column.name.clone());
    let is_open = Memo::new(move |_| route.link.read().column.as_ref() == Some(&*name.read_value()));
    let toggle = move |_| route.edit(|link| link.column = (!is_open.get_untracked()).then(|| name.get_value()));
    let figures = move || match summaries.read().as_ref().and_then(|all| all.as_ref().ok()?.get(index)) {
        Some(summary) => figures(summary),
        None => (1..HEADINGS.len()).map(|_| cell("absent", String::new(), nothing())).collect(),
    };
    let title = words::describe(&column);
    view! {
        <div class="line" role="row">
            <div role="rowheader">
                <button title=title aria-expanded=move || aria(is_open.get()) on:click=toggle>
                    {icon(RIGHT)}
                    <strong>{column.name}</strong>
                    " "
                    <small>{column.type_name}</small>
                </button>
            </div>
            {figures}
        </div>
        {move || is_open.get().then(|| distribution_view(view, name.get_value()))}
    }
    .into_any()
}

fn figures(summary: &ColumnSummary) -> Vec<AnyView> {
    let (fewest, most) = (summary.fewest_nulls, summary.most_nulls);
    let nulls = match summary.rows {
        Some(rows) if fewest == most && most > 0 => cell("number", grouped(most), note(percent(most, rows))),
        _ if fewest == most => cell("number", grouped(most), nothing()),
        _ if fewest == 0 => cell("number", format!("≤ {}", grouped(most)), note("bound".into())),
        _ => cell("number", format!("{}–{}", grouped(fewest), grouped(most)), note("bounds".into())),
    };
    let extreme = |value: &Option<String>, is_exact: bool, sign: &str| match value.as_deref() {
        None => cell("unknown", if summary.has_values { "Not recorded" } else { "No values" }.into(), nothing()),
        Some(value) if is_exact => cell("", value.into(), nothing()),
        Some(value) => cell("", format!("{sign} {}", words::or_quotes(value)), note("bound".into())),
    };
    let size = match (summary.bytes, summary.is_size_complete) {
        (bytes, true) => cell("number", words::bytes(bytes), nothing()),
        (0, false) => cell("number unknown", "Not recorded".into(), nothing()),
        (bytes, false) => cell("number", format!("≥ {}", words::bytes(bytes)), note("bound".into())),
    };
    vec![
        nulls,
        extreme(&summary.min, summary.is_min_exact, "≥"),
        extreme(&summary.max, summary.is_max_exact, "≤"),
        size,
    ]
}
