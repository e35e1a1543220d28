//! Regular expressions, with the meaning that they have in DuckDB's RE2.

use std::sync::{Arc, Mutex, PoisonError};

use lakeglass_core::{Error, Type, Value};
use regex::{Captures, Regex, RegexBuilder};

use super::How::Built;
use super::{Computed, Contents, Function, fail, string, take, within_limit};
use crate::error::{Result, not_supported};
use crate::typed::{Nulls, Typed, by_rows, like};

pub(super) const FUNCTIONS: &[Function] = &[
    Function(
        "like_escape ilike_escape not_like_escape not_ilike_escape",
        "text, text, text",
        Built(|name, arguments| {
            let [text, pattern, escape] = take(arguments);
            like(text, pattern, Some(escape), name.contains("ilike"))?.negate_if(name.starts_with("not"))
        }),
    ),
    Function(
        "regexp_matches regexp_full_match",
        "text, text, text?",
        Built(|name, arguments| {
            matching(name, arguments, 2, Type::Boolean, |pattern, a| Ok(Value::Boolean(pattern.is_match(a[0].text()))))
        }),
    ),
    Function(
        "regexp_extract",
        "text, text, integer?, text?",
        Built(|name, mut arguments| {
            if let Some(group) = arguments.get_mut(2) {
                *group = super::call("coalesce", vec![group.clone(), Typed::integer(-1)])?;
            }
            matching(name, arguments, 3, Type::Varchar, |pattern, a| {
                let group = pattern
                    .captures(a[0].text())
                    .and_then(|found| found.get(a.get(2).map_or(0, Contents::int) as usize));
                string(group.map_or("", |group| group.as_str()))
            })
        }),
    ),
    Function(
        "regexp_extract_all",
        "text, text, integer?, text?",
        Built(|name, arguments| {
            matching(name, arguments, 3, Type::list(Type::Varchar), |pattern, a| {
                let group = a.get(2).map_or(0, Contents::int) as usize;
                if group >= pattern.captures_len() || pattern.is_match("") {
                    return Err(not_supported(
                        "regexp_extract_all of a group that is not there, or of a pattern that matches nothing at all",
                    ));
                }
                let item =
                    |found: Captures| found.get(group).map_or(Value::Null, |group| Value::Text(group.as_str().into()));
                Ok(Value::List(pattern.captures_iter(a[0].text()).map(item).collect()))
            })
        }),
    ),
    Function(
        "regexp_replace",
        "text, text, text, text?",
        Built(|name, arguments| matching(name, arguments, 3, Type::Varchar, replace)),
    ),
    Function(
        "regexp_split_to_array string_split_regex str_split_regex",
        "text, text, text?",
        Built(|name, arguments| {
            let parts = matching(name, arguments.clone(), 2, Type::list(Type::Varchar), |pattern, a| {
                match pattern.find_iter(a[0].text()).any(|found| found.is_empty()) {
                    true => Err(not_supported("splitting by a pattern that matches nothing at all")),
                    false => Ok(Value::List(pattern.split(a[0].text()).map(|part| Value::Text(part.into())).collect())),
                }
            })?;
            super::text::whole_if_no_separator(&arguments, parts)
        }),
    ),
];

/// The pattern is the second argument, and its options are at `options`. The last pattern is kept compiled.
fn matching(
    name: &str,
    arguments: Vec<Typed>,
    options: usize,
    ty: Type,
    body: fn(&Regex, &[Value]) -> Computed,
) -> Result<Typed> {
    let (last, is_whole) = (Mutex::<Option<([String; 2], Arc<Regex>)>>::default(), name == "regexp_full_match");
    Ok(by_rows(name, arguments, ty, Nulls::Propagate, move |a| {
        let given = [a[1].text(), a.get(options).map_or("", Contents::text)];
        let mut last = last.lock().unwrap_or_else(PoisonError::into_inner);
        let pattern = match last.as_ref().filter(|(known, _)| *known == given) {
            Some((_, pattern)) => pattern.clone(),
            None => last.insert((given.map(str::to_owned), Arc::new(build(given[0], given[1], is_whole)?))).1.clone(),
        };
        drop(last);
        body(&pattern, a)
    }))
}

pub(crate) fn compile(pattern: &str, options: &str) -> lakeglass_core::Result<Regex> {
    build(pattern, options, false)
}

