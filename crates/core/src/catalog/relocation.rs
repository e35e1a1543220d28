//! A catalog with its paths changed, for a lake that is copied or whose catalog moves. All of its history is kept.

use std::collections::HashMap;

use super::database::damaged;
use super::files::extend_path;
use super::sqlite::Sqlite;
use super::{Catalog, StoredFile, Writable, each, quoted};
use crate::{Error, Result, Type, location};

/// A row of `ducklake_data_file` or `ducklake_delete_file`.
pub struct ListedFile {
    kind: &'static str,
    id: i64,
    /// Whether its path is its own, as an added file's is, and not one in its table's folder.
    pub stands_alone: bool,
    pub file: StoredFile,
}

impl Catalog {
    /// Every file that any kept snapshot has, in an order that no change of paths affects. A damaged row is an error.
    pub async fn listed_files(&self) -> Result<Vec<ListedFile>> {
        let folders = self.tables_ever().map(|table| table.map(|table| (table.id, table.folder)));
        let folders = folders.collect::<Result<HashMap<_, _>>>()?;
        let mut files = Vec::new();
        for kind in ["data_file", "delete_file"] {
            let columns = format!("{kind}_id, table_id, path, path_is_relative, file_size_bytes");
            for mut row in self.tables.select(kind, &columns, "ORDER BY 1").await? {
                let (id, table, path) = (row.integer()?, row.integer()?, row.text()?);
                let (is_relative, size) = (row.flag().unwrap_or(true), row.count()?);
                let unplaced = || damaged(format_args!("{path} is in table {table}, which does not exist"));
                let path = extend_path(folders.get(&table).ok_or_else(unplaced)?, &path, is_relative)?;
                let file = StoredFile { path, size, footer_size: None };
                files.push(ListedFile { kind, id, stands_alone: !is_relative, file });
            }
        }
        Ok(files)
    }
}

/// The changes to make.
pub struct Relocation<'a> {
    catalog: &'a Catalog,
    statements: Vec<String>,
}

fn literal(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

impl<'a> Relocation<'a> {
    pub async fn new(catalog: &'a Catalog, data_path: &str) -> Result<Self> {
        refuse_inlined_variants(catalog).await?;
        let statements = vec![
            "DELETE FROM ducklake_metadata WHERE key = 'data_path'".into(),
            format!("INSERT INTO ducklake_metadata (key, value) VALUES ('data_path', {})", literal(data_path)),
        ];
        Ok(Self { catalog, statements })
    }

    /// Leaves no path that leads out of the data path, so that neither writing nor clean-up can reach the old files.
    pub fn gather(&mut self, files: &[ListedFile]) {
        let has = |table, column| self.catalog.tables.columns_of(table).map(|all| all.iter().any(|c| c.name == column));
        for kind in ["schema", "table"].into_iter().filter(|kind| has(kind, "path") == Some(true)) {
            self.statements.push(format!(
                "UPDATE ducklake_{kind} SET path = '{kind}_' || {kind}_id || '/', path_is_relative = 1 \
                 WHERE path IS NOT NULL AND path_is_relative IN (0, 'false')"
            ));
        }
        if has("files_scheduled_for_deletion", "path").is_some() {
            self.statements.push("DELETE FROM ducklake_files_scheduled_for_deletion".into());
        }
        for listed in files.iter().filter(|listed| listed.stands_alone) {
            let path = &listed.file.path;
            let mut folders =
                if path.contains("://") { location::without_query(path) } else { path }.split(['/', '\\']);
            let name = folders.next_back().unwrap_or_default();
            // A `key=value` folder may be all that holds a column's value.
            let partitions: String = folders.filter(|folder| folder.contains('=')).flat_map(|f| [f, "/"]).collect();
            self.place(listed, &format!("added_{}/{partitions}{name}", listed.id), true);
        }
    }

    pub fn place(&mut self, ListedFile { kind, id, .. }: &ListedFile, path: &str, is_relative: bool) {
        let (path, is_relative) = (literal(path), u8::from(is_relative));
        self.statements.push(format!(
            "UPDATE ducklake_{kind} SET path = {path}, path_is_relative = {is_relative} WHERE {kind}_id = {id}"
        ));
    }

    /// The new catalog, from the SQLite file of the old.
    pub async fn apply(self, file: &[u8]) -> Result<Vec<u8>> {
        let copy = Sqlite::from_bytes(file)?;
        for statement in &self.statements {
            copy.execute(statement).await?;
        }
        copy.to_bytes()
    }
}

/// Our copy of a DuckDB catalog has them as JSON in blobs, which DuckDB would take for strings.
async fn refuse_inlined_variants(catalog: &Catalog) -> Result<()> {
    let stores = catalog.tables.select("inlined_data_tables?", "table_id, table_name", "").await?;
    for (table, store) in each::<_, Vec<_>>(stores, |row| Ok((row.integer()?, row.text()?)))? {
        for column in catalog.tables.columns.get(&store).into_iter().flatten().filter(|c| c.ty == Type::Varchar) {
            let blobs =
                format!("SELECT 1 FROM {} WHERE typeof({}) = 'blob' LIMIT 1", quoted(&store), quoted(&column.name));
            if !catalog.tables.database.query(&blobs).await?.is_empty() {
                let table = catalog.label(table, i64::MAX).unwrap_or(store);
                return Err(Error::unsupported(format!(
                    "{table} has inlined variants, which lakeglass cannot copy from a DuckDB file"
                ))
                .hint("In DuckDB, CALL ducklake_flush_inlined_data('lake', table_name => '…') for that table."));
            }
        }
    }
    Ok(())
}
