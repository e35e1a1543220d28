//! The catalog of a lake with nothing in it.

use super::host::{Host, new_uuid};
use super::record::insert;
use super::transaction::Note;
use crate::Result;
use crate::catalog::sqlite::Sqlite;
use crate::catalog::{Writable, cells, time_text};

pub(super) const FORMAT_VERSION: &str = "1.0";
pub(super) const CREATED_BY: &str = concat!("lakeglass version ", env!("CARGO_PKG_VERSION"));

pub(super) async fn create_tables(database: &Sqlite) -> Result<()> {
    for statement in include_str!("catalog.sql").split_terminator(";\n") {
        database.execute(statement).await?;
    }
    Ok(())
}

/// It has snapshot 0 and the schema `main`.
pub async fn new_catalog(host: &dyn Host, data_path: &str, note: &Note) -> Result<Sqlite> {
    let database = Sqlite::empty()?;
    create_tables(&database).await?;
    let data_path = if data_path.ends_with('/') { data_path.to_owned() } else { format!("{data_path}/") };
    let settings =
        [("version", FORMAT_VERSION), ("created_by", CREATED_BY), ("data_path", &data_path), ("encrypted", "false")];
    insert(&database, "metadata", "key, value", &settings.map(|(key, value)| cells![key, value])).await?;
    let columns = "schema_id, schema_uuid, begin_snapshot, schema_name, path, path_is_relative";
    insert(&database, "schema", columns, &[cells![0i64, new_uuid(host), 0i64, "main", "main/", true]]).await?;
    let columns = "snapshot_id, snapshot_time, schema_version, next_catalog_id, next_file_id";
    insert(&database, "snapshot", columns, &[cells![0i64, time_text(host.now()), 0i64, 1i64, 0i64]]).await?;
    note.record(&database, 0, "created_schema:\"main\"").await?;
    Ok(database)
}
