//! Types and columns, under their three names: the catalog's, DuckDB's and Arrow's.

use std::fmt;
use std::sync::Arc;

use arrow_schema::{DataType, Field, IntervalUnit, Schema, SchemaRef, TimeUnit};

use crate::{Error, Result};

/// How deep lists, structs and maps may nest.
pub const MAX_NESTING: usize = 64;

/// The field metadata that tells types apart where Arrow's own type cannot.
const TYPE_KEY: &str = "lakeglass.type";

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// The type of a bare `NULL`.
    Null,
    Boolean,
    Integer {
        bits: u8,
        signed: bool,
    },
    Float32,
    Float64,
    Decimal {
        precision: u8,
        scale: u8,
    },
    Date,
    Time(TimeUnit),
    /// Held in UTC, as Parquet holds it.
    TimeTz,
    Timestamp(TimeUnit),
    TimestampTz(TimeUnit),
    Interval,
    Varchar,
    Blob,
    Json,
    Uuid,
    Variant,
    Geometry,
    List(Box<Column>),
    Struct(Vec<Column>),
    Map(Box<Column>, Box<Column>),
}

/// A column of a table, or a field inside one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Column {
    /// Outlasts renames, and is the field id in Parquet.
    pub id: i64,
    pub name: String,
    pub ty: Type,
    pub nullable: bool,
    /// The value, as text, of rows that are older than the column.
    pub initial_default: Option<String>,
    /// What an insert gives it, as SQL.
    pub default: Option<String>,
    pub comment: Option<String>,
}

const fn int(bits: u8, signed: bool) -> Type {
    Type::Integer { bits, signed }
}

/// Each scalar type with its name in the catalog and in DuckDB.
const SCALARS: [(Type, &str, &str); 30] = [
    (Type::Boolean, "boolean", "BOOLEAN"),
    (int(8, true), "int8", "TINYINT"),
    (int(16, true), "int16", "SMALLINT"),
    (int(32, true), "int32", "INTEGER"),
    (int(64, true), "int64", "BIGINT"),
    (int(128, true), "int128", "HUGEINT"),
    (int(8, false), "uint8", "UTINYINT"),
    (int(16, false), "uint16", "USMALLINT"),
    (int(32, false), "uint32", "UINTEGER"),
    (int(64, false), "uint64", "UBIGINT"),
    (int(128, false), "uint128", "UHUGEINT"),
    (Type::Float32, "float32", "FLOAT"),
    (Type::Float64, "float64", "DOUBLE"),
    (Type::Date, "date", "DATE"),
    (Type::Time(TimeUnit::Microsecond), "time", "TIME"),
    (Type::Time(TimeUnit::Nanosecond), "time_ns", "TIME_NS"),
    (Type::TimeTz, "timetz", "TIME WITH TIME ZONE"),
    (Type::Timestamp(TimeUnit::Second), "timestamp_s", "TIMESTAMP_S"),
    (Type::Timestamp(TimeUnit::Millisecond), "timestamp_ms", "TIMESTAMP_MS"),
    (Type::Timestamp(TimeUnit::Microsecond), "timestamp", "TIMESTAMP"),
    (Type::Timestamp(TimeUnit::Nanosecond), "timestamp_ns", "TIMESTAMP_NS"),
    (Type::TimestampTz(TimeUnit::Microsecond), "timestamptz", "TIMESTAMP WITH TIME ZONE"),
    (Type::TimestampTz(TimeUnit::Nanosecond), "timestamptz_ns", "TIMESTAMPTZ_NS"),
    (Type::Interval, "interval", "INTERVAL"),
    (Type::Varchar, "varchar", "VARCHAR"),
    (Type::Blob, "blob", "BLOB"),
    (Type::Json, "json", "JSON"),
    (Type::Uuid, "uuid", "UUID"),
    (Type::Variant, "variant", "VARIANT"),
    (Type::Geometry, "geometry", "GEOMETRY"),
];

