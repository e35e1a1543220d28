//! Calls to the worker. Dropping a call's future cancels it there.

use js_sys::Promise;
use lakeglass_protocol::{Failure, FailureKind, Lake, Opening, Page, Request};
use serde::de::DeserializeOwned;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::AbortController;

use super::{Folder, host};

/// How far the SQL module has come.
#[derive(Clone, Copy, PartialEq)]
pub enum SqlState {
    Idle,
    Loading,
    Building,
    Ready,
    Failed,
}

pub async fn open(lake: &str, data: Option<&str>, folder: Option<Folder>, allow_large: bool) -> Result<Lake, Failure> {
    reply(host().open(lake, data, &folder.map_or(JsValue::UNDEFINED, Into::into), allow_large)).await
}

pub async fn call<T: DeserializeOwned>(request: Request) -> Result<T, Failure> {
    let (promise, _guard) = send(&request, &JsValue::UNDEFINED)?;
    reply(promise).await
}

/// Leaves the reply as it is, for JavaScript to read.
pub async fn call_for_script(request: Request) -> Result<JsValue, Failure> {
    let (promise, _guard) = send(&request, &JsValue::UNDEFINED)?;
    JsFuture::from(promise).await.map_err(failure)
}

pub async fn stream(request: Request, on_progress: Box<dyn Fn(Page)>) -> Result<Page, Failure> {
    undecoded(request, on_progress).await.and_then(decode)
}

/// For a reply that goes on to JavaScript as it is.
pub async fn undecoded(request: Request, on_progress: Box<dyn Fn(Page)>) -> Result<JsValue, Failure> {
    let listener = Closure::<dyn Fn(JsValue)>::new(move |progress| decode(progress).into_iter().for_each(&on_progress));
    let attempt = async || {
        let (promise, _guard) = send(&request, listener.as_ref())?;
        JsFuture::from(promise).await.map_err(failure)
    };
    match attempt().await {
        // Not by us: this call was waiting in a worker that had to be ended to cancel an earlier one.
        Err(Failure { kind: FailureKind::Cancelled, .. }) => attempt().await,
        outcome => outcome,
    }
}

/// Reports the state now and at each change, for the life of the page.
pub fn watch_sql_state(listener: impl Fn(SqlState) + 'static) {
    let listener = Closure::<dyn Fn(String)>::new(move |state: String| {
        listener(match state.as_str() {
            "loading" => SqlState::Loading,
            "building" => SqlState::Building,
            "ready" => SqlState::Ready,
            "failed" => SqlState::Failed,
            _ => SqlState::Idle,
        });
    });
    host().watch_sql_state(&listener.into_js_value());
}

/// Reports how far each catalog's download has come, for the life of the page.
pub fn watch_opening(listener: impl Fn(Opening) + 'static) {
    let listener = Closure::<dyn Fn(JsValue)>::new(move |progress| decode(progress).into_iter().for_each(&listener));
    host().watch_opening(&listener.into_js_value());
}

/// What the glue threw: a `Failure`, or else an error of the browser's.
pub(super) fn failure(thrown: JsValue) -> Failure {
    serde_wasm_bindgen::from_value(thrown.clone()).unwrap_or_else(|_| {
        let message = thrown.dyn_ref::<js_sys::Error>().map(|error| error.message().into());
        unexpected(message.or_else(|| thrown.as_string()).unwrap_or_else(|| "Something went wrong.".into()))
    })
}

fn unexpected(message: String) -> Failure {
    Failure { kind: FailureKind::Other, message, hint: Some("Try again, or reload the page.".into()), span: None }
}

/// Aborting a call that has ended does nothing.
struct AbortOnDrop(AbortController);

impl Drop for AbortOnDrop {
    fn drop(&mut self) {
        self.0.abort();
    }
}

fn send(request: &Request, on_progress: &JsValue) -> Result<(Promise, AbortOnDrop), Failure> {
    let request = serde_wasm_bindgen::to_value(request).map_err(|error| failure(error.into()))?;
    let controller = AbortController::new().map_err(failure)?;
    Ok((host().call(&request, &controller.signal(), on_progress), AbortOnDrop(controller)))
}

pub(super) async fn reply<T: DeserializeOwned>(promise: Promise) -> Result<T, Failure> {
    JsFuture::from(promise).await.map_err(failure).and_then(decode)
}

fn decode<T: DeserializeOwned>(value: JsValue) -> Result<T, Failure> {
    serde_wasm_bindgen::from_value(value).map_err(|error| failure(error.into()))
}
