//! Keeps the grid supplied with the rows in view, from a table or a query.

use std::ops::{Range, RangeInclusive};

use lakeglass_protocol::history::Comparison;
use lakeglass_protocol::{Failure, Page, Request, View, Work};
use leptos::prelude::*;

use super::{Explorer, Route};
use crate::browser::job::Job;
use crate::browser::scroller::Scroller;
use crate::browser::{now, sleep, worker};
use crate::model::columns::Layout;
use crate::model::sheet::{Row, Sheet};
use crate::model::subject::{Source, Subject};

const ROW_HEIGHT: u64 = 30;
const HEADER_HEIGHT: u64 = 46;
/// Rows that are scrolled past sooner than this are not fetched.
const SCROLL_PAUSE_MS: i32 = 50;
const CLOCK_TICK_MS: i32 = 100;

#[derive(Clone, Copy)]
pub struct Feed {
    pub sheet: RwSignal<Sheet>,
    pub layout: RwSignal<Layout>,
    pub scroller: Scroller,
    pub phase: RwSignal<Phase>,
    /// The sheet is the last source's, and stays up until the new one has rows.
    pub stale: RwSignal<bool>,
    pub counting: RwSignal<bool>,
    /// The window that is on its way.
    pub fetching: RwSignal<Option<Range<u64>>>,
    pub failure: RwSignal<Option<Failure>>,
    pub work: RwSignal<Work>,
    /// Milliseconds spent on the first window.
    pub elapsed: RwSignal<u64>,
    /// Where data files were last found.
    pub data_location: RwSignal<String>,
    route: Route,
    notes: StoredValue<Notes>,
    rows_job: Job,
    count_job: Job,
    clock_job: Job,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Phase {
    /// The subject has no rows to show.
    Idle,
    /// The first window is on its way.
    Loading,
    Ready,
    Cancelled,
    Failed,
}

#[derive(Default)]
struct Notes {
    source: Option<Source>,
    /// Whether those are a table's own rows, sorted or not.
    is_table: bool,
    /// Whether the next sheet is shown from its top.
    rewind: bool,
    /// Not asked for twice in a row, so that a window that fails is not retried without end.
    last_window: Range<u64>,
    /// How far the user may scroll while the number of rows is unknown.
    reach: u64,
}

impl Feed {
    pub fn new(explorer: Explorer) -> Self {
        let feed = Self {
            sheet: RwSignal::default(),
            layout: RwSignal::default(),
            scroller: Scroller::new(ROW_HEIGHT, HEADER_HEIGHT),
            phase: RwSignal::new(Phase::Idle),
            stale: RwSignal::new(false),
            counting: RwSignal::new(false),
            fetching: RwSignal::new(None),
            failure: RwSignal::new(None),
            work: RwSignal::default(),
            elapsed: RwSignal::new(0),
            data_location: RwSignal::new(explorer.lake.read_value().data.clone()),
            route: expect_context(),
            notes: StoredValue::default(),
            rows_job: Job::new(),
            count_job: Job::new(),
            clock_job: Job::new(),
        };
        Effect::new(move |last_key: Option<Option<i64>>| {
            let key = explorer.table.read().as_ref().map(|table| table.key);
            let source = if let Subject::Rows(source) = explorer.subject.get() { Some(source) } else { None };
            if feed.notes.read_value().source != source {
                untrack(|| feed.load(source, last_key == Some(key)));
            }
            key
        });
        let reload = move |_: &(), _: Option<&()>, _: Option<()>| {
            let source = feed.notes.read_value().source.clone();
            feed.load(source, true);
        };
        Effect::watch(move || explorer.retry.track(), reload, false);
        Effect::new(move || {
            feed.scroller.visible.track();
            untrack(|| feed.fill());
        });
        feed
    }

    /// Whether the worker is busy for this feed.
    pub fn is_busy(self) -> bool {
        self.fetching.read().is_some() || self.counting.get()
    }

