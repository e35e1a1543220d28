//! Schemas, tables and views. Their whole history is small, so it is read once, when the lake opens.

use std::collections::{BTreeSet, HashMap};
use std::fmt;

use super::columns::{self, ColumnRow};
use super::files::extend_path;
use super::{Catalog, Lifetime, Macro, Row, Snapshot, Tables, each, macros};
use crate::value::MAX_NESTING;
use crate::{Column, Error, Result, Type, nearest_name};

/// A table's or a view's name. As in DuckDB, case does not matter.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Name {
    pub schema: String,
    pub name: String,
}

#[derive(Clone, Debug)]
pub struct Schema {
    pub id: i64,
    pub name: String,
    /// In the order they were created.
    pub entries: Vec<Entry>,
}

/// A table or a view at a version. A table's columns may yet prove unreadable: see [`Catalog::table`].
#[derive(Clone, Debug)]
pub struct Entry {
    pub id: i64,
    pub uuid: Option<String>,
    pub schema_id: i64,
    pub name: Name,
    pub comment: Option<String>,
    pub view: Option<View>,
}

#[derive(Clone, Debug)]
pub struct View {
    pub dialect: String,
    /// Calls the lake itself `{DUCKLAKE_CATALOG}`.
    pub sql: String,
    pub column_aliases: Vec<String>,
}

/// A table at a snapshot.
#[derive(Clone, Debug)]
pub struct Table {
    pub id: i64,
    pub schema_id: i64,
    pub name: Name,
    pub columns: Vec<Column>,
    pub version: i64,
    pub(crate) next_file_id: i64,
    /// Where its files' paths start, as the writer saw it.
    pub(crate) folder: String,
}

impl Entry {
    /// `table` or `view`.
    pub fn kind(&self) -> &'static str {
        if self.view.is_some() { "view" } else { "table" }
    }
}

impl Name {
    /// Reads `schema.table` or `table`, where a part that holds a dot is in double quotes.
    pub fn parse(text: &str) -> Result<Self> {
        Self::from_parts(&Self::parts(text)).ok_or_else(|| {
            Error::invalid(format!("'{text}' is not a table's name"))
                .hint("Write SCHEMA.TABLE, with double quotes around a part that holds a dot.")
        })
    }

    pub fn from_parts(parts: &[String]) -> Option<Self> {
        let (name, schema) = parts.split_last()?;
        Some(Self { schema: if schema.is_empty() { "main".into() } else { schema.join(".") }, name: name.clone() })
    }

    pub(super) fn parts(text: &str) -> Vec<String> {
        split_quoted(text, '.').into_iter().map(unquote).collect()
    }
}

/// What [`Name::parse`] reads back.
impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let part = |text: &str| if text.contains(['.', '"']) { super::quoted(text) } else { text.to_owned() };
        write!(f, "{}.{}", part(&self.schema), part(&self.name))
    }
}

pub(super) fn split_quoted(text: &str, separator: char) -> Vec<&str> {
    let mut quoted = false;
    let parts = text.split(|letter| {
        quoted ^= letter == '"';
        letter == separator && !quoted
    });
    parts.filter(|part| !part.is_empty()).collect()
}

fn unquote(text: &str) -> String {
    let inside = text.strip_prefix('"').and_then(|text| text.strip_suffix('"'));
    inside.map_or_else(|| text.to_owned(), |inside| inside.replace("\"\"", "\""))
}

/// A schema, a table or a view over a span of snapshots.
struct Definition {
    id: i64,
    lifetime: Lifetime,
    uuid: Option<String>,
    /// The schema that it is in.
    parent: Option<i64>,
    name: String,
    path: Option<(String, bool)>,
    view: Option<View>,
}

impl Definition {
    fn read(row: &mut Row) -> Result<Self> {
        Ok(Self {
            id: row.integer()?,
            lifetime: Lifetime::read(row)?,
            uuid: row.optional_text(),
            parent: row.optional_integer()?,
            name: row.text()?,
            path: row.optional_text().zip(row.flag().or(Some(true))),
            view: None,
        })
    }
}

/// A comment on a table or view, or on one of its columns.
struct Comment {
    column: Option<i64>,
    lifetime: Lifetime,
    text: Option<String>,
}

