//! Holds a data file and its delete files against what the catalog says of them.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use arrow_array::{Array, ArrayRef};
use futures::TryStreamExt;

use crate::catalog::{DataFile, FileStatistics, PartitionValue, Table};
use crate::parquet_file::ParquetFile;
use crate::prune::{Comparison, Predicate, Test, bucket_count, names_null, transformed};
use crate::scan::{Plan, Request, Rows, Scan, Timeline};
use crate::{Column, Lake, Result, Type, Value};

pub(super) struct Inspector<'a> {
    pub lake: &'a Lake,
    pub table: &'a Table,
    /// By column, and then by file.
    pub claims: BTreeMap<i64, HashMap<i64, FileStatistics>>,
    pub partitions: HashMap<i64, Vec<PartitionValue>>,
    pub reads_rows: bool,
}

/// The tests that a value outside some bounds passes. NaN is not within any, nor meant to be.
pub(super) fn outside(ty: &Type, min: Option<&str>, max: Option<&str>) -> Vec<Vec<Test>> {
    // A double's bound may be spelled as the float that the file holds.
    let readings = |text: &str| {
        let spellings = [ty.clone()].into_iter().chain(ty.is_float().then_some(Type::Float32));
        spellings.filter_map(|spelling| Value::parse(text, &spelling).ok()).collect::<Vec<_>>()
    };
    let below = min
        .and_then(|text| readings(text).into_iter().min_by(Value::order))
        .map(|min| Test::Compare(Comparison::Lt, min));
    let above = max
        .and_then(|text| readings(text).into_iter().max_by(Value::order))
        .map(|max| Test::Compare(Comparison::Gt, max));
    let is_number = ty.is_float().then_some(Test::Compare(Comparison::Ne, Value::Float(f64::NAN)));
    let tests = below.into_iter().chain(above).filter(|_| ty.has_usable_bounds());
    tests.map(|test| [test].into_iter().chain(is_number.clone()).collect()).collect()
}

impl Inspector<'_> {
    pub async fn check(&self, file: DataFile) -> Result<Vec<String>> {
        let (name, mut problems) = (file.file.path.clone(), BTreeSet::new());
        let rows = ParquetFile::open(&self.lake.files, &file.file, false).await?.rows();
        if u64::from(rows) != file.rows {
            return Ok(vec![format!("{name} has {rows} rows, but the catalog says {}", file.rows)]);
        }
        let in_files =
            Timeline::of_deletes(&self.lake.files, &DataFile { inlined_deletes: Vec::new(), ..file.clone() })
                .await?
                .during(..);
        let inlined = Timeline::of_deletes(&self.lake.files, &DataFile { delete_files: Vec::new(), ..file.clone() })
            .await?
            .during(..);
        if !in_files.is_disjoint(&inlined) || inlined.len() != file.inlined_deletes.len() as u64 {
            problems.insert("has rows that are deleted twice, so counts come out too low".to_owned());
        }
        if self.reads_rows {
            self.check_rows(file, &mut problems).await?;
        }
        Ok(problems.into_iter().map(|problem| format!("{name} {problem}")).collect())
    }

    async fn check_rows(&self, file: DataFile, problems: &mut BTreeSet<String>) -> Result<()> {
        // A dropped table has no columns in the snapshot in which a file of it may have begun and ended.
        if file.lifetime.end == Some(file.lifetime.begin) {
            return Ok(());
        }
        let (id, catalog) = (file.id, self.lake.catalog());
        let columns = catalog.columns_at(self.table, file.lifetime.begin)?;
        let table = Table { columns: columns.clone(), ..self.table.clone() };
        let request = Request { rows: Rows::Inserted { since: i64::MIN }, ..Request::all(table) };
        let mut batches = Scan::new(self.lake, Plan::of_files(catalog, request, vec![file]).await?).batches();
        let claim = |field: &Column| self.claims.get(&field.id).and_then(|claims| claims.get(&id));
        let mut nulls = vec![0; columns.len()];
        while let Some(batch) = batches.try_next().await? {
            for ((column, array), nulls) in columns.iter().zip(batch.columns()).zip(&mut nulls) {
                *nulls += array.null_count() as u64;
                for (leaf, values) in column.leaves().into_iter().zip(leaf_values(column, array)?) {
                    problems.extend(claim(leaf).and_then(|claim| against_statistics(leaf, &values, claim)));
                }
                let keys = self.partitions.get(&id).into_iter().flatten().filter(|key| key.column_id == column.id);
                if let Some(key) = keys.into_iter().find(|key| !is_in_partition(column, array, key)) {
                    problems.insert(format!("has rows outside its partition by {} of {}", key.transform, column.name));
                }
            }
        }
        // DuckDB counts no NULLs for the types that it keeps no bounds of.
        for (column, nulls) in columns.iter().zip(nulls).filter(|(column, _)| column.ty.has_usable_bounds()) {
            if let Some(claimed) = claim(column).and_then(|claim| claim.nulls).filter(|claimed| *claimed != nulls) {
                problems.insert(format!("has {nulls} NULLs in {}, but its statistics say {claimed}", column.name));
            }
        }
        Ok(())
    }
}

