//! The whole value of one cell.

use lakeglass_protocol::{Filter, Kind, MAX_CELL_CHARACTERS, Operator};
use leptos::prelude::*;

use super::{Cell, Controls};
use crate::browser::host;
use crate::model::clipboard;
use crate::model::nesting::indented;
use crate::model::sheet::is_cut;
use crate::model::words::{grouped, operators_for};
use crate::state::Route;
use crate::ui::button::button;
use crate::ui::dialog::Modal;
use crate::ui::icons::{CLOSE, FILTER, HISTORY};

pub fn view(grid: Controls, cell: Cell) -> Option<AnyView> {
    let route = expect_context::<Route>();
    let value = grid.value(cell)?;
    let column = grid.arrangement.shown.read().layout.columns.get(cell.column)?.clone();
    let modal = Modal::new();

    let op = if value.is_some() { Operator::Eq } else { Operator::Null };
    let filter = Filter { column: column.name.clone(), op, value: value.clone().unwrap_or_default() };
    let (text, is_cut) = (clipboard::value(&filter.value, column.kind), is_cut(&filter.value));
    let mut controls = vec![button("", None, "Copy", move || {
        host().copy(&text);
        modal.close();
    })];
    if grid.can_filter.get() && !is_cut && operators_for(column.kind).contains(&op) {
        controls.push(button("", Some(FILTER), "Filter to this value", move || {
            modal.close();
            route.edit(|link| link.filters.push(filter.clone()));
        }));
    }
    if grid.story.is_offered(cell.row) {
        controls.push(button("", Some(HISTORY), "Row history", move || {
            modal.close();
            grid.story.open(cell.row);
        }));
    }
    let (class, shown) = match value {
        None => ("placeholder", "NULL".into()),
        Some(text) if text.is_empty() => ("placeholder", "Empty".into()),
        Some(text) if column.kind == Kind::Nested || ["JSON", "VARIANT"].contains(&column.type_name.as_str()) => {
            ("", indented(&text))
        }
        Some(text) => ("", text),
    };
    let cut = is_cut.then(|| format!("These are its first {} characters.", grouped(MAX_CELL_CHARACTERS as u64)));
    let content = view! {
        <div>
            <header>
                <h2>{column.name}</h2>
                <span class="comment">{format!("Row {} · {}", grouped(cell.row + 1), column.type_name)}</span>
                {button("quiet icon-only", Some(CLOSE), "Close", move || modal.close())}
            </header>
            <pre class=class tabindex="0">{shown}</pre>
            {cut.map(|cut| view! { <p class="comment">{cut}</p> })}
            <div class="controls">{controls}</div>
        </div>
    };
    Some(modal.view(
        "inspector",
        "Value",
        String::new(),
        content.into_any(),
        Box::new(move || grid.inspected.set(None)),
    ))
}
