//! How a column's values are spread, counted exactly by reading them.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use futures::TryStreamExt;
use futures::future::LocalBoxFuture;

use super::{bins, is_on_axis};
use crate::prune::Predicate;
use crate::scan::{Plan, Request, Scan};
use crate::{Column, Lake, Result, Table, Value};

/// For telling values apart. Each counts its text, and `VALUE_BYTES`.
const TALLY_BYTES: usize = 128 << 20;
const VALUE_BYTES: usize = 128;
const TOP_VALUES: usize = 10;

#[derive(Debug, Default)]
pub struct Distribution {
    pub rows: u64,
    pub nulls: u64,
    /// Without NULL. A lower bound, unless `is_tallied`.
    pub distinct: u64,
    /// Whether every distinct value could be kept. If not, there are no top values.
    pub is_tallied: bool,
    /// The commonest first. A nested value is given as its text.
    pub top: Vec<(Value, u64)>,
    /// Of numbers and times. Infinities and NaN are in none.
    pub bins: Vec<Bin>,
}

#[derive(Debug)]
pub struct Bin {
    pub start: Value,
    /// Where the next begins. The last bin ends at the greatest value, and holds it.
    pub end: Value,
    pub rows: u64,
}

/// Awaited after each batch, so that a single thread can attend to other things.
type Pause<'a> = &'a dyn Fn() -> LocalBoxFuture<'static, ()>;

impl Distribution {
    pub async fn read(
        lake: &Lake,
        table: &Table,
        column: &Column,
        filter: &Predicate,
        pause: Pause<'_>,
    ) -> Result<Self> {
        let (ty, mut found) = (&column.ty, Self { is_tallied: true, ..Self::default() });
        let (mut tally, mut bytes, mut range) = (BTreeMap::<Ordered, u64>::new(), 0, None::<(Value, Value)>);
        let mut note = |value: Value| {
            found.rows += 1;
            if value == Value::Null {
                return found.nulls += 1;
            }
            match &mut range {
                _ if !is_on_axis(&value, ty) => {}
                Some((min, _)) if value.order(min).is_lt() => *min = value.clone(),
                Some((_, max)) if value.order(max).is_gt() => *max = value.clone(),
                Some(_) => {}
                None => range = Some((value.clone(), value.clone())),
            }
            if found.is_tallied {
                let value = if ty.is_nested() { Value::Text(value.to_text(ty)) } else { value };
                let size = match &value {
                    Value::Text(text) => text.len(),
                    Value::Bytes(bytes) => bytes.len(),
                    _ => 0,
                };
                let count = tally.entry(Ordered(value)).or_default();
                bytes += if *count == 0 { size + VALUE_BYTES } else { 0 };
                *count += 1;
                found.is_tallied = bytes <= TALLY_BYTES;
            }
        };
        each_value(lake, table, column, filter, pause, &mut note).await?;
        found.distinct = tally.len() as u64;

        if let Some((min, max)) = range {
            let starts = bins::starts(&min, &max, ty);
            let ends = starts.iter().skip(1).chain([&max]).cloned();
            found.bins = starts.iter().cloned().zip(ends).map(|(start, end)| Bin { start, end, rows: 0 }).collect();
        }
        let mut place = |value: &Value, rows: u64| {
            let after = found.bins.partition_point(|bin| bin.start.order(value).is_le());
            if after > 0 && is_on_axis(value, ty) {
                found.bins[after - 1].rows += rows;
            }
        };
        if found.is_tallied {
            for (Ordered(value), rows) in tally {
                place(&value, rows);
                let rank = found.top.partition_point(|(_, other)| *other >= rows);
                found.top.insert(rank, (value, rows));
                found.top.truncate(TOP_VALUES);
            }
        } else if ty.is_number() || ty.tick().is_some() {
            drop(tally);
            each_value(lake, table, column, filter, pause, &mut |value| place(&value, 1)).await?;
        }
        Ok(found)
    }
}

async fn each_value(
    lake: &Lake,
    table: &Table,
    column: &Column,
    filter: &Predicate,
    pause: Pause<'_>,
    visit: &mut dyn FnMut(Value),
) -> Result<()> {
    let mut columns = vec![column.clone()];
    columns.extend(filter.columns().into_iter().filter(|tested| tested.id != column.id));
    let request = Request { columns: columns.clone(), predicate: filter.clone(), ..Request::all(table.clone()) };
    let mut batches = Scan::new(lake, Plan::new(lake.catalog(), request).await?).batches();
    while let Some(batch) = batches.try_next().await? {
        let matches = filter.evaluate(&columns, batch.columns(), batch.num_rows());
        matches.set_indices().for_each(|row| visit(Value::of_array(batch.column(0), row)));
        pause().await;
    }
    Ok(())
}

struct Ordered(Value);

impl Ord for Ordered {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.order(&other.0)
    }
}

impl PartialOrd for Ordered {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Ordered {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Ordered {}
