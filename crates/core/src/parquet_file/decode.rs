//! Decodes what has been fetched of a row group.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use arrow_array::{ArrayRef, BooleanArray, RecordBatch};
use arrow_buffer::BooleanBufferBuilder;
use parquet::arrow::arrow_reader::{ParquetRecordBatchReader, RowGroups};
use parquet::arrow::{ProjectionMask, parquet_to_arrow_field_levels};
use parquet::column::page::{PageIterator, PageReader};
use parquet::errors::ParquetError;
use parquet::file::metadata::{ParquetMetaData, RowGroupMetaData};
use roaring::RoaringBitmap;

use super::fetch::{Chunks, runs};
use super::{ParquetFile, bitmap, guard};
use crate::{Error, Result};

const BATCH_ROWS: usize = 8192;

/// Yields the wanted rows in batches: each the positions of its rows, and an array for each wanted column.
/// It does no work until then, so that the work falls to the thread that iterates.
pub(crate) struct Decoder {
    chunks: Arc<Chunks>,
    roots: Vec<usize>,
    /// Whether another decoder will read the same columns.
    pub will_reread: bool,
    /// `None` until the first batch, and when no column is wanted.
    reader: Option<ParquetRecordBatchReader>,
    /// The rows that the reader has yet to yield.
    ranges: VecDeque<Range<u32>>,
    wanted: RoaringBitmap,
}

impl Chunks {
    pub fn decoder(self: &Arc<Self>, roots: &[usize], wanted: RoaringBitmap) -> Decoder {
        let (chunks, roots, ranges) = (self.clone(), roots.to_vec(), runs(&wanted).into());
        Decoder { chunks, roots, will_reread: false, reader: None, ranges, wanted }
    }
}

impl ParquetFile {
    /// Fetches a run of a row group's rows, to be decoded once.
    pub async fn read(self: &Arc<Self>, group: usize, roots: &[usize], rows: Range<u32>) -> Result<Decoder> {
        let rows = bitmap(rows);
        Ok(self.fetch(group, roots, &rows).await?.decoder(roots, rows))
    }

    /// Every row of some top-level columns, batch by batch.
    pub async fn each_batch(
        self: &Arc<Self>,
        roots: &[usize],
        mut visit: impl FnMut(&[u32], &[ArrayRef]) -> Result<()>,
    ) -> Result<()> {
        let groups = self.row_groups.iter().enumerate().filter(|(_, rows)| !rows.is_empty());
        let decoders = groups.map(|(group, rows)| self.read(group, roots, rows.clone()));
        for decoder in futures::future::try_join_all(decoders).await? {
            for batch in decoder {
                let (positions, arrays) = batch?;
                visit(&positions, &arrays).map_err(|error| self.found.blame(error))?;
            }
        }
        Ok(())
    }
}

impl Decoder {
    fn start(&self) -> Result<ParquetRecordBatchReader> {
        let file = &self.chunks.file;
        let mask = ProjectionMask::roots(&file.descriptor, self.roots.iter().copied());
        let levels = parquet_to_arrow_field_levels(&file.descriptor, mask, Some(&file.fields))?;
        let selection = file.selection(self.chunks.group, self.ranges.as_slices().0);
        let group = Group { chunks: &self.chunks, will_reread: self.will_reread };
        Ok(ParquetRecordBatchReader::try_new_with_row_groups(&levels, &group, BATCH_ROWS, selection)?)
    }

    fn decode(&mut self) -> Result<(Vec<u32>, Vec<ArrayRef>)> {
        let short = || Error::damaged("a column has another number of rows than its footer says");
        if self.reader.is_none() && !self.roots.is_empty() {
            self.reader = Some(guard::without_panic(|| self.start())?);
        }
        let batch =
            self.reader.as_mut().map(|reader| guard::without_panic(|| Ok(reader.next().ok_or_else(short)??)));
        let batch = batch.transpose()?;
        let count = batch.as_ref().map_or(BATCH_ROWS, RecordBatch::num_rows);
        let mut positions = Vec::with_capacity(count);
        while let Some(rows) = self.ranges.front_mut().filter(|_| positions.len() < count) {
            let end = rows.end.min(rows.start.saturating_add((count - positions.len()) as u32));
            positions.extend(std::mem::replace(&mut rows.start, end)..end);
            self.ranges.pop_front_if(|rows| rows.start == rows.end);
        }
        let (Some(first), Some(last)) = (positions.first(), positions.last()) else { return Err(short()) };
        let mut arrays = match batch {
            Some(_) if positions.len() != count => return Err(short()),
            Some(batch) => batch.into_parts().1,
            None => Vec::new(),
        };
        if self.wanted.range_cardinality(*first..=*last) < positions.len() as u64 {
            let kept: Vec<u32> = self.wanted.range(*first..=*last).collect();
            let mut mask = BooleanBufferBuilder::new(positions.len());
            mask.append_n(positions.len(), false);
            let mut row = 0;
            for position in &kept {
                row += (position - positions[row]) as usize;
                if positions.get(row) != Some(position) {
                    row = positions.partition_point(|earlier| earlier < position);
                }
                mask.set_bit(row, true);
            }
            let mask = mask.finish();
            let filter = arrow_select::filter::FilterBuilder::new(&BooleanArray::new(mask, None)).optimize().build();
            arrays = arrays.iter().map(|array| filter.filter(array)).collect::<Result<_, _>>()?;
            positions = kept;
        }
        Ok((positions, arrays))
    }
}

impl Iterator for Decoder {
    type Item = Result<(Vec<u32>, Vec<ArrayRef>)>;

    fn next(&mut self) -> Option<Self::Item> {
        self.ranges.front()?;
        Some(self.decode().map_err(|error| {
            self.ranges.clear();
            self.chunks.file.found.blame(error)
        }))
    }
}

struct Group<'a> {
    chunks: &'a Chunks,
    will_reread: bool,
}

impl RowGroups for Group<'_> {
    fn num_rows(&self) -> usize {
        self.chunks.file.row_groups[self.chunks.group].len()
    }

    fn column_chunks(&self, leaf: usize) -> Result<Box<dyn PageIterator>, ParquetError> {
        Ok(Box::new(OneChunk(Some(self.chunks.pages(leaf, self.will_reread)?))))
    }

    fn row_groups(&self) -> Box<dyn Iterator<Item = &RowGroupMetaData> + '_> {
        Box::new(std::iter::once(self.metadata().row_group(self.chunks.group)))
    }

    fn metadata(&self) -> &ParquetMetaData {
        &self.chunks.file.metadata
    }
}

struct OneChunk(Option<Box<dyn PageReader>>);

impl Iterator for OneChunk {
    type Item = Result<Box<dyn PageReader>, ParquetError>;

    fn next(&mut self) -> Option<Self::Item> {
        self.0.take().map(Ok)
    }
}

impl PageIterator for OneChunk {}
