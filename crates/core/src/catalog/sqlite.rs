//! A catalog in an SQLite file, held in memory. The file is not trusted.

use std::collections::BTreeMap;
use std::io::Read;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use async_trait::async_trait;
use rusqlite::config::DbConfig;
use rusqlite::limits::Limit;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, ErrorCode, MAIN_DB};

use super::database::{Cell, Database, Row, Writable, damaged};
use super::pieces::Edition;
use crate::{Column, Error, ErrorKind, Result, Type};

pub const MAGIC: &[u8] = b"SQLite format 3\0";
/// Begins the note that takes the place of a retired catalog. The new path follows.
pub const RETIRED: &str = "This lake's catalog is now ";
pub(super) const HEADER_BYTES: usize = 100;
/// Where the header says which journal the file uses.
const JOURNAL_BYTES: std::ops::Range<usize> = 18..20;
const STEPS_PER_CHECK: i32 = 10_000;

pub struct Sqlite {
    connection: Mutex<Connection>,
    /// How many bytes it may hold by now.
    size: AtomicUsize,
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        let failed = |what: &str, hint: &str| Self::new(ErrorKind::Storage, format!("{what} ({error})")).hint(hint);
        match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseBusy) => {
                Self::new(ErrorKind::Locked, "Another program has kept the catalog locked")
                    .hint("An open transaction in DuckDB locks it. End that transaction, and try again.")
            }
            Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure) => {
                failed("The catalog's disk is full, or has failed", "Make room on it, and try again.")
            }
            Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen | ErrorCode::PermissionDenied) => failed(
                "The catalog cannot be written",
                "Check that it is still in its place, and that you may write to it and to its folder.",
            ),
            _ => damaged(error),
        }
    }
}

pub fn uses_wal(file: &[u8]) -> bool {
    file.starts_with(MAGIC) && file.get(JOURNAL_BYTES) == Some(&[2, 2])
}

/// Whether these are as many bytes as their header says that the file has.
pub(super) fn is_complete(file: &[u8]) -> bool {
    let number = |at: std::ops::Range<usize>| file.get(at).into_iter().flatten().fold(0, |n, b| n << 8 | u64::from(*b));
    let page_bytes = Some(number(16..18)).filter(|size| *size != 1).unwrap_or(1 << 16);
    file.len() as u64 >= page_bytes * number(28..32)
}

pub fn is_wal(file: &[u8]) -> bool {
    file.starts_with(&[0x37, 0x7f, 0x06]) && file.len() > 32
}

/// Says what a file is instead.
pub(super) fn not_sqlite(file: &[u8]) -> Error {
    let expected = "Give the path or URL of the lake's catalog: a file such as catalog.sqlite or metadata.ducklake.";
    let what = match file {
        [] => "the file is empty",
        [b'P', b'A', b'R', b'1', ..] => "this is a Parquet file, not a catalog",
        _ if file.starts_with(RETIRED.as_bytes()) => {
            let place = String::from_utf8_lossy(&file[RETIRED.len()..file.len().min(4096)]);
            return Error::invalid("this catalog was retired by lakeglass convert --move")
                .hint(format!("Open {} instead.", place.lines().next().unwrap_or_default()));
        }
        _ if file.trim_ascii_start().starts_with(b"<") => "this is a web page, not a catalog",
        _ => "this is not an SQLite or DuckDB file",
    };
    Error::invalid(what).hint(expected)
}

/// Makes one of a connection's databases a copy of a file.
pub(super) fn load(connection: &mut Connection, database: &str, file: &[u8]) -> Result<()> {
    let (Some((header, rest)), true) = (file.split_first_chunk::<HEADER_BYTES>(), file.starts_with(MAGIC)) else {
        return Err(if file.starts_with(MAGIC) { damaged("it is cut short") } else { not_sqlite(file) });
    };
    // A file in memory has no log and no pieces, whatever its header says.
    let mut header = *header;
    header[JOURNAL_BYTES].fill(1);
    Edition::unseal(&mut header);
    Ok(connection.deserialize_read_exact(database, header.as_slice().chain(rest), file.len(), false)?)
}

impl Sqlite {
    pub fn from_bytes(file: &[u8]) -> Result<Self> {
        let mut connection = Connection::open_in_memory()?;
        load(&mut connection, "main", file)?;
        Self::new(connection, file.len())
    }

    pub fn empty() -> Result<Self> {
        Self::new(Connection::open_in_memory()?, 0)
    }

    /// An empty database that may be filled with all that another holds.
    #[cfg(not(target_arch = "wasm32"))]
    pub(crate) fn roomy() -> Result<Self> {
        Self::new(Connection::open_in_memory()?, 1 << 30)
    }

    /// Whatever code the file holds, in views or in triggers, is never run.
    pub(super) fn new(connection: Connection, size: usize) -> Result<Self> {
        use DbConfig::*;
        for feature in [
            SQLITE_DBCONFIG_TRUSTED_SCHEMA,
            SQLITE_DBCONFIG_ENABLE_VIEW,
            SQLITE_DBCONFIG_ENABLE_TRIGGER,
            SQLITE_DBCONFIG_DQS_DML,
        ] {
            connection.set_db_config(feature, false)?;
        }
        connection.set_limit(Limit::SQLITE_LIMIT_LENGTH, size.clamp(4 << 20, 1 << 29) as i32)?;
        connection.execute_batch("PRAGMA cell_size_check = ON; PRAGMA temp_store = MEMORY")?;
        Ok(Self { connection: Mutex::new(connection), size: size.into() })
    }

