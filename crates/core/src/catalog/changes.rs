//! What a snapshot changed: the catalog's shorthand, and the same in words.

use super::entries::split_quoted;
use super::{Catalog, Name, Snapshot};

/// One item of `changes_made`, such as `inserted_into_table:3`.
#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    pub kind: String,
    pub subject: Subject,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Subject {
    Id(i64),
    /// Something that the snapshot created: its schema, if it has one, and its name.
    Name(Vec<String>),
}

impl Change {
    /// The text of each change in a list.
    pub(crate) fn items(text: &str) -> Vec<&str> {
        split_quoted(text, ',')
    }

    pub(crate) fn parse_list(text: &str) -> Vec<Self> {
        let items = Self::items(text).into_iter().filter_map(|item| item.split_once(':'));
        let change = |(kind, subject): (&str, &str)| Self {
            kind: kind.to_ascii_lowercase(),
            subject: subject.parse().map_or_else(|_| Subject::Name(Name::parts(subject)), Subject::Id),
        };
        items.map(change).collect()
    }
}

impl Catalog {
    /// What a snapshot changed, one sentence a change.
    pub fn describe(&self, snapshot: &Snapshot) -> Vec<String> {
        let mut sentences = Vec::new();
        for change in &snapshot.changes {
            for sentence in self.sentences(change, snapshot) {
                if !sentences.contains(&sentence) && sentences.len() < 1000 {
                    sentences.push(sentence);
                }
            }
        }
        sentences
    }

    /// The table or view that a change is about.
    pub fn subject_id(&self, change: &Change, version: i64) -> Option<i64> {
        match &change.subject {
            Subject::Id(id) => Some(*id),
            Subject::Name(parts) => self.find(&Name::from_parts(parts)?, version).ok().map(|entry| entry.id),
        }
    }

    fn sentences(&self, change: &Change, snapshot: &Snapshot) -> Vec<String> {
        let version = snapshot.version;
        let name = match &change.subject {
            Subject::Id(id) => self.entries.label(*id, version).unwrap_or_else(|| format!("#{id}")),
            Subject::Name(parts) if parts.len() == 2 && parts[0] == "main" => parts[1].clone(),
            Subject::Name(parts) => parts.join("."),
        };
        let also = |kinds: [&str; 2]| {
            snapshot
                .changes
                .iter()
                .take(1000)
                .any(|other| other.subject == change.subject && kinds.contains(&other.kind.as_str()))
        };
        let (inserts, deletes) = (["inserted_into_table", "inlined_insert"], ["deleted_from_table", "inlined_delete"]);
        let flushes = ["inline_flush", "flushed_inlined"];
        let id = self.subject_id(change, version);
        vec![match change.kind.as_str() {
            // A flush moves deletes too, which deletes nothing.
            kind if flushes.contains(&kind) || (deletes.contains(&kind) && also(flushes)) => {
                format!("Moved the inlined rows of {name} to Parquet")
            }
            // The catalog does not tell an update from a delete with an insert.
            kind if (inserts.contains(&kind) && also(deletes)) || (deletes.contains(&kind) && also(inserts)) => {
                format!("Changed rows in {name}")
            }
            kind if inserts.contains(&kind) => format!("Inserted rows into {name}"),
            kind if deletes.contains(&kind) => format!("Deleted rows from {name}"),
            "merge_adjacent" | "compacted_table" => format!("Merged files of {name}"),
            "rewrite_delete" => format!("Rewrote files of {name} without their deleted rows"),
            "altered_table" => match id.map(|id| self.alterations(id, version, &name)) {
                Some(alterations) if !alterations.is_empty() => return alterations,
                _ => format!("Changed the partitioning, sorting or comments of {name}"),
            },
            kind => match (
                kind.split_once('_'),
                id.and_then(|id| self.entries.label_if_alive(id, version.saturating_sub(1))),
            ) {
                (Some(("created", "table" | "view")), Some(former)) if former != name => {
                    format!("Renamed {former} to {name}")
                }
                (Some(("created", what)), _) => format!("Created {} {name}", what.replace('_', " ")),
                (Some(("dropped", what)), _) => format!("Dropped {} {name}", what.replace('_', " ")),
                (Some(("altered", what)), _) => format!("Changed {what} {name}"),
                _ => format!("{} {name}", kind.replace('_', " ")),
            },
        }]
    }

    fn alterations(&self, table_id: i64, version: i64, table: &str) -> Vec<String> {
        let rows = self.entries.column_rows(table_id);
        let at = |id: i64, version: i64| rows.iter().find(|row| row.id == id && row.lifetime.holds(version));
        let before = version.saturating_sub(1);
        let touched = rows.iter().filter(|row| row.lifetime.begin == version || row.lifetime.end == Some(version));
        let sentence = touched.take(1000).filter_map(|row| {
            // The fields of a new or a dropped column go without saying.
            let stands_alone = row.parent.is_none_or(|parent| at(parent, before).and(at(parent, version)).is_some());
            let noun = if row.parent.is_some() { "field" } else { "column" };
            Some(match (at(row.id, before), at(row.id, version)) {
                (None, Some(new)) if stands_alone => format!("Added {noun} {} to {table}", new.name),
                (Some(old), None) if stands_alone => format!("Dropped {noun} {} from {table}", old.name),
                (Some(old), Some(new)) if old.name != new.name => {
                    format!("Renamed {noun} {} to {} in {table}", old.name, new.name)
                }
                (Some(old), Some(new)) if old.type_name != new.type_name => {
                    format!("Changed {noun} {} of {table} from {} to {}", new.name, old.shown_type(), new.shown_type())
                }
                (Some(old), Some(new)) if (&old.default, old.nullable) != (&new.default, new.nullable) => {
                    format!("Changed the default or NOT NULL of {noun} {} in {table}", new.name)
                }
                _ => return None,
            })
        });
        sentence.collect()
    }
}
