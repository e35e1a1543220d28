//! The history of the row that the link names.

use lakeglass_protocol::history::RowHistory;
use lakeglass_protocol::{Failure, FailureKind, Request};
use leptos::prelude::*;

use super::{Explorer, Feed, Route};
use crate::browser::job::Job;
use crate::browser::worker;
use crate::model::span;
use crate::model::subject::{Source, Subject};

#[derive(Clone, Copy)]
pub struct RowStory {
    pub is_open: RwSignal<bool>,
    /// `None` while it is on its way.
    pub history: RwSignal<Option<Result<RowHistory, Failure>>>,
    route: Route,
    explorer: Explorer,
    feed: Feed,
    job: Job,
}

impl RowStory {
    pub fn new(route: Route, explorer: Explorer, feed: Feed) -> Self {
        let (is_open, history) = (RwSignal::new(false), RwSignal::new(None));
        let story = Self { is_open, history, route, explorer, feed, job: Job::new() };
        let request = Memo::new(move |_| {
            let id = route.link.read().row?.to_string();
            let table = explorer.table.read().as_ref()?.id.clone();
            Some(Request::RowHistory { table, at: explorer.moment.read().as_ref()?.snapshot.version, id })
        });
        Effect::new(move || {
            explorer.retry.track();
            let request = request.get();
            story.reset(request.is_some());
            if let Some(request) = request {
                story.job.start(async move { history.set(Some(worker::call(request).await)) });
            }
        });
        story
    }

    /// Whether the grid's row at `offset` is a table's, and so has a history.
    pub fn is_offered(self, offset: u64) -> bool {
        matches!(*self.explorer.subject.read_untracked(), Subject::Rows(Source::Table(_)))
            || self.id_in_diff(offset).is_some()
    }

    pub fn open(self, offset: u64) {
        // Stale rows are another snapshot's, in which other rows stand at the same offsets.
        if self.feed.stale.get_untracked() {
            return;
        }
        if let Some(id) = self.id_in_diff(offset) {
            self.route.edit(|link| link.row = Some(id));
        } else if let Subject::Rows(Source::Table(view)) = self.explorer.subject.get_untracked() {
            self.reset(true);
            self.job.start(async move {
                match worker::call::<String>(Request::RowId { view, offset }).await {
                    Ok(id) => self.route.edit(|link| link.row = id.parse().ok()),
                    Err(failure) => self.history.set(Some(Err(failure))),
                }
            });
        } else if self.route.link.read_untracked().order().is_some() {
            // The SQL module sorts, and its rows carry no ids.
            let (message, hint) =
                ("Sorted rows cannot be traced.".into(), "Remove the sort, and filter to the row.".into());
            self.reset(true);
            self.history.set(Some(Err(Failure { kind: FailureKind::Other, message, hint: Some(hint), span: None })));
        }
    }

    pub fn close(self) {
        self.reset(false);
        self.route.edit(|link| link.row = None);
    }

    fn id_in_diff(self, offset: u64) -> Option<i64> {
        span::row_id(self.feed.sheet.read_untracked().row(offset)?, self.feed.layout.read_untracked().columns.len())
    }

    fn reset(self, is_open: bool) {
        self.job.stop();
        self.history.set(None);
        if self.is_open.get_untracked() != is_open {
            self.is_open.set(is_open);
        }
    }
}
