//! A table's data files: what each holds, and what some scans made of it.

use std::collections::HashMap;
use std::sync::Arc;

use super::claims::Claim;
use super::is_on_axis;
use crate::catalog::{Catalog, DataFile, PartitionValue};
use crate::prune::History;
use crate::scan::{Plan, Request, Scan};
use crate::{Column, Result, Table, Type, Value};

#[derive(Debug)]
pub struct FileProfile {
    pub path: String,
    pub bytes: u64,
    /// As written, before any delete.
    pub rows: u64,
    /// `None` where only the files themselves tell.
    pub deleted: Option<u64>,
    /// `origin = JFK, year(day) = 2013`
    pub partition: String,
    /// Whether the chosen column may hold anything but NULL.
    pub has_values: bool,
    /// Its bounds in this file.
    pub range: Option<(Value, Value)>,
    /// Where they lie among those of all files, from 0 to 1.
    pub span: Option<(f64, f64)>,
    /// `None` if no scan considered the file.
    pub fate: Option<Fate>,
}

/// Of several scans, the one that did the most with a file speaks for it.
#[derive(Clone, Debug, PartialEq)]
pub enum Fate {
    /// With the reason.
    Skipped(String),
    /// Pruning left it, but it has not been opened.
    Planned,
    Read,
}

/// Oldest first. `scans` may be of any tables.
pub async fn files(catalog: &Catalog, table: &Table, column: &Column, scans: &[Arc<Scan>]) -> Result<Vec<FileProfile>> {
    let plan = Plan::of_files(catalog, Request::count(table.clone()), catalog.files(table).await?).await?;
    let history = History::load(catalog, table, column, None).await?;
    let partitioned = plan.files.iter().filter_map(|file| Some((file.data.id, file.data.partition_id?))).collect();
    let partitions = catalog.partition_values(table, &partitioned, None).await?;
    let mut fates = fates(table, scans);
    let mut files = Vec::new();
    for file in plan.files {
        let (claim, data) = (Claim::new(&history, column, &file.data), file.data);
        let keys = partitions.get(&data.id).into_iter().flatten().map(|key| describe(key, table));
        files.push(FileProfile {
            bytes: data.file.size,
            rows: data.rows,
            deleted: file.rows.map(|live| data.rows - live),
            partition: keys.collect::<Vec<_>>().join(", "),
            has_values: claim.has_values,
            range: claim.min.zip(claim.max),
            span: None,
            fate: fates.remove(data.file.path.as_str()).or_else(|| fate_of_group(table, scans, &data)),
            path: data.file.path,
        });
    }
    place(&mut files, &column.ty);
    Ok(files)
}

fn fates<'a>(table: &Table, scans: &'a [Arc<Scan>]) -> HashMap<&'a str, Fate> {
    let mut fates = HashMap::new();
    for scan in scans.iter().filter(|scan| scan.plan().request.table.id == table.id) {
        let plan = scan.plan();
        for file in &plan.skipped {
            let reason = || Fate::Skipped(file.reason.explain(&plan.request.predicate).to_string());
            fates.entry(file.path.as_str()).or_insert_with(reason);
        }
        for (index, file) in plan.files.iter().enumerate() {
            let fate = fates.entry(file.data.file.path.as_str()).or_insert(Fate::Planned);
            *fate = if scan.has_opened(index) || *fate == Fate::Read { Fate::Read } else { Fate::Planned };
        }
    }
    fates
}

fn fate_of_group(table: &Table, scans: &[Arc<Scan>], file: &DataFile) -> Option<Fate> {
    let mut plans = scans.iter().map(|scan| scan.plan()).filter(|plan| plan.request.table.id == table.id);
    plans.find_map(|plan| {
        let groups = &plan.skipped_groups;
        let group = groups.get(groups.partition_point(|group| *group.order.end() < file.order()))?;
        let reason = || Fate::Skipped(group.reason.explain(&plan.request.predicate).to_string());
        group.order.contains(&file.order()).then(reason)
    })
}

fn describe(key: &PartitionValue, table: &Table) -> String {
    let name = table.columns.iter().find(|column| column.id == key.column_id).map_or("?", |column| &column.name);
    let value = key.value.as_deref().unwrap_or("NULL");
    match key.transform.as_str() {
        "identity" => format!("{name} = {value}"),
        transform => format!("{transform}({name}) = {value}"),
    }
}

/// Numbers and times are placed to scale, with infinities at the ends. Other values are placed by their rank.
fn place(files: &mut [FileProfile], ty: &Type) {
    let is_scaled = ty.is_number() || ty.tick().is_some();
    let bounds = files.iter().filter_map(|file| file.range.clone()).flat_map(|(min, max)| [min, max]);
    let mut bounds: Vec<Value> = bounds.filter(|bound| !is_scaled || is_on_axis(bound, ty)).collect();
    bounds.sort_by(Value::order);
    bounds.dedup();
    // Halved, so that no difference overflows.
    let position = |value: &Value| match value {
        Value::Float(number) => number / 2.0,
        Value::Integer(number) => number.as_i128() as f64 / 2.0,
        _ => bounds.partition_point(|bound| bound.order(value).is_lt()) as f64,
    };
    let Some((start, end)) = bounds.first().map(position).zip(bounds.last().map(position)) else { return };
    let share = |value: &Value| ((position(value) - start) / (end - start)).clamp(0.0, 1.0);
    for file in files {
        file.span =
            file.range.as_ref().map(|(min, max)| if start < end { (share(min), share(max)) } else { (0.0, 1.0) });
    }
}
