//! The proleptic Gregorian calendar over DuckDB's whole range, which is millions of years wider than chrono's.

use arrow_schema::TimeUnit;

use super::Type;

pub const MICROS_PER_DAY: i64 = 86_400_000_000;
pub const NANOS_PER_SECOND: i128 = 1_000_000_000;
pub const NANOS_PER_DAY: i128 = 86_400 * NANOS_PER_SECOND;

pub(super) const MONTHS: &str = "january february march april may june july august september october november december";
const DAYS_PER_ERA: i64 = 146_097;
/// From 1 March of the year 0, which puts each leap day at the end of its year.
const DAYS_TO_1970: i64 = 719_468;

/// Days since 1970. The year 0 is 1 BC.
pub fn days_from_civil(year: i64, month: i64, day: i64) -> i64 {
    let months = year * 12 + month - 3;
    let (year, month) = (months.div_euclid(12), months.rem_euclid(12));
    let leap_days = year.div_euclid(4) - year.div_euclid(100) + year.div_euclid(400);
    year * 365 + leap_days + (153 * month + 2) / 5 + day - 1 - DAYS_TO_1970
}

/// Year, month and day.
pub fn civil_from_days(days: i64) -> (i64, i64, i64) {
    let mut year = ((days + DAYS_TO_1970) * 400).div_euclid(DAYS_PER_ERA) + 1;
    while days_from_civil(year, 3, 1) > days {
        year -= 1;
    }
    let month = (5 * (days - days_from_civil(year, 3, 1)) + 2) / 153 + 3;
    let day = days - days_from_civil(year, month, 1) + 1;
    if month > 12 { (year + 1, month - 12, day) } else { (year, month, day) }
}

pub fn days_in_month(year: i64, month: i64) -> i64 {
    days_from_civil(year, month + 1, 1) - days_from_civil(year, month, 1)
}

/// The number of a month, from its English name or the first three or more letters of that.
pub fn month_named(word: &str) -> Option<i64> {
    let is_meant =
        |name: &str| word.len() >= 3 && name.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word));
    MONTHS.split(' ').position(is_meant).map(|at| at as i64 + 1)
}

/// An interval as it compares: whole days are carried from its time, and months of 30 from its days.
pub fn evened(months: i32, days: i32, micros: i64) -> [i64; 3] {
    let days = i64::from(days) + micros / MICROS_PER_DAY;
    [i64::from(months) + days / 30, days % 30, micros % MICROS_PER_DAY]
}

pub fn nanos_per(unit: TimeUnit) -> i128 {
    match unit {
        TimeUnit::Second => NANOS_PER_SECOND,
        TimeUnit::Millisecond => 1_000_000,
        TimeUnit::Microsecond => 1_000,
        TimeUnit::Nanosecond => 1,
    }
}

impl Type {
    /// For a date, time or timestamp: the nanoseconds in one step of its integer.
    pub fn tick(&self) -> Option<i128> {
        match self {
            Self::Date => Some(NANOS_PER_DAY),
            Self::TimeTz => Some(nanos_per(TimeUnit::Microsecond)),
            Self::Time(unit) | Self::Timestamp(unit) | Self::TimestampTz(unit) => Some(nanos_per(*unit)),
            _ => None,
        }
    }

    /// For a date or timestamp: the integer that stands for `infinity`. Its negative is `-infinity`.
    pub fn infinity(&self) -> Option<i64> {
        match self {
            Self::Date => Some(i32::MAX.into()),
            Self::Timestamp(_) | Self::TimestampTz(_) => Some(i64::MAX),
            _ => None,
        }
    }
}
