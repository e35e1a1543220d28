//! OVER clauses, and the plan steps that compute them.

use datafusion::common::ScalarValue;
use datafusion::logical_expr::{
    Expr, LogicalPlan, LogicalPlanBuilder, WindowFrame, WindowFrameBound, WindowFrameUnits,
};
use lakeglass_core::{Type, Value};

use super::Binder;
use crate::error::{Result, invalid, not_supported, unsupported};
use crate::functions::windows::Window;
use crate::syntax::ast::{self, NamedWindowExpr, WindowType};
use crate::typed::{Typed, by_ticks};

impl Binder<'_> {
    pub(super) fn window(&mut self, over: &WindowType) -> Result<Window> {
        let spec = match over {
            WindowType::WindowSpec(spec) => self.completed(spec.clone())?,
            WindowType::NamedWindow(name) => self.named_window(name)?,
        };
        let partition_by =
            spec.partition_by.iter().map(|key| Ok(self.expression(key)?.key()?.expr)).collect::<Result<_>>()?;
        let mut order_by = self.sorts(&spec.order_by)?;
        self.has_heavy_work = true;
        self.depends_on_order |= order_by.is_empty();
        let Some(frame) = &spec.window_frame else {
            return Ok(Window {
                partition_by,
                frame: WindowFrame::new((!order_by.is_empty()).then_some(false)),
                order_by,
            });
        };
        let units = WindowFrameUnits::from(frame.units);
        let mut key = spec.order_by.first().map(|term| self.expression(&term.expr)).transpose()?.map(|key| key.ty);
        // A bound that overflows would run on to the partition's edge, and take in the NULLs there.
        if let (Some(narrow @ Type::Integer { bits: ..128, .. }), WindowFrameUnits::Range) = (&key, units) {
            let wide = Type::Decimal { precision: 38, scale: 0 };
            order_by[0].expr = Typed::new(order_by[0].expr.clone(), narrow.clone()).cast(&wide)?.expr;
            key = Some(wide);
        }
        let mut bound = |bound: &ast::WindowFrameBound| {
            Ok::<_, crate::SqlError>(match bound {
                ast::WindowFrameBound::CurrentRow => WindowFrameBound::CurrentRow,
                ast::WindowFrameBound::Preceding(offset) => {
                    WindowFrameBound::Preceding(self.offset(offset.as_deref(), units, key.as_ref())?)
                }
                ast::WindowFrameBound::Following(offset) => {
                    WindowFrameBound::Following(self.offset(offset.as_deref(), units, key.as_ref())?)
                }
            })
        };
        let (start, end) = (
            bound(&frame.start_bound)?,
            bound(frame.end_bound.as_ref().unwrap_or(&ast::WindowFrameBound::CurrentRow))?,
        );
        if matches!(&start, WindowFrameBound::Following(offset) if offset.is_null())
            || matches!(&end, WindowFrameBound::Preceding(offset) if offset.is_null())
        {
            return invalid("A frame cannot start at UNBOUNDED FOLLOWING or end at UNBOUNDED PRECEDING");
        }
        let has_distance =
            [&start, &end].iter().any(|bound| !bound.is_unbounded() && **bound != WindowFrameBound::CurrentRow);
        if let Some((ty, infinity)) = key.and_then(|ty| Some((ty.clone(), ty.infinity()?)))
            && has_distance
            && units == WindowFrameUnits::Range
        {
            // Its bounds would overflow, and take the frames of other rows with them.
            let finite = by_ticks("finite", Typed::new(order_by[0].expr.clone(), ty.clone()), ty, move |ticks| {
                match ticks.saturating_abs() == infinity {
                    true => Err(not_supported("RANGE with a distance over infinite times")),
                    false => Ok(Some(ticks)),
                }
            });
            order_by[0].expr = finite.expr;
        }
        let frame = WindowFrame::new_bounds(units, start, end);
        frame.regularize_order_bys(&mut order_by)?;
        Ok(Window { partition_by, order_by, frame })
    }

    fn named_window(&mut self, name: &ast::Ident) -> Result<ast::WindowSpec> {
        let definition =
            self.frame().windows.iter().find(|window| window.0.value.eq_ignore_ascii_case(&name.value)).cloned();
        self.deeper(|binder| match definition.map(|window| window.1) {
            Some(NamedWindowExpr::WindowSpec(spec)) => binder.completed(spec),
            Some(NamedWindowExpr::NamedWindow(other)) => binder.named_window(&other),
            None => invalid(format!("There is no window {name}")),
        })
    }

    /// Fills in what a window takes from the one that it names.
    fn completed(&mut self, spec: ast::WindowSpec) -> Result<ast::WindowSpec> {
        let Some(name) = &spec.window_name else { return Ok(spec) };
        let base = self.named_window(name)?;
        if (!spec.partition_by.is_empty() && !base.partition_by.is_empty())
            || (!spec.order_by.is_empty() && !base.order_by.is_empty())
        {
            return invalid(format!("A window cannot override the PARTITION BY or ORDER BY of {name}"));
        }
        Ok(ast::WindowSpec {
            window_name: None,
            partition_by: [base.partition_by, spec.partition_by].concat(),
            order_by: [base.order_by, spec.order_by].concat(),
            window_frame: spec.window_frame.or(base.window_frame),
        })
    }

    /// How far a frame reaches; NULL is unbounded.
    fn offset(
        &mut self,
        offset: Option<&ast::Expr>,
        units: WindowFrameUnits,
        key: Option<&Type>,
    ) -> Result<ScalarValue> {
        let Some(offset) = offset else { return Ok(ScalarValue::UInt64(None)) };
        let ty = match (units, key) {
            (WindowFrameUnits::Range, Some(ty)) if ty.infinity().is_some() => Type::Interval,
            (WindowFrameUnits::Range, Some(ty)) if ty.is_number() => ty.clone(),
            (WindowFrameUnits::Range, _) => {
                return invalid("RANGE with a distance needs one number, date or timestamp in ORDER BY");
            }
            _ => Type::UBIGINT,
        };
        let given = self.expression(offset)?;
        // A number of days is a distance between dates.
        let given = if key == Some(&Type::Date) && ty == Type::Interval && given.ty.is_number() {
            crate::functions::call("to_days", vec![given])?
        } else {
            given
        };
        let value = given.clone().cast(&ty)?.evaluate("A frame's distance")?;
        let zero = Value::parse("0", &ty)?;
        let is_exact = ty.is_float() || value.convert(&ty, &given.ty).ok() == given.value();
        let is_whole_days = key != Some(&Type::Date) || !matches!(value, Value::Interval { micros: 1.., .. });
        if value.compare(&zero).is_none_or(|order| order.is_lt()) {
            return invalid("A frame's distance cannot be negative or NULL");
        }
        if !is_exact || !is_whole_days {
            return unsupported("a frame's distance that is finer than what it is ordered by");
        }
        Ok(Typed::constant(value, ty)?.expr.as_literal().cloned().unwrap_or(ScalarValue::Null))
    }

    /// Computes the window functions in some values, which then refer to their columns.
    pub(super) fn windows(&mut self, mut plan: LogicalPlan, mut values: Vec<&mut Typed>) -> Result<LogicalPlan> {
        let mut calls = self.extract(&mut values, &plan, |expr| matches!(expr, Expr::WindowFunction(_)))?;
        let sorting = |call: &Expr| match call.clone().unalias() {
            Expr::WindowFunction(call) => Some((call.params.partition_by, call.params.order_by)),
            _ => None,
        };
        // Those that sort nothing go first, while the rows are still in their own order.
        calls.sort_by_key(|call| {
            sorting(call).is_some_and(|(partition_by, order_by)| !partition_by.is_empty() || !order_by.is_empty())
        });
        while let Some(first) = calls.first().map(sorting) {
            let alike: Vec<Expr> = calls.extract_if(.., |call| sorting(call) == first).collect();
            plan = LogicalPlanBuilder::from(plan).window(alike)?.build()?;
        }
        Ok(plan)
    }
}
