//! What a table is like: its columns and its files.

use serde::{Deserialize, Serialize};

use crate::{Filter, View};

/// What the catalog alone knows of a column.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ColumnSummary {
    /// The table's, if the catalog knows.
    pub rows: Option<u64>,
    pub fewest_nulls: u64,
    pub most_nulls: u64,
    /// False if every row is NULL.
    pub has_values: bool,
    pub min: Option<String>,
    pub max: Option<String>,
    /// Otherwise it is a bound, which may not occur.
    pub is_min_exact: bool,
    pub is_max_exact: bool,
    /// In data files, deleted rows included. A lower bound, unless `is_size_complete`.
    pub bytes: u64,
    pub is_size_complete: bool,
}

/// How a column's values are spread over the rows of a view.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Distribution {
    pub rows: u64,
    pub nulls: u64,
    /// A lower bound, unless `is_tallied`.
    pub distinct: u64,
    /// Whether every distinct value could be counted. If not, there are no top values.
    pub is_tallied: bool,
    pub top: Vec<Bar>,
    /// A histogram of numbers or times, without infinities and NaN.
    pub bins: Vec<Bar>,
    /// The least and the greatest value in `bins`.
    pub ends: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bar {
    pub label: String,
    pub rows: u64,
    /// What narrows the view to these rows. Empty if no filter can.
    pub filters: Vec<Filter>,
}

/// Which files to list, and what to say of them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FileListing {
    pub view: View,
    /// The column whose ranges are given.
    pub column: String,
    /// Whether the last query, and not the view's filters, decides what counts as read or skipped.
    pub by_query: bool,
    pub without_skipped: bool,
}

/// A window of a listing, with totals for all of the table's files.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FilePage {
    pub files: Vec<DataFile>,
    /// How many the listing has.
    pub listed: u64,
    pub total: u64,
    pub read: u64,
    pub skipped: u64,
    pub bytes: u64,
    pub largest_bytes: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DataFile {
    pub path: String,
    pub partition: String,
    pub bytes: u64,
    /// As written, before any delete.
    pub rows: u64,
    /// `None` where the catalog alone does not know.
    pub deleted: Option<u64>,
    /// False if the chosen column is NULL throughout.
    pub has_values: bool,
    /// Its lower and upper bound, or nothing.
    pub range: Vec<String>,
    /// Where they lie among those of all files, in thousandths.
    pub span: Vec<u64>,
    pub is_read: bool,
    pub is_skipped: bool,
    /// Why it was not read.
    pub reason: String,
}
