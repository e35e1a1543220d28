//! One data file of a scan: which of its rows count, and those rows as the table's columns.

use std::collections::HashMap;
use std::sync::Arc;

use arrow_array::{ArrayRef, Int64Array, RecordBatch};
use arrow_schema::SchemaRef;
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};
use roaring::RoaringBitmap;

use super::conform::conform;
use super::layout::{Layout, Source};
use super::timeline::Timeline;
use super::{ADDRESS, Piece, PlannedFile, ROW_ID, Rows, SEGMENTS_AHEAD, SNAPSHOT_ID, Scan};
use crate::parquet_file::{Chunks, Decoder, Evidence, ParquetFile, bitmap};
use crate::prune::Predicate;
use crate::{Column, Error, Result};

/// A file is fetched in one request, not two, if it is no larger than this…
const MAX_WHOLE_BYTES: u64 = 3 << 19;
/// …and its unwanted columns are likely no larger than this.
const MAX_WASTED_BYTES: u64 = 64 << 10;

pub(super) struct OpenFile {
    scan: Arc<Scan>,
    pub index: usize,
    parquet: Arc<ParquetFile>,
    /// The positions of the rows that the scan covers, before any predicate.
    pub rows: RoaringBitmap,
    deletes: Timeline,
    evidence: HashMap<i64, Evidence>,
}

/// Rows of one row group.
#[derive(Clone)]
pub(super) struct Segment {
    pub file: Arc<OpenFile>,
    group: usize,
    pub rows: RoaringBitmap,
}

impl OpenFile {
    /// `width` is how many columns will be read.
    pub async fn open(scan: Arc<Scan>, index: usize, width: usize) -> Result<Self> {
        let (request, files) = (&scan.plan.request, &scan.lake.files);
        let data = &scan.plan.files[index].data;
        let columns = request.table.columns.len().max(1);
        let wasted = data.file.size / columns as u64 * columns.saturating_sub(width) as u64;
        let whole = data.file.size <= MAX_WHOLE_BYTES && wasted <= MAX_WASTED_BYTES;
        let deletes = async {
            match request.rows {
                Rows::Inserted { .. } => Ok(Timeline::default()),
                _ => Timeline::of_deletes(files, data).await,
            }
        };
        let (parquet, deletes) = futures::try_join!(ParquetFile::open(files, &data.file, whole), deletes)?;
        if u64::from(parquet.rows()) != data.rows {
            let error = Error::damaged(format!("it has {} rows, but the catalog says {}", parquet.rows(), data.rows));
            return Err(parquet.found.blame(error));
        }
        let mut file = Self {
            scan,
            index,
            parquet: Arc::new(parquet),
            rows: RoaringBitmap::new(),
            deletes,
            evidence: HashMap::new(),
        };
        file.choose_rows().await.map_err(|error| file.parquet.found.blame(error))?;
        Ok(file)
    }

    fn planned(&self) -> &PlannedFile {
        &self.scan.plan.files[self.index]
    }

    fn layout(&self) -> Layout<'_> {
        Layout { planned: self.planned(), parquet: &self.parquet, table_columns: &self.scan.plan.request.table.columns }
    }

    async fn choose_rows(&mut self) -> Result<()> {
        let scan = self.scan.clone();
        let (request, data) = (&scan.plan.request, &scan.plan.files[self.index].data);
        let version = request.table.version;
        self.rows = match request.rows {
            Rows::Live if request.table.may_outrun(data.id, data.newest) => {
                self.inserts().await?.during(..=version) - self.deletes.during(..=version)
            }
            Rows::Live => self.parquet.all_rows() - self.deletes.during(..=version),
            Rows::NotAt { other } => {
                let inserts = self.inserts().await?;
                let live = |version: i64| match data.lifetime.holds(version) {
                    true => inserts.during(..=version) - self.deletes.during(..=version),
                    false => RoaringBitmap::new(),
                };
                live(version) - live(other)
            }
            Rows::Inserted { since } => self.inserts().await?.during(since..=version),
            Rows::Deleted { since } => {
                // Ending a file deletes what was left of it.
                if let Some(end) = data.lifetime.end {
                    self.deletes.add(end, &self.parquet.all_rows());
                }
                self.deletes.during(since..=version) - self.deletes.during(..since)
            }
        };
        if self.planned().rows.is_some_and(|counted| counted != self.rows.len()) {
            return Err(Error::damaged("its deletes do not add up to what the catalog says"));
        }
        for condition in request.predicate.conditions() {
            let evidence = self.layout().evidence(&condition.path)?;
            self.evidence.extend(evidence.map(|evidence| (condition.field().id, evidence)));
        }
        Ok(())
    }

    async fn inserts(&self) -> Result<Timeline> {
        Timeline::of_inserts(&self.parquet, &self.planned().data).await
    }

    /// The row groups that hold any of `rows`.
    pub fn split(self: &Arc<Self>, rows: &RoaringBitmap) -> Vec<Segment> {
        let groups =
            self.parquet.row_groups.iter().enumerate().filter(|(_, all)| rows.range_cardinality((*all).clone()) > 0);
        groups.map(|(group, all)| Segment { file: self.clone(), group, rows: rows & bitmap(all.clone()) }).collect()
    }

    /// The scan's columns of some rows.
    pub async fn read(self: &Arc<Self>, rows: &RoaringBitmap) -> Result<Vec<RecordBatch>> {
        let plan = &self.scan.plan;
        let fetches = self.split(rows).into_iter().map(|segment| segment.fetch(&plan.request.columns));
        let fetched = futures::future::try_join_all(fetches).await?;
        fetched.into_iter().flat_map(|fetched| fetched.into_batches(plan.schema.clone())).collect()
    }

    /// The rows that statistics leave, group by group.
    pub fn segments(self: Arc<Self>) -> BoxStream<'static, Result<Segment>> {
        let pruned = stream::iter(self.split(&self.rows)).map(|mut segment| async move {
            let (file, plan) = (&segment.file, &segment.file.scan.plan);
            if plan.is_filtered() {
                let roots = roots(&file.sources(&plan.request.columns)?);
                segment.rows &= file
                    .parquet
                    .rows_that_may_match(segment.group, &plan.request.predicate, &file.evidence, &roots)
                    .await?;
            }
            Ok(segment)
        });
        pruned.buffered(SEGMENTS_AHEAD).try_filter(|segment| std::future::ready(!segment.rows.is_empty())).boxed()
    }

    /// `None` for a virtual column that is computed.
    fn sources(&self, columns: &[Column]) -> Result<Vec<Option<Source>>> {
        let source = |column: &Column| match (column.id, self.scan.plan.request.rows) {
            (SNAPSHOT_ID, Rows::Deleted { .. }) | (ADDRESS, _) => Ok(None),
            _ => self.layout().source(column),
        };
        columns.iter().map(source).collect::<Result<_>>().map_err(|error| self.parquet.found.blame(error))
    }

    fn computed(&self, column: &Column, positions: &[u32]) -> Result<ArrayRef> {
        let data = &self.planned().data;
        let value = |position: u32| match (column.id, self.scan.plan.request.rows) {
            (ROW_ID, _) => data.first_row_id?.checked_add(position.into()),
            (ADDRESS, _) => Some(data.id.checked_mul(1 << 32).filter(|high| *high >= 0)? | i64::from(position)),
            (_, Rows::Deleted { .. }) => self.deletes.version_of(position),
            _ => Some(
                data.row_counts
                    .iter()
                    .find(|(_, rows)| u64::from(position) < *rows)
                    .map_or(data.lifetime.begin, |run| run.0),
            ),
        };
        let values = positions.iter().map(|position| value(*position)).collect::<Option<Vec<_>>>();
        Ok(Arc::new(Int64Array::from(
            values.ok_or_else(|| Error::damaged("neither it nor the catalog has its row ids"))?,
        )))
    }
}

