//! A file that belongs to no lake: its bytes, or its rows if it is Parquet.

use std::ops::Range;
use std::sync::Arc;

use arrow_schema::{DataType, Field};
use bytes::Bytes;
use futures::StreamExt;
use futures::stream::{self, BoxStream};
use parquet::basic::{ConvertedType, LogicalType};
use parquet::schema::types::Type as Node;

use super::Piece;
use super::conform::conform;
use super::layout::Source;
use crate::catalog::StoredFile;
use crate::parquet_file::{FOOTER_GUESS, ParquetFile, children, leaf_count};
use crate::storage::Found;
use crate::value::batch;
use crate::{Column, Error, Result, Storage, Type};

/// Other writers make row groups of over 100 MB.
const GROUPS_AHEAD: usize = 2;

#[derive(Clone)]
pub struct LooseFile(Found, String);

pub struct LooseParquet(pub(crate) Arc<ParquetFile>);

/// One row group.
pub struct Group {
    pub first_row: u64,
    /// Of the file's size, by rows.
    pub share_of_bytes: u64,
    pub batches: Piece,
}

impl LooseFile {
    /// `name` is what messages call it.
    pub fn new(storage: &dyn Storage, url: &str, size: u64, name: String) -> Result<Self> {
        let (store, path) = storage.locate(url, Some(size))?;
        Ok(Self(Found { store, path, size, name, pages: None }, url.to_owned()))
    }

    pub fn url(&self) -> &str {
        &self.1
    }

    pub fn name(&self) -> &str {
        &self.0.name
    }

    pub fn size(&self) -> u64 {
        self.0.size
    }

    pub async fn read(&self, range: Range<u64>) -> Result<Bytes> {
        self.0.read_one(range).await
    }

    pub async fn parquet(&self) -> Result<LooseParquet> {
        let file = StoredFile { path: String::new(), size: self.size(), footer_size: None };
        let start = file.size.saturating_sub(FOOTER_GUESS);
        let tail = self.read(start..file.size).await?;
        Ok(LooseParquet(Arc::new(ParquetFile::with_tail(self.0.clone(), &file, start, tail).await?)))
    }
}

impl LooseParquet {
    pub fn columns(&self) -> Result<Vec<Column>> {
        let mut leaves = Vec::new();
        labels(self.0.metadata.file_metadata().schema(), false, &mut leaves);
        let column = |(root, field): (usize, &Arc<Field>)| {
            Ok(Column::new(field.name(), labelled(field, &leaves[self.0.leaves_of(root)])?))
        };
        self.0.fields.iter().enumerate().map(column).collect::<Result<_>>().map_err(|error| self.0.found.blame(error))
    }

    /// Some of the columns: each by its position, with its own type or one that it can be promoted to.
    pub fn groups(&self, wanted: Vec<(usize, Type)>) -> BoxStream<'static, Result<Group>> {
        let file = self.0.clone();
        let mut roots: Vec<usize> = wanted.iter().map(|(root, _)| *root).collect();
        roots.sort_unstable();
        let column = |(root, ty): &(usize, Type)| Column::new(file.fields[*root].name(), ty.clone());
        let schema = Column::schema(&wanted.iter().map(column).collect::<Vec<_>>());
        let sources: Arc<[(Source, Type)]> = wanted
            .into_iter()
            .map(|(root, ty)| (as_stored(roots.partition_point(|other| *other < root), &ty), ty))
            .collect();
        let groups = file.row_groups.clone().into_iter().enumerate().filter(|(_, rows)| !rows.is_empty());
        let fetches = stream::iter(groups).map(move |(group, rows)| {
            let (file, roots, sources, schema) = (file.clone(), roots.clone(), sources.clone(), schema.clone());
            async move {
                let share = |row: u32| (u128::from(file.found.size) * u128::from(row) / u128::from(file.rows())) as u64;
                let (first_row, share_of_bytes) = (rows.start.into(), share(rows.end) - share(rows.start));
                let batches = file.read(group, &roots, rows).await?.map(move |decoded| {
                    let (positions, stored) = decoded?;
                    let arrays = sources
                        .iter()
                        .map(|(source, ty)| conform(source, &|at| stored[at].clone(), ty, positions.len()));
                    batch(
                        &schema,
                        arrays.collect::<Result<_>>().map_err(|error| file.found.blame(error))?,
                        positions.len(),
                    )
                });
                Ok(Group { first_row, share_of_bytes, batches: Box::new(batches) })
            }
        });
        fetches.buffered(GROUPS_AHEAD).boxed()
    }
}

fn as_stored(index: usize, ty: &Type) -> Source {
    Source::Stored { index, inner: ty.children().iter().zip(0..).map(|(child, at)| as_stored(at, &child.ty)).collect() }
}

/// For each leaf, the type that its annotation gives and its Arrow type does not. A variant's leaves all say so.
fn labels(node: &Node, is_in_variant: bool, leaves: &mut Vec<Option<Type>>) {
    let (logical, converted) = (node.get_basic_info().logical_type_ref(), node.get_basic_info().converted_type());
    let is_in_variant = is_in_variant || matches!(logical, Some(LogicalType::Variant(_)));
    if node.is_group() {
        return node.get_fields().iter().for_each(|field| labels(field, is_in_variant, leaves));
    }
    leaves.push(match (logical, converted) {
        _ if is_in_variant => Some(Type::Variant),
        (Some(LogicalType::Uuid), _) => Some(Type::Uuid),
        (Some(LogicalType::Geometry(_) | LogicalType::Geography(_)), _) => Some(Type::Geometry),
        (Some(LogicalType::Time(time)), ConvertedType::TIME_MICROS) if time.is_adjusted_to_u_t_c => Some(Type::TimeTz),
        (_, ConvertedType::JSON) => Some(Type::Json),
        (_, ConvertedType::ENUM) => Some(Type::Varchar),
        (_, ConvertedType::INTERVAL) => Some(Type::Interval),
        _ => None,
    });
}

fn labelled(field: &Field, mut leaves: &[Option<Type>]) -> Result<Type> {
    let label = leaves.first().cloned().flatten();
    if label == Some(Type::Variant) && children(field).first().is_some_and(|first| !first.data_type().is_nested()) {
        return Ok(Type::Variant);
    }
    let mut inner = Vec::new();
    for child in children(field) {
        let own = leaves.split_off(..leaf_count(child)).unwrap_or_default();
        inner.push(Column::new(child.name(), labelled(child, own)?));
    }
    Ok(match (field.data_type(), &inner[..], label) {
        (DataType::Struct(_), ..) => Type::Struct(inner),
        (DataType::List(_), [items], _) => Type::list(items.ty.clone()),
        (DataType::Map(..), [keys, values], _) => Type::map(keys.ty.clone(), values.ty.clone()),
        (other, ..) if other.is_nested() => return Err(Error::unsupported(format!("it holds {other}"))),
        (_, _, Some(label)) => label,
        (DataType::FixedSizeBinary(_), ..) => Type::Blob,
        (other, ..) => Type::of_arrow(other)?,
    })
}
