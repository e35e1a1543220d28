//! What an edition's history holds and its latest snapshot does not, from the catalog alone.

use std::collections::{HashMap, HashSet};

use super::{Edition, Source};
use crate::catalog::{DataFile, Lifetime};
use crate::{Column, Result, Snapshot, Table};

impl Edition {
    /// One phrase for each thing, such as "the dropped table main.staff".
    pub async fn past(&self) -> Result<Vec<String>> {
        let (catalog, mut past) = (self.catalog(), Vec::new());
        for (id, history) in &self.entries {
            let now = catalog.entry(*id, self.latest.version);
            for (_, entry) in history.iter().rev().take(if now.is_some() { usize::MAX } else { 1 }) {
                past.extend(match &now {
                    None => Some(format!("the dropped or replaced {} {}", entry.kind(), entry.name)),
                    Some(now) if now.name != entry.name => {
                        Some(format!("{}, a former name of {}", entry.name, now.name))
                    }
                    Some(_) => None,
                });
            }
        }
        let snapshots = catalog.snapshots(0, self.latest.position + 1).await?;
        let snapshots = snapshots.into_iter().map(|snapshot| (snapshot.version, snapshot)).collect();
        for source in self.tables.iter().filter(|source| catalog.entry(source.table.id, self.latest.version).is_some())
        {
            past.extend(match self.rows_gone(source, &snapshots).await? {
                0 => None,
                1 => Some(format!("a deleted or changed row of {}", source.table.name)),
                rows => Some(format!("up to {rows} deleted or changed rows of {}", source.table.name)),
            });
            past.extend(self.former_columns(source)?);
        }
        past.extend(self.other_things().await?);
        let mut told = HashSet::new();
        past.retain(|phrase| told.insert(phrase.clone()));
        Ok(past)
    }

    async fn rows_gone(&self, Source { table, files, .. }: &Source, snapshots: &HashMap<i64, Snapshot>) -> Result<u64> {
        let inlined = self.catalog().inlined_rows(table, &[], &|_, end| format!("{end} IS NOT NULL")).await?;
        let rows = inlined.iter().filter(|row| self.versions.sees(row.lifetime)).count() as u64;
        // A rewrite carries the rest of a file's rows over to another.
        let is_rewrite = |snapshot: &Snapshot| snapshot.changes.iter().any(|change| change.kind == "rewrite_delete");
        let mut then = table.clone();
        let gone = files.iter().map(|file| {
            let first = self.versions.first_in(file.lifetime).and_then(|first| snapshots.get(&first));
            let is_carried = |end| snapshots.get(&end).is_some_and(is_rewrite);
            let Some(first) = first.filter(|_| file.lifetime.end.is_none_or(is_carried)) else { return file.rows };
            (then.version, then.next_file_id) = (first.version, first.next_file_id);
            deleted_after(&then, file)
        });
        Ok(gone.fold(rows, u64::saturating_add))
    }

    fn former_columns(&self, Source { table, fields, .. }: &Source) -> Result<Vec<String>> {
        let (now, mut phrases) = (self.catalog().columns_at(table, self.latest.version)?, Vec::new());
        let now: HashMap<_, _> = now.iter().flat_map(Column::fields).map(|field| (field.id, field)).collect();
        for version in fields.turns() {
            let mut below = self.catalog().columns_at(table, version)?;
            while let Some(mut then) = below.pop() {
                let Some(now) = now.get(&then.id) else {
                    phrases.push(format!("the dropped column {} of {}", then.name, table.name));
                    continue;
                };
                let column = format!("the column {} of {}", now.name, table.name);
                phrases.extend((then.name != now.name).then(|| format!("{}, a former name of {column}", then.name)));
                let had_other_default = then.default.is_some() && then.default != now.default;
                phrases.extend(had_other_default.then(|| format!("an earlier default of {column}")));
                below.extend(then.ty.children_mut().into_iter().map(|inner| inner.clone()));
            }
        }
        Ok(phrases)
    }

    async fn other_things(&self) -> Result<Vec<String>> {
        let is_current =
            |id: i64| self.entries.contains_key(&id) && self.catalog().entry(id, self.latest.version).is_some();
        let kinds: [(_, _, _, &dyn Fn(i64) -> bool); _] = [
            ("schema", "schema_id", "the dropped schema", &|_| self.names.is_empty()),
            ("macro", "macro_id", "the dropped or replaced macro", &|id| self.macros.contains(&id)),
            ("tag", "object_id", "an earlier comment on", &is_current),
            ("column_tag", "table_id", "an earlier comment on a column of", &is_current),
        ];
        let mut phrases = Vec::new();
        for (table, owner, phrase, is_chosen) in kinds {
            if !self.catalog().own_tables().contains_key(&format!("ducklake_{table}")) {
                continue;
            }
            let sql = format!(
                "SELECT {owner}, begin_snapshot, end_snapshot FROM ducklake_{table} WHERE end_snapshot IS NOT NULL ORDER BY 1"
            );
            for mut row in self.catalog().query(&sql).await? {
                let (id, lifetime) = (row.integer()?, Lifetime { begin: row.integer()?, end: row.optional_integer()? });
                if is_chosen(id) && self.versions.sees(lifetime) {
                    phrases.push(format!("{phrase} {}", self.catalog().label(id, i64::MAX).unwrap_or_default()));
                }
            }
        }
        Ok(phrases)
    }
}

/// No fewer rows than a file has lost since a table's snapshot.
fn deleted_after(then: &Table, file: &DataFile) -> u64 {
    let later =
        file.delete_files.iter().filter(|own| own.lifetime.begin > then.version || then.may_outrun(own.id, own.newest));
    let inlined = file.inlined_deletes.iter().filter(|(version, _)| *version > then.version);
    later.map(|deletes| deletes.rows).max().unwrap_or(0).saturating_add(inlined.count() as u64)
}
