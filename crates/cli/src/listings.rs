//! `lakeglass tables` and `log`.

use lakeglass_core::catalog::{Entry, Name};
use lakeglass_core::scan::{Plan, Request, Scan};
use lakeglass_core::value::build_batch;
use lakeglass_core::{Column, Lake, Result, Snapshot, Type, Value};

use crate::Reading;
use crate::output::{Format, Output};
use crate::report::Failure;

fn text(text: Option<String>) -> Value {
    text.map_or(Value::Null, Value::Text)
}

pub fn print(format: Format, columns: &[(&str, Type)], rows: Vec<Vec<Value>>) -> Result<(), Failure> {
    let columns: Vec<_> = columns.iter().map(|(name, ty)| Column::new(*name, ty.clone())).collect();
    let mut output = Output::start(format, &columns)?;
    output.write(&build_batch(&columns, &rows)?)?;
    output.finish()
}

/// A table that cannot be read is listed without figures, and its failure is told after the list.
pub async fn tables(lake: &Lake, reading: &Reading) -> Result<(), Failure> {
    let snapshot = lake.catalog().snapshot(reading.at()).await?;
    let (mut rows, mut failure) = (Vec::new(), None);
    for entry in lake.catalog().schemas(snapshot.version).into_iter().flat_map(|schema| schema.entries) {
        let figures = if entry.view.is_some() {
            None
        } else {
            figures(lake, &entry, &snapshot).await.map_err(|error| failure = Some(error)).ok()
        };
        let names = [entry.name.schema, entry.name.name, if entry.view.is_some() { "view" } else { "table" }.into()]
            .map(Value::Text);
        let figures = figures.map_or([const { Value::Null }; 4], |figures| figures.map(Value::integer));
        rows.push([&names[..], &figures, &[text(entry.comment)]].concat());
    }
    let (name, count) = (|name| (name, Type::Varchar), |name| (name, Type::BIGINT));
    let columns = [
        name("schema"),
        name("name"),
        name("type"),
        count("rows"),
        count("columns"),
        count("files"),
        count("bytes"),
        name("comment"),
    ];
    print(reading.format, &columns, rows)?;
    failure.map_or(Ok(()), |error| Err(error.into()))
}

/// Rows, columns, files and bytes.
async fn figures(lake: &Lake, entry: &Entry, snapshot: &Snapshot) -> Result<[u64; 4]> {
    let table = lake.catalog().table(entry, snapshot)?;
    let columns = table.columns.len() as u64;
    let scan = Scan::new(lake, Plan::new(lake.catalog(), Request::count(table)).await?);
    let rows = scan.count().await?;
    let Plan { files, counted, .. } = scan.plan();
    Ok([
        rows,
        columns,
        files.len() as u64 + counted.files,
        files.iter().fold(counted.bytes, |bytes, file| file.data.file.size.saturating_add(bytes)),
    ])
}

pub async fn log(lake: &Lake, table: Option<&str>, reading: &Reading) -> Result<(), Failure> {
    let catalog = lake.catalog();
    let last = catalog.snapshot(reading.at()).await?;
    let wanted = table.map(|name| catalog.find(&Name::parse(name)?, last.version)).transpose()?.map(|entry| entry.id);
    let mut rows = Vec::new();
    for mut snapshot in catalog.snapshots(0, last.position + 1).await?.into_iter().rev() {
        let version = snapshot.version;
        snapshot.changes.retain(|change| wanted.is_none() || catalog.subject_id(change, version) == wanted);
        if wanted.is_none() || !snapshot.changes.is_empty() {
            let changes = Some(catalog.describe(&snapshot).join("; "));
            let texts = [snapshot.author, snapshot.message, changes].map(text);
            rows.push([&[version, snapshot.time].map(Value::integer)[..], &texts].concat());
        }
    }
    let name = |name| (name, Type::Varchar);
    print(
        reading.format,
        &[("version", Type::BIGINT), ("time", Type::TIMESTAMP_TZ), name("author"), name("message"), name("changes")],
        rows,
    )
}
