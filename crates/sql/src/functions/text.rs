//! Functions of text and of bytes. Positions count characters, from 1.

use std::sync::Arc;

use datafusion::arrow::array::{AsArray, StringViewBuilder};
use datafusion::functions::{crypto, string, unicode};
use datafusion::logical_expr::{Operator, binary_expr};
use lakeglass_core::{Type, Value, edit_distance};

use super::How::{Built, Native, Rows};
use super::{Computed, Contents, Function, call, fail, string, take, within_limit};
use crate::error::Result;
use crate::typed::{Nulls, Typed, by_arrays, by_rows};

pub(super) const FUNCTIONS: &[Function] = &[
    Function("||", "any, any", Built(join)),
    Function(
        "concat",
        "any, any...",
        Built(|_, parts| match parts.iter().any(|part| matches!(part.ty, Type::List(_))) {
            true => call("list_concat", parts),
            false => Ok(Typed::call(string::concat(), as_text(parts)?, Type::Varchar)),
        }),
    ),
    Function(
        "concat_ws",
        "text, any, any...",
        Built(|_, parts| Ok(Typed::call(string::concat_ws(), as_text(parts)?, Type::Varchar))),
    ),
    Function("length len char_length character_length", "text -> int", Native(unicode::character_length)),
    Function("strlen", "text -> int", Native(string::octet_length)),
    Function("bit_length", "text -> int", Native(string::bit_length)),
    Function("octet_length", "blob -> int", Rows(|a| Ok(Value::integer(a[0].bytes().len() as u64)))),
    Function("upper ucase", "text -> text", Built(|name, text| Ok(recased(name, text, upper)))),
    Function(
        "lower lcase",
        "text -> text",
        Built(|name, text| Ok(recased(name, text, |letter| letter.to_lowercase().next().unwrap_or(letter)))),
    ),
    Function("trim", "text, text? -> text", Rows(|a| string(a[0].text().trim_matches(trimmed(a))))),
    Function("ltrim", "text, text? -> text", Rows(|a| string(a[0].text().trim_start_matches(trimmed(a))))),
    Function("rtrim", "text, text? -> text", Rows(|a| string(a[0].text().trim_end_matches(trimmed(a))))),
    Function(
        "lpad",
        "text, integer, text -> text",
        Rows(|a| padded(a).map(|(text, padding)| Value::Text(padding + &text))),
    ),
    Function(
        "rpad",
        "text, integer, text -> text",
        Rows(|a| padded(a).map(|(text, padding)| Value::Text(text + &padding))),
    ),
    Function(
        "repeat",
        "text, int -> text",
        Rows(|a| {
            within_limit(a[1].int().max(0).saturating_mul(a[0].text().len() as i64))?;
            string(a[0].text().repeat(a[1].int().clamp(0, i32::MAX.into()) as usize))
        }),
    ),
    Function("reverse", "text -> text", Rows(|a| string(reversed(a[0].text())))),
    Function(
        "replace",
        "text, text, text -> text",
        Rows(|a| match a[1].text() {
            "" => Ok(a[0].clone()),
            old => {
                within_limit(a[0].text().matches(old).count().saturating_mul(a[2].text().len()))?;
                string(a[0].text().replace(old, a[2].text()))
            }
        }),
    ),
    Function(
        "translate",
        "text, text, text -> text",
        Rows(|a| {
            let translated = |c: char| {
                a[1].text().chars().position(|from| from == c).map_or(Some(c), |at| a[2].text().chars().nth(at))
            };
            string(a[0].text().chars().filter_map(translated).collect::<String>())
        }),
    ),
    Function("ascii", "text -> integer", Rows(|a| Ok(Value::integer(a[0].text().chars().next().map_or(0, u32::from))))),
    Function(
        "unicode ord",
        "text -> integer",
        Rows(|a| Ok(Value::integer(a[0].text().chars().next().map_or(-1, |c| c as i64)))),
    ),
    Function(
        "chr",
        "integer -> text",
        Rows(|a| char::from_u32(a[0].int() as u32).map_or_else(|| fail("chr was given no character's code"), string)),
    ),
    Function("substring substr", "text, int, int?", Built(substring)),
    Function("left", "text, int -> text", Rows(|a| string(between(a[0].text(), 0, from_end(a[0].text(), a[1].int()))))),
    Function(
        "right",
        "text, int -> text",
        Rows(|a| match a[1].int() {
            0 => string(""),
            count => string(between(a[0].text(), from_end(a[0].text(), count.saturating_neg()), i64::MAX)),
        }),
    ),
    Function(
        "array_extract list_extract",
        "text, int -> text",
        Rows(|a| match a[1].int() {
            at @ 0.. => string(between(a[0].text(), at - 1, at)),
            at => string(between(a[0].text(), from_end(a[0].text(), at), from_end(a[0].text(), at) + 1)),
        }),
    ),
    Function(
        "array_slice list_slice",
        "text, int, int -> text",
        Rows(|a| {
            let span = super::lists::slice(a[0].text().chars().count(), a[1].int(), a[2].int());
            string(between(a[0].text(), span.start as i64, span.end as i64))
        }),
    ),
    Function(
        "string_split str_split string_to_array split",
        "text, text -> text[]",
        Built(|name, arguments| {
            let parts = by_rows(name, arguments.clone(), Type::list(Type::Varchar), Nulls::Propagate, |a| {
                Ok(Value::List(
                    split(a[0].text(), a[1].text()).into_iter().map(|part| Value::Text(part.into())).collect(),
                ))
            });
            whole_if_no_separator(&arguments, parts)
        }),
    ),
    Function(
        "split_part",
        "text, text, int -> text",
        Rows(|a| {
            let parts = split(a[0].text(), a[1].text());
            string(super::lists::index(parts.len(), a[2].int()).map_or("", |at| parts[at]))
        }),
    ),
    Function("strpos instr position", "text, text -> int", Native(unicode::strpos)),
    Function("contains", "text, text -> boolean", Native(string::contains)),
    Function("starts_with prefix", "text, text -> boolean", Native(string::starts_with)),
    Function("ends_with suffix", "text, text -> boolean", Native(string::ends_with)),
    Function(
        "levenshtein editdist3",
        "text, text -> int",
        Rows(|a| {
            within_limit(a[0].bytes().len().saturating_mul(a[1].bytes().len()))?;
            Ok(Value::integer(edit_distance(a[0].bytes(), a[1].bytes()) as u64))
        }),
    ),
    Function("md5", "text -> text", Native(crypto::md5)),
    Function("md5", "blob -> text", Native(crypto::md5)),
    Function(
        "sha256",
        "text",
        Built(|_, text| call("lower", vec![call("hex", vec![Typed::call(crypto::sha256(), text, Type::Blob)])?])),
    ),
    Function("hex to_hex", "text -> text", Rows(hex)),
    Function("hex to_hex", "blob -> text", Rows(hex)),
    Function("hex to_hex", "int -> text", Rows(|a| string(format!("{:X}", a[0].int())))),
    Function("encode", "text -> blob", Rows(|a| Ok(Value::Bytes(a[0].bytes().into())))),
    Function(
        "decode",
        "blob -> text",
        Rows(|a| {
            str::from_utf8(a[0].bytes()).map_or_else(|_| fail("decode was given bytes that are not UTF-8"), string)
        }),
    ),
];

