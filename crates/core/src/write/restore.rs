//! Makes a table what it was at an earlier snapshot, as a new change on top of its history.
//!
//! Old rows are copied, and old files never listed again: expiry would delete those from under the new snapshot.

use std::collections::HashMap;

use arrow_array::BooleanArray;
use arrow_select::filter::filter_record_batch;
use futures::TryStreamExt;
use futures::stream::BoxStream;
use roaring::RoaringTreemap;

use super::definitions::without_ids;
use super::record::{Edit, TableEdit};
use super::{Writer, columns, inlining};
use crate::catalog::{Entry, Name, PartitionKey, Table, damaged};
use crate::scan::{Plan, Request, Scan, address_column, integers, virtual_columns};
use crate::{Column, Result, Snapshot};

impl Writer {
    /// `name` is what the table or view is called now, or else what it was called then.
    pub async fn restore(&mut self, name: &Name, then: &Snapshot) -> Result<()> {
        let named = self.find(name).ok();
        let same = named.as_ref().and_then(|entry| self.catalog().entry(entry.id, then.version));
        let old = same.map_or_else(|| self.catalog().find(name, then.version), Ok)?;
        let alive = self.catalog().entry(old.id, self.snapshot().version);
        let is_alive = alive.is_some();
        let entry = match alive {
            Some(entry) => entry,
            None => self.create_again(&old, named, then).await?,
        };
        if old.view.is_none() {
            let source = self.catalog().table(&old, then)?;
            self.restore_table(&entry, &source, is_alive).await?;
        }
        if entry.comment == old.comment { Ok(()) } else { self.comment(entry, None, old.comment).await }
    }

    /// What was dropped comes back as something new, in place of whatever has its name.
    async fn create_again(&mut self, old: &Entry, usurper: Option<Entry>, then: &Snapshot) -> Result<Entry> {
        if let Some(usurper) = usurper {
            self.drop(usurper).await?;
        }
        if self.schema(&old.name.schema).is_err() {
            self.create_schema(&old.name.schema).await?;
        }
        match &old.view {
            Some(view) => self.create_view(&old.name, view.clone()).await?,
            None => drop(self.create_table(&old.name, self.catalog().table(old, then)?.columns).await?),
        }
        self.find(&old.name)
    }

    async fn restore_table(&mut self, entry: &Entry, source: &Table, is_same_table: bool) -> Result<()> {
        let now = self.table(entry.id)?;
        self.depend_on(now.id);
        let types: HashMap<_, _> =
            now.columns.iter().flat_map(Column::fields).map(|field| (field.id, field.ty.catalog_name())).collect();
        let is_unchanged = |field: &Column| types.get(&field.id) == Some(&field.ty.catalog_name());
        // A column that was dropped or widened has lost values, so then no row can stay.
        let (mut columns, mut staying) = (source.columns.clone(), RoaringTreemap::new());
        if !is_same_table {
            columns.clone_from(&now.columns);
        } else if columns.iter().flat_map(Column::fields).all(is_unchanged) {
            staying = self.delete_since(now.clone(), source.version).await?;
        } else {
            self.truncate(now.clone()).await?;
            // An id cannot go back to a narrower type, and DuckDB keeps columns in the order of their ids.
            let is_widened =
                |field: &Column| self.catalog().last_type_name(&now, field.id) != Some(field.ty.catalog_name());
            let kept = columns.iter().take_while(|column| !column.fields().into_iter().any(is_widened)).count();
            let renewed = without_ids(columns.split_off(kept));
            columns.extend(renewed);
            columns::prepare(&mut columns, self.catalog().highest_column_id(&now))?;
        }
        self.restore_definition(entry, source, columns).await?;

        let count =
            Scan::new(self.lake(), Plan::new(self.catalog(), Request::count(source.clone())).await?).count().await?;
        if count == staying.len() {
            return Ok(());
        }
        inlining::check_movable(self.catalog(), source).await?;
        let [_, row_id] = virtual_columns();
        let mut batches = self.read(source, [&source.columns[..], &[row_id]].concat()).await?;
        let (table, mut rows) = (self.table(entry.id)?, staying.len());
        let mut changes = self.change_rows(table);
        while let Some(batch) = batches.try_next().await? {
            let row_ids = integers(batch.column(source.columns.len()))?.iter();
            let is_missing: BooleanArray = row_ids.map(|id| Some(!staying.contains(*id as u64))).collect();
            let missing = filter_record_batch(&batch, &is_missing)?;
            let (values, row_ids) = missing.columns().split_at(source.columns.len());
            rows += missing.num_rows() as u64;
            if is_same_table { changes.reinsert(values, &row_ids[0]).await? } else { changes.insert(values).await? }
        }
        if rows == count { changes.finish().await } else { Err(shared_row_ids(source)) }
    }

    /// Deletes the rows that were written after a snapshot, and gives the ids of the others.
    async fn delete_since(&mut self, table: Table, version: i64) -> Result<RoaringTreemap> {
        let mut batches = self.read(&table, [&virtual_columns()[..], &[address_column()]].concat()).await?;
        let (mut changes, mut staying) = (self.change_rows(table.clone()), RoaringTreemap::new());
        while let Some(batch) = batches.try_next().await? {
            let [written, row_ids, addresses] = [0, 1, 2].map(|at| integers(batch.column(at)));
            for ((written, row_id), address) in written?.iter().zip(row_ids?).zip(addresses?) {
                if *written > version {
                    changes.delete(*address);
                } else if !staying.insert(*row_id as u64) {
                    return Err(shared_row_ids(&table));
                }
            }
        }
        changes.finish().await.map(|()| staying)
    }

    /// `columns` are the source's, with the ids that they have in this table.
    async fn restore_definition(&mut self, entry: &Entry, source: &Table, columns: Vec<Column>) -> Result<()> {
        let now = self.table(entry.id)?;
        let uncommented = |columns: &[Column]| {
            columns.iter().map(|column| Column { comment: None, ..column.clone() }).collect::<Vec<_>>()
        };
        if uncommented(&columns) != uncommented(&now.columns) {
            self.record(Edit::Table(now.into(), TableEdit::Columns(columns))).await?;
        }
        let now = self.table(entry.id)?;
        for (old, new) in source.columns.iter().zip(&now.columns).filter(|(old, new)| old.comment != new.comment) {
            self.comment(entry.clone(), Some(new.id), old.comment.clone()).await?;
        }
        let keys = self.catalog().partitioning(source, source.version).await?.into_iter().flat_map(|own| own.keys);
        let keys = keys.filter_map(|key| {
            let at = source.columns.iter().position(|column| column.id == key.column_id)?;
            Some(PartitionKey { column_id: now.columns[at].id, ..key })
        });
        self.set_partitioning(now.clone(), keys.collect()).await?;
        self.set_sort_order(self.table(entry.id)?, self.catalog().sort_order(source, source.version).await?).await
    }

    async fn read(
        &self,
        table: &Table,
        columns: Vec<Column>,
    ) -> Result<BoxStream<'static, Result<arrow_array::RecordBatch>>> {
        let request = Request { columns, ..Request::all(table.clone()) };
        Ok(Scan::new(self.lake(), Plan::new(self.catalog(), request).await?).batches())
    }
}

fn shared_row_ids(table: &Table) -> crate::Error {
    damaged(format_args!("rows of {} share a row id", table.name))
        .hint("Restore it with CREATE OR REPLACE TABLE t AS FROM t AT (VERSION => n).")
}
