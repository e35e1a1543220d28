//! Finds, for each row of one side of a diff, the row of the other side that it became.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use futures::TryStreamExt;

use super::columns::Keys;
use crate::scan::{Scan, integers};
use crate::{Error, Result, Value};

/// On each side. A row takes about 50 bytes while it is paired.
const MAX_ROWS: u64 = if usize::BITS > 32 { 100_000_000 } else { 20_000_000 };
/// No row has this address.
const ABSENT: i64 = i64::MIN;

/// A row's address at each snapshot.
#[derive(Clone, Copy)]
pub(super) struct Pair([i64; 2]);

impl Pair {
    pub fn address(self, side: usize) -> Option<i64> {
        Some(self.0[side]).filter(|address| *address != ABSENT)
    }
}

/// A row's identity, which is its id or a 128-bit hash of its key, and its address.
type Known = ([u64; 2], i64);

/// Gives the rows that are on both sides, those on the first alone, and those on the second alone.
/// Each scan has the keys' columns, the row id and the address.
pub(super) async fn pair(scans: [Option<Arc<Scan>>; 2], keys: &Keys, pause: &impl AsyncFn()) -> Result<[Vec<Pair>; 3]> {
    let (old, new) = futures::try_join!(identify(&scans[0], 0, keys, pause), identify(&scans[1], 1, keys, pause))?;
    let (mut old, mut new) = (old.into_iter().peekable(), new.into_iter().peekable());
    let mut pairs = [Vec::new(), Vec::new(), Vec::new()];
    while let Some(next) = [old.peek(), new.peek()].into_iter().flatten().map(|known| known.0).min() {
        let [old, new] = [old.next_if(|known| known.0 == next), new.next_if(|known| known.0 == next)];
        let kind = usize::from(new.is_none()) + 2 * usize::from(old.is_none());
        pairs[kind].push(Pair([old, new].map(|known| known.map_or(ABSENT, |known| known.1))));
    }
    // Hashes are in no order that means anything, so then the rows go as they are kept, with the inlined ones last.
    for (pairs, side) in pairs.iter_mut().zip([1, 0, 1]).filter(|_| !keys.columns.is_empty()) {
        pairs.sort_unstable_by_key(|pair| (pair.0[side] < 0, pair.0[side].unsigned_abs()));
    }
    Ok(pairs)
}

async fn identify(scan: &Option<Arc<Scan>>, side: usize, keys: &Keys, pause: &impl AsyncFn()) -> Result<Vec<Known>> {
    let Some(scan) = scan else { return Ok(Vec::new()) };
    let (mut batches, mut known, width) = (scan.batches(), Vec::<Known>::new(), keys.columns.len());
    while let Some(batch) = batches.try_next().await? {
        if (known.len() + batch.num_rows()) as u64 > MAX_ROWS {
            return Err(Error::unsupported(format!(
                "Over {} million rows were written between these snapshots",
                MAX_ROWS / 1_000_000
            ))
            .hint("Compare snapshots that are nearer each other."));
        }
        for (row, (id, address)) in
            integers(batch.column(width))?.iter().zip(integers(batch.column(width + 1))?).enumerate()
        {
            let values = keys
                .columns
                .iter()
                .zip(batch.columns())
                .map(|(key, array)| key.comparable(side, &Value::of_array(array, row)));
            known.push((if width == 0 { [0, *id as u64] } else { hash(&values.collect::<Vec<_>>()) }, *address));
        }
        pause().await;
    }
    known.sort_unstable();
    match known.windows(2).find(|rows| keys.must_be_unique && rows[0].0 == rows[1].0) {
        Some(rows) => Err(repeated_key(scan, rows[0].1, side, keys).await?),
        None => Ok(known),
    }
}

fn hash(key: &[Option<String>]) -> [u64; 2] {
    let mut hasher = DefaultHasher::new();
    key.hash(&mut hasher);
    let first = hasher.finish();
    hasher.write_u8(1);
    [first, hasher.finish()]
}

async fn repeated_key(scan: &Arc<Scan>, address: i64, side: usize, keys: &Keys) -> Result<Error> {
    let picked = scan.pick(&[address]).await?;
    let (batch, row) = picked.places[0];
    let parts = keys.columns.iter().zip(picked.batches[batch].columns()).map(|(key, array)| {
        format!(
            "{} = {}",
            key.name(),
            key.comparable(side, &Value::of_array(array, row)).unwrap_or_else(|| "NULL".into())
        )
    });
    let (key, version) = (parts.collect::<Vec<_>>().join(", "), scan.plan().request.table.version);
    Ok(Error::invalid(format!("Several rows of snapshot {version} have the key {key}"))
        .hint("Choose columns that tell every row apart."))
}