/// The values of each of a column's leaves, less any that a NULL list or struct hides.
fn leaf_values(column: &Column, array: &ArrayRef) -> Result<Vec<ArrayRef>> {
    if !column.ty.is_nested() {
        return Ok(vec![array.clone()]);
    }
    let mut values = HashMap::<i64, Vec<Value>>::new();
    for row in 0..array.len() {
        column.each_leaf(&Value::of_array(array, row), &mut |leaf, value| {
            values.entry(leaf.id).or_default().push(value.clone())
        });
    }
    column
        .leaves()
        .into_iter()
        .map(|leaf| crate::value::build_array(&values.remove(&leaf.id).unwrap_or_default(), &leaf.ty))
        .collect()
}

fn against_statistics(leaf: &Column, values: &ArrayRef, claim: &FileStatistics) -> Option<String> {
    let any_passes = |tests: Vec<Test>| {
        let all = Predicate::And(tests.into_iter().map(|test| Predicate::on(leaf, test)).collect());
        all.evaluate(std::slice::from_ref(leaf), std::slice::from_ref(values), values.len()).count_set_bits() > 0
    };
    let (min, max) = (claim.min.as_deref(), claim.max.as_deref());
    if outside(&leaf.ty, min, max).into_iter().any(any_passes) {
        let [min, max] = [min, max].map(|bound| bound.unwrap_or("anything"));
        return Some(format!("has values of {} outside its statistics, which say from {min} to {max}", leaf.name));
    }
    let nan = vec![Test::Compare(Comparison::Eq, Value::Float(f64::NAN))];
    (leaf.ty.is_float() && claim.has_nan == Some(false) && any_passes(nan))
        .then(|| format!("has NaN in {}, but its statistics say that it has none", leaf.name))
}

/// In doubt, it is.
fn is_in_partition(column: &Column, array: &ArrayRef, key: &PartitionValue) -> bool {
    let (ty, Some(text)) = (&column.ty, key.value.as_deref().filter(|text| !names_null(text) && !text.contains('%')))
    else {
        return true;
    };
    let mut values = (0..array.len()).map(|row| Value::of_array(array, row));
    match key.transform.as_str() {
        _ if !ty.has_usable_bounds() => true,
        "identity" => Value::parse(text, ty).ok().is_none_or(|own| values.all(|value| value.order(&own).is_eq())),
        // The writer's time zone is recorded nowhere.
        transform if matches!(ty, Type::TimestampTz(_)) && bucket_count(transform).is_none() => true,
        transform => values.all(|value| {
            transformed(&value, ty, transform).zip(text.parse::<i64>().ok()).is_none_or(|(own, claimed)| own == claimed)
        }),
    }
}