pub(super) struct Entries {
    schemas: HashMap<i64, Vec<Definition>>,
    /// Tables and views, by id.
    relations: Vec<Definition>,
    columns: HashMap<i64, Vec<ColumnRow>>,
    comments: HashMap<i64, Vec<Comment>>,
    pub macros: Vec<Macro>,
}

impl Entries {
    pub async fn load(tables: &Tables) -> Result<Self> {
        let head = |kind: &str, parent: &str| {
            format!(
                "{kind}_id, begin_snapshot, end_snapshot, {kind}_uuid, {parent}, {kind}_name, path?, path_is_relative?"
            )
        };
        let mut schemas = HashMap::<_, Vec<_>>::new();
        for mut row in tables.select("schema", &head("schema", "parent_schema_id?"), "").await? {
            let schema = Definition::read(&mut row)?;
            schemas.entry(schema.id).or_default().push(schema);
        }
        let mut relations: Vec<_> =
            each(tables.select("table", &head("table", "schema_id"), "").await?, Definition::read)?;
        for mut row in
            tables.select("view", &(head("view", "schema_id") + ", dialect, sql, column_aliases"), "").await?
        {
            let definition = Definition::read(&mut row)?;
            let [dialect, sql, aliases] = [(); 3].map(|()| row.optional_text().unwrap_or_default());
            let column_aliases = split_quoted(&aliases, ',').into_iter().map(unquote).collect();
            relations.push(Definition { view: Some(View { dialect, sql, column_aliases }), ..definition });
        }
        relations.sort_by_key(|relation| (relation.id, relation.lifetime.begin));

        let mut comments = HashMap::<_, Vec<_>>::new();
        for (table, owner) in [("tag?", "object_id"), ("column_tag?", "table_id")] {
            let columns = format!("{owner}, column_id?, begin_snapshot, end_snapshot, value");
            for mut row in tables.select(table, &columns, "WHERE key = 'comment'").await? {
                let (owner, column, lifetime) = (row.integer()?, row.optional_integer()?, Lifetime::read(&mut row)?);
                comments.entry(owner).or_default().push(Comment { column, lifetime, text: row.optional_text() });
            }
        }
        Ok(Self {
            schemas,
            relations,
            columns: columns::load(tables).await?,
            comments,
            macros: macros::load(tables).await?,
        })
    }

    pub fn column_rows(&self, table_id: i64) -> &[ColumnRow] {
        self.columns.get(&table_id).map_or(&[], Vec::as_slice)
    }

    fn comment(&self, owner: i64, column: Option<i64>, version: i64) -> Option<String> {
        let comments = self.comments.get(&owner)?;
        comments.iter().find(|comment| comment.column == column && comment.lifetime.holds(version))?.text.clone()
    }

    fn history(&self, id: i64) -> &[Definition] {
        let start = self.relations.partition_point(|relation| relation.id < id);
        &self.relations[start..self.relations.partition_point(|relation| relation.id <= id)]
    }

    /// A schema with the schemas around it, outermost first.
    fn schema_chain(&self, id: i64, version: i64) -> Vec<&Definition> {
        let at = |id: Option<i64>| self.schemas.get(&id?)?.iter().rfind(|schema| schema.lifetime.begin <= version);
        let mut chain: Vec<_> =
            std::iter::successors(at(Some(id)), |schema| at(schema.parent)).take(MAX_NESTING).collect();
        chain.reverse();
        chain
    }

    pub fn schema_name(&self, id: i64, version: i64) -> String {
        self.schema_chain(id, version).iter().map(|schema| schema.name.as_str()).collect::<Vec<_>>().join(".")
    }

    /// The short name that anything with an id had at a version, or last had before it.
    pub fn label(&self, id: i64, version: i64) -> Option<String> {
        let Some(relation) = self.history(id).iter().rfind(|relation| relation.lifetime.begin <= version) else {
            let schema = self.schemas.contains_key(&id).then(|| self.schema_name(id, version));
            return schema.or_else(|| Some(self.macros.iter().find(|other| other.id == id)?.name.clone()));
        };
        Some(match self.schema_name(relation.parent?, version).as_str() {
            "main" => relation.name.clone(),
            schema => format!("{schema}.{}", relation.name),
        })
    }

    pub fn label_if_alive(&self, id: i64, version: i64) -> Option<String> {
        self.history(id).iter().any(|relation| relation.lifetime.holds(version)).then(|| self.label(id, version))?
    }

