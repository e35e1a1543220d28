//! Writes a data file again, with some of its rows and fields. They keep their order, ids, snapshots and types.

use arrow_array::BooleanArray;
use futures::TryStreamExt;
use roaring::RoaringBitmap;

use super::Claims;
use super::data::{Maker, SiteFile, positions_digest, stored};
use super::sight::FieldIds;
use crate::catalog::{DataFile, Table};
use crate::parquet_file::{ParquetFile, children};
use crate::scan::{Plan, ROW_ID, Request, Rows, SNAPSHOT_ID, Scan, Timeline};
use crate::write::creation::CREATED_BY;
use crate::write::files::{Arrangement, Sink};
use crate::write::options::Options;
use crate::write::rows::hidden_columns;
use crate::write::statistics::{Statistics, include_all};
use crate::{Column, Error, Result, Type};

/// A file ends with the row group that takes it past this size. With groups no larger, every host takes it.
const PART_BYTES: usize = 12 << 20;
/// No table has a field with this id, so it reads as NULL.
const NO_FIELD: i64 = 2_147_483_000;

pub(super) struct Rewrite<'a> {
    maker: &'a Maker<'a>,
    file: &'a DataFile,
    rows: &'a RoaringBitmap,
    /// The table's, as they were when the file was written.
    then: Vec<Column>,
    /// Those to write, and then any hidden ones.
    columns: Vec<Column>,
    newest: Option<i64>,
}

impl<'a> Rewrite<'a> {
    pub fn new(
        maker: &'a Maker<'a>,
        file: &'a DataFile,
        parquet: &ParquetFile,
        inserts: &Timeline,
        rows: &'a RoaringBitmap,
        fields: &FieldIds,
    ) -> Result<Self> {
        let (catalog, table) = (maker.edition.catalog(), &maker.source.table);
        let last = inserts.0.keys().last().copied().filter(|last| *last > file.lifetime.begin);
        let mut then = catalog.columns_at(table, last.unwrap_or(file.lifetime.begin))?;
        for column in catalog.columns_at(table, file.lifetime.begin)? {
            then.extend(then.iter().all(|other| other.id != column.id).then_some(column));
        }
        let mut columns = seen_fields(&then, fields);
        // A variant that the file lacks reads as NULL, and is not written.
        let is_stored = |column: &Column| file.mapping_id.is_some() || parquet.root_with_id(column.id).is_some();
        let has_variant = |column: &Column| column.ty.holds(&|ty| *ty == Type::Variant);
        if let Some(column) = columns.iter().find(|column| has_variant(column) && is_stored(column)) {
            return Err(Error::unsupported(format!(
                "A file of {} holds rows or columns that are not to be published, and lakeglass cannot write its VARIANT column {} again",
                table.name, column.name
            ))
            .hint("In DuckDB, CREATE OR REPLACE TABLE t AS FROM t, and publish with --history latest. Or leave the table out with --table."));
        }
        columns.retain(|column| !has_variant(column));
        columns.iter_mut().for_each(|column| maker.source.fields.hide_names(column));
        columns.extend(columns.is_empty().then(no_field));

        let holds = |id: i64| file.mapping_id.is_none() && parquet.root_with_id(id).is_some();
        let [row_id, snapshot_id] = hidden_columns();
        columns.extend((holds(ROW_ID) || (rows.len() < file.rows && file.first_row_id.is_some())).then_some(row_id));
        columns.extend((holds(SNAPSHOT_ID) || last.is_some()).then_some(snapshot_id));
        Ok(Self { maker, file, rows, then, columns, newest: file.newest.max(last) })
    }

    /// The files that take its place, with no deletes yet.
    pub async fn run(self) -> Result<(Vec<(DataFile, Claims)>, Vec<SiteFile>)> {
        let shape: Vec<_> =
            self.columns.iter().flat_map(Column::fields).map(|f| (f.id, &f.name, f.ty.catalog_name())).collect();
        let recipe = (
            CREATED_BY,
            self.maker.mark(self.file),
            self.file.first_row_id,
            &self.file.row_counts,
            shape,
            positions_digest(self.rows),
        );
        let path = |part: usize| self.maker.path((&recipe, part), "");
        let earlier: Vec<_> = (0..).map_while(|part| self.maker.earlier(&path(part))).collect();
        if let Some(parts) = self.describe(&earlier, &path).await.ok().flatten() {
            return Ok((parts, earlier));
        }
        let made = self.write().await?.into_iter().enumerate();
        let made: Vec<_> = made.map(|(part, (name, size))| self.maker.made(&path(part), &name, size)).collect();
        let lost = || Error::damaged(format!("{} did not give all its rows", self.file.file.path));
        Ok((self.describe(&made, &path).await?.ok_or_else(lost)?, made))
    }

