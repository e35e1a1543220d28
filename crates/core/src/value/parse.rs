//! Reads a value from text, as DuckDB's cast from VARCHAR does.

use super::calendar::{self, MICROS_PER_DAY, NANOS_PER_DAY, NANOS_PER_SECOND};
use super::convert::ticks_of;
use super::number::Digits;
use super::{Type, Value, nested};
use crate::{Error, Result};

impl Value {
    /// Reads text as `ty`, rounding what is too fine for it.
    pub fn parse(text: &str, ty: &Type) -> Result<Self> {
        Ok(parse(text, ty)?.0)
    }

    /// Reads text as `ty`, refusing what would need rounding.
    pub fn parse_exact(text: &str, ty: &Type) -> Result<Self> {
        match parse(text, ty)? {
            (value, true) => Ok(value),
            (value, false) => Err(Error::invalid(format!("'{text}' is finer than a {ty} can be"))
                .hint(format!("The nearest {ty} is {}.", value.to_text(ty)))),
        }
    }
}

/// The value, and whether it is all that the text said.
fn parse(text: &str, ty: &Type) -> Result<(Value, bool)> {
    let trimmed = text.trim_ascii();
    let exact = |value: Option<Value>| value.map(|value| (value, true));
    let parsed = match ty {
        Type::List(_) | Type::Struct(_) | Type::Map(..) => exact(nested::parse(trimmed, ty)?),
        Type::Varchar | Type::Json => exact(Some(Value::Text(text.to_owned()))),
        Type::Variant => exact(Some(Value::Text(serde_json::Value::from(text).to_string()))),
        Type::Boolean => exact(boolean(trimmed)),
        Type::Integer { .. } | Type::Decimal { .. } => Digits::parse(trimmed)
            .and_then(|number| number.fit(ty))
            .map(|(digits, exact)| (Value::Integer(digits), exact)),
        Type::Float32 => exact(float(trimmed, |text| text.parse::<f32>().ok().map(f64::from))),
        Type::Float64 => exact(float(trimmed, |text| text.parse().ok())),
        Type::Date | Type::Timestamp(_) | Type::TimestampTz(_) => instant(trimmed, ty),
        Type::Time(_) | Type::TimeTz => time(trimmed, ty),
        Type::Interval => exact(interval(trimmed)),
        Type::Blob => exact(blob(text)),
        Type::Uuid => exact(uuid(trimmed)),
        Type::Geometry | Type::Null => None,
    };
    parsed.ok_or_else(|| {
        let error = Error::invalid(format!("'{}' is not a valid {ty}", text.chars().take(200).collect::<String>()));
        match ty {
            Type::Date => error.hint("Write dates as 2025-01-31."),
            Type::Timestamp(_) | Type::TimestampTz(_) => error.hint("Write times as 2025-01-31 09:30:00."),
            _ => error,
        }
    })
}

fn boolean(text: &str) -> Option<Value> {
    match text.to_ascii_lowercase().as_str() {
        "true" | "t" | "yes" | "y" | "1" => Some(Value::Boolean(true)),
        "false" | "f" | "no" | "n" | "0" => Some(Value::Boolean(false)),
        _ => None,
    }
}

fn float(text: &str, read: fn(&str) -> Option<f64>) -> Option<Value> {
    let value = read(text)?;
    Some(Value::Float(if value.is_nan() { f64::NAN } else { value }))
}

/// Printable ASCII, with `\x00` for any other byte.
fn blob(text: &str) -> Option<Value> {
    let (mut bytes, mut rest) = (Vec::new(), text.is_ascii().then_some(text)?);
    while let Some((plain, escaped)) = rest.split_once('\\') {
        bytes.extend(plain.bytes());
        bytes.push(u8::from_str_radix(escaped.strip_prefix('x')?.get(..2)?, 16).ok()?);
        rest = &escaped[3..];
    }
    bytes.extend(rest.bytes());
    Some(Value::Bytes(bytes))
}

fn uuid(text: &str) -> Option<Value> {
    let hex = text.strip_prefix('{').and_then(|text| text.strip_suffix('}')).unwrap_or(text).replace('-', "");
    let bits = u128::from_str_radix(&hex, 16).ok().filter(|_| hex.len() == 32)?;
    Some(Value::uuid(bits.to_be_bytes()))
}

