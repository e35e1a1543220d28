//! What clicks, drags and keys do in the grid.

use leptos::prelude::*;
use web_sys::{Event, KeyboardEvent, MouseEvent, PointerEvent};

use super::{Cell, Controls, cells};
use crate::browser::closest;
use crate::model::selection::Selection;
use crate::ui::filters::below;

const RESIZE_STEP: i32 = 40;

/// A column whose edge is being dragged, with its width and the pointer's place when that began.
#[derive(Clone, Copy)]
pub struct Drag {
    column: usize,
    width: u32,
    x: i32,
}

fn index(event: &Event, name: &str) -> Option<u64> {
    closest(event, &format!("[{name}]"))?.get_attribute(name)?.parse().ok()
}

fn column_of(event: &Event) -> Option<usize> {
    Some(index(event, "aria-colindex")?.checked_sub(cells::FIRST_INDEX)? as usize)
}

impl Controls {
    pub(super) fn on_click(self, event: &MouseEvent) {
        if let (Some(_), Some(row)) = (closest(event, "[role=rowheader]"), index(event, "aria-rowindex")) {
            return self.story.open(row - cells::FIRST_INDEX);
        }
        let (Some(row), Some(column), None) =
            (index(event, "aria-rowindex"), column_of(event), closest(event, ".edge"))
        else {
            return;
        };
        let Some(row) = row.checked_sub(cells::FIRST_INDEX) else { return self.open_menu(column) };
        // A second click on a cell opens it, which serves a double click and a finger alike.
        let cell = Cell { row, column };
        if self.clicked.write_value().replace(cell) == Some(cell) && !event.shift_key() {
            self.inspected.set(Some(cell));
        }
        self.selection.update(|selection| *selection = selection.moved(cell, event.shift_key()));
    }

    /// Any event of a pointer.
    pub(super) fn on_pointer(self, event: &PointerEvent) {
        match (event.type_().as_str(), self.drag.get_value()) {
            ("pointerdown", _) => {
                let Some(column) = closest(event, ".edge").and(column_of(event)) else { return };
                self.drag.set_value(Some(Drag { column, width: self.arrangement.width(column), x: event.client_x() }));
                _ = self.node.get_untracked().map(|grid| grid.set_pointer_capture(event.pointer_id()));
            }
            ("pointermove", Some(drag)) => self.arrangement.resize(drag.column, drag.width, event.client_x() - drag.x),
            _ => self.drag.set_value(None),
        }
    }

    pub(super) fn on_key(self, event: &KeyboardEvent) {
        let (scroller, arrangement) = (self.feed.scroller, self.arrangement);
        let viewport = scroller.viewport.get_untracked();
        let (visible, page) = (viewport.visible(), viewport.rows_per_page());
        let last_column = arrangement.shown.read_untracked().sources.len().saturating_sub(1);
        let selection = self.selection.get_untracked();
        let Cell { row, column } = selection.cursor;
        // Keys act on what is in view, wherever the cursor was left before scrolling.
        let at =
            Cell { row: if visible.contains(&row) { row } else { visible.start }, column: column.min(last_column) };
        let command = event.ctrl_key() || event.meta_key();
        let mut to = at;
        match event.key().as_str() {
            _ if event.alt_key() => return,
            "ArrowUp" if command => to.row = 0,
            "ArrowDown" if command => to.row = u64::MAX,
            "ArrowLeft" if command => to.column = 0,
            "ArrowRight" if command => to.column = last_column,
            "ArrowUp" => to.row = at.row.saturating_sub(1),
            "ArrowDown" => to.row += 1,
            "ArrowLeft" => to.column = at.column.saturating_sub(1),
            "ArrowRight" => to.column += 1,
            "Home" => to.row = 0,
            "End" => to.row = u64::MAX,
            "PageUp" => {
                to.row = at.row.saturating_sub(page);
                scroller.change(|viewport| viewport.move_to(visible.start.saturating_sub(page)));
            }
            "PageDown" => {
                to.row += page;
                scroller.change(|viewport| viewport.move_to(visible.start + page));
            }
            "a" if command => {
                event.prevent_default();
                return self.selection.set(Selection::ALL);
            }
            "c" if command => {
                event.prevent_default();
                let selection = if selection.anchor.is_some() { selection } else { selection.moved(at, false) };
                return self.copier.copy(self.feed, selection, arrangement.shown.get_untracked());
            }
            "Enter" | " " => self.inspected.set(Some(at)),
            _ if command => return,
            "Escape" => {}
            "f" => self.open_menu(at.column),
            "h" => self.story.open(at.row),
            "x" => arrangement.hide(at.column),
            "s" => arrangement
                .sort(at.column, arrangement.direction(at.column).map_or(Some(false), |down| (!down).then_some(true))),
            "+" | "=" => arrangement.resize(at.column, arrangement.width(at.column), RESIZE_STEP),
            "-" => arrangement.resize(at.column, arrangement.width(at.column), -RESIZE_STEP),
            _ => return,
        }
        event.prevent_default();
        let last_column = arrangement.shown.read_untracked().sources.len().saturating_sub(1);
        let cell = Cell { row: to.row.min(viewport.rows().saturating_sub(1)), column: to.column.min(last_column) };
        // Shift also types a plus sign.
        let extends = event.shift_key() && (to != at || selection.anchor.is_some());
        self.selection.set(Selection { cursor: at, ..selection }.moved(cell, extends));
        self.reveal(cell);
    }

    fn reveal(self, cell: Cell) {
        self.feed.scroller.change(|viewport| viewport.reveal(cell.row));
        // The row numbers cover the left of the view.
        let layout = &self.arrangement.shown.read_untracked().layout;
        self.feed
            .scroller
            .reveal_across(layout.left(cell.column)..layout.left(cell.column + 1) + self.gutter.get_untracked());
    }

    fn open_menu(self, column: usize) {
        let selector = format!("[role=columnheader][aria-colindex='{}']", column as u64 + cells::FIRST_INDEX);
        let header = self.node.get_untracked().and_then(|grid| grid.query_selector(&selector).ok()?);
        self.menu.set(header.map(|header| (column, below(&header))));
    }
}
