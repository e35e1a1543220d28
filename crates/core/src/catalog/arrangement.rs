//! How a table's new rows are to be split into files, and sorted within them.

use super::{Catalog, Table, each};
use crate::Result;

#[derive(Clone, Debug, PartialEq)]
pub struct Partitioning {
    pub id: i64,
    pub keys: Vec<PartitionKey>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct PartitionKey {
    pub column_id: i64,
    /// `identity`, `year`, `month`, `day`, `hour` or `bucket(N)`.
    pub transform: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SortKey {
    pub sql: String,
    pub descending: bool,
    pub nulls_first: bool,
}

impl Catalog {
    pub async fn partitioning(&self, table: &Table, version: i64) -> Result<Option<Partitioning>> {
        let Some(id) = self.current("partition", table, version).await? else { return Ok(None) };
        let own = format!("WHERE partition_id = {id} ORDER BY partition_key_index");
        let rows = self.tables.select("partition_column", "column_id, transform", &own).await?;
        let keys: Vec<_> = each(rows, |row| Ok(PartitionKey { column_id: row.integer()?, transform: row.text()? }))?;
        Ok((!keys.is_empty()).then_some(Partitioning { id, keys }))
    }

    /// Keys in another dialect than DuckDB's are left out, as DuckDB leaves them out.
    pub async fn sort_order(&self, table: &Table, version: i64) -> Result<Vec<SortKey>> {
        let Some(id) = self.current("sort", table, version).await? else { return Ok(Vec::new()) };
        let own = format!("WHERE sort_id = {id} AND dialect = 'duckdb' ORDER BY sort_key_index");
        each(self.tables.select("sort_expression", "expression, sort_direction, null_order", &own).await?, |row| {
            Ok(SortKey {
                sql: row.text()?,
                descending: row.text()?.eq_ignore_ascii_case("DESC"),
                nulls_first: row.text()?.eq_ignore_ascii_case("NULLS_FIRST"),
            })
        })
    }

    async fn current(&self, kind: &str, table: &Table, version: i64) -> Result<Option<i64>> {
        let visible = format!(
            "WHERE table_id = {} AND begin_snapshot <= {version} AND (end_snapshot IS NULL OR end_snapshot > {version})",
            table.id
        );
        let mut rows = self.tables.select(&format!("{kind}_info?"), &format!("{kind}_id"), &visible).await?;
        rows.pop().map(|mut row| row.integer()).transpose()
    }
}
