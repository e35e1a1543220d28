//! Turns edits into rows of the catalog, by the same code in the draft and in the real one.
//!
//! Ids are handed out here, in the order of the edits. An edit names what its own transaction created by the id that
//! it had in the draft, which is moved up by however many ids other writers have taken since.

mod columns;
mod edit;
mod entries;
mod files;
mod inlined;
mod purge;
mod totals;

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

pub(super) use edit::{Edit, Foreign, MappedField, NewDeletes, NewFile, NewRow, Partition, TableEdit};
pub(super) use purge::Purge;

use super::Note;
use crate::catalog::{Catalog, Cell, Database, Row, Setting, Table, Writable, cells, damaged, parse_time, time_text};
use crate::{Result, Snapshot};

/// The latest row of `ducklake_snapshot`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Head {
    pub version: i64,
    time: i64,
    schema_version: i64,
    /// For schemas, tables, views, partitionings and sort orders.
    pub next_entry_id: i64,
    /// For data files, delete files and name mappings.
    next_file_id: i64,
}

const HEAD: &str = "snapshot_id, snapshot_time, schema_version, next_catalog_id, next_file_id";
/// Far beyond any lake, and low enough that no sum overflows.
const MAX_ID: i64 = 1 << 60;

impl Head {
    pub async fn read(database: &dyn Database) -> Result<Self> {
        let newest = format!("SELECT {HEAD} FROM ducklake_snapshot ORDER BY snapshot_id DESC LIMIT 1");
        let mut row = database.query(&newest).await?.pop().ok_or_else(|| damaged("it has no snapshot"))?;
        let (version, time) = (counter(&mut row)?, parse_time(&row.text()?).map_err(damaged)?);
        let (schema_version, next_entry_id, next_file_id) =
            (counter(&mut row)?, counter(&mut row)?, counter(&mut row)?);
        Ok(Self { version, time, schema_version, next_entry_id, next_file_id })
    }

    /// Whether a database has this very snapshot, and not another writer's of the same number.
    pub async fn is_in(self, database: &dyn Database) -> Result<bool> {
        let sql = format!("SELECT snapshot_time FROM ducklake_snapshot WHERE snapshot_id = {}", self.version);
        Ok(database.query(&sql).await?.pop().and_then(|mut row| row.optional_text()) == Some(time_text(self.time)))
    }

    /// As much of this snapshot as reading it takes.
    pub fn snapshot_after(self, before: &Snapshot) -> Snapshot {
        let Self { version, time, schema_version, next_file_id, .. } = self;
        let (position, changes) = (before.position + 1, Vec::new());
        Snapshot {
            version,
            position,
            time,
            schema_version,
            next_file_id,
            changes,
            author: None,
            message: None,
            extra_info: None,
        }
    }
}

fn counter(row: &mut Row) -> Result<i64> {
    Some(row.integer()?).filter(|id| (0..MAX_ID).contains(id)).ok_or_else(|| damaged("a counter is out of range"))
}

pub(super) async fn insert(database: &dyn Writable, table: &str, columns: &str, rows: &[Vec<Cell>]) -> Result<()> {
    if let Some(row) = rows.first() {
        let marks = vec!["?"; row.len()].join(", ");
        database.execute_each(&format!("INSERT INTO ducklake_{table} ({columns}) VALUES ({marks})"), rows).await?;
    }
    Ok(())
}

pub(super) struct Recorder {
    database: Arc<dyn Writable>,
    /// Where the transaction began, where this database stands, and the snapshot in the making.
    base: Head,
    head: Head,
    next: Head,
    data_path: String,
    /// In the draft, new files still have the names under which they wait.
    is_draft: bool,
    /// The items of `changes_made`, each with the id that it is about.
    changes: BTreeSet<(i64, String)>,
    /// The tables that have a row in `schema_versions` for this snapshot, and those that have a store for it.
    versioned: HashSet<i64>,
    with_own_store: HashSet<i64>,
}

