//! Makes a DataFusion window aggregate of an expression over the list of a frame's values.

use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, RecordBatch, new_null_array};
use datafusion::arrow::compute::{cast, concat};
use datafusion::arrow::datatypes::{Field, Schema, SchemaRef};
use datafusion::common::utils::SingleRowListArrayBuilder;
use datafusion::common::{DFSchema, ScalarValue, not_impl_err};
use datafusion::error::Result as Planned;
use datafusion::logical_expr::execution_props::ExecutionProps;
use datafusion::logical_expr::{Accumulator, AggregateUDF, Volatility, col, create_udaf};
use datafusion::physical_expr::{PhysicalExpr, create_physical_expr};
use lakeglass_core::Type;

use super::Typed;
use crate::error::Result;

/// The aggregate and its type. It serves frames that only grow.
pub(crate) fn by_frames(
    name: &str,
    item: &Type,
    of_list: impl FnOnce(Typed) -> Result<Typed>,
) -> Result<(Arc<AggregateUDF>, Type)> {
    let list = Type::list(item.clone());
    let schema = Arc::new(Schema::new(vec![Field::new("items", list.to_arrow(), true)]));
    let Typed { expr, ty, .. } = of_list(Typed::new(col("items"), list))?;
    let summary =
        create_physical_expr(&expr, &DFSchema::try_from(schema.clone())?, &ExecutionProps::new(), &Default::default())?;
    let empty = Frame { summary, schema, items: Vec::new() };
    let function = create_udaf(
        name,
        vec![item.to_arrow()],
        Arc::new(ty.to_arrow()),
        Volatility::Immutable,
        Arc::new(move |_| Ok(Box::new(empty.clone()))),
        Arc::default(),
    );
    Ok((Arc::new(function), ty))
}

#[derive(Clone, Debug)]
struct Frame {
    summary: Arc<dyn PhysicalExpr>,
    schema: SchemaRef,
    items: Vec<ArrayRef>,
}

impl Accumulator for Frame {
    fn update_batch(&mut self, values: &[ArrayRef]) -> Planned<()> {
        self.items.push(values[0].clone());
        Ok(())
    }

    fn evaluate(&mut self) -> Planned<ScalarValue> {
        let list_type = self.schema.field(0).data_type();
        let list = if self.items.is_empty() {
            new_null_array(list_type, 1)
        } else {
            self.items = vec![concat(&self.items.iter().map(AsRef::as_ref).collect::<Vec<_>>())?];
            cast(&SingleRowListArrayBuilder::new(self.items[0].clone()).build_list_array(), list_type)?
        };
        let summary = self.summary.evaluate(&RecordBatch::try_new(self.schema.clone(), vec![list])?)?;
        ScalarValue::try_from_array(&summary.into_array(1)?, 0)
    }

    fn size(&self) -> usize {
        self.items.iter().map(Array::get_array_memory_size).sum()
    }

    fn state(&mut self) -> Planned<Vec<ScalarValue>> {
        not_impl_err!("a window's aggregate over groups")
    }

    fn merge_batch(&mut self, _: &[ArrayRef]) -> Planned<()> {
        self.state().map(drop)
    }
}
