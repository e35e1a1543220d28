//! The parts of dates and times: reading them, cutting to them, and counting them. Zoned times are taken in UTC.

use datafusion::logical_expr::Expr;
use lakeglass_core::prune::{Comparison, Condition, Predicate, Test};
use lakeglass_core::value::calendar::{MICROS_PER_DAY, civil_from_days, days_from_civil, days_in_month};
use lakeglass_core::{Column, Error, Type, Value};

use super::How::{Built, Rows};
use super::{Computed, Contents, Function, call, fail, take};
use crate::error::{Result, invalid};
use crate::typed::{Nulls, Typed, by_rows, by_ticks};

pub(super) const FUNCTIONS: &[Function] = &[
    Function(
        "date_part datepart",
        "text, any",
        Built(|_, arguments| {
            let [name, value] = take(arguments);
            part(&name.evaluate_text("A date part")?, value)
        }),
    ),
    Function(
        "year month day dayofmonth quarter decade century millennium hour minute second millisecond microsecond \
         dayofweek weekday isodow dayofyear week weekofyear isoyear yearweek epoch",
        "any",
        Built(|name, mut arguments| part(name, arguments.remove(0))),
    ),
    Function(
        "epoch_ms",
        "int",
        Built(|name, mut a| {
            Ok(by_ticks(name, a.remove(0), Type::TIMESTAMP, |millis| in_range(millis.checked_mul(1000))))
        }),
    ),
    Function(
        "epoch_ms epoch_us epoch_ns",
        "moment",
        Built(|name, mut arguments| {
            let (tick, unit) = (
                arguments[0].ty.tick().unwrap_or(1),
                1000i128
                    .pow(["epoch_ns", "epoch_us", "epoch_ms"].iter().position(|own| *own == name).unwrap_or(0) as u32),
            );
            let infinity = arguments[0].ty.infinity();
            Ok(by_ticks(name, arguments.remove(0), Type::BIGINT, move |ticks| {
                match Some(ticks.saturating_abs()) == infinity {
                    true => Ok(None),
                    false => in_range((i128::from(ticks) * tick / unit).try_into().ok()),
                }
            }))
        }),
    ),
    Function("dayname", "moment", Built(|_, mut a| call("strftime", vec![finite(a.remove(0))?, Typed::text("%A")]))),
    Function("monthname", "moment", Built(|_, mut a| call("strftime", vec![finite(a.remove(0))?, Typed::text("%B")]))),
    Function(
        "last_day",
        "moment",
        Built(|name, mut arguments| {
            of_moment(
                name,
                arguments.remove(0),
                Type::Date,
                |_| None,
                |days, _| {
                    let (year, month, _) = civil_from_days(days);
                    Ok(Some(days_from_civil(year, month + 1, 0)))
                },
            )
        }),
    ),
    Function(
        "isfinite isinf",
        "moment",
        Built(|name, mut arguments| {
            let wanted = i64::from(name == "isinf");
            of_moment(name, arguments.remove(0), Type::BIGINT, move |_| Some(wanted), move |_, _| Ok(Some(1 - wanted)))?
                .cast(&Type::Boolean)
        }),
    ),
    Function("date_trunc datetrunc", "text, moment", Built(truncate)),
    Function("date_diff datediff", "text, moment, moment", Built(difference)),
    Function("date_diff datediff", "text, timestamp, timestamp", Built(difference)),
    Function(
        "date_diff datediff",
        "text, time, time",
        Built(|name, arguments| {
            let [part, start, end] = take(arguments);
            if !matches!(unit(&part.evaluate_text("A date part")?)?.1, Unit::Micros(..MICROS_PER_DAY)) {
                return invalid("A TIME has no part longer than an hour");
            }
            let on_a_day =
                |time| crate::typed::Arithmetic::Add.apply(Typed::constant(Value::integer(0), Type::Date)?, time);
            difference(name, vec![part, on_a_day(start)?, on_a_day(end)?])
        }),
    ),
    Function("time_bucket", "interval, moment", Built(bucket)),
    Function("date", "any", Built(|_, mut arguments| arguments.remove(0).cast(&Type::Date))),
    Function("make_date", "int, int, int -> date", Rows(|a| Ok(Value::integer(date(a)?)))),
    Function("make_time", "int, int, double -> time", Rows(|a| Ok(Value::integer(clock(a)?)))),
    Function(
        "make_timestamp",
        "int, int, int, int, int, double -> timestamp",
        Rows(|a| moment(date(a)?, clock(&a[3..])?)),
    ),
    Function("make_timestamp", "int -> timestamp", Rows(|a| moment(0, a[0].int()))),
    Function(
        "to_timestamp",
        "double -> timestamptz",
        Rows(|a| {
            Value::Float(a[0].float() * 1e6)
                .convert(&Type::Float64, &Type::BIGINT)
                .and_then(|micros| moment(0, micros.int()))
        }),
    ),
];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Unit {
    Months(i64),
    Micros(i64),
}

