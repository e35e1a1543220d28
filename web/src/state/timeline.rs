//! The snapshots around the timeline's view. Its rows run from newest to oldest.

use lakeglass_protocol::{Failure, Request, Snapshot};
use leptos::prelude::*;

use super::Explorer;
use crate::browser::job::Job;
use crate::browser::scroller::Scroller;
use crate::browser::{sleep, worker};

const ROW_HEIGHT: u64 = 68;
const MARGIN_ROWS: u64 = 30;
const SCROLL_PAUSE_MS: i32 = 20;
const TYPING_PAUSE_MS: i32 = 120;

#[derive(Clone, Copy)]
pub struct Timeline {
    pub scroller: Scroller,
    pub failure: RwSignal<Option<Failure>>,
    /// The text that is sought in authors and messages.
    pub sought: RwSignal<String>,
    /// What a search has found, newest first. It takes the place of the whole list.
    pub found: RwSignal<Option<Vec<Snapshot>>>,
    last_position: u64,
    /// Consecutive, oldest first.
    held: RwSignal<Vec<Snapshot>>,
}

impl Timeline {
    pub const MOST_FOUND: usize = 1000;

    pub fn new(explorer: Explorer) -> Self {
        let scroller = Scroller::new(ROW_HEIGHT, 0);
        let last_position = explorer.last_position();
        let (failure, sought, found) = (RwSignal::new(None), RwSignal::default(), RwSignal::new(None));
        let timeline = Self { scroller, failure, sought, found, last_position, held: RwSignal::default() };
        timeline.list(None);
        timeline.search();

        let job = Job::new();
        Effect::new(move || {
            explorer.retry.track();
            timeline.failure.set(None);
            let rows = scroller.visible.get();
            let is_held = |row| untrack(|| timeline.snapshot(row)).is_some();
            let ahead = MARGIN_ROWS / 3;
            if rows.is_empty()
                || timeline.found.read().is_some()
                || (is_held(rows.start.saturating_sub(ahead)) && is_held((rows.end + ahead).min(last_position)))
            {
                return job.stop();
            }
            let offset = timeline.flip(rows.end + MARGIN_ROWS);
            let limit = rows.end - rows.start + 2 * MARGIN_ROWS + 1;
            job.start(async move {
                sleep(SCROLL_PAUSE_MS).await;
                let reply = worker::call(Request::Snapshots { offset, limit }).await;
                timeline.failure.set(reply.map(|snapshots| timeline.held.set(snapshots)).err());
            });
        });
        timeline
    }

    fn search(self) {
        let job = Job::new();
        Effect::new(move || {
            let text = self.sought.read().trim().to_owned();
            if text.is_empty() {
                job.stop();
                return self.list(None);
            }
            job.start(async move {
                sleep(TYPING_PAUSE_MS).await;
                let reply = worker::call(Request::Search { text, limit: Self::MOST_FOUND as u64 }).await;
                self.failure.set(reply.map(|found| self.list(Some(found))).err());
            });
        });
    }

    fn list(self, found: Option<Vec<Snapshot>>) {
        self.found.set(found);
        self.scroller.change(|viewport| viewport.set_rows(untrack(|| self.rows())));
    }

    pub fn rows(self) -> u64 {
        self.found.read().as_ref().map_or(self.last_position + 1, |found| found.len() as u64)
    }

    pub fn row_of(self, position: u64) -> Option<u64> {
        match &*self.found.read() {
            Some(found) => found.iter().position(|snapshot| snapshot.position == position).map(|row| row as u64),
            None => Some(self.flip(position)),
        }
    }

    /// Turns a row into a position, or a position into a row.
    fn flip(self, index: u64) -> u64 {
        self.last_position.saturating_sub(index)
    }

    pub fn snapshot(self, row: u64) -> Option<Snapshot> {
        if let Some(found) = &*self.found.read() {
            return found.get(row as usize).cloned();
        }
        let held = self.held.read();
        held.get(usize::try_from(self.flip(row).checked_sub(held.first()?.position)?).ok()?).cloned()
    }
}
