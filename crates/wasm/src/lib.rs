//! The worker behind the page: it answers the requests of `lakeglass-protocol`.
//!
//! It is built twice. The reader gives tables, history, counts and filtered rows; with the `sql` feature it
//! also runs queries, and is several times the size.

#![cfg(target_arch = "wasm32")]

mod browse;
mod download;
mod history;
mod opening;
mod pace;
#[cfg(feature = "sql")]
mod playground;
mod profiles;
#[cfg(feature = "sql")]
mod query;
mod reading;
mod replies;
mod views;

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use futures::future::{AbortHandle, Abortable};
use js_sys::{Function, Map, Promise, Uint8Array};
use lakeglass_core::Error;
use lakeglass_protocol::{Failure, Page, Request};
use opening::OpenLake;
use replies::{cancelled, failure};
use serde::Serialize;
use wasm_bindgen::prelude::*;

thread_local! {
    static ON_PANIC: RefCell<Option<Function>> = const { RefCell::new(None) };
}

#[wasm_bindgen]
pub struct Session(Rc<State>);

#[derive(Default)]
struct State {
    lake: RefCell<Option<Rc<OpenLake>>>,
    calls: RefCell<HashMap<u32, AbortHandle>>,
}

#[wasm_bindgen]
impl Session {
    #[wasm_bindgen(constructor)]
    pub fn new(head_starts: Map, shelf: JsValue, on_panic: Function) -> Self {
        lakeglass_store::set_head_starts(head_starts);
        lakeglass_store::set_shelf(shelf);
        ON_PANIC.set(Some(on_panic));
        std::panic::set_hook(Box::new(|panic| {
            let message = JsValue::from(panic.to_string());
            ON_PANIC.with_borrow(|report| report.as_ref().map(|report| report.call1(&JsValue::NULL, &message)));
        }));
        Self(Rc::default())
    }

    /// Resolves to the request's reply, or rejects with a `Failure`.
    pub fn call(&self, id: u32, request: JsValue, source: JsValue, on_progress: Function) -> Promise {
        let (state, (handle, registration)) = (self.0.clone(), AbortHandle::new_pair());
        state.calls.borrow_mut().insert(id, handle);
        wasm_bindgen_futures::future_to_promise(async move {
            let outcome = Abortable::new(state.answer(request, source, on_progress), registration).await;
            state.calls.borrow_mut().remove(&id);
            outcome.unwrap_or_else(|_| Err(cancelled())).map_err(|failure| to_js(&failure))
        })
    }

    /// Drops a call's work, and with it any download that nothing else waits for.
    pub fn cancel(&self, id: u32) {
        self.0.calls.borrow().get(&id).inspect(|call| call.abort());
    }
}

impl State {
    fn open_lake(&self) -> Result<Rc<OpenLake>, Failure> {
        self.lake.borrow().clone().ok_or_else(|| failure(Error::invalid("No lake is open.")))
    }

    async fn answer(&self, request: JsValue, source: JsValue, on_progress: Function) -> Result<JsValue, Failure> {
        let report: &dyn Fn(&Page) = &|page| drop(on_progress.call1(&JsValue::NULL, &to_js(page)));
        let request =
            serde_wasm_bindgen::from_value(request).map_err(|error| failure(Error::invalid(error.to_string())))?;
        let open = || self.open_lake();
        match request {
            Request::Open { lake, data } => {
                let report = |opening| drop(on_progress.call1(&JsValue::NULL, &to_js(&opening)));
                let opened = OpenLake::open(&lake, data.as_deref(), &source.into(), &report).await.map_err(failure)?;
                let summary = reply(opened.summary().await);
                self.lake.replace(Some(Rc::new(opened)));
                summary
            }
            Request::Export => Ok(Uint8Array::from(&open()?.catalog.export()[..]).into()),
            Request::IsReplaced => reply(open()?.is_replaced().await),
            Request::Snapshots { offset, limit } => reply(open()?.snapshots(offset, limit).await),
            Request::Locate { at } => reply(open()?.locate(&at).await),
            Request::Search { text, limit } => reply(open()?.search(&text, limit).await),
            Request::Activity => reply(open()?.activity().await),
            Request::Diff { comparison } => reply(open()?.diff_summary(&comparison).await),
            Request::DiffRows { comparison, offset, limit } => {
                reply(open()?.diff_rows(&comparison, offset, limit).await)
            }
            Request::RowId { view, offset } => reply(open()?.row_id(&view, offset).await),
            Request::RowHistory { table, at, id } => reply(open()?.row_history(&table, at, &id).await),
            Request::Schemas { at } => reply(open()?.schemas(at).await),
            Request::Sorting { view, column, descending } => reply(open()?.sorting(&view, &column, descending).await),
            Request::Summaries { view, offset, limit } => reply(open()?.summaries(&view, offset, limit).await),
            Request::Distribution { view, column } => reply(open()?.distribution(&view, &column).await),
            Request::Files { listing, offset, limit } => {
                let scans = if listing.by_query { open()?.last_scans()? } else { Vec::new() };
                reply(open()?.files(listing, scans, offset, limit).await)
            }
            Request::Count { view } => reply(open()?.count(&view, report).await),
            Request::Rows { view, offset, limit } => reply(open()?.rows(&view, offset, limit, report).await),
            Request::Download { contents, format } => Ok(open()?.download(contents, format, report).await?.into()),
            Request::Read { reading } => open()?.send_rows(&reading, &on_progress).await.map(|()| JsValue::UNDEFINED),
            #[cfg(feature = "sql")]
            Request::Sql { text, at, limit } => checked(&open()?.sql(&text, at, limit, report).await?),
            #[cfg(feature = "sql")]
            Request::SqlRows { offset, limit } => checked(&open()?.sql_rows(offset, limit, report).await?),
            #[cfg(feature = "sql")]
            Request::Playground { action } => self.play(action, &source.into(), on_progress.clone()).await,
            #[cfg(not(feature = "sql"))]
            Request::Playground { .. } | Request::Sql { .. } | Request::SqlRows { .. } => Err(replies::needs_sql()),
        }
    }
}

fn reply(outcome: Result<impl Serialize, Error>) -> Result<JsValue, Failure> {
    checked(&outcome.map_err(failure)?)
}

/// Fails for a version or a count that a JavaScript number would round.
fn checked(reply: &impl Serialize) -> Result<JsValue, Failure> {
    let too_large =
        |error: serde_wasm_bindgen::Error| Error::unsupported(format!("The catalog holds an absurd number: {error}"));
    serde_wasm_bindgen::to_value(reply).map_err(|error| failure(too_large(error)))
}

fn to_js(value: &impl Serialize) -> JsValue {
    checked(value).unwrap_or_default()
}
