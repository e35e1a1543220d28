//! Answers that come from the catalog alone: the lake, its history and its tables.

use futures::future::join_all;
use lakeglass_core::catalog::Entry;
use lakeglass_core::scan::{Plan, Request};
use lakeglass_core::{At, Result, Snapshot, history, location};
use lakeglass_protocol as protocol;

use crate::opening::OpenLake;
use crate::replies::{self, MAX_WINDOW_ROWS};

/// Each count is a pass over the catalog's list of files. The page asks for the rest as they come into view.
const MAX_COUNTED_TABLES: usize = 100;

impl OpenLake {
    pub async fn summary(&self) -> Result<protocol::Lake> {
        let catalog = self.lake.catalog();
        let latest = self.described(catalog.snapshot(At::Latest).await?);
        Ok(protocol::Lake {
            catalog: location::display(&self.source.catalog),
            data: self.lake.data_location(),
            format_version: catalog.format_version().to_owned(),
            fingerprint: self.fingerprint.clone(),
            snapshot_count: latest.position + 1,
            latest,
        })
    }

    pub async fn snapshots(&self, offset: u64, limit: u64) -> Result<Vec<protocol::Snapshot>> {
        let snapshots = self.lake.catalog().snapshots(offset, limit.min(MAX_WINDOW_ROWS)).await?;
        Ok(snapshots.into_iter().map(|snapshot| self.described(snapshot)).collect())
    }

    pub async fn locate(&self, at: &str) -> Result<protocol::Snapshot> {
        Ok(self.described(self.lake.catalog().snapshot(at.parse()?).await?))
    }

    pub fn described(&self, snapshot: Snapshot) -> protocol::Snapshot {
        protocol::Snapshot {
            position: snapshot.position,
            version: snapshot.version,
            time: snapshot.time_text(),
            changes: self.lake.catalog().describe(&snapshot),
            tables: history::changed_tables(self.lake.catalog(), &snapshot).iter().map(ToString::to_string).collect(),
            author: snapshot.author,
            message: snapshot.message,
            extra_info: snapshot.extra_info,
        }
    }

    pub async fn schemas(&self, at: i64) -> Result<Vec<protocol::Schema>> {
        let snapshot = self.lake.catalog().snapshot(At::Version(at)).await?;
        let schemas = self.lake.catalog().schemas(at);
        // Side by side, since each count may wait for a piece of the catalog.
        let entries = schemas.iter().flat_map(|schema| &schema.entries).enumerate();
        let mut tables = join_all(entries.map(|(index, entry)| self.listed(entry, &snapshot, index))).await.into_iter();
        let listed = schemas.into_iter().map(|schema| protocol::Schema {
            tables: tables.by_ref().take(schema.entries.len()).collect(),
            name: schema.name,
        });
        Ok(listed.collect())
    }

    async fn listed(&self, entry: &Entry, snapshot: &Snapshot, index: usize) -> protocol::Table {
        let mut table = protocol::Table {
            id: entry.name.to_string(),
            key: entry.id,
            name: entry.name.name.clone(),
            is_view: entry.view.is_some(),
            comment: entry.comment.clone(),
            columns: Vec::new(),
            rows: None,
            failure: None,
        };
        if !table.is_view {
            table.failure = self.fill(&mut table, entry, snapshot, index).await.err().map(replies::failure);
        }
        table
    }

    async fn fill(&self, listed: &mut protocol::Table, entry: &Entry, snapshot: &Snapshot, index: usize) -> Result<()> {
        let table = self.lake.catalog().table(entry, snapshot)?;
        listed.columns = replies::columns(&table.columns);
        if index < MAX_COUNTED_TABLES {
            listed.rows = Plan::new(self.lake.catalog(), Request::count(table)).await?.exact_rows();
        }
        Ok(())
    }
}