    fn entry(&self, relation: &Definition, version: i64) -> Entry {
        let schema_id = relation.parent.unwrap_or_default();
        Entry {
            id: relation.id,
            uuid: relation.uuid.clone(),
            schema_id,
            name: Name { schema: self.schema_name(schema_id, version), name: relation.name.clone() },
            comment: self.comment(relation.id, None, version),
            view: relation.view.clone(),
        }
    }
}

impl Catalog {
    /// Everything that exists at a version.
    pub fn schemas(&self, version: i64) -> Vec<Schema> {
        let all = &self.entries;
        let visible = all.schemas.values().flatten().filter(|schema| schema.lifetime.holds(version));
        let mut schemas: Vec<_> = visible
            .map(|schema| Schema { id: schema.id, name: all.schema_name(schema.id, version), entries: Vec::new() })
            .collect();
        schemas.sort_by_key(|schema| schema.id);
        for relation in all.relations.iter().filter(|relation| relation.lifetime.holds(version)) {
            if let Ok(at) = schemas.binary_search_by_key(&relation.parent, |schema| Some(schema.id)) {
                schemas[at].entries.push(all.entry(relation, version));
            }
        }
        schemas
    }

    /// A lake has no UUID of its own, but its first schema has.
    pub(crate) fn identity(&self) -> &str {
        self.entries.schemas.get(&0).and_then(|main| main.first()?.uuid.as_deref()).unwrap_or_default()
    }

    /// The name of the schema, table or view with this id.
    pub fn label(&self, id: i64, version: i64) -> Option<String> {
        self.entries.label(id, version)
    }

    pub fn find(&self, name: &Name, version: i64) -> Result<Entry> {
        let all = &self.entries;
        let named = |relation: &&Definition| {
            relation.name.eq_ignore_ascii_case(&name.name)
                && relation
                    .parent
                    .is_some_and(|id| all.schema_name(id, relation.lifetime.begin).eq_ignore_ascii_case(&name.schema))
        };
        if let Some(relation) = all.relations.iter().filter(named).find(|relation| relation.lifetime.holds(version)) {
            return Ok(all.entry(relation, version));
        }
        let present: Vec<_> = self.schemas(version).into_iter().flat_map(|schema| schema.entries).collect();
        let nearest = nearest_name(&name.name, present.iter().map(|entry| entry.name.name.as_str()));
        let hint = match (
            all.relations.iter().rfind(named),
            present.iter().find(|entry| Some(&*entry.name.name) == nearest),
        ) {
            (Some(Definition { lifetime: Lifetime { begin, end: Some(end) }, .. }), _)
                if end.saturating_sub(1) == *begin =>
            {
                format!("It exists only in snapshot {begin}.")
            }
            (Some(Definition { lifetime: Lifetime { begin, end: Some(end) }, .. }), _) => {
                format!("It exists from snapshot {begin} to {}.", end.saturating_sub(1))
            }
            (Some(Definition { lifetime, .. }), _) => format!("It exists from snapshot {} on.", lifetime.begin),
            (None, Some(entry)) => format!("Did you mean {}?", entry.name),
            (None, None) if present.is_empty() => "The lake has no tables at that snapshot.".to_owned(),
            (None, None) => {
                let names: Vec<_> = present.iter().take(12).map(|entry| entry.name.to_string()).collect();
                format!("Its tables include {}.", names.join(", "))
            }
        };
        Err(Error::invalid(format!("There is no table {name} at snapshot {version}")).hint(hint))
    }

    pub fn table(&self, entry: &Entry, snapshot: &Snapshot) -> Result<Table> {
        let (all, version) = (&self.entries, snapshot.version);
        let definition =
            all.history(entry.id).iter().find(|table| table.lifetime.holds(version) && table.view.is_none());
        let definition = definition.ok_or_else(|| {
            Error::invalid(format!("{} is a view, not a table", entry.name))
                .hint("Read it with SQL: SELECT * FROM the view.")
        })?;
        let build = || {
            let mut columns = columns::build(all.column_rows(entry.id), version)?;
            for column in &mut columns {
                column.comment = all.comment(entry.id, Some(column.id), version);
            }
            let folder = self.folder(definition)?;
            Ok(Table {
                id: entry.id,
                schema_id: entry.schema_id,
                name: entry.name.clone(),
                columns,
                version,
                next_file_id: snapshot.next_file_id,
                folder,
            })
        };
        build().map_err(|error: Error| error.context(format_args!("Table {}", entry.name)))
    }

