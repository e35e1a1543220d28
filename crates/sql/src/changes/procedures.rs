//! DuckLake's functions that change a lake. Only the statement's own text can call one, never a view or a macro.

use std::collections::HashSet;

use lakeglass_core::catalog::{Name, Table};
use lakeglass_core::scan::LooseFile;
use lakeglass_core::write::{Adding, Age, Compacted, Expiring, Merging, Note, Writer};
use lakeglass_core::{Column, Type, Value};

use crate::bind::Arguments;
use crate::error::{Result, invalid, unsupported};
use crate::session::Scope;
use crate::sources::{Listing, Source, snapshot_row};
use crate::syntax::ast::{self, FunctionArg, SetExpr, TableFactor};
use crate::syntax::names;
use crate::typed::Typed;

pub(crate) const PROCEDURES: [&str; 9] = [
    "add_data_files",
    "cleanup_old_files",
    "delete_orphaned_files",
    "expire_snapshots",
    "flush_inlined_data",
    "merge_adjacent_files",
    "rewrite_data_files",
    "set_commit_message",
    "set_option",
];

pub(crate) enum Procedure {
    SetNote(Note),
    SetOption { key: String, value: String, tables: Tables },
    AddFiles { tables: Tables, files: Vec<LooseFile>, adding: Adding },
    Flush(Tables),
    Merge(Tables, Merging),
    Rewrite(Tables, Option<f64>),
    Expire { expiring: Expiring, is_dry_run: bool },
    CleanUp { age: Age, is_dry_run: bool, takes_orphans: bool },
}

/// One table, those of a schema, or all.
#[derive(Default)]
pub(crate) struct Tables {
    schema: Option<String>,
    table: Option<String>,
}

/// `ducklake_f('lake', …)` is also `lake.f(…)`.
pub(crate) fn exists(name: &str) -> bool {
    PROCEDURES.contains(&name.strip_prefix("ducklake_").unwrap_or(name))
}

/// The name and the arguments of the procedure that is all that a query reads from.
pub(crate) fn called_by(query: &ast::Query) -> Option<(Vec<String>, &[FunctionArg])> {
    let SetExpr::Select(select) = &*query.body else { return None };
    let [ast::TableWithJoins { relation: TableFactor::Table { name, args: Some(arguments), .. }, joins }] =
        &select.from[..]
    else {
        return None;
    };
    let parts = names::parts(name);
    (joins.is_empty() && exists(&parts.last()?.to_lowercase())).then_some((parts, &arguments.args))
}

fn value(argument: Option<Typed>, ty: &Type) -> Result<Option<Value>> {
    let value = argument.map(|argument| argument.cast(ty)?.evaluate("An argument")).transpose()?;
    Ok(value.filter(|value| *value != Value::Null))
}

fn text(argument: Option<Typed>) -> Result<Option<String>> {
    Ok(value(argument, &Type::Varchar)?.map(|text| text.to_text(&Type::Varchar)))
}

fn flag(argument: Option<Typed>) -> Result<Option<bool>> {
    // A dry run must never turn into a real one by way of NULL.
    match (argument.is_some(), value(argument, &Type::Boolean)?) {
        (true, None) => invalid("A flag is true or false, and not NULL"),
        (_, flag) => Ok(flag.map(|flag| flag == Value::Boolean(true))),
    }
}

fn count(argument: Option<Typed>) -> Result<Option<u64>> {
    Ok(value(argument, &Type::UBIGINT)?.map(|count| count.as_i64().map_or(u64::MAX, i64::unsigned_abs)))
}

fn time(argument: Option<Typed>) -> Result<Option<i64>> {
    Ok(value(argument, &Type::TIMESTAMP_TZ)?.and_then(|time| time.as_i64()))
}

fn items(argument: Option<Typed>, ty: Type) -> Result<Option<Vec<Value>>> {
    Ok(value(argument, &Type::list(ty))?.map(|list| if let Value::List(items) = list { items } else { Vec::new() }))
}

