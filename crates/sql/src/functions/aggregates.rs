//! Aggregates, over groups or over windows. Most are DataFusion's with the types made DuckDB's;
//! the others collect a list and go to [`super::summaries`].

use std::sync::Arc;

use datafusion::functions_aggregate as engine;
use datafusion::logical_expr::expr::AggregateFunction;
use datafusion::logical_expr::{AggregateUDF, Expr, Operator, SortExpr};
use lakeglass_core::{Error, Type, Value};

use super::windows::Window;
use super::{Contents, fail, summaries, take};
use crate::error::{Result, invalid, unsupported};
use crate::typed::{Nulls, Typed, by_arrays, by_frames, by_rows, exprs};

type Native = fn() -> Arc<AggregateUDF>;

/// DataFusion's aggregates of one or two doubles.
const STATISTICS: [(&str, usize, Native); 13] = [
    ("stddev stddev_samp", 1, engine::stddev::stddev_udaf),
    ("stddev_pop", 1, engine::stddev::stddev_pop_udaf),
    ("variance var_samp", 1, engine::variance::var_samp_udaf),
    ("var_pop", 1, engine::variance::var_pop_udaf),
    ("covar_samp", 2, engine::covariance::covar_samp_udaf),
    ("covar_pop", 2, engine::covariance::covar_pop_udaf),
    ("regr_avgx", 2, engine::regr::regr_avgx_udaf),
    ("regr_avgy", 2, engine::regr::regr_avgy_udaf),
    ("regr_sxx", 2, engine::regr::regr_sxx_udaf),
    ("regr_syy", 2, engine::regr::regr_syy_udaf),
    ("regr_sxy", 2, engine::regr::regr_sxy_udaf),
    ("regr_intercept", 2, engine::regr::regr_intercept_udaf),
    ("regr_r2", 2, engine::regr::regr_r2_udaf),
];

const OTHERS: &str = "count_star count_if countif approx_count_distinct list array_agg arbitrary grouping grouping_id \
    arg_max argmax max_by arg_min argmin min_by bit_and bit_or bit_xor corr regr_slope regr_count percentile_cont percentile_disc";

pub(super) fn names() -> impl Iterator<Item = &'static str> {
    STATISTICS.iter().map(|statistic| statistic.0).chain([summaries::NAMES, OTHERS]).flat_map(|names| names.split(' '))
}

pub(crate) fn exists(name: &str) -> bool {
    names().any(|own| own == name)
}

pub(crate) fn depends_on_order(name: &str) -> bool {
    "first last arbitrary any_value list array_agg string_agg group_concat listagg mode"
        .split(' ')
        .any(|own| own == name)
}

/// Whether one of DataFusion's aggregates depends on the order of its rows.
pub(crate) fn takes_order(function: &AggregateUDF) -> bool {
    ["first_value", "last_value", "array_agg"].contains(&function.name())
}

/// Everything about a call but its name and arguments.
#[derive(Clone, Default)]
pub(crate) struct Modifiers {
    pub distinct: bool,
    pub filter: Option<Expr>,
    pub order_by: Vec<SortExpr>,
    pub ignores_nulls: bool,
    pub window: Option<Window>,
}

impl Modifiers {
    fn apply(&self, function: Native, arguments: Vec<Typed>, ty: Type) -> Result<Typed> {
        let (function, arguments, filter) = (function(), exprs(arguments), self.filter.clone().map(Box::new));
        // Sorting for an aggregate that does not care would only cost time.
        let order_by = if takes_order(&function) { self.order_by.clone() } else { Vec::new() };
        let call = match &self.window {
            Some(_) if !order_by.is_empty() => return unsupported("ORDER BY inside an aggregate that has OVER"),
            Some(window) => {
                // DataFusion takes a running max for sorted, and mistakes where its NULLs are. It sees nothing in this.
                let value =
                    Typed::native(window.apply(function.into(), arguments, filter, self.distinct, false), ty.clone());
                return Ok(by_arrays("unsorted", vec![value], ty, |operands, _| Ok(operands[0].array.clone())));
            }
            None => Expr::AggregateFunction(AggregateFunction::new_udf(
                function,
                arguments,
                self.distinct,
                filter,
                order_by,
                None,
            )),
        };
        Ok(Typed::native(call, ty))
    }

