//! Reads a table: a [`Plan`] made from the catalog, then a [`Scan`] that runs it.
//!
//! Rows come in one stable order: files oldest first, then inlined rows by row id.

mod conform;
mod file;
mod layout;
mod loose;
mod pager;
mod picking;
mod plan;
mod puffin;
mod shortlist;
mod sieve;
mod timeline;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use arrow_array::{BooleanArray, RecordBatch};
use arrow_schema::SchemaRef;
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};

pub use loose::{Group, LooseFile, LooseParquet};
pub use pager::Pager;
pub(crate) use picking::Picked;
#[cfg(not(target_arch = "wasm32"))]
pub(crate) use plan::live_rows;
pub use plan::{
    ADDRESS, Plan, PlannedFile, ROW_ID, Request, Rows, SNAPSHOT_ID, SkippedFile, address_column, virtual_columns,
};
pub use shortlist::{Counted, SkippedGroup};
pub use sieve::Sieve;
pub(crate) use timeline::{Timeline, integers};

pub use crate::parquet_file::PageCache;
use crate::prune::Predicate;
use crate::value::batch;
use crate::{Lake, Result};
use file::{OpenFile, Segment};

/// How many footers, and how many row groups, are on their way at once.
const FILES_AHEAD: usize = 12;
const SEGMENTS_AHEAD: usize = 6;

/// Fetched bytes that become batches as they are iterated. That takes only CPU, so any thread may do it.
pub type Piece = Box<dyn Iterator<Item = Result<RecordBatch>> + Send>;

pub struct Scan {
    lake: Lake,
    plan: Arc<Plan>,
    opened: Vec<AtomicBool>,
    tests_first: bool,
}

impl Scan {
    pub fn new(lake: &Lake, plan: Plan) -> Arc<Self> {
        Self::with_choice(lake, plan, false)
    }

    /// With `tests_first`, the predicate is applied to the columns that it tests before the others are fetched.
    /// That takes another round trip, and pays where there are many others.
    pub fn with_choice(lake: &Lake, plan: Plan, tests_first: bool) -> Arc<Self> {
        Self::of(lake, plan.into(), tests_first)
    }

    fn of(lake: &Lake, plan: Arc<Plan>, tests_first: bool) -> Arc<Self> {
        let opened = plan.files.iter().map(|_| AtomicBool::new(false)).collect();
        Arc::new(Self { lake: lake.clone(), opened, tests_first: tests_first && plan.is_filtered(), plan })
    }

    /// The same scan, less what another predicate rules out, and with a cache for its pages.
    pub async fn narrowed(&self, predicate: Predicate, pages: Option<Arc<PageCache>>) -> Result<Arc<Self>> {
        let (mut plan, mut lake) = (self.plan.clone(), self.lake.clone());
        if predicate != Predicate::ALWAYS {
            plan = plan.narrowed(lake.catalog(), predicate).await?.into();
        }
        lake.files.pages = pages.filter(|pages| pages.has_room_for(plan.likely_bytes()));
        Ok(Self::of(&lake, plan, self.tests_first))
    }

    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// How many data files have been opened so far.
    pub fn files_read(&self) -> u64 {
        self.opened.iter().filter(|opened| opened.load(Ordering::Relaxed)).count() as u64
    }

    /// Whether the plan's file of this index is one of those.
    pub(crate) fn has_opened(&self, file: usize) -> bool {
        self.opened[file].load(Ordering::Relaxed)
    }