const WEEK: Unit = Unit::Micros(7 * MICROS_PER_DAY);
pub(super) const SECOND: i64 = 1_000_000;

/// Each part's own name, then its others; and its length, if it is a unit.
const PARTS: [(&str, Option<Unit>); 18] = [
    ("millennium millennia millenniums mil", Some(Unit::Months(12_000))),
    ("century centuries cent c", Some(Unit::Months(1200))),
    ("decade decades dec decs", Some(Unit::Months(120))),
    ("year years yr yrs y", Some(Unit::Months(12))),
    ("quarter quarters", Some(Unit::Months(3))),
    ("month months mon mons", Some(Unit::Months(1))),
    ("week weeks w weekofyear", Some(WEEK)),
    ("day days d dayofmonth", Some(Unit::Micros(MICROS_PER_DAY))),
    ("hour hours hr hrs h", Some(Unit::Micros(3600 * SECOND))),
    ("minute minutes min mins m", Some(Unit::Micros(60 * SECOND))),
    ("second seconds sec secs s", Some(Unit::Micros(SECOND))),
    ("millisecond milliseconds ms msec msecs", Some(Unit::Micros(1000))),
    ("microsecond microseconds us usec usecs", Some(Unit::Micros(1))),
    ("dow dayofweek weekday", None),
    ("isodow", None),
    ("doy dayofyear", None),
    ("isoyear", None),
    ("yearweek", None),
];

fn named(name: &str) -> Result<(&'static str, Option<Unit>)> {
    let found = PARTS.iter().find(|(names, _)| names.split(' ').any(|own| own.eq_ignore_ascii_case(name)));
    found
        .and_then(|(names, unit)| Some((names.split(' ').next()?, *unit)))
        .map_or_else(|| invalid(format!("'{name}' is not a date part")), Ok)
}

pub(super) fn unit(name: &str) -> Result<(&'static str, Unit)> {
    match named(name)? {
        (name, Some(unit)) => Ok((name, unit)),
        _ => crate::error::unsupported(format_args!("'{name}' as a unit of time")),
    }
}

fn in_range(ticks: Option<i64>) -> lakeglass_core::Result<Option<i64>> {
    ticks
        .filter(|ticks| ticks.saturating_abs() < i64::MAX)
        .map(Some)
        .ok_or_else(|| Error::invalid("Overflow: the time is out of range"))
}

fn micros_of(days: i64, micros: i64) -> Option<i64> {
    (i128::from(days) * i128::from(MICROS_PER_DAY) + i128::from(micros)).try_into().ok()
}

pub(super) fn moment(days: i64, micros: i64) -> Computed {
    Ok(in_range(micros_of(days, micros))?.map_or(Value::Null, Value::integer))
}

/// The days since 1970 of a year, a month and a day.
pub(super) fn date(a: &[Value]) -> lakeglass_core::Result<i64> {
    let [year, month, day] = [0, 1, 2].map(|at| a[at].int());
    match year.unsigned_abs() < 5_800_000
        && (1..=12).contains(&month)
        && (1..=days_in_month(year, month)).contains(&day)
    {
        true => Ok(days_from_civil(year, month, day)),
        false => fail(format!("There is no date {year}-{month}-{day}")),
    }
}

