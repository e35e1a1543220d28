//! The messages of an Arrow IPC stream: a schema, then any number of batches.
//!
//! Arrow's own writer would bring every layout, dictionaries and codecs into the reader. This one knows only
//! the layouts of [`crate::Type`]. It writes text as `Utf8`, which every reader has, and no bytes of rows that were filtered out.

mod flatbuffer;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, RecordBatch};
use arrow_schema::{DataType, Field, TimeUnit};
use flatbuffer::Node::{self, Number, Pairs, Table, Tables, Text};
use flatbuffer::{pad, put};

use crate::value::build_array;
use crate::{Column, Error, Result, Value};

const METADATA_V5: i64 = 4;
const SCHEMA: i64 = 1;
const RECORD_BATCH: i64 = 3;

pub fn schema(columns: &[Column]) -> Result<Vec<u8>> {
    let fields = columns.iter().map(|column| field(&column.to_field())).collect::<Result<_>>()?;
    Ok(message(SCHEMA, vec![None, Some(Tables(fields))], &[]))
}

/// The batch may have more columns after `columns`, which are left out.
pub fn batch(columns: &[Column], batch: &RecordBatch) -> Result<Vec<u8>> {
    let mut body = Body::default();
    for (column, array) in columns.iter().zip(batch.columns()) {
        if array.data_type().equals_datatype(&column.ty.to_arrow()) {
            body.add(array)?;
        } else {
            let values: Vec<_> = (0..array.len()).map(|row| Value::of_array(array, row)).collect();
            body.add(&build_array(&values, &column.ty)?)?;
        }
    }
    let header = vec![Some(Number(batch.num_rows() as i64, 8)), Some(Pairs(body.nodes)), Some(Pairs(body.buffers))];
    Ok(message(RECORD_BATCH, header, &body.bytes))
}

fn message(kind: i64, header: Vec<Option<Node>>, body: &[u8]) -> Vec<u8> {
    let fields = [Number(METADATA_V5, 2), Number(kind, 1), Table(header), Number(body.len() as i64, 8)];
    let header = table(fields).to_bytes();
    [&[0xff; 4], &(header.len() as u32).to_le_bytes(), &header[..], body].concat()
}

fn table<const N: usize>(fields: [Node; N]) -> Node {
    Table(fields.map(Some).into())
}

/// The numbers are those of the `Type` union and the enums in Arrow's `Schema.fbs`.
fn field(of: &Field) -> Result<Node> {
    let (ty, mut children) = (of.data_type(), Vec::new());
    let bits = Some(Number(8 * ty.primitive_width().unwrap_or(0) as i64, 4));
    let short = |value| Some(Number(value, 2));
    let unit = |unit: &TimeUnit| short(*unit as i64);
    let (kind, details) = match ty {
        DataType::Null => (1, vec![]),
        _ if ty.is_integer() => (2, vec![bits, Some(Number(ty.is_signed_integer().into(), 1))]),
        DataType::Float32 => (3, vec![short(1)]),
        DataType::Float64 => (3, vec![short(2)]),
        DataType::Binary => (4, vec![]),
        DataType::Utf8View => (5, vec![]),
        DataType::Boolean => (6, vec![]),
        DataType::Decimal128(precision, scale) | DataType::Decimal256(precision, scale) => {
            (7, vec![Some(Number((*precision).into(), 4)), Some(Number((*scale).into(), 4)), bits])
        }
        DataType::Date32 => (8, vec![short(0)]),
        DataType::Time32(own) | DataType::Time64(own) => (9, vec![unit(own), bits]),
        DataType::Timestamp(own, zone) => (10, vec![unit(own), zone.as_deref().map(|zone| Text(zone.into()))]),
        DataType::Interval(_) => (11, vec![short(2)]),
        DataType::List(inner) | DataType::Map(inner, _) => {
            children.push(field(inner)?);
            (if matches!(ty, DataType::List(_)) { 12 } else { 17 }, vec![])
        }
        DataType::Struct(fields) => {
            children = fields.iter().map(|inner| field(inner)).collect::<Result<_>>()?;
            (13, vec![])
        }
        _ => return Err(Error::unsupported(format!("{} has a type that is not written as Arrow", of.name()))),
    };
    let metadata = of.metadata().iter().map(|(key, value)| table([Text(key.to_string()), Text(value.to_string())]));
    Ok(Table(vec![
        Some(Text(of.name().clone())),
        Some(Number(of.is_nullable().into(), 1)),
        Some(Number(kind, 1)),
        Some(Table(details)),
        None,
        Some(Tables(children)),
        Some(Tables(metadata.collect())),
    ]))
}

#[derive(Default)]
struct Body {
    /// The length and the count of nulls of each array, depth first.
    nodes: Vec<[usize; 2]>,
    /// Where each buffer starts in `bytes`, and its length.
    buffers: Vec<[usize; 2]>,
    bytes: Vec<u8>,
}

impl Body {
    fn add(&mut self, array: &ArrayRef) -> Result<()> {
        let rows = array.len();
        self.nodes.push([rows, array.logical_null_count()]);
        if array.data_type().is_null() {
            return Ok(());
        }
        self.buffer(&array.nulls().map(|nulls| nulls.inner().sliced()).unwrap_or_default());
        match array.data_type() {
            DataType::Boolean => self.buffer(&array.as_boolean().values().sliced()),
            DataType::Utf8View => self.strings(array, &|row| array.as_string_view().value(row).as_bytes())?,
            DataType::Binary => self.strings(array, &|row| array.as_binary::<i32>().value(row))?,
            DataType::List(_) => self.lists(array.as_list::<i32>().offsets(), array.as_list::<i32>().values())?,
            DataType::Map(..) => self.lists(array.as_map().offsets(), array.as_map().entries())?,
            DataType::Struct(_) => array.as_struct().columns().iter().try_for_each(|field| self.add(field))?,
            fixed => {
                let (data, width) = (array.to_data(), fixed.primitive_width().unwrap_or(0));
                self.buffer(&data.buffers()[0][data.offset() * width..][..rows * width]);
            }
        }
        Ok(())
    }

    fn strings<'a>(&mut self, array: &ArrayRef, value: &dyn Fn(usize) -> &'a [u8]) -> Result<()> {
        let values = || (0..array.len()).map(|row| if array.is_null(row) { &[][..] } else { value(row) });
        // Views may all point at one long text.
        if values().map(|value| value.len() as u64).sum::<u64>() > 1 << 29 {
            let error = Error::unsupported("A column has over 512 MB of text in one batch of rows");
            return Err(error.hint("Ask for fewer rows at once."));
        }
        let (mut offsets, mut bytes) = (vec![0; 4], Vec::new());
        for value in values() {
            bytes.extend_from_slice(value);
            put(bytes.len(), 4, &mut offsets);
        }
        self.buffer(&offsets);
        self.buffer(&bytes);
        Ok(())
    }

    fn lists(&mut self, offsets: &[i32], items: &dyn Array) -> Result<()> {
        let (first, mut rebased) = (offsets[0] as usize, Vec::new());
        offsets.iter().for_each(|offset| put(*offset as usize - first, 4, &mut rebased));
        self.buffer(&rebased);
        self.add(&items.slice(first, offsets[offsets.len() - 1] as usize - first))
    }

    fn buffer(&mut self, bytes: &[u8]) {
        self.buffers.push([self.bytes.len(), bytes.len()]);
        self.bytes.extend_from_slice(bytes);
        pad(&mut self.bytes);
    }
}