/// Gives the lake's position in the scope, and what is to be done there.
pub(crate) async fn prepare(scope: &Scope, parts: &[String], mut arguments: Arguments) -> Result<(usize, Procedure)> {
    let name = parts[parts.len() - 1].to_lowercase();
    let (lake, procedure) = match name.strip_prefix("ducklake_") {
        Some(procedure) => (scope.named_by(&name, &mut arguments)?, procedure),
        None => (scope.split(parts, scope.current).0, name.as_str()),
    };
    let mut positional = std::mem::take(&mut arguments.positional).into_iter();
    let mut known = Vec::new();
    let mut option = |name: &'static str| {
        known.push(name);
        arguments.option(name)
    };
    let needed = |what: &str| lakeglass_core::Error::invalid(format!("{name} needs {what}"));
    let tables = |schema: Option<Typed>, table: Option<Typed>| {
        let (schema, table) = (text(schema)?, text(table)?);
        let in_use = (table.is_some() && lake == scope.current).then(|| scope.schema.clone());
        Ok::<_, crate::SqlError>(Tables { schema: schema.or(in_use), table })
    };
    let procedure = match procedure {
        "set_commit_message" if positional.len() == 2 => Procedure::SetNote(Note {
            author: text(positional.next())?,
            message: text(positional.next())?,
            extra_info: text(option("extra_info"))?,
        }),
        "set_commit_message" => return Err(needed("an author and a message").into()),
        "set_option" => Procedure::SetOption {
            key: text(positional.next())?.ok_or_else(|| needed("an option's name"))?,
            value: text(positional.next())?.ok_or_else(|| needed("a value"))?,
            tables: tables(option("schema"), option("table_name"))?,
        },
        "add_data_files" => {
            let (tables, paths) = (tables(option("schema"), positional.next())?, positional.next());
            let paths = match paths {
                Some(list) if list.ty.is_nested() => items(Some(list), Type::Varchar)?
                    .into_iter()
                    .flatten()
                    .map(|path| path.to_text(&Type::Varchar))
                    .collect(),
                path => vec![text(path)?.ok_or_else(|| needed("a table's name and its files"))?],
            };
            let adding = Adding {
                allow_missing: flag(option("allow_missing"))? == Some(true),
                ignore_extra_columns: flag(option("ignore_extra_columns"))? == Some(true),
                ignore_folders: flag(option("hive_partitioning"))? == Some(false),
            };
            Procedure::AddFiles { tables, files: expand(scope, &paths).await?, adding }
        }
        "flush_inlined_data" => Procedure::Flush(tables(option("schema_name"), option("table_name"))?),
        "merge_adjacent_files" => Procedure::Merge(
            tables(option("schema"), positional.next())?,
            Merging {
                min_file_size: count(option("min_file_size"))?,
                max_file_size: count(option("max_file_size"))?,
                max_files_created: count(option("max_compacted_files"))?,
            },
        ),
        "rewrite_data_files" => {
            let threshold = match value(option("delete_threshold"), &Type::Float64)? {
                Some(Value::Float(share @ 0.0..=1.0)) => Some(share),
                Some(_) => return Err(needed("a delete_threshold from 0 to 1").into()),
                None => None,
            };
            Procedure::Rewrite(tables(option("schema"), positional.next())?, threshold)
        }
        "expire_snapshots" => {
            let expiring = match (items(option("versions"), Type::BIGINT)?, time(option("older_than"))?) {
                (Some(_), Some(_)) => return Err(needed("versions or older_than, and not both").into()),
                (Some(versions), _) => Expiring::Versions(versions.iter().filter_map(Value::as_i64).collect()),
                (_, time) => time.map_or(Expiring::Default, Expiring::Before),
            };
            Procedure::Expire { expiring, is_dry_run: flag(option("dry_run"))? == Some(true) }
        }
        _ => {
            let age = match (flag(option("cleanup_all"))?, time(option("older_than"))?) {
                (Some(true), Some(_)) => return Err(needed("cleanup_all or older_than, and not both").into()),
                (Some(true), _) => Age::Any,
                (_, time) => time.map_or(Age::Default, Age::Before),
            };
            let is_dry_run = flag(option("dry_run"))? == Some(true);
            Procedure::CleanUp { age, is_dry_run, takes_orphans: procedure == "delete_orphaned_files" }
        }
    };
    arguments
        .into_positional(&name)
        .map_err(|error| error.error.hint(format!("Its named arguments are {}.", known.join(", "))))?;
    if positional.len() > 0 {
        invalid(format!("{name} does not take so many arguments"))
    } else {
        Ok((lake, procedure))
    }
}