    /// Stops all work, and keeps the rows that it has found.
    pub fn cancel(self) {
        self.stop();
        if self.stale.get_untracked() {
            self.clear();
        }
        // A table can still be scrolled once its first rows are in. A cancelled query is over.
        if self.phase.get_untracked() == Phase::Loading || self.is_query() {
            self.phase.set(Phase::Cancelled);
        }
    }

    /// Scrolls to `row`, even one that is not yet known to exist.
    pub fn go_to_row(self, row: u64) {
        if self.phase.get_untracked() == Phase::Ready {
            self.notes.write_value().reach =
                row.saturating_add(self.scroller.viewport.read_untracked().rows_per_page() + 1);
            self.resize();
        }
        self.scroller.change(|viewport| viewport.move_to(row));
    }

    fn is_query(self) -> bool {
        matches!(self.notes.read_value().source, Some(Source::Query { .. }))
    }

    fn load(self, source: Option<Source>, same_table: bool) {
        self.stop();
        let last = std::mem::take(&mut *self.notes.write_value());
        let is_table = self.route.link.read_untracked().shows_rows();
        let (keeps_rows, keeps_place) = match (&last.source, &source) {
            (Some(Source::Table(old)), Some(Source::Table(new))) if same_table => (true, old.filters == new.filters),
            (Some(Source::Query { .. }), Some(Source::Query { .. })) => (same_table, false),
            (Some(_), Some(_)) => (same_table && is_table && last.is_table, false),
            _ => (false, false),
        };
        let rewind = last.rewind || !keeps_place;
        self.notes.set_value(Notes { source: source.clone(), is_table, rewind, ..Notes::default() });
        if !keeps_rows {
            self.clear();
        }
        self.stale.set(true);
        self.failure.set(None);
        self.work.set(Work::default());
        self.phase.set(if source.is_some() { Phase::Loading } else { Phase::Idle });
        let Some(source) = source else { return };

        let window = Sheet::default().missing(if rewind { 0..0 } else { self.scroller.visible.get_untracked() });
        let window = window.unwrap_or_default();
        let request = match &source {
            Source::Table(view) => rows_request(view, &window),
            Source::Diff(comparison) => diff_request(comparison, &window),
            Source::Query { text, at } => Request::Sql { text: text.clone(), at: *at, limit: window.end },
        };
        let started = self.start_clock();
        self.fetching.set(Some(window.clone()));
        self.rows_job.start(async move {
            let arrived = self.fetch(request, window).await;
            self.clock_job.stop();
            self.elapsed.set(now() - started);
            self.phase.set(if arrived { Phase::Ready } else { Phase::Failed });
            match source {
                _ if !arrived => self.clear(),
                Source::Table(view) if !self.sheet.read_untracked().complete => self.count(view),
                _ => {}
            }
            self.fill();
        });
    }

    /// Fetches what the view lacks, in place of any window that it no longer needs.
    fn fill(self) {
        if self.phase.get_untracked() != Phase::Ready {
            return;
        }
        let Some(window) = self.sheet.read_untracked().missing(self.scroller.visible.get_untracked()) else { return };
        // Aborting a query's window would end the query.
        let worth_waiting =
            |coming: Range<u64>| self.is_query() || (coming.start < window.end && window.start < coming.end);
        if self.fetching.get_untracked().is_some_and(worth_waiting) || self.notes.read_value().last_window == window {
            return;
        }
        let request = self.request(&window);
        self.fetching.set(Some(window.clone()));
        self.rows_job.start(async move {
            sleep(SCROLL_PAUSE_MS).await;
            self.fetch(request, window).await;
            self.fill();
        });
    }

    pub fn request(self, window: &Range<u64>) -> Request {
        match &self.notes.read_value().source {
            Some(Source::Table(view)) => rows_request(view, window),
            Some(Source::Diff(comparison)) => diff_request(comparison, window),
            _ => Request::SqlRows { offset: window.start, limit: window.end - window.start },
        }
    }

