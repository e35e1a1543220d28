//! The core's transaction, with no SQL engine. `tests/interop` holds what it writes against DuckDB.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_array::{ArrayRef, Float64Array, Int64Array, StringViewArray};
use async_trait::async_trait;
use futures::TryStreamExt;
use lakeglass_core::catalog::sqlite::Sqlite;
use lakeglass_core::catalog::sqlite_file::SqliteFile;
use lakeglass_core::catalog::{Cell, Database, Name, Origin, Row, Writable};
use lakeglass_core::prune::{Comparison, Predicate, Test};
use lakeglass_core::scan::{Pager, Plan, Request, Scan, address_column};
use lakeglass_core::write::{FileInfo, Host, Note, Platform, Writer, new_catalog};
use lakeglass_core::{At, Column, Error, ErrorKind, Lake, Result, Source, Table, Type, Value};
use lakeglass_host::Server;
use lakeglass_store::disk::Disk;
use lakeglass_store::{Options, Transport};

use crate::{file_url, open};

/// The disk or the catalog, which fails at one step: before it has any effect, or after.
struct Failing<T> {
    real: T,
    half_steps_left: Arc<AtomicI64>,
}

impl<T> Failing<T> {
    async fn step<R>(&self, real: impl Future<Output = Result<R>>) -> Result<R> {
        let pass = || match self.half_steps_left.fetch_sub(1, Ordering::Relaxed) {
            0 => Err(Error::new(ErrorKind::Storage, "the test's failure")),
            _ => Ok(()),
        };
        pass()?;
        let outcome = real.await;
        pass().and(outcome)
    }
}

macro_rules! failing {
    ($name:ident for $real:ty { $($plain:item)* } $($method:ident($($argument:ident: $ty:ty),*) -> $out:ty;)*) => {
        #[async_trait]
        impl $name for Failing<$real> {
            $($plain)*
            $(async fn $method(&self, $($argument: $ty),*) -> Result<$out> {
                self.step(self.real.$method($($argument),*)).await
            })*
        }
    };
}

failing!(Database for SqliteFile {} tables() -> BTreeMap<String, Vec<Column>>; query(sql: &str) -> Vec<Row>;);
failing!(Writable for SqliteFile {} execute_each(sql: &str, values: &[Vec<Cell>]) -> u64;);
failing!(Origin for SqliteFile {} revision() -> i64; copy() -> Sqlite; lock() -> (); outwait_others() -> (); neighbours() -> Vec<Sqlite>;);
failing!(Host for Disk {
    fn now(&self) -> i64 { Disk.now() }
    fn random(&self) -> u128 { Disk.random() }
    fn spawn(&self, job: Box<dyn FnOnce() + Send>) { job() }
}
    append(url: &str, bytes: &[u8]) -> ();
    sync(urls: &[String]) -> ();
    rename(renames: &[(String, String)]) -> ();
    remove(url: &str) -> ();
    inspect(url: &str) -> Option<FileInfo>;
    list(folder: &str) -> Vec<FileInfo>;
    hold(folder: &str) -> Box<dyn Send + Sync>;
    is_held(folder: &str) -> bool;
);

/// Also gives the count of half steps before the failure, which is never while it is negative.
async fn writer(folder: &Path) -> (Writer, Arc<AtomicI64>) {
    let (path, half_steps_left) = (folder.join("catalog.sqlite"), Arc::new(AtomicI64::new(-1)));
    if !path.exists() {
        std::fs::write(&path, new_catalog(&Disk, "data", &Note::default()).await.unwrap().to_bytes().unwrap()).unwrap();
    }
    let platform = Platform {
        origin: Arc::new(Failing { real: SqliteFile::open(&path).unwrap(), half_steps_left: half_steps_left.clone() }),
        storage: Arc::new(Transport::new(Options::default())),
        host: Arc::new(Failing { real: Disk, half_steps_left: half_steps_left.clone() }),
        sorting: |_, _, _| Err(Error::unsupported("no table here is sorted")),
    };
    let source = Source { catalog: file_url(&path), data: None, working_folder: Some("file:///".into()) };
    (Writer::open(platform, source).await.unwrap(), half_steps_left)
}

