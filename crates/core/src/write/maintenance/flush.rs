//! Moves a table's inlined rows and deletes into files, with all their history.

use std::collections::HashMap;
use std::sync::Arc;

use super::Compacted;
use crate::catalog::{Store, StoredFile, Table};
use crate::parquet_file::ParquetFile;
use crate::scan::{ROW_ID, SNAPSHOT_ID, Timeline, integers};
use crate::value::build_batch;
use crate::write::files::{Arrangement, STAGED, Sink, write_deletes};
use crate::write::options::Options;
use crate::write::record::{Edit, NewFile, TableEdit};
use crate::write::rows::hidden_columns;
use crate::write::{Writer, inlining};
use crate::{Result, Value};

impl Writer {
    /// Gives nothing if there were no rows to move.
    pub async fn flush(&mut self, table: Table) -> Result<Vec<Compacted>> {
        inlining::check_movable(self.catalog(), &table).await?;
        let (table, mut files) = (Arc::new(table), Vec::new());
        for store in self.catalog().stores(&table).await? {
            files.extend(self.flush_store(&table, &store).await?);
        }
        let mut deletes = Vec::new();
        for mut file in
            self.catalog().files_ever(&table).await?.into_iter().filter(|file| !file.inlined_deletes.is_empty())
        {
            file.delete_files
                .retain(|deletes| deletes.lifetime.end.is_none() || deletes.lifetime.end == file.lifetime.end);
            let timeline = Timeline::of_deletes(&self.lake().files, &file).await?;
            let staging = self.staging().await?;
            let written = write_deletes(&staging, &table, file.file.path, timeline, self.next_version());
            deletes.push((file.id, written.await?));
        }
        if files.is_empty() && deletes.is_empty() {
            return Ok(Vec::new());
        }
        let taken = files.iter().map(|file| file.rows).sum();
        let done = Compacted { table: table.name.clone(), taken, files_created: files.len() as u64 };
        let removal = TableEdit::RemoveInlined { has_deletes: !deletes.is_empty() };
        let edits = vec![TableEdit::AddFiles(files), TableEdit::AddDeletes(deletes), removal];
        self.record(Edit::Compaction(table, "inline_flush", edits)).await?;
        Ok((taken > 0).then_some(done).into_iter().collect())
    }

    /// The files have the store's own columns, so that old snapshots keep what has since been dropped.
    async fn flush_store(&mut self, table: &Arc<Table>, store: &Store) -> Result<Vec<NewFile>> {
        let ever_visible = |begin: &str, end: &str| format!("{end} IS NULL OR {end} > {begin}");
        let Some(first) = self.catalog().stored_rows(table, store, &[], &ever_visible).await?.pop() else {
            return Ok(Vec::new());
        };
        let version = self.catalog().layout_version(table, store).await?.unwrap_or(first.lifetime.begin);
        let then =
            Arc::new(Table { columns: self.catalog().columns_at(table, version)?, version, ..(**table).clone() });
        let mut rows = self.catalog().stored_rows(table, store, &then.columns, &ever_visible).await?;
        rows.sort_by_key(|row| (row.row_id, row.lifetime.begin));
        let ends: HashMap<_, _> =
            rows.iter().filter_map(|row| Some(((row.row_id, row.lifetime.begin), row.lifetime.end?))).collect();

        let arrangement = Arrangement {
            sorter: self.sorter_for(table, &then.columns).await?,
            ..self.arrangement(&then, false).await?
        };
        let (staging, columns) = (self.staging().await?, [&then.columns[..], &hidden_columns()].concat());
        let mut sink =
            Sink::new(staging.clone(), then, columns.clone(), Options::for_table(self.catalog(), table), arrangement);
        let rows: Vec<_> = rows
            .into_iter()
            .map(|row| [row.values, [row.row_id, row.lifetime.begin].map(Value::integer).into()].concat())
            .collect();
        for rows in rows.chunks(8192) {
            sink.push(&build_batch(&columns, rows)?).await?;
        }
        let mut files = sink.finish().await?;
        for file in files.iter_mut().filter(|_| !ends.is_empty()) {
            let path = format!("{}{}{STAGED}", table.folder, file.path);
            let timeline =
                self.ended_rows(StoredFile { path: path.clone(), size: file.size, footer_size: None }, &ends).await?;
            if !timeline.0.is_empty() {
                file.deletes = Some(write_deletes(&staging, table, path, timeline, self.next_version()).await?.into());
            }
        }
        Ok(files)
    }

    /// Where in a new file the rows have gone that ended, each of which is known by its id and its first snapshot.
    async fn ended_rows(&self, file: StoredFile, ends: &HashMap<(i64, i64), i64>) -> Result<Timeline> {
        let parquet = Arc::new(ParquetFile::open(&self.lake().files, &file, false).await?);
        let roots: Vec<usize> = [ROW_ID, SNAPSHOT_ID].into_iter().filter_map(|id| parquet.root_with_id(id)).collect();
        let mut timeline = Timeline::default();
        let visit = |positions: &[u32], arrays: &[arrow_array::ArrayRef]| {
            for ((row_id, begin), position) in integers(&arrays[0])?.iter().zip(integers(&arrays[1])?).zip(positions) {
                if let Some(end) = ends.get(&(*row_id, *begin)) {
                    timeline.0.entry(*end).or_default().insert(*position);
                }
            }
            Ok(())
        };
        parquet.each_batch(&roots, visit).await?;
        Ok(timeline)
    }
}
