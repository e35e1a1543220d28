//! A table: its row groups, less the rows that were deleted from them.

use crate::Type;
use crate::blocks::{Blocks, VECTOR_ROWS};
use crate::codecs;
use crate::column::StoredColumn;
use crate::error::{MALFORMED, Result, ensure};
use crate::serial::Shape::{self, List, Number, Object, Text};
use crate::serial::definition::{self, Name, VALUE};
use crate::serial::{Reader, statistics};
use crate::vector::{Value, Vector};

const PLACE: Shape = Object(&[(100, Number), (101, Number)]);
const NUMBERS: Shape = List(&Number);
const ALLOCATOR: Shape =
    Object(&[(100, Number), (101, NUMBERS), (102, List(&PLACE)), (103, NUMBERS), (104, NUMBERS), (105, NUMBERS)]);
const INDEX: Shape =
    Object(&[(100, Text), (101, Number), (102, List(&ALLOCATOR)), (103, List(&Object(&[(0, Text), (1, VALUE)])))]);

#[derive(Debug)]
pub struct Column {
    pub name: String,
    pub ty: Type,
    /// NOT NULL.
    pub is_required: bool,
    /// Part of the primary key.
    pub is_key: bool,
}

#[derive(Debug)]
pub struct Table {
    pub schema: String,
    pub name: String,
    pub columns: Vec<Column>,
    pub(crate) vectors: Vec<Vector>,
    /// The ascending ids by which the log names rows, each with whether the row is still there.
    pub(crate) rows: Vec<(u64, bool)>,
    pub(crate) next_id: u64,
}

struct RowGroup {
    first_id: u64,
    rows: usize,
    columns: Vec<StoredColumn>,
    deletes: Option<(u64, usize)>,
}

impl Table {
    /// The values of each row, in order.
    pub fn rows(&self) -> impl Iterator<Item = impl Iterator<Item = &Value>> {
        let live = self.rows.iter().enumerate().filter(|(_, (_, is_live))| *is_live);
        live.map(|(row, _)| self.vectors.iter().map(move |vector| vector.get(row)))
    }

    /// Reads the rest of a definition.
    pub(crate) fn empty((schema, name): Name, reader: &mut Reader) -> Result<Self> {
        let columns = definition::columns(reader)?;
        ensure(!columns.is_empty())?;
        let vectors = columns.iter().map(|_| Vector::default()).collect();
        Ok(Self { schema, name, columns, vectors, rows: Vec::new(), next_id: 0 })
    }

    /// Reads the rest of an entry in the file's list, and the rows that it points to.
    pub(crate) fn read(name: Name, entry: &mut Reader, blocks: &Blocks) -> Result<Self> {
        let mut table = Self::empty(name, entry)?;
        let (place, total) = (entry.field(101)?.place()?, entry.field(102)?.number()?);
        entry.skip(&[(103, List(&PLACE)), (104, List(&INDEX))])?;
        let next_id = if entry.has(105)? { entry.number()? } else { total };
        entry.end()?;

        let mut reader = Reader::metadata(blocks, place)?;
        statistics::skip_table(&mut reader, blocks, &table.columns)?;
        // Every block is asked for before any is waited for.
        let (mut groups, mut outcome) = (Vec::new(), Ok(()));
        for _ in 0..reader.u64()? {
            let group = table.row_group(&mut reader, blocks)?;
            outcome = group.columns.iter().map(|column| column.ask(blocks)).fold(outcome, Result::and);
            groups.push(group);
        }
        outcome?;
        for group in groups {
            ensure(group.first_id >= table.next_id)?;
            table.next_id = group.first_id;
            let vectors = group.columns.iter().map(|column| column.decode(blocks, group.rows));
            let start = table.rows.len();
            table.append(vectors.collect::<Result<_>>()?)?;
            if let Some(place) = group.deletes {
                mark_deleted(&mut Reader::metadata(blocks, place)?, &mut table.rows[start..])?;
            }
        }
        ensure(table.rows.len() as u64 == total && table.next_id <= next_id)?;
        Ok(Self { next_id, ..table })
    }

    fn row_group(&self, reader: &mut Reader, blocks: &Blocks) -> Result<RowGroup> {
        let (first_id, rows) = (reader.field(100)?.number()?, reader.field(101)?.count()?);
        let (mut columns, mut deletes) = (Vec::new(), None);
        reader.each(102, &mut |reader| {
            let ty = &self.columns.get(columns.len()).ok_or(MALFORMED)?.ty;
            StoredColumn::read(&mut Reader::metadata(blocks, reader.place()?)?, ty).map(|column| columns.push(column))
        })?;
        // The rest of the pointers are to the pieces that follow the first.
        reader.each(103, &mut |reader| reader.place().map(|place| deletes = deletes.or(Some(place))))?;
        reader.finish(&[(104, Number), (105, NUMBERS), (106, Number), (107, NUMBERS)])?;
        Ok(RowGroup { first_id, rows, columns, deletes })
    }

    /// Adds rows, which take the next ids. The vectors have one length.
    pub(crate) fn append(&mut self, vectors: Vec<Vector>) -> Result<()> {
        ensure(vectors.len() == self.vectors.len())?;
        let end = self.next_id.checked_add(vectors[0].values.len() as u64).ok_or(MALFORMED)?;
        self.rows.extend((self.next_id..end).map(|id| (id, true)));
        self.next_id = end;
        self.vectors.iter_mut().zip(vectors).for_each(|(vector, more)| vector.append(more));
        Ok(())
    }
}

fn mark_deleted(reader: &mut Reader, rows: &mut [(u64, bool)]) -> Result<()> {
    for _ in 0..reader.u64()? {
        reader.spend(VECTOR_ROWS)?;
        let (vector, kind) = (reader.size(8)?, reader.fixed(1)?);
        let deleted = match kind {
            0 => reader.u64().map(|_| vec![true; VECTOR_ROWS])?,
            1 => reader.u64().and_then(|_| mask(reader))?,
            2 => continue,
            _ => return Err(MALFORMED),
        };
        let rows = rows.chunks_mut(VECTOR_ROWS).nth(vector).unwrap_or_default();
        rows.iter_mut().zip(deleted).for_each(|((_, is_live), is_deleted)| *is_live &= !is_deleted);
    }
    Ok(())
}

/// Bits as they are, or a list of those that are set, or of those that are not.
fn mask(reader: &mut Reader) -> Result<Vec<bool>> {
    let listed = match reader.fixed(1)? {
        0 => return codecs::bits(&reader.bytes(VECTOR_ROWS / 8)?, VECTOR_ROWS),
        1 => true,
        2 => false,
        _ => return Err(MALFORMED),
    };
    let mut mask = vec![!listed; VECTOR_ROWS];
    for _ in 0..reader.size(4)? {
        *mask.get_mut(reader.size(2)?).ok_or(MALFORMED)? = listed;
    }
    Ok(mask)
}
