//! Rows as a file, with whole and exact values.

use serde::{Deserialize, Serialize};

use crate::View;
use crate::history::Comparison;

/// The rows that a file is made of.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Contents {
    Table(View),
    /// One that only reads runs anew. One that wrote gives the rows that it gave then.
    Query {
        text: String,
        at: i64,
    },
    /// As `lakeglass diff` gives it to programs.
    Diff(Comparison),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FileFormat {
    /// Text that a spreadsheet would run as a formula gets a `'` before it.
    Csv,
    /// An array of objects.
    Json,
    /// Only the SQL module has its writer.
    Parquet,
}
