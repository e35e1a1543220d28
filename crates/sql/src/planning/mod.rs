//! From a bound query to the plan that runs: DataFusion's optimizers, and what they leave undone.

mod join_order;
mod key_filters;
mod sizes;
mod tables;
mod top_rows;
mod unions;

use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::execution::SessionStateBuilder;
use datafusion::execution::disk_manager::{DiskManagerBuilder, DiskManagerMode};
use datafusion::execution::runtime_env::RuntimeEnvBuilder;
use datafusion::execution::session_state::SessionState;
use datafusion::logical_expr::LogicalPlan;
use datafusion::physical_plan::coop::CooperativeExec;
use datafusion::physical_plan::filter::FilterExec;
use datafusion::physical_plan::repartition::RepartitionExec;
use datafusion::physical_plan::{ExecutionPlan, Partitioning};
use datafusion::prelude::SessionConfig;

use crate::bind::BoundQuery;
use crate::error::Result;
use crate::sources::Read;
use crate::{Options, operators};

pub(crate) type Plan = Arc<dyn ExecutionPlan>;

struct Planner {
    state: SessionState,
    may_run_in_parallel: bool,
}

/// With `will_run`, planning may do a part of the query's work.
pub(crate) async fn plan(query: &BoundQuery, options: &Options, will_run: bool) -> Result<(Plan, SessionState)> {
    let BoundQuery { may_run_in_parallel, .. } = *query;
    let state = engine(if may_run_in_parallel { options.threads } else { 1 }, options.memory_bytes)?;
    let mut logical = join_order::chosen(state.optimize(&query.plan)?, &state).await?;
    let planner = Planner { state, may_run_in_parallel };
    if will_run {
        logical = top_rows::bounded(logical, &planner).await?;
    }
    Ok((planner.physical(&logical).await?, planner.state))
}

impl Planner {
    async fn physical(&self, logical: &LogicalPlan) -> Result<Plan> {
        let plan = self.state.query_planner().create_physical_plan(logical, &self.state).await?;
        let plan = if self.may_run_in_parallel { with_shared_reads(plan)? } else { with_eager_filters(plan)? };
        let plan = key_filters::added(unions::in_order(plan)?)?;
        plan.apply(|step| Ok(tell_read_of_filter(step)))?;
        Ok(operators::substituted(plan)?)
    }
}

fn engine(partitions: usize, memory_bytes: usize) -> Result<SessionState> {
    let mut config =
        SessionConfig::new().with_target_partitions(partitions).with_create_default_catalog_and_schema(false);
    let options = config.options_mut();
    options.execution.skip_physical_aggregate_schema_check = true;
    // Keys that lie this close together are looked up in an array, of at most 1 MB.
    options.execution.perfect_hash_join_small_build_threshold = 1 << 18;
    // `key_filters` does this, with sets that are quicker to test.
    options.set("datafusion.optimizer.enable_dynamic_filter_pushdown", "false")?;
    // `join_order` has chosen the side that is held in memory, and all threads share it.
    options.optimizer.join_reordering = false;
    options.optimizer.repartition_joins = false;
    // It allocates for as many groups as LIMIT names, outside the memory limit.
    options.optimizer.enable_topk_aggregation = false;
    let runtime = RuntimeEnvBuilder::new()
        .with_disk_manager_builder(DiskManagerBuilder::default().with_mode(DiskManagerMode::Disabled))
        .with_memory_limit(memory_bytes, 1.0);
    Ok(SessionStateBuilder::new().with_config(config).with_runtime_env(runtime.build_arc()?).build())
}

fn as_read(step: &Plan) -> Option<&Read> {
    step.downcast_ref::<CooperativeExec>().map_or(step, CooperativeExec::input).downcast_ref()
}

fn tell_read_of_filter(step: &Plan) -> TreeNodeRecursion {
    if let Some(filter) = step.downcast_ref::<FilterExec>() {
        let input = filter.input().downcast_ref::<RepartitionExec>().map_or(filter.input(), RepartitionExec::input);
        as_read(input).iter().for_each(|read| read.expect_filter(filter.predicate()));
    }
    TreeNodeRecursion::Continue
}

/// Where DataFusion would deal a source's batches out to threads, each thread decodes its own.
fn with_shared_reads(plan: Plan) -> Result<Plan> {
    let shared = plan.transform_up(|step| {
        let read = step.downcast_ref::<RepartitionExec>().and_then(|dealer| {
            let Partitioning::RoundRobinBatch(threads) = dealer.partitioning() else { return None };
            as_read(dealer.input())?.shared_by(*threads)
        });
        Ok(read.map_or(Transformed::no(step), |read| Transformed::yes(Arc::new(CooperativeExec::new(read)) as _)))
    })?;
    Ok(shared.data)
}

/// A filter waits for a full batch, which would keep the first matches of a long search from the user.
fn with_eager_filters(plan: Plan) -> Result<Plan> {
    let eager = plan.transform_up(|step| match step.downcast_ref::<FilterExec>() {
        Some(filter) => Ok(Transformed::yes(Arc::new(filter.with_batch_size(1)?) as _)),
        None => Ok(Transformed::no(step)),
    })?;
    Ok(eager.data)
}
