//! `printf` and `format`, for their everyday directives.

use std::sync::LazyLock;

use lakeglass_core::{Type, Value};
use regex::{Captures, Regex};

use super::How::Built;
use super::{Contents, Function, fail, within_limit};
use crate::error::{Result, not_supported};
use crate::typed::{Nulls, Typed, by_rows};

pub(super) const FUNCTIONS: &[Function] = &[Function("printf format", "text, any...", Built(format))];

/// Each matches an escaped sign, a directive that we know, or the start of one that we do not.
static DIRECTIVES: LazyLock<[Option<Regex>; 2]> = LazyLock::new(|| {
    [
        r"(?<sign>%%)|%(?<align>-?)(?<zero>0?)(?<comma>,?)(?<width>[0-9]*)(\.(?<places>[0-9]+))?(?<kind>[sdif])|(?<other>%.?)",
        r"(?<sign>\{\{|\}\})|\{(?<at>[0-9]*)(:(?<align>[<>]?)(?<zero>0?)(?<width>[0-9]*)(?<comma>,?)(\.(?<places>[0-9]+))?(?<kind>[sdf]?))?\}|(?<other>[{}][^}]*)",
    ]
    .map(|pattern| Regex::new(pattern).ok())
});

fn format(name: &str, arguments: Vec<Typed>) -> Result<Typed> {
    let widened = |argument: Typed| match argument.ty {
        Type::Decimal { .. } | Type::Float32 => argument.cast(&Type::Float64),
        _ => Ok(argument),
    };
    let arguments = arguments.into_iter().map(widened).collect::<Result<Vec<_>>>()?;
    let (types, syntax): (Vec<Type>, _) =
        (arguments.iter().map(|argument| argument.ty.clone()).collect(), usize::from(name == "format"));
    Ok(by_rows(name, arguments, Type::Varchar, Nulls::Propagate, move |a| {
        let (template, mut text, mut copied, mut next) = (a[0].text(), String::new(), 0, 0..);
        for directive in DIRECTIVES[syntax].iter().flat_map(|directives| directives.captures_iter(template)) {
            let span = directive.get_match().range();
            text.push_str(&template[std::mem::replace(&mut copied, span.end)..span.start]);
            match (directive.name("sign"), directive.name("other")) {
                (Some(sign), _) => text.push_str(&sign.as_str()[1..]),
                (_, Some(other)) => return Err(not_supported(format_args!("the format directive {}", other.as_str()))),
                _ => {
                    let at = directive
                        .name("at")
                        .and_then(|at| at.as_str().parse().ok())
                        .or_else(|| next.next())
                        .unwrap_or(0usize);
                    let Some((value, ty)) = a.iter().zip(&types).skip(1).nth(at) else {
                        return fail("The format has more directives than arguments");
                    };
                    text.push_str(&formatted(&directive, value, ty, syntax == 1)?);
                }
            }
        }
        Ok(Value::Text(text + &template[copied..]))
    }))
}

fn formatted(directive: &Captures, value: &Value, ty: &Type, is_braced: bool) -> lakeglass_core::Result<String> {
    let part = |name: &str| directive.name(name).map_or("", |part| part.as_str());
    let size = |name: &str| {
        part(name)
            .parse::<u64>()
            .ok()
            .map(|size| within_limit(size.saturating_mul(1024)).map(|_| size as usize))
            .transpose()
    };
    let (width, places) = (size("width")?.unwrap_or(0), size("places")?);
    let mut text = match (part("kind"), ty, places) {
        ("f", Type::Float64, _) if value.float().is_finite() => format!("{:.*}", places.unwrap_or(6), value.float()),
        ("d" | "i", Type::Integer { .. }, None) | ("", _, None) => value.to_text(ty),
        ("s", _, None) if !ty.is_number() => value.to_text(ty),
        _ => {
            return Err(not_supported(format_args!(
                "the format directive {} for a {ty}",
                directive.get_match().as_str()
            )));
        }
    };
    let sign = usize::from(ty.is_number() && text.starts_with('-'));
    if !part("comma").is_empty() && ty.is_number() {
        let point = text.find(['.', 'e']).unwrap_or(text.len());
        (sign + 1..point).rev().filter(|at| (point - at) % 3 == 0).for_each(|at| text.insert(at, ','));
    }
    let missing = width.saturating_sub(text.chars().count());
    match part("align") {
        "-" | "<" if !part("zero").is_empty() => return Err(not_supported("padding with zeros on the right")),
        "-" | "<" => text.push_str(&" ".repeat(missing)),
        "" if is_braced && !ty.is_number() => text.push_str(&" ".repeat(missing)),
        _ if !part("zero").is_empty() && ty.is_number() => text.insert_str(sign, &"0".repeat(missing)),
        _ => text.insert_str(0, &" ".repeat(missing)),
    }
    Ok(text)
}
