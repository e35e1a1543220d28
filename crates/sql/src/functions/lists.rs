//! Functions of lists. Positions count from 1, or back from -1.

use std::ops::Range;
use std::sync::Arc;

use datafusion::arrow::datatypes::Field;
use datafusion::functions_nested::{array_filter, array_transform};
use datafusion::logical_expr::expr::{HigherOrderFunction, Lambda, LambdaVariable, Unnest};
use datafusion::logical_expr::{Expr, Operator};
use lakeglass_core::{Type, Value};

use super::How::{Built, Rows};
use super::{Computed, Contents, Function, call, fail, intervals, summaries, take, within_limit};
use crate::error::{Result, invalid};
use crate::typed::{Leniency, Nulls, Typed, by_rows, common_type, unify};

pub(super) const FUNCTIONS: &[Function] = &[
    Function(
        "list_value list_pack",
        "any...",
        Built(|_, items| {
            let (items, ty) = unify(items, Leniency::Strict, "A list")?;
            Ok(by_rows("list_value", items, Type::list(ty), Nulls::Passed, |items| Ok(Value::List(items.into()))))
        }),
    ),
    Function("unnest", "list", Built(|_, mut list| unnest(list.remove(0)))),
    Function(
        "array_extract list_extract list_element",
        "list, int",
        Built(|name, arguments| {
            let ty = element(&arguments[0]);
            Ok(by_rows(name, arguments, ty, Nulls::Propagate, |a| {
                Ok(index(a[0].items().len(), a[1].int()).map_or(Value::Null, |at| a[0].items()[at].clone()))
            }))
        }),
    ),
    Function(
        "array_slice list_slice",
        "list, int, int",
        Built(|name, arguments| {
            reshaped(name, arguments, |a| Ok(a[0].items()[slice(a[0].items().len(), a[1].int(), a[2].int())].into()))
        }),
    ),
    Function("len length array_length", "list -> int", Rows(|a| Ok(Value::integer(a[0].items().len() as u64)))),
    Function(
        "list_contains array_contains list_has array_has contains",
        "list, any",
        Built(|name, arguments| {
            Ok(by_rows(name, with_item(arguments)?, Type::Boolean, Nulls::Propagate, |a| {
                Ok(Value::Boolean(position(&a[0], &a[1]).is_some()))
            }))
        }),
    ),
    Function(
        "list_position array_position list_indexof array_indexof",
        "list, any",
        Built(|name, arguments| {
            let found =
                |a: &[Value]| Ok(position(&a[0], &a[1]).map_or(Value::Null, |at| Value::integer(at as u64 + 1)));
            Ok(by_rows(name, with_item(arguments)?, Type::INTEGER, Nulls::Passed, found))
        }),
    ),
    Function(
        "list_has_any array_has_any list_has_all array_has_all",
        "list, list",
        Built(|name, lists| {
            let is_any = name.ends_with("any");
            Ok(by_rows(name, unify(lists, Leniency::Strict, name)?.0, Type::Boolean, Nulls::Propagate, move |a| {
                let mut found = a[1]
                    .items()
                    .iter()
                    .filter(|item| **item != Value::Null)
                    .map(|item| position(&a[0], item).is_some());
                Ok(Value::Boolean(found.any(|is_found| is_found == is_any) == is_any))
            }))
        }),
    ),
    Function(
        "list_sort array_sort",
        "list, text?, text?",
        Built(|name, arguments| reshaped(name, arguments, |a| sorted(&a[0], &a[1..]))),
    ),
    Function(
        "list_reverse_sort array_reverse_sort",
        "list, text?",
        Built(|_, mut arguments| {
            arguments.insert(1, Typed::text("DESC"));
            call("list_sort", arguments)
        }),
    ),
    Function(
        "list_reverse array_reverse",
        "list",
        Built(|name, list| reshaped(name, list, |a| Ok(a[0].items().iter().rev().cloned().collect()))),
    ),
    Function("list_distinct array_distinct", "list", Built(|name, list| reshaped(name, list, |a| Ok(distinct(&a[0]))))),
    Function("list_unique array_unique", "list -> ubigint", Rows(|a| Ok(Value::integer(distinct(&a[0]).len() as u64)))),
    Function(
        "list_concat list_cat array_concat array_cat",
        "list, list...",
        Built(|name, lists| {
            let (lists, ty) = unify(lists, Leniency::Strict, name)?;
            Ok(by_rows("list_concat", lists, ty, Nulls::Passed, |lists| {
                Ok(Value::List(lists.iter().flat_map(Contents::items).cloned().collect()))
            }))
        }),
    ),
    Function(
        "list_append array_append array_push_back",
        "list, any",
        Built(|_, mut a| call("list_concat", vec![a.remove(0), call("list_value", a)?])),
    ),
    Function(
        "list_prepend array_prepend",
        "any, list",
        Built(|_, mut a| call("list_concat", vec![call("list_value", vec![a.remove(0)])?, a.remove(0)])),
    ),
    Function(
        "flatten",
        "list",
        Built(|name, lists| {
            let ty @ Type::List(_) = element(&lists[0]) else { return invalid("flatten takes a list of lists") };
            Ok(by_rows(name, lists, ty, Nulls::Propagate, |a| {
                Ok(Value::List(a[0].items().iter().flat_map(Contents::items).cloned().collect()))
            }))
        }),
    ),
    Function(
        "array_to_string",
        "list, text",
        Built(|_, arguments| {
            let is_empty = call("len", arguments[..1].to_vec())?.compare(Operator::Eq, Typed::integer(0))?;
            Typed::case(vec![is_empty], vec![Typed::text(""), summaries::of_list("string_agg", arguments)?])
        }),
    ),
    Function(
        "list_aggregate list_aggr array_aggregate array_aggr aggregate",
        "list, text, any...",
        Built(|_, mut arguments| {
            summaries::of_list(&arguments.remove(1).evaluate_text("An aggregate's name")?.to_lowercase(), arguments)
        }),
    ),
    Function("range", "int, int?, int? -> int[]", Rows(|bounds| numbers(bounds, false))),
    Function("generate_series", "int, int?, int? -> int[]", Rows(|bounds| numbers(bounds, true))),
    Function("range", "timestamp, timestamp, interval -> timestamp[]", Rows(|a| moments(a, false))),
    Function("generate_series", "timestamp, timestamp, interval -> timestamp[]", Rows(|a| moments(a, true))),
    Function("range", "timestamptz, timestamptz, interval -> timestamptz[]", Rows(|a| moments(a, false))),
    Function("generate_series", "timestamptz, timestamptz, interval -> timestamptz[]", Rows(|a| moments(a, true))),
];

