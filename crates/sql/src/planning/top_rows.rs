//! `ORDER BY … LIMIT` on a wide table reads the first sort key alone, to find the last value that is wanted. As a
//! filter, that value then spares the other columns most of their files and rows.

use datafusion::arrow::array::RecordBatch;
use datafusion::common::ScalarValue;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::datasource::source_as_provider;
use datafusion::error::Result;
use datafusion::logical_expr::{Expr, Filter, LogicalPlan, LogicalPlanBuilder, Sort, TableScan, col};
use datafusion::physical_plan::execute_stream;
use futures::TryStreamExt;

use super::Planner;
use crate::sources::Provider;

const MAX_WANTED_ROWS: usize = 10_000;
const MIN_TABLE_ROWS: u64 = 100_000;
const MIN_SPARED_COLUMNS: usize = 3;

pub(super) async fn bounded(plan: LogicalPlan, planner: &Planner) -> crate::error::Result<LogicalPlan> {
    let Some(sort) = top(&plan).cloned() else { return Ok(plan) };
    let Some(last) = last_key(&sort, planner).await? else { return Ok(plan) };
    let (key, last) = (&sort.expr[0], Expr::Literal(last, None));
    let within = if key.asc { key.expr.clone().lt_eq(last) } else { key.expr.clone().gt_eq(last) };
    let within = if key.nulls_first { within.or(key.expr.clone().is_null()) } else { within };
    let mut input = Some(LogicalPlan::Filter(Filter::try_new(within, sort.input.clone())?));
    let plan = plan.transform_down(|step| match step {
        LogicalPlan::Sort(sort) if let Some(input) = input.take() => {
            Ok(Transformed::yes(LogicalPlan::Sort(Sort { input: input.into(), ..sort })))
        }
        step => Ok(Transformed::no(step)),
    })?;
    Ok(planner.state.optimize(&plan.data)?)
}

fn top(plan: &LogicalPlan) -> Option<&Sort> {
    match plan {
        LogicalPlan::Sort(sort) => sort.fetch.is_some_and(|rows| rows <= MAX_WANTED_ROWS).then_some(sort),
        LogicalPlan::Projection(_) | LogicalPlan::Limit(_) | LogicalPlan::SubqueryAlias(_) => top(plan.inputs()[0]),
        _ => None,
    }
}

/// The one table that a plan reads, if the plan gives the same rows each time, and at little cost.
fn table_of(plan: &LogicalPlan) -> Option<&TableScan> {
    let is_unfit = |part: &Expr| Ok(part.is_volatile_node() || matches!(part, Expr::ScalarSubquery(_)));
    if plan.expressions().iter().any(|value| value.exists(is_unfit).unwrap_or(true)) {
        return None;
    }
    match plan {
        LogicalPlan::TableScan(scan) => Some(scan).filter(|scan| scan.fetch.is_none()),
        LogicalPlan::Projection(_) | LogicalPlan::Filter(_) | LogicalPlan::SubqueryAlias(_) => {
            table_of(plan.inputs()[0])
        }
        _ => None,
    }
}

async fn is_large(scan: &TableScan) -> Result<bool> {
    let source = source_as_provider(&scan.source)?;
    Ok(match source.downcast_ref::<Provider>().filter(|provider| provider.skips_rows()) {
        Some(provider) => provider.extent().await.is_ok_and(|extent| extent.rows >= MIN_TABLE_ROWS),
        None => false,
    })
}

/// As a part of that filter, the key would be computed for rows that it removes, and might fail on them.
fn computes_beside_filter(keys: &LogicalPlan) -> Result<bool> {
    let is_computed = |value: &Expr| value.clone().unalias().try_as_col().is_none();
    Ok(keys.exists(|step| Ok(matches!(step, LogicalPlan::Filter(_))))?
        && keys.exists(|step| Ok(matches!(step, LogicalPlan::Projection(own) if own.expr.iter().any(is_computed))))?)
}

/// `None` where it is not worth finding, or is NULL.
async fn last_key(sort: &Sort, planner: &Planner) -> crate::error::Result<Option<ScalarValue>> {
    let key = &sort.expr[0];
    let keys = LogicalPlanBuilder::from(sort.input.clone()).project([key.expr.clone().alias("key")])?.build()?;
    let Some(table) = table_of(&keys) else { return Ok(None) };
    let width = |scan: &TableScan| scan.projected_schema.fields().len();
    if width(table) <= MIN_SPARED_COLUMNS || !is_large(table).await? {
        return Ok(None);
    }
    let keys = planner.state.optimize(&keys)?;
    if computes_beside_filter(&keys)? {
        return Ok(None);
    }
    if table_of(&keys).is_none_or(|narrow| width(narrow) + MIN_SPARED_COLUMNS > width(table)) {
        return Ok(None);
    }
    let keys = LogicalPlanBuilder::from(keys).sort_with_limit([key.with_expr(col("key"))], sort.fetch)?.build()?;
    let batches = execute_stream(planner.physical(&keys).await?, planner.state.task_ctx())?;
    let batches: Vec<RecordBatch> = batches.try_collect().await?;
    let last = batches.iter().rfind(|batch| batch.num_rows() > 0);
    let last = last.map(|batch| ScalarValue::try_from_array(batch.column(0), batch.num_rows() - 1)).transpose()?;
    Ok(last.filter(|value| !value.is_null() && !value.data_type().is_nested()))
}
