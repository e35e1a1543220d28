//! Defining and altering a table's columns. No change may alter a value that the table holds.

use std::collections::{HashMap, HashSet};

use arrow_schema::TimeUnit;
use futures::TryStreamExt;

use super::Writer;
use super::definitions::check_name;
use super::record::{Edit, TableEdit};
use crate::catalog::{MAX_FIELDS, Table};
use crate::scan::{Plan, Request, Scan};
use crate::value::{MAX_NESTING, widening};
use crate::{Column, Error, Result, Type, Value};

/// Checks some columns, and gives an id above `highest_id` to each field that has none.
pub(super) fn prepare(columns: &mut [Column], mut highest_id: i64) -> Result<()> {
    if columns.is_empty() {
        return Err(Error::invalid("A table needs at least one column"));
    }
    if columns.iter().map(|column| column.fields().len()).sum::<usize>() > MAX_FIELDS {
        return Err(Error::unsupported(format!("A table may have {MAX_FIELDS} columns and fields at most")));
    }
    prepare_level(columns.iter_mut().collect(), &mut highest_id, 0)
}

fn prepare_level(fields: Vec<&mut Column>, highest_id: &mut i64, depth: usize) -> Result<()> {
    let mut names = HashSet::new();
    for field in fields {
        check_name(&field.name)?;
        if !names.insert(field.name.to_ascii_lowercase()) {
            return Err(Error::invalid(format!("There would be two columns or fields named {}", field.name)));
        }
        if depth > MAX_NESTING {
            return Err(Error::unsupported(format!("Columns may nest {MAX_NESTING} deep at most")));
        }
        if field.id == 0 {
            check_type(field)?;
            *highest_id += 1;
            field.id = *highest_id;
            if let Type::List(element) = &mut field.ty {
                element.name = "element".into();
            }
        }
        prepare_level(field.ty.children_mut(), highest_id, depth + 1)?;
    }
    Ok(())
}

fn check_type(field: &Column) -> Result<()> {
    let is_known = match &field.ty {
        Type::Struct(fields) => !fields.is_empty() && !field.ty.is_row(),
        Type::List(_) | Type::Map(..) => true,
        Type::TimestampTz(TimeUnit::Nanosecond) => false,
        ty => Type::from_catalog(&ty.catalog_name()).as_ref() == Some(ty),
    };
    let refusal = || Error::invalid(format!("DuckLake 1.0 has no type {}, which {} would have", field.ty, field.name));
    is_known.then_some(()).ok_or_else(|| refusal().hint("Cast it to another type. The fields of a struct need names."))
}

impl Writer {
    /// Gives a table these columns. A field goes on as the one that has its id, and is new if it has none.
    pub async fn alter_columns(&mut self, table: Table, mut columns: Vec<Column>) -> Result<()> {
        prepare(&mut columns, self.catalog().highest_column_id(&table))?;
        let after: HashMap<i64, Column> =
            columns.iter().flat_map(Column::fields).map(|field| (field.id, field.clone())).collect();
        for key in self.catalog().partitioning(&table, table.version).await?.into_iter().flat_map(|own| own.keys) {
            let Some(old) = table.columns.iter().find(|column| column.id == key.column_id) else { continue };
            if after.get(&old.id).is_none_or(|new| new.ty != old.ty && key.transform.starts_with("bucket")) {
                return Err(Error::invalid(format!("{} is partitioned by {}", table.name, old.name))
                    .hint("First ALTER TABLE … RESET PARTITIONED BY."));
            }
        }
        for new in columns.iter().filter(|new| !new.nullable && new.initial_default.is_none()) {
            if table.columns.iter().all(|old| old.id != new.id) {
                self.check_values(&table, &table.columns[0], |_| Err(has_nulls(new))).await?;
            }
        }
        for old in &table.columns {
            let doubtful = doubtful_fields(old, &after)?;
            let becomes_required = after.get(&old.id).is_some_and(|new| old.nullable && !new.nullable);
            if becomes_required || !doubtful.is_empty() {
                let check = |value: &Value| match value {
                    Value::Null if becomes_required => Err(has_nulls(old)),
                    _ => check_exact(old, value, &doubtful),
                };
                self.check_values(&table, old, check).await?;
            }
            if !doubtful.is_empty() {
                self.check_deleted_values(&table, old, |value| check_exact(old, value, &doubtful)).await?;
            }
        }
        for old in table.columns.iter().flat_map(Column::leaves) {
            respell_default(&mut columns.iter_mut().collect(), old)?;
        }
        let keys = self.catalog().sort_order(&table, table.version).await?;
        if !keys.is_empty() && (self.platform.sorting)(self, &table.columns, &keys).is_ok() {
            (self.platform.sorting)(self, &columns, &keys).map_err(|error| {
                error
                    .context(format_args!("The sort order of {} would break", table.name))
                    .hint("First ALTER TABLE … RESET SORTED BY.")
            })?;
        }
        if columns == table.columns {
            Ok(())
        } else {
            self.record(Edit::Table(table.into(), TableEdit::Columns(columns))).await
        }
    }

