//! What the catalog needs of the database that holds it.

use std::collections::BTreeMap;

use async_trait::async_trait;

use super::sqlite::Sqlite;
use crate::{Column, Error, Result};

#[async_trait]
pub trait Database: Send + Sync {
    /// The plain tables, each with its columns in order. Views and virtual tables are left out.
    async fn tables(&self) -> Result<BTreeMap<String, Vec<Column>>>;

    async fn query(&self, sql: &str) -> Result<Vec<Row>>;

    /// What the database finds wrong with its own files, if it can be asked.
    async fn damage(&self) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// Whether it is the pieces of a published catalog, which have an outline of themselves.
    fn is_outlined(&self) -> bool {
        false
    }
}

#[async_trait]
pub trait Writable: Database {
    /// Runs a statement once for each list of values for its `?`s, and counts the rows that it touched.
    async fn execute_each(&self, sql: &str, values: &[Vec<Cell>]) -> Result<u64>;

    async fn execute(&self, sql: &str) -> Result<u64> {
        self.execute_each(sql, &[Vec::new()]).await
    }
}

/// The database that a lake's writers share.
#[async_trait]
pub trait Origin: Writable {
    /// Changes whenever another writer has committed anything.
    async fn revision(&self) -> Result<i64>;

    /// The catalog as of one commit, for a transaction to work on.
    async fn copy(&self) -> Result<Sqlite>;

    /// Begins a transaction that keeps other writers out until `COMMIT` or `ROLLBACK`.
    async fn lock(&self) -> Result<()>;

    /// Writes nothing of note, and returns once the transactions that other programs have open now have ended.
    async fn outwait_others(&self) -> Result<()>;

    /// The other lakes' catalogs that can be found from here.
    async fn neighbours(&self) -> Result<Vec<Sqlite>>;
}

#[derive(Clone, Debug, PartialEq)]
pub enum Cell {
    Null,
    Integer(i64),
    Real(f64),
    Text(String),
    /// Also text that is not UTF-8.
    Blob(Vec<u8>),
}

macro_rules! cell_from {
    ($($ty:ty: $value:ident => $cell:expr),* $(,)?) => {
        $(impl From<$ty> for Cell {
            fn from($value: $ty) -> Self {
                $cell
            }
        })*
    };
}

cell_from! {
    i64: value => Self::Integer(value),
    u64: value => Self::Integer(value.try_into().unwrap_or(i64::MAX)),
    usize: value => Self::from(value as u64),
    bool: value => Self::Integer(value.into()),
    String: value => Self::Text(value),
    &String: value => Self::Text(value.clone()),
    &str: value => Self::Text(value.into()),
}

impl<T: Into<Self>> From<Option<T>> for Cell {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

/// The values for a statement.
macro_rules! cells {
    ($($value:expr),* $(,)?) => { vec![$($crate::catalog::Cell::from($value)),*] };
}
pub(crate) use cells;

/// The cells of a row, which are taken in order.
pub struct Row(pub std::vec::IntoIter<Cell>);

impl Row {
    pub fn cell(&mut self) -> Cell {
        self.0.next().unwrap_or(Cell::Null)
    }

    pub fn optional_integer(&mut self) -> Result<Option<i64>> {
        match self.cell() {
            Cell::Null => Ok(None),
            Cell::Integer(value) => Ok(Some(value)),
            _ => Err(damaged("something else stands where a whole number belongs")),
        }
    }

    pub fn integer(&mut self) -> Result<i64> {
        self.optional_integer()?.ok_or_else(|| damaged("a required number is NULL"))
    }

    pub fn optional_count(&mut self) -> Result<Option<u64>> {
        self.optional_integer()?.map(u64::try_from).transpose().map_err(|_| damaged("a size or a count is negative"))
    }

    pub fn count(&mut self) -> Result<u64> {
        self.optional_count()?.ok_or_else(|| damaged("a size or a count is NULL"))
    }

    pub fn optional_text(&mut self) -> Option<String> {
        match self.cell() {
            Cell::Text(text) => Some(text),
            Cell::Integer(value) => Some(value.to_string()),
            _ => None,
        }
    }

    pub fn text(&mut self) -> Result<String> {
        self.optional_text().ok_or_else(|| damaged("a required name or path is not text"))
    }

    pub fn flag(&mut self) -> Option<bool> {
        match self.cell() {
            Cell::Integer(value) => Some(value != 0),
            Cell::Text(text) => text.parse().ok(),
            _ => None,
        }
    }
}

pub(crate) fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::damaged(format!("the catalog is damaged: {cause}")).hint("Restore it from a backup, or upload it again.")
}
