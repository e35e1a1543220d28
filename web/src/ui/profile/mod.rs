//! The views that tell what a table is like: its columns, and its files.

mod columns;
mod distribution;
mod file_row;
mod files;

pub use columns::columns_view;
pub use files::{files_view, watch_queries};
use lakeglass_protocol::View;
use leptos::prelude::*;

use super::icons::VIEW;
use super::notices::{empty_state, nothing, waiting};
use super::results::Results;
use crate::model::subject::{Source, Subject};
use crate::state::Explorer;

/// Shows `content` while the link names a table, and otherwise the reason why not.
fn of_table(content: Box<dyn Fn(Memo<Option<View>>) -> AnyView + Send + Sync>) -> AnyView {
    let explorer = expect_context::<Explorer>();
    let view = Memo::new(move |_| match &*explorer.subject.read() {
        Subject::Rows(Source::Table(view)) if explorer.table.read().is_some() => Some(view.clone()),
        _ => None,
    });
    let is_table = Memo::new(move |_| view.read().is_some());
    let otherwise = move || match *explorer.subject.read() {
        Subject::Rows(Source::Query { .. }) if explorer.table.read().as_ref().is_some_and(|table| table.is_view) => {
            let detail = "A view is a stored query, with no files or statistics. In SQL, SUMMARIZE describes it.";
            empty_state(VIEW, "This is a view".into(), detail, nothing())
        }
        Subject::Rows(_) | Subject::Pending => waiting("Reading the catalog", String::new()),
        _ => untrack(|| Results().into_any()),
    };
    (move || if is_table.get() { untrack(|| content(view)) } else { otherwise() }).into_any()
}

/// A bar that is filled from `from` to `to`, both in thousandths.
fn meter(class: &'static str, from: u64, to: u64) -> AnyView {
    view! { <span class=format!("meter {class}") style=format!("--from:{from};--to:{to}")></span> }.into_any()
}

/// A figure, above a line that qualifies it.
fn cell(class: &'static str, figure: String, below: AnyView) -> AnyView {
    let title = figure.clone();
    view! { <div role="cell" class=class><span title=title>{figure}</span>{below}</div> }.into_any()
}

fn note(text: String) -> AnyView {
    let title = text.clone();
    view! { <small title=title>{text}</small> }.into_any()
}

fn heading(class: &'static str, text: String) -> AnyView {
    view! { <div role="columnheader" class=class>{text}</div> }.into_any()
}
