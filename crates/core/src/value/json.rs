//! Writes a value as JSON, as DuckDB's `to_json` does. Numbers keep every digit.

use super::display::{decimal, join, positional, put};
use super::{Type, Value};

impl Value {
    pub fn to_json(&self, ty: &Type) -> String {
        let mut json = String::new();
        self.write_json(ty, &mut json);
        json
    }

    pub fn write_json(&self, ty: &Type, out: &mut String) {
        let member = |name: &str, value: &Self, ty: &Type, out: &mut String| {
            string(name, out);
            out.push(':');
            value.write_json(ty, out);
        };
        match (self, ty) {
            (Self::Null, _) => out.push_str("null"),
            (Self::Boolean(_), _) | (_, Type::Integer { .. } | Type::Json | Type::Variant) => self.write_text(ty, out),
            (Self::Integer(digits), Type::Decimal { scale, .. }) => decimal(*digits, *scale, true, out),
            (Self::Float(value), _) => float(*value, out),
            (Self::List(items), Type::List(element)) => {
                join("[", items, ",", "]", out, |item, out| item.write_json(&element.ty, out));
            }
            (Self::Struct(values), Type::Struct(fields)) => {
                join("{", fields.iter().zip(values), ",", "}", out, |(field, value), out| {
                    member(if ty.is_row() { "" } else { &field.name }, value, &field.ty, out);
                });
            }
            (Self::Map(entries), Type::Map(keys, values)) => {
                join("{", entries, ",", "}", out, |(key, value), out| {
                    member(&key.to_text(&keys.ty), value, &values.ty, out)
                });
            }
            _ => string(&self.to_text(ty), out),
        }
    }
}

pub(super) fn string(text: &str, out: &mut String) {
    out.push('"');
    for letter in text.chars() {
        match "\"\\\u{8}\u{c}\n\r\t".find(letter) {
            Some(at) => out.extend(['\\', char::from(b"\"\\bfnrt"[at])]),
            // serde_json would write small letters here, and DuckDB writes capitals.
            None if letter < ' ' => put(out, format_args!("\\u{:04X}", u32::from(letter))),
            None => out.push(letter),
        }
    }
    out.push('"');
}

fn float(value: f64, out: &mut String) {
    let scientific = format!("{value:e}");
    match scientific.split_once('e').and_then(|(mantissa, exponent)| Some((mantissa, exponent.parse().ok()?))) {
        Some((mantissa, exponent @ -6..=20)) => positional(mantissa, exponent, out),
        Some(_) => out.push_str(&scientific),
        None => put(out, format_args!("{}", scientific.replace("inf", "Infinity"))),
    }
}
