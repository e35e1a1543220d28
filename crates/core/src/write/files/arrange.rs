//! Sorts some batches of rows, and splits them by partition.

use std::collections::HashMap;
use std::sync::Arc;

use arrow_array::{Array, RecordBatch};

use super::staging::is_url_safe;
use crate::catalog::{Partitioning, SortKey};
use crate::prune::{bucket_count, transformed};
use crate::value::raw_values;
use crate::write::Writer;
use crate::write::record::Partition;
use crate::{Column, Error, Result, Value};

/// Gives the order of some batches' rows, which it counts across them all. They begin with the table's columns.
pub type Sorter = Arc<dyn Fn(&[RecordBatch]) -> Result<Vec<u32>> + Send + Sync>;
/// Sort keys are SQL, which the core does not read.
pub type Sorting = fn(&Writer, &[Column], &[SortKey]) -> Result<Sorter>;

#[derive(Default)]
pub(crate) struct Arrangement {
    pub split: Split,
    pub sorter: Option<Sorter>,
}

pub(crate) enum Split {
    /// All the rows are of this partition, or of none, and go into this folder.
    Fixed(Option<Partition>, String),
    By(Partitioning),
}

impl Default for Split {
    fn default() -> Self {
        Self::Fixed(None, String::new())
    }
}

/// Rows of one partition, each as a batch and a row in it.
pub(super) struct Share {
    pub partition: Option<Partition>,
    pub folder: String,
    pub rows: Vec<(usize, usize)>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum KeyPart<'a> {
    Null,
    Transformed(i64),
    Raw(&'a [u8]),
}

impl Arrangement {
    pub(super) fn keeps_order(&self) -> bool {
        self.sorter.is_none() && matches!(self.split, Split::Fixed(..))
    }

    pub(super) fn shares(&self, columns: &[Column], batches: &[RecordBatch]) -> Result<Vec<Share>> {
        let places = batches.iter().enumerate().flat_map(|(at, batch)| (0..batch.num_rows()).map(move |row| (at, row)));
        let mut rows: Vec<_> = places.collect();
        if let Some(sorter) = &self.sorter {
            rows = sorter(batches)?.into_iter().map(|row| rows[row as usize]).collect();
        }
        match &self.split {
            Split::Fixed(partition, folder) => {
                Ok(vec![Share { partition: partition.clone(), folder: folder.clone(), rows }])
            }
            Split::By(partitioning) => split(partitioning, columns, batches, rows),
        }
    }
}

fn split(
    partitioning: &Partitioning,
    columns: &[Column],
    batches: &[RecordBatch],
    rows: Vec<(usize, usize)>,
) -> Result<Vec<Share>> {
    let mut keys = Vec::new();
    for key in &partitioning.keys {
        let unusable =
            || Error::unsupported("The table is partitioned by a nested field").hint("Write to it with DuckDB.");
        let at = columns.iter().position(|column| column.id == key.column_id).ok_or_else(unusable)?;
        let raw = batches.iter().map(|batch| raw_values(batch.column(at))).collect::<Option<Vec<_>>>();
        keys.push((at, key.transform.as_str(), raw.ok_or_else(unusable)?));
    }
    let names: Vec<&str> = (keys.iter())
        .map(|(at, transform, _)| match *transform {
            "identity" => &columns[*at].name,
            other => other.split_once('(').map_or(other, |(name, _)| name),
        })
        .collect();
    let (mut shares, mut known, mut parts) = (Vec::<Share>::new(), HashMap::new(), Vec::new());
    let mut last = (Vec::new(), 0);
    for (batch, row) in rows {
        parts.clear();
        for (at, transform, raw) in &keys {
            let (array, ty) = (batches[batch].column(*at), &columns[*at].ty);
            parts.push(match *transform {
                _ if array.is_null(row) => KeyPart::Null,
                "identity" => KeyPart::Raw(raw[batch](row)),
                _ => transformed_part(&Value::of_array(array, row), ty, transform)?,
            });
        }
        if parts != last.0 {
            let share = known.get(&parts).copied().unwrap_or_else(|| {
                let values = parts.iter().zip(&keys).map(|(part, (at, ..))| match part {
                    KeyPart::Null => None,
                    KeyPart::Transformed(number) => Some(number.to_string()),
                    KeyPart::Raw(_) => Some(Value::of_array(batches[batch].column(*at), row).to_text(&columns[*at].ty)),
                });
                let partition = Partition { partitioning_id: partitioning.id, values: values.collect() };
                let folder = folder_of(&names, &partition).unwrap_or_default();
                shares.push(Share { folder, partition: Some(partition), rows: Vec::new() });
                known.insert(parts.clone(), shares.len() - 1);
                shares.len() - 1
            });
            last.0.clone_from(&parts);
            last.1 = share;
        }
        shares[last.1].rows.push((batch, row));
    }
    Ok(shares)
}

/// DuckDB merges a partition's files only if each is in the folder that it would name, or in none.
fn folder_of(names: &[&str], partition: &Partition) -> Option<String> {
    let level = |(at, (name, value)): (usize, (&&str, &Option<String>))| {
        let value = value.as_deref().filter(|value| is_url_safe(value))?;
        let is_repeated = names[..at].iter().any(|other| other.eq_ignore_ascii_case(name));
        (is_url_safe(name) && !is_repeated).then(|| format!("{name}={value}/"))
    };
    names.iter().zip(&partition.values).enumerate().map(level).collect()
}

fn transformed_part(value: &Value, ty: &crate::Type, transform: &str) -> Result<KeyPart<'static>> {
    let is_infinite =
        || ty.infinity().is_some_and(|infinity| value.as_i64().map(i64::saturating_abs) == Some(infinity));
    match transformed(value, ty, transform) {
        Some(number) => Ok(KeyPart::Transformed(number)),
        None if bucket_count(transform).is_none() && is_infinite() => Ok(KeyPart::Null),
        None => {
            Err(Error::unsupported(format!("lakeglass cannot partition the {ty} {} by {transform}", value.to_text(ty)))
                .hint("Partition the table another way, or write this row with DuckDB."))
        }
    }
}
