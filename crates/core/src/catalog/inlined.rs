//! Rows that are kept in the catalog itself, in one table for each layout that their table has had.

use super::database::damaged;
use super::{Catalog, Cell, Lifetime, Table, columns, each, quoted};
use crate::{Column, Error, Result, Type, Value};

pub(crate) struct InlinedRow {
    pub row_id: i64,
    pub lifetime: Lifetime,
    pub values: Vec<Value>,
}

impl Catalog {
    /// The values of `wanted` in the rows that `condition` selects, by row id.
    /// The condition gets the names of the columns that hold a row's first and end snapshots.
    pub(crate) async fn inlined_rows(
        &self,
        table: &Table,
        wanted: &[Column],
        condition: &(dyn Fn(&str, &str) -> String + Sync),
    ) -> Result<Vec<InlinedRow>> {
        let listed = format!("WHERE table_id = {}", table.id);
        let stores = self.tables.select("inlined_data_tables", "table_name, schema_version", &listed).await?;
        let mut stores: Vec<(String, i64)> = each(stores, |row| Ok((row.text()?, row.integer()?)))?;
        stores.sort();
        stores.dedup_by(|a, b| a.0 == b.0);

        let mut rows = Vec::new();
        for (store, schema_version) in stores {
            // The first three columns go by position, since format 1.1 renamed them.
            let Some([row_id, begin, end, stored @ ..]) = self.tables.columns.get(&store).map(Vec::as_slice) else {
                return Err(damaged(format_args!("{store}, which holds rows of {}, is missing", table.name)));
            };
            let [row_id, begin, end] = [row_id, begin, end].map(|column| quoted(&column.name));
            let source = format!("FROM {} WHERE {}", quoted(&store), condition(&begin, &end));
            let first = self.tables.database.query(&format!("SELECT {begin} {source} LIMIT 1")).await?;
            let Some(first_version) = first.into_iter().next().map(|mut row| row.integer()).transpose()? else {
                continue;
            };

            let mut layout =
                if wanted.is_empty() { Vec::new() } else { self.layout(table, schema_version, first_version).await? };
            layout.retain(|old| wanted.iter().any(|column| column.id == old.id));
            let mut list = vec![row_id, begin, end];
            for column in &layout {
                let name =
                    stored.iter().find(|other| other.name.eq_ignore_ascii_case(&column.name)).map(|other| &other.name);
                list.push(quoted(name.ok_or_else(|| damaged(format_args!("{store} has no column {}", column.name)))?));
            }
            for mut row in self.tables.database.query(&format!("SELECT {} {source}", list.join(", "))).await? {
                let (row_id, lifetime) = (row.integer()?, Lifetime::read(&mut row)?);
                let mut read = || {
                    let old: Vec<_> =
                        layout.iter().map(|column| stored_value(row.cell(), &column.ty)).collect::<Result<_>>()?;
                    wanted.iter().map(|column| column.value_among(&old, &layout)).collect::<Result<Vec<_>>>()
                };
                let values = read()
                    .map_err(|error: Error| error.context(format_args!("Inlined row {row_id} of {}", table.name)))?;
                rows.push(InlinedRow { row_id, lifetime, values });
            }
        }
        rows.sort_by_key(|row| (row.row_id, row.lifetime.begin));
        Ok(rows)
    }

    /// The table's columns at a schema version, or failing a record of that, when a row was written.
    async fn layout(&self, table: &Table, schema_version: i64, written: i64) -> Result<Vec<Column>> {
        let versions = self.tables.columns_of("schema_versions").unwrap_or_default();
        let own = if versions.iter().any(|column| column.name == "table_id") {
            format!("AND table_id = {}", table.id)
        } else {
            String::new()
        };
        let newest = format!("WHERE schema_version <= {schema_version} {own} ORDER BY schema_version DESC LIMIT 1");
        let begun = self.tables.select("schema_versions?", "begin_snapshot", &newest).await?;
        let version = begun.into_iter().next().map_or(Ok(written), |mut row| row.integer())?;
        columns::build(self.entries.column_rows(table.id), version)
    }
}

fn stored_value(cell: Cell, ty: &Type) -> Result<Value> {
    match cell {
        Cell::Null => Ok(Value::Null),
        Cell::Integer(value) => Value::integer(value).convert(&Type::BIGINT, ty),
        Cell::Real(value) => Value::Float(value).convert(&Type::Float64, ty),
        Cell::Text(_) if *ty == Type::Variant => Err(Error::unsupported(
            "an inlined variant has lost its type in SQLite",
        )
        .hint("In the lake that this catalog was copied from, call ducklake_flush_inlined_data, then copy it again.")),
        Cell::Text(text) => Value::parse_inlined(&text, ty),
        Cell::Blob(bytes) if matches!(ty, Type::Blob | Type::Geometry) => Ok(Value::Bytes(bytes)),
        Cell::Blob(bytes) => Value::parse_inlined(str::from_utf8(&bytes).map_err(damaged)?, ty),
    }
}
