//! Decides, from the catalog alone, which files a scan reads. A plan is plain data.

use std::collections::HashMap;
use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use futures::future::try_join3;

use super::shortlist::{Counted, Shortlist, SkippedGroup};
use crate::catalog::{Among, Catalog, DataFile, InlinedRow, NameMapping, damaged};
use crate::prune::{FilePruner, Predicate, SkipReason};
use crate::value::build_array;
use crate::{Column, Error, Result, Table, Type, Value};

/// The ids of the virtual columns are the field ids under which a file may store them.
pub const ROW_ID: i64 = 2_147_483_540;
pub const SNAPSHOT_ID: i64 = 2_147_483_539;
/// Where a row is kept, by which it can be deleted: its file's id above 32 bits of position, or for an inlined row,
/// the complement of its row id.
pub const ADDRESS: i64 = 2_147_483_538;

pub fn address_column() -> Column {
    Column { id: ADDRESS, ..Column::new("row address", Type::BIGINT) }
}

/// `snapshot_id` and `rowid`, which a scan can give beside a table's own columns.
pub fn virtual_columns() -> [Column; 2] {
    [("snapshot_id", SNAPSHOT_ID), ("rowid", ROW_ID)].map(|(name, id)| Column { id, ..Column::new(name, Type::BIGINT) })
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rows {
    /// Those that exist at the table's snapshot.
    Live,
    /// Those inserted from snapshot `since` to the table's. `snapshot_id` says when.
    Inserted { since: i64 },
    /// Likewise, those deleted.
    Deleted { since: i64 },
    /// Those that exist at the table's snapshot, but not in the same place at another, earlier or later.
    NotAt { other: i64 },
}

#[derive(Clone, Debug)]
pub struct Request {
    pub table: Table,
    /// Top-level columns of the table, or virtual ones.
    pub columns: Vec<Column>,
    pub rows: Rows,
    pub predicate: Predicate,
    /// No more rows than this are needed. It has no effect beside a predicate.
    pub limit: Option<u64>,
}

impl Request {
    /// Every row and column.
    pub fn all(table: Table) -> Self {
        Self { columns: table.columns.clone(), table, rows: Rows::Live, predicate: Predicate::ALWAYS, limit: None }
    }

    /// Every row, with no columns.
    pub fn count(table: Table) -> Self {
        Self { columns: Vec::new(), ..Self::all(table) }
    }

    /// Whether a number answers it.
    pub(super) fn only_counts(&self) -> bool {
        self.columns.is_empty()
            && self.rows == Rows::Live
            && self.predicate == Predicate::ALWAYS
            && self.limit.is_none()
    }
}

#[derive(Debug)]
pub struct Plan {
    pub request: Request,
    pub schema: SchemaRef,
    pub files: Vec<PlannedFile>,
    pub skipped: Vec<SkippedFile>,
    /// These two stand for files that were never listed, which only a catalog in pieces allows.
    pub skipped_groups: Vec<SkippedGroup>,
    pub counted: Counted,
    /// The rows that are kept in the catalog, which are not pruned.
    pub inlined: RecordBatch,
}

#[derive(Debug)]
pub struct PlannedFile {
    pub data: DataFile,
    /// How many rows it gives before any predicate, where the catalog knows that exactly.
    pub rows: Option<u64>,
    pub(crate) mapping: Option<Arc<NameMapping>>,
}

#[derive(Clone, Debug)]
pub struct SkippedFile {
    pub path: String,
    pub reason: SkipReason,
}

impl Plan {
    pub async fn new(catalog: &Catalog, request: Request) -> Result<Self> {
        let Shortlist { groups, skipped: skipped_groups, counted } = Shortlist::new(catalog, &request).await?;
        let (table, among, schema) = (&request.table, groups.as_deref(), Column::schema(&request.columns));
        let (candidates, pruner, inlined) = try_join3(
            candidates(catalog, table, request.rows, among),
            FilePruner::load(catalog, table, &request.predicate, among),
            inlined(catalog, &request, &schema),
        )
        .await?;
        Ok(Self {
            skipped_groups,
            counted,
            inlined,
            ..Self::pruned(catalog, &request, candidates, pruner, among).await?
        })
    }

    /// Reads some of a table's files, and none of its inlined rows.
    pub(crate) async fn of_files(catalog: &Catalog, request: Request, candidates: Vec<DataFile>) -> Result<Self> {
        let groups = catalog.groups_of(&request.table, &candidates).await?;
        let pruner = FilePruner::load(catalog, &request.table, &request.predicate, groups.as_deref()).await?;
        Self::pruned(catalog, &request, candidates, pruner, groups.as_deref()).await
    }

    /// It lists no files again, since a writer's catalog may have moved on.
    pub(super) async fn narrowed(&self, catalog: &Catalog, predicate: Predicate) -> Result<Self> {
        let predicate = Predicate::And(vec![self.request.predicate.clone(), predicate]);
        let candidates = self.files.iter().map(|file| file.data.clone()).collect();
        let mut plan = Self::of_files(catalog, Request { predicate, ..self.request.clone() }, candidates).await?;
        plan.skipped.extend_from_slice(&self.skipped);
        Ok(Self { skipped_groups: self.skipped_groups.clone(), inlined: self.inlined.clone(), ..plan })
    }

    async fn pruned(
        catalog: &Catalog,
        request: &Request,
        candidates: Vec<DataFile>,
        mut pruner: FilePruner<'_>,
        among: Among<'_>,
    ) -> Result<Self> {
        let table = &request.table;
        pruner.add_partitions(catalog, table, &candidates, among).await?;
        let mut rows_wanted = request.limit.filter(|_| request.predicate == Predicate::ALWAYS).unwrap_or(u64::MAX);
        let (mut files, mut skipped, mut mappings) = (Vec::new(), Vec::new(), HashMap::new());
        for data in candidates {
            if let Some(reason) = pruner.reason_to_skip(&data).or((rows_wanted == 0).then_some(SkipReason::Limit)) {
                skipped.push(SkippedFile { path: data.file.path, reason });
                continue;
            }
            if data.rows > u32::MAX.into() {
                return Err(Error::unsupported(format!(
                    "{} claims over 4 billion rows, the limit for one file",
                    data.file.path
                )));
            }
            if let Some(id) = data.mapping_id.filter(|id| !mappings.contains_key(id)) {
                mappings.insert(id, Arc::new(catalog.name_mapping(id).await?));
            }
            let rows = live_rows(table, &data).filter(|_| request.rows == Rows::Live);
            rows_wanted = rows_wanted.saturating_sub(rows.unwrap_or(0));
            let mapping = data.mapping_id.and_then(|id| mappings.get(&id).cloned());
            files.push(PlannedFile { rows, mapping, data });
        }
        let schema = Column::schema(&request.columns);
        Ok(Self {
            inlined: RecordBatch::new_empty(schema.clone()),
            request: request.clone(),
            schema,
            files,
            skipped,
            skipped_groups: Vec::new(),
            counted: Counted::default(),
        })
    }

    pub fn is_filtered(&self) -> bool {
        self.request.predicate != Predicate::ALWAYS
    }

    /// How many files are left out, listed or not.
    pub fn skipped_files(&self) -> u64 {
        self.skipped_groups.iter().fold(self.skipped.len() as u64, |files, group| files.saturating_add(group.files))
    }

    /// How many rows the scan covers, if that is known without reading a file.
    pub fn exact_rows(&self) -> Option<u64> {
        let is_whole = !self.is_filtered() && self.skipped_files() == 0;
        let in_files = self.files.iter().map(|file| file.rows).sum::<Option<u64>>();
        let rows = in_files.filter(|_| is_whole)?.checked_add(self.unread_rows())?;
        self.request.limit.is_none_or(|limit| rows <= limit).then_some(rows)
    }

    /// The scan gives no more rows than this.
    pub fn most_rows(&self) -> u64 {
        self.files
            .iter()
            .map(|file| file.rows.unwrap_or(file.data.rows))
            .sum::<u64>()
            .saturating_add(self.unread_rows())
    }

    /// The stored size of what it reads, if all columns are alike.
    pub(super) fn likely_bytes(&self) -> u64 {
        let bytes = self.files.iter().fold(0u64, |bytes, file| bytes.saturating_add(file.data.file.size));
        (bytes / self.request.table.columns.len().max(1) as u64).saturating_mul(self.request.columns.len() as u64)
    }

    /// Those that are in none of the listed files.
    fn unread_rows(&self) -> u64 {
        self.counted.rows.saturating_add(self.inlined.num_rows() as u64)
    }
}

/// The files that can hold wanted rows.
async fn candidates(catalog: &Catalog, table: &Table, rows: Rows, among: Among<'_>) -> Result<Vec<DataFile>> {
    let mut files = match rows {
        Rows::Live => return catalog.files_between(table, table.version..=table.version, true, among).await,
        Rows::Inserted { since } => return touched(catalog, table, since, false, among).await,
        Rows::Deleted { since } => return touched(catalog, table, since, true, among).await,
        Rows::NotAt { other } if other <= table.version => {
            touched(catalog, table, other.saturating_add(1), false, among).await?
        }
        Rows::NotAt { other } => {
            touched(catalog, &Table { version: other, ..table.clone() }, table.version + 1, true, among).await?
        }
    };
    files.retain(|file| file.lifetime.holds(table.version));
    Ok(files)
}

/// The files that may have gained rows, or lost them, from snapshot `since` to the table's.
async fn touched(
    catalog: &Catalog,
    table: &Table,
    since: i64,
    is_deleted: bool,
    among: Among<'_>,
) -> Result<Vec<DataFile>> {
    let mut files = catalog.files_between(table, since.saturating_sub(1)..=table.version, false, among).await?;
    // A file that is dated back, and does not say how far it reaches, may reach any snapshot.
    let written_before = match catalog.snapshot(crate::At::Version(since.saturating_sub(1))).await {
        Ok(before) => before.next_file_id,
        Err(_) => i64::MIN,
    };
    let reaches = |id: i64, begin: i64, newest: Option<i64>| {
        begin >= since || newest.map_or(id >= written_before, |n| n >= since)
    };
    files.retain(|file| match is_deleted {
        false => reaches(file.id, file.lifetime.begin, file.newest),
        true => {
            file.lifetime.end.is_some_and(|end| end <= table.version)
                || file.inlined_deletes.iter().any(|(version, _)| *version >= since)
                || file.delete_files.iter().any(|deletes| reaches(deletes.id, deletes.lifetime.begin, deletes.newest))
        }
    });
    Ok(files)
}

pub(crate) fn live_rows(table: &Table, file: &DataFile) -> Option<u64> {
    let in_delete_file = match &file.delete_files[..] {
        _ if table.may_outrun(file.id, file.newest) => return None,
        [] => 0,
        [deletes] if !table.may_outrun(deletes.id, deletes.newest) => deletes.rows,
        _ => return None,
    };
    let mut inlined: Vec<u64> = file.inlined_deletes.iter().map(|(_, position)| *position).collect();
    inlined.sort_unstable();
    inlined.dedup();
    file.rows.checked_sub(in_delete_file)?.checked_sub(inlined.len() as u64)
}

async fn inlined(catalog: &Catalog, request: &Request, schema: &SchemaRef) -> Result<RecordBatch> {
    if let Some(count) = catalog.inlined_count(&request.table).filter(|count| *count == 0 || request.only_counts())
        && request.rows == Rows::Live
    {
        let count = u32::try_from(count).map_err(|_| damaged("it claims more inlined rows than it can hold"))?;
        return if count == 0 {
            Ok(RecordBatch::new_empty(schema.clone()))
        } else {
            super::batch(schema, Vec::new(), count as usize)
        };
    }
    let (version, rows) = (request.table.version, request.rows);
    let live = |version: i64, begin: &str, end: &str| {
        format!("({begin} <= {version} AND ({end} IS NULL OR {end} > {version}))")
    };
    let condition = move |begin: &str, end: &str| match rows {
        Rows::Live => live(version, begin, end),
        Rows::NotAt { other } => format!("{} AND NOT {}", live(version, begin, end), live(other, begin, end)),
        Rows::Inserted { since } => format!("{begin} BETWEEN {since} AND {version}"),
        Rows::Deleted { since } => format!("{end} BETWEEN {since} AND {version}"),
    };
    let mut found = catalog.inlined_rows(&request.table, &request.columns, &condition).await?;
    let arrays = request.columns.iter().enumerate().map(|(at, column)| {
        let value = |row: &mut InlinedRow| match (column.id, rows) {
            (ROW_ID, _) => Value::integer(row.row_id),
            (ADDRESS, _) if row.row_id >= 0 => Value::integer(!row.row_id),
            (SNAPSHOT_ID, Rows::Deleted { .. }) => row.lifetime.end.map_or(Value::Null, Value::integer),
            (SNAPSHOT_ID, _) => Value::integer(row.lifetime.begin),
            _ => std::mem::replace(&mut row.values[at], Value::Null),
        };
        build_array(&found.iter_mut().map(value).collect::<Vec<_>>(), &column.ty)
    });
    super::batch(schema, arrays.collect::<Result<_>>()?, found.len())
}
