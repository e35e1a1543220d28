//! What `publish` has worked out from a large catalog, so that a reader need not go through it.
//!
//! It exists only in the pieces, which never change, so it cannot be stale. `pieces/outline.sql` has its tables.
//! There, a snapshot's rowid is its version, and the rowid of a row about a file begins with the file's group.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use futures::future::try_join_all;
use lakeglass_protocol::history::{Activity, Lane};

use super::database::damaged;
use super::{Catalog, DataFile, Database, Row, Table, each};
use crate::{Column, Result};

/// Each after `lakeglass_`.
pub(super) const TABLES: [&str; 5] = ["runs", "tables", "groups", "zones", "activity"];
/// The tables that are sorted by group.
pub(super) const GROUPED: [&str; 5] = [
    "ducklake_data_file",
    "ducklake_delete_file",
    "ducklake_file_partition_value",
    "ducklake_file_column_stats",
    "ducklake_file_column_statistics",
];
/// A rowid there is a column's id if it has one, the group's number, and a count of the rows.
pub(super) const COLUMN_LIMIT: i64 = 1 << 16;
pub(super) const GROUP_BITS: u32 = 20;
pub(super) const ROW_BITS: u32 = 27;

pub(super) struct Outline {
    runs: Vec<Run>,
    /// By table: the snapshot of the last change to its inlined rows, and how many there are since.
    tables: HashMap<i64, (i64, u64)>,
}

/// Snapshots with no version missing.
struct Run {
    position: u64,
    version: i64,
    count: u64,
}

/// Files that follow each other in a table's order, over all of its history.
#[derive(Clone, Debug)]
pub(crate) struct FileGroup {
    pub number: i64,
    /// Of its first and last files: [`DataFile::order`].
    pub order: RangeInclusive<(i64, i64)>,
    /// No later snapshot has made a difference to its files, so from this one on the totals hold.
    pub settled: i64,
    pub files: u64,
    pub bytes: u64,
    /// If the catalog knows that exactly.
    pub rows: Option<u64>,
}

/// The groups that a query is about. `None` is the whole table.
pub(crate) type Among<'a> = Option<&'a [FileGroup]>;

/// One column over all the files of a group.
pub(crate) struct Zone {
    pub min: Option<String>,
    pub max: Option<String>,
    pub may_be_null: bool,
    pub may_have_value: bool,
}

impl Outline {
    pub async fn load(database: &dyn Database) -> Result<Self> {
        let runs = database.query("SELECT position, version, count FROM lakeglass_runs").await?;
        let tables = database.query("SELECT table_id, settled, inlined_rows FROM lakeglass_tables").await?;
        Ok(Self {
            runs: each(runs, |row| Ok(Run { position: row.count()?, version: row.integer()?, count: row.count()? }))?,
            tables: each(tables, |row| Ok((row.integer()?, (row.integer()?, row.count()?))))?,
        })
    }

    pub fn snapshot_count(&self) -> u64 {
        self.runs.last().map_or(0, |run| run.position + run.count)
    }

    pub fn version_at(&self, position: u64) -> Option<i64> {
        let run = self.runs[..self.runs.partition_point(|run| run.position <= position)].last()?;
        run.version.checked_add_unsigned(position.checked_sub(run.position).filter(|steps| *steps < run.count)?)
    }

    /// How many snapshots are older than a version.
    pub fn count_before(&self, version: i64) -> u64 {
        let run = self.runs[..self.runs.partition_point(|run| run.version <= version)].last();
        run.map_or(0, |run| run.position + version.abs_diff(run.version).min(run.count))
    }
}

impl FileGroup {
    pub fn has_begun(&self, version: i64) -> bool {
        self.order.start().0 <= version
    }
}

impl Catalog {
    /// Whether its rows are fetched as they are needed, which makes it worth asking for few.
    pub fn is_in_pieces(&self) -> bool {
        self.outline.is_some()
    }

    /// In order. `None` for a table that has no outline.
    pub(crate) async fn file_groups(&self, table: &Table) -> Result<Option<Vec<FileGroup>>> {
        if !self.outline.as_ref().is_some_and(|outline| outline.tables.contains_key(&table.id)) {
            return Ok(None);
        }
        let columns = "number, first_snapshot, first_id, last_snapshot, last_id, settled, files, bytes, rows";
        let rows = self.query(&format!("SELECT {columns} FROM lakeglass_groups WHERE table_id = {}", table.id)).await?;
        let groups: Vec<FileGroup> = each(rows, |row| {
            Ok(FileGroup {
                number: row.integer()?,
                order: (row.integer()?, row.integer()?)..=(row.integer()?, row.integer()?),
                settled: row.integer()?,
                files: row.count()?,
                bytes: row.count()?,
                rows: row.optional_count()?,
            })
        })?;
        let is_sound = groups.iter().all(|group| (1..1 << GROUP_BITS).contains(&group.number))
            && groups.is_sorted_by(|one, next| one.number < next.number);
        if is_sound { Ok(Some(groups)) } else { Err(damaged("its groups of files are out of order")) }
    }

