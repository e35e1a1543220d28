//! Arithmetic on numbers. Overflow is an error, `/` is never whole, and dividing whole numbers by zero gives NULL.

use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, AsArray, Datum, Decimal128Array};
use datafusion::arrow::buffer::NullBuffer;
use datafusion::arrow::compute::kernels::numeric;
use datafusion::arrow::datatypes::Decimal128Type;
use datafusion::logical_expr::{Expr, Operator, binary_expr};
use lakeglass_core::value::i256;
use lakeglass_core::{Error, Type, Value};

use super::coercion::digits;
use super::kernel::Operand;
use super::{Leniency, Nulls, Typed, by_arrays, by_rows, common_type};
use crate::error::{Result, invalid};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    WholeDivide,
    Remainder,
}
use Arithmetic::*;

impl Arithmetic {
    pub fn symbol(self) -> &'static str {
        ["+", "-", "*", "/", "//", "%"][self as usize]
    }

    fn name(self) -> &'static str {
        ["add", "subtract", "multiply", "divide", "whole_divide", "remainder"][self as usize]
    }

    fn overflow(self, ty: &Type) -> Error {
        Error::invalid(format!("Overflow: the result of {} does not fit {ty}", self.symbol()))
            .hint("Cast an operand to a wider type first, such as BIGINT, HUGEINT, DECIMAL(38, …) or DOUBLE.")
    }

    pub fn apply(self, left: Typed, right: Typed) -> Result<Typed> {
        let operands = [left, right];
        let is_number = |operand: &Typed| operand.ty.is_number() || operand.ty == Type::Null;
        if !operands.iter().all(is_number) {
            if operands.iter().any(|operand| operand.ty.tick().is_some() || operand.ty == Type::Interval) {
                return crate::functions::intervals::arithmetic(self, operands);
            }
            if !operands.iter().all(|operand| is_number(operand) || operand.is_literal)
                || !operands.iter().any(is_number)
                // DuckDB reads such a text as a number only where the type leaves it no choice.
                || operands.iter().any(|operand| matches!(operand.ty, Type::Decimal { .. }))
                || (matches!(self, Add | Subtract) && !operands.iter().any(|operand| operand.ty.is_float()))
            {
                return invalid(format!(
                    "There is no operator {} {} {}",
                    operands[0].ty,
                    self.symbol(),
                    operands[1].ty
                ));
            }
        }
        let ty = match (common_type(&operands, Leniency::Strict, self.symbol())?, self) {
            (Type::Float32, _) => Type::Float32,
            (_, Divide) | (Type::Decimal { .. }, WholeDivide) => Type::Float64,
            (Type::Null, _) => Type::INTEGER,
            (Type::Decimal { scale, .. }, Remainder)
                if operands.iter().any(|it| digits(&it.ty).is_some_and(|own| own.1 > scale)) =>
            {
                Type::Float64
            }
            // Where neither operand's type holds the other's, DuckDB does not look below 64 bits.
            (ty @ Type::Integer { bits: ..64, signed: true }, _)
                if operands.iter().all(|operand| operand.ty != ty && !operand.is_literal) =>
            {
                Type::BIGINT
            }
            (ty, _) => ty,
        };
        if matches!(ty, Type::Decimal { .. }) && self != Remainder {
            let [left, right] =
                operands.map(|operand| if operand.ty.is_number() { Ok(operand) } else { operand.cast(&ty) });
            return self.on_decimals([left?, right?]);
        }
        let [left, right] = operands.map(|operand| operand.cast(&ty));
        let (left, right) = (left?, right?);
        if ty.is_float() {
            return self.on_floats(left, right);
        }
        let right = match self {
            WholeDivide | Remainder => right.null_if_zero()?,
            _ => right,
        };
        let checked_type = ty.clone();
        Ok(match ty {
            Type::Integer { bits: ..128, .. } => by_arrays(self.name(), vec![left, right], ty, move |operands, _| {
                let kernel =
                    [numeric::add, numeric::sub, numeric::mul, numeric::div, numeric::div, numeric::rem][self as usize];
                kernel(&operands[0], &operands[1]).map_err(|_| self.overflow(&checked_type))
            }),
            _ => by_rows(self.name(), vec![left, right], ty, Nulls::Propagate, move |values| {
                let wide = [
                    i256::checked_add,
                    i256::checked_sub,
                    i256::checked_mul,
                    i256::checked_div,
                    i256::checked_div,
                    i256::checked_rem,
                ];
                match values {
                    [Value::Integer(a), Value::Integer(b)] => {
                        wide[self as usize](*a, *b).and_then(|result| Value::fitted(result, &checked_type))
                    }
                    _ => None,
                }
                .ok_or_else(|| self.overflow(&checked_type))
            }),
        })
    }

    fn on_floats(self, left: Typed, right: Typed) -> Result<Typed> {
        let operator =
            [Operator::Plus, Operator::Minus, Operator::Multiply, Operator::Divide, Operator::Divide, Operator::Modulo];
        let right = if self == WholeDivide { right.null_if_zero()? } else { right };
        let is_constant = left.value().is_some() && right.value().is_some();
        let result = Typed::new(binary_expr(left.expr, operator[self as usize], right.expr), left.ty);
        if is_constant { Typed::constant(result.evaluate("arithmetic")?, result.ty) } else { Ok(result) }
    }

    fn on_decimals(self, operands: [Typed; 2]) -> Result<Typed> {
        let [(x, s), (y, t)] = operands.each_ref().map(|operand| digits(&operand.ty).unwrap_or((38, 0)));
        let (needed, scale) =
            if self == Multiply { (x + s + y + t, s + t) } else { (x.max(y) + s.max(t) + 1, s.max(t)) };
        // DuckDB stays within 64 bits where both operands do.
        let room = if (x + s).max(y + t) <= 18 && (self != Multiply || scale < 18) { 18 } else { 38 };
        let Some(ty) = Type::decimal(needed.min(room), scale) else {
            return invalid(format!(
                "The product would need {scale} places after the point; cast an operand to DOUBLE"
            ));
        };
        let as_decimal = |operand: Typed| {
            let (whole, own_scale) = digits(&operand.ty).unwrap_or((38, 0));
            let scale = if self == Multiply { own_scale } else { scale };
            operand.cast(&Type::Decimal { precision: (whole + scale).min(38), scale })
        };
        let (operands, checked_type) = (operands.into_iter().map(as_decimal).collect::<Result<_>>()?, ty.clone());
        let limit = 10u128.pow(needed.min(room).into());
        Ok(by_arrays(self.name(), operands, ty, move |operands, rows| {
            let small = self.on_small_decimals(operands, rows, limit);
            let may_be_over = small.is_none();
            let values = small.unwrap_or_else(|| match self {
                Add => zip(operands, rows, i128::saturating_add),
                Subtract => zip(operands, rows, i128::saturating_sub),
                _ => zip(operands, rows, multiply),
            });
            let result =
                Decimal128Array::new(values.into(), nulls(operands, rows)).with_data_type(checked_type.to_arrow());
            if may_be_over && result.iter().flatten().any(|value| value.unsigned_abs() >= limit) {
                return Err(self.overflow(&checked_type));
            }
            Ok(Arc::new(result) as ArrayRef)
        }))
    }

    /// Works in 64 bits with no checks, if the operands' sizes prove that every result is below `limit`.
    fn on_small_decimals(self, operands: &[Operand], rows: usize, limit: u128) -> Option<Vec<i128>> {
        let [a, b] = [0, 1].map(|at| magnitude(operands[at].array.as_primitive::<Decimal128Type>().values()));
        let largest = if self == Multiply { a.checked_mul(b)? } else { a.checked_add(b)? };
        (largest < limit.min(1 << 63)).then(|| match self {
            Add => zip(operands, rows, |a, b| (a as i64).wrapping_add(b as i64).into()),
            Subtract => zip(operands, rows, |a, b| (a as i64).wrapping_sub(b as i64).into()),
            _ => zip(operands, rows, |a, b| (a as i64).wrapping_mul(b as i64).into()),
        })
    }
}

