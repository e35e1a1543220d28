//! Dates and times of day as people write them.

use lakeglass_core::Type;
use lakeglass_core::value::TimeFormat;
use lakeglass_core::value::calendar::{days_from_civil, days_in_month, month_named};

const SECOND: i64 = 1_000_000_000;

/// How a column's dates are written. All but `Given` take those that can mean only one day.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Dates {
    /// `2024-01-31`, `2024/1/31`, `31 Jan 2024`, `January 31, 2024`
    Plain,
    DayFirst,
    MonthFirst,
    Given(Vec<TimeFormat>),
}

#[derive(Clone, Copy)]
pub(super) struct Moment {
    days: i64,
    /// In nanoseconds.
    pub clock: Option<i64>,
    /// From UTC, in seconds.
    pub offset: Option<i64>,
}

impl Dates {
    #[inline]
    pub(super) fn read(&self, text: &str) -> Option<Moment> {
        if let Self::Given(formats) = self {
            return Self::read_as(formats, text);
        }
        let mut cursor = Cursor(text.as_bytes());
        let days = cursor.iso_date().or_else(|| {
            cursor = Cursor(text.trim().as_bytes());
            self.days(cursor.parts()?.0)
        })?;
        cursor.rest_of(days)
    }

    pub(super) fn read_as(formats: &[TimeFormat], text: &str) -> Option<Moment> {
        formats.iter().find_map(|format| match format.read_start(text.trim())? {
            (days, _, rest) if !format.has_clock() => Cursor(rest.as_bytes()).rest_of(days),
            (days, micros, "") => {
                Some(Moment { days, clock: Some(micros * 1000), offset: format.has_offset().then_some(0) })
            }
            _ => None,
        })
    }

    fn days(&self, parts: [Part; 3]) -> Option<i64> {
        use Part::{Month, Short, Year};
        match (parts, self) {
            ([Year(year), Short(month) | Month(month), Short(day)], _)
            | ([Short(day), Month(month), Year(year)] | [Month(month), Short(day), Year(year)], _)
            | ([Short(day), Short(month), Year(year)], Self::DayFirst)
            | ([Short(month), Short(day), Year(year)], Self::MonthFirst) => day_of(year, month, day),
            _ => None,
        }
    }
}

/// Formats that may be meant by a date such as `01/02/2024` or `01/02/24`, the likeliest first.
pub(super) fn likely_formats(text: &str) -> Vec<String> {
    let mut cursor = Cursor(text.trim().as_bytes());
    let Some((parts, mark)) = cursor.parts() else { return Vec::new() };
    let length = text.trim().len() - cursor.0.len();
    let orders: &[[char; 3]] = match parts {
        _ if cursor.rest_of(0).is_none() => &[],
        [Part::Short(_), Part::Short(_), Part::Year(_)] => &[['d', 'm', 'Y'], ['m', 'd', 'Y']],
        // `1.2.10` is a version.
        [Part::Short(_), Part::Short(_), Part::Short(_)] if mark == '/' || length == "01.02.24".len() => {
            &[['d', 'm', 'y'], ['m', 'd', 'y'], ['y', 'm', 'd']]
        }
        [Part::Short(_), Part::Month(_), Part::Short(_)] => &[['d', 'b', 'y']],
        _ => &[],
    };
    let has_short_year = |order: &[char; 3]| order.contains(&'y');
    let ends_in_two_digits = text.trim().as_bytes()[length - 2].is_ascii_digit();
    let orders = orders.iter().filter(|order| ends_in_two_digits || !has_short_year(order));
    let formats = orders.map(|[a, b, c]| format!("%{a}{mark}%{b}{mark}%{c}"));
    formats
        .filter(|format| TimeFormat::new(format).is_ok_and(|format| Dates::read_as(&[format], text).is_some()))
        .collect()
}

/// Nanoseconds since midnight.
pub(super) fn time_of_day(text: &str) -> Option<i64> {
    let mut cursor = Cursor(text.trim().as_bytes());
    cursor.clock().filter(|_| cursor.0.is_empty())
}

impl Moment {
    /// The integer of a date or a timestamp in UTC, if that loses nothing.
    #[inline]
    pub fn ticks(self, ty: &Type) -> Option<i64> {
        use arrow_schema::TimeUnit::*;
        let (nanos, seconds) = (self.clock.unwrap_or(0), self.days * 86_400 - self.offset.unwrap_or(0));
        let in_units = |per_second: i64| {
            let tick = SECOND / per_second;
            seconds.checked_mul(per_second)?.checked_add(nanos / tick).filter(|_| nanos % tick == 0)
        };
        match ty {
            Type::Timestamp(unit) | Type::TimestampTz(unit) => match unit {
                Second => in_units(1),
                Millisecond => in_units(1000),
                Microsecond => in_units(1_000_000),
                Nanosecond => in_units(SECOND),
            },
            _ => (nanos == 0 && self.offset.unwrap_or(0) == 0).then_some(self.days),
        }
    }
}

