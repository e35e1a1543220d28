//! An edition of a lake, to be made public: some of its tables at some of its snapshots, and nothing else.
//!
//! Nothing is taken out of a copy. A new catalog is written from the rows that a published snapshot can see, and a data
//! file that holds anything more is written again without it.

mod catalog;
mod data;
mod in_place;
mod inlined;
mod outside;
mod past;
mod rewrite;
mod sight;

use std::collections::{BTreeMap, BTreeSet};

pub use data::{DATA_FOLDER, HOSTED_BYTES, Origin, SiteFile, Workshop};
use sha2::{Digest, Sha256};
use sight::{Fields, Versions};

use super::statistics::Statistics;
use crate::catalog::{Catalog, DataFile, Entry, Lifetime, Name, StoredFile, Table};
use crate::{At, Error, Lake, Result, Snapshot};

#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// The first snapshot. `None` is the oldest that has not expired.
    pub since: Option<At>,
    /// Tables and views. With none named, all of them, and the macros too.
    pub names: Vec<Name>,
}

pub struct Edition {
    lake: Lake,
    latest: Snapshot,
    versions: Versions,
    names: Vec<Name>,
    /// Tables and views, by id: each name that they have had.
    entries: BTreeMap<i64, Vec<(Lifetime, Entry)>>,
    tables: Vec<Source>,
    macros: BTreeSet<i64>,
    notes: Vec<String>,
}

/// A table, with the files that a published snapshot has.
struct Source {
    table: Table,
    fields: Fields,
    files: Vec<DataFile>,
}

/// A table as the new catalog lists it. Paths are below the data path, unless they are URLs.
struct Listing {
    folder: Option<String>,
    /// What each of the source's files has become, in their order.
    files: Vec<Vec<(DataFile, Claims)>>,
}

/// Where a listed file's statistics come from.
enum Claims {
    Source,
    /// The source's bounds may be values of rows that are left out.
    SourceCounts,
    Own(Vec<Statistics>),
}

impl Edition {
    pub async fn new(lake: &Lake, selection: &Selection) -> Result<Self> {
        let catalog = lake.catalog();
        let latest = catalog.snapshot(At::Latest).await?;
        let mut edition = Self {
            lake: lake.clone(),
            versions: Versions::since(catalog, selection.since, &latest).await?,
            latest,
            names: selection.names.clone(),
            entries: BTreeMap::new(),
            tables: Vec::new(),
            macros: BTreeSet::new(),
            notes: Vec::new(),
        };
        edition.choose_entries().await?;
        edition.choose_macros().await?;
        for table in catalog.tables_ever() {
            let table = Table { version: edition.latest.version, next_file_id: edition.latest.next_file_id, ..table? };
            if let Some(history) = edition.entries.get(&table.id) {
                let lifetime = Lifetime { begin: history[0].0.begin, end: history[history.len() - 1].0.end };
                let fields = Fields::of(catalog, &table, lifetime, &edition.versions);
                let fields = fields.map_err(|error| error.context(format_args!("Table {}", table.name)))?;
                let mut files = catalog.files_ever(&table).await?;
                // A dropped table's files may never have been ended.
                let end = |file: &DataFile| file.lifetime.end.into_iter().chain(lifetime.end).min();
                files.iter_mut().for_each(|file| file.lifetime.end = end(file));
                files.retain(|file| edition.versions.sees(file.lifetime));
                edition.tables.push(Source { table, fields, files });
            }
        }
        Ok(edition)
    }

    /// A name stands for the table that has it, and for any that was dropped or replaced while it had it.
    async fn choose_entries(&mut self) -> Result<()> {
        let (catalog, mut all) = (self.lake.catalog(), BTreeMap::<_, Vec<_>>::new());
        for kind in ["table", "view"] {
            let sql = format!("SELECT {kind}_id, begin_snapshot, end_snapshot FROM ducklake_{kind} ORDER BY 2");
            for mut row in catalog.query(&sql).await? {
                let (id, lifetime) = (row.integer()?, Lifetime { begin: row.integer()?, end: row.optional_integer()? });
                let entry = self.versions.first_in(lifetime).and_then(|version| catalog.entry(id, version));
                all.entry(id).or_default().push((lifetime, entry));
            }
        }
        let is_same =
            |a: &Name, b: &Name| a.schema.eq_ignore_ascii_case(&b.schema) && a.name.eq_ignore_ascii_case(&b.name);
        let mut unmet = self.names.clone();
        for (id, history) in all {
            let last = history.last().and_then(|(lifetime, _)| catalog.entry(id, lifetime.begin));
            let is_named = |name: &Name| last.as_ref().is_some_and(|last| is_same(name, &last.name));
            let seen: Vec<_> = history.into_iter().filter_map(|(lifetime, entry)| Some((lifetime, entry?))).collect();
            if seen.is_empty() || !(self.names.is_empty() || self.names.iter().any(is_named)) {
                continue;
            }
            unmet.retain(|name| !is_named(name));
            let reads_outside = |entry: &Entry| entry.view.as_ref().is_some_and(|view| outside::is_private(&view.sql));
            match seen.iter().find(|(_, entry)| reads_outside(entry)) {
                Some((_, entry)) => self.notes.push(outside::note("view", &entry.name.to_string())),
                None => drop(self.entries.insert(id, seen)),
            }
        }
        match unmet.first() {
            Some(name) => Err(catalog
                .find(name, self.latest.version)
                .err()
                .unwrap_or_else(|| Error::invalid(format!("No published snapshot has {name}")))),
            None => Ok(()),
        }
    }

