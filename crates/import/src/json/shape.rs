//! What has been seen at one place in JSON objects, and the type that follows from it.

use std::collections::HashMap;

use lakeglass_core::value::MAX_NESTING;
use lakeglass_core::{Column, Result, Type, distinct_names};
use serde_json::value::RawValue;

use super::node::{Keys, Node};
use super::syntax::{Json, Members};
use crate::Options;
use crate::job::{Job, Target, find};
use crate::text::{Guess, Habits, Reading, Rigor, Source};

/// An object with more keys than this is a dictionary, and not a record. It stays JSON.
const MAX_FIELDS: usize = 200;

#[derive(Default)]
pub(super) enum Shape {
    #[default]
    Nothing,
    Boolean,
    Number(Box<Guess>),
    Text(Box<Guess>),
    List(Box<Shape>),
    Object(Fields),
    Mixed,
}

#[derive(Default)]
pub(super) struct Fields {
    pub keys: Vec<String>,
    pub shapes: Vec<Shape>,
    places: HashMap<String, usize>,
}

/// What a survey needs to know of the object that it is in.
pub(super) struct Sight<'a> {
    pub options: &'a Options,
    pub place: &'a dyn Fn() -> String,
}

impl Fields {
    pub fn see(&mut self, members: &Members, depth: usize, sight: &Sight) -> Result<()> {
        for (position, (key, value)) in members.iter().enumerate() {
            let in_place = self.keys.get(position).filter(|own| *own == key).map(|_| position);
            let at = in_place.or_else(|| self.places.get(key.as_ref()).copied()).unwrap_or_else(|| {
                self.places.insert(key.to_string(), self.keys.len());
                self.keys.push(key.to_string());
                self.shapes.push(Shape::Nothing);
                self.keys.len() - 1
            });
            self.shapes[at].see(value, depth + 1, sight)?;
        }
        Ok(())
    }

    /// A column's name for each key.
    pub fn names(&self) -> Vec<String> {
        let named: Vec<String> = self
            .keys
            .iter()
            .zip(0..)
            .map(|(key, at)| if key.is_empty() { format!("C{at}") } else { key.clone() })
            .collect();
        distinct_names(named.iter().map(String::as_str))
    }

    /// The shape under the key that a name stands for.
    pub fn shape_of(&self, name: &str) -> &Shape {
        self.places.get(name).copied().or_else(|| find(&self.keys, name)).map_or(&Shape::Nothing, |at| &self.shapes[at])
    }

    pub fn habits(&self) -> Habits {
        Habits::of(
            self.shapes.iter().filter_map(|shape| if let Shape::Text(guess) = shape { Some(&**guess) } else { None }),
        )
    }
}

impl Shape {
    fn see(&mut self, value: &RawValue, depth: usize, sight: &Sight) -> Result<()> {
        let json = match self {
            Self::Mixed => return Ok(()),
            _ => Json::of(value)?,
        };
        if let Self::Nothing = self {
            *self = match json {
                Json::Null => Self::Nothing,
                Json::Boolean => Self::Boolean,
                Json::Number => Self::Number(Guess::new(sight.options, Source::JsonNumber).into()),
                Json::Text(_) => Self::Text(Guess::new(sight.options, Source::JsonText).into()),
                _ if depth >= MAX_NESTING / 2 => Self::Mixed,
                Json::List(_) => Self::List(Box::default()),
                Json::Object(_) => Self::Object(Fields::default()),
            };
        }
        match (&mut *self, json) {
            (_, Json::Null) | (Self::Boolean, Json::Boolean) => {}
            (Self::Number(guess), Json::Number) => guess.see(value.get(), sight.options, sight.place),
            (Self::Text(guess), Json::Text(text)) => guess.see(&text, sight.options, sight.place),
            (Self::List(shape), Json::List(items)) => {
                items.iter().try_for_each(|item| shape.see(item, depth + 1, sight))?
            }
            (Self::Object(fields), Json::Object(members)) if members.len() <= MAX_FIELDS => {
                fields.see(&members, depth, sight)?;
                if fields.keys.len() > MAX_FIELDS {
                    *self = Self::Mixed;
                }
            }
            _ => *self = Self::Mixed,
        }
        Ok(())
    }

    /// How to read what has this shape. Whatever is inside a column is reported under the column's name.
    pub fn node(&self, job: &Job, target: &Target, habits: &Habits) -> Result<Node> {
        let inner = |shape: &Self, ty: &Type| {
            shape.node(
                job,
                &Target { column: Column::new(&target.column.name, ty.clone()), rigor: target.rigor },
                habits,
            )
        };
        let nested = |ty: Type, inside: Vec<Node>, keys: &[String]| Node {
            reading: Reading::plain(ty, target.rigor),
            inside,
            keys: Keys::new(keys, target.rigor),
            takes_text: true,
        };
        let (ty, is_guessed) = (&target.column.ty, target.rigor == Rigor::Guessed);
        Ok(match (self, ty) {
            (Self::List(shape), _) if is_guessed => {
                let items = inner(shape, ty)?;
                nested(Type::list(items.reading.ty.clone()), vec![items], &[])
            }
            (Self::Object(fields), _) if is_guessed && !fields.keys.is_empty() => {
                let nodes = fields.shapes.iter().map(|shape| inner(shape, ty)).collect::<Result<Vec<_>>>()?;
                let columns = fields
                    .names()
                    .into_iter()
                    .zip(&nodes)
                    .map(|(name, node)| Column::new(name, node.reading.ty.clone()));
                nested(Type::Struct(columns.collect()), nodes, &fields.keys)
            }
            (_, Type::List(_) | Type::Struct(_) | Type::Map(..)) => {
                let shape_of = |name: &str| match (self, ty) {
                    (Self::List(shape), Type::List(_)) => shape,
                    (Self::Object(fields), Type::Struct(_)) => fields.shape_of(name),
                    _ => &Self::Nothing,
                };
                let nodes = ty.children().into_iter().map(|field| inner(shape_of(&field.name), &field.ty));
                let names: Vec<String> = ty.children().iter().map(|field| field.name.clone()).collect();
                nested(ty.clone(), nodes.collect::<Result<_>>()?, &names)
            }
            (Self::Number(guess), _) => Node::leaf(guess.reading(job, target, habits)?, false),
            (Self::Text(guess), _) => Node::leaf(guess.reading(job, target, habits)?, true),
            _ if !is_guessed => {
                Node::leaf(Guess::new(&job.options, Source::JsonText).reading(job, target, habits)?, true)
            }
            (Self::Mixed, _) => {
                job.note(format!("The column {} holds JSON, since its values have no one shape.", target.column.name));
                Node::leaf(Reading::plain(Type::Json, Rigor::Guessed), true)
            }
            (Self::Boolean, _) => Node::leaf(Reading::plain(Type::Boolean, Rigor::Guessed), false),
            _ => Node::leaf(Reading::plain(Type::Json, Rigor::Guessed), true),
        })
    }
}
