//! Columns: a row for each field and each span of snapshots, built into types.

use std::collections::{HashMap, HashSet};

use super::database::damaged;
use super::{Lifetime, Tables};
use crate::value::MAX_NESTING;
use crate::{Column, Error, Result, Type};

pub(crate) const MAX_FIELDS: usize = 20_000;

pub(super) struct ColumnRow {
    pub id: i64,
    pub lifetime: Lifetime,
    pub parent: Option<i64>,
    pub name: String,
    pub type_name: String,
    pub initial_default: Option<String>,
    pub default: Option<String>,
    pub nullable: bool,
}

impl ColumnRow {
    pub fn shown_type(&self) -> String {
        Type::from_catalog(&self.type_name).map_or_else(|| self.type_name.clone(), |ty| ty.to_string())
    }
}

/// Every table's rows, in column order.
pub(super) async fn load(tables: &Tables) -> Result<HashMap<i64, Vec<ColumnRow>>> {
    let columns = "table_id, column_id, begin_snapshot, end_snapshot, parent_column, column_name, column_type, \
                   initial_default, default_value, default_value_type?, nulls_allowed";
    let mut by_table = HashMap::<_, Vec<_>>::new();
    for mut row in tables.select("column", columns, "ORDER BY table_id, column_order").await? {
        by_table.entry(row.integer()?).or_default().push(ColumnRow {
            id: row.integer()?,
            lifetime: Lifetime::read(&mut row)?,
            parent: row.optional_integer()?,
            name: row.optional_text().unwrap_or_default(),
            type_name: row.optional_text().unwrap_or_default(),
            initial_default: row.optional_text(),
            default: match (row.optional_text().filter(|text| text != "NULL"), row.optional_text()) {
                (Some(sql), Some(kind)) if kind == "expression" => Some(sql),
                (text, _) => text.map(|text| format!("'{}'", text.replace('\'', "''"))),
            },
            nullable: row.flag().unwrap_or(true),
        });
    }
    Ok(by_table)
}

/// A table's columns at a version.
pub(super) fn build(rows: &[ColumnRow], version: i64) -> Result<Vec<Column>> {
    let mut children = HashMap::<_, Vec<_>>::new();
    let mut ids = HashSet::new();
    for row in rows.iter().filter(|row| row.lifetime.holds(version)) {
        // With each id once, no cycle can be reached from a top-level column.
        if !ids.insert(row.id) {
            return Err(damaged(format_args!("column {} is defined twice", row.name)));
        }
        children.entry(row.parent).or_default().push(row);
    }
    if ids.len() > MAX_FIELDS {
        return Err(Error::unsupported(format!(
            "it has {} columns and fields, and the limit is {MAX_FIELDS}",
            ids.len()
        )));
    }
    let columns = fields(&mut children, None, 0)?;
    // What is left over belongs to a dropped column, unless its parent is still there: then it is in a cycle.
    match children.values().flatten().find(|row| row.parent.is_some_and(|parent| in_cycle(parent, row.id, &children))) {
        Some(row) => Err(damaged(format_args!("column {} is nested in itself", row.name))),
        None if columns.is_empty() => Err(damaged("it has no columns")),
        None => Ok(columns),
    }
}

type Children<'a> = HashMap<Option<i64>, Vec<&'a ColumnRow>>;

fn in_cycle(parent: i64, id: i64, children: &Children) -> bool {
    let mut below = vec![id];
    for _ in 0..MAX_NESTING {
        if below.contains(&parent) {
            return true;
        }
        below = below.iter().filter_map(|id| children.get(&Some(*id))).flatten().map(|row| row.id).collect();
    }
    !below.is_empty()
}

fn fields(children: &mut Children, parent: Option<i64>, depth: usize) -> Result<Vec<Column>> {
    let rows = children.remove(&parent).unwrap_or_default();
    if depth > MAX_NESTING && !rows.is_empty() {
        return Err(Error::unsupported(format!("its columns nest more than {MAX_NESTING} deep")));
    }
    let column = |row: &ColumnRow| {
        let inner = fields(children, Some(row.id), depth + 1)?;
        let ty = match (row.type_name.to_ascii_lowercase().as_str(), &inner[..]) {
            ("list", [element]) => Type::List(Box::new(element.clone())),
            ("map", [key, value]) => Type::Map(Box::new(key.clone()), Box::new(value.clone())),
            ("struct", [_, ..]) => Type::Struct(inner),
            ("list" | "map" | "struct", _) => {
                return Err(damaged(format_args!("column {} lacks its fields", row.name)));
            }
            (name, _) => Type::from_catalog(name).ok_or_else(|| {
                Error::unsupported(format!("column {} has the type '{name}', which lakeglass does not read", row.name))
                    .hint("Use a newer lakeglass, or read this table with DuckDB.")
            })?,
        };
        // Only for text is `NULL` a value that older rows could have.
        let initial_default = row.initial_default.clone().filter(|text| text != "NULL" || ty == Type::Varchar);
        let default = row.default.clone();
        Ok(Column {
            id: row.id,
            name: row.name.clone(),
            ty,
            nullable: row.nullable,
            initial_default,
            default,
            comment: None,
        })
    };
    rows.into_iter().map(column).collect()
}
