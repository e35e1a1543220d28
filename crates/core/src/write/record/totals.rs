//! A table's overall statistics. DuckDB takes them to cover every row of every snapshot, so they only ever widen.

use std::collections::HashMap;

use super::{Recorder, counter};
use crate::catalog::{cells, each};
use crate::write::statistics::{Extent, Statistics, either, is_bounded};
use crate::{Result, Type, Value};

const COLUMNS: &str = "contains_null, contains_nan, min_value, max_value, table_id, column_id";

/// What an edit adds to a table.
pub(super) struct Growth {
    pub rows: u64,
    pub new_row_ids: u64,
    pub bytes: u64,
    pub statistics: Vec<Statistics>,
}

/// A row of `ducklake_table_column_stats`.
#[derive(PartialEq)]
struct Total {
    has_null: Option<bool>,
    has_nan: Option<bool>,
    bounds: Option<(String, String)>,
}

impl Total {
    /// `None` when there is no true row to give. NULL bounds will not do for unknown ones: DuckDB takes them to mean
    /// that there are no values yet, and puts those of its next insert in their place.
    fn widened(known: Option<&Self>, more: &Statistics) -> Option<Self> {
        let (mut extent, ty) = (more.extent.clone(), &more.ty);
        let bounds = match known.map(|known| &known.bounds) {
            _ if matches!(ty, Type::Variant | Type::Geometry) => return None,
            _ if !is_bounded(ty) => None,
            Some(bounds) if extent == Extent::Empty => bounds.clone(),
            None if extent == Extent::Empty => None,
            None => Some(extent.spelled(ty)?),
            Some(bounds) => {
                let (min, max) = bounds.as_ref()?;
                extent.include(Extent::Between(Value::parse(min, ty).ok()?, Value::parse(max, ty).ok()?));
                Some(extent.spelled(ty)?)
            }
        };
        let (had_null, had_nan) = known.map_or((Some(false), Some(false)), |known| (known.has_null, known.has_nan));
        Some(Self { has_null: either(had_null, more.has_null()), has_nan: either(had_nan, more.has_nan), bounds })
    }
}

impl Recorder {
    /// Gives the first of the new row ids.
    pub(super) async fn grow(&self, table_id: i64, growth: Growth) -> Result<i64> {
        let (database, own) = (&self.database, format!("table_id = {table_id}"));
        let counted = database.query(&format!("SELECT next_row_id FROM ducklake_table_stats WHERE {own}")).await?.pop();
        let first_row_id = counted.map(|mut row| counter(&mut row)).transpose()?;
        let counts = [cells![growth.rows, growth.new_row_ids, growth.bytes, table_id]];
        if first_row_id.is_some() {
            let sql = "UPDATE ducklake_table_stats SET record_count = record_count + ?, next_row_id = next_row_id + ?, \
                       file_size_bytes = file_size_bytes + ? WHERE table_id = ?";
            database.execute_each(sql, &counts).await?;
        } else {
            self.insert("table_stats", "record_count, next_row_id, file_size_bytes, table_id", &counts).await?;
        }

        let found = database.query(&format!("SELECT {COLUMNS} FROM ducklake_table_column_stats WHERE {own}")).await?;
        let totals: HashMap<_, _> = each(found, |row| {
            let total = Total {
                has_null: row.flag(),
                has_nan: row.flag(),
                bounds: row.optional_text().zip(row.optional_text()),
            };
            Ok((row.integer().and_then(|_table| row.integer())?, total))
        })?;
        let (mut outdated, mut rows) = (Vec::new(), Vec::new());
        // Once a table has rows, a field with no total has rows that no total could be sure to cover.
        for more in
            growth.statistics.iter().filter(|more| first_row_id.is_none() || totals.contains_key(&more.column_id))
        {
            let known = totals.get(&more.column_id);
            let total = Total::widened(known, more);
            if total.as_ref() != known {
                outdated.extend(known.map(|_| cells![table_id, more.column_id]));
                rows.extend(total.map(|Total { has_null, has_nan, bounds }| {
                    let (min, max) = bounds.unzip();
                    cells![has_null, has_nan, min, max, table_id, more.column_id]
                }));
            }
        }
        database.execute_each(FORGET, &outdated).await?;
        self.insert("table_column_stats", COLUMNS, &rows).await?;
        Ok(first_row_id.unwrap_or(0))
    }

    pub(super) async fn forget_totals(&self, table_id: i64, column_id: i64) -> Result<()> {
        self.database.execute_each(FORGET, &[cells![table_id, column_id]]).await.map(drop)
    }
}

const FORGET: &str = "DELETE FROM ducklake_table_column_stats WHERE table_id = ? AND column_id = ?";
