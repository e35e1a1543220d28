//! The messages between a page and the lakeglass worker.
//!
//! They are plain data: a page that uses them links neither Arrow nor SQLite. Every value in a
//! table crosses as its exact text, so that nothing is rounded to a JavaScript number.

mod download;
pub mod history;
pub mod playground;
pub mod profile;
mod reading;
pub mod spreadsheet;

pub use download::{Contents, FileFormat};
pub use reading::Reading;
use serde::{Deserialize, Serialize};

/// One call to the worker. Each variant names the type of its reply; a failure is a [`Failure`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "op", rename_all = "camelCase")]
pub enum Request {
    /// Opens a lake in place of the open one: [`Lake`]. With a local folder, `lake` is the catalog's
    /// path inside it, or empty to have it found. `data` overrides where the data files are. Progress is [`Opening`].
    Open { lake: String, data: Option<String> },
    /// What has arrived of the open catalog, with which another worker can open the very same lake: a `Uint8Array`.
    Export,
    /// Whether the catalog's host has another version of it by now: `bool`.
    IsReplaced,
    /// The one request that may write. Each action names the type of its reply.
    Playground { action: playground::Action },
    /// Snapshots by position, oldest first: `Vec<`[`Snapshot`]`>`.
    Snapshots { offset: u64, limit: u64 },
    /// The snapshot that a version number or a timestamp means: [`Snapshot`].
    Locate { at: String },
    /// The newest snapshots whose author or message holds a text, in any case: `Vec<`[`Snapshot`]`>`.
    Search { text: String, limit: u64 },
    /// What every snapshot did to every table, without reading a data file: [`history::Activity`].
    Activity,
    /// The net difference between two snapshots of a table: [`history::DiffSummary`].
    Diff { comparison: history::Comparison },
    /// Its rows: [`Page`], with [`history::mark`]s.
    DiffRows { comparison: history::Comparison, offset: u64, limit: u64 },
    /// The id of one of a view's rows: `String`.
    RowId { view: View, offset: u64 },
    /// Each version of a row, of the table that has this name at a version: [`history::RowHistory`].
    RowHistory { table: String, at: i64, id: String },
    /// Everything that exists at a version, without reading a data file: `Vec<`[`Schema`]`>`.
    Schemas { at: i64 },
    /// The exact number of rows in a view: [`Page`] with no rows. Progress reports the count so far.
    Count { view: View },
    /// SQL that gives the rows of a view in the order of a column: `String`.
    Sorting { view: View, column: String, descending: bool },
    /// What the catalog knows of some of a table's columns: `Vec<`[`profile::ColumnSummary`]`>`.
    Summaries { view: View, offset: u64, limit: u64 },
    /// Reads one column of a view: [`profile::Distribution`].
    Distribution { view: View, column: String },
    /// A table's data files: [`profile::FilePage`].
    Files { listing: profile::FileListing, offset: u64, limit: u64 },
    /// Rows of a view: [`Page`]. Progress reports the rows found so far.
    Rows { view: View, offset: u64, limit: u64 },
    /// Rows as a file: a `Blob`. Progress is a [`Page`] that counts the rows written so far.
    Download { contents: Contents, format: FileFormat },
    /// Rows for a program, as progress. There is no reply.
    Read { reading: Reading },
    /// Starts a query in place of the last one, and gives its first `limit` rows: [`Page`].
    /// Progress reports the rows found so far. Of several statements, the last one's rows are given.
    Sql { text: String, at: i64, limit: u64 },
    /// Rows of the last query, which runs on only as far as they need: [`Page`].
    SqlRows { offset: u64, limit: u64 },
}

