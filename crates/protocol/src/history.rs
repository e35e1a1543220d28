//! Diffs, the history of a row, and the picture of a lake's history.

use serde::{Deserialize, Serialize};

use crate::Snapshot;

/// Two snapshots of a table.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Comparison {
    /// Its name at either.
    pub table: String,
    /// A version or a time. `None` is the kept snapshot before `to`.
    pub from: Option<String>,
    pub to: i64,
    /// The columns by which rows match. With none, they match by row id.
    pub keys: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DiffSummary {
    /// The version that it starts from.
    pub from: i64,
    /// Rows changed, removed and added, which is the order that they come in.
    pub counts: Vec<u64>,
    /// The columns that changed, each with its number of rows.
    pub columns: Vec<(String, u64)>,
    /// In words.
    pub schema_changes: Vec<String>,
    /// Whether the table was dropped and created again, so that without keys its rows match by all their values.
    pub is_replaced: bool,
}

/// A row of a diff has two more cells than there are columns. The first has a letter for each column: one of these,
/// or a space. The second is the row's id in the table at `to`, if it has or had one there.
pub mod mark {
    pub const OLD: u8 = b'o';
    pub const NEW: u8 = b'n';
    /// The row or the column does not exist on this side.
    pub const VOID: u8 = b'v';
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RowHistory {
    /// Newest first.
    pub versions: Vec<RowVersion>,
    /// Whether older ones were left out.
    pub is_cut: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RowVersion {
    /// `added`, `changed` or `removed`.
    pub change: String,
    /// The first kept snapshot that shows it.
    pub snapshot: Snapshot,
    /// What the table was called there.
    pub table: String,
    /// Whether that is the commit that made it. If not, it may have been one that has expired.
    pub is_exact: bool,
    /// Each column's name, its old value if that changed, and its value. NULL is `None`.
    pub cells: Vec<(String, Vec<Option<String>>)>,
}

/// A lake's whole history, as lists of numbers.
#[derive(Clone, Debug, Serialize)]
pub struct Activity {
    /// By position.
    pub versions: Vec<i64>,
    /// By position, in milliseconds since 1970.
    pub times: Vec<i64>,
    pub lanes: Vec<Lane>,
}

/// The lists have an item for each snapshot that changed the table.
#[derive(Clone, Debug, Serialize)]
pub struct Lane {
    /// As [`crate::Table::key`].
    pub key: i64,
    pub name: String,
    pub positions: Vec<i64>,
    /// Rows, or -1 for some whose number the catalog does not hold.
    pub added: Vec<i64>,
    pub removed: Vec<i64>,
    /// 1 for a change of definition, plus 2 for maintenance.
    pub marks: Vec<i64>,
}
