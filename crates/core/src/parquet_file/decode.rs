//! Fetches the bytes of some rows and columns of a row group, and decodes them.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::{ArrayRef, BooleanArray, RecordBatch};
use arrow_buffer::BooleanBuffer;
use bytes::{Buf, Bytes};
use parquet::arrow::arrow_reader::{ParquetRecordBatchReader, RowGroups, RowSelection};
use parquet::arrow::{ProjectionMask, parquet_to_arrow_field_levels};
use parquet::basic::CompressionCodec;
use parquet::column::page::{PageIterator, PageReader};
use parquet::errors::ParquetError;
use parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaData, RowGroupMetaData};
use parquet::file::page_index::index_reader::decode_offset_index;
use parquet::file::page_index::offset_index::PageLocation;
use parquet::file::reader::{ChunkReader, Length, SerializedPageReader};
use roaring::RoaringBitmap;

use super::{ParquetFile, guard};
use crate::{Error, ErrorKind, Result};

const BATCH_ROWS: usize = 8192;
/// Shorter gaps are decoded and then dropped, which is quicker than skipping them.
const MIN_SKIP_ROWS: u32 = 1024;
/// Smaller chunks cost less than the round trip for their page index.
const MIN_INDEXED_BYTES: u64 = 128 << 10;
const MAX_FETCH_BYTES: u64 = 1 << 30;

/// Yields the wanted rows in batches: each the positions of its rows, and an array for each wanted column.
pub(crate) struct Decoder {
    file: Arc<ParquetFile>,
    /// `None` when no column is wanted.
    reader: Option<ParquetRecordBatchReader>,
    /// The rows that the reader has yet to yield.
    ranges: std::collections::VecDeque<Range<u32>>,
    wanted: RoaringBitmap,
}

impl ParquetFile {
    /// Fetches what `rows`, all in one row group, need of the top-level columns `roots`, which ascend.
    pub async fn fetch(self: &Arc<Self>, group: usize, roots: &[usize], rows: RoaringBitmap) -> Result<Decoder> {
        let (mut ranges, mut runs) = (Vec::<Range<u32>>::new(), rows.iter());
        while let Some(run) = runs.next_range() {
            match ranges.last_mut() {
                Some(last) if run.start() - last.end < MIN_SKIP_ROWS => last.end = run.end() + 1,
                _ => ranges.push(*run.start()..run.end() + 1),
            }
        }
        let reader = if roots.is_empty() { None } else { Some(self.reader(group, roots, &ranges).await) };
        let reader = reader.transpose().map_err(|error| self.found.blame(error))?;
        Ok(Decoder { file: self.clone(), reader, ranges: ranges.into(), wanted: rows })
    }

    async fn reader(&self, group: usize, roots: &[usize], rows: &[Range<u32>]) -> Result<ParquetRecordBatchReader> {
        let (metadata, all) = (self.metadata.row_group(group), &self.row_groups[group]);
        let within = rows.iter().map(|rows| (rows.start - all.start) as usize..(rows.end - all.start) as usize);
        let selection = RowSelection::from_consecutive_ranges(within, all.len());
        let skips = selection.row_count() < all.len();

        let leaves: Vec<usize> = roots.iter().flat_map(|root| self.leaves_of(*root)).collect();
        let spans = leaves.iter().map(|leaf| span(metadata.column(*leaf))).collect::<Result<Vec<_>>>()?;
        let is_worth_index = skips && (self.is_fetched || byte_count(&spans) >= MIN_INDEXED_BYTES);
        let mut pages =
            if is_worth_index { self.page_locations(group, &leaves).await? } else { Vec::new() }.into_iter();
        let mut chunks: Vec<Chunk> = Vec::new();
        for (leaf, span) in leaves.iter().zip(spans) {
            let pages = pages.next().flatten();
            let ranges = match &pages {
                Some(pages) => {
                    let dictionary = Some(span.start..pages[0].offset as u64).filter(|bytes| !bytes.is_empty());
                    dictionary.into_iter().chain(selection.scan_ranges(pages)).collect()
                }
                None => vec![span],
            };
            chunks.push(Chunk { leaf: *leaf, pages, ranges, bytes: Vec::new() });
        }

        let ranges: Vec<_> = chunks.iter().flat_map(|chunk| chunk.ranges.clone()).collect();
        if byte_count(&ranges) > MAX_FETCH_BYTES {
            return Err(Error::unsupported("the wanted columns of one row group take over 1 GB")
                .hint("Ask for fewer columns, or rewrite the file with smaller row groups."));
        }
        let mut fetched = self.found.read(&ranges).await?.into_iter();
        for chunk in &mut chunks {
            chunk.bytes = fetched.by_ref().take(chunk.ranges.len()).collect();
            chunk.bytes.iter().try_for_each(|pages| guard::check_pages(pages))?;
        }
        let fetched =
            Fetched { metadata: &self.metadata, group: metadata, chunks: chunks.into_iter().map(Arc::new).collect() };
        guard::without_panic(|| {
            let mask = ProjectionMask::roots(&self.descriptor, roots.iter().copied());
            let levels = parquet_to_arrow_field_levels(&self.descriptor, mask, Some(&self.fields))?;
            Ok(ParquetRecordBatchReader::try_new_with_row_groups(
                &levels,
                &fetched,
                BATCH_ROWS,
                skips.then_some(selection),
            )?)
        })
    }

