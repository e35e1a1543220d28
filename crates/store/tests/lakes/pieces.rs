//! Catalogs in pieces: they say what the whole one says, cost little, and are never mixed or used once stale.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use bytes::Bytes;
use lakeglass_core::catalog::pieces::lay_out;
use lakeglass_core::catalog::{Catalog, CatalogFile};
use lakeglass_core::prune::{Comparison, Predicate, Test};
use lakeglass_core::scan::{Plan, Request, Rows, Scan};
use lakeglass_core::{At, Download, Error, ErrorKind, Lake, Part, Result, Source, Storage, Value, history, profile};
use lakeglass_host::{Resource, Server};
use rusqlite::Connection;

use crate::fixtures::{self, table};
use crate::lakes;

const CATALOG: &str = "catalog.sqlite";
const URL: &str = "http://host/catalog.sqlite";

/// Files as a host has them, with the name and size of each that it has sent.
#[derive(Default)]
struct Site {
    files: Mutex<HashMap<String, Bytes>>,
    sent: Mutex<Vec<(String, usize)>>,
}

#[async_trait]
impl Storage for Site {
    fn locate(
        &self,
        _: &str,
        _: Option<u64>,
    ) -> Result<(Arc<dyn object_store::ObjectStore>, object_store::path::Path)> {
        Err(Error::invalid("there are no data files"))
    }

    async fn download(&self, url: &str, part: Part) -> Result<Download> {
        let name = url.trim_start_matches("http://host/");
        let file = self.files.lock().unwrap().get(name).cloned();
        let mut bytes = file.ok_or_else(|| Error::new(ErrorKind::NotFound, format!("{name} was not found")))?;
        let size = bytes.len() as u64;
        if matches!(part, Part::Start(is_enough) if size > 4096 && is_enough(&bytes[..4096], size)) {
            bytes.truncate(4096);
        }
        self.sent.lock().unwrap().push((name.into(), bytes.len()));
        Ok(Download { bytes, size, validator: None })
    }
}

impl Site {
    async fn of(catalog: &[u8]) -> Arc<Self> {
        let site = Arc::new(Self::default());
        site.publish(catalog).await;
        site
    }

    /// In place of all that it had.
    async fn publish(&self, catalog: &[u8]) {
        let laid_out = lay_out(catalog.to_vec(), CATALOG).await.unwrap();
        let files = laid_out.pieces.into_iter().chain([(CATALOG.into(), laid_out.whole)]);
        *self.files.lock().unwrap() = files.map(|(name, bytes)| (name, bytes.into())).collect();
    }

    fn get(&self, name: &str) -> Bytes {
        self.files.lock().unwrap()[name].clone()
    }

    fn put(&self, name: &str, bytes: impl Into<Bytes>) {
        self.files.lock().unwrap().insert(name.into(), bytes.into());
    }

    fn storage(self: &Arc<Self>) -> Arc<dyn Storage> {
        self.clone()
    }

    async fn open(self: &Arc<Self>) -> (Lake, CatalogFile) {
        let file = CatalogFile::open(&self.storage(), URL).await.unwrap();
        (self.lake(&file).await, file)
    }

    async fn lake(self: &Arc<Self>, file: &CatalogFile) -> Lake {
        let source = Source { catalog: URL.into(), ..Source::default() };
        Lake::from_catalog_file(self.clone(), &source, file).await.unwrap()
    }

    /// The requests and the bytes since this was last asked.
    fn cost(&self) -> (usize, usize) {
        let sent = std::mem::take(&mut *self.sent.lock().unwrap());
        (sent.len(), sent.iter().map(|(_, bytes)| bytes).sum())
    }
}

/// Runs SQL on a catalog as any other program would: on a disk.
fn edited(catalog: &[u8], sql: &str) -> Vec<u8> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, catalog).unwrap();
    Connection::open(&file).unwrap().execute_batch(&format!("PRAGMA synchronous = OFF; {sql}")).unwrap();
    std::fs::read(&file).unwrap()
}

