//! A JSON document, opened one level at a time. Numbers keep their text and repeated keys stay, as in DuckDB.

use std::fmt;

use lakeglass_core::value::MAX_NESTING;
use lakeglass_core::{Error, Result, Type, Value};
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::error::not_supported;

#[derive(Clone, Copy)]
pub(crate) struct Json<'a> {
    pub(super) text: &'a str,
    depth: usize,
}

pub(super) enum Node<'a> {
    Null,
    Boolean(bool),
    Number(&'a str),
    Text(String),
    Array(Vec<Json<'a>>),
    Object(Vec<(String, Json<'a>)>),
}

impl<'a> Json<'a> {
    pub fn parse(text: &'a str) -> Result<Self> {
        let whole: &RawValue = serde_json::from_str(text).map_err(|error| {
            let start: String = text.chars().take(60).collect();
            // DuckDB reads these, so they must not pass for malformed.
            let is_special = |word: &str| ["nan", "inf", "infinity"].iter().any(|own| word.eq_ignore_ascii_case(own));
            let bare = text.split('"').step_by(2).collect::<String>().replace(char::is_whitespace, "");
            match bare.split(|c: char| !c.is_ascii_alphabetic()).any(is_special)
                || [",]", ",}"].iter().any(|end| bare.contains(end))
            {
                true => not_supported(format_args!("JSON with NaN, Infinity or a trailing comma: {start}")),
                false => Error::invalid(format!("'{start}' is not JSON: {error}")),
            }
        })?;
        Ok(Self { text: whole.get(), depth: 0 })
    }

    pub(super) fn open(self) -> Result<Node<'a>> {
        if self.depth > 4 * MAX_NESTING {
            return Err(not_supported(format_args!("JSON nested over {} deep", 4 * MAX_NESTING)));
        }
        let inner = |raw: &'a RawValue| Self { text: raw.get(), depth: self.depth + 1 };
        let node = match self.text.bytes().next() {
            Some(b'n') => Ok(Node::Null),
            Some(first @ (b't' | b'f')) => Ok(Node::Boolean(first == b't')),
            Some(b'"') => serde_json::from_str(self.text).map(Node::Text),
            Some(b'[') => {
                serde_json::from_str(self.text).map(|items: Vec<_>| Node::Array(items.into_iter().map(inner).collect()))
            }
            Some(b'{') => serde_json::Deserializer::from_str(self.text)
                .deserialize_map(Members)
                .map(|members| Node::Object(members.into_iter().map(|(key, raw)| (key, inner(raw))).collect())),
            _ => Ok(Node::Number(self.text)),
        };
        node.map_err(|error| Error::invalid(format!("This is not JSON: {error}")))
    }

    pub(super) fn minified(self) -> Result<String> {
        let quoted = |text: String| Value::Text(text).to_json(&Type::Varchar);
        Ok(match self.open()? {
            Node::Null | Node::Boolean(_) => self.text.into(),
            Node::Number(digits) => match number(digits) {
                (Value::Float(value), _) if value.is_infinite() || !digits.contains(['.', 'e', 'E']) => digits.into(),
                (value, ty) => value.to_json(&ty),
            },
            Node::Text(text) => quoted(text),
            Node::Array(items) => {
                format!("[{}]", items.into_iter().map(Self::minified).collect::<Result<Vec<_>>>()?.join(","))
            }
            Node::Object(members) => {
                let member = |(key, value): (String, Self)| Ok(format!("{}:{}", quoted(key), value.minified()?));
                format!("{{{}}}", members.into_iter().map(member).collect::<Result<Vec<_>>>()?.join(","))
            }
        })
    }

    pub(super) fn type_name(self) -> Result<String> {
        Ok(match self.open()? {
            Node::Null => "NULL".into(),
            Node::Boolean(_) => "BOOLEAN".into(),
            Node::Number(digits) => number(digits).1.to_string(),
            Node::Text(_) => "VARCHAR".into(),
            Node::Array(_) => "ARRAY".into(),
            Node::Object(_) => "OBJECT".into(),
        })
    }

    /// A cast from JSON.
    pub fn to_value(self, ty: &Type) -> Result<Value> {
        match (self.open()?, ty) {
            (Node::Null, _) => Ok(Value::Null),
            (_, Type::Json) => self.minified().map(Value::Text),
            (Node::Text(text), _) => crate::typed::read(&text, ty),
            (_, Type::Varchar) => self.minified().map(Value::Text),
            (Node::Boolean(value), _) => Value::Boolean(value).convert(&Type::Boolean, ty),
            (Node::Number(digits), _) => match number(digits) {
                (Value::Float(_), _) if !digits.contains(['.', 'e', 'E']) => Value::parse(digits, ty),
                (value, own) => value.convert(&own, ty),
            },
            (Node::Array(items), Type::List(element)) => {
                items.iter().map(|item| item.to_value(&element.ty)).collect::<Result<_>>().map(Value::List)
            }
            (Node::Object(members), Type::Struct(fields)) if members.len() == fields.len() => {
                let field = |field: &lakeglass_core::Column| match members.iter().find(|(key, _)| *key == field.name) {
                    Some((_, value)) => value.to_value(&field.ty),
                    None => Err(Error::invalid(format!("This JSON object has no key {}", field.name))),
                };
                fields.iter().map(field).collect::<Result<_>>().map(Value::Struct)
            }
            _ => Err(Error::invalid(format!(
                "This JSON {} cannot be converted to {ty}",
                self.type_name()?.to_lowercase()
            ))),
        }
    }
}

fn number(digits: &str) -> (Value, Type) {
    match (digits.parse::<u64>(), digits.parse::<i64>()) {
        (Ok(whole), _) => (Value::integer(whole), Type::UBIGINT),
        (_, Ok(whole)) => (Value::integer(whole), Type::BIGINT),
        _ => (Value::Float(digits.parse().unwrap_or(f64::NAN)), Type::Float64),
    }
}

struct Members;

impl<'a> Visitor<'a> for Members {
    type Value = Vec<(String, &'a RawValue)>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut object: A) -> std::result::Result<Self::Value, A::Error> {
        std::iter::from_fn(|| object.next_entry().transpose()).collect()
    }
}
