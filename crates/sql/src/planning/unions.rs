//! DuckDB gives the rows of `UNION ALL` branch by branch. DataFusion would give them as they come.

use std::fmt;
use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::error::Result;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::{EquivalenceProperties, PhysicalExpr};
use datafusion::physical_plan::coalesce_partitions::CoalescePartitionsExec;
use datafusion::physical_plan::filter::FilterExec;
use datafusion::physical_plan::limit::GlobalLimitExec;
use datafusion::physical_plan::projection::ProjectionExec;
use datafusion::physical_plan::scalar_subquery::ScalarSubqueryExec;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::union::UnionExec;
use datafusion::physical_plan::{
    DisplayAs, DisplayFormatType, ExecutionPlan, Partitioning, PlanProperties, execute_stream,
};
use futures::{StreamExt, TryStreamExt, stream};

use super::Plan;

pub(super) fn in_order(plan: Plan) -> Result<Plan> {
    let ordered = plan.transform_up(|step| {
        let gathering = step.downcast_ref::<CoalescePartitionsExec>();
        Ok(match gathering.map(|gathering| chained(gathering.input())).transpose()?.flatten() {
            Some(chain) if step.fetch().is_some() => {
                Transformed::yes(Arc::new(GlobalLimitExec::new(chain, 0, step.fetch())) as _)
            }
            Some(chain) => Transformed::yes(chain),
            None => Transformed::no(step),
        })
    })?;
    let plan = ordered.data;
    // This runs its subqueries, and then its first child.
    if plan.is::<ScalarSubqueryExec>()
        && let mut chain @ Some(_) = chained(plan.children()[0])?
    {
        return Ok(plan.map_children(|child| Ok(chain.take().map_or(Transformed::no(child), Transformed::yes)))?.data);
    }
    Ok(chained(&plan)?.unwrap_or(plan))
}

/// `None` if the plan's rows are not those of a union.
fn chained(plan: &Plan) -> Result<Option<Plan>> {
    let (branches, own) = (branches(plan)?, plan.properties());
    let equivalences = EquivalenceProperties::new(plan.schema());
    let properties =
        PlanProperties::new(equivalences, Partitioning::UnknownPartitioning(1), own.emission_type, own.boundedness);
    Ok((branches.len() > 1).then(|| Arc::new(Chain { branches, properties: properties.into() }) as _))
}

/// What treats each row by itself can as well be done within each branch.
fn branches(plan: &Plan) -> Result<Vec<Plan>> {
    match &plan.children()[..] {
        sides if plan.is::<UnionExec>() => {
            Ok(sides.iter().map(|side| branches(side)).collect::<Result<Vec<_>>>()?.concat())
        }
        [input] if (plan.is::<ProjectionExec>() || plan.is::<FilterExec>()) && plan.fetch().is_none() => {
            match branches(input)? {
                only if only.len() == 1 => Ok(vec![plan.clone()]),
                sides => sides
                    .into_iter()
                    .map(|side| Ok(plan.clone().map_children(|_| Ok(Transformed::yes(side.clone())))?.data))
                    .collect(),
            }
        }
        _ => Ok(vec![plan.clone()]),
    }
}

#[derive(Debug)]
struct Chain {
    branches: Vec<Plan>,
    properties: Arc<PlanProperties>,
}

impl ExecutionPlan for Chain {
    fn name(&self) -> &str {
        "Chain"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
    }

    fn children(&self) -> Vec<&Plan> {
        self.branches.iter().collect()
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn with_new_children(self: Arc<Self>, branches: Vec<Plan>) -> Result<Plan> {
        Ok(Arc::new(Self { branches, properties: self.properties.clone() }))
    }

    fn execute(&self, _: usize, context: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        let schema = self.schema();
        let batches = stream::iter(self.branches.clone())
            .map(move |branch| execute_stream(branch, context.clone()))
            .try_flatten();
        // One branch may allow NULL where another does not.
        let alike = batches.map(move |batch| {
            let (_, arrays, rows) = batch?.into_parts();
            lakeglass_core::value::batch(&schema, arrays, rows).map_err(crate::error::external)
        });
        Ok(Box::pin(RecordBatchStreamAdapter::new(self.schema(), alike)))
    }
}

impl DisplayAs for Chain {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("Chain")
    }
}
