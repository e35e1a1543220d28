//! One column of one row group: a tree, in which values, NULLs and nested columns each have segments of their own.

use crate::blocks::{Blocks, WHOLE};
use crate::codecs::{self, Segment};
use crate::error::{MALFORMED, Result, ensure, unsupported};
use crate::serial::Shape::Number;
use crate::serial::{Reader, statistics};
use crate::vector::{Value, Vector};
use crate::{Layout, Type, variant};

pub(crate) struct StoredColumn {
    layout: Layout,
    segments: Vec<Segment>,
    /// The mask of NULLs, then any nested columns.
    children: Vec<StoredColumn>,
}

impl StoredColumn {
    pub fn read(reader: &mut Reader, ty: &Type) -> Result<Self> {
        reader.spend(size_of::<Self>())?;
        let mut form = 0;
        if reader.has_pointer(99)? {
            if reader.number_or_zero(100)? != 2 {
                return unsupported("a shredded", &ty.name);
            }
            form = if reader.has(101)? { reader.number()? } else { 1 };
            reader.end()?;
        }
        ty.check_storage(form)?;
        let (mut segments, mut children) = (Vec::new(), Vec::new());
        reader.each(100, &mut |reader| segment(reader, ty).map(|segment| segments.push(segment)))?;
        if ty.layout != Layout::Validity {
            children.push(Self::read(reader.field(101)?, &Type::VALIDITY)?);
        }
        match ty.layout {
            Layout::List | Layout::Variant => children.push(Self::read(reader.field(102)?, ty.child(0)?)?),
            Layout::Struct => {
                reader.each(102, &mut |reader| {
                    Self::read(reader, ty.child(children.len() - 1)?).map(|field| children.push(field))
                })?;
                ensure(children.len() == ty.children.len() + 1)?;
            }
            _ => {}
        }
        reader.end().map(|()| Self { layout: ty.layout, segments, children })
    }

    /// Fails if a block is missing, but only after asking for every one that is.
    pub fn ask(&self, blocks: &Blocks) -> Result<()> {
        let mut outcome = Ok(());
        for segment in &self.segments {
            let own = segment.block.map(|id| (id, segment.guess_end()));
            for (id, guess) in own.into_iter().chain(segment.overflow.iter().map(|id| (*id, WHOLE))) {
                outcome = outcome.and(blocks.get(id, guess).map(drop));
            }
        }
        self.children.iter().map(|child| child.ask(blocks)).fold(outcome, Result::and)
    }

    pub fn decode(&self, blocks: &Blocks, rows: usize) -> Result<Vector> {
        blocks.spend(Vector::cost(rows))?;
        let mut values = Vec::with_capacity(rows);
        for segment in &self.segments {
            ensure(segment.rows <= rows - values.len())?;
            codecs::decode(segment, self.layout, blocks, &mut values)?;
        }
        let Some((mask, nested)) = self.children.split_first() else { return Err(MALFORMED) };
        match (self.layout, nested) {
            (Layout::List, [items]) => {
                // Each row holds where its items end.
                let count = values.last().map_or(0, Value::as_u64).try_into().map_err(|_| MALFORMED)?;
                let (mut items, mut start) = (items.decode(blocks, count)?.into_values(), 0);
                for value in &mut values {
                    let end = value.as_u64();
                    ensure(start <= end && end <= count as u64)?;
                    *value = Value::Nested(items.by_ref().take((end - start) as usize).collect());
                    start = end;
                }
            }
            (Layout::Struct, fields) => {
                let fields = fields.iter().map(|field| field.decode(blocks, rows));
                values = Vector::zip(fields.collect::<Result<_>>()?, rows);
            }
            (Layout::Variant, [stored]) => values = stored.decode(blocks, rows)?.into_values().collect(),
            _ => {}
        }
        ensure(values.len() == rows)?;
        let mut vector = Vector::of(values);
        let mut valid = &mut vector.valid[..];
        for segment in &mask.segments {
            codecs::clear_nulls(segment, blocks, valid.split_off_mut(..segment.rows).ok_or(MALFORMED)?)?;
        }
        ensure(valid.is_empty())?;
        if self.layout == Layout::Variant { variant::decode(vector, blocks) } else { Ok(vector) }
    }
}

fn segment(reader: &mut Reader, ty: &Type) -> Result<Segment> {
    reader.spend(size_of::<Segment>())?;
    reader.skip(&[(100, Number)])?;
    let rows = if reader.has(101)? { reader.count()? } else { 0 };
    let block = reader.field(102)?.field(100)?.signed()?.try_into().ok();
    let offset = if reader.has(101)? { reader.count()? } else { 0 };
    reader.end()?;
    let (method, constant) = (reader.field(103)?.number()?, statistics::constant(reader.field(104)?, ty)?);
    let mut overflow = Vec::new();
    if reader.has_pointer(105)? {
        reader.each(1, &mut |reader| reader.signed().map(|block| overflow.push(block as u64)))?;
        reader.end()?;
    }
    let size = if reader.has_pointer(106)? { Some(reader.count()?) } else { None };
    reader.end().map(|()| Segment { rows, block, offset, size, method, constant, overflow })
}
