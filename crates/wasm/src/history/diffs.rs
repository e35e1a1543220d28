//! A diff as a summary, and as rows for the grid with old and new values side by side.

use std::rc::Rc;

use futures::lock::Mutex;
use lakeglass_core::catalog::Name;
use lakeglass_core::diff::{Change, Diff, DiffRow};
use lakeglass_core::{At, Column, Error, Result, Type};
use lakeglass_protocol::history::{Comparison, DiffSummary, mark};
use lakeglass_protocol::{Page, Work};
use lakeglass_store::Transport;

use super::texts;
use crate::opening::OpenLake;
use crate::pace::breathe;
use crate::replies::{self, MAX_WINDOW_ROWS};

/// The last one. It is locked while it is made, so that its summary and its rows share the work.
#[derive(Default)]
pub struct Diffs(Mutex<Option<(Comparison, Rc<OpenDiff>)>>);

pub struct OpenDiff {
    pub diff: Diff,
    from: i64,
    /// What the grid's columns show, after the kind of change: one of the diff's columns, and one side or either.
    shown: Vec<(usize, Option<usize>)>,
    transport: Transport,
}

impl OpenLake {
    pub async fn diff_summary(&self, comparison: &Comparison) -> Result<DiffSummary> {
        let OpenDiff { diff, from, .. } = &*self.diff(comparison).await?;
        let changed = diff.columns.iter().filter(|column| column.changed_rows > 0);
        Ok(DiffSummary {
            from: *from,
            counts: Change::ALL.map(|change| diff.count(change)).into(),
            columns: changed.map(|column| (column.name().into(), column.changed_rows)).collect(),
            schema_changes: diff.schema_changes.clone(),
            is_replaced: diff.is_replaced,
        })
    }

    pub async fn diff_rows(&self, comparison: &Comparison, offset: u64, limit: u64) -> Result<Page> {
        let open = self.diff(comparison).await?;
        let rows = open.diff.rows(offset, limit.min(MAX_WINDOW_ROWS)).await?;
        let files = open.diff.files();
        let mut columns = replies::columns(&open.columns());
        columns[0].type_name.clear();
        Ok(Page {
            columns,
            offset,
            rows: rows.into_iter().map(|row| open.row(row)).collect(),
            known_rows: open.diff.total(),
            complete: true,
            work: Work { files_planned: files, files_read: files, ..replies::work([], &open.transport) },
            data: self.lake.data_location(),
        })
    }

    pub async fn diff(&self, comparison: &Comparison) -> Result<Rc<OpenDiff>> {
        let mut last = self.history.diffs.0.lock().await;
        if let Some((_, open)) = last.as_ref().filter(|(kept, _)| kept == comparison) {
            return Ok(open.clone());
        }
        *last = None;
        let ((lake, transport), catalog) = (self.metered(), self.lake.catalog());
        let to = catalog.snapshot(At::Version(comparison.to)).await?;
        let from = match &comparison.from {
            Some(from) => catalog.snapshot(from.parse()?).await?,
            None if to.position == 0 && to.version > 0 => {
                let message =
                    format!("What version {} changed is not known: every snapshot before it has expired", to.version);
                return Err(Error::invalid(message).hint("Pick a later snapshot."));
            }
            None => catalog.snapshots(to.position.saturating_sub(1), 1).await?.pop().unwrap_or_else(|| to.clone()),
        };
        let diff = Diff::new(&lake, &Name::parse(&comparison.table)?, [&from, &to], &comparison.keys, &breathe).await?;
        let open =
            Rc::new(OpenDiff { shown: arrangement(&diff, &comparison.keys), diff, from: from.version, transport });
        Ok(last.insert((comparison.clone(), open)).1.clone())
    }
}

/// Keys come first and changed columns next, so that the changes are in view without scrolling.
fn arrangement(diff: &Diff, keys: &[String]) -> Vec<(usize, Option<usize>)> {
    let mut ranks = [Vec::new(), Vec::new(), Vec::new()];
    for (at, column) in diff.columns.iter().enumerate() {
        if column.changed_rows > 0 {
            ranks[1].extend((0..2).filter(|side| column.sides[*side].is_some()).map(|side| (at, Some(side))));
        } else {
            let is_key = keys.iter().any(|key| key.eq_ignore_ascii_case(column.name()));
            ranks[if is_key { 0 } else { 2 }].push((at, None));
        }
    }
    ranks.concat()
}

impl OpenDiff {
    fn has_table_at_end(&self) -> bool {
        self.diff.columns.iter().any(|column| column.sides[1].is_some())
    }

    fn columns(&self) -> Vec<Column> {
        let has_table = self.has_table_at_end();
        let column = |(at, side): &(usize, Option<usize>)| {
            let both = &self.diff.columns[*at];
            let own = side.and_then(|side| both.sides[side].as_ref()).unwrap_or(both.column());
            let name = match side.or((has_table && both.sides[1].is_none()).then_some(0)) {
                Some(side) => format!("{} {}", ["old", "new"][side], own.name),
                None => own.name.clone(),
            };
            Column { name, ..own.clone() }
        };
        [Column::new("change", Type::Varchar)].into_iter().chain(self.shown.iter().map(column)).collect()
    }

    fn row(&self, DiffRow { change, row_id, cells }: DiffRow) -> Vec<Option<String>> {
        let values: Vec<_> = cells
            .into_iter()
            .zip(&self.diff.columns)
            .map(|(cell, column)| (cell.differs, texts(column, cell)))
            .collect();
        let whole = [b' ', mark::OLD, mark::NEW][change as usize];
        let (mut row, mut marks) = (vec![Some(change.name().to_owned())], String::from(char::from(whole)));
        for (at, side) in &self.shown {
            let (differs, sides) = &values[*at];
            let side = side.unwrap_or(usize::from(sides[1].is_some()));
            marks.push(char::from(match &sides[side] {
                None => mark::VOID,
                Some(_) if *differs => [mark::OLD, mark::NEW][side],
                Some(_) => whole,
            }));
            row.push(sides[side].clone().unwrap_or(Some(String::new())));
        }
        let is_of_another_table = change == Change::Removed && (self.diff.is_replaced || !self.has_table_at_end());
        row.extend([Some(marks), (!is_of_another_table).then(|| row_id.to_string())]);
        row
    }
}
