//! Catalogs that are DuckDB files: what is fetched of them, and files that change or are damaged.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use bytes::Bytes;
use lakeglass_core::catalog::CatalogFile;
use lakeglass_core::scan::Request;
use lakeglass_core::{At, Download, Error, ErrorKind, Lake, Part, Result, Source, Storage};
use lakeglass_host::{Resource, Server};
use lakeglass_store::{Options, Transport};

use crate::fixtures::{scan, scanned, table};
use crate::lakes;

const HEADERS: usize = 3 * 4096;
const BLOCK: usize = 256 << 10;

fn fixture(name: &str) -> Bytes {
    let packed = std::fs::read(lakes().join(format!("../duckdb/{name}.zst"))).unwrap();
    zstd::decode_all(&packed[..]).unwrap().into()
}

/// The cities of the trips, and the transport that fetched the catalog.
async fn cities(host: impl Fn(&str) -> Option<Bytes> + Send + Sync + 'static) -> Result<(String, Transport)> {
    let server = Server::start(0, move |path: &str| host(path).map(Resource::Bytes)).unwrap();
    let source = Source { catalog: format!("{}/m.ducklake", server.url()), ..Source::default() };
    let transport = Transport::new(Options::default());
    let lake = Lake::open(Arc::new(transport.clone()), &source).await?;
    let rows = scanned(&scan(&lake, Request::all(table(&lake, "trips", At::Latest).await?)).await?).await?;
    Ok((rows.into_iter().map(|row| row[1].clone().unwrap()).collect::<Vec<_>>().join(" "), transport))
}

#[tokio::test]
async fn the_padding_is_not_fetched() {
    let file = fixture("trips");
    let size = file.len() as u64;
    let (cities, transport) = cities(move |path| (path == "m.ducklake").then(|| file.clone())).await.unwrap();
    assert_eq!(cities, "Oslo Lima");
    // The start, the log, one range for each of the twelve tables at most, and the headers again.
    assert!(transport.requests() <= 15, "{}", transport.requests());
    assert!(transport.bytes() < size / 3, "{} of {size}", transport.bytes());
}

#[tokio::test]
async fn the_log_beside_a_catalog_is_replayed() {
    let host = |path: &str| Some(fixture(&path.replace("m.ducklake", "trips")));
    assert_eq!(cities(host).await.unwrap().0, "Oslo Lima Pune");
}

/// This host sends no date and no ETag.
#[tokio::test]
async fn a_file_replaced_at_any_request_is_never_mixed() {
    let (mut old, mut new) = (fixture("trips").to_vec(), fixture("trips_later").to_vec());
    let size = old.len().max(new.len());
    old.resize(size, 0);
    new.resize(size, 0);
    let (files, log) = ([old, new].map(Bytes::from), fixture("trips.wal"));
    for turn in 1..14 {
        let (files, log, asked) = (files.clone(), log.clone(), AtomicUsize::new(0));
        // A checkpoint moves the log's commit into the file. Either way the commit must show, and once.
        let host = move |path: &str| match (asked.fetch_add(1, Ordering::SeqCst) >= turn, path) {
            (is_later, "m.ducklake") => Some(files[usize::from(is_later)].clone()),
            (is_later, _) => (!is_later).then(|| log.clone()),
        };
        assert_eq!(cities(host).await.unwrap().0, "Oslo Lima Pune", "replaced at request {turn}");
    }
}

/// A file and its log, which are given out as a host would.
struct InMemory {
    file: Bytes,
    log: Bytes,
    whole_downloads: Mutex<usize>,
}

#[async_trait]
impl Storage for InMemory {
    fn locate(
        &self,
        _: &str,
        _: Option<u64>,
    ) -> Result<(Arc<dyn object_store::ObjectStore>, object_store::path::Path)> {
        Err(Error::invalid("there are no data files"))
    }

    async fn download(&self, url: &str, part: Part) -> Result<Download> {
        let size = self.file.len() as u64;
        let bytes = match part {
            _ if url.ends_with(".wal") => self.log.clone(),
            Part::Range { range, .. } => self.file.slice(range.start as usize..range.end as usize),
            Part::Start(is_enough) if is_enough(&self.file, size) => {
                self.file.slice(..self.file.len().min(HEADERS + BLOCK))
            }
            _ => {
                *self.whole_downloads.lock().unwrap() += 1;
                self.file.clone()
            }
        };
        Ok(Download { bytes, size, validator: None })
    }
}

async fn read(file: impl Into<Bytes>, log: impl Into<Bytes>) -> Result<Bytes> {
    let storage = Arc::new(InMemory { file: file.into(), log: log.into(), whole_downloads: Mutex::new(0) });
    let outcome = CatalogFile::download(&(storage.clone() as _), "http://host/m").await;
    assert!(*storage.whole_downloads.lock().unwrap() <= 3);
    outcome
}

