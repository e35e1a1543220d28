//! Finds the objects of a JSON file, and takes values apart one level at a time, so that numbers stay as written.

use std::borrow::Cow;
use std::fmt;

use lakeglass_core::{Error, Result};
use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::chunks::Chunk;

pub(super) type Members<'a> = Vec<(Cow<'a, str>, &'a RawValue)>;

pub(super) enum Json<'a> {
    Null,
    Boolean,
    Number,
    Text(Cow<'a, str>),
    List(Vec<&'a RawValue>),
    Object(Members<'a>),
}

impl<'a> Json<'a> {
    pub fn of(value: &'a RawValue) -> Result<Self> {
        let text = value.get();
        let parsed = match text.as_bytes().first() {
            Some(b'n') => Ok(Self::Null),
            Some(b't' | b'f') => Ok(Self::Boolean),
            Some(b'"') if !text.contains('\\') => Ok(Self::Text(text[1..text.len() - 1].into())),
            Some(b'"') => serde_json::from_str(text).map(|Text(text)| Self::Text(text)),
            Some(b'[') => serde_json::from_str(text).map(Self::List),
            Some(b'{') => serde_json::from_str(text).map(|Object(members)| Self::Object(members)),
            _ => Ok(Self::Number),
        };
        parsed.map_err(|error| malformed(&error))
    }
}

/// Where the last object starts that is inside no other. All before it are whole.
pub(super) fn boundary(bytes: &[u8]) -> Option<usize> {
    let (mut depth, mut at, mut boundary) = (0usize, 0, None);
    while let Some(byte) = bytes.get(at) {
        match byte {
            b'{' if depth == 0 => (depth, boundary) = (1, Some(at)),
            b'{' => depth += 1,
            b'}' => depth = depth.saturating_sub(1),
            b'"' => loop {
                at += 1;
                match bytes.get(at) {
                    Some(b'"') | None => break,
                    Some(byte) => at += usize::from(*byte == b'\\'),
                }
            },
            _ => {}
        }
        at += 1;
    }
    boundary.filter(|start| *start > 0)
}

/// The object after `at`, with its offset. Objects may stand alone or in an array.
pub(super) fn next_object<'a>(chunk: &'a Chunk<String>, at: &mut usize) -> Result<Option<(usize, Members<'a>)>> {
    let rest = chunk.content[*at..].trim_start_matches([' ', '\t', '\r', '\n', ',', '[', ']']);
    *at = chunk.content.len() - rest.len();
    let start = *at;
    if !rest.is_empty() && !rest.starts_with('{') {
        let found: String = rest.chars().take_while(|letter| !letter.is_control()).take(40).collect();
        return Err(Error::invalid(format!("{}: '{found}' is not a JSON object", chunk.place(start)))
            .hint("The file must hold objects, one after another or in an array."));
    }
    let mut objects = serde_json::Deserializer::from_str(rest).into_iter();
    match objects.next() {
        None => Ok(None),
        Some(Ok(Object(members))) => {
            *at += objects.byte_offset();
            Ok(Some((start, members)))
        }
        Some(Err(error)) => {
            let within = match error.line() {
                1 => format!("at byte {} of the object", error.column()),
                line => format!("on line {line} of the object, at byte {}", error.column()),
            };
            let line = rest.lines().nth(error.line().saturating_sub(1)).unwrap_or_default();
            let found = line.get(error.column().saturating_sub(1)..).unwrap_or_default();
            let error = Error::invalid(format!("{}: {} {within}", chunk.place(start), malformed(&error)));
            Err(match ["NaN", "Infinity"].iter().find(|word| found.starts_with(*word)) {
                Some(word) => error
                    .hint(format!("JSON has no {word}. Write null, or put it in quotes and give the column's type.")),
                None => error,
            })
        }
    }
}

fn malformed(error: &serde_json::Error) -> Error {
    let message = error.to_string();
    Error::invalid(format!("the JSON is malformed ({})", message.split(" at line ").next().unwrap_or_default()))
}

/// Copied only if it has escapes.
#[derive(serde::Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

/// Unlike a map, it keeps the order of its keys, and any that are repeated.
struct Object<'a>(Members<'a>);

impl<'a> Deserialize<'a> for Object<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Object(Vec::new()))
    }
}

impl<'a> Visitor<'a> for Object<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<M: MapAccess<'a>>(mut self, mut map: M) -> Result<Self, M::Error> {
        while let Some((Text(key), value)) = map.next_entry()? {
            self.0.push((key, value));
        }
        Ok(self)
    }
}
