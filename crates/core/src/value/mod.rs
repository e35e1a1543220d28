//! DuckLake's types, and single values of them: their text, their conversions, their place in Arrow.
//!
//! Bulk data stays in Arrow. Values serve statistics, inlined rows, display and the rare conversion.

mod arrays;
pub mod calendar;
mod convert;
mod display;
mod geometry;
mod json;
mod nested;
mod number;
mod parse;
mod time_format;
mod types;
pub(crate) mod variant;
mod widening;

use std::cmp::Ordering;

pub use arrays::{batch, build_array, build_batch, repeat_value};
pub(crate) use arrays::{map_array, raw_values, with_integers};
pub use arrow_buffer::i256;
pub use time_format::TimeFormat;
pub use types::{Column, MAX_NESTING, Type, quote_name};
pub(crate) use widening::widening;

/// A value, which means something only together with its [`Type`].
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Null,
    Boolean(bool),
    /// An integer, a decimal without its point, or the days or ticks of a date, time or timestamp.
    Integer(i256),
    Float(f64),
    /// Also a UUID in lower case, and JSON or a variant as JSON text.
    Text(String),
    /// Also a geometry, as WKB.
    Bytes(Vec<u8>),
    Interval {
        months: i32,
        days: i32,
        micros: i64,
    },
    List(Vec<Value>),
    Struct(Vec<Value>),
    Map(Vec<(Value, Value)>),
}

impl Value {
    pub fn integer(value: impl Into<i128>) -> Self {
        Self::Integer(i256::from_i128(value.into()))
    }

    pub fn as_i64(&self) -> Option<i64> {
        match self {
            Self::Integer(value) => value.to_i128()?.try_into().ok(),
            _ => None,
        }
    }

    /// DuckDB's order of two values of one type. NULL has none, but inside a nested value it is the largest.
    pub fn compare(&self, other: &Self) -> Option<Ordering> {
        Some(match (self, other) {
            (Self::Boolean(a), Self::Boolean(b)) => a.cmp(b),
            (Self::Integer(a), Self::Integer(b)) => a.cmp(b),
            (Self::Float(a), Self::Float(b)) => compare_floats(*a, *b),
            (Self::Text(a), Self::Text(b)) => a.cmp(b),
            (Self::Bytes(a), Self::Bytes(b)) => a.cmp(b),
            (Self::Interval { months, days, micros }, Self::Interval { months: m, days: d, micros: u }) => {
                calendar::evened(*months, *days, *micros).cmp(&calendar::evened(*m, *d, *u))
            }
            (Self::List(a), Self::List(b)) | (Self::Struct(a), Self::Struct(b)) => compare_each(a.iter(), b.iter()),
            (Self::Map(a), Self::Map(b)) => {
                let [a, b] = [a, b].map(|entries| entries.iter().flat_map(|(key, value)| [key, value]));
                compare_each(a, b)
            }
            _ => return None,
        })
    }

    /// The order of `ORDER BY`, with NULL last.
    pub fn order(&self, other: &Self) -> Ordering {
        self.compare(other).unwrap_or_else(|| (*self == Self::Null).cmp(&(*other == Self::Null)))
    }
}

fn compare_each<'a>(mut a: impl Iterator<Item = &'a Value>, mut b: impl Iterator<Item = &'a Value>) -> Ordering {
    loop {
        match (a.next(), b.next()) {
            (Some(a), Some(b)) if a.order(b).is_eq() => {}
            (Some(a), Some(b)) => return a.order(b),
            (a, b) => return a.is_some().cmp(&b.is_some()),
        }
    }
}

/// NaN equals itself and is above every number; the two zeros are equal.
pub fn compare_floats(a: f64, b: f64) -> Ordering {
    a.partial_cmp(&b).unwrap_or_else(|| a.is_nan().cmp(&b.is_nan()))
}

#[cfg(test)]
mod tests;
