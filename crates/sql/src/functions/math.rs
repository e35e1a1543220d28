//! Functions of numbers.

use datafusion::logical_expr::Operator;
use lakeglass_core::value::i256;
use lakeglass_core::{Error, Type, Value};

use super::How::{Built, Rows};
use super::{Computed, Contents, Function, fail, take};
use crate::error::{Result, invalid};
use crate::typed::{Arithmetic, Leniency, Nulls, Typed, by_rows, unify};

macro_rules! of_double {
    ($names:literal, $function:expr) => {
        of_double!($names, $function, |_| false)
    };
    ($names:literal, $function:expr, $is_outside:expr) => {
        Function(
            $names,
            "double -> double",
            Rows(|a| {
                let (x, is_outside): (f64, fn(f64) -> bool) = (a[0].float(), $is_outside);
                if is_outside(x) {
                    fail(format!("{} is not defined for {x}", $names.split(' ').next().unwrap_or_default()))
                } else {
                    Ok(Value::Float($function(x)))
                }
            }),
        )
    };
}

pub(super) const FUNCTIONS: &[Function] = &[
    of_double!("sqrt", f64::sqrt, |x| x < 0.0),
    of_double!("cbrt", f64::cbrt),
    of_double!("exp", f64::exp),
    of_double!("ln", f64::ln, |x| x <= 0.0),
    of_double!("log log10", f64::log10, |x| x <= 0.0),
    of_double!("log2", f64::log2, |x| x <= 0.0),
    of_double!("sin", f64::sin, f64::is_infinite),
    of_double!("cos", f64::cos, f64::is_infinite),
    of_double!("tan", f64::tan, f64::is_infinite),
    of_double!("asin", f64::asin, |x| x.abs() > 1.0),
    of_double!("acos", f64::acos, |x| x.abs() > 1.0),
    of_double!("atan", f64::atan),
    of_double!("sinh", f64::sinh),
    of_double!("cosh", f64::cosh),
    of_double!("tanh", f64::tanh),
    of_double!("degrees", f64::to_degrees),
    of_double!("radians", f64::to_radians),
    Function(
        "log",
        "double, double -> double",
        Rows(|a| match (a[0].float(), a[1].float()) {
            (base, x) if base <= 0.0 || base == 1.0 || x <= 0.0 => {
                fail(format!("log is not defined for {base} and {x}"))
            }
            (base, x) => Ok(Value::Float(x.log10() / base.log10())),
        }),
    ),
    Function("pow power", "double, double -> double", Rows(|a| Ok(Value::Float(a[0].float().powf(a[1].float()))))),
    Function("atan2", "double, double -> double", Rows(|a| Ok(Value::Float(a[0].float().atan2(a[1].float()))))),
    Function("pi", "-> double", Rows(|_| Ok(Value::Float(std::f64::consts::PI)))),
    Function("isnan", "double -> boolean", Rows(|a| Ok(Value::Boolean(a[0].float().is_nan())))),
    Function("isinf", "double -> boolean", Rows(|a| Ok(Value::Boolean(a[0].float().is_infinite())))),
    Function("isfinite", "double -> boolean", Rows(|a| Ok(Value::Boolean(a[0].float().is_finite())))),
    Function("round trunc", "number, integer?", Built(round)),
    Function("floor ceil ceiling", "number", Built(round)),
    Function(
        "abs",
        "number",
        Built(|name, arguments| {
            let [x] = take(arguments);
            let ty = x.ty.clone();
            Ok(by_rows(name, vec![x], ty.clone(), Nulls::Propagate, move |a| match &a[0] {
                Value::Integer(digits) => fitted(digits.checked_abs(), &ty),
                x => Ok(Value::Float(x.float().abs())),
            }))
        }),
    ),
    Function(
        "sign",
        "number",
        Built(|_, arguments| {
            let sign = |x: &Value| {
                if let Value::Integer(digits) = x {
                    digits.signum().as_i128()
                } else {
                    i128::from(x.float() > 0.0) - i128::from(x.float() < 0.0)
                }
            };
            Ok(by_rows("sign", arguments, Type::Integer { bits: 8, signed: true }, Nulls::Propagate, move |a| {
                Ok(Value::integer(sign(&a[0])))
            }))
        }),
    ),
    Function(
        "add subtract multiply divide mod",
        "any, any",
        Built(|name, arguments| {
            use Arithmetic::*;
            let operations = [("add", Add), ("subtract", Subtract), ("multiply", Multiply), ("divide", WholeDivide)];
            let [left, right] = take(arguments);
            operations.iter().find(|(own, _)| *own == name).map_or(Remainder, |found| found.1).apply(left, right)
        }),
    ),
    Function(
        "gcd greatest_common_divisor",
        "int, int -> int",
        Rows(|a| Ok(Value::integer(gcd(a[0].int(), a[1].int())))),
    ),
    Function(
        "lcm least_common_multiple",
        "int, int -> int",
        Rows(|a| {
            let (x, y) = (a[0].int(), a[1].int());
            Ok(Value::integer((i128::from(x) * i128::from(y)).abs().checked_div(gcd(x, y)).unwrap_or(0)))
        }),
    ),
    Function(
        "factorial",
        "integer -> hugeint",
        Rows(|a| {
            let product = (2..=i128::from(a[0].int())).try_fold(1i128, i128::checked_mul).filter(|_| a[0].int() >= 0);
            fitted(product.map(i256::from_i128), &Type::HUGEINT)
        }),
    ),
    Function("& | xor << >>", "number, number", Built(bitwise)),
];