    /// The same, for the rows where none of `values` is NULL.
    fn where_present(&self, values: &[Typed]) -> Self {
        let present = values.iter().map(|value| value.expr.clone().is_not_null());
        Self { filter: self.filter.clone().into_iter().chain(present).reduce(Expr::and), ..self.clone() }
    }

    fn slides(&self) -> bool {
        self.window.as_ref().is_some_and(|window| !window.frame.start_bound.is_unbounded())
    }

    fn list(&self, item: Typed) -> Result<Typed> {
        let item = if item.ty == Type::Null { item.cast(&Type::INTEGER)? } else { item };
        let ty = Type::list(item.ty.clone());
        self.apply(engine::array_agg::array_agg_udaf, vec![item], ty)
    }

    fn count(&self, value: Typed) -> Result<Typed> {
        self.apply(engine::count::count_udaf, vec![value], Type::BIGINT)
    }

    fn summary(&self, name: &str, mut arguments: Vec<Typed>) -> Result<Typed> {
        let item = arguments[0].clone();
        match &self.window {
            // Each row would get a list of its own, as long as the partition.
            Some(window) if !self.slides() && !self.distinct && self.order_by.is_empty() && item.ty != Type::Null => {
                let (function, ty) = by_frames(name, &item.ty, |list| {
                    arguments[0] = list;
                    summaries::of_list(name, arguments)
                })?;
                let filter = self.filter.clone().map(Box::new);
                Ok(Typed::new(window.apply(function.into(), vec![item.expr], filter, false, false), ty))
            }
            _ => {
                arguments[0] = self.list(item)?;
                summaries::of_list(name, arguments)
            }
        }
    }

    /// Whole numbers are added in 128 bits, which no count of 64-bit ones can fill; wider ones in 256, then checked.
    fn sum(&self, value: Typed) -> Result<Typed> {
        let ty = summaries::sum_type(&value.ty)?;
        let (addend, total) = match value.ty {
            _ if ty.is_float() => (ty.clone(), ty.clone()),
            Type::Decimal { precision: ..=28, .. } => (value.ty.clone(), ty.clone()),
            Type::Decimal { scale, .. } => {
                (Type::Decimal { precision: 60, scale }, Type::Decimal { precision: 70, scale })
            }
            Type::HUGEINT => (Type::Decimal { precision: 60, scale: 0 }, Type::Decimal { precision: 70, scale: 0 }),
            Type::Integer { bits: ..=16, .. } | Type::Boolean | Type::Null => (Type::BIGINT, Type::BIGINT),
            _ => (Type::Decimal { precision: 20, scale: 0 }, Type::Decimal { precision: 38, scale: 0 }),
        };
        self.apply(engine::sum::sum_udaf, vec![value.cast(&addend)?], total)?.cast(&ty)
    }

    fn statistic(&self, function: Native, arguments: Vec<Typed>) -> Result<Typed> {
        if let Some(other) = arguments.iter().find(|argument| !argument.passes_for(&Type::Float64)) {
            return invalid(format!("This aggregate takes numbers, not {}", other.ty));
        }
        self.apply(
            function,
            arguments.into_iter().map(|argument| argument.cast(&Type::Float64)).collect::<Result<_>>()?,
            Type::Float64,
        )
    }
}

