//! Keeps the decompressed pages of column chunks, within a byte budget. Decompressing is most of the work of a scan,
//! and pages are several times smaller than the arrays that are made of them.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::errors::Result;

use super::ParquetFile;

/// A larger chunk is decompressed page by page, and never held whole.
pub(super) const MAX_HELD_BYTES: usize = 64 << 20;
/// What a page costs beside its bytes, its share of an entry included.
const PAGE_OVERHEAD: usize = 512;

/// All the pages of a chunk.
pub(super) type Pages = Arc<[Page]>;

/// Drops the chunks that were used longest ago.
pub struct PageCache {
    budget: usize,
    entries: Mutex<Entries>,
}

/// A file's URL and the checksum of its footer, a row group and a leaf.
type Key = (Arc<str>, u32, usize, usize);

#[derive(Default)]
struct Entries {
    bytes: usize,
    clock: u64,
    by_key: HashMap<Key, (u64, Pages)>,
    by_last_use: BTreeMap<u64, Key>,
}

impl PageCache {
    pub const USUAL_BYTES: usize = 384 << 20;

    pub fn new(budget: usize) -> Self {
        Self { budget, entries: Mutex::default() }
    }

    /// Another with the same budget.
    pub fn emptied(&self) -> Self {
        Self::new(self.budget)
    }

    /// Whether to keep the pages of a scan of so many stored bytes. A larger one would push out its own start.
    pub fn has_room_for(&self, stored_bytes: u64) -> bool {
        stored_bytes <= self.budget as u64 / 2
    }

    fn entries(&self) -> MutexGuard<'_, Entries> {
        self.entries.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Default for PageCache {
    fn default() -> Self {
        Self::new(Self::USUAL_BYTES)
    }
}

impl Entries {
    fn remove(&mut self, key: &Key) -> Option<Pages> {
        let (last_use, pages) = self.by_key.remove(key)?;
        self.by_last_use.remove(&last_use);
        self.bytes -= pages.iter().map(cost).sum::<usize>();
        Some(pages)
    }

    fn insert(&mut self, key: &Key, pages: Pages) {
        self.remove(key);
        self.clock += 1;
        self.bytes += pages.iter().map(cost).sum::<usize>();
        self.by_last_use.insert(self.clock, key.clone());
        self.by_key.insert(key.clone(), (self.clock, pages));
    }
}

fn cost(page: &Page) -> usize {
    page.buffer().len() + PAGE_OVERHEAD
}

/// The place of one chunk in a cache.
pub(super) struct Slot(Arc<PageCache>, Key);

impl Slot {
    pub fn of(file: &ParquetFile, group: usize, leaf: usize) -> Option<Self> {
        let (cache, url) = file.found.pages.clone()?;
        Some(Self(cache, (url, file.checksum, group, leaf)))
    }

    pub fn get(&self) -> Option<Pages> {
        let mut entries = self.0.entries();
        entries.remove(&self.1).inspect(|pages| entries.insert(&self.1, pages.clone()))
    }

    pub fn fill(&self, pages: &Pages) {
        // A page that was stored uncompressed is a view of a download, whose size is not counted here.
        if pages.iter().all(|page| page.buffer().is_unique()) {
            let mut entries = self.0.entries();
            entries.insert(&self.1, pages.clone());
            while entries.bytes > self.0.budget
                && let Some((_, oldest)) = entries.by_last_use.pop_first()
            {
                entries.remove(&oldest);
            }
        }
    }
}

/// `None` if they are too large to hold.
pub(super) fn decompress(stored: &mut dyn PageReader) -> Result<Option<Pages>> {
    let (mut pages, mut bytes) = (Vec::new(), 0);
    while let Some(page) = stored.get_next_page()? {
        bytes += cost(&page);
        if bytes > MAX_HELD_BYTES {
            return Ok(None);
        }
        pages.push(page);
    }
    Ok(Some(pages.into()))
}

/// Gives held pages to a decoder.
pub(super) struct Replay {
    pub pages: Pages,
    pub next: usize,
}

impl Iterator for Replay {
    type Item = Result<Page>;

    fn next(&mut self) -> Option<Self::Item> {
        self.pages.get(self.next).cloned().inspect(|_| self.next += 1).map(Ok)
    }
}

impl PageReader for Replay {
    fn get_next_page(&mut self) -> Result<Option<Page>> {
        self.next().transpose()
    }

    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>> {
        Ok(self.pages.get(self.next).map(|page| PageMetadata {
            num_rows: if let Page::DataPageV2 { num_rows, .. } = page { Some(*num_rows as usize) } else { None },
            num_levels: page.is_data_page().then(|| page.num_values() as usize),
            is_dict: page.is_dictionary_page(),
        }))
    }

    fn skip_next_page(&mut self) -> Result<()> {
        self.get_next_page().map(drop)
    }
}
