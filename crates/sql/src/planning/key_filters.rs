//! A join reads one side whole before it starts on the other. So the scans of the second can leave out every file and
//! row whose key the first does not have.

use std::fmt;
use std::sync::Arc;
use std::task::Poll;

use datafusion::arrow::array::{ArrayRef, RecordBatch};
use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::common::{JoinSide, JoinType, NullEquality};
use datafusion::error::Result;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::PhysicalExpr;
use datafusion::physical_expr::expressions::Column;
use datafusion::physical_plan::aggregates::AggregateExec;
use datafusion::physical_plan::coalesce_partitions::CoalescePartitionsExec;
use datafusion::physical_plan::coop::CooperativeExec;
use datafusion::physical_plan::filter::FilterExec;
use datafusion::physical_plan::joins::utils::build_join_schema;
use datafusion::physical_plan::joins::{HashJoinExec, PartitionMode};
use datafusion::physical_plan::projection::ProjectionExec;
use datafusion::physical_plan::recursive_query::RecursiveQueryExec;
use datafusion::physical_plan::repartition::RepartitionExec;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{DisplayAs, DisplayFormatType, ExecutionPlan, PlanProperties};
use futures::{StreamExt, TryStreamExt, stream};

use super::Plan;
use crate::sources::{KeyFilter, KeySet, Keys, Read};

/// More keys than this take long to gather, and seldom rule much out.
const MAX_KEYS: usize = 1 << 20;

pub(super) fn added(plan: Plan) -> Result<Plan> {
    let added = plan.transform_down(|step| {
        // Its joins run again in each round, with other keys.
        if step.is::<RecursiveQueryExec>() {
            return Ok(Transformed::new(step, false, TreeNodeRecursion::Jump));
        }
        let join = step.downcast_ref::<HashJoinExec>();
        let Some(join) = join.filter(|join| *join.partition_mode() == PartitionMode::CollectLeft) else {
            return Ok(Transformed::no(step));
        };
        let mut keys = Vec::new();
        for (held, streamed) in join.on().iter().filter(|_| drops_unmatched_right_rows(join)) {
            let set = Keys::default();
            if let (Some(held), Some(streamed)) = (position(held), position(streamed))
                && KeySet::takes(join.left().schema().field(held).data_type())
                && send_down(join.right(), KeyFilter { column: streamed, keys: set.clone(), is_optional: true })
            {
                keys.push((held, set));
            }
        }
        let mut left = Some(Arc::new(GatherKeys { input: join.left().clone(), keys }) as Plan);
        step.map_children(|side| Ok(left.take().map_or(Transformed::no(side), Transformed::yes)))
    })?;
    Ok(added.data)
}

fn drops_unmatched_right_rows(join: &HashJoinExec) -> bool {
    use JoinType::*;
    matches!(join.join_type(), Inner | Left | LeftSemi | LeftAnti | LeftMark | RightSemi)
        && join.null_equality() == NullEquality::NullEqualsNothing
        && !join.null_aware
}

fn position(value: &Arc<dyn PhysicalExpr>) -> Option<usize> {
    value.downcast_ref::<Column>().map(Column::index)
}

/// Gives a filter to the scans that its column comes from, and says whether there are any. It passes only steps where
/// leaving out a key's rows changes no row of another key.
fn send_down(plan: &Plan, filter: KeyFilter) -> bool {
    let onward = |column: Option<usize>, filter: KeyFilter| {
        column.is_some_and(|column| send_down(plan.children()[0], KeyFilter { column, ..filter }))
    };
    let at = filter.column;
    if plan.fetch().is_some() {
        false
    } else if let Some(read) = plan.downcast_ref::<Read>() {
        read.add_filter(filter);
        true
    } else if let Some(join) = plan.downcast_ref::<HashJoinExec>() {
        send_through(join, filter)
    } else if let Some(step) = plan.downcast_ref::<ProjectionExec>() {
        onward(position(&step.expr()[at].expr), filter)
    } else if let Some(step) = plan.downcast_ref::<FilterExec>() {
        onward(Some(step.projection().as_ref().map_or(at, |kept| kept[at])), filter)
    } else if let Some(step) = plan.downcast_ref::<AggregateExec>() {
        let is_plain = !step.group_expr().has_grouping_set() && step.limit_options().is_none();
        let key = step.group_expr().expr().get(at).filter(|_| is_plain);
        // The total of half a group could fail a cast that the whole would pass.
        onward(key.and_then(|key| position(&key.0)), KeyFilter { is_optional: false, ..filter })
    } else {
        let only_moves_rows =
            plan.is::<RepartitionExec>() || plan.is::<CoalescePartitionsExec>() || plan.is::<CooperativeExec>();
        onward(only_moves_rows.then_some(at), filter)
    }
}

