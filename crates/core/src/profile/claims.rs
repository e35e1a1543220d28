//! What the catalog says of one column in one file, as far as it can be believed.

use crate::catalog::DataFile;
use crate::prune::{Condition, History, Test};
use crate::{Column, Type, Value};

/// It covers every row that was written to the file, deleted or not.
pub(super) struct Claim {
    pub min: Option<Value>,
    pub max: Option<Value>,
    pub nulls: Option<u64>,
    pub has_values: bool,
    /// Whether the bounds are values that were written. Text is cut short, and floats leave NaN out.
    pub is_tight: bool,
}

impl Claim {
    pub fn new(history: &History, column: &Column, file: &DataFile) -> Self {
        let (ty, condition) = (&column.ty, Condition { path: vec![column.clone()], test: Test::IsNull });
        let bounds = history.bounds(&condition, file);
        let known = history.statistics.get(&file.id).filter(|_| !ty.is_nested() && *ty != Type::Variant);
        let is_as_written = !history.was_promoted && file.mapping_id.is_none();
        let [min, max] = match known {
            // Pruning widens these for a file of narrower floats, which this is not.
            Some(known) if ty.is_float() && is_as_written => {
                [&known.min, &known.max].map(|text| Value::parse(text.as_deref()?, ty).ok())
            }
            _ => [bounds.min, bounds.max],
        }
        .map(|bound| bound.filter(|bound| !matches!(bound, Value::Float(number) if number.is_nan())));
        let is_believed = |nulls: &u64| *nulls <= file.rows && (*nulls > 0 || !bounds.may_be_null);
        Self {
            min,
            max,
            nulls: known.and_then(|known| known.nulls).filter(is_believed),
            has_values: bounds.may_have_value,
            is_tight: is_as_written && !ty.is_float() && *ty != Type::Varchar,
        }
    }
}
