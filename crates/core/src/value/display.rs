//! Writes a value as text, as DuckDB's cast to VARCHAR does. Nothing is rounded.

use std::fmt::Write;

use super::calendar::{NANOS_PER_DAY, NANOS_PER_SECOND, civil_from_days};
use super::{Type, Value, geometry, i256};

impl Value {
    pub fn to_text(&self, ty: &Type) -> String {
        let mut text = String::new();
        self.write_text(ty, &mut text);
        text
    }

    pub fn write_text(&self, ty: &Type, out: &mut String) {
        match (self, ty) {
            (Self::Boolean(value), _) => out.push_str(if *value { "true" } else { "false" }),
            (Self::Integer(digits), Type::Decimal { precision, scale }) => {
                decimal(*digits, *scale, precision > scale, out)
            }
            (Self::Integer(digits), _) => match (self.as_i64(), ty.tick()) {
                (Some(ticks), Some(tick)) => temporal(ticks, tick, ty, out),
                (Some(small), None) => put(out, format_args!("{small}")),
                (None, _) => put(out, format_args!("{digits}")),
            },
            (Self::Float(value), Type::Float32) => float(&format!("{:e}", *value as f32), out),
            (Self::Float(value), _) => float(&format!("{value:e}"), out),
            (Self::Text(text), _) => out.push_str(text),
            (Self::Bytes(bytes), _) => match (*ty == Type::Geometry).then(|| geometry::to_wkt(bytes)).flatten() {
                Some(wkt) => out.push_str(&wkt),
                None => blob(bytes, out),
            },
            (Self::Interval { months, days, micros }, _) => interval(*months, *days, *micros, out),
            (Self::List(items), Type::List(element)) => {
                join("[", items, ", ", "]", out, |item, out| match element.ty {
                    Type::Json => item.write_text(&element.ty, out),
                    _ => inner(item, &element.ty, out),
                })
            }
            (Self::Struct(values), Type::Struct(fields)) if ty.is_row() => {
                join("(", fields.iter().zip(values), ", ", ")", out, |(field, value), out| {
                    inner(value, &field.ty, out)
                });
            }
            (Self::Struct(values), Type::Struct(fields)) => {
                join("{", fields.iter().zip(values), ", ", "}", out, |(field, value), out| {
                    quoted(&field.name, out);
                    out.push_str(": ");
                    inner(value, &field.ty, out);
                });
            }
            (Self::Map(entries), Type::Map(keys, values)) => join("{", entries, ", ", "}", out, |(key, value), out| {
                inner(key, &keys.ty, out);
                out.push('=');
                inner(value, &values.ty, out);
            }),
            _ => out.push_str("NULL"),
        }
    }
}

pub(super) fn put(out: &mut String, text: std::fmt::Arguments) {
    // Writing to a string cannot fail.
    let _ = out.write_fmt(text);
}

pub(super) fn join<T>(
    open: &str,
    items: impl IntoIterator<Item = T>,
    separator: &str,
    close: &str,
    out: &mut String,
    mut write: impl FnMut(T, &mut String),
) {
    out.push_str(open);
    for (i, item) in items.into_iter().enumerate() {
        out.push_str(if i > 0 { separator } else { "" });
        write(item, out);
    }
    out.push_str(close);
}

/// A value inside another, quoted where it could be misread.
fn inner(value: &Value, ty: &Type, out: &mut String) {
    if *value == Value::Null || ty.is_nested() {
        return value.write_text(ty, out);
    }
    let text = value.to_text(ty);
    if is_plain(&text) { out.push_str(&text) } else { quoted(&text, out) }
}

pub(super) fn is_plain(text: &str) -> bool {
    !text.is_empty()
        && text.trim_ascii() == text
        && !text.eq_ignore_ascii_case("null")
        && !text.contains(['"', '\'', '(', ')', ',', ':', '=', '[', ']', '{', '}'])
}

fn quoted(text: &str, out: &mut String) {
    put(out, format_args!("'{}'", text.replace('\\', "\\\\").replace('\'', "\\'")));
}