fn send_through(join: &HashJoinExec, filter: KeyFilter) -> bool {
    use JoinType::*;
    let (_, origins) = build_join_schema(&join.left().schema(), &join.right().schema(), join.join_type());
    let origin = &origins[join.projection.as_ref().map_or(filter.column, |kept| kept[filter.column])];
    let (own, other) = match (origin.side, join.join_type()) {
        (JoinSide::Left, Inner | Left | LeftSemi | LeftAnti | LeftMark) => (join.left(), join.right()),
        (JoinSide::Right, Inner | Right | RightSemi | RightAnti | RightMark) => (join.right(), join.left()),
        _ => return false,
    };
    let mut is_taken = send_down(own, KeyFilter { column: origin.index, ..filter.clone() });
    // What filters one key filters its equal. The right side gets the left's keys in any case.
    if origin.side == JoinSide::Right && matches!(join.join_type(), Inner | RightSemi) {
        let equals = join.on().iter().filter(|keys| position(&keys.1) == Some(origin.index));
        for column in equals.filter_map(|keys| position(&keys.0)) {
            is_taken |= send_down(other, KeyFilter { column, ..filter.clone() });
        }
    }
    is_taken
}

/// Passes on the side that a join holds, and at its end gives out the keys in some of its columns.
#[derive(Debug)]
struct GatherKeys {
    input: Plan,
    keys: Vec<(usize, Keys)>,
}

impl ExecutionPlan for GatherKeys {
    fn name(&self) -> &str {
        "GatherKeys"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        self.input.properties()
    }

    fn children(&self) -> Vec<&Plan> {
        vec![&self.input]
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn with_new_children(self: Arc<Self>, mut inputs: Vec<Plan>) -> Result<Plan> {
        Ok(Arc::new(Self { input: inputs.remove(0), keys: self.keys.clone() }))
    }

    fn execute(&self, partition: usize, context: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        // Some steps start as soon as they are made, which would be before the joins above have their keys.
        let input = self.input.clone();
        let mut batches = stream::once(async move { input.execute(partition, context) }).try_flatten().boxed();
        let (mut keys, mut seen, mut rows) = (self.keys.clone(), Vec::<RecordBatch>::new(), 0);
        let watched = stream::poll_fn(move |waker| {
            let next = std::task::ready!(batches.poll_next_unpin(waker));
            match &next {
                Some(Ok(batch)) if rows + batch.num_rows() <= MAX_KEYS => {
                    rows += batch.num_rows();
                    seen.push(batch.clone());
                }
                Some(_) => keys.clear(),
                None => {
                    for (column, set) in keys.drain(..) {
                        let arrays: Vec<ArrayRef> = seen.iter().map(|batch| batch.column(column).clone()).collect();
                        set.set(KeySet::new(&arrays)?).ok();
                    }
                }
            }
            Poll::Ready(next)
        });
        Ok(Box::pin(RecordBatchStreamAdapter::new(self.schema(), watched)))
    }
}

impl DisplayAs for GatherKeys {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter) -> fmt::Result {
        let schema = self.schema();
        let names: Vec<&str> = self.keys.iter().map(|key| schema.field(key.0).name().as_str()).collect();
        write!(f, "GatherKeys: [{}]", names.join(", "))
    }
}
