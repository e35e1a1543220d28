//! Merges small files, and rewrites files without their deleted rows.

use std::collections::HashMap;
use std::sync::Arc;

use futures::TryStreamExt;

use super::{Compacted, is_movable};
use crate::catalog::{DataFile, Table};
use crate::scan::{Plan, Request, Rows, Scan};
use crate::write::Writer;
use crate::write::files::{Arrangement, Sink, Sorter, Split, is_url_safe, rows_per_file};
use crate::write::options::Options;
use crate::write::record::{Edit, NewFile, Partition, TableEdit};
use crate::write::rows::hidden_columns;
use crate::{Column, Result};

/// Which files to merge.
#[derive(Clone, Copy, Default)]
pub struct Merging {
    pub min_file_size: Option<u64>,
    pub max_file_size: Option<u64>,
    pub max_files_created: Option<u64>,
}

/// What the files in one merge have in common: their columns, and their partition.
type Kind = (Vec<Column>, Option<Partition>);

impl Writer {
    /// Every snapshot reads the same afterwards, since a merged file says which rows are from which.
    pub async fn merge(&mut self, table: Table, merging: Merging) -> Result<Vec<Compacted>> {
        let (options, table) = (Options::for_table(self.catalog(), &table), Arc::new(table));
        let sizes =
            merging.min_file_size.unwrap_or(0)..merging.max_file_size.unwrap_or(u64::MAX).min(options.file_bytes);
        let mut runs = Vec::<(Kind, Vec<DataFile>)>::new();
        let mut growing = HashMap::<Kind, (usize, u64, u64)>::new();
        let (mut partitions, mut layouts) = (self.partitions(&table).await?, HashMap::new());
        for file in self.catalog().files_ever(&table).await? {
            let is_whole =
                file.lifetime.end.is_none() && file.delete_files.is_empty() && file.inlined_deletes.is_empty();
            if !is_whole || !sizes.contains(&file.file.size) {
                continue;
            }
            let [columns, last_columns] =
                [file.lifetime.begin, file.newest.unwrap_or(file.lifetime.begin)].map(|version| {
                    layouts.entry(version).or_insert_with(|| self.catalog().columns_at(&table, version)).clone()
                });
            let (columns, last_columns) = (columns?, last_columns?);
            if columns != last_columns || !is_movable(&columns) {
                continue;
            }
            let values = partitions.remove(&file.id).unwrap_or_default();
            let kind = (columns, file.partition_id.map(|partitioning_id| Partition { partitioning_id, values }));
            let most_rows = rows_per_file(&kind.0, &options);
            match growing.get_mut(&kind) {
                Some((run, bytes, rows))
                    if bytes.saturating_add(file.file.size) <= options.file_bytes
                        && rows.saturating_add(file.rows) <= most_rows =>
                {
                    (*bytes, *rows) = (*bytes + file.file.size, *rows + file.rows);
                    runs[*run].1.push(file);
                }
                _ => {
                    growing.insert(kind.clone(), (runs.len(), file.file.size, file.rows));
                    runs.push((kind, vec![file]));
                }
            }
        }
        runs.retain(|(_, files)| files.len() > 1);
        runs.truncate(merging.max_files_created.map_or(usize::MAX, |most| most.try_into().unwrap_or(usize::MAX)));

        let (mut merged, mut created, mut done) = (Vec::new(), Vec::new(), Vec::new());
        for ((columns, partition), files) in runs {
            let path = files[0].file.path.strip_prefix(&table.folder).filter(|_| partition.is_some());
            let folder = path.and_then(|path| path.rsplit_once('/')).map(|(folder, _)| format!("{folder}/"));
            let folder =
                folder.filter(|folder| folder.split_terminator(['/', '=']).all(is_url_safe)).unwrap_or_default();
            let arrangement = Arrangement {
                split: Split::Fixed(partition, folder),
                sorter: self.sorter_for(&table, &columns).await?,
            };
            merged.extend(files.iter().map(|file| file.id));
            let (then, rows) = (Table { columns, ..(*table).clone() }, Rows::Inserted { since: i64::MIN });
            let (taken, new) =
                (files.len() as u64, self.copy(then, files, rows, &hidden_columns(), arrangement).await?);
            done.push(Compacted { table: table.name.clone(), taken, files_created: new.len() as u64 });
            created.extend(new);
        }
        if !merged.is_empty() {
            let edits = vec![TableEdit::RemoveFiles(merged), TableEdit::AddFiles(created)];
            self.record(Edit::Compaction(table, "merge_adjacent", edits)).await?;
        }
        Ok(done)
    }

    /// Rewrites the files of which at least `threshold`, a share, has been deleted.
    pub async fn rewrite(&mut self, table: Table, threshold: Option<f64>) -> Result<Vec<Compacted>> {
        let threshold = threshold.unwrap_or(Options::for_table(self.catalog(), &table).rewrite_threshold);
        let mut files = self.catalog().files(&table).await?;
        files.retain(|file| {
            let deleted = file.delete_files.iter().map(|deletes| deletes.rows as f64).sum::<f64>()
                + file.inlined_deletes.len() as f64;
            deleted > 0.0 && deleted / file.rows as f64 >= threshold && is_movable(&table.columns)
        });
        if files.is_empty() {
            return Ok(Vec::new());
        }
        let (ids, arrangement): (Vec<_>, _) =
            (files.iter().map(|file| file.id).collect(), self.arrangement(&table, true).await?);
        let created = self.copy(table.clone(), files, Rows::Live, &hidden_columns()[..1], arrangement).await?;
        let done =
            Compacted { table: table.name.clone(), taken: ids.len() as u64, files_created: created.len() as u64 };
        let edits = vec![TableEdit::EndFiles(ids), TableEdit::AddFiles(created)];
        self.record(Edit::Compaction(table.into(), "rewrite_delete", edits)).await.map(|()| vec![done])
    }

    /// The table's present sort order, if it applies to rows with these columns.
    pub(super) async fn sorter_for(&self, table: &Table, columns: &[Column]) -> Result<Option<Sorter>> {
        let keys = self.catalog().sort_order(table, table.version).await?;
        Ok((!keys.is_empty()).then(|| (self.platform.sorting)(self, columns, &keys).ok()).flatten())
    }

    async fn copy(
        &mut self,
        table: Table,
        files: Vec<DataFile>,
        rows: Rows,
        hidden: &[Column],
        arrangement: Arrangement,
    ) -> Result<Vec<NewFile>> {
        let (columns, options) = ([&table.columns[..], hidden].concat(), Options::for_table(self.catalog(), &table));
        let request = Request { columns: columns.clone(), rows, ..Request::all(table.clone()) };
        let mut batches = Scan::new(self.lake(), Plan::of_files(self.catalog(), request, files).await?).batches();
        let mut sink = Sink::new(self.staging().await?, table.into(), columns, options, arrangement);
        while let Some(batch) = batches.try_next().await? {
            sink.push(&batch).await?;
        }
        sink.finish().await
    }

    /// Each file's partition values, by its id.
    async fn partitions(&self, table: &Table) -> Result<HashMap<i64, Vec<Option<String>>>> {
        let sql = format!(
            "SELECT data_file_id, partition_value FROM ducklake_file_partition_value WHERE table_id = {} ORDER BY partition_key_index",
            table.id
        );
        let mut by_file = HashMap::<_, Vec<_>>::new();
        for mut row in self.catalog().query(&sql).await? {
            by_file.entry(row.integer()?).or_default().push(row.optional_text());
        }
        Ok(by_file)
    }
}
