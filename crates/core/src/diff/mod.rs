//! The net difference between two snapshots of a table: rows added, removed and changed, and changes of its schema.
//!
//! A row that is in the same place at both snapshots is the same, so only the others are read. Those are paired by
//! row id or by key, and a pair with equal values, as compaction leaves them, is no difference.

mod columns;
mod pairing;
mod records;

use std::sync::Arc;

pub use columns::DiffColumn;
use pairing::Pair;

use crate::catalog::{Catalog, Entry, Name};
use crate::scan::{Picked, Plan, Request, Rows, Scan, address_column, virtual_columns};
use crate::{Column, Error, Lake, Result, Snapshot, Table, Value};

/// How many values of each side are held at once while they are compared.
const COMPARED_CELLS: usize = 4 << 20;

pub struct Diff {
    /// Those of the second snapshot, then any that only the first has.
    pub columns: Vec<DiffColumn>,
    /// In words.
    pub schema_changes: Vec<String>,
    /// Whether the table was dropped and created again, so that its rows match by their values and not their ids.
    pub is_replaced: bool,
    /// Changed rows, then removed ones, then added ones.
    pairs: Vec<Pair>,
    counts: [u64; 3],
    scans: [Option<Arc<Scan>>; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    Changed,
    Removed,
    Added,
}

impl Change {
    pub const ALL: [Self; 3] = [Self::Changed, Self::Removed, Self::Added];

    pub fn name(self) -> &'static str {
        ["changed", "removed", "added"][self as usize]
    }
}

#[derive(Debug)]
pub struct DiffRow {
    pub change: Change,
    /// At the second snapshot, if the row is there.
    pub row_id: i64,
    /// One for each of the diff's columns.
    pub cells: Vec<DiffCell>,
}

/// A value is `None` where the row or the column does not exist.
#[derive(Debug)]
pub struct DiffCell {
    pub old: Option<Value>,
    pub new: Option<Value>,
    /// In a changed row, whether this is one of the changes.
    pub differs: bool,
}

impl Diff {
    /// The table has this name at one of the snapshots, which may be in either order. With no `keys`, rows match by
    /// row id. `pause` is awaited now and then, so that a single thread can attend to other things.
    pub async fn new(
        lake: &Lake,
        name: &Name,
        snapshots: [&Snapshot; 2],
        keys: &[String],
        pause: &impl AsyncFn(),
    ) -> Result<Self> {
        let tables = tables(lake.catalog(), name, snapshots)?;
        let is_replaced = matches!(&tables, [Some(old), Some(new)] if old.id != new.id);
        let columns = columns::matched(&tables, is_replaced);
        // Going back, a column comes into being with values of its own in every row.
        let is_backwards = snapshots[1].version < snapshots[0].version;
        let shares_rows = tables.iter().all(Option::is_some)
            && !is_replaced
            && !(is_backwards && columns.iter().any(DiffColumn::gains_fields));
        let scan = async |side: usize, columns: Vec<Column>| {
            let Some(table) = tables[side].clone() else { return Ok::<_, Error>(None) };
            let rows = if shares_rows { Rows::NotAt { other: snapshots[1 - side].version } } else { Rows::Live };
            let [_, row_id] = virtual_columns();
            let request =
                Request { columns: [columns, vec![row_id, address_column()]].concat(), rows, ..Request::all(table) };
            Ok(Some(Scan::new(lake, Plan::new(lake.catalog(), request).await?)))
        };

        let keys = columns::keys(&columns, keys, is_replaced)?;
        let of_keys = |side: usize| keys.columns.iter().filter_map(|key| key.sides[side].clone()).collect();
        let pairs = pairing::pair([scan(0, of_keys(0)).await?, scan(1, of_keys(1)).await?], &keys, pause).await?;
        let whole = |side: usize| tables[side].iter().flat_map(|table| table.columns.clone()).collect();
        let scans = [scan(0, whole(0)).await?, scan(1, whole(1)).await?];
        let mut diff = Self {
            columns,
            schema_changes: columns::changes(&tables, is_replaced),
            is_replaced,
            pairs: Vec::new(),
            counts: [0; 3],
            scans,
        };
        diff.keep_differing(pairs, pause).await?;
        Ok(diff)
    }

    pub fn count(&self, change: Change) -> u64 {
        self.counts[change as usize]
    }

    /// Of all three kinds.
    pub fn total(&self) -> u64 {
        self.pairs.len() as u64
    }

