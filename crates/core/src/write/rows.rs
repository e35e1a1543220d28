//! Inserting, updating and deleting rows: a few in the catalog, more in files.

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow_array::{Array, ArrayRef, RecordBatch};
use futures::{StreamExt, TryStreamExt};
use roaring::RoaringBitmap;

use super::files::{Arrangement, Sink, Split, check_storable, write_deletes};
use super::options::Options;
use super::record::{Edit, NewRow, TableEdit};
use super::{Writer, inlining};
use crate::catalog::{DataFile, Table, damaged};
use crate::scan::{Plan, ROW_ID, Request, SNAPSHOT_ID, Scan, Timeline, integers};
use crate::value::batch;
use crate::{Column, Error, Result, Type, Value};

/// However high a lake sets its limit, more rows than this go into a file.
const MAX_INLINED_ROWS: usize = 100_000;
const DELETE_FILES_AT_ONCE: usize = 8;

/// The columns in which a file keeps what the catalog otherwise says of its rows.
pub(super) fn hidden_columns() -> [Column; 2] {
    [("_ducklake_internal_row_id", ROW_ID), ("_ducklake_internal_snapshot_id", SNAPSHOT_ID)]
        .map(|(name, id)| Column { id, ..Column::new(name, Type::BIGINT) })
}

/// One statement's changes to the rows of a table. None of them shows until [`Self::finish`].
pub struct RowChanges<'w> {
    writer: &'w mut Writer,
    table: Arc<Table>,
    options: Options,
    /// New rows, and new versions of rows.
    additions: [Additions; 2],
    /// By data file. An inlined row is here by the halves of its address.
    deletions: BTreeMap<i64, RoaringBitmap>,
}

#[derive(Default)]
struct Additions {
    /// The rows so far, for as long as they are few enough to inline.
    few: Vec<RecordBatch>,
    rows: usize,
    sink: Option<Sink>,
}

impl Writer {
    pub fn change_rows(&mut self, table: Table) -> RowChanges<'_> {
        let mut options = Options::for_table(self.catalog(), &table);
        let is_own = self.catalog().own_option("data_inlining_row_limit", &table).is_some();
        options.inlined_rows =
            self.inlined_rows.filter(|_| !is_own).unwrap_or(options.inlined_rows).min(MAX_INLINED_ROWS);
        RowChanges {
            writer: self,
            table: table.into(),
            options,
            additions: Default::default(),
            deletions: BTreeMap::new(),
        }
    }

    /// Deletes every row, and counts them.
    pub async fn truncate(&mut self, table: Table) -> Result<u64> {
        let scan = Scan::new(self.lake(), Plan::new(self.catalog(), Request::count(table.clone())).await?);
        let (rows, plan, table) = (scan.count().await?, scan.plan(), Arc::new(table));
        if plan.inlined.num_rows() > 0 {
            self.record(Edit::Table(table.clone(), TableEdit::EndInlined(None))).await?;
        }
        if !plan.files.is_empty() {
            self.record(Edit::Table(table, TableEdit::EndFiles(plan.files.iter().map(|file| file.data.id).collect())))
                .await?;
        }
        Ok(rows)
    }

    /// How a table's rows are split and sorted.
    pub(super) async fn arrangement(&self, table: &Table, sorts: bool) -> Result<Arrangement> {
        let keys = self.catalog().sort_order(table, table.version).await?;
        let sorter =
            (sorts && !keys.is_empty()).then(|| (self.platform.sorting)(self, &table.columns, &keys)).transpose();
        let sorter = sorter.map_err(|error| error.context(format_args!("The sort order of {}", table.name)))?;
        let partitioning = self.catalog().partitioning(table, table.version).await?;
        Ok(Arrangement { split: partitioning.map(Split::By).unwrap_or_default(), sorter })
    }
}

