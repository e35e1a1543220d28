//! Rows for a program: all of them, a batch at a time, with whole and typed values.

use serde::{Deserialize, Serialize};

use crate::Contents;

/// Answered by progress alone. The worker sends each message only once the last has been taken:
///
/// 1. `{columns, arrow}`: the [`crate::Column`]s, under distinct names, and with `arrow` the IPC schema message.
/// 2. `{length, data}` for each batch: an IPC message, or else an array of JavaScript values for each column.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    pub contents: Contents,
    /// Of a table: which columns, if not all.
    pub columns: Option<Vec<String>>,
    /// How many rows are passed over.
    pub offset: u64,
    /// Where to stop, counted as `offset` is.
    pub end: Option<u64>,
    pub arrow: bool,
}
