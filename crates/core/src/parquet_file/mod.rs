//! One Parquet file, read by ranges. It knows nothing of tables, snapshots or deletes.

mod decode;
mod fetch;
mod guard;
mod pages;
mod skipping;

use std::ops::Range;
use std::sync::Arc;

use arrow_schema::{DataType, Field, FieldRef, Fields, TimeUnit};
use bytes::Bytes;
use parquet::arrow::{PARQUET_FIELD_ID_META_KEY, parquet_to_arrow_schema};
use parquet::basic::{ConvertedType, Type as Physical};
use parquet::file::metadata::{ParquetMetaData, ParquetMetaDataReader};
use parquet::schema::types::{ColumnDescPtr, SchemaDescriptor, Type as Node, TypePtr};
use roaring::RoaringBitmap;

pub(crate) use decode::Decoder;
pub(crate) use fetch::{Chunks, MIN_SKIP_ROWS};
pub use pages::PageCache;
pub(crate) use skipping::{Evidence, chunk_extremes};

use crate::catalog::StoredFile;
use crate::storage::{DataFiles, Found};
use crate::{Error, Result};

const MAX_FOOTER_BYTES: u64 = 128 << 20;
/// The footer's length and the closing magic.
const TAIL_BYTES: u64 = 8;
pub(crate) const FOOTER_GUESS: u64 = 64 << 10;

pub(crate) struct ParquetFile {
    pub found: Found,
    pub metadata: ParquetMetaData,
    pub footer_size: u64,
    /// Of the footer. It tells a local file from another that has taken its place.
    checksum: u32,
    /// The file's schema, but with intervals as plain bytes: the decoder would drop their months.
    descriptor: SchemaDescriptor,
    /// The top-level columns, as they are decoded.
    pub fields: Fields,
    /// The positions of each row group's rows.
    pub row_groups: Vec<Range<u32>>,
    /// Whether all of it came with the footer, so that further reads cost no round trip.
    is_fetched: bool,
}

impl ParquetFile {
    /// Reads the footer. With `whole`, the same request brings the rest of the file into the store's cache.
    pub async fn open(files: &DataFiles, file: &StoredFile, whole: bool) -> Result<Self> {
        let known_tail = file.footer_size.map_or(FOOTER_GUESS, |size| size.min(MAX_FOOTER_BYTES) + TAIL_BYTES);
        let start = if whole { 0 } else { file.size.saturating_sub(known_tail) };
        let (found, tail) = files.find(file, start..file.size).await?;
        Self::with_tail(found, file, start, tail).await
    }

    /// `tail` is the file from `start` on, which may not hold all of the footer.
    pub async fn with_tail(found: Found, file: &StoredFile, start: u64, tail: Bytes) -> Result<Self> {
        let footer = async {
            let length = match tail.last_chunk() {
                Some(&[a, b, c, d, b'P', b'A', b'R', b'1']) => u64::from(u32::from_le_bytes([a, b, c, d])),
                Some([.., b'P', b'A', b'R', b'E']) => {
                    return Err(Error::unsupported("it is encrypted").hint("Read this table with DuckDB."));
                }
                _ => return Err(Error::damaged("it does not end like a Parquet file")),
            };
            if length + TAIL_BYTES > file.size.min(MAX_FOOTER_BYTES)
                || file.footer_size.is_some_and(|size| size != length)
            {
                return Err(Error::damaged("its footer has another size than the catalog says, or is over 128 MB"));
            }
            let footer = file.size - TAIL_BYTES - length..file.size - TAIL_BYTES;
            let footer = match footer.start.checked_sub(start) {
                Some(from) => tail.slice(from as usize..tail.len() - TAIL_BYTES as usize),
                None => found.read_one(footer).await?,
            };
            guard::check_footer(&footer)?;
            let checksum = crc32fast::hash(&footer);
            guard::without_panic(|| Ok((length, checksum, describe(ParquetMetaDataReader::decode_metadata(&footer)?)?)))
        };
        let (footer_size, checksum, (metadata, descriptor, fields, row_groups)) =
            footer.await.map_err(|error| found.blame(error))?;
        Ok(Self { found, metadata, footer_size, checksum, descriptor, fields, row_groups, is_fetched: start == 0 })
    }

    pub fn rows(&self) -> u32 {
        self.row_groups.last().map_or(0, |rows| rows.end)
    }