fn clock(a: &[Value]) -> lakeglass_core::Result<i64> {
    match (a[0].int(), a[1].int(), a[2].float()) {
        (hour @ 0..24, minute @ 0..60, seconds @ 0.0..60.0) => {
            Ok((hour * 60 + minute) * 60 * SECOND + (seconds * 1e6).round() as i64)
        }
        (hour, minute, seconds) => fail(format!("There is no time {hour}:{minute}:{seconds}")),
    }
}

/// A function of the day and the microsecond within it. `infinite` is given the sign of an infinity.
fn of_moment(
    name: &str,
    value: Typed,
    returns: Type,
    infinite: impl Fn(i64) -> Option<i64> + Send + Sync + 'static,
    finite: impl Fn(i64, i64) -> lakeglass_core::Result<Option<i64>> + Send + Sync + 'static,
) -> Result<Typed> {
    let value = match value.ty {
        Type::Date | Type::TIMESTAMP_TZ | Type::TIME => value,
        Type::Time(_) => value.cast(&Type::TIME)?,
        _ => value.cast(&Type::TIMESTAMP)?,
    };
    let (infinity, is_date, is_time) = (value.ty.infinity(), value.ty == Type::Date, value.ty == Type::TIME);
    let counts_eras = value.ty == Type::TIMESTAMP_TZ
        && ["year", "decade", "century", "millennium"].iter().any(|part| name.contains(part));
    Ok(by_ticks(name, value, returns, move |ticks| match ticks {
        _ if Some(ticks.saturating_abs()) == infinity => Ok(infinite(ticks.signum())),
        // For these DuckDB counts backwards from 1 BC, with no sign.
        _ if counts_eras && ticks.div_euclid(MICROS_PER_DAY) < days_from_civil(1, 1, 1) => {
            Err(crate::error::not_supported("the year of a zoned time before Christ")
                .hint("Cast it to TIMESTAMP first."))
        }
        _ if is_date => finite(ticks, 0),
        _ if is_time => finite(0, ticks),
        _ => finite(ticks.div_euclid(MICROS_PER_DAY), ticks.rem_euclid(MICROS_PER_DAY)),
    }))
}

fn finite(value: Typed) -> Result<Typed> {
    Typed::case(vec![call("isfinite", vec![value.clone()])?], vec![value, Typed::null()])
}

/// Monday is 0.
pub(super) fn weekday(days: i64) -> i64 {
    (days + 3).rem_euclid(7)
}

pub(super) fn day_of_year(days: i64) -> i64 {
    days - days_from_civil(civil_from_days(days).0, 1, 0)
}

/// A week belongs to the year of its Thursday.
pub(super) fn iso_week(days: i64) -> (i64, i64) {
    let thursday = days - weekday(days) + 3;
    (civil_from_days(thursday).0, (day_of_year(thursday) - 1) / 7 + 1)
}

fn part(name: &str, value: Typed) -> Result<Typed> {
    if name.eq_ignore_ascii_case("epoch") {
        return epoch(value);
    }
    let (name, unit) = named(name)?;
    let is_clock = matches!(unit, Some(Unit::Micros(length)) if length < MICROS_PER_DAY);
    match &value.ty {
        Type::Interval => return super::intervals::part(name, value),
        Type::Time(_) if is_clock => {}
        ty if ty.infinity().is_some() || *ty == Type::Null => {}
        ty => {
            return Err(Error::invalid(format!("A {ty} has no {name}"))
                .hint("Cast it first, as in '2025-01-31'::DATE.")
                .into());
        }
    }
    let read: fn(i64, i64) -> i64 = match name {
        "millennium" => |days, _| counted_from_one(civil_from_days(days).0, 1000),
        "century" => |days, _| counted_from_one(civil_from_days(days).0, 100),
        "decade" => |days, _| civil_from_days(days).0 / 10,
        "year" => |days, _| civil_from_days(days).0,
        "quarter" => |days, _| (civil_from_days(days).1 + 2) / 3,
        "month" => |days, _| civil_from_days(days).1,
        "day" => |days, _| civil_from_days(days).2,
        "week" => |days, _| iso_week(days).1,
        "isoyear" => |days, _| iso_week(days).0,
        "yearweek" => {
            |days, _| iso_week(days).0 * 100 + if iso_week(days).0 > 0 { iso_week(days).1 } else { -iso_week(days).1 }
        }
        "dow" => |days, _| (weekday(days) + 1) % 7,
        "isodow" => |days, _| weekday(days) + 1,
        "doy" => |days, _| day_of_year(days),
        _ => {
            return of_moment(name, value, Type::BIGINT, |_| None, move |_, micros| Ok(Some(clock_part(name, micros))));
        }
    };
    of_moment(name, value, Type::BIGINT, |_| None, move |days, micros| Ok(Some(read(days, micros))))
}

