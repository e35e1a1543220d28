//! What a table is like: its columns and files by the catalog's word, and a column's values by reading them.

mod bins;
mod claims;
mod distribution;
mod files;
mod summary;

pub use distribution::{Bin, Distribution};
pub use files::{Fate, FileProfile, files};
pub use summary::{Extreme, Summary, summaries};

use crate::{Type, Value};

/// Whether a value has a place on an axis: a number or a time, and neither infinite nor NaN.
fn is_on_axis(value: &Value, ty: &Type) -> bool {
    match value {
        Value::Float(number) => number.is_finite(),
        Value::Integer(_) => {
            ty.infinity().is_none_or(|infinity| value.as_i64().is_some_and(|ticks| ticks.saturating_abs() < infinity))
        }
        _ => false,
    }
}