impl RowChanges<'_> {
    /// Takes an array for each of the table's columns.
    pub async fn insert(&mut self, arrays: &[ArrayRef]) -> Result<()> {
        self.add(0, arrays.to_vec()).await
    }

    /// Takes the same, for new versions of the rows with these ids. The old versions must be deleted.
    pub async fn reinsert(&mut self, arrays: &[ArrayRef], row_ids: &ArrayRef) -> Result<()> {
        if self.additions[1].rows == 0 {
            inlining::check_movable(self.writer.catalog(), &self.table).await?;
        }
        self.add(1, [arrays, std::slice::from_ref(row_ids)].concat()).await
    }

    /// Deletes the row with an [`crate::scan::ADDRESS`], and says whether that is the first time.
    pub fn delete(&mut self, address: i64) -> bool {
        self.deletions.entry(address >> 32).or_default().insert(address as u32)
    }

    fn columns(&self, kind: usize) -> Vec<Column> {
        [&self.table.columns[..], &hidden_columns()[..kind]].concat()
    }

    async fn add(&mut self, kind: usize, arrays: Vec<ArrayRef>) -> Result<()> {
        let rows = arrays.first().map_or(0, |array| array.len());
        let batch = batch(&Column::schema(&self.columns(kind)), arrays, rows)?;
        for (column, array) in self.table.columns.iter().zip(batch.columns()) {
            if !column.nullable && array.logical_null_count() > 0 {
                return Err(Error::invalid(format!(
                    "NOT NULL constraint failed: {}.{}",
                    self.table.name.name, column.name
                )));
            }
            check_storable(column, array)?;
        }
        let additions = &mut self.additions[kind];
        additions.few.push(batch);
        additions.rows += rows;
        if additions.rows > self.options.inlined_rows { self.spill(kind).await } else { Ok(()) }
    }

    /// Sends the rows that are waiting on to a file.
    async fn spill(&mut self, kind: usize) -> Result<()> {
        let mut sink = match self.additions[kind].sink.take() {
            Some(sink) => sink,
            None => {
                let arrangement = self.writer.arrangement(&self.table, self.options.sorts_inserts).await?;
                Sink::new(
                    self.writer.staging().await?,
                    self.table.clone(),
                    self.columns(kind),
                    self.options,
                    arrangement,
                )
            }
        };
        for batch in std::mem::take(&mut self.additions[kind].few) {
            sink.push(&batch).await?;
        }
        self.additions[kind].sink = Some(sink);
        Ok(())
    }

    pub async fn finish(mut self) -> Result<()> {
        let mut edits = self.deletions().await?;
        for kind in [1, 0] {
            match self.inlined(kind)? {
                Some(rows) if rows.is_empty() => {}
                Some(rows) => {
                    let has_store = edits.iter().any(|edit| matches!(edit, TableEdit::Inline(_)))
                        || inlining::is_store_current(self.writer.catalog(), &self.table).await?;
                    edits.extend((!has_store).then_some(TableEdit::NewStore));
                    edits.push(TableEdit::Inline(rows));
                }
                None => {
                    self.spill(kind).await?;
                    if let Some(sink) = self.additions[kind].sink.take() {
                        edits.push(TableEdit::AddFiles(sink.finish().await?));
                    }
                }
            }
        }
        for edit in edits {
            self.writer.record(Edit::Table(self.table.clone(), edit)).await?;
        }
        Ok(())
    }

    /// The added rows, if they can all be inlined.
    fn inlined(&self, kind: usize) -> Result<Option<Vec<NewRow>>> {
        let (Additions { few, rows, sink }, columns) = (&self.additions[kind], &self.table.columns);
        if *rows > 0 && (sink.is_some() || !inlining::has_store(columns)) {
            return Ok(None);
        }
        let mut rows = Vec::new();
        for batch in few {
            let row_ids = batch.columns().get(columns.len()).map(integers).transpose()?;
            for row in 0..batch.num_rows() {
                let values: Vec<_> =
                    batch.columns()[..columns.len()].iter().map(|array| Value::of_array(array, row)).collect();
                let Some(cells) = inlining::cells_of(&values, columns) else { return Ok(None) };
                rows.push(NewRow { row_id: row_ids.map(|ids| ids[row]), values, cells });
            }
        }
        Ok(Some(rows))
    }

    async fn deletions(&mut self) -> Result<Vec<TableEdit>> {
        let mut in_files = self.deletions.split_off(&0);
        let inlined =
            self.deletions.iter().flat_map(|(high, lows)| lows.iter().map(move |low| !(high << 32 | i64::from(low))));
        let inlined: Vec<i64> = inlined.collect();
        let mut edits: Vec<_> =
            (!inlined.is_empty()).then_some(TableEdit::EndInlined(Some(inlined))).into_iter().collect();
        if in_files.is_empty() {
            return Ok(edits);
        }
        let (mut emptied, mut thinned) = (Vec::new(), Vec::new());
        for file in self.writer.catalog().files(&self.table).await? {
            let Some(positions) = in_files.remove(&file.id) else { continue };
            let before =
                file.delete_files.iter().map(|deletes| deletes.rows).sum::<u64>() + file.inlined_deletes.len() as u64;
            // Only the deletes themselves can tell whether some were counted twice.
            let is_emptied = before + positions.len() >= file.rows
                && (Timeline::of_deletes(&self.writer.lake().files, &file).await?.during(..) | &positions).len()
                    == file.rows;
            if is_emptied { emptied.push(file.id) } else { thinned.push((file, positions)) }
        }
        if !in_files.is_empty() {
            return Err(damaged("a row to delete is in none of the table's files"));
        }
        edits.extend((!emptied.is_empty()).then_some(TableEdit::EndFiles(emptied)));
        match thinned.iter().map(|(_, positions)| positions.len()).sum::<u64>() {
            0 => {}
            few if few <= self.options.inlined_rows as u64 => {
                let deletes =
                    thinned.iter().flat_map(|(file, positions)| positions.iter().map(|position| (file.id, position)));
                edits.push(TableEdit::InlineDeletes(deletes.collect()));
            }
            _ => edits.push(self.delete_files(thinned).await?),
        }
        Ok(edits)
    }

    /// A data file has one delete file, so each new one holds the earlier deletes too. Inlined ones stay apart.
    async fn delete_files(&mut self, thinned: Vec<(DataFile, RoaringBitmap)>) -> Result<TableEdit> {
        let (staging, making) = (self.writer.staging().await?, self.writer.next_version());
        let write = async |(mut file, positions): (DataFile, RoaringBitmap)| {
            file.inlined_deletes.clear();
            let mut timeline = Timeline::of_deletes(&self.writer.lake().files, &file).await?;
            timeline.add(making, &positions);
            Ok::<_, Error>((file.id, write_deletes(&staging, &self.table, file.file.path, timeline, making).await?))
        };
        Ok(TableEdit::AddDeletes(
            futures::stream::iter(thinned).map(write).buffered(DELETE_FILES_AT_ONCE).try_collect().await?,
        ))
    }
}
