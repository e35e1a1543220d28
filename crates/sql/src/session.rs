//! Runs statements against one lake.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use datafusion::arrow::array::RecordBatch;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::execution::SessionStateBuilder;
use datafusion::execution::disk_manager::{DiskManagerBuilder, DiskManagerMode};
use datafusion::execution::runtime_env::RuntimeEnvBuilder;
use datafusion::execution::session_state::SessionState;
use datafusion::physical_plan::display::DisplayableExecutionPlan;
use datafusion::physical_plan::filter::FilterExec;
use datafusion::physical_plan::{ExecutionPlan, execute_stream};
use datafusion::prelude::SessionConfig;
use futures::future::BoxFuture;
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};
use lakeglass_core::scan::Scan;
use lakeglass_core::value::{batch, build_batch};
use lakeglass_core::{At, Column, Error, Lake, Type, Value};

use crate::bind::{Binder, BoundQuery, Outcome};
use crate::error::Result;
use crate::syntax::{Statement, StatementKind, ast};

pub type Pause = Arc<dyn Fn() -> BoxFuture<'static, ()> + Send + Sync>;

#[derive(Clone)]
pub struct Options {
    /// With more than one, a multi-threaded tokio runtime must be running. With one, nothing is ever spawned.
    pub threads: usize,
    /// What joins, sorts and groups may hold. Nothing spills to disk.
    pub memory_bytes: usize,
    /// Awaited before each batch of input, so that a single thread can attend to other things.
    pub between_batches: Option<Pause>,
}

/// What the sources of a session's queries share.
pub(crate) struct Context {
    pub lake: Lake,
    pub options: Options,
    pub scans: Mutex<Vec<Arc<Scan>>>,
}

pub struct Session {
    context: Arc<Context>,
    at: At,
    /// Where `USE` has said to look for unqualified names.
    schema: Mutex<String>,
}

/// A statement's result, which is computed as it is polled. A statement such as `USE` has no columns.
pub struct Rows {
    pub columns: Vec<Column>,
    pub batches: BoxStream<'static, Result<RecordBatch>>,
}

impl Session {
    /// A table with no `AT` clause is read at `at`.
    pub fn new(lake: Lake, at: At, options: Options) -> Self {
        Self {
            context: Arc::new(Context { lake, options, scans: Mutex::default() }),
            at,
            schema: Mutex::new("main".into()),
        }
    }

