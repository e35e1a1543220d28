//! The playgrounds that this browser has, and discarding one.

use leptos::prelude::*;

use crate::browser::job::Job;
use crate::browser::playground::{Playgrounds, ask};
use crate::model::link::{Link, Origin};
use crate::state::Playground;
use crate::ui::button::button;
use crate::ui::dialog::Modal;
use crate::ui::icons::{FLASK, TRASH, icon};

/// On the start screen.
pub fn stored() -> AnyView {
    let playground = expect_context::<Playground>();
    let (names, discarding) = (RwSignal::new(Vec::<String>::new()), RwSignal::new(None));
    // Storage that cannot be listed says why when a playground is started.
    Job::new().start(async move { names.set(ask(Playgrounds::names).await.unwrap_or_default()) });
    let entry = move |name: String| {
        let (target, label) = (Link::to_lake(Origin::Playground(name.clone())).to_string(), name.clone());
        view! {
            <li>
                <a href=target>{icon(FLASK)} {label}</a>
                {button("quiet", Some(TRASH), "Discard", move || discarding.set(Some(name.clone())))}
            </li>
        }
    };
    view! {
        {move || super::failure(playground)}
        <section class="stored" aria-label="Your playgrounds" hidden=move || names.read().is_empty()>
            <h2>"Your playgrounds"</h2>
            <ul>{move || names.get().into_iter().map(entry).collect::<Vec<_>>()}</ul>
        </section>
        {confirmation(discarding)}
    }
    .into_any()
}

/// Asks before discarding the playground that `discarding` names.
pub fn confirmation(discarding: RwSignal<Option<String>>) -> AnyView {
    let playground = expect_context::<Playground>();
    let dialog = move |name: String| {
        let (modal, question) = (Modal::new(), format!("Discard {name}?"));
        let discard = move || {
            playground.discard(name.clone());
            discarding.set(None);
        };
        let content = view! {
            <div>
                <h2>{question}</h2>
                <p>"Its tables and its history are deleted from this browser for good."</p>
                <div class="controls">
                    {button("", None, "Keep it", move || modal.close())}
                    {button("danger", None, "Discard it", discard)}
                </div>
            </div>
        };
        let on_close = Box::new(move || _ = discarding.try_set(None));
        modal.view("confirmation", "Discard the playground", String::new(), content.into_any(), on_close)
    };
    (move || discarding.get().map(dialog)).into_any()
}