/// The trips, with a table `t` that gains four files a snapshot. File `k` has the ids from `10 * k` on.
fn grown(snapshots: u32) -> Vec<u8> {
    let sql = format!(
        "CREATE TEMP TABLE k AS WITH RECURSIVE k(k) AS (SELECT 10 UNION ALL SELECT k + 1 FROM k LIMIT 4 * {snapshots})
            SELECT k, 5 + (k - 10) / 4 AS s, k * 2654435761 % 1000003 AS noise FROM k;
        INSERT INTO ducklake_snapshot SELECT s, datetime('2030-01-01', s || ' seconds') || '+00', 3, 3, max(k) + 1
            FROM k GROUP BY s;
        INSERT INTO ducklake_snapshot_changes (snapshot_id, changes_made) SELECT DISTINCT s, 'inserted_into_table:2' FROM k;
        INSERT INTO ducklake_table VALUES (2, 'u', 5, NULL, 0, 't', 't/', 1);
        INSERT INTO ducklake_column (column_id, begin_snapshot, table_id, column_order, column_name, column_type)
            VALUES (1, 5, 2, 1, 'id', 'int32'), (2, 5, 2, 2, 'x', 'float64'), (3, 5, 2, 3, 'word', 'varchar');
        INSERT INTO ducklake_data_file (data_file_id, table_id, begin_snapshot, path, record_count, file_size_bytes)
            SELECT k, 2, s, printf('%x%x.parquet', noise, noise * noise), 10, 100 + noise FROM k;
        INSERT INTO ducklake_file_column_stats (data_file_id, table_id, column_id, null_count, min_value, max_value)
            SELECT k, 2, 1, 0, 10 * k, 10 * k + 9 FROM k UNION ALL SELECT k, 2, 2, 0, k - 0.1, k + 0.1 FROM k
            UNION ALL SELECT k, 2, 3, 0, 'w' || (k / 300), 'w' || (k / 300) || 'z' FROM k;"
    );
    edited(&std::fs::read(lakes().join("trips").join(CATALOG)).unwrap(), &sql)
}

/// [`grown`], and then whatever can happen to files, here and there. Some stretches are left in peace.
fn weathered() -> Vec<u8> {
    let sql = "
        UPDATE ducklake_data_file SET end_snapshot = begin_snapshot + 70 WHERE data_file_id BETWEEN 200 AND 800;
        UPDATE ducklake_data_file SET begin_snapshot = 210, partial_max = 330 WHERE data_file_id = 1400;
        UPDATE ducklake_data_file SET begin_snapshot = 150 WHERE data_file_id = 1700;
        INSERT INTO ducklake_delete_file
            (delete_file_id, table_id, data_file_id, begin_snapshot, end_snapshot, partial_max, delete_count, path, file_size_bytes)
            VALUES (1500, 2, 20, 380, 400, NULL, 2, 'a', 9), (1600, 2, 20, 400, NULL, NULL, 3, 'b', 9),
            (2300, 2, 1100, 300, NULL, 590, 1, 'c', 9), (2900, 2, 2100, 540, NULL, NULL, 4, 'd', 9), (7, 2, 99999, 9, NULL, NULL, 1, 'e', 9);
        CREATE TABLE ducklake_inlined_delete_2 (file_id BIGINT, row_id BIGINT, begin_snapshot BIGINT);
        INSERT INTO ducklake_inlined_delete_2 VALUES (2400, 1, 620), (2400, 2, 700);
        CREATE TABLE ducklake_inlined_data_2_3
            (row_id BIGINT, begin_snapshot BIGINT, end_snapshot BIGINT, id BIGINT, x VARCHAR, word VARCHAR);
        INSERT INTO ducklake_inlined_data_tables VALUES (2, 'ducklake_inlined_data_2_3', 3);
        INSERT INTO ducklake_inlined_data_2_3 VALUES (1, 100, 450, 1, '1', 'a'), (2, 200, NULL, 2, '2', 'b');
        UPDATE ducklake_column SET end_snapshot = 500 WHERE table_id = 2 AND column_id = 1;
        INSERT INTO ducklake_column (column_id, begin_snapshot, table_id, column_order, column_name, column_type)
            VALUES (1, 500, 2, 1, 'id', 'int64');
        DELETE FROM ducklake_file_column_stats WHERE data_file_id = 1300;
        UPDATE ducklake_file_column_stats SET min_value = NULL, max_value = NULL, null_count = 10 WHERE data_file_id = 1900;
        UPDATE ducklake_file_column_stats SET max_value = 'nan' WHERE data_file_id = 2200 AND column_id < 3;
        UPDATE ducklake_file_column_stats SET null_count = 1, min_value = '-5' WHERE data_file_id = 2700;
        INSERT INTO ducklake_partition_column VALUES (8, 2, 0, 3, 'identity');
        UPDATE ducklake_data_file SET partition_id = 8 WHERE data_file_id > 2500;
        INSERT INTO ducklake_file_partition_value
            SELECT data_file_id, 2, 0, 'w' || (data_file_id / 300) || (data_file_id % 2) FROM ducklake_data_file WHERE partition_id = 8;
        DELETE FROM ducklake_snapshot WHERE snapshot_id % 97 = 13 OR snapshot_id BETWEEN 40 AND 60;";
    edited(&grown(750), sql)
}