fn as_text(values: Vec<Typed>) -> Result<Vec<Typed>> {
    values.into_iter().map(|value| value.cast(&Type::Varchar)).collect()
}

/// `||`, which unlike `concat` gives NULL for NULL.
fn join(_: &str, operands: Vec<Typed>) -> Result<Typed> {
    if operands.iter().any(|operand| matches!(operand.ty, Type::List(_))) {
        let any_null = Typed::boolean(operands[0].is_null().expr.or(operands[1].is_null().expr));
        return Typed::case(vec![any_null], vec![Typed::null(), call("list_concat", operands)?]);
    }
    let is_bytes = operands.iter().any(|operand| operand.ty == Type::Blob)
        && operands.iter().all(|operand| operand.passes_for(&Type::Blob));
    let ty = if is_bytes { Type::Blob } else { Type::Varchar };
    let [left, right] = take(operands).map(|operand| operand.cast(&ty));
    Ok(Typed::native(binary_expr(left?.expr, Operator::StringConcat, right?.expr), ty))
}

/// One character for one, as DuckDB has it.
/// One letter for one letter, whatever stands beside it.
fn recased(name: &str, text: Vec<Typed>, recase: fn(char) -> char) -> Typed {
    let ascii: [u8; 128] = std::array::from_fn(|byte| recase(char::from(byte as u8)) as u8);
    by_arrays(name, text, Type::Varchar, move |operands, rows| {
        let (mut results, mut result) = (StringViewBuilder::with_capacity(rows), String::new());
        for text in operands[0].array.as_string_view() {
            result.clear();
            let letters = text.unwrap_or_default().chars();
            result
                .extend(letters.map(|letter| ascii.get(letter as usize).map_or_else(|| recase(letter), |&c| c.into())));
            results.append_option(text.map(|_| &result));
        }
        Ok(Arc::new(results.finish()))
    })
}

