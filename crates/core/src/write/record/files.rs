//! Data files and delete files.

use super::totals::Growth;
use super::{MappedField, NewDeletes, NewFile, Recorder, listed};
use crate::Result;
use crate::catalog::{Cell, Table, cells};
use crate::write::conflicts::conflict;
use crate::write::files::STAGED;
use crate::write::statistics::{self, include_all};

const STORED: &str = "path, path_is_relative, file_size_bytes, footer_size, begin_snapshot, partial_max";

impl Recorder {
    /// A file's [`STORED`].
    fn stored(&self, file: &NewFile) -> Vec<Cell> {
        let suffix = if self.is_draft && file.foreign.is_none() { STAGED } else { "" };
        let is_relative = file.foreign.as_ref().is_none_or(|foreign| foreign.is_relative);
        let (first, last) = file.versions.unzip();
        cells![
            format!("{}{suffix}", file.path),
            is_relative,
            file.size,
            file.footer_size,
            first.unwrap_or(self.next.version),
            last
        ]
    }

    pub(super) async fn add_files(&mut self, table: &Table, files: &[NewFile], is_news: bool) -> Result<()> {
        let mut next_row_id = 0;
        if is_news {
            let mut growth = Growth { rows: 0, new_row_ids: 0, bytes: 0, statistics: Vec::new() };
            for file in files {
                growth.rows += file.rows;
                growth.new_row_ids += if file.holds_row_ids { 0 } else { file.rows };
                growth.bytes += file.size;
                include_all(&mut growth.statistics, file.statistics.iter().cloned());
            }
            next_row_id = self.grow(table.id, growth).await?;
        }
        let (mut rows, mut statistics, mut partitions) = (Vec::new(), Vec::new(), Vec::new());
        let mut mappings: Vec<(&[MappedField], i64)> = Vec::new();
        for file in files {
            let mut mapping_id = None;
            if let Some(mapping) = file.foreign.as_ref().map(|foreign| &foreign.mapping[..]) {
                if mappings.iter().all(|known| known.0 != mapping) {
                    mappings.push((mapping, self.add_mapping(table, mapping).await?));
                }
                mapping_id = mappings.iter().find(|known| known.0 == mapping).map(|known| known.1);
            }
            let (id, first_row_id) = (self.new_file_id(), (!file.holds_row_ids).then_some(next_row_id));
            next_row_id += first_row_id.map_or(0, |_| file.rows as i64);
            let partitioning = file.partition.as_ref().map(|partition| self.entry_id(partition.partitioning_id));
            rows.push(
                [cells![id, table.id, "parquet", file.rows, first_row_id, partitioning, mapping_id], self.stored(file)]
                    .concat(),
            );
            statistics.extend(file.statistics.iter().map(|own| own.row(id, table.id)));
            let values = file.partition.iter().flat_map(|partition| &partition.values);
            partitions.extend(values.enumerate().map(|(at, value)| cells![id, table.id, at, value.as_ref()]));
            if let Some(deletes) = &file.deletes {
                self.add_delete_file(table, id, deletes).await?;
            }
        }
        let columns = "data_file_id, table_id, file_format, record_count, row_id_start, partition_id, mapping_id";
        self.insert("data_file", &format!("{columns}, {STORED}"), &rows).await?;
        self.insert("file_column_stats", statistics::COLUMNS, &statistics).await?;
        self.insert("file_partition_value", "data_file_id, table_id, partition_key_index, partition_value", &partitions)
            .await
    }

    async fn add_mapping(&mut self, table: &Table, fields: &[MappedField]) -> Result<i64> {
        let id = self.new_file_id();
        self.insert("column_mapping", "mapping_id, table_id, type", &[cells![id, table.id, "map_by_name"]]).await?;
        let row = |(at, field): (usize, &MappedField)| {
            cells![id, at, &field.source_name, field.column_id, field.parent, field.is_partition]
        };
        let columns = "mapping_id, column_id, source_name, target_field_id, parent_column, is_partition";
        self.insert("name_mapping", columns, &fields.iter().enumerate().map(row).collect::<Vec<_>>()).await?;
        Ok(id)
    }

    pub(super) async fn add_deletes(&mut self, table: &Table, files: &[(i64, NewDeletes)]) -> Result<()> {
        let ids = listed(files.iter().map(|(id, _)| self.file_id(*id)));
        // The last delete file of a data file that has ended may have ended with it.
        let current = format!(
            "data_file_id IN {ids} AND (end_snapshot IS NULL OR end_snapshot = (SELECT end_snapshot \
             FROM ducklake_data_file own WHERE own.data_file_id = ducklake_delete_file.data_file_id))"
        );
        self.purge().rows_of("delete_file", &table.folder, &current).await?;
        for (id, deletes) in files {
            self.add_delete_file(table, self.file_id(*id), deletes).await?;
        }
        Ok(())
    }

    async fn add_delete_file(&mut self, table: &Table, data_file_id: i64, deletes: &NewDeletes) -> Result<()> {
        let row = [
            cells![self.new_file_id(), table.id, data_file_id, "parquet", deletes.file.rows],
            self.stored(&deletes.file),
        ]
        .concat();
        self.insert(
            "delete_file",
            &format!("delete_file_id, table_id, data_file_id, format, delete_count, {STORED}"),
            &[row],
        )
        .await
    }

    /// Their delete files stay open: DuckDB's flush would otherwise add a second one, and read the file twice.
    pub(super) async fn end_files(&self, table: &Table, ids: &[i64]) -> Result<()> {
        let (old, own): (Vec<i64>, Vec<i64>) =
            ids.iter().map(|id| self.file_id(*id)).partition(|id| *id < self.head.next_file_id);
        let among = format!("data_file_id IN {}", listed(old.iter().copied()));
        if self.end("data_file", &among).await? != old.len() as u64 {
            return Err(conflict(format_args!("has removed files of {}", table.name)));
        }
        self.purge().files(table.id, &table.folder, &own).await
    }
}
