//! Background work in which only the newest request matters.

use futures::future::{AbortHandle, LocalBoxFuture, abortable};
use leptos::prelude::*;

/// Runs one future at a time. Starting another drops the last, as does the end of the job's owner,
/// so a future never wakes to stale or disposed state.
#[derive(Clone, Copy)]
pub struct Job(StoredValue<Option<Running>>);

struct Running(AbortHandle);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.abort();
    }
}

impl Job {
    pub fn new() -> Self {
        Self(StoredValue::new(None))
    }

    pub fn start(self, work: impl Future<Output = ()> + 'static) {
        self.start_boxed(Box::pin(work));
    }

    pub fn stop(self) {
        self.0.set_value(None);
    }

    fn start_boxed(self, work: LocalBoxFuture<'static, ()>) {
        self.stop();
        let (work, handle) = abortable(work);
        self.0.set_value(Some(Running(handle)));
        wasm_bindgen_futures::spawn_local(async { _ = work.await });
    }
}
