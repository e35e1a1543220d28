//! The changes of type that DuckLake allows.

use arrow_schema::TimeUnit;

use super::Type;

/// Whether a field may go from one type to another. `Some(true)` if every value is sure to stay what it is.
pub(crate) fn widening(from: &Type, to: &Type) -> Option<bool> {
    use Type::*;
    let whole_digits = |bits: u8, signed: bool| (f64::from(bits - u8::from(signed)) * 2f64.log10()).ceil() as u8;
    match (from, to) {
        _ if from == to => Some(true),
        (Integer { bits: a, signed: s }, Integer { bits: b, signed: t }) => (a < b && s <= t).then_some(true),
        (Integer { bits, signed }, Decimal { precision, scale }) => {
            (whole_digits(*bits, *signed) <= precision - scale).then_some(true)
        }
        (Decimal { precision: p, scale: s }, Decimal { precision: q, scale: t }) => {
            (s <= t && p - s <= q - t).then_some(true)
        }
        (Integer { bits: ..=16, .. }, Float32) | (Integer { bits: ..=32, .. } | Float32, Float64) => Some(true),
        (Integer { .. } | Decimal { .. }, Float32 | Float64) => Some(false),
        (Timestamp(a), Timestamp(b)) => (a < b).then_some(*b != TimeUnit::Nanosecond),
        (Date, Timestamp(_) | &Type::TIMESTAMP_TZ) | (Timestamp(_), &Type::TIMESTAMP_TZ) => Some(false),
        _ => None,
    }
}
