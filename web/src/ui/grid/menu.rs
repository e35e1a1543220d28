//! What can be done with a column, below its header.

use leptos::prelude::*;

use super::Controls;
use crate::ui::button::button;
use crate::ui::dialog::Modal;
use crate::ui::filters::{fields, new_filter};
use crate::ui::icons::{ASCENDING, CLOSE, DESCENDING, HIDE};

pub fn view(grid: Controls, column: usize, style: String) -> Option<AnyView> {
    let (arrangement, modal) = (grid.arrangement, Modal::new());
    let filter = new_filter(arrangement.shown.read().layout.columns.get(column)?);
    let sorts = [
        (Some(false), ASCENDING, "Sort ascending"),
        (Some(true), DESCENDING, "Sort descending"),
        (None, CLOSE, "Do not sort"),
    ];
    let mut actions = Vec::new();
    for (direction, symbol, label) in sorts {
        if arrangement.is_table.get() && direction != arrangement.direction(column) {
            actions.push(button("quiet", Some(symbol), label, move || {
                modal.close();
                arrangement.sort(column, direction);
            }));
        }
    }
    if arrangement.can_hide() {
        actions.push(button("quiet", Some(HIDE), "Hide column", move || {
            modal.close();
            arrangement.hide(column);
        }));
    }
    let rest = match (grid.can_filter.get(), arrangement.is_table.get()) {
        (true, _) => fields(filter, None, modal),
        (false, true) => view! { <p>"To filter a view, query it in SQL."</p> }.into_any(),
        (false, false) => view! { <p>"To sort or filter these rows, use SQL."</p> }.into_any(),
    };
    let content = view! { <div><div class="actions">{actions}</div>{rest}</div> }.into_any();
    Some(modal.view("filter-form column-menu", "Column menu", style, content, Box::new(move || grid.menu.set(None))))
}
