//! Creating, renaming and dropping schemas, tables and views, and saying how a table's rows are arranged.

use super::host::new_uuid;
use super::record::{Edit, TableEdit};
use super::{Writer, columns};
use crate::catalog::{Entry, Name, PartitionKey, Schema, SortKey, Table, View};
use crate::prune::{CALENDAR_PARTS, bucket_count};
use crate::{Column, Error, Result, Type};

const MAX_NAME_BYTES: usize = 1024;

pub(super) fn check_name(name: &str) -> Result<()> {
    match (1..=MAX_NAME_BYTES).contains(&name.len()) && !name.contains('\0') {
        true => Ok(()),
        false => Err(Error::invalid(format!("A name has 1 to {MAX_NAME_BYTES} bytes, and none of them NUL"))),
    }
}

/// A table's columns as new ones would be given: with no ids.
pub(super) fn without_ids(mut columns: Vec<Column>) -> Vec<Column> {
    fn clear(field: &mut Column) {
        field.id = 0;
        field.ty.children_mut().into_iter().for_each(clear);
    }
    columns.iter_mut().for_each(clear);
    columns
}

impl Writer {
    pub fn schema(&self, name: &str) -> Result<Schema> {
        let found = self
            .catalog()
            .schemas(self.snapshot().version)
            .into_iter()
            .find(|schema| schema.name.eq_ignore_ascii_case(name));
        found.ok_or_else(|| Error::invalid(format!("There is no schema {name}")).hint("CREATE SCHEMA makes one."))
    }

    /// The table or view of this name, as it is now.
    pub fn find(&self, name: &Name) -> Result<Entry> {
        self.catalog().find(name, self.snapshot().version)
    }

    pub async fn create_schema(&mut self, name: &str) -> Result<()> {
        check_name(name)?;
        if self.schema(name).is_ok() {
            return Err(Error::invalid(format!("The schema {name} already exists")));
        }
        self.record(Edit::CreateSchema { uuid: new_uuid(self.platform.host.as_ref()), name: name.to_owned() }).await
    }

    /// With `cascade`, whatever is in the schema goes too.
    pub async fn drop_schema(&mut self, schema: Schema, cascade: bool) -> Result<()> {
        if schema.name == "main" {
            return Err(Error::invalid("The schema main cannot be dropped: DuckDB needs it to use the lake"));
        }
        let macros = self.catalog().macros_in(schema.id, self.snapshot().version);
        if let Some(name) = schema.entries.first().map(|entry| &entry.name.name).or(macros.first()).filter(|_| !cascade)
        {
            return Err(Error::invalid(format!("The schema {} still holds {name}", schema.name))
                .hint("Write DROP SCHEMA … CASCADE to drop it with all that it holds."));
        }
        for entry in schema.entries {
            self.drop(entry).await?;
        }
        self.record(Edit::DropSchema { id: schema.id, name: schema.name }).await
    }

    pub async fn create_table(&mut self, name: &Name, columns: Vec<Column>) -> Result<Table> {
        let mut columns = without_ids(columns);
        columns::prepare(&mut columns, 0)?;
        self.create(name, None, columns).await?;
        self.table(self.find(name)?.id)
    }

    pub async fn create_view(&mut self, name: &Name, view: View) -> Result<()> {
        self.create(name, Some(view), Vec::new()).await
    }

    async fn create(&mut self, name: &Name, view: Option<View>, columns: Vec<Column>) -> Result<()> {
        let schema = self.schema(&name.schema)?;
        let (name, uuid) = (Name { schema: schema.name, ..name.clone() }, Some(new_uuid(self.platform.host.as_ref())));
        self.check_free(&name, None)?;
        self.record(Edit::Create(Entry { id: 0, uuid, schema_id: schema.id, name, comment: None, view }, columns)).await
    }

    fn check_free(&self, name: &Name, except: Option<i64>) -> Result<()> {
        check_name(&name.name)?;
        match self.find(name).ok().filter(|other| Some(other.id) != except) {
            Some(other) => Err(Error::invalid(format!("The {} {} already exists", other.kind(), other.name))
                .hint("Choose another name, or write CREATE OR REPLACE or IF NOT EXISTS.")),
            None => Ok(()),
        }
    }

    pub async fn rename(&mut self, entry: Entry, name: &str) -> Result<()> {
        self.check_free(&Name { name: name.to_owned(), ..entry.name.clone() }, Some(entry.id))?;
        self.record(Edit::Rename(entry, name.to_owned())).await
    }

    pub async fn drop(&mut self, entry: Entry) -> Result<()> {
        let table = self.catalog().tables_ever().flatten().find(|table| table.id == entry.id);
        self.record(Edit::Drop(entry, table.map(|table| table.folder).unwrap_or_default())).await
    }

    /// Sets or removes the comment on a table or a view, or on the column with this id.
    pub async fn comment(&mut self, entry: Entry, column_id: Option<i64>, text: Option<String>) -> Result<()> {
        self.record(Edit::Comment(entry, column_id, text)).await
    }

    /// Applies to the rows that are written from now on. No keys is no partitioning.
    pub async fn set_partitioning(&mut self, table: Table, keys: Vec<PartitionKey>) -> Result<()> {
        for (at, PartitionKey { column_id, transform }) in keys.iter().enumerate() {
            let column = table.columns.iter().find(|column| column.id == *column_id);
            let Column { name, ty, .. } = column.ok_or_else(|| Error::invalid("A partition key must be a column"))?;
            let fits = match (transform.as_str(), bucket_count(transform)) {
                _ if ty.is_nested() || matches!(ty, Type::Variant | Type::Geometry) => false,
                ("identity", _) => true,
                (_, Some(count)) => {
                    (1..=i32::MAX as u32).contains(&count) && !matches!(ty, Type::TimeTz | Type::Interval)
                }
                (part, None) => CALENDAR_PARTS.contains(&part) && ty.infinity().is_some(),
            };
            if !fits || keys[..at].contains(&keys[at]) {
                return Err(Error::invalid(format!("The {ty} column {name} cannot be partitioned by {transform} here"))
                    .hint("Each key, once, is a plain column, bucket(N, column), or year, month, day or hour of a date or a timestamp."));
            }
        }
        let current = self.catalog().partitioning(&table, table.version).await?.map(|own| own.keys).unwrap_or_default();
        if keys == current {
            Ok(())
        } else {
            self.record(Edit::Table(table.into(), TableEdit::Partitioning(keys))).await
        }
    }

    /// Applies to the files that are written from now on. No keys is no order.
    pub async fn set_sort_order(&mut self, table: Table, keys: Vec<SortKey>) -> Result<()> {
        if keys == self.catalog().sort_order(&table, table.version).await? {
            return Ok(());
        }
        (self.platform.sorting)(self, &table.columns, &keys)?;
        self.record(Edit::Table(table.into(), TableEdit::SortOrder(keys))).await
    }
}