pub(super) fn element(list: &Typed) -> Type {
    if let Type::List(element) = &list.ty { element.ty.clone() } else { Type::Null }
}

/// An item of the list, in a row of its own. The binder turns it into a step of the plan.
pub(crate) fn unnest(list: Typed) -> Result<Typed> {
    match list.ty {
        Type::List(_) => Ok(Typed::new(Expr::Unnest(Unnest::new(list.expr.clone())), element(&list))),
        ty => invalid(format!("unnest takes a list here, not a {ty}")),
    }
}

pub(super) fn index(length: usize, position: i64) -> Option<usize> {
    usize::try_from(if position < 0 { length as i64 + position } else { position - 1 }).ok().filter(|at| *at < length)
}

/// Both ends are included.
pub(super) fn slice(length: usize, first: i64, last: i64) -> Range<usize> {
    let end_of = |position: i64| if position < 0 { length as i64 + 1 + position } else { position };
    let start = (end_of(first).max(1) - 1).min(length as i64);
    start as usize..end_of(last).clamp(start, length as i64) as usize
}

/// A function that gives a list of the type it was given.
fn reshaped(
    name: &str,
    arguments: Vec<Typed>,
    body: fn(&[Value]) -> lakeglass_core::Result<Vec<Value>>,
) -> Result<Typed> {
    let ty = arguments[0].ty.clone();
    Ok(by_rows(name, arguments, ty, Nulls::Propagate, move |a| body(a).map(Value::List)))
}

/// A list and something to look for in it, in one type.
fn with_item(arguments: Vec<Typed>) -> Result<Vec<Typed>> {
    let [list, item] = take(arguments);
    let ty = common_type(
        &[Typed::new(list.expr.clone(), element(&list)), item.clone()],
        Leniency::Strict,
        "A search in a list",
    )?;
    Ok(vec![list.cast(&Type::list(ty.clone()))?, item.cast(&ty)?])
}

fn position(list: &Value, item: &Value) -> Option<usize> {
    list.items().iter().position(|other| other.order(item).is_eq())
}

/// Without NULLs, and in no promised order.
fn distinct(list: &Value) -> Vec<Value> {
    let mut items: Vec<Value> = list.items().iter().filter(|item| **item != Value::Null).cloned().collect();
    items.sort_by(Value::order);
    items.dedup_by(|a, b| a.order(b).is_eq());
    items
}

fn sorted(list: &Value, options: &[Value]) -> lakeglass_core::Result<Vec<Value>> {
    // The second spelling of each is the one in DuckDB's stored views.
    let option = |at: usize, words: [[&str; 2]; 2]| match options.get(at).map(Contents::text) {
        None | Some("ORDER_DEFAULT") => Ok(false),
        Some(given) => words
            .iter()
            .position(|spellings| spellings.iter().any(|word| word.eq_ignore_ascii_case(given)))
            .map_or_else(|| fail(format!("Expected {} or {}", words[0][0], words[1][0])), |at| Ok(at == 1)),
    };
    let descends = option(0, [["ASC", "ASCENDING"], ["DESC", "DESCENDING"]])?;
    let nulls_first = option(1, [["NULLS LAST", "NULLS_LAST"], ["NULLS FIRST", "NULLS_FIRST"]])?;
    let mut items = list.items().to_vec();
    items.sort_by(|a, b| match a.compare(b) {
        Some(order) if descends => order.reverse(),
        None if nulls_first => b.order(a),
        _ => a.order(b),
    });
    Ok(items)
}