    /// How many data files differ between the snapshots.
    pub fn files(&self) -> u64 {
        let files = self.scans.iter().flatten().flat_map(|scan| &scan.plan().files);
        files.map(|file| file.data.id).collect::<std::collections::HashSet<_>>().len() as u64
    }

    async fn keep_differing(&mut self, pairs: [Vec<Pair>; 3], pause: &impl AsyncFn()) -> Result<()> {
        let [matched, removed, added] = pairs;
        for chunk in matched.chunks(COMPARED_CELLS.div_ceil(self.columns.len().max(1))) {
            let (picked, mut differs) = (self.pick(chunk).await?, vec![false; chunk.len()]);
            for column in &mut self.columns {
                for row in column.differing(&picked)? {
                    differs[row] = true;
                    column.changed_rows += 1;
                }
                pause().await;
            }
            self.pairs.extend(chunk.iter().zip(differs).filter_map(|(pair, differs)| differs.then_some(*pair)));
        }
        self.counts = [&self.pairs, &removed, &added].map(|pairs| pairs.len() as u64);
        self.pairs.extend(removed.into_iter().chain(added));
        Ok(())
    }

    async fn pick(&self, pairs: &[Pair]) -> Result<[Picked; 2]> {
        let side = async |side: usize| {
            let addresses: Vec<i64> = pairs.iter().filter_map(|pair| pair.address(side)).collect();
            match &self.scans[side] {
                Some(scan) if !addresses.is_empty() => scan.pick(&addresses).await,
                _ => Ok(Picked::default()),
            }
        };
        futures::try_join!(side(0), side(1)).map(Into::into)
    }

    /// Some of the rows that differ: the changed ones come first, then the removed, then the added.
    pub async fn rows(&self, offset: u64, limit: u64) -> Result<Vec<DiffRow>> {
        let [start, end] = [offset, offset.saturating_add(limit)].map(|at| at.min(self.total()) as usize);
        let (pairs, mut rows) = (&self.pairs[start..end], Vec::new());
        let picked = self.pick(pairs).await?;
        let mut places =
            picked.each_ref().map(|picked| picked.places.iter().map(|(batch, row)| (&picked.batches[*batch], *row)));
        for pair in pairs {
            let sides = [0, 1].map(|side| pair.address(side).and_then(|_| places[side].next()));
            let (change, (batch, row)) = match sides {
                [Some(_), Some(new)] => (Change::Changed, new),
                [None, Some(new)] => (Change::Added, new),
                [Some(old), None] => (Change::Removed, old),
                [None, None] => continue,
            };
            let cell = |column: &DiffColumn| {
                let [old, new] = [0, 1].map(|side| {
                    sides[side]
                        .zip(column.places[side])
                        .map(|((batch, row), at)| Value::of_array(batch.column(at), row))
                });
                let differs = change == Change::Changed
                    && new.as_ref().map_or(Ok(false), |new| column.differs(old.as_ref(), new))?;
                Ok(DiffCell { old, new, differs })
            };
            let row_id = Value::of_array(batch.column(batch.num_columns() - 2), row).as_i64().unwrap_or_default();
            rows.push(DiffRow { change, row_id, cells: self.columns.iter().map(cell).collect::<Result<_>>()? });
        }
        Ok(rows)
    }
}

/// One row at two snapshots of its table, the earlier first: each side is the table and the row's values.
pub(crate) fn compare_row(sides: [Option<&(Table, Vec<Value>)>; 2]) -> Result<Vec<(DiffColumn, DiffCell)>> {
    let cell = |column: DiffColumn| {
        let [old, new] = [0, 1].map(|side| sides[side].zip(column.places[side]).map(|(row, at)| row.1[at].clone()));
        let differs = sides[0].is_some() && new.as_ref().map_or(Ok(false), |new| column.differs(old.as_ref(), new))?;
        Ok((column, DiffCell { old, new, differs }))
    };
    columns::matched(&sides.map(|side| side.map(|row| row.0.clone())), false).into_iter().map(cell).collect()
}

/// The table at each snapshot: the same one under any name, or else another of the same name.
fn tables(catalog: &Catalog, name: &Name, snapshots: [&Snapshot; 2]) -> Result<[Option<Table>; 2]> {
    let named = |side: usize| catalog.find(name, snapshots[side].version);
    let known: Entry = named(1).or_else(|error| named(0).map_err(|_| error))?;
    let table = |side: usize| {
        let entry = catalog
            .entry(known.id, snapshots[side].version)
            .or_else(|| named(side).ok().filter(|other| other.view.is_none()));
        entry.map(|entry| catalog.table(&entry, snapshots[side])).transpose()
    };
    Ok([table(0)?, table(1)?])
}
