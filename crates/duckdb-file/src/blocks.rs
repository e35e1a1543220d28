//! The file's three headers and its blocks, each under a checksum.
//!
//! Most blocks hold a few hundred bytes and then zeros, which add nothing to a checksum. So the start of a block can be
//! verified without the rest, and only that is asked for. Nothing is ever assumed about the rest.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use bytes::Bytes;

use crate::error::{Error, Result, ensure, unsupported};
use crate::serial::Reader;

const HEADER_BYTES: usize = 4096;
const CHECKSUM_BYTES: usize = 8;
/// The headers, and the checksum of the first block. Every checkpoint changes them.
pub const HEAD_BYTES: usize = 3 * HEADER_BYTES + CHECKSUM_BYTES;
/// Rows are grouped by this many, for deletes and in several codecs.
pub(crate) const VECTOR_ROWS: usize = 2048;
pub(crate) const WHOLE: usize = usize::MAX;
const ENDS_EARLY: Error = Error::Damaged("the file is cut short");
pub(crate) const MISMATCH: Error = Error::Damaged("a checksum does not match");

pub fn is_duckdb(start: &[u8]) -> bool {
    start.get(8..12) == Some(b"DUCK")
}

pub(crate) fn checksum(bytes: &[u8]) -> u64 {
    const M: u64 = 0xc6a4_a793_5bd1_e995;
    let (words, rest) = bytes.as_chunks();
    let sum = words.iter().fold(5381, |sum, word| sum ^ u64::from_le_bytes(*word).wrapping_mul(0xbf58_476d_1ce4_e5b9));
    if rest.is_empty() {
        return sum;
    }
    // MurmurHash64A, for less than a word.
    let tail = rest.iter().rfold(0, |tail, byte| tail << 8 | u64::from(*byte));
    let hash = (0xe17a_1465 ^ (rest.len() as u64).wrapping_mul(M) ^ tail).wrapping_mul(M);
    let hash = (hash ^ hash >> 47).wrapping_mul(M);
    sum ^ hash ^ hash >> 47
}

/// What follows a checksum, if it matches.
fn verified(block: &[u8]) -> Option<&[u8]> {
    block.split_first_chunk().filter(|(sum, rest)| u64::from_le_bytes(**sum) == checksum(rest)).map(|(_, rest)| rest)
}

pub(crate) struct Header {
    /// Random since DuckDB 1.4, and zero before.
    pub identity: u128,
    /// How many checkpoints there have been.
    pub iteration: u64,
    /// Where the list of tables, views and the rest begins.
    pub root: u64,
    block_bytes: usize,
}

impl Header {
    fn read(start: &[u8]) -> Result<Self> {
        let header = |i: usize| {
            let bytes = start.get(i * HEADER_BYTES..(i + 1) * HEADER_BYTES).ok_or(ENDS_EARLY)?;
            verified(bytes).map(Reader::over).ok_or(MISMATCH)
        };
        ensure(is_duckdb(start))?;
        let mut main = header(0)?.at(4)?;
        let version = main.u64()?;
        // From DuckDB 2.0 on this is 999, and the version is in the other headers.
        if !matches!(version, 64..=69 | 999) {
            return unsupported("storage version", &version);
        }
        if main.u64()? & 1 != 0 {
            return Err(Error::Unsupported("encryption".into()));
        }
        // The two take turns. If either is damaged, there is no telling which was the newer.
        let (mut first, mut second) = (header(1)?, header(2)?);
        let (iteration, mut newer) = match (first.u64()?, second.u64()?) {
            (one, other) if one > other => (one, first),
            (_, other) => (other, second),
        };
        let [root, _free_list, _blocks, block_bytes, vector_rows, version] = newer.u64s()?;
        if !matches!(version, 0..=7 | 64 | 69) {
            return unsupported("storage version", &version);
        }
        if ![0, VECTOR_ROWS as u64].contains(&vector_rows) {
            return unsupported("the vector size", &vector_rows);
        }
        let block_bytes = if block_bytes == 0 { 1 << 18 } else { block_bytes };
        ensure(block_bytes.is_power_of_two() && (1 << 14..=1 << 18).contains(&block_bytes))?;
        Ok(Self { identity: main.at(96)?.fixed(16)?, iteration, root, block_bytes: block_bytes as usize })
    }
}

