//! Rows as DuckDB serializes them from memory, in its log and in a table's sample.

use super::Reader;
use super::Shape::Number;
use crate::blocks::Blocks;
use crate::error::{MALFORMED, Result, ensure, unsupported};
use crate::vector::{Value, Vector};
use crate::{Layout, Type};

/// Each column with its type. All have the same length.
pub fn read(reader: &mut Reader, blocks: &Blocks) -> Result<Vec<(Type, Vector)>> {
    let (rows, mut types, mut columns) = (reader.field(100)?.count()?, Vec::new(), Vec::new());
    reader.each(101, &mut |reader| Type::read(reader).map(|ty| types.push(ty)))?;
    let mut types = types.into_iter();
    reader.each(102, &mut |reader| {
        let ty = types.next().ok_or(MALFORMED)?;
        vector(reader, blocks, &ty, rows).map(|vector| columns.push((ty, vector)))
    })?;
    reader.end().map(|()| columns)
}

fn vector(reader: &mut Reader, blocks: &Blocks, ty: &Type, rows: usize) -> Result<Vector> {
    blocks.spend(Vector::cost(rows))?;
    let vector = match reader.number_or_zero(90)? {
        0 => flat(reader, blocks, ty, rows)?,
        2 => flat(reader, blocks, ty, 1)?.pick(blocks, rows, &mut || Ok(0))?,
        3 => {
            let (positions, distinct) = (reader.field(91)?.blob()?, reader.field(92)?.count()?);
            blocks.spend(Vector::cost(distinct))?;
            let mut positions = Reader::over(&positions);
            flat(reader, blocks, ty, distinct)?.pick(blocks, rows, &mut || positions.size(4))?
        }
        4 => {
            let (start, step) = (i128::from(reader.field(91)?.signed()?), i128::from(reader.field(92)?.signed()?));
            Vector::of((0..rows).map(|row| ty.layout.value((start + step * row as i128) as u128)).collect())
        }
        _ => return unsupported("a shredded", &ty.name),
    };
    reader.end().map(|()| vector)
}

fn flat(reader: &mut Reader, blocks: &Blocks, ty: &Type, rows: usize) -> Result<Vector> {
    ty.check_storage(reader.number_or_zero(99)?)?;
    let mask = if reader.number_or_zero(100)? != 0 { Some(reader.field(101)?.blob()?) } else { None };
    let mut values = Vec::with_capacity(rows);
    match ty.layout {
        Layout::Bytes if reader.has(102)? => {
            (0..reader.number()?).try_for_each(|_| reader.blob().map(|bytes| values.push(Value::bytes(&bytes))))?;
        }
        Layout::Bytes => {
            reader.skip(&[(107, Number)])?;
            let (lengths, bytes) = (reader.field(108)?.blob()?, reader.field(109)?.blob()?);
            let (mut lengths, mut bytes) = (Reader::over(&lengths), Reader::over(&bytes));
            for _ in 0..rows {
                values.push(Value::bytes(bytes.slice(lengths.size(4)?)?));
            }
        }
        Layout::Struct | Layout::Variant => {
            let (ty, mut fields) = (if ty.layout == Layout::Variant { ty.child(0)? } else { ty }, Vec::new());
            reader.each(103, &mut |reader| {
                vector(reader, blocks, ty.child(fields.len())?, rows).map(|field| fields.push(field))
            })?;
            ensure(fields.len() == ty.children.len())?;
            values = Vector::zip(fields, rows);
        }
        Layout::List => {
            let (length, mut spans) = (reader.field(104)?.count()?, Vec::new());
            reader.each(105, &mut |reader| {
                spans.push((reader.field(100)?.count()?, reader.field(101)?.count()?));
                reader.end()
            })?;
            let items = vector(reader.field(106)?, blocks, ty.child(0)?, length)?;
            for (start, length) in spans {
                let mut positions = start..;
                let mut position = || positions.next().ok_or(MALFORMED);
                values.push(Value::Nested(items.pick(blocks, length, &mut position)?.into_values().collect()));
            }
        }
        layout => {
            let bytes = reader.field(102)?.blob()?;
            let mut bytes = Reader::over(&bytes);
            for _ in 0..rows {
                values.push(layout.value(bytes.fixed(layout.width())?));
            }
        }
    }
    ensure(values.len() == rows)?;
    let mut vector = Vector::of(values);
    if let Some(mask) = mask {
        vector.valid = crate::codecs::bits(&mask, rows)?;
    }
    if ty.layout == Layout::Variant { crate::variant::decode(vector, blocks) } else { Ok(vector) }
}