/// Milliseconds and microseconds include the seconds.
pub(super) fn clock_part(name: &str, micros: i64) -> i64 {
    match name {
        "hour" => micros / (3600 * SECOND),
        "minute" => micros / (60 * SECOND) % 60,
        "second" => micros / SECOND % 60,
        "millisecond" => micros % (60 * SECOND) / 1000,
        _ => micros % (60 * SECOND),
    }
}

/// There is no century 0.
fn counted_from_one(year: i64, length: i64) -> i64 {
    if year > 0 { (year - 1) / length + 1 } else { year / length - 1 }
}

fn epoch(value: Typed) -> Result<Typed> {
    let (tick, infinity) = (value.ty.tick(), value.ty.infinity());
    if value.ty == Type::TimeTz || (tick.is_none() && ![Type::Interval, Type::Null].contains(&value.ty)) {
        return invalid(format!("A {} has no epoch", value.ty));
    }
    Ok(by_rows("epoch", vec![value], Type::Float64, Nulls::Propagate, move |a| {
        Ok(match a[0] {
            Value::Interval { months, days, micros } => {
                let days = f64::from(months / 12) * 365.25 + f64::from(months % 12) * 30.0 + f64::from(days);
                Value::Float(days * 86_400.0 + micros as f64 / 1e6)
            }
            _ if Some(a[0].int().saturating_abs()) == infinity => Value::Null,
            _ => Value::Float((i128::from(a[0].int()) * tick.unwrap_or(1) / 1000) as f64 / 1e6),
        })
    }))
}

/// The start of the `unit` that a moment is in, where one such unit starts at the beginning of `origin`, a year.
fn floor(unit: Unit, origin: (i64, i64), days: i64, micros: i64) -> Option<i64> {
    match unit {
        Unit::Months(length) => {
            let (year, month, _) = civil_from_days(days);
            let months = (year - origin.0) * 12 + month - 1;
            micros_of(days_from_civil(origin.0, 1 + months - months.rem_euclid(length), 1), 0)
        }
        Unit::Micros(length) => {
            let since = micros_of(days - days_from_civil(origin.0, 1, origin.1), micros)?;
            micros_of(days, micros)?.checked_sub(since.rem_euclid(length))
        }
    }
}

/// 3 January 2000 was a Monday.
const MONDAY: (i64, i64) = (2000, 3);

fn floored(name: &str, value: Typed, unit: Unit) -> Result<Typed> {
    let ty = if matches!(value.ty, Type::TimestampTz(_)) { Type::TIMESTAMP_TZ } else { Type::TIMESTAMP };
    of_moment(
        name,
        value,
        ty,
        |sign| Some(sign * i64::MAX),
        move |days, micros| in_range(floor(unit, MONDAY, days, micros)),
    )
}

fn truncate(_: &str, arguments: Vec<Typed>) -> Result<Typed> {
    let [name, value] = take(arguments);
    let (name, unit) = unit(&name.evaluate_text("A date part")?)?;
    floored(&format!("truncate_to_{name}"), value, unit)
}