    /// Those of `wanted` that exist, wherever the view is. `None` if they are more than `most`.
    pub async fn rows(self, wanted: RangeInclusive<u64>, most: u64) -> Result<Option<Vec<Row>>, Failure> {
        let (known, complete) = self.sheet.with_untracked(|sheet| (sheet.known_rows, sheet.complete));
        let (start, end) =
            (*wanted.start(), wanted.end().saturating_add(1).min(if complete { known } else { u64::MAX }));
        if end.min(known) > start + most {
            return Ok(None);
        }
        let held = self.sheet.with_untracked(|sheet| (start..end).map(|index| sheet.row(index).cloned()).collect());
        if let Some(rows) = held {
            return Ok(Some(rows));
        }
        let page: Page = worker::call(self.request(&(start..end.min(start + most)))).await?;
        Ok((end <= start + most || (page.complete && page.known_rows <= start + most)).then_some(page.rows))
    }

    /// Returns whether the rows arrived.
    async fn fetch(self, request: Request, window: Range<u64>) -> bool {
        let reply = worker::stream(request, Box::new(move |progress| self.take_progress(progress))).await;
        self.fetching.set(None);
        self.notes.write_value().last_window = window;
        self.failure.set(reply.as_ref().err().cloned());
        reply.map(|page| self.take(page)).is_ok()
    }

    fn count(self, view: View) {
        self.counting.set(true);
        self.count_job.start(async move {
            match worker::stream(Request::Count { view }, Box::new(move |progress| self.take(progress))).await {
                Ok(count) => self.take(count),
                Err(failure) => self.failure.set(Some(failure)),
            }
            self.counting.set(false);
        });
    }

    /// Old rows give way only to something that can stand in their place.
    fn take_progress(self, page: Page) {
        if self.stale.get_untracked() && (page.rows.is_empty() || page.offset > 0) {
            self.work.set(page.work);
        } else {
            self.take(page);
        }
    }

    pub fn take(self, page: Page) {
        if self.stale.get_untracked() {
            self.stale.set(false);
            self.sheet.set(Sheet::default());
            if std::mem::take(&mut self.notes.write_value().rewind) {
                self.scroller.change(|viewport| viewport.move_to(0));
            }
        }
        self.work.set(page.work);
        if !page.data.is_empty() {
            self.data_location.set(page.data.clone());
        }
        let first_rows = self.phase.get_untracked() == Phase::Loading;
        if first_rows || !page.rows.is_empty() {
            let layout = self.layout.read_untracked().fitted(&page.columns, &page.rows, first_rows);
            if *self.layout.read_untracked() != layout {
                self.layout.set(layout);
            }
        }
        self.sheet.update(|sheet| sheet.absorb(page));
        self.resize();
    }

    fn resize(self) {
        let reach = self.notes.read_value().reach;
        let rows = self.sheet.with_untracked(|sheet| sheet.known_rows.max(if sheet.complete { 0 } else { reach }));
        self.scroller.change(|viewport| viewport.set_rows(rows));
    }

    fn start_clock(self) -> u64 {
        let started = now();
        self.clock_job.start(async move {
            loop {
                self.elapsed.set(now() - started);
                sleep(CLOCK_TICK_MS).await;
            }
        });
        started
    }

    fn stop(self) {
        [self.rows_job, self.count_job, self.clock_job].into_iter().for_each(Job::stop);
        self.fetching.set(None);
        self.counting.set(false);
    }

    fn clear(self) {
        self.sheet.set(Sheet::default());
        self.layout.set(Layout::default());
        self.resize();
    }
}

fn diff_request(comparison: &Comparison, window: &Range<u64>) -> Request {
    Request::DiffRows { comparison: comparison.clone(), offset: window.start, limit: window.end - window.start }
}

fn rows_request(view: &View, window: &Range<u64>) -> Request {
    Request::Rows { view: view.clone(), offset: window.start, limit: window.end - window.start }
}
