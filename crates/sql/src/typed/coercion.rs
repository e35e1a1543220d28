//! The type that two values meet in.

use lakeglass_core::{Column, Error, Type};

use super::Typed;
use crate::error::Result;

/// What text may meet, besides text.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Leniency {
    Strict,
    /// In `=`, the text is read as the other type.
    ReadText,
    /// In `UNION`, the other type becomes text.
    WriteText,
}

/// Converts values to their common type. `place` names where they meet, for the error.
pub(crate) fn unify(values: Vec<Typed>, leniency: Leniency, place: &str) -> Result<(Vec<Typed>, Type)> {
    let ty = common_type(&values, leniency, place)?;
    Ok((values.into_iter().map(|value| value.cast(&ty)).collect::<Result<_>>()?, ty))
}

pub(crate) fn common_type(values: &[Typed], leniency: Leniency, place: &str) -> Result<Type> {
    // Literals go last, and change the type only if they do not fit it.
    let (literals, others): (Vec<_>, Vec<_>) = values.iter().partition(|value| value.is_literal);
    let (texts, numbers): (Vec<_>, Vec<_>) = literals.into_iter().partition(|value| value.ty == Type::Varchar);
    let mut common = Type::Null;
    for value in others.into_iter().chain(numbers).chain(texts) {
        if !value.adapts_to(&common) {
            common = meet(&common, &value.ty, leniency).ok_or_else(|| {
                Error::invalid(format!("{place} cannot mix {common} and {}", value.ty))
                    .hint("Convert one of them with CAST or ::.")
            })?;
        }
    }
    Ok(common)
}

impl Typed {
    fn adapts_to(&self, ty: &Type) -> bool {
        let fits = || self.value().is_some_and(|value| value.convert(&self.ty, ty).is_ok());
        self.is_literal
            && *ty != Type::Null
            && (self.ty == Type::Varchar || (matches!(ty, Type::Integer { .. }) && fits()))
    }

    /// Whether a function that wants `ty` takes this with no CAST.
    pub fn passes_for(&self, ty: &Type) -> bool {
        let is_boolean_number = self.ty == Type::Boolean && ty.is_number();
        let is_text_for_json = self.ty == Type::Varchar && *ty == Type::Json;
        let widens = || meet(&self.ty, ty, Leniency::Strict).is_some_and(|common| common.to_string() == ty.to_string());
        self.adapts_to(ty) || is_text_for_json || (!is_boolean_number && widens())
    }
}

/// The digits before and after the point that hold any value of an exact number type.
pub(super) fn digits(ty: &Type) -> Option<(u8, u8)> {
    Some(match *ty {
        Type::Decimal { precision, scale } => (precision - scale, scale),
        Type::Integer { bits: 8, .. } => (3, 0),
        Type::Integer { bits: 16, .. } => (5, 0),
        Type::Integer { bits: 32, .. } => (10, 0),
        Type::Integer { bits: 64, signed } => (if signed { 19 } else { 20 }, 0),
        Type::Integer { .. } => (38, 0),
        _ => return None,
    })
}

fn meet(a: &Type, b: &Type, leniency: Leniency) -> Option<Type> {
    use Type::*;
    let either = |pick: fn(&Type, &Type) -> bool| if pick(a, b) { Some((a, b)) } else { pick(b, a).then_some((b, a)) };
    if a == b {
        return Some(a.clone());
    }
    if let Some((_, wider)) = either(|narrow, wide| match (narrow, wide) {
        (Null, _)
        | (Json, Varchar)
        | (Date, Timestamp(_) | TimestampTz(_))
        | (Timestamp(_), TimestampTz(_))
        | (Time(_), TimeTz) => true,
        (Timestamp(coarse), Timestamp(fine))
        | (TimestampTz(coarse), TimestampTz(fine))
        | (Time(coarse), Time(fine)) => coarse < fine,
        (Boolean, Integer { .. }) | (Float32, Float64) => true,
        (Integer { .. } | Decimal { .. }, Float32 | Float64) => true,
        _ => false,
    }) {
        return Some(wider.clone());
    }
    let inner = |a: &Column, b: &Column| meet(&a.ty, &b.ty, leniency);
    Some(match (a, b) {
        (Integer { bits: x, signed: s }, Integer { bits: y, signed: t }) if s == t => {
            Integer { bits: *x.max(y), signed: *s }
        }
        (Integer { bits: signed, signed: true }, Integer { bits: unsigned, .. })
        | (Integer { bits: unsigned, .. }, Integer { bits: signed, .. }) => {
            unsigned.checked_mul(2).map_or(Float64, |bits| Integer { bits: bits.max(*signed), signed: true })
        }
        (Integer { .. } | Decimal { .. }, Integer { .. } | Decimal { .. }) => {
            let ((x, s), (y, t)) = (digits(a)?, digits(b)?);
            // Past 38 digits, two decimals give up places after the point, and a decimal with an integer does not.
            let room = if matches!((a, b), (Decimal { .. }, Decimal { .. })) { 38 - x.max(y) } else { 38 };
            let scale = s.max(t).min(room);
            Decimal { precision: (x.max(y) + scale).min(38), scale }
        }
        (List(a), List(b)) => Type::list(inner(a, b)?),
        (Map(k, v), Map(l, w)) => Type::map(inner(k, l)?, inner(v, w)?),
        (Struct(a), Struct(b)) if a.len() == b.len() => {
            let field = |field: &Column| {
                let other = b.iter().find(|other| other.name.eq_ignore_ascii_case(&field.name))?;
                Some(Column::new(&field.name, inner(field, other)?))
            };
            Struct(a.iter().map(field).collect::<Option<_>>()?)
        }
        (Varchar, other) | (other, Varchar) if leniency == Leniency::ReadText => other.clone(),
        (Varchar, _) | (_, Varchar) if leniency == Leniency::WriteText => Varchar,
        _ => return None,
    })
}
