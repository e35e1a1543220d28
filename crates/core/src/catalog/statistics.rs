//! What the catalog knows of the values in each file. Table-wide statistics can be wrong, and only serve guesses.

use std::collections::HashMap;

use super::{Among, Catalog, Table, each};
use crate::{Result, Value};

/// One column in one file. Bounds are text, in the type that the column had when the file was written.
pub(crate) struct FileStatistics {
    pub min: Option<String>,
    pub max: Option<String>,
    pub nulls: Option<u64>,
    /// No use for pruning: DuckDB 1.5 sets it by a file's last row group alone.
    pub has_nan: Option<bool>,
    pub bytes: Option<u64>,
}

/// One partition key of one file.
pub(crate) struct PartitionValue {
    pub column_id: i64,
    pub transform: String,
    pub value: Option<String>,
}

impl Catalog {
    /// The least and the greatest value of each column, by its name. They cannot be relied on.
    pub async fn rough_bounds(&self, table: &Table) -> Result<HashMap<String, [Value; 2]>> {
        let own = format!("WHERE table_id = {}", table.id);
        let columns = self.tables.select("table_column_stats?", "column_id, min_value, max_value", &own).await?;
        let bounds = columns.into_iter().filter_map(|mut row| {
            let id = row.integer().ok()?;
            let column = table.columns.iter().find(|column| column.id == id)?;
            let mut bound = || Value::parse(&row.optional_text()?, &column.ty).ok();
            Some((column.name.clone(), [bound()?, bound()?]))
        });
        Ok(bounds.collect())
    }

    /// By file id.
    pub(crate) async fn statistics(
        &self,
        table: &Table,
        column_id: i64,
        among: Among<'_>,
    ) -> Result<HashMap<i64, FileStatistics>> {
        let is_renamed = self.tables.columns_of("file_column_stats").is_some();
        let source = if is_renamed { "file_column_stats" } else { "file_column_statistics?" };
        let condition = format!("WHERE column_id = {column_id} AND table_id = {}", table.id);
        let rows = self
            .select_among(
                (table, among, column_id),
                source,
                "data_file_id, min_value, max_value, null_count, contains_nan?, column_size_bytes?",
                &condition,
            )
            .await?;
        each(rows, |row| {
            let (file, min, max) = (row.integer()?, row.optional_text(), row.optional_text());
            let (nulls, has_nan) = (row.optional_count().unwrap_or(None), row.flag());
            Ok((file, FileStatistics { min, max, nulls, has_nan, bytes: row.optional_count().unwrap_or(None) }))
        })
    }

    /// By file id. Each file is read by its own partitioning, which `partition_ids` gives.
    pub(crate) async fn partition_values(
        &self,
        table: &Table,
        partition_ids: &HashMap<i64, i64>,
        among: Among<'_>,
    ) -> Result<HashMap<i64, Vec<PartitionValue>>> {
        let mut by_file = HashMap::<_, Vec<_>>::new();
        // Format 0.1 recorded a partition column by its position, which may since have changed.
        if partition_ids.is_empty() || self.format_version() == "0.1" {
            return Ok(by_file);
        }
        let condition = format!("WHERE table_id = {}", table.id);
        let rows = self.tables.select(
            "partition_column?",
            "partition_id, partition_key_index, column_id, transform",
            &condition,
        );
        let keys: HashMap<_, _> =
            each(rows.await?, |row| Ok(((row.integer()?, row.integer()?), (row.integer()?, row.text()?))))?;
        let columns = "data_file_id, partition_key_index, partition_value";
        for mut row in self.select_among((table, among, 0), "file_partition_value?", columns, &condition).await? {
            let (file, index, cell) = (row.integer()?, row.integer()?, row.cell());
            let value = match cell {
                super::Cell::Null => None,
                super::Cell::Text(text) => Some(text),
                _ => continue,
            };
            if let Some((column_id, transform)) =
                partition_ids.get(&file).and_then(|id| keys.get(&(*id, index))).cloned()
            {
                by_file.entry(file).or_default().push(PartitionValue { column_id, transform, value });
            }
        }
        Ok(by_file)
    }
}
