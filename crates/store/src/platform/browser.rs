//! The browser's platform: `fetch`, the files of a chosen folder, the shelf, and the event loop.

use std::cell::RefCell;
use std::ops::Range;
use std::time::Duration;

use bytes::Bytes;
use js_sys::{Function, Map, Promise, Reflect, Uint8Array};
use lakeglass_core::{Result, location};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{
    AbortController, Blob, Headers, ReadableStreamDefaultReader, ReadableStreamReadResult, RequestCache,
    RequestCredentials, RequestInit, RequestMode, Response,
};

use super::Probe;
use crate::cache::Piece;
use crate::refusals;

#[wasm_bindgen]
extern "C" {
    fn fetch(url: &str, init: &RequestInit) -> Promise;
    #[wasm_bindgen(js_name = setTimeout)]
    fn set_timeout(callback: &Function, milliseconds: f64);

    /// `Shelf` in the worker's `js/shelf.ts`.
    #[derive(Clone)]
    type Shelf;
    #[wasm_bindgen(method, js_name = isOwnOrigin)]
    fn is_own_origin(this: &Shelf, url: &str) -> bool;
    #[wasm_bindgen(method)]
    fn list(this: &Shelf, url: &str) -> Promise;
    #[wasm_bindgen(method)]
    fn take(this: &Shelf, url: &str, stamp: &str, start: f64, end: f64) -> Promise;
    #[wasm_bindgen(method)]
    fn put(this: &Shelf, url: &str, stamp: &str, start: f64, bytes: &[u8]);

    type Listing;
    #[wasm_bindgen(method, getter)]
    fn stamp(this: &Listing) -> String;
    #[wasm_bindgen(method, getter)]
    fn bounds(this: &Listing) -> Vec<f64>;
}

thread_local! {
    static FOLDER: RefCell<Map> = RefCell::new(Map::new());
    static HEAD_STARTS: RefCell<Map> = RefCell::new(Map::new());
    static SHELF: RefCell<Option<Shelf>> = const { RefCell::new(None) };
}

/// Makes `folder:///path` mean the `Blob` that `files` has for that path.
pub fn set_folder(files: Map) {
    FOLDER.set(files);
}

pub fn folder() -> Map {
    FOLDER.with_borrow(Map::clone)
}

/// In place of a `Blob`, the folder may have the `url` of a file on the web.
pub(crate) fn stands_for(url: &str) -> Option<String> {
    let file = url.starts_with("folder:").then(|| folder().get(&location::display(url).into()))?;
    Reflect::get(&file, &"url".into()).ok()?.as_string()
}

/// Promises of replies, by URL, that were asked for before this module had loaded. Each is used once.
pub fn set_head_starts(replies: Map) {
    HEAD_STARTS.set(replies);
}

/// Where ranges are kept for later visits.
pub fn set_shelf(shelf: JsValue) {
    SHELF.set(Some(shelf.unchecked_into()));
}

fn shelf() -> Option<Shelf> {
    SHELF.with_borrow(Option::clone)
}

pub(crate) fn has_shelf() -> bool {
    shelf().is_some()
}

/// Whether the browser adds its cookies and logins to a request.
pub(crate) fn gets_credentials(url: &str) -> bool {
    shelf().is_none_or(|shelf| shelf.is_own_origin(url))
}

/// The stamp that a file was last shelved under, and the ranges that have it.
pub(crate) async fn list_shelved(url: &str) -> Option<(String, Vec<Range<u64>>)> {
    let listing = JsFuture::from(shelf()?.list(url)).await.ok().filter(JsValue::is_object)?.unchecked_into::<Listing>();
    let bounds = listing.bounds();
    Some((listing.stamp(), bounds.as_chunks().0.iter().map(|[start, end]| *start as u64..*end as u64).collect()))
}

pub(crate) async fn unshelve(url: &str, stamp: &str, range: &Range<u64>) -> Option<Bytes> {
    let bytes = JsFuture::from(shelf()?.take(url, stamp, range.start as f64, range.end as f64)).await.ok()?;
    Some(bytes.dyn_into::<Uint8Array>().ok()?.to_vec().into())
}

pub(crate) fn shelve(url: &str, stamp: &str, piece: &Piece) {
    shelf().inspect(|shelf| shelf.put(url, stamp, piece.start as f64, &piece.bytes));
}

/// What a task must be here: there is one thread.
pub(crate) trait Portable {}
impl<T> Portable for T {}

pub(crate) use wasm_bindgen_futures::spawn_local as start_task;