impl Type {
    pub const INTEGER: Self = int(32, true);
    pub const BIGINT: Self = int(64, true);
    pub const UBIGINT: Self = int(64, false);
    pub const HUGEINT: Self = int(128, true);
    pub const TIME: Self = Self::Time(TimeUnit::Microsecond);
    pub const TIMESTAMP: Self = Self::Timestamp(TimeUnit::Microsecond);
    pub const TIMESTAMP_TZ: Self = Self::TimestampTz(TimeUnit::Microsecond);

    /// The scalar type that the catalog calls `name`.
    pub fn from_catalog(name: &str) -> Option<Self> {
        let name = name.to_ascii_lowercase();
        if let Some(size) = name.strip_prefix("decimal(") {
            let (precision, scale) = size.strip_suffix(')')?.split_once(',')?;
            return Self::decimal(precision.trim().parse().ok()?, scale.trim().parse().ok()?);
        }
        let name = if name == "timestamp_us" { "timestamp" } else { &name };
        SCALARS.into_iter().find(|scalar| scalar.1 == name).map(|scalar| scalar.0)
    }

    /// The scalar type that DuckDB displays as `name`.
    pub fn from_duckdb(name: &str) -> Option<Self> {
        SCALARS.into_iter().find(|scalar| scalar.2.eq_ignore_ascii_case(name)).map(|scalar| scalar.0)
    }

    /// The name in the catalog, where a nested type's fields are rows of their own.
    pub fn catalog_name(&self) -> String {
        match self {
            Self::Decimal { precision, scale } => format!("decimal({precision},{scale})"),
            Self::List(_) => "list".into(),
            Self::Struct(_) => "struct".into(),
            Self::Map(..) => "map".into(),
            _ => SCALARS.iter().find(|scalar| scalar.0 == *self).map_or("unknown", |scalar| scalar.1).into(),
        }
    }

    pub fn decimal(precision: u8, scale: u8) -> Option<Self> {
        ((1..=38).contains(&precision) && scale <= precision).then_some(Self::Decimal { precision, scale })
    }

    pub fn list(element: Self) -> Self {
        Self::List(Box::new(Column::new("item", element)))
    }

    pub fn map(key: Self, value: Self) -> Self {
        Self::Map(Box::new(Column::new("key", key)), Box::new(Column::new("value", value)))
    }

    pub fn is_float(&self) -> bool {
        matches!(self, Self::Float32 | Self::Float64)
    }

    pub fn is_number(&self) -> bool {
        self.is_float() || matches!(self, Self::Integer { .. } | Self::Decimal { .. })
    }

    pub fn is_nested(&self) -> bool {
        matches!(self, Self::List(_) | Self::Struct(_) | Self::Map(..))
    }

    /// Whether this is a struct written in SQL as `(a, b)`, whose fields have only positions for names.
    pub fn is_row(&self) -> bool {
        matches!(self, Self::Struct(fields) if fields.first().is_some_and(|field| field.name == "#1" && field.id == 0))
    }

    /// Whether this type, or any inside it, is `wanted`.
    pub fn holds(&self, wanted: &dyn Fn(&Self) -> bool) -> bool {
        wanted(self) || self.children().iter().any(|child| child.ty.holds(wanted))
    }

    /// The same nesting around other scalar types, and with no ids.
    pub fn with_leaves(&self, leaf: &impl Fn(&Self) -> Self) -> Self {
        match self {
            Self::List(element) => Self::list(element.ty.with_leaves(leaf)),
            Self::Map(key, value) => Self::map(key.ty.with_leaves(leaf), value.ty.with_leaves(leaf)),
            Self::Struct(fields) => {
                Self::Struct(fields.iter().map(|field| Column::new(&field.name, field.ty.with_leaves(leaf))).collect())
            }
            _ => leaf(self),
        }
    }

    pub fn children(&self) -> Vec<&Column> {
        match self {
            Self::List(element) => vec![element],
            Self::Struct(fields) => fields.iter().collect(),
            Self::Map(key, value) => vec![key, value],
            _ => Vec::new(),
        }
    }

