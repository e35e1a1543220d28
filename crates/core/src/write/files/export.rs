//! A Parquet file that is no part of a lake, with the same labels and pages as a lake's own.

use arrow_array::{ArrayRef, RecordBatch};
use parquet::basic::Compression;

use super::encode::{Encoded, Paging, encode};
use super::parquet_writer::ParquetWriter;
use super::stored::needs_text;
use crate::export::Encoder;
use crate::write::options::codec;
use crate::{Column, Error, Result, Type, distinct_names};

const GROUP_ROWS: usize = 122_880;
const GROUP_BYTES: usize = 128 << 20;

pub struct Parquet {
    columns: Vec<Column>,
    paging: Paging,
    writer: ParquetWriter,
    /// The next row group.
    batches: Vec<RecordBatch>,
    rows: usize,
    bytes: usize,
}

impl Parquet {
    pub fn new(columns: &[Column], compression: &str) -> Result<Self> {
        let compression = codec(compression, Compression::ZSTD(Default::default())).ok_or_else(|| {
            Error::invalid(format!("{compression} is not a codec"))
                .hint("Choose snappy, zstd, gzip, brotli, lz4 or uncompressed.")
        })?;
        let as_held = |leaf: &Type| if *leaf == Type::Variant { Type::Json } else { leaf.clone() };
        let names = distinct_names(columns.iter().map(|column| column.name.as_str()));
        let columns: Vec<Column> = names
            .into_iter()
            .zip(columns)
            .map(|(name, column)| Column::new(name, column.ty.with_leaves(&as_held)))
            .collect();
        let paging = Paging::new(compression, columns.iter().map(|column| column.leaves().len()).sum());
        let empty = columns.iter().map(|column| encode(column, &[], paging)).collect::<Result<Vec<_>>>()?;
        Ok(Self { columns, paging, writer: ParquetWriter::new(&empty)?, batches: Vec::new(), rows: 0, bytes: 0 })
    }

    fn flush(&mut self) -> Result<Vec<u8>> {
        let (batches, rows) = (std::mem::take(&mut self.batches), std::mem::take(&mut self.rows));
        self.bytes = 0;
        if rows == 0 {
            return Ok(Vec::new());
        }
        let column = |(at, column): (usize, &Column)| {
            let arrays: Vec<ArrayRef> = batches.iter().map(|batch| batch.column(at).clone()).collect();
            encode(column, &arrays, self.paging)
        };
        self.writer.push(self.columns.iter().enumerate().map(column).collect::<Result<Vec<Encoded>>>()?)
    }
}

impl Encoder for Parquet {
    fn push(&mut self, batch: &RecordBatch) -> Result<Vec<u8>> {
        if let Some((column, _)) =
            self.columns.iter().zip(batch.columns()).find(|(column, array)| needs_text(column, array))
        {
            return Err(Error::unsupported(format!(
                "Parquet cannot hold every {} of {} exactly",
                column.ty, column.name
            ))
            .hint("Cast the column to VARCHAR."));
        }
        self.rows += batch.num_rows();
        self.bytes += batch.get_array_memory_size();
        self.batches.push(batch.clone());
        if self.rows < GROUP_ROWS && self.bytes < GROUP_BYTES { Ok(Vec::new()) } else { self.flush() }
    }

    fn finish(mut self: Box<Self>) -> Result<Vec<u8>> {
        Ok([self.flush()?, self.writer.finish()?.0].concat())
    }
}
