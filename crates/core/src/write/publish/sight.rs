//! What the published snapshots can see.

use std::borrow::Cow;
use std::collections::BTreeSet;

use crate::catalog::{Catalog, Lifetime, Table, each};
use crate::{At, Column, Result, Snapshot};

/// In order. Expiry leaves gaps, and what lived only in a gap is seen by none.
pub(super) struct Versions(pub Vec<i64>);

impl Versions {
    pub async fn since(catalog: &Catalog, since: Option<At>, latest: &Snapshot) -> Result<Self> {
        let first = match since {
            None => i64::MIN + 1,
            Some(At::Version(version)) if (0..=latest.version).contains(&version) => version,
            // The snapshot before a time would show rows that were gone by the next.
            Some(At::Time(time)) => catalog.snapshot(At::TimeOnwards(time)).await?.version,
            Some(at) => catalog.snapshot(at).await?.version,
        };
        let sql = format!("SELECT snapshot_id FROM ducklake_snapshot WHERE snapshot_id >= {first} ORDER BY 1");
        each(catalog.query(&sql).await?, |row| row.integer()).map(Self)
    }

    pub fn first_in(&self, lifetime: Lifetime) -> Option<i64> {
        let first = self.0.get(self.0.partition_point(|version| *version < lifetime.begin));
        first.copied().filter(|version| lifetime.holds(*version))
    }

    pub fn sees(&self, lifetime: Lifetime) -> bool {
        self.first_in(lifetime).is_some()
    }

    pub fn has(&self, version: i64) -> bool {
        self.0.binary_search(&version).is_ok()
    }
}

/// The ids of a table's columns and of the fields in them.
pub(super) type FieldIds = BTreeSet<i64>;

/// The fields of a table, each time that the published snapshots see them change.
pub(super) struct Fields {
    layouts: Vec<(i64, FieldIds)>,
    /// Those that any of them sees.
    pub ever: FieldIds,
    /// The names, with their fields' ids, that none of them sees.
    unseen_names: BTreeSet<(i64, String)>,
}

impl Fields {
    pub fn of(catalog: &Catalog, table: &Table, lifetime: Lifetime, versions: &Versions) -> Result<Self> {
        let turns = catalog.column_history(table).flat_map(|(.., own)| own.end.into_iter().chain([own.begin]));
        let seen_at = |turn: i64| versions.first_in(Lifetime { begin: turn.max(lifetime.begin), ..lifetime });
        let names = catalog.column_history(table).map(|(id, name, _)| (id, name.to_owned()));
        let mut fields = Self { layouts: Vec::new(), ever: FieldIds::new(), unseen_names: names.collect() };
        for version in turns.filter_map(seen_at).collect::<BTreeSet<_>>() {
            let columns = catalog.columns_at(table, version)?;
            for field in columns.iter().flat_map(Column::fields) {
                fields.unseen_names.remove(&(field.id, field.name.clone()));
                fields.ever.insert(field.id);
            }
            fields.layouts.push((version, columns.iter().flat_map(Column::fields).map(|field| field.id).collect()));
        }
        Ok(fields)
    }

    /// The first published snapshot to see each set of definitions.
    pub fn turns(&self) -> impl Iterator<Item = i64> {
        self.layouts.iter().map(|(version, _)| *version)
    }

    pub fn hides_name(&self, id: i64, name: &str) -> bool {
        self.unseen_names.contains(&(id, name.to_owned()))
    }

    pub fn hide_names(&self, column: &mut Column) {
        if self.hides_name(column.id, &column.name) {
            column.name = nameless(column.id);
        }
        column.ty.children_mut().into_iter().for_each(|inner| self.hide_names(inner));
    }

    /// Those that are seen while a file or a row is.
    pub fn during(&self, lifetime: Lifetime, versions: &Versions) -> Cow<'_, FieldIds> {
        let Some(first) = versions.first_in(lifetime) else { return Default::default() };
        let start = self.layouts.partition_point(|(version, _)| *version <= first).saturating_sub(1);
        let end = self.layouts.partition_point(|(version, _)| lifetime.end.is_none_or(|end| *version < end));
        match self.layouts.get(start..end).unwrap_or_default() {
            all if all.len() == self.layouts.len() => Cow::Borrowed(&self.ever),
            [(_, only)] => Cow::Borrowed(only),
            some => Cow::Owned(some.iter().flat_map(|(_, ids)| ids).copied().collect()),
        }
    }
}

/// Takes the place of a name that no published snapshot sees, where the catalog's structure needs one.
pub(super) fn nameless(id: i64) -> String {
    format!("unpublished_{id}")
}