    /// Every row that may match the predicate, in order. Rows that do not match it may come too.
    pub fn pieces(self: &Arc<Self>) -> BoxStream<'static, Result<Piece>> {
        self.sifted_pieces(Arc::default())
    }

    /// The same, less some of the rows that a sieve rules out.
    pub fn sifted_pieces(self: &Arc<Self>, sieves: Arc<[Sieve]>) -> BoxStream<'static, Result<Piece>> {
        let (scan, schema) = (self.clone(), self.plan.schema.clone());
        let mut rows_left = self.plan.request.limit.filter(|_| !self.plan.is_filtered()).unwrap_or(u64::MAX);
        let parts = self.parts(self.plan.request.columns.is_empty(), self.plan.request.columns.len());
        let parts = parts.map_ok(move |mut part| {
            if let Part::Segment(segment) = &mut part {
                segment.rows.remove_biggest(segment.rows.len().saturating_sub(rows_left));
            }
            rows_left = rows_left.saturating_sub(part.rows());
            part
        });
        let fetches = parts.try_filter(|part| std::future::ready(part.rows() > 0)).map_ok(move |part| {
            let (scan, schema, sieves) = (scan.clone(), schema.clone(), sieves.clone());
            async move {
                Ok(match part {
                    Part::Segment(mut segment) => {
                        if scan.tests_first {
                            segment.rows = segment.matching(&scan.plan.request.predicate).await?;
                        }
                        match segment.rows.is_empty() {
                            true => empty_rows(schema, 0),
                            false => sieve::piece(segment, scan, sieves).await?,
                        }
                    }
                    Part::Counted { rows, .. } => empty_rows(schema, rows),
                })
            }
        });
        let inlined = Some(self.plan.inlined.clone()).filter(|batch| batch.num_rows() > 0);
        let inlined = inlined.map(|batch| Ok(Box::new(std::iter::once(Ok(batch))) as Piece));
        let counted = Some(self.plan.counted.rows).filter(|rows| *rows > 0);
        let counted = counted.map(|rows| Ok(empty_rows(self.plan.schema.clone(), rows)));
        fetches.try_buffered(SEGMENTS_AHEAD).chain(stream::iter(counted.into_iter().chain(inlined))).boxed()
    }

    /// The same rows, decoded as they are polled.
    pub fn batches(self: &Arc<Self>) -> BoxStream<'static, Result<RecordBatch>> {
        self.pieces().map_ok(stream::iter).try_flatten().boxed()
    }

    /// Only the rows that match the predicate, whose columns must be among those read.
    pub fn matching_batches(self: &Arc<Self>) -> BoxStream<'static, Result<RecordBatch>> {
        let scan = self.clone();
        self.batches().map(move |batch| scan.matching(&batch?)).boxed()
    }

    fn matching(&self, batch: &RecordBatch) -> Result<RecordBatch> {
        let request = &self.plan.request;
        let matches = request.predicate.evaluate(&request.columns, batch.columns(), batch.num_rows());
        Ok(arrow_select::filter::filter_record_batch(batch, &BooleanArray::new(matches, None))?)
    }

    /// How many rows [`Self::batches`] gives.
    pub async fn count(self: &Arc<Self>) -> Result<u64> {
        match self.plan.exact_rows() {
            Some(rows) => Ok(rows),
            None => self.batches().try_fold(0, async |rows, batch| Ok(rows + batch.num_rows() as u64)).await,
        }
    }

    /// The row groups that may match, file by file. With `counts_suffice`, a file whose count is known stays closed.
    /// `width` is how many columns will be read.
    fn parts(self: &Arc<Self>, counts_suffice: bool, width: usize) -> BoxStream<'static, Result<Part>> {
        let scan = self.clone();
        let files = stream::iter(0..self.plan.files.len()).map(move |file| {
            let scan = scan.clone();
            async move {
                Ok::<_, crate::Error>(
                    match scan.plan.files[file].rows.filter(|_| counts_suffice && !scan.plan.is_filtered()) {
                        Some(rows) => stream::iter([Ok(Part::Counted { file, rows })]).boxed(),
                        None => scan.open(file, width).await?.segments().map_ok(Part::Segment).boxed(),
                    },
                )
            }
        });
        files.buffered(FILES_AHEAD).try_flatten().boxed()
    }

    async fn open(self: &Arc<Self>, file: usize, width: usize) -> Result<Arc<OpenFile>> {
        self.opened[file].store(true, Ordering::Relaxed);
        OpenFile::open(self.clone(), file, width).await.map(Arc::new)
    }
}

enum Part {
    Segment(Segment),
    /// A whole file that the catalog has counted.
    Counted {
        file: usize,
        rows: u64,
    },
}

impl Part {
    fn rows(&self) -> u64 {
        match self {
            Self::Segment(segment) => segment.rows.len(),
            Self::Counted { rows, .. } => *rows,
        }
    }
}

/// Rows with no columns.
fn empty_rows(schema: SchemaRef, rows: u64) -> Piece {
    const STEP: u64 = 1 << 16;
    let counts = (0..rows).step_by(STEP as usize).map(move |start| (rows - start).min(STEP) as usize);
    Box::new(counts.map(move |count| batch(&schema, Vec::new(), count)))
}
