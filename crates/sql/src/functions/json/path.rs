//! Paths into JSON.

use lakeglass_core::{Result, Value};

use super::document::{Json, Node};
use crate::error::not_supported;
use crate::functions::{Contents, lists};

pub(super) enum Step {
    Key(String),
    /// From the end, if negative.
    Index(i64),
    /// A part of a JSON pointer.
    Either(String),
    Every,
}

/// `$.a[0]."b c"[#-1][*]`, `/a/0`, a key or an index.
pub(super) fn steps(path: &Value) -> Result<Vec<Step>> {
    let Value::Text(text) = path else { return Ok(vec![Step::Index(path.int())]) };
    if let Some(pointer) = text.strip_prefix('/') {
        return Ok(pointer.split('/').map(|part| Step::Either(part.replace("~1", "/").replace("~0", "~"))).collect());
    }
    let Some(mut rest) = text.strip_prefix('$') else {
        return Ok(match text.as_str() {
            "" => Vec::new(),
            "*" => vec![Step::Every],
            key => vec![Step::Key(key.into())],
        });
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

pub(super) fn find<'a>(json: Json<'a>, steps: &[Step]) -> Result<Vec<Json<'a>>> {
    steps.iter().try_fold(vec![json], |found, step| {
        Ok(found.into_iter().map(|json| Ok(inside(json.open()?, step))).collect::<Result<Vec<_>>>()?.concat())
    })
}

fn inside<'a>(node: Node<'a>, step: &Step) -> Vec<Json<'a>> {
    let found = match (node, step) {
        (Node::Array(items), Step::Every) => return items,
        (Node::Object(members), Step::Every) => return members.into_iter().map(|(_, value)| value).collect(),
        (Node::Object(members), Step::Key(key) | Step::Either(key)) => {
            members.into_iter().find(|(own, _)| own == key).map(|(_, value)| value)
        }
        (Node::Array(items), Step::Either(index)) => {
            index.parse().ok().filter(|at: &usize| at.to_string() == *index).and_then(|at| items.get(at).copied())
        }
        (Node::Array(items), Step::Index(at)) => {
            lists::index(items.len(), if *at < 0 { *at } else { at.saturating_add(1) }).map(|at| items[at])
        }
        _ => None,
    };
    found.into_iter().collect()
}
