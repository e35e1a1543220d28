//! A table's columns: a new row for each field that differs from before.

use std::collections::{BTreeMap, HashMap};

use super::{Recorder, listed};
use crate::catalog::{Cell, Table, cells, each};
use crate::{Column, Result, Type, Value};

const DEFINITION: &str = "parent_column, column_name, column_type, initial_default, nulls_allowed, default_value, \
                          default_value_type, default_value_dialect";

/// Each field's [`DEFINITION`], by id.
fn definitions(columns: &[Column]) -> BTreeMap<i64, Vec<Cell>> {
    let nested = columns
        .iter()
        .flat_map(Column::fields)
        .flat_map(|parent| parent.ty.children().into_iter().map(|child| (Some(parent.id), child)));
    let definition = |(parent, field): (Option<i64>, &Column)| {
        let (default, kind) = match (&field.default, field.default.as_deref().and_then(quoted_text)) {
            (None, _) => ("NULL".to_owned(), if field.ty.is_nested() { "" } else { "literal" }),
            (_, Some(text)) if text != "NULL" => (text, "literal"),
            (Some(sql), _) => (sql.clone(), "expression"),
        };
        let (ty, initial) = (field.ty.catalog_name(), field.initial_default.as_ref());
        (field.id, cells![parent, &field.name, ty, initial, field.nullable, default, kind, "duckdb"])
    };
    columns.iter().map(|column| (None, column)).chain(nested).map(definition).collect()
}

/// The text, if this SQL is one string and nothing more.
fn quoted_text(sql: &str) -> Option<String> {
    let inside = sql.strip_prefix('\'')?.strip_suffix('\'')?;
    (!inside.replace("''", "").contains('\'')).then(|| inside.replace("''", "'"))
}

impl Recorder {
    pub(super) async fn change_columns(&mut self, table: &Table, columns: &[Column]) -> Result<()> {
        self.write_columns(table.id, &table.columns, columns).await?;
        let types: HashMap<_, _> = columns.iter().flat_map(Column::leaves).map(|leaf| (leaf.id, &leaf.ty)).collect();
        for old in table.columns.iter().flat_map(Column::leaves) {
            if let Some(new) = types.get(&old.id).filter(|new| ***new != old.ty) {
                self.forget_totals(table.id, old.id).await?;
                if old.ty == Type::Float32 || new.infinity().is_some() {
                    self.widen_bounds(table.id, old.id, new).await?;
                }
            }
        }
        self.new_layout(table.id, &table.columns, columns).await
    }

    pub(super) async fn write_columns(&self, table_id: i64, before: &[Column], after: &[Column]) -> Result<()> {
        let (before, mut after) = (definitions(before), definitions(after));
        let among = |ids: Vec<i64>| format!("table_id = {table_id} AND column_id IN {}", listed(ids));
        // A dropped field keeps its row, even one from this snapshot, so that its id is never used again.
        let dropped = among(before.keys().filter(|id| !after.contains_key(id)).copied().collect());
        self.end("column", &dropped).await?;
        self.retire("column_tag", &dropped).await?;

        after.retain(|id, definition| before.get(id) != Some(definition));
        let changed = among(after.keys().copied().collect());
        let sql =
            format!("SELECT column_id, column_order FROM ducklake_column WHERE end_snapshot IS NULL AND {changed}");
        let orders: HashMap<_, _> = each(self.database.query(&sql).await?, |row| Ok((row.integer()?, row.integer()?)))?;
        self.retire("column", &changed).await?;
        let row = |(id, definition)| {
            [cells![id, self.next.version, table_id, *orders.get(&id).unwrap_or(&id)], definition].concat()
        };
        let names = format!("column_id, begin_snapshot, table_id, column_order, {DEFINITION}");
        self.insert("column", &names, &after.into_iter().map(row).collect::<Vec<_>>()).await
    }

    /// Makes the files' bounds hold for a reader that takes them to be in a new type. A FLOAT's `0.1` is more than the
    /// DOUBLE 0.1, and DuckDB skips a file whose bound is out of the type's range.
    async fn widen_bounds(&self, table_id: i64, column_id: i64, ty: &Type) -> Result<()> {
        let own = format!("table_id = {table_id} AND column_id = {column_id}");
        let columns = "data_file_id, column_size_bytes, value_count, null_count, contains_nan, min_value, max_value";
        let found =
            self.database.query(&format!("SELECT {columns} FROM ducklake_file_column_stats WHERE {own}")).await?;
        let rows: Vec<_> = each(found, |row| {
            let mut cells: Vec<_> = row.0.by_ref().take(5).collect();
            for furthest in [f64::min, f64::max] {
                let widened = |text: String| match (Value::parse(&text, ty).ok()?, text.parse::<f32>()) {
                    (Value::Float(double), Ok(float)) => Some(Value::Float(furthest(double, float.into())).to_text(ty)),
                    _ => Some(text),
                };
                cells.push(row.optional_text().and_then(widened).into());
            }
            Ok([cells, cells![table_id, column_id]].concat())
        })?;
        self.database.execute(&format!("DELETE FROM ducklake_file_column_stats WHERE {own}")).await?;
        self.insert("file_column_stats", &format!("{columns}, table_id, column_id"), &rows).await
    }
}
