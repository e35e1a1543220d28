//! The names of types in SQL.

use datafusion::arrow::datatypes::TimeUnit::*;
use lakeglass_core::{Column, Type};

use super::ast::{ArrayElemTypeDef, DataType};
use super::tokens::MAP_FIELDS;
use crate::error::{Result, invalid, unsupported};

/// Each type's own name, and its other names.
const SYNONYMS: [(&str, &[&str]); 20] = [
    ("BOOLEAN", &["bool", "logical"]),
    ("TINYINT", &["int1"]),
    ("SMALLINT", &["int2", "int16", "short"]),
    ("INTEGER", &["int", "int4", "int32", "signed"]),
    ("BIGINT", &["int8", "int64", "long"]),
    ("HUGEINT", &["int128"]),
    ("UTINYINT", &["uint8"]),
    ("USMALLINT", &["uint16"]),
    ("UINTEGER", &["uint32"]),
    ("UBIGINT", &["uint64"]),
    ("UHUGEINT", &["uint128"]),
    ("FLOAT", &["real", "float4"]),
    ("DOUBLE", &["float8", "double precision"]),
    ("VARCHAR", &["text", "string", "char", "character", "bpchar", "character varying", "char varying", "nvarchar"]),
    ("BLOB", &["bytea", "binary", "varbinary"]),
    ("TIME", &["time without time zone"]),
    ("TIME WITH TIME ZONE", &["timetz"]),
    ("TIMESTAMP", &["datetime", "timestamp_us", "timestamp without time zone"]),
    ("TIMESTAMP WITH TIME ZONE", &["timestamptz"]),
    ("UUID", &["guid"]),
];

/// The type that a text such as `DECIMAL(9, 2)` names.
pub fn named(text: &str) -> Result<Type> {
    let parsed = super::tokenize(text).and_then(|tokens| super::parse_all(&tokens, super::Parser::parse_data_type));
    resolve(&parsed.or_else(|_| invalid(format!("'{text}' is not a type")))?)
}

pub(crate) fn resolve(data_type: &DataType) -> Result<Type> {
    let spelled = data_type.to_string().to_lowercase().replace('"', "");
    let (name, sizes) = spelled.strip_suffix(')').and_then(|spelled| spelled.split_once('(')).unwrap_or((&spelled, ""));
    let sizes: Vec<Option<u8>> = sizes.split_terminator(',').map(|size| size.trim().parse().ok()).collect();
    let own_name = SYNONYMS.iter().find(|(_, others)| others.contains(&name)).map_or(name, |(own, _)| own);
    Ok(match (data_type, Type::from_duckdb(own_name)) {
        (DataType::Array(ArrayElemTypeDef::SquareBracket(element, None)), _) => Type::list(resolve(element)?),
        (DataType::Struct(fields, _), _) => {
            let name = |field: &super::ast::StructField| {
                field.field_name.as_ref().map_or_else(String::new, |name| name.value.clone())
            };
            let fields = fields.iter().map(|field| Ok(Column::new(name(field), resolve(&field.field_type)?)));
            match &fields.collect::<Result<Vec<_>>>()?[..] {
                [key, value] if [&key.name, &value.name] == MAP_FIELDS => Type::map(key.ty.clone(), value.ty.clone()),
                [first, ..] if first.name == MAP_FIELDS[0] => return invalid("Write MAP(key type, value type)"),
                fields => Type::Struct(fields.to_vec()),
            }
        }
        _ if ["decimal", "numeric", "dec"].contains(&name) => {
            let ty = match sizes[..] {
                [] => Type::decimal(18, 3),
                [Some(precision)] => Type::decimal(precision, 0),
                [Some(precision), Some(scale)] => Type::decimal(precision, scale),
                _ => None,
            };
            return ty
                .map_or_else(|| invalid("A DECIMAL has 1 to 38 digits, and no more than that after the point"), Ok);
        }
        (_, Some(Type::TIMESTAMP)) if let [Some(digits @ ..=9)] = sizes[..] => {
            Type::Timestamp([Second, Millisecond, Microsecond, Nanosecond][usize::from(digits.div_ceil(3))])
        }
        (_, Some(Type::Float32)) if let [Some(bits @ 1..=53)] = sizes[..] => {
            if bits <= 24 {
                Type::Float32
            } else {
                Type::Float64
            }
        }
        // A length means nothing to DuckDB.
        (_, Some(ty)) if sizes.is_empty() || ty == Type::Varchar => ty,
        _ => return unsupported(format_args!("the type {data_type}")),
    })
}