fn build(pattern: &str, options: &str, is_whole: bool) -> lakeglass_core::Result<Regex> {
    let translated = if options.contains('l') { regex::escape(pattern) } else { translate(pattern) };
    let mut builder = RegexBuilder::new(&if is_whole { format!(r"\A(?:{translated})\z") } else { translated });
    for option in options.chars() {
        match option {
            'i' | 'c' => builder.case_insensitive(option == 'i'),
            's' | 'm' | 'n' | 'p' => builder.dot_matches_new_line(option == 's'),
            'g' | 'l' => continue,
            _ => return fail(format!("'{option}' is not an option of a regular expression")),
        };
    }
    let reason = |error: regex::Error| {
        error.to_string().lines().last().unwrap_or_default().trim_start_matches("error: ").to_owned()
    };
    builder
        .build()
        .map_err(|error| Error::invalid(format!("'{pattern}' is not a regular expression: {}", reason(error))))
}

/// In RE2 `\d`, `\w`, `\s` and `\b` are ASCII only, and inside brackets `[`, `&` and `~` are plain characters.
/// So is a `{` that begins no count, and `--` is never a difference of sets.
fn translate(pattern: &str) -> String {
    let (mut translated, mut letters, mut class_start) = (String::new(), pattern.chars().peekable(), None);
    while let Some(letter) = letters.next() {
        match (letter, class_start) {
            ('\\', _) => match letters.next() {
                Some(class @ ('d' | 'w' | 's' | 'D' | 'W' | 'S')) => {
                    let members = match class.to_ascii_lowercase() {
                        'd' => "0-9",
                        'w' => "0-9A-Za-z_",
                        _ => r"\t\n\f\r ",
                    };
                    translated.extend(["[", if class.is_uppercase() { "^" } else { "" }, members, "]"]);
                }
                Some(edge @ ('b' | 'B')) => translated.push_str(&format!(r"(?-u:\{edge})")),
                Some(plain @ ('<' | '>')) => translated.push(plain),
                other => translated.extend([letter].into_iter().chain(other)),
            },
            ('[', Some(_)) if letters.peek() == Some(&':') => {
                translated.extend(
                    [letter].into_iter().chain(letters.by_ref().take_while(|letter| *letter != ']')).chain([']']),
                );
            }
            ('-', Some(_)) if translated.ends_with('-') || letters.peek() == Some(&']') => translated.push_str(r"\x2D"),
            ('{', None) if !begins_count(&translated, letters.clone()) => translated.push_str(r"\{"),
            ('[' | '&' | '~', Some(_)) => translated.extend(['\\', letter]),
            _ => {
                translated.push(letter);
                class_start = match (letter, class_start) {
                    ('[', None) => Some(translated.len()),
                    (']', Some(start)) if !matches!(&translated[start..], "]" | "^]") => None,
                    _ => class_start,
                };
            }
        }
    }
    translated
}

/// Whether a `{` opens `{2}`, `{2,}`, `{2,3}` or the braces of `\p{…}` or `\x{…}`.
fn begins_count(before: &str, after: impl Iterator<Item = char> + Clone) -> bool {
    let inside: String = after.clone().take_while(|letter| letter.is_ascii_digit() || *letter == ',').collect();
    let is_count = inside.starts_with(|letter| letter != ',') && inside.matches(',').count() < 2;
    (is_count && after.clone().nth(inside.len()) == Some('}'))
        || [r"\p", r"\P", r"\x"].iter().any(|escape| before.ends_with(escape))
}

/// `\1` is a group, and `$` is a dollar.
fn replace(pattern: &Regex, a: &[Value]) -> Computed {
    let (mut template, mut letters) = (String::new(), a[2].text().chars());
    while let Some(letter) = letters.next() {
        match (letter, (letter == '\\').then(|| letters.next())) {
            ('$', _) => template.push_str("$$"),
            (_, Some(Some('\\'))) | (_, None) => template.push(letter),
            (_, Some(Some(group)))
                if group.to_digit(10).is_some_and(|group| (group as usize) < pattern.captures_len()) =>
            {
                template.extend(['$', '{', group, '}']);
            }
            _ => {
                return fail(format!(
                    "The replacement '{}' has a backslash before something other than a group's number",
                    a[2].text()
                ));
            }
        }
    }
    let limit = if a.get(3).is_some_and(|options| options.text().contains('g')) { 0 } else { 1 };
    within_limit(if limit == 0 { pattern.find_iter(a[0].text()).count().saturating_mul(template.len()) } else { 0 })?;
    string(pattern.replacen(a[0].text(), limit, template))
}
