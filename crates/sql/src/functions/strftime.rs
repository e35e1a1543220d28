//! `strftime` and `strptime`, on chrono's formats with the few directives respelled that DuckDB means otherwise.

use std::fmt::Write;

use chrono::format::{Item, Parsed, StrftimeItems};
use chrono::{DateTime, Datelike, Timelike};
use lakeglass_core::{Error, Type, Value};

use super::How::Built;
use super::{Computed, Contents, Function, take};
use crate::error::{Result, not_supported};
use crate::typed::{Nulls, Typed, by_rows};

pub(super) const FUNCTIONS: &[Function] = &[
    Function("strftime", "moment, text", Built(print)),
    Function("strftime", "text, moment", Built(|name, arguments| print(name, arguments.into_iter().rev().collect()))),
    Function("strptime try_strptime", "text, text", Built(read)),
    Function("strptime try_strptime", "text, text[]", Built(read)),
];

fn items(format: &str, is_zoned: bool, is_for_reading: bool) -> lakeglass_core::Result<Vec<Item<'static>>> {
    let (mut respelled, mut letters) = (String::new(), format.chars());
    while let Some(letter) = letters.next() {
        let directive = (letter == '%').then(|| letters.next().unwrap_or(' '));
        match (directive, is_for_reading) {
            (None, _) => respelled.push(letter),
            // A fraction is read with its point, however many digits follow.
            (Some('f' | 'g'), true) if respelled.ends_with('.') => {
                respelled.replace_range(respelled.len() - 1.., "%.f")
            }
            (Some('f'), false) => respelled.push_str("%6f"),
            (Some('g'), false) => respelled.push_str("%3f"),
            (Some('c'), _) => respelled.push_str("%F %T"),
            (Some('x'), _) => respelled.push_str("%F"),
            (Some('X' | 'T'), _) => respelled.push_str("%T"),
            (Some('z'), false) => respelled.push_str("+00"),
            (Some('z'), true) => respelled.push_str("%#z"),
            (Some('Z'), false) => respelled.push_str(if is_zoned { "UTC" } else { "" }),
            (Some('-'), _) if letters.as_str().starts_with(['d', 'm', 'y', 'H', 'I', 'M', 'S', 'j']) => {
                respelled.push_str("%-")
            }
            (Some(same), _) if "aAbBhdmyYHIpMSj%".contains(same) => respelled.extend(['%', same]),
            (Some(same), false) if "wuUWVG".contains(same) => respelled.extend(['%', same]),
            (Some(other), _) => return Err(not_supported(format_args!("%{other} at this place in a format"))),
        }
    }
    StrftimeItems::new(&respelled).parse_to_owned().map_err(|_| Error::invalid(format!("'{format}' is not a format")))
}

fn print(_: &str, arguments: Vec<Typed>) -> Result<Typed> {
    let [value, format] = take(arguments);
    let (format, is_zoned) = (format.evaluate_text("A format")?, matches!(value.ty, Type::TimestampTz(_)));
    let items = items(&format, is_zoned, false)?;
    let name = format!("strftime_{format}_{is_zoned}");
    Ok(by_rows(&name, vec![value.cast(&Type::TIMESTAMP)?], Type::Varchar, Nulls::Propagate, move |a| {
        let mut text = String::new();
        match DateTime::from_timestamp_micros(a[0].int()).filter(|moment| (0..=9999).contains(&moment.year())) {
            Some(moment) => write!(text, "{}", moment.format_with_items(items.iter())).map(|()| Value::Text(text)).ok(),
            None => (a[0].int().saturating_abs() == i64::MAX).then(|| Value::Text(a[0].to_text(&Type::TIMESTAMP))),
        }
        .ok_or_else(|| not_supported("strftime outside the years 0 to 9999"))
    }))
}

fn read(name: &str, arguments: Vec<Typed>) -> Result<Typed> {
    let [text, formats] = take(arguments);
    let formats = formats.evaluate("A format")?;
    let formats: Vec<&str> = if let Value::List(formats) = &formats {
        formats.iter().map(Contents::text).collect()
    } else {
        vec![formats.text()]
    };
    let ty = if formats.iter().any(|format| format.contains("%z")) { Type::TIMESTAMP_TZ } else { Type::TIMESTAMP };
    let all = formats.iter().map(|format| items(format, false, true)).collect::<lakeglass_core::Result<Vec<_>>>()?;
    let (is_try, shown) = (name == "try_strptime", formats.join("' or '"));
    Ok(by_rows(&format!("{name}_{formats:?}"), vec![text], ty, Nulls::Propagate, move |a| -> Computed {
        let moment = all
            .iter()
            .find_map(|items| moment(a[0].text().trim_ascii(), items))
            .map(Value::integer)
            .or(is_try.then_some(Value::Null));
        moment.ok_or_else(|| {
            Error::invalid(format!("'{}' does not match the format '{shown}'", a[0].text()))
                .hint("try_strptime gives NULL instead.")
        })
    }))
}

/// What the format leaves out is as on 1 January 1900 at midnight.
fn moment(text: &str, items: &[Item]) -> Option<i64> {
    let mut parsed = Parsed::new();
    chrono::format::parse(&mut parsed, text, items.iter()).ok()?;
    let short_year = parsed.year_mod_100().map(|year| year + if year < 69 { 2000 } else { 1900 });
    let year = parsed.year().or(short_year).unwrap_or(1900);
    let date = match parsed.ordinal() {
        Some(day) => chrono::NaiveDate::from_yo_opt(year, day),
        None => chrono::NaiveDate::from_ymd_opt(year, parsed.month().unwrap_or(1), parsed.day().unwrap_or(1)),
    };
    let hour = parsed.hour_div_12().unwrap_or(0) * 12 + parsed.hour_mod_12().unwrap_or(0);
    let wall = date?
        .and_hms_opt(hour, parsed.minute().unwrap_or(0), parsed.second().unwrap_or(0))?
        .with_nanosecond(parsed.nanosecond().unwrap_or(0))?;
    Some(wall.and_utc().timestamp_micros() - i64::from(parsed.offset().unwrap_or(0)) * 1_000_000)
}
