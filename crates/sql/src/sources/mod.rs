//! Where a query's rows come from: a table of the lake, a listing from its catalog, other files, or a range of numbers.

mod decode;
mod files;
mod listings;
mod pushdown;
mod table;

use std::fmt;
use std::sync::Arc;

use async_trait::async_trait;
use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::{Field, Schema, SchemaRef};
use datafusion::catalog::{Session, TableProvider};
use datafusion::common::Statistics;
use datafusion::common::stats::Precision;
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::error::Result as EngineResult;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::logical_expr::{Expr, TableProviderFilterPushDown, TableType};
use datafusion::physical_expr::{EquivalenceProperties, PhysicalExpr};
use datafusion::physical_plan::execution_plan::{Boundedness, EmissionType, SchedulingType};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{
    DisplayAs, DisplayFormatType, ExecutionPlan, Partitioning, PlanProperties, StatisticsArgs,
};
use decode::decode;
pub(crate) use files::FileRequest;
pub use files::{Export, Files, Layout};
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};
use lakeglass_core::{Column, Result};
pub(crate) use listings::{Listing, Series, snapshot_row};
pub(crate) use table::LakeTable;

use crate::error::external;
use crate::session::{Context, Pause};

pub(crate) type Batches = BoxStream<'static, Result<RecordBatch>>;

#[async_trait]
pub(crate) trait Source: Send + Sync + 'static {
    fn columns(&self) -> Vec<Column>;

    /// Whether [`Self::open`] has a use for a filter. DataFusion applies every filter again in any case.
    fn prunes_by(&self, _filter: &Expr) -> bool {
        false
    }

    async fn open(
        &self,
        context: &Arc<Context>,
        columns: &[usize],
        filters: &[Expr],
        limit: Option<usize>,
    ) -> Result<Opened>;
}

pub(crate) struct Opened {
    /// For EXPLAIN.
    pub description: String,
    pub rows: Precision<usize>,
    /// A recursive query reads its sources more than once.
    pub start: Box<dyn Fn() -> Batches + Send + Sync>,
}

/// A source, as DataFusion's planner sees it.
pub(crate) struct Provider {
    context: Arc<Context>,
    source: Box<dyn Source>,
    schema: SchemaRef,
}

impl Provider {
    pub fn new(context: Arc<Context>, source: Box<dyn Source>) -> Self {
        // A table may have a `rowid` of its own.
        let columns = source.columns();
        let fields =
            lakeglass_core::distinct_names(columns.iter().map(|column| column.name.as_str())).into_iter().zip(&columns);
        let fields: Vec<_> = fields.map(|(name, column)| Field::new(name, column.ty.to_arrow(), true)).collect();
        Self { context, source, schema: Arc::new(Schema::new(fields)) }
    }
}

#[async_trait]
impl TableProvider for Provider {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    fn table_type(&self) -> TableType {
        TableType::Base
    }

    fn supports_filters_pushdown(&self, filters: &[&Expr]) -> EngineResult<Vec<TableProviderFilterPushDown>> {
        use TableProviderFilterPushDown::{Inexact, Unsupported};
        Ok(filters.iter().map(|filter| if self.source.prunes_by(filter) { Inexact } else { Unsupported }).collect())
    }

    async fn scan(
        &self,
        _: &dyn Session,
        columns: Option<&[usize]>,
        filters: &[Expr],
        limit: Option<usize>,
    ) -> EngineResult<Arc<dyn ExecutionPlan>> {
        let columns = columns.map_or_else(|| (0..self.schema.fields().len()).collect(), <[usize]>::to_vec);
        let opened = self.source.open(&self.context, &columns, filters, limit).await.map_err(external)?;
        let equivalences = EquivalenceProperties::new(Arc::new(self.schema.project(&columns)?));
        // One partition keeps the rows in order. Where order does not matter, DataFusion spreads them itself.
        let properties = PlanProperties::new(
            equivalences,
            Partitioning::UnknownPartitioning(1),
            EmissionType::Incremental,
            Boundedness::Bounded,
        );
        let pause = self.context.options.between_batches.clone();
        let scheduling = if pause.is_some() { SchedulingType::Cooperative } else { SchedulingType::NonCooperative };
        Ok(Arc::new(Read { opened, pause, properties: Arc::new(properties.with_scheduling_type(scheduling)) }))
    }
}

/// A source, as DataFusion runs it.
struct Read {
    opened: Opened,
    pause: Option<Pause>,
    properties: Arc<PlanProperties>,
}

impl ExecutionPlan for Read {
    fn name(&self) -> &str {
        "Read"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
    }

    fn children(&self) -> Vec<&Arc<dyn ExecutionPlan>> {
        Vec::new()
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> EngineResult<TreeNodeRecursion>,
    ) -> EngineResult<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn with_new_children(self: Arc<Self>, _: Vec<Arc<dyn ExecutionPlan>>) -> EngineResult<Arc<dyn ExecutionPlan>> {
        Ok(self)
    }

    fn statistics_from_inputs(&self, _: &[Arc<Statistics>], _: &StatisticsArgs) -> EngineResult<Arc<Statistics>> {
        Ok(Arc::new(Statistics::new_unknown(&self.schema()).with_num_rows(self.opened.rows)))
    }

    fn execute(&self, _: usize, _: Arc<TaskContext>) -> EngineResult<SendableRecordBatchStream> {
        let (schema, pause) = (self.schema(), self.pause.clone());
        let batches = (self.opened.start)().and_then(move |batch| {
            let (schema, paused) = (schema.clone(), pause.as_ref().map(|pause| pause()));
            async move {
                futures::future::OptionFuture::from(paused).await;
                let (_, arrays, rows) = batch.into_parts();
                lakeglass_core::value::batch(&schema, arrays, rows)
            }
        });
        Ok(Box::pin(RecordBatchStreamAdapter::new(self.schema(), batches.map_err(external).boxed())))
    }
}

impl DisplayAs for Read {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

impl fmt::Debug for Read {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Read: {}", self.opened.description)
    }
}

impl fmt::Debug for Provider {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Debug::fmt(&self.schema, f)
    }
}
