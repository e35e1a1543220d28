//! The playground's bar, and the ways into a playground.

mod guide;
mod stored;

use lakeglass_protocol::FailureKind;
use leptos::ev;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::{DragEvent, Event, HtmlElement};

pub use self::guide::{FIRST_STEP, guide};
pub use self::stored::stored;
use super::button::button;
use super::icons::{ALERT, CHECK, CODE, FLASK, PACKAGE, PLAY, TRASH, UPLOAD, icon};
use super::notices::{empty_state, failure_notice, nothing};
use crate::browser::host;
use crate::browser::playground::Kept;
use crate::state::{Playground, Route};

const FILE_FIELD: &str = "playground-files";

/// Above the rows. Outside a playground it only tells how the making of a copy goes.
pub fn bar() -> AnyView {
    let playground = expect_context::<Playground>();
    let news = move || match playground.activity.get() {
        Some(activity) => view! {
            <div class="news busy">
                <div class="spinner"></div>
                <span role="status">{activity} "…"</span>
                {button("quiet", None, "Stop", move || playground.cancel())}
            </div>
        }
        .into_any(),
        None if playground.summary.read().is_empty() => nothing(),
        None => view! { <p class="news" role="status">{playground.summary.get()}</p> }.into_any(),
    };
    view! {
        <section class="playground" aria-label="Playground">
            {playground.name.get_untracked().map(|name| controls(playground, name))}
            {news}
            {move || failure(playground)}
        </section>
    }
    .into_any()
}

pub fn failure(playground: Playground) -> Option<AnyView> {
    let failure = playground.failure.get()?;
    Some(failure_notice(failure, button("", None, "Dismiss", move || playground.failure.set(None))))
}

fn controls(playground: Playground, name: String) -> AnyView {
    let state = Memo::new(move |_| playground.keeping.read().state);
    let keeping = move || match state.get() {
        Kept::New => (FLASK, "Nothing to save yet"),
        Kept::Saving => (FLASK, "Saving…"),
        Kept::Saved => (CHECK, "Saved in this browser"),
        Kept::Unsaved => (ALERT, "Not being saved"),
        Kept::Elsewhere | Kept::Freed => (ALERT, "Read-only"),
    };
    let warning = move || {
        let text = match &*playground.keeping.read() {
            keeping if keeping.state == Kept::Elsewhere => {
                "Another tab has this playground open, so this one only reads. Close that tab to write here.".into()
            }
            keeping => format!("{} New work lasts only as long as this tab. Download it.", keeping.why.as_ref()?),
        };
        Some(view! { <p class="warning" role="alert">{text}</p> })
    };
    let discarding = RwSignal::new(None);
    let on_files = move |event: Event| playground.import(host().take_files(&event));

    view! {
        <div class="playground-bar">
            <span class="keeping" role="status">{move || icon(keeping().0)} {move || keeping().1}</span>
            {button("quiet", Some(UPLOAD), "Import files", choose_files)}
            {button("quiet", Some(PACKAGE), "Download zip", move || playground.download())}
            {button("quiet", Some(TRASH), "Discard", move || discarding.set(Some(name.clone())))}
            <input id=FILE_FIELD type="file" aria-label="Files to import" multiple hidden on:change=on_files />
        </div>
        {warning}
        {drop_target(playground)}
        {stored::confirmation(discarding)}
    }
    .into_any()
}

fn choose_files() {
    document().get_element_by_id(FILE_FIELD).inspect(|field| field.unchecked_ref::<HtmlElement>().click());
}

/// Covers the page while files are dragged over it, so that the editor does not take them for text.
fn drop_target(playground: Playground) -> AnyView {
    let dragging = RwSignal::new(false);
    let listener = window_event_listener(ev::dragenter, move |event| dragging.set(host().drags_files(&event)));
    on_cleanup(move || listener.remove());
    let on_drop = move |event: DragEvent| {
        event.prevent_default();
        dragging.set(false);
        playground.import(host().take_files(&event));
    };
    view! {
        <div
            class="drop-target"
            hidden=move || !dragging.get()
            on:dragover=|event| event.prevent_default()
            on:dragleave=move |_| dragging.set(false)
            on:mousemove=move |_| dragging.set(false)
            on:drop=on_drop
        >
            {empty_state(UPLOAD, "Drop to import".into(), "Each CSV, JSON or Parquet file becomes a table.", nothing())}
        </div>
    }
    .into_any()
}

/// At the foot of the sidebar.
pub fn copy_button() -> AnyView {
    let playground = expect_context::<Playground>();
    if playground.is_open() {
        return nothing();
    }
    button("private-copy", Some(FLASK), "Make a private copy", move || playground.copy())
}

/// What stands in for the rows of a playground that has no tables.
pub fn first_steps() -> AnyView {
    let route = expect_context::<Route>();
    let edit = move |text: &'static str| move || route.edit(|link| link.sql = Some(text.into()));
    let controls = vec![
        button("primary", Some(UPLOAD), "Choose files", choose_files),
        button("", Some(CODE), "Write SQL", edit("")),
        button("", Some(PLAY), "Follow the example", edit(FIRST_STEP)),
    ];
    let detail = "Drop CSV, JSON or Parquet files here, or create a table in SQL. \
        A playground stays in this browser: its link shows no one else its data.";
    empty_state(FLASK, "An empty lake".into(), detail, controls.into_any())
}

/// What stands in for the result of SQL that would write, if that is the failure.
pub fn not_run(kind: FailureKind) -> Option<AnyView> {
    let playground = expect_context::<Playground>();
    (kind == FailureKind::WouldWrite).then(|| match playground.is_open() {
        true => empty_state(PLAY, "Ready to run".into(), WAITS, nothing()),
        false => {
            let copy = button("primary go-on", Some(FLASK), "Go on in a private copy", move || playground.copy());
            empty_state(FLASK, "This lake is only open for reading".into(), NEEDS_A_COPY, copy)
        }
    })
}

const WAITS: &str = "This SQL changes the lake, so it runs only when you press Run.";
const NEEDS_A_COPY: &str = "This SQL would change it. A private copy stays in this browser, and can be changed freely.";
