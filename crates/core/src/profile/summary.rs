//! A column's NULLs, range and size, from the catalog alone. Each figure says whether it is exact or a bound.

use std::cmp::Ordering;
use std::ops::RangeInclusive;

use arrow_array::ArrayRef;

use super::claims::Claim;
use crate::catalog::Catalog;
use crate::prune::History;
use crate::scan::{Plan, Request};
use crate::{Column, Result, Table, Value};

#[derive(Debug)]
pub struct Summary {
    /// The table's, if the catalog knows.
    pub rows: Option<u64>,
    pub nulls: RangeInclusive<u64>,
    pub min: Extreme,
    pub max: Extreme,
    /// What the column takes in the data files that record it, deleted rows included.
    pub bytes: u64,
    pub is_size_complete: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Extreme {
    /// The column has nothing but NULLs.
    NoValue,
    Exact(Value),
    /// No value lies beyond this, except NaN.
    Bound(Value),
    Unknown,
}

impl Extreme {
    fn include(&mut self, value: Option<Value>, is_exact: bool, direction: Ordering) {
        let order = match (&*self, &value) {
            (Self::Unknown, _) | (_, None) => return *self = Self::Unknown,
            (Self::NoValue, _) => direction,
            (Self::Exact(own) | Self::Bound(own), Some(value)) => value.order(own),
        };
        if let Some(value) = value.filter(|_| order == direction || (order.is_eq() && is_exact)) {
            *self = if is_exact { Self::Exact(value) } else { Self::Bound(value) };
        }
    }
}

pub async fn summaries(catalog: &Catalog, table: &Table, columns: &[Column]) -> Result<Vec<Summary>> {
    let plan = Plan::new(catalog, Request { columns: columns.to_vec(), ..Request::all(table.clone()) }).await?;
    let mut summaries = Vec::new();
    for (column, inlined) in columns.iter().zip(plan.inlined.columns()) {
        summaries.push(summary(catalog, &plan, column, inlined).await?);
    }
    Ok(summaries)
}

async fn summary(catalog: &Catalog, plan: &Plan, column: &Column, inlined: &ArrayRef) -> Result<Summary> {
    let table = &plan.request.table;
    let history = History::load(catalog, table, column, None).await?;
    let (mut min, mut max, mut fewest, mut most) = (Extreme::NoValue, Extreme::NoValue, 0u64, 0u64);
    for file in plan.files.iter().filter(|file| file.rows != Some(0)) {
        let (claim, written) = (Claim::new(&history, column, &file.data), file.data.rows);
        // Any of the rows that are gone, or may be, could be the NULLs or the extremes.
        let gone = written - file.rows.unwrap_or(0);
        fewest += claim.nulls.unwrap_or(0).saturating_sub(gone);
        most += claim.nulls.unwrap_or(written).min(file.rows.unwrap_or(written));
        if claim.has_values {
            min.include(claim.min, claim.is_tight && gone == 0, Ordering::Less);
            max.include(claim.max, claim.is_tight && gone == 0, Ordering::Greater);
        }
    }
    for value in (0..inlined.len()).map(|row| Value::of_array(inlined, row)) {
        if value == Value::Null {
            (fewest, most) = (fewest + 1, most + 1);
        } else {
            // A file may hold a NaN above it.
            let is_exact = !column.ty.is_float() || plan.files.is_empty();
            let value = column.ty.has_usable_bounds().then_some(value);
            min.include(value.clone(), is_exact, Ordering::Less);
            max.include(value, is_exact, Ordering::Greater);
        }
    }

    let (mut bytes, mut is_size_complete, mut fields) = (0u64, true, vec![column]);
    while let Some(field) = fields.pop() {
        let of_leaf;
        let statistics = match field.ty.children() {
            children if !children.is_empty() => {
                fields.extend(children);
                continue;
            }
            _ if field.id == column.id => &history.statistics,
            _ => {
                of_leaf = History::load(catalog, table, field, None).await?.statistics;
                &of_leaf
            }
        };
        for file in &plan.files {
            let size = statistics.get(&file.data.id).and_then(|known| known.bytes).filter(|size| *size > 0);
            bytes = bytes.saturating_add(size.unwrap_or(0));
            is_size_complete &= size.is_some();
        }
    }
    Ok(Summary { rows: plan.exact_rows(), nulls: fewest..=most, min, max, bytes, is_size_complete })
}
