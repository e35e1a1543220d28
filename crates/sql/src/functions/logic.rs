//! Functions that choose among values of any type.

use datafusion::logical_expr::Operator;
use lakeglass_core::{Type, Value};

use super::How::{Built, Native, Rows};
use super::{Contents, Function, fail, take};
use crate::error::Result;
use crate::typed::{Leniency, Nulls, Typed, by_rows, unify};

pub(super) const FUNCTIONS: &[Function] = &[
    Function("coalesce", "any, any...", Built(coalesce)),
    Function("ifnull", "any, any", Built(coalesce)),
    Function(
        "nullif",
        "any, any",
        Built(|_, arguments| {
            let [value, other] = take(arguments);
            Typed::case(vec![value.clone().compare(Operator::Eq, other)?], vec![Typed::null(), value])
        }),
    ),
    Function("if", "any, any, any", Built(|_, mut arguments| Typed::case(vec![arguments.remove(0)], arguments))),
    Function("greatest least", "any, any...", Built(extreme)),
    Function(
        "typeof",
        "any",
        Built(|_, arguments| Typed::constant(Value::Text(arguments[0].ty.to_string()), Type::Varchar)),
    ),
    Function("error", "text -> integer", Rows(|a| fail(a[0].text()))),
    Function("random", "-> double", Native(datafusion::functions::math::random)),
    Function("uuid uuidv4 gen_random_uuid", "-> uuid", Native(datafusion::functions::string::uuid)),
    Function("uuidv7", "", Built(uuid_by_time)),
];

/// A random UUID, with the time in its first 48 bits.
fn uuid_by_time(name: &str, _: Vec<Typed>) -> Result<Typed> {
    Ok(by_rows(name, vec![super::call("uuid", Vec::new())?], Type::Uuid, Nulls::Propagate, |random| {
        let time = format!("{:012x}", chrono::Utc::now().timestamp_millis());
        Ok(Value::Text(format!("{}-{}-7{}", &time[..8], &time[8..], &random[0].text()[15..])))
    }))
}

fn coalesce(_: &str, arguments: Vec<Typed>) -> Result<Typed> {
    let (values, ty) = unify(arguments, Leniency::Strict, "coalesce")?;
    // A CASE would draw a random value twice.
    if values.iter().any(|value| value.expr.is_volatile()) {
        let first =
            |values: &[Value]| Ok(values.iter().find(|value| **value != Value::Null).cloned().unwrap_or(Value::Null));
        return Ok(by_rows("coalesce", values, ty, Nulls::Passed, first));
    }
    let present =
        values[..values.len() - 1].iter().map(|value| Typed::boolean(value.expr.clone().is_not_null())).collect();
    if values.len() == 1 { Ok(values[0].clone()) } else { Typed::case(present, values) }
}

/// NULLs are passed over.
fn extreme(name: &str, arguments: Vec<Typed>) -> Result<Typed> {
    let ((values, ty), is_greatest) = (unify(arguments, Leniency::Strict, name)?, name == "greatest");
    Ok(by_rows(name, values, ty, Nulls::Passed, move |values| {
        let present = values.iter().filter(|value| **value != Value::Null);
        Ok(present
            .reduce(|best, next| if next.order(best) == is_greatest.cmp(&!is_greatest) { next } else { best })
            .cloned()
            .unwrap_or(Value::Null))
    }))
}
