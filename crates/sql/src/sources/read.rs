//! A source, as DataFusion runs it.

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use datafusion::arrow::array::{Array, ArrayRef, AsArray, BooleanArray, RecordBatch};
use datafusion::arrow::buffer::BooleanBuffer;
use datafusion::arrow::compute::filter_record_batch;
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::common::Statistics;
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::error::Result as EngineResult;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::expressions::Column;
use datafusion::physical_expr::utils::{collect_columns, reassign_expr_columns};
use datafusion::physical_expr::{EquivalenceProperties, PhysicalExpr};
use datafusion::physical_expr_common::physical_expr::is_volatile;
use datafusion::physical_plan::execution_plan::{Boundedness, EmissionType, SchedulingType};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{
    DisplayAs, DisplayFormatType, ExecutionPlan, Partitioning, PlanProperties, StatisticsArgs,
};
use futures::{StreamExt, TryStreamExt, stream};
use lakeglass_core::Result;
use lakeglass_core::scan::{Piece, Sieve};
use lakeglass_core::value::batch;

use super::{Hints, KeyFilter, Opened, Pieces, decode};
use crate::Options;
use crate::error::{SqlError, external};

/// With fewer rows than this for each thread, some would get no row group.
const MIN_ROWS_PER_THREAD: usize = 64 << 10;
/// A filter that has let most of a batch pass is not tried on so many more.
const RESTING_BATCHES: usize = 7;

#[derive(Clone)]
pub(crate) struct Read {
    opened: Arc<Opened>,
    options: Options,
    properties: Arc<PlanProperties>,
    filters: Arc<Mutex<Vec<KeyFilter>>>,
    /// What the next step keeps.
    condition: OnceLock<Arc<dyn PhysicalExpr>>,
    /// With several partitions, each takes the next piece from here.
    shared: Arc<OnceLock<futures::lock::Mutex<Pieces>>>,
}

impl Read {
    /// It has one partition, which keeps the rows in order.
    pub(super) fn new(opened: Opened, schema: SchemaRef, options: Options) -> Self {
        let properties = PlanProperties::new(
            EquivalenceProperties::new(schema),
            Partitioning::UnknownPartitioning(1),
            EmissionType::Incremental,
            Boundedness::Bounded,
        );
        let pauses = options.between_batches.is_some();
        let scheduling = if pauses { SchedulingType::Cooperative } else { SchedulingType::NonCooperative };
        let properties = Arc::new(properties.with_scheduling_type(scheduling));
        let (filters, condition, shared) = Default::default();
        Self { opened: opened.into(), options, properties, filters, condition, shared }
    }

    /// The same rows in no order, if there are enough for a partition for each thread.
    pub fn shared_by(&self, threads: usize) -> Option<Arc<Self>> {
        let properties = (*self.properties).clone().with_partitioning(Partitioning::RoundRobinBatch(threads));
        (*self.opened.rows.get_value()? >= threads * MIN_ROWS_PER_THREAD)
            .then(|| Arc::new(Self { properties: properties.into(), ..self.clone() }))
    }

    pub fn add_filter(&self, filter: KeyFilter) {
        self.filters().push(filter);
    }

    /// Says that only rows which meet a condition will be used.
    pub fn expect_filter(&self, condition: &Arc<dyn PhysicalExpr>) {
        self.condition.get_or_init(|| condition.clone());
    }

    fn filters(&self) -> MutexGuard<'_, Vec<KeyFilter>> {
        self.filters.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// With the filters whose keys are known by now.
    fn pieces(&self) -> Pieces {
        let (mut filters, mut hints, schema) = (self.filters().clone(), Hints::default(), self.schema());
        filters.retain(|filter| {
            let Some(keys) = filter.keys.get() else { return false };
            hints.tests.extend(keys.tests.iter().map(|test| (filter.column, test.clone())));
            let keys = filter.keys.clone();
            let test = move |arrays: Vec<ArrayRef>, _| keys.get()?.may_hold(&arrays[0]).ok();
            hints.sieves.push(Sieve::new(vec![filter.column], Box::new(test)));
            true
        });
        hints.sieves.extend(self.condition.get().and_then(|condition| sieve(condition, &schema)));
        let filtered = move |piece: Piece| {
            let (schema, mut filters) = (schema.clone(), Vec::from_iter(filters.iter().map(|own| (own.clone(), 0))));
            Box::new(piece.map(move |unnamed| {
                let (_, arrays, rows) = unnamed?.into_parts();
                with_keys(batch(&schema, arrays, rows)?, &mut filters).map_err(|error| SqlError::from(error).error)
            })) as Piece
        };
        (self.opened.start)(hints).map_ok(filtered).boxed()
    }

    fn batches(self) -> stream::BoxStream<'static, Result<RecordBatch>> {
        if self.properties.partitioning.partition_count() == 1 {
            return decode(self.pieces(), self.options.threads);
        }
        let taken = stream::unfold(self, async |read| {
            let piece = read.shared.get_or_init(|| (read.pieces().fuse().boxed()).into()).lock().await.next().await;
            Some((piece?, read))
        });
        decode(taken.boxed(), 1)
    }
}

/// `None` for a condition that may give another answer when it is tested again.
fn sieve(condition: &Arc<dyn PhysicalExpr>, all: &SchemaRef) -> Option<Sieve> {
    let columns: Vec<usize> = collect_columns(condition).iter().map(Column::index).collect();
    let schema = Arc::new(all.project(&columns).ok().filter(|_| !is_volatile(condition))?);
    let condition = reassign_expr_columns(condition.clone(), &schema).ok()?;
    let test = move |arrays, rows| {
        let passes = condition.evaluate(&batch(&schema, arrays, rows).ok()?).ok()?.into_array(rows).ok()?;
        let passes = passes.as_boolean_opt()?;
        Some(passes.nulls().map_or_else(|| passes.values().clone(), |known| passes.values() & known.inner()))
    };
    Some(Sieve::new(columns, Box::new(test)))
}

/// Each filter comes with the number of batches that it has yet to rest for.
fn with_keys(batch: RecordBatch, filters: &mut [(KeyFilter, usize)]) -> EngineResult<RecordBatch> {
    let mut kept: Option<BooleanBuffer> = None;
    for (filter, rest) in filters {
        *rest = rest.saturating_sub(1);
        let Some(keys) = filter.keys.get().filter(|_| *rest == 0) else { continue };
        let held = keys.may_hold(batch.column(filter.column))?;
        if filter.is_optional && held.count_set_bits() > held.len() / 4 * 3 {
            *rest = RESTING_BATCHES + 1;
        } else {
            kept = Some(kept.map_or_else(|| held.clone(), |kept| &kept & &held));
        }
    }
    Ok(match kept {
        Some(kept) => filter_record_batch(&batch, &BooleanArray::new(kept, None))?,
        None => batch,
    })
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
        let (read, pause) = (self.clone(), self.options.between_batches.clone());
        // A join makes the streams of both sides at once, but polls the second only when it has its keys.
        let batches = stream::once(async move { read.batches() }).flatten().and_then(move |batch| {
            let paused = futures::future::OptionFuture::from(pause.as_ref().map(|pause| pause()));
            async move {
                paused.await;
                Ok(batch)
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
        write!(f, "Read: {}", self.opened.description)?;
        let schema = self.schema();
        self.filters().iter().try_for_each(|own| write!(f, "; {} among a join's keys", schema.field(own.column).name()))
    }
}
