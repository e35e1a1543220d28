//! A table of the lake, read by the core's scan.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::Arc;

use async_trait::async_trait;
use datafusion::common::stats::Precision;
use datafusion::logical_expr::Expr;
use futures::future::try_join;
use futures::{StreamExt, TryStreamExt, stream};
use lakeglass_core::prune::Predicate;
use lakeglass_core::scan::{Plan, Request, Rows, Scan, address_column, virtual_columns};
use lakeglass_core::{Column, Result, Table};

use super::{Extent, Hints, Opened, Pieces, Sample, Source, pushdown};
use crate::session::Context;

const SAMPLE_ROWS: u64 = 2048;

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

    fn request(&self, columns: &[usize], filters: &[Expr]) -> Request {
        let (all, table) = (self.columns(), self.table.clone());
        let parts = filters.iter().filter_map(|filter| pushdown::predicate(filter, &table.columns)).collect();
        let columns = columns.iter().map(|at| all[*at].clone()).collect();
        Request { table, columns, rows: self.rows, predicate: Predicate::And(parts), limit: None }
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

    fn skips_rows(&self) -> bool {
        true
    }

    async fn open(
        &self,
        context: &Arc<Context>,
        columns: &[usize],
        filters: &[Expr],
        limit: Option<usize>,
    ) -> Result<Opened> {
        let request = Request { limit: limit.map(|limit| limit as u64), ..self.request(columns, filters) };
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
        let (description, context) = (describe(scan.plan()), context.clone());
        let start = move |hints| stream::once(pieces(scan.clone(), hints, context.clone())).try_flatten().boxed();
        Ok(Opened { description, rows, start: Box::new(start) })
    }

    async fn extent(&self, context: &Arc<Context>) -> Result<Extent> {
        let catalog = context.lake.catalog();
        let (plan, bounds) =
            try_join(Plan::new(catalog, self.request(&[], &[])), catalog.rough_bounds(&self.table)).await?;
        Ok(Extent { rows: plan.most_rows(), bounds })
    }

    /// The first rows of the first file that the filters leave, which the query will need too.
    async fn sample(&self, context: &Arc<Context>, columns: &[usize], filters: &[Expr]) -> Result<Option<Sample>> {
        let mut plan = Plan::new(context.lake.catalog(), self.request(columns, filters)).await?;
        let among = plan.most_rows();
        plan.files.truncate(1);
        (plan.request.predicate, plan.request.limit) = (Predicate::ALWAYS, Some(SAMPLE_ROWS));
        let (scan, pages) = (Scan::new(&context.lake, plan), context.options.pages.clone());
        let rows = scan.narrowed(Predicate::ALWAYS, Some(pages)).await?.batches().try_next().await?;
        Ok(rows.map(|rows| Sample { rows, among }))
    }
}

async fn pieces(scan: Arc<Scan>, hints: Hints, context: Arc<Context>) -> Result<Pieces> {
    let Request { table, columns, .. } = &scan.plan().request;
    let tests = hints.tests.into_iter().filter(|(at, _)| table.columns.contains(&columns[*at]));
    let predicate = Predicate::And(tests.map(|(at, test)| Predicate::on(&columns[at], test)).collect());
    let keeps_pages = context.options.keeps_pages || context.scans_of(table) > 1;
    let narrower = scan.narrowed(predicate, keeps_pages.then(|| context.options.pages.clone())).await?;
    context.replace_scan(&scan, &narrower);
    Ok(narrower.sifted_pieces(hints.sieves.into()))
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
