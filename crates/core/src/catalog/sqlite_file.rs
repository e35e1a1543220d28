//! An SQLite catalog on a local disk, which other programs may be writing to.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use async_trait::async_trait;
use rusqlite::{Connection, MAIN_DB, OpenFlags};

use super::sqlite::{MAGIC, Sqlite, not_sqlite, uses_wal};
use super::{Cell, Database, Origin, Row, Writable};
use crate::{Column, Error, Result};

/// SQLite's own waits grow to 100 ms, in which busier writers would take every turn.
const PAUSE: Duration = Duration::from_millis(2);
/// About 30 seconds in all.
const MAX_PAUSES: i32 = 14_000;

/// A local catalog as of its last commit, even while others write to it. No lock is kept.
pub fn read_file(path: &Path) -> Result<Vec<u8>> {
    let (name, header, unreadable) = (path.display(), read_header(path)?, |error| unreadable(path, error));
    // With no log there is no writer either, and SQLite would have to create files to open it.
    if uses_wal(&header) && !std::fs::exists(format!("{name}-wal")).map_err(unreadable)? {
        return std::fs::read(path).map_err(unreadable);
    }
    // Undoing the half commit of a writer that died takes writing.
    let has_journal = std::fs::exists(format!("{name}-journal")).map_err(unreadable)?;
    let flags = if has_journal { OpenFlags::SQLITE_OPEN_READ_WRITE } else { OpenFlags::SQLITE_OPEN_READ_ONLY };
    let copy = || with_contents(&mut connect(path, flags)?, |bytes| Ok(bytes.to_vec()));
    copy().map_err(|error: Error| error.context(name))
}

fn unreadable(path: &Path, error: std::io::Error) -> Error {
    let error = match error.kind() {
        std::io::ErrorKind::NotFound => {
            Error::new(crate::ErrorKind::NotFound, format!("{} does not exist", path.display()))
        }
        _ => Error::invalid(format!("{} cannot be read: {error}", path.display())),
    };
    error.hint("Give the path or URL of the lake's catalog file.")
}

/// The first bytes of a file, if they are SQLite's.
fn read_header(path: &Path) -> Result<Vec<u8>> {
    let mut header = Vec::new();
    std::fs::File::open(path)
        .and_then(|file| file.take(8192).read_to_end(&mut header))
        .map_err(|error| unreadable(path, error))?;
    if header.starts_with(MAGIC) { Ok(header) } else { Err(not_sqlite(&header).context(path.display())) }
}

fn connect(path: &Path, flags: OpenFlags) -> Result<Connection> {
    let mut connection = Connection::open_with_flags(path, flags)?;
    let wait = |pauses: i32| {
        std::thread::sleep(PAUSE);
        pauses < MAX_PAUSES
    };
    connection.busy_handler(Some(wait))?;
    Ok(connection)
}

fn guarded(connection: Connection, path: &Path) -> Result<Sqlite> {
    let size = std::fs::metadata(path).map_or(0, |file| file.len());
    Sqlite::new(connection, size.try_into().unwrap_or(usize::MAX))
}

fn with_contents<T>(connection: &mut Connection, read: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
    connection.execute_batch("SAVEPOINT copying")?;
    let copy = || {
        connection.execute_batch("SELECT count(*) FROM sqlite_master")?;
        read(&connection.serialize(MAIN_DB)?)
    };
    let copied = copy();
    connection.execute_batch("RELEASE copying")?;
    copied
}

/// Between transactions it holds no lock.
pub struct SqliteFile(Sqlite, PathBuf);

impl SqliteFile {
    pub fn open(path: &Path) -> Result<Self> {
        read_header(path).map_err(|error| match error.kind {
            crate::ErrorKind::NotFound => {
                error.hint("Give the path of the lake's catalog file, or create one with lakeglass init.")
            }
            _ => error,
        })?;
        let connection = connect(path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        // With less, a power cut could undo a commit that has been reported.
        connection.execute_batch("PRAGMA synchronous = EXTRA")?;
        Ok(Self(guarded(connection, path)?, path.canonicalize().map_err(|error| unreadable(path, error))?))
    }

    async fn pragma(&self, name: &str) -> Result<i64> {
        self.query(&format!("PRAGMA {name}")).await?.pop().map_or(Ok(0), |mut row| row.integer())
    }
}

#[async_trait]
impl Database for SqliteFile {
    async fn tables(&self) -> Result<BTreeMap<String, Vec<Column>>> {
        self.0.tables().await
    }

    async fn query(&self, sql: &str) -> Result<Vec<Row>> {
        self.0.query(sql).await
    }
}

#[async_trait]
impl Writable for SqliteFile {
    async fn execute_each(&self, sql: &str, values: &[Vec<Cell>]) -> Result<u64> {
        self.0.execute_each(sql, values).await
    }
}

#[async_trait]
impl Origin for SqliteFile {
    async fn revision(&self) -> Result<i64> {
        self.pragma("data_version").await
    }

    async fn copy(&self) -> Result<Sqlite> {
        with_contents(&mut *self.0.connection()?, Sqlite::from_bytes)
    }

    async fn lock(&self) -> Result<()> {
        self.execute("BEGIN IMMEDIATE").await?;
        let size = self.pragma("page_count").await?.saturating_mul(self.pragma("page_size").await?);
        self.0.grow_to(size.try_into().unwrap_or(usize::MAX));
        Ok(())
    }

    async fn neighbours(&self) -> Result<Vec<Sqlite>> {
        let files = self.1.parent().and_then(|folder| folder.read_dir().ok()).into_iter().flatten().flatten();
        let mut catalogs = Vec::new();
        for path in files.filter(|file| file.file_type().is_ok_and(|kind| kind.is_file())).map(|file| file.path()) {
            if path != self.1 && !path.to_string_lossy().ends_with("-shm") && read_header(&path).is_ok() {
                let other = guarded(connect(&path, OpenFlags::SQLITE_OPEN_READ_WRITE)?, &path)?;
                let tables = other.tables().await.map_err(|error| error.context(path.display()))?;
                catalogs.extend(tables.contains_key("ducklake_delete_file").then_some(other));
            }
        }
        Ok(catalogs)
    }

    /// A write waits for every reader, or with a log, the checkpoint after it does.
    async fn outwait_others(&self) -> Result<()> {
        self.execute(&format!("PRAGMA user_version = {}", self.pragma("user_version").await?)).await?;
        match self.pragma("wal_checkpoint(FULL)").await? {
            0 => Ok(()),
            _ => {
                Err(rusqlite::Error::SqliteFailure(rusqlite::ffi::Error::new(rusqlite::ffi::SQLITE_BUSY), None).into())
            }
        }
    }
}
