//! Finds the groups of one integer key in an array, for as long as the keys lie close together.

use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, Int64Array};
use datafusion::arrow::buffer::{BooleanBuffer, NullBuffer};
use datafusion::arrow::compute::cast;
use datafusion::arrow::datatypes::DataType;
use datafusion::error::Result;
use datafusion::physical_plan::aggregates::group_values::GroupValues;

use super::grouping::{Keys, take_all};
use crate::sources::{bounds, numbers};

/// The keys may be spread over so many numbers in any case…
const MIN_SPAN: u64 = 1 << 14;
/// …or over so many for each group…
const SPAN_PER_GROUP: u64 = 16;
/// …up to this.
const MAX_SPAN: u64 = 1 << 27;

pub(super) struct Numbered {
    ty: DataType,
    /// Of the keys so far.
    bounds: (i64, i64),
    /// The groups are here while there is no `table`. Both number them in the order in which they first come.
    hashed: Box<dyn GroupValues>,
    table: Option<Table>,
}

struct Table {
    first: i64,
    /// For each number from `first` on, and then for NULL: one more than its group, or zero.
    slots: Vec<u32>,
    keys: Vec<i64>,
}

impl Table {
    /// It has some room on either side.
    fn around((low, high): (i64, i64)) -> Self {
        let margin = (high - low) / 4;
        let (first, last) = (low.saturating_sub(margin), high.saturating_add(margin));
        Self { first, slots: vec![0; (last - first) as usize + 2], keys: Vec::new() }
    }

    fn covers(&self, (low, high): (i64, i64)) -> bool {
        low >= self.first && high.abs_diff(self.first) < self.slots.len() as u64 - 1
    }

    fn find(&mut self, numbers: &[i64], nulls: Option<&NullBuffer>, groups: &mut Vec<usize>) {
        let (first, slots) = (self.first, &mut self.slots[..]);
        groups.clear();
        groups.extend(numbers.iter().map(|number| number.wrapping_sub(first) as usize));
        nulls.iter().for_each(|nulls| (!nulls.inner()).set_indices().for_each(|row| groups[row] = slots.len() - 1));
        // Without a branch, which would be a guess, many slots are fetched from memory at once.
        let mut count = self.keys.len();
        self.keys.resize(count + numbers.len(), 0);
        let keys = &mut self.keys[..];
        for (group, number) in groups.iter_mut().zip(numbers) {
            let slot = &mut slots[*group];
            let is_new = *slot == 0;
            keys[count] = *number;
            count += usize::from(is_new);
            *slot = std::hint::select_unpredictable(is_new, count as u32, *slot);
            *group = *slot as usize - 1;
        }
        self.keys.truncate(count);
    }
}

impl Numbered {
    pub fn new(hashed: Box<dyn GroupValues>, ty: DataType) -> Self {
        Self { ty, bounds: (i64::MAX, i64::MIN), hashed, table: None }
    }
}

impl Keys for Numbered {
    fn find(&mut self, columns: &[ArrayRef], groups: &mut Vec<usize>) -> Result<()> {
        let keys = numbers(&columns[0])?;
        let (low, high) = bounds(&keys);
        self.bounds = (self.bounds.0.min(low), self.bounds.1.max(high));
        let most = (self.len() as u64 * SPAN_PER_GROUP).clamp(MIN_SPAN, MAX_SPAN);
        let is_dense = self.bounds.1.abs_diff(self.bounds.0) < most;
        if self.table.as_ref().map_or(is_dense, |table| !table.covers(self.bounds)) {
            let known = self.take()?.remove(0);
            self.table = is_dense.then(|| Table::around(self.bounds));
            match &mut self.table {
                Some(table) => table.find(&numbers(&known)?, known.nulls(), groups),
                None => self.hashed.intern(&[known], groups)?,
            }
        }
        match &mut self.table {
            Some(table) => table.find(&keys, columns[0].nulls(), groups),
            None => self.hashed.intern(columns, groups)?,
        }
        Ok(())
    }

    fn len(&self) -> usize {
        self.table.as_ref().map_or(self.hashed.len(), |table| table.keys.len())
    }

    fn bytes(&self) -> usize {
        self.hashed.size() + self.table.as_ref().map_or(0, |table| table.slots.len() * 4 + table.keys.capacity() * 8)
    }

    fn take(&mut self) -> Result<Vec<ArrayRef>> {
        let Some(Table { slots, keys, .. }) = self.table.take() else { return take_all(&mut *self.hashed) };
        let null = (slots[slots.len() - 1] as usize).checked_sub(1);
        let nulls = null.map(|null| BooleanBuffer::collect_bool(keys.len(), |group| group != null).into());
        Ok(vec![cast(&(Arc::new(Int64Array::new(keys.into(), nulls)) as ArrayRef), &self.ty)?])
    }
}
