//! Encodes one column of one row group, in pages small enough to be worth fetching one at a time.

use std::collections::HashSet;
use std::sync::Arc;

use arrow_array::{Array, ArrayRef};
use arrow_schema::Schema;
use parquet::arrow::arrow_writer::{ArrowColumnChunk, ArrowRowGroupWriterFactory, compute_leaves};
use parquet::basic::{Compression, Encoding, Type as Physical};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::{SchemaDescriptor, Type as Node, TypePtr};

use super::stored::{leaf_arrays, needs_text, schema_node, stored_array, stored_field};
use crate::value::raw_values;
use crate::write::statistics::Statistics;
use crate::{Column, Result, Type};

/// One page of every column takes about this much before compression, however many columns there are.
const ROW_OF_PAGES_BYTES: usize = 384 << 10;
const SAMPLE_ROWS: usize = 4096;

#[derive(Clone, Copy)]
pub(super) struct Paging {
    compression: Compression,
    page_bytes: usize,
}

impl Paging {
    pub fn new(compression: Compression, leaves: usize) -> Self {
        Self { compression, page_bytes: (ROW_OF_PAGES_BYTES / leaves.max(1)).clamp(4 << 10, 64 << 10) }
    }
}

pub(super) struct Encoded {
    pub node: TypePtr,
    /// One for each leaf.
    pub chunks: Vec<ArrowColumnChunk>,
    pub statistics: Vec<Statistics>,
}

pub(super) fn root_of(nodes: Vec<TypePtr>) -> Result<TypePtr> {
    Ok(Arc::new(Node::group_type_builder("ducklake").with_fields(nodes).build()?))
}

pub(super) fn encode(column: &Column, arrays: &[ArrayRef], paging: Paging) -> Result<Encoded> {
    let as_text = arrays.iter().any(|array| needs_text(column, array));
    let field = stored_field(column, &column.name, as_text);
    let arrays = arrays.iter().map(|array| stored_array(array, column, as_text)).collect::<Result<Vec<_>>>()?;
    let node = schema_node(&field, column)?;
    let root = root_of(vec![node.clone()])?;
    let samples = arrays.iter().max_by_key(|array| array.len()).map(leaf_arrays).unwrap_or_default();

    let mut properties = WriterProperties::builder()
        .set_compression(paging.compression)
        .set_write_batch_size((paging.page_bytes / 32).next_power_of_two().min(1024))
        .set_data_page_size_limit(paging.page_bytes)
        .set_dictionary_page_size_limit(paging.page_bytes);
    for (leaf, sample) in SchemaDescriptor::new(root.clone()).columns().iter().zip(&samples) {
        let (path, has_dictionary) = (leaf.path(), repeats(sample));
        properties = properties.set_column_dictionary_enabled(path.clone(), has_dictionary);
        if matches!(leaf.physical_type(), Physical::INT32 | Physical::INT64) {
            properties = properties.set_column_encoding(path.clone(), Encoding::DELTA_BINARY_PACKED);
            // A key in order takes next to no room, but a lookup reads every column for all the rows of the key's page.
            if !has_dictionary {
                properties = properties.set_column_data_page_row_count_limit(path.clone(), paging.page_bytes / 8);
            }
        }
    }
    let file = SerializedFileWriter::new(std::io::sink(), root, Arc::new(properties.build()))?;
    let factory = ArrowRowGroupWriterFactory::try_new(&file, Arc::new(Schema::new(vec![field.clone()])))?;
    let mut writers = factory.create_column_writers(0)?;
    for array in &arrays {
        for (writer, leaf) in writers.iter_mut().zip(compute_leaves(&field, array)?) {
            writer.write(&leaf)?;
        }
    }

    let (mut chunks, mut statistics) = (Vec::new(), Vec::new());
    for ((writer, leaf), sample) in writers.into_iter().zip(column.leaves()).zip(&samples) {
        let mut chunk = writer.close()?;
        let metadata = &mut chunk.close_mut().metadata;
        let own = Statistics::of_chunk(leaf, metadata, &Type::of_arrow(sample.data_type())?);
        // DuckDB would take the other values' bounds to cover the NaN, and the bounds of text for those of its value.
        if own.has_nan == Some(true) || as_text {
            *metadata = metadata.clone().into_builder().clear_statistics().build()?;
        }
        statistics.push(own);
        chunks.push(chunk);
    }
    Ok(Encoded { node, chunks, statistics })
}

/// Whether a dictionary is likely to pay. Every reader of any page must fetch it, and building it takes time.
fn repeats(array: &ArrayRef) -> bool {
    let Some(value) = raw_values(array) else { return false };
    let rows: Vec<usize> = (0..array.len().min(SAMPLE_ROWS)).filter(|row| array.is_valid(*row)).collect();
    let distinct: HashSet<&[u8]> = rows.iter().map(|row| value(*row)).collect();
    // Values that come in runs and never again are a key in order, and there will be many more of them.
    let runs = rows.chunk_by(|a, b| value(*a) == value(*b)).count();
    distinct.len() * 2 < rows.len() && (runs > distinct.len() || runs < 16)
}
