//! A text file, gzipped or not, as runs of whole records.

use std::io::Write;
use std::sync::Arc;

use arrow_array::RecordBatch;
use bytes::Bytes;
use flate2::write::MultiGzDecoder;
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};
use lakeglass_core::scan::{LooseFile, Piece};
use lakeglass_core::{Error, Result};

use crate::Progress;
use crate::job::Job;

const BLOCK_BYTES: usize = 2 << 20;
const BLOCKS_AHEAD: usize = 3;
/// This much inflates to 16 MB at most.
const GZIP_STEP_BYTES: usize = 16 << 10;
pub(crate) const MAX_RECORD_BYTES: usize = 64 << 20;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

pub(crate) struct Chunks {
    name: Arc<str>,
    blocks: BoxStream<'static, Result<Bytes>>,
    progress: Progress,
    /// What has been fetched and is not yet in `buffer`.
    block: Bytes,
    gzip: Option<MultiGzDecoder<Vec<u8>>>,
    buffer: Vec<u8>,
    /// The line on which `buffer` starts.
    line: u64,
    has_ended: bool,
}

/// Some of a file, and where in it that is.
pub(crate) struct Chunk<T> {
    pub content: T,
    pub is_last: bool,
    name: Arc<str>,
    line: u64,
}

impl Chunks {
    /// Starts after any byte order mark, with the first megabytes at hand.
    pub async fn open(job: &Job, file: &LooseFile) -> Result<Self> {
        let (name, size, file) = (file.name().into(), file.size(), file.clone());
        let blocks = stream::iter((0..size).step_by(BLOCK_BYTES)).map(move |start| {
            let file = file.clone();
            async move { file.read(start..size.min(start + BLOCK_BYTES as u64)).await }
        });
        let mut blocks = blocks.buffered(BLOCKS_AHEAD).fuse().boxed();
        let block = blocks.try_next().await?.unwrap_or_default();
        let gzip = block.starts_with(&[0x1f, 0x8b]).then(|| MultiGzDecoder::new(Vec::new()));
        let progress = job.progress.clone();
        let mut chunks = Self { name, blocks, progress, block, gzip, buffer: Vec::new(), line: 1, has_ended: false };
        chunks.read_more().await?;
        if chunks.buffer.starts_with(BYTE_ORDER_MARK) {
            chunks.skip(BYTE_ORDER_MARK.len());
        }
        Ok(chunks)
    }

    /// What is at hand, which may end within a record.
    pub fn head(&self) -> Chunk<&[u8]> {
        Chunk { content: &self.buffer, is_last: self.has_ended, name: self.name.clone(), line: self.line }
    }

    pub fn skip(&mut self, bytes: usize) {
        let bytes = bytes.min(self.buffer.len());
        self.line += line_ends(&self.buffer[..bytes]);
        self.buffer.drain(..bytes);
    }

    /// `boundary` gives the end of the last record that is surely whole.
    pub async fn next(&mut self, boundary: impl Fn(&[u8]) -> Option<usize>) -> Result<Option<Chunk<Vec<u8>>>> {
        let end = loop {
            if self.has_ended {
                break self.buffer.len();
            } else if let Some(end) = Some(&self.buffer).filter(|bytes| !bytes.is_empty()).and_then(|b| boundary(b)) {
                break end;
            } else if self.buffer.len() > MAX_RECORD_BYTES {
                return Err(Error::unsupported(format!("{}: a record is over 64 MB", self.head().place(0)))
                    .hint("A quote or a bracket there may never be closed."));
            }
            self.read_more().await?;
        };
        if self.has_ended && self.buffer.is_empty() {
            return Ok(None);
        }
        let rest = self.buffer.split_off(end);
        let content = std::mem::replace(&mut self.buffer, rest);
        let chunk = Chunk { content, is_last: self.has_ended, name: self.name.clone(), line: self.line };
        self.line += line_ends(&chunk.content);
        Ok(Some(chunk))
    }

    /// Adds about a block to the buffer, or all that is left.
    async fn read_more(&mut self) -> Result<()> {
        let name = self.name.clone();
        let broken = |error| Error::damaged(format!("{name} is cut short, or its gzip is damaged: {error}"));
        let enough = self.buffer.len() + BLOCK_BYTES;
        while self.buffer.len() < enough && !self.has_ended {
            let step = if self.gzip.is_some() { GZIP_STEP_BYTES } else { BLOCK_BYTES };
            let bytes = self.block.split_to(step.min(self.block.len()));
            self.progress.add(bytes.len() as u64);
            if self.block.is_empty() {
                self.block = self.blocks.try_next().await?.unwrap_or_default();
                self.has_ended = self.block.is_empty();
            }
            match &mut self.gzip {
                None => self.buffer.extend_from_slice(&bytes),
                Some(gzip) => {
                    gzip.write_all(&bytes).map_err(broken)?;
                    if self.has_ended { gzip.try_finish() } else { gzip.flush() }.map_err(broken)?;
                    self.buffer.append(gzip.get_mut());
                }
            }
        }
        Ok(())
    }
}

impl<T: AsRef<[u8]>> Chunk<T> {
    /// The file and the line of a byte.
    pub fn place(&self, at: usize) -> String {
        format!("{}, line {}", self.name, self.line + line_ends(&self.content.as_ref()[..at]))
    }

    pub fn not_text(&self, at: usize) -> Error {
        Error::invalid(format!("{}: this is not UTF-8 text", self.place(at)))
            .hint("Save the file as UTF-8 (in Excel, \"CSV UTF-8\"), or convert it with iconv.")
    }
}

impl Chunk<Vec<u8>> {
    pub fn into_text(self) -> Result<Chunk<String>> {
        let Self { content, is_last, name, line } = self;
        match String::from_utf8(content) {
            Ok(content) => Ok(Chunk { content, is_last, name, line }),
            Err(error) => {
                let at = error.utf8_error().valid_up_to();
                Err(Self { content: error.into_bytes(), is_last, name, line }.not_text(at))
            }
        }
    }

    /// `decode` makes a batch of the records from an offset on, and moves the offset past them.
    pub fn into_piece(
        self,
        mut decode: impl FnMut(&Chunk<String>, &mut usize) -> Result<RecordBatch> + Send + 'static,
    ) -> Piece {
        let (mut bytes, mut text, mut at) = (Some(self), None, 0);
        let batches = std::iter::from_fn(move || {
            let chunk = bytes.take().map(Self::into_text).or_else(|| text.take().map(Ok))?;
            Some(chunk.and_then(|chunk| {
                let batch = decode(&chunk, &mut at)?;
                text = Some(chunk).filter(|chunk| at < chunk.content.len());
                Ok(batch)
            }))
        });
        Box::new(batches.filter(|batch| !batch.as_ref().is_ok_and(|batch| batch.num_rows() == 0)))
    }
}

fn line_ends(bytes: &[u8]) -> u64 {
    match memchr::memchr_iter(b'\n', bytes).count() {
        0 => memchr::memchr_iter(b'\r', bytes).count() as u64,
        count => count as u64,
    }
}
