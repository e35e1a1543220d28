//! The views. Shared state reaches them as context.

mod button;
mod chart;
mod dialog;
mod export;
mod filters;
mod grid;
mod history;
mod icons;
mod notices;
mod playground;
mod profile;
mod recent;
mod result_tools;
mod results;
mod sidebar;
mod sql;
mod start;
mod status;
mod tabs;
mod top_bar;
mod workspace;

use leptos::prelude::*;

use crate::browser::worker::{self, SqlState};
use crate::state::{Opener, Playground, Route, Status};

#[component]
pub fn App() -> impl IntoView {
    let route = Route::new();
    let opener = Opener::new(route);
    let sql_state = RwSignal::new(SqlState::Idle);
    worker::watch_sql_state(move |state| sql_state.set(state));
    provide_context(route);
    provide_context(opener);
    provide_context(Playground::new(route, opener));
    provide_context(sql_state);
    provide_context(sql::LakeDraft::new(route));

    move || match opener.status.get() {
        Status::Open(lake) => view! { <workspace::Workspace lake=*lake /> }.into_any(),
        Status::Opening => view! { <start::Opening /> }.into_any(),
        Status::Closed => view! { <start::Start failure=None /> }.into_any(),
        Status::Failed(failure) => view! { <start::Start failure=Some(failure) /> }.into_any(),
    }
}

/// ARIA spells its states out.
fn aria(state: bool) -> &'static str {
    if state { "true" } else { "false" }
}

/// The text in a form's field, without spaces around it.
fn field_text(field: NodeRef<leptos::html::Input>) -> String {
    field.get_untracked().map(|field| field.value().trim().to_owned()).unwrap_or_default()
}
