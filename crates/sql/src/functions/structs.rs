//! Functions of structs and maps.

use datafusion::arrow::array::{Array, AsArray};
use datafusion::arrow::compute::{is_null, nullif};
use lakeglass_core::{Column, Error, Type, Value};

use super::How::{Built, Rows};
use super::{Contents, Function, call, fail, lists, take};
use crate::error::{Result, invalid, of_arrow};
use crate::typed::{Nulls, Typed, by_arrays, by_rows};

/// The function that takes a field, named by its second argument, from a struct. Pruning looks through it.
pub(crate) const FIELD: &str = "field";

pub(super) const FUNCTIONS: &[Function] = &[
    Function(
        "row",
        "any, any...",
        Built(|_, fields| {
            pack(fields.into_iter().enumerate().map(|(at, field)| (format!("#{}", at + 1), field)).collect())
        }),
    ),
    Function(
        "array_extract map_extract_value",
        "map, any",
        Built(|_, arguments| call("array_extract", vec![call("map_extract", arguments)?, Typed::integer(1)])),
    ),
    Function(
        "array_extract struct_extract",
        "any, any",
        Built(|_, arguments| {
            let [whole, name] = take(arguments);
            field(whole, &name.evaluate_text("A field's name")?)
        }),
    ),
    Function(
        "map",
        "list, list",
        Built(|name, lists| {
            let ty = Type::map(
                Some(lists::element(&lists[0])).filter(|key| *key != Type::Null).unwrap_or(Type::INTEGER),
                lists::element(&lists[1]),
            );
            Ok(by_rows(name, lists, ty, Nulls::Propagate, |a| {
                let mut keys = a[0].items().to_vec();
                keys.sort_by(Value::order);
                match keys.len() == a[1].items().len()
                    && keys.is_sorted_by(|a, b| a.order(b).is_lt())
                    && !keys.contains(&Value::Null)
                {
                    true => Ok(Value::Map(a[0].items().iter().cloned().zip(a[1].items().iter().cloned()).collect())),
                    false => fail("A map needs one value for each key, and keys that are neither NULL nor repeated"),
                }
            }))
        }),
    ),
    Function("cardinality", "map -> ubigint", Rows(|a| Ok(Value::integer(entries(&a[0]).len() as u64)))),
    Function(
        "map_keys map_values map_entries",
        "map",
        Built(|name, map| {
            let [key, value] = [0, 1].map(|at| map[0].ty.children()[at].ty.clone());
            let (ty, pick): (_, fn(&Entry) -> Value) = match name {
                "map_keys" => (key, |entry| entry.0.clone()),
                "map_values" => (value, |entry| entry.1.clone()),
                _ => (Type::Struct(vec![Column::new("key", key), Column::new("value", value)]), |entry| {
                    Value::Struct(vec![entry.0.clone(), entry.1.clone()])
                }),
            };
            Ok(by_rows(name, map, Type::list(ty), Nulls::Propagate, move |a| {
                Ok(Value::List(entries(&a[0]).iter().map(pick).collect()))
            }))
        }),
    ),
    Function(
        "map_contains contains",
        "map, any",
        Built(|_, mut a| call("list_contains", vec![call("map_keys", vec![a.remove(0)])?, a.remove(0)])),
    ),
    Function(
        "map_extract element_at",
        "map, any",
        Built(|name, arguments| {
            let [map, key] = take(arguments);
            let [key_type, value_type] = [0, 1].map(|at| map.ty.children()[at].ty.clone());
            if !key.passes_for(&key_type) {
                return invalid(format!("The keys of this map are {key_type}, not {}", key.ty));
            }
            Ok(by_rows(name, vec![map, key.cast(&key_type)?], Type::list(value_type), Nulls::Propagate, |a| {
                Ok(Value::List(
                    entries(&a[0])
                        .iter()
                        .filter(|entry| entry.0.order(&a[1]).is_eq())
                        .map(|entry| entry.1.clone())
                        .collect(),
                ))
            }))
        }),
    ),
];

type Entry = (Value, Value);

fn entries(map: &Value) -> &[Entry] {
    if let Value::Map(entries) = map { entries } else { &[] }
}

pub(crate) fn pack(fields: Vec<(String, Typed)>) -> Result<Typed> {
    let mut names = std::collections::HashSet::new();
    if fields.is_empty() || !fields.iter().all(|(name, _)| names.insert(name.to_ascii_lowercase())) {
        return invalid("A struct needs fields, each with a name of its own");
    }
    let (columns, values): (Vec<_>, _) =
        fields.into_iter().map(|(name, value)| (Column::new(name, value.ty.clone()), value)).unzip();
    Ok(by_rows("struct_pack", values, Type::Struct(columns), Nulls::Passed, |values| Ok(Value::Struct(values.into()))))
}

/// `whole.name`.
pub(crate) fn field(whole: Typed, name: &str) -> Result<Typed> {
    let fields = match &whole.ty {
        Type::Struct(fields) => fields,
        Type::Json | Type::Variant | Type::Map(..) => {
            return call("array_extract", vec![whole, Typed::text(name)]);
        }
        ty => return invalid(format!("A {ty} has no field {name}")),
    };
    let Some(at) = fields.iter().position(|field| field.name.eq_ignore_ascii_case(name)) else {
        let names: Vec<_> = fields.iter().map(|field| field.name.as_str()).collect();
        return Err(Error::invalid(format!("The struct has no field {name}"))
            .hint(format!("Its fields are {}.", names.join(", ")))
            .into());
    };
    let Column { name, ty, .. } = fields[at].clone();
    let value = by_arrays(FIELD, vec![whole, Typed::text(&name)], ty, move |operands, _| {
        let whole = operands[0].array.as_struct();
        match whole.null_count() {
            0 => Ok(whole.column(at).clone()),
            _ => is_null(whole).and_then(|absent| nullif(whole.column(at), &absent)).map_err(|error| of_arrow(&error)),
        }
    });
    Ok(value)
}

/// A struct with other values in some fields, and any new ones last.
pub(crate) fn updated(whole: &Typed, mut changes: Vec<(String, Typed)>) -> Result<Typed> {
    let Type::Struct(own) = &whole.ty else { return invalid("struct_update takes a struct") };
    let mut fields = Vec::new();
    for Column { name, .. } in own {
        let change = changes.extract_if(.., |change| change.0.eq_ignore_ascii_case(name)).next();
        fields.push(change.map_or_else(|| field(whole.clone(), name).map(|value| (name.clone(), value)), Ok)?);
    }
    pack([fields, changes].concat())
}