pub(crate) fn call(name: &str, mut arguments: Vec<Typed>, mut how: Modifiers) -> Result<Typed> {
    if how.distinct {
        arguments = arguments
            .into_iter()
            .map(|value| if value.ty.is_float() || name == "count" { value.key() } else { Ok(value) })
            .collect::<Result<_>>()?;
    }
    if how.ignores_nulls {
        how = how.where_present(&arguments);
    }
    let name = match name {
        "mean" => "avg",
        "arbitrary" => "first",
        name => name,
    };
    // A frame that runs to the end grows, and does not slide, when it is walked backwards.
    let is_backwards = how.slides() && !depends_on_order(name);
    if let Some(window) = &mut how.window
        && is_backwards
        && window.frame.end_bound.is_unbounded()
        && !window.order_by.is_empty()
    {
        window.frame = window.frame.reverse();
        window.order_by = window.order_by.iter().map(SortExpr::reverse).collect();
    }
    let ty = arguments.first().map_or(Type::Null, |first| first.ty.clone());
    let statistic = STATISTICS
        .iter()
        .find(|(names, count, _)| names.split(' ').any(|own| own == name) && *count == arguments.len());
    // DataFusion slides a window by subtracting, which leaves crumbs of a float behind and never sheds a NaN.
    let needs_list = how.slides()
        && ((ty.is_float() && ["sum", "avg"].contains(&name))
            || !["sum", "avg", "count", "min", "max"].contains(&name));
    match (name, &arguments[..]) {
        ("count" | "count_star", []) => how.count(Typed::integer(1)),
        ("count", [value]) => how.count(value.clone()),
        ("approx_count_distinct", [value]) => Modifiers { distinct: true, ..how }.count(value.clone().key()?),
        ("count_if" | "countif", [test]) if test.passes_for(&Type::Boolean) => how.sum(test.clone()),
        ("regr_count", [_, _]) => {
            how.where_present(&arguments).count(Typed::integer(1))?.cast(&Type::Integer { bits: 32, signed: false })
        }
        ("list" | "array_agg", [item]) => how.list(item.clone()),
        ("arg_max" | "argmax" | "max_by" | "arg_min" | "argmin" | "min_by", [_, _]) => {
            let (mut how, is_min) = (how.where_present(&arguments), name.contains("min"));
            if how.window.is_some() {
                let best =
                    how.summary(if is_min { "arg_min" } else { "arg_max" }, vec![super::call("row", arguments)?])?;
                return super::structs::field(best, "#1");
            }
            let [value, rank] = take(arguments);
            how.order_by.splice(..0, rank.sort_keys(is_min, false)?);
            call("first", vec![value], how)
        }
        (_, [_, ..]) if needs_list && summaries::exists(name) => how.summary(name, arguments),
        _ if needs_list => unsupported(format_args!("{name} over a window whose start moves")),
        ("sum", [value]) if ty != Type::Interval => how.sum(value.clone()),
        ("avg", [value]) if ty.is_number() || ty == Type::Null => {
            mean(how.sum(value.clone())?, how.count(value.clone())?)
        }
        ("min" | "max", [value]) if !ty.is_nested() && !value.key_differs() => how.apply(
            if name == "min" { engine::min_max::min_udaf } else { engine::min_max::max_udaf },
            vec![value.clone().key()?],
            ty,
        ),
        ("bool_and" | "bool_or", [test]) if test.passes_for(&Type::Boolean) => {
            let function =
                if name == "bool_and" { engine::bool_and_or::bool_and_udaf } else { engine::bool_and_or::bool_or_udaf };
            how.apply(function, vec![test.clone().cast(&Type::Boolean)?], Type::Boolean)
        }
        ("bit_and" | "bit_or" | "bit_xor", [_]) if matches!(ty, Type::Integer { bits: ..128, .. }) => {
            use engine::bit_and_or_xor::*;
            how.apply(
                if name == "bit_and" {
                    bit_and_udaf
                } else if name == "bit_or" {
                    bit_or_udaf
                } else {
                    bit_xor_udaf
                },
                arguments,
                ty,
            )
        }
        ("first" | "last" | "any_value", [_]) if how.window.is_none() => {
            let how = if name == "any_value" { how.where_present(&arguments) } else { how };
            how.apply(
                if name == "last" { engine::first_last::last_value_udaf } else { engine::first_last::first_value_udaf },
                arguments,
                ty,
            )
        }
        ("grouping" | "grouping_id", [_, ..]) => how.apply(engine::grouping::grouping_udaf, arguments, Type::BIGINT),
        // Where the spread is zero these are NaN in DuckDB, and NULL in DataFusion.
        ("corr" | "regr_slope", [_, _]) => {
            let pairs = how.where_present(&arguments);
            let spread = |at: usize| pairs.statistic(engine::stddev::stddev_pop_udaf, vec![arguments[at].clone()]);
            let divisor = crate::typed::Arithmetic::Multiply.apply(spread(usize::from(name != "corr"))?, spread(1)?)?;
            crate::typed::Arithmetic::Divide
                .apply(how.statistic(engine::covariance::covar_pop_udaf, arguments.clone())?, divisor)
        }
        ("regr_r2", [y, x]) => {
            let pairs = how.where_present(&arguments);
            let is_flat = |value: &Typed| {
                pairs
                    .statistic(engine::variance::var_pop_udaf, vec![value.clone()])?
                    .compare(Operator::Eq, Typed::integer(0))
            };
            let fit = how.statistic(engine::regr::regr_r2_udaf, arguments.clone())?;
            Typed::case(vec![is_flat(x)?, is_flat(y)?], vec![Typed::null(), Typed::integer(1), fit])
        }
        _ => match statistic {
            Some((_, 1, function)) if !how.distinct => Ok(by_rows(
                "finite",
                vec![how.statistic(*function, arguments)?],
                Type::Float64,
                Nulls::Propagate,
                |a| match a[0].float().is_finite() {
                    true => Ok(a[0].clone()),
                    false => fail("A variance is out of range: its values hold NaN or infinity, or overflow"),
                },
            )),
            Some((_, _, function)) if !how.distinct => how.statistic(*function, arguments),
            _ if summaries::exists(name) && !arguments.is_empty() => how.summary(name, arguments),
            _ if exists(name) => unsupported(format_args!("{name} with these arguments here")),
            _ => Err(match super::call(name, arguments) {
                Ok(_) => Error::invalid(format!(
                    "{name} is not an aggregate, so it takes no OVER, FILTER, DISTINCT or ORDER BY"
                ))
                .into(),
                Err(error) => error,
            }),
        },
    }
}

/// An exact sum is divided only once, so the average is rounded only once.
pub(super) fn mean(sum: Typed, count: Typed) -> Result<Typed> {
    let unit = if let Type::Decimal { scale, .. } = sum.ty { 10f64.powi(scale.into()) } else { 1.0 };
    Ok(by_rows("mean", vec![sum, count], Type::Float64, Nulls::Propagate, move |a| {
        let sum = if let Value::Integer(digits) = a[0] { digits.as_i128() as f64 } else { a[0].float() };
        Ok(Value::Float(sum / (a[1].int() as f64 * unit)))
    }))
}

pub(crate) fn first(value: Typed) -> Result<Typed> {
    call("first", vec![value], Modifiers::default())
}

pub(crate) fn list(item: Typed, order_by: Vec<SortExpr>) -> Result<Typed> {
    Modifiers { order_by, ..Modifiers::default() }.list(item)
}

pub(crate) fn count_where(test: Typed) -> Result<Typed> {
    Modifiers { filter: Some(test.expr), ..Modifiers::default() }.count(Typed::integer(1))
}

pub(crate) fn over(name: &str, value: Typed, window: &Window) -> Result<Typed> {
    call(name, vec![value], Modifiers { window: Some(window.clone()), ..Modifiers::default() })
}
