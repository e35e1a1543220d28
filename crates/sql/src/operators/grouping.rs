//! `GROUP BY` with DataFusion's accumulators, and with shortcuts to each row's group, which is most of the work.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, RecordBatch};
use datafusion::error::Result;
use datafusion::execution::TaskContext;
use datafusion::execution::memory_pool::{MemoryConsumer, MemoryReservation};
use datafusion::logical_expr::{EmitTo, GroupsAccumulator};
use datafusion::physical_expr::PhysicalExpr;
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::aggregates::group_values::{GroupValues, new_group_values};
use datafusion::physical_plan::aggregates::order::GroupClustering;
use datafusion::physical_plan::aggregates::{
    AggregateExec, AggregateInputMode, AggregateMode, AggregateOutputMode, GroupClusteringMode, aggregate_expressions,
    evaluate_group_by, evaluate_many,
};

use super::numbered::Numbered;
use super::repeats::Repeats;
use super::{Operator, Start};
use crate::planning::Plan;
use crate::sources::is_integer;

/// After so many rows, a thread that has found few with the same key leaves all grouping to the final step.
const TRIAL_ROWS: usize = 100_000;

pub(super) fn instead_of(step: &Plan) -> Option<Start> {
    let step = step.downcast_ref::<AggregateExec>()?.clone();
    let is_plain = !step.group_expr().is_empty()
        && !step.group_expr().has_grouping_set()
        && step.limit_options().is_none()
        && *step.group_clustering_mode() == GroupClusteringMode::None
        && step.filter_expr().iter().all(Option::is_none)
        && step.aggr_expr().iter().all(|total| total.groups_accumulator_supported() && total.order_bys().is_empty());
    is_plain.then(|| Arc::new(move |context: &TaskContext| Grouping::start(step.clone(), context)) as _)
}

/// The keys that have come so far, each with the number of its group.
pub(super) trait Keys: Send {
    /// Sets `groups` to those of some rows.
    fn find(&mut self, columns: &[ArrayRef], groups: &mut Vec<usize>) -> Result<()>;
    fn len(&self) -> usize;
    fn bytes(&self) -> usize;
    /// The keys in the order of their groups, which are then forgotten.
    fn take(&mut self) -> Result<Vec<ArrayRef>>;
}

pub(super) fn take_all(hashed: &mut dyn GroupValues) -> Result<Vec<ArrayRef>> {
    let keys = hashed.emit(EmitTo::All)?;
    hashed.clear_shrink(0);
    Ok(keys)
}

struct Grouping {
    step: AggregateExec,
    arguments: Vec<Vec<Arc<dyn PhysicalExpr>>>,
    keys: Box<dyn Keys>,
    totals: Vec<Box<dyn GroupsAccumulator>>,
    rows: usize,
    passes_rows_on: bool,
    memory: MemoryReservation,
}

fn new_totals(step: &AggregateExec) -> Result<Vec<Box<dyn GroupsAccumulator>>> {
    step.aggr_expr().iter().map(|total| total.create_groups_accumulator()).collect()
}

impl Grouping {
    fn start(step: AggregateExec, context: &TaskContext) -> Result<Box<dyn Operator>> {
        let schema = step.group_expr().group_schema(&step.input().schema())?;
        let hashed = new_group_values(schema.clone(), &GroupClustering::None)?;
        Ok(Box::new(Self {
            arguments: aggregate_expressions(step.aggr_expr(), step.mode(), schema.fields().len())?,
            keys: match &schema.fields()[..] {
                [key] if is_integer(key.data_type()) => Box::new(Numbered::new(hashed, key.data_type().clone())),
                _ => Box::new(Repeats::new(hashed)),
            },
            totals: new_totals(&step)?,
            rows: 0,
            passes_rows_on: false,
            memory: MemoryConsumer::new("Grouping").register(context.memory_pool()),
            step,
        }))
    }
}

impl Operator for Grouping {
    /// Only a step whose groups are merged later gives rows out before its end.
    fn add(&mut self, batch: RecordBatch) -> Result<Option<RecordBatch>> {
        let mut columns = evaluate_group_by(self.step.group_expr(), &batch)?.remove(0);
        let (arguments, mode) = (evaluate_many(&self.arguments, &batch)?, *self.step.mode());
        if self.passes_rows_on {
            for (total, values) in self.totals.iter().zip(&arguments) {
                columns.extend(total.convert_to_state(values, None)?);
            }
            return Ok(Some(RecordBatch::try_new(self.step.schema(), columns)?));
        }
        let mut groups = Vec::with_capacity(batch.num_rows());
        self.keys.find(&columns, &mut groups)?;
        for (total, values) in self.totals.iter_mut().zip(&arguments) {
            match mode.input_mode() {
                AggregateInputMode::Raw => total.update_batch(values, &groups, None, self.keys.len())?,
                AggregateInputMode::Partial => total.merge_batch(values, &groups, self.keys.len())?,
            }
        }
        self.rows += batch.num_rows();
        let bytes = self.keys.bytes() + self.totals.iter().map(|total| total.size()).sum::<usize>();
        let reserved = self.memory.try_resize(bytes);
        if mode != AggregateMode::Partial {
            return reserved.map(|()| None);
        }
        self.passes_rows_on = self.rows >= TRIAL_ROWS && self.keys.len() > self.rows / 5 * 4;
        if reserved.is_ok() && !self.passes_rows_on {
            return Ok(None);
        }
        self.memory.free();
        self.rows = 0;
        self.finish()
    }

    /// Gives out the groups so far, and forgets them.
    fn finish(&mut self) -> Result<Option<RecordBatch>> {
        if self.keys.len() == 0 {
            return Ok(None);
        }
        let mut columns = self.keys.take()?;
        for mut total in std::mem::replace(&mut self.totals, new_totals(&self.step)?) {
            match self.step.mode().output_mode() {
                AggregateOutputMode::Partial => columns.extend(total.state(EmitTo::All)?),
                AggregateOutputMode::Final => columns.push(total.evaluate(EmitTo::All)?),
            }
        }
        Ok(Some(RecordBatch::try_new(self.step.schema(), columns)?))
    }
}
