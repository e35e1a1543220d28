//! INSERT, UPDATE, DELETE, MERGE, and rows from files.

use datafusion::arrow::array::{Array, AsArray, BooleanArray, RecordBatch};
use datafusion::arrow::compute::filter_record_batch;
use datafusion::arrow::datatypes::Int64Type;
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};
use lakeglass_core::Error;
use lakeglass_core::catalog::Table;
use lakeglass_core::write::Writer;
use lakeglass_import::Reader;

use super::Target;
use crate::bind::{BoundModify, BoundRows};
use crate::error::{Result, of_arrow};
use crate::session::{Context, Options, Scope};
use crate::syntax::statement::{Action, Clause, CopiedFile, Insert, Matching, Modify};

/// Adds the rows of files that were surveyed for this table, and counts them.
pub async fn import(writer: &mut Writer, table: Table, reader: &Reader, threads: usize) -> Result<u64> {
    let context = Context { options: Options { threads, ..Options::default() }, ..Context::of(writer) };
    let (schema, now) = (table.name.schema.clone(), chrono::Utc::now().timestamp_micros());
    let scope = Scope { lakes: vec![context.into()], current: 0, schema, now, called: None };
    let rows = scope.bind(|binder| binder.imported(&table, reader)).await?;
    append(writer, table, scope.run(rows).await?.batches).await
}

pub(super) async fn append(
    writer: &mut Writer,
    table: Table,
    mut batches: BoxStream<'static, Result<RecordBatch>>,
) -> Result<u64> {
    let (mut changes, mut rows) = (writer.change_rows(table), 0);
    while let Some(batch) = batches.try_next().await? {
        changes.insert(batch.columns()).await?;
        rows += batch.num_rows() as u64;
    }
    changes.finish().await?;
    Ok(rows)
}

impl Target<'_> {
    pub(super) async fn insert(&mut self, insert: &Insert) -> Result<u64> {
        let table = self.table()?;
        let batches = match self.scope.bind(|binder| binder.insert(&table, insert)).await? {
            BoundRows::Given(batch) => stream::iter([Ok(batch)]).boxed(),
            BoundRows::Query(query) => self.scope.run(query).await?.batches,
        };
        append(self.writer, table, batches).await
    }

    pub(super) async fn copy_from(&mut self, matching: &Matching, file: &CopiedFile) -> Result<u64> {
        let table = self.table()?;
        let rows = self.scope.bind(|binder| binder.copy_from(&table, matching, file)).await?;
        append(self.writer, table, self.scope.run(rows).await?.batches).await
    }

    pub(super) async fn modify(&mut self, modify: &Modify) -> Result<u64> {
        let table = self.table()?;
        if let (Modify { filter: None, others, .. }, [Clause { action: Action::Delete, .. }]) =
            (modify, &modify.clauses[..])
            && others.is_empty()
        {
            return Ok(self.writer.truncate(table).await?);
        }
        let BoundModify(query) = self.scope.bind(|binder| binder.modify(self.lake, &table, modify)).await?;
        let mut batches = self.scope.run(query).await?.batches;
        let (mut changes, mut rows) = (self.writer.change_rows(table), 0);
        while let Some(batch) = batches.try_next().await? {
            let addresses = batch.column(0).as_primitive::<Int64Type>();
            let writes = batch.columns().get(1).map(|writes| writes.as_boolean());
            let (mut updated, mut inserted) = (Vec::new(), Vec::new());
            for (row, address) in addresses.iter().enumerate() {
                let is_first = address.is_none_or(|address| changes.delete(address));
                rows += u64::from(is_first);
                let Some(writes) = writes else { continue };
                // UPDATE … FROM takes the first match, as DuckDB does. In a MERGE, no match has more right than another.
                if !is_first && modify.join.is_some() {
                    let error = Error::invalid("A row of the table matches several rows of the MERGE's source");
                    return Err(error.hint("Leave one for each key, say with SELECT DISTINCT ON (key).").into());
                }
                let is_written = is_first && writes.is_valid(row) && writes.value(row);
                updated.push(is_written && address.is_some());
                inserted.push(is_written && address.is_none());
            }
            let only = |mask: Vec<bool>| {
                let kept = mask.contains(&true).then(|| filter_record_batch(&batch, &BooleanArray::from(mask)));
                kept.transpose().map_err(|error| of_arrow(&error))
            };
            if let Some(batch) = only(updated)? {
                changes.reinsert(&batch.columns()[3..], batch.column(2)).await?;
            }
            if let Some(batch) = only(inserted)? {
                changes.insert(&batch.columns()[3..]).await?;
            }
        }
        changes.finish().await?;
        Ok(rows)
    }
}
