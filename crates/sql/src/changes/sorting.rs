//! A table's sort order, which the catalog holds as SQL, as a function for the core to sort by.

use std::sync::Arc;

use datafusion::arrow::array::{RecordBatch, UInt32Array};
use datafusion::arrow::compute::{SortColumn, concat, lexsort_to_indices};
use datafusion::logical_expr::execution_props::ExecutionProps;
use datafusion::physical_expr::{PhysicalSortExpr, create_physical_sort_exprs};
use lakeglass_core::catalog::SortKey;
use lakeglass_core::write::{Sorter, Writer};
use lakeglass_core::{Column, Error};

use crate::bind::{Binder, Outcome, Snapshots};
use crate::error::SqlError;
use crate::session::{Context, Scope};

pub fn sorter(writer: &Writer, columns: &[Column], keys: &[SortKey]) -> lakeglass_core::Result<Sorter> {
    let now = chrono::Utc::now().timestamp_micros();
    let scope = Scope { lakes: vec![Context::of(writer).into()], current: 0, schema: "main".into(), now, called: None };
    let Outcome::Done(bound) = Binder::bind(&scope, &Snapshots::new(), &[], |binder| binder.sort_order(columns, keys))
    else {
        return Err(Error::invalid("A sort key cannot read a table"));
    };
    let (plan, sorts) = bound.map_err(|error| error.error)?;
    let failed = |error| SqlError::from(error).error;
    let sorts = create_physical_sort_exprs(&sorts, plan.schema(), &ExecutionProps::new(), &Default::default())
        .map_err(failed)?;
    Ok(Arc::new(move |batches| order(&sorts, batches).map_err(failed)))
}

fn order(sorts: &[PhysicalSortExpr], batches: &[RecordBatch]) -> datafusion::error::Result<Vec<u32>> {
    let mut keys = Vec::new();
    for sort in sorts {
        let parts = batches.iter().map(|batch| sort.expr.evaluate(batch)?.into_array(batch.num_rows()));
        let parts = parts.collect::<datafusion::error::Result<Vec<_>>>()?;
        keys.push(SortColumn {
            values: concat(&parts.iter().map(AsRef::as_ref).collect::<Vec<_>>())?,
            options: Some(sort.options),
        });
    }
    // Rows that tie stay in the order in which they came.
    let rows: usize = batches.iter().map(RecordBatch::num_rows).sum();
    keys.push(SortColumn { values: Arc::new(UInt32Array::from_iter_values(0..rows as u32)), options: None });
    Ok(lexsort_to_indices(&keys, None)?.values().to_vec())
}
