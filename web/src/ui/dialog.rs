//! A modal dialog. The browser traps the focus in it, closes it on Escape, and gives the focus back.

use leptos::html::Dialog;
use leptos::prelude::*;
use web_sys::MouseEvent;

#[derive(Clone, Copy)]
pub struct Modal(NodeRef<Dialog>);

impl Modal {
    pub fn new() -> Self {
        Self(NodeRef::new())
    }

    pub fn close(self) {
        self.0.get_untracked().inspect(|dialog| dialog.close());
    }

    /// Opens as soon as it is drawn. `on_close` should take it off the page.
    pub fn view(
        self,
        class: &'static str,
        label: &'static str,
        style: String,
        content: AnyView,
        on_close: Box<dyn Fn()>,
    ) -> AnyView {
        Effect::new(move || _ = self.0.get().map(|dialog| dialog.show_modal().is_ok()));
        // The content covers the whole dialog, so only a press on the backdrop has it as its target.
        let on_press = move |event: MouseEvent| {
            if event.target() == event.current_target() {
                event.prevent_default();
                self.close();
            }
        };
        view! {
            <dialog
                node_ref=self.0
                class=class
                style=style
                aria-label=label
                on:mousedown=on_press
                on:close=move |_| on_close()
            >
                {content}
            </dialog>
        }
        .into_any()
    }
}
