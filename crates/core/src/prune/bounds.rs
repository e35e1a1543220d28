//! What is known of some values, and whether any of them could pass a test.

use std::cmp::Ordering;

use super::{Comparison, Test};
use crate::{Type, Value};

/// The bounds need not be values that occur. `None` is no bound.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Bounds {
    pub min: Option<Value>,
    pub max: Option<Value>,
    pub may_be_null: bool,
    pub may_have_value: bool,
    /// Writers leave NaN, which is the largest value, out of the bounds of floats.
    pub may_be_nan: bool,
}

impl Bounds {
    pub const UNKNOWN: Self = Self { min: None, max: None, may_be_null: true, may_have_value: true, may_be_nan: true };

    pub fn exactly(value: Value) -> Self {
        let is_null = value == Value::Null;
        Self {
            min: Some(value.clone()),
            max: Some(value),
            may_be_null: is_null,
            may_have_value: !is_null,
            may_be_nan: false,
        }
    }

    pub fn may_pass(&self, test: &Test, ty: &Type) -> bool {
        if ty.is_float() && self.may_be_nan && self.may_have_value {
            // A NaN in place of a bound tells nothing of the other values.
            let number =
                |bound: &Option<Value>| bound.clone().filter(|bound| !matches!(bound, Value::Float(x) if x.is_nan()));
            let numbers = Self { min: number(&self.min), max: number(&self.max), may_be_nan: false, ..*self };
            return numbers.may_pass(test, ty) || Self::exactly(Value::Float(f64::NAN)).may_pass(test, ty);
        }
        // Whether a bound is known to stand in that order to a value.
        let is = |bound: &Option<Value>, comparison: Comparison, value: &Value| {
            bound.as_ref().and_then(|bound| bound.compare(value)).is_some_and(|order| comparison.holds(order))
        };
        let may_equal = |value: &Value| !is(&self.min, Comparison::Gt, value) && !is(&self.max, Comparison::Lt, value);
        match test {
            Test::IsNull => self.may_be_null,
            _ if !self.may_have_value => false,
            Test::Compare(comparison, value) => match comparison {
                Comparison::Eq => may_equal(value),
                Comparison::Ne => !(is(&self.min, Comparison::Eq, value) && is(&self.max, Comparison::Eq, value)),
                Comparison::Lt => !is(&self.min, Comparison::Ge, value),
                Comparison::Le => !is(&self.min, Comparison::Gt, value),
                Comparison::Gt => !is(&self.max, Comparison::Le, value),
                Comparison::Ge => !is(&self.max, Comparison::Lt, value),
            },
            Test::In(values) => values.iter().any(may_equal),
            Test::StartsWith(prefix) if *ty == Type::Varchar => {
                let order = |bound: &Option<Value>| match bound {
                    Some(Value::Text(text)) if !text.starts_with(prefix) => text.cmp(prefix),
                    _ => Ordering::Equal,
                };
                order(&self.min).is_le() && order(&self.max).is_ge()
            }
            Test::IsNotNull | Test::StartsWith(_) | Test::Contains(_) => true,
        }
    }
}

impl Type {
    /// Whether recorded bounds can be held against what is read. Parquet rounds 128-bit integers,
    /// intervals and zoned times after their bounds are taken, and writers disagree on the order of the rest.
    pub(crate) fn has_usable_bounds(&self) -> bool {
        match self {
            Self::Integer { bits, .. } => *bits < 128,
            Self::Boolean | Self::Varchar | Self::Date | Self::Time(_) | Self::Timestamp(_) | Self::TimestampTz(_) => {
                true
            }
            _ => self.is_number(),
        }
    }
}
