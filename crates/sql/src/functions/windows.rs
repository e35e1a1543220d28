//! The functions that exist only over a window.

use std::sync::Arc;

use datafusion::functions_window::{cume_dist, lead_lag, nth_value, ntile, rank, row_number};
use datafusion::logical_expr::expr::{NullTreatment, WindowFunction, WindowFunctionParams};
use datafusion::logical_expr::{Expr, SortExpr, WindowFrame, WindowFunctionDefinition, WindowUDF};
use lakeglass_core::{Type, Value};

use super::aggregates::Modifiers;
use crate::error::{Result, invalid, unsupported};
use crate::typed::{Typed, exprs};

#[derive(Clone)]
pub(crate) struct Window {
    pub partition_by: Vec<Expr>,
    pub order_by: Vec<SortExpr>,
    pub frame: WindowFrame,
}

impl Window {
    /// All the rows with the same keys.
    pub fn whole(partition_by: Vec<Expr>) -> Self {
        Self { partition_by, order_by: Vec::new(), frame: WindowFrame::new(None) }
    }

    pub(super) fn apply(
        &self,
        fun: WindowFunctionDefinition,
        args: Vec<Expr>,
        filter: Option<Box<Expr>>,
        distinct: bool,
        ignores_nulls: bool,
    ) -> Expr {
        let Self { partition_by, order_by, frame: window_frame } = self.clone();
        let null_treatment = ignores_nulls.then_some(NullTreatment::IgnoreNulls);
        let params =
            WindowFunctionParams { args, partition_by, order_by, window_frame, filter, null_treatment, distinct };
        Expr::WindowFunction(Box::new(WindowFunction { fun, params }))
    }
}

pub(crate) fn row_number(partition_by: Vec<Expr>, order_by: Vec<SortExpr>) -> Result<Typed> {
    let window = Window { order_by, ..Window::whole(partition_by) };
    Ok(Typed::native(window.apply(row_number::row_number_udwf().into(), Vec::new(), None, false, false), Type::BIGINT))
}

/// `None` if `name` is not such a function.
pub(crate) fn call(name: &str, arguments: &[Typed], how: &Modifiers) -> Result<Option<Typed>> {
    let Some(window) = &how.window else { return Ok(None) };
    let count =
        |value: &Typed| match value.clone().cast(&Type::BIGINT)?.evaluate(&format!("The count of {name}"))?.as_i64() {
            Some(count) if count > 0 || name == "lag" || name == "lead" => Ok(Typed::integer(count)),
            _ => invalid(format!("{name} needs a count above 0")),
        };
    let (function, arguments, ty): (fn() -> Arc<WindowUDF>, Vec<Typed>, Type) = match (name, arguments) {
        ("row_number", []) => (row_number::row_number_udwf, Vec::new(), Type::BIGINT),
        ("rank", []) => (rank::rank_udwf, Vec::new(), Type::BIGINT),
        ("dense_rank" | "rank_dense", []) => (rank::dense_rank_udwf, Vec::new(), Type::BIGINT),
        ("percent_rank", []) => (rank::percent_rank_udwf, Vec::new(), Type::Float64),
        ("cume_dist", []) => (cume_dist::cume_dist_udwf, Vec::new(), Type::Float64),
        ("ntile", [buckets]) => (ntile::ntile_udwf, vec![count(buckets)?], Type::BIGINT),
        ("first_value" | "first", [value]) => (nth_value::first_value_udwf, vec![value.clone()], value.ty.clone()),
        ("last_value" | "last", [value]) => (nth_value::last_value_udwf, vec![value.clone()], value.ty.clone()),
        ("nth_value", [value, position]) => {
            (nth_value::nth_value_udwf, vec![value.clone(), count(position)?], value.ty.clone())
        }
        // A default that varies is taken where the same step over a constant finds no row.
        ("lag" | "lead", [value, offset, default]) if default.expr.any_column_refs() && !how.ignores_nulls => {
            let step = |value: Typed| Ok(call(name, &[value, offset.clone()], how)?.unwrap_or_else(Typed::null));
            let (found, other): (Result<_>, Result<_>) = (step(Typed::integer(1)), step(value.clone()));
            return Typed::case(vec![found?.is_null()], vec![default.clone().cast(&value.ty)?, other?]).map(Some);
        }
        ("lag" | "lead", [value, rest @ ..]) if rest.len() <= 2 => {
            let offset = rest.first().map_or(Ok(Typed::integer(1)), count)?;
            let default = rest.get(1).map_or(Ok(Value::Null), |default| {
                default.clone().cast(&value.ty)?.evaluate(&format!("The default of {name}"))
            })?;
            let function = if name == "lag" { lead_lag::lag_udwf } else { lead_lag::lead_udwf };
            (function, vec![value.clone(), offset, Typed::constant(default, value.ty.clone())?], value.ty.clone())
        }
        _ => return Ok(None),
    };
    if how.distinct || how.filter.is_some() || !how.order_by.is_empty() {
        return unsupported(format_args!("DISTINCT, FILTER or ORDER BY inside {name}"));
    }
    Ok(Some(Typed::native(window.apply(function().into(), exprs(arguments), None, false, how.ignores_nulls), ty)))
}
