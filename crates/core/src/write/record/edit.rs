//! The changes that a transaction is made of, as plain data.

use std::sync::Arc;

use crate::catalog::{Catalog, Cell, Entry, PartitionKey, Setting, SortKey, Table};
use crate::scan::Timeline;
use crate::write::statistics::Statistics;
use crate::{Column, Value};

pub(crate) enum Edit {
    CreateSchema {
        uuid: String,
        name: String,
    },
    DropSchema {
        id: i64,
        name: String,
    },
    /// A table with its columns, or a view. The entry's id means nothing yet.
    Create(Entry, Vec<Column>),
    Rename(Entry, String),
    /// With a table's folder.
    Drop(Entry, String),
    /// On the entry, or on its column with this id.
    Comment(Entry, Option<i64>, Option<String>),
    Option(Setting),
    /// The table is as it was before the edit.
    Table(Arc<Table>, TableEdit),
    /// Edits that together change no row, and what `changes_made` calls them.
    Compaction(Arc<Table>, &'static str, Vec<TableEdit>),
}

pub(crate) enum TableEdit {
    Columns(Vec<Column>),
    Partitioning(Vec<PartitionKey>),
    SortOrder(Vec<SortKey>),
    /// A store for the present columns.
    NewStore,
    Inline(Vec<NewRow>),
    /// By row id, or all.
    EndInlined(Option<Vec<i64>>),
    /// Each a data file's id and a position in it.
    InlineDeletes(Vec<(i64, u32)>),
    /// The inlined rows and deletes that the transaction began with, which are in files now.
    RemoveInlined {
        has_deletes: bool,
    },
    AddFiles(Vec<NewFile>),
    /// Each with its data file's id. It takes the place of any delete file there is.
    AddDeletes(Vec<(i64, NewDeletes)>),
    EndFiles(Vec<i64>),
    /// From every snapshot.
    RemoveFiles(Vec<i64>),
}

pub(crate) struct NewRow {
    /// That of the row which this is a new version of.
    pub row_id: Option<i64>,
    pub values: Vec<Value>,
    pub cells: Vec<Cell>,
}

#[derive(Default)]
pub(crate) struct NewFile {
    /// Below the table's folder, unless it is foreign and absolute.
    pub path: String,
    pub rows: u64,
    pub size: u64,
    pub footer_size: u64,
    pub statistics: Vec<Statistics>,
    pub partition: Option<Partition>,
    pub holds_row_ids: bool,
    /// The first and the last snapshot that its rows are from, if it says so row by row.
    pub versions: Option<(i64, i64)>,
    pub deletes: Option<Box<NewDeletes>>,
    pub foreign: Option<Foreign>,
}

pub(crate) struct NewDeletes {
    /// Its `versions` are when its rows were deleted.
    pub file: NewFile,
    /// What it was written from.
    pub data_file_path: String,
    pub timeline: Timeline,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Partition {
    pub partitioning_id: i64,
    pub values: Vec<Option<String>>,
}

/// Of a file that another program wrote.
pub(crate) struct Foreign {
    pub local_url: Option<String>,
    pub is_relative: bool,
    pub mapping: Vec<MappedField>,
}

/// A row of `ducklake_name_mapping`. Its place in the list is its id.
#[derive(PartialEq)]
pub(crate) struct MappedField {
    pub source_name: String,
    pub column_id: i64,
    pub parent: Option<usize>,
    pub is_partition: bool,
}

impl Edit {
    /// Whether the catalog must be opened again to show this edit.
    pub fn outdates(&self, catalog: &Catalog) -> bool {
        match self {
            Self::Table(table, TableEdit::InlineDeletes(_)) => {
                !catalog.own_tables().contains_key(&format!("ducklake_inlined_delete_{}", table.id))
            }
            Self::Table(_, edit) => matches!(edit.kind(), None | Some("altered_table")),
            Self::Compaction(..) => false,
            _ => true,
        }
    }
}

impl TableEdit {
    /// What `changes_made` calls it.
    pub(super) fn kind(&self) -> Option<&'static str> {
        Some(match self {
            Self::Columns(_) | Self::Partitioning(_) | Self::SortOrder(_) => "altered_table",
            Self::Inline(_) => "inlined_insert",
            Self::AddFiles(_) => "inserted_into_table",
            Self::EndInlined(_) | Self::InlineDeletes(_) => "inlined_delete",
            Self::AddDeletes(_) | Self::EndFiles(_) => "deleted_from_table",
            Self::NewStore | Self::RemoveInlined { .. } | Self::RemoveFiles(_) => return None,
        })
    }

    pub fn deletes(&self) -> bool {
        matches!(self.kind(), Some("inlined_delete" | "deleted_from_table"))
    }
}