fn upper(letter: char) -> char {
    let mut capitals = letter.to_uppercase();
    match (letter, capitals.next(), capitals.next()) {
        ('ß', ..) => 'ẞ',
        // Greek with an iota beneath, whose capital Rust gives as two letters.
        ('ᾳ' | 'ῃ' | 'ῳ', ..) => char::from_u32(letter as u32 + 9).unwrap_or(letter),
        ('ᾀ'..='ᾯ', ..) => char::from_u32(letter as u32 | 8).unwrap_or(letter),
        (_, Some(capital), None) => capital,
        _ => letter,
    }
}

fn trimmed(arguments: &[Value]) -> impl Fn(char) -> bool {
    move |letter| match arguments.get(1) {
        Some(letters) => letters.text().contains(letter),
        None => letter.is_whitespace() && !letter.is_control() && !matches!(letter, '\u{2028}' | '\u{2029}'),
    }
}

/// The text, cut to the width, and what fills the rest.
fn padded(a: &[Value]) -> lakeglass_core::Result<(String, String)> {
    let width = within_limit(a[1].int().max(0))?;
    let missing = width.saturating_sub(a[0].text().chars().count());
    if missing > 0 && a[2].text().is_empty() {
        return fail("There is nothing to pad with");
    }
    Ok((a[0].text().chars().take(width).collect(), a[2].text().chars().cycle().take(missing).collect()))
}

/// Keeps what shows as one character together.
fn reversed(text: &str) -> String {
    unicode_segmentation::UnicodeSegmentation::graphemes(text, true).rev().collect()
}

/// The characters from one offset to another, both counted from 0.
fn between(text: &str, start: i64, end: i64) -> &str {
    let at = |offset: i64| {
        text.char_indices().nth(offset.clamp(0, i32::MAX.into()) as usize).map_or(text.len(), |(at, _)| at)
    };
    text.get(at(start)..at(end)).unwrap_or_default()
}

/// An offset, which counts back from the end if it is negative.
fn from_end(text: &str, offset: i64) -> i64 {
    if offset < 0 { text.chars().count() as i64 + offset } else { offset }
}

fn substring(name: &str, arguments: Vec<Typed>) -> Result<Typed> {
    if arguments[1..]
        .iter()
        .all(|bound| bound.value().and_then(|bound| bound.as_i64()).is_some_and(|bound| (1..1 << 30).contains(&bound)))
    {
        return Ok(Typed::call(unicode::substr(), arguments, Type::Varchar));
    }
    Ok(crate::typed::by_rows(name, arguments, Type::Varchar, crate::typed::Nulls::Propagate, |a| {
        let start = if a[1].int() < 0 { from_end(a[0].text(), a[1].int()) } else { a[1].int() - 1 };
        let other = start.saturating_add(a.get(2).map_or(i64::MAX, Contents::int));
        string(between(a[0].text(), start.min(other), start.max(other)))
    }))
}

/// Splitting by NULL leaves a text whole.
pub(super) fn whole_if_no_separator(arguments: &[Typed], parts: Typed) -> Result<Typed> {
    if arguments[1].value().is_some_and(|separator| separator != Value::Null) {
        return Ok(parts);
    }
    let whole = call("list_value", vec![arguments[0].clone()])?;
    Typed::case(vec![arguments[0].is_null(), arguments[1].is_null()], vec![Typed::null(), whole, parts])
}

fn split<'t>(text: &'t str, separator: &str) -> Vec<&'t str> {
    match separator {
        "" if !text.is_empty() => text.split_inclusive(|_| true).collect(),
        "" => vec![text],
        _ => text.split(separator).collect(),
    }
}

fn hex(a: &[Value]) -> Computed {
    string(a[0].bytes().iter().map(|byte| format!("{byte:02X}")).collect::<String>())
}
