//! Values, and a column of them.

use crate::Type;
use crate::blocks::Blocks;
use crate::error::{MALFORMED, Result};

/// A value, which means something only together with its [`Type`].
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Null,
    /// Anything of fixed width, as little-endian bits. A signed number is extended by its sign.
    Fixed([u8; 16]),
    /// Text is not checked to be UTF-8.
    Bytes(Box<[u8]>),
    /// The items of a list, the fields of a struct, or the entries of a map.
    Nested(Box<[Value]>),
    /// An object is a struct, and an array is a list of variants.
    Variant(Box<(Type, Value)>),
}

impl Value {
    pub(crate) fn bytes(bytes: &[u8]) -> Self {
        Self::Bytes(bytes.into())
    }

    /// The low bits of a number. A NULL has them all set, which is no index or length.
    pub(crate) fn as_u64(&self) -> u64 {
        if let Self::Fixed(bits) = self { u128::from_le_bytes(*bits) as u64 } else { u64::MAX }
    }

    /// About what a copy takes in memory.
    fn cost(&self) -> usize {
        Vector::cost(1)
            + match self {
                Self::Null | Self::Fixed(_) => 0,
                Self::Bytes(bytes) => bytes.len(),
                Self::Nested(items) => items.iter().map(Self::cost).sum(),
                Self::Variant(typed) => {
                    let names = typed.0.children.iter().map(|field| size_of_val(field) + field.0.len());
                    size_of::<Type>() + names.sum::<usize>() + typed.1.cost()
                }
            }
    }
}

/// A NULL hides a value and does not erase it: the log changes each apart from the other.
#[derive(Debug, Default)]
pub(crate) struct Vector {
    pub values: Vec<Value>,
    pub valid: Vec<bool>,
}

impl Vector {
    pub fn cost(rows: usize) -> usize {
        rows.saturating_mul(32)
    }

    pub fn of(values: Vec<Value>) -> Self {
        Self { valid: values.iter().map(|value| *value != Value::Null).collect(), values }
    }

    pub fn append(&mut self, mut other: Self) {
        self.values.append(&mut other.values);
        self.valid.append(&mut other.valid);
    }

    pub fn get(&self, row: usize) -> &Value {
        if self.valid[row] { &self.values[row] } else { &Value::Null }
    }

    pub fn into_values(self) -> impl Iterator<Item = Value> {
        self.values.into_iter().zip(self.valid).map(|(value, valid)| if valid { value } else { Value::Null })
    }

    /// Copies of the rows that `position` names.
    pub fn pick(&self, blocks: &Blocks, rows: usize, position: &mut dyn FnMut() -> Result<usize>) -> Result<Self> {
        let mut picked = Self::default();
        for _ in 0..rows {
            let row = position()?;
            let value = self.values.get(row).ok_or(MALFORMED)?;
            blocks.spend(value.cost())?;
            picked.values.push(value.clone());
            picked.valid.push(self.valid[row]);
        }
        Ok(picked)
    }

    /// Structs from their fields.
    pub fn zip(fields: Vec<Self>, rows: usize) -> Vec<Value> {
        let mut fields: Vec<_> = fields.into_iter().map(Self::into_values).collect();
        (0..rows).map(|_| Value::Nested(fields.iter_mut().filter_map(Iterator::next).collect())).collect()
    }
}
