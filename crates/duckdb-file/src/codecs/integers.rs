//! Codecs for values of any fixed width. Arithmetic wraps, and bits above the width are dropped afterwards.

use super::{groups, unpack};
use crate::blocks::VECTOR_ROWS;
use crate::error::{MALFORMED, Result};
use crate::serial::Reader;

pub fn uncompressed(mut segment: Reader, rows: usize, width: usize) -> Result<Vec<u128>> {
    (0..rows).map(|_| segment.fixed(width)).collect()
}

/// The values of the runs, and apart from them their lengths.
pub fn run_lengths(segment: Reader, rows: usize, width: usize) -> Result<Vec<u128>> {
    let (mut values, mut out) = (segment.clone(), Vec::new());
    let mut lengths = segment.at(values.size(8)?)?;
    while out.len() < rows {
        out.resize(rows.min(out.len() + lengths.size(2)?), values.fixed(width)?);
    }
    Ok(out)
}

/// Each group is a constant, an even progression, or packed differences from a base or from the value before.
pub fn bit_packed(segment: Reader, rows: usize, width: usize) -> Result<Vec<u128>> {
    let mut out = Vec::new();
    for (rows, pointer) in groups(&segment, segment.clone().size(8)?, rows, VECTOR_ROWS)? {
        let mut group = segment.at(pointer & 0xff_ffff)?;
        let base = group.fixed(width)?;
        match pointer >> 24 {
            2 => out.resize(out.len() + rows, base),
            3 => {
                let step = group.fixed(width)?;
                out.extend((0..rows as u128).map(|row| base.wrapping_add(step.wrapping_mul(row))));
            }
            mode @ (4 | 5) => {
                let (bits, is_delta) = (group.fixed(width)? as u8, mode == 4);
                let mut previous = if is_delta { group.fixed(width)? } else { 0 };
                for packed in unpack(&mut group, rows, bits.into())? {
                    let value = packed.wrapping_add(base).wrapping_add(previous);
                    previous = if is_delta { value } else { 0 };
                    out.push(value);
                }
            }
            _ => return Err(MALFORMED),
        }
    }
    Ok(out)
}
