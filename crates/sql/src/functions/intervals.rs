//! Intervals, and arithmetic on dates and times.

use lakeglass_core::value::calendar::{MICROS_PER_DAY, civil_from_days, days_from_civil, days_in_month};
use lakeglass_core::{Error, Type, Value};

use super::How::Built;
use super::times::{SECOND, Unit, clock_part, moment, unit};
use super::{Computed, Contents, Function, fail, take};
use crate::error::{Result, invalid};
use crate::typed::{Arithmetic, Nulls, Typed, by_rows};

pub(super) const FUNCTIONS: &[Function] = &[
    Function("to_seconds to_milliseconds", "double", Built(of_units)),
    Function(
        "to_millennia to_centuries to_decades to_years to_quarters to_months to_weeks to_days",
        "int",
        Built(of_units),
    ),
    Function("to_hours to_minutes to_microseconds", "int", Built(of_units)),
    Function("date_add", "any, any", Built(|_, arguments| arithmetic(Arithmetic::Add, take(arguments)))),
    Function(
        "age",
        "timestamptz, timestamptz",
        Built(|name, moments| Ok(by_rows(name, moments, Type::Interval, Nulls::Propagate, age))),
    ),
    Function("date_sub datesub", "text, timestamptz, timestamptz", Built(whole_units)),
];

fn interval(months: i128, days: i128, micros: i128) -> Computed {
    Value::interval(months, days, micros).ok_or_else(|| Error::invalid("Overflow: the interval is out of range"))
}

fn parts(value: &Value) -> [i128; 3] {
    match *value {
        Value::Interval { months, days, micros } => [months.into(), days.into(), micros.into()],
        _ => [0; 3],
    }
}

fn of_units(name: &str, arguments: Vec<Typed>) -> Result<Typed> {
    let (_, unit) = unit(name.trim_start_matches("to_"))?;
    Ok(by_rows(name, arguments, Type::Interval, Nulls::Propagate, move |a| match (unit, &a[0]) {
        (Unit::Months(length), count) => interval(i128::from(count.int()) * i128::from(length), 0, 0),
        (Unit::Micros(length), Value::Float(count)) => {
            interval(0, 0, Value::Float(count * length as f64).convert(&Type::Float64, &Type::BIGINT)?.int().into())
        }
        (Unit::Micros(length @ MICROS_PER_DAY..), count) => {
            interval(0, i128::from(count.int()) * i128::from(length / MICROS_PER_DAY), 0)
        }
        (Unit::Micros(length), count) => interval(0, 0, i128::from(count.int()) * i128::from(length)),
    }))
}

/// `INTERVAL '1 day'` or `INTERVAL 1 DAY`.
pub(crate) fn literal(amount: Typed, unit_name: Option<&str>) -> Result<Typed> {
    let Some((name, unit)) = unit_name.map(unit).transpose()? else { return amount.cast(&Type::Interval) };
    let amount = amount.cast(&Type::Float64)?;
    let is_fractional = matches!(unit, Unit::Micros(SECOND | 1000));
    of_units(
        &format!("to_{name}"),
        vec![if is_fractional { amount } else { super::call("trunc", vec![amount])?.cast(&Type::BIGINT)? }],
    )
}

pub(super) fn part(name: &'static str, value: Typed) -> Result<Typed> {
    let read: fn([i128; 3]) -> i128 = match name {
        "millennium" => |[months, ..]| months / 12_000,
        "century" => |[months, ..]| months / 1200,
        "decade" => |[months, ..]| months / 120,
        "year" => |[months, ..]| months / 12,
        "quarter" => |[months, ..]| months % 12 / 3 + 1,
        "month" => |[months, ..]| months % 12,
        "day" => |[_, days, _]| days,
        "hour" | "minute" | "second" | "millisecond" | "microsecond" => |[.., micros]| micros,
        _ => return invalid(format!("An INTERVAL has no {name}")),
    };
    let is_clock = matches!(unit(name)?.1, Unit::Micros(..MICROS_PER_DAY));
    Ok(by_rows(name, vec![value], Type::BIGINT, Nulls::Propagate, move |a| {
        let number = read(parts(&a[0])) as i64;
        Ok(Value::integer(if is_clock { clock_part(name, number) } else { number }))
    }))
}

fn is_infinite(ticks: &Value, ty: &Type) -> bool {
    Some(ticks.int().saturating_abs()) == ty.infinity()
}

