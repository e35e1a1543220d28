//! The queries that have run on this lake in this browser.

use leptos::prelude::*;

use super::button::button;
use super::dialog::Modal;
use super::icons::{CLOSE, HISTORY};
use super::notices::{empty_state, nothing};
use crate::browser::host;
use crate::model::words::clipped;
use crate::state::{Explorer, Feed, Phase, Route};

/// More than the few lines of an entry can show.
const SHOWN_CHARACTERS: usize = 600;

/// Also notes each query that runs without failing. `choose` is given a query's text.
pub fn recent_queries(choose: impl Fn(String) + Copy + Send + Sync + 'static) -> AnyView {
    let route = expect_context::<Route>();
    let feed = expect_context::<Feed>();
    let catalog = expect_context::<Explorer>().lake.read_value().catalog.clone();
    // A signed URL changes while its lake stays the same, and is not ours to store.
    let lake = StoredValue::new(catalog.split('?').next().unwrap_or_default().to_owned());
    // On the first run, the phase may still be a table's.
    let note = move |phase: &Phase, _: Option<&Phase>, _: Option<()>| {
        if let (Phase::Ready, Some(text)) = (phase, &route.link.read_untracked().sql) {
            host().remember_query(&lake.read_value(), text);
        }
    };
    Effect::watch(move || feed.phase.get(), note, false);

    let is_open = RwSignal::new(false);
    view! {
        {button("quiet tool", Some(HISTORY), "Recent", move || is_open.set(true))}
        {move || is_open.get().then(|| dialog(lake.get_value(), choose, Box::new(move || is_open.set(false))))}
    }
    .into_any()
}

fn dialog(lake: String, choose: impl Fn(String) + Copy + 'static, on_close: Box<dyn Fn()>) -> AnyView {
    let modal = Modal::new();
    let entry = |query: crate::browser::PastQuery| {
        let (text, when) = (query.text(), query.when());
        let shown = clipped(&text, SHOWN_CHARACTERS).to_owned();
        let on_click = move |_| {
            modal.close();
            choose(text.clone());
        };
        view! { <button on:click=on_click><code>{shown}</code> " " <span>{when}</span></button> }.into_any()
    };
    let entries: Vec<_> = host().past_queries(&lake).into_iter().map(entry).collect();
    let body = if entries.is_empty() {
        empty_state(HISTORY, "No queries yet".into(), "Those that you run on this lake are listed here.", nothing())
    } else {
        let clear = button("", None, "Clear the list", move || {
            host().forget_queries(&lake);
            modal.close();
        });
        view! { <div class="offers">{entries}</div> <div class="controls">{clear}</div> }.into_any()
    };
    let content = view! {
        <div>
            <header>
                <h2>"Recent queries"</h2>
                <span class="comment">"Kept in this browser"</span>
                {button("quiet icon-only", Some(CLOSE), "Close", move || modal.close())}
            </header>
            {body}
        </div>
    };
    modal.view("chooser", "Recent queries", String::new(), content.into_any(), on_close)
}
