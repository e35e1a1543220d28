//! Carries out the statements that change a lake, in the transaction of its writer.

mod alter;
mod definitions;
pub(crate) mod procedures;
mod rows;
mod sorting;

use lakeglass_core::catalog::{Entry, Name, Table};
use lakeglass_core::write::Writer;
use lakeglass_core::{Error, Type, Value};
pub use rows::import;
pub use sorting::sorter;

use crate::error::{Result, invalid};
use crate::session::Scope;
use crate::syntax::statement::{Change, Path};

/// What a statement names, and where.
struct Target<'a> {
    scope: &'a Scope,
    lake: usize,
    writer: &'a mut Writer,
    path: &'a Path,
}

/// Gives the number of rows that were inserted, updated or deleted, for a statement that does that.
pub(crate) async fn apply(
    scope: &Scope,
    lake: usize,
    writer: &mut Writer,
    path: &Path,
    change: &Change,
) -> Result<Option<u64>> {
    let mut target = Target { scope, lake, writer, path };
    let changed = target.apply(change).await?;
    scope.lakes[lake].report_reads(target.writer);
    Ok(changed)
}

impl Target<'_> {
    async fn apply(&mut self, change: &Change) -> Result<Option<u64>> {
        match change {
            Change::CreateSchema(existing) => self.create_schema(*existing).await?,
            Change::DropSchema { if_exists, cascade } => match self.writer.schema(&self.schema_name()) {
                Err(_) if *if_exists => {}
                schema => self.writer.drop_schema(schema.map_err(|error| self.path.blame(error))?, *cascade).await?,
            },
            Change::CreateTable(existing, columns) => self.create_table(*existing, columns).await?,
            Change::CreateTableAs { existing, names, query, has_data } => {
                return self.create_table_as(*existing, names, query, *has_data).await;
            }
            Change::CreateView { existing, names, text } => self.create_view(*existing, names, text).await?,
            Change::Drop { kind, if_exists } => {
                if let Some(entry) = self.entry_if(kind, *if_exists)? {
                    self.writer.drop(entry).await?;
                }
            }
            Change::Alter { kind, if_exists, alteration } => {
                if let Some(entry) = self.entry_if(kind, *if_exists)? {
                    self.alter(entry, alteration).await?;
                }
            }
            Change::Comment { kind, column, text } => {
                let column =
                    column.as_ref().map(|name| Ok::<_, crate::SqlError>(self.table()?.column(name)?.id)).transpose()?;
                let text = self.scope.bind(|binder| binder.constant(text, &Type::Varchar, "A comment")).await?;
                self.writer
                    .comment(self.entry(kind)?, column, if let Value::Text(text) = text { Some(text) } else { None })
                    .await?;
            }
            Change::Truncate => return Ok(Some(self.writer.truncate(self.table()?).await?)),
            Change::Insert(insert) => return self.insert(insert).await.map(Some),
            Change::CopyFrom(matching, file) => return self.copy_from(matching, file).await.map(Some),
            Change::Modify(modify) => return self.modify(modify).await.map(Some),
        }
        Ok(None)
    }

    /// The name's parts after the lake's.
    fn parts(&self) -> &[String] {
        match &self.path.parts[..] {
            [first, rest @ ..] if !rest.is_empty() && first.eq_ignore_ascii_case(&self.scope.lakes[self.lake].name) => {
                rest
            }
            parts => parts,
        }
    }

    fn schema_name(&self) -> String {
        self.parts().join(".")
    }

    /// The name that something new gets.
    fn name(&self) -> Result<Name> {
        let is_ambiguous =
            self.path.parts.len() == 2 && self.parts().len() == 1 && self.writer.schema(&self.path.parts[0]).is_ok();
        let (schema, name) = match self.parts() {
            _ if is_ambiguous => {
                return invalid(format!(
                    "{0} is both a lake and a schema; write {0}.{0}.… or {0}.main.…",
                    self.path.parts[0]
                ));
            }
            [name] => (if self.lake == self.scope.current { &self.scope.schema } else { "main" }, name),
            [schema, name] => (schema.as_str(), name),
            _ => return invalid(format!("No lake named {} is attached", self.path.parts[0])),
        };
        Ok(Name { schema: schema.to_owned(), name: name.clone() })
    }

    /// As in a query, a name with no schema is sought in `main` too.
    fn find(&self) -> Result<Entry> {
        let name = self.name()?;
        let in_main = || {
            self.writer.find(&Name { schema: "main".into(), ..name.clone() }).ok().filter(|_| self.parts().len() == 1)
        };
        self.writer.find(&name).or_else(|error| in_main().ok_or(error)).map_err(|error| self.path.blame(error))
    }

    fn entry(&self, kind: &str) -> Result<Entry> {
        let entry = self.find()?;
        if entry.kind() == kind {
            return Ok(entry);
        }
        Err(self.path.blame(Error::invalid(format!("{} is a {}, and not a {kind}", entry.name, entry.kind()))))
    }

    fn entry_if(&self, kind: &str, if_exists: bool) -> Result<Option<Entry>> {
        if if_exists && self.name().is_ok() && self.find().is_err() { Ok(None) } else { self.entry(kind).map(Some) }
    }

    fn table(&self) -> Result<Table> {
        Ok(self.writer.table(self.entry("table")?.id)?)
    }
}