async fn lookup(lake: &Lake, id: i64) -> Result<Vec<i64>> {
    let table = table(lake, "t", At::Latest).await?;
    let predicate = Predicate::on(&table.columns[0], Test::Compare(Comparison::Eq, Value::integer(id)));
    let plan = Plan::new(lake.catalog(), Request { predicate, ..Request::all(table) }).await?;
    Ok(plan.files.iter().map(|file| file.data.id).collect())
}

#[tokio::test]
async fn every_fixture_reads_from_its_pieces_alone_as_duckdb_read_it() {
    let mut pieces = HashMap::new();
    for lake in lakes().read_dir().unwrap().flatten().filter(|lake| lake.path().is_dir()) {
        let laid_out = lay_out(std::fs::read(lake.path().join(CATALOG)).unwrap(), CATALOG).await.unwrap();
        let folder = lake.file_name().into_string().unwrap();
        pieces
            .extend(laid_out.pieces.into_iter().map(|(name, bytes)| (format!("{folder}/{name}"), Bytes::from(bytes))));
    }
    let others = lakeglass_host::folder(lakes());
    let host = move |path: &str| match pieces.get(path) {
        Some(piece) => Some(Resource::Bytes(piece.clone())),
        None => others(path).filter(|_| !path.ends_with(CATALOG)),
    };
    fixtures::check_all(Server::start(0, host).unwrap().url(), true).await;
}

#[tokio::test]
async fn plans_from_pieces_are_those_of_the_whole_catalog() {
    let (catalog, mut rng) = (weathered(), fastrand::Rng::with_seed(7));
    let site = Site::of(&catalog).await;
    let (pieces, whole) = (site.open().await.0, site.lake(&CatalogFile::Whole(catalog.into())).await);
    assert!(pieces.catalog().is_in_pieces() && !whole.catalog().is_in_pieces());
    let snapshots = whole.catalog().snapshots(0, u64::MAX).await.unwrap();
    let (mut skipped_unlisted, mut counted_unlisted) = (0, 0);
    for _ in 0..250 {
        let version = snapshots[if rng.bool() { snapshots.len() - 1 } else { rng.usize(5..snapshots.len()) }].version;
        let table = table(&whole, "t", At::Version(version)).await.unwrap();
        let condition = |rng: &mut fastrand::Rng| {
            use Comparison::*;
            let (column, k) = (rng.usize(..3), rng.i64(-20..3100));
            let value = [Value::integer(10 * k), Value::Float(k as f64 + 0.1), Value::Text(format!("w{}1", k / 300))];
            let test = match rng.u8(..8) {
                0 => Test::IsNull,
                1 => Test::IsNotNull,
                2 if column == 2 => Test::StartsWith(format!("w{}", k / 300)),
                _ => Test::Compare(rng.choice([Eq, Eq, Eq, Ne, Lt, Le, Gt, Ge]).unwrap(), value[column].clone()),
            };
            Predicate::on(&table.columns[column], test)
        };
        let (all, other) = (Request::all(table.clone()), rng.i64(5..755));
        let request = match rng.u8(..10) {
            0 | 1 => Request::count(table.clone()),
            2 => Request { limit: Some(rng.u64(..30_000)), ..all },
            3 => Request { rows: Rows::NotAt { other: rng.choice(&snapshots[5..]).unwrap().version }, ..all },
            4 => Request { rows: Rows::Inserted { since: other.min(version) }, ..all },
            5 => Request { rows: Rows::Deleted { since: other.min(version) }, ..all },
            6 => Request { predicate: Predicate::Or(vec![condition(&mut rng), condition(&mut rng)]), ..all },
            7 => Request { predicate: Predicate::And(vec![condition(&mut rng), condition(&mut rng)]), ..all },
            _ => Request { predicate: condition(&mut rng), ..all },
        };
        let (got, wanted) = (Plan::new(pieces.catalog(), request.clone()), Plan::new(whole.catalog(), request.clone()));
        let (got, mut wanted) = (got.await.unwrap(), wanted.await.unwrap());
        let case = format!("{:?} {:?} {:?} at {version}", request.rows, request.predicate, request.limit);
        // Where the snapshot before a span has expired, the whole catalog cannot tell that old files are untouched.
        let since = match request.rows {
            Rows::Inserted { since } | Rows::Deleted { since } => since,
            _ => 1,
        };
        if snapshots.iter().all(|snapshot| snapshot.version != since - 1) {
            wanted
                .files
                .retain(|file| file.data.lifetime.begin >= since || got.files.iter().any(|it| it.data == file.data));
        }
        let figures = |plan: &Plan| {
            let bytes = plan.files.iter().map(|file| file.data.file.size).sum::<u64>() + plan.counted.bytes;
            (
                plan.files.len() as u64 + plan.counted.files,
                bytes,
                plan.skipped_files(),
                plan.exact_rows(),
                plan.most_rows(),
            )
        };
        assert_eq!(figures(&got), figures(&wanted), "{case}");
        assert_eq!(got.inlined, wanted.inlined, "{case}");
        if got.counted.files == 0 {
            assert!(got.files.iter().zip(&wanted.files).all(|(a, b)| a.data == b.data && a.rows == b.rows), "{case}");
        }
        skipped_unlisted += got.skipped_groups.len();
        counted_unlisted += got.counted.files;
    }
    assert!(skipped_unlisted > 200 && counted_unlisted > 10_000, "{skipped_unlisted} {counted_unlisted}");
}

