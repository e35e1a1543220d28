//! Pruning never changes an answer, and saves what it should.

use futures::TryStreamExt;
use lakeglass_core::prune::{Comparison, Condition, Predicate, SkipReason, Test};
use lakeglass_core::scan::Request;
use lakeglass_core::{At, Column, Lake, Table, Type, Value};
use lakeglass_store::{Options, Transport};

use crate::fixtures::{paged, scan, scanned, table, texts};
use crate::{file_url, lakes, open, serve};

/// The path to each scalar that is not inside a list or a map, and where it is in a row.
fn leaves(columns: &[Column]) -> Vec<(Vec<Column>, Vec<usize>)> {
    let mut found = Vec::new();
    for (at, column) in columns.iter().enumerate() {
        let inner = match &column.ty {
            Type::Struct(fields) => leaves(fields),
            ty if ty.is_nested() => Vec::new(),
            _ => vec![(Vec::new(), Vec::new())],
        };
        found.extend(
            inner.into_iter().map(|(path, place)| ([vec![column.clone()], path].concat(), [vec![at], place].concat())),
        );
    }
    found
}

fn value_at(row: &Value, place: &[usize]) -> Value {
    match (row, place) {
        (Value::Struct(fields), [at, rest @ ..]) => value_at(&fields[*at], rest),
        _ => row.clone(),
    }
}

/// A random predicate on values that occur, and which rows it holds for, worked out plainly.
fn random_predicate(rng: &mut fastrand::Rng, table: &Table, rows: &[Value], depth: u8) -> (Predicate, Vec<bool>) {
    if depth > 0 && rng.bool() {
        let ((left, in_left), (right, in_right)) =
            (random_predicate(rng, table, rows, depth - 1), random_predicate(rng, table, rows, depth - 1));
        let pairs = in_left.into_iter().zip(in_right);
        return match rng.bool() {
            true => (Predicate::And(vec![left, right]), pairs.map(|(a, b)| a && b).collect()),
            false => (Predicate::Or(vec![left, right]), pairs.map(|(a, b)| a || b).collect()),
        };
    }
    let (path, place) = rng.choice(leaves(&table.columns)).unwrap();
    let [first, second] = [(); 2].map(|()| value_at(&rows[rng.usize(..rows.len())], &place));
    use Comparison::*;
    let test = match (rng.u8(..8), &first) {
        (0, _) | (_, Value::Null) => Test::IsNull,
        (1, _) => Test::IsNotNull,
        (2, _) if second != Value::Null => Test::In(vec![first, second]),
        (3, Value::Text(text)) => Test::StartsWith(text.chars().take(2).collect()),
        _ => Test::Compare(rng.choice([Eq, Eq, Ne, Lt, Le, Gt, Ge]).unwrap(), first),
    };
    let holds = |row: &Value| match (&test, value_at(row, &place)) {
        (Test::IsNull, value) => value == Value::Null,
        (_, Value::Null) => false,
        (Test::Compare(comparison, other), value) => comparison.holds(value.compare(other).unwrap()),
        (Test::In(others), value) => others.iter().any(|other| value.compare(other).unwrap().is_eq()),
        (Test::StartsWith(prefix), Value::Text(text)) => text.starts_with(prefix),
        _ => true,
    };
    let matches = rows.iter().map(holds).collect();
    (Predicate::Condition(Condition { path, test }), matches)
}

#[tokio::test]
async fn pruned_and_unpruned_scans_agree() {
    let (mut rng, mut skipped) = (fastrand::Rng::with_seed(1), 0);
    let mut folders: Vec<_> = lakes().read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    folders.sort();
    for folder in folders.iter().filter(|folder| folder.is_dir() && !folder.ends_with("encrypted")) {
        let (lake, _) = open(&file_url(folder), Options::default()).await.unwrap();
        let snapshots = lake.catalog().snapshots(0, u64::MAX).await.unwrap();
        for snapshot in [&snapshots[snapshots.len() - 1], &snapshots[rng.usize(snapshots.len() / 2..snapshots.len())]] {
            for entry in lake
                .catalog()
                .schemas(snapshot.version)
                .iter()
                .flat_map(|schema| &schema.entries)
                .filter(|e| e.view.is_none())
            {
                let table = lake.catalog().table(entry, snapshot).unwrap();
                let batches: Vec<_> =
                    scan(&lake, Request::all(table.clone())).await.unwrap().batches().try_collect().await.unwrap();
                let structs = batches.iter().map(|batch| arrow_array::StructArray::from(batch.clone()));
                let rows: Vec<_> = structs
                    .flat_map(|rows| (0..arrow_array::Array::len(&rows)).map(move |at| Value::of_array(&rows, at)))
                    .collect();
                let all = texts(&batches, &table.columns);
                let rounds = if rows.is_empty() { 0 } else { (leaves(&table.columns).len() * 4).min(60) };
                for _ in 0..rounds {
                    let (predicate, matches) = random_predicate(&mut rng, &table, &rows, 2);
                    let expected: Vec<_> =
                        all.iter().zip(matches).filter(|(_, matches)| *matches).map(|(row, _)| row.clone()).collect();
                    let pruned = scan(&lake, Request { predicate: predicate.clone(), ..Request::all(table.clone()) })
                        .await
                        .unwrap();
                    let found = paged(&pruned, 0, u64::MAX).await.unwrap();
                    assert!(found == expected, "{folder:?} {} at {}: {predicate:?}", entry.name, snapshot.version);
                    skipped += pruned.plan().skipped.len();
                }
            }
        }
    }
    assert!(skipped > 500, "only {skipped} files were skipped");
}

