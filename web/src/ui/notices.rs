//! What stands in for content: failures, empty states and waits.

use lakeglass_protocol::{Failure, FailureKind};
use leptos::prelude::*;
use web_sys::SubmitEvent;

use super::button::button;
use super::field_text;
use super::icons::{ALERT, Icon, icon};
use crate::state::{Opener, Playground, Route};

/// The cause, the way out, and whatever controls lead that way. `otherwise` are the controls for
/// a failure that has none of its own.
pub fn failure_notice(failure: Failure, otherwise: AnyView) -> AnyView {
    let opener = expect_context::<Opener>();
    if matches!(failure.kind, FailureKind::DataNotFound | FailureKind::CatalogGone) {
        opener.look_for_newer();
    }
    let controls = match failure.kind {
        FailureKind::CatalogGone => button("", None, "Open the lake again", move || opener.reopen()),
        FailureKind::DataNotFound if !expect_context::<Playground>().is_open() => data_location_form(),
        FailureKind::LargeDownload => {
            button("primary", None, "Download anyway", move || opener.allow_large_downloads())
        }
        _ => otherwise,
    };
    view! {
        <div class="failure">
            {icon(ALERT)}
            <div role="alert">
                <p class="cause">{failure.message}</p>
                {failure.hint.map(|hint| view! { <p class="hint">{hint}</p> })}
            </div>
            <div class="controls">{controls}</div>
        </div>
    }
    .into_any()
}

/// Offers the catalog that has taken the open one's place. The link stays, and with it the view.
pub fn newer_catalog() -> AnyView {
    let opener = expect_context::<Opener>();
    let offer = move || {
        view! {
            <div class="newer" role="status">
                <p>"This lake has changed since you opened it."</p>
                {button("primary", None, "Load the newer version", move || opener.reopen())}
            </div>
        }
        .into_any()
    };
    (move || opener.is_outdated.get().then(offer)).into_any()
}

fn data_location_form() -> AnyView {
    let route = expect_context::<Route>();
    let opener = expect_context::<Opener>();
    let field = NodeRef::new();
    let submit = move |event: SubmitEvent| {
        event.prevent_default();
        route.edit(|link| link.data = Some(field_text(field)).filter(|location| !location.is_empty()));
        opener.reopen();
    };
    view! {
        <form class="field-row" on:submit=submit>
            <input
                node_ref=field
                aria-label="Data location"
                placeholder="URL of the folder with the data files"
                spellcheck="false"
                value=route.link.read_untracked().data.clone()
            />
            <button class="button primary">"Use this location"</button>
        </form>
    }
    .into_any()
}

pub fn empty_state(symbol: Icon, title: String, detail: &'static str, controls: AnyView) -> AnyView {
    view! {
        <div class="empty">
            <div class="emblem">{icon(symbol)}</div>
            <h2>{title}</h2>
            <p>{detail}</p>
            <div class="controls">{controls}</div>
        </div>
    }
    .into_any()
}

pub fn waiting(title: &'static str, detail: String) -> AnyView {
    view! {
        <div class="empty waiting" role="status">
            <div class="spinner"></div>
            <h2>{title}</h2>
            <p>{detail}</p>
        </div>
    }
    .into_any()
}

pub fn nothing() -> AnyView {
    ().into_any()
}