    fn folder(&self, table: &Definition) -> Result<String> {
        let schemas = self.entries.schema_chain(table.parent.unwrap_or_default(), table.lifetime.begin);
        // A nested schema's folder is not inside its parent's.
        let mut paths = schemas.last().copied().into_iter().chain([table]).flat_map(|definition| &definition.path);
        paths.try_fold(self.data_path().to_owned(), |folder, (path, is_relative)| {
            extend_path(&folder, path, *is_relative)
        })
    }

    /// Every table that any kept snapshot has, without its columns.
    pub(crate) fn tables_ever(&self) -> impl Iterator<Item = Result<Table>> {
        let tables = self.entries.relations.chunk_by(|a, b| a.id == b.id).filter_map(<[_]>::last);
        tables.filter(|relation| relation.view.is_none()).map(|table| {
            let (version, folder) = (table.lifetime.begin, self.folder(table)?);
            let Entry { id, schema_id, name, .. } = self.entries.entry(table, version);
            Ok(Table { id, schema_id, name, columns: Vec::new(), version, next_file_id: 0, folder })
        })
    }

    /// The table or view with this id, if it exists at a version.
    pub(crate) fn entry(&self, id: i64, version: i64) -> Option<Entry> {
        let relation = self.entries.history(id).iter().find(|relation| relation.lifetime.holds(version))?;
        Some(self.entries.entry(relation, version))
    }

    /// A table's columns at any version, even one that has expired. They have no comments.
    pub(crate) fn columns_at(&self, table: &Table, version: i64) -> Result<Vec<Column>> {
        columns::build(self.entries.column_rows(table.id), version)
    }

    /// Whether any field of a table has ever had a type.
    pub(crate) fn has_had(&self, table: &Table, ty: &Type) -> bool {
        self.entries.column_rows(table.id).iter().any(|row| Type::from_catalog(&row.type_name).as_ref() == Some(ty))
    }

    /// The id of every column and field that a table has ever had.
    pub(crate) fn column_ids(&self, table: &Table) -> BTreeSet<i64> {
        self.entries.column_rows(table.id).iter().map(|row| row.id).collect()
    }

    /// Each definition that a table's fields have had: the field's id and name, and when.
    #[cfg(not(target_arch = "wasm32"))]
    pub(crate) fn column_history(&self, table: &Table) -> impl Iterator<Item = (i64, &str, Lifetime)> {
        self.entries.column_rows(table.id).iter().map(|row| (row.id, row.name.as_str(), row.lifetime))
    }

    /// What a field's type is, or was when it was dropped.
    pub(crate) fn last_type_name(&self, table: &Table, column_id: i64) -> Option<String> {
        let rows = self.entries.column_rows(table.id).iter().filter(|row| row.id == column_id);
        let name = &rows.max_by_key(|row| row.lifetime.begin)?.type_name;
        Some(Type::from_catalog(name).map_or_else(|| name.to_lowercase(), |ty| ty.catalog_name()))
    }

    pub(crate) fn highest_column_id(&self, table: &Table) -> i64 {
        self.column_ids(table).pop_last().unwrap_or(0)
    }

    /// Every type that a column or a field has had.
    pub(crate) fn past_types(&self, table: &Table, column_id: i64) -> Vec<Type> {
        let mut types = Vec::new();
        for row in self.entries.column_rows(table.id).iter().filter(|row| row.id == column_id) {
            types.extend(Type::from_catalog(&row.type_name).filter(|ty| !types.contains(ty)));
        }
        types
    }
}

impl Table {
    pub fn column(&self, name: &str) -> Result<&Column> {
        self.columns.iter().find(|column| column.name.eq_ignore_ascii_case(name)).ok_or_else(|| {
            let error = Error::invalid(format!("{} has no column {name} at snapshot {}", self.name, self.version));
            match nearest_name(name, self.columns.iter().map(|column| column.name.as_str())) {
                Some(nearest) => error.hint(format!("Did you mean {nearest}?")),
                None => error,
            }
        })
    }
}
