//! Tables that are made up on the spot: what the catalog says of the lake, and ranges of numbers.

use std::sync::Arc;

use async_trait::async_trait;
use datafusion::arrow::array::{Int64Array, RecordBatch};
use datafusion::common::stats::Precision;
use datafusion::logical_expr::Expr;
use futures::StreamExt;
use lakeglass_core::catalog::{Catalog, Cell, Change, StoredFile, Subject};
use lakeglass_core::scan::Piece;
use lakeglass_core::value::{build_batch, quote_name};
use lakeglass_core::{Column, Result, Snapshot, Table, Type, Value};

use super::{Opened, Source};
use crate::session::Context;

const BATCH_ROWS: usize = 8192;
const PIECE_ROWS: usize = 8 * BATCH_ROWS;

/// The key of each kind of change in `ducklake_snapshots`, in DuckDB's order, and its names in the catalog.
const CHANGES: [(&str, &[&str]); 19] = [
    ("schemas_created", &["created_schema"]),
    ("schemas_dropped", &["dropped_schema"]),
    ("tables_created", &["created_table"]),
    ("views_created", &["created_view"]),
    ("scalar_macros_created", &["created_scalar_macro"]),
    ("table_macros_created", &["created_table_macro"]),
    ("tables_dropped", &["dropped_table"]),
    ("tables_altered", &["altered_table"]),
    ("tables_inserted_into", &["inserted_into_table"]),
    ("tables_deleted_from", &["deleted_from_table"]),
    ("views_dropped", &["dropped_view"]),
    ("scalar_macros_dropped", &["dropped_scalar_macro"]),
    ("table_macros_dropped", &["dropped_table_macro"]),
    ("views_altered", &["altered_view"]),
    ("inlined_insert", &["inlined_insert"]),
    ("inlined_delete", &["inlined_delete"]),
    ("flushed_inlined", &["inline_flush", "flushed_inlined"]),
    ("merge_adjacent", &["merge_adjacent"]),
    ("rewrite_delete", &["rewrite_delete"]),
];

pub(crate) enum Listing {
    Snapshots,
    TableInfo(Snapshot),
    Files(Table),
    Options(Snapshot),
    /// One of the catalog's own tables.
    Catalog {
        table: String,
        columns: Vec<Column>,
    },
    Given {
        columns: Vec<Column>,
        rows: Vec<Vec<Value>>,
    },
}

fn text(text: Option<impl Into<String>>) -> Value {
    text.map_or(Value::Null, |text| Value::Text(text.into()))
}

#[async_trait]
impl Source for Listing {
    fn columns(&self) -> Vec<Column> {
        use Type::{Blob, Uuid, Varchar};
        let (big, unsigned) = (Type::BIGINT, Type::UBIGINT);
        let named = |names: &str, types: &[Type]| {
            names.split(' ').zip(types).map(|(name, ty)| Column::new(name, ty.clone())).collect()
        };
        match self {
            Self::Snapshots => named(
                "snapshot_id snapshot_time schema_version changes author commit_message commit_extra_info",
                &[
                    big.clone(),
                    Type::TIMESTAMP_TZ,
                    big,
                    Type::map(Varchar, Type::list(Varchar)),
                    Varchar,
                    Varchar,
                    Varchar,
                ],
            ),
            Self::TableInfo(_) => named(
                "table_name schema_id table_id table_uuid file_count file_size_bytes delete_file_count delete_file_size_bytes",
                &[vec![Varchar, big.clone(), big.clone(), Uuid], vec![big; 4]].concat(),
            ),
            Self::Files(_) => named(
                "data_file data_file_size_bytes data_file_footer_size data_file_encryption_key \
                 delete_file delete_file_size_bytes delete_file_footer_size delete_file_encryption_key",
                &vec![[Varchar, unsigned.clone(), unsigned, Blob]; 2].concat(),
            ),
            Self::Options(_) => named("option_name description value scope scope_entry", &vec![Varchar; 5]),
            Self::Catalog { columns, .. } | Self::Given { columns, .. } => columns.clone(),
        }
    }

    async fn open(&self, context: &Arc<Context>, columns: &[usize], _: &[Expr], _: Option<usize>) -> Result<Opened> {
        let batch = build_batch(&self.columns(), &self.rows(context.lake.catalog()).await?)?.project(columns)?;
        let rows = Precision::Exact(batch.num_rows());
        Ok(Opened {
            description: "a listing".into(),
            rows,
            start: Box::new(move |_| {
                futures::stream::iter([Ok(Box::new([Ok(batch.clone())].into_iter()) as Piece)]).boxed()
            }),
        })
    }
}

