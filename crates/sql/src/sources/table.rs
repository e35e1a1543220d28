//! A table of the lake, read by the core's scan.

use std::collections::{BTreeMap, VecDeque};
use std::fmt::Write;
use std::sync::Arc;
use std::task::Poll;

use async_trait::async_trait;
use datafusion::common::runtime::SpawnedTask;
use datafusion::common::stats::Precision;
use datafusion::logical_expr::Expr;
use futures::{SinkExt, StreamExt};
use lakeglass_core::prune::Predicate;
use lakeglass_core::scan::{Piece, Plan, Request, Rows, Scan, address_column, virtual_columns};
use lakeglass_core::{Column, Result, Table};

use super::{Batches, Opened, Source, pushdown};
use crate::session::Context;

/// How many batches of one row group may wait for the query: enough for a usual group to be decoded in one go.
const BATCHES_AHEAD: usize = 16;

pub(crate) struct LakeTable {
    pub table: Table,
    pub rows: Rows,
    /// Whether it also says where each row is kept, for a statement that deletes rows.
    pub has_addresses: bool,
}

impl LakeTable {
    pub fn new(table: Table, rows: Rows) -> Self {
        Self { table, rows, has_addresses: false }
    }
}

#[async_trait]
impl Source for LakeTable {
    fn columns(&self) -> Vec<Column> {
        [&self.table.columns[..], &virtual_columns(), self.has_addresses.then(address_column).as_slice()].concat()
    }

    fn prunes_by(&self, filter: &Expr) -> bool {
        pushdown::predicate(filter, &self.table.columns).is_some()
    }

    async fn open(
        &self,
        context: &Arc<Context>,
        columns: &[usize],
        filters: &[Expr],
        limit: Option<usize>,
    ) -> Result<Opened> {
        let all = self.columns();
        let request = Request {
            table: self.table.clone(),
            columns: columns.iter().map(|at| all[*at].clone()).collect(),
            rows: self.rows,
            predicate: Predicate::And(
                filters.iter().filter_map(|filter| pushdown::predicate(filter, &self.table.columns)).collect(),
            ),
            limit: limit.map(|limit| limit as u64),
        };
        let scan = Scan::new(&context.lake, Plan::new(context.lake.catalog(), request).await?);
        context.note_scan(&scan);
        let rows = match scan.plan().exact_rows().map(usize::try_from) {
            Some(Ok(rows)) => Precision::Exact(rows),
            _ => Precision::Inexact(scan.plan().most_rows().try_into().unwrap_or(usize::MAX)),
        };
        let (description, threads) = (describe(scan.plan()), context.options.threads);
        let start = move || if threads > 1 { decode_in_parallel(&scan, threads) } else { scan.batches() };
        Ok(Opened { description, rows, start: Box::new(start) })
    }
}

/// Decodes several row groups at once, and yields their batches in order.
fn decode_in_parallel(scan: &Arc<Scan>, threads: usize) -> Batches {
    let begin = |piece: Piece| {
        let (mut sender, receiver) = futures::channel::mpsc::channel(BATCHES_AHEAD);
        let task = SpawnedTask::spawn_blocking(move || {
            futures::executor::block_on(sender.send_all(&mut futures::stream::iter(piece.map(Ok)))).ok();
        });
        // A decoder that died must not pass for one that finished.
        let ending = futures::stream::once(task.join()).filter_map(async |joined| joined.err());
        receiver.chain(ending.map(|_| Err(lakeglass_core::Error::damaged("A data file could not be decoded")))).boxed()
    };
    let (mut pieces, mut started) = (scan.pieces().fuse(), VecDeque::<Batches>::new());
    let batches = futures::stream::poll_fn(move |waker| {
        loop {
            while started.len() < threads
                && let Poll::Ready(Some(piece)) = pieces.poll_next_unpin(waker)
            {
                started.push_back(piece.map_or_else(|error| futures::stream::iter([Err(error)]).boxed(), begin));
            }
            match started.front_mut().map(|oldest| oldest.poll_next_unpin(waker)) {
                Some(Poll::Ready(None)) => drop(started.pop_front()),
                Some(polled) => return polled,
                None if pieces.is_done() => return Poll::Ready(None),
                None => return Poll::Pending,
            }
        }
    });
    batches.boxed()
}

fn describe(plan: &Plan) -> String {
    let Request { table, columns, predicate, .. } = &plan.request;
    let columns = columns.iter().map(|column| column.name.as_str()).collect::<Vec<_>>().join(", ");
    let mut text =
        format!("{} at version {}, columns [{columns}], {} files", table.name, table.version, plan.files.len());
    let mut reasons = BTreeMap::<_, usize>::new();
    for file in &plan.skipped {
        *reasons.entry(&file.reason).or_default() += 1;
    }
    for (reason, count) in reasons {
        write!(text, "; {count} skipped, each because {}", reason.explain(predicate)).ok();
    }
    text
}
