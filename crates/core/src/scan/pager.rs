//! Any window of a table's rows, for a grid.
//!
//! The pager first finds where the matching rows are, reading as little as tells it: with no predicate the
//! catalog's counts, otherwise the tested columns. Then it reads the rows in the window, and no others.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use arrow_array::RecordBatch;
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};
use roaring::RoaringBitmap;

use super::file::Segment;
use super::{Part, SEGMENTS_AHEAD, Scan};
use crate::{Error, Result};

/// With this few files left by pruning, a match is likely, so they are fetched as if all columns were needed.
const FEW_FILES: usize = 3;

pub struct Pager {
    scan: Arc<Scan>,
    search: futures::lock::Mutex<BoxStream<'static, Result<Run>>>,
    found: Mutex<Found>,
    inlined: RecordBatch,
}

/// Matching rows of one file, which follow each other in the result.
#[derive(Clone)]
struct Run {
    file: usize,
    count: u64,
    /// `None` is all the rows of a file that has not been opened.
    rows: Option<Arc<RoaringBitmap>>,
}

#[derive(Default)]
struct Found {
    /// Each with the offset of its first row.
    runs: Vec<(u64, Run)>,
    rows: u64,
    is_complete: bool,
    /// A search that failed stays failed: going on would leave a gap.
    failure: Option<Error>,
}

impl Pager {
    /// The scan's columns must include those that its predicate tests.
    pub fn new(scan: Arc<Scan>) -> Result<Self> {
        let (plan, request) = (&scan.plan, &scan.plan.request);
        let inlined = scan.matching(&plan.inlined)?;
        let width =
            if plan.files.len() <= FEW_FILES { request.columns.len() } else { request.predicate.columns().len() };
        let searcher = scan.clone();
        let search = scan.parts(true, width).map_ok(move |part| {
            let scan = searcher.clone();
            async move {
                match part {
                    Part::Counted { file, rows } => Ok(Run { file, count: rows, rows: None }),
                    Part::Segment(segment) => matching(&scan, segment).await,
                }
            }
        });
        Ok(Self {
            search: search.try_buffered(SEGMENTS_AHEAD).fuse().boxed().into(),
            found: Mutex::default(),
            inlined,
            scan,
        })
    }

    pub fn scan(&self) -> &Scan {
        &self.scan
    }

    fn found(&self) -> MutexGuard<'_, Found> {
        self.found.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// How many rows [`Self::rows`] can give so far, and whether those are all.
    pub fn progress(&self) -> (u64, bool) {
        let found = self.found();
        (found.rows + if found.is_complete { self.inlined.num_rows() as u64 } else { 0 }, found.is_complete)
    }

    /// Searches one more file or row group. Callers may take turns at this, and may stop at any point.
    pub async fn advance(&self) -> Result<()> {
        let mut search = self.search.lock().await;
        if let Some(failure) = self.found().failure.clone() {
            return Err(failure);
        }
        let next = search.next().await;
        let mut found = self.found();
        match next {
            Some(Ok(Run { count: 0, .. })) => {}
            Some(Ok(run)) => {
                let offset = found.rows;
                found.rows += run.count;
                found.runs.push((offset, run));
            }
            Some(Err(failure)) => return Err(found.failure.insert(failure).clone()),
            None => found.is_complete = true,
        }
        Ok(())
    }

    /// The rows of a window, as far as the search has come.
    pub async fn rows(&self, offset: u64, limit: u64) -> Result<Vec<RecordBatch>> {
        let end = offset.saturating_add(limit).min(self.progress().0);
        let (runs, in_files) = {
            let found = self.found();
            let first = found.runs.partition_point(|(start, run)| start + run.count <= offset);
            (
                found.runs[first..]
                    .iter()
                    .take_while(|(start, _)| *start < end && offset < end)
                    .cloned()
                    .collect::<Vec<_>>(),
                found.rows,
            )
        };
        let reads = futures::stream::iter(runs).map(|(start, run)| async move {
            let skipped = offset.saturating_sub(start);
            self.read(&run, skipped, (end - start).min(run.count) - skipped).await
        });
        let mut batches: Vec<RecordBatch> = reads.buffered(SEGMENTS_AHEAD).try_concat().await?;
        if end > offset.max(in_files) {
            let start = offset.max(in_files);
            batches.push(self.inlined.slice((start - in_files) as usize, (end - start) as usize));
        }
        Ok(batches)
    }

    async fn read(&self, run: &Run, skipped: u64, count: u64) -> Result<Vec<RecordBatch>> {
        let file = self.scan.open(run.file, self.scan.plan.request.columns.len()).await?;
        let mut rows = run.rows.as_deref().unwrap_or(&file.rows).clone();
        rows.remove_smallest(skipped);
        rows.remove_biggest(rows.len().saturating_sub(count));
        file.read(&rows).await
    }
}

async fn matching(scan: &Scan, segment: Segment) -> Result<Run> {
    let (file, predicate) = (segment.file.index, &scan.plan.request.predicate);
    let rows = if scan.plan.is_filtered() { segment.matching(predicate).await? } else { segment.rows };
    Ok(Run { file, count: rows.len(), rows: Some(Arc::new(rows)) })
}
