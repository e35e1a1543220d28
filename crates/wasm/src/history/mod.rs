//! Answers about what changed: diffs, the versions of a row, and the history as a whole.

mod diffs;

use std::rc::Rc;

use futures::lock::Mutex;
use lakeglass_core::catalog::Name;
use lakeglass_core::diff::{Change, DiffCell, DiffColumn};
use lakeglass_core::history::{self, RowHistory, RowVersion};
use lakeglass_core::scan::{Pager, Plan, Request, Scan, virtual_columns};
use lakeglass_core::{At, Error, Result, Snapshot, Value};
use lakeglass_protocol::View;
use lakeglass_protocol::history as protocol;

use crate::opening::OpenLake;
use crate::pace::breathe;
use crate::replies;

const SNAPSHOTS_AT_ONCE: u64 = 4000;

#[derive(Default)]
pub struct History {
    diffs: diffs::Diffs,
    /// All of them, once something has needed that.
    snapshots: Mutex<Option<Rc<Vec<Snapshot>>>>,
}

impl OpenLake {
    async fn all_snapshots(&self) -> Result<Rc<Vec<Snapshot>>> {
        let mut held = self.history.snapshots.lock().await;
        if let Some(all) = &*held {
            return Ok(all.clone());
        }
        let (catalog, mut all) = (self.lake.catalog(), Vec::new());
        for position in (0..catalog.snapshot_count().await?).step_by(SNAPSHOTS_AT_ONCE as usize) {
            all.extend(catalog.snapshots(position, SNAPSHOTS_AT_ONCE).await?);
            breathe().await;
        }
        Ok(held.insert(Rc::new(all)).clone())
    }

    pub async fn activity(&self) -> Result<protocol::Activity> {
        match self.lake.catalog().published_activity().await? {
            Some(activity) => Ok(activity),
            None => Ok(history::activity(self.lake.catalog(), &self.all_snapshots().await?, &breathe).await),
        }
    }

    pub async fn search(&self, text: &str, limit: u64) -> Result<Vec<lakeglass_protocol::Snapshot>> {
        let (snapshots, text) = (self.all_snapshots().await?, text.to_lowercase());
        let matches = snapshots.iter().rev().filter(|snapshot| {
            snapshot.author.iter().chain(&snapshot.message).any(|words| words.to_lowercase().contains(&text))
        });
        let limit = limit.min(replies::MAX_WINDOW_ROWS) as usize;
        Ok(matches.take(limit).map(|snapshot| self.described(snapshot.clone())).collect())
    }

    /// Reads the view anew, since only this needs ids, and a file need not have any.
    pub async fn row_id(&self, view: &View, offset: u64) -> Result<String> {
        let (table, predicate) = self.resolve(view).await?;
        let [_, row_id] = virtual_columns();
        let tested = predicate.conditions().into_iter().map(|condition| condition.path[0].clone());
        let (columns, limit) = ([row_id].into_iter().chain(tested).collect(), Some(offset.saturating_add(1)));
        let request = Request { columns, predicate, limit, ..Request::all(table) };
        let pager = Pager::new(Scan::new(&self.lake, Plan::new(self.lake.catalog(), request).await?))?;
        while !pager.progress().1 && pager.progress().0 <= offset {
            pager.advance().await?;
            breathe().await;
        }
        let batch = pager.rows(offset, 1).await?.into_iter().find(|batch| batch.num_rows() > 0);
        let id = batch.and_then(|batch| Value::of_array(batch.column(0), 0).as_i64());
        id.map(|id| id.to_string()).ok_or_else(|| Error::invalid("There is no such row."))
    }

    pub async fn row_history(&self, table: &str, at: i64, row_id: &str) -> Result<protocol::RowHistory> {
        let catalog = self.lake.catalog();
        let row_id = row_id.parse().map_err(|_| Error::invalid(format!("'{row_id}' is not a row's id")))?;
        let table =
            catalog.table(&catalog.find(&Name::parse(table)?, at)?, &catalog.snapshot(At::Version(at)).await?)?;
        let history = RowHistory::new(&self.lake, &self.all_snapshots().await?, &table, row_id).await?;
        let version = |version: RowVersion| protocol::RowVersion {
            change: version.change.name().into(),
            snapshot: self.described(version.snapshot),
            table: version.table.to_string(),
            is_exact: version.is_exact,
            cells: version
                .cells
                .into_iter()
                .filter_map(|(column, cell)| shown(version.change, &column, cell))
                .collect(),
        };
        Ok(protocol::RowHistory {
            versions: history.versions.into_iter().rev().map(version).collect(),
            is_cut: history.is_cut,
        })
    }
}

fn shown(change: Change, column: &DiffColumn, cell: DiffCell) -> Option<(String, Vec<Option<String>>)> {
    // A row that is older than a column has had that column's default.
    let before = || column.column().initial_value().ok().map(|value| replies::cell(value, &column.column().ty));
    let (differs, has_row) = (cell.differs, change != Change::Removed);
    let values = match texts(column, cell) {
        [old, Some(new)] if differs => vec![old.or_else(before)?, new],
        [old, new] => vec![if has_row { new } else { old }?],
    };
    Some((column.name().into(), values))
}

/// A cell's old and new values as the page shows them, where it has them.
fn texts(column: &DiffColumn, cell: DiffCell) -> [Option<Option<String>>; 2] {
    [(cell.old, 0), (cell.new, 1)].map(|(value, side)| Some(replies::cell(value?, &column.sides[side].as_ref()?.ty)))
}
