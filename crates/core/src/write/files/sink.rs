//! Takes any number of rows in bounded memory, and makes files of them.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, RecordBatch};
use futures::channel::oneshot;

use super::arrange::{Arrangement, Split};
use super::encode::{Encoded, Paging, encode};
use super::parquet_writer::ParquetWriter;
use super::staging::Staging;
use super::stored::leaf_arrays;
use crate::catalog::Table;
use crate::scan::{ROW_ID, SNAPSHOT_ID};
use crate::write::options::Options;
use crate::write::record::{NewFile, Partition};
use crate::write::statistics::{Extent, include_all};
use crate::{Column, Error, Result, Type};

/// How much is gathered before it is sorted and split.
const ARRANGED_BYTES: usize = 192 << 20;
const ARRANGED_ROWS: usize = 4 << 20;
/// How much may be with the encoders at once.
const ENCODING_BYTES: usize = 96 << 20;
const ENCODING_GROUPS: usize = 32;
/// A reader fetches a file's whole footer first, which has about 100 bytes for each column chunk.
const CHUNKS_PER_FILE: usize = 768;
const MAX_PARTITIONS: usize = 50_000;

pub(crate) struct Sink {
    staging: Arc<Staging>,
    table: Arc<Table>,
    /// The table's, then any hidden ones.
    columns: Arc<[Column]>,
    options: Options,
    arrangement: Arrangement,
    /// Set for a delete file, which is one file however large.
    pub(super) is_deletes: bool,
    gathered: Vec<RecordBatch>,
    gathered_rows: usize,
    gathered_bytes: usize,
    encoding: VecDeque<Group>,
    open: HashMap<Option<Partition>, OpenFile>,
    done: Vec<NewFile>,
}

/// A row group that is being encoded.
struct Group {
    partition: Option<Partition>,
    folder: String,
    rows: usize,
    bytes: usize,
    columns: Vec<oneshot::Receiver<Result<Encoded>>>,
}

struct OpenFile {
    url: String,
    writer: ParquetWriter,
    file: NewFile,
}

fn leaf_count(columns: &[Column]) -> usize {
    columns.iter().map(|column| column.leaves().len()).sum()
}

fn groups_per_file(columns: &[Column]) -> usize {
    (CHUNKS_PER_FILE / leaf_count(columns).max(1)).max(2)
}

/// A file ends at this many rows, if not sooner.
pub(crate) fn rows_per_file(columns: &[Column], options: &Options) -> u64 {
    (groups_per_file(columns) as u64).saturating_mul(options.group_rows as u64).min(u32::MAX.into())
}

impl Sink {
    pub fn new(
        staging: Arc<Staging>,
        table: Arc<Table>,
        columns: Vec<Column>,
        options: Options,
        arrangement: Arrangement,
    ) -> Self {
        Self {
            staging,
            table,
            columns: columns.into(),
            options: Options { group_rows: options.group_rows.min(ARRANGED_ROWS), ..options },
            arrangement,
            is_deletes: false,
            gathered: Vec::new(),
            gathered_rows: 0,
            gathered_bytes: 0,
            encoding: VecDeque::new(),
            open: HashMap::new(),
            done: Vec::new(),
        }
    }

    pub async fn push(&mut self, batch: &RecordBatch) -> Result<()> {
        let (most_rows, most_bytes) = match self.arrangement.keeps_order() {
            true => (self.options.group_rows, self.options.group_bytes),
            false => (ARRANGED_ROWS, ARRANGED_BYTES),
        };
        let (batch, bytes) = compacted(batch)?;
        let (rows, mut start) = (batch.num_rows(), 0);
        let row_bytes = bytes.div_ceil(rows.max(1)).max(1);
        while start < rows {
            let room = (most_rows - self.gathered_rows).min((most_bytes - self.gathered_bytes).div_ceil(row_bytes));
            let taken = room.min(rows - start);
            self.gathered.push(batch.slice(start, taken));
            self.gathered_rows += taken;
            self.gathered_bytes += taken * row_bytes;
            start += taken;
            if taken == room {
                self.dispatch().await?;
            }
        }
        Ok(())
    }

    /// The files of one partition are in the order of their rows.
    pub async fn finish(mut self) -> Result<Vec<NewFile>> {
        self.dispatch().await?;
        while !self.encoding.is_empty() {
            self.write_oldest().await?;
        }
        let mut open: Vec<_> = std::mem::take(&mut self.open).into_values().collect();
        open.sort_by(|a, b| {
            a.file.partition.as_ref().map(|own| &own.values).cmp(&b.file.partition.as_ref().map(|own| &own.values))
        });
        for file in open {
            self.close(file).await?;
        }
        Ok(self.done)
    }

    /// Hands the gathered rows to the encoders.
    async fn dispatch(&mut self) -> Result<()> {
        let batches: Arc<[RecordBatch]> = std::mem::take(&mut self.gathered).into();
        let (rows, bytes) = (std::mem::take(&mut self.gathered_rows), std::mem::take(&mut self.gathered_bytes));
        if rows == 0 {
            return Ok(());
        }
        if let (Split::Fixed(partition, folder), true) = (&self.arrangement.split, self.arrangement.keeps_order()) {
            let group =
                Group { partition: partition.clone(), folder: folder.clone(), rows, bytes, columns: Vec::new() };
            return self.start(group, &batches, None).await;
        }
        let row_bytes = bytes.div_ceil(rows);
        let group_rows = self.options.group_rows.min(self.options.group_bytes.div_ceil(row_bytes));
        for share in self.arrangement.shares(&self.columns, &batches)? {
            for picks in share.rows.chunks(group_rows) {
                let (partition, folder, rows) = (share.partition.clone(), share.folder.clone(), picks.len());
                let group = Group { partition, folder, rows, bytes: rows * row_bytes, columns: Vec::new() };
                self.start(group, &batches, Some(picks.into())).await?;
            }
        }
        Ok(())
    }