    /// The groups that hold these files.
    pub(crate) async fn groups_of(&self, table: &Table, files: &[DataFile]) -> Result<Option<Vec<FileGroup>>> {
        let Some(mut groups) = self.file_groups(table).await? else { return Ok(None) };
        let mut is_needed = vec![false; groups.len() + 1];
        files.iter().for_each(|file| is_needed[groups.partition_point(|it| *it.order.end() < file.order())] = true);
        let mut is_needed = is_needed.into_iter();
        groups.retain(|_| is_needed.next() == Some(true));
        Ok(Some(groups))
    }

    /// Selects from one of the tables that have rows about a table's files, and about a column if `column_id` says so.
    /// Each group is a query of its own, and they run at once, so that exactly their pieces are fetched side by side.
    pub(super) async fn select_among(
        &self,
        (table, among, column_id): (&Table, Among<'_>, i64),
        source: &str,
        columns: &str,
        condition: &str,
    ) -> Result<Vec<Row>> {
        let all = if among.is_none() { self.file_groups(table).await? } else { None };
        let Some(groups) = among.or(all.as_deref()) else {
            return self.tables.select(source, columns, condition).await;
        };
        let select = async |group: &FileGroup| {
            let first = (column_id << GROUP_BITS | group.number) << ROW_BITS;
            let condition = format!("{condition} AND rowid BETWEEN {first} AND {}", first | ((1 << ROW_BITS) - 1));
            self.tables.select(source, columns, &condition).await
        };
        let mut selects = Vec::new();
        for group in groups.iter().filter(|_| (0..COLUMN_LIMIT).contains(&column_id)) {
            selects.push(select(group));
        }
        Ok(try_join_all(selects).await?.into_iter().flatten().collect())
    }

    /// By group. A column that had another type when it was published has none.
    pub(crate) async fn zones(&self, groups: &[FileGroup], column: &Column) -> Result<HashMap<i64, Zone>> {
        let (Some(first), Some(last), 0..COLUMN_LIMIT) = (groups.first(), groups.last(), column.id) else {
            return Ok(HashMap::new());
        };
        let (base, ty) = (column.id << GROUP_BITS, column.ty.catalog_name().replace('\'', "''"));
        let sql = format!(
            "SELECT key - {base}, min, max, may_be_null, may_have_value FROM lakeglass_zones \
             WHERE key BETWEEN {} AND {} AND type = '{ty}'",
            base | first.number,
            base | last.number
        );
        each(self.query(&sql).await?, |row| {
            let (number, min, max) = (row.integer()?, row.optional_text(), row.optional_text());
            let [may_be_null, may_have_value] = [(); 2].map(|()| row.flag() != Some(false));
            Ok((number, Zone { min, max, may_be_null, may_have_value }))
        })
    }

    /// How many inlined rows a table has at its snapshot, if that is known without reading them.
    pub(crate) fn inlined_count(&self, table: &Table) -> Option<u64> {
        let (settled, rows) = self.outline.as_ref()?.tables.get(&table.id)?;
        (*settled <= table.version).then_some(*rows)
    }

    /// What [`crate::history::activity`] gave when the catalog was published.
    pub async fn published_activity(&self) -> Result<Option<Activity>> {
        if self.outline.is_none() {
            return Ok(None);
        }
        let mut rows = self.query("SELECT table_id, name, lists FROM lakeglass_activity").await?.into_iter();
        let unreadable = || damaged("its picture of the history is unreadable");
        let (.., [versions, times]) = rows.next().and_then(lists).ok_or_else(unreadable)?;
        let lane = |row| {
            let (key, name, [positions, added, removed, marks]) = lists(row)?;
            let is_sound = positions.iter().all(|position| (0..versions.len() as i64).contains(position));
            is_sound.then_some(Lane { key, name, positions, added, removed, marks })
        };
        let lanes = rows.map(lane).collect::<Option<_>>().ok_or_else(unreadable)?;
        Ok(Some(Activity { versions, times, lanes }))
    }
}

/// A row of `lakeglass_activity`.
fn lists<const N: usize>(mut row: Row) -> Option<(i64, String, [Vec<i64>; N])> {
    let (key, name, text) = (row.integer().ok()?, row.optional_text()?, row.optional_text()?);
    let lists: [_; N] = text.split(';').map(sums).collect::<Option<Vec<_>>>()?.try_into().ok()?;
    lists.iter().all(|list| list.len() == lists[0].len()).then_some((key, name, lists))
}

fn sums(steps: &str) -> Option<Vec<i64>> {
    let mut sum = 0i64;
    let add = |step: &str| {
        sum = sum.wrapping_add(step.parse().ok()?);
        Some(sum)
    };
    steps.split_terminator(',').map(add).collect()
}
