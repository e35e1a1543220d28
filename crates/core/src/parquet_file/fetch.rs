//! Fetches the bytes of some rows and columns of a row group.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use bytes::{Buf, Bytes};
use parquet::arrow::arrow_reader::RowSelection;
use parquet::basic::CompressionCodec;
use parquet::column::page::PageReader;
use parquet::errors::ParquetError;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::page_index::index_reader::decode_offset_index;
use parquet::file::page_index::offset_index::PageLocation;
use parquet::file::reader::{ChunkReader, Length, SerializedPageReader};
use roaring::RoaringBitmap;

use super::pages::{self, MAX_HELD_BYTES, Pages, Replay, Slot};
use super::{ParquetFile, guard};
use crate::{Error, ErrorKind, Result};

/// Shorter gaps are decoded and then dropped, which is quicker than skipping them.
pub(crate) const MIN_SKIP_ROWS: u32 = 256;
/// Smaller chunks cost less than the round trip for their page index.
const MIN_INDEXED_BYTES: u64 = 128 << 10;
const MAX_FETCH_BYTES: u64 = 1 << 30;

/// What has been fetched of a row group. Any of those rows and columns can be decoded, and more than once.
pub(crate) struct Chunks {
    pub(super) file: Arc<ParquetFile>,
    pub(super) group: usize,
    by_leaf: Vec<Arc<Chunk>>,
}

/// The fetched parts of one column chunk.
struct Chunk {
    leaf: usize,
    held: OnceLock<Pages>,
    /// Whether to decompress all of it at once, if its pages will be needed again.
    may_be_held: bool,
    slot: Option<Slot>,
    pages: Option<Vec<PageLocation>>,
    ranges: Vec<Range<u64>>,
    bytes: Vec<Bytes>,
}

/// The runs that are decoded in order to have `rows`.
pub(super) fn runs(rows: &RoaringBitmap) -> Vec<Range<u32>> {
    let (mut ranges, mut runs) = (Vec::<Range<u32>>::new(), rows.iter());
    while let Some(run) = runs.next_range() {
        match ranges.last_mut() {
            Some(last) if run.start() - last.end < MIN_SKIP_ROWS => last.end = run.end() + 1,
            _ => ranges.push(*run.start()..run.end() + 1),
        }
    }
    ranges
}

impl ParquetFile {
    /// Fetches what `rows`, all in one row group, need of the top-level columns `roots`, which ascend.
    pub async fn fetch(self: &Arc<Self>, group: usize, roots: &[usize], rows: &RoaringBitmap) -> Result<Arc<Chunks>> {
        let by_leaf = self.chunks(group, roots, rows).await.map_err(|error| self.found.blame(error))?;
        Ok(Arc::new(Chunks { file: self.clone(), group, by_leaf: by_leaf.into_iter().map(Arc::new).collect() }))
    }

    /// `None` if the runs are the whole group.
    pub(super) fn selection(&self, group: usize, runs: &[Range<u32>]) -> Option<RowSelection> {
        let all = &self.row_groups[group];
        let within = runs.iter().map(|rows| (rows.start - all.start) as usize..(rows.end - all.start) as usize);
        Some(RowSelection::from_consecutive_ranges(within, all.len())).filter(|some| some.row_count() < all.len())
    }

    async fn chunks(&self, group: usize, roots: &[usize], rows: &RoaringBitmap) -> Result<Vec<Chunk>> {
        let (metadata, selection) = (self.metadata.row_group(group), self.selection(group, &runs(rows)));
        let wants_most = rows.len() >= self.row_groups[group].len() as u64 / 2;
        let mut chunks = Vec::new();
        for leaf in roots.iter().flat_map(|root| self.leaves_of(*root)) {
            let (column, slot) = (metadata.column(leaf), Slot::of(self, group, leaf));
            let (held, ranges) = match slot.as_ref().and_then(Slot::get) {
                Some(pages) => (pages.into(), Vec::new()),
                None => (OnceLock::new(), vec![span(column)?]),
            };
            let may_be_held = wants_most && column.uncompressed_size() <= MAX_HELD_BYTES as i64;
            chunks.push(Chunk { leaf, held, may_be_held, slot, pages: None, ranges, bytes: Vec::new() });
        }

        let wanted = |chunks: &[Chunk]| Vec::from_iter(chunks.iter().flat_map(|chunk| chunk.ranges.clone()));
        if let Some(selection) = selection
            && (self.is_fetched || byte_count(&wanted(&chunks)) >= MIN_INDEXED_BYTES)
        {
            let missing: Vec<_> = chunks.iter_mut().filter(|chunk| !chunk.ranges.is_empty()).collect();
            let leaves: Vec<usize> = missing.iter().map(|chunk| chunk.leaf).collect();
            for (chunk, pages) in missing.into_iter().zip(self.page_locations(group, &leaves).await?) {
                let Some(pages) = pages else { continue };
                let dictionary = Some(chunk.ranges[0].start..pages[0].offset as u64).filter(|bytes| !bytes.is_empty());
                chunk.ranges = dictionary.into_iter().chain(selection.scan_ranges(&pages)).collect();
                (chunk.pages, chunk.may_be_held) = (Some(pages), false);
            }
        }

        let ranges = wanted(&chunks);
        if byte_count(&ranges) > MAX_FETCH_BYTES {
            return Err(Error::unsupported("the wanted columns of one row group take over 1 GB")
                .hint("Ask for fewer columns, or rewrite the file with smaller row groups."));
        }
        let mut fetched = self.found.read(&ranges).await?.into_iter();
        for chunk in &mut chunks {
            chunk.bytes = fetched.by_ref().take(chunk.ranges.len()).collect();
            chunk.bytes.iter().try_for_each(|pages| guard::check_pages(pages))?;
        }
        Ok(chunks)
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

impl Chunks {
    /// With `will_reread`, the pages stay decompressed for the next reader.
    pub(super) fn pages(&self, leaf: usize, will_reread: bool) -> Result<Box<dyn PageReader>, ParquetError> {
        let at = self.by_leaf.binary_search_by_key(&leaf, |chunk| chunk.leaf);
        let chunk = &self.by_leaf[at.map_err(|_| ParquetError::General(format!("column {leaf} was not fetched")))?];
        let (group, rows) = (self.file.metadata.row_group(self.group), self.file.row_groups[self.group].len());
        let stored = || SerializedPageReader::new(chunk.clone(), group.column(leaf), rows, chunk.pages.clone());
        if chunk.held.get().is_none()
            && chunk.may_be_held
            && (will_reread || chunk.slot.is_some())
            && let Some(pages) = pages::decompress(&mut stored()?)?
        {
            chunk.slot.iter().for_each(|slot| slot.fill(&pages));
            chunk.held.set(pages).ok();
        }
        Ok(match chunk.held.get() {
            Some(pages) => Box::new(Replay { pages: pages.clone(), next: 0 }),
            None => Box::new(stored()?),
        })
    }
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
