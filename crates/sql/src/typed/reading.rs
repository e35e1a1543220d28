//! Casts from text. The core reads what people type; which odd spellings DuckDB takes decides what TRY_CAST gives.

use std::sync::LazyLock;

use lakeglass_core::{Error, Result, Type, Value};
use regex::Regex;

use crate::error::not_supported;
use crate::functions::zones;

type Pattern = LazyLock<Option<Regex>>;

static LEADING_DATE: Pattern =
    LazyLock::new(|| Regex::new(r"^\s*(-?[0-9]+[-/\\ ][0-9]{1,2}[-/\\ ][0-9]{1,2})([^0-9]|$)").ok());
static LEADING_TIME: Pattern = LazyLock::new(|| Regex::new(r"^\s*([0-9]+:[0-9]+:[0-9]+(\.[0-9]+)?)").ok());
/// A small `t` or `z`, an offset after a space or with no seconds before it, or a date and a space.
static NO_TIMESTAMP: Pattern = LazyLock::new(|| {
    Regex::new(r"[0-9][tz]|:[0-9.]+ +([-+]|Z\s*$)|[ T][0-9]+:[0-9]+[-+Z]|^\s*[0-9]+[-/][0-9]+[-/][0-9]+\s+$").ok()
});
static DIGIT_GROUPS: Pattern = LazyLock::new(|| Regex::new(r"^[^_]*([0-9]_[0-9][^_]*)+$").ok());

pub(crate) fn read(text: &str, ty: &Type) -> Result<Value> {
    let matches = |pattern: &Pattern| pattern.as_ref().is_some_and(|pattern| pattern.is_match(text));
    let leading = |pattern: &Pattern| Value::parse(&pattern.as_ref()?.captures(text)?[1], ty).ok();
    let is_refused = match ty {
        Type::Boolean => text.trim_ascii() != text,
        Type::Decimal { .. } => text.contains(['x', 'X', 'b', 'B']),
        Type::Timestamp(_) | Type::TimestampTz(_) => matches(&NO_TIMESTAMP),
        _ => false,
    };
    if is_refused {
        return Err(Error::invalid(format!("'{}' is not a valid {ty}", text.chars().take(200).collect::<String>())));
    }
    Value::parse(text, ty).or_else(|error| match ty {
        Type::Date => leading(&LEADING_DATE).ok_or(error),
        Type::Time(_) => leading(&LEADING_TIME).ok_or(error),
        Type::Float32 | Type::Float64 if matches(&DIGIT_GROUPS) => Value::parse(&text.replace('_', ""), ty),
        Type::Timestamp(_) | Type::TimestampTz(_) if text.ends_with(':') && matches(&LEADING_DATE) => {
            Err(not_supported("a timestamp that ends in a colon"))
        }
        Type::TimestampTz(_) => zones::parse_with_zone(text).unwrap_or(Err(error)),
        _ => Err(error),
    })
}
