//! The functions that SQL can call, in tables by topic.
//!
//! One of DataFusion's is used only where it is known to give DuckDB's answer. A name that is not listed is refused.

pub(crate) mod aggregates;
mod formatting;
pub(crate) mod intervals;
pub(crate) mod json;
pub(crate) mod lists;
mod logic;
mod math;
pub(crate) mod patterns;
mod strftime;
mod strptime;
pub(crate) mod structs;
mod summaries;
mod text;
pub(crate) mod times;
pub(crate) mod windows;
pub(crate) mod zones;

use std::sync::Arc;

use datafusion::logical_expr::ScalarUDF;
use lakeglass_core::{Error, Type, Value, nearest_name};

use crate::error::Result;
use crate::typed::{Nulls, Typed, by_rows};

/// Its names, with spaces between; what it takes and gives; and how.
///
/// A signature reads `text, int? -> text`. `?` marks what may be left out, `...` what may repeat, and `any` any type.
/// The first entry whose parameters take the arguments is the one that is called.
pub(crate) struct Function(&'static str, &'static str, How);

enum How {
    /// DataFusion's own.
    Native(fn() -> Arc<ScalarUDF>),
    /// Row by row. A NULL argument gives NULL.
    Rows(fn(&[Value]) -> Computed),
    /// Built from other expressions. It has the name it was called by, and decides its own type.
    Built(fn(&str, Vec<Typed>) -> Result<Typed>),
}

type Computed = lakeglass_core::Result<Value>;

const TOPICS: [&[Function]; 13] = [
    // First, since JSON also passes for text.
    json::FUNCTIONS,
    logic::FUNCTIONS,
    math::FUNCTIONS,
    text::FUNCTIONS,
    patterns::FUNCTIONS,
    formatting::FUNCTIONS,
    times::FUNCTIONS,
    intervals::FUNCTIONS,
    lists::FUNCTIONS,
    structs::FUNCTIONS,
    strftime::FUNCTIONS,
    strptime::FUNCTIONS,
    zones::FUNCTIONS,
];

fn all() -> impl Iterator<Item = &'static Function> {
    TOPICS.into_iter().flatten()
}

pub(crate) fn call(name: &str, arguments: Vec<Typed>) -> Result<Typed> {
    let forms: Vec<&Function> = all().filter(|function| function.0.split(' ').any(|own| own == name)).collect();
    let Some((Function(names, signature, how), parameters)) =
        forms.iter().find_map(|form| Some((form, parameters(form.1, &arguments)?)))
    else {
        return match (&forms[..], name.strip_prefix("list_").or(name.strip_prefix("array_"))) {
            ([], Some(summary)) if summaries::exists(summary) && !arguments.is_empty() => {
                summaries::of_list(summary, arguments)
            }
            ([], _) => Err(unknown(name).into()),
            _ => {
                let given: Vec<_> = arguments.iter().map(|argument| argument.ty.to_string()).collect();
                let taken: Vec<_> = forms
                    .iter()
                    .map(|form| format!("{name}({})", form.1.split(" ->").next().unwrap_or_default()))
                    .collect();
                let error = Error::invalid(format!("{name} does not take ({})", given.join(", ")));
                Err(error.hint(format!("Use CAST or :: to fit {}.", taken.join(" or "))).into())
            }
        };
    };
    let converted = arguments.into_iter().zip(parameters).map(|(argument, ty)| match ty {
        Some(ty) => argument.cast(&ty),
        None => Ok(argument),
    });
    let arguments = converted.collect::<Result<Vec<_>>>()?;
    let returns = signature.split_once("-> ").and_then(|(_, returns)| type_named(returns)).unwrap_or(Type::Null);
    match how {
        How::Native(function) => Ok(Typed::call(function(), arguments, returns)),
        How::Rows(body) => {
            Ok(by_rows(names.split(' ').next().unwrap_or(name), arguments, returns, Nulls::Propagate, body))
        }
        How::Built(build) => build(name, arguments),
    }
}

