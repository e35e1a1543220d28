//! A sorted table is a query. The worker writes it, because it knows how filters are read.

use lakeglass_protocol::Request;
use leptos::prelude::*;

use super::Route;
use crate::browser::job::Job;
use crate::browser::worker;
use crate::model::link::Order;
use crate::model::subject::{Source, Subject};

/// `plain`, in the link's order. It keeps its last value until the query is written.
pub fn sorted(plain: Memo<Subject>, route: Route, retry: Trigger) -> Memo<Subject> {
    let wanted = Memo::new(move |_| match (&*plain.read(), route.link.read().order()) {
        (Subject::Rows(Source::Table(view)), Some(order)) => Some((view.clone(), order.clone())),
        _ => None,
    });
    let (written, job) = (RwSignal::new(None), Job::new());
    Effect::new(move || {
        retry.track();
        let Some((view, order)) = wanted.get() else { return job.stop() };
        job.start(async move {
            let Order { column, descending } = order.clone();
            let subject = match worker::call(Request::Sorting { view: view.clone(), column, descending }).await {
                Ok(text) => Subject::Rows(Source::Query { text, at: view.at }),
                Err(failure) => Subject::Failed(failure),
            };
            written.set(Some(((view, order), subject)));
        });
    });
    Memo::new(move |last: Option<&Subject>| match (wanted.get(), written.get()) {
        (None, _) => plain.get(),
        (Some(wanted), Some((answered, subject))) if wanted == answered => subject,
        _ => last.cloned().unwrap_or(Subject::Pending),
    })
}
