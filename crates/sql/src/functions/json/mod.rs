//! Functions of JSON text.

mod document;
mod path;

pub(crate) use document::Json;
use document::Node;
use lakeglass_core::{Type, Value};
use path::{Step, find, steps};

use super::How::{Built, Rows};
use super::{Computed, Contents, Function, call, fail, string, take};
use crate::error::{Result, invalid, unsupported};
use crate::typed::{Nulls, Typed, by_rows};

pub(super) const FUNCTIONS: &[Function] = &[
    Function("array_extract struct_extract", "document, any", Built(member)),
    Function(
        "json_extract json_extract_path",
        "any, any",
        Built(|name, a| at_path(name, a, Type::Json, |found| string(found.minified()?))),
    ),
    Function(
        "json_extract_string json_extract_path_text",
        "any, any",
        Built(|name, a| at_path(name, a, Type::Varchar, |found| found.to_value(&Type::Varchar))),
    ),
    Function(
        "json_array_length",
        "any, any?",
        Built(|name, a| {
            at_path(name, a, Type::UBIGINT, |found| {
                Ok(Value::integer(if let Node::Array(items) = found.open()? { items.len() as u64 } else { 0 }))
            })
        }),
    ),
    Function(
        "json_keys",
        "any, any?",
        Built(|name, a| {
            at_path(name, a, Type::list(Type::Varchar), |found| {
                let members = if let Node::Object(members) = found.open()? { members } else { Vec::new() };
                Ok(Value::List(members.into_iter().map(|(key, _)| Value::Text(key)).collect()))
            })
        }),
    ),
    Function(
        "json_type",
        "any, any?",
        Built(|name, a| at_path(name, a, Type::Varchar, |found| string(found.type_name()?))),
    ),
    Function(
        "json_exists",
        "text, text -> boolean",
        Rows(|a| Ok(Value::Boolean(!find(Json::parse(a[0].text())?, &steps(&a[1])?)?.is_empty()))),
    ),
    Function(
        "json_valid",
        "text -> boolean",
        Rows(|a| match Json::parse(a[0].text()) {
            Err(error) if error.kind != lakeglass_core::ErrorKind::Invalid => Err(error),
            parsed => Ok(Value::Boolean(parsed.is_ok())),
        }),
    ),
    Function("json", "text -> json", Rows(|a| string(Json::parse(a[0].text())?.minified()?))),
    Function("to_json row_to_json array_to_json json_quote", "any", Built(to_json)),
    Function(
        "json_array",
        "any...",
        Built(|name, items| {
            let items = items.into_iter().map(|item| to_json(name, vec![item])).collect::<Result<_>>()?;
            call("list_value", items)?.cast(&Type::Json)
        }),
    ),
    Function(
        "json_object",
        "any...",
        Built(|name, arguments| {
            let (pairs, []) = arguments.as_chunks() else {
                return invalid("json_object takes keys and values in pairs");
            };
            let fields = pairs
                .iter()
                .map(|[key, value]| Ok((key.evaluate_text("A key")?, to_json(name, vec![value.clone()])?)))
                .collect::<Result<_>>()?;
            super::structs::pack(fields)?.cast(&Type::Json)
        }),
    ),
];

/// DuckDB writes a decimal as a double where that loses no digit.
const DIGITS_OF_A_DOUBLE: u8 = 15;

/// The type as which a value is written.
pub(crate) fn as_written(ty: &Type) -> Type {
    ty.with_leaves(&|leaf| match leaf {
        Type::Decimal { precision: ..=DIGITS_OF_A_DOUBLE, .. } => Type::Float64,
        _ => leaf.clone(),
    })
}

/// Unlike a cast, this also minifies what is JSON already.
fn to_json(_: &str, arguments: Vec<Typed>) -> Result<Typed> {
    let [value] = take(arguments);
    let ty = as_written(&value.ty);
    let holds_json = ty.holds(&|ty| matches!(ty, Type::Json | Type::Variant));
    if holds_json && ty.holds(&|ty| matches!(ty, Type::Decimal { .. })) {
        return unsupported("to_json of a value that holds both JSON and a wide DECIMAL");
    }
    Ok(by_rows("to_json", vec![value.cast(&ty)?], Type::Json, Nulls::Propagate, move |a| {
        let text = a[0].to_json(&ty);
        string(if holds_json { Json::parse(&text)?.minified()? } else { text })
    }))
}

/// Applies `read` to what is at a path. A list of paths, or a path with `*`, gives a list.
fn at_path(name: &str, mut arguments: Vec<Typed>, ty: Type, read: fn(Json) -> Computed) -> Result<Typed> {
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
        let json = Json::parse(a[0].text())?;
        let one = |path: &Value| match has_star(path) {
            true => fail("A path with * must be a single constant"),
            false => find(json, &steps(path)?)?.pop().map_or(Ok(Value::Null), read),
        };
        match &a[1] {
            Value::List(paths) => paths.iter().map(one).collect::<lakeglass_core::Result<_>>().map(Value::List),
            path if is_many => {
                find(json, &steps(path)?)?.into_iter().map(read).collect::<lakeglass_core::Result<_>>().map(Value::List)
            }
            path => one(path),
        }
    }))
}

/// `whole.key` or `whole[key]`. A variant counts its items from 1, and has no null but NULL.
fn member(_: &str, arguments: Vec<Typed>) -> Result<Typed> {
    if arguments[0].ty == Type::Json {
        return call("json_extract", arguments);
    }
    Ok(by_rows("variant_extract", arguments, Type::Variant, Nulls::Propagate, |a| {
        let step = match a[1].as_i64() {
            Some(position @ 1..) => Step::Index(position - 1),
            Some(_) => return fail("A variant's items count from 1"),
            None => Step::Key(a[1].text().into()),
        };
        let found = find(Json::parse(a[0].text())?, &[step])?.pop().filter(|found| found.text != "null");
        Ok(found.map_or(Value::Null, |found| Value::Text(found.text.into())))
    }))
}
