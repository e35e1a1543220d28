//! The grid. It draws only the cells in view, and leaves fetching them to the feed.

mod arrangement;
mod cells;
mod copying;
mod go_to_row;
mod input;
mod inspector;
mod menu;

pub use go_to_row::go_to_row;

use arrangement::Arrangement;
use copying::Copier;
use leptos::html::Div;
use leptos::prelude::*;

use super::aria;
use crate::model::selection::{Cell, Selection};
use crate::model::words::grouped;
use crate::state::{Explorer, Feed, Route, RowStory};

const DIGIT_WIDTH: u32 = 7;
const GUTTER_PADDING: u32 = 24;

#[derive(Clone, Copy)]
struct Controls {
    feed: Feed,
    arrangement: Arrangement,
    copier: Copier,
    story: RowStory,
    node: NodeRef<Div>,
    selection: RwSignal<Selection>,
    drag: StoredValue<Option<input::Drag>>,
    /// The column whose menu is open, and the style that places it.
    menu: RwSignal<Option<(usize, String)>>,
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
    let arrangement = Arrangement::new(route, feed);
    let shown = arrangement.shown;
    let grid = Controls {
        feed,
        arrangement,
        copier: Copier::new(),
        story: expect_context(),
        node: NodeRef::new(),
        selection: RwSignal::default(),
        drag: StoredValue::new(None),
        menu: RwSignal::new(None),
        clicked: StoredValue::new(None),
        inspected: RwSignal::new(None),
        gutter: Memo::new(move |_| {
            grouped(scroller.visible.read().end).len().max(3) as u32 * DIGIT_WIDTH + GUTTER_PADDING
        }),
        can_filter: Memo::new(move |_| {
            arrangement.is_table.get() && explorer.table.read().as_ref().is_none_or(|table| !table.is_view)
        }),
    };
    Effect::new(move || _ = grid.node.get().map(|element| scroller.attach(element.into())));
    // Other rows or columns are about to take the selected ones' places.
    let sources = Memo::new(move |_| shown.read().sources.clone());
    Effect::new(move || {
        feed.stale.track();
        sources.track();
        grid.selection.write().anchor = None;
    });

    let drawn = Memo::new(move |_| shown.read().layout.drawn(scroller.across.get()));
    let tracks = Memo::new(move |_| {
        let (drawn, gutter, shown) = (drawn.get(), grid.gutter.get(), shown.read());
        let layout = &shown.layout;
        let widths: String = layout.widths[drawn.clone()].iter().map(|width| format!(" {width}px")).collect();
        format!("--tracks:{gutter}px {}px{widths};width:{}px", layout.left(drawn.start), gutter + layout.width())
    });
    let header = move || {
        let link = route.link.read();
        let (drawn, filters) = (drawn.get(), if grid.can_filter.get() { &link.filters[..] } else { &[] });
        cells::header(&shown.read().layout, drawn, filters, link.order())
    };
    let rows = move || {
        let (drawn, sheet, shown, selection) = (drawn.get(), feed.sheet.read(), shown.read(), grid.selection.get());
        let row = |index| cells::row(index, sheet.row(index), &shown, drawn.clone(), selection);
        scroller.visible.get().map(row).collect::<Vec<_>>()
    };
    let cursor_id = move || {
        let cursor = grid.selection.get().cursor;
        let in_view = scroller.visible.read().contains(&cursor.row) && drawn.read().contains(&cursor.column);
        in_view.then(|| cells::id(cursor))
    };
    let row_count =
        move || feed.sheet.with(|sheet| if sheet.complete { (sheet.known_rows + 1).to_string() } else { "-1".into() });

    view! {
        <div class="copy-note" aria-live="polite">{move || Some(grid.copier.note.get()).filter(|note| !note.is_empty())}</div>
        {move || arrangement.hidden_bar()}
        <div
            node_ref=grid.node
            class="grid scroller"
            role="grid"
            aria-label="Rows"
            aria-readonly="true"
            aria-multiselectable="true"
            aria-busy=move || aria(feed.stale.get())
            aria-rowcount=row_count
            aria-colcount=move || (shown.read().sources.len() + 1).to_string()
            aria-activedescendant=cursor_id
            tabindex="0"
            on:keydown=move |event| grid.on_key(&event)
            on:click=move |event| grid.on_click(&event)
            on:pointerdown=move |event| grid.on_pointer(&event)
            on:pointermove=move |event| grid.on_pointer(&event)
            on:lostpointercapture=move |event| grid.on_pointer(&event)
        >
            <div class="canvas" style=move || tracks.get()>
                <div class="window">
                    {header}
                    <div role="rowgroup" style=move || scroller.rows_style()>{rows}</div>
                </div>
            </div>
        </div>
        {move || grid.inspected.get().and_then(|cell| untrack(|| inspector::view(grid, cell)))}
        {move || grid.menu.get().and_then(|(column, style)| untrack(|| menu::view(grid, column, style)))}
    }
}

impl Controls {
    /// `None` if the cell has not arrived, and `Some(None)` if it is NULL.
    fn value(self, cell: Cell) -> Option<Option<String>> {
        let source = *self.arrangement.shown.read_untracked().sources.get(cell.column)?;
        self.feed.sheet.read_untracked().row(cell.row)?.get(source).cloned()
    }
}
