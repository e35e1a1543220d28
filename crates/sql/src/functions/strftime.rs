//! `strftime`, on chrono's formats with the few directives respelled that DuckDB means otherwise.

use std::fmt::Write;

use chrono::format::{Item, StrftimeItems};
use chrono::{DateTime, Datelike};
use lakeglass_core::{Error, Type, Value};

use super::How::Built;
use super::{Contents, Function, take};
use crate::error::{Result, not_supported};
use crate::typed::{Nulls, Typed, by_rows};

pub(super) const FUNCTIONS: &[Function] = &[
    Function("strftime", "moment, text", Built(print)),
    Function("strftime", "text, moment", Built(|name, arguments| print(name, arguments.into_iter().rev().collect()))),
];

fn items(format: &str, is_zoned: bool) -> lakeglass_core::Result<Vec<Item<'static>>> {
    let (mut respelled, mut letters) = (String::new(), format.chars());
    while let Some(letter) = letters.next() {
        let directive = (letter == '%').then(|| letters.next().unwrap_or(' '));
        match directive {
            None => respelled.push(letter),
            Some('f') => respelled.push_str("%6f"),
            Some('g') => respelled.push_str("%3f"),
            Some('c') => respelled.push_str("%F %T"),
            Some('x') => respelled.push_str("%F"),
            Some('X' | 'T') => respelled.push_str("%T"),
            Some('z') => respelled.push_str("+00"),
            Some('Z') => respelled.push_str(if is_zoned { "UTC" } else { "" }),
            Some('-') if letters.as_str().starts_with(['d', 'm', 'y', 'H', 'I', 'M', 'S', 'j']) => {
                respelled.push_str("%-")
            }
            Some(same) if "aAbBhdmyYHIpMSj%wuUWVG".contains(same) => respelled.extend(['%', same]),
            Some(other) => return Err(not_supported(format_args!("%{other} in a format"))),
        }
    }
    StrftimeItems::new(&respelled).parse_to_owned().map_err(|_| Error::invalid(format!("'{format}' is not a format")))
}

fn print(_: &str, arguments: Vec<Typed>) -> Result<Typed> {
    let [value, format] = take(arguments);
    let (format, is_zoned) = (format.evaluate_text("A format")?, matches!(value.ty, Type::TimestampTz(_)));
    let items = items(&format, is_zoned)?;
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
