//! The keys of one side of a join, in a form that rules out rows of the other side quickly.

use std::sync::{Arc, OnceLock};

use datafusion::arrow::array::{Array, ArrayRef};
use datafusion::arrow::buffer::{BooleanBuffer, ScalarBuffer};
use datafusion::arrow::datatypes::DataType;
use datafusion::common::hash_utils::{RandomState, create_hashes};
use datafusion::error::Result;
use lakeglass_core::Value;
use lakeglass_core::prune::{Comparison, Test};

/// Integers that lie within so many of each other get a bit each. Other keys share bits, by their hashes.
const MAX_EXACT_BITS: u64 = 1 << 25;
const HASHED_BITS_PER_KEY: usize = 16;
/// So few keys are held one by one against statistics, partitions and bloom filters.
const MAX_LISTED: usize = 16;

/// Empty until the join has read its side, and for good if that has too many rows.
pub(crate) type Keys = Arc<OnceLock<KeySet>>;

#[derive(Clone)]
pub(crate) struct KeyFilter {
    pub column: usize,
    pub keys: Keys,
    /// Whether it may be applied to some batches and not to others.
    pub is_optional: bool,
}

/// It may hold more keys than it was given, but never NULL.
#[derive(Debug)]
pub(crate) struct KeySet {
    bits: Vec<u64>,
    places: Places,
    /// Every key passes all of these.
    pub tests: Vec<Test>,
}

#[derive(Clone, Copy, Debug)]
enum Places {
    /// The bit at `count` stands for all numbers outside.
    Exact {
        first: i64,
        count: u64,
    },
    Hashed {
        shift: u32,
    },
}

impl Places {
    #[inline(always)]
    fn of(self, number: i64) -> usize {
        match self {
            Self::Exact { first, count } => (number.wrapping_sub(first) as u64).min(count) as usize,
            Self::Hashed { shift } => ((number as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> shift) as usize,
        }
    }
}

impl KeySet {
    /// Equal values of the other types need not have equal bytes.
    pub fn takes(ty: &DataType) -> bool {
        *ty == DataType::Utf8View || (ty.is_primitive() && !ty.is_floating() && !matches!(ty, DataType::Interval(_)))
    }

    pub fn new(arrays: &[ArrayRef]) -> Result<Self> {
        let mut keys: Vec<i64> = Vec::new();
        for array in arrays {
            match (array.nulls(), numbers(array)?) {
                (Some(nulls), numbers) => keys.extend(nulls.valid_indices().map(|row| numbers[row])),
                (None, numbers) => keys.extend_from_slice(&numbers),
            }
        }
        let (first, last) = bounds(&keys);
        let (places, size) = match last.abs_diff(first) {
            gap if gap < MAX_EXACT_BITS => (Places::Exact { first, count: gap + 1 }, gap as usize + 2),
            _ => {
                let size = (keys.len() * HASHED_BITS_PER_KEY).next_power_of_two().max(1 << 16);
                (Places::Hashed { shift: 64 - size.ilog2() }, size)
            }
        };
        let mut bits = vec![0; size.div_ceil(64)];
        keys.iter().map(|key| places.of(*key)).for_each(|place| bits[place / 64] |= 1 << (place % 64));

        let tests = if arrays.iter().map(Array::len).sum::<usize>() <= MAX_LISTED {
            let values = arrays.iter().flat_map(|array| (0..array.len()).map(|row| Value::of_array(array, row)));
            vec![Test::In(values.filter(|value| *value != Value::Null).collect())]
        } else if is_integer(arrays[0].data_type()) && first <= last {
            let bound = |comparison: Comparison, number: i64| Test::Compare(comparison, Value::integer(number));
            vec![bound(Comparison::Ge, first), bound(Comparison::Le, last)]
        } else {
            Vec::new()
        };
        Ok(Self { bits, places, tests })
    }

    pub fn may_hold(&self, array: &ArrayRef) -> Result<BooleanBuffer> {
        let (numbers, bits, places) = (numbers(array)?, &self.bits[..], self.places);
        let word = |numbers: &[i64]| {
            let places = numbers.iter().map(|number| places.of(*number));
            places.rev().fold(0u64, |word, place| word << 1 | bits[place / 64] >> (place % 64) & 1)
        };
        let held = BooleanBuffer::new(numbers.chunks(64).map(word).collect::<Vec<_>>().into(), 0, array.len());
        Ok(array.nulls().map_or_else(|| held.clone(), |nulls| &held & nulls.inner()))
    }
}

pub(crate) fn is_integer(ty: &DataType) -> bool {
    matches!(ty, DataType::Int32 | DataType::Date32 | DataType::Int64 | DataType::Timestamp(..))
}

/// The values themselves if they are integers, and else their hashes.
pub(crate) fn numbers(array: &ArrayRef) -> Result<ScalarBuffer<i64>> {
    let (data, rows) = (array.to_data(), array.len());
    Ok(match data.data_type().primitive_width().filter(|_| is_integer(data.data_type())) {
        Some(8) => ScalarBuffer::new(data.buffers()[0].clone(), data.offset(), rows),
        Some(_) => Vec::from_iter(data.buffer::<i32>(0)[..rows].iter().map(|number| i64::from(*number))).into(),
        None => {
            let mut hashes = vec![0; rows];
            create_hashes([array], &RandomState::default(), &mut hashes)?;
            ScalarBuffer::new(hashes.into(), 0, rows)
        }
    })
}

/// The least and the greatest. Of no numbers, they are the wrong way round.
pub(crate) fn bounds(numbers: &[i64]) -> (i64, i64) {
    numbers.iter().fold((i64::MAX, i64::MIN), |(low, high), number| (low.min(*number), high.max(*number)))
}