    async fn choose_macros(&mut self) -> Result<()> {
        if !self.names.is_empty() || !self.catalog().own_tables().contains_key("ducklake_macro_impl") {
            return Ok(());
        }
        let sql = "SELECT m.macro_id, begin_snapshot, end_snapshot, macro_name, sql, default_value FROM ducklake_macro m \
                   JOIN ducklake_macro_impl i ON m.macro_id = i.macro_id \
                   LEFT JOIN ducklake_macro_parameters p ON m.macro_id = p.macro_id AND i.impl_id = p.impl_id";
        let mut private = BTreeMap::new();
        for mut row in self.catalog().query(sql).await? {
            let (id, lifetime) = (row.integer()?, Lifetime { begin: row.integer()?, end: row.optional_integer()? });
            let (name, sql, default) = (row.text()?, row.text()?, row.optional_text().unwrap_or_default());
            let is_private = outside::is_private(&sql) || outside::is_private_file(&default);
            if self.versions.sees(lifetime) {
                self.macros.insert(id);
                private.extend(is_private.then_some((id, name)));
            }
        }
        self.macros.retain(|id| !private.contains_key(id));
        self.notes.extend(private.values().map(|name| outside::note("macro", name)));
        Ok(())
    }

    fn catalog(&self) -> &Catalog {
        self.lake.catalog()
    }

    /// The versions of the published snapshots, oldest first.
    pub fn versions(&self) -> &[i64] {
        &self.versions.0
    }

    pub fn table_count(&self) -> usize {
        self.tables.len()
    }

    /// What was left out though it was chosen, and why.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// Every file that publishing the data may read.
    pub fn source_files(&self) -> impl Iterator<Item = &StoredFile> {
        let files = self.tables.iter().flat_map(|source| &source.files);
        files.flat_map(|file| file.delete_files.iter().map(|deletes| &deletes.file).chain([&file.file]))
    }

    /// The size of the data files among them.
    pub fn data_bytes(&self) -> u64 {
        self.tables.iter().flat_map(|source| &source.files).fold(0, |bytes, file| file.file.size.saturating_add(bytes))
    }

    /// Equal for two editions of a lake that leave out the same, up to a version. It tells nothing of what that is.
    pub fn fingerprint(&self, up_to: i64) -> String {
        let versions = &self.versions()[..self.versions().partition_point(|version| *version <= up_to)];
        let begun = self.entries.iter().filter(|(_, history)| history[0].0.begin <= up_to);
        digest((
            self.catalog().identity(),
            versions,
            begun.map(|(id, _)| id).collect::<Vec<_>>(),
            self.names.is_empty(),
        ))
    }

    /// The catalog as an SQLite file, and the files to put beside it.
    pub async fn with_data(&self, workshop: &Workshop<'_>) -> Result<(Vec<u8>, Vec<SiteFile>)> {
        let (listings, files) = data::make(self, workshop).await?;
        Ok((catalog::write(self, DATA_FOLDER, &listings).await?, files))
    }

    /// The catalog as an SQLite file, for data that stays as it is and can be fetched from `data_url`.
    pub async fn catalog_only(&self, data_url: &str) -> Result<Vec<u8>> {
        let listings = self.tables.iter().map(|source| in_place::list(self, source)).collect::<Result<Vec<_>>>()?;
        catalog::write(self, &in_place::data_path(data_url)?, &listings).await
    }
}

/// 128 bits, in hexadecimal.
fn digest(parts: impl std::fmt::Debug) -> String {
    Sha256::digest(format!("{parts:?}"))[..16].iter().map(|byte| format!("{byte:02x}")).collect()
}
