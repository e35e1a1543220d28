//! Reads a JSON value as a type.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use arrow_array::ArrayRef;
use lakeglass_core::value::build_array;
use lakeglass_core::{Error, Result, Type, Value};
use serde_json::value::RawValue;

use super::syntax::Json;
use crate::job::{Job, excerpt};
use crate::text::{Reading, Rigor};

pub(super) struct Node {
    pub reading: Reading,
    /// For the fields of a nested type.
    pub inside: Vec<Node>,
    pub keys: Keys,
    /// Where the type is guessed: whether it was from strings, and not from bare numbers or booleans.
    pub takes_text: bool,
}

/// Finds the field that a key stands for.
#[derive(Default)]
pub(super) struct Keys {
    names: Vec<String>,
    exact: HashMap<String, usize>,
    /// Empty where the names are the keys themselves, since two of those may differ only in case.
    folded: HashMap<String, usize>,
}

impl Keys {
    pub fn new(names: &[String], rigor: Rigor) -> Self {
        let folded = names.iter().map(|name| name.to_lowercase()).zip(0..).filter(|_| rigor != Rigor::Guessed);
        Self { names: names.to_vec(), exact: names.iter().cloned().zip(0..).collect(), folded: folded.collect() }
    }

    /// Most objects have their keys in one order, so the field at the key's own `position` is tried first.
    pub fn find(&self, key: &str, position: usize) -> Option<usize> {
        if self.names.get(position).is_some_and(|name| name == key) {
            return Some(position);
        }
        self.exact.get(key).or_else(|| self.folded.get(&key.to_lowercase())).copied()
    }
}

impl Node {
    pub fn leaf(reading: Reading, takes_text: bool) -> Self {
        Self { reading, inside: Vec::new(), keys: Keys::default(), takes_text }
    }

    /// The error comes with its row.
    pub fn array(&self, job: &Job, column: &str, raws: &[Option<&RawValue>]) -> Result<ArrayRef, (usize, Error)> {
        let ty = &self.reading.ty;
        if ty.is_nested() || matches!(ty, Type::Json | Type::Variant) {
            let values = each(raws, Value::Null, |raw| self.value(job, column, raw))?;
            return build_array(&values, ty).map_err(|error| (0, error));
        }
        let cells = each(raws, None, |raw| self.cell(job, column, raw, Json::of(raw)?))?;
        let array = self.reading.array(cells.iter().map(|cell| cell.as_deref().map(Cow::from)));
        array.map_err(|row| (row, job.misfit(column, &self.reading, cells[row].as_deref().unwrap_or_default())))
    }

    /// The text to be read as this type, or `None` for NULL.
    fn cell<'a>(&self, job: &Job, column: &str, raw: &'a RawValue, json: Json<'a>) -> Result<Option<Cow<'a, str>>> {
        let is_given = self.reading.rigor != Rigor::Guessed;
        match json {
            Json::Null => Ok(None),
            Json::Text(text) if !self.reading.keeps_blanks() && text.trim().is_empty() => {
                if is_given {
                    Ok(None)
                } else {
                    Err(job.misfit(column, &self.reading, &text))
                }
            }
            Json::Text(text) if is_given || (self.takes_text && self.inside.is_empty()) => Ok(Some(text)),
            Json::Number | Json::Boolean if is_given || !self.takes_text => Ok(Some(raw.get().into())),
            _ if is_given && self.reading.ty == Type::Varchar => Ok(Some(raw.get().into())),
            _ => Err(job.misfit(column, &self.reading, raw.get())),
        }
    }

    fn value(&self, job: &Job, column: &str, raw: &RawValue) -> Result<Value> {
        let Reading { ty, rigor, .. } = &self.reading;
        let misfit = |text: &str| job.misfit(column, &self.reading, text);
        match (Json::of(raw)?, ty) {
            (Json::Null, _) => Ok(Value::Null),
            (_, Type::Json | Type::Variant) => Ok(Value::Text(raw.get().to_owned())),
            (Json::List(items), Type::List(_)) => {
                items.iter().map(|item| self.inside[0].value(job, column, item)).collect::<Result<_>>().map(Value::List)
            }
            (Json::Object(members), Type::Map(..)) => {
                let mut seen = HashSet::new();
                if let Some((key, _)) = members.iter().find(|(key, _)| !seen.insert(key)) {
                    return Err(repeated(key));
                }
                let key = |key: &str| self.inside[0].reading.value(key).ok_or_else(|| misfit(raw.get()));
                let entries =
                    members.iter().map(|(name, value)| Ok((key(name)?, self.inside[1].value(job, column, value)?)));
                entries.collect::<Result<_>>().map(Value::Map)
            }
            (Json::Object(members), Type::Struct(_)) => {
                let mut fields = vec![None; self.inside.len()];
                for (position, (key, value)) in members.iter().enumerate() {
                    match self.keys.find(key, position) {
                        Some(at) if fields[at].is_some() => return Err(repeated(key)),
                        Some(at) => fields[at] = Some(self.inside[at].value(job, column, value)?),
                        None if *rigor == Rigor::Asked => {}
                        None => {
                            return Err(
                                job.doubt(Error::invalid(format!("there is no field {} in {ty}", excerpt(key))))
                            );
                        }
                    }
                }
                Ok(Value::Struct(fields.into_iter().map(|field| field.unwrap_or(Value::Null)).collect()))
            }
            (json, _) => match self.cell(job, column, raw, json)? {
                Some(text) => self.reading.value(&text).ok_or_else(|| misfit(&text)),
                None => Ok(Value::Null),
            },
        }
    }
}

fn each<'a, T: Clone>(
    raws: &[Option<&'a RawValue>],
    missing: T,
    read: impl Fn(&'a RawValue) -> Result<T>,
) -> Result<Vec<T>, (usize, Error)> {
    let item =
        |(row, raw): (usize, &Option<_>)| raw.map_or_else(|| Ok(missing.clone()), &read).map_err(|error| (row, error));
    raws.iter().enumerate().map(item).collect()
}

pub(super) fn repeated(key: &str) -> Error {
    Error::invalid(format!("an object has the key {} twice", excerpt(key)))
}
