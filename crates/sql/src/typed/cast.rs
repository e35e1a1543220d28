//! CAST. Arrow's serves where it is known to agree with DuckDB's; the core's conversions do the rest.

use datafusion::logical_expr::{cast, try_cast};
use lakeglass_core::value::calendar::NANOS_PER_DAY;
use lakeglass_core::{Error, Type, Value};

use super::coercion::digits;
use super::{Nulls, Typed, by_rows, by_ticks};
use crate::error::{Result, not_supported};
use crate::functions::json;

impl Typed {
    pub fn cast(self, to: &Type) -> Result<Self> {
        self.cast_or_null(to, false)
    }

    /// With `is_try`, a value that does not convert becomes NULL.
    pub fn cast_or_null(self, to: &Type, is_try: bool) -> Result<Self> {
        use Type::*;
        let from = self.ty.clone();
        // Ids matter only to the core. Here, fields match by name.
        let (source, target) = (from.with_leaves(&Type::clone), to.with_leaves(&Type::clone));
        if source == target || (from == Json && *to == Varchar) || (from == Uuid && *to == Varchar) {
            return Ok(Self::new(self.expr, to.clone()));
        }
        if from == Null {
            return Self::constant(Value::Null, to.clone());
        }
        // DuckDB goes by way of microseconds, which matters just before midnight before 1970.
        if from.tick() == Some(1) && from.infinity().is_some() && *to == Date {
            return self.cast(&Type::TIMESTAMP)?.cast(to);
        }
        let is_small = |ty: &Type| matches!(ty, Integer { bits: ..128, .. });
        let holds_all = digits(&from).zip(digits(to)).is_some_and(|((x, s), (y, t))| x <= y && s <= t);
        let agrees = match (&from, to) {
            _ if self.value().is_some() => false,
            (Boolean, _) => is_small(to),
            (Float32, Float64) | (Decimal { precision: ..=38, .. }, Float64) => true,
            (Decimal { precision: ..=38, .. }, Decimal { .. }) => holds_all,
            (Timestamp(a) | TimestampTz(a), Timestamp(b) | TimestampTz(b)) => a == b,
            (_, Decimal { .. }) => is_small(&from) && holds_all,
            (_, &Type::HUGEINT) => is_small(&from),
            _ => is_small(&from) && (is_small(to) || to.is_float() || *to == Varchar),
        };
        if agrees {
            return Ok(Self::new(if is_try { try_cast } else { cast }(self.expr, to.to_arrow()), to.clone()));
        }
        let name = format!("{}cast_to_{to}", if is_try { "try_" } else { "" });
        if let (Timestamp(_) | TimestampTz(_), Date, Some(tick)) = (&from, to, from.tick()) {
            let per_day = (NANOS_PER_DAY / tick) as i64;
            let day = move |ticks: i64| {
                if ticks.saturating_abs() == i64::MAX {
                    ticks.signum() * i64::from(i32::MAX)
                } else {
                    ticks.div_euclid(per_day)
                }
            };
            return Ok(by_ticks(&name, self, Date, move |ticks| Ok(Some(day(ticks)))));
        }
        Ok(by_rows(&name, vec![self], to.clone(), Nulls::Propagate, move |values| {
            match convert(&values[0], &source, &target) {
                Err(error) if is_try && error.kind == lakeglass_core::ErrorKind::Invalid && !target.is_nested() => {
                    Ok(Value::Null)
                }
                converted => converted,
            }
        }))
    }
}

/// DuckDB has no column of bare NULLs, at any depth.
pub(crate) fn as_column(ty: &Type) -> Type {
    let has_null = ty.holds(&|ty| *ty == Type::Null);
    let integer_for_null = |leaf: &Type| if *leaf == Type::Null { Type::INTEGER } else { leaf.clone() };
    if has_null { ty.with_leaves(&integer_for_null) } else { ty.clone() }
}

/// The core's conversions, and those to and from JSON.
fn convert(value: &Value, from: &Type, to: &Type) -> lakeglass_core::Result<Value> {
    match (value, from, to) {
        (Value::Text(text), Type::Varchar, Type::Json) => json::Json::parse(text).map(|_| value.clone()),
        (Value::Text(text), Type::Variant, Type::Varchar) if text.starts_with(['{', '[']) => {
            Err(not_supported("casting a VARIANT that holds an object or a list to VARCHAR").hint("Cast it to JSON."))
        }
        (Value::Text(text), Type::Variant, Type::Varchar)
            if text.contains(['.', 'e'])
                && let Ok(number) = text.parse() =>
        {
            fraction_as_text(text, number)
        }
        (Value::Text(text), Type::Json | Type::Variant, _) if !matches!(to, Type::Json | Type::Variant) => {
            json::Json::parse(text)?.to_value(to)
        }
        // A value with an offset would come out in UTC, and so as another time of day than DuckDB's.
        (_, Type::TimeTz, Type::Time(_)) => Err(not_supported("casting a TIME WITH TIME ZONE to TIME")),
        (Value::Struct(values), Type::Struct(fields), Type::Struct(wanted))
            if from.is_row() && fields.len() == wanted.len() =>
        {
            let by_position =
                values.iter().zip(fields).zip(wanted).map(|((value, from), to)| convert(value, &from.ty, &to.ty));
            by_position.collect::<lakeglass_core::Result<_>>().map(Value::Struct)
        }
        (_, Type::Struct(fields), Type::Struct(wanted))
            if !wanted.iter().any(|field| fields.iter().any(|other| other.name.eq_ignore_ascii_case(&field.name))) =>
        {
            Err(Error::invalid(format!("{from} and {to} have no field in common")))
        }
        (Value::Text(text), Type::Varchar, _) => super::read(text, to),
        (_, _, Type::Json) => {
            let written = json::as_written(from);
            value.convert(from, &written)?.convert(&written, to)
        }
        _ => value.convert(from, to),
    }
}

/// A variant is held as JSON, which does not say whether a fraction was a DECIMAL, a FLOAT or a DOUBLE.
fn fraction_as_text(json: &str, number: f64) -> lakeglass_core::Result<Value> {
    let mut floats = [Type::Float64, Type::Float32].into_iter().filter(|ty| {
        let value = Value::Float(number);
        value.convert(&Type::Float64, ty).is_ok_and(|held| held == value) && value.to_json(ty) == json
    });
    match floats.all(|ty| Value::Float(number).to_text(&ty) == json) {
        true => Ok(Value::Text(json.into())),
        false => {
            Err(not_supported(format_args!("casting the VARIANT {json} to VARCHAR")).hint("Cast it to DOUBLE first."))
        }
    }
}
