//! Long work on the worker's one thread: letting messages in, and telling the page how far it has come.

use std::cell::Cell;
use std::pin::pin;
use std::time::Duration;

use futures::future::{Either, select};
use js_sys::{Date, Promise};
use wasm_bindgen::JsValue;
use wasm_bindgen_futures::JsFuture;
use web_sys::MessageChannel;

const TURN_MS: f64 = 25.0;
const REPORT_EVERY: Duration = Duration::from_millis(120);

thread_local! {
    static TURN_BEGAN: Cell<f64> = const { Cell::new(0.0) };
}

pub fn is_turn_over() -> bool {
    !(0.0..TURN_MS).contains(&(Date::now() - TURN_BEGAN.get()))
}

/// Lets the event loop run if it has not for a while: until then no download advances and no Cancel is heard.
pub async fn breathe() {
    if !is_turn_over() {
        return;
    }
    // A message to ourselves, because browsers slow chained timers down.
    if let Ok(channel) = MessageChannel::new() {
        let turn = Promise::new(&mut |resume, _| channel.port1().set_onmessage(Some(&resume)));
        if channel.port2().post_message(&JsValue::NULL).is_ok() {
            JsFuture::from(turn).await.ok();
        }
        channel.port1().close();
    }
    TURN_BEGAN.set(Date::now());
}

/// Runs `work`, calling `report` now and then until it is done.
pub async fn reporting<T>(work: impl Future<Output = T>, report: impl Fn()) -> T {
    let mut work = pin!(work);
    loop {
        match select(work.as_mut(), pin!(lakeglass_store::sleep(REPORT_EVERY))).await {
            Either::Left((outcome, _)) => return outcome,
            Either::Right(_) => report(),
        }
    }
}