fn table(writer: &Writer, name: &str) -> Table {
    writer.table(writer.find(&Name::parse(name).unwrap()).unwrap().id).unwrap()
}

async fn create(writer: &mut Writer, name: &str, ids: std::ops::Range<i64>) -> Result<()> {
    writer.create_table(&Name::parse(name)?, vec![Column::new("id", Type::BIGINT)]).await?;
    insert(writer, name, ids).await
}

async fn insert(writer: &mut Writer, name: &str, ids: std::ops::Range<i64>) -> Result<()> {
    let mut changes = writer.change_rows(table(writer, name));
    changes.insert(&[Arc::new(Int64Array::from_iter_values(ids))]).await?;
    changes.finish().await
}

async fn column(lake: &Lake, table: Table, column: Column) -> Result<Vec<i64>> {
    let plan = Plan::new(lake.catalog(), Request { columns: vec![column], ..Request::all(table) }).await?;
    let values =
        Scan::new(lake, plan).batches().map_ok(|batch| batch.column(0).as_primitive::<Int64Type>().values().to_vec());
    values.try_concat().await
}

async fn delete_first(writer: &mut Writer, name: &str, count: usize) -> Result<()> {
    let addresses = column(writer.lake(), table(writer, name), address_column()).await?;
    let mut changes = writer.change_rows(table(writer, name));
    assert!(addresses[..count].iter().all(|address| changes.delete(*address)));
    changes.finish().await
}

/// A table's rows at each snapshot that has it, in a lake that is checked to be sound.
async fn history(folder: &Path, name: &str) -> Vec<Vec<i64>> {
    let (lake, _) = open(&file_url(folder), Options::default()).await.unwrap();
    assert_eq!(lakeglass_core::check::check(&lake, true, &|_| {}).await.unwrap().findings, []);
    let mut history = Vec::new();
    for snapshot in lake.catalog().snapshots(0, u64::MAX).await.unwrap() {
        if let Ok(entry) = lake.catalog().find(&Name::parse(name).unwrap(), snapshot.version) {
            let table = lake.catalog().table(&entry, &snapshot).unwrap();
            history.push(column(&lake, table.clone(), table.columns[0].clone()).await.unwrap());
        }
    }
    history
}

fn ids(range: std::ops::Range<i64>) -> Vec<i64> {
    range.collect()
}

#[tokio::test]
async fn a_commit_that_fails_at_any_step_leaves_the_old_snapshot_or_the_new_and_says_which() {
    let (note, mut outcomes) = (Note::default(), [0, 0]);
    for half_step in 0.. {
        let folder = tempfile::tempdir().unwrap();
        let (mut writer, half_steps_left) = writer(folder.path()).await;
        create(&mut writer, "t", 0..50).await.unwrap();
        delete_first(&mut writer, "t", 11).await.unwrap();
        writer.commit(&note).await.unwrap();

        half_steps_left.store(half_step, Ordering::Relaxed);
        let change = async |writer: &mut Writer| {
            delete_first(writer, "t", 12).await?;
            insert(writer, "t", 50..70).await?;
            insert(writer, "t", 70..72).await
        };
        let outcome = writer.transact(&note, change).await;
        if half_steps_left.swap(-1, Ordering::Relaxed) >= 0 {
            break;
        }
        let expected = [ids(11..50), ids(23..72)];
        assert_eq!(history(folder.path(), "t").await, expected[..1 + usize::from(outcome.is_ok())], "at {half_step}");
        let files = Disk.list(&file_url(&folder.path().join("data"))).await.unwrap();
        assert_eq!(files.len(), if outcome.is_ok() { 4 } else { 2 }, "at {half_step}: {files:?}");
        outcomes[usize::from(outcome.is_ok())] += 1;
        // The same writer carries on.
        writer.transact(&note, async |writer| insert(writer, "t", 100..101).await).await.unwrap();
        assert_eq!(history(folder.path(), "t").await.last().unwrap().last(), Some(&100));
    }
    assert!(outcomes[0] > 40 && outcomes[1] > 0, "{outcomes:?}");
}

