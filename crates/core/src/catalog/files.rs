//! Data files, each with what has been deleted from it.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use futures::future::try_join;

use super::database::damaged;
use super::{Among, Catalog, Lifetime, Row, Table};
use crate::{Error, Result};

#[derive(Clone, Debug, PartialEq)]
pub struct StoredFile {
    /// As the writer saw it: the data path and the paths below it, joined.
    pub path: String,
    pub size: u64,
    pub footer_size: Option<u64>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct DataFile {
    pub id: i64,
    pub file: StoredFile,
    pub lifetime: Lifetime,
    /// Before any delete.
    pub rows: u64,
    pub first_row_id: Option<i64>,
    pub partition_id: Option<i64>,
    pub mapping_id: Option<i64>,
    /// The newest snapshot that has rows in it, if it holds rows of several.
    pub newest: Option<i64>,
    /// Before format 0.4: each snapshot with the number of rows that the file held by then.
    pub row_counts: Vec<(i64, u64)>,
    pub delete_files: Vec<DeleteFile>,
    /// Deletes that are kept in the catalog: a snapshot and a position in the file.
    pub inlined_deletes: Vec<(i64, u64)>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct DeleteFile {
    pub id: i64,
    pub file: StoredFile,
    pub lifetime: Lifetime,
    pub is_puffin: bool,
    /// Over all its snapshots.
    pub rows: u64,
    /// The newest snapshot that has deletes in it, if it holds deletes of several.
    pub newest: Option<i64>,
}

impl DataFile {
    /// Oldest first. A merged file has a new id but its oldest part's snapshot, so merging keeps the order.
    pub(crate) fn order(&self) -> (i64, i64) {
        (self.lifetime.begin, self.id)
    }
}

impl Table {
    /// Whether a file may hold rows or deletes from after this snapshot. DuckDB does not always record the newest.
    pub(crate) fn may_outrun(&self, file_id: i64, newest: Option<i64>) -> bool {
        newest.map_or(file_id >= self.next_file_id, |newest| newest > self.version)
    }
}

/// Paths are joined as text; one that is not relative starts afresh.
pub(crate) fn extend_path(folder: &str, path: &str, is_relative: bool) -> Result<String> {
    if !is_relative {
        return Ok(path.to_owned());
    }
    if path.split(['/', '\\']).any(|segment| segment == "..") {
        return Err(damaged(format_args!("the path {path} climbs out of its folder")));
    }
    Ok(format!("{folder}{path}"))
}

const STORED_FILE: &str = "path, path_is_relative, file_size_bytes, footer_size, encryption_key";
const DELETE_FILE: &str = "data_file_id, delete_file_id, path, path_is_relative, file_size_bytes, footer_size, \
    encryption_key, format, begin_snapshot, end_snapshot, delete_count, partial_max?";

impl StoredFile {
    fn read(row: &mut Row, table: &Table) -> Result<Self> {
        let path = extend_path(&table.folder, &row.text()?, row.flag().unwrap_or(true))?;
        let file = Self { path, size: row.count()?, footer_size: row.optional_count()?.filter(|size| *size > 0) };
        match row.optional_text().filter(|key| !key.is_empty()) {
            Some(_) => Err(Error::unsupported(format!(
                "The table {} is encrypted, and lakeglass does not read encrypted lakes",
                table.name
            ))
            .hint("Read it with DuckDB, or copy it there into a lake that is not ENCRYPTED.")),
            None => Ok(file),
        }
    }
}

fn unknown_format(format: &str, file: &StoredFile) -> Error {
    Error::unsupported(format!("{} is in the format '{format}', which lakeglass does not read", file.path))
        .hint("Use a newer lakeglass, or read this table with DuckDB.")
}

impl Catalog {
    /// The files of a table at its snapshot, oldest first, with the deletes that apply then.
    pub async fn files(&self, table: &Table) -> Result<Vec<DataFile>> {
        self.files_between(table, table.version..=table.version, true, None).await
    }

    /// The files that are visible in any of `versions`. Delete files that were replaced are kept unless `only_current`.
    pub(crate) async fn files_between(
        &self,
        table: &Table,
        versions: RangeInclusive<i64>,
        only_current: bool,
        among: Among<'_>,
    ) -> Result<Vec<DataFile>> {
        let (id, first, last) = (table.id, *versions.start(), *versions.end());
        let begun = format!("WHERE table_id = {id} AND begin_snapshot <= {last}");
        let visible = format!("{begun} AND (end_snapshot IS NULL OR end_snapshot > {first})");
        if among.is_some_and(<[_]>::is_empty) {
            return Ok(Vec::new());
        }
        let columns = format!(
            "data_file_id, {STORED_FILE}, file_format, partial_file_info?, partial_max?, begin_snapshot, end_snapshot, \
             record_count, row_id_start, partition_id, mapping_id?"
        );
        let (delete_files, rows) = try_join(
            self.select_among(
                (table, among, 0),
                "delete_file",
                DELETE_FILE,
                if only_current { &visible } else { &begun },
            ),
            self.select_among((table, among, 0), "data_file", &columns, &visible),
        )
        .await?;
        let mut delete_files = by_data_file(delete_files, table)?;
        let mut inlined_deletes = HashMap::<_, Vec<_>>::new();
        let (inlined, until) = (format!("inlined_delete_{id}?"), format!("WHERE begin_snapshot <= {last}"));
        for mut row in self.tables.select(&inlined, "file_id, begin_snapshot, row_id", &until).await? {
            inlined_deletes.entry(row.integer()?).or_default().push((row.integer()?, row.count()?));
        }

        let mut files = Vec::new();
        for mut row in rows {
            let (id, file) = (row.integer()?, StoredFile::read(&mut row, table)?);
            if let Some(format) = row.optional_text().filter(|format| !format.eq_ignore_ascii_case("parquet")) {
                return Err(unknown_format(&format, &file));
            }
            let (newest, row_counts) = partial_file_info(&row.optional_text().unwrap_or_default())?;
            files.push(DataFile {
                id,
                file,
                newest: row.optional_integer()?.or(newest),
                row_counts,
                lifetime: Lifetime::read(&mut row)?,
                rows: row.count()?,
                first_row_id: row.optional_integer()?,
                partition_id: row.optional_integer()?,
                mapping_id: row.optional_integer()?,
                delete_files: delete_files.remove(&id).unwrap_or_default(),
                inlined_deletes: inlined_deletes.remove(&id).unwrap_or_default(),
            });
        }
        files.sort_by_key(DataFile::order);
        Ok(files)
    }

    /// The files that any kept snapshot of a table has, with all their deletes.
    pub(crate) async fn files_ever(&self, table: &Table) -> Result<Vec<DataFile>> {
        self.files_between(table, i64::MIN + 1..=i64::MAX, false, None).await
    }

    /// The delete files of a table at its snapshot, even those whose data file has gone.
    pub async fn delete_files(&self, table: &Table) -> Result<Vec<StoredFile>> {
        let rows = self.tables.select("delete_file", DELETE_FILE, &format!("WHERE table_id = {}", table.id)).await?;
        let all = by_data_file(rows, table)?.into_values().flatten();
        Ok(all.filter(|deletes| deletes.lifetime.holds(table.version)).map(|deletes| deletes.file).collect())
    }

    /// Every file that any kept snapshot needs. A table that cannot be read has none.
    pub async fn all_files(&self) -> Vec<StoredFile> {
        let mut files = Vec::new();
        for table in self.tables_ever().flatten() {
            for file in self.files_ever(&table).await.unwrap_or_default() {
                files.extend(file.delete_files.into_iter().map(|deletes| deletes.file));
                files.push(file.file);
            }
        }
        files
    }
}

/// Reads rows of [`DELETE_FILE`].
fn by_data_file(rows: Vec<Row>, table: &Table) -> Result<HashMap<i64, Vec<DeleteFile>>> {
    let mut by_data_file = HashMap::<_, Vec<_>>::new();
    for mut row in rows {
        let (data_file, id, file) = (row.integer()?, row.integer()?, StoredFile::read(&mut row, table)?);
        let is_puffin = match row.optional_text().unwrap_or_default().to_ascii_lowercase().as_str() {
            "parquet" | "" => false,
            "puffin" => true,
            other => return Err(unknown_format(other, &file)),
        };
        let (lifetime, rows, newest) = (Lifetime::read(&mut row)?, row.count()?, row.optional_integer()?);
        by_data_file.entry(data_file).or_default().push(DeleteFile { id, file, lifetime, is_puffin, rows, newest });
    }
    Ok(by_data_file)
}

type PartialFileInfo = (Option<i64>, Vec<(i64, u64)>);

/// Reads `partial_max:7`, or `2:20|3:30`.
fn partial_file_info(text: &str) -> Result<PartialFileInfo> {
    let parse = || match text.strip_prefix("partial_max:") {
        Some(newest) => Some((Some(newest.parse().ok()?), Vec::new())),
        None => {
            let pair = |pair: &str| {
                pair.split_once(':').and_then(|(version, rows)| version.parse().ok().zip(rows.parse().ok()))
            };
            let counts: Vec<(i64, u64)> = text.split_terminator('|').map(pair).collect::<Option<_>>()?;
            Some((counts.iter().map(|count| count.0).max(), counts))
        }
    };
    parse().ok_or_else(|| damaged(format_args!("'{text}' is not a file's list of snapshots")))
}
