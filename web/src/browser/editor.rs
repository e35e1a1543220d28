//! The SQL editor, which is loaded on demand.

use lakeglass_protocol::{Failure, Schema};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::Element;

use super::{host, worker};

#[wasm_bindgen]
extern "C" {
    /// The `Editor` of `js/editor.ts`.
    pub type Handle;

    #[wasm_bindgen(method, js_name = setText)]
    fn set_text(this: &Handle, text: &str);
    #[wasm_bindgen(method, js_name = setSchemas)]
    fn set_schemas(this: &Handle, schemas: &JsValue);
    #[wasm_bindgen(method, js_name = markFailure)]
    fn mark_failure(this: &Handle, failure: &JsValue);
    #[wasm_bindgen(method)]
    fn focus(this: &Handle);
    #[wasm_bindgen(method)]
    fn destroy(this: &Handle);
}

pub struct Editor(Handle);

impl Editor {
    pub async fn create(
        parent: &Element,
        on_change: impl Fn(String) + 'static,
        on_run: impl Fn() + 'static,
    ) -> Result<Self, Failure> {
        let on_change = Closure::<dyn Fn(String)>::new(on_change).into_js_value();
        let on_run = Closure::<dyn Fn()>::new(on_run).into_js_value();
        let handle = JsFuture::from(host().create_editor(parent, &on_change, &on_run)).await;
        handle.map(|handle| Self(handle.unchecked_into())).map_err(worker::failure)
    }

    pub fn set_text(&self, text: &str) {
        self.0.set_text(text);
    }

    pub fn focus(&self) {
        self.0.focus();
    }

    /// Sets the tables and columns that completion offers.
    pub fn set_schemas(&self, schemas: &[Schema]) {
        self.0.set_schemas(&serde_wasm_bindgen::to_value(schemas).unwrap_or_default());
    }

    /// Underlines the failure's span, in place of any earlier one.
    pub fn mark_failure(&self, failure: Option<&Failure>) {
        self.0.mark_failure(&serde_wasm_bindgen::to_value(&failure).unwrap_or_default());
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        self.0.destroy();
    }
}
