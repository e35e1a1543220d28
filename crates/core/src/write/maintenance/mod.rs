//! Upkeep: moving rows into fewer and better files, forgetting old snapshots, and deleting the files that they kept.

mod cleanup;
mod compaction;
mod expiry;
mod flush;

pub use compaction::Merging;
pub use expiry::Expiring;

use super::Writer;
use super::options::Options;
use crate::catalog::{Name, Table};
use crate::value::calendar::{MICROS_PER_DAY, civil_from_days, days_from_civil, days_in_month};
use crate::{Column, Error, Result, Type, Value};

/// One step of what was done to a table.
pub struct Compacted {
    pub table: Name,
    /// Rows, for a flush, and otherwise files.
    pub taken: u64,
    pub files_created: u64,
}

/// How old a file must be to be deleted.
#[derive(Clone, Copy)]
pub enum Age {
    /// The lake's `delete_older_than`, or else two days.
    Default,
    Any,
    /// Microseconds since 1970.
    Before(i64),
}

impl Writer {
    /// The tables that upkeep is for when none is named: all, or those of a schema, that do not opt out.
    pub fn tables_to_compact(&self, schema: Option<&str>) -> Result<Vec<Table>> {
        let schemas = match schema {
            Some(name) => vec![self.schema(name)?],
            None => self.catalog().schemas(self.snapshot().version),
        };
        let entries = schemas.into_iter().flat_map(|schema| schema.entries).filter(|entry| entry.view.is_none());
        let mut tables = entries.map(|entry| self.table(entry.id)).collect::<Result<Vec<_>>>()?;
        tables.retain(|table| Options::for_table(self.catalog(), table).may_compact);
        Ok(tables)
    }

    /// Now, less the interval that an option holds.
    fn time_ago(&self, option: &str) -> Result<Option<i64>> {
        let Some(text) = self.catalog().option(option, None).filter(|text| !text.is_empty()) else { return Ok(None) };
        let Ok(Value::Interval { months, days, micros }) = Value::parse(text, &Type::Interval) else {
            return Err(Error::invalid(format!("The option {option} is '{text}', which is no interval")));
        };
        let now = self.platform.host.now();
        let (year, month, day) = civil_from_days(now.div_euclid(MICROS_PER_DAY));
        let month = month - i64::from(months);
        let day = days_from_civil(year, month, day.min(days_in_month(year, month))) - i64::from(days);
        Ok(Some(
            day.saturating_mul(MICROS_PER_DAY).saturating_add(now.rem_euclid(MICROS_PER_DAY)).saturating_sub(micros),
        ))
    }
}

/// Rows that we cannot write back exactly stay where they are.
fn is_movable(columns: &[Column]) -> bool {
    !columns.iter().any(|column| column.ty.holds(&|ty| *ty == Type::Variant))
}
