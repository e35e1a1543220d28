//! Holds row histories and the catalog's counts against the diffs and the scans of every fixture lake.

use std::collections::BTreeMap;

use lakeglass_core::diff::{Change, Diff};
use lakeglass_core::history::{Lane, RowHistory, lanes};
use lakeglass_core::scan::{Request, Rows};
use lakeglass_core::{Lake, Snapshot, Table};
use lakeglass_store::Options;

use crate::fixtures::scan;
use crate::{file_url, lakes, open};

/// Of each table, those with the most versions.
const FOLLOWED_ROWS: usize = 4;

/// The table at each snapshot that has it.
fn life(lake: &Lake, snapshots: &[Snapshot], id: i64) -> Vec<Option<Table>> {
    let at = |snapshot: &Snapshot| {
        let mut entries = lake.catalog().schemas(snapshot.version).into_iter().flat_map(|schema| schema.entries);
        lake.catalog().table(&entries.find(|entry| entry.id == id)?, snapshot).ok()
    };
    snapshots.iter().map(at).collect()
}

async fn check_counts(lake: &Lake, life: &[Option<Table>], lane: &Lane, name: &str) -> usize {
    let mut checks = 0;
    for step in lane.steps.iter().filter(|step| !step.is_maintenance) {
        let Some(table) = &life[step.position as usize] else { continue };
        let since = table.version;
        for (counted, rows) in [(step.added, Rows::Inserted { since }), (step.removed, Rows::Deleted { since })] {
            let Some(counted) = counted else { continue };
            let scan = scan(lake, Request { rows, ..Request::count(table.clone()) }).await.unwrap();
            assert_eq!(counted, scan.count().await.unwrap(), "{name}: {} {rows:?}", lane.name);
            checks += usize::from(counted > 0);
        }
    }
    checks
}

async fn check_rows(lake: &Lake, snapshots: &[Snapshot], life: &[Option<Table>], name: &str) -> usize {
    let mut stories = BTreeMap::<i64, Vec<(Change, i64)>>::new();
    for (pair, tables) in snapshots.windows(2).zip(life.windows(2)) {
        let Some(table) = tables[1].as_ref().or(tables[0].as_ref()) else { continue };
        let diff = Diff::new(lake, &table.name, [&pair[0], &pair[1]], &[], &async || {}).await.unwrap();
        if diff.is_replaced || life[0].is_some() {
            return 0;
        }
        for row in diff.rows(0, diff.total()).await.unwrap() {
            stories.entry(row.row_id).or_default().push((row.change, pair[1].version));
        }
    }
    let Some(table) = life.iter().flatten().next() else { return 0 };
    let mut stories: Vec<_> = stories.into_iter().collect();
    stories.sort_by_key(|(_, story)| std::cmp::Reverse((story.len(), story[story.len() - 1].1)));
    stories.dedup_by(|a, b| a.1 == b.1);
    stories.truncate(FOLLOWED_ROWS);
    for (id, story) in &stories {
        let versions = RowHistory::new(lake, snapshots, table, *id).await.unwrap().versions;
        let found: Vec<_> = versions.iter().map(|own| (own.change, own.snapshot.version)).collect();
        assert_eq!(found, *story, "{name}: row {id} of {}", table.name);
    }
    stories.len()
}

#[tokio::test]
async fn histories_agree_with_diffs_and_counts_with_scans() {
    let names: Vec<String> = serde_json::from_slice(&std::fs::read(lakes().join("index.json")).unwrap()).unwrap();
    let (mut counts, mut rows) = (0, 0);
    for name in names.iter().filter(|name| *name != "encrypted") {
        let (lake, _) = open(&file_url(&lakes().join(name)), Options::default()).await.unwrap();
        let snapshots = lake.catalog().snapshots(0, u64::MAX).await.unwrap();
        for lane in lanes(lake.catalog(), &snapshots, &async || {}).await {
            let life = life(&lake, &snapshots, lane.table_id);
            counts += check_counts(&lake, &life, &lane, name).await;
            rows += check_rows(&lake, &snapshots, &life, name).await;
        }
    }
    assert!(counts > 100 && rows > 100, "{counts} counts and {rows} rows");
}