fn bucket(name: &str, arguments: Vec<Typed>) -> Result<Typed> {
    let [width, value] = take(arguments);
    let width = width.evaluate("A bucket's width")?;
    let unit = match width {
        Value::Interval { months: months @ 1.., days: 0, micros: 0 } => Some(Unit::Months(months.into())),
        Value::Interval { months: 0, days, micros } => {
            micros_of(days.into(), micros).filter(|micros| *micros > 0).map(Unit::Micros)
        }
        _ => None,
    };
    let Some(unit) = unit else {
        return invalid("A bucket's width is a positive interval: of months, or of days and less");
    };
    let (is_date, name) = (value.ty == Type::Date, format!("{name}_of_{}", width.to_text(&Type::Interval)));
    floored(&name, value, unit).and_then(|start| if is_date { start.cast(&Type::Date) } else { Ok(start) })
}

/// How many boundaries of a unit lie between two moments. Weeks are the exception: whole ones are counted.
fn difference(_: &str, arguments: Vec<Typed>) -> Result<Typed> {
    let [name, start, end] = take(arguments);
    let (name, unit) = unit(&name.evaluate_text("A date part")?)?;
    let count = |value: Typed| {
        of_moment(
            &format!("{name}s_since_epoch"),
            value,
            Type::BIGINT,
            |_| None,
            move |days, micros| match unit {
                Unit::Months(length) => {
                    Ok(Some((civil_from_days(days).0 * 12 + civil_from_days(days).1 - 1).div_euclid(length)))
                }
                WEEK => Ok(Some(days)),
                Unit::Micros(length) => in_range(micros_of(days, micros).map(|micros| micros.div_euclid(length))),
            },
        )
    };
    let difference = crate::typed::Arithmetic::Subtract.apply(count(end)?, count(start)?)?;
    if unit == WEEK {
        crate::typed::Arithmetic::WholeDivide.apply(difference, Typed::integer(7))
    } else {
        Ok(difference)
    }
}

/// For pruning: `year(column)`, `column::DATE` or `date_trunc(…, column)` against a constant, as bounds on the column.
pub(crate) fn span_of(
    call: &Expr,
    comparison: Comparison,
    value: &Value,
    path: &dyn Fn(&Expr) -> Option<Vec<Column>>,
) -> Option<Predicate> {
    let Expr::ScalarFunction(call) = call else { return None };
    let (path, value) = (path(call.args.first()?)?, value.as_i64()?);
    // The call equals the constant only from `start` on, and before `end`.
    let (start, end) = match (call.name(), call.name().strip_prefix("truncate_to_")) {
        ("year", _) if value.abs() < 200_000 => {
            (micros_of(days_from_civil(value, 1, 1), 0)?, micros_of(days_from_civil(value + 1, 1, 1), 0)?)
        }
        ("cast_to_DATE", _) => (micros_of(value, 0)?, micros_of(value + 1, 0)?),
        ("cast_to_TIMESTAMP" | "cast_to_TIMESTAMP WITH TIME ZONE", _) => (value, value.checked_add(1)?),
        (_, Some(name)) => match unit(name).ok()?.1 {
            Unit::Months(length) => (value, value.checked_add(length * 31 * MICROS_PER_DAY)?),
            Unit::Micros(length) => (value, value.checked_add(length)?),
        },
        _ => return None,
    };
    let ty = &path.last()?.ty;
    let tick = ty.tick().filter(|_| ty.infinity().is_some())?;
    // Both bounds are rounded outwards, by a tick more than a cast could round them in.
    let bound = |comparison, micros: i64, slack: i128| {
        let ticks = Value::integer((i128::from(micros) * 1000 + slack * 1000).div_euclid(tick));
        Predicate::Condition(Condition { path: path.clone(), test: Test::Compare(comparison, ticks) })
    };
    let slack = i128::from(tick < 1000);
    let (from, until) = (bound(Comparison::Ge, start, -slack), bound(Comparison::Le, end.checked_sub(1)?, slack));
    match comparison {
        Comparison::Eq => Some(Predicate::And(vec![from, until])),
        Comparison::Gt | Comparison::Ge => Some(from),
        Comparison::Lt | Comparison::Le => Some(until),
        Comparison::Ne => None,
    }
}