async fn opened(root: &str, lake: &str, name: &str) -> (Lake, Transport, Table) {
    let (lake, transport) = open(&format!("{root}/{lake}"), Options::default()).await.unwrap();
    let table = table(&lake, name, At::Latest).await.unwrap();
    (lake, transport, table)
}

fn equal_to(table: &Table, column: &str, text: &str) -> Request {
    let column = table.column(column).unwrap();
    let predicate = Predicate::on(column, Test::Compare(Comparison::Eq, Value::parse(text, &column.ty).unwrap()));
    Request { predicate, ..Request::all(table.clone()) }
}

#[tokio::test]
async fn a_count_reads_nothing_and_a_lookup_or_a_seek_reads_one_file() {
    let server = serve();
    let (lake, transport, table) = opened(server.url(), "pruning", "t").await;
    let whole = scan(&lake, Request::all(table.clone())).await.unwrap();
    let count = whole.plan().exact_rows().unwrap();
    assert_eq!(scanned(&scan(&lake, Request::count(table.clone())).await.unwrap()).await.unwrap().len() as u64, count);
    assert_eq!(transport.requests(), 0);

    let last = paged(&whole, count - 10, 1).await.unwrap();
    assert_eq!((whole.plan().files.len(), whole.files_read()), (4, 1));

    let requests = transport.requests();
    let lookup = scan(&lake, equal_to(&table, "id", last[0][0].as_ref().unwrap())).await.unwrap();
    assert_eq!(paged(&lookup, 0, 10).await.unwrap(), last);
    assert_eq!(transport.requests(), requests, "the file is in the cache");
    let (plan, reason) = (lookup.plan(), SkipReason::Statistics { condition: 0 });
    assert!(plan.skipped.len() == 3 && plan.skipped.iter().all(|file| file.reason == reason));
    assert!(reason.explain(&plan.request.predicate).to_string().starts_with("its statistics rule out id = "));
    let row_group = scanned(&lookup).await.unwrap().len() as u64;
    assert!(row_group < plan.files[0].data.rows / 2, "{row_group} rows were decoded");
}

#[tokio::test]
async fn a_nan_is_found_though_the_catalog_denies_it() {
    let (lake, _, table) = opened(&file_url(&lakes()), "pruning", "t").await;
    let predicate = Predicate::on(table.column("x").unwrap(), Test::Compare(Comparison::Gt, Value::Float(1e9)));
    let above = scan(&lake, Request { predicate, ..Request::all(table) }).await.unwrap();
    assert_eq!(paged(&above, 0, 100).await.unwrap().len(), 5);
    assert!(scanned(&above).await.unwrap().len() < 5000, "only the row groups with a NaN are read");
}

#[tokio::test]
async fn a_page_index_narrows_a_lookup_to_a_page() {
    let server = serve();
    let (lake, _, table) = opened(server.url(), "pruning", "paged").await;
    let lookup = scan(&lake, equal_to(&table, "id", "12345")).await.unwrap();
    let decoded = scanned(&lookup).await.unwrap();
    assert!(decoded.len() <= 2000 && decoded.iter().any(|row| row[0].as_deref() == Some("12345")), "{}", decoded.len());
}

#[tokio::test]
async fn a_bloom_filter_rules_out_a_value_that_is_within_the_bounds() {
    let server = serve();
    let (lake, _, table) = opened(server.url(), "pruning", "t").await;
    let all = scanned(&scan(&lake, Request::all(table.clone())).await.unwrap()).await.unwrap();
    let smallest = all.iter().filter_map(|row| row[5].clone()).min().unwrap();
    let lookup = scan(&lake, equal_to(&table, "code", &format!("{smallest}!"))).await.unwrap();
    assert_eq!(lookup.plan().files.len(), 4);
    assert_eq!(scanned(&lookup).await.unwrap().len(), lookup.plan().inlined.num_rows());
}
