//! The playgrounds' script, which is loaded when one is first needed.

use js_sys::Promise;
use lakeglass_protocol::playground::Outcome;
use lakeglass_protocol::{Failure, Lake};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

use super::{host, worker};

#[wasm_bindgen]
extern "C" {
    /// The `Playgrounds` of `js/playground/index.ts`, which describes each member.
    pub type Playgrounds;

    #[wasm_bindgen(method)]
    pub fn names(this: &Playgrounds) -> Promise;
    #[wasm_bindgen(method, js_name = unusedName)]
    pub fn unused_name(this: &Playgrounds, stem: &str) -> Promise;
    #[wasm_bindgen(method)]
    pub fn open(this: &Playgrounds, name: &str, allow_large_downloads: bool) -> Promise;
    #[wasm_bindgen(method)]
    pub fn cancel(this: &Playgrounds) -> Promise;
    #[wasm_bindgen(method)]
    pub fn copy(this: &Playgrounds) -> Promise;
    #[wasm_bindgen(method)]
    pub fn write(this: &Playgrounds, text: &str, at: f64) -> Promise;
    #[wasm_bindgen(method)]
    pub fn import(this: &Playgrounds, files: &JsValue) -> Promise;
    #[wasm_bindgen(method)]
    pub fn download(this: &Playgrounds) -> Promise;
    #[wasm_bindgen(method)]
    pub fn discard(this: &Playgrounds, name: &str) -> Promise;
}

/// Whether the open playground's commits are stored.
#[derive(Clone, Deserialize, PartialEq)]
pub struct Keeping {
    pub state: Kept,
    /// Why they are not.
    pub why: Option<String>,
}

#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum Kept {
    /// There has been no commit.
    New,
    Saving,
    Saved,
    Unsaved,
    /// Another tab has the playground.
    Elsewhere,
    /// That tab has let go of it.
    Freed,
}

/// What statements or imports did. Commits may have been made before a failure.
#[derive(Deserialize)]
pub struct Change {
    pub outcomes: Vec<Outcome>,
    pub failure: Option<Failure>,
    /// The lake as it now is, if anything was committed.
    pub lake: Option<Lake>,
}

pub async fn ask<T: DeserializeOwned>(question: impl FnOnce(&Playgrounds) -> Promise) -> Result<T, Failure> {
    let playgrounds = JsFuture::from(host().load_playgrounds()).await.map_err(worker::failure)?;
    worker::reply(question(playgrounds.unchecked_ref())).await
}

/// Reports each change, for the life of the page.
pub fn watch_keeping(listener: impl Fn(Keeping) + 'static) {
    let listener = move |keeping| serde_wasm_bindgen::from_value(keeping).into_iter().for_each(&listener);
    host().watch_keeping(&Closure::<dyn Fn(JsValue)>::new(listener).into_js_value());
}