pub(crate) struct Blocks {
    pub header: Header,
    size: u64,
    start: Bytes,
    /// Blocks past `start`, or the starts of them.
    fetched: BTreeMap<u64, Bytes>,
    checked: RefCell<BTreeSet<u64>>,
    /// How much of each missing block to ask for.
    lacking: RefCell<BTreeMap<u64, usize>>,
    allowance: u64,
    spent: Cell<u64>,
}

impl Blocks {
    pub fn new(start: Bytes, size: u64) -> Result<Self> {
        let (header, spent, (fetched, checked, lacking)) = (Header::read(&start)?, Cell::new(0), Default::default());
        Ok(Self { header, size, start, fetched, checked, lacking, allowance: 0, spent })
    }

    /// A few bytes can describe billions of rows, or a chain without end. So work and memory are paid for.
    pub fn allow_for(&mut self, log_bytes: usize) {
        self.allowance = (self.size.saturating_add(log_bytes as u64).min(15 << 20) + (1 << 20)) * 64;
    }

    pub fn spend(&self, bytes: usize) -> Result<()> {
        self.spent.set(self.spent.get().saturating_add(bytes as u64));
        if self.spent.get() > self.allowance { Err(Error::TooLarge(self.allowance)) } else { Ok(()) }
    }

    /// The room in a block.
    pub fn payload_bytes(&self) -> usize {
        self.header.block_bytes - CHECKSUM_BYTES
    }

    fn range(&self, id: u64, length: usize) -> Range<u64> {
        let block_bytes = self.header.block_bytes;
        let start = id.saturating_mul(block_bytes as u64).saturating_add(3 * HEADER_BYTES as u64);
        start..start.saturating_add(length.min(block_bytes) as u64)
    }

    /// A block without its checksum: all of it, or a verified start. If there is neither, about `guess` bytes are asked for.
    pub fn get(&self, id: u64, guess: usize) -> Result<&[u8]> {
        let range = self.range(id, WHOLE);
        if range.end > self.size {
            return Err(ENDS_EARLY);
        }
        let bytes = match self.fetched.get(&id) {
            _ if range.end <= self.start.len() as u64 => &self.start[range.start as usize..range.end as usize],
            Some(bytes) if guess != WHOLE || bytes.len() == self.header.block_bytes => bytes,
            _ => return Err(self.lack(id, guess)),
        };
        if !self.checked.borrow().contains(&id) {
            self.spend(bytes.len())?;
            if verified(bytes).is_none() {
                return Err(if bytes.len() < self.header.block_bytes { self.lack(id, WHOLE) } else { MISMATCH });
            }
            self.checked.borrow_mut().insert(id);
        }
        Ok(&bytes[CHECKSUM_BYTES..])
    }

    /// The error stands only until the block has come.
    fn lack(&self, id: u64, guess: usize) -> Error {
        let mut lacking = self.lacking.borrow_mut();
        let length = lacking.entry(id).or_default();
        *length = guess.min(self.header.block_bytes).next_multiple_of(HEADER_BYTES).max(*length);
        ENDS_EARLY
    }

    pub fn take_lacking(&mut self) -> Vec<Range<u64>> {
        self.lacking.take().into_iter().map(|(id, length)| self.range(id, length)).collect()
    }

    pub fn add(&mut self, offset: u64, bytes: Bytes) {
        let id = offset.saturating_sub(3 * HEADER_BYTES as u64) / self.header.block_bytes as u64;
        self.checked.get_mut().remove(&id);
        self.fetched.insert(id, bytes);
    }
}
