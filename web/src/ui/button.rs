//! Buttons. With the class `icon-only`, the label is left to the tooltip and to screen readers.
//! With `tool`, that happens only on a narrow screen.

use leptos::prelude::*;

use super::icons::{Icon, icon};

pub fn button(class: &'static str, symbol: Option<Icon>, label: &'static str, action: impl Fn() + 'static) -> AnyView {
    boxed_button(class, symbol, label, Box::new(action))
}

/// One copy of the markup serves every button, which keeps the module small.
fn boxed_button(class: &'static str, symbol: Option<Icon>, label: &'static str, action: Box<dyn Fn()>) -> AnyView {
    let tooltip = (class.contains("icon-only") || class.contains("tool")).then_some(label);
    view! {
        <button type="button" class=format!("button {class}") title=tooltip on:click=move |_| action()>
            {symbol.map(icon)}
            <span class="label">{label}</span>
        </button>
    }
    .into_any()
}
