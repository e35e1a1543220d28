//! What the worker tells of a table's columns and files, for as long as a view shows it.

use lakeglass_protocol::profile::{ColumnSummary, DataFile, Distribution, FileListing, FilePage};
use lakeglass_protocol::{Failure, Request, View};
use leptos::prelude::*;

use super::Explorer;
use crate::browser::job::Job;
use crate::browser::scroller::Scroller;
use crate::browser::worker;

/// `None` while it is on its way.
pub type Reply<T> = RwSignal<Option<Result<T, Failure>>>;

const FIRST_SUMMARIES: u64 = 16;
/// Files are fetched in windows that begin at a multiple of this.
const FILE_STEP: u64 = 100;

/// The first columns' summaries come first, and the rest in ever larger lots.
pub fn summaries(explorer: Explorer, view: Memo<Option<View>>) -> Reply<Vec<ColumnSummary>> {
    let (reply, job) = (RwSignal::new(None), Job::new());
    let unfiltered = Memo::new(move |_| view.get().map(|view| View { filters: Vec::new(), ..view }));
    Effect::new(move || {
        explorer.retry.track();
        reply.set(None);
        let Some(view) = unfiltered.get() else { return job.stop() };
        job.start(async move {
            let mut all = Vec::new();
            loop {
                let offset = all.len() as u64;
                let limit = offset.max(FIRST_SUMMARIES);
                match worker::call::<Vec<ColumnSummary>>(Request::Summaries { view: view.clone(), offset, limit }).await
                {
                    Ok(more) => all.extend(more),
                    Err(failure) => return reply.set(Some(Err(failure))),
                }
                reply.set(Some(Ok(all.clone())));
                if (all.len() as u64) < offset + limit {
                    return;
                }
            }
        });
    });
    reply
}

pub fn distribution(explorer: Explorer, view: Memo<Option<View>>, column: String) -> Reply<Distribution> {
    let (reply, job) = (RwSignal::new(None), Job::new());
    Effect::new(move || {
        explorer.retry.track();
        reply.set(None);
        let (Some(view), column) = (view.get(), column.clone()) else { return job.stop() };
        job.start(async move { reply.set(Some(worker::call(Request::Distribution { view, column }).await)) });
    });
    reply
}

/// The files around a scroller's view. The last listing's stay until the next has come.
#[derive(Clone, Copy)]
pub struct FileWindow {
    pub page: Reply<FilePage>,
    pub stale: RwSignal<bool>,
    offset: StoredValue<u64>,
}

impl FileWindow {
    pub fn new(explorer: Explorer, listing: Memo<Option<FileListing>>, scroller: Scroller) -> Self {
        let window = Self { page: RwSignal::new(None), stale: RwSignal::new(false), offset: StoredValue::new(0) };
        let wanted = Memo::new(move |_| {
            let visible = scroller.visible.get();
            (visible.start / FILE_STEP).saturating_sub(1) * FILE_STEP..(visible.end / FILE_STEP + 2) * FILE_STEP
        });
        let job = Job::new();
        Effect::new(move |last: Option<Option<FileListing>>| {
            explorer.retry.track();
            let (listing, wanted) = (listing.get()?, wanted.get());
            if last.flatten().as_ref() != Some(&listing) {
                window.stale.set(true);
            }
            let request =
                Request::Files { listing: listing.clone(), offset: wanted.start, limit: wanted.end - wanted.start };
            job.start(async move {
                let page = worker::call::<FilePage>(request).await;
                let listed = page.as_ref().map_or(0, |page| page.listed);
                window.offset.set_value(wanted.start);
                window.page.set(Some(page));
                window.stale.set(false);
                scroller.change(|viewport| viewport.set_rows(listed));
            });
            Some(listing)
        });
        window
    }

    pub fn file(self, page: &FilePage, index: u64) -> Option<&DataFile> {
        page.files.get(usize::try_from(index.checked_sub(self.offset.get_value())?).ok()?)
    }
}