#[tokio::test]
async fn independent_transactions_both_land_and_dependent_ones_conflict() {
    let (folder, note) = (tempfile::tempdir().unwrap(), Note::default());
    let ((mut slow, _), (mut quick, _)) = (writer(folder.path()).await, writer(folder.path()).await);
    quick.transact(&note, async |writer| create(writer, "t", 0..50).await).await.unwrap();
    quick.transact(&note, async |writer| delete_first(writer, "t", 11).await).await.unwrap();

    // Both take the same ids, and the slow one's delete file names a snapshot that the quick one then makes.
    slow.begin().await.unwrap();
    delete_first(&mut slow, "t", 12).await.unwrap();
    create(&mut slow, "u", 0..30).await.unwrap();
    delete_first(&mut slow, "u", 2).await.unwrap();
    quick.transact(&note, async |writer| create(writer, "v", 5..25).await).await.unwrap();
    assert_eq!(slow.commit(&note).await.unwrap(), Some(4));
    assert_eq!(history(folder.path(), "t").await, [ids(0..50), ids(11..50), ids(11..50), ids(23..50)]);
    assert_eq!(history(folder.path(), "u").await, [ids(2..30)]);
    assert_eq!(history(folder.path(), "v").await, [ids(5..25), ids(5..25)]);

    slow.begin().await.unwrap();
    delete_first(&mut slow, "t", 15).await.unwrap();
    quick.transact(&note, async |writer| delete_first(writer, "t", 1).await).await.unwrap();
    let conflict = slow.commit(&note).await.unwrap_err();
    assert!(conflict.kind == ErrorKind::Conflict && conflict.message.contains("deleted from main.t"), "{conflict}");
    assert_eq!(history(folder.path(), "t").await.pop(), Some(ids(24..50)));
}

#[tokio::test]
async fn a_first_screen_and_a_point_lookup_fetch_little_of_a_file_that_we_wrote() {
    const ROWS: i64 = 300_000;
    let (folder, mut rng) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(7));
    let (mut writer, _) = writer(folder.path()).await;
    let arrays: [ArrayRef; 4] = [
        Arc::new(Int64Array::from_iter_values(0..ROWS)),
        Arc::new(Int64Array::from_iter_values((0..ROWS).map(|_| rng.i64(..)))),
        Arc::new(Float64Array::from_iter_values((0..ROWS).map(|_| rng.f64()))),
        Arc::new(StringViewArray::from_iter_values((0..ROWS).map(|_| format!("{:x}", rng.u64(..))))),
    ];
    let columns = arrays
        .iter()
        .zip(["id", "n", "x", "s"])
        .map(|(array, name)| Column::new(name, Type::of_arrow(array.data_type()).unwrap()));
    let table = writer.create_table(&Name::parse("t").unwrap(), columns.collect()).await.unwrap();
    let mut changes = writer.change_rows(table);
    changes.insert(&arrays).await.unwrap();
    changes.finish().await.unwrap();
    writer.commit(&Note::default()).await.unwrap();

    let server = Server::start(0, lakeglass_host::folder(folder.path().to_owned())).unwrap();
    for (wanted, rows) in [(None, 100), (Some(212_345), 1)] {
        let (lake, transport) = open(server.url(), Options::default()).await.unwrap();
        let snapshot = lake.catalog().snapshot(At::Latest).await.unwrap();
        let table =
            lake.catalog().table(&lake.catalog().find(&Name::parse("t").unwrap(), 1).unwrap(), &snapshot).unwrap();
        let is_wanted = |id: i64| Predicate::on(&table.columns[0], Test::Compare(Comparison::Eq, Value::integer(id)));
        let request = Request { predicate: wanted.map_or(Predicate::ALWAYS, is_wanted), ..Request::all(table.clone()) };
        let pager = Pager::new(Scan::new(&lake, Plan::new(lake.catalog(), request).await.unwrap())).unwrap();
        pager.advance().await.unwrap();
        let batch = pager.rows(0, 100).await.unwrap().remove(0);
        assert_eq!(
            (batch.num_rows(), Value::of_array(batch.column(0), 0)),
            (rows, Value::integer(wanted.unwrap_or(0)))
        );
        assert!(
            pager.scan().plan().files[0].data.file.size > 6_000_000 && transport.bytes() < 250_000,
            "{}",
            transport.bytes()
        );
    }
}
