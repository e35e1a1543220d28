//! A table of the lake, read by the core's scan.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::Arc;

use async_trait::async_trait;
use datafusion::common::stats::Precision;
use datafusion::logical_expr::Expr;
use lakeglass_core::prune::Predicate;
use lakeglass_core::scan::{Plan, Request, Rows, Scan, address_column, virtual_columns};
use lakeglass_core::{Column, Result, Table};

use super::{Opened, Source, decode, pushdown};
use crate::session::Context;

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
        // An update needs every column, but often of few rows.
        let tests_first = self.has_addresses
            && columns.len() > request.predicate.conditions().len() + 3
            && request.predicate.is_quick();
        let scan = Scan::with_choice(&context.lake, Plan::new(context.lake.catalog(), request).await?, tests_first);
        context.note_scan(&scan);
        let rows = match scan.plan().exact_rows().map(usize::try_from) {
            Some(Ok(rows)) => Precision::Exact(rows),
            _ => Precision::Inexact(scan.plan().most_rows().try_into().unwrap_or(usize::MAX)),
        };
        let (description, threads) = (describe(scan.plan()), context.options.threads);
        let start = move || decode(scan.pieces(), threads);
        Ok(Opened { description, rows, start: Box::new(start) })
    }
}

fn describe(plan: &Plan) -> String {
    let Request { table, columns, predicate, .. } = &plan.request;
    let columns = columns.iter().map(|column| column.name.as_str()).collect::<Vec<_>>().join(", ");
    let mut text = format!(
        "{} at version {}, columns [{columns}], {} files",
        table.name,
        table.version,
        plan.files.len() as u64 + plan.counted.files
    );
    let mut reasons = BTreeMap::<_, u64>::new();
    for file in &plan.skipped {
        *reasons.entry(&file.reason).or_default() += 1;
    }
    for group in &plan.skipped_groups {
        let count = reasons.entry(&group.reason).or_default();
        *count = count.saturating_add(group.files);
    }
    for (reason, count) in reasons {
        write!(text, "; {count} skipped, each because {}", reason.explain(predicate)).ok();
    }
    text
}
