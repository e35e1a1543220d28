//! Quicker ways to run the commonest forms of two of DataFusion's steps. Its own run all the other forms.

mod grouping;
mod numbered;
mod repeats;
mod windows;

use std::fmt;
use std::sync::Arc;

use datafusion::arrow::array::RecordBatch;
use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::error::Result;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::PhysicalExpr;
use datafusion::physical_plan::metrics::{BaselineMetrics, ExecutionPlanMetricsSet, MetricsSet};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{DisplayAs, DisplayFormatType, ExecutionPlan, PlanProperties};
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};

use crate::planning::Plan;

const BATCH_ROWS: usize = 8192;

/// One partition's work. What it gives may have any number of rows.
trait Operator: Send {
    fn add(&mut self, batch: RecordBatch) -> Result<Option<RecordBatch>>;
    fn finish(&mut self) -> Result<Option<RecordBatch>>;
}

type Start = Arc<dyn Fn(&TaskContext) -> Result<Box<dyn Operator>> + Send + Sync>;

pub(crate) fn substituted(plan: Plan) -> Result<Plan> {
    let substituted = plan.transform_up(|step| {
        Ok(match grouping::instead_of(&step).or_else(|| windows::instead_of(&step)) {
            Some(start) => Transformed::yes(Arc::new(Substitute { step, start, metrics: Default::default() }) as _),
            None => Transformed::no(step),
        })
    })?;
    Ok(substituted.data)
}

/// Looks like the step that it stands for, and reads that step's input.
struct Substitute {
    step: Plan,
    start: Start,
    metrics: ExecutionPlanMetricsSet,
}

impl ExecutionPlan for Substitute {
    fn name(&self) -> &str {
        self.step.name()
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        self.step.properties()
    }

    fn children(&self) -> Vec<&Plan> {
        self.step.children()
    }

    fn apply_expressions(
        &self,
        visit: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        self.step.apply_expressions(visit)
    }

    fn with_new_children(self: Arc<Self>, mut inputs: Vec<Plan>) -> Result<Plan> {
        let step = self.step.clone().map_children(|_| Ok(Transformed::yes(inputs.remove(0))))?.data;
        Ok(Arc::new(Self { step, start: self.start.clone(), metrics: Default::default() }))
    }

    fn metrics(&self) -> Option<MetricsSet> {
        Some(self.metrics.clone_inner())
    }

    fn execute(&self, partition: usize, context: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        let (mut operator, metrics) = ((self.start)(&context)?, BaselineMetrics::new(&self.metrics, partition));
        let input = self.children()[0].execute(partition, context)?.map_ok(Some).chain(stream::iter([Ok(None)]));
        let outputs = input.map(move |batch| -> Result<_> {
            let _timer = metrics.elapsed_compute().timer();
            let output = match batch? {
                Some(batch) => operator.add(batch)?,
                None => operator.finish()?,
            };
            metrics.record_output(output.as_ref().map_or(0, RecordBatch::num_rows));
            Ok(stream::iter(output.into_iter().flat_map(in_batches).map(Ok)))
        });
        Ok(Box::pin(RecordBatchStreamAdapter::new(self.schema(), until_error(outputs.try_flatten().boxed()))))
    }
}

/// Half of the input must never pass for the whole, even to a step that goes on polling.
fn until_error(batches: BoxStream<'static, Result<RecordBatch>>) -> BoxStream<'static, Result<RecordBatch>> {
    stream::try_unfold(batches, async |mut batches| Ok(batches.try_next().await?.map(|batch| (batch, batches)))).boxed()
}

fn in_batches(all: RecordBatch) -> impl Iterator<Item = RecordBatch> {
    let rows = all.num_rows();
    (0..rows).step_by(BATCH_ROWS).map(move |at| all.slice(at, BATCH_ROWS.min(rows - at)))
}

impl DisplayAs for Substitute {
    fn fmt_as(&self, format: DisplayFormatType, f: &mut fmt::Formatter) -> fmt::Result {
        self.step.fmt_as(format, f)
    }
}

impl fmt::Debug for Substitute {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.step.fmt(f)
    }
}
