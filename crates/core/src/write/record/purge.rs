//! Takes files and tables out of every snapshot. Their files are only scheduled, for a later clean-up to delete.

use super::{insert, listed};
use crate::Result;
use crate::catalog::{Writable, cells, each, extend_path, quoted, time_text};

pub(crate) struct Purge<'a> {
    pub database: &'a dyn Writable,
    pub data_path: &'a str,
    pub now: i64,
}

impl Purge<'_> {
    /// Removes the rows of `data_file` or `delete_file` that meet a condition, all of one table.
    pub async fn rows_of(&self, kind: &str, folder: &str, condition: &str) -> Result<()> {
        let sql = format!("SELECT {kind}_id, path, path_is_relative FROM ducklake_{kind} WHERE {condition}");
        let rows: Vec<_> = each(self.database.query(&sql).await?, |row| {
            let (id, path) = (row.integer()?, extend_path(folder, &row.text()?, row.flag().unwrap_or(true))?);
            let inside = path.strip_prefix(self.data_path);
            Ok(cells![id, inside.unwrap_or(&path), inside.is_some(), time_text(self.now)])
        })?;
        let columns = "data_file_id, path, path_is_relative, schedule_start";
        insert(self.database, "files_scheduled_for_deletion", columns, &rows).await?;
        self.delete(&[kind], condition).await
    }

    pub async fn files(&self, table_id: i64, folder: &str, ids: &[i64]) -> Result<()> {
        if ids.is_empty() {
            return Ok(());
        }
        let (ids, deletes) = (listed(ids.iter().copied()), format!("ducklake_inlined_delete_{table_id}"));
        if self.database.tables().await?.contains_key(&deletes) {
            self.database.execute(&format!("DELETE FROM {deletes} WHERE file_id IN {ids}")).await?;
        }
        self.files_where(folder, &format!("data_file_id IN {ids}")).await
    }

    async fn files_where(&self, folder: &str, condition: &str) -> Result<()> {
        self.rows_of("data_file", folder, condition).await?;
        self.rows_of("delete_file", folder, condition).await?;
        self.delete(&["file_column_stats", "file_variant_stats", "file_partition_value"], condition).await
    }

    pub async fn table(&self, id: i64, folder: &str) -> Result<()> {
        let own = format!("table_id = {id}");
        self.files_where(folder, &own).await?;
        for store in self.stores(id).await? {
            self.store(&store).await?;
        }
        self.database.execute(&format!("DROP TABLE IF EXISTS ducklake_inlined_delete_{id}")).await?;
        self.delete(
            &["name_mapping"],
            &format!("mapping_id IN (SELECT mapping_id FROM ducklake_column_mapping WHERE {own})"),
        )
        .await?;
        self.delete(&["metadata"], &format!("scope = 'table' AND scope_id = {id}")).await?;
        let rest = "table table_stats table_column_stats partition_info partition_column column column_tag sort_info \
                    sort_expression schema_versions column_mapping";
        self.delete(&rest.split(' ').collect::<Vec<_>>(), &own).await
    }

    /// The names of a table's stores, oldest first. A catalog cannot pass another of its tables off as one.
    pub async fn stores(&self, table_id: i64) -> Result<Vec<String>> {
        let sql = format!(
            "SELECT table_name FROM ducklake_inlined_data_tables \
             WHERE table_id = {table_id} AND table_name LIKE 'ducklake_inlined_data_{table_id}_%' ORDER BY schema_version"
        );
        each(self.database.query(&sql).await?, |row| row.text())
    }

    pub async fn store(&self, name: &str) -> Result<()> {
        self.database.execute(&format!("DROP TABLE IF EXISTS {}", quoted(name))).await?;
        let unlist = "DELETE FROM ducklake_inlined_data_tables WHERE table_name = ?";
        self.database.execute_each(unlist, &[cells![name]]).await.map(drop)
    }

    pub async fn delete(&self, tables: &[&str], condition: &str) -> Result<()> {
        for table in tables {
            self.database.execute(&format!("DELETE FROM ducklake_{table} WHERE {condition}")).await?;
        }
        Ok(())
    }
}
