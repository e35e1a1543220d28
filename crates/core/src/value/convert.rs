//! Converts a value to another type, as DuckDB's casts do. Type promotion is a few of those casts.

use super::calendar::{NANOS_PER_DAY, NANOS_PER_SECOND};
use super::number::{Digits, scale_of};
use super::{Column, Type, Value, i256};
use crate::{Error, Result};

impl Value {
    pub fn uuid(bytes: [u8; 16]) -> Self {
        let hex = format!("{:032x}", u128::from_be_bytes(bytes));
        Self::Text([&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-"))
    }

    /// The integer of an integer or a decimal type, if it is in range.
    pub fn fitted(digits: i256, ty: &Type) -> Option<Self> {
        number(Digits { digits, scale: scale_of(ty).into() }, ty)
    }

    /// `None` when a part is out of range.
    pub fn interval(months: i128, days: i128, micros: i128) -> Option<Self> {
        Some(Self::Interval {
            months: months.try_into().ok()?,
            days: days.try_into().ok()?,
            micros: micros.try_into().ok()?,
        })
    }

    /// Reads this value of type `from` as `to`. The fields of a struct match by id, or by name where they have none.
    pub fn convert(&self, from: &Type, to: &Type) -> Result<Self> {
        let converted = match (self, from, to) {
            (Self::Null, ..) => Some(Self::Null),
            _ if from == to => Some(self.clone()),
            (_, _, Type::Varchar) => Some(Self::Text(self.to_text(from))),
            (Self::Text(text), Type::Varchar, _) => Some(Self::parse(text, to)?),
            (_, _, Type::Json | Type::Variant) => Some(Self::Text(self.to_json(from))),
            (Self::List(items), Type::List(from), Type::List(to)) => {
                Some(Self::List(items.iter().map(|item| item.convert(&from.ty, &to.ty)).collect::<Result<_>>()?))
            }
            (Self::Struct(values), Type::Struct(from), Type::Struct(to)) => {
                Some(Self::Struct(to.iter().map(|field| field.value_among(values, from)).collect::<Result<_>>()?))
            }
            (Self::Map(entries), Type::Map(from_key, from_value), Type::Map(to_key, to_value)) => {
                let entry = |(key, value): &(Self, Self)| {
                    Ok((key.convert(&from_key.ty, &to_key.ty)?, value.convert(&from_value.ty, &to_value.ty)?))
                };
                Some(Self::Map(entries.iter().map(entry).collect::<Result<_>>()?))
            }
            (Self::Bytes(_), _, Type::Blob | Type::Geometry) => Some(self.clone()),
            (Self::Text(uuid), Type::Uuid, Type::Blob) => {
                u128::from_str_radix(&uuid.replace('-', ""), 16).ok().map(|bits| Self::Bytes(bits.to_be_bytes().into()))
            }
            (Self::Integer(_), ..) if from.tick().is_some() => {
                self.as_i64().and_then(|ticks| temporal(ticks, from, to))
            }
            (Self::Boolean(value), ..) => number(Digits { digits: i256::from(i8::from(*value)), scale: 0 }, to),
            (Self::Integer(digits), ..) => number(Digits { digits: *digits, scale: scale_of(from).into() }, to),
            // DuckDB scales a FLOAT in its own precision.
            (Self::Float(value), Type::Float32, Type::Decimal { scale, .. }) => {
                let digits = (value * 10f64.powi((*scale).into())).round() as f32;
                i256::from_f64(digits.into()).and_then(|digits| Self::fitted(digits, to))
            }
            (Self::Float(value), ..) => float(*value, to),
            _ => None,
        };
        converted.ok_or_else(|| {
            let text: String = self.to_text(from).chars().take(200).collect();
            Error::invalid(format!("the {from} value {text} cannot be converted to {to}"))
        })
    }
}

impl Column {
    /// The value of this column in rows that were written without it.
    pub fn initial_value(&self) -> Result<Value> {
        match self.initial_default.as_deref() {
            None => Ok(Value::Null),
            Some(text) => {
                Value::parse(text, &self.ty).map_err(|e| e.context(format_args!("the default of {}", self.name)))
            }
        }
    }

    /// Visits what a value gives each of this column's leaves. Where it gives one nothing, that is NULL, as in Parquet.
    pub(crate) fn each_leaf(&self, value: &Value, visit: &mut dyn FnMut(&Column, &Value)) {
        match (&self.ty, value) {
            (Type::Struct(fields), Value::Struct(values)) => {
                fields.iter().zip(values).for_each(|(field, value)| field.each_leaf(value, visit));
            }
            (Type::List(element), Value::List(items)) if !items.is_empty() => {
                items.iter().for_each(|item| element.each_leaf(item, visit));
            }
            (Type::Map(keys, values), Value::Map(entries)) if !entries.is_empty() => {
                for (key, value) in entries {
                    keys.each_leaf(key, visit);
                    values.each_leaf(value, visit);
                }
            }
            (ty, _) if ty.is_nested() => self.leaves().into_iter().for_each(|leaf| visit(leaf, &Value::Null)),
            _ => visit(self, value),
        }
    }

    /// The value of this column in a row that was written with other columns.
    pub(crate) fn value_among(&self, values: &[Value], columns: &[Column]) -> Result<Value> {
        let is_same =
            |other: &Column| other.id == self.id && (self.id != 0 || other.name.eq_ignore_ascii_case(&self.name));
        match values.iter().zip(columns).find(|(_, other)| is_same(other)) {
            Some((value, other)) => value.convert(&other.ty, &self.ty),
            None => self.initial_value(),
        }
    }
}

fn number(number: Digits, to: &Type) -> Option<Value> {
    match to {
        Type::Boolean => Some(Value::Boolean(number.digits != i256::ZERO)),
        // Straight from the integer, because rounding twice can land on another float.
        Type::Float32 if number.scale == 0 => {
            Some(Value::Float(f64::from(number.digits.to_string().parse::<f32>().ok()?)))
        }
        Type::Float32 | Type::Float64 => float(number.to_float(), to),
        _ => number.fit(to).map(|(digits, _)| Value::Integer(digits)),
    }
}

fn float(value: f64, to: &Type) -> Option<Value> {
    let rounded = match to {
        Type::Float64 => return Some(Value::Float(value)),
        Type::Float32 => {
            let narrow = f64::from(value as f32);
            return (narrow.is_finite() == value.is_finite()).then_some(Value::Float(narrow));
        }
        Type::Boolean => return Some(Value::Boolean(value != 0.0)),
        Type::Decimal { scale, .. } => (value * 10f64.powi((*scale).into())).round(),
        // The range is checked before rounding too.
        _ => Value::fitted(i256::from_f64(value.floor())?, to).map(|_| value.round_ties_even())?,
    };
    number(Digits { digits: i256::from_f64(rounded)?, scale: scale_of(to).into() }, to)
}

/// Zoned timestamps are taken to be in UTC, the one zone that lakeglass reads in.
fn temporal(ticks: i64, from: &Type, to: &Type) -> Option<Value> {
    let nanos = i128::from(ticks) * from.tick()?;
    match (from.infinity(), to.infinity()) {
        (Some(infinity), _) if ticks.unsigned_abs() >= infinity.unsigned_abs() => {
            Some(Value::integer(ticks.signum() * to.infinity()?))
        }
        (Some(_), Some(_)) => ticks_of(nanos, to),
        (Some(_), None) if *from != Type::Date => Some(Value::integer(nanos.rem_euclid(NANOS_PER_DAY) / to.tick()?)),
        (None, None) => Some(Value::integer(nanos / to.tick()?)),
        _ => None,
    }
}

/// An instant as a date or a timestamp, if it is in range.
pub(super) fn ticks_of(nanos: i128, ty: &Type) -> Option<Value> {
    let tick = ty.tick()?;
    let ticks = match tick {
        NANOS_PER_DAY => nanos.div_euclid(tick),
        1_000_000 | NANOS_PER_SECOND => (nanos + nanos.signum() * tick / 2) / tick,
        _ => nanos / tick,
    };
    (ticks.abs() < ty.infinity()?.into()).then(|| Value::integer(ticks))
}
