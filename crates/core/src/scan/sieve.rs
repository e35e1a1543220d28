//! Decodes the columns that a query tests before the others, so that those are decoded only where rows pass.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use arrow_array::ArrayRef;
use arrow_buffer::BooleanBuffer;
use roaring::RoaringBitmap;

use super::file::Segment;
use super::{Piece, Scan};
use crate::parquet_file::{Chunks, MIN_SKIP_ROWS};
use crate::{Column, Result};

/// A group is sifted in one go, so a larger one would keep the thread from everything else.
const MAX_SIFTED_ROWS: u64 = 1 << 20;
/// Skipping to a row takes as long as decoding so many.
const SKIP_COST: u32 = 64;
/// A sieve that has let too much pass is not tried on so many more groups.
const RESTING_GROUPS: usize = 3;

/// Given some columns and their length, says which rows may be needed, if it can tell.
type Test = dyn Fn(Vec<ArrayRef>, usize) -> Option<BooleanBuffer> + Send + Sync;

/// A test that a scan applies where that saves work. Its caller must still apply it to the rows that come.
pub struct Sieve {
    columns: Vec<usize>,
    test: Box<Test>,
    rest: AtomicUsize,
}

impl Sieve {
    /// `columns` are positions among those that the scan reads.
    pub fn new(columns: Vec<usize>, test: Box<Test>) -> Self {
        Self { columns, test, rest: AtomicUsize::new(0) }
    }

    /// `None` as soon as it looks as if skipping the other rows would save little.
    fn passing(&self, segment: &Segment, chunks: &Arc<Chunks>, all: &[Column]) -> Option<RoaringBitmap> {
        let rests = self.rest.try_update(Relaxed, Relaxed, |groups| groups.checked_sub(1)).is_ok();
        if rests || self.columns.len() >= all.len() || segment.rows.len() > MAX_SIFTED_ROWS {
            return None;
        }
        let columns: Vec<Column> = self.columns.iter().map(|at| all[*at].clone()).collect();
        let mut batches = segment.clone().decode(chunks, &columns).ok()?;
        batches.decoder.will_reread = true;
        let (mut passed, mut cost, mut seen) = (Vec::new(), 0, 0);
        for batch in batches {
            // What fails here fails again when the rows are decoded.
            let (positions, arrays) = batch.ok()?;
            seen += positions.len();
            for row in (self.test)(arrays, positions.len())?.set_indices() {
                let gap = passed.last().map(|last| positions[row] - last);
                cost += gap.filter(|gap| *gap <= MIN_SKIP_ROWS).unwrap_or(SKIP_COST) as usize;
                passed.push(positions[row]);
                if cost > seen / 2 {
                    self.rest.store(RESTING_GROUPS, Relaxed);
                    return None;
                }
            }
        }
        RoaringBitmap::from_sorted_iter(passed).ok()
    }
}

/// Fetches a segment. It is sifted when it is first iterated.
pub(super) async fn piece(segment: Segment, scan: Arc<Scan>, sieves: Arc<[Sieve]>) -> Result<Piece> {
    let chunks = segment.chunks(&scan.plan.request.columns).await?;
    let batches = std::iter::once(segment).flat_map(move |mut segment| {
        let columns = &scan.plan.request.columns;
        if let Some(rows) = sieves.iter().find_map(|sieve| sieve.passing(&segment, &chunks, columns)) {
            segment.rows = rows;
        }
        match segment.decode(&chunks, columns) {
            Ok(fetched) => fetched.into_batches(scan.plan.schema.clone()),
            Err(error) => Box::new(std::iter::once(Err(error))),
        }
    });
    Ok(Box::new(batches))
}