impl Recorder {
    pub fn for_draft(database: Arc<dyn Writable>, base: Head, catalog: &Catalog, now: i64) -> Self {
        Self { is_draft: true, ..Self::new(database, base, base, catalog, now) }
    }

    pub async fn for_commit(database: Arc<dyn Writable>, base: Head, catalog: &Catalog, now: i64) -> Result<Self> {
        let head = Head::read(database.as_ref()).await?;
        Ok(Self::new(database, base, head, catalog, now))
    }

    fn new(database: Arc<dyn Writable>, base: Head, head: Head, catalog: &Catalog, now: i64) -> Self {
        Self {
            database,
            base,
            head,
            // Time travel needs times in order, whatever the clocks of the writers say.
            next: Head { version: head.version + 1, time: now.max(head.time.saturating_add(1)), ..head },
            data_path: catalog.data_path().to_owned(),
            is_draft: false,
            changes: BTreeSet::new(),
            versioned: HashSet::new(),
            with_own_store: HashSet::new(),
        }
    }

    pub fn has_changes(&self) -> bool {
        !self.changes.is_empty()
    }

    pub fn snapshot(&self, before: &Snapshot) -> Snapshot {
        if self.has_changes() { self.next.snapshot_after(before) } else { before.clone() }
    }

    pub async fn apply(&mut self, edit: &Edit) -> Result<()> {
        match edit {
            Edit::CreateSchema { uuid, name } => self.create_schema(uuid, name).await,
            Edit::DropSchema { id, name } => self.drop_schema(self.entry_id(*id), name).await,
            Edit::Create(entry, columns) => self.create(entry, columns).await,
            Edit::Rename(entry, name) => self.rename(entry, name).await,
            Edit::Drop(entry, folder) => self.drop(entry, folder).await,
            Edit::Comment(entry, column, text) => self.comment(entry, *column, text.as_deref()).await,
            Edit::Option(setting) => self.set_option(setting).await,
            Edit::Table(table, edit) => {
                let table = self.table(table);
                self.edit_table(&table, edit, true).await?;
                // A new table is what it is by the end of its snapshot.
                let is_new = |kind: &&str| *kind == "altered_table" && table.id >= self.head.next_entry_id;
                edit.kind().filter(|kind| !is_new(kind)).into_iter().for_each(|kind| self.note(kind, table.id));
                Ok(())
            }
            Edit::Compaction(table, kind, edits) => {
                let table = self.table(table);
                for edit in edits {
                    self.edit_table(&table, edit, false).await?;
                }
                self.note(kind, table.id);
                Ok(())
            }
        }
    }

    /// Without `is_news`, the edit only moves rows that the table's statistics cover already.
    async fn edit_table(&mut self, table: &Table, edit: &TableEdit, is_news: bool) -> Result<()> {
        match edit {
            TableEdit::Columns(columns) => self.change_columns(table, columns).await,
            TableEdit::Partitioning(keys) => self.partition(table, keys).await,
            TableEdit::SortOrder(keys) => self.sort(table, keys).await,
            TableEdit::NewStore => self.new_layout(table.id, &table.columns, &table.columns).await,
            TableEdit::Inline(rows) => self.inline(table, rows).await,
            TableEdit::EndInlined(row_ids) => self.end_inlined(table, row_ids.as_deref()).await,
            TableEdit::InlineDeletes(deletes) => self.inline_deletes(table, deletes).await,
            TableEdit::RemoveInlined { has_deletes } => self.remove_inlined(table, *has_deletes).await,
            TableEdit::AddFiles(files) => self.add_files(table, files, is_news).await,
            TableEdit::AddDeletes(files) => self.add_deletes(table, files).await,
            TableEdit::EndFiles(ids) => self.end_files(table, ids).await,
            TableEdit::RemoveFiles(ids) => self.purge().files(table.id, &table.folder, ids).await,
        }
    }

