//! Name mappings, by which files from other writers are read in place of field ids.

use super::database::damaged;
use super::{Catalog, each};
use crate::Result;

#[derive(Debug, PartialEq)]
pub(crate) struct NameMapping(Vec<MappedName>);

#[derive(Debug, PartialEq)]
pub(crate) struct MappedName {
    /// Means something only within the mapping.
    pub id: i64,
    parent: Option<i64>,
    pub source_name: String,
    column_id: i64,
    /// Whether the value is in the file's path, as `name=value`.
    pub is_partition: bool,
}

impl NameMapping {
    /// The name of a table's column, among the fields of `parent`.
    pub fn find(&self, parent: Option<i64>, column_id: i64) -> Option<&MappedName> {
        self.0.iter().find(|name| name.parent == parent && name.column_id == column_id)
    }
}

impl Catalog {
    pub(crate) async fn name_mapping(&self, id: i64) -> Result<NameMapping> {
        let columns = "column_id, parent_column, source_name, target_field_id, is_partition?";
        let rows = self.tables.select("name_mapping", columns, &format!("WHERE mapping_id = {id}")).await?;
        let names: Vec<_> = each(rows, |row| {
            Ok(MappedName {
                id: row.integer()?,
                parent: row.optional_integer()?,
                source_name: row.text()?,
                column_id: row.integer()?,
                is_partition: row.flag().unwrap_or(false),
            })
        })?;
        if names.is_empty() {
            Err(damaged(format_args!("name mapping {id} is missing")))
        } else {
            Ok(NameMapping(names))
        }
    }
}
