//! The picture of the history, which is loaded on demand.

use lakeglass_protocol::Failure;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::Element;

use super::{host, worker};

#[wasm_bindgen]
extern "C" {
    /// The `Lanes` of `js/lanes/index.ts`.
    pub type Handle;

    #[wasm_bindgen(method)]
    pub fn select(this: &Handle, position: f64, table_key: Option<f64>);
    #[wasm_bindgen(method)]
    pub fn highlight(this: &Handle, positions: Vec<f64>);
    #[wasm_bindgen(method)]
    pub fn zoom(this: &Handle, factor: f64);
    #[wasm_bindgen(method)]
    fn destroy(this: &Handle);
}

pub struct Lanes(pub Handle);

impl Lanes {
    pub async fn create(
        parent: &Element,
        activity: &JsValue,
        on_scrub: impl Fn(f64) + 'static,
    ) -> Result<Self, Failure> {
        let on_scrub = Closure::<dyn Fn(f64)>::new(on_scrub).into_js_value();
        let handle = JsFuture::from(host().create_lanes(parent, activity, &on_scrub)).await;
        handle.map(|handle| Self(handle.unchecked_into())).map_err(worker::failure)
    }
}

impl Drop for Lanes {
    fn drop(&mut self) {
        self.0.destroy();
    }
}