    /// Adds the snapshot, if there is anything for it to be of.
    pub async fn finish(mut self, note: &Note) -> Result<Option<Head>> {
        if !self.has_changes() {
            return Ok(None);
        }
        // DuckDB keeps a table's statistics for as long as this number stays the same.
        self.next.next_file_id = self.next.next_file_id.max(self.head.next_file_id + 1);
        let Head { version, time, schema_version, next_entry_id, next_file_id } = self.next;
        self.insert("snapshot", HEAD, &[cells![version, time_text(time), schema_version, next_entry_id, next_file_id]])
            .await?;
        let changes: Vec<&str> = self.changes.iter().map(|change| change.1.as_str()).collect();
        note.record(self.database.as_ref(), version, &changes.join(",")).await?;
        Ok(Some(self.next))
    }

    async fn set_option(&self, Setting { key, value, scope }: &Setting) -> Result<()> {
        let (kind, id) = scope.as_ref().map(|(kind, id)| (kind, self.entry_id(*id))).unzip();
        let same = "key = ? AND coalesce(scope, '') = ? AND coalesce(scope_id, -1) = ?";
        let values = cells![key, kind.map_or("", String::as_str), id.unwrap_or(-1)];
        self.database.execute_each(&format!("DELETE FROM ducklake_metadata WHERE {same}"), &[values]).await?;
        self.insert("metadata", "key, value, scope, scope_id", &[cells![key, value, kind, id]]).await
    }

    fn table(&self, table: &Table) -> Table {
        Table { id: self.entry_id(table.id), ..table.clone() }
    }

    fn entry_id(&self, id: i64) -> i64 {
        if id < self.base.next_entry_id { id } else { id - self.base.next_entry_id + self.head.next_entry_id }
    }

    fn file_id(&self, id: i64) -> i64 {
        if id < self.base.next_file_id { id } else { id - self.base.next_file_id + self.head.next_file_id }
    }

    fn new_entry_id(&mut self) -> i64 {
        self.next.next_entry_id += 1;
        self.next.next_entry_id - 1
    }

    fn new_file_id(&mut self) -> i64 {
        self.next.next_file_id += 1;
        self.next.next_file_id - 1
    }

    /// DuckDB keeps every definition for as long as this number stays the same.
    fn change_schema(&mut self) {
        self.next.schema_version = self.head.schema_version + 1;
    }

    fn note(&mut self, kind: &str, id: i64) {
        self.changes.insert((id, format!("{kind}:{id}")));
    }

    fn purge(&self) -> Purge<'_> {
        Purge { database: self.database.as_ref(), data_path: &self.data_path, now: self.next.time }
    }

    async fn insert(&self, table: &str, columns: &str, rows: &[Vec<Cell>]) -> Result<()> {
        insert(self.database.as_ref(), table, columns, rows).await
    }

    /// Ends the current rows that meet a condition, and counts them.
    async fn end(&self, table: &str, condition: &str) -> Result<u64> {
        let version = self.next.version;
        let sql =
            format!("UPDATE ducklake_{table} SET end_snapshot = {version} WHERE end_snapshot IS NULL AND {condition}");
        self.database.execute(&sql).await
    }

    /// The same, but a row that began in this very snapshot leaves no trace.
    async fn retire(&self, table: &str, condition: &str) -> Result<u64> {
        let version = self.next.version;
        let sql = format!(
            "DELETE FROM ducklake_{table} WHERE begin_snapshot = {version} AND end_snapshot IS NULL AND {condition}"
        );
        Ok(self.database.execute(&sql).await? + self.end(table, condition).await?)
    }
}

/// `(1, 2, 3)`, for `IN`.
fn listed(ids: impl IntoIterator<Item = i64>) -> String {
    format!("({})", ids.into_iter().map(|id| id.to_string()).collect::<Vec<_>>().join(", "))
}