fn instant(text: &str, ty: &Type) -> Option<(Value, bool)> {
    let infinity = ty.infinity()?;
    match text.to_ascii_lowercase().as_str() {
        "infinity" | "inf" => return Some((Value::integer(infinity), true)),
        "-infinity" | "-inf" => return Some((Value::integer(-infinity), true)),
        "epoch" => return Some((Value::integer(0), true)),
        _ => {}
    }
    let (local, offset) = Cursor(text).timestamp()?;
    let nanos = if matches!(ty, Type::TimestampTz(_)) { local - offset } else { local };
    let tick = ty.tick()?;
    // Digits past the microsecond are dropped before any rounding.
    let kept = if tick > 1 { nanos - nanos.rem_euclid(1000) } else { nanos };
    Some((ticks_of(kept, ty)?, nanos % tick == 0))
}

fn time(text: &str, ty: &Type) -> Option<(Value, bool)> {
    let mut cursor = Cursor(text);
    let alone = cursor.clock().filter(|nanos| *nanos <= NANOS_PER_DAY).and_then(|nanos| Some((nanos, cursor.zone()?)));
    let in_timestamp = || Cursor(text).timestamp().map(|(nanos, offset)| (nanos.rem_euclid(NANOS_PER_DAY), offset));
    let (local, offset) = alone.or_else(in_timestamp)?;
    let nanos = if *ty == Type::TimeTz && offset != 0 { (local - offset).rem_euclid(NANOS_PER_DAY) } else { local };
    Some((Value::integer(nanos / ty.tick()?), nanos % ty.tick()? == 0))
}

/// `1 year 2 months -3 days 04:05:06.7`, `1.5 hours`, `2d ago`.
fn interval(text: &str) -> Option<Value> {
    let text = text.to_ascii_lowercase();
    let (text, sign) = text.strip_suffix("ago").map_or((text.as_str(), 1), |text| (text, -1));
    let mut cursor = Cursor(text.trim_start_matches('@').trim_ascii());
    let (mut months, mut days, mut nanos) = (0, 0, 0);
    let mut is_first = true;
    while std::mem::take(&mut is_first) || !cursor.0.is_empty() {
        let sign = if cursor.eat("-") { -sign } else { sign };
        let mut ahead = cursor;
        if let Some(clock) = ahead.clock() {
            (cursor, nanos) = (ahead, nanos + sign * clock);
        } else {
            // In billionths. What a unit leaves over goes to the next smaller one.
            let amount = sign * (cursor.number(18)? * NANOS_PER_SECOND + cursor.fraction());
            cursor.skip_spaces();
            let (unit_months, unit_days, unit_micros) = interval_unit(cursor.take(|c| c.is_ascii_alphabetic()))?;
            let month_part = amount * unit_months;
            let day_part = amount * unit_days + if unit_months < 12 { month_part % NANOS_PER_SECOND * 30 } else { 0 };
            let rest_of_day = if unit_months == 0 { day_part % NANOS_PER_SECOND * 86_400 } else { 0 };
            months += month_part / NANOS_PER_SECOND;
            days += day_part / NANOS_PER_SECOND;
            nanos += amount.checked_mul(unit_micros)? / 1_000_000 + rest_of_day;
        }
        cursor.skip_spaces();
    }
    Value::interval(months, days, nanos / 1000)
}

/// Months, days and microseconds. A number with no unit counts seconds.
fn interval_unit(unit: &str) -> Option<(i128, i128, i128)> {
    let hour = i128::from(MICROS_PER_DAY) / 24;
    Some(match if unit.len() > 2 { unit.strip_suffix('s').unwrap_or(unit) } else { unit } {
        "millennium" | "millennia" | "mil" => (12_000, 0, 0),
        "century" | "centurie" | "cent" | "c" => (1200, 0, 0),
        "decade" | "dec" => (120, 0, 0),
        "year" | "yr" | "y" => (12, 0, 0),
        "quarter" => (3, 0, 0),
        "month" | "mon" => (1, 0, 0),
        "week" | "w" => (0, 7, 0),
        "day" | "d" => (0, 1, 0),
        "hour" | "hr" | "h" => (0, 0, hour),
        "minute" | "min" | "m" => (0, 0, 60_000_000),
        "second" | "sec" | "s" | "" => (0, 0, 1_000_000),
        "millisecond" | "msec" | "ms" => (0, 0, 1000),
        "microsecond" | "usec" | "us" => (0, 0, 1),
        _ => return None,
    })
}

