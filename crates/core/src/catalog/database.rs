//! What the catalog needs of the database that holds it.

use std::collections::BTreeMap;

use async_trait::async_trait;

use crate::{Column, Error, Result};

#[async_trait]
pub trait Database: Send + Sync {
    /// The plain tables, each with its columns in order. Views and virtual tables are left out.
    async fn tables(&self) -> Result<BTreeMap<String, Vec<Column>>>;

    async fn query(&self, sql: &str) -> Result<Vec<Row>>;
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

pub(super) fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::damaged(format!("the catalog is damaged: {cause}")).hint("Restore it from a backup, or upload it again.")
}
