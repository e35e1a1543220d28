//! What is fetched beside the grid's rows: the summary of a diff, and the data of the history's picture.

use lakeglass_protocol::history::DiffSummary;
use lakeglass_protocol::{Failure, Request};
use leptos::prelude::*;
use wasm_bindgen::JsValue;

use super::{Explorer, Feed, Phase};
use crate::browser::job::Job;
use crate::browser::worker;
use crate::model::subject::{Source, Subject};

/// The summary of the diff in the grid. Its failures are the grid's too, which reports them.
pub fn diff_summary(explorer: Explorer, feed: Feed) -> RwSignal<Option<DiffSummary>> {
    let (summary, job) = (RwSignal::new(None), Job::new());
    let is_wanted = Memo::new(move |_| matches!(feed.phase.get(), Phase::Loading | Phase::Ready));
    Effect::new(move || {
        job.stop();
        summary.set(None);
        if let (Subject::Rows(Source::Diff(comparison)), true) = (explorer.subject.get(), is_wanted.get()) {
            job.start(async move { summary.set(worker::call(Request::Diff { comparison }).await.ok()) });
        }
    });
    summary
}

/// An `Activity` as JavaScript has it: only the picture reads it.
pub async fn activity() -> Result<JsValue, Failure> {
    worker::call_for_script(Request::Activity).await
}
