//! Holds a table's present rows against its overall statistics, which DuckDB trusts, and its constraints.

use futures::TryStreamExt;
use roaring::RoaringTreemap;

use super::contents::outside;
use crate::catalog::Table;
use crate::prune::{Condition, Predicate, Test};
use crate::scan::{Pager, Plan, Request, Scan, integers, virtual_columns};
use crate::{Column, Lake, Result, Type};

/// DuckDB leaves ids from here up, again and again, on rows that one transaction both inserted and updated.
const PROVISIONAL_IDS: i64 = 10i64.pow(18);

pub(super) async fn check(lake: &Lake, table: Table, reads_rows: bool) -> Result<Vec<String>> {
    if !reads_rows {
        return Ok(Vec::new());
    }
    let mut problems = row_ids(lake, &table).await?;
    for column in table.columns.iter().filter(|column| !column.nullable) {
        if has_match(lake, &table, column, Predicate::on(column, Test::IsNull)).await? {
            problems.push(format!("{} is NOT NULL, but has NULLs", column.name));
        }
    }
    let sql = format!(
        "SELECT column_id, contains_null, min_value, max_value FROM ducklake_table_column_stats WHERE table_id = {}",
        table.id
    );
    for mut row in lake.catalog().query(&sql).await? {
        let (id, has_null, min, max) = (row.integer()?, row.flag(), row.optional_text(), row.optional_text());
        let Some(path) = path_to(&table.columns, id) else { continue };
        let (field, on) = (&path[path.len() - 1], |test| Predicate::Condition(Condition { path: path.clone(), test }));
        let beyond = outside(&field.ty, min.as_deref(), max.as_deref())
            .into_iter()
            .map(|tests| Predicate::And(tests.into_iter().map(on).collect()));
        if has_match(lake, &table, &path[0], Predicate::Or(beyond.collect())).await? {
            let [min, max] = [min, max].map(|bound| bound.unwrap_or_else(|| "anything".into()));
            problems.push(format!(
                "{} has values outside the table's statistics, which say from {min} to {max}",
                field.name
            ));
        }
        if has_null == Some(false)
            && path.len() == 1
            && field.ty.has_usable_bounds()
            && has_match(lake, &table, field, on(Test::IsNull)).await?
        {
            problems.push(format!("{} has NULLs, but the table's statistics say that it has none", field.name));
        }
    }
    Ok(problems)
}

/// The column, and the fields of structs within it, that lead to a field.
fn path_to(columns: &[Column], id: i64) -> Option<Vec<Column>> {
    columns.iter().find_map(|column| match &column.ty {
        _ if column.id == id => Some(vec![column.clone()]),
        Type::Struct(fields) => Some([vec![column.clone()], path_to(fields, id)?].concat()),
        _ => None,
    })
}

/// The files' own statistics are known to be true by now, so in a sound table they rule out every file.
async fn has_match(lake: &Lake, table: &Table, column: &Column, predicate: Predicate) -> Result<bool> {
    let request = Request { columns: vec![column.clone()], predicate, ..Request::all(table.clone()) };
    let pager = Pager::new(Scan::new(lake, Plan::new(lake.catalog(), request).await?))?;
    while pager.progress() == (0, false) {
        pager.advance().await?;
    }
    Ok(pager.progress().0 > 0)
}

async fn row_ids(lake: &Lake, table: &Table) -> Result<Vec<String>> {
    let [_, row_id] = virtual_columns();
    let request = Request { columns: vec![row_id], ..Request::all(table.clone()) };
    let mut batches = Scan::new(lake, Plan::new(lake.catalog(), request).await?).batches();
    let mut seen = RoaringTreemap::new();
    while let Some(batch) = batches.try_next().await? {
        if let Some(id) =
            integers(batch.column(0))?.iter().find(|id| **id < PROVISIONAL_IDS && !seen.insert(**id as u64))
        {
            return Ok(vec![format!("two rows have the row id {id}")]);
        }
    }
    let sql = format!("SELECT next_row_id FROM ducklake_table_stats WHERE table_id = {}", table.id);
    let next =
        lake.catalog().query(&sql).await?.pop().map(|mut row| row.optional_count()).transpose()?.flatten().unwrap_or(0);
    Ok(seen
        .max()
        .filter(|last| *last >= next)
        .map(|last| format!("the next insert would use the row id {last} again"))
        .into_iter()
        .collect())
}
