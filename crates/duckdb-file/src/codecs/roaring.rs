//! DuckDB's own kind of Roaring bitmap. Each container of 2,048 bits is plain, a list of positions, or runs of zeros.

use super::unpack;
use crate::blocks::VECTOR_ROWS;
use crate::error::{MALFORMED, Result};
use crate::serial::Reader;

/// The count that marks a plain container.
const PLAIN: usize = 249;
/// From this many positions on, each takes one byte and not two.
const MANY: usize = 8;

pub fn bits(mut segment: Reader, rows: usize) -> Result<Vec<bool>> {
    let index = segment.size(8)?;
    let mut index = segment.at(index)?;
    let kinds = unpack(&mut index, rows.div_ceil(VECTOR_ROWS), 2)?;
    let has_runs = |kind: u128| kind & 2 != 0;
    let mut run_counts = unpack(&mut index, kinds.iter().filter(|kind| has_runs(**kind)).count(), 7)?.into_iter();
    let (mut data, mut out) = (segment.clone(), Vec::new());
    for kind in kinds {
        let count = if has_runs(kind) { 2 * run_counts.next().unwrap_or(0) as usize } else { index.size(1)? };
        let is_plain = count == PLAIN;
        let alignment = match count {
            PLAIN => 8,
            MANY.. => 1,
            _ if has_runs(kind) => 4,
            _ => 2,
        };
        data = segment.at((segment.rest().len() - data.rest().len()).next_multiple_of(alignment))?;
        let length = VECTOR_ROWS.min(rows - out.len());
        if is_plain {
            out.append(&mut super::bits(data.slice(length.div_ceil(8))?, length)?);
            continue;
        }
        let lists_ones = kind == 0;
        let (positions, mut container) = (positions(&mut data, count)?, [!lists_ones; VECTOR_ROWS]);
        if has_runs(kind) {
            for &[start, other] in positions.as_chunks().0 {
                let end = if count < MANY { start + 1 + other } else { other };
                container.get_mut(start..end.min(VECTOR_ROWS)).ok_or(MALFORMED)?.fill(false);
            }
        } else {
            for position in positions {
                *container.get_mut(position).ok_or(MALFORMED)? = lists_ones;
            }
        }
        out.extend_from_slice(&container[..length]);
    }
    Ok(out)
}

/// Many positions are stored as how many fall in each eighth of the container, and then the low byte of each.
fn positions(data: &mut Reader, count: usize) -> Result<Vec<usize>> {
    if count < MANY {
        return (0..count).map(|_| data.size(2)).collect();
    }
    let eighths = data.slice(8)?.iter().enumerate();
    let mut bases = eighths.flat_map(|(eighth, count)| std::iter::repeat_n(eighth * 256, (*count).into()));
    (0..count).map(|_| Ok(bases.next().unwrap_or(VECTOR_ROWS) + data.size(1)?)).collect()
}
