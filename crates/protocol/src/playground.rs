//! What the SQL module does for a playground: a lake whose files the page holds, as it does a local folder's.

use serde::{Deserialize, Serialize};

/// Those that write are given the playground's files, and report them all as progress at each commit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "verb", rename_all = "camelCase")]
pub enum Action {
    /// The files of an empty lake: a `Map`. No lake need be open.
    Create,
    /// The files of a copy of the open lake, where a remote one is its URL and size: a `Map`.
    Copy,
    /// Whether a script would change a lake: `bool`.
    Inspect { text: String },
    /// Runs a script on the lake, whose latest version must be `at`: [`Outcome`]. Its rows, or its error,
    /// are then the answer to [`crate::Request::Sql`] with the same text.
    Write { text: String, at: i64 },
    /// Makes a new table of the file at `path`, and names it after `name`: [`Outcome`].
    Import { path: String, name: String },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    /// The versions that were committed, in order.
    pub commits: Vec<i64>,
    /// How many rows they inserted, updated or deleted.
    pub rows: u64,
    /// The [`crate::Table::id`] of the table that an import made.
    pub table: Option<String>,
    /// How an import read its file, where the user may want to know.
    pub notes: Vec<String>,
}
