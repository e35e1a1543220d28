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

#[derive(Clone, Copy)]
pub struct Timeline {
    pub scroller: Scroller,
    pub failure: RwSignal<Option<Failure>>,
    last_position: u64,
    /// Consecutive, oldest first.
    held: RwSignal<Vec<Snapshot>>,
}

impl Timeline {
    pub fn new(explorer: Explorer) -> Self {
        let scroller = Scroller::new(ROW_HEIGHT, 0);
        let last_position = explorer.last_position();
        let timeline = Self { scroller, failure: RwSignal::new(None), last_position, held: RwSignal::default() };
        scroller.change(|viewport| viewport.set_rows(last_position + 1));

        let job = Job::new();
        Effect::new(move || {
            explorer.retry.track();
            timeline.failure.set(None);
            let rows = scroller.visible.get();
            let is_held = |row| untrack(|| timeline.snapshot(row)).is_some();
            let ahead = MARGIN_ROWS / 3;
            if rows.is_empty()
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

    /// Turns a row into a position, or a position into a row.
    pub fn flip(self, index: u64) -> u64 {
        self.last_position.saturating_sub(index)
    }

    pub fn snapshot(self, row: u64) -> Option<Snapshot> {
        let held = self.held.read();
        held.get(usize::try_from(self.flip(row).checked_sub(held.first()?.position)?).ok()?).cloned()
    }
}
