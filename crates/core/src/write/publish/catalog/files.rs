//! Files, with their statistics and partitions.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use super::{Record, Transcript};
use crate::Result;
use crate::catalog::{Cell, DataFile, StoredFile, cells};
use crate::write::publish::sight::FieldIds;
use crate::write::publish::{Claims, Listing, Source};
use crate::write::record::insert;

const STORED: &str =
    "table_id, path, path_is_relative, file_size_bytes, footer_size, begin_snapshot, end_snapshot, partial_max";

/// A file of the source, and what it has become.
struct Fate<'a> {
    source: &'a Source,
    file: &'a DataFile,
    parts: &'a [(DataFile, Claims)],
    /// The fields that are seen while it is.
    seen: Cow<'a, FieldIds>,
}

impl Transcript<'_> {
    pub(super) async fn files(&self, listings: &[Listing]) -> Result<()> {
        let tables = || self.edition.tables.iter().zip(listings);
        let fates = tables().flat_map(|(source, listing)| {
            source.files.iter().zip(&listing.files).map(move |(file, parts)| {
                (
                    file.id,
                    Fate { source, file, parts, seen: source.fields.during(file.lifetime, &self.edition.versions) },
                )
            })
        });
        let fates: HashMap<i64, Fate> = fates.collect();
        let partitioned = self.partitions(&fates).await?;
        for (source, listing) in tables() {
            self.list(source, listing, &partitioned).await?;
        }
        self.statistics(&fates).await?;
        self.mappings(&fates).await?;

        // The bounds of whole tables are not carried over: they go on covering rows that are gone, and can be wrong.
        let totals = tables().map(|(source, listing)| {
            let files = listing.files.iter().flatten().map(|(file, _)| file);
            (source.table.id, files.fold(0u64, |bytes, file| bytes.saturating_add(file.file.size)))
        });
        let totals: HashMap<_, _> = totals.collect();
        self.copy("table_stats", |row| {
            totals.get(&row.id("table_id")).map(|bytes| row.set("file_size_bytes", *bytes)).is_some()
        })
        .await
    }

    async fn list(&self, source: &Source, listing: &Listing, partitioned: &HashSet<i64>) -> Result<()> {
        let stored = |file: &StoredFile, begin: i64, end: Option<i64>, newest: Option<i64>| {
            let is_relative = !file.path.contains("://");
            let path =
                listing.folder.as_ref().and_then(|folder| file.path.strip_prefix(folder)).filter(|_| is_relative);
            cells![
                source.table.id,
                path.unwrap_or(&file.path),
                is_relative,
                file.size,
                file.footer_size,
                begin,
                end,
                newest
            ]
        };
        let (mut files, mut deletes, mut statistics) = (Vec::new(), Vec::new(), Vec::new());
        for (at, (file, claims)) in listing.files.iter().flat_map(|parts| parts.iter().enumerate()) {
            let (id, partition) =
                (self.file_id(file.id, at), file.partition_id.filter(|_| partitioned.contains(&file.id)));
            let head = cells![id, "parquet", file.rows, file.first_row_id, partition, file.mapping_id];
            files.push([head, stored(&file.file, file.lifetime.begin, file.lifetime.end, file.newest)].concat());
            for own in &file.delete_files {
                let head =
                    cells![self.file_id(own.id, at), id, if own.is_puffin { "puffin" } else { "parquet" }, own.rows];
                deletes.push([head, stored(&own.file, own.lifetime.begin, own.lifetime.end, own.newest)].concat());
            }
            if let Claims::Own(all) = claims {
                statistics.extend(all.iter().map(|own| own.row(id, source.table.id)));
            }
        }
        let columns =
            format!("data_file_id, file_format, record_count, row_id_start, partition_id, mapping_id, {STORED}");
        insert(&self.new, "data_file", &columns, &files).await?;
        let columns = format!("delete_file_id, data_file_id, format, delete_count, {STORED}");
        insert(&self.new, "delete_file", &columns, &deletes).await?;
        insert(&self.new, "file_column_stats", crate::write::statistics::COLUMNS, &statistics).await
    }

    async fn statistics(&self, fates: &HashMap<i64, Fate<'_>>) -> Result<()> {
        let visit = |mut row: Record, kept: &mut Vec<Vec<Cell>>| {
            let Some(fate) = fates.get(&row.id("data_file_id")).filter(|fate| fate.seen.contains(&row.id("column_id")))
            else {
                return;
            };
            match fate.parts {
                [(_, Claims::Source)] => {}
                // A variant's paths are values too.
                [(_, Claims::SourceCounts)] if row.get("variant_path").is_none() => {
                    ["min_value", "max_value", "extra_stats"].into_iter().for_each(|bound| row.set(bound, Cell::Null));
                }
                _ => return,
            }
            row.set("data_file_id", self.file_id(fate.file.id, 0));
            kept.push(row.cells);
        };
        self.copy_each("file_column_stats", "file_column_stats", visit).await?;
        self.copy_each("file_column_statistics", "file_column_stats", visit).await?;
        self.copy_each("file_variant_stats", "file_variant_stats", visit).await
    }

    /// Gives the files that keep their partition: those whose every key is a column that is seen with them.
    async fn partitions(&self, fates: &HashMap<i64, Fate<'_>>) -> Result<HashSet<i64>> {
        // Format 0.1 recorded a partition column by its position, which may since have changed.
        if self.edition.catalog().format_version() == "0.1" {
            return Ok(HashSet::new());
        }
        let (mut keys, tables) = (HashMap::<i64, Vec<i64>>::new(), &self.edition.entries);
        self.copy("partition_info", |row| tables.contains_key(&row.id("table_id"))).await?;
        self.copy("partition_column", |row| {
            keys.entry(row.id("partition_id")).or_default().push(row.id("column_id"));
            tables.contains_key(&row.id("table_id"))
        })
        .await?;
        let keeps = |fate: &&Fate| {
            let keys = fate.file.partition_id.and_then(|id| keys.get(&id));
            keys.is_some_and(|keys| keys.iter().all(|key| fate.seen.contains(key)))
        };
        let partitioned: HashSet<i64> = fates.values().filter(keeps).map(|fate| fate.file.id).collect();
        self.copy_each("file_partition_value", "file_partition_value", |mut row, kept| {
            let id = row.id("data_file_id");
            for part in 0..fates.get(&id).filter(|_| partitioned.contains(&id)).map_or(0, |fate| fate.parts.len()) {
                row.set("data_file_id", self.file_id(id, part));
                kept.push(row.cells.clone());
            }
        })
        .await?;
        Ok(partitioned)
    }

    /// Of added files that stay where they are.
    async fn mappings(&self, fates: &HashMap<i64, Fate<'_>>) -> Result<()> {
        let mapped = fates.values().filter_map(|fate| Some((fate.parts.first()?.0.mapping_id?, fate.source)));
        let mapped: HashMap<_, _> = mapped.collect();
        self.copy("column_mapping", |row| mapped.contains_key(&row.id("mapping_id"))).await?;
        self.copy("name_mapping", |row| {
            if row.get("is_partition") == Some(&Cell::Null) {
                row.set("is_partition", false);
            }
            mapped
                .get(&row.id("mapping_id"))
                .is_some_and(|source| source.fields.ever.contains(&row.id("target_field_id")))
        })
        .await
    }
}