pub async fn sleep(duration: Duration) {
    JsFuture::from(Promise::new(&mut |wake, _| set_timeout(&wake, duration.as_millis() as f64))).await.ok();
}

fn describe(thrown: JsValue) -> String {
    thrown.dyn_ref::<js_sys::Error>().map_or_else(|| "no reason given".into(), |error| error.message().into())
}

#[derive(Default)]
pub(crate) struct Client;

pub(crate) struct Reply {
    response: Response,
    body: Option<ReadableStreamDefaultReader>,
    _abort: AbortOnDrop,
}

struct AbortOnDrop(AbortController);

impl Drop for AbortOnDrop {
    fn drop(&mut self) {
        self.0.abort();
    }
}

impl Client {
    pub async fn get(&self, url: &str, range: Option<&str>, revalidate: bool) -> Result<Reply, String> {
        send(url, range, revalidate, RequestInit::new()).await
    }

    pub async fn probe(&self, url: &str, probe: Probe) -> Option<Reply> {
        let init = RequestInit::new();
        init.set_method(if probe.is_head { "HEAD" } else { "GET" });
        init.set_credentials(if probe.is_anonymous {
            RequestCredentials::Omit
        } else {
            RequestCredentials::SameOrigin
        });
        send(url, (!probe.is_head).then_some("bytes=0-0"), false, init).await.ok()
    }

    /// After a request has failed: whether the host does answer, but without the header that lets us see it.
    pub async fn hides_reply(&self, url: &str) -> bool {
        let init = RequestInit::new();
        init.set_cache(RequestCache::NoStore);
        init.set_mode(RequestMode::NoCors);
        // The first failure may have been the connection's, so a second must follow the proof that it works.
        JsFuture::from(fetch(url, &init)).await.is_ok() && self.get(url, None, true).await.is_err()
    }
}

async fn send(url: &str, range: Option<&str>, revalidate: bool, init: RequestInit) -> Result<Reply, String> {
    let (abort, headers) = (AbortOnDrop(AbortController::new().map_err(describe)?), Headers::new().map_err(describe)?);
    range.map(|range| headers.set("Range", range)).transpose().map_err(describe)?;
    init.set_headers(&headers);
    init.set_signal(Some(&abort.0.signal()));
    // The browser's own cache would let one range of a URL through at a time.
    init.set_cache(if revalidate { RequestCache::NoCache } else { RequestCache::NoStore });
    let begun = HEAD_STARTS.with_borrow(|begun| {
        let reply = begun.get(&url.into()).dyn_into::<Promise>().ok().filter(|_| revalidate);
        begun.delete(&url.into());
        reply
    });
    let response: Response = JsFuture::from(begun.unwrap_or_else(|| fetch(url, &init))).await.map_err(describe)?.into();
    Ok(Reply { body: response.body().map(|body| body.get_reader().unchecked_into()), response, _abort: abort })
}

impl Reply {
    pub fn status(&self) -> u16 {
        self.response.status()
    }

    pub fn header(&self, name: &str) -> Option<String> {
        self.response.headers().get(name).ok()?
    }

    /// Appends the next bytes and says how many, or `None` at the end.
    pub async fn read_into(&mut self, body: &mut Vec<u8>) -> Result<Option<usize>, String> {
        let Some(reader) = &self.body else { return Ok(None) };
        let read: ReadableStreamReadResult = JsFuture::from(reader.read()).await.map_err(describe)?.unchecked_into();
        Ok(read.get_value().dyn_into::<Uint8Array>().ok().map(|chunk| {
            let start = body.len();
            body.resize(start + chunk.length() as usize, 0);
            chunk.copy_to(&mut body[start..]);
            body.len() - start
        }))
    }
}

/// The size and the handle of a `folder:` URL.
pub(crate) async fn open_local(url: &str) -> Result<(u64, Blob)> {
    let file = FOLDER.with_borrow(|files| files.get(&location::display(url).into()).dyn_into::<Blob>());
    let file = file.map_err(|_| refusals::missing_local(url, "is not in the chosen folder"))?;
    Ok((file.size() as u64, file))
}

pub(crate) async fn read_local(url: &str, file: Blob, range: Range<u64>) -> Result<Bytes> {
    let read = async {
        JsFuture::from(file.slice_with_f64_and_f64(range.start as f64, range.end as f64)?.array_buffer()).await
    };
    let unreadable =
        |thrown| refusals::broken(url, &describe(thrown)).hint("If the folder has changed, choose it again.");
    Ok(Uint8Array::new(&read.await.map_err(unreadable)?).to_vec().into())
}
