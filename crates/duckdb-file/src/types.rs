//! DuckDB's types, and how the values of each are laid out.

use crate::error::{MALFORMED, Result, ensure, unsupported};
use crate::serial::Reader;
use crate::serial::Shape::{List, Object, Pointer, Text};
use crate::serial::definition::{EXPRESSION, VALUE};
use crate::vector::Value;

#[derive(Clone, Debug, PartialEq)]
pub struct Type {
    /// As DuckDB displays it, without parameters: `BIGINT`, `DECIMAL`, `LIST`, `MAP`, `STRUCT`.
    pub name: &'static str,
    pub layout: Layout,
    /// A decimal's precision and scale.
    pub digits: (u8, u8),
    /// A struct's fields, a list's element, a map's struct of key and value, or the struct that stores a variant.
    pub children: Vec<(String, Type)>,
}

/// Numbers have their width in bytes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Layout {
    Signed(u8),
    Unsigned(u8),
    Float(u8),
    /// Months and days of 4 bytes each, then microseconds.
    Interval,
    Bytes,
    List,
    Struct,
    Variant,
    /// The mask of a column's NULLs, which is stored as a column itself.
    Validity,
}

use Layout::{Float, Signed, Unsigned};

const DECIMAL: u8 = 21;

/// By DuckDB's id for each.
const TYPES: [(u8, &str, Layout); 37] = [
    (1, "NULL", Signed(4)),
    (4, "UNBOUND", Layout::Bytes),
    (10, "BOOLEAN", Unsigned(1)),
    (11, "TINYINT", Signed(1)),
    (12, "SMALLINT", Signed(2)),
    (13, "INTEGER", Signed(4)),
    (14, "BIGINT", Signed(8)),
    (15, "DATE", Signed(4)),
    (16, "TIME", Signed(8)),
    (17, "TIMESTAMP_S", Signed(8)),
    (18, "TIMESTAMP_MS", Signed(8)),
    (19, "TIMESTAMP", Signed(8)),
    (20, "TIMESTAMP_NS", Signed(8)),
    (DECIMAL, "DECIMAL", Signed(16)),
    (22, "FLOAT", Float(4)),
    (23, "DOUBLE", Float(8)),
    (25, "VARCHAR", Layout::Bytes),
    (26, "BLOB", Layout::Bytes),
    (27, "INTERVAL", Layout::Interval),
    (28, "UTINYINT", Unsigned(1)),
    (29, "USMALLINT", Unsigned(2)),
    (30, "UINTEGER", Unsigned(4)),
    (31, "UBIGINT", Unsigned(8)),
    (32, "TIMESTAMP WITH TIME ZONE", Signed(8)),
    (33, "TIMESTAMPTZ_NS", Signed(8)),
    (34, "TIME WITH TIME ZONE", Signed(8)),
    (35, "TIME_NS", Signed(8)),
    (49, "UHUGEINT", Unsigned(16)),
    (50, "HUGEINT", Signed(16)),
    (53, "VALIDITY", Layout::Validity),
    (54, "UUID", Signed(16)),
    (60, "GEOMETRY", Layout::Bytes),
    (100, "STRUCT", Layout::Struct),
    (101, "LIST", Layout::List),
    (102, "MAP", Layout::List),
    (109, "VARIANT", Layout::Variant),
    (110, "STRUCT", Layout::Struct),
];

/// No lake has columns of these.
const REFUSED: [(u64, &str); 5] = [(36, "BIT"), (39, "BIGNUM"), (104, "ENUM"), (107, "UNION"), (108, "ARRAY")];

impl Layout {
    /// The bytes of a value, or of a list's end.
    pub(crate) fn width(self) -> usize {
        match self {
            Signed(width) | Unsigned(width) | Float(width) => width.into(),
            Self::Interval => 16,
            Self::Validity => 1,
            _ => 8,
        }
    }

    /// Drops any bits above the width.
    pub(crate) fn value(self, bits: u128) -> Value {
        let spare = 128 - 8 * self.width();
        let bits = match self {
            Signed(_) => ((bits << spare) as i128 >> spare) as u128,
            _ => bits << spare >> spare,
        };
        Value::Fixed(bits.to_le_bytes())
    }
}

impl Type {
    pub(crate) const VALIDITY: Self =
        Self { name: "VALIDITY", layout: Layout::Validity, digits: (0, 0), children: Vec::new() };

    pub(crate) fn by_id(id: u64) -> Result<Self> {
        match TYPES.iter().find(|known| u64::from(known.0) == id) {
            Some(&(_, name, layout)) => Ok(Self { name, layout, ..Self::VALIDITY }),
            None => match REFUSED.iter().find(|refused| refused.0 == id) {
                Some((_, name)) => unsupported("the type", name),
                None => unsupported("the type number", &id),
            },
        }
    }

    pub(crate) fn decimal(precision: u64, scale: u64) -> Result<Self> {
        ensure((1..=38).contains(&precision) && scale <= precision)?;
        let width = 2 << [4, 9, 18].iter().filter(|most| precision > **most).count();
        Ok(Self { layout: Signed(width), digits: (precision as u8, scale as u8), ..Self::by_id(DECIMAL.into())? })
    }

    pub(crate) fn read(reader: &mut Reader) -> Result<Self> {
        let mut ty = Self::by_id(reader.field(100)?.number()?)?;
        if reader.has_pointer(101)? {
            let (kind, alias) = (reader.number_or_zero(100)?, reader.text_or_empty(101)?);
            match (ty.name, alias.as_str()) {
                (_, "") => {}
                ("VARCHAR", "JSON") => ty.name = "JSON",
                _ => return unsupported("the type", &alias),
            }
            const MODIFIERS: &crate::serial::Fields = &[(100, List(&Object(&[(100, VALUE), (101, Text)])))];
            reader.skip(&[(103, Pointer(&Object(MODIFIERS)))])?;
            match (kind, ty.layout) {
                (2, _) if ty.name == "DECIMAL" => {
                    ty = Self::decimal(reader.number_or_zero(200)?, reader.number_or_zero(201)?)?;
                }
                (3, _) => reader.skip(&[(200, Text)])?,
                (4, Layout::List) => ty.children.push((String::new(), reader.field(200)?.nested(Self::read)?)),
                (5, Layout::Struct | Layout::Variant) => reader.each(200, &mut |reader| {
                    ty.children.push((reader.field(0)?.text()?, reader.field(1)?.nested(Self::read)?));
                    reader.end()
                })?,
                (7, _) => reader.skip(&[(204, EXPRESSION)])?,
                (13, _) => reader.skip(&[(200, Object(&[(100, Text)]))])?,
                _ => {}
            }
            reader.end()?;
        }
        if ty.layout == Layout::Variant {
            let stored = Self { name: "STRUCT", layout: Layout::Struct, ..ty };
            ty.children = vec![(String::new(), stored)];
        }
        reader.end().map(|()| ty)
    }

    pub(crate) fn child(&self, index: usize) -> Result<&Self> {
        self.children.get(index).map(|child| &child.1).ok_or(MALFORMED)
    }

    /// Geometries have several forms, and only the one numbered 1 is WKB.
    pub(crate) fn check_storage(&self, form: u64) -> Result<()> {
        if self.name == "GEOMETRY" && form != 1 { unsupported("a GEOMETRY that is", &"not WKB") } else { Ok(()) }
    }
}