/// No value is further from zero than this.
fn magnitude(values: &[i128]) -> u128 {
    match values.iter().fold(0, |bits, value| bits | value) {
        bits @ 0.. => bits as u128,
        _ => values.iter().fold(0, |bits, value| bits | value.unsigned_abs()),
    }
}

/// Checking a 128-bit product is slow, most of all in wasm, and seldom needed.
fn multiply(a: i128, b: i128) -> i128 {
    match (i64::try_from(a), i64::try_from(b)) {
        (Ok(a), Ok(b)) => a.checked_mul(b).map_or_else(|| i128::from(a) * i128::from(b), i128::from),
        _ => a.saturating_mul(b),
    }
}

fn zip(operands: &[Operand], rows: usize, operation: impl Fn(i128, i128) -> i128) -> Vec<i128> {
    let [left, right] = [0, 1].map(|at| operands[at].array.as_primitive::<Decimal128Type>().values());
    match (operands[0].is_constant, operands[1].is_constant) {
        (true, false) => right.iter().map(|b| operation(left[0], *b)).collect(),
        (false, true) => left.iter().map(|a| operation(*a, right[0])).collect(),
        _ => left.iter().zip(right).map(|(a, b)| operation(*a, *b)).take(rows).collect(),
    }
}

fn nulls(operands: &[Operand], rows: usize) -> Option<NullBuffer> {
    let [left, right] = [0, 1].map(|at| match &operands[at] {
        Operand { array, is_constant: true } => array.is_null(0).then(|| NullBuffer::new_null(rows)),
        Operand { array, .. } => array.nulls().cloned(),
    });
    NullBuffer::union(left.as_ref(), right.as_ref())
}

impl Datum for Operand {
    fn get(&self) -> (&dyn Array, bool) {
        (&self.array, self.is_constant)
    }
}

impl Typed {
    fn null_if_zero(self) -> Result<Self> {
        let zero = Value::integer(0).convert(&Type::INTEGER, &self.ty)?;
        match self.value() {
            Some(value) if value == zero => Self::constant(Value::Null, self.ty),
            Some(_) => Ok(self),
            None if self.expr.is_volatile() => {
                Ok(by_rows("null_if_zero", vec![self.clone()], self.ty, Nulls::Propagate, move |a| {
                    Ok(if a[0] == zero { Value::Null } else { a[0].clone() })
                }))
            }
            None => Self::case(
                vec![self.clone().compare(Operator::Eq, Self::constant(zero, self.ty.clone())?)?],
                vec![Self::null(), self],
            ),
        }
    }

    pub fn negative(self) -> Result<Self> {
        let ty = self.ty.clone();
        match (&ty, self.value()) {
            (Type::Null, _) => self.cast(&Type::INTEGER),
            (Type::Interval, _) => Multiply.apply(self, Self::integer(-1)),
            (_, Some(Value::Float(value))) => Self::constant(Value::Float(-value), ty),
            (Type::Decimal { .. }, Some(Value::Integer(digits))) => Self::constant(Value::Integer(-digits), ty),
            (Type::Float32 | Type::Float64 | Type::Decimal { .. }, _) => {
                Ok(Self::new(Expr::Negative(self.expr.into()), ty))
            }
            (Type::Integer { .. }, _) => Subtract.apply(Self::constant(Value::integer(0), ty)?, self),
            _ => invalid(format!("A {ty} has no negative")),
        }
    }
}