#[tokio::test]
async fn history_and_profiles_from_pieces_are_those_of_the_whole_catalog() {
    let catalog = weathered();
    let site = Site::of(&catalog).await;
    let (pieces, whole) = (site.open().await.0, site.lake(&CatalogFile::Whole(catalog.into())).await);
    let all = whole.catalog().snapshots(0, u64::MAX).await.unwrap();
    let activity = history::activity(whole.catalog(), &all, &async || ()).await;
    assert_eq!(format!("{:?}", pieces.catalog().published_activity().await), format!("Ok(Some({activity:?}))"));

    let answers = async |lake: &Lake| {
        let (catalog, mut answers) = (lake.catalog(), Vec::new());
        answers.push(format!("{:?}", catalog.snapshot_count().await));
        for number in [0, 12, 13, 14, 39, 50, 61, 724, 725, 726, 754, 755] {
            answers.push(format!("{:?}", catalog.snapshots(number, 30).await));
            answers.push(format!("{:?}", catalog.snapshot(At::Version(number as i64)).await));
        }
        answers.push(format!("{:?}", catalog.snapshot(At::Time(all[300].time + 1)).await));
        let table = table(lake, "t", At::Latest).await.unwrap();
        let predicate = Predicate::on(&table.columns[0], Test::Compare(Comparison::Gt, Value::integer(25_000)));
        let plan = Plan::new(catalog, Request { predicate, ..Request::all(table.clone()) }).await.unwrap();
        answers
            .push(format!("{:?}", profile::files(catalog, &table, &table.columns[2], &[Scan::new(lake, plan)]).await));
        answers.push(format!("{:?}", profile::summaries(catalog, &table, &table.columns).await));
        answers
    };
    for (got, wanted) in answers(&pieces).await.into_iter().zip(answers(&whole).await) {
        assert!(got == wanted, "{:.300}\n{:.300}", got, wanted);
    }
}