    pub fn children_mut(&mut self) -> Vec<&mut Column> {
        match self {
            Self::List(element) => vec![element],
            Self::Struct(fields) => fields.iter_mut().collect(),
            Self::Map(key, value) => vec![key, value],
            _ => Vec::new(),
        }
    }

    /// With TIME for each TIME WITH TIME ZONE. Text reads the same as both types only if its offsets are zero.
    pub fn without_offsets(&self) -> Self {
        let mut plain = if *self == Self::TimeTz { Self::TIME } else { self.clone() };
        plain.children_mut().into_iter().for_each(|child| child.ty = child.ty.without_offsets());
        plain
    }

    pub fn to_arrow(&self) -> DataType {
        match self {
            Self::Null => DataType::Null,
            Self::Boolean => DataType::Boolean,
            Self::Integer { bits, signed } => match (bits, signed) {
                (8, true) => DataType::Int8,
                (16, true) => DataType::Int16,
                (32, true) => DataType::Int32,
                (64, true) => DataType::Int64,
                (8, false) => DataType::UInt8,
                (16, false) => DataType::UInt16,
                (32, false) => DataType::UInt32,
                (64, false) => DataType::UInt64,
                // 128 bits take 39 digits, one more than a 128-bit decimal has.
                _ => DataType::Decimal256(39, 0),
            },
            Self::Float32 => DataType::Float32,
            Self::Float64 => DataType::Float64,
            Self::Decimal { precision: precision @ ..=38, scale } => DataType::Decimal128(*precision, *scale as i8),
            Self::Decimal { precision, scale } => DataType::Decimal256(*precision, *scale as i8),
            Self::Date => DataType::Date32,
            Self::Time(unit @ (TimeUnit::Second | TimeUnit::Millisecond)) => DataType::Time32(*unit),
            Self::Time(unit) => DataType::Time64(*unit),
            Self::TimeTz => DataType::Time64(TimeUnit::Microsecond),
            Self::Timestamp(unit) => DataType::Timestamp(*unit, None),
            Self::TimestampTz(unit) => DataType::Timestamp(*unit, Some("+00:00".into())),
            Self::Interval => DataType::Interval(IntervalUnit::MonthDayNano),
            Self::Varchar | Self::Json | Self::Uuid | Self::Variant => DataType::Utf8View,
            Self::Blob | Self::Geometry => DataType::Binary,
            Self::List(element) => DataType::List(Arc::new(element.ty.to_field("item"))),
            Self::Struct(fields) => DataType::Struct(fields.iter().map(Column::to_field).collect()),
            Self::Map(key, value) => {
                let pair = vec![key.ty.to_field("key").with_nullable(false), value.ty.to_field("value")];
                DataType::Map(Arc::new(Field::new_struct("entries", pair, false)), false)
            }
        }
    }

    /// Always nullable: NOT NULL may be newer than the rows.
    pub fn to_field(&self, name: &str) -> Field {
        let field = Field::new(name, self.to_arrow(), true);
        match self {
            Self::Json | Self::Uuid | Self::Variant | Self::Geometry | Self::TimeTz | &UHUGEINT => {
                field.with_metadata([(TYPE_KEY.to_owned(), self.catalog_name())])
            }
            _ => field,
        }
    }

    /// The type of an Arrow field, from a scan, a Parquet file or a query.
    pub fn of_field(field: &Field) -> Result<Self> {
        let plain = Self::of_arrow(field.data_type())?;
        let marked = field.metadata().get(TYPE_KEY).and_then(|name| Self::from_catalog(name));
        Ok(marked.filter(|marked| marked.to_arrow() == plain.to_arrow()).unwrap_or(plain))
    }

