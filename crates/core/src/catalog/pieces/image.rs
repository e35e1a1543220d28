//! The pages that have arrived, as SQLite reads them.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Mutex, MutexGuard, PoisonError};

use bytes::Bytes;

use super::format::{Edition, MAX_PAGES, PAGE_BYTES, PIECE_BYTES, PIECE_PAGES, Place, word};

/// Pieces are kept packed, but for the last few that were read.
const KEPT_UNPACKED: usize = 32;

pub(super) struct Image {
    pub edition: Edition,
    pages: usize,
    root_pages: BTreeMap<usize, Bytes>,
    held: Mutex<Held>,
}

#[derive(Default)]
struct Held {
    packed: BTreeMap<Place, Bytes>,
    unpacked: VecDeque<(usize, Bytes)>,
    /// The piece for want of which a read has failed.
    missed: Option<usize>,
}

impl Image {
    /// `None` if the root is damaged.
    pub fn new(edition: Edition, root: Bytes) -> Option<Self> {
        let unpacked = edition.unpack(None, &root)?;
        let pages = Some(word(&unpacked, 0)? as usize).filter(|pages| *pages <= MAX_PAGES)?;
        let mut root_pages = BTreeMap::new();
        for entry in unpacked[4..].as_chunks::<{ 4 + PAGE_BYTES }>().0 {
            root_pages.insert(word(entry, 0)? as usize, unpacked.slice_ref(&entry[4..]));
        }
        // The page size, and that there is no log.
        let is_ours = word(root_pages.get(&0)?, 16)? == (PAGE_BYTES as u32) << 16 | 0x0101;
        let held = Held { packed: [(None, root)].into(), ..Held::default() };
        is_ours.then(|| Self { edition, pages, root_pages, held: held.into() })
    }

    fn held(&self) -> MutexGuard<'_, Held> {
        self.held.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn piece_count(&self) -> usize {
        self.pages.div_ceil(PIECE_PAGES)
    }

    /// Unpacked.
    pub fn arrived_bytes(&self) -> usize {
        self.root_pages.len() * PAGE_BYTES + (self.held().packed.len() - 1) * PIECE_BYTES
    }

    pub fn has(&self, index: usize) -> bool {
        self.held().packed.contains_key(&Some(index))
    }

    /// Says whether the piece is sound.
    pub fn add(&self, index: usize, piece: Bytes) -> bool {
        let size = self.pages.saturating_sub(index.saturating_mul(PIECE_PAGES)).min(PIECE_PAGES) * PAGE_BYTES;
        let Some(unpacked) = self.edition.unpack(Some(index), &piece).filter(|pages| pages.len() == size) else {
            return false;
        };
        let mut held = self.held();
        held.packed.insert(Some(index), piece);
        held.keep(index, unpacked);
        true
    }

    /// The root first.
    pub fn packed(&self) -> Vec<(Place, Bytes)> {
        self.held().packed.iter().map(|(place, piece)| (*place, piece.clone())).collect()
    }

    pub fn unpacked(&self, index: usize) -> Option<Bytes> {
        let mut held = self.held();
        if let Some((_, pages)) = held.unpacked.iter().find(|(other, _)| *other == index) {
            return Some(pages.clone());
        }
        let Some(piece) = held.packed.get(&Some(index)) else {
            held.missed = Some(index);
            return None;
        };
        let pages = self.edition.unpack(Some(index), piece)?;
        held.keep(index, pages.clone());
        Some(pages)
    }

    pub fn take_missed(&self) -> Option<usize> {
        self.held().missed.take()
    }
}

impl Held {
    fn keep(&mut self, index: usize, pages: Bytes) {
        self.unpacked.truncate(KEPT_UNPACKED - 1);
        self.unpacked.push_front((index, pages));
    }
}

impl lakeglass_sqlite_vfs::File for Image {
    fn size(&self) -> u64 {
        (self.pages * PAGE_BYTES) as u64
    }

    fn read(&self, buffer: &mut [u8], offset: u64) -> bool {
        let offset = offset as usize;
        let (bytes, start) = match self.root_pages.get(&(offset / PAGE_BYTES)) {
            Some(page) => (Some(page.clone()), offset % PAGE_BYTES),
            None => (self.unpacked(offset / PIECE_BYTES), offset % PIECE_BYTES),
        };
        let wanted = bytes.as_ref().and_then(|bytes| bytes.get(start..start + buffer.len()));
        wanted.map(|wanted| buffer.copy_from_slice(wanted)).is_some()
    }
}