#[tokio::test]
async fn listing_and_a_lookup_cost_little_however_large_the_catalog() {
    let mut listings = Vec::new();
    for snapshots in [1000, 10_000] {
        let site = Site::of(&grown(snapshots)).await;
        let (lake, file) = site.open().await;
        let count = Plan::new(lake.catalog(), Request::count(table(&lake, "t", At::Latest).await.unwrap()));
        assert_eq!(count.await.unwrap().exact_rows(), Some(40 * u64::from(snapshots)));
        lake.catalog().snapshots(u64::from(snapshots) - 50, 100).await.unwrap();
        let (requests, bytes) = site.cost();
        assert_eq!(requests, 2, "the start of the catalog, and the root");
        listings.push(bytes);

        assert_eq!(lookup(&lake, 20_007).await.unwrap(), [2000]);
        let (requests, bytes) = site.cost();
        assert!(requests <= 4 && bytes < 300_000, "{requests} requests, {bytes} bytes");

        // Another worker starts with all of that.
        let other = site.lake(&CatalogFile::import(&site.storage(), URL, file.export()).unwrap()).await;
        assert_eq!((lookup(&other, 20_007).await.unwrap(), site.cost()), (vec![2000], (0, 0)));
    }
    assert!(listings[1] <= 2 * listings[0], "{listings:?}");
}

#[tokio::test]
async fn the_same_catalog_gives_the_same_files_and_changes_only_in_its_header() {
    let catalog = weathered();
    let first = lay_out(catalog.clone(), CATALOG).await.unwrap();
    assert!(first.whole[100..] == catalog[100..]);
    for again in [catalog, first.whole.clone()] {
        let again = lay_out(again, CATALOG).await.unwrap();
        assert!(again.pieces == first.pieces && again.whole == first.whole);
    }
}

#[tokio::test]
async fn pieces_are_ignored_once_anyone_has_written_to_the_catalog() {
    let site = Site::of(&grown(200)).await;
    let (published, (_, opened)) = (site.get(CATALOG), site.open().await);
    assert!(!opened.is_replaced(&site.storage(), URL).await.unwrap());
    let change = "UPDATE ducklake_data_file SET end_snapshot = 100 WHERE data_file_id = 20;";
    for sql in [change.into(), format!("{change} VACUUM"), format!("PRAGMA journal_mode = WAL; {change}")] {
        site.put(CATALOG, edited(&published, &sql));
        let (lake, _) = site.open().await;
        assert!(!lake.catalog().is_in_pieces() && lookup(&lake, 205).await.unwrap().is_empty(), "{sql}");
        assert!(opened.is_replaced(&site.storage(), URL).await.unwrap(), "{sql}");
    }
}

#[tokio::test]
async fn an_open_lake_keeps_to_its_own_pieces_and_notices_newer_ones() {
    let site = Site::of(&grown(3000)).await;
    let ((lake, file), old) = (site.open().await, site.files.lock().unwrap().clone());
    site.publish(&edited(&grown(3000), "DELETE FROM ducklake_data_file WHERE data_file_id = 9000")).await;
    assert!(file.is_replaced(&site.storage(), URL).await.unwrap());
    let error = lookup(&lake, 90_000).await.unwrap_err();
    assert!(error.kind == ErrorKind::CatalogGone && error.hint.unwrap().contains("published again"));

    old.into_iter().filter(|(name, _)| name.ends_with(".zst")).for_each(|(name, piece)| site.put(&name, piece));
    assert_eq!(lookup(&lake, 90_000).await.unwrap(), [9000]);
    assert!(lookup(&site.open().await.0, 90_000).await.unwrap().is_empty());
}

#[tokio::test]
async fn a_whole_catalog_notices_a_newer_one_of_the_same_size_and_header() {
    let (site, catalog) = (Arc::new(Site::default()), grown(10));
    site.put(CATALOG, catalog.clone());
    let (_, file) = site.open().await;
    assert_eq!(site.cost().0, 1);
    assert!(!file.is_replaced(&site.storage(), URL).await.unwrap());
    let changed = edited(&catalog, "UPDATE ducklake_table SET table_name = 'u' WHERE table_id = 2");
    site.put(CATALOG, [&catalog[..100], &changed[100..]].concat());
    assert!(file.is_replaced(&site.storage(), URL).await.unwrap());
}

