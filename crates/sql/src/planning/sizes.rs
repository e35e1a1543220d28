//! Guesses how many rows each step of a plan gives. A wrong guess costs time, and never changes an answer.

use std::collections::HashMap;

use datafusion::common::{Column, TableReference};
use datafusion::logical_expr::{Expr, FetchType, JoinType, LogicalPlan};

/// The share of rows that pass a condition of which nothing is known.
pub(super) const UNKNOWN_SHARE: f64 = 0.2;

#[derive(Clone, Copy)]
pub(super) struct Size {
    pub rows: f64,
    /// The rows of the largest table beneath, before any filter.
    pub whole: f64,
}

impl Size {
    pub fn of_table(rows: f64) -> Self {
        Self { rows, whole: rows }
    }

    pub fn times(self, share: f64) -> Self {
        Self { rows: (self.rows * share).max(1.0), ..self }
    }
}

/// Every table and column in a plan has a name of its own, so one of these serves all of it.
#[derive(Default)]
pub(super) struct Sizes {
    /// With the filter that is directly above each.
    pub tables: HashMap<TableReference, Size>,
    /// At most how many different values a column has.
    pub distinct: HashMap<Column, f64>,
}

impl Sizes {
    /// Of any step but a join.
    pub fn of_step(&mut self, step: &LogicalPlan, inputs: &[Size]) -> Size {
        let all = |size: fn(&Size) -> f64| inputs.iter().map(size).sum::<f64>().max(1.0);
        let input = Size { rows: all(|size| size.rows), whole: all(|size| size.whole) };
        match step {
            LogicalPlan::TableScan(scan) => self.tables.get(&scan.table_name).copied().unwrap_or(input),
            LogicalPlan::Values(values) => Size::of_table(values.values.len() as f64),
            LogicalPlan::Filter(filter) if !matches!(*filter.input, LogicalPlan::TableScan(_)) => {
                input.times(UNKNOWN_SHARE)
            }
            LogicalPlan::Aggregate(grouping) => {
                let groups: f64 = grouping.group_expr.iter().map(|key| self.distinct_values(key, input)).product();
                Size { rows: input.rows.min(groups), whole: input.whole.min(groups) }
            }
            LogicalPlan::Sort(sort) => Size { rows: input.rows.min(sort.fetch.unwrap_or(usize::MAX) as f64), ..input },
            LogicalPlan::Limit(limit) => match limit.get_fetch_type() {
                Ok(FetchType::Literal(Some(most))) => Size { rows: input.rows.min(most as f64), ..input },
                _ => input,
            },
            LogicalPlan::Projection(projection) => self.rename(step, &projection.expr, input),
            LogicalPlan::SubqueryAlias(alias) => {
                self.rename(step, &alias.input.schema().iter().map(Expr::from).collect::<Vec<_>>(), input)
            }
            _ => input,
        }
    }

    fn rename(&mut self, step: &LogicalPlan, values: &[Expr], input: Size) -> Size {
        for (column, value) in step.schema().columns().into_iter().zip(values) {
            self.distinct.insert(column, self.distinct_values(value, input));
        }
        input
    }

    fn distinct_values(&self, value: &Expr, input: Size) -> f64 {
        let of_column = |column: &Column| self.distinct.get(column).copied().unwrap_or(input.whole);
        value.column_refs().into_iter().map(of_column).product::<f64>().min(input.whole).max(1.0)
    }

    /// Takes the keys of one side for references to the other, as they usually are.
    pub fn of_join(&self, kind: JoinType, keys: &[(Expr, Expr)], left: Size, right: Size) -> Size {
        let values = |(a, b): &(Expr, Expr)| self.distinct_values(a, left).min(self.distinct_values(b, right));
        let combinations = keys.iter().map(values).product::<f64>().min(left.whole.min(right.whole)).max(1.0);
        let pairs = (left.rows * right.rows / combinations).clamp(1.0, f64::MAX);
        let rows = match kind {
            JoinType::Inner => pairs,
            JoinType::Left => pairs.max(left.rows),
            JoinType::Right => pairs.max(right.rows),
            JoinType::Full => pairs.max(left.rows + right.rows),
            JoinType::LeftSemi => return left.times((right.rows / combinations).min(1.0)),
            JoinType::RightSemi => return right.times((left.rows / combinations).min(1.0)),
            JoinType::LeftAnti | JoinType::LeftMark => return left,
            JoinType::RightAnti | JoinType::RightMark => return right,
        };
        Size { rows, whole: left.whole.max(right.whole) }
    }
}
