//! ALP, which stores floats as decimals, and its variant for those that are none. Both list the exceptions.

use super::{groups, integers, unpack};
use crate::error::{MALFORMED, Result, ensure};
use crate::serial::Reader;

const GROUP_ROWS: usize = 1024;

pub fn alp(segment: Reader, rows: usize, width: usize) -> Result<Vec<u128>> {
    let mut out = Vec::new();
    for (rows, pointer) in groups(&segment, segment.clone().size(4)?, rows, GROUP_ROWS)? {
        let mut group = segment.at(pointer)?;
        let exponent = group.size(1)?;
        if exponent == 0xff {
            out.append(&mut integers::uncompressed(group, rows, width)?);
            continue;
        }
        let (factor, exceptions, base, bits) = (group.size(1)?, group.size(2)?, group.u64()?, group.size(1)?);
        ensure(factor <= exponent && exponent <= 18)?;
        let [up, down] = [factor, exponent].map(|power| 10i64.pow(power as u32));
        let mut values = unpack(&mut group, rows, bits)?;
        for value in &mut values {
            // Exactly the writer's operations, in its order and precision: it checked that they give the value back.
            let digits = (*value as u64).wrapping_add(base) as i64;
            *value = match width {
                4 => (digits as f32 * up as f32 * (1.0 / down as f32)).to_bits().into(),
                _ => (digits as f64 * up as f64 * (1.0 / down as f64)).to_bits().into(),
            };
        }
        patch(group, &mut values, exceptions, width)?;
        out.append(&mut values);
    }
    Ok(out)
}

/// The high bits of each value come from a small dictionary, and the low bits are packed.
pub fn alp_rd(segment: Reader, rows: usize, width: usize) -> Result<Vec<u128>> {
    let (mut head, mut out) = (segment.clone(), Vec::new());
    let (end, low_bits, code_bits, entries) = (head.size(4)?, head.size(1)?, head.size(1)?, head.size(1)?);
    ensure(low_bits <= 64)?;
    let dictionary = integers::uncompressed(head, entries, 2)?;
    for (rows, pointer) in groups(&segment, end, rows, GROUP_ROWS)? {
        let mut group = segment.at(pointer)?;
        let exceptions = group.size(2)?;
        if exceptions == 0xffff {
            out.append(&mut integers::uncompressed(group, rows, width)?);
            continue;
        }
        let (mut high, low) = (unpack(&mut group, rows, code_bits)?, unpack(&mut group, rows, low_bits)?);
        // An exception's code may be past the dictionary's end.
        high.iter_mut().for_each(|code| *code = dictionary.get(*code as usize).copied().unwrap_or(0));
        patch(group, &mut high, exceptions, 2)?;
        out.extend(high.into_iter().zip(low).map(|(high, low)| high << low_bits | low));
    }
    Ok(out)
}

/// Puts in the exceptions: all their values, then all their positions.
fn patch(mut exceptions: Reader, values: &mut [u128], count: usize, width: usize) -> Result<()> {
    ensure(count <= values.len())?;
    let mut positions = exceptions.at(count * width)?;
    for _ in 0..count {
        *values.get_mut(positions.size(2)?).ok_or(MALFORMED)? = exceptions.fixed(width)?;
    }
    Ok(())
}
