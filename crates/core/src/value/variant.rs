//! Turns a Parquet variant into JSON text: its binary encoding, and the shredded columns around that.

use arrow_schema::TimeUnit;

use super::{Column, MAX_NESTING, Type, Value, json};
use crate::{Error, Result};

/// A value may point at the same bytes again and again, so its JSON is limited, and not its size.
const MAX_JSON_BYTES: usize = 64 << 20;

/// Reads the struct of `metadata`, `value` and `typed_value` that a file holds for a variant.
pub(crate) fn from_parquet(stored: &Value, ty: &Type) -> Result<Value> {
    let Some((Value::Bytes(metadata), _)) = member(stored, ty, "metadata") else {
        return if *stored == Value::Null { Ok(Value::Null) } else { Err(malformed()) };
    };
    written(metadata, |writer| writer.shredded(stored, ty))
}

/// Whether these bytes begin as a variant's metadata does, which no JSON text does.
pub(crate) fn is_binary(bytes: &[u8]) -> bool {
    bytes.first().is_some_and(|header| header & 0x2f == 1)
}

/// Reads a variant as DuckDB 2.0 inlines it in SQLite: its metadata, and then its value.
pub(crate) fn from_binary(bytes: &[u8]) -> Result<Value> {
    let split = || {
        let (header, body) = bytes.split_first()?;
        let width = usize::from(header >> 6) + 1;
        let count = unsigned(body, 0, width)?;
        let names = count.checked_add(2)?.checked_mul(width)?.checked_add(1)?;
        bytes.split_at_checked(names.checked_add(unsigned(body, count + 1, width)?)?)
    };
    let (metadata, value) = split().ok_or_else(malformed)?;
    written(metadata, |writer| writer.binary(value, 0))
}

fn written(metadata: &[u8], write: impl FnOnce(&mut Writer) -> Option<()>) -> Result<Value> {
    let mut writer = Writer { metadata, json: String::new() };
    write(&mut writer).ok_or_else(malformed)?;
    Ok(if writer.json == "null" { Value::Null } else { Value::Text(writer.json) })
}

fn malformed() -> Error {
    Error::damaged(format!("a variant value is malformed, nests over {MAX_NESTING} deep, or is over 64 MB"))
}

/// The field of a struct, unless it is absent or NULL.
fn member<'a>(value: &'a Value, ty: &'a Type, name: &str) -> Option<(&'a Value, &'a Type)> {
    let (Value::Struct(values), Type::Struct(fields)) = (value, ty) else { return None };
    let (value, field) = values.iter().zip(fields).find(|(_, field)| field.name == name)?;
    (*value != Value::Null).then_some((value, &field.ty))
}

/// The `index`th little-endian number of `width` bytes.
fn unsigned(bytes: &[u8], index: usize, width: usize) -> Option<usize> {
    let bytes = bytes.get(index.checked_mul(width)?..)?.get(..width)?;
    Some(bytes.iter().rev().fold(0, |sum, byte| sum << 8 | usize::from(*byte)))
}

struct Writer<'a> {
    /// The dictionary of field names.
    metadata: &'a [u8],
    json: String,
}

impl<'a> Writer<'a> {
    fn shredded(&mut self, stored: &Value, ty: &Type) -> Option<()> {
        let binary = match member(stored, ty, "value") {
            Some((Value::Bytes(binary), _)) => Some(binary.as_slice()),
            _ => None,
        };
        match member(stored, ty, "typed_value") {
            Some((Value::Struct(values), Type::Struct(fields))) => self.shredded_object(values, fields, binary)?,
            Some((Value::List(items), Type::List(element))) => {
                self.json.push('[');
                for item in items {
                    self.separate();
                    self.shredded(item, &element.ty)?;
                }
                self.json.push(']');
            }
            Some((value, ty)) => value.write_json(ty, &mut self.json),
            None => self.binary(binary.unwrap_or(&[0]), 0)?,
        }
        Some(())
    }

    /// The fields that were shredded and those that were not, in the order of their names.
    fn shredded_object(&mut self, values: &[Value], fields: &[Column], rest: Option<&[u8]>) -> Option<()> {
        let is_present = |value, ty| ["value", "typed_value"].iter().any(|name| member(value, ty, name).is_some());
        let shredded = values.iter().zip(fields).filter(|(value, field)| is_present(value, &field.ty));
        let mut all: Vec<_> = shredded.map(|(value, field)| (field.name.as_str(), Ok((value, &field.ty)))).collect();
        if let Some((header, body)) = rest.and_then(<[u8]>::split_first).filter(|(header, _)| **header & 3 == 2) {
            all.extend(
                self.members(usize::from(header >> 2), body, true)?.into_iter().map(|(name, bytes)| (name, Err(bytes))),
            );
        }
        all.sort_by_key(|(name, _)| *name);
        self.json.push('{');
        for (name, stored) in all {
            self.key(name);
            match stored {
                Ok((value, ty)) => self.shredded(value, ty)?,
                Err(bytes) => self.binary(bytes, 0)?,
            }
        }
        self.json.push('}');
        Some(())
    }

