//! A diff as a table for programs: what happened to each row, its id, and each column's old and new value.

use arrow_array::RecordBatch;
use futures::stream::{self, LocalBoxStream};
use futures::{StreamExt, TryStreamExt};

use super::{Diff, DiffCell, DiffColumn, DiffRow};
use crate::value::build_batch;
use crate::{Column, Result, Type, Value};

/// How many values are read at once.
const WINDOW_CELLS: usize = 1 << 20;

impl Diff {
    /// `change` and `rowid`, then `old_NAME` and `new_NAME` for each column, where that snapshot has it.
    pub fn records(&self) -> (Vec<Column>, LocalBoxStream<'_, Result<RecordBatch>>) {
        let columns = |column: &DiffColumn| {
            let sides = ["old", "new"].into_iter().zip(&column.sides);
            let named = |side: &str, own: &Column| Column::new(format!("{side}_{}", own.name), own.ty.clone());
            sides.filter_map(|(side, own)| Some(named(side, own.as_ref()?))).collect()
        };
        self.laid_out(columns, |cell, column| {
            let sides = [cell.old, cell.new].into_iter().zip(&column.sides);
            sides.filter(|(_, own)| own.is_some()).map(|(value, _)| value.unwrap_or(Value::Null)).collect()
        })
    }

    /// `change` and `rowid`, then what `columns` and `values` make of each column.
    pub fn laid_out(
        &self,
        columns: fn(&DiffColumn) -> Vec<Column>,
        values: fn(DiffCell, &DiffColumn) -> Vec<Value>,
    ) -> (Vec<Column>, LocalBoxStream<'_, Result<RecordBatch>>) {
        let head = [Column::new("change", Type::Varchar), Column::new("rowid", Type::BIGINT)];
        let columns: Vec<Column> = head.into_iter().chain(self.columns.iter().flat_map(columns)).collect();
        let row = move |DiffRow { change, row_id, cells }: DiffRow| {
            let cells = cells.into_iter().zip(&self.columns).flat_map(|(cell, column)| values(cell, column));
            [Value::Text(change.name().into()), Value::integer(row_id)].into_iter().chain(cells).collect()
        };
        let step = WINDOW_CELLS.div_ceil(columns.len());
        let windows = stream::iter((0..self.total()).step_by(step)).then(move |offset| self.rows(offset, step as u64));
        let batches = windows.and_then({
            let columns = columns.clone();
            move |rows| std::future::ready(build_batch(&columns, &rows.into_iter().map(row).collect::<Vec<_>>()))
        });
        (columns, batches.boxed_local())
    }
}
