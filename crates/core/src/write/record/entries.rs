//! Schemas, tables and views, with their comments, partitionings and sort orders.

use super::Recorder;
use crate::catalog::{Entry, Name, PartitionKey, SortKey, Table, cells, each, quoted};
use crate::write::conflicts::conflict;
use crate::write::files::is_url_safe;
use crate::{Column, Result};

fn folder(name: &str, uuid: &str) -> String {
    format!("{}/", if is_url_safe(name) { name } else { uuid })
}

impl Recorder {
    pub(super) async fn create_schema(&mut self, uuid: &str, name: &str) -> Result<()> {
        let taken = self.names("SELECT schema_name FROM ducklake_schema WHERE end_snapshot IS NULL").await?;
        if taken.iter().any(|other| other.eq_ignore_ascii_case(name)) {
            return Err(conflict(format_args!("has created the schema {name}")));
        }
        let id = self.new_entry_id();
        self.change_schema();
        self.changes.insert((id, format!("created_schema:{}", quoted(name))));
        let columns = "schema_id, schema_uuid, begin_snapshot, schema_name, path, path_is_relative";
        self.insert("schema", columns, &[cells![id, uuid, self.next.version, name, folder(name, uuid), true]]).await
    }

    pub(super) async fn drop_schema(&mut self, id: i64, name: &str) -> Result<()> {
        self.end("macro", &format!("schema_id = {id}")).await?;
        if !self.names_in(id).await?.is_empty() || self.retire("schema", &format!("schema_id = {id}")).await? == 0 {
            return Err(conflict(format_args!("has dropped the schema {name}, or created something in it,")));
        }
        self.note_drop("schema", id);
        Ok(())
    }

    pub(super) async fn create(&mut self, entry: &Entry, columns: &[Column]) -> Result<()> {
        let (schema_id, name) = (self.entry_id(entry.schema_id), &entry.name.name);
        self.check_free(schema_id, &entry.name).await?;
        let (id, uuid) = (self.new_entry_id(), entry.uuid.as_deref().unwrap_or_default());
        self.note_name(entry, id, &entry.name);
        let head = cells![id, uuid, self.next.version, schema_id, name];
        if let Some(view) = &entry.view {
            let aliases = view.column_aliases.iter().map(|alias| quoted(alias)).collect::<Vec<_>>().join(",");
            let names = "view_id, view_uuid, begin_snapshot, schema_id, view_name, dialect, sql, column_aliases";
            return self.insert("view", names, &[[head, cells![&view.dialect, &view.sql, aliases]].concat()]).await;
        }
        let names = "table_id, table_uuid, begin_snapshot, schema_id, table_name, path, path_is_relative";
        self.insert("table", names, &[[head, cells![folder(name, uuid), true]].concat()]).await?;
        self.write_columns(id, &[], columns).await?;
        self.new_layout(id, &[], columns).await
    }

    pub(super) async fn rename(&mut self, entry: &Entry, name: &str) -> Result<()> {
        let (id, kind, version) = (self.entry_id(entry.id), entry.kind(), self.next.version);
        let name = Name { name: name.to_owned(), ..entry.name.clone() };
        if !name.name.eq_ignore_ascii_case(&entry.name.name) {
            self.check_free(self.entry_id(entry.schema_id), &name).await?;
        }
        let rest = if entry.view.is_some() { "dialect, sql, column_aliases" } else { "path, path_is_relative" };
        let (kept, own) = (format!("{kind}_id, {kind}_uuid, schema_id, {rest}"), format!("{kind}_id = {id}"));
        let mut rows = self
            .database
            .query(&format!("SELECT {kept} FROM ducklake_{kind} WHERE end_snapshot IS NULL AND {own}"))
            .await?;
        let row = rows.pop().ok_or_else(|| conflict(format_args!("has dropped {}", entry.name)))?;
        self.retire(kind, &own).await?;
        let row = row.0.chain(cells![version, &name.name]).collect();
        self.insert(kind, &format!("{kept}, begin_snapshot, {kind}_name"), &[row]).await?;
        self.note_name(entry, id, &name);
        if entry.view.is_none() { self.new_schema_version(id).await } else { Ok(()) }
    }

    pub(super) async fn drop(&mut self, entry: &Entry, folder: &str) -> Result<()> {
        let (id, kind) = (self.entry_id(entry.id), entry.kind());
        self.retire(kind, &format!("{kind}_id = {id}")).await?;
        self.retire("tag", &format!("object_id = {id}")).await?;
        self.note_drop(kind, id);
        match entry.view {
            Some(_) => {}
            None if id >= self.head.next_entry_id => self.purge().table(id, folder).await?,
            None => {
                self.take_back(id, folder).await?;
                for table in ["column", "column_tag", "data_file", "delete_file", "partition_info", "sort_info"] {
                    self.end(table, &format!("table_id = {id}")).await?;
                }
            }
        }
        Ok(())
    }

