//! The grid. It draws only the cells in view, and leaves fetching them to the feed.

mod cells;
mod go_to_row;
mod inspector;

pub use go_to_row::go_to_row;

use leptos::html::Div;
use leptos::prelude::*;
use web_sys::{KeyboardEvent, MouseEvent};

use super::aria;
use super::filters::FilterForm;
use crate::browser::{closest, host};
use crate::model::subject::{Source, Subject};
use crate::model::words::grouped;
use crate::state::{Explorer, Feed, Route, RowStory};

const DIGIT_WIDTH: u32 = 7;
const GUTTER_PADDING: u32 = 24;

#[derive(Clone, Copy, Default, PartialEq)]
struct Cell {
    row: u64,
    column: usize,
}

#[derive(Clone, Copy)]
struct Controls {
    feed: Feed,
    form: FilterForm,
    story: RowStory,
    node: NodeRef<Div>,
    cursor: RwSignal<Cell>,
    clicked: StoredValue<Option<Cell>>,
    inspected: RwSignal<Option<Cell>>,
    /// The width of the row numbers.
    gutter: Memo<u32>,
    can_filter: Memo<bool>,
}

#[component]
pub fn Grid() -> impl IntoView {
    let route = expect_context::<Route>();
    let explorer = expect_context::<Explorer>();
    let feed = expect_context::<Feed>();
    let scroller = feed.scroller;
    let grid = Controls {
        feed,
        form: expect_context(),
        story: expect_context(),
        node: NodeRef::new(),
        cursor: RwSignal::default(),
        clicked: StoredValue::new(None),
        inspected: RwSignal::new(None),
        gutter: Memo::new(move |_| {
            grouped(scroller.visible.read().end).len().max(3) as u32 * DIGIT_WIDTH + GUTTER_PADDING
        }),
        can_filter: Memo::new(move |_| matches!(*explorer.subject.read(), Subject::Rows(Source::Table(_)))),
    };
    Effect::new(move || _ = grid.node.get().map(|element| scroller.attach(element.into())));

    let drawn = Memo::new(move |_| feed.layout.read().drawn(scroller.across.get()));
    let tracks = Memo::new(move |_| {
        let (layout, drawn, gutter) = (feed.layout.read(), drawn.get(), grid.gutter.get());
        let widths: String = layout.widths[drawn.clone()].iter().map(|width| format!(" {width}px")).collect();
        format!("--tracks:{gutter}px {}px{widths};width:{}px", layout.left(drawn.start), gutter + layout.width())
    });
    let header = move || {
        let link = route.link.read();
        cells::header(&feed.layout.read(), drawn.get(), grid.can_filter.get().then_some(&link.filters))
    };
    let rows = move || {
        let (sheet, layout, drawn, cursor) = (feed.sheet.read(), feed.layout.read(), drawn.get(), grid.cursor.get());
        let row = |index| cells::row(index, sheet.row(index), &layout, drawn.clone(), cursor);
        scroller.visible.get().map(row).collect::<Vec<_>>()
    };
    let cursor_id = move || {
        let cursor = grid.cursor.get();
        let in_view = scroller.visible.read().contains(&cursor.row) && drawn.read().contains(&cursor.column);
        in_view.then(|| cells::id(cursor))
    };
    let row_count =
        move || feed.sheet.with(|sheet| if sheet.complete { (sheet.known_rows + 1).to_string() } else { "-1".into() });

    view! {
        <div
            node_ref=grid.node
            class="grid scroller"
            role="grid"
            aria-label="Rows"
            aria-readonly="true"
            aria-busy=move || aria(feed.stale.get())
            aria-rowcount=row_count
            aria-colcount=move || (feed.layout.read().columns.len() + 1).to_string()
            aria-activedescendant=cursor_id
            tabindex="0"
            on:keydown=move |event| grid.on_key(&event)
            on:click=move |event| grid.on_click(&event)
        >
            <div class="canvas" style=move || tracks.get()>
                <div class="window">
                    {header}
                    <div role="rowgroup" style=move || scroller.rows_style()>{rows}</div>
                </div>
            </div>
        </div>
        {move || grid.inspected.get().and_then(|cell| untrack(|| inspector::view(grid, cell)))}
    }
}

impl Controls {
    fn on_click(self, event: &MouseEvent) {
        let index = |name: &str| closest(event, &format!("[{name}]"))?.get_attribute(name)?.parse::<u64>().ok();
        if let (Some(_), Some(row)) = (closest(event, "[role=rowheader]"), index("aria-rowindex")) {
            return self.story.open(row - cells::FIRST_INDEX);
        }
        let column = index("aria-colindex").and_then(|index| index.checked_sub(cells::FIRST_INDEX));
        let (Some(row), Some(column)) = (index("aria-rowindex"), column.map(|column| column as usize)) else { return };
        let Some(row) = row.checked_sub(cells::FIRST_INDEX) else { return self.filter(column) };
        // A second click on a cell opens it, which serves a double click and a finger alike.
        let cell = Cell { row, column };
        if self.clicked.write_value().replace(cell) == Some(cell) {
            self.inspected.set(Some(cell));
        }
        self.cursor.set(cell);
    }

    fn on_key(self, event: &KeyboardEvent) {
        let scroller = self.feed.scroller;
        let viewport = scroller.viewport.get_untracked();
        let (visible, page) = (viewport.visible(), viewport.rows_per_page());
        let last_column = self.feed.layout.read_untracked().columns.len().saturating_sub(1);
        let Cell { row, column } = self.cursor.get_untracked();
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
            "Enter" | " " => self.inspected.set(Some(at)),
            "c" if command => self.value(at).into_iter().for_each(|value| host().copy(&value.unwrap_or_default())),
            "h" if !command => self.story.open(at.row),
            "f" if !command => self.filter(at.column),
            _ => return,
        }
        event.prevent_default();
        self.move_cursor(Cell {
            row: to.row.min(viewport.rows().saturating_sub(1)),
            column: to.column.min(last_column),
        });
    }

    fn move_cursor(self, cell: Cell) {
        self.cursor.set(cell);
        self.feed.scroller.change(|viewport| viewport.reveal(cell.row));
        // The row numbers cover the left of the view.
        let layout = self.feed.layout.read_untracked();
        self.feed
            .scroller
            .reveal_across(layout.left(cell.column)..layout.left(cell.column + 1) + self.gutter.get_untracked());
    }

    fn filter(self, column: usize) {
        let selector = format!("[role=columnheader][aria-colindex='{}']", column as u64 + cells::FIRST_INDEX);
        let header = self.node.get_untracked().and_then(|grid| grid.query_selector(&selector).ok()?);
        if let (Some(header), Some(column)) = (header, self.feed.layout.read_untracked().columns.get(column))
            && self.can_filter.get_untracked()
        {
            self.form.open(column, &header);
        }
    }

    /// `None` if the cell has not arrived, and `Some(None)` if it is NULL.
    fn value(self, cell: Cell) -> Option<Option<String>> {
        self.feed.sheet.read_untracked().row(cell.row)?.get(cell.column).cloned()
    }
}
