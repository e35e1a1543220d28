//! Finds a table's columns in a file that may be older than they are, or from another writer.

use arrow_schema::{DataType, Field, FieldRef};

use super::{PlannedFile, ROW_ID, SNAPSHOT_ID};
use crate::location::decode;
use crate::parquet_file::{Evidence, ParquetFile, children, field_id, leaf_count};
use crate::prune::names_null;
use crate::{Column, Error, Result, Type, Value};

/// Where the values of a column or a field come from.
#[derive(Debug)]
pub(super) enum Source {
    /// The file's field at this index among its siblings, and the sources of the fields inside the column.
    Stored {
        index: usize,
        inner: Vec<Source>,
    },
    Constant(Value),
}

/// How fields are told apart at one level of a file.
#[derive(Clone, Copy)]
enum Matching {
    Id,
    /// By name, among the mapping's entries below this one.
    Name(Option<i64>),
    Position,
}

pub(super) struct Layout<'a> {
    pub planned: &'a PlannedFile,
    pub parquet: &'a ParquetFile,
    /// The table's columns, whose order matters to a file with neither ids nor a mapping.
    pub table_columns: &'a [Column],
}

impl Layout<'_> {
    /// The source of a top-level column. A virtual one that the file does not store has none.
    pub fn source(&self, column: &Column) -> Result<Option<Source>> {
        if [ROW_ID, SNAPSHOT_ID].contains(&column.id) {
            let root = self.parquet.root_with_id(column.id).filter(|_| self.planned.mapping.is_none());
            return Ok(root.map(|index| Source::Stored { index, inner: Vec::new() }));
        }
        let matching = match self.planned.mapping {
            Some(_) => Matching::Name(None),
            None if self.parquet.fields.iter().any(|field| field_id(field).is_some()) => Matching::Id,
            None => Matching::Position,
        };
        let position = self.table_columns.iter().position(|other| other.id == column.id).unwrap_or(usize::MAX);
        self.find(column, position, &self.parquet.fields, matching, false).map(Some)
    }

    /// With `is_fixed`, the field is a list's element or a map's key or value, whatever the file calls it.
    fn find(
        &self,
        column: &Column,
        position: usize,
        fields: &[FieldRef],
        matching: Matching,
        is_fixed: bool,
    ) -> Result<Source> {
        let mapped = match (matching, &self.planned.mapping) {
            (Matching::Name(parent), Some(mapping)) => mapping.find(parent, column.id),
            _ => None,
        };
        let index = match (matching, mapped) {
            (_, Some(name)) if name.is_partition => {
                return self.partition_value(column, &name.source_name).map(Source::Constant);
            }
            (_, Some(name)) if !is_fixed => {
                let exact = fields.iter().position(|field| *field.name() == name.source_name);
                exact.or_else(|| fields.iter().position(|field| field.name().eq_ignore_ascii_case(&name.source_name)))
            }
            (Matching::Id, _) if !is_fixed => fields.iter().position(|field| field_id(field) == Some(column.id)),
            (Matching::Name(_), None) if !is_fixed => None,
            _ => Some(position).filter(|position| *position < fields.len()),
        };
        let Some(index) = index else { return column.initial_value().map(Source::Constant) };

        let (field, is_fixed) = (&fields[index], !matches!(column.ty, Type::Struct(_)));
        match (&column.ty, field.data_type()) {
            (_, DataType::Null) => return Ok(Source::Constant(Value::Null)),
            (Type::Struct(_) | Type::Variant, DataType::Struct(_)) | (Type::List(_), DataType::List(_)) => {}
            (Type::Map(..), DataType::Map(..)) => {}
            (ty, stored) if !ty.is_nested() && !stored.is_nested() => {}
            (ty, stored) => {
                return Err(Error::damaged(format!("it holds {stored} for the {ty} column {}", column.name)));
            }
        }
        let matching = mapped.map_or(matching, |name| Matching::Name(Some(name.id)));
        let inner = column.ty.children().into_iter().enumerate();
        let inner = inner.map(|(position, child)| self.find(child, position, children(field), matching, is_fixed));
        Ok(Source::Stored { index, inner: inner.collect::<Result<_>>()? })
    }

    /// The value in the `name=value` folder of the file's path.
    fn partition_value(&self, column: &Column, name: &str) -> Result<Value> {
        let mut pairs =
            self.planned.data.file.path.rsplit(['/', '\\']).skip(1).filter_map(|folder| folder.split_once('='));
        match pairs.find(|(key, _)| *key == name || decode(key) == name) {
            Some((_, value)) if names_null(value) => Ok(Value::Null),
            Some((_, "")) if column.ty != Type::Varchar => Ok(Value::Null),
            Some((_, value)) => Value::parse(&decode(value), &column.ty),
            None => {
                Err(Error::damaged(format!("its path has no folder {name}=…, which holds the column {}", column.name)))
            }
        }
    }

    /// What the file can say about the field at the end of `path`.
    pub fn evidence(&self, path: &[Column]) -> Result<Option<Evidence>> {
        let root = self.source(&path[0])?;
        let (mut source, mut fields, mut leaf) = (root.as_ref(), &self.parquet.fields[..], 0);
        for (depth, column) in path.iter().enumerate() {
            let next = path.get(depth + 1);
            match source {
                Some(Source::Constant(value)) if depth == 0 && next.is_none() => {
                    return Ok(Some(Evidence::Constant(value.clone())));
                }
                Some(Source::Stored { index, inner }) => {
                    let field: &Field = &fields[*index];
                    leaf += fields[..*index].iter().map(|field| leaf_count(field)).sum::<usize>();
                    if next.is_none() && !field.data_type().is_nested() {
                        return Ok(Some(Evidence::Leaf { leaf, ty: Type::of_field(field)? }));
                    }
                    let at = column.ty.children().iter().position(|child| Some(child.id) == next.map(|next| next.id));
                    (source, fields) = (at.and_then(|at| inner.get(at)), children(field));
                }
                _ => break,
            }
        }
        Ok(None)
    }
}
