//! Expressions with DuckDB's types. Every conversion is spelled out here, so DataFusion never has to choose one.

mod arithmetic;
mod cast;
mod coercion;
mod compare;
mod frames;
mod kernel;
mod reading;

use std::sync::Arc;

pub(crate) use arithmetic::Arithmetic;
pub(crate) use cast::as_column;
pub(crate) use coercion::{Leniency, common_type, unify};
pub(crate) use compare::{CANONICAL, comparable, holds_for, like};
use datafusion::common::{DFSchema, ScalarValue};
use datafusion::logical_expr::execution_props::ExecutionProps;
use datafusion::logical_expr::expr::{Case, ScalarFunction};
use datafusion::logical_expr::{Expr, ScalarUDF};
pub(crate) use frames::by_frames;
pub(crate) use kernel::{Nulls, by_arrays, by_rows, by_ticks};
use lakeglass_core::value::{build_array, build_batch};
use lakeglass_core::{Type, Value};
pub(crate) use reading::read;

use crate::error::{Result, invalid};

/// An expression whose Arrow type is `ty`'s.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Typed {
    pub expr: Expr,
    pub ty: Type,
    /// A string or a whole number as it was typed, which takes on the type of what it meets.
    pub is_literal: bool,
}

impl Typed {
    pub fn new(expr: Expr, ty: Type) -> Self {
        Self { expr, ty, is_literal: false }
    }

    pub fn boolean(expr: Expr) -> Self {
        Self::new(expr, Type::Boolean)
    }

    pub fn constant(value: Value, ty: Type) -> Result<Self> {
        Ok(Self::new(Expr::Literal(ScalarValue::try_from_array(&build_array(&[value], &ty)?, 0)?, None), ty))
    }

    pub fn null() -> Self {
        Self::new(Expr::Literal(ScalarValue::Null, None), Type::Null)
    }

    pub fn text(text: impl Into<String>) -> Self {
        Self {
            is_literal: true,
            ..Self::new(Expr::Literal(ScalarValue::Utf8View(Some(text.into())), None), Type::Varchar)
        }
    }

    pub fn integer(value: i64) -> Self {
        Self::new(Expr::Literal(value.into(), None), Type::BIGINT)
    }

    /// An expression of DataFusion's own, whose Arrow type may be another layout or width of `ty`.
    pub fn native(expr: Expr, ty: Type) -> Self {
        Self::new(datafusion::logical_expr::cast(expr, ty.to_arrow()), ty)
    }

    pub fn call(function: Arc<ScalarUDF>, arguments: Vec<Self>, ty: Type) -> Self {
        Self::native(Expr::ScalarFunction(ScalarFunction::new_udf(function, exprs(arguments))), ty)
    }

    /// The first result whose condition holds, else the last result.
    pub fn case(conditions: Vec<Self>, results: Vec<Self>) -> Result<Self> {
        let (mut results, ty) = unify(results, Leniency::Strict, "CASE")?;
        let otherwise = results.pop().map(|otherwise| otherwise.expr.into());
        let branches =
            conditions.into_iter().zip(results).map(|(when, then)| Ok((when.condition()?.into(), then.expr.into())));
        Ok(Self::new(Expr::Case(Case::new(None, branches.collect::<Result<_>>()?, otherwise)), ty))
    }

    pub fn is_null(&self) -> Self {
        Self::boolean(self.expr.clone().is_null())
    }

    pub fn condition(self) -> Result<Expr> {
        Ok(self.cast(&Type::Boolean)?.expr)
    }

    pub fn negate_if(self, negated: bool) -> Result<Self> {
        Ok(if negated { Self::boolean(Expr::Not(self.condition()?.into())) } else { self })
    }

    /// The value, if this is a plain constant.
    pub fn value(&self) -> Option<Value> {
        value_of(&self.expr)
    }

    /// The value of an expression that must not depend on any row. `what` names it in the error.
    pub fn evaluate(&self, what: &str) -> Result<Value> {
        if let Some(value) = self.value() {
            return Ok(value);
        }
        let planned = datafusion::physical_expr::create_physical_expr(
            &self.expr,
            &DFSchema::empty(),
            &ExecutionProps::new(),
            &Default::default(),
        );
        let Ok(planned) = planned else { return invalid(format!("{what} must be a constant")) };
        let batch = build_batch(&[], &[Vec::new()])?;
        Ok(Value::of_array(&planned.evaluate(&batch)?.into_array(1)?, 0))
    }

    pub fn evaluate_text(&self, what: &str) -> Result<String> {
        match self.evaluate(what)? {
            Value::Text(text) => Ok(text),
            _ => invalid(format!("{what} must be text")),
        }
    }
}

pub(crate) fn value_of(expr: &Expr) -> Option<Value> {
    Some(Value::of_array(&expr.as_literal()?.to_array().ok()?, 0))
}

pub(crate) fn exprs(values: Vec<Typed>) -> Vec<Expr> {
    values.into_iter().map(|value| value.expr).collect()
}

/// Joins with AND or OR as a balanced tree, since whatever walks it recurses.
pub(crate) fn balanced(mut parts: Vec<Expr>, join: fn(Expr, Expr) -> Expr) -> Option<Expr> {
    if parts.len() < 2 {
        return parts.pop();
    }
    let second = parts.split_off(parts.len() / 2);
    Some(join(balanced(parts, join)?, balanced(second, join)?))
}