    /// For each leaf, its pages, if the file has an index of them.
    pub(super) async fn page_locations(
        &self,
        group: usize,
        leaves: &[usize],
    ) -> Result<Vec<Option<Vec<PageLocation>>>> {
        let metadata = self.metadata.row_group(group);
        let ranges: Vec<_> = leaves.iter().filter_map(|leaf| metadata.column(*leaf).offset_index_range()).collect();
        let mut indexes = self.found.read(&ranges).await?.into_iter();
        let locate = |leaf: &usize| {
            let column = metadata.column(*leaf);
            let Some(index) = column.offset_index_range().and_then(|_| indexes.next()) else { return Ok(None) };
            let (pages, span) =
                (guard::without_panic(|| Ok(decode_offset_index(&index)?))?.page_locations, span(column)?);
            let is_inside = |page: &PageLocation| {
                span.contains(&(page.offset as u64))
                    && page.compressed_page_size > 0
                    && page.first_row_index < metadata.num_rows()
            };
            let ascend = pages.is_sorted_by(|a, b| a.first_row_index < b.first_row_index && a.offset < b.offset);
            let is_sound =
                pages.first().is_some_and(|page| page.first_row_index == 0) && ascend && pages.iter().all(is_inside);
            Ok(is_sound.then_some(pages))
        };
        leaves.iter().map(locate).collect()
    }

    /// Every row of some top-level columns, batch by batch.
    pub async fn each_batch(
        self: &Arc<Self>,
        roots: &[usize],
        mut visit: impl FnMut(&[u32], &[ArrayRef]) -> Result<()>,
    ) -> Result<()> {
        let groups = self.row_groups.iter().enumerate().filter(|(_, rows)| !rows.is_empty());
        let decoders = groups.map(|(group, rows)| self.fetch(group, roots, super::bitmap(rows.clone())));
        for decoder in futures::future::try_join_all(decoders).await? {
            for batch in decoder {
                let (positions, arrays) = batch?;
                visit(&positions, &arrays).map_err(|error| self.found.blame(error))?;
            }
        }
        Ok(())
    }
}

fn byte_count(ranges: &[Range<u64>]) -> u64 {
    ranges.iter().fold(0, |sum, range| sum.saturating_add(range.end - range.start))
}

/// Where a column chunk lies, if we can decompress it.
fn span(column: &ColumnChunkMetaData) -> Result<Range<u64>> {
    use CompressionCodec::*;
    match column.compression_codec() {
        UNCOMPRESSED | SNAPPY | ZSTD => {}
        LZO => return Err(Error::unsupported("it is compressed with LZO").hint("Rewrite it with Snappy or zstd.")),
        _ if cfg!(feature = "rare-codecs") => {}
        codec => return Err(Error::new(ErrorKind::MissingCodec, format!("it is compressed with {codec:?}"))),
    }
    let start = u64::try_from(column.dictionary_page_offset().unwrap_or(column.data_page_offset()));
    match (start, u64::try_from(column.compressed_size())) {
        (Ok(start), Ok(length)) => Ok(start..start + length),
        _ => Err(Error::damaged("a column has a negative offset or size")),
    }
}

impl Decoder {
    fn decode(&mut self) -> Result<(Vec<u32>, Vec<ArrayRef>)> {
        let short = || Error::damaged("a column has another number of rows than its footer says");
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
            let mut next = kept.iter().peekable();
            let mask = BooleanBuffer::collect_bool(positions.len(), |row| next.next_if_eq(&&positions[row]).is_some());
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
            self.file.found.blame(error)
        }))
    }
}

/// The fetched parts of one column chunk.
struct Chunk {
    leaf: usize,
    pages: Option<Vec<PageLocation>>,
    ranges: Vec<Range<u64>>,
    bytes: Vec<Bytes>,
}

impl Chunk {
    fn bytes_from(&self, offset: u64) -> Result<Bytes, ParquetError> {
        let at = self.ranges.partition_point(|range| range.start <= offset).checked_sub(1);
        let at = at
            .filter(|at| offset <= self.ranges[*at].end)
            .ok_or_else(|| ParquetError::General("a page is out of place".into()))?;
        Ok(self.bytes[at].slice((offset - self.ranges[at].start) as usize..))
    }
}

impl Length for Chunk {
    fn len(&self) -> u64 {
        self.ranges.last().map_or(0, |range| range.end)
    }
}

impl ChunkReader for Chunk {
    type T = bytes::buf::Reader<Bytes>;

    fn get_read(&self, start: u64) -> Result<Self::T, ParquetError> {
        Ok(self.bytes_from(start)?.reader())
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes, ParquetError> {
        let bytes = self.bytes_from(start)?;
        if bytes.len() < length {
            Err(ParquetError::EOF("a page runs past its column".into()))
        } else {
            Ok(bytes.slice(..length))
        }
    }
}

struct Fetched<'a> {
    metadata: &'a ParquetMetaData,
    group: &'a RowGroupMetaData,
    chunks: Vec<Arc<Chunk>>,
}

impl RowGroups for Fetched<'_> {
    fn num_rows(&self) -> usize {
        self.group.num_rows() as usize
    }

    fn column_chunks(&self, leaf: usize) -> Result<Box<dyn PageIterator>, ParquetError> {
        let at = self.chunks.binary_search_by_key(&leaf, |chunk| chunk.leaf);
        let chunk = &self.chunks[at.map_err(|_| ParquetError::General(format!("column {leaf} was not fetched")))?];
        let pages =
            SerializedPageReader::new(chunk.clone(), self.group.column(leaf), self.num_rows(), chunk.pages.clone())?;
        Ok(Box::new(OneChunk(Some(Box::new(pages)))))
    }

    fn row_groups(&self) -> Box<dyn Iterator<Item = &RowGroupMetaData> + '_> {
        Box::new(std::iter::once(self.group))
    }

    fn metadata(&self) -> &ParquetMetaData {
        self.metadata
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
