//! Where a histogram's bins begin: at round numbers, and at round times of the clock and the calendar.

use crate::value::calendar::{NANOS_PER_DAY, NANOS_PER_SECOND, civil_from_days, days_from_civil};
use crate::{Type, Value};

/// There is at most one bin more than this.
const BINS: i128 = 40;
const ROUND_SECONDS: [i128; 15] =
    [1, 5, 15, 30, 60, 300, 900, 1800, 3600, 10_800, 21_600, 43_200, DAY, 2 * DAY, 7 * DAY];
const DAY: i128 = NANOS_PER_DAY / NANOS_PER_SECOND;

/// In order, from `min` on, and none past `max`.
pub(super) fn starts(min: &Value, max: &Value, ty: &Type) -> Vec<Value> {
    let round = match (min, max) {
        (Value::Float(min), Value::Float(max)) => floats(*min, *max, ty),
        (Value::Integer(min), Value::Integer(max)) => match min.to_i128().zip(max.to_i128()) {
            Some((min, max)) => integers(min, max, ty).into_iter().map(Value::integer).collect(),
            None => Vec::new(),
        },
        _ => Vec::new(),
    };
    let mut starts = vec![min.clone()];
    for start in round {
        if start.order(&starts[starts.len() - 1]).is_gt() && start.order(max).is_le() {
            starts.push(start);
        }
    }
    starts
}

/// The first of 1, 2, 5, 10, 20, … that is above `least`.
fn round_above(least: i128) -> i128 {
    (0..38)
        .flat_map(|power| [1, 2, 5].map(|digit| digit * 10i128.pow(power)))
        .find(|step| *step > least)
        .unwrap_or(least)
}

fn multiples(min: i128, max: i128, step: i128) -> impl Iterator<Item = i128> {
    (min.div_euclid(step)..max.div_euclid(step)).map(move |count| (count + 1) * step)
}

fn integers(min: i128, max: i128, ty: &Type) -> Vec<i128> {
    let least = (max.abs_diff(min) / BINS as u128) as i128;
    let Some(tick) = ty.tick().filter(|tick| least * tick >= NANOS_PER_SECOND) else {
        return multiples(min, max, round_above(least)).collect();
    };
    if let Some(step) = ROUND_SECONDS.iter().map(|seconds| seconds * NANOS_PER_SECOND / tick).find(|step| *step > least)
    {
        return multiples(min, max, step).collect();
    }
    let [first, last] = [min, max].map(|ticks| {
        let (year, month, _) = civil_from_days((ticks * tick).div_euclid(NANOS_PER_DAY) as i64);
        i128::from(year * 12 + month - 1)
    });
    let least = (last - first) / BINS;
    let step = [1, 3, 6].into_iter().find(|step| *step > least).unwrap_or_else(|| 12 * round_above(least / 12));
    let first_day = |month: i128| days_from_civil(month.div_euclid(12) as i64, month.rem_euclid(12) as i64 + 1, 1);
    multiples(first, last, step).map(|month| i128::from(first_day(month)) * NANOS_PER_DAY / tick).collect()
}

/// Each is read from its decimal digits, so that it is written as briefly.
fn floats(min: f64, max: f64, ty: &Type) -> Vec<Value> {
    let least = max / BINS as f64 - min / BINS as f64;
    let digits = format!("{least:e}");
    let parts = digits.split_once('e').and_then(|(lead, power)| lead[..1].parse().ok().zip(power.parse::<i32>().ok()));
    let Some((step, power)) = parts.map(|(lead, power)| (round_above(lead), power)) else { return Vec::new() };
    let first = (min / format!("{step}e{power}").parse().unwrap_or(1.0)).floor() as i64;
    let start = |count: i128| Value::parse(&format!("{}e{power}", (i128::from(first) + count) * step), ty).ok();
    (1..=BINS).filter_map(start).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bins_begin_at_round_values() {
        for (name, min, max, second, count) in [
            ("int8", "-128", "127", "-120", 26),
            ("int32", "1", "5", "2", 5),
            ("decimal(8,2)", "0.07", "99.99", "5.00", 20),
            ("float32", "0.013", "0.7", "0.02", 36),
            ("float64", "-1.7e308", "1.7e308", "-1.6e+308", 35),
            ("date", "2013-01-15", "2013-12-31", "2013-02-01", 12),
            ("date", "2013-01-15", "2013-01-20", "2013-01-16", 6),
            ("time", "00:01:00", "23:59:00", "01:00:00", 24),
            ("timestamp", "1901-05-05 01:00:00", "2020-01-01 00:00:00", "1905-01-01 00:00:00", 25),
        ] {
            let ty = Type::from_catalog(name).unwrap();
            let [min, max] = [min, max].map(|text| Value::parse(text, &ty).unwrap());
            let starts = starts(&min, &max, &ty);
            assert_eq!((starts[1].to_text(&ty).as_str(), starts.len()), (second, count), "{name}");
            assert_eq!(super::starts(&max, &max, &ty), [max]);
        }
    }
}
