//! Ranks, `lag`, `lead` and running totals over sorted rows, for many partitions at once. DataFusion sets each
//! partition up by itself, which takes as long as some hundred rows.

use std::ops::Range;
use std::sync::Arc;

use datafusion::arrow::array::{
    Array, ArrayRef, ArrowNativeTypeOp, ArrowPrimitiveType, AsArray, Int64Array, PrimitiveArray, RecordBatch,
    UInt64Array,
};
use datafusion::arrow::compute::{concat_batches, interleave, partition};
use datafusion::arrow::datatypes::{DataType, Decimal128Type, Float64Type, Int64Type, SchemaRef};
use datafusion::common::ScalarValue;
use datafusion::error::Result;
use datafusion::execution::TaskContext;
use datafusion::logical_expr::{WindowFrameBound, WindowFrameUnits};
use datafusion::physical_expr::PhysicalExpr;
use datafusion::physical_expr::expressions::Literal;
use datafusion::physical_expr::window::{
    AggregateWindowExpr, PlainAggregateWindowExpr, StandardWindowExpr, WindowExpr,
};
use datafusion::physical_plan::InputOrderMode;
use datafusion::physical_plan::sorts::sort::SortExec;
use datafusion::physical_plan::windows::{BoundedWindowAggExec, WindowUDFExpr};

use super::{Operator, Start};
use crate::planning::Plan;

/// Only after a sort, which has had all the rows in memory.
pub(super) fn instead_of(step: &Plan) -> Option<Start> {
    let own = step.downcast_ref::<BoundedWindowAggExec>()?;
    let calls = own.window_expr().iter().map(|call| Some((call.clone(), Function::of(call.as_ref())?)));
    let windows = Windows { calls: calls.collect::<Option<_>>()?, schema: step.schema(), held: Vec::new() };
    (own.input_order_mode == InputOrderMode::Sorted && own.input().is::<SortExec>())
        .then(|| Arc::new(move |_: &TaskContext| -> Result<Box<dyn Operator>> { Ok(Box::new(windows.clone())) }) as _)
}

#[derive(Clone)]
enum Function {
    RowNumber,
    Rank,
    DenseRank,
    /// How many rows ahead, and the value where there is no such row.
    Shift(i64, ScalarValue),
    /// From the partition's start to the row, or with `has_peers`, to the last row that sorts the same.
    Running {
        is_count: bool,
        has_peers: bool,
    },
}

impl Function {
    fn of(call: &dyn WindowExpr) -> Option<Self> {
        let ty = call.field().ok()?.data_type().clone();
        if let Some(running) = call.as_any().downcast_ref::<PlainAggregateWindowExpr>() {
            let (total, frame) = (running.get_aggregate_expr(), call.get_window_frame());
            let is_count = total.fun().name() == "count";
            let is_sum = total.fun().name() == "sum"
                && matches!(ty, DataType::Int64 | DataType::Float64 | DataType::Decimal128(..));
            let is_plain = !total.is_distinct() && running.filter_expr().is_none() && total.expressions().len() == 1;
            let runs = frame.start_bound.is_unbounded() && frame.end_bound == WindowFrameBound::CurrentRow;
            let has_peers = frame.units != WindowFrameUnits::Rows;
            return ((is_count || is_sum) && is_plain && runs).then_some(Self::Running { is_count, has_peers });
        }
        let function = call.as_any().downcast_ref::<StandardWindowExpr>()?.get_standard_func_expr();
        let function = function.as_any().downcast_ref::<WindowUDFExpr>().filter(|own| !own.ignore_nulls())?;
        let constant = |at: usize| Some(function.args().get(at)?.downcast_ref::<Literal>()?.value().clone());
        match function.fun().name() {
            "row_number" => Some(Self::RowNumber),
            "rank" => Some(Self::Rank),
            "dense_rank" => Some(Self::DenseRank),
            name @ ("lag" | "lead") if !ty.is_null() => {
                let ScalarValue::Int64(Some(rows)) = constant(1)? else { return None };
                let ahead = if (name == "lead") != function.is_reversed() { rows } else { rows.checked_neg()? };
                Some(Self::Shift(ahead, constant(2).filter(|default| default.data_type() == ty)?))
            }
            _ => None,
        }
    }
}

#[derive(Clone)]
struct Windows {
    calls: Vec<(Arc<dyn WindowExpr>, Function)>,
    schema: SchemaRef,
    /// Rows up to a partition that may go on.
    held: Vec<RecordBatch>,
}

impl Operator for Windows {
    fn add(&mut self, batch: RecordBatch) -> Result<Option<RecordBatch>> {
        let last = runs(self.calls[0].0.partition_by(), &batch)?.pop().filter(|last| last.start > 0);
        let Some(last) = last else {
            self.held.push(batch);
            return Ok(None);
        };
        self.held.push(batch.slice(0, last.start));
        self.finish().inspect(|_| self.held.push(batch.slice(last.start, last.len())))
    }

