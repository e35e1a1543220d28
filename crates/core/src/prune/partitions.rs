//! Holds a condition against a file's partition values.

use std::cmp::Ordering;

use super::files::History;
use super::{Bounds, Condition, Test};
use crate::catalog::PartitionValue;
use crate::value::calendar::{NANOS_PER_DAY, civil_from_days, days_from_civil};
use crate::{Type, Value};

pub(crate) const CALENDAR_PARTS: [&str; 4] = ["year", "month", "day", "hour"];
const NANOS_PER_HOUR: i128 = NANOS_PER_DAY / 24;

/// Whether the value in a hive folder's name stands for NULL.
pub(crate) fn names_null(value: &str) -> bool {
    value.eq_ignore_ascii_case("null") || value == "__HIVE_DEFAULT_PARTITION__"
}

pub(super) fn may_pass(condition: &Condition, values: &[PartitionValue], history: &History, was_added: bool) -> bool {
    let (field, test) = (condition.field(), &condition.test);
    let keys = || values.iter().filter(|key| key.column_id == field.id);
    let number = |key: &PartitionValue| key.value.as_ref()?.parse::<i32>().ok().map(i64::from);

    let identity_allows = keys().filter(|key| key.transform == "identity").all(|key| {
        let bounds = match key.value.as_deref() {
            None => Bounds::exactly(Value::Null),
            // Some writers record a NULL by its folder's name, and an added file's value as it is in the path.
            Some(text) if names_null(text) => Bounds::UNKNOWN,
            Some(text) if was_added && text.contains('%') => Bounds::UNKNOWN,
            Some(text) => Bounds {
                min: history.bound(text, &field.ty, Ordering::Less),
                max: history.bound(text, &field.ty, Ordering::Greater),
                may_be_null: false,
                may_have_value: true,
                may_be_nan: false,
            },
        };
        bounds.may_pass(test, &field.ty)
    });
    // The other transforms were applied to the type of the time, and to a zoned time in a zone that is not recorded.
    if history.was_promoted || *test == Test::IsNull {
        return identity_allows;
    }
    let has_calendar = matches!(field.ty, Type::Date | Type::Timestamp(_));
    let part = |name: &str| keys().find(|key| key.transform == name).and_then(number);
    let within = |span: Option<(i128, i128)>| {
        let bounds = span.zip(field.ty.tick()).filter(|_| has_calendar).map(|((start, end), tick)| Bounds {
            // DuckDB first cuts nanoseconds off towards 1970, which can lift an earlier time into this span.
            min: Some(Value::integer(start.div_euclid(tick) - if tick == 1 { 999 } else { 0 })),
            max: Some(Value::integer((end - 1).div_euclid(tick))),
            ..Bounds::UNKNOWN
        });
        bounds.is_none_or(|bounds| bounds.may_pass(test, &field.ty))
    };
    let could_hold = |value: &Value| {
        keys().all(|key| {
            // A value of these types may not be read as it was hashed.
            let is_exact = !matches!(field.ty, Type::HUGEINT | Type::Json | Type::Variant);
            let is_known = has_calendar || (is_exact && bucket_count(&key.transform).is_some());
            let expected = transformed(value, &field.ty, &key.transform).filter(|_| is_known);
            expected.zip(number(key)).is_none_or(|(expected, found)| expected == found)
        })
    };
    identity_allows
        && within(calendar_span(CALENDAR_PARTS.map(part)))
        && CALENDAR_PARTS.iter().all(|unit| within(part(&format!("epoch_{unit}")).map(|count| epoch_span(unit, count))))
        && condition.candidates().is_none_or(|candidates| candidates.iter().any(could_hold))
}

/// The `N` of `bucket(N)`.
pub(crate) fn bucket_count(transform: &str) -> Option<u32> {
    transform.strip_prefix("bucket(")?.strip_suffix(')')?.parse().ok()
}

