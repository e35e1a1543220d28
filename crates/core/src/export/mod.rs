//! Rows as a file that is no part of a lake, a batch at a time. Where its bytes go is the caller's affair.
//!
//! Each format is a type of its own, so that a module links only those that it names.

pub mod arrow;
mod csv;
mod json;

use arrow_array::RecordBatch;
pub use csv::{Csv, CsvStyle};
pub use json::Json;

use crate::Result;
pub use crate::write::Parquet;

pub trait Encoder: Send {
    /// Gives the next bytes of the file, if there are any yet.
    fn push(&mut self, batch: &RecordBatch) -> Result<Vec<u8>>;

    /// Gives the last bytes.
    fn finish(self: Box<Self>) -> Result<Vec<u8>>;
}
