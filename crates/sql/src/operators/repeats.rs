//! Where a batch has few different keys, looks up only the first row with each. The others are told by their bytes,
//! which for text are those of its view: text from a dictionary is never read.

use datafusion::arrow::array::{Array, ArrayData, ArrayRef, UInt32Array};
use datafusion::arrow::compute::take_arrays;
use datafusion::arrow::datatypes::DataType;
use datafusion::error::Result;
use datafusion::physical_plan::aggregates::group_values::GroupValues;

use super::grouping::{Keys, take_all};

const SLOT_BITS: u32 = 13;
const MIN_ROWS: usize = 512;
/// After a batch with too many different keys, so many more are looked up row by row.
const RESTING_BATCHES: usize = 31;

pub(super) struct Repeats {
    hashed: Box<dyn GroupValues>,
    rest: usize,
}

impl Repeats {
    pub fn new(hashed: Box<dyn GroupValues>) -> Self {
        Self { hashed, rest: 0 }
    }
}

impl Keys for Repeats {
    fn find(&mut self, columns: &[ArrayRef], groups: &mut Vec<usize>) -> Result<()> {
        let rows = columns[0].len();
        self.rest = self.rest.saturating_sub(1);
        let Some(models) = (self.rest == 0 && rows >= MIN_ROWS).then(|| models(columns, rows)).flatten() else {
            return self.hashed.intern(columns, groups);
        };
        let firsts = (0..).zip(&models).filter(|(row, model)| row == *model).map(|(row, _)| row);
        let (firsts, mut found) = (UInt32Array::from(Vec::from_iter(firsts)), Vec::new());
        if firsts.len() > rows / 4 {
            self.rest = RESTING_BATCHES + 1;
        }
        self.hashed.intern(&take_arrays(columns, &firsts, None)?, &mut found)?;
        let mut by_row = vec![0; rows];
        firsts.values().iter().zip(found).for_each(|(row, group)| by_row[*row as usize] = group);
        groups.clear();
        groups.extend(models.iter().map(|model| by_row[*model as usize]));
        Ok(())
    }

    fn len(&self) -> usize {
        self.hashed.len()
    }

    fn bytes(&self) -> usize {
        self.hashed.size()
    }

    fn take(&mut self) -> Result<Vec<ArrayRef>> {
        take_all(&mut *self.hashed)
    }
}

/// For each row, one with the same key that is its own model. `None` for keys that are not of a usual width.
fn models(columns: &[ArrayRef], rows: usize) -> Option<Vec<u32>> {
    let columns: Vec<ArrayData> = columns.iter().map(Array::to_data).collect();
    let columns = columns.iter().map(Cells::of).collect::<Option<Vec<_>>>()?;
    let mut models = vec![0; rows];
    columns.iter().for_each(|column| (column.mix)(column.bytes, &mut models));
    // Backwards, so that each slot ends with its first row.
    let mut slots = [0; 1 << SLOT_BITS];
    let slot = |hash: u32| (hash >> (32 - SLOT_BITS)) as usize;
    models.iter().enumerate().rev().for_each(|(row, hash)| slots[slot(*hash)] = row as u32);
    models.iter_mut().for_each(|model| *model = slots[slot(*model)]);
    for column in columns {
        (column.verify)(column.bytes, &mut models);
        if let Some(nulls) = column.data.nulls() {
            let differ = |(row, model): &(usize, &mut u32)| nulls.is_null(*row) != nulls.is_null(**model as usize);
            models.iter_mut().enumerate().filter(differ).for_each(|(row, model)| *model = row as u32);
        }
    }
    Some(models)
}

/// A column's values as bytes, with the loops for their width.
struct Cells<'a> {
    data: &'a ArrayData,
    bytes: &'a [u8],
    mix: fn(&[u8], &mut [u32]),
    verify: fn(&[u8], &mut [u32]),
}

impl<'a> Cells<'a> {
    fn of(data: &'a ArrayData) -> Option<Self> {
        let width = if *data.data_type() == DataType::Utf8View { 16 } else { data.data_type().primitive_width()? };
        let bytes = &data.buffers()[0][data.offset() * width..];
        match width {
            4 => Some(Self { data, bytes, mix: mix::<4>, verify: verify::<4> }),
            8 => Some(Self { data, bytes, mix: mix::<8>, verify: verify::<8> }),
            16 => Some(Self { data, bytes, mix: mix::<16>, verify: verify::<16> }),
            _ => None,
        }
    }
}

#[inline(always)]
fn widened<const WIDTH: usize>(cell: &[u8; WIDTH]) -> u128 {
    let mut bytes = [0; 16];
    bytes[..WIDTH].copy_from_slice(cell);
    u128::from_le_bytes(bytes)
}

fn mix<const WIDTH: usize>(bytes: &[u8], hashes: &mut [u32]) {
    for (hash, cell) in hashes.iter_mut().zip(bytes.as_chunks::<WIDTH>().0) {
        let (low, high) = (widened(cell) as u64, (widened(cell) >> 64) as u64);
        let word = (low ^ high.rotate_left(23)).wrapping_add(u64::from(*hash) << 7);
        *hash = (word.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as u32;
    }
}

/// A row that differs from its model becomes its own.
fn verify<const WIDTH: usize>(bytes: &[u8], models: &mut [u32]) {
    let cells = bytes.as_chunks::<WIDTH>().0;
    for (row, (model, cell)) in models.iter_mut().zip(cells).enumerate() {
        if widened(cell) != widened(&cells[*model as usize]) {
            *model = row as u32;
        }
    }
}