#[tokio::test]
async fn either_the_file_or_its_pieces_will_do() {
    let site = Site::of(&weathered()).await;
    let all = site.files.lock().unwrap().clone();
    let rows = async |catalog: &Catalog| {
        let mut rows = Vec::new();
        for name in catalog.own_tables().keys() {
            rows.extend(catalog.own_rows(name).await.unwrap().into_iter().map(|row| format!("{name} {:?}", row.0)));
        }
        rows.sort();
        rows
    };
    site.files.lock().unwrap().retain(|name, _| name == CATALOG);
    let (whole, file) = site.open().await;
    assert!(!whole.catalog().is_in_pieces() && !file.is_replaced(&site.storage(), URL).await.unwrap());
    let wanted = rows(whole.catalog()).await;

    *site.files.lock().unwrap() = all.into_iter().filter(|(name, _)| name != CATALOG).collect();
    assert!(rows(site.open().await.0.catalog()).await == wanted);
    let joined = CatalogFile::download(&site.storage(), URL).await.unwrap();
    assert!(rows(site.lake(&CatalogFile::Whole(joined.clone())).await.catalog()).await == wanted);
    // It is a catalog like any other: nothing of ours is in it, and its rowids count from 1.
    let ordinary = "CREATE TEMP TABLE must (holds CHECK (holds));
        INSERT INTO must SELECT count(*) = 0 FROM sqlite_master WHERE name LIKE 'lakeglass%';
        INSERT INTO must SELECT count(*) = max(rowid) FROM ducklake_data_file;
        INSERT INTO must SELECT count(*) = max(rowid) FROM ducklake_file_column_stats;
        INSERT INTO must SELECT integrity_check = 'ok' FROM pragma_integrity_check;";
    edited(&joined, ordinary);
}

#[tokio::test]
async fn a_damaged_piece_is_named_and_never_believed() {
    let site = Site::of(&grown(3000)).await;
    let lake = site.open().await.0;
    let root = site.sent.lock().unwrap()[1].0.clone();
    lookup(&lake, 60_000).await.unwrap();
    let needed: Vec<String> = site.sent.lock().unwrap()[2..].iter().map(|(name, _)| name.clone()).collect();
    assert!(needed.len() >= 2);
    for (name, other) in needed.iter().zip(needed.iter().cycle().skip(1)) {
        let sound = site.get(name);
        let mut flipped = sound.to_vec();
        flipped[sound.len() / 2] ^= 1;
        for damaged in [flipped.into(), sound.slice(..sound.len() - 1), Bytes::new(), site.get(other), site.get(&root)]
        {
            site.put(name, damaged);
            let lake = site.open().await.0;
            let error = lookup(&lake, 60_000).await.unwrap_err();
            assert!(error.kind == ErrorKind::Damaged && error.message.contains(name), "{error}");
            site.put(name, sound.clone());
            assert_eq!(lookup(&lake, 60_000).await.unwrap(), [6000]);
        }
    }
    site.put(&root, site.get(&root).slice(1..));
    assert!(!site.open().await.0.catalog().is_in_pieces());
}

/// Whoever runs a host can give any bytes a right checksum.
#[tokio::test]
async fn pieces_of_nonsense_end_in_an_answer_or_an_error() {
    let (site, mut rng) = (Site::of(&grown(300)).await, fastrand::Rng::with_seed(3));
    site.files.lock().unwrap().remove(CATALOG);
    let mut sound: Vec<_> =
        site.files.lock().unwrap().clone().into_iter().filter(|it| it.0.ends_with(".zst")).collect();
    sound.sort();
    let mut failures = 0;
    for _ in 0..120 {
        for (name, piece) in &sound {
            let mut pages = zstd::decode_all(&piece[..]).unwrap();
            for _ in 0..rng.usize(..4) {
                // Where pages begin and end is where their headers and cells are.
                let edge = rng.usize(..pages.len() >> 15) << 15;
                let at = if rng.bool() { edge + rng.usize(..120) } else { edge + (1 << 15) - rng.usize(1..400) };
                pages[at] = rng.u8(..);
            }
            let frame = zstd::bulk::compress(&pages, 1).unwrap();
            let checksum = crc32fast::hash(&[name.as_bytes(), &frame].concat()).to_be_bytes();
            site.put(name, [&frame, &piece[piece.len() - 12..piece.len() - 4], &checksum].concat());
        }
        let read = async {
            let lake = Lake::open(site.clone(), &Source { catalog: URL.into(), ..Source::default() }).await?;
            lookup(&lake, 5000).await?;
            Plan::new(lake.catalog(), Request::count(table(&lake, "t", At::Version(100)).await?)).await?.exact_rows();
            lake.catalog().published_activity().await
        };
        failures += usize::from(read.await.is_err());
    }
    assert!((10..120).contains(&failures), "{failures}");
}
