//! The rows and the deletes that are kept in the catalog.

use super::catalog::Transcript;
use super::sight::{FieldIds, nameless};
use super::{Listing, Source};
use crate::catalog::{Cell, Lifetime, Store, Writable, cells, damaged, quoted, stored_value};
use crate::value::variant;
use crate::write::inlining::cells_of;
use crate::write::record::insert;
use crate::{Column, Error, Result, Type, Value};

const FLUSH: &str = "In DuckDB, CALL ducklake_flush_inlined_data('lake', table_name => '…') for that table.";

impl Transcript<'_> {
    pub async fn inlined_deletes(&self, source: &Source, listing: &Listing) -> Result<()> {
        let mut rows = Vec::new();
        for (at, (file, _)) in listing.files.iter().flat_map(|parts| parts.iter().enumerate()) {
            let id = self.file_id(file.id, at);
            rows.extend(file.inlined_deletes.iter().map(|(version, position)| cells![id, *position, *version]));
        }
        if rows.is_empty() {
            return Ok(());
        }
        let name = format!("inlined_delete_{}", source.table.id);
        self.new
            .execute(&format!("CREATE TABLE ducklake_{name}(file_id BIGINT, row_id BIGINT, begin_snapshot BIGINT)"))
            .await?;
        insert(&self.new, &name, "file_id, row_id, begin_snapshot", &rows).await
    }

    /// An empty store is kept only if it is the newest, which is where DuckDB would insert.
    pub async fn inlined_rows(&self, source: &Source) -> Result<()> {
        let stores = self.edition.catalog().stores(&source.table).await?;
        for (at, store) in stores.iter().enumerate() {
            self.store(source, store, at + 1 == stores.len()).await?;
        }
        Ok(())
    }

    async fn store(&self, Source { table, fields, .. }: &Source, store: &Store, is_newest: bool) -> Result<()> {
        let (catalog, versions) = (self.edition.catalog(), &self.edition.versions);
        let declared = catalog.own_tables().get(&store.name).filter(|columns| columns.len() >= 3);
        let declared = declared.ok_or_else(|| damaged(format_args!("{} is missing", store.name)))?;
        let dropped = self.edition.entries[&table.id].last().and_then(|(lifetime, _)| lifetime.end);
        let mut rows = Vec::new();
        for row in catalog.own_rows(&store.name).await? {
            let cells: Vec<Cell> = row.0.collect();
            let mut head = crate::catalog::Row(vec![cells[1].clone(), cells[2].clone()].into_iter());
            let lifetime = Lifetime { begin: head.integer()?, end: head.optional_integer()?.or(dropped) };
            rows.extend(versions.sees(lifetime).then_some((lifetime, cells)));
        }
        let version = catalog.layout_version(table, store).await?.or(rows.first().map(|(lifetime, _)| lifetime.begin));
        let Some(version) = version.filter(|_| is_newest || !rows.is_empty()) else { return Ok(()) };
        let layout = catalog.columns_at(table, version)?;

        let seen: Vec<_> = rows.iter().map(|(lifetime, _)| fields.during(*lifetime, versions)).collect();
        let mut columns = declared[..3].to_vec();
        for (at, stored) in declared.iter().enumerate().skip(3) {
            let old = layout.iter().find(|column| column.name.eq_ignore_ascii_case(&stored.name));
            let mut new = old.cloned();
            new.iter_mut().for_each(|new| fields.hide_names(new));
            columns.push(Column::new(
                new.as_ref().map_or_else(|| nameless(-(at as i64)), |new| new.name.clone()),
                stored.ty.clone(),
            ));
            for ((_, cells), seen) in rows.iter_mut().zip(&seen) {
                let cell = std::mem::replace(&mut cells[at], Cell::Null);
                if let Some((old, new)) = old.zip(new.as_ref()) {
                    cells[at] = seen_cell(cell, old, new, seen).map_err(|error| error.context(&table.name))?;
                }
            }
        }
        let name = format!("ducklake_inlined_data_{}_{}", table.id, store.schema_version);
        let list: Vec<_> = columns.iter().map(|column| format!("{} {}", quoted(&column.name), column.ty)).collect();
        self.new.execute(&format!("CREATE TABLE {}({})", quoted(&name), list.join(", "))).await?;
        let fill = format!("INSERT INTO {} VALUES ({})", quoted(&name), vec!["?"; columns.len()].join(", "));
        self.new.execute_each(&fill, &rows.into_iter().map(|(_, cells)| cells).collect::<Vec<_>>()).await?;
        let listing = [cells![table.id, name, store.schema_version]];
        insert(&self.new, "inlined_data_tables", "table_id, table_name, schema_version", &listing).await?;
        // DuckDB finds a store's columns by this row, which it does not always write.
        let sql = "INSERT INTO ducklake_schema_versions (begin_snapshot, schema_version, table_id) SELECT ?1, ?2, ?3 \
                   WHERE NOT EXISTS (SELECT 1 FROM ducklake_schema_versions WHERE schema_version = ?2 AND table_id = ?3)";
        self.new.execute_each(sql, &[cells![version, store.schema_version, table.id]]).await.map(drop)
    }
}

/// A cell with NULL for each field that is not seen, spelled with the names of `new`.
fn seen_cell(cell: Cell, old: &Column, new: &Column, seen: &FieldIds) -> Result<Cell> {
    let refusal = |what: &str| Error::unsupported(format!("the column {} has inlined {what}", old.name)).hint(FLUSH);
    match cell {
        _ if !seen.contains(&old.id) => Ok(Cell::Null),
        Cell::Blob(bytes) if old.ty.holds(&|ty| *ty == Type::Variant) && !variant::is_binary(&bytes) => {
            Err(refusal("variants, which lakeglass cannot copy from a DuckDB file"))
        }
        cell if old.ty == new.ty && old.fields().iter().all(|field| seen.contains(&field.id)) => Ok(cell),
        cell => {
            let mut value = stored_value(cell, &old.ty)?;
            blank(&mut value, old, seen);
            let cells = cells_of(&[value], std::slice::from_ref(new))
                .filter(|_| !old.ty.holds(&|ty| matches!(ty, Type::TimeTz | Type::Variant)));
            cells
                .and_then(|mut cells| cells.pop())
                .ok_or_else(|| refusal("values that cannot be spelled without its dropped fields and former names"))
        }
    }
}

fn blank(value: &mut Value, column: &Column, seen: &FieldIds) {
    match (value, &column.ty) {
        (value, _) if !seen.contains(&column.id) => *value = Value::Null,
        (Value::Struct(values), Type::Struct(fields)) => {
            values.iter_mut().zip(fields).for_each(|(value, field)| blank(value, field, seen));
        }
        (Value::List(values), Type::List(element)) => values.iter_mut().for_each(|value| blank(value, element, seen)),
        (Value::Map(pairs), Type::Map(keys, values)) => pairs.iter_mut().for_each(|(key, value)| {
            blank(key, keys, seen);
            blank(value, values, seen);
        }),
        _ => {}
    }
}
