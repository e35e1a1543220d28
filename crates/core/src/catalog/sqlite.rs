//! A catalog in an SQLite file, held in memory. The file is not trusted.

use std::collections::BTreeMap;
use std::io::Read;
use std::sync::{Mutex, PoisonError};

use async_trait::async_trait;
use rusqlite::config::DbConfig;
use rusqlite::limits::Limit;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, MAIN_DB};

use super::database::{Cell, Database, Row, damaged};
use crate::{Column, Error, Result, Type};

pub const MAGIC: &[u8] = b"SQLite format 3\0";
/// Where the header says which journal the file uses.
const JOURNAL_BYTES: std::ops::Range<usize> = 18..20;
const STEPS_PER_CHECK: i32 = 10_000;

pub struct Sqlite {
    connection: Mutex<Connection>,
    size: usize,
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        damaged(error)
    }
}

pub fn uses_wal(file: &[u8]) -> bool {
    file.starts_with(MAGIC) && file.get(JOURNAL_BYTES) == Some(&[2, 2])
}

pub fn is_duckdb(file: &[u8]) -> bool {
    file.get(8..12) == Some(b"DUCK")
}

pub fn is_wal(file: &[u8]) -> bool {
    file.starts_with(&[0x37, 0x7f, 0x06]) && file.len() > 32
}

/// A local catalog as of its last commit, even while others write to it. No lock is kept.
#[cfg(not(target_arch = "wasm32"))]
pub fn read_file(path: &std::path::Path) -> Result<Vec<u8>> {
    let name = path.display();
    let unreadable = |error: std::io::Error| {
        let error = match error.kind() {
            std::io::ErrorKind::NotFound => Error::new(crate::ErrorKind::NotFound, format!("{name} does not exist")),
            _ => Error::invalid(format!("{name} cannot be read: {error}")),
        };
        error.hint("Give the path or URL of the lake's catalog file.")
    };
    let mut header = Vec::new();
    std::fs::File::open(path).and_then(|file| file.take(8192).read_to_end(&mut header)).map_err(unreadable)?;
    if !header.starts_with(MAGIC) {
        return Err(not_sqlite(&header).context(name));
    }
    // With no log there is no writer either, and SQLite would have to create files to open it.
    if uses_wal(&header) && !std::fs::exists(format!("{name}-wal")).map_err(unreadable)? {
        return std::fs::read(path).map_err(unreadable);
    }
    let copy = || {
        let mut connection = Connection::open_with_flags(path, rusqlite::OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        connection.busy_timeout(std::time::Duration::from_secs(30))?;
        connection.execute_batch("BEGIN; SELECT count(*) FROM sqlite_master")?;
        Ok(connection.serialize(MAIN_DB)?.to_vec())
    };
    copy().map_err(|error: Error| error.context(name))
}

/// Says what a file is instead.
fn not_sqlite(file: &[u8]) -> Error {
    let expected = "Give the path or URL of the lake's catalog: an SQLite file, such as catalog.sqlite.";
    if is_duckdb(file) {
        return Error::unsupported("this is a DuckDB database file, and lakeglass reads only SQLite catalogs").hint(
            "Make a SQLite copy of the catalog in DuckDB:\n\
             ATTACH 'metadata.ducklake' AS old (READ_ONLY); ATTACH 'catalog.sqlite' AS new (TYPE sqlite); \
             COPY FROM DATABASE old TO new;\n\
             Flush inlined data first if it holds NaN, -0.0 or variants, which that copy changes.",
        );
    }
    let what = match file {
        [] => "the file is empty",
        [b'P', b'A', b'R', b'1', ..] => "this is a Parquet file, not a catalog",
        _ if file.trim_ascii_start().starts_with(b"<") => "this is a web page, not a catalog",
        _ => "this is not an SQLite file",
    };
    Error::invalid(what).hint(expected)
}

impl Sqlite {
    pub fn from_bytes(file: &[u8]) -> Result<Self> {
        let (Some((header, rest)), true) = (file.split_first_chunk::<{ JOURNAL_BYTES.end }>(), file.starts_with(MAGIC))
        else {
            return Err(not_sqlite(file));
        };
        // A file in memory has no log, whatever its header says.
        let mut header = *header;
        header[JOURNAL_BYTES].fill(1);
        let mut connection = Connection::open_in_memory()?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_TRUSTED_SCHEMA, false)?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_VIEW, false)?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DQS_DML, false)?;
        connection.set_limit(Limit::SQLITE_LIMIT_LENGTH, file.len().clamp(1 << 16, 1 << 29) as i32)?;
        connection.deserialize_read_exact(MAIN_DB, header.as_slice().chain(rest), file.len(), true)?;
        connection.execute_batch("PRAGMA cell_size_check = ON; PRAGMA temp_store = MEMORY")?;
        Ok(Self { connection: Mutex::new(connection), size: file.len() })
    }
}

#[async_trait]
impl Database for Sqlite {
    async fn tables(&self) -> Result<BTreeMap<String, Vec<Column>>> {
        // A generated column is code that the file would have us run, so it counts as absent.
        let sql = "SELECT t.name, c.name, upper(c.type) FROM sqlite_master t, pragma_table_xinfo(t.name) c \
                   WHERE t.type = 'table' AND t.rootpage > 0 AND t.name LIKE 'ducklake%' AND c.hidden = 0";
        let mut tables = BTreeMap::<_, Vec<_>>::new();
        for mut row in self.query(sql).await? {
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

    async fn query(&self, sql: &str) -> Result<Vec<Row>> {
        let mut connection = self.connection.lock().unwrap_or_else(PoisonError::into_inner);
        // No honest file takes more steps, or yields more, than a small multiple of its size.
        let mut checks_left = 100 + self.size / STEPS_PER_CHECK as usize * 20;
        let mut bytes_left = self.size.saturating_mul(8);
        connection.progress_handler(
            STEPS_PER_CHECK,
            Some(move || {
                checks_left = checks_left.saturating_sub(1);
                checks_left == 0
            }),
        )?;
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
