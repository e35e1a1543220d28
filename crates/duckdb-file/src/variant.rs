//! A variant is stored as a struct: the names of its fields, the members of its objects and arrays,
//! the kind and the offset of each value, and the bytes that those offsets are in.

use crate::Type;
use crate::blocks::Blocks;
use crate::error::{MALFORMED, Result, unsupported};
use crate::serial::Reader;
use crate::vector::{Value, Vector};

const MAX_DEPTH: usize = 64;
/// The id of the type of each kind of value.
const TYPE_IDS: [u8; 35] = [
    1, 10, 10, 11, 12, 13, 14, 50, 28, 29, 30, 31, 49, 22, 23, 21, 25, 26, 54, 15, 16, 35, 17, 18, 19, 20, 34, 32, 27,
    100, 101, 39, 36, 60, 33,
];
const VARIANT: u64 = 109;

pub(crate) fn decode(stored: Vector, blocks: &Blocks) -> Result<Vector> {
    let decode = |stored: Value| match &stored {
        Value::Nested(parts) => match &parts[..] {
            [Value::Nested(keys), Value::Nested(members), Value::Nested(values), Value::Bytes(data)] => {
                Stored { keys, members, values, data, blocks }.value(0, 0)
            }
            _ => Err(MALFORMED),
        },
        _ => Ok(Value::Null),
    };
    stored.into_values().map(decode).collect::<Result<_>>().map(Vector::of)
}

struct Stored<'a> {
    keys: &'a [Value],
    members: &'a [Value],
    values: &'a [Value],
    data: &'a [u8],
    blocks: &'a Blocks,
}

/// The two numbers of a struct in a list.
fn pair(list: &[Value], index: usize) -> Result<[usize; 2]> {
    match list.get(index) {
        Some(Value::Nested(pair)) if pair.len() == 2 => Ok([0, 1].map(|i| pair[i].as_u64() as usize)),
        _ => Err(MALFORMED),
    }
}

impl Stored<'_> {
    fn value(&self, index: usize, depth: usize) -> Result<Value> {
        if depth > MAX_DEPTH {
            return unsupported("a VARIANT nested deeper than", &MAX_DEPTH);
        }
        self.blocks.spend(Vector::cost(6))?;
        let [kind, offset] = pair(self.values, index)?;
        let mut ty = Type::by_id((*TYPE_IDS.get(kind).ok_or(MALFORMED)?).into())?;
        let mut data = Reader::over(self.data).at(offset)?;
        let value = match ty.name {
            "NULL" => return Ok(Value::Null),
            "BOOLEAN" => ty.layout.value((kind == 1).into()),
            "VARCHAR" | "BLOB" | "GEOMETRY" => {
                let bytes = data.blob()?;
                self.blocks.spend(bytes.len()).map(|()| Value::bytes(&bytes))?
            }
            "STRUCT" | "LIST" => {
                let count = data.count()?;
                let first = if count > 0 { data.count()? } else { 0 };
                let mut items = Vec::new();
                for member in first..first + count {
                    let [key, index] = pair(self.members, member)?;
                    if ty.name == "STRUCT" {
                        let Some(Value::Bytes(name)) = self.keys.get(key) else { return Err(MALFORMED) };
                        self.blocks.spend(name.len())?;
                        let name = String::from_utf8(name.to_vec()).map_err(|_| MALFORMED)?;
                        ty.children.push((name, Type::by_id(VARIANT)?));
                    }
                    items.push(self.value(index, depth + 1)?);
                }
                if ty.name == "LIST" {
                    ty.children.push((String::new(), Type::by_id(VARIANT)?));
                }
                Value::Nested(items.into())
            }
            name => {
                if name == "DECIMAL" {
                    ty = Type::decimal(data.number()?, data.number()?)?;
                }
                ty.layout.value(data.fixed(ty.layout.width())?)
            }
        };
        Ok(Value::Variant(Box::new((ty, value))))
    }
}