/// A file that several patterns match counts once.
async fn expand(scope: &Scope, patterns: &[String]) -> Result<Vec<LooseFile>> {
    let Some(finder) = &scope.lakes[0].options.files else { return unsupported("adding files here") };
    let (mut files, mut seen) = (Vec::new(), HashSet::new());
    for pattern in patterns {
        files.extend(finder.find(pattern).await?.into_iter().filter(|file| seen.insert(file.url().to_owned())));
    }
    Ok(files)
}

impl Tables {
    fn one(&self, writer: &Writer) -> Result<Option<Table>> {
        let name =
            self.table.clone().map(|name| Name { schema: self.schema.clone().unwrap_or_else(|| "main".into()), name });
        Ok(name.map(|name| writer.table(writer.find(&name)?.id)).transpose()?)
    }

    /// A table that is named is compacted whatever its `auto_compact` says.
    async fn compact(
        &self,
        writer: &mut Writer,
        mut compact: impl AsyncFnMut(&mut Writer, Table) -> lakeglass_core::Result<Vec<Compacted>>,
    ) -> Result<Vec<Vec<Value>>> {
        let tables = self
            .one(writer)?
            .map_or_else(|| writer.tables_to_compact(self.schema.as_deref()), |table| Ok(vec![table]))?;
        let mut rows = Vec::new();
        for table in tables {
            for Compacted { table, taken, files_created } in compact(writer, table).await? {
                rows.push(
                    [[table.schema, table.name].map(Value::Text), [taken, files_created].map(Value::integer)].concat(),
                );
            }
        }
        Ok(rows)
    }
}

impl Procedure {
    pub fn is_irrevocable(&self) -> bool {
        matches!(self, Self::Expire { is_dry_run: false, .. } | Self::CleanUp { .. })
    }

    /// Gives the columns and the rows of its result, if it has one.
    pub async fn run(&self, writer: &mut Writer) -> Result<Option<(Vec<Column>, Vec<Vec<Value>>)>> {
        let of_tables = |figures: &[(&str, Type)]| {
            let names = [("schema_name", Type::Varchar), ("table_name", Type::Varchar)];
            names.iter().chain(figures).map(|(name, ty)| Column::new(*name, ty.clone())).collect()
        };
        let of_files = || of_tables(&[("files_processed", Type::BIGINT), ("files_created", Type::BIGINT)]);
        Ok(Some(match self {
            Self::SetNote(_) => return Ok(None),
            Self::SetOption { key, value, tables } => {
                let scope = match (tables.one(writer)?, &tables.schema) {
                    (Some(table), _) => Some(("table", table.id)),
                    (None, schema) => {
                        schema.as_ref().map(|name| writer.schema(name)).transpose()?.map(|schema| ("schema", schema.id))
                    }
                };
                return Ok(writer.set_option(key, value, scope).await.map(|()| None)?);
            }
            Self::AddFiles { tables, files, adding } => {
                let Some(table) = tables.one(writer)? else {
                    return invalid("ducklake_add_data_files needs a table's name");
                };
                return Ok(writer.add_files(table, files, *adding).await.map(|()| None)?);
            }
            Self::Flush(tables) => {
                (of_tables(&[("rows_flushed", Type::HUGEINT)]), tables.compact(writer, Writer::flush).await?)
            }
            Self::Merge(tables, merging) => {
                (of_files(), tables.compact(writer, async |writer, table| writer.merge(table, *merging).await).await?)
            }
            Self::Rewrite(tables, share) => {
                (of_files(), tables.compact(writer, async |writer, table| writer.rewrite(table, *share).await).await?)
            }
            Self::Expire { expiring, is_dry_run } => (
                Listing::Snapshots.columns(),
                writer.expire(expiring, *is_dry_run).await?.into_iter().map(snapshot_row).collect(),
            ),
            Self::CleanUp { age, is_dry_run, takes_orphans } => {
                let paths = match takes_orphans {
                    true => writer.delete_orphans(*age, *is_dry_run).await?,
                    false => writer.clean_up_old_files(*age, *is_dry_run).await?,
                };
                (
                    vec![Column::new("path", Type::Varchar)],
                    paths.into_iter().map(|path| vec![Value::Text(path)]).collect(),
                )
            }
        }))
    }
}