/// A table at a version, narrowed by filters that must all hold.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct View {
    /// `schema.table` or `table`, with double quotes around a part that holds a dot: [`Table::id`].
    pub table: String,
    pub at: i64,
    pub filters: Vec<Filter>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Filter {
    pub column: String,
    pub op: Operator,
    /// Read as the column's type; ignored by `null` and `notnull`.
    pub value: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Operator {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    /// The value's text begins with the filter's.
    Starts,
    /// The value's text holds the filter's, in any case.
    Contains,
    Null,
    NotNull,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Lake {
    /// Where the catalog was read from.
    pub catalog: String,
    /// Where data files are looked for first.
    pub data: String,
    pub format_version: String,
    /// Tells this version of the catalog from others.
    pub fingerprint: String,
    pub snapshot_count: u64,
    pub latest: Snapshot,
}

/// How much of a catalog has been downloaded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Opening {
    pub bytes: u64,
    /// If the host has said.
    pub total: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Snapshot {
    /// Counted from the oldest kept snapshot. Versions have gaps where snapshots expired; positions do not.
    pub position: u64,
    pub version: i64,
    /// In UTC: `2025-01-31 09:30:00.25+00`.
    pub time: String,
    pub author: Option<String>,
    pub message: Option<String>,
    pub extra_info: Option<String>,
    /// What changed, in words: `Added column tip to trips`.
    pub changes: Vec<String>,
    /// The tables that changed, as [`Table::id`]s.
    pub tables: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Schema {
    pub name: String,
    pub tables: Vec<Table>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Table {
    /// What [`View::table`] and links call it.
    pub id: String,
    /// Stays the same when the table is renamed.
    pub key: i64,
    pub name: String,
    /// A stored query: it has no columns or count here, and only [`Request::Sql`] reads it.
    pub is_view: bool,
    pub comment: Option<String>,
    pub columns: Vec<Column>,
    /// `None` where the catalog alone does not know; [`Request::Count`] does.
    pub rows: Option<u64>,
    /// Why this table cannot be read. The others still can.
    pub failure: Option<Failure>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Column {
    pub name: String,
    /// As DuckDB spells it: `DECIMAL(8,2)`, `STRUCT(a INTEGER)[]`.
    pub type_name: String,
    pub kind: Kind,
    pub comment: Option<String>,
}

/// What a page needs to know of a type, to align its values and to offer filters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Kind {
    Number,
    Text,
    Boolean,
    Time,
    Bytes,
    Nested,
}

pub const MAX_CELL_CHARACTERS: usize = 10_000;

/// A window of rows. As progress, it holds the first rows of the window that the reply will hold.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Page {
    pub columns: Vec<Column>,
    pub offset: u64,
    /// `None` is NULL. Text past [`MAX_CELL_CHARACTERS`] is cut, and ends in `…`.
    pub rows: Vec<Vec<Option<String>>>,
    /// How many rows are known to exist: all of them when `complete`, otherwise a lower bound.
    pub known_rows: u64,
    pub complete: bool,
    pub work: Work,
    /// Where data files were last found, which may not be where [`Lake::data`] expected them.
    pub data: String,
}

/// What a view or a query has cost so far, over all its calls.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Work {
    /// Data files that pruning left.
    pub files_planned: u64,
    pub files_read: u64,
    /// Data files that statistics or partition values ruled out.
    pub files_skipped: u64,
    pub requests: u64,
    pub bytes: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Failure {
    pub kind: FailureKind,
    /// The cause.
    pub message: String,
    /// The way out. It may run over several lines, and hold text to paste.
    pub hint: Option<String>,
    /// The spot in the SQL text.
    pub span: Option<Span>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum FailureKind {
    /// The caller aborted, or a newer query took this one's place.
    Cancelled,
    /// The worker died. The next call starts another.
    Crashed,
    /// A data file is not where the catalog says: opening with `data` set may help.
    DataNotFound,
    /// The open catalog, or a piece of it, is no longer on its host: opening the lake again may help.
    CatalogGone,
    /// The reply would be a large download that was not agreed to.
    LargeDownload,
    /// Only the SQL module can do this. The client passes such calls on, so pages never see it.
    NeedsSqlModule,
    /// The SQL would write, which [`Request::Sql`] never does. None of it was run.
    WouldWrite,
    /// What was asked for does not exist, or does not parse.
    Invalid,
    NotFound,
    Unreachable,
    Damaged,
    Unsupported,
    Other,
}

/// Lines and columns count from 1, columns in characters; the end is exclusive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Span {
    pub line: u64,
    pub column: u64,
    pub end_line: u64,
    pub end_column: u64,
}
