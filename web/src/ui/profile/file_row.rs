//! One data file's line in the list.

use lakeglass_protocol::profile::DataFile;
use leptos::prelude::*;

use super::{cell, meter, note};
use crate::model::words::{self, grouped, or_quotes, percent, thousandths};
use crate::ui::notices::nothing;

pub fn file_row(index: u64, file: Option<&DataFile>, largest_bytes: u64) -> AnyView {
    let Some(file) = file else { return view! { <div class="line absent" aria-hidden="true"></div> }.into_any() };
    let (class, fate) = match (file.is_read, file.is_skipped) {
        (true, _) => ("line read", "Read"),
        (_, true) => ("line skipped", "Skipped"),
        _ => ("line", if file.reason.is_empty() { "–" } else { "Not opened" }),
    };
    let deleted = match file.deleted {
        Some(0) => nothing(),
        Some(rows) => note(format!("{} deleted", percent(rows, file.rows))),
        None => note("live rows unknown".into()),
    };
    let range = match (&file.range[..], &file.span[..]) {
        ([min, max], span) => {
            let text = if min == max { or_quotes(min).into() } else { format!("{} to {max}", or_quotes(min)) };
            cell("range", text, if let [from, to] = span { meter("", *from, *to) } else { nothing() })
        }
        _ => cell("unknown", if file.has_values { "Not recorded" } else { "Only NULLs" }.into(), nothing()),
    };
    let name = file.path.rsplit(['/', '\\']).next().unwrap_or_default();
    let cells = vec![
        cell("name", name.into(), note(file.partition.clone())),
        cell("number", words::bytes(file.bytes), meter("size", 1000 - thousandths(file.bytes, largest_bytes), 1000)),
        cell("number", grouped(file.rows), deleted),
        range,
        cell("fate", fate.into(), note(file.reason.clone())),
    ];
    view! { <div class=class role="row" aria-rowindex=(index + 2).to_string()>{cells}</div> }.into_any()
}