pub(super) fn decimal(digits: i256, scale: u8, leading_zero: bool, out: &mut String) {
    let width = usize::from(scale) + usize::from(leading_zero);
    let magnitude = match digits.to_i128() {
        Some(small) => format!("{:0width$}", small.unsigned_abs()),
        None => format!("{:0>width$}", digits.to_string().trim_start_matches('-')),
    };
    let (whole, fraction) = magnitude.split_at(magnitude.len() - usize::from(scale));
    out.extend([if digits.is_negative() { "-" } else { "" }, whole, if scale > 0 { "." } else { "" }, fraction]);
}

/// Lays out the shortest digits, which Rust gives in scientific form.
fn float(scientific: &str, out: &mut String) {
    let Some((mantissa, exponent)) = scientific.split_once('e') else {
        return out.push_str(&scientific.to_ascii_lowercase());
    };
    match exponent.parse::<i32>().unwrap_or(0) {
        exponent @ -4..=15 => positional(mantissa, exponent, out),
        exponent => put(out, format_args!("{mantissa}e{exponent:+03}")),
    }
}

pub(super) fn positional(mantissa: &str, exponent: i32, out: &mut String) {
    let digits = mantissa.replace(['-', '.'], "");
    let zeros = "0".repeat(exponent.min(0).unsigned_abs() as usize);
    let point = exponent.max(0) as usize + 1;
    let padded = format!("{zeros}{digits:0<0$}", if exponent < 0 { 0 } else { point + 1 });
    out.extend([if mantissa.starts_with('-') { "-" } else { "" }, &padded[..point], ".", &padded[point..]]);
}

fn blob(bytes: &[u8], out: &mut String) {
    for &byte in bytes {
        match byte {
            b' '..=b'~' if !b"\\'\"".contains(&byte) => out.push(byte.into()),
            _ => put(out, format_args!("\\x{byte:02X}")),
        }
    }
}

fn temporal(ticks: i64, tick: i128, ty: &Type, out: &mut String) {
    let mut nanos = i128::from(ticks) * tick;
    if let Some(infinity) = ty.infinity() {
        if ticks.unsigned_abs() >= infinity.unsigned_abs() {
            return out.push_str(if ticks > 0 { "infinity" } else { "-infinity" });
        }
        let (year, month, day) = civil_from_days(nanos.div_euclid(NANOS_PER_DAY) as i64);
        let (year, era) = if year > 0 { (year, "") } else { (1 - year, " (BC)") };
        put(out, format_args!("{year:04}-{month:02}-{day:02}{era}"));
        if *ty == Type::Date {
            return;
        }
        out.push(' ');
        nanos = nanos.rem_euclid(NANOS_PER_DAY);
    }
    clock(nanos, out);
    if matches!(ty, Type::TimeTz | Type::TimestampTz(_)) {
        out.push_str("+00");
    }
}

fn clock(nanos: i128, out: &mut String) {
    let (seconds, fraction) = ((nanos.abs() / NANOS_PER_SECOND) as u64, (nanos.abs() % NANOS_PER_SECOND) as u32);
    let sign = if nanos < 0 { "-" } else { "" };
    put(out, format_args!("{sign}{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60));
    if fraction > 0 {
        out.push_str(format!(".{fraction:09}").trim_end_matches('0'));
    }
}

fn interval(months: i32, days: i32, micros: i64, out: &mut String) {
    let parts = [(months / 12, "year"), (months % 12, "month"), (days, "day")];
    join("", parts.into_iter().filter(|part| part.0 != 0), " ", "", out, |(count, unit), out| {
        put(out, format_args!("{count} {unit}{}", if count.unsigned_abs() == 1 { "" } else { "s" }));
    });
    let has_days = months != 0 || days != 0;
    if micros != 0 || !has_days {
        out.push_str(if has_days { " " } else { "" });
        clock(i128::from(micros) * 1000, out);
    }
}
