//! The field that jumps to a row by its number.

use leptos::html::Input;
use leptos::prelude::*;
use web_sys::SubmitEvent;

use crate::state::Feed;
use crate::ui::field_text;

pub fn go_to_row() -> AnyView {
    let feed = expect_context::<Feed>();
    let field = NodeRef::<Input>::new();
    let on_submit = move |event: SubmitEvent| {
        event.prevent_default();
        if let Ok(number) = field_text(field).replace([',', ' '], "").parse::<u64>() {
            feed.go_to_row(number.saturating_sub(1));
        }
    };
    view! {
        <form class="go-to-row" on:submit=on_submit>
            <input
                node_ref=field
                aria-label="Go to row"
                placeholder="Go to row"
                inputmode="numeric"
                pattern="[0-9, ]{1,19}"
                title="A row number"
            />
        </form>
    }
    .into_any()
}
