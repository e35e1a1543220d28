//! The screens before a lake is open.

use lakeglass_protocol::Failure;
use leptos::html::Input;
use leptos::prelude::*;
use web_sys::{DragEvent, Event, SubmitEvent};

use super::button::button;
use super::field_text;
use super::icons::{ARROW, FLASK, FOLDER, Icon, PLANE, PLAY, icon, logo};
use super::notices::{failure_notice, waiting};
use super::playground::{FIRST_STEP, stored};
use super::top_bar::theme_toggle;
use crate::browser::job::Job;
use crate::browser::read_folder;
use crate::model::link::{Link, Origin};
use crate::model::words;
use crate::state::{Entry, Opener, Playground, Route};

const SAMPLE: &str = "#lake=sample/catalog.sqlite&table=main.flights";

#[component]
pub fn Opening() -> impl IntoView {
    let origin = expect_context::<Route>().link.read_untracked().origin.clone();
    let location =
        origin.map(|(Origin::Url(location) | Origin::Folder(location) | Origin::Playground(location))| location);
    view! { <main class="splash">{waiting("Opening the lake", location.unwrap_or_default())} {download()}</main> }
}

/// Only a download that takes a while is shown.
fn download() -> AnyView {
    const SHOWN_FROM_BYTES: u64 = 1 << 20;
    let progress = expect_context::<Opener>().progress;
    let shown = move || {
        let lakeglass_protocol::Opening { bytes, total } = progress.get();
        let of_total = total.map(|total| format!(" of {}", words::bytes(total))).unwrap_or_default();
        let share = total.map(|total| (bytes * 100 / total.max(1)).to_string());
        (total.unwrap_or(bytes) >= SHOWN_FROM_BYTES).then(|| {
            view! {
                <div class="download">
                    <progress aria-label="Download of the catalog" max="100" value=share></progress>
                    <p>{format!("{}{of_total}", words::bytes(bytes))}</p>
                    <p>"A lake that was put online with "<code>"lakeglass publish"</code>" opens without this wait."</p>
                </div>
            }
            .into_any()
        })
    };
    shown.into_any()
}

#[component]
pub fn Start(failure: Option<Failure>) -> impl IntoView {
    let route = expect_context::<Route>();
    let opener = expect_context::<Opener>();
    let playground = expect_context::<Playground>();
    document().set_title("lakeglass");
    let (url, forgotten_folder) = match route.link.read_untracked().origin.clone() {
        Some(Origin::Url(url)) => (Some(url), None),
        Some(Origin::Folder(name)) if failure.is_none() => (None, Some(name)),
        _ => (None, None),
    };
    let failure = RwSignal::new(failure);
    let dragging = RwSignal::new(false);
    let url_field = NodeRef::<Input>::new();
    let folder_field = NodeRef::<Input>::new();
    Effect::new(move || _ = folder_field.get().map(|field| field.set_webkitdirectory(true)));

    let on_submit = move |event: SubmitEvent| {
        event.prevent_default();
        opener.open_origin(Origin::Url(field_text(url_field)));
    };
    let job = Job::new();
    let on_folder = move |event: Event| {
        event.prevent_default();
        dragging.set(false);
        let reading = read_folder(&event);
        job.start(async move { failure.set(reading.await.map(|folder| opener.open_folder(folder)).err()) });
    };
    let on_drag = move |event: DragEvent| {
        event.prevent_default();
        dragging.set(event.type_() == "dragover");
    };
    let notice = move || Some(failure_notice(failure.get()?, button("", None, "Try again", move || opener.reopen())));
    let reminder = forgotten_folder.map(|name| {
        let text = format!("This link is to the local folder “{name}”. Choose it again to carry on.");
        view! { <p class="reminder" role="status">{text}</p> }
    });
    let choices = vec![
        choice(
            PLANE,
            "Open the sample lake",
            "Flights from New York in 2013, with a history of loads and corrections.",
            Box::new(move || route.go(Link::parse(SAMPLE), Entry::Own)),
        ),
        choice(
            FOLDER,
            "Choose a local folder",
            "Or drop it here. It is read in place, and nothing is uploaded.",
            Box::new(move || _ = folder_field.get_untracked().map(|field| field.click())),
        ),
        choice(
            FLASK,
            "Start an empty lake",
            "A playground in this browser, for your own files and any SQL.",
            Box::new(move || playground.start("lake", None)),
        ),
        choice(
            PLAY,
            "Follow the guided example",
            "Build a small lake in six steps, and look back through its history.",
            Box::new(move || playground.start("trips", Some(FIRST_STEP))),
        ),
    ];

    view! {
        <main
            class=move || if dragging.get() { "start dragging" } else { "start" }
            on:dragover=on_drag
            on:dragleave=on_drag
            on:drop=move |event| on_folder(event.into())
        >
            <div class="corner">{theme_toggle()}</div>
            <div class="welcome">
                {logo()}
                <h1>"lakeglass"</h1>
                <p class="tagline">
                    "Browse a DuckLake, move through its history and query it with SQL. It all runs in this tab."
                </p>
                <form class="field-row" on:submit=on_submit>
                    <input
                        node_ref=url_field
                        aria-label="Catalog URL"
                        placeholder="https://example.com/lake/metadata.ducklake"
                        inputmode="url"
                        autocapitalize="off"
                        spellcheck="false"
                        required
                        value=url
                    />
                    <button class="button primary">"Open" {icon(ARROW)}</button>
                </form>
                {notice}
                {reminder}
                <div class="choices">{choices}</div>
                {stored()}
                <input node_ref=folder_field type="file" aria-label="Lake folder" hidden on:change=on_folder />
            </div>
            <footer>"The sample is the nycflights13 data set by Hadley Wickham, released under CC0."</footer>
        </main>
    }
}

fn choice(symbol: Icon, title: &'static str, detail: &'static str, action: Box<dyn Fn()>) -> AnyView {
    view! {
        <button class="choice" on:click=move |_| action()>
            <span class="emblem">{icon(symbol)}</span>
            <strong>{title}</strong>
            <span>{detail}</span>
        </button>
    }
    .into_any()
}
