//! Each version of one row. A move that leaves its values as they were, such as compaction, is no version.

use futures::{StreamExt, TryStreamExt};

use super::stays::{self, EVER, Stay};
use super::{first_from, kept};
use crate::catalog::Name;
use crate::diff::{Change, DiffCell, DiffColumn, compare_row};
use crate::scan::{Plan, Request, Rows, Scan, address_column};
use crate::{Error, Lake, Result, Snapshot, Table, Value};

/// How many of a row's places are read, from the newest back.
const MAX_STAYS: usize = 200;
const STAYS_AHEAD: usize = 6;

pub struct RowHistory {
    /// Oldest first.
    pub versions: Vec<RowVersion>,
    /// Whether older ones were left out.
    pub is_cut: bool,
}

pub struct RowVersion {
    pub change: Change,
    /// The first kept snapshot that shows it.
    pub snapshot: Snapshot,
    /// What the table was called there, or last before.
    pub table: Name,
    /// Whether that is the commit that made it. If not, it may have been one that has expired.
    pub is_exact: bool,
    pub cells: Vec<(DiffColumn, DiffCell)>,
}

/// A row under the columns that its table had then.
type State = (Table, Vec<Value>);

impl RowHistory {
    /// Covers the table's whole life, whichever snapshot `table` is at.
    pub async fn new(lake: &Lake, snapshots: &[Snapshot], table: &Table, row_id: i64) -> Result<Self> {
        let stays = stays::find(lake, snapshots, table, row_id).await?;
        let is_cut = stays.len() > MAX_STAYS;
        let stays = &stays[stays.len().saturating_sub(MAX_STAYS)..];
        let reads = futures::stream::iter(stays).map(|stay| read(lake, snapshots, table, row_id, stay));
        let states: Vec<Option<State>> = reads.buffered(STAYS_AHEAD).try_collect().await?;

        let (mut versions, mut last) = (Vec::new(), None::<&State>);
        for (at, (stay, state)) in stays.iter().zip(&states).enumerate() {
            let Some(state) = state else { continue };
            let mut record = |change: Change, version: i64, has_past: bool, cells| {
                versions.extend(first_from(snapshots, version).map(|snapshot| RowVersion {
                    change,
                    snapshot: snapshot.clone(),
                    table:
                        lake.catalog().entry(table.id, snapshot.version).map_or(state.0.name.clone(), |own| own.name),
                    is_exact: has_past && snapshot.version == version,
                    cells,
                }));
            };
            let (begin, cells) = (stay.lifetime.begin, compare_row([last, Some(state)])?);
            let follows = stays[..at].last().is_some_and(|before| before.lifetime.end == Some(begin));
            let has_past = follows || kept(snapshots, begin.saturating_sub(1)).is_some();
            match last {
                None if is_cut && at == 0 => {}
                None => record(Change::Added, begin, has_past, cells),
                Some(_) if cells.iter().any(|(_, cell)| cell.differs) => {
                    record(Change::Changed, begin, has_past, cells)
                }
                Some(_) => {}
            }
            last = Some(state);
            let is_gone = |end: &i64| {
                let next = stays.get(at + 1);
                first_from(snapshots, *end)
                    .is_some_and(|seen| next.is_none_or(|next| seen.version < next.lifetime.begin))
            };
            if let Some(end) = stay.lifetime.end.filter(is_gone) {
                record(Change::Removed, end, true, compare_row([last.take(), None])?);
            }
        }
        Ok(Self { versions, is_cut })
    }
}

/// `None` if the table was dropped before any kept snapshot saw the row there.
async fn read(lake: &Lake, snapshots: &[Snapshot], table: &Table, row_id: i64, stay: &Stay) -> Result<Option<State>> {
    let (catalog, begin) = (lake.catalog(), stay.lifetime.begin);
    let Some(snapshot) = first_from(snapshots, begin) else { return Ok(None) };
    let Some(entry) = catalog.entry(table.id, snapshot.version) else { return Ok(None) };
    let table = catalog.table(&entry, snapshot)?;
    let values = match &stay.place {
        Some((file, address)) => {
            let columns = [&table.columns[..], &[address_column()]].concat();
            let request = Request { columns, rows: Rows::Inserted { since: EVER }, ..Request::all(table.clone()) };
            let plan = Plan::of_files(catalog, request, vec![(**file).clone()]).await?;
            let picked = Scan::new(lake, plan).pick(&[*address]).await?;
            let (batch, row) = picked.places[0];
            picked.batches[batch].columns().iter().map(|array| Value::of_array(array, row)).collect()
        }
        None => {
            let rows = catalog.inlined_rows(&table, &table.columns, &|first, _| format!("{first} = {begin}")).await?;
            let row = rows.into_iter().find(|row| row.row_id == row_id && row.lifetime.holds(snapshot.version));
            row.ok_or_else(|| Error::damaged("a row is not where it was"))?.values
        }
    };
    Ok(Some((table, values)))
}
