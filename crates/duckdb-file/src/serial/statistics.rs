//! Statistics. They are stepped over, but for what a constant segment keeps in them in place of data.

use super::Shape::{self, Double, List, Number, Object, Pointer, Text};
use super::{Fields, Reader, chunk};
use crate::blocks::Blocks;
use crate::error::{MALFORMED, Result, unsupported};
use crate::{Column, Layout, Type};

const STRINGS: &Fields =
    &[(200, Text), (201, Text), (202, Number), (203, Number), (204, Number), (205, Text), (206, Number), (207, Number)];
const EXTENT: Shape = Object(&[
    (101, Double),
    (102, Double),
    (103, Double),
    (104, Double),
    (105, Double),
    (106, Double),
    (107, Double),
    (108, Double),
]);
const GEOMETRIES: &Fields =
    &[(300, EXTENT), (301, Object(&[(101, Number), (102, Number), (103, Number), (104, Number)])), (302, Number)];
const DISTINCT: Shape = Object(&[(100, Number), (101, Number), (102, Pointer(&Object(&[(100, Number), (101, Text)])))]);
const SAMPLING: Shape = Object(&[
    (100, Number),
    (101, Double),
    (102, Number),
    (103, Number),
    (104, Number),
    (105, List(&Object(&[(0, Double), (1, Number)]))),
]);

/// The bits of a value of fixed width.
pub fn scalar(reader: &mut Reader, ty: &Type) -> Result<u128> {
    Ok(match ty.layout {
        Layout::Signed(16) => (reader.signed()? as u128) << 64 | u128::from(reader.number()?),
        Layout::Unsigned(16) => u128::from(reader.number()?) << 64 | u128::from(reader.number()?),
        Layout::Signed(_) => reader.signed()? as u128,
        Layout::Unsigned(_) => reader.number()?.into(),
        Layout::Float(width) => reader.fixed(width.into())?,
        Layout::Interval => {
            let mut part = |field| if reader.has(field)? { reader.signed() } else { Ok(0) };
            let bits = u128::from(part(1)? as u32) | u128::from(part(2)? as u32) << 32 | (part(3)? as u128) << 64;
            reader.end().map(|()| bits)?
        }
        _ => return unsupported("a constant of the type", &ty.name),
    })
}

/// The bits that fill a segment if it is constant: its least value, or for a validity mask, whether it has no NULL.
pub fn constant(reader: &mut Reader, ty: &Type) -> Result<u128> {
    let mut bits = u128::from(reader.number_or_zero(100)? == 0);
    reader.skip(&[(101, Number), (102, Number)])?;
    reader.field(103)?;
    match ty.layout {
        Layout::Validity => {}
        Layout::Bytes => reader.skip(STRINGS).and_then(|()| reader.skip(GEOMETRIES))?,
        Layout::List => constant(reader.field(200)?, ty.child(0)?).map(drop)?,
        Layout::Struct => {
            let mut fields = ty.children.iter();
            reader.each(200, &mut |reader| constant(reader, &fields.next().ok_or(MALFORMED)?.1).map(drop))?;
        }
        Layout::Variant => {
            reader.skip(&[(200, Number)])?;
            constant(reader.field(225)?, ty.child(0)?)?;
            if reader.has(230)? {
                return unsupported("a shredded", &ty.name);
            }
        }
        _ => {
            bits = bound(reader, 200, ty)?;
            bound(reader, 201, ty)?;
        }
    }
    reader.end()?;
    reader.end().map(|()| bits)
}

fn bound(reader: &mut Reader, field: u16, ty: &Type) -> Result<u128> {
    if !reader.has(field)? {
        return Ok(0);
    }
    let bits = if reader.number_or_zero(100)? != 0 { scalar(reader.field(101)?, ty)? } else { 0 };
    reader.end().map(|()| bits)
}

/// What stands before a table's row groups: statistics for each column, and a sample of rows.
pub fn skip_table(reader: &mut Reader, blocks: &Blocks, columns: &[Column]) -> Result<()> {
    let mut columns = columns.iter();
    reader.each(100, &mut |reader| {
        let column = columns.next().ok_or(MALFORMED)?;
        if reader.number()? == 0 {
            return Ok(());
        }
        constant(reader.field(100)?, &column.ty)?;
        reader.finish(&[(101, Pointer(&DISTINCT))])
    })?;
    if reader.has_pointer(101)? {
        reader.skip(&[(100, Pointer(&SAMPLING)), (101, Number), (102, Number), (200, Number)])?;
        if reader.has_pointer(201)? {
            chunk::read(reader, blocks)?;
        }
        reader.end()?;
    }
    reader.end()
}
