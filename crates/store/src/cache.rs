//! The ranges that have arrived, within a byte budget, and those that are on their way.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use futures::future::{BoxFuture, Shared, WeakShared};
use lakeglass_core::Result;

use crate::shelf::Standing;

/// A file that never changes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct FileKey {
    pub url: Arc<str>,
    pub size: u64,
}

/// Some bytes of a file.
#[derive(Clone, Debug)]
pub(crate) struct Piece {
    pub start: u64,
    pub bytes: Bytes,
}

impl Piece {
    pub fn range(&self) -> Range<u64> {
        self.start..self.start + self.bytes.len() as u64
    }

    pub fn slice(&self, range: &Range<u64>) -> Option<Bytes> {
        let at = |offset: u64| (offset - self.start) as usize;
        covers(&self.range(), range).then(|| self.bytes.slice(at(range.start)..at(range.end)))
    }
}

pub(crate) fn covers(outer: &Range<u64>, inner: &Range<u64>) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}

/// A download that any number of readers can wait for. It is cancelled when the last of them leaves.
pub(crate) type Pending = Shared<Download>;
type Download = BoxFuture<'static, Result<Piece>>;

#[derive(Default)]
struct File {
    /// By start, each with the time of its last use. None covers another.
    pieces: BTreeMap<u64, (Piece, u64)>,
    pending: Vec<(Range<u64>, WeakShared<Download>)>,
    witness: Option<Witness>,
    standing: Arc<Standing>,
}

/// The first reply for a file, by which to tell whether a later one is of the same file.
#[derive(Clone)]
pub(crate) struct Witness {
    pub validator: Option<String>,
    pub range: Range<u64>,
    pub digest: u64,
}

pub(crate) struct Cache {
    budget: usize,
    used: usize,
    clock: u64,
    files: HashMap<FileKey, File>,
    by_last_use: BTreeMap<u64, (FileKey, u64)>,
}

impl Cache {
    pub fn new(budget: usize) -> Self {
        Self { budget, used: 0, clock: 0, files: HashMap::new(), by_last_use: BTreeMap::new() }
    }

    /// A piece that covers `range`.
    pub fn get(&mut self, key: &FileKey, range: &Range<u64>) -> Option<Piece> {
        let (_, (piece, last_use)) = self.files.get_mut(key)?.pieces.range_mut(..=range.start).next_back()?;
        let entry = covers(&piece.range(), range).then(|| self.by_last_use.remove(last_use))??;
        self.clock += 1;
        *last_use = self.clock;
        self.by_last_use.insert(self.clock, entry);
        Some(piece.clone())
    }

    pub fn insert(&mut self, key: &FileKey, piece: Piece) {
        if piece.bytes.len() > self.budget || self.get(key, &piece.range()).is_some() {
            return;
        }
        self.remove_within(key, &piece.range());
        self.clock += 1;
        self.used += piece.bytes.len();
        self.by_last_use.insert(self.clock, (key.clone(), piece.start));
        self.files.entry(key.clone()).or_default().pieces.insert(piece.start, (piece, self.clock));
        while self.used > self.budget
            && let Some((_, (key, start))) = self.by_last_use.pop_first()
        {
            self.remove(&key, start);
        }
    }

    pub fn remove_within(&mut self, key: &FileKey, range: &Range<u64>) {
        let inside =
            self.file(key).pieces.range(range.start..).take_while(|(_, (piece, _))| covers(range, &piece.range()));
        for start in inside.map(|(start, _)| *start).collect::<Vec<_>>() {
            self.remove(key, start);
        }
    }

    fn remove(&mut self, key: &FileKey, start: u64) {
        if let Some((piece, last_use)) = self.file(key).pieces.remove(&start) {
            self.used -= piece.bytes.len();
            self.by_last_use.remove(&last_use);
        }
    }

    fn file(&mut self, key: &FileKey) -> &mut File {
        self.files.entry(key.clone()).or_default()
    }

    pub fn witness(&mut self, key: &FileKey) -> &mut Option<Witness> {
        &mut self.file(key).witness
    }

    pub fn standing(&mut self, key: &FileKey) -> Arc<Standing> {
        self.file(key).standing.clone()
    }

    /// A download under way that will cover `range`.
    pub fn pending(&mut self, key: &FileKey, range: &Range<u64>) -> Option<Pending> {
        let pending = &mut self.file(key).pending;
        pending.retain(|(_, download)| download.upgrade().is_some_and(|download| download.peek().is_none()));
        pending.iter().find(|(coming, _)| covers(coming, range))?.1.upgrade()
    }

    pub fn expect(&mut self, key: &FileKey, range: Range<u64>, download: &Pending) {
        self.file(key).pending.extend(download.downgrade().map(|download| (range, download)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cache_stays_within_its_budget_and_gives_the_right_bytes() {
        let (mut rng, mut cache) = (fastrand::Rng::with_seed(1), Cache::new(300));
        let content: Bytes = (0..=255).collect();
        let mut hits = 0;
        for _ in 0..5000 {
            let key = FileKey { url: format!("f{}", rng.u8(..3)).into(), size: 256 };
            let start = rng.u64(..200);
            let range = start..start + rng.u64(1..56);
            let bytes = content.slice(range.start as usize..range.end as usize);
            match cache.get(&key, &range) {
                Some(_) => hits += 1,
                None => cache.insert(&key, Piece { start, bytes: bytes.clone() }),
            }
            assert_eq!(cache.get(&key, &range).unwrap().slice(&range), Some(bytes));
            let held: usize =
                cache.files.values().flat_map(|file| file.pieces.values()).map(|(piece, _)| piece.bytes.len()).sum();
            assert!(held == cache.used && held <= 300);
        }
        assert!(hits > 100);
    }
}
