//! ALTER TABLE and ALTER VIEW.

use datafusion::sql::sqlparser::ast::Spanned;
use lakeglass_core::catalog::{Entry, PartitionKey, SortKey, Table};
use lakeglass_core::{Column, Error, Type};

use super::Target;
use crate::error::{Result, SqlError, invalid};
use crate::syntax::ast::{self, Expr, FunctionArg, FunctionArgExpr, FunctionArguments, OrderBySort};
use crate::syntax::statement::{Alteration, Path};
use crate::syntax::{types, with_name_replaced};

impl Target<'_> {
    pub(super) async fn alter(&mut self, entry: Entry, alteration: &Alteration) -> Result<()> {
        if let Alteration::Rename(name) = alteration {
            return Ok(self.writer.rename(entry, name).await?);
        }
        let table = self.writer.table(entry.id)?;
        let mut row = Column::new(table.name.to_string(), Type::Struct(table.columns.clone()));
        match alteration {
            Alteration::AddColumn { column: definition, if_absent } => {
                if *if_absent && field(&mut row, &definition.path).is_ok() {
                    return Ok(());
                }
                let column = self.column(definition).await?;
                if column.default.is_some() && column.initial_default.is_none() {
                    let error = Error::invalid("The rows that there are already can only be given a constant default");
                    return Err(definition.path.blame(error.hint("Add the column, UPDATE it, and then SET DEFAULT.")));
                }
                if !column.nullable && definition.path.parts.len() > 1 {
                    return invalid("Only a column can be NOT NULL, and not a field within one");
                }
                siblings(&mut row, &definition.path)?.push(column);
            }
            Alteration::DropColumn { path, if_exists } => match field(&mut row, path).map(|field| field.id) {
                Err(_) if *if_exists => return Ok(()),
                id => {
                    let (id, fields) = (id?, siblings(&mut row, path)?);
                    if fields.len() == 1 {
                        return Err(path.blame(Error::invalid(
                            "The last column of a table, or field of a struct, cannot be dropped",
                        )));
                    }
                    fields.retain(|field| field.id != id);
                }
            },
            Alteration::RenameColumn(path, name) => {
                siblings(&mut row, path)?;
                let old = std::mem::replace(&mut field(&mut row, path)?.name, name.clone());
                if path.parts.len() == 1 {
                    return self.rename_column(table, columns_of(row), &old, name).await;
                }
            }
            Alteration::SetType(path, data_type) => {
                retype(field(&mut row, path)?, types::resolve(data_type)?).map_err(|error| path.blame(error))?
            }
            Alteration::SetDefault(path, default) => {
                drop(self.set_default(column(&mut row, path)?, default.as_ref()).await?)
            }
            Alteration::SetRequired(path, is_required) => column(&mut row, path)?.nullable = !is_required,
            Alteration::PartitionBy(keys) => {
                let keys = keys
                    .iter()
                    .map(|key| partition_key(&table, key).map_err(|error| error.at(key.span())))
                    .collect::<Result<_>>()?;
                return Ok(self.writer.set_partitioning(table, keys).await?);
            }
            Alteration::SortBy(keys) => {
                let keys = keys.iter().map(|(key, options)| SortKey {
                    sql: key.0.clone(),
                    descending: options.sort == Some(OrderBySort::Desc),
                    nulls_first: options.nulls_first == Some(true),
                });
                return Ok(self.writer.set_sort_order(table, keys.collect()).await?);
            }
            Alteration::Rename(_) => {}
        }
        Ok(self.writer.alter_columns(table, columns_of(row)).await?)
    }

    /// The sort order is SQL that names its columns, so it is renamed with them.
    async fn rename_column(&mut self, table: Table, columns: Vec<Column>, old: &str, new: &str) -> Result<()> {
        let (id, mut keys) = (table.id, self.writer.catalog().sort_order(&table, table.version).await?);
        let (quoted, mut is_used) = (format!("\"{}\"", new.replace('"', "\"\"")), false);
        for key in &mut keys {
            let renamed = with_name_replaced(&key.sql, old, &quoted, false)?;
            is_used |= std::mem::replace(&mut key.sql, renamed) != key.sql;
        }
        if is_used {
            self.writer.set_sort_order(table, Vec::new()).await?;
        }
        self.writer.alter_columns(self.writer.table(id)?, columns).await?;
        Ok(self.writer.set_sort_order(self.writer.table(id)?, keys).await?)
    }
}

