//! The one seam between the browser and the command line: a request, a local file, the shelf, a task and a timer.

#[cfg_attr(target_arch = "wasm32", path = "browser.rs")]
#[cfg_attr(not(target_arch = "wasm32"), path = "native.rs")]
pub(crate) mod current;

use std::pin::pin;

pub(crate) use current::*;
use futures::FutureExt;
use futures::channel::oneshot;
use futures::future::{BoxFuture, Either, select};
use lakeglass_core::{Error, ErrorKind, Result};

/// A request for no more than a file's headers.
#[cfg_attr(not(target_arch = "wasm32"), expect(dead_code, reason = "only a browser has a shelf"))]
pub(crate) struct Probe {
    /// If not, it asks for one byte.
    pub is_head: bool,
    pub is_anonymous: bool,
}

/// Runs `work` as a task until it ends or its result is no longer awaited.
/// In the browser the work holds JavaScript values, but the result can cross threads, as `object_store` demands.
pub(crate) fn spawn<T: Send + 'static>(
    work: impl Future<Output = Result<T>> + Portable + 'static,
) -> BoxFuture<'static, Result<T>> {
    let (mut sender, receiver) = oneshot::channel();
    start_task(async move {
        let outcome = match select(pin!(work), sender.cancellation()).await {
            Either::Left((outcome, _)) => outcome,
            Either::Right(_) => return,
        };
        sender.send(outcome).ok();
    });
    receiver
        .map(|sent| sent.unwrap_or_else(|_| Err(Error::new(ErrorKind::Unreachable, "The download was stopped"))))
        .boxed()
}
