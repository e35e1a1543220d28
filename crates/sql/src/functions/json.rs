//! Functions of JSON text.

use lakeglass_core::{Error, Type, Value};
use serde_json::Value as Json;

use super::How::{Built, Rows};
use super::{Computed, Contents, Function, call, fail, string, take};
use crate::error::{Result, invalid, not_supported};
use crate::typed::{Nulls, Typed, by_rows};

pub(super) const FUNCTIONS: &[Function] = &[
    Function(
        "json_extract json_extract_path",
        "any, any",
        Built(|name, a| at_path(name, a, Type::Json, |found| string(minified(found)))),
    ),
    Function(
        "json_extract_string json_extract_path_text",
        "any, any",
        Built(|name, a| at_path(name, a, Type::Varchar, |found| to_value(found, &Type::Varchar))),
    ),
    Function(
        "json_array_length",
        "any, any?",
        Built(|name, a| {
            at_path(name, a, Type::UBIGINT, |found| Ok(Value::integer(found.as_array().map_or(0, Vec::len) as u64)))
        }),
    ),
    Function(
        "json_keys",
        "any, any?",
        Built(|name, a| {
            at_path(name, a, Type::list(Type::Varchar), |found| {
                Ok(Value::List(
                    found.as_object().into_iter().flat_map(|object| object.keys().cloned().map(Value::Text)).collect(),
                ))
            })
        }),
    ),
    Function(
        "json_type",
        "any, any?",
        Built(|name, a| at_path(name, a, Type::Varchar, |found| string(type_of(found)))),
    ),
    Function(
        "json_exists",
        "text, text -> boolean",
        Rows(|a| Ok(Value::Boolean(!find(&parse(a[0].text())?, &steps(&a[1])?).is_empty()))),
    ),
    Function("json_valid", "text -> boolean", Rows(|a| Ok(Value::Boolean(parse(a[0].text()).is_ok())))),
    Function("json", "text -> json", Rows(|a| string(minified(&parse(a[0].text())?)))),
    Function(
        "to_json row_to_json array_to_json json_quote",
        "any",
        Built(|_, value| {
            let ty = value[0].ty.clone();
            Ok(by_rows("to_json", value, Type::Json, Nulls::Propagate, move |a| {
                string(minified(&parse(&a[0].to_json(&ty))?))
            }))
        }),
    ),
    Function(
        "json_array",
        "any...",
        Built(|_, items| {
            let items = items.into_iter().map(|item| call("to_json", vec![item])).collect::<Result<_>>()?;
            call("to_json", vec![call("list_value", items)?])
        }),
    ),
    Function(
        "json_object",
        "any...",
        Built(|_, arguments| {
            let (pairs, []) = arguments.as_chunks() else {
                return invalid("json_object takes keys and values in pairs");
            };
            let fields = pairs
                .iter()
                .map(|[key, value]| Ok((key.evaluate_text("A key")?, value.clone())))
                .collect::<Result<_>>()?;
            call("to_json", vec![super::structs::pack(fields)?])
        }),
    ),
];

pub(crate) fn parse(text: &str) -> lakeglass_core::Result<Json> {
    serde_json::from_str(text).map_err(|error| {
        let start: String = text.chars().take(60).collect();
        // DuckDB reads these, so they must not pass for malformed.
        match ["NaN", "Infinity"].iter().any(|word| text.contains(word)) || error.to_string().contains("trailing comma")
        {
            true => not_supported(format_args!("JSON with NaN, Infinity or a trailing comma: {start}")),
            false => Error::invalid(format!("'{start}' is not JSON: {error}")),
        }
    })
}

/// As DuckDB writes it, which differs from serde's in how large and small numbers look.
fn minified(json: &Json) -> String {
    let joined = |parts: Vec<String>| parts.join(",");
    match json {
        Json::Number(number) if number.is_f64() => {
            Value::Float(number.as_f64().unwrap_or_default()).to_json(&Type::Float64)
        }
        Json::Array(items) => format!("[{}]", joined(items.iter().map(minified).collect())),
        Json::Object(members) => format!(
            "{{{}}}",
            joined(
                members
                    .iter()
                    .map(|(key, value)| format!("{}:{}", Json::from(key.as_str()), minified(value)))
                    .collect()
            )
        ),
        _ => json.to_string(),
    }
}

fn type_of(json: &Json) -> &'static str {
    match json {
        Json::Null => "NULL",
        Json::Bool(_) => "BOOLEAN",
        Json::Number(number) if number.is_u64() => "UBIGINT",
        Json::Number(number) if number.is_i64() => "BIGINT",
        Json::Number(_) => "DOUBLE",
        Json::String(_) => "VARCHAR",
        Json::Array(_) => "ARRAY",
        Json::Object(_) => "OBJECT",
    }
}

/// A cast from JSON.
pub(crate) fn to_value(json: &Json, ty: &Type) -> Computed {
    match (json, ty) {
        (Json::Null, _) => Ok(Value::Null),
        (_, Type::Json) => string(minified(json)),
        (Json::String(text), _) => Value::parse(text, ty),
        (_, Type::Varchar) => string(minified(json)),
        (Json::Bool(value), _) => Value::Boolean(*value).convert(&Type::Boolean, ty),
        (Json::Number(number), _) => match number.as_i128() {
            Some(whole) => Value::integer(whole).convert(&Type::HUGEINT, ty),
            None => Value::Float(number.as_f64().unwrap_or_default()).convert(&Type::Float64, ty),
        },
        (Json::Array(items), Type::List(element)) => {
            items.iter().map(|item| to_value(item, &element.ty)).collect::<lakeglass_core::Result<_>>().map(Value::List)
        }
        (Json::Object(members), Type::Struct(fields))
            if members.len() == fields.len() && fields.iter().all(|field| members.contains_key(&field.name)) =>
        {
            fields
                .iter()
                .map(|field| to_value(&members[&field.name], &field.ty))
                .collect::<lakeglass_core::Result<_>>()
                .map(Value::Struct)
        }
        _ => fail(format!("This JSON {} cannot be converted to {ty}", type_of(json).to_lowercase())),
    }
}

