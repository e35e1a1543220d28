//! Puts encoded row groups together as a Parquet file, and hands over its bytes as they come.

use std::sync::Arc;

use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::TypePtr;

use super::encode::{Encoded, root_of};
use crate::write::creation::CREATED_BY;
use crate::{Error, Result};

pub(super) struct ParquetWriter {
    writer: SerializedFileWriter<Vec<u8>>,
    nodes: Vec<TypePtr>,
}

impl ParquetWriter {
    /// For row groups with the schema of this one.
    pub fn new(group: &[Encoded]) -> Result<Self> {
        let nodes: Vec<_> = group.iter().map(|column| column.node.clone()).collect();
        let properties = Arc::new(WriterProperties::builder().set_created_by(CREATED_BY.into()).build());
        Ok(Self { writer: SerializedFileWriter::new(Vec::new(), root_of(nodes.clone())?, properties)?, nodes })
    }

    pub fn takes(&self, group: &[Encoded]) -> bool {
        self.nodes.iter().eq(group.iter().map(|column| &column.node))
    }

    pub fn groups(&self) -> usize {
        self.writer.flushed_row_groups().len()
    }

    /// Gives the next bytes of the file.
    pub fn push(&mut self, group: Vec<Encoded>) -> Result<Vec<u8>> {
        let chunks: Vec<_> = group.into_iter().flat_map(|column| column.chunks).collect();
        let size: u64 = chunks.iter().map(|chunk| chunk.close().bytes_written).sum();
        self.writer.inner_mut().reserve(size as usize + (16 << 10));
        let mut writer = self.writer.next_row_group()?;
        chunks.into_iter().try_for_each(|chunk| chunk.append_to_row_group(&mut writer))?;
        writer.close()?;
        Ok(std::mem::take(self.writer.inner_mut()))
    }

    /// Gives the last bytes, and the size of the footer.
    pub fn finish(self) -> Result<(Vec<u8>, u64)> {
        let bytes = self.writer.into_inner()?;
        match bytes.last_chunk() {
            Some(&[a, b, c, d, _, _, _, _]) => Ok((bytes, u32::from_le_bytes([a, b, c, d]).into())),
            None => Err(Error::damaged("a Parquet file came out with no footer")),
        }
    }
}
