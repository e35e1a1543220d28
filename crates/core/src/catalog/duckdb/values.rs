//! A DuckDB value as the cell that an SQLite catalog has for it: an integer, a blob, or else its exact text.

use lakeglass_duckdb_file::{Layout, Type as StoredType, Value as Stored};
use rusqlite::types::Value as Cell;

use crate::catalog::database::damaged;
use crate::value::i256;
use crate::{Column, Error, Result, Type, Value};

const ZONED_TIME: &str = "TIME WITH TIME ZONE";

/// How the values of a column are written.
pub(super) struct Spelling<'a> {
    stored: &'a StoredType,
    ty: Type,
    has_variants: bool,
}

impl<'a> Spelling<'a> {
    pub fn of(stored: &'a StoredType) -> Result<Self> {
        let ty = own_type(stored)?;
        Ok(Self { stored, has_variants: ty.holds(&|ty| *ty == Type::Variant), ty })
    }

    fn is_integer(&self) -> bool {
        matches!(self.ty, Type::Boolean | Type::Integer { bits: ..64, .. } | Type::BIGINT)
    }

    pub fn declared_type(&self) -> &'static str {
        match self.ty {
            _ if self.is_integer() => "BIGINT",
            Type::Blob | Type::Geometry => "BLOB",
            _ => "VARCHAR",
        }
    }

    pub fn cell(&self, stored: &Stored) -> Result<Cell> {
        Ok(match (stored, &self.ty) {
            (Stored::Null, _) => Cell::Null,
            (Stored::Fixed(bits), _) if self.is_integer() => (i128::from_le_bytes(*bits) as i64).into(),
            (Stored::Bytes(bytes), Type::Blob | Type::Geometry) => bytes.to_vec().into(),
            (Stored::Bytes(bytes), _) => String::from_utf8(bytes.to_vec()).map_err(damaged)?.into(),
            _ => {
                let text = unambiguous(own_value(stored, self.stored, &self.ty)?.to_text(&self.ty), &self.ty);
                // SQLite catalogs have no spelling for variants. Ours is JSON, in a blob to tell it from other text.
                if self.has_variants { text.into_bytes().into() } else { text.into() }
            }
        })
    }
}

/// DuckDB reads a struct as display text, but writes it as SQL, in which a backslash means something else.
/// A first name in double quotes cannot be SQL.
fn unambiguous(text: String, ty: &Type) -> String {
    match ty {
        Type::Struct(fields) if text.contains('\\') => {
            let escaped = |quote: char| fields[0].name.replace('\\', "\\\\").replace(quote, &format!("\\{quote}"));
            format!("{{\"{}\"{}", escaped('"'), &text["{''".len() + escaped('\'').len()..])
        }
        _ => text,
    }
}

fn own_type(stored: &StoredType) -> Result<Type> {
    let field = |(name, ty): &(String, StoredType)| Ok(Column { id: 1, ..Column::new(name, own_type(ty)?) });
    let mut fields = stored.children.iter().map(field).collect::<Result<Vec<_>>>()?;
    let ty = match (stored.name, stored.digits) {
        ("DECIMAL", (precision, scale)) => Type::decimal(precision, scale),
        ("LIST", _) => fields.pop().map(|element| Type::list(element.ty)),
        ("MAP", _) => fields.pop().and_then(|entry| match &entry.ty.children()[..] {
            [key, value] => Some(Type::map(key.ty.clone(), value.ty.clone())),
            _ => None,
        }),
        ("STRUCT", _) => Some(Type::Struct(fields)),
        // Our own zoned times are in UTC, and the copy must keep the offset.
        (ZONED_TIME, _) => Some(Type::Varchar),
        (name, _) => Type::from_duckdb(name),
    };
    ty.ok_or_else(|| Error::unsupported(format!("a column has the type {}, which no lake has", stored.name)))
}

fn own_value(value: &Stored, stored: &StoredType, ty: &Type) -> Result<Value> {
    let malformed = || damaged("a value does not have its column's type");
    let each = |items: &[Stored], types: &mut dyn Iterator<Item = (&(String, StoredType), &Column)>| {
        let values = items.iter().zip(types).map(|(item, (stored, own))| own_value(item, &stored.1, &own.ty));
        values.collect::<Result<Vec<_>>>()
    };
    Ok(match (value, ty) {
        (Stored::Null, _) => Value::Null,
        (Stored::Fixed(bits), _) => scalar(u128::from_le_bytes(*bits), stored, ty),
        (Stored::Bytes(bytes), Type::Blob | Type::Geometry) => Value::Bytes(bytes.to_vec()),
        (Stored::Bytes(bytes), _) => Value::Text(str::from_utf8(bytes).map_err(damaged)?.to_owned()),
        (Stored::Nested(items), Type::List(element)) => {
            Value::List(each(items, &mut stored.children.iter().zip([&**element]).cycle())?)
        }
        (Stored::Nested(items), Type::Struct(fields)) if items.len() == fields.len() => {
            Value::Struct(each(items, &mut stored.children.iter().zip(fields))?)
        }
        (Stored::Nested(entries), Type::Map(key, value)) => {
            let entry = |entry: &Stored| {
                let Stored::Nested(pair) = entry else { return Err(malformed()) };
                let pair = each(pair, &mut stored.children[0].1.children.iter().zip([&**key, value]))?;
                <[Value; 2]>::try_from(pair).map(Into::into).map_err(|_| malformed())
            };
            Value::Map(entries.iter().map(entry).collect::<Result<_>>()?)
        }
        (Stored::Variant(typed), _) => {
            let ty = own_type(&typed.0)?;
            Value::Text(own_value(&typed.1, &typed.0, &ty)?.to_json(&ty))
        }
        _ => return Err(malformed()),
    })
}

fn scalar(bits: u128, stored: &StoredType, ty: &Type) -> Value {
    match (ty, stored.layout) {
        (Type::Boolean, _) => Value::Boolean(bits != 0),
        (Type::Float32, _) => Value::Float(f32::from_bits(bits as u32).into()),
        (Type::Float64, _) => Value::Float(f64::from_bits(bits as u64)),
        (Type::Interval, _) => {
            Value::Interval { months: bits as i32, days: (bits >> 32) as i32, micros: (bits >> 64) as i64 }
        }
        // The top bit is flipped, so that UUIDs sort as signed numbers.
        (Type::Uuid, _) => Value::uuid((bits ^ 1 << 127).to_be_bytes()),
        (Type::Varchar, _) => Value::Text(zoned_time(bits as u64)),
        (_, Layout::Unsigned(_)) => Value::Integer(i256::from_parts(bits, 0)),
        _ => Value::integer(bits as i128),
    }
}

/// Microseconds, above 24 bits that count down from the largest offset.
fn zoned_time(bits: u64) -> String {
    const MAX_OFFSET: i64 = 16 * 3600 - 1;
    let offset = MAX_OFFSET - (bits & 0xff_ffff) as i64;
    let clock = |micros: i64| Value::integer(micros).to_text(&Type::TIME);
    let zone = clock(offset.abs() * 1_000_000);
    format!("{}{}{}", clock((bits >> 24) as i64), if offset < 0 { '-' } else { '+' }, zone.trim_end_matches(":00"))
}
