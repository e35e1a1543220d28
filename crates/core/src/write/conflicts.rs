//! Whether a transaction still holds after the commits that others have made since it began.

use std::collections::{HashMap, HashSet};

use super::creation::FORMAT_VERSION;
use super::host::Host;
use super::record::{Edit, Head, TableEdit};
use crate::catalog::{Change, Database, Name, Subject, each};
use crate::{Error, ErrorKind, Result};

/// Something that another commit did to a table or a view.
#[derive(Clone, Copy, PartialEq)]
enum Event {
    Dropped,
    Renamed,
    Altered,
    Inserted,
    Deleted,
    Compacted,
}
use Event::*;

impl Event {
    /// What we do not know may have done anything.
    fn of_kind(kind: &str) -> Self {
        match kind {
            "altered_table" | "altered_view" => Altered,
            "inserted_into_table" | "inlined_insert" => Inserted,
            "deleted_from_table" | "inlined_delete" => Deleted,
            "inline_flush" | "flushed_inlined" | "merge_adjacent" | "rewrite_delete" | "compacted_table" => Compacted,
            _ => Dropped,
        }
    }

    fn in_words(self) -> &'static str {
        ["dropped", "renamed", "altered", "inserted into", "deleted from", "compacted"][self as usize]
    }
}

impl Edit {
    /// The table or view that this is about, and what must not have happened to it.
    fn claim(&self) -> Option<(i64, &Name, &'static [Event])> {
        Some(match self {
            Self::Drop(entry, _) => (entry.id, &entry.name, &[Dropped, Renamed]),
            Self::Rename(entry, _) | Self::Comment(entry, ..) => (entry.id, &entry.name, &[Dropped, Renamed, Altered]),
            Self::Compaction(table, ..) => (table.id, &table.name, &[Dropped, Altered, Deleted, Compacted]),
            Self::Table(table, edit) if edit.deletes() => {
                (table.id, &table.name, &[Dropped, Altered, Inserted, Deleted, Compacted])
            }
            Self::Table(table, _) => (table.id, &table.name, &[Dropped, Altered]),
            _ => return None,
        })
    }
}

pub(super) fn conflict(what: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Conflict, format!("Transaction conflict: another writer {what} since this transaction began"))
        .hint("Nothing was committed. Run the transaction again.")
}

pub(super) async fn check(
    origin: &dyn Database,
    base: Head,
    head: Head,
    edits: &[Edit],
    reads: &HashSet<i64>,
) -> Result<()> {
    let format = origin.query("SELECT value FROM ducklake_metadata WHERE key = 'version'").await?.pop();
    if format.and_then(|mut row| row.optional_text()).as_deref() != Some(FORMAT_VERSION) {
        return Err(conflict("has upgraded the lake's format"));
    }
    let since = base.version;
    let sql = format!("SELECT changes_made FROM ducklake_snapshot_changes WHERE snapshot_id > {since}");
    let rivals: Vec<String> = each(origin.query(&sql).await?, |row| Ok(row.optional_text().unwrap_or_default()))?;
    if head.version - since != rivals.len() as i64 {
        return Err(conflict("has made commits and expired them"));
    }
    let mut events = HashMap::<i64, Vec<Event>>::new();
    for change in rivals.iter().flat_map(|changes| Change::parse_list(changes)) {
        if let Subject::Id(id) = change.subject {
            events.entry(id).or_default().push(Event::of_kind(&change.kind));
        }
    }
    // The list of changes calls a rename a creation, and gives only the new name.
    let sql = format!(
        "SELECT table_id FROM ducklake_table WHERE begin_snapshot > {since} \
         UNION SELECT view_id FROM ducklake_view WHERE begin_snapshot > {since}"
    );
    for mut row in origin.query(&sql).await? {
        events.entry(row.integer()?).or_default().push(Renamed);
    }
    // What this transaction created has an id that others may have used for something else.
    for (id, name, barred) in edits.iter().filter_map(Edit::claim).filter(|claim| claim.0 < base.next_entry_id) {
        let is_barred =
            |event: &&Event| barred.contains(event) || (reads.contains(&id) && [Inserted, Deleted].contains(event));
        if let Some(event) = events.get(&id).and_then(|events| events.iter().find(is_barred)) {
            return Err(conflict(format_args!("has {} {name}", event.in_words())));
        }
    }
    Ok(())
}

/// A file that is added from within the data folder is an orphan until the commit, and so open to clean-up.
pub(super) async fn check_added_files(host: &dyn Host, edits: &[Edit]) -> Result<()> {
    for edit in edits {
        let Edit::Table(_, TableEdit::AddFiles(files)) = edit else { continue };
        for (file, url) in files.iter().filter_map(|file| Some((file, file.foreign.as_ref()?.local_url.as_ref()?))) {
            if host.inspect(url).await?.is_none_or(|found| found.size != file.size) {
                return Err(conflict(format_args!("has changed or removed {}", crate::location::display(url))));
            }
        }
    }
    Ok(())
}

/// DuckDB takes a snapshot that compacts to change no row, so such a snapshot may do nothing else.
pub(super) fn check_company(edits: &[Edit], next: &Edit) -> Result<()> {
    let compacts = |edit: &Edit| (!matches!(edit, Edit::Option(_))).then_some(matches!(edit, Edit::Compaction(..)));
    match edits.iter().find_map(compacts).zip(compacts(next)) {
        Some((first, next)) if first != next => {
            Err(Error::invalid("A transaction can flush and compact files, or make other changes, but not both")
                .hint("COMMIT between the two."))
        }
        _ => Ok(()),
    }
}
