//! The row of tabs above a table.

use leptos::prelude::*;

use super::aria;
use crate::model::link::Tab;
use crate::state::Route;

pub fn tab_bar() -> AnyView {
    let route = expect_context::<Route>();
    let tab = move |tab: Tab| {
        let target = move || route.link.read().to_tab(tab).to_string();
        view! { <a href=target aria-current=move || aria(route.link.read().tab == tab)>{tab.label()}</a> }
    };
    view! { <nav class="tabs" aria-label="Views of the table">{Vec::from(Tab::ALL.map(tab))}</nav> }.into_any()
}
