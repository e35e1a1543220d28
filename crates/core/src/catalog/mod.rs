//! The catalog's tables, one module for each noun of the specification.
//!
//! Every format version is read as it is: a column or a table that an older one lacks reads as NULL or as empty.

mod arrangement;
mod changes;
mod columns;
mod database;
pub mod duckdb;
mod entries;
mod file;
mod files;
mod inlined;
mod macros;
mod mappings;
mod outline;
pub mod pieces;
mod relocation;
mod snapshots;
pub mod sqlite;
#[cfg(not(target_arch = "wasm32"))]
pub mod sqlite_file;
mod statistics;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use arrangement::{PartitionKey, Partitioning, SortKey};
pub use changes::{Change, Subject};
pub(crate) use columns::MAX_FIELDS;
pub use database::{Cell, Database, Origin, Row, Writable};
pub(crate) use database::{cells, damaged};
pub use entries::{Entry, Name, Schema, Table, View};
pub use file::CatalogFile;
pub(crate) use files::extend_path;
pub use files::{DataFile, DeleteFile, StoredFile};
pub(crate) use inlined::{InlinedRow, Store, stored_value};
pub use macros::{Macro, Parameter};
pub(crate) use mappings::NameMapping;
pub(crate) use outline::{Among, FileGroup, Zone};
pub use relocation::{ListedFile, Relocation};
pub use snapshots::{At, Snapshot};
pub(crate) use snapshots::{parse_time, time_text};
pub(crate) use statistics::{FileStatistics, PartitionValue};

use crate::{Column, Error, Result};

const VERSIONS: [&str; 9] = ["0.1", "0.2", "0.3-dev1", "0.3", "0.4-dev1", "0.4", "1.0", "1.1-dev1", "1.1"];

/// Without these a file is no lake, and could pass for an empty one.
const REQUIRED_TABLES: [&str; 7] =
    ["snapshot", "snapshot_changes", "schema", "table", "column", "data_file", "delete_file"];

pub struct Catalog {
    tables: Tables,
    options: Vec<Setting>,
    entries: entries::Entries,
    outline: Option<outline::Outline>,
}

/// A row of `ducklake_metadata`.
#[derive(Clone, Debug)]
pub struct Setting {
    pub key: String,
    pub value: String,
    /// `schema` or `table`, and its id.
    pub scope: Option<(String, i64)>,
}

/// The snapshots in which a row of the catalog is visible.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lifetime {
    pub begin: i64,
    pub end: Option<i64>,
}

impl Lifetime {
    pub fn holds(self, version: i64) -> bool {
        self.begin <= version && self.end.is_none_or(|end| version < end)
    }

    fn read(row: &mut Row) -> Result<Self> {
        Ok(Self { begin: row.integer()?, end: row.optional_integer()? })
    }
}

/// The database, and which tables and columns it has.
struct Tables {
    database: Arc<dyn Database>,
    columns: BTreeMap<String, Vec<Column>>,
}

impl Tables {
    fn columns_of(&self, table: &str) -> Option<&[Column]> {
        self.columns.get(&format!("ducklake_{table}")).map(Vec::as_slice)
    }

    /// Reads `columns`, a list with commas, from `ducklake_<table>`. A column or a table marked `?` may be absent.
    async fn select(&self, table: &str, columns: &str, clauses: &str) -> Result<Vec<Row>> {
        let name = table.trim_end_matches('?');
        let Some(present) = self.columns_of(name) else {
            let missing =
                || database::damaged(format_args!("the table ducklake_{name} is missing, or is not a plain table"));
            return if table.ends_with('?') { Ok(Vec::new()) } else { Err(missing()) };
        };
        let list = columns.split(", ").map(|column| match column.trim_end_matches('?') {
            wanted if present.iter().any(|other| other.name == wanted) => Ok(quoted(wanted)),
            _ if column.ends_with('?') => Ok("NULL".to_owned()),
            _ => Err(database::damaged(format_args!("ducklake_{name} has no column {column}"))),
        });
        let list = list.collect::<Result<Vec<_>>>()?.join(", ");
        self.database.query(&format!("SELECT {list} FROM ducklake_{name} {clauses}")).await
    }
}

