//! Rows and deletes that are kept in the catalog.

use super::totals::Growth;
use super::{NewRow, Recorder, listed};
use crate::catalog::{Cell, Table, cells, damaged, quoted, stored_value};
use crate::write::inlining::{cells_of, has_store, stored_type};
use crate::write::statistics::{Statistics, include_all};
use crate::{Column, Error, Result};

impl Recorder {
    /// Begins a schema version of a table, with a store for its columns.
    pub(super) async fn new_layout(&mut self, table_id: i64, before: &[Column], columns: &[Column]) -> Result<()> {
        self.new_schema_version(table_id).await?;
        let store = self.own_store(table_id);
        // A snapshot has one layout, so the rows that this one has inlined so far take on the new one.
        let mut rows = Vec::new();
        if self.with_own_store.remove(&table_id) {
            for mut row in self.database.query(&format!("SELECT * FROM {store}")).await? {
                let head: Vec<_> = row.0.by_ref().take(3).collect();
                let old =
                    before.iter().map(|column| stored_value(row.cell(), &column.ty)).collect::<Result<Vec<_>>>()?;
                let new = columns.iter().map(|column| column.value_among(&old, before)).collect::<Result<Vec<_>>>()?;
                let cells = cells_of(&new, columns).filter(|_| has_store(columns)).ok_or_else(|| {
                    Error::unsupported("The few rows that this transaction has written cannot take on these columns")
                        .hint("Alter the table before you write to it, or COMMIT between the two.")
                })?;
                rows.push([head, cells].concat());
            }
            self.purge().store(&store).await?;
        }
        if has_store(columns) {
            let columns: String = columns
                .iter()
                .map(|column| format!(", {} {}", quoted(&column.name), stored_type(&column.ty)))
                .collect();
            let create =
                format!("CREATE TABLE {store}(row_id BIGINT, begin_snapshot BIGINT, end_snapshot BIGINT{columns})");
            self.database.execute(&create).await?;
            let listing = [cells![table_id, &store, self.next.schema_version]];
            self.insert("inlined_data_tables", "table_id, table_name, schema_version", &listing).await?;
            self.fill(&store, &rows).await?;
            self.with_own_store.insert(table_id);
        }
        Ok(())
    }

    /// The name of the store that this snapshot would give a table.
    pub(super) fn own_store(&self, table_id: i64) -> String {
        format!("ducklake_inlined_data_{table_id}_{}", self.next.schema_version)
    }

    pub(super) async fn inline(&mut self, table: &Table, rows: &[NewRow]) -> Result<()> {
        let mut statistics = Vec::new();
        for (value, column) in rows.iter().flat_map(|row| row.values.iter().zip(&table.columns)) {
            column
                .each_leaf(value, &mut |leaf, value| include_all(&mut statistics, [Statistics::of_value(leaf, value)]));
        }
        let new_row_ids = rows.iter().filter(|row| row.row_id.is_none()).count() as u64;
        let mut row_ids =
            self.grow(table.id, Growth { rows: rows.len() as u64, new_row_ids, bytes: 0, statistics }).await?..;
        let stored = |row: &NewRow| {
            [cells![row.row_id.or_else(|| row_ids.next()), self.next.version, Cell::Null], row.cells.clone()].concat()
        };
        let rows: Vec<_> = rows.iter().map(stored).collect();
        let store = self.purge().stores(table.id).await?.pop().ok_or_else(|| damaged("a table has lost its store"))?;
        self.fill(&store, &rows).await
    }

    async fn fill(&self, store: &str, rows: &[Vec<Cell>]) -> Result<()> {
        let Some(row) = rows.first() else { return Ok(()) };
        let sql = format!("INSERT INTO {} VALUES ({})", quoted(store), vec!["?"; row.len()].join(", "));
        self.database.execute_each(&sql, rows).await.map(drop)
    }

    pub(super) async fn end_inlined(&self, table: &Table, row_ids: Option<&[i64]>) -> Result<()> {
        let among = row_ids.map_or_else(String::new, |ids| format!("AND row_id IN {}", listed(ids.iter().copied())));
        let (version, mut ended) = (self.next.version, 0);
        for store in self.purge().stores(table.id).await?.iter().map(|store| quoted(store)) {
            let alive = format!("end_snapshot IS NULL {among}");
            ended += self
                .database
                .execute(&format!("DELETE FROM {store} WHERE begin_snapshot = {version} AND {alive}"))
                .await?;
            ended +=
                self.database.execute(&format!("UPDATE {store} SET end_snapshot = {version} WHERE {alive}")).await?;
        }
        match row_ids.is_none_or(|ids| ids.len() as u64 == ended) {
            true => Ok(()),
            false => Err(damaged(format_args!("inlined rows of {} share a row id", table.name))),
        }
    }

    pub(super) async fn inline_deletes(&self, table: &Table, deletes: &[(i64, u32)]) -> Result<()> {
        let name = format!("inlined_delete_{}", table.id);
        let create =
            format!("CREATE TABLE IF NOT EXISTS ducklake_{name}(file_id BIGINT, row_id BIGINT, begin_snapshot BIGINT)");
        self.database.execute(&create).await?;
        let rows =
            deletes.iter().map(|(file, position)| cells![self.file_id(*file), i64::from(*position), self.next.version]);
        self.insert(&name, "file_id, row_id, begin_snapshot", &rows.collect::<Vec<_>>()).await
    }

    /// The stores stay, even empty: a DuckDB that has the lake attached goes on asking for them.
    pub(super) async fn remove_inlined(&self, table: &Table, has_deletes: bool) -> Result<()> {
        let deletes = has_deletes.then(|| format!("ducklake_inlined_delete_{}", table.id));
        for store in self.purge().stores(table.id).await?.iter().chain(&deletes) {
            self.database
                .execute(&format!("DELETE FROM {} WHERE begin_snapshot <= {}", quoted(store), self.base.version))
                .await?;
        }
        Ok(())
    }
}
