//! Named time zones.

use chrono::{DateTime, Offset, TimeZone};
use datafusion::arrow::array::timezone::Tz;
use lakeglass_core::value::calendar::MICROS_PER_DAY;
use lakeglass_core::{Error, Type, Value};

use super::How::Built;
use super::times::{SECOND, moment};
use super::{Computed, Contents, Function, take};
use crate::error::not_supported;
use crate::typed::{Nulls, by_rows};

pub(super) const FUNCTIONS: &[Function] = &[Function(
    "timezone",
    "text, moment",
    Built(|name, arguments| {
        let [zone, value] = take(arguments);
        // A zoned time becomes the zone's wall clock, and a wall clock the moment at which the zone shows it.
        let to_wall = matches!(value.ty, Type::TimestampTz(_));
        let (from, to) =
            if to_wall { (Type::TIMESTAMP_TZ, Type::TIMESTAMP) } else { (Type::TIMESTAMP, Type::TIMESTAMP_TZ) };
        Ok(by_rows(name, vec![zone, value.cast(&from)?], to, Nulls::Propagate, move |a| {
            shift(a[0].text(), a[1].int(), to_wall)
        }))
    }),
)];

fn shift(zone: &str, micros: i64, to_wall: bool) -> Computed {
    let name = if zone.eq_ignore_ascii_case("utc") { "UTC" } else { zone };
    let zone = name.parse::<Tz>().ok().filter(|_| !name.starts_with(['+', '-']));
    let zone = zone.ok_or_else(|| {
        Error::unsupported(format!("lakeglass knows no time zone '{name}'"))
            .hint("Write it as in 'Europe/Oslo', with its capitals.")
    })?;
    if micros.saturating_abs() == i64::MAX {
        return Ok(Value::integer(micros));
    }
    // The zones' rules are tabulated only this far.
    let offset_at = |micros: i64| match DateTime::from_timestamp_micros(micros)
        .filter(|_| micros.unsigned_abs() < 4_000_000_000 * SECOND as u64 || name == "UTC")
    {
        Some(utc) => Ok(i64::from(zone.offset_from_utc_datetime(&utc.naive_utc()).fix().local_minus_utc()) * SECOND),
        None => Err(not_supported("time zones before 1844 or after 2095")),
    };
    if to_wall {
        return moment(0, micros + offset_at(micros)?);
    }
    // A time that occurs twice is the later one, and one that is skipped keeps the earlier offset.
    let (before, after) = (offset_at(micros - MICROS_PER_DAY)?, offset_at(micros + MICROS_PER_DAY)?);
    moment(0, micros - if offset_at(micros - after)? == after { after } else { before })
}

/// `2025-01-31 09:30:00 Europe/Oslo`.
pub(crate) fn parse_with_zone(text: &str) -> Option<Computed> {
    let (wall, zone) = text.trim().rsplit_once(' ')?;
    let wall = Value::parse(wall, &Type::TIMESTAMP).ok().filter(|_| wall.contains(':'))?;
    Some(shift(zone, wall.int(), false))
}