    /// The database as a file.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        Ok(self.connection()?.serialize(MAIN_DB)?.to_vec())
    }

    /// For a file of which only this much has arrived, whatever size it claims.
    pub(super) fn set_size(&self, size: usize) {
        self.size.store(size, Ordering::Relaxed);
    }

    pub(super) fn grow_to(&self, size: usize) {
        self.size.fetch_max(size, Ordering::Relaxed);
    }

    /// No honest file takes more steps, or yields more, than a small multiple of its size.
    pub(super) fn connection(&self) -> Result<MutexGuard<'_, Connection>> {
        let mut connection = self.connection.lock().unwrap_or_else(PoisonError::into_inner);
        let mut checks_left = 100 + self.size.load(Ordering::Relaxed) / STEPS_PER_CHECK as usize * 20;
        let is_spent = move || {
            checks_left = checks_left.saturating_sub(1);
            checks_left == 0
        };
        connection.progress_handler(STEPS_PER_CHECK, Some(is_spent))?;
        Ok(connection)
    }
}

#[async_trait]
impl Writable for Sqlite {
    async fn execute_each(&self, sql: &str, values: &[Vec<Cell>]) -> Result<u64> {
        let cells = values.iter().flatten().map(|cell| 8 + cell.to_sqlite().as_bytes().map_or(0, <[u8]>::len));
        self.grow_to(self.size.load(Ordering::Relaxed).saturating_add(cells.sum::<usize>() + 8 * sql.len()));
        let connection = self.connection()?;
        let (mut statement, mut touched) = (connection.prepare(sql)?, 0);
        for cells in values {
            touched += statement.execute(rusqlite::params_from_iter(cells.iter().map(Cell::to_sqlite)))? as u64;
        }
        Ok(touched)
    }
}

impl Cell {
    fn to_sqlite(&self) -> ValueRef<'_> {
        match self {
            Self::Null => ValueRef::Null,
            Self::Integer(value) => ValueRef::Integer(*value),
            Self::Real(value) => ValueRef::Real(*value),
            Self::Text(text) => ValueRef::Text(text.as_bytes()),
            Self::Blob(bytes) => ValueRef::Blob(bytes),
        }
    }
}

#[async_trait]
impl Database for Sqlite {
    async fn tables(&self) -> Result<BTreeMap<String, Vec<Column>>> {
        tables(self).await
    }

    async fn damage(&self) -> Result<Vec<String>> {
        let lines =
            self.query("PRAGMA integrity_check(20)").await?.into_iter().filter_map(|mut row| row.optional_text());
        Ok(lines.filter(|line| line != "ok").collect())
    }

    async fn query(&self, sql: &str) -> Result<Vec<Row>> {
        self.rows(sql)
    }
}

pub(super) async fn tables(database: &dyn Database) -> Result<BTreeMap<String, Vec<Column>>> {
    // A generated column is code that the file would have us run, so it counts as absent.
    let sql = "SELECT t.name, c.name, upper(c.type) FROM sqlite_master t, pragma_table_xinfo(t.name) c \
                   WHERE t.type = 'table' AND t.rootpage > 0 AND t.name LIKE 'ducklake%' AND c.hidden = 0";
    let mut tables = BTreeMap::<_, Vec<_>>::new();
    for mut row in database.query(sql).await? {
        let (table, name) = (row.text()?, row.text()?);
        let ty = match row.text()?.as_str() {
            "BIGINT" | "INTEGER" => Type::BIGINT,
            "BLOB" => Type::Blob,
            "DOUBLE" | "REAL" => Type::Float64,
            _ => Type::Varchar,
        };
        tables.entry(table).or_default().push(Column::new(name, ty));
    }
    Ok(tables)
}

impl Sqlite {
    pub(super) fn rows(&self, sql: &str) -> Result<Vec<Row>> {
        let connection = self.connection()?;
        let mut bytes_left = self.size.load(Ordering::Relaxed).saturating_mul(8).saturating_add(1 << 16);
        let mut statement = connection.prepare(sql)?;
        let width = statement.column_count();
        let (mut found, mut rows) = (statement.query([])?, Vec::new());
        while let Some(row) = found.next()? {
            let mut cells = Vec::with_capacity(width);
            for i in 0..width {
                let value = row.get_ref(i)?;
                let size = value.as_bytes().map_or(0, <[u8]>::len) + 1;
                bytes_left = bytes_left.checked_sub(size).ok_or_else(|| damaged("it yields more than it holds"))?;
                cells.push(match value {
                    ValueRef::Null => Cell::Null,
                    ValueRef::Integer(value) => Cell::Integer(value),
                    ValueRef::Real(value) => Cell::Real(value),
                    ValueRef::Text(text) => {
                        String::from_utf8(text.into()).map_or_else(|e| Cell::Blob(e.into_bytes()), Cell::Text)
                    }
                    ValueRef::Blob(bytes) => Cell::Blob(bytes.into()),
                });
            }
            rows.push(Row(cells.into_iter()));
        }
        Ok(rows)
    }
}