    async fn start(
        &mut self,
        mut group: Group,
        batches: &Arc<[RecordBatch]>,
        picks: Option<Arc<[(usize, usize)]>>,
    ) -> Result<()> {
        let paging = Paging::new(self.options.compression, leaf_count(&self.columns));
        // A column with variants is all NULL, and reads so if it is left out.
        for at in (0..self.columns.len()).filter(|at| !self.columns[*at].ty.holds(&|ty| *ty == Type::Variant)) {
            let (sender, receiver) = oneshot::channel();
            let (columns, batches, picks) = (self.columns.clone(), batches.clone(), picks.clone());
            let job = move || {
                let mut arrays: Vec<ArrayRef> = batches.iter().map(|batch| batch.column(at).clone()).collect();
                if let Some(picks) = picks {
                    let all: Vec<&dyn Array> = arrays.iter().map(AsRef::as_ref).collect();
                    arrays = vec![arrow_select::interleave::interleave(&all, &picks)?];
                }
                encode(&columns[at], &arrays, paging)
            };
            self.staging.host.spawn(Box::new(move || drop(sender.send(job()))));
            group.columns.push(receiver);
        }
        if group.columns.is_empty() {
            return Err(Error::unsupported("lakeglass cannot write to a table of nothing but VARIANT columns"));
        }
        self.encoding.push_back(group);
        while self.encoding.len() > ENCODING_GROUPS
            || (self.encoding.len() > 1
                && self.encoding.iter().map(|group| group.bytes).sum::<usize>() > ENCODING_BYTES)
        {
            self.write_oldest().await?;
        }
        Ok(())
    }

    async fn write_oldest(&mut self) -> Result<()> {
        let Some(Group { partition, folder, rows, columns, .. }) = self.encoding.pop_front() else { return Ok(()) };
        let mut group = Vec::new();
        for column in columns {
            group.push(column.await.map_err(|_| Error::unsupported("A column could not be encoded as Parquet"))??);
        }
        let mut open = self.open.remove(&partition);
        if let Some(other) = open.take_if(|open| !open.writer.takes(&group)) {
            self.close(other).await?;
        }
        let mut open = open.map_or_else(|| self.open_file(&partition, &folder, &group), Ok)?;
        include_all(
            &mut open.file.statistics,
            group.iter_mut().flat_map(|column| std::mem::take(&mut column.statistics)),
        );
        let bytes = open.writer.push(group)?;
        self.staging.host.append(&open.url, &bytes).await?;
        open.file.rows += rows as u64;
        open.file.size += bytes.len() as u64;
        let is_full =
            open.file.size >= self.options.file_bytes || open.writer.groups() >= groups_per_file(&self.table.columns);
        if is_full && !self.is_deletes {
            return self.close(open).await;
        }
        self.open.insert(partition, open);
        Ok(())
    }

    fn open_file(&self, partition: &Option<Partition>, folder: &str, group: &[Encoded]) -> Result<OpenFile> {
        if self.open.len() >= MAX_PARTITIONS {
            return Err(Error::unsupported(format!(
                "The rows fall into over {MAX_PARTITIONS} partitions, each a file"
            ))
            .hint("Partition by something coarser, such as month(column) or bucket(16, column)."));
        }
        let folder = if self.options.has_partition_folders { folder } else { "" };
        let (path, url) = self.staging.new_file(&self.table, folder, if self.is_deletes { "-delete" } else { "" })?;
        let file = NewFile { path, partition: partition.clone(), ..NewFile::default() };
        Ok(OpenFile { url, writer: ParquetWriter::new(group)?, file })
    }

    async fn close(&mut self, OpenFile { url, writer, mut file }: OpenFile) -> Result<()> {
        let (bytes, footer_size) = writer.finish()?;
        self.staging.host.append(&url, &bytes).await?;
        (file.size, file.footer_size) = (file.size + bytes.len() as u64, footer_size);
        for hidden in file.statistics.extract_if(.., |own| [ROW_ID, SNAPSHOT_ID].contains(&own.column_id)) {
            match (hidden.column_id, hidden.extent) {
                (SNAPSHOT_ID, Extent::Between(first, last)) => file.versions = first.as_i64().zip(last.as_i64()),
                _ => file.holds_row_ids = true,
            }
        }
        self.done.push(file);
        Ok(())
    }
}

/// A batch that holds on to little more than its own values, and about how many bytes those take.
fn compacted(batch: &RecordBatch) -> Result<(RecordBatch, usize)> {
    let compact = |array: &ArrayRef| match array.as_string_view_opt() {
        // A few views, left over from a filter, can keep whole pages alive.
        Some(texts) if texts.get_buffer_memory_size() > 32 * (texts.total_buffer_bytes_used() + 16 * texts.len()) => {
            Arc::new(texts.gc())
        }
        _ => array.clone(),
    };
    let size = |leaf: ArrayRef| match leaf.as_string_view_opt() {
        Some(texts) => texts.total_buffer_bytes_used() + 16 * texts.len(),
        None => leaf.to_data().get_slice_memory_size().unwrap_or_else(|_| leaf.get_buffer_memory_size()),
    };
    let arrays: Vec<ArrayRef> = batch.columns().iter().map(compact).collect();
    // Each array has an overhead, which is most of it in a batch of one row.
    let bytes = arrays.iter().flat_map(leaf_arrays).map(|leaf| size(leaf) + 256).sum();
    Ok((crate::value::batch(batch.schema_ref(), arrays, batch.num_rows())?, bytes))
}