    pub fn all_rows(&self) -> RoaringBitmap {
        bitmap(0..self.rows())
    }

    /// The top-level column that has this field id.
    pub fn root_with_id(&self, id: i64) -> Option<usize> {
        self.fields.iter().position(|field| field_id(field) == Some(id))
    }

    /// The positions of a top-level column's leaves among all the file's leaves.
    pub fn leaves_of(&self, root: usize) -> Range<usize> {
        let start = self.fields[..root].iter().map(|field| leaf_count(field)).sum();
        start..start + leaf_count(&self.fields[root])
    }
}

pub(crate) fn bitmap(rows: Range<u32>) -> RoaringBitmap {
    let mut bitmap = RoaringBitmap::new();
    bitmap.insert_range(rows);
    bitmap
}

pub(crate) fn field_id(field: &Field) -> Option<i64> {
    field.metadata().get(PARQUET_FIELD_ID_META_KEY)?.parse().ok()
}

/// The fields inside a nested one. A map has two: its keys and its values.
pub(crate) fn children(field: &Field) -> &[FieldRef] {
    match field.data_type() {
        DataType::Struct(fields) => fields,
        DataType::List(element) => std::slice::from_ref(element),
        DataType::Map(entries, _) => children(entries),
        _ => &[],
    }
}

pub(crate) fn leaf_count(field: &Field) -> usize {
    if field.data_type().is_nested() { children(field).iter().map(|child| leaf_count(child)).sum() } else { 1 }
}

fn describe(metadata: ParquetMetaData) -> Result<(ParquetMetaData, SchemaDescriptor, Fields, Vec<Range<u32>>)> {
    let descriptor =
        SchemaDescriptor::new(without_intervals(&metadata.file_metadata().schema_descr().root_schema_ptr())?);
    let plain = parquet_to_arrow_schema(&descriptor, None)?.fields;
    if plain.len() != descriptor.root_schema().get_fields().len()
        || plain.iter().map(|field| leaf_count(field)).sum::<usize>() != descriptor.num_columns()
    {
        return Err(Error::damaged("its schema has a group with no columns"));
    }
    let mut leaves = descriptor.columns().iter();
    let fields = plain.iter().map(|field| as_decoded(field, &mut leaves)).collect();
    let mut row_groups: Vec<Range<u32>> = Vec::new();
    for group in metadata.row_groups() {
        let start = row_groups.last().map_or(0, |rows| rows.end);
        let end = u32::try_from(group.num_rows()).ok().and_then(|rows| start.checked_add(rows));
        row_groups.push(start..end.ok_or_else(|| Error::damaged("it claims over 4 billion rows"))?);
    }
    Ok((metadata, descriptor, fields, row_groups))
}

fn without_intervals(node: &TypePtr) -> Result<TypePtr> {
    Ok(match node.as_ref() {
        Node::GroupType { basic_info, fields } => {
            let fields = fields.iter().map(without_intervals).collect::<Result<_>>()?;
            Arc::new(Node::GroupType { basic_info: basic_info.clone(), fields })
        }
        Node::PrimitiveType { basic_info: info, .. } if info.converted_type() == ConvertedType::INTERVAL => {
            let bytes = Node::primitive_type_builder(info.name(), Physical::FIXED_LEN_BYTE_ARRAY).with_length(12);
            Arc::new(bytes.with_repetition(info.repetition()).with_id(info.has_id().then(|| info.id())).build()?)
        }
        Node::PrimitiveType { .. } => node.clone(),
    })
}

/// Asks for text as views, which saves copying it, and for INT96 in microseconds, which reach the year 9999.
fn as_decoded(field: &Field, leaves: &mut std::slice::Iter<ColumnDescPtr>) -> FieldRef {
    let data_type = match field.data_type() {
        DataType::Struct(fields) => DataType::Struct(fields.iter().map(|field| as_decoded(field, leaves)).collect()),
        DataType::List(element) => DataType::List(as_decoded(element, leaves)),
        DataType::Map(entries, sorted) => DataType::Map(as_decoded(entries, leaves), *sorted),
        leaf => match (leaf, leaves.next().map(|column| column.physical_type())) {
            (DataType::Utf8, _) => DataType::Utf8View,
            (_, Some(Physical::INT96)) => DataType::Timestamp(TimeUnit::Microsecond, None),
            _ => leaf.clone(),
        },
    };
    Arc::new(field.clone().with_data_type(data_type))
}
