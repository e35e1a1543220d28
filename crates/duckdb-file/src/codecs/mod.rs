//! DuckDB's compression methods. Each turns the bytes of a segment into its values.

mod floats;
mod integers;
mod roaring;
mod strings;

use crate::Layout;
use crate::blocks::{Blocks, WHOLE};
use crate::error::{MALFORMED, Result, SHORT, ensure, unsupported};
use crate::serial::Reader;
use crate::vector::Value;

const UNCOMPRESSED: u64 = 1;
const CONSTANT: u64 = 2;
const RLE: u64 = 3;
const DICTIONARY: u64 = 4;
const BIT_PACKING: u64 = 6;
const FSST: u64 = 7;
const CHIMP: u64 = 8;
const PATAS: u64 = 9;
const ALP: u64 = 10;
const ALP_RD: u64 = 11;
const ZSTD: u64 = 12;
const ROARING: u64 = 13;
/// The values say themselves which are NULL.
const EMPTY: u64 = 14;
const DICT_FSST: u64 = 15;

/// Some rows of a column, compressed together.
pub(crate) struct Segment {
    pub rows: usize,
    pub block: Option<u64>,
    pub offset: usize,
    /// Recorded since DuckDB 2.0.
    pub size: Option<usize>,
    pub method: u64,
    pub constant: u128,
    /// The blocks that hold its long strings.
    pub overflow: Vec<u64>,
}

impl Segment {
    /// How far into its block it probably reaches. Too low a guess costs a round trip.
    pub fn guess_end(&self) -> usize {
        self.offset + self.size.unwrap_or(self.rows.min(1 << 18) * 32) + 8192
    }

    /// Decodes from what there is of the block. If that fails, the fault may be that there is more.
    fn read<T>(&self, blocks: &Blocks, decode: impl FnOnce(Reader) -> Result<T>) -> Result<T> {
        let id = self.block.ok_or(MALFORMED)?;
        let outcome = Reader::over(blocks.get(id, self.guess_end())?).at(self.offset).and_then(decode);
        outcome.map_err(|error| blocks.get(id, WHOLE).err().unwrap_or(error))
    }

    fn refuse<T>(&self) -> Result<T> {
        match self.method {
            CHIMP => unsupported("the compression method", &"Chimp"),
            PATAS => unsupported("the compression method", &"Patas"),
            other => unsupported("the compression method number", &other),
        }
    }
}

/// Adds a segment's values to `out`. What stands under a NULL is arbitrary.
pub(crate) fn decode(segment: &Segment, layout: Layout, blocks: &Blocks, out: &mut Vec<Value>) -> Result<()> {
    let (rows, width, end) = (segment.rows, layout.width(), out.len() + segment.rows);
    if layout == Layout::Bytes {
        let decode = match segment.method {
            UNCOMPRESSED => strings::uncompressed,
            DICTIONARY => strings::dictionary,
            FSST => strings::fsst,
            DICT_FSST => strings::dict_fsst,
            ZSTD => strings::zstd,
            _ => return segment.refuse(),
        };
        out.append(&mut segment.read(blocks, |bytes| decode(bytes, rows, blocks))?);
    } else if segment.method == CONSTANT {
        out.resize(end, layout.value(segment.constant));
    } else {
        let decode = match (segment.method, layout) {
            (UNCOMPRESSED, _) => integers::uncompressed,
            (RLE, _) => integers::run_lengths,
            (BIT_PACKING, _) => integers::bit_packed,
            (ALP, Layout::Float(_)) => floats::alp,
            (ALP_RD, Layout::Float(_)) => floats::alp_rd,
            (ROARING, _) => {
                |bytes: Reader, rows, _| Ok(roaring::bits(bytes, rows)?.into_iter().map(Into::into).collect())
            }
            _ => return segment.refuse(),
        };
        let numbers = segment.read(blocks, |bytes| decode(bytes, rows, width))?;
        out.extend(numbers.into_iter().map(|bits| layout.value(bits)));
    }
    ensure(out.len() == end)
}

/// Applies a segment of a column's mask of NULLs.
pub(crate) fn clear_nulls(segment: &Segment, blocks: &Blocks, valid: &mut [bool]) -> Result<()> {
    let mask = match segment.method {
        EMPTY => return Ok(()),
        CONSTANT => vec![segment.constant != 0; segment.rows],
        UNCOMPRESSED => segment.read(blocks, |bytes| bits(bytes.rest(), segment.rows))?,
        ROARING => segment.read(blocks, |bytes| roaring::bits(bytes, segment.rows))?,
        _ => return segment.refuse(),
    };
    valid.iter_mut().zip(mask).for_each(|(valid, bit)| *valid &= bit);
    Ok(())
}

pub(crate) fn bits(bytes: &[u8], count: usize) -> Result<Vec<bool>> {
    (0..count).map(|i| Ok(bytes.get(i / 8).ok_or(SHORT)? >> (i % 8) & 1 != 0)).collect()
}

/// Numbers of `width` bits, lowest bit first. They are stored in groups of 32, so the last group is padded.
fn unpack(reader: &mut Reader, count: usize, width: usize) -> Result<Vec<u128>> {
    ensure(width <= 128)?;
    let bytes = reader.slice(count.div_ceil(32).checked_mul(4 * width).ok_or(MALFORMED)?)?;
    let number = |i: usize| {
        let (mut number, mut done) = (0, 0);
        while done < width {
            let bit = i * width + done;
            let taken = (8 - bit % 8).min(width - done);
            number |= u128::from(bytes[bit / 8] >> (bit % 8) & u8::MAX >> (8 - taken)) << done;
            done += taken;
        }
        number
    };
    Ok((0..count).map(number).collect())
}

/// The groups of a segment, each with its number of rows and a 4-byte pointer. The pointers run backwards from `end`.
fn groups(segment: &Reader, end: usize, rows: usize, group_rows: usize) -> Result<Vec<(usize, usize)>> {
    let group = |i: usize| {
        let pointer = segment.at(end.checked_sub(4 * (i + 1)).ok_or(MALFORMED)?)?.size(4)?;
        Ok((group_rows.min(rows - i * group_rows), pointer))
    };
    (0..rows.div_ceil(group_rows)).map(group).collect()
}