#[tokio::test]
async fn only_a_commit_counts_as_a_newer_catalog() {
    let host =
        |log| -> Arc<dyn Storage> { Arc::new(InMemory { file: fixture("trips"), log, whole_downloads: 0.into() }) };
    let (before, after, url) = (host(Bytes::new()), host(fixture("trips.wal")), "http://host/m");
    for (own, other) in [(&before, &after), (&after, &before)] {
        let opened = CatalogFile::open(own, url).await.unwrap();
        assert!(!opened.is_replaced(own, url).await.unwrap() && opened.is_replaced(other, url).await.unwrap());
    }
}

/// Where the bytes are that are not padding.
fn used(file: &[u8]) -> Vec<usize> {
    (0..file.len()).filter(|at| file[*at] != 0).collect()
}

/// LAKEGLASS_DAMAGE_ROUNDS asks for more.
fn rounds() -> usize {
    std::env::var("LAKEGLASS_DAMAGE_ROUNDS").map_or(40, |rounds| rounds.parse().unwrap())
}

#[tokio::test]
async fn a_cut_or_a_flipped_bit_gives_an_error_or_the_same_tables() {
    let (file, log, mut rng) = (fixture("trips"), fixture("trips.wal"), fastrand::Rng::with_seed(1));
    let (right, places, mut errors) = (read(file.clone(), log.clone()).await.unwrap(), used(&file), 0);
    for round in 0..rounds() {
        let (mut file, mut log) = (file.to_vec(), log.to_vec());
        let (in_file, in_log, bit) = (places[rng.usize(12..places.len())], rng.usize(64..log.len()), 1 << rng.u8(..8));
        match round % 4 {
            0 => file[in_file] ^= bit,
            1 => file.truncate(in_file),
            2 => log[in_log] ^= bit,
            _ => log.truncate(in_log),
        }
        match read(file, log).await {
            Ok(tables) => assert!(tables == right, "round {round}"),
            Err(_) => errors += 1,
        }
    }
    assert!(errors > rounds() * 3 / 4);
}

/// Changes one byte and mends the checksum of the block or the header that it is in.
fn forge(file: &mut [u8], at: usize, byte: u8) {
    let start = if at < HEADERS { at / 4096 * 4096 } else { at - (at - HEADERS) % BLOCK };
    forge_under(file, start, at, byte);
}

/// Whole words count towards a checksum each by itself.
fn forge_under(file: &mut [u8], checksum: usize, at: usize, byte: u8) {
    let word = |file: &[u8], at: usize| u64::from_le_bytes(*file[at - (at - checksum) % 8..].first_chunk().unwrap());
    let share = |file: &[u8]| word(file, at).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let before = share(file);
    file[at] = byte;
    let sum = word(file, checksum) ^ before ^ share(file);
    file[checksum..checksum + 8].copy_from_slice(&sum.to_le_bytes());
}

/// The checksum of each entry in a log, with the whole words that it covers.
fn log_entries(log: &[u8]) -> Vec<(usize, std::ops::Range<usize>)> {
    let (mut at, mut entries) = (log.windows(2).position(|end| end == [255, 255]).unwrap() + 2, Vec::new());
    while let Some(size) = log[at..].first_chunk().map(|size| u64::from_le_bytes(*size) as usize) {
        entries.extend((size >= 8).then_some((at + 8, at + 16..at + 16 + size / 8 * 8)));
        at += 16 + size;
    }
    entries
}

#[tokio::test]
async fn damage_under_a_good_checksum_never_panics_or_hangs() {
    let mut rng = fastrand::Rng::with_seed(2);
    for name in ["newest", "oldest"] {
        let (file, log) = (fixture(name), fixture(&format!("{name}.wal")));
        let (right, places, entries) = (read(file.clone(), log.clone()).await.unwrap(), used(&file), log_entries(&log));
        let (mut errors, mut changes) = (0, 0);
        for round in 0..rounds() {
            let (mut file, mut log) = (file.to_vec(), log.to_vec());
            for _ in 0..rng.usize(1..12) {
                let byte = [0, 1, 127, 255, rng.u8(..)][rng.usize(..5)];
                let (checksum, words) = entries[rng.usize(..entries.len())].clone();
                match round % 4 {
                    0 => forge_under(&mut log, checksum, rng.usize(words), byte),
                    _ => forge(&mut file, places[rng.usize(12..places.len())], byte),
                }
            }
            match read(file, log).await {
                Ok(tables) => changes += usize::from(tables != right),
                Err(error) => errors += usize::from(!error.message.contains("checksum")),
            }
        }
        assert!(errors > 5 && changes > 0, "{name}: {errors} errors and {changes} changes");
    }
}

#[tokio::test]
async fn an_unknown_version_and_encryption_are_refused_by_name() {
    for (at, byte, name) in [(12, 70, "storage version 70"), (12, 51, "storage version 51"), (20, 1, "encryption")] {
        let mut file = fixture("trips").to_vec();
        forge(&mut file, at, byte);
        let error = read(file, Bytes::new()).await.unwrap_err();
        assert_eq!(error.kind, ErrorKind::Unsupported);
        assert!(
            error.message.contains(name) && error.hint.unwrap().contains("COPY FROM DATABASE"),
            "{}",
            error.message
        );
    }
}
