//! Adds Parquet files that other programs wrote to a table, where they are, by the names of their columns.

use std::collections::HashSet;

use arrow_schema::{DataType, FieldRef};

use super::record::{Edit, Foreign, MappedField, NewFile, Partition, TableEdit};
use super::statistics::{Statistics, include_all};
use super::{Writer, folder};
use crate::catalog::{Partitioning, StoredFile, Table};
use crate::parquet_file::{ParquetFile, children, leaf_count};
use crate::prune::names_null;
use crate::scan::{LooseFile, ROW_ID, SNAPSHOT_ID};
use crate::value::widening;
use crate::{Column, Error, Result, Type, Value, location};

#[derive(Clone, Copy, Default)]
pub struct Adding {
    /// A column that a file lacks reads as its default.
    pub allow_missing: bool,
    pub ignore_extra_columns: bool,
    /// Whether folders named `column=value` are left unread.
    pub ignore_folders: bool,
}

impl Writer {
    pub async fn add_files(&mut self, table: Table, files: &[LooseFile], adding: Adding) -> Result<()> {
        let partitioning = self.catalog().partitioning(&table, table.version).await?;
        let own_folder = match (folder::find(self).await, table.folder.strip_prefix(self.catalog().data_path())) {
            (Ok(folder), Some(inside)) => Some(location::join(&folder.url, inside)),
            _ => None,
        };
        let mut known: HashSet<_> =
            self.catalog().files(&table).await?.into_iter().map(|file| file.file.path).collect();
        let mut added = Vec::new();
        for (url, size) in files.iter().map(|file| (file.url(), file.size())) {
            let local_url = match url.starts_with("file://") {
                true => self.platform.host.inspect(url).await?.map(|file| file.url),
                false => None,
            };
            let url = local_url.as_deref().unwrap_or(url);
            let inside = own_folder.as_ref().and_then(|folder| url.strip_prefix(folder)).map(location::decode);
            let path = inside.clone().unwrap_or_else(|| location::display(url));
            let stored = StoredFile {
                path: if inside.is_some() { format!("{}{path}", table.folder) } else { path.clone() },
                size,
                footer_size: None,
            };
            if !known.insert(stored.path.clone()) {
                return Err(Error::invalid(format!("{} is a file of {} already", location::display(url), table.name))
                    .hint("To have its rows twice, INSERT them from read_parquet."));
            }
            let parquet = ParquetFile::open(&self.lake().files, &stored, false).await?;
            let mut matcher = Matcher { parquet: &parquet, adding, mapping: Vec::new(), statistics: Vec::new() };
            let partition = matcher.match_table(&table, &stored.path, partitioning.as_ref());
            let partition = partition.map_err(|error| error.context(location::display(url)))?;
            added.push(NewFile {
                path,
                rows: parquet.rows().into(),
                size,
                footer_size: parquet.footer_size,
                statistics: matcher.statistics,
                partition,
                foreign: Some(Foreign { local_url, is_relative: inside.is_some(), mapping: matcher.mapping }),
                ..NewFile::default()
            });
        }
        added.retain(|file| file.rows > 0);
        if added.is_empty() { Ok(()) } else { self.record(Edit::Table(table.into(), TableEdit::AddFiles(added))).await }
    }
}

/// Finds a table's fields in one file.
struct Matcher<'a> {
    parquet: &'a ParquetFile,
    adding: Adding,
    mapping: Vec<MappedField>,
    statistics: Vec<Statistics>,
}