    /// Removes what this snapshot has added to a table that it drops. DuckDB would look for the table there, and fail.
    async fn take_back(&self, table_id: i64, folder: &str) -> Result<()> {
        let (born, purge) = (format!("begin_snapshot = {}", self.next.version), self.purge());
        let files = self
            .database
            .query(&format!("SELECT data_file_id FROM ducklake_data_file WHERE table_id = {table_id} AND {born}"))
            .await?;
        purge.files(table_id, folder, &each::<_, Vec<_>>(files, |row| row.integer())?).await?;
        if self.with_own_store.contains(&table_id) {
            purge.store(&self.own_store(table_id)).await?;
        }
        for store in purge.stores(table_id).await? {
            self.database.execute(&format!("DELETE FROM {} WHERE {born}", quoted(&store))).await?;
        }
        purge.delete(&["schema_versions", "column", "column_tag"], &format!("table_id = {table_id} AND {born}")).await
    }

    pub(super) async fn comment(&mut self, entry: &Entry, column: Option<i64>, text: Option<&str>) -> Result<()> {
        let id = self.entry_id(entry.id);
        let (table, names, owner, own) = match column {
            Some(column) => (
                "column_tag",
                "table_id, column_id",
                cells![id, column],
                format!("table_id = {id} AND column_id = {column}"),
            ),
            None => ("tag", "object_id", cells![id], format!("object_id = {id}")),
        };
        self.retire(table, &format!("key = 'comment' AND {own}")).await?;
        if let Some(text) = text {
            let row = [owner, cells![self.next.version, "comment", text]].concat();
            self.insert(table, &format!("{names}, begin_snapshot, key, value"), &[row]).await?;
        }
        self.change_schema();
        if id < self.head.next_entry_id {
            self.note(&format!("altered_{}", entry.kind()), id);
        }
        Ok(())
    }

    pub(super) async fn partition(&mut self, table: &Table, keys: &[PartitionKey]) -> Result<()> {
        if let Some(id) = self.replace("partition", table, !keys.is_empty()).await? {
            let rows = keys.iter().enumerate().map(|(at, key)| cells![id, table.id, at, key.column_id, &key.transform]);
            let columns = "partition_id, table_id, partition_key_index, column_id, transform";
            self.insert("partition_column", columns, &rows.collect::<Vec<_>>()).await?;
        }
        self.new_layout(table.id, &table.columns, &table.columns).await
    }

    pub(super) async fn sort(&mut self, table: &Table, keys: &[SortKey]) -> Result<()> {
        let Some(id) = self.replace("sort", table, !keys.is_empty()).await? else { return Ok(()) };
        let row = |(at, key): (usize, &SortKey)| {
            let nulls = if key.nulls_first { "NULLS_FIRST" } else { "NULLS_LAST" };
            cells![id, table.id, at, &key.sql, "duckdb", if key.descending { "DESC" } else { "ASC" }, nulls]
        };
        let columns = "sort_id, table_id, sort_key_index, expression, dialect, sort_direction, null_order";
        self.insert("sort_expression", columns, &keys.iter().enumerate().map(row).collect::<Vec<_>>()).await
    }

    /// Ends a table's partitioning or sort order, and gives the id of the next, if there is one.
    /// One from this very snapshot stays on record, since files may name it.
    async fn replace(&mut self, kind: &str, table: &Table, has_next: bool) -> Result<Option<i64>> {
        self.change_schema();
        self.end(&format!("{kind}_info"), &format!("table_id = {}", table.id)).await?;
        let id = has_next.then(|| self.new_entry_id());
        let row = id.map(|id| cells![id, table.id, self.next.version]);
        self.insert(&format!("{kind}_info"), &format!("{kind}_id, table_id, begin_snapshot"), row.as_slice()).await?;
        Ok(id)
    }

    pub(super) async fn new_schema_version(&mut self, table_id: i64) -> Result<()> {
        self.change_schema();
        let row =
            self.versioned.insert(table_id).then(|| cells![self.next.version, self.next.schema_version, table_id]);
        self.insert("schema_versions", "begin_snapshot, schema_version, table_id", row.as_slice()).await
    }

    fn note_name(&mut self, entry: &Entry, id: i64, name: &Name) {
        self.change_schema();
        self.changes.retain(|change| change.0 != id || !change.1.starts_with("created_"));
        self.changes.insert((id, format!("created_{}:{}.{}", entry.kind(), quoted(&name.schema), quoted(&name.name))));
    }

    fn note_drop(&mut self, kind: &str, id: i64) {
        self.change_schema();
        self.changes.retain(|change| change.0 != id);
        if id < self.head.next_entry_id {
            self.note(&format!("dropped_{kind}"), id);
        }
    }

    async fn check_free(&self, schema_id: i64, name: &Name) -> Result<()> {
        let alive =
            format!("SELECT schema_name FROM ducklake_schema WHERE end_snapshot IS NULL AND schema_id = {schema_id}");
        if self.names(&alive).await?.is_empty() {
            return Err(conflict(format_args!("has dropped the schema {}", name.schema)));
        }
        match self.names_in(schema_id).await?.iter().any(|other| other.eq_ignore_ascii_case(&name.name)) {
            true => Err(conflict(format_args!("has created {name}"))),
            false => Ok(()),
        }
    }

    async fn names_in(&self, schema_id: i64) -> Result<Vec<String>> {
        let of = |kind| {
            format!("SELECT {kind}_name FROM ducklake_{kind} WHERE end_snapshot IS NULL AND schema_id = {schema_id}")
        };
        self.names(&["table", "view"].map(of).join(" UNION ALL ")).await
    }

    pub(super) async fn names(&self, sql: &str) -> Result<Vec<String>> {
        each(self.database.query(sql).await?, |row| row.text())
    }
}
