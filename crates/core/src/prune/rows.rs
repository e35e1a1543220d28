//! Applies a predicate to decoded rows. This serves the grid's filters; SQL has an engine for it.

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrayRef};
use arrow_buffer::BooleanBuffer;
use arrow_schema::{DataType, TimeUnit};

use super::{Condition, Predicate, Test};
use crate::value::{compare_floats, with_integers};
use crate::{Column, Type, Value};

impl Predicate {
    /// The columns that [`Self::evaluate`] needs.
    pub(crate) fn columns(&self) -> Vec<Column> {
        let mut columns: Vec<Column> = self.conditions().iter().map(|condition| condition.path[0].clone()).collect();
        columns.sort_by_key(|column| column.id);
        columns.dedup_by_key(|column| column.id);
        columns
    }

    /// Whether [`Self::evaluate`] takes little time beside decoding.
    pub fn is_quick(&self) -> bool {
        let comparisons =
            self.conditions().into_iter().map(|condition| condition.candidates().map_or(1, <[Value]>::len));
        comparisons.sum::<usize>() <= 16
    }

    /// Which of `rows` rows match, given an array for each of `columns`.
    pub(crate) fn evaluate(&self, columns: &[Column], arrays: &[ArrayRef], rows: usize) -> BooleanBuffer {
        let (all, none) = (BooleanBuffer::new_set(rows), BooleanBuffer::new_unset(rows));
        self.fold(&all, &none, &mut |condition| {
            let (mut fields, mut arrays, mut present) = (columns, arrays, all.clone());
            let mut tested = None;
            for step in &condition.path {
                let Some(at) = fields.iter().position(|field| field.id == step.id) else { return none.clone() };
                let array = &arrays[at];
                if let Some(nulls) = array.logical_nulls() {
                    present &= nulls.inner();
                }
                if let (Type::Struct(inner), Some(array)) = (&fields[at].ty, array.as_struct_opt()) {
                    (fields, arrays) = (inner, array.columns());
                }
                tested = Some(array);
            }
            match (&condition.test, tested) {
                (Test::IsNull, _) => !&present,
                (Test::IsNotNull, _) | (_, None) => present,
                (_, Some(array)) => &present & &passes(condition, array),
            }
        })
    }
}

/// The answer for a NULL is whatever its slot happens to hold.
fn passes(condition: &Condition, array: &ArrayRef) -> BooleanBuffer {
    let (rows, ty) = (array.len(), &condition.field().ty);
    let text_passes = |text: &str| match &condition.test {
        Test::Compare(comparison, Value::Text(other)) => comparison.holds(text.cmp(other)),
        Test::In(values) => values.iter().any(|value| matches!(value, Value::Text(other) if other == text)),
        Test::StartsWith(prefix) => text.starts_with(prefix),
        Test::Contains(part) => super::lowered(text).contains(part),
        _ => false,
    };
    let one_by_one = || {
        BooleanBuffer::collect_bool(rows, |row| {
            let value = Value::of_array(array, row);
            match &condition.test {
                Test::Compare(comparison, other) => value.compare(other).is_some_and(|order| comparison.holds(order)),
                Test::In(others) => others.iter().any(|other| value.compare(other).is_some_and(|order| order.is_eq())),
                _ => text_passes(&value.to_text(ty)),
            }
        })
    };
    match (&condition.test, array.data_type()) {
        (_, DataType::Utf8View) => {
            let texts = array.as_string_view();
            BooleanBuffer::collect_bool(rows, |row| text_passes(texts.value(row)))
        }
        (Test::Compare(comparison, Value::Float(other)), DataType::Float64) => {
            let values = array.as_primitive::<Float64Type>().values();
            BooleanBuffer::collect_bool(rows, |row| comparison.holds(compare_floats(values[row], *other)))
        }
        (Test::Compare(comparison, Value::Integer(other)), data_type) => match other.to_i128() {
            Some(other) => with_integers!(data_type,
                T => compare_integers(array.as_primitive::<T>().values(), *comparison, other),
                _ => one_by_one(),
            ),
            None => one_by_one(),
        },
        _ => one_by_one(),
    }
}

fn compare_integers<N: Copy + Into<i128>>(values: &[N], comparison: super::Comparison, other: i128) -> BooleanBuffer {
    BooleanBuffer::collect_bool(values.len(), |row| comparison.holds(values[row].into().cmp(&other)))
}
