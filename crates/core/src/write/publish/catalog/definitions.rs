//! Schemas, tables, views, macros, and the snapshots that tell of them.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::{Record, Transcript};
use crate::Result;
use crate::catalog::{Cell, Change, Name, Subject, Writable, cells};
use crate::write::publish::sight::nameless;
use crate::write::publish::{Listing, Source};
use crate::write::record::insert;

impl Transcript<'_> {
    /// Gives the ids of the published schemas.
    pub(super) async fn definitions(&self, listings: &[Listing]) -> Result<BTreeSet<i64>> {
        let edition = self.edition;
        let is_seen = |row: &Record| edition.versions.sees(row.lifetime());
        let tables: HashMap<_, _> = edition.tables.iter().zip(listings).map(|own| (own.0.table.id, own)).collect();
        let has_table = |row: &Record| tables.contains_key(&row.id("table_id"));
        let has_field = |row: &Record| {
            tables.get(&row.id("table_id")).is_some_and(|(source, _)| source.fields.ever.contains(&row.id("column_id")))
        };

        let schemas = self.schemas().await?;
        // Inlined rows and statistics are read by the definitions of their time, so those stay, but without their words.
        self.copy("table", |row| {
            let Some((source, listing)) = tables.get(&row.id("table_id")) else { return false };
            row.set("path", listing.folder.as_ref());
            row.set("path_is_relative", true);
            if !is_seen(row) {
                row.set("table_name", nameless(source.table.id));
            }
            true
        })
        .await?;
        let defaulted = self.fields_that_rows_predate(listings).await?;
        self.copy("column", |row| {
            let (Some((source, _)), id) = (tables.get(&row.id("table_id")), row.id("column_id")) else { return false };
            if source.fields.hides_name(id, row.text("column_name")) {
                row.set("column_name", nameless(id));
            }
            if !has_field(row) || !defaulted.contains(&(source.table.id, id)) {
                row.set("initial_default", Cell::Null);
            }
            if !has_field(row) || !is_seen(row) {
                row.set("default_value", Cell::Null);
            }
            if row.text("default_value_type").is_empty() || row.get("default_value") == Some(&Cell::Null) {
                row.set("default_value_type", "literal");
            }
            true
        })
        .await?;
        self.copy("column_tag", |row| has_field(row) && is_seen(row)).await?;
        self.copy("tag", |row| {
            let id = row.id("object_id");
            is_seen(row) && (edition.entries.contains_key(&id) || schemas.contains(&id) || edition.macros.contains(&id))
        })
        .await?;
        for table in ["view", "view_column_tag"] {
            self.copy(table, |row| edition.entries.contains_key(&row.id("view_id")) && is_seen(row)).await?;
        }
        for table in ["macro", "macro_impl", "macro_parameters"] {
            self.copy(table, |row| edition.macros.contains(&row.id("macro_id"))).await?;
        }
        let mut sorts = BTreeSet::new();
        self.copy("sort_info", |row| has_table(row) && is_seen(row) && (sorts.insert(row.id("sort_id")), true).1)
            .await?;
        self.copy("sort_expression", |row| has_table(row) && sorts.contains(&row.id("sort_id"))).await?;
        self.schema_versions().await?;
        Ok(schemas)
    }

    /// As ids of tables and fields. The initial default of any other is the value only of rows that are left out.
    async fn fields_that_rows_predate(&self, listings: &[Listing]) -> Result<BTreeSet<(i64, i64)>> {
        let (catalog, mut fields) = (self.edition.catalog(), BTreeSet::new());
        for (Source { table, .. }, listing) in self.edition.tables.iter().zip(listings) {
            let inlined = catalog.inlined_rows(table, &[], &|_, _| "1 = 1".into()).await?;
            let inlined = inlined.iter().map(|row| row.lifetime).filter(|own| self.edition.versions.sees(*own));
            // An added file may lack any field.
            let files =
                listing.files.iter().flatten().map(|(file, _)| file.mapping_id.map_or(file.lifetime.begin, |_| 0));
            let oldest = files.chain(inlined.map(|own| own.begin)).min().unwrap_or(i64::MAX);
            let (later, earlier): (Vec<_>, Vec<_>) =
                catalog.column_history(table).partition(|(.., own)| own.begin >= oldest);
            let earlier: BTreeSet<i64> = earlier.into_iter().map(|(id, ..)| id).collect();
            fields.extend(later.into_iter().filter(|(id, ..)| !earlier.contains(id)).map(|(id, ..)| (table.id, id)));
        }
        Ok(fields)
    }

    /// With tables named, only `main` and the schemas around those.
    async fn schemas(&self) -> Result<BTreeSet<i64>> {
        let (edition, mut parents) = (self.edition, BTreeMap::new());
        self.copy("schema", |row| {
            let seen = edition.versions.sees(row.lifetime());
            parents.extend(seen.then(|| (row.id("schema_id"), row.integer("parent_schema_id"))));
            false
        })
        .await?;
        let holders = edition.entries.values().flatten().map(|(_, entry)| entry.schema_id).chain([0]);
        let around = |id| std::iter::successors(Some(id), |id| *parents.get(id)?).take(crate::value::MAX_NESTING);
        let mut schemas: BTreeSet<i64> = holders.flat_map(around).collect();
        schemas.extend(parents.keys().filter(|_| edition.names.is_empty()));
        self.copy("schema", |row| {
            row.set("path", Cell::Null);
            row.set("path_is_relative", true);
            schemas.contains(&row.id("schema_id")) && edition.versions.sees(row.lifetime())
        })
        .await?;
        Ok(schemas)
    }

    /// Before format 1.0 these were the whole lake's, if there were any.
    async fn schema_versions(&self) -> Result<()> {
        let catalog = self.edition.catalog();
        let columns = catalog.own_tables().get("ducklake_schema_versions");
        let all = match columns {
            Some(columns) if columns.iter().any(|column| column.name == "table_id") => {
                return self
                    .copy("schema_versions", |row| self.edition.entries.contains_key(&row.id("table_id")))
                    .await;
            }
            Some(_) => "SELECT begin_snapshot, schema_version FROM ducklake_schema_versions",
            None => "SELECT min(snapshot_id), schema_version FROM ducklake_snapshot GROUP BY schema_version",
        };
        let mut rows = Vec::new();
        for mut row in catalog.query(all).await? {
            let (version, schema_version) = (row.integer()?, row.integer()?);
            let alive = self.edition.tables.iter().filter(|source| catalog.entry(source.table.id, version).is_some());
            rows.extend(alive.map(|source| cells![version, schema_version, source.table.id]));
        }
        insert(&self.new, "schema_versions", "begin_snapshot, schema_version, table_id", &rows).await
    }

    /// A snapshot tells only of what is published. Its message is kept if it changed nothing else.
    pub(super) async fn snapshots(&self, schemas: &BTreeSet<i64>) -> Result<()> {
        let (edition, catalog) = (self.edition, self.edition.catalog());
        self.copy("snapshot", |row| {
            row.set("next_file_id", row.integer("next_file_id").map(|id| self.file_id(id, 0)));
            edition.versions.has(row.id("snapshot_id"))
        })
        .await?;
        let is_published =
            |id: i64| edition.entries.contains_key(&id) || schemas.contains(&id) || edition.macros.contains(&id);
        let concerns = |change: &Change, version: i64| match (&change.subject, change.kind.as_str()) {
            (Subject::Name(parts), "created_schema") => {
                let name = parts.join(".");
                catalog.schemas(version).iter().any(|schema| schema.name == name && schemas.contains(&schema.id))
            }
            (Subject::Name(parts), kind) if kind.ends_with("_macro") => Name::from_parts(parts)
                .is_some_and(|name| catalog.macros(&name, version).iter().any(|own| is_published(own.id))),
            _ => catalog.subject_id(change, version).is_some_and(is_published),
        };
        self.copy("snapshot_changes", |row| {
            let version = row.id("snapshot_id");
            if !edition.versions.has(version) {
                return false;
            }
            let all = row.text("changes_made").to_owned();
            let (kept, left): (Vec<_>, Vec<_>) = Change::items(&all)
                .into_iter()
                .partition(|item| Change::parse_list(item).iter().any(|change| concerns(change, version)));
            row.set("changes_made", kept.join(","));
            if !edition.names.is_empty() && (kept.is_empty() || !left.is_empty()) {
                row.set("commit_message", Cell::Null);
                row.set("commit_extra_info", Cell::Null);
                if kept.is_empty() {
                    row.set("author", Cell::Null);
                }
            }
            true
        })
        .await?;
        // DuckDB lists only the snapshots that have such a row.
        let sql = "INSERT INTO ducklake_snapshot_changes (snapshot_id, changes_made) SELECT snapshot_id, '' \
                   FROM ducklake_snapshot WHERE snapshot_id NOT IN (SELECT snapshot_id FROM ducklake_snapshot_changes)";
        self.new.execute(sql).await.map(drop)
    }
}