#[inline]
fn day_of(year: i64, month: i64, day: i64) -> Option<i64> {
    let exists = (1..=12).contains(&month) && day >= 1 && (day <= 28 || day <= days_in_month(year, month));
    exists.then(|| days_from_civil(year, month, day))
}

#[derive(Clone, Copy)]
enum Part {
    /// Of four digits.
    Year(i64),
    /// Of one or two.
    Short(i64),
    /// By its name.
    Month(i64),
}

/// The text that is still to be read.
struct Cursor<'a>(&'a [u8]);

impl Cursor<'_> {
    #[inline]
    fn eat(&mut self, word: &str) -> bool {
        let rest = self.0.split_at_checked(word.len()).filter(|(start, _)| start.eq_ignore_ascii_case(word.as_bytes()));
        rest.inspect(|(_, rest)| self.0 = rest).is_some()
    }

    #[inline]
    fn digits(&mut self, count: usize) -> Option<i64> {
        let (digits, rest) =
            self.0.split_at_checked(count).filter(|(digits, _)| digits.iter().all(u8::is_ascii_digit))?;
        self.0 = rest;
        Some(digits.iter().fold(0, |number, digit| number * 10 + i64::from(digit - b'0')))
    }

    #[inline]
    fn after(&mut self, mark: &str) -> Option<i64> {
        self.eat(mark).then(|| self.digits(2))?
    }

    #[inline]
    fn iso_date(&mut self) -> Option<i64> {
        day_of(self.digits(4)?, self.after("-")?, self.after("-")?)
    }

    /// The three parts of a date, and the mark between them.
    fn parts(&mut self) -> Option<([Part; 3], char)> {
        let first = self.part()?;
        let mark = ["-", "/", ". ", ".", " "].into_iter().find(|mark| self.eat(mark))?;
        let second = self.part()?;
        let is_named = matches!((first, second), (Part::Month(_), _) | (_, Part::Month(_)));
        let is_parted = if is_named {
            [", ", ". ", " ", mark].iter().any(|mark| self.eat(mark))
        } else {
            mark != " " && self.eat(mark)
        };
        Some(([first, second, self.part().filter(|_| is_parted)?], mark.chars().next()?))
    }

    fn part(&mut self) -> Option<Part> {
        match self.0.iter().take_while(|byte| byte.is_ascii_digit()).count() {
            4 => self.digits(4).map(Part::Year),
            count @ (1 | 2) => self.digits(count).map(Part::Short),
            _ => {
                let word;
                (word, self.0) = self.0.split_at(self.0.iter().take_while(|byte| byte.is_ascii_alphabetic()).count());
                month_named(str::from_utf8(word).ok()?).map(Part::Month)
            }
        }
    }

    /// What follows a date: nothing, or a time of day and perhaps an offset.
    #[inline]
    fn rest_of(mut self, days: i64) -> Option<Moment> {
        self.0 = self.0.trim_ascii_end();
        if self.0.is_empty() {
            return Some(Moment { days, clock: None, offset: None });
        }
        let clock = (self.eat(" ") || self.eat("T") || self.eat(", ")).then(|| self.clock())??;
        let offset = if self.0.is_empty() { None } else { Some(self.offset()?) };
        self.0.is_empty().then_some(Moment { days, clock: Some(clock), offset })
    }

    /// `9:30`, `09:30:15.25` or `9:30 PM`.
    #[inline]
    fn clock(&mut self) -> Option<i64> {
        let (mut hours, minutes) = (self.digits(2).or_else(|| self.digits(1))?, self.after(":")?);
        let (mut seconds, mut nanos) = (0, 0);
        if self.eat(":") {
            seconds = self.digits(2)?;
            if self.eat(".") {
                let count = self.0.iter().take_while(|byte| byte.is_ascii_digit()).count();
                nanos = (1..=9).contains(&count).then(|| self.digits(count))?? * 10i64.pow(9 - count as u32);
            }
        }
        if !self.0.is_empty()
            && let Some(half) = [" AM", " PM", "AM", "PM"].iter().position(|word| self.eat(word))
        {
            hours = (1..=12).contains(&hours).then_some(hours % 12 + 12 * (half as i64 % 2))?;
        }
        (hours < 24 && minutes < 60 && seconds < 60).then_some(((hours * 60 + minutes) * 60 + seconds) * SECOND + nanos)
    }

    fn offset(&mut self) -> Option<i64> {
        self.0 = self.0.trim_ascii_start();
        if ["Z", "UTC", "GMT"].iter().any(|name| self.eat(name)) {
            return Some(0);
        }
        let sign = if self.eat("-") { -1 } else { self.eat("+").then_some(1)? };
        let hours = self.digits(2)?;
        let minutes = if self.0.is_empty() { 0 } else { self.after(":").or_else(|| self.digits(2))? };
        (hours < 24 && minutes < 60).then_some(sign * (hours * 60 + minutes) * 60)
    }
}