pub(crate) fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

/// Makes something of each row.
pub(crate) fn each<T, C: FromIterator<T>>(rows: Vec<Row>, mut read: impl FnMut(&mut Row) -> Result<T>) -> Result<C> {
    rows.into_iter().map(|mut row| read(&mut row)).collect()
}

impl Catalog {
    pub async fn open(database: Arc<dyn Database>) -> Result<Self> {
        let tables = Tables { columns: database.tables().await?, database };
        if tables.columns_of("metadata").is_none() {
            return Err(Error::invalid("this database is not a DuckLake catalog: it has no table ducklake_metadata")
                .hint("Give the file that DuckDB attached with ATTACH 'ducklake:sqlite:…'."));
        }
        let options: Vec<Setting> =
            each(tables.select("metadata", "key, value, scope?, scope_id?", "").await?, |row| {
                let (key, value) = (row.text()?, row.optional_text().unwrap_or_default());
                Ok(Setting { key, value, scope: row.optional_text().zip(row.optional_integer()?) })
            })?;
        let version = global(&options, "version").unwrap_or("(none)");
        if !VERSIONS.contains(&version) {
            return Err(Error::unsupported(format!(
                "DuckLake format version {version} is unknown: lakeglass reads 0.1 to 1.1"
            ))
            .hint("Use a newer lakeglass, or have DuckDB create the lake with DUCKLAKE_VERSION '1.0'."));
        }
        for table in REQUIRED_TABLES {
            tables.select(table, "any?", "LIMIT 0").await?;
        }
        let database = tables.database.as_ref();
        let outline = if database.is_outlined() { Some(outline::Outline::load(database).await?) } else { None };
        Ok(Self { entries: entries::Entries::load(&tables).await?, tables, options, outline })
    }

    pub fn options(&self) -> &[Setting] {
        &self.options
    }

    /// The value that holds for a table: its own, else its schema's, else the lake's.
    pub fn option(&self, key: &str, table: Option<&Table>) -> Option<&str> {
        table.and_then(|table| self.own_option(key, table)).or_else(|| global(&self.options, key))
    }

    pub(crate) fn own_option(&self, key: &str, table: &Table) -> Option<&str> {
        let scoped = |kind: &str, id: i64| {
            let is_meant = |option: &&Setting| option.scope.as_ref().is_some_and(|own| own.0 == kind && own.1 == id);
            self.options.iter().filter(is_meant).find(|option| option.key == key).map(|option| option.value.as_str())
        };
        scoped("table", table.id).or_else(|| scoped("schema", table.schema_id))
    }

    pub(crate) async fn query(&self, sql: &str) -> Result<Vec<Row>> {
        self.tables.database.query(sql).await
    }

    pub(crate) fn database(&self) -> &dyn Database {
        self.tables.database.as_ref()
    }

    pub fn format_version(&self) -> &str {
        global(&self.options, "version").unwrap_or_default()
    }

    pub fn data_path(&self) -> &str {
        global(&self.options, "data_path").unwrap_or_default()
    }

    /// The catalog's own tables, each with its columns.
    pub fn own_tables(&self) -> &BTreeMap<String, Vec<Column>> {
        &self.tables.columns
    }

    pub async fn own_rows(&self, table: &str) -> Result<Vec<Row>> {
        let columns =
            self.tables.columns.get(table).ok_or_else(|| database::damaged(format_args!("{table} is missing")))?;
        let list: Vec<_> = columns.iter().map(|column| quoted(&column.name)).collect();
        self.tables.database.query(&format!("SELECT {} FROM {}", list.join(", "), quoted(table))).await
    }
}

fn global<'a>(options: &'a [Setting], key: &str) -> Option<&'a str> {
    options.iter().find(|option| option.key == key && option.scope.is_none()).map(|option| option.value.as_str())
}
