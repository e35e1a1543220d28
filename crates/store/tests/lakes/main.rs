//! The core and the transport together, on lakes that DuckDB wrote, from disk and over real HTTP.

#![cfg(not(target_arch = "wasm32"))]

mod damage;
mod duckdb_files;
mod fixtures;
mod history;
mod hosts;
mod pieces;
mod pruning;
mod writing;

use std::path::PathBuf;
use std::sync::Arc;

use lakeglass_core::{Lake, Result, Source, location};
use lakeglass_host::Server;
use lakeglass_store::{Options, Transport};

fn lakes() -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures/lakes").canonicalize().unwrap()
}

fn file_url(path: &std::path::Path) -> String {
    location::join("file:///", path.to_str().unwrap())
}

fn serve() -> Server {
    Server::start(0, lakeglass_host::folder(lakes())).unwrap()
}

async fn open(folder_url: &str, options: Options) -> Result<(Lake, Transport)> {
    let (transport, source) = (
        Transport::new(options),
        Source { catalog: format!("{folder_url}/catalog.sqlite"), data: None, working_folder: Some("file:///".into()) },
    );
    let lake = Lake::open(Arc::new(transport.clone()), &source).await?;
    let counted = transport.with_own_counters();
    Ok((lake.with_storage(Arc::new(counted.clone())), counted))
}

#[tokio::test]
async fn every_fixture_reads_as_duckdb_read_it_from_disk() {
    fixtures::check_all(&file_url(&lakes()), true).await;
}

#[tokio::test]
async fn every_fixture_reads_as_duckdb_read_it_over_http() {
    fixtures::check_all(serve().url(), true).await;
}

#[tokio::test]
async fn snapshots_are_found_by_time_and_described_in_words() {
    let (lake, _) = open(&file_url(&lakes().join("trips")), Options::default()).await.unwrap();
    let (catalog, at) = (lake.catalog(), |text: &str| text.parse::<lakeglass_core::At>().unwrap());
    let snapshots = catalog.snapshots(0, 100).await.unwrap();
    let words: Vec<_> = snapshots.iter().flat_map(|snapshot| catalog.describe(snapshot)).collect();
    let expected = [
        "Created schema main",
        "Created table trips",
        "Inserted rows into trips",
        "Changed rows in trips",
        "Added column tip to trips",
    ];
    assert_eq!(words, expected);
    assert_eq!(catalog.snapshot(at(&snapshots[2].time_text())).await.unwrap(), snapshots[2]);
    assert_eq!(catalog.snapshot(at("2999-01-01")).await.unwrap().version, 4);
    for missing in ["5", "-1", "1999-01-01T00:00:00+02:00"] {
        let error = catalog.snapshot(at(missing)).await.unwrap_err();
        assert!(error.message.contains("no snapshot") && error.hint.unwrap().contains("from 0"));
    }
}