/// A month on from the 31st is the last day of that month.
pub(super) fn shifted(micros: &Value, by: [i128; 3]) -> Computed {
    if is_infinite(micros, &Type::TIMESTAMP) {
        return Ok(micros.clone());
    }
    let (year, month, day) = civil_from_days(micros.int().div_euclid(MICROS_PER_DAY));
    let month = month + by[0] as i64;
    let days = days_from_civil(year, month, day.min(days_in_month(year, month))) + by[1] as i64;
    moment(
        days + (by[2] / i128::from(MICROS_PER_DAY)) as i64,
        micros.int().rem_euclid(MICROS_PER_DAY) + (by[2] % i128::from(MICROS_PER_DAY)) as i64,
    )
}

type OfTwo = dyn Fn(&Value, &Value) -> Computed + Send + Sync;

/// Arithmetic in which a date, a time or an interval takes part.
pub(crate) fn arithmetic(operation: Arithmetic, operands: [Typed; 2]) -> Result<Typed> {
    use Arithmetic::*;
    use Type::{Date, Integer, Interval, Null, Time, Timestamp, TimestampTz};
    let [mut left, mut right] = operands;
    // What is moved or scaled goes first.
    let rank = |ty: &Type| {
        [ty.infinity().is_some(), ty.tick().is_some(), *ty == Interval].iter().position(|is| *is).unwrap_or(3)
    };
    if matches!(operation, Add | Multiply) && rank(&right.ty) < rank(&left.ty) {
        std::mem::swap(&mut left, &mut right);
    }
    // A bare NULL, or a text that is added, takes the likeliest type.
    right = match (operation, &left.ty, &right.ty) {
        (Add | Subtract, Date, Null) => right.cast(&Type::INTEGER)?,
        (Multiply | Divide, Interval, Null) => right.cast(&Type::BIGINT)?,
        (Add, _, Null) => right.cast(&Interval)?,
        (Add, Timestamp(_) | TimestampTz(_), Type::Varchar) if right.is_literal => right.cast(&Interval)?,
        _ => right,
    };
    let sign = if operation == Subtract { -1 } else { 1 };
    let zoned = if [&left.ty, &right.ty].iter().any(|ty| matches!(ty, TimestampTz(_))) {
        Type::TIMESTAMP_TZ
    } else {
        Type::TIMESTAMP
    };
    let (given, symbol) = ((left.ty.clone(), right.ty.clone()), operation.symbol());
    let compute = |types: [Type; 3], body: Box<OfTwo>| {
        let [first, second, returns] = types;
        Ok(by_rows(symbol, vec![left.cast(&first)?, right.cast(&second)?], returns, Nulls::Propagate, move |a| {
            body(&a[0], &a[1])
        }))
    };
    match (operation, given) {
        (Add | Subtract, (Date, Integer { bits: ..=32, .. })) => compute(
            [Date, Type::INTEGER, Date],
            Box::new(move |date, days| {
                let moved = Value::integer(date.int() + sign as i64 * days.int());
                if is_infinite(date, &Date) {
                    Ok(date.clone())
                } else if moved.int().abs() < i32::MAX.into() {
                    Ok(moved)
                } else {
                    fail("Overflow: the date is out of range")
                }
            }),
        ),
        (Subtract, (Date, Date)) => {
            compute([Date, Date, Type::BIGINT], Box::new(|end, start| Ok(Value::integer(end.int() - start.int()))))
        }
        (Add, (Date, Time(_))) => compute(
            [Type::TIMESTAMP, Type::TIME, Type::TIMESTAMP],
            Box::new(|date, time| shifted(date, [0, 0, time.int().into()])),
        ),
        (Add | Subtract, (Date | Timestamp(_) | TimestampTz(_), Interval)) => compute(
            [zoned.clone(), Interval, zoned],
            Box::new(move |start, by| shifted(start, parts(by).map(|part| sign * part))),
        ),
        (Subtract, (Date | Timestamp(_) | TimestampTz(_), Date | Timestamp(_) | TimestampTz(_))) => compute(
            [zoned.clone(), zoned, Interval],
            Box::new(|end, start| {
                let (micros, day) = (i128::from(end.int()) - i128::from(start.int()), i128::from(MICROS_PER_DAY));
                match [end, start].iter().any(|moment| is_infinite(moment, &Type::TIMESTAMP)) {
                    true => fail("Infinite times cannot be subtracted"),
                    false => interval(0, micros / day, micros % day),
                }
            }),
        ),
        (Add | Subtract, (Time(_), Interval)) => compute(
            [Type::TIME, Interval, Type::TIME],
            Box::new(move |time, by| {
                Ok(Value::integer((i128::from(time.int()) + sign * parts(by)[2]).rem_euclid(MICROS_PER_DAY.into())))
            }),
        ),
        (Add | Subtract, (Interval, Interval)) => compute(
            [Interval, Interval, Interval],
            Box::new(move |a, b| {
                let [months, days, micros] = [0, 1, 2].map(|at| parts(a)[at] + sign * parts(b)[at]);
                interval(months, days, micros)
            }),
        ),
        (Multiply, (Interval, Integer { bits: ..=64, .. })) => compute(
            [Interval, Type::BIGINT, Interval],
            Box::new(|span, times| {
                let [months, days, micros] = parts(span).map(|part| part * i128::from(times.int()));
                interval(months, days, micros)
            }),
        ),
        (Multiply | Divide, (Interval, ty)) if ty.is_number() => {
            Err(crate::error::not_supported("fractions of an INTERVAL")
                .hint("Work on epoch(interval), its seconds.")
                .into())
        }
        (_, (left, right)) => {
            let error = Error::invalid(format!("There is no operator {left} {symbol} {right}"));
            Err(error
                .hint("Add an INTERVAL, as in + INTERVAL 3 DAY, and cast text to the type that it stands for.")
                .into())
        }
    }
}

