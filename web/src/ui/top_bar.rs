//! Which lake and which snapshot the page shows.

use leptos::prelude::*;

use super::button::button;
use super::icons::{CHECK, LEFT, LINK, RIGHT, THEME, icon, logo};
use crate::browser::job::Job;
use crate::browser::{host, sleep};
use crate::model::words;
use crate::state::{Destination, Entry, Explorer};

const CONFIRMATION_MS: i32 = 1500;

#[component]
pub fn TopBar() -> impl IntoView {
    let explorer = expect_context::<Explorer>();
    let catalog = explorer.lake.read_value().catalog.clone();
    let name = words::short_location(&catalog).to_owned();
    let in_the_past = Memo::new(move |_| explorer.position.get().is_some_and(|at| at < explorer.last_position()));
    let snapshot = move || {
        let (version, time) = match &*explorer.moment.read() {
            Some(moment) => (format!("v{}", moment.snapshot.version), words::time(&moment.snapshot)),
            None => ("–".into(), "No snapshot".into()),
        };
        view! { <strong>{version}</strong> <span class="time">{time}</span> }
    };
    let latest = move || match (in_the_past.get(), explorer.position.get()) {
        (false, Some(_)) => view! { <span class="badge">"Latest"</span> }.into_any(),
        _ => button("quiet", None, "Go to latest", move || explorer.travel(Destination::At(None), Entry::Own)),
    };

    view! {
        <header class="top-bar">
            <div class="identity">
                <a class="brand" href="#" title="Open another lake">{logo()} <span>"lakeglass"</span></a>
                <span class="lake-name" title=catalog>{name}</span>
            </div>
            <div class="stepper" class:past=move || in_the_past.get() role="group" aria-label="Snapshot">
                {button("quiet icon-only", Some(LEFT), "Older snapshot", move || explorer.step(-1))}
                <span class="reading" aria-live="polite">{snapshot}</span>
                {button("quiet icon-only", Some(RIGHT), "Newer snapshot", move || explorer.step(1))}
            </div>
            <div class="tools">
                <span class="latest">{latest}</span>
                {copy_link()}
                {theme_toggle()}
            </div>
        </header>
    }
}

pub fn theme_toggle() -> AnyView {
    button("quiet icon-only", Some(THEME), "Switch between light and dark", || host().toggle_theme())
}

fn copy_link() -> AnyView {
    let copied = RwSignal::new(false);
    let job = Job::new();
    let copy = move |_| {
        host().copy(&location().href().unwrap_or_default());
        copied.set(true);
        job.start(async move {
            sleep(CONFIRMATION_MS).await;
            copied.set(false);
        });
    };
    view! {
        <button class="button quiet icon-only" title="Copy link" aria-label="Copy link" on:click=copy>
            {move || icon(if copied.get() { CHECK } else { LINK })}
        </button>
    }
    .into_any()
}
