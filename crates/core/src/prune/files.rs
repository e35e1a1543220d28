//! Rules out files by the catalog alone: by their statistics and their partition values.

use std::cmp::Ordering;
use std::collections::HashMap;
use std::fmt;

use futures::future::try_join_all;

use super::{Bounds, Condition, Predicate, partitions};
use crate::catalog::{Among, Catalog, DataFile, FileStatistics, PartitionValue, Table};
use crate::{Column, Result, Type, Value};

/// Why a file is not read. Conditions are counted as in [`Predicate::conditions`].
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SkipReason {
    /// Its bounds or its count of NULLs rule out this condition.
    Statistics {
        condition: usize,
    },
    Partition {
        condition: usize,
    },
    /// The predicate holds for no row of any file.
    NeverTrue,
    /// The files before it hold enough rows.
    Limit,
}

impl SkipReason {
    pub fn explain<'a>(&'a self, predicate: &'a Predicate) -> impl fmt::Display + 'a {
        fmt::from_fn(move |f| match self {
            Self::Statistics { condition } => {
                write!(f, "its statistics rule out {}", predicate.conditions()[*condition])
            }
            Self::Partition { condition } => {
                write!(f, "its partition rules out {}", predicate.conditions()[*condition])
            }
            Self::NeverTrue => f.write_str("the filter is never true"),
            Self::Limit => f.write_str("earlier files fill the limit"),
        })
    }
}

/// A tested column.
pub(crate) struct History {
    /// The types that its bounds may be spelled in.
    pub spellings: Vec<Type>,
    pub was_promoted: bool,
    pub statistics: HashMap<i64, FileStatistics>,
}

pub(crate) struct FilePruner<'a> {
    predicate: &'a Predicate,
    columns: HashMap<i64, History>,
    partitions: HashMap<i64, Vec<PartitionValue>>,
}

impl<'a> FilePruner<'a> {
    /// With the statistics, which can be fetched while the files are.
    pub async fn load(catalog: &Catalog, table: &Table, predicate: &'a Predicate, among: Among<'_>) -> Result<Self> {
        let (mut ids, mut histories) = (Vec::new(), Vec::new());
        for condition in predicate.conditions() {
            if !ids.contains(&condition.field().id) {
                ids.push(condition.field().id);
                histories.push(History::load(catalog, table, condition.field(), among));
            }
        }
        let columns = ids.into_iter().zip(try_join_all(histories).await?).collect();
        Ok(Self { predicate, columns, partitions: HashMap::new() })
    }

    pub async fn add_partitions(
        &mut self,
        catalog: &Catalog,
        table: &Table,
        files: &[DataFile],
        among: Among<'_>,
    ) -> Result<()> {
        let tested = files.iter().filter(|_| !self.columns.is_empty());
        let partitioned = tested.filter_map(|file| Some((file.id, file.partition_id?))).collect();
        self.partitions = or_none(catalog, catalog.partition_values(table, &partitioned, among).await)?;
        Ok(())
    }

    pub fn reason_to_skip(&self, file: &DataFile) -> Option<SkipReason> {
        let (mut reason, mut counted) = (None, 0..);
        let may_match = self.predicate.may_match(&mut |tested| {
            let condition = counted.next().unwrap_or_default();
            let (field, values) = (tested.field(), self.partitions.get(&file.id).map_or(&[][..], Vec::as_slice));
            let history = &self.columns[&field.id];
            let own_reason = if !partitions::may_pass(tested, values, history, file.mapping_id.is_some()) {
                Some(SkipReason::Partition { condition })
            } else {
                let bounds = history.bounds(tested, file);
                (!bounds.may_pass(&tested.test, &field.ty)).then_some(SkipReason::Statistics { condition })
            };
            let may_pass = own_reason.is_none();
            reason = reason.take().or(own_reason);
            may_pass
        });
        (!may_match).then(|| reason.unwrap_or(SkipReason::NeverTrue))
    }
}

/// What cannot be read keeps every file. But what has not arrived must not start a download of them all.
fn or_none<T: Default>(catalog: &Catalog, known: Result<T>) -> Result<T> {
    if catalog.is_in_pieces() { known } else { Ok(known.unwrap_or_default()) }
}

impl History {
    pub async fn load(catalog: &Catalog, table: &Table, field: &Column, among: Among<'_>) -> Result<Self> {
        let statistics = or_none(catalog, catalog.statistics(table, field.id, among).await)?;
        Ok(Self { statistics, ..Self::of_types(catalog, table, field) })
    }

    /// Without the statistics.
    pub fn of_types(catalog: &Catalog, table: &Table, field: &Column) -> Self {
        let mut spellings = catalog.past_types(table, field.id);
        let was_promoted = spellings.len() > 1;
        // An added file may hold floats in a column of doubles.
        spellings.extend(field.ty.is_float().then_some(Type::Float32));
        Self { spellings, was_promoted, statistics: HashMap::new() }
    }

    pub fn bounds(&self, condition: &Condition, file: &DataFile) -> Bounds {
        // A file with no statistics may be older than the column, and then holds its default.
        let Some(known) = self.statistics.get(&file.id) else { return Bounds::UNKNOWN };
        let ty = &condition.field().ty;
        if ty.is_nested() || *ty == Type::Variant {
            return Bounds::UNKNOWN;
        }
        Bounds {
            may_be_null: condition.may_be_null(known.nulls, known.min.is_some()),
            may_have_value: known.nulls != Some(file.rows) || known.min.is_some(),
            ..self.between(known.min.as_deref(), known.max.as_deref(), ty)
        }
    }

    pub fn between(&self, min: Option<&str>, max: Option<&str>, ty: &Type) -> Bounds {
        Bounds {
            min: min.and_then(|text| self.bound(text, ty, Ordering::Less)),
            max: max.and_then(|text| self.bound(text, ty, Ordering::Greater)),
            ..Bounds::UNKNOWN
        }
    }

    /// Nothing says which type a bound was written in, so take the furthest of its readings in `direction`.
    pub fn bound(&self, text: &str, ty: &Type, direction: Ordering) -> Option<Value> {
        let mut furthest: Option<Value> = None;
        for spelling in &self.spellings {
            let Ok(value) = Value::parse(text, spelling) else { continue };
            let keeps_order = spelling.has_usable_bounds() && (*spelling == Type::Varchar) == (*ty == Type::Varchar);
            let value = value.convert(spelling, ty).ok().filter(|_| keeps_order && ty.has_usable_bounds())?;
            if furthest.as_ref().is_none_or(|other| value.compare(other) == Some(direction)) {
                furthest = Some(value);
            }
        }
        furthest
    }
}