impl Matcher<'_> {
    fn match_table(
        &mut self,
        table: &Table,
        path: &str,
        partitioning: Option<&Partitioning>,
    ) -> Result<Option<Partition>> {
        if [ROW_ID, SNAPSHOT_ID].into_iter().any(|id| self.parquet.root_with_id(id).is_some()) {
            return Err(Error::invalid(
                "it holds the row ids or the snapshots of a lake's table, which DuckDB would misread",
            )
            .hint(INSERT));
        }
        let folders = path
            .rsplit('/')
            .skip(1)
            .filter_map(|folder| folder.split_once('='))
            .filter(|_| !self.adding.ignore_folders);
        let folders: Vec<_> = folders.collect();
        let mut stored = Vec::new();
        for column in &table.columns {
            let is_in_file = self.parquet.fields.iter().any(|field| field.name().eq_ignore_ascii_case(&column.name));
            match folders.iter().find(|(key, _)| location::decode(key).eq_ignore_ascii_case(&column.name)) {
                Some((key, text)) if !is_in_file && !column.ty.is_nested() => self.take_from_path(column, key, text)?,
                _ => stored.push(column),
            }
        }
        self.match_fields(&stored, &self.parquet.fields, None, 0, false)?;
        for column in table.columns.iter().filter(|column| !column.nullable) {
            let has_null =
                self.statistics.iter().find(|own| own.column_id == column.leaves()[0].id).map(Statistics::has_null);
            if has_null.map_or(column.initial_default.is_none(), |has_null| has_null != Some(false)) {
                return Err(
                    Error::invalid(format!("it may hold NULL in {}, which is NOT NULL", column.name)).hint(INSERT)
                );
            }
        }
        let Some(partitioning) = partitioning else { return Ok(None) };
        let mut values = Vec::new();
        for key in &partitioning.keys {
            let own = self.statistics.iter().find(|own| own.column_id == key.column_id);
            values.push(own.and_then(|own| own.partition_value(&key.transform)).ok_or_else(|| {
                Error::invalid(format!("its rows are not known to be of one partition of {}", table.name)).hint(INSERT)
            })?);
        }
        Ok(Some(Partition { partitioning_id: partitioning.id, values }))
    }

    fn take_from_path(&mut self, column: &Column, key: &str, text: &str) -> Result<()> {
        let is_null = names_null(text) || (text.is_empty() && column.ty != Type::Varchar);
        let value = if is_null { Value::Null } else { Value::parse_exact(&location::decode(text), &column.ty)? };
        self.fill(column, &value);
        self.mapping.push(MappedField {
            source_name: key.to_owned(),
            column_id: column.id,
            parent: None,
            is_partition: true,
        });
        Ok(())
    }

    /// Notes that a field has one value in every row.
    fn fill(&mut self, leaf: &Column, value: &Value) {
        let (one, rows) = (Statistics::of_value(leaf, value), u64::from(self.parquet.rows()));
        let counts = one.counts.map(|(values, nulls)| (values * rows, nulls * rows));
        include_all(&mut self.statistics, [Statistics { counts, ..one }]);
    }

    /// `leaf` is the file's first leaf among `fields`. With `by_position`, they are a list's or a map's.
    fn match_fields(
        &mut self,
        columns: &[&Column],
        fields: &[FieldRef],
        parent: Option<usize>,
        mut leaf: usize,
        by_position: bool,
    ) -> Result<()> {
        let mut found = HashSet::new();
        for (at, field) in fields.iter().enumerate() {
            let column = if by_position {
                columns.get(at)
            } else {
                columns.iter().find(|column| column.name.eq_ignore_ascii_case(field.name()))
            };
            match column {
                Some(column) if !found.insert(column.id) => {
                    return Err(Error::invalid(format!("it has two columns named {}", column.name)));
                }
                Some(column) => self.match_field(column, field, parent, leaf, by_position)?,
                None if self.adding.ignore_extra_columns => {}
                None => {
                    return Err(Error::invalid(format!("it has a column {}, which the table lacks", field.name()))
                        .hint("Pass ignore_extra_columns => true to leave that unread."));
                }
            }
            leaf += leaf_count(field);
        }
        for column in columns.iter().filter(|column| !found.contains(&column.id)) {
            if !self.adding.allow_missing {
                return Err(Error::invalid(format!("it lacks the column {}", column.name))
                    .hint("Pass allow_missing => true to give its rows the column's default."));
            }
            for leaf in column.leaves() {
                self.fill(leaf, &leaf.initial_value()?);
                // Inside another field, it is NULL wherever that is.
                if parent.is_some() || leaf.id != column.id {
                    self.fill(leaf, &Value::Null);
                }
            }
        }
        Ok(())
    }

    fn match_field(
        &mut self,
        column: &Column,
        field: &FieldRef,
        parent: Option<usize>,
        leaf: usize,
        is_fixed: bool,
    ) -> Result<()> {
        // DuckDB has these names for the insides of lists and maps, whatever a file calls them.
        let name = if is_fixed { column.name.replace("element", "list") } else { field.name().clone() };
        self.mapping.push(MappedField { source_name: name, column_id: column.id, parent, is_partition: false });
        let is_fixed = match (&column.ty, field.data_type()) {
            (Type::Struct(_), DataType::Struct(_)) => false,
            (Type::List(_), DataType::List(_)) | (Type::Map(..), DataType::Map(..)) => true,
            (Type::Variant, DataType::Struct(_)) if children(field).iter().any(|inner| inner.name() == "metadata") => {
                include_all(&mut self.statistics, [Statistics::unknown(column)]);
                return Ok(());
            }
            _ => return self.match_leaf(column, field, leaf),
        };
        self.match_fields(&column.ty.children(), children(field), Some(self.mapping.len() - 1), leaf, is_fixed)
    }

    fn match_leaf(&mut self, column: &Column, field: &FieldRef, leaf: usize) -> Result<()> {
        let stored = Type::of_field(field)?;
        let fits = match (&stored, &column.ty, field.data_type()) {
            (_, Type::Interval, DataType::FixedSizeBinary(12)) => true,
            (Type::Varchar, Type::Json, _) | (Type::Blob, Type::Geometry, _) | (Type::Time(_), Type::TimeTz, _) => true,
            (Type::Timestamp(from) | Type::TimestampTz(from), Type::Timestamp(to) | Type::TimestampTz(to), _) => {
                from <= to
            }
            (Type::Decimal { scale: 0, .. }, &Type::HUGEINT, _) => true,
            (Type::Time(from), Type::Time(to), _) => from <= to,
            (stored, ty, _) => widening(stored, ty) == Some(true),
        };
        if !fits || stored.is_nested() {
            return Err(Error::invalid(format!(
                "its column {} is {stored}, and the table's is {}",
                field.name(),
                column.ty
            ))
            .hint(INSERT));
        }
        let chunks = self.parquet.metadata.row_groups().iter().filter(|group| group.num_rows() > 0);
        include_all(
            &mut self.statistics,
            chunks.map(|group| Statistics::of_chunk(column, group.column(leaf), &stored)),
        );
        Ok(())
    }
}

const INSERT: &str = "INSERT its rows from read_parquet instead, which converts and copies them.";
