//! The grid's markup. It holds no signals or listeners, so a repaint only patches text in place.

use std::ops::Range;

use lakeglass_protocol::{Column, Filter, Kind};
use leptos::prelude::*;

use super::Cell;
use crate::model::columns::{Arranged, Layout};
use crate::model::link::Order;
use crate::model::selection::Selection;
use crate::model::sheet::Row;
use crate::model::span::cell_class;
use crate::model::words::{clipped, describe, grouped};
use crate::ui::icons::{ASCENDING, DESCENDING, FILTER, icon};

/// ARIA counts from 1, and the header and the row numbers come first.
pub const FIRST_INDEX: u64 = 2;
/// More than the widest column shows. The inspector has the rest.
const DRAWN_CHARACTERS: usize = 500;

pub fn id(cell: Cell) -> String {
    format!("cell-{}-{}", cell.row, cell.column)
}

pub fn header(layout: &Layout, drawn: Range<usize>, filters: &[Filter], order: Option<&Order>) -> AnyView {
    let heading = |index: usize| {
        let column = &layout.columns[index];
        let filtering = if filters.iter().any(|filter| filter.column == column.name) { " filtered" } else { "" };
        let (sort, symbol) = match order.filter(|order| order.column == column.name) {
            Some(Order { descending: true, .. }) => (Some("descending"), DESCENDING),
            Some(_) => (Some("ascending"), ASCENDING),
            None => (None, FILTER),
        };
        view! {
            <div
                role="columnheader"
                class=format!("{}{filtering}", alignment(column))
                aria-colindex=(index as u64 + FIRST_INDEX).to_string()
                aria-label=column.name.clone()
                aria-sort=sort
                title=describe(column)
                data-type=column.type_name.clone()
            >
                <span>{column.name.clone()}</span>
                {icon(symbol)}
                <div class="edge"></div>
            </div>
        }
    };
    view! {
        <div class="header" role="row" aria-rowindex="1">
            <div class="gutter" aria-hidden="true"></div>
            {drawn.map(heading).collect::<Vec<_>>()}
        </div>
    }
    .into_any()
}

pub fn row(index: u64, values: Option<&Row>, shown: &Arranged, drawn: Range<usize>, selection: Selection) -> AnyView {
    let number = grouped(index + 1);
    let Some(values) = values else {
        return view! {
            <div class="absent" aria-hidden="true">
                <div class="gutter">{number}</div>
                {drawn.map(|_| view! { <div></div> }).collect::<Vec<_>>()}
            </div>
        }
        .into_any();
    };
    let cell = |column: usize| {
        let value =
            values.get(shown.sources[column]).and_then(Option::as_deref).map(|text| clipped(text, DRAWN_CHARACTERS));
        let cell = Cell { row: index, column };
        let shape = value.map_or(" null", |text| if text.contains('\n') { " multiline" } else { "" });
        view! {
            <div
                role="gridcell"
                id=(cell == selection.cursor).then(|| id(cell))
                aria-selected=selection.spans(cell).then_some("true")
                class=[alignment(&shown.layout.columns[column]), shape, cell_class(values, shown.all, shown.sources[column])].concat()
                aria-colindex=(column as u64 + FIRST_INDEX).to_string()
                aria-description=value.is_none().then_some("No value")
            >
                {value.unwrap_or("NULL").to_owned()}
            </div>
        }
    };
    view! {
        <div role="row" aria-rowindex=(index + FIRST_INDEX).to_string()>
            <div class="gutter" role="rowheader" aria-colindex="1">{number}</div>
            {drawn.map(cell).collect::<Vec<_>>()}
        </div>
    }
    .into_any()
}

fn alignment(column: &Column) -> &'static str {
    if column.kind == Kind::Number { "number" } else { "text" }
}
