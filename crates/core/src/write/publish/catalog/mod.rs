//! Writes an edition's catalog into an empty database. Only the tables and columns of the specification are carried
//! over, row by row, so whatever else the source holds stays behind. A format before 1.0 becomes 1.0.

mod definitions;
mod files;

use std::collections::BTreeMap;

use super::{Edition, Listing};
use crate::catalog::sqlite::Sqlite;
use crate::catalog::{Cell, Database, Lifetime, Writable, quoted};
use crate::write::creation::{CREATED_BY, FORMAT_VERSION, create_tables};
use crate::write::options::is_option;
use crate::write::record::insert;
use crate::{Column, Result};

const ROWS_AT_ONCE: usize = 250_000;

pub(super) struct Transcript<'a> {
    pub edition: &'a Edition,
    pub new: Sqlite,
    columns: BTreeMap<String, Vec<Column>>,
    /// File ids are multiplied by this, which leaves room for a file's parts and keeps every order.
    stride: i64,
}

/// A row on its way to the new catalog.
#[derive(Clone)]
struct Record<'a> {
    columns: &'a [Column],
    cells: Vec<Cell>,
}

impl Record<'_> {
    fn get(&self, name: &str) -> Option<&Cell> {
        self.cells.get(self.columns.iter().position(|column| column.name == name)?)
    }

    fn integer(&self, name: &str) -> Option<i64> {
        if let Cell::Integer(value) = self.get(name)? { Some(*value) } else { None }
    }

    /// An id that is NULL matches none.
    fn id(&self, name: &str) -> i64 {
        self.integer(name).unwrap_or(-1)
    }

    fn text(&self, name: &str) -> &str {
        if let Some(Cell::Text(text)) = self.get(name) { text } else { "" }
    }

    fn lifetime(&self) -> Lifetime {
        Lifetime { begin: self.integer("begin_snapshot").unwrap_or(i64::MAX), end: self.integer("end_snapshot") }
    }

    fn set(&mut self, name: &str, value: impl Into<Cell>) {
        if let Some(at) = self.columns.iter().position(|column| column.name == name) {
            self.cells[at] = value.into();
        }
    }
}

pub(super) async fn write(edition: &Edition, data_path: &str, listings: &[Listing]) -> Result<Vec<u8>> {
    let (old, new) = (edition.catalog(), Sqlite::roomy()?);
    create_tables(&new).await?;
    let is_newer = old.format_version() > FORMAT_VERSION;
    if is_newer {
        add_newer_columns(&new, old.own_tables()).await?;
    }
    let parts = listings.iter().flat_map(|listing| &listing.files).map(Vec::len);
    let stride = parts.max().unwrap_or(1).max(1) as i64;
    let transcript = Transcript { edition, columns: new.tables().await?, new, stride };

    transcript.new.execute("BEGIN").await?;
    let version = if is_newer { old.format_version() } else { FORMAT_VERSION };
    let settings = [("version", version), ("created_by", CREATED_BY), ("data_path", data_path), ("encrypted", "false")];
    let settings = settings.map(|(key, value)| vec![key.into(), value.into()]);
    insert(&transcript.new, "metadata", "key, value", &settings).await?;
    let schemas = transcript.definitions(listings).await?;
    let is_published = |row: &mut Record| {
        let id = row.id("scope_id");
        is_option(row.text("key"))
            && (row.text("scope").is_empty() || schemas.contains(&id) || edition.entries.contains_key(&id))
    };
    transcript.copy("metadata", is_published).await?;
    transcript.snapshots(&schemas).await?;
    transcript.files(listings).await?;
    for (source, listing) in edition.tables.iter().zip(listings) {
        transcript.inlined_rows(source).await?;
        transcript.inlined_deletes(source, listing).await?;
    }
    transcript.new.execute("COMMIT").await?;
    transcript.new.to_bytes()
}

/// What format 1.1 adds, as the source has it.
async fn add_newer_columns(new: &Sqlite, old: &BTreeMap<String, Vec<Column>>) -> Result<()> {
    const TABLE: &str = "ducklake_view_column_tag";
    const COLUMNS: [&str; 4] = ["row_group_count", "min_is_exact", "max_is_exact", "parent_schema_id"];
    let declared = |column: &Column| format!("{} {}", quoted(&column.name), column.ty);
    for table in new.tables().await?.keys() {
        for column in old.get(table).into_iter().flatten().filter(|column| COLUMNS.contains(&column.name.as_str())) {
            new.execute(&format!("ALTER TABLE {table} ADD COLUMN {}", declared(column))).await?;
        }
    }
    if let Some(columns) = old.get(TABLE) {
        new.execute(&format!("CREATE TABLE {TABLE} ({})", columns.iter().map(declared).collect::<Vec<_>>().join(", ")))
            .await?;
    }
    Ok(())
}

impl Transcript<'_> {
    pub fn file_id(&self, old: i64, part: usize) -> i64 {
        old.saturating_mul(self.stride).saturating_add(part as i64)
    }

    /// Carries over the rows of `ducklake_<table>` that `keep` accepts, as it leaves them.
    async fn copy(&self, table: &str, mut keep: impl FnMut(&mut Record) -> bool) -> Result<()> {
        self.copy_each(table, table, |mut row, kept| kept.extend(keep(&mut row).then_some(row.cells))).await
    }

    /// `visit` makes any number of rows of each. A column that the source lacks is NULL.
    async fn copy_each(&self, from: &str, to: &str, mut visit: impl FnMut(Record, &mut Vec<Vec<Cell>>)) -> Result<()> {
        let (old, from) = (self.edition.catalog(), format!("ducklake_{from}"));
        let (Some(present), Some(columns)) = (old.own_tables().get(&from), self.columns.get(&format!("ducklake_{to}")))
        else {
            return Ok(());
        };
        let list = |name: &dyn Fn(&Column) -> String| columns.iter().map(name).collect::<Vec<_>>().join(", ");
        let is_present = |column: &Column| present.iter().any(|other| other.name == column.name);
        let selected = list(&|column| if is_present(column) { quoted(&column.name) } else { "NULL".into() });
        for offset in (0..).step_by(ROWS_AT_ONCE) {
            let rows =
                old.query(&format!("SELECT {selected} FROM {from} LIMIT {ROWS_AT_ONCE} OFFSET {offset}")).await?;
            let (is_last, mut kept) = (rows.len() < ROWS_AT_ONCE, Vec::new());
            rows.into_iter().for_each(|row| visit(Record { columns, cells: row.0.collect() }, &mut kept));
            insert(&self.new, to, &list(&|column| quoted(&column.name)), &kept).await?;
            if is_last {
                break;
            }
        }
        Ok(())
    }
}
