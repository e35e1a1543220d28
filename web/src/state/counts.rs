//! Row counts for the tables that the catalog alone cannot count.

use lakeglass_protocol::{Page, Request, Table, View};
use leptos::prelude::*;

use super::{Explorer, Feed, Phase};
use crate::browser::job::Job;
use crate::browser::worker;

#[derive(Clone, Copy)]
pub struct Counts(RwSignal<Vec<(View, u64)>>);

impl Counts {
    pub fn new(explorer: Explorer, feed: Feed) -> Self {
        let counts = Self(RwSignal::default());
        let job = Job::new();
        Effect::new(move || {
            job.stop();
            let Some(moment) = explorer.moment.get() else { return };
            let at = moment.snapshot.version;
            counts.0.update(|counted| counted.retain(|(view, _)| view.at == at));
            // The grid's rows come first.
            if feed.phase.get() == Phase::Loading {
                return;
            }
            job.start(async move {
                for (_, table) in moment.tables().filter(|(_, table)| !table.is_view && table.failure.is_none()) {
                    if untrack(|| counts.rows(table, at)).is_some() {
                        continue;
                    }
                    let view = View { table: table.id.clone(), at, filters: Vec::new() };
                    // A table that cannot be counted says why when it is opened.
                    if let Ok(page) = worker::call::<Page>(Request::Count { view: view.clone() }).await {
                        counts.0.write().push((view, page.known_rows));
                    }
                }
            });
        });
        counts
    }

    pub fn rows(self, table: &Table, at: i64) -> Option<u64> {
        let counted = || Some(self.0.read().iter().find(|(view, _)| view.at == at && view.table == table.id)?.1);
        table.rows.or_else(counted)
    }
}
