//! Macros: SQL expressions and queries with parameters, stored in the lake.

use std::collections::HashMap;

use super::{Catalog, Lifetime, Name, Tables};
use crate::Result;

/// One form of a macro. A name may have several, with different parameters.
#[derive(Clone, Debug)]
pub struct Macro {
    pub id: i64,
    pub name: String,
    pub dialect: String,
    pub sql: String,
    /// Whether the body is a query, and not an expression.
    pub is_table: bool,
    pub parameters: Vec<Parameter>,
    schema_id: i64,
    lifetime: Lifetime,
}

/// Types have their catalog names, and are `unknown` where none was given.
#[derive(Clone, Debug)]
pub struct Parameter {
    pub name: String,
    pub type_name: String,
    pub default: String,
    pub default_type_name: String,
}

pub(super) async fn load(tables: &Tables) -> Result<Vec<Macro>> {
    let mut parameters = HashMap::<_, Vec<_>>::new();
    let columns = "macro_id, impl_id, parameter_name, parameter_type, default_value, default_value_type";
    for mut row in tables.select("macro_parameters?", columns, "ORDER BY column_id").await? {
        let form = (row.integer()?, row.integer()?);
        let [name, type_name, default, default_type_name] = [(); 4].map(|()| row.optional_text().unwrap_or_default());
        parameters.entry(form).or_default().push(Parameter { name, type_name, default, default_type_name });
    }
    let mut heads = HashMap::new();
    for mut row in tables.select("macro?", "macro_id, schema_id, begin_snapshot, end_snapshot, macro_name", "").await? {
        heads.insert(row.integer()?, (row.integer()?, Lifetime::read(&mut row)?, row.text()?));
    }
    let mut macros = Vec::new();
    for mut row in tables.select("macro_impl?", "macro_id, impl_id, dialect, sql, type", "").await? {
        let (id, form) = (row.integer()?, row.integer()?);
        let [dialect, sql, kind] = [(); 3].map(|()| row.optional_text().unwrap_or_default());
        if let Some((schema_id, lifetime, name)) = heads.get(&id).cloned() {
            let parameters = parameters.remove(&(id, form)).unwrap_or_default();
            macros.push(Macro { id, name, dialect, sql, is_table: kind == "table", parameters, schema_id, lifetime });
        }
    }
    Ok(macros)
}

impl Catalog {
    pub(crate) fn macros_in(&self, schema_id: i64, version: i64) -> Vec<String> {
        let inside = self.entries.macros.iter().filter(|own| own.schema_id == schema_id && own.lifetime.holds(version));
        inside.map(|own| own.name.clone()).collect()
    }

    /// The forms of the macro with this name.
    pub fn macros(&self, name: &Name, version: i64) -> Vec<&Macro> {
        let is_named = |other: &&Macro| {
            other.name.eq_ignore_ascii_case(&name.name)
                && other.lifetime.holds(version)
                && self.entries.schema_name(other.schema_id, version).eq_ignore_ascii_case(&name.schema)
        };
        self.entries.macros.iter().filter(is_named).collect()
    }
}
