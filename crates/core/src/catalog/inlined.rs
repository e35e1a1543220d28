//! Rows that are kept in the catalog itself, in one table for each layout that their table has had.

use std::collections::HashSet;

use super::database::damaged;
use super::{Catalog, Cell, Lifetime, Table, each, quoted};
use crate::value::variant;
use crate::{Column, Error, Result, Type, Value};

pub(crate) struct InlinedRow {
    pub row_id: i64,
    pub lifetime: Lifetime,
    pub values: Vec<Value>,
}

/// One of the catalog's tables that hold a table's rows.
pub(crate) struct Store {
    pub name: String,
    pub schema_version: i64,
}

/// Gets the names of the columns that hold a row's first and end snapshots, and gives a condition in SQL.
type Selection<'a> = &'a (dyn Fn(&str, &str) -> String + Sync);

impl Catalog {
    /// Oldest first.
    pub(crate) async fn stores(&self, table: &Table) -> Result<Vec<Store>> {
        let listed = format!("WHERE table_id = {}", table.id);
        let stores = self.tables.select("inlined_data_tables", "table_name, schema_version", &listed).await?;
        let mut stores: Vec<Store> =
            each(stores, |row| Ok(Store { name: row.text()?, schema_version: row.integer()? }))?;
        stores.sort_by_key(|store| store.schema_version);
        let mut seen = HashSet::new();
        stores.retain(|store| seen.insert(store.name.clone()));
        Ok(stores)
    }

    /// The values of `wanted` in the rows that `selection` selects, by row id.
    pub(crate) async fn inlined_rows(
        &self,
        table: &Table,
        wanted: &[Column],
        selection: Selection<'_>,
    ) -> Result<Vec<InlinedRow>> {
        let mut rows = Vec::new();
        for store in self.stores(table).await? {
            rows.extend(self.stored_rows(table, &store, wanted, selection).await?);
        }
        rows.sort_by_key(|row| (row.row_id, row.lifetime.begin));
        Ok(rows)
    }

    pub(crate) async fn stored_rows(
        &self,
        table: &Table,
        store: &Store,
        wanted: &[Column],
        selection: Selection<'_>,
    ) -> Result<Vec<InlinedRow>> {
        // The first three columns go by position, since format 1.1 renamed them.
        let Some([row_id, begin, end, stored @ ..]) = self.tables.columns.get(&store.name).map(Vec::as_slice) else {
            return Err(damaged(format_args!("{}, which holds rows of {}, is missing", store.name, table.name)));
        };
        let [row_id, begin, end] = [row_id, begin, end].map(|column| quoted(&column.name));
        let source = format!("FROM {} WHERE {}", quoted(&store.name), selection(&begin, &end));
        let first = self.query(&format!("SELECT {begin} {source} LIMIT 1")).await?;
        let Some(first_version) = first.into_iter().next().map(|mut row| row.integer()).transpose()? else {
            return Ok(Vec::new());
        };

        let mut layout = match wanted {
            [] => Vec::new(),
            _ => self.columns_at(table, self.layout_version(table, store).await?.unwrap_or(first_version))?,
        };
        layout.retain(|old| wanted.iter().any(|column| column.id == old.id));
        let mut list = vec![row_id, begin, end];
        for column in &layout {
            let found = stored.iter().find(|other| other.name.eq_ignore_ascii_case(&column.name));
            let missing = || damaged(format_args!("{} has no column {}", store.name, column.name));
            list.push(quoted(&found.ok_or_else(missing)?.name));
        }
        each(self.query(&format!("SELECT {} {source}", list.join(", "))).await?, |row| {
            let (row_id, lifetime) = (row.integer()?, Lifetime::read(row)?);
            let mut read = || {
                let old: Vec<_> =
                    layout.iter().map(|column| stored_value(row.cell(), &column.ty)).collect::<Result<_>>()?;
                wanted.iter().map(|column| column.value_among(&old, &layout)).collect::<Result<Vec<_>>>()
            };
            let values =
                read().map_err(|error: Error| error.context(format_args!("Inlined row {row_id} of {}", table.name)))?;
            Ok(InlinedRow { row_id, lifetime, values })
        })
    }

    /// The snapshot whose columns a store has, if there is a record of that.
    pub(crate) async fn layout_version(&self, table: &Table, store: &Store) -> Result<Option<i64>> {
        let versions = self.tables.columns_of("schema_versions").unwrap_or_default();
        let own = if versions.iter().any(|column| column.name == "table_id") {
            format!("AND table_id = {}", table.id)
        } else {
            String::new()
        };
        let newest =
            format!("WHERE schema_version <= {} {own} ORDER BY schema_version DESC LIMIT 1", store.schema_version);
        let begun = self.tables.select("schema_versions?", "begin_snapshot", &newest).await?;
        begun.into_iter().next().map(|mut row| row.integer()).transpose()
    }
}

pub(crate) fn stored_value(cell: Cell, ty: &Type) -> Result<Value> {
    let has_variants = || ty.holds(&|ty| *ty == Type::Variant);
    let with_variants_as =
        |other: Type| ty.with_leaves(&|leaf| if *leaf == Type::Variant { &other } else { leaf }.clone());
    match cell {
        Cell::Null => Ok(Value::Null),
        Cell::Integer(value) => Value::integer(value).convert(&Type::BIGINT, ty),
        Cell::Real(value) => Value::Float(value).convert(&Type::Float64, ty),
        Cell::Text(text) if has_variants() => {
            with_variants_read(Value::parse_inlined(&text, &with_variants_as(Type::Blob))?, ty)
        }
        Cell::Text(text) => Value::parse_inlined(&text, ty),
        Cell::Blob(bytes) if matches!(ty, Type::Blob | Type::Geometry) => Ok(Value::Bytes(bytes)),
        Cell::Blob(bytes) if *ty == Type::Variant && variant::is_binary(&bytes) => variant::from_binary(&bytes),
        // The copy of a DuckDB catalog has each variant as its JSON, which must not be taken for a string.
        Cell::Blob(bytes) => {
            Value::parse_inlined(str::from_utf8(&bytes).map_err(damaged)?, &with_variants_as(Type::Varchar))
        }
    }
}

fn with_variants_read(value: Value, ty: &Type) -> Result<Value> {
    let inner = |value, column: &Column| with_variants_read(value, &column.ty);
    Ok(match (value, ty) {
        (Value::Bytes(bytes), Type::Variant) if variant::is_binary(&bytes) => variant::from_binary(&bytes)?,
        (Value::Bytes(_), Type::Variant) => {
            return Err(Error::unsupported("an inlined variant has lost its type in SQLite").hint(
                "In the lake that this catalog was copied from, call ducklake_flush_inlined_data, then copy it again.",
            ));
        }
        (Value::List(items), Type::List(element)) => {
            Value::List(items.into_iter().map(|item| inner(item, element)).collect::<Result<_>>()?)
        }
        (Value::Struct(values), Type::Struct(fields)) => Value::Struct(
            values.into_iter().zip(fields).map(|(value, field)| inner(value, field)).collect::<Result<_>>()?,
        ),
        (Value::Map(pairs), Type::Map(keys, values)) => {
            let pair = |(key, value)| Ok((inner(key, keys)?, inner(value, values)?));
            Value::Map(pairs.into_iter().map(pair).collect::<Result<_>>()?)
        }
        (value, _) => value,
    })
}