    async fn check_values(
        &mut self,
        table: &Table,
        column: &Column,
        check: impl Fn(&Value) -> Result<()>,
    ) -> Result<()> {
        self.depend_on(table.id);
        self.check_rows(Plan::new(self.catalog(), request_for(table, column)).await?, check).await
    }

    /// DuckDB converts all of a file's values to their column's type before it drops the deleted ones.
    async fn check_deleted_values(
        &self,
        table: &Table,
        column: &Column,
        check: impl Fn(&Value) -> Result<()>,
    ) -> Result<()> {
        let mut files = self.catalog().files(table).await?;
        files.retain(|file| !file.delete_files.is_empty() || !file.inlined_deletes.is_empty());
        for file in &mut files {
            file.delete_files.clear();
            file.inlined_deletes.clear();
        }
        let plan = Plan::of_files(self.catalog(), request_for(table, column), files).await?;
        let hint = "First CALL ducklake_rewrite_data_files(…, delete_threshold => 0), which drops deleted rows.";
        self.check_rows(plan, |value| check(value).map_err(|error| error.context("In a deleted row").hint(hint))).await
    }

    async fn check_rows(&self, plan: Plan, check: impl Fn(&Value) -> Result<()>) -> Result<()> {
        let mut batches = Scan::new(self.lake(), plan).batches();
        while let Some(batch) = batches.try_next().await? {
            (0..batch.num_rows()).try_for_each(|row| check(&Value::of_array(batch.column(0), row)))?;
        }
        Ok(())
    }
}

fn request_for(table: &Table, column: &Column) -> Request {
    Request { columns: vec![column.clone()], ..Request::all(table.clone()) }
}

fn has_nulls(column: &Column) -> Error {
    Error::invalid(format!("The column {} cannot be NOT NULL: some rows would have NULL in it", column.name))
        .hint("Give those rows a value first.")
}

/// The new type of each field of a column whose values may not all survive it.
fn doubtful_fields<'a>(column: &Column, after: &'a HashMap<i64, Column>) -> Result<HashMap<i64, &'a Type>> {
    let mut doubtful = HashMap::new();
    for (old, new) in column.fields().into_iter().filter_map(|old| Some((old, after.get(&old.id)?))) {
        let is_same_shape = old.ty.is_nested() && old.ty.catalog_name() == new.ty.catalog_name();
        match if is_same_shape { Some(true) } else { widening(&old.ty, &new.ty) } {
            Some(true) => {}
            Some(false) => drop(doubtful.insert(old.id, &new.ty)),
            None => {
                return Err(Error::invalid(format!(
                    "{} cannot change from {} to {}: a type can only widen",
                    old.name, old.ty, new.ty
                ))
                .hint("Add a column of the new type, fill it with UPDATE, and drop the old one."));
            }
        }
    }
    Ok(doubtful)
}

fn check_exact(column: &Column, value: &Value, doubtful: &HashMap<i64, &Type>) -> Result<()> {
    let mut outcome = Ok(());
    column.each_leaf(value, &mut |leaf, value| {
        if let Some(ty) = doubtful.get(&leaf.id)
            && !value.convert(&leaf.ty, ty).and_then(|new| new.convert(ty, &leaf.ty)).is_ok_and(|back| back == *value)
        {
            let message = format!("{} holds {}, which a {ty} cannot hold exactly", leaf.name, value.to_text(&leaf.ty));
            outcome = Err(Error::invalid(message).hint("Choose a wider type, or UPDATE those rows first."));
        }
    });
    outcome
}

/// The value of the rows that are older than a field is text, which must mean the same in the field's new type.
fn respell_default(fields: &mut Vec<&mut Column>, old: &Column) -> Result<()> {
    for field in fields.iter_mut().filter(|_| old.initial_default.is_some()) {
        if field.id == old.id && field.ty != old.ty {
            field.initial_default = Some(old.initial_value()?.convert(&old.ty, &field.ty)?.to_text(&field.ty));
        }
        respell_default(&mut field.ty.children_mut(), old)?;
    }
    Ok(())
}
