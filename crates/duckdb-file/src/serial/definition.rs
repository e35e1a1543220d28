//! A table's definition: its name, its columns and its primary key.

use super::Shape::{self, List, Number, Object, Other, Pointer, Text};
use super::{Reader, statistics};
use crate::error::{MALFORMED, Result, unsupported};
use crate::{Column, Layout, Type};

const MAX_COLUMNS: usize = 2000;

pub const VALUE: Shape = Other(skip_value);
pub const EXPRESSION: Shape = Pointer(&Other(skip_expression));
const TYPE: Shape = Other(|reader| Type::read(reader).map(drop));
const TAGS: Shape = List(&Object(&[(0, Text), (1, Text)]));
const PATH: Shape = Object(&[(100, List(&Text))]);
const DEPENDENCY: Shape = Object(&[
    (100, Object(&[(100, Number), (101, Text), (102, Text), (103, List(&Text)), (104, Text)])),
    (101, Text),
    (102, Object(&[(100, Number)])),
]);

/// The schema, and the table in it.
pub type Name = (String, String);

/// The start of a definition. [`columns`] reads the rest.
pub fn name(reader: &mut Reader) -> Result<Name> {
    reader.skip(&[(100, Number), (101, Text)])?;
    let mut schema = reader.text_or_empty(102)?;
    reader.skip(&[(103, Number), (104, Number), (105, Number), (106, Text), (107, VALUE), (108, TAGS)])?;
    reader.skip(&[(109, Object(&[(100, List(&DEPENDENCY))])), (110, Text)])?;
    if reader.has(111)? {
        schema = path(reader, 1)?.0;
    }
    Ok((schema, reader.text_or_empty(200)?))
}

/// DuckDB 2.0's form of a name, in which schemas nest. The first `skipped` parts name the database.
pub fn path(reader: &mut Reader, skipped: usize) -> Result<Name> {
    let mut parts = Vec::new();
    reader.each(100, &mut |reader| reader.text().map(|part| parts.push(part)))?;
    reader.end()?;
    let name = parts.pop().ok_or(MALFORMED)?;
    Ok((parts.get(skipped..).ok_or(MALFORMED)?.join("."), name))
}

pub fn columns(reader: &mut Reader) -> Result<Vec<Column>> {
    let mut columns = Vec::new();
    reader.field(201)?.each(100, &mut |reader| {
        let (name, ty) = (reader.text_or_empty(100)?, Type::read(reader.field(101)?)?);
        reader.skip(&[(102, EXPRESSION)])?;
        if reader.number_or_zero(103)? != 0 {
            return unsupported("the generated column", &name);
        }
        if columns.len() == MAX_COLUMNS {
            return unsupported("a table with more columns than", &MAX_COLUMNS);
        }
        columns.push(Column { name, ty, is_required: false, is_key: false });
        reader.finish(&[(104, Number), (105, VALUE), (106, TAGS)])
    })?;
    reader.end()?;
    reader.each(202, &mut |reader| constraint(reader, &mut columns))?;
    reader.end().map(|()| columns)
}

fn constraint(reader: &mut Reader, columns: &mut [Column]) -> Result<()> {
    reader.number()?;
    match reader.number_or_zero(100)? {
        1 => columns.get_mut(reader.field(200)?.count()?).ok_or(MALFORMED)?.is_required = true,
        3 => {
            // The key is one column by its position, or else several by their names.
            let (is_primary, position) = (reader.number_or_zero(200)? != 0, reader.number_or_zero(201)?);
            if let Some(column) = usize::try_from(position).ok().and_then(|position| columns.get_mut(position)) {
                column.is_key |= is_primary;
            }
            reader.each(202, &mut |reader| {
                let name = reader.text()?;
                let named = columns.iter_mut().find(|column| column.name.eq_ignore_ascii_case(&name));
                named.ok_or(MALFORMED).map(|column| column.is_key |= is_primary)
            })?;
        }
        _ => return unsupported("a constraint such as", &"CHECK or FOREIGN KEY"),
    }
    reader.end()
}

/// A constant or a cast of one, which is all that a migration gives as a default.
fn skip_expression(reader: &mut Reader) -> Result<()> {
    let class = reader.number_or_zero(100)?;
    reader.skip(&[(101, Number), (102, Text), (103, Number), (104, Number)])?;
    reader.finish(match class {
        3 => &[(200, EXPRESSION), (201, TYPE), (202, Number), (203, EXPRESSION)],
        7 => &[(200, VALUE), (201, Object(&[(100, Number), (101, Text)]))],
        21 => &[(200, Text), (201, Text), (202, Text), (203, List(&EXPRESSION)), (204, PATH)],
        _ => return unsupported("a column default that is", &"not a constant"),
    })
}

fn skip_value(reader: &mut Reader) -> Result<()> {
    let ty = Type::read(reader.field(100)?)?;
    reader.skip(&[(101, Number)])?;
    if reader.has(102)? {
        if ty.layout == Layout::Bytes { reader.blob().map(drop) } else { statistics::scalar(reader, &ty).map(drop) }?;
    }
    reader.end()
}
