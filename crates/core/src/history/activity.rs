//! How many rows each snapshot wrote to each table and deleted from it, as far as the catalog alone says.

use std::collections::{BTreeMap, HashMap};

use lakeglass_protocol::history as protocol;

use super::{Deed, deeds, kept, reach};
use crate::catalog::{Catalog, DataFile};
use crate::{Result, Snapshot, Table};

pub struct Lane {
    pub table_id: i64,
    /// Its last.
    pub name: String,
    pub steps: Vec<Step>,
}

/// What one snapshot did to a table. An updated row counts as both removed and added.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Step {
    pub position: u64,
    /// `None` is some rows, whose number only the files know.
    pub added: Option<u64>,
    pub removed: Option<u64>,
    pub is_definition: bool,
    pub is_maintenance: bool,
}

/// Rows by snapshot.
#[derive(Default)]
struct Tally {
    rows: HashMap<i64, u64>,
    /// The first and last snapshots of files that mix several.
    blurred: Vec<(i64, i64)>,
}

impl Tally {
    fn add(&mut self, first: i64, last: i64, rows: u64) {
        if first < last {
            return self.blurred.push((first, last));
        }
        let sum = self.rows.entry(first).or_default();
        *sum = sum.saturating_add(rows);
    }

    /// Makes the spans searchable: each then reaches as far as any before it.
    fn settle(&mut self) {
        self.blurred.sort_unstable();
        let mut furthest = i64::MIN;
        for (_, last) in &mut self.blurred {
            furthest = furthest.max(*last);
            *last = furthest;
        }
    }

    fn at(&self, version: i64) -> Option<u64> {
        let begun = &self.blurred[..self.blurred.partition_point(|span| span.0 <= version)];
        self.rows.get(&version).copied().filter(|_| begun.last().is_none_or(|span| span.1 < version))
    }
}

/// The lanes and the snapshots, as lists of numbers.
pub async fn activity(catalog: &Catalog, snapshots: &[Snapshot], pause: &impl AsyncFn()) -> protocol::Activity {
    let lane = |lane: Lane| {
        let list = |item: &dyn Fn(&Step) -> i64| lane.steps.iter().map(item).collect();
        let count = |rows: Option<u64>| rows.and_then(|rows| rows.try_into().ok()).unwrap_or(-1);
        protocol::Lane {
            key: lane.table_id,
            positions: list(&|step| step.position as i64),
            added: list(&|step| count(step.added)),
            removed: list(&|step| count(step.removed)),
            marks: list(&|step| i64::from(step.is_definition) + 2 * i64::from(step.is_maintenance)),
            name: lane.name,
        }
    };
    protocol::Activity {
        versions: snapshots.iter().map(|snapshot| snapshot.version).collect(),
        times: snapshots.iter().map(|snapshot| snapshot.time / 1000).collect(),
        lanes: lanes(catalog, snapshots, pause).await.into_iter().map(lane).collect(),
    }
}

/// A lane for each table that a kept snapshot changed, oldest table first. `pause` is awaited after each.
pub async fn lanes(catalog: &Catalog, snapshots: &[Snapshot], pause: &impl AsyncFn()) -> Vec<Lane> {
    let mut done = HashMap::<i64, BTreeMap<usize, [bool; 4]>>::new();
    for (at, snapshot) in snapshots.iter().enumerate() {
        for (table, deed) in deeds(catalog, snapshot) {
            done.entry(table).or_default().entry(at).or_default()[deed as usize] = true;
        }
    }
    let mut lanes = Vec::new();
    for table in catalog.tables_ever().flatten() {
        let Some(done) = done.remove(&table.id) else { continue };
        // A table that cannot be read has no counts, and says why when it is opened.
        let [added, removed] = tallies(catalog, snapshots, &table).await.unwrap_or_default();
        let step = |(at, done): (usize, [bool; 4])| {
            let (snapshot, did) = (&snapshots[at], |deed: Deed| done[deed as usize]);
            let (version, is_maintenance) = (snapshot.version, did(Deed::Maintain));
            // What a snapshot deleted may have left the catalog along with the snapshot before it.
            let has_past = kept(snapshots, version.saturating_sub(1)).is_some();
            // A flush moves deletes too, which deletes nothing.
            let deletes = did(Deed::Delete) && !is_maintenance;
            Step {
                position: snapshot.position,
                added: if did(Deed::Insert) { added.at(version).filter(|_| !is_maintenance) } else { Some(0) },
                removed: if deletes { removed.at(version).filter(|_| has_past) } else { Some(0) },
                is_definition: did(Deed::Define),
                is_maintenance,
            }
        };
        let name = catalog.label(table.id, i64::MAX).unwrap_or_default();
        lanes.push(Lane { table_id: table.id, name, steps: done.into_iter().map(step).collect() });
        pause().await;
    }
    lanes
}

async fn tallies(catalog: &Catalog, snapshots: &[Snapshot], table: &Table) -> Result<[Tally; 2]> {
    let (mut added, mut removed) = (Tally::default(), Tally::default());
    for file in catalog.files_ever(table).await? {
        added.add(file.lifetime.begin, reach(snapshots, file.id, file.lifetime.begin, file.newest), file.rows);
        count_deletes(snapshots, file, &mut removed);
    }
    for row in catalog.inlined_rows(table, &[], &|_, _| "1 = 1".into()).await? {
        added.add(row.lifetime.begin, row.lifetime.begin, 1);
        row.lifetime.end.into_iter().for_each(|end| removed.add(end, end, 1));
    }
    added.settle();
    removed.settle();
    Ok([added, removed])
}

fn count_deletes(snapshots: &[Snapshot], mut file: DataFile, removed: &mut Tally) {
    // Each delete file repeats the one that it replaces.
    file.delete_files.sort_by_key(|deletes| (deletes.lifetime.begin, deletes.id));
    let mut so_far = 0;
    for deletes in &file.delete_files {
        let first = deletes.lifetime.begin;
        removed.add(first, reach(snapshots, deletes.id, first, deletes.newest), deletes.rows.saturating_sub(so_far));
        so_far = deletes.rows;
    }
    file.inlined_deletes.iter().for_each(|(version, _)| removed.add(*version, *version, 1));
    if let Some(end) = file.lifetime.end {
        removed.add(end, end, file.rows.saturating_sub(so_far).saturating_sub(file.inlined_deletes.len() as u64));
    }
}