    pub fn of_arrow(data_type: &DataType) -> Result<Self> {
        use DataType::*;
        Ok(match data_type {
            Null => Self::Null,
            Boolean => Self::Boolean,
            Int8 | Int16 | Int32 | Int64 | UInt8 | UInt16 | UInt32 | UInt64 => {
                int(data_type.primitive_width().unwrap_or(8) as u8 * 8, data_type.is_signed_integer())
            }
            Float16 | Float32 => Self::Float32,
            Float64 => Self::Float64,
            Decimal256(39, 0) => Self::HUGEINT,
            Decimal128(precision, scale @ 0..) | Decimal256(precision, scale @ 0..) => {
                Self::Decimal { precision: *precision, scale: *scale as u8 }
            }
            Date32 => Self::Date,
            Date64 => Self::Timestamp(TimeUnit::Millisecond),
            Time32(unit) | Time64(unit) => Self::Time(*unit),
            Timestamp(unit, None) => Self::Timestamp(*unit),
            Timestamp(unit, Some(_)) => Self::TimestampTz(*unit),
            Interval(_) | Duration(_) => Self::Interval,
            Utf8 | LargeUtf8 | Utf8View => Self::Varchar,
            FixedSizeBinary(16) => Self::Uuid,
            Binary | LargeBinary | BinaryView | FixedSizeBinary(_) => Self::Blob,
            List(element) | LargeList(element) | FixedSizeList(element, _) => {
                Self::List(Box::new(Column::of_field(element)?))
            }
            Struct(fields) => Self::Struct(fields.iter().map(|field| Column::of_field(field)).collect::<Result<_>>()?),
            Map(entries, _) => match Self::of_field(entries)?.children()[..] {
                [key, value] => Self::Map(Box::new(key.clone()), Box::new(value.clone())),
                _ => return Err(Error::damaged("a map needs keys and values")),
            },
            other => return Err(Error::unsupported(format!("the Arrow type {other} has no DuckLake counterpart"))),
        })
    }
}

const UHUGEINT: Type = int(128, false);

/// As DuckDB spells it.
impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.write_str("NULL"),
            Self::Decimal { precision, scale } => write!(f, "DECIMAL({precision},{scale})"),
            Self::List(element) => write!(f, "{}[]", element.ty),
            Self::Map(key, value) => write!(f, "MAP({}, {})", key.ty, value.ty),
            Self::Struct(fields) => {
                let name = |field: &Column| if self.is_row() { String::new() } else { quote_name(&field.name) + " " };
                let fields: Vec<_> = fields.iter().map(|field| format!("{}{}", name(field), field.ty)).collect();
                write!(f, "STRUCT({})", fields.join(", "))
            }
            // Only Arrow has times in seconds and zoned timestamps in milliseconds.
            Self::Time(TimeUnit::Second | TimeUnit::Millisecond) => Self::TIME.fmt(f),
            Self::TimestampTz(TimeUnit::Second | TimeUnit::Millisecond) => Self::TIMESTAMP_TZ.fmt(f),
            _ => f.write_str(SCALARS.iter().find(|scalar| scalar.0 == *self).map_or("UNKNOWN", |scalar| scalar.2)),
        }
    }
}

impl Column {
    /// A column that belongs to no table, and so has no id.
    pub fn new(name: impl Into<String>, ty: Type) -> Self {
        Self { id: 0, name: name.into(), ty, nullable: true, initial_default: None, default: None, comment: None }
    }

    pub fn of_field(field: &Field) -> Result<Self> {
        Ok(Self::new(field.name(), Type::of_field(field)?))
    }

    /// This column and every field within it, depth first.
    pub fn fields(&self) -> Vec<&Self> {
        [self].into_iter().chain(self.ty.children().into_iter().flat_map(Self::fields)).collect()
    }

    /// The fields that hold values, in the order of a Parquet file's columns.
    pub fn leaves(&self) -> Vec<&Self> {
        self.fields().into_iter().filter(|field| !field.ty.is_nested()).collect()
    }

    pub fn to_field(&self) -> Field {
        self.ty.to_field(&self.name)
    }

    pub fn schema(columns: &[Self]) -> SchemaRef {
        Arc::new(Schema::new(columns.iter().map(Self::to_field).collect::<Vec<_>>()))
    }
}

/// Puts double quotes around a name unless it is a plain word.
pub fn quote_name(name: &str) -> String {
    let plain = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if plain { name.to_owned() } else { format!("\"{}\"", name.replace('"', "\"\"")) }
}