impl Listing {
    async fn rows(&self, catalog: &Catalog) -> Result<Vec<Vec<Value>>> {
        let mut rows = Vec::new();
        match self {
            Self::Snapshots => {
                rows.extend(catalog.snapshots(0, u64::MAX).await?.into_iter().map(snapshot_row));
            }
            Self::TableInfo(snapshot) => {
                for entry in catalog
                    .schemas(snapshot.version)
                    .into_iter()
                    .flat_map(|schema| schema.entries)
                    .filter(|entry| entry.view.is_none())
                {
                    let table = catalog.table(&entry, snapshot)?;
                    let data: Vec<_> = catalog.files(&table).await?.into_iter().map(|file| file.file).collect();
                    let totals = [data, catalog.delete_files(&table).await?].into_iter().flat_map(|files| {
                        [files.len() as i128, files.iter().map(|file| i128::from(file.size)).sum()].map(Value::integer)
                    });
                    let head = [
                        text(Some(entry.name.name)),
                        Value::integer(entry.schema_id),
                        Value::integer(entry.id),
                        text(entry.uuid),
                    ];
                    rows.push(head.into_iter().chain(totals).collect());
                }
            }
            Self::Files(table) => {
                let cells = |file: Option<&StoredFile>| {
                    let [size, footer] = [file.map(|file| file.size), file.and_then(|file| file.footer_size)];
                    [
                        text(file.map(|file| &file.path)),
                        size.map_or(Value::Null, Value::integer),
                        footer.map_or(Value::Null, Value::integer),
                        Value::Null,
                    ]
                };
                for file in catalog.files(table).await? {
                    rows.push(
                        [cells(Some(&file.file)), cells(file.delete_files.first().map(|deletes| &deletes.file))]
                            .concat(),
                    );
                }
            }
            Self::Options(snapshot) => {
                let schemas = catalog.schemas(snapshot.version);
                for option in catalog.options() {
                    let scope = option.scope.as_ref().map_or("GLOBAL".into(), |(kind, _)| kind.to_uppercase());
                    let owner = option.scope.as_ref().and_then(|(_, id)| {
                        let table = schemas.iter().flat_map(|schema| &schema.entries).find(|entry| entry.id == *id);
                        table
                            .map(|table| format!("{}.{}", table.name.schema, table.name.name))
                            .or_else(|| catalog.label(*id, snapshot.version))
                    });
                    rows.push(vec![
                        text(Some(&option.key)),
                        Value::Null,
                        text(Some(&option.value)),
                        text(Some(scope)),
                        text(owner),
                    ]);
                }
                rows.sort_by(|a, b| a[0].order(&b[0]));
            }
            Self::Catalog { table, columns } => {
                for mut row in catalog.own_rows(table).await? {
                    let value = |column: &Column| match row.cell() {
                        Cell::Text(text) => Value::Text(text).convert(&Type::Varchar, &column.ty),
                        Cell::Integer(value) => Value::integer(value).convert(&Type::BIGINT, &column.ty),
                        Cell::Real(value) => Value::Float(value).convert(&Type::Float64, &column.ty),
                        Cell::Blob(bytes) => Value::Bytes(bytes).convert(&Type::Blob, &column.ty),
                        Cell::Null => Ok(Value::Null),
                    };
                    rows.push(columns.iter().map(value).collect::<Result<_>>()?);
                }
            }
            Self::Given { rows, .. } => return Ok(rows.clone()),
        }
        Ok(rows)
    }
}

/// A row of [`Listing::Snapshots`].
pub(crate) fn snapshot_row(snapshot: Snapshot) -> Vec<Value> {
    let numbers = [snapshot.version, snapshot.time, snapshot.schema_version].map(Value::integer);
    let notes = [snapshot.author, snapshot.message, snapshot.extra_info].map(text);
    [&numbers[..], &[changes(&snapshot.changes)], &notes].concat()
}

fn changes(changes: &[Change]) -> Value {
    let entry = |(key, kinds): &(&str, &[&str])| {
        let subjects =
            changes.iter().filter(|change| kinds.contains(&change.kind.as_str())).map(|change| match &change.subject {
                Subject::Id(id) => (*id, id.to_string()),
                Subject::Name(parts) if parts.len() == 1 => (0, parts[0].clone()),
                Subject::Name(parts) => (0, parts.iter().map(|part| quote_name(part)).collect::<Vec<_>>().join(".")),
            });
        let subjects: Vec<_> = subjects
            .collect::<std::collections::BTreeSet<_>>()
            .into_iter()
            .map(|(_, text)| Value::Text(text))
            .collect();
        (!subjects.is_empty()).then(|| (text(Some(*key)), Value::List(subjects)))
    };
    Value::Map(CHANGES.iter().filter_map(entry).collect())
}

/// `count` whole numbers, `step` apart.
pub(crate) struct Series {
    pub name: String,
    pub start: i64,
    pub step: i64,
    pub count: u64,
}

#[async_trait]
impl Source for Series {
    fn columns(&self) -> Vec<Column> {
        vec![Column::new(&self.name, Type::BIGINT)]
    }

    async fn open(&self, _: &Arc<Context>, columns: &[usize], _: &[Expr], _: Option<usize>) -> Result<Opened> {
        let (start, step, count, columns) = (self.start, self.step, self.count, columns.to_vec());
        let batch = move |first: u64| {
            let numbers = (first..count.min(first.saturating_add(BATCH_ROWS as u64)))
                .map(|at| start.wrapping_add(step.wrapping_mul(at as i64)));
            Ok(RecordBatch::try_from_iter([("n", Arc::new(Int64Array::from_iter_values(numbers)) as _)])?
                .project(&columns)?)
        };
        let piece = move |first: u64| {
            let firsts = (first..count.min(first.saturating_add(PIECE_ROWS as u64))).step_by(BATCH_ROWS);
            Ok(Box::new(firsts.map(batch.clone())) as Piece)
        };
        Ok(Opened {
            description: format!("{count} numbers"),
            rows: usize::try_from(count).map_or(Precision::Inexact(usize::MAX), Precision::Exact),
            start: Box::new(move |_| futures::stream::iter((0..count).step_by(PIECE_ROWS).map(piece.clone())).boxed()),
        })
    }
}
