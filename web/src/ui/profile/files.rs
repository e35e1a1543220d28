//! A table's data files, and which of them the filters or the last query have to read.

use lakeglass_protocol::View;
use lakeglass_protocol::profile::{FileListing, FilePage};
use leptos::html::Div;
use leptos::prelude::*;
use web_sys::KeyboardEvent;

use super::file_row::file_row;
use super::{heading, of_table};
use crate::browser::scroller::Scroller;
use crate::model::subject::{Source, Subject};
use crate::model::words::{self, counted, grouped};
use crate::state::profiles::FileWindow;
use crate::state::{Explorer, Route};
use crate::ui::aria;
use crate::ui::filters::{filter_bar, option};
use crate::ui::icons::FOLDER;
use crate::ui::notices::{empty_state, nothing, waiting};
use crate::ui::results::failure_with_exits;

const ROW_HEIGHT: u64 = 46;
const HEADER_HEIGHT: u64 = 30;

/// Whether the last query was the user's own, and not one that reads a view or sorts a table.
pub fn watch_queries(route: Route, explorer: Explorer) -> RwSignal<bool> {
    let has_queried = RwSignal::new(false);
    Effect::new(move || {
        if let Subject::Rows(Source::Query { .. }) = *explorer.subject.read() {
            has_queried.set(route.link.read_untracked().sql.is_some());
        }
    });
    has_queried
}

pub fn files_view(has_queried: RwSignal<bool>) -> AnyView {
    of_table(Box::new(move |view| panel(view, has_queried)))
}

fn panel(view: Memo<Option<View>>, has_queried: RwSignal<bool>) -> AnyView {
    let (route, explorer) = (expect_context::<Route>(), expect_context::<Explorer>());
    let without_skipped = RwSignal::new(false);
    let names = move || {
        let table = explorer.table.read();
        table.iter().flat_map(|table| &table.columns).map(|column| column.name.clone()).collect::<Vec<_>>()
    };
    let listing = Memo::new(move |_| {
        let (view, names) = (view.get()?, names());
        let filtered = view.filters.iter().map(|filter| filter.column.clone());
        let mut choices = route.link.read().column.clone().into_iter().chain(filtered);
        let column = choices.find(|name| names.contains(name)).or(names.first().cloned())?;
        let by_query = view.filters.is_empty() && has_queried.get();
        Some(FileListing { view, column, by_query, without_skipped: without_skipped.get() })
    });
    let column = move || listing.get().map(|listing| listing.column).unwrap_or_default();
    let scroller = Scroller::new(ROW_HEIGHT, HEADER_HEIGHT);
    let window = FileWindow::new(explorer, listing, scroller);
    let of_page = move |figure: fn(&FilePage) -> u64| window.page.read().iter().flatten().map(figure).sum::<u64>();
    let node = NodeRef::<Div>::new();
    Effect::new(move || _ = node.get().map(|element| scroller.attach(element.into())));

    let options = move || {
        let chosen = column();
        names().iter().map(|name| option(name, name, *name == chosen)).collect::<Vec<_>>()
    };
    let tools = view! {
        <label class="file-option" hidden=move || of_page(|page| page.skipped) == 0>
            <input type="checkbox" on:change=move |event| without_skipped.set(event_target_checked(&event)) />
            "Hide skipped"
        </label>
        <label class="file-option">
            "Range of"
            <select on:change=move |event| route.edit(|link| link.column = Some(event_target_value(&event)))>{options}</select>
        </label>
    };
    let headings = move || {
        let range = format!("Bounds of {}", column());
        let all = [("", "File"), ("number", "Size"), ("number", "Rows"), ("", &range), ("", "Read or skipped")];
        Vec::from(all.map(|(class, text)| heading(class, text.into())))
    };
    let rows = move || {
        let page = window.page.read();
        let page = page.as_ref()?.as_ref().ok()?;
        let row = |index| file_row(index, window.file(page, index), page.largest_bytes);
        Some(scroller.visible.get().map(row).collect::<Vec<_>>())
    };
    let notice = move || match &*window.page.read() {
        None => waiting("Listing the files", String::new()),
        Some(Err(failure)) => failure_with_exits(explorer, failure.clone()),
        Some(Ok(page)) if page.total == 0 => {
            empty_state(FOLDER, "No data files".into(), "Any rows at this snapshot are kept in the catalog.", nothing())
        }
        Some(Ok(page)) if page.listed == 0 => {
            empty_state(FOLDER, "Every file is skipped".into(), "The catalog alone rules them all out.", nothing())
        }
        Some(Ok(_)) => nothing(),
    };
    let status = move || {
        let (page, listing) = (window.page.read(), listing.get()?);
        let page = page.as_ref()?.as_ref().ok().filter(|_| !window.stale.get())?;
        let basis = if listing.by_query { "Last query" } else { "Filters" };
        let verdict = match (page.read, page.skipped) {
            (0, 0) => "Filter or query the table to see which are skipped".into(),
            (read, skipped) => format!("{basis}: {} read, {} skipped", grouped(read), grouped(skipped)),
        };
        let totals = format!("{} · {}", counted(page.total, "file"), words::bytes(page.bytes));
        Some(view! { <strong>{totals}</strong> <span class="costs">{verdict}</span> })
    };
    // Here the arrow keys scroll, and do not change the snapshot.
    let on_key = |event: KeyboardEvent| event.stop_propagation();

    view! {
        {filter_bar(tools.into_any())}
        <div class=move || if window.stale.get() { "results profile stale" } else { "results profile" }>
            {notice}
            <div
                node_ref=node
                class="file-list scroller"
                role="table"
                aria-label="Files"
                aria-busy=move || aria(window.stale.get())
                aria-rowcount=move || (of_page(|page| page.listed) + 1).to_string()
                hidden=move || of_page(|page| page.listed) == 0
                tabindex="0"
                on:keydown=on_key
            >
                <div class="canvas">
                    <div class="window">
                        <div class="line headings" role="row" aria-rowindex="1">{headings}</div>
                        <div role="rowgroup" style=move || scroller.rows_style()>{rows}</div>
                    </div>
                </div>
            </div>
        </div>
        <footer class="status-line"><div class="totals" role="status">{status}</div></footer>
    }
    .into_any()
}
