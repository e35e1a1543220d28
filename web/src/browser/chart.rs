//! The chart's canvas, which is loaded on demand.

use lakeglass_protocol::Failure;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::Element;

use super::{host, worker};
use crate::model::chart::Plot;

#[wasm_bindgen]
extern "C" {
    /// The `Figure` of `js/chart.ts`.
    type Handle;

    #[wasm_bindgen(method)]
    fn draw(this: &Handle, page: &JsValue, shape: &str, x: usize, y: &[usize], by: Option<usize>) -> String;
    #[wasm_bindgen(method)]
    fn destroy(this: &Handle);
}

pub struct Figure(Handle);

impl Figure {
    pub async fn create(parent: &Element) -> Result<Self, Failure> {
        let handle = JsFuture::from(host().create_figure(parent)).await;
        handle.map(|handle| Self(handle.unchecked_into())).map_err(worker::failure)
    }

    /// Draws a `Page` as the worker sent it. Says which of the rows are left out, if any are.
    pub fn draw(&self, page: &JsValue, plot: &Plot) -> String {
        self.0.draw(page, plot.shape.in_link(), plot.x, &plot.y, plot.by)
    }
}

impl Drop for Figure {
    fn drop(&mut self) {
        self.0.destroy();
    }
}