fn unknown(name: &str) -> Error {
    let error = crate::error::not_supported(format_args!("a function named {name}"));
    match nearest_name(name, all().flat_map(|function| function.0.split(' ')).chain(aggregates::names())) {
        Some(nearest) if nearest == name => Error::invalid(format!("{name} cannot be called like this")),
        Some(nearest) => error.hint(format!("Did you mean {nearest}?")),
        None => error,
    }
}

fn type_named(name: &str) -> Option<Type> {
    Some(match name {
        "text" => Type::Varchar,
        "int" => Type::BIGINT,
        "timestamptz" => Type::TIMESTAMP_TZ,
        _ => {
            return name
                .strip_suffix("[]")
                .map_or_else(|| Type::from_duckdb(name), |element| type_named(element).map(Type::list));
        }
    })
}

/// The type to which each argument is converted, if the signature takes them all.
fn parameters(signature: &str, arguments: &[Typed]) -> Option<Vec<Option<Type>>> {
    let listed: Vec<&str> =
        signature.split("->").next()?.split(',').map(str::trim).filter(|name| !name.is_empty()).collect();
    let required = listed.iter().filter(|name| !name.ends_with(['?', '.'])).count();
    let repeated = listed.last().filter(|name| name.ends_with("..."));
    let parameter = |(at, argument): (usize, &Typed)| {
        let name = listed.get(at).or(repeated)?.trim_end_matches(['?', '.']);
        let ty = &argument.ty;
        match name {
            "any" => Some(None),
            "number" => (ty.is_number() || *ty == Type::Null).then_some(None),
            "list" if *ty == Type::Null => Some(Some(Type::list(Type::Null))),
            "list" => matches!(ty, Type::List(_)).then_some(None),
            "document" => matches!(ty, Type::Json | Type::Variant).then_some(None),
            "map" => matches!(ty, Type::Map(..)).then_some(None),
            // A date or a timestamp of any kind.
            "moment" => {
                (ty.infinity().is_some()).then_some(None).or((*ty == Type::Null).then_some(Some(Type::TIMESTAMP)))
            }
            _ => type_named(name).filter(|ty| argument.passes_for(ty)).map(Some),
        }
    };
    arguments.iter().enumerate().map(parameter).collect::<Option<_>>().filter(|_| arguments.len() >= required)
}

/// Takes the arguments of a function whose signature has counted them.
fn take<const N: usize>(arguments: Vec<Typed>) -> [Typed; N] {
    let mut arguments = arguments.into_iter();
    [(); N].map(|()| arguments.next().unwrap_or_else(Typed::null))
}

/// A value's contents, where a signature has settled its type.
trait Contents {
    fn text(&self) -> &str;
    fn bytes(&self) -> &[u8];
    fn int(&self) -> i64;
    fn float(&self) -> f64;
    fn items(&self) -> &[Value];
}

impl Contents for Value {
    fn text(&self) -> &str {
        if let Self::Text(text) = self { text } else { "" }
    }

    fn bytes(&self) -> &[u8] {
        if let Self::Bytes(bytes) = self { bytes } else { self.text().as_bytes() }
    }

    fn int(&self) -> i64 {
        self.as_i64().unwrap_or_default()
    }

    fn float(&self) -> f64 {
        if let Self::Float(value) = self { *value } else { f64::NAN }
    }

    fn items(&self) -> &[Value] {
        if let Self::List(items) | Self::Struct(items) = self { items } else { &[] }
    }
}

fn string(text: impl Into<String>) -> Computed {
    Ok(Value::Text(text.into()))
}

fn fail<T>(message: impl Into<String>) -> lakeglass_core::Result<T> {
    Err(Error::invalid(message))
}

/// The longest text or list that a function will make.
const MAX_MADE: usize = 1 << 25;

fn within_limit(size: impl TryInto<usize>) -> lakeglass_core::Result<usize> {
    let size = size.try_into().ok().filter(|size| *size <= MAX_MADE);
    size.ok_or_else(|| Error::unsupported(format!("A function would make a text or a list over {MAX_MADE} long")))
}