    /// The scans of the last statement, which tell how many files it has read and skipped.
    pub fn scans(&self) -> Vec<Arc<Scan>> {
        self.context.scans.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub async fn run(&self, statement: Statement) -> Result<Rows> {
        self.context.scans.lock().unwrap_or_else(PoisonError::into_inner).clear();
        match statement.0 {
            StatementKind::Query(query) => self.query(&query).await,
            StatementKind::Explain { query, analyze } => self.explain(&query, analyze).await,
            StatementKind::Use(path) => {
                let schemas =
                    self.context.lake.catalog().schemas(self.context.lake.catalog().snapshot(self.at).await?.version);
                let named = |name: &str| schemas.iter().find(|schema| schema.name.eq_ignore_ascii_case(name));
                let in_lake = path.split_first().filter(|(first, _)| first.eq_ignore_ascii_case("lake"));
                let found = named(&path.join("."))
                    .or_else(|| named(&in_lake?.1.join(".")).or(named("main").filter(|_| path.len() == 1)));
                let found = found.ok_or_else(|| Error::invalid(format!("There is no schema {}", path.join("."))))?;
                *self.schema.lock().unwrap_or_else(PoisonError::into_inner) = found.name.clone();
                Ok(Rows::none())
            }
            StatementKind::Nothing => Ok(Rows::none()),
        }
    }

    async fn query(&self, query: &ast::Query) -> Result<Rows> {
        let (columns, plan, state) = self.plan(query).await?;
        let schema = Column::schema(&columns);
        let batches = execute_stream(plan, state.task_ctx())?.map(move |unnamed| {
            let (_, arrays, rows) = unnamed?.into_parts();
            Ok(batch(&schema, arrays, rows)?)
        });
        Ok(Rows { columns, batches: batches.boxed() })
    }

    async fn explain(&self, query: &ast::Query, analyze: bool) -> Result<Rows> {
        let (_, plan, state) = self.plan(query).await?;
        if analyze {
            execute_stream(plan.clone(), state.task_ctx())?.try_for_each(async |_| Ok(())).await?;
        }
        let shown = if analyze { DisplayableExecutionPlan::with_metrics } else { DisplayableExecutionPlan::new };
        let text = shown(plan.as_ref()).indent(false).to_string();
        let key = if analyze { "analyzed_plan" } else { "physical_plan" };
        let columns = ["explain_key", "explain_value"].map(|name| Column::new(name, Type::Varchar)).to_vec();
        let batch = build_batch(&columns, &[vec![Value::Text(key.into()), Value::Text(text)]])?;
        Ok(Rows { columns, batches: stream::iter([Ok(batch)]).boxed() })
    }

    async fn plan(&self, query: &ast::Query) -> Result<(Vec<Column>, Arc<dyn ExecutionPlan>, SessionState)> {
        let BoundQuery { plan, columns, may_run_in_parallel } = self.bind(query).await?;
        let partitions = if may_run_in_parallel { self.context.options.threads } else { 1 };
        let mut config =
            SessionConfig::new().with_target_partitions(partitions).with_create_default_catalog_and_schema(false);
        let options = config.options_mut();
        options.execution.skip_physical_aggregate_schema_check = true;
        // Our scans take no filters once planned, so building these would be wasted.
        options.set("datafusion.optimizer.enable_dynamic_filter_pushdown", "false")?;
        // It allocates for as many groups as LIMIT names, outside the memory limit.
        options.optimizer.enable_topk_aggregation = false;
        let runtime = RuntimeEnvBuilder::new()
            .with_disk_manager_builder(DiskManagerBuilder::default().with_mode(DiskManagerMode::Disabled))
            .with_memory_limit(self.context.options.memory_bytes, 1.0);
        let state = SessionStateBuilder::new().with_config(config).with_runtime_env(runtime.build_arc()?).build();
        let plan = state.create_physical_plan(&plan).await?;
        Ok((columns, if may_run_in_parallel { plan } else { with_eager_filters(plan)? }, state))
    }

    /// Binding is not asynchronous, so it starts again each time that it meets a snapshot it has not been given.
    async fn bind(&self, query: &ast::Query) -> Result<BoundQuery> {
        let (catalog, now) = (self.context.lake.catalog(), chrono::Utc::now().timestamp_micros());
        let mut snapshots = HashMap::from([(self.at, Ok(catalog.snapshot(self.at).await?))]);
        let schema = self.schema.lock().unwrap_or_else(PoisonError::into_inner).clone();
        loop {
            match Binder::bind(&self.context, &snapshots, self.at, &schema, now, query) {
                Outcome::Done(bound) => return *bound,
                Outcome::Needs(at) => snapshots.insert(at, catalog.snapshot(at).await),
            };
        }
    }
}

/// A filter waits for a full batch, which would keep the first matches of a long search from the user.
fn with_eager_filters(plan: Arc<dyn ExecutionPlan>) -> Result<Arc<dyn ExecutionPlan>> {
    let eager = plan.transform_up(|step| match step.downcast_ref::<FilterExec>() {
        Some(filter) => Ok(Transformed::yes(Arc::new(filter.with_batch_size(1)?) as _)),
        None => Ok(Transformed::no(step)),
    })?;
    Ok(eager.data)
}

impl Rows {
    fn none() -> Self {
        Self { columns: Vec::new(), batches: stream::empty().boxed() }
    }
}