fn fitted(digits: Option<i256>, ty: &Type) -> Computed {
    digits
        .and_then(|digits| Value::fitted(digits, ty))
        .ok_or_else(|| Error::invalid(format!("Overflow: the result does not fit {ty}")))
}

fn gcd(a: i64, b: i64) -> i128 {
    if b == 0 { i128::from(a).abs() } else { gcd(b, a.wrapping_rem(b)) }
}

fn bitwise(name: &str, arguments: Vec<Typed>) -> Result<Typed> {
    let (operands, ty) = unify(arguments, Leniency::Strict, name)?;
    let Type::Integer { bits: bits @ ..128, .. } = ty else {
        return invalid(format!("{name} takes whole numbers of up to 64 bits, not {ty}"));
    };
    let [left, right] = take(operands);
    let operator = match name {
        "&" => Operator::BitwiseAnd,
        "|" => Operator::BitwiseOr,
        "xor" => Operator::BitwiseXor,
        _ => {
            let is_left = name == "<<";
            return Ok(by_rows(name, vec![left, right], ty.clone(), Nulls::Propagate, move |a| {
                match (&a[0], a[1].int()) {
                    (Value::Integer(x), by @ 0..) if by < bits.into() && !(is_left && x.is_negative()) => {
                        fitted(Some(if is_left { *x << by as u8 } else { *x >> by as u8 }), &ty)
                    }
                    (x, by) if !is_left || (x.int() == 0 && by >= 0) => Ok(Value::integer(0)),
                    _ => fitted(None, &ty),
                }
            }));
        }
    };
    Ok(Typed::new(datafusion::logical_expr::binary_expr(left.expr, operator, right.expr), ty))
}

/// Each of these keeps the kind of number that it is given, but that `floor` and `ceil` make a double of an integer.
fn round(name: &str, mut arguments: Vec<Typed>) -> Result<Typed> {
    let step: fn(f64) -> f64 = match name {
        "round" => f64::round,
        "trunc" => f64::trunc,
        "floor" => f64::floor,
        _ => f64::ceil,
    };
    if matches!(arguments[0].ty, Type::Integer { .. } | Type::Null) && !["round", "trunc"].contains(&name) {
        return arguments.remove(0).cast(&Type::Float64);
    }
    let (ty, scale) = match arguments[0].ty.clone() {
        Type::Decimal { precision, scale } => {
            let places = arguments.get(1).map(|places| places.evaluate("A DECIMAL's number of places")).transpose()?;
            (
                Type::Decimal {
                    precision,
                    scale: places.map_or(0, |places| places.int().clamp(0, scale.into()) as u8),
                },
                scale,
            )
        }
        ty => (ty, 0),
    };
    Ok(by_rows(name, arguments, ty.clone(), Nulls::Propagate, move |a| {
        let places = a.get(1).map_or(0, Contents::int);
        let Value::Integer(digits) = a[0] else {
            let (x, factor) = (a[0].float(), 10f64.powf(places.abs() as f64));
            let rounded = if places < 0 { step(x / factor) * factor } else { step(x * factor) / factor };
            return Ok(Value::Float(if rounded.is_finite() {
                rounded
            } else if places < 0 && x.is_finite() {
                0.0
            } else {
                x
            }));
        };
        let ten_to = |power: i64| i256::from_i128(10).wrapping_pow(power.clamp(0, 60) as u32);
        let unit = ten_to(i64::from(scale) - places);
        // A quarter, a half or three quarters stands in for the remainder, which is all that `step` needs of it.
        let (whole, rest) = (digits / unit, digits % unit);
        let share = if rest == i256::ZERO {
            0.0
        } else {
            0.5 + 0.25 * f64::from((rest + rest).wrapping_abs().cmp(&unit) as i8)
        };
        let carry = step(if digits.is_negative() { -share } else { share });
        fitted((whole + i256::from_i128(carry as i128)).checked_mul(ten_to(-places)), &ty)
    }))
}
