//! Turns wanted ranges into few requests: none for what is cached, shelved or coming, and one for neighbours.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use bytes::Bytes;
use futures::FutureExt;
use lakeglass_core::{Error, Result, location};

use crate::cache::{Cache, FileKey, Pending, Piece, Witness};
use crate::download::Wanted;
use crate::shelf::Shelved;
use crate::{Transport, lock, platform};

/// With six requests in flight, a round trip costs about this many bytes on an ordinary link.
const MAX_GAP: u64 = 32 << 10;
/// Past this, two connections do better than one.
const MAX_MERGED: u64 = 8 << 20;

impl Transport {
    /// A file that may change, in one reply.
    pub(crate) async fn whole(&self, url: String) -> Result<Bytes> {
        let transport = self.clone();
        Ok(platform::spawn(async move { transport.get(&url, None).await }).await?.piece.bytes)
    }

    /// The bytes of each range, and the whole file if it is at hand. `whole` is what the caller kept of that.
    pub(crate) async fn read(
        &self,
        file: &FileKey,
        ranges: &[Range<u64>],
        whole: Option<Bytes>,
    ) -> Result<(Vec<Bytes>, Option<Bytes>)> {
        let mut pieces: Vec<Piece> = whole.map(|bytes| Piece { start: 0, bytes }).into_iter().collect();
        if pieces.is_empty() {
            let shelved = self.shelved(file).await;
            let downloads = self.claim(file, ranges, shelved, &mut pieces);
            pieces.extend(futures::future::try_join_all(downloads).await?);
        }
        let part = |range: &Range<u64>| match range.is_empty() {
            true => Some(Bytes::new()),
            false => pieces.iter().find_map(|piece| piece.slice(range)),
        };
        let parts =
            ranges.iter().map(part).collect::<Option<_>>().ok_or_else(|| Error::damaged("a reply fell short"))?;
        Ok((parts, pieces.into_iter().find(|piece| piece.range() == (0..file.size)).map(|piece| piece.bytes)))
    }

    /// Adds to `pieces` what the cache has of the ranges, and gives the downloads that will bring the rest.
    fn claim(
        &self,
        file: &FileKey,
        ranges: &[Range<u64>],
        shelved: Option<Arc<Shelved>>,
        pieces: &mut Vec<Piece>,
    ) -> Vec<Pending> {
        let ignores_ranges = self.host(&file.url).ignores_ranges.load(Ordering::Relaxed);
        let (mut cache, mut missing, mut downloads) = (lock(&self.shared.cache), Vec::new(), Vec::new());
        let start = |cache: &mut Cache, range: Range<u64>, shelved: Option<Arc<Shelved>>| {
            let (transport, key, wanted) = (self.clone(), file.clone(), range.clone());
            // A task of its own keeps the bytes coming, and frees the connection, while the reader is busy or paused.
            let download = platform::spawn(async move { transport.fetch(&key, wanted, shelved).await }).shared();
            cache.expect(file, range, &download);
            download
        };
        for range in ranges.iter().filter(|range| !range.is_empty()) {
            if let Some(piece) = cache.get(file, range) {
                pieces.push(piece);
            } else if let Some(download) = cache.pending(file, range) {
                downloads.push(download);
            } else if let Some(range) = shelved.as_ref().and_then(|shelved| shelved.covering(range)) {
                downloads.push(start(&mut cache, range, shelved.clone()));
            } else {
                let is_small = file.size <= self.shared.options.whole_file_bytes;
                missing.push(if ignores_ranges && is_small { 0..file.size } else { range.clone() });
            }
        }
        downloads.extend(merge(missing).into_iter().map(|range| start(&mut cache, range, None)));
        downloads
    }

    async fn fetch(&self, file: &FileKey, range: Range<u64>, shelved: Option<Arc<Shelved>>) -> Result<Piece> {
        let (piece, validator) = if let Some(shelved) = shelved
            && let Some(piece) = shelved.take(file, &range).await
        {
            (piece, shelved.validator.clone())
        } else {
            let delivery = self.get(&file.url, Some(Wanted { range, size: file.size })).await?;
            self.shelve(file, delivery.stamp, &delivery.piece);
            (delivery.piece, delivery.validator)
        };
        if file.url.starts_with("http") {
            self.check_unchanged(file, &piece, validator).await?;
            lock(&self.shared.cache).insert(file, piece.clone());
        }
        Ok(piece)
    }

    /// A new ETag or date is no proof of a new file: some hosts renew them all with each upload.
    /// So then the first bytes that were read, which hold the footer, are read again.
    async fn check_unchanged(&self, file: &FileKey, piece: &Piece, validator: Option<String>) -> Result<()> {
        let digest = |bytes: &[u8]| BuildHasherDefault::<DefaultHasher>::default().hash_one(bytes);
        let first = || {
            let range = piece.range();
            let tail = range.end.saturating_sub(MAX_GAP).max(range.start)..range.end;
            Witness {
                validator: validator.clone(),
                digest: digest(&piece.slice(&tail).unwrap_or_default()),
                range: tail,
            }
        };
        let witness = lock(&self.shared.cache).witness(file).get_or_insert_with(first).clone();
        if witness.validator == validator {
            return Ok(());
        }
        let again = self.get(&file.url, Some(Wanted { range: witness.range.clone(), size: file.size })).await?.piece;
        if again.slice(&witness.range).map(|bytes| digest(&bytes)) != Some(witness.digest) {
            return Err(Error::damaged(format!(
                "{} was replaced while it was being read",
                location::display(&file.url)
            ))
            .hint("Open the lake again. A lake's data files must never change; only its catalog may."));
        }
        let mut cache = lock(&self.shared.cache);
        cache.remove_within(file, &(0..file.size));
        *cache.witness(file) = Some(Witness { validator, ..witness });
        Ok(())
    }
}

fn merge(mut ranges: Vec<Range<u64>>) -> Vec<Range<u64>> {
    ranges.sort_unstable_by_key(|range| range.start);
    ranges.dedup_by(|next, last| {
        let is_near = next.start <= last.end.saturating_add(MAX_GAP);
        let joins = next.end <= last.end || (is_near && next.end - last.start <= MAX_MERGED);
        if joins {
            last.end = last.end.max(next.end);
        }
        joins
    });
    ranges
}
