//! The lakeglass page. It links neither Arrow nor SQLite: it asks the worker for the cells in view.
//!
//! Each layer uses only those before it:
//! - [`model`]: links, viewports and cached rows as plain Rust, tested natively.
//! - `browser`: the worker, timers and the editor, behind Rust types.
//! - `state`: signals derived from the link. Only this layer talks to the worker.
//! - `ui`: views of that state. Painting never fetches.

pub mod model;

#[cfg(target_arch = "wasm32")]
mod browser;
#[cfg(target_arch = "wasm32")]
mod state;
#[cfg(target_arch = "wasm32")]
mod ui;

/// Draws the page. `host` is the JavaScript side, from `js/page.ts`.
#[cfg(target_arch = "wasm32")]
#[wasm_bindgen::prelude::wasm_bindgen]
pub fn start(host: browser::Host) {
    browser::install(host);
    leptos::mount::mount_to_body(ui::App);
}