    fn finish(&mut self) -> Result<Option<RecordBatch>> {
        let Some(first) = self.held.first() else { return Ok(None) };
        let rows = concat_batches(&first.schema(), &std::mem::take(&mut self.held))?;
        let mut columns = rows.columns().to_vec();
        for (call, function) in &self.calls {
            columns.push(evaluate(call.as_ref(), function, &rows)?);
        }
        Ok(Some(RecordBatch::try_new(self.schema.clone(), columns)?))
    }
}

/// The runs of rows with the same keys.
fn runs(keys: &[Arc<dyn PhysicalExpr>], rows: &RecordBatch) -> Result<Vec<Range<usize>>> {
    let keys = keys.iter().map(|key| key.evaluate(rows)?.into_array(rows.num_rows())).collect::<Result<Vec<_>>>()?;
    Ok(if keys.is_empty() { Vec::from_iter(Some(0..rows.num_rows())) } else { partition(&keys)?.ranges() })
}

/// `rows` are whole partitions.
fn evaluate(call: &dyn WindowExpr, function: &Function, rows: &RecordBatch) -> Result<ArrayRef> {
    let partitions = runs(call.partition_by(), rows)?;

    let steps = |has_peers: bool| -> Result<Vec<Step>> {
        let keys = call.partition_by().iter().chain(call.order_by().iter().map(|key| &key.expr));
        let steps = match has_peers {
            true => runs(&Vec::from_iter(keys.cloned()), rows)?,
            false => (0..rows.num_rows()).map(|row| row..row + 1).collect(),
        };
        let mut starts = partitions.iter().map(|partition| partition.start).peekable();
        Ok(steps.into_iter().map(|rows| Step { is_first: starts.next_if_eq(&rows.start).is_some(), rows }).collect())
    };
    Ok(match *function {
        Function::RowNumber => ranks(&steps(false)?, true),
        Function::Rank => ranks(&steps(true)?, false),
        Function::DenseRank => ranks(&steps(true)?, true),
        Function::Shift(ahead, ref default) => {
            let mut places = Vec::with_capacity(rows.num_rows());
            for partition in &partitions {
                let other = |row: usize| {
                    usize::try_from((row as i64).checked_add(ahead)?).ok().filter(|at| partition.contains(at))
                };
                places.extend(partition.clone().map(|row| other(row).map_or((1, 0), |other| (0, other))));
            }
            interleave(&[&call.evaluate_args(rows)?[0], &default.to_array()?], &places)?
        }
        Function::Running { is_count, has_peers } => {
            let (values, steps) = (call.evaluate_args(rows)?.remove(0), steps(has_peers)?);
            match call.field()?.data_type() {
                _ if is_count => {
                    let nulls = values.logical_nulls();
                    let ones =
                        (0..values.len()).map(|row| nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row)).into());
                    sums::<Int64Type>(&Int64Array::from_iter_values(ones), &steps, &DataType::Int64)
                }
                ty @ DataType::Int64 => sums::<Int64Type>(&values, &steps, ty),
                ty @ DataType::Float64 => sums::<Float64Type>(&values, &steps, ty),
                ty => sums::<Decimal128Type>(&values, &steps, ty),
            }
        }
    })
}

/// Rows that get the same value.
struct Step {
    rows: Range<usize>,
    /// In its partition.
    is_first: bool,
}

fn ranks(steps: &[Step], is_dense: bool) -> ArrayRef {
    let (mut ranks, mut next) = (Vec::new(), 1);
    for step in steps {
        let rank = if step.is_first { 1 } else { next };
        ranks.resize(step.rows.end, rank);
        next = rank + if is_dense { 1 } else { step.rows.len() as u64 };
    }
    Arc::new(UInt64Array::from(ranks))
}

/// The addends' types are chosen so that no sum overflows.
fn sums<T: ArrowPrimitiveType>(values: &dyn Array, steps: &[Step], ty: &DataType) -> ArrayRef {
    let (values, mut sum) = (values.as_primitive::<T>(), None);
    let mut sums = PrimitiveArray::<T>::builder(values.len());
    for step in steps {
        let addends = step.rows.clone().filter(|row| values.is_valid(*row));
        // A sum starts from 0, so that of -0.0 is 0.0.
        let addends = addends.map(|row| T::Native::ZERO.add_wrapping(values.value(row)));
        sum = sum.filter(|_| !step.is_first).into_iter().chain(addends).reduce(T::Native::add_wrapping);
        step.rows.clone().for_each(|_| sums.append_option(sum));
    }
    Arc::new(sums.finish().with_data_type(ty.clone()))
}
