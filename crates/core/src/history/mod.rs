//! What happened over all of a lake's snapshots: to each table, and to one row.
//!
//! Everything here takes the list of kept snapshots, oldest first, which a caller reads once.

mod activity;
mod row;
mod stays;

pub use activity::{Lane, Step, activity, lanes};
pub use row::{RowHistory, RowVersion};

use crate::Snapshot;
use crate::catalog::{Catalog, Change, Name};

/// What a commit did to a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Deed {
    Insert,
    Delete,
    /// Created, altered, renamed or dropped it.
    Define,
    /// Moved its rows without changing them.
    Maintain,
}

impl Deed {
    fn of(change: &Change) -> Option<Self> {
        Some(match change.kind.as_str() {
            "inserted_into_table" | "inlined_insert" => Self::Insert,
            "deleted_from_table" | "inlined_delete" => Self::Delete,
            "created_table" | "altered_table" | "dropped_table" => Self::Define,
            "inline_flush" | "flushed_inlined" | "merge_adjacent" | "compacted_table" | "rewrite_delete" => {
                Self::Maintain
            }
            _ => return None,
        })
    }
}

/// What a snapshot did, each with the id of the table.
fn deeds<'a>(catalog: &'a Catalog, snapshot: &'a Snapshot) -> impl Iterator<Item = (i64, Deed)> + 'a {
    snapshot.changes.iter().filter_map(|change| {
        let deed = Deed::of(change)?;
        Some((catalog.subject_id(change, snapshot.version)?, deed))
    })
}

/// The first tables that a snapshot changed. One that it dropped has its last name.
pub fn changed_tables(catalog: &Catalog, snapshot: &Snapshot) -> Vec<Name> {
    const MOST: usize = 100;
    let mut names = Vec::new();
    for (id, _) in deeds(catalog, snapshot).take(MOST) {
        let entry =
            catalog.entry(id, snapshot.version).or_else(|| catalog.entry(id, snapshot.version.saturating_sub(1)));
        names.extend(entry.map(|entry| entry.name).filter(|name| !names.contains(name)));
    }
    names
}

/// The first kept snapshot from a version on.
fn first_from(snapshots: &[Snapshot], version: i64) -> Option<&Snapshot> {
    snapshots.get(snapshots.partition_point(|snapshot| snapshot.version < version))
}

fn kept(snapshots: &[Snapshot], version: i64) -> Option<&Snapshot> {
    first_from(snapshots, version).filter(|snapshot| snapshot.version == version)
}

/// The last snapshot whose rows or deletes a file may hold. Maintenance dates a file back to the first.
fn reach(snapshots: &[Snapshot], file_id: i64, begin: i64, newest: Option<i64>) -> i64 {
    let written = || snapshots.get(snapshots.partition_point(|snapshot| snapshot.next_file_id <= file_id));
    newest.unwrap_or_else(|| written().map_or(i64::MAX, |snapshot| snapshot.version)).max(begin)
}
