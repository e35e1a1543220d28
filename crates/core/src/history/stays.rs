//! Finds every place in which a row has been kept, and for which snapshots.

use std::sync::Arc;

use super::{Deed, deeds, first_from, kept, reach};
use crate::catalog::{DataFile, Lifetime};
use crate::prune::{Comparison, Predicate, Test};
use crate::scan::{Pager, Plan, Request, Rows, Scan, address_column, integers, virtual_columns};
use crate::{Error, Lake, Result, Snapshot, Table, Value};

pub(super) const EVER: i64 = i64::MIN + 1;

pub(super) struct Stay {
    pub lifetime: Lifetime,
    /// The row's file and its address. `None` is the catalog.
    pub place: Option<(Arc<DataFile>, i64)>,
}

/// The stays that a kept snapshot sees, oldest first.
pub(super) async fn find(lake: &Lake, snapshots: &[Snapshot], table: &Table, row_id: i64) -> Result<Vec<Stay>> {
    let is_not_dropped = |snapshot: &Snapshot| {
        snapshot.version <= table.version || lake.catalog().entry(table.id, snapshot.version).is_some()
    };
    let dropped = snapshots.get(snapshots.partition_point(is_not_dropped)).map(|snapshot| snapshot.version);
    let (catalog, table) = (lake.catalog(), &Table { version: i64::MAX, ..table.clone() });
    let only_adds = |version: i64| {
        kept(snapshots, version).is_some_and(|snapshot| {
            deeds(catalog, snapshot).all(|(id, deed)| id != table.id || matches!(deed, Deed::Insert | Deed::Define))
        })
    };
    // The file of a plain insert holds the ids that the catalog gave it. Any other may hold any.
    let is_unlikely = |file: &DataFile| {
        let (begin, place) = (file.lifetime.begin, file.first_row_id.and_then(|first| row_id.checked_sub(first)));
        place.is_some_and(|place| !(0..file.rows).contains(&(place as u64)))
            && reach(snapshots, file.id, begin, file.newest) == begin
            && only_adds(begin)
    };
    let (mut unlikely, likely): (Vec<_>, Vec<_>) = catalog.files_ever(table).await?.into_iter().partition(is_unlikely);

    let inlined = catalog.inlined_rows(table, &[], &|_, _| "1 = 1".into()).await?.into_iter();
    let mut stays: Vec<_> = inlined
        .filter(|row| row.row_id == row_id)
        .map(|row| Stay { lifetime: Lifetime { end: row.lifetime.end.or(dropped), ..row.lifetime }, place: None })
        .collect();
    stays.extend(in_files(lake, table, likely, row_id).await?);
    tidy(&mut stays, snapshots);

    // A restore inserts rows under their old ids, so wherever the row seems to be missing, it may be in any file.
    let has_its_start = stays.first().is_some_and(|first| only_adds(first.lifetime.begin));
    unlikely.retain(|file| {
        let begin = file.lifetime.begin;
        !(stays.iter().any(|stay| stay.lifetime.holds(begin)) || (has_its_start && begin < stays[0].lifetime.begin))
    });
    stays.extend(in_files(lake, table, unlikely, row_id).await?);
    tidy(&mut stays, snapshots);

    if stays.windows(2).any(|pair| pair[0].lifetime.holds(pair[1].lifetime.begin)) {
        return Err(Error::unsupported(format!("Several rows of {} have the id {row_id}", table.name))
            .hint("Their histories cannot be told apart. Compare two snapshots by key columns."));
    }
    Ok(stays)
}

fn tidy(stays: &mut Vec<Stay>, snapshots: &[Snapshot]) {
    stays.retain(|stay| {
        first_from(snapshots, stay.lifetime.begin).is_some_and(|seen| stay.lifetime.holds(seen.version))
    });
    stays.sort_by_key(|stay| stay.lifetime.begin);
}

async fn in_files(lake: &Lake, table: &Table, mut files: Vec<DataFile>, row_id: i64) -> Result<Vec<Stay>> {
    let inserts = events(lake, table, files.clone(), Rows::Inserted { since: EVER }, row_id).await?;
    let holders: std::collections::HashSet<i64> = inserts.iter().map(|(address, _)| address >> 32).collect();
    files.retain(|file| holders.contains(&file.id));
    let mut deletes = events(lake, table, files.clone(), Rows::Deleted { since: EVER }, row_id).await?;
    deletes.sort_unstable();
    files.sort_by_key(|file| file.id);
    let files: Vec<_> = files.into_iter().map(Arc::new).collect();
    let stay = |(address, inserted): (i64, i64)| {
        let file = &files[files.binary_search_by_key(&(address >> 32), |file| file.id).ok()?];
        let end = deletes.binary_search_by_key(&address, |delete| delete.0).ok().map(|at| deletes[at].1);
        // A rewritten file says when its rows were first inserted, which was elsewhere.
        let lifetime = Lifetime { begin: inserted.max(file.lifetime.begin), end };
        Some(Stay { lifetime, place: Some((file.clone(), address)) })
    };
    Ok(inserts.into_iter().filter_map(stay).collect())
}

/// The address and the snapshot of each insert, or each delete, of the row.
async fn events(lake: &Lake, table: &Table, files: Vec<DataFile>, rows: Rows, row_id: i64) -> Result<Vec<(i64, i64)>> {
    let [snapshot, id] = virtual_columns();
    let predicate = Predicate::on(&id, Test::Compare(Comparison::Eq, Value::integer(row_id)));
    let request =
        Request { columns: vec![address_column(), snapshot, id], rows, predicate, ..Request::all(table.clone()) };
    let pager = Pager::new(Scan::new(lake, Plan::of_files(lake.catalog(), request, files).await?))?;
    while !pager.progress().1 {
        pager.advance().await?;
    }
    let mut events = Vec::new();
    for batch in pager.rows(0, u64::MAX).await? {
        events.extend(integers(batch.column(0))?.iter().copied().zip(integers(batch.column(1))?.iter().copied()));
    }
    Ok(events)
}