enum Step {
    Key(String),
    /// From the end, if negative.
    Index(i64),
    /// A part of a JSON pointer.
    Either(String),
    Every,
}

/// `$.a[0]."b c"[#-1][*]`, `/a/0`, a key or an index.
fn steps(path: &Value) -> lakeglass_core::Result<Vec<Step>> {
    let Value::Text(text) = path else { return Ok(vec![Step::Index(path.int())]) };
    if let Some(pointer) = text.strip_prefix('/') {
        return Ok(pointer.split('/').map(|part| Step::Either(part.replace("~1", "/").replace("~0", "~"))).collect());
    }
    let Some(mut rest) = text.strip_prefix('$') else {
        return Ok(if text.is_empty() { Vec::new() } else { vec![Step::Key(text.clone())] });
    };
    let mut steps = Vec::new();
    while !rest.is_empty() {
        let step = if let Some(quoted) = rest.strip_prefix(".\"") {
            quoted
                .split_once('"')
                .filter(|(key, _)| !key.contains('\\'))
                .map(|(key, rest)| (Step::Key(key.into()), rest))
        } else if let Some(plain) = rest.strip_prefix('.') {
            let (key, rest) = plain.split_at(plain.find(['.', '[']).unwrap_or(plain.len()));
            (!["", "**"].contains(&key)).then(|| (if key == "*" { Step::Every } else { Step::Key(key.into()) }, rest))
        } else {
            let (index, rest) = rest.strip_prefix('[').and_then(|rest| rest.split_once(']')).unwrap_or_default();
            let number = || {
                index
                    .strip_prefix('#')
                    .filter(|back| back.starts_with('-'))
                    .unwrap_or(index)
                    .parse()
                    .ok()
                    .map(Step::Index)
            };
            (index == "*").then_some(Step::Every).or_else(number).map(|step| (step, rest))
        };
        let (step, after) = step.ok_or_else(|| not_supported(format_args!("the JSON path '{text}'")))?;
        steps.push(step);
        rest = after;
    }
    Ok(steps)
}

fn find<'j>(json: &'j Json, steps: &[Step]) -> Vec<&'j Json> {
    let inside = |json: &'j Json, step: &Step| match (json, step) {
        (Json::Object(members), Step::Key(key) | Step::Either(key)) => members.get(key).into_iter().collect(),
        (Json::Array(items), Step::Either(index)) => {
            index.parse().ok().and_then(|at: usize| items.get(at)).into_iter().collect()
        }
        (Json::Array(items), Step::Index(at)) => {
            super::lists::index(items.len(), if *at < 0 { *at } else { at.saturating_add(1) })
                .map(|at| &items[at])
                .into_iter()
                .collect()
        }
        (Json::Array(items), Step::Every) => items.iter().collect(),
        (Json::Object(members), Step::Every) => members.values().collect(),
        _ => Vec::new(),
    };
    steps.iter().fold(vec![json], |found, step| found.into_iter().flat_map(|json| inside(json, step)).collect())
}

/// Applies `read` to what is at a path. A list of paths, or a path with `*`, gives a list.
fn at_path(name: &str, mut arguments: Vec<Typed>, ty: Type, read: fn(&Json) -> Computed) -> Result<Typed> {
    arguments.resize(2, Typed::text("$"));
    let [json, path] = take(arguments);
    let is_path = |ty: &Type| path.passes_for(ty);
    if !json.passes_for(&Type::Varchar) || ![Type::Varchar, Type::BIGINT, Type::list(Type::Varchar)].iter().any(is_path)
    {
        return invalid(format!("{name} takes JSON and a path, not {} and {}", json.ty, path.ty));
    }
    let has_star = |path: &Value| steps(path).is_ok_and(|steps| steps.iter().any(|step| matches!(step, Step::Every)));
    let is_many = matches!(path.ty, Type::List(_)) || path.value().is_some_and(|path| has_star(&path));
    Ok(by_rows(name, vec![json, path], if is_many { Type::list(ty) } else { ty }, Nulls::Propagate, move |a| {
        let json = parse(a[0].text())?;
        let one = |path: &Value| match has_star(path) {
            true => fail("A path with * must be a single constant"),
            false => find(&json, &steps(path)?).pop().map_or(Ok(Value::Null), read),
        };
        match &a[1] {
            Value::List(paths) => paths.iter().map(one).collect::<lakeglass_core::Result<_>>().map(Value::List),
            path if is_many => {
                find(&json, &steps(path)?).into_iter().map(read).collect::<lakeglass_core::Result<_>>().map(Value::List)
            }
            path => one(path),
        }
    }))
}

/// `whole.key` or `whole[key]`. A variant counts its items from 1, and has no null but NULL.
pub(super) fn member(whole: Typed, key: Typed) -> Result<Typed> {
    if whole.ty == Type::Json {
        return call("json_extract", vec![whole, key]);
    }
    Ok(by_rows("variant_extract", vec![whole, key], Type::Variant, Nulls::Propagate, |a| {
        let step = match a[1].as_i64() {
            Some(position @ 1..) => Step::Index(position - 1),
            Some(_) => return fail("A variant's items count from 1"),
            None => Step::Key(a[1].text().into()),
        };
        Ok(find(&parse(a[0].text())?, &[step])
            .pop()
            .filter(|found| !found.is_null())
            .map_or(Value::Null, |found| Value::Text(minified(found))))
    }))
}