fn columns_of(row: Column) -> Vec<Column> {
    row.ty.children().into_iter().cloned().collect()
}

fn descend<'c>(parent: &'c mut Column, parts: &[String]) -> Result<&'c mut Column> {
    let Some((first, rest)) = parts.split_first() else { return Ok(parent) };
    let Column { name, ty, .. } = parent;
    match ty.children_mut().into_iter().find(|field| field.name.eq_ignore_ascii_case(first)) {
        Some(field) => descend(field, rest),
        None => invalid(format!("{name} has no column or field {first}")),
    }
}

fn field<'c>(row: &'c mut Column, path: &Path) -> Result<&'c mut Column> {
    descend(row, &path.parts).map_err(|error| path.blame(error))
}

fn column<'c>(row: &'c mut Column, path: &Path) -> Result<&'c mut Column> {
    match path.parts.len() {
        1 => field(row, path),
        _ => Err(path.blame(Error::invalid("Only a column has a default or is NOT NULL, and not a field within one"))),
    }
}

/// The columns, or the fields of a struct, that a path ends among.
fn siblings<'c>(row: &'c mut Column, path: &Path) -> Result<&'c mut Vec<Column>> {
    match descend(row, &path.parts[..path.parts.len() - 1]).map_err(|error| path.blame(error))? {
        Column { ty: Type::Struct(fields), .. } => Ok(fields),
        Column { name, ty, .. } => {
            let error =
                Error::invalid(format!("{name} is a {ty}, and only a struct has fields to add, drop or rename"));
            Err(path.blame(error.hint("The structs in a list are column.element, and in a map, column.value.")))
        }
    }
}

/// The fields of a struct go on by name. Any that the type leaves out is dropped, and any other is added.
fn retype(field: &mut Column, mut ty: Type) -> Result<()> {
    if ty.is_nested() && ty.catalog_name() == field.ty.catalog_name() {
        let (old, is_struct) = (field.ty.children(), matches!(ty, Type::Struct(_)));
        let mut last_place = 0;
        for (at, new) in ty.children_mut().into_iter().enumerate() {
            let place =
                if is_struct { old.iter().position(|old| old.name.eq_ignore_ascii_case(&new.name)) } else { Some(at) };
            if std::mem::replace(&mut last_place, place.unwrap_or(usize::MAX)) > last_place {
                return invalid("The fields of a struct keep their order, and new ones go last");
            }
            if let Some(place) = place {
                let wanted = std::mem::replace(new, old[place].clone());
                retype(new, wanted.ty)?;
            }
        }
    }
    field.ty = ty;
    Ok(())
}

fn partition_key(table: &Table, key: &Expr) -> Result<PartitionKey> {
    let (function, operands) = match key {
        Expr::Function(ast::Function { name, args: FunctionArguments::List(list), .. }) => {
            let operands = list.args.iter().map(|argument| match argument {
                FunctionArg::Unnamed(FunctionArgExpr::Expr(operand)) => operand,
                _ => key,
            });
            (name.to_string().to_lowercase(), operands.collect())
        }
        _ => ("identity".to_owned(), vec![key]),
    };
    let (transform, name) = match (function.as_str(), &operands[..]) {
        ("bucket", [Expr::Value(count), Expr::Identifier(name)]) => (format!("bucket({count})"), name),
        (_, [Expr::Identifier(name)]) => (function, name),
        _ => {
            return Err(SqlError::from(
                Error::invalid(format!("{key} is no partition key"))
                    .hint("Write a column, year, month, day or hour of one, or bucket(N, column)."),
            ));
        }
    };
    Ok(PartitionKey { column_id: table.column(&name.value)?.id, transform })
}
