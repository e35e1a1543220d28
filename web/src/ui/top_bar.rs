//! Which lake and which snapshot the page shows.

use leptos::prelude::*;

use super::button::button;
use super::icons::{CHECK, LEFT, LINK, RIGHT, THEME, icon, logo};
use crate::browser::job::Job;
use crate::browser::{host, sleep};
use crate::model::link::Origin;
use crate::model::words;
use crate::state::{Destination, Entry, Explorer, Route};

const CONFIRMATION_MS: i32 = 2500;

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
                {copy_link(explorer)}
                {theme_toggle()}
            </div>
        </header>
    }
}

pub fn theme_toggle() -> AnyView {
    button("quiet icon-only", Some(THEME), "Switch between light and dark", || host().toggle_theme())
}

/// The copy names its snapshot, so that it shows the same rows after the lake has moved on.
fn copy_link(explorer: Explorer) -> AnyView {
    let route = expect_context::<Route>();
    let confirmation = RwSignal::new(None);
    let job = Job::new();
    let copy = move |_| {
        let mut link = route.link.get_untracked();
        let moment = explorer.moment.get_untracked().filter(|moment| moment.at == link.at);
        let version = moment.map(|moment| moment.snapshot.version.to_string());
        let place = version.as_ref().map(|at| format!(" to v{at}")).unwrap_or_default();
        let is_local = !matches!(link.origin, Some(Origin::Url(_)));
        let caveat = if is_local { ". Its lake is only on this computer." } else { "" };
        confirmation.set(Some(format!("Copied a link{place}{caveat}")));
        link.at = version.or(link.at);
        let address = location().href().unwrap_or_default();
        host().copy(&format!("{}{link}", address.split('#').next().unwrap_or_default()));
        job.start(async move {
            sleep(CONFIRMATION_MS).await;
            confirmation.set(None);
        });
    };
    view! {
        <button class="button quiet icon-only" title="Copy link to this snapshot" aria-label="Copy link" on:click=copy>
            {move || icon(if confirmation.read().is_some() { CHECK } else { LINK })}
        </button>
        <span class="copied" aria-live="polite">{move || confirmation.get().map(|text| view! { <span>{text}</span> })}</span>
    }
    .into_any()
}
