//! Guesses how much of each table passes its filter: by the table's bounds for a range, and else by a sample.

use std::collections::HashMap;

use datafusion::arrow::array::{AsArray, RecordBatch};
use datafusion::common::tree_node::{TreeNode, TreeNodeRecursion};
use datafusion::common::{Column, DFSchema};
use datafusion::datasource::source_as_provider;
use datafusion::error::Result;
use datafusion::logical_expr::execution_props::ExecutionProps;
use datafusion::logical_expr::utils::split_conjunction;
use datafusion::logical_expr::{BinaryExpr, Expr, LogicalPlan, Operator, TableScan};
use datafusion::physical_expr::create_physical_expr;
use lakeglass_core::Value;

use super::sizes::{Size, Sizes, UNKNOWN_SHARE};
use crate::sources::Provider;
use crate::typed::{balanced, value_of};

pub(super) async fn measured(plan: &LogicalPlan) -> Result<Sizes> {
    let mut scans = Vec::new();
    plan.apply_with_subqueries(|step| {
        match step {
            LogicalPlan::Filter(filter) if let LogicalPlan::TableScan(scan) = &*filter.input => {
                scans.push((scan.clone(), split_conjunction(&filter.predicate).into_iter().cloned().collect()));
            }
            LogicalPlan::TableScan(scan) if scans.last().is_none_or(|last| last.0.table_name != scan.table_name) => {
                scans.push((scan.clone(), Vec::new()));
            }
            _ => {}
        }
        Ok(TreeNodeRecursion::Continue)
    })?;
    let mut sizes = Sizes::default();
    for table in futures::future::join_all(scans.into_iter().map(measure)).await.into_iter().flatten() {
        sizes.tables.extend(table.tables);
        sizes.distinct.extend(table.distinct);
    }
    Ok(sizes)
}

/// Whatever fails here is left for the query itself to meet.
async fn measure((scan, conditions): (TableScan, Vec<Expr>)) -> Option<Sizes> {
    let provider = source_as_provider(&scan.source).ok()?;
    let provider = provider.downcast_ref::<Provider>()?;
    let extent = provider.extent().await.ok()?;
    let (whole, mut sizes, mut bounds) = ((extent.rows as f64).max(1.0), Sizes::default(), HashMap::new());
    for column in scan.projected_schema.columns() {
        let span = extent.bounds.get(&column.name).and_then(Span::of_bounds);
        sizes.distinct.insert(column.clone(), span.map_or(whole, |span| span.length().min(whole)));
        bounds.extend(span.map(|span| (column, span)));
    }

    let (mut left, mut sampled, mut share) = (bounds.clone(), Vec::new(), 1.0);
    for condition in conditions {
        if condition.exists(|part| Ok(matches!(part, Expr::ScalarSubquery(_)))).ok()? {
            share *= UNKNOWN_SHARE;
        } else if narrow(&mut left, &condition).is_none() {
            sampled.push(condition);
        }
    }
    let mut rows = left.iter().fold(whole, |rows, (column, span)| rows * span.length() / bounds[column].length());
    if let Some(condition) = balanced(sampled, Expr::and) {
        let names: Vec<&str> = condition.column_refs().into_iter().map(Column::name).collect();
        let sample = provider.sample(&names, &scan.filters).await.ok().flatten();
        rows = rows.min(sample.as_ref().map_or(rows, |sample| sample.among as f64));
        share *= sample.and_then(|sample| passing(&condition, &scan, &sample.rows).ok()).unwrap_or(UNKNOWN_SHARE);
    }
    sizes.tables.insert(scan.table_name, Size { rows, whole }.times(share));
    Some(sizes)
}

fn passing(condition: &Expr, scan: &TableScan, sample: &RecordBatch) -> Result<f64> {
    let schema = DFSchema::try_from_qualified_schema(scan.table_name.clone(), &sample.schema())?;
    let test = create_physical_expr(condition, &schema, &ExecutionProps::new(), &Default::default())?;
    let passed = test.evaluate(sample)?.into_array(sample.num_rows())?.as_boolean().true_count();
    Ok((passed as f64 + 0.5) / (sample.num_rows() as f64 + 0.5))
}

/// The numbers that a column's values lie among, with dates and decimals as the integers that hold them.
#[derive(Clone, Copy)]
struct Span {
    low: f64,
    high: f64,
}

impl Span {
    fn of_bounds([low, high]: &[Value; 2]) -> Option<Self> {
        Some(Self { low: low.as_i64()? as f64, high: high.as_i64()? as f64 }).filter(|span| span.low <= span.high)
    }

    fn length(self) -> f64 {
        (self.high - self.low + 1.0).max(0.0)
    }
}

/// `None` unless the condition holds a column that has bounds against a constant.
fn narrow(spans: &mut HashMap<Column, Span>, condition: &Expr) -> Option<()> {
    let Expr::BinaryExpr(BinaryExpr { left, op, right }) = condition else { return None };
    let (span, value) = (spans.get_mut(left.try_as_col()?)?, value_of(right)?.as_i64()? as f64);
    match op {
        Operator::Lt => span.high = span.high.min(value - 1.0),
        Operator::LtEq => span.high = span.high.min(value),
        Operator::Gt => span.low = span.low.max(value + 1.0),
        Operator::GtEq => span.low = span.low.max(value),
        Operator::Eq => *span = Span { low: span.low.max(value), high: span.high.min(value) },
        _ => return None,
    }
    Some(())
}
