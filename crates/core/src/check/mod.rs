//! Looks for what would give any reader of a lake an error or a wrong answer, at any snapshot.

mod contents;
mod invariants;
mod totals;

use std::collections::BTreeMap;

use futures::StreamExt;

use crate::catalog::Table;
use crate::{At, Lake, Result};

/// A lake that is damaged throughout has this many findings, and no more.
const MAX_FINDINGS: usize = 1000;
const FILES_AT_ONCE: usize = 8;

#[derive(Debug, PartialEq)]
pub struct Finding {
    /// The catalog, or a table.
    pub subject: String,
    pub problem: String,
}

#[derive(Debug, Default)]
pub struct Report {
    pub findings: Vec<Finding>,
    pub snapshots: u64,
    pub tables: u64,
    pub files: u64,
}

impl Report {
    fn add(&mut self, subject: impl ToString, outcome: Result<Vec<String>>) {
        let problems = outcome.unwrap_or_else(|error| vec![summary(&error)]);
        let room = MAX_FINDINGS.saturating_sub(self.findings.len());
        self.findings
            .extend(problems.into_iter().take(room).map(|problem| Finding { subject: subject.to_string(), problem }));
    }
}

/// A file that is not found has a line for each place where it was sought, the likeliest first.
fn summary(error: &crate::Error) -> String {
    let mut lines = error.message.lines().map(str::trim);
    let first = lines.next().unwrap_or_default();
    lines.next().filter(|_| error.kind == crate::ErrorKind::DataNotFound).unwrap_or(first).to_owned()
}

/// With `reads_rows`, every value is read and held against the statistics, and without, only footers and deletes.
/// `progress` hears of each data file that is done.
pub async fn check(lake: &Lake, reads_rows: bool, progress: &dyn Fn(&Report)) -> Result<Report> {
    let catalog = lake.catalog();
    let mut report = Report { snapshots: catalog.snapshot_count().await?, ..Report::default() };
    report.add("catalog", catalog.database().damage().await);
    let latest = catalog.snapshot(At::Latest).await?;
    report.add("catalog", invariants::check(catalog, &latest).await);
    for table in catalog.tables_ever() {
        report.tables += 1;
        match table {
            Ok(table) => {
                let table = Table { version: latest.version, next_file_id: latest.next_file_id, ..table };
                let before = report.findings.len();
                let outcome = check_table(lake, &table, reads_rows, &mut report, progress).await;
                report.add(&table.name, outcome.map(|()| Vec::new()));
                // This relies on the files, and would only tell of the same damage again.
                if let Some(entry) = catalog.entry(table.id, latest.version).filter(|_| report.findings.len() == before)
                {
                    let live = async { totals::check(lake, catalog.table(&entry, &latest)?, reads_rows).await };
                    report.add(&table.name, live.await);
                }
            }
            Err(error) => report.add("catalog", Err(error)),
        }
    }
    Ok(report)
}

async fn check_table(
    lake: &Lake,
    table: &Table,
    reads_rows: bool,
    report: &mut Report,
    progress: &dyn Fn(&Report),
) -> Result<()> {
    let catalog = lake.catalog();
    for store in catalog.stores(table).await? {
        if let Some(row) = catalog.stored_rows(table, &store, &[], &|_, _| "1 = 1".into()).await?.first() {
            let columns = catalog
                .columns_at(table, catalog.layout_version(table, &store).await?.unwrap_or(row.lifetime.begin))?;
            catalog.stored_rows(table, &store, &columns, &|_, _| "1 = 1".into()).await?;
        }
    }
    let files = catalog.files_ever(table).await?;
    let mut claims = BTreeMap::new();
    for id in catalog.column_ids(table).into_iter().filter(|_| reads_rows) {
        claims.insert(id, catalog.statistics(table, id, None).await?);
    }
    let partitions = catalog
        .partition_values(table, &files.iter().filter_map(|file| Some((file.id, file.partition_id?))).collect(), None)
        .await?;
    let inspector = contents::Inspector { lake, table, claims, partitions, reads_rows };
    let mut outcomes = futures::stream::iter(files).map(|file| inspector.check(file)).buffered(FILES_AT_ONCE);
    while let Some(outcome) = outcomes.next().await {
        report.files += 1;
        report.add(&table.name, outcome);
        progress(report);
    }
    Ok(())
}
