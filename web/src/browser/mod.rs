//! The browser and the JavaScript glue, behind Rust types.

pub mod chart;
pub mod editor;
pub mod job;
pub mod lanes;
pub mod playground;
pub mod scroller;
pub mod worker;

use std::cell::OnceCell;

use js_sys::Promise;
use leptos::prelude::window;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{AbortSignal, Element, Event};

#[wasm_bindgen]
extern "C" {
    /// The `Host` of `js/page.ts`, which describes each member.
    #[derive(Clone)]
    pub type Host;

    #[wasm_bindgen(method, getter)]
    pub fn preset(this: &Host) -> String;
    #[wasm_bindgen(method, js_name = currentLink)]
    pub fn current_link(this: &Host) -> String;
    #[wasm_bindgen(method, js_name = recordLink)]
    pub fn record_link(this: &Host, link: &str, replaces: bool);
    #[wasm_bindgen(method)]
    fn open(this: &Host, lake: &str, data: Option<&str>, folder: &JsValue, allow_large_downloads: bool) -> Promise;
    #[wasm_bindgen(method)]
    pub fn close(this: &Host);
    #[wasm_bindgen(method)]
    fn call(this: &Host, request: &JsValue, signal: &AbortSignal, on_progress: &JsValue) -> Promise;
    #[wasm_bindgen(method, js_name = prepareSql)]
    pub fn prepare_sql(this: &Host);
    #[wasm_bindgen(method, js_name = watchSqlState)]
    fn watch_sql_state(this: &Host, listener: &JsValue);
    #[wasm_bindgen(method, js_name = watchOpening)]
    fn watch_opening(this: &Host, listener: &JsValue);
    #[wasm_bindgen(method, js_name = createEditor)]
    fn create_editor(this: &Host, parent: &Element, on_change: &JsValue, on_run: &JsValue) -> Promise;
    #[wasm_bindgen(method, js_name = createLanes)]
    fn create_lanes(this: &Host, parent: &Element, activity: &JsValue, on_scrub: &JsValue) -> Promise;
    #[wasm_bindgen(method, js_name = loadPlaygrounds)]
    fn load_playgrounds(this: &Host) -> Promise;
    #[wasm_bindgen(method, js_name = watchKeeping)]
    fn watch_keeping(this: &Host, listener: &JsValue);
    #[wasm_bindgen(method, js_name = dragsFiles)]
    pub fn drags_files(this: &Host, event: &Event) -> bool;
    #[wasm_bindgen(method, js_name = takeFiles)]
    pub fn take_files(this: &Host, event: &Event) -> JsValue;
    #[wasm_bindgen(method, js_name = createFigure)]
    fn create_figure(this: &Host, parent: &Element) -> Promise;
    #[wasm_bindgen(method)]
    pub fn save(this: &Host, file: &JsValue, name: &str);
    #[wasm_bindgen(method, js_name = pastQueries)]
    pub fn past_queries(this: &Host, lake: &str) -> Vec<PastQuery>;
    #[wasm_bindgen(method, js_name = rememberQuery)]
    pub fn remember_query(this: &Host, lake: &str, text: &str);
    #[wasm_bindgen(method, js_name = forgetQueries)]
    pub fn forget_queries(this: &Host, lake: &str);
    #[wasm_bindgen(method, js_name = readFolder)]
    fn read_folder(this: &Host, event: &Event) -> Promise;
    #[wasm_bindgen(method, js_name = toggleTheme)]
    pub fn toggle_theme(this: &Host);
    #[wasm_bindgen(method)]
    pub fn copy(this: &Host, text: &str);

    /// The `PastQuery` of `js/past-queries.ts`.
    pub type PastQuery;

    #[wasm_bindgen(method, getter)]
    pub fn text(this: &PastQuery) -> String;
    #[wasm_bindgen(method, getter)]
    pub fn when(this: &PastQuery) -> String;

    /// The `LocalFolder` of `js/folder.ts`.
    #[derive(Clone)]
    pub type Folder;

    #[wasm_bindgen(method, getter)]
    pub fn name(this: &Folder) -> String;
}

thread_local! {
    static HOST: OnceCell<Host> = const { OnceCell::new() };
}

pub fn install(host: Host) {
    HOST.with(|cell| _ = cell.set(host));
    std::panic::set_hook(Box::new(|panic| leptos::logging::error!("{panic}")));
}

pub fn host() -> Host {
    HOST.with(|cell| cell.get().cloned()).expect("`start` installs the host")
}

/// The folder of a drop, or of a change to a file input. Browsers reveal it only during the event.
pub fn read_folder(event: &Event) -> impl Future<Output = Result<Folder, lakeglass_protocol::Failure>> + use<> {
    let reading = JsFuture::from(host().read_folder(event));
    async { reading.await.map(JsCast::unchecked_into).map_err(worker::failure) }
}

/// Milliseconds since the page began to load.
pub fn now() -> u64 {
    window().performance().map_or(0, |clock| clock.now() as u64)
}

pub async fn sleep(milliseconds: i32) {
    let timer = Promise::new(&mut |resume, _| {
        _ = window().set_timeout_with_callback_and_timeout_and_arguments_0(&resume, milliseconds);
    });
    _ = JsFuture::from(timer).await;
}

/// The nearest element, at or above an event's target, that matches `selector`.
pub fn closest(event: &Event, selector: &str) -> Option<Element> {
    event.target()?.dyn_into::<Element>().ok()?.closest(selector).ok()?
}
