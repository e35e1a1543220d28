//! Which rows can be kept in the catalog, and how they are spelled there.

use crate::catalog::{Catalog, Cell, Store, Table, quoted, stored_value};
use crate::{Column, Error, Result, Type, Value};

/// A table with a column of one of these names has no inlined rows.
const RESERVED: [&str; 5] =
    ["row_id", "begin_snapshot", "end_snapshot", "_ducklake_internal_snapshot_id", "_ducklake_internal_row_id"];
/// SQLite's limit, less the three columns that every store has.
const MAX_COLUMNS: usize = 1997;
/// A browser downloads the whole catalog.
const MAX_CELL_BYTES: usize = 64 << 10;

/// Whether DuckDB would inline a table's rows. If so the table needs a store, or DuckDB would use an outdated one.
pub(super) fn has_store(columns: &[Column]) -> bool {
    let is_plain = |column: &Column| {
        !RESERVED.iter().any(|name| column.name.eq_ignore_ascii_case(name))
            && !column.ty.holds(&|ty| matches!(ty, Type::Variant | Type::Geometry))
    };
    columns.len() <= MAX_COLUMNS && columns.iter().all(is_plain)
}

/// The type of a store's column.
pub(super) fn stored_type(ty: &Type) -> Type {
    match ty {
        Type::Boolean | Type::Integer { bits: ..64, .. } | &Type::BIGINT => Type::BIGINT,
        Type::Blob => Type::Blob,
        _ => Type::Varchar,
    }
}

/// A row's cells, if both DuckDB and we are sure to read them back as they are.
pub(super) fn cells_of(values: &[Value], columns: &[Column]) -> Option<Vec<Cell>> {
    let cell = |(value, Column { ty, name, .. }): (&Value, &Column)| match (value, stored_type(ty)) {
        // DuckDB finds an inlined row by SQLite's own column of this name.
        _ if name.eq_ignore_ascii_case("rowid") => None,
        (Value::Null, _) => Some(Cell::Null),
        (Value::Boolean(flag), _) => Some(Cell::from(*flag)),
        (Value::Bytes(bytes), _) => (bytes.len() <= MAX_CELL_BYTES).then(|| Cell::Blob(bytes.clone())),
        (_, Type::BIGINT) => value.as_i64().map(Cell::Integer),
        _ => {
            let text = value.to_text(ty);
            // DuckDB's two spellings of nested values disagree on backslashes, and JSON in them has no quotes.
            let is_doubtful = ty.is_nested() && (text.contains(['\\', '\0']) || ty.holds(&|ty| *ty == Type::Json));
            let is_read_back = || Value::parse_inlined(&text, ty).is_ok_and(|read| read.to_text(ty) == text);
            (text.len() <= MAX_CELL_BYTES && !is_doubtful && is_read_back()).then_some(Cell::Text(text))
        }
    };
    values.iter().zip(columns).map(cell).collect()
}

/// Whether the newest store is one for the table's present columns.
pub(super) async fn is_store_current(catalog: &Catalog, table: &Table) -> Result<bool> {
    let Some(store) = catalog.stores(table).await?.pop() else { return Ok(false) };
    let Some(version) = catalog.layout_version(table, &store).await? else { return Ok(false) };
    let shape = |columns: &[Column]| {
        let fields = columns.iter().flat_map(Column::fields);
        fields.map(|field| (field.id, field.name.clone(), field.ty.catalog_name())).collect::<Vec<_>>()
    };
    let declared = catalog.own_tables().get(&store.name).and_then(|columns| columns.get(3..)).unwrap_or_default();
    let wanted = table.columns.iter().map(|column| Column::new(&column.name, stored_type(&column.ty)));
    Ok(shape(&catalog.columns_at(table, version)?) == shape(&table.columns) && wanted.eq(declared.iter().cloned()))
}

/// Only an inlined TIME WITH TIME ZONE has an offset. We read it in UTC, so a row with another must stay where it is.
pub(super) async fn check_movable(catalog: &Catalog, table: &Table) -> Result<()> {
    if !catalog.has_had(table, &Type::TimeTz) {
        return Ok(());
    }
    for store in catalog.stores(table).await? {
        let version = catalog.layout_version(table, &store).await?.unwrap_or(table.version);
        for column in catalog.columns_at(table, version)? {
            if column.ty.holds(&|ty| *ty == Type::TimeTz) && has_offsets(catalog, &store, &column).await? {
                return Err(Error::unsupported(format!(
                    "The column {} of {} has inlined times with offsets from UTC, which would be lost",
                    column.name, table.name
                ))
                .hint("Make this change with DuckDB, or there, convert those times to UTC and flush them."));
            }
        }
    }
    Ok(())
}

async fn has_offsets(catalog: &Catalog, store: &Store, column: &Column) -> Result<bool> {
    let local = column.ty.without_offsets();
    for mut row in catalog.query(&format!("SELECT {} FROM {}", quoted(&column.name), quoted(&store.name))).await? {
        let cell = row.cell();
        if stored_value(cell.clone(), &local)?.order(&stored_value(cell, &column.ty)?).is_ne() {
            return Ok(true);
        }
    }
    Ok(false)
}
