//! Holds every fixture lake against the rows that DuckDB read from it. The browser's tests run this file too.

use std::sync::Arc;

use futures::TryStreamExt;
use lakeglass_core::catalog::Name;
use lakeglass_core::scan::{Pager, Plan, Request, Scan};
use lakeglass_core::{At, Column, ErrorKind, Lake, Part, Result, Source, Storage, Table, Value};
use lakeglass_store::{Options, Transport};

pub type Row = Vec<Option<String>>;

pub fn texts(batches: &[arrow_array::RecordBatch], columns: &[Column]) -> Vec<Row> {
    let text = |value: Value, column: &Column| (value != Value::Null).then(|| value.to_text(&column.ty));
    let row = |batch: &arrow_array::RecordBatch, row| {
        batch.columns().iter().zip(columns).map(|(array, column)| text(Value::of_array(array, row), column)).collect()
    };
    batches.iter().flat_map(|batch| (0..batch.num_rows()).map(move |at| row(batch, at))).collect()
}

pub async fn table(lake: &Lake, name: &str, at: At) -> Result<Table> {
    let (catalog, snapshot) = (lake.catalog(), lake.catalog().snapshot(at).await?);
    catalog.table(&catalog.find(&Name::parse(name)?, snapshot.version)?, &snapshot)
}

pub async fn scan(lake: &Lake, request: Request) -> Result<Arc<Scan>> {
    Ok(Scan::new(lake, Plan::new(lake.catalog(), request).await?))
}

pub async fn scanned(scan: &Arc<Scan>) -> Result<Vec<Row>> {
    Ok(texts(&scan.batches().try_collect::<Vec<_>>().await?, &scan.plan().request.columns))
}

/// A window of the rows that match exactly.
pub async fn paged(scan: &Arc<Scan>, offset: u64, limit: u64) -> Result<Vec<Row>> {
    let pager = Pager::new(scan.clone())?;
    while matches!(pager.progress(), (found, false) if found < offset.saturating_add(limit)) {
        pager.advance().await?;
    }
    Ok(texts(&pager.rows(offset, limit).await?, &scan.plan().request.columns))
}

/// Without `has_rare_codecs`, the one lake that needs them must say so.
pub async fn check_all(root: &str, has_rare_codecs: bool) {
    let transport = Transport::new(Options::default());
    let json = async |path: &str| -> serde_json::Value {
        serde_json::from_slice(&transport.download(&format!("{root}/{path}"), Part::Whole).await.unwrap().bytes)
            .unwrap()
    };
    let (mut checks, mut failures) = (0, Vec::new());
    for name in json("index.json").await.as_array().unwrap().iter().map(|name| name.as_str().unwrap()) {
        let source = Source { catalog: format!("{root}/{name}/catalog.sqlite"), ..Source::default() };
        let lake = Lake::open(Arc::new(transport.clone()), &source).await.unwrap();
        for expected in json(&format!("{name}/expected.json")).await.as_array().unwrap() {
            let problem = match check(&lake, expected).await {
                Err(error) if error.kind == ErrorKind::MissingCodec && name == "codecs" && !has_rare_codecs => None,
                outcome => outcome.unwrap_or_else(|error| Some(error.message)),
            };
            failures.extend(
                problem.map(|problem| format!("{name}: {} at {}: {problem}", expected["table"], expected["version"])),
            );
            checks += 1;
        }
    }
    assert!(checks > 100 && failures.is_empty(), "{} of {checks} failed:\n{}", failures.len(), failures.join("\n"));
}

/// How a table differs from what is expected: when scanned, counted, limited or paged.
async fn check(lake: &Lake, expected: &serde_json::Value) -> Result<Option<String>> {
    let (schema, name) = expected["table"].as_str().unwrap().split_once('.').unwrap();
    let name = Name { schema: schema.into(), name: name.into() }.to_string();
    let table = table(lake, &name, At::Version(expected["version"].as_i64().unwrap())).await?;
    let names: Vec<_> = table.columns.iter().map(|column| &column.name).collect();
    // DuckDB also quotes a field whose name is a keyword.
    let types: Vec<_> = table.columns.iter().map(|column| column.ty.to_string().replace('"', "")).collect();
    let expected_types = expected["types"].as_array().unwrap().iter().map(|ty| ty.as_str().unwrap().replace('"', ""));
    if serde_json::json!(names) != expected["columns"] || !expected_types.eq(types.iter().cloned()) {
        return Ok(Some(format!("the columns are {names:?} {types:?}")));
    }
    let whole = scan(lake, Request::all(table.clone())).await?;
    let rows = scanned(&whole).await?;
    let (mut sorted, mut wanted) =
        (rows.clone(), serde_json::from_value::<Vec<Row>>(expected["rows"].clone()).unwrap());
    sorted.sort();
    wanted.sort();
    if sorted != wanted {
        let cells = sorted.iter().flatten().zip(wanted.iter().flatten()).find(|(got, wanted)| got != wanted);
        return Ok(Some(format!("{} rows for {}; first difference: {cells:?}", sorted.len(), wanted.len())));
    }
    let (count, third) = (rows.len(), rows.len() / 3);
    let limited = scan(lake, Request { limit: Some(third as u64), ..Request::all(table.clone()) }).await?;
    let agreements = [
        ("the catalog's count", whole.plan().exact_rows().is_none_or(|exact| exact == count as u64)),
        ("the scan's count", scanned(&scan(lake, Request::count(table)).await?).await?.len() == count),
        ("a limit", scanned(&limited).await?.get(..third) == Some(&rows[..third])),
        ("a window", paged(&whole, third as u64, third as u64).await? == rows[third..2 * third]),
        ("the last window", paged(&whole, 2 * third as u64, u64::MAX).await? == rows[2 * third..]),
    ];
    Ok(agreements.iter().find(|(_, agrees)| !agrees).map(|(what, _)| format!("{what} disagrees with the rows")))
}