/// An average of intervals. What is left of the months goes to the days, and of the days to the time.
pub(super) fn divided([months, days, micros]: [i128; 3], count: i128) -> Computed {
    let from_months = months % count * 30;
    let from_days = (days % count + from_months % count) * i128::from(MICROS_PER_DAY);
    interval(months / count, days / count + from_months / count, micros / count + micros % count + from_days / count)
}

pub(super) fn total(spans: &[Value]) -> [i128; 3] {
    [0, 1, 2].map(|at| spans.iter().map(|span| parts(span)[at]).sum())
}

/// How many whole units lie between two moments.
fn whole_units(_: &str, mut arguments: Vec<Typed>) -> Result<Typed> {
    let (name, unit) = unit(&arguments.remove(0).evaluate_text("A date part")?)?;
    Ok(by_rows(&format!("whole_{name}s"), arguments, Type::BIGINT, Nulls::Propagate, move |a| {
        if a.iter().any(|moment| is_infinite(moment, &Type::TIMESTAMP)) {
            return Ok(Value::Null);
        }
        let (early, late) = (a[0].int().min(a[1].int()), a[0].int().max(a[1].int()));
        let count = match unit {
            Unit::Micros(length) => (i128::from(late) - i128::from(early)) / i128::from(length),
            Unit::Months(length) => {
                let [from, to] = [early, late].map(|micros| civil_from_days(micros.div_euclid(MICROS_PER_DAY)));
                let months = i128::from((to.0 - from.0) * 12 + to.1 - from.1);
                (months - i128::from(shifted(&Value::integer(early), [months, 0, 0])?.int() > late))
                    / i128::from(length)
            }
        };
        Ok(Value::integer(if a[0].int() > a[1].int() { -count } else { count }))
    }))
}

/// The difference in years, months, days and time, as one would say an age.
fn age(a: &[Value]) -> Computed {
    if a.iter().any(|moment| is_infinite(moment, &Type::TIMESTAMP)) {
        return Ok(Value::Null);
    }
    let (sign, (late, early)) =
        if a[0].int() >= a[1].int() { (1, (a[0].int(), a[1].int())) } else { (-1, (a[1].int(), a[0].int())) };
    let [(year, month, day), (early_year, early_month, early_day)] =
        [late, early].map(|micros| civil_from_days(micros.div_euclid(MICROS_PER_DAY)));
    let micros = late.rem_euclid(MICROS_PER_DAY) - early.rem_euclid(MICROS_PER_DAY);
    let days = day - early_day - i64::from(micros < 0);
    let months = (year - early_year) * 12 + month - early_month - i64::from(days < 0);
    let days = if days < 0 { days + days_in_month(early_year, early_month) } else { days };
    let [months, days, micros] = [months, days, micros.rem_euclid(MICROS_PER_DAY)].map(|part| i128::from(sign * part));
    interval(months, days, micros)
}