/// A value's bucket, or a part of its date in UTC.
pub(crate) fn transformed(value: &Value, ty: &Type, transform: &str) -> Option<i64> {
    bucket_count(transform).map_or_else(|| calendar_part(value, ty, transform), |count| bucket(value, ty, count))
}

fn midnight(year: i64, month: i64, day: i64) -> i128 {
    i128::from(days_from_civil(year, month, day)) * NANOS_PER_DAY
}

/// The nanoseconds, from and before, that a year with any of its month, day and hour stands for.
fn calendar_span(parts: [Option<i64>; 4]) -> Option<(i128, i128)> {
    Some(match parts {
        [Some(year), Some(month), Some(day), Some(hour)] => {
            let start = midnight(year, month, day) + i128::from(hour) * NANOS_PER_HOUR;
            (start, start + NANOS_PER_HOUR)
        }
        [Some(year), Some(month), Some(day), None] => (midnight(year, month, day), midnight(year, month, day + 1)),
        [Some(year), Some(month), ..] => (midnight(year, month, 1), midnight(year, month + 1, 1)),
        [year, ..] => (midnight(year?, 1, 1), midnight(year? + 1, 1, 1)),
    })
}

/// The same for a count of units since 1970.
fn epoch_span(unit: &str, count: i64) -> (i128, i128) {
    let start = |count: i64| match unit {
        "year" => midnight(1970 + count, 1, 1),
        "month" => midnight(1970, 1 + count, 1),
        "day" => midnight(1970, 1, 1 + count),
        _ => i128::from(count) * NANOS_PER_HOUR,
    };
    (start(count), start(count + 1))
}

fn calendar_part(value: &Value, ty: &Type, transform: &str) -> Option<i64> {
    let ticks = value.as_i64().filter(|ticks| Some(ticks.saturating_abs()) < ty.infinity())?;
    let nanos = i128::from(ticks) * ty.tick()? / 1000 * 1000;
    let (year, month, day) = civil_from_days(nanos.div_euclid(NANOS_PER_DAY) as i64);
    let hour = (nanos.rem_euclid(NANOS_PER_DAY) / NANOS_PER_HOUR) as i64;
    Some([year, month, day, hour][CALENDAR_PARTS.iter().position(|part| *part == transform)?])
}

fn bucket(value: &Value, ty: &Type, count: u32) -> Option<i64> {
    let bytes = match (value, ty) {
        (Value::Text(text), _) => text.clone().into_bytes(),
        (_, Type::Integer { signed: false, .. } | &Type::HUGEINT | Type::Decimal { precision: 19.., .. }) => {
            value.to_text(ty).into_bytes()
        }
        (_, Type::TimeTz) => return None,
        (Value::Integer(_), _) => value.as_i64()?.to_le_bytes().into(),
        (Value::Boolean(value), _) => i64::from(*value).to_le_bytes().into(),
        (Value::Float(value), _) if !value.is_nan() => (value + 0.0).to_le_bytes().into(),
        (Value::Bytes(bytes), Type::Blob) => bytes.clone(),
        _ => return None,
    };
    let hash = murmur3::murmur3_32_of_slice(&bytes, 0);
    (hash & 0x7fff_ffff).checked_rem(count).map(i64::from)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn buckets_are_duckdbs() {
        for (name, text, hash) in [
            ("int32", "34", 2_017_239_379),
            ("varchar", "iceberg", 1_210_000_089),
            ("uint32", "34", -427_558_391),
            ("decimal(9,2)", "14.20", -622_427_183i32),
        ] {
            let ty = Type::from_catalog(name).unwrap();
            assert_eq!(
                bucket(&Value::parse(text, &ty).unwrap(), &ty, 1000),
                Some(i64::from(hash & i32::MAX) % 1000),
                "{name}"
            );
        }
    }

    #[test]
    fn epoch_transforms_count_from_1970() {
        assert_eq!(epoch_span("month", -1), (midnight(1969, 12, 1), 0));
        assert_eq!(epoch_span("year", 54), calendar_span([Some(2024), None, None, None]).unwrap());
    }
}