/// The start, step and count of `range(stop)`, `range(start, stop)` or `range(start, stop, step)`.
pub(crate) fn series(bounds: &[Value], includes_stop: bool) -> lakeglass_core::Result<(i64, i64, u64)> {
    let (start, stop, step) = match bounds {
        _ if bounds.contains(&Value::Null) => return Ok((0, 1, 0)),
        [stop] => (0, stop.int(), 1),
        [start, stop] => (start.int(), stop.int(), 1),
        [start, stop, step] if step.int() != 0 => (start.int(), stop.int(), step.int()),
        _ => return fail("A range has one to three arguments, and its step is not 0"),
    };
    let span = (i128::from(stop) - i128::from(start)) * i128::from(step.signum()) + i128::from(includes_stop);
    Ok((start, step, u64::try_from(span.max(0)).unwrap_or(u64::MAX).div_ceil(step.unsigned_abs())))
}

fn numbers(bounds: &[Value], includes_stop: bool) -> Computed {
    let (start, step, count) = series(bounds, includes_stop)?;
    within_limit(count.saturating_mul(4))?;
    Ok(Value::List(
        (0..count).map(|at| Value::integer(i128::from(start) + i128::from(step) * i128::from(at))).collect(),
    ))
}

fn moments(a: &[Value], includes_stop: bool) -> Computed {
    let step = intervals::total(&a[2..]);
    let (rises, falls) = (step.iter().any(|part| *part > 0), step.iter().any(|part| *part < 0));
    if rises == falls || a[..2].iter().any(|end| end.int().saturating_abs() == i64::MAX) {
        return fail("A range of times needs finite ends, and a step that is all forwards or all backwards");
    }
    let (mut items, mut next) = (Vec::new(), a[0].clone());
    while if next == a[1] { includes_stop } else { (next.int() < a[1].int()) == rises } {
        within_limit(items.len() * 4)?;
        let following = intervals::shifted(&next, step)?;
        items.push(std::mem::replace(&mut next, following));
    }
    Ok(Value::List(items))
}

/// `value <operator> ANY (list)`, or with `is_all`, `ALL`.
pub(crate) fn quantified(value: Typed, operator: Operator, is_all: bool, list: Typed) -> Result<Typed> {
    if !matches!(list.ty, Type::List(_)) {
        return invalid(format!("ANY and ALL take a list or a subquery, not a {}", list.ty));
    }
    let name = format!("{operator}_{}", if is_all { "all" } else { "any" });
    Ok(by_rows(&name, with_item(vec![list, value])?, Type::Boolean, Nulls::Passed, move |a| {
        let answers: Vec<_> = a[0]
            .items()
            .iter()
            .map(|item| a[1].compare(item).map(|order| crate::typed::holds_for(operator, order)))
            .collect();
        Ok(match () {
            () if answers.contains(&Some(!is_all)) => Value::Boolean(!is_all),
            () if answers.contains(&None) => Value::Null,
            () => Value::Boolean(is_all),
        })
    }))
}

pub(crate) fn takes_lambda(name: &str) -> bool {
    let bare = name.strip_prefix("list_").or(name.strip_prefix("array_")).unwrap_or(name);
    ["transform", "apply", "filter"].contains(&bare)
}

/// `list_transform` or `list_filter`. `body` binds the lambda, given what stands for an item.
pub(crate) fn with_lambda(
    name: &str,
    list: Typed,
    variable: &str,
    body: impl FnOnce(Typed) -> Result<Typed>,
) -> Result<Typed> {
    if !matches!(list.ty, Type::List(_)) {
        return invalid(format!("{name} takes a list, not a {}", list.ty));
    }
    let field = Arc::new(Field::new(variable, element(&list).to_arrow(), true));
    let body =
        body(Typed::new(Expr::LambdaVariable(LambdaVariable::new(variable.into(), Some(field))), element(&list)))?;
    let (function, ty, body) = match name.ends_with("filter") {
        true => (array_filter::array_filter_higher_order_function(), list.ty, body.condition()?),
        false => (array_transform::array_transform_higher_order_function(), Type::list(body.ty), body.expr),
    };
    let lambda = Expr::Lambda(Lambda { params: vec![variable.into()], body: body.into() });
    Ok(Typed::native(Expr::HigherOrderFunction(HigherOrderFunction::new(function, vec![list.expr, lambda])), ty))
}