/// The text that is still to be read. Times come out in nanoseconds.
#[derive(Clone, Copy)]
struct Cursor<'a>(&'a str);

impl<'a> Cursor<'a> {
    fn eat(&mut self, word: &str) -> bool {
        let found = self.0.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word));
        if found {
            self.0 = &self.0[word.len()..];
        }
        found
    }

    fn take(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let (taken, rest) = self.0.split_at(self.0.find(|c| !wanted(c)).unwrap_or(self.0.len()));
        self.0 = rest;
        taken
    }

    fn skip_spaces(&mut self) {
        self.0 = self.0.trim_ascii_start();
    }

    fn number(&mut self, most_digits: usize) -> Option<i128> {
        Some(self.take(|c| c.is_ascii_digit())).filter(|digits| digits.len() <= most_digits)?.parse().ok()
    }

    /// Billionths after a point, if there is one.
    fn fraction(&mut self) -> i128 {
        let digits = if self.eat(".") { self.take(|c| c.is_ascii_digit()) } else { "" };
        digits.bytes().chain([b'0'; 9]).take(9).fold(0, |sum, digit| sum * 10 + i128::from(digit - b'0'))
    }

    /// Days since 1970.
    fn date(&mut self) -> Option<i64> {
        let negative = self.eat("-");
        let year = self.number(7)? as i64;
        let separator = ["-", "/", "\\", " "].into_iter().find(|separator| self.eat(separator))?;
        let month = self.number(2)? as i64;
        let day = self.eat(separator).then(|| self.number(2))?? as i64;
        let year = match (negative, self.eat(" (BC)")) {
            (false, false) => year,
            (true, false) => -year,
            (false, true) => 1 - year,
            (true, true) => return None,
        };
        let exists = (1..=12).contains(&month) && (1..=calendar::days_in_month(year, month)).contains(&day);
        exists.then(|| calendar::days_from_civil(year, month, day))
    }

    /// `hours:minutes[:seconds[.fraction]]`, with any number of hours.
    fn clock(&mut self) -> Option<i128> {
        let hours = self.number(12)?;
        let minutes = self.eat(":").then(|| self.number(2))??;
        let seconds = if self.eat(":") { self.number(2)? } else { 0 };
        (minutes < 60 && seconds < 60)
            .then(|| (hours * 3600 + minutes * 60 + seconds) * NANOS_PER_SECOND + self.fraction())
    }

    /// The offset from UTC that ends the text; no offset is UTC.
    fn zone(&mut self) -> Option<i128> {
        self.skip_spaces();
        if ["", "Z", "UTC", "GMT"].iter().any(|name| self.0.eq_ignore_ascii_case(name)) {
            return Some(0);
        }
        let sign = if self.eat("-") { -1 } else { self.eat("+").then_some(1)? };
        let digits = self.0.replace(':', "");
        let digits = [2, 4, 6].contains(&digits.len()).then(|| format!("{digits:0<6}"))?;
        let part = |at: usize| digits.get(at..at + 2)?.parse::<u8>().ok().map(i128::from);
        Some(sign * (part(0)? * 3600 + part(2)? * 60 + part(4)?) * NANOS_PER_SECOND)
    }

    /// The local time since 1970, and its offset from UTC.
    fn timestamp(mut self) -> Option<(i128, i128)> {
        let midnight = i128::from(self.date()?) * NANOS_PER_DAY;
        if self.0.is_empty() {
            return Some((midnight, 0));
        }
        (self.eat("T") || self.eat(" ")).then(|| self.skip_spaces())?;
        let clock = self.clock().filter(|nanos| *nanos <= NANOS_PER_DAY)?;
        Some((midnight + clock, self.zone()?))
    }
}