/// The top-level columns of the file that some sources read, in the file's order.
fn roots(sources: &[Option<Source>]) -> Vec<usize> {
    let stored = sources.iter().filter_map(|source| match source {
        Some(Source::Stored { index, .. }) => Some(*index),
        _ => None,
    });
    let mut roots: Vec<usize> = stored.collect();
    roots.sort_unstable();
    roots.dedup();
    roots
}

impl Segment {
    /// Reads the columns that a predicate tests, and gives the rows that match it.
    pub async fn matching(&self, predicate: &Predicate) -> Result<RoaringBitmap> {
        let (columns, mut rows) = (predicate.columns(), RoaringBitmap::new());
        for batch in self.clone().fetch(&columns).await? {
            let (positions, arrays) = batch?;
            rows.extend(predicate.evaluate(&columns, &arrays, positions.len()).set_indices().map(|row| positions[row]));
        }
        rows.optimize();
        Ok(rows)
    }

    pub async fn fetch(self, columns: &[Column]) -> Result<Fetched> {
        let chunks = self.chunks(columns).await?;
        self.decode(&chunks, columns)
    }

    pub async fn chunks(&self, columns: &[Column]) -> Result<Arc<Chunks>> {
        self.file.parquet.fetch(self.group, &roots(&self.file.sources(columns)?), &self.rows).await
    }

    /// The chunks must have been fetched for these rows and columns, or for more.
    pub fn decode(self, chunks: &Arc<Chunks>, columns: &[Column]) -> Result<Fetched> {
        let sources = self.file.sources(columns)?;
        let roots = roots(&sources);
        let decoder = chunks.decoder(&roots, self.rows);
        Ok(Fetched { file: self.file, columns: columns.to_vec(), sources, roots, decoder })
    }
}

/// Yields a segment in batches: each the positions of its rows, and an array for each column.
pub(super) struct Fetched {
    file: Arc<OpenFile>,
    columns: Vec<Column>,
    sources: Vec<Option<Source>>,
    roots: Vec<usize>,
    pub decoder: Decoder,
}

impl Fetched {
    pub fn into_batches(self, schema: SchemaRef) -> Piece {
        Box::new(
            self.map(move |batch| batch.and_then(|(positions, arrays)| super::batch(&schema, arrays, positions.len()))),
        )
    }
}

impl Iterator for Fetched {
    type Item = Result<(Vec<u32>, Vec<ArrayRef>)>;

    fn next(&mut self) -> Option<Self::Item> {
        Some(self.decoder.next()?.and_then(|(positions, stored)| {
            let by_root = |root: usize| stored[self.roots.partition_point(|other| *other < root)].clone();
            let arrays = self.columns.iter().zip(&self.sources).map(|(column, source)| {
                let array = match source {
                    Some(source) => conform(source, &by_root, &column.ty, positions.len()),
                    None => self.file.computed(column, &positions),
                };
                array.map_err(|error| {
                    self.file.parquet.found.blame(error.context(format_args!("column {}", column.name)))
                })
            });
            let arrays = arrays.collect::<Result<_>>()?;
            Ok((positions, arrays))
        }))
    }
}