    fn separate(&mut self) {
        if !self.json.ends_with(['{', '[']) {
            self.json.push(',');
        }
    }

    fn key(&mut self, name: &str) {
        self.separate();
        json::string(name, &mut self.json);
        self.json.push(':');
    }

    fn name(&self, id: usize) -> Option<&'a str> {
        let (header, body) = self.metadata.split_first()?;
        let width = usize::from(header >> 6) + 1;
        let count = unsigned(body, 0, width).filter(|count| id < *count)?;
        let names = body.get(count.checked_add(2)?.checked_mul(width)?..)?;
        str::from_utf8(names.get(unsigned(body, id + 1, width)?..unsigned(body, id + 2, width)?)?).ok()
    }

    fn binary(&mut self, bytes: &[u8], depth: usize) -> Option<()> {
        let (header, body) = bytes.split_first().filter(|_| depth < MAX_NESTING && self.json.len() < MAX_JSON_BYTES)?;
        let detail = usize::from(header >> 2);
        match header & 3 {
            0 => {
                let (value, ty) = primitive(detail, body)?;
                value.write_json(&ty, &mut self.json);
            }
            1 => json::string(str::from_utf8(body.get(..detail)?).ok()?, &mut self.json),
            kind => {
                self.json.push(if kind == 2 { '{' } else { '[' });
                for (name, bytes) in self.members(detail, body, kind == 2)? {
                    if kind == 2 {
                        self.key(name)
                    } else {
                        self.separate()
                    }
                    self.binary(bytes, depth + 1)?;
                }
                self.json.push(if kind == 2 { '}' } else { ']' });
            }
        }
        Some(())
    }

    /// The inside of an object or an array: a count, an object's name ids, offsets, values.
    fn members<'b>(&self, detail: usize, body: &'b [u8], is_object: bool) -> Option<Vec<(&'a str, &'b [u8])>> {
        let offset_width = (detail & 3) + 1;
        let (id_width, is_large) = if is_object { ((detail >> 2 & 3) + 1, detail & 16) } else { (0, detail & 4) };
        let (count, ids) = body.split_at_checked(if is_large != 0 { 4 } else { 1 })?;
        let count = unsigned(count, 0, count.len())?;
        let offsets = ids.get(count.checked_mul(id_width)?..)?;
        let values = offsets.get(count.checked_add(1)?.checked_mul(offset_width)?..)?;
        let member = |i| {
            let name = if is_object { self.name(unsigned(ids, i, id_width)?)? } else { "" };
            Some((name, values.get(unsigned(offsets, i, offset_width)?..)?))
        };
        (0..count).map(member).collect()
    }
}

fn primitive(code: usize, body: &[u8]) -> Option<(Value, Type)> {
    let signed = |bytes: &[u8], width: usize| {
        let mut wide = [0; 16];
        wide[16 - width..].copy_from_slice(bytes.get(..width)?);
        Some(Value::integer(i128::from_le_bytes(wide) >> (128 - 8 * width)))
    };
    let sized = || body.get(4..)?.get(..unsigned(body, 0, 4)?);
    Some(match code {
        0 => (Value::Null, Type::Null),
        1 | 2 => (Value::Boolean(code == 1), Type::Boolean),
        3..=6 => (signed(body, 1 << (code - 3))?, Type::BIGINT),
        7 => (Value::Float(f64::from_le_bytes(*body.first_chunk()?)), Type::Float64),
        8..=10 => (signed(body.get(1..)?, 4 << (code - 8))?, Type::decimal(38, body[0])?),
        11 => (signed(body, 4)?, Type::Date),
        12 => (signed(body, 8)?, Type::TIMESTAMP_TZ),
        13 => (signed(body, 8)?, Type::TIMESTAMP),
        14 => (Value::Float(f32::from_le_bytes(*body.first_chunk()?).into()), Type::Float32),
        15 => (Value::Bytes(sized()?.to_vec()), Type::Blob),
        16 => (Value::Text(str::from_utf8(sized()?).ok()?.to_owned()), Type::Varchar),
        17 => (signed(body, 8)?, Type::TIME),
        18 => (signed(body, 8)?, Type::TimestampTz(TimeUnit::Nanosecond)),
        19 => (signed(body, 8)?, Type::Timestamp(TimeUnit::Nanosecond)),
        20 => (Value::uuid(*body.first_chunk()?), Type::Uuid),
        _ => return None,
    })
}