    /// Gives the names and the sizes of the new files.
    async fn write(&self) -> Result<Vec<(String, u64)>> {
        let Maker { edition, source, staging, scratch_table, .. } = self.maker;
        let table = Table { columns: self.then.clone(), version: i64::MAX, ..source.table.clone() };
        let request =
            Request { columns: self.columns.clone(), rows: Rows::Inserted { since: i64::MIN }, ..Request::all(table) };
        let plan = Plan::of_files(edition.catalog(), request, vec![self.file.clone()]).await?;
        let mut batches = Scan::new(&edition.lake, plan).batches();
        let options = Options { group_bytes: PART_BYTES, file_bytes: PART_BYTES as u64, ..Options::of(|_| None) };
        let table = Table { columns: self.columns.clone(), ..Table::clone(scratch_table) };
        let mut sink =
            Sink::new((*staging).clone(), table.into(), self.columns.clone(), options, Arrangement::default());
        let mut start = 0;
        while let Some(batch) = batches.try_next().await? {
            let span = start..start + batch.num_rows() as u32;
            start = span.end;
            if self.rows.contains_range(span.clone()) {
                sink.push(&batch).await?;
            } else {
                let seen: BooleanArray = span.map(|position| Some(self.rows.contains(position))).collect();
                sink.push(&arrow_select::filter::filter_record_batch(&batch, &seen)?).await?;
            }
        }
        Ok(sink.finish().await?.into_iter().map(|file| (file.path, file.size)).collect())
    }

    /// From their footers, so that the catalog is the same whenever they were made. `None` if rows are missing.
    async fn describe(
        &self,
        files: &[SiteFile],
        path: &dyn Fn(usize) -> String,
    ) -> Result<Option<Vec<(DataFile, Claims)>>> {
        let (mut parts, mut rows) = (Vec::new(), 0);
        let holds_row_ids = self.columns.iter().any(|column| column.id == ROW_ID);
        for (at, file) in files.iter().enumerate() {
            let parquet = self.maker.footer(file).await?;
            let part = DataFile {
                file: stored(&path(at), file, Some(parquet.footer_size)),
                rows: parquet.rows().into(),
                first_row_id: self
                    .file
                    .first_row_id
                    .filter(|_| !holds_row_ids)
                    .map(|first| first.saturating_add_unsigned(rows)),
                mapping_id: None,
                newest: self.newest,
                row_counts: Vec::new(),
                ..self.file.clone()
            };
            rows += part.rows;
            parts.push((part, Claims::Own(self.statistics(&parquet)?)));
        }
        Ok((rows == self.rows.len()).then_some(parts))
    }

    fn statistics(&self, parquet: &ParquetFile) -> Result<Vec<Statistics>> {
        let (mut all, mut stored, mut below) = (Vec::new(), Vec::new(), Vec::from_iter(parquet.fields.iter().rev()));
        while let Some(field) = below.pop() {
            below.extend(children(field).iter().rev());
            stored.extend((!field.data_type().is_nested()).then(|| Type::of_field(field)).transpose()?);
        }
        for group in parquet.metadata.row_groups() {
            let leaves = self.columns.iter().flat_map(Column::leaves).zip(&stored).zip(group.columns());
            let own = leaves.filter(|((leaf, _), _)| leaf.id < NO_FIELD);
            include_all(&mut all, own.map(|((leaf, stored), chunk)| Statistics::of_chunk(leaf, chunk, stored)));
        }
        Ok(all)
    }
}

fn no_field() -> Column {
    Column { id: NO_FIELD, ..Column::new("none", Type::Boolean) }
}

/// A struct that has none left still says which rows are NULL.
fn seen_fields(columns: &[Column], seen: &FieldIds) -> Vec<Column> {
    fn prune(column: &mut Column, seen: &FieldIds) {
        if let Type::Struct(fields) = &mut column.ty {
            *fields = seen_fields(fields, seen);
            fields.extend(fields.is_empty().then(no_field));
        } else {
            column.ty.children_mut().into_iter().for_each(|inner| prune(inner, seen));
        }
    }
    let mut columns: Vec<_> = columns.iter().filter(|column| seen.contains(&column.id)).cloned().collect();
    columns.iter_mut().for_each(|column| prune(column, seen));
    columns
}
