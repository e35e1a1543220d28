//! What a name means. Case never matters, quoted or not.

use std::rc::Rc;
use std::sync::Arc;

use datafusion::arrow::datatypes::Field;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::logical_expr::Expr;
use lakeglass_core::{Column, Error, Type, nearest_name};

use super::Binder;
use crate::error::{Result, invalid};
use crate::functions::structs;
use crate::syntax::ast;
use crate::typed::Typed;

/// A column as the user sees it.
#[derive(Clone)]
pub(super) struct Named {
    /// What may stand before its name: an alias, or `lake`, its schema and its table.
    pub relation: Rc<[String]>,
    pub name: String,
    pub value: Typed,
    pub reach: Reach,
    /// The table's column that this is, unchanged.
    pub origin: Option<Rc<Column>>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reach {
    Everywhere,
    /// `rowid` and the like, which `*` leaves out.
    ByName,
    /// One side of a column that USING has merged.
    ByRelation,
}

impl Named {
    pub fn new(name: impl Into<String>, value: Typed) -> Self {
        Self { relation: Rc::new([]), name: name.into(), value, reach: Reach::Everywhere, origin: None }
    }

    pub fn is(&self, name: &str) -> bool {
        self.name.eq_ignore_ascii_case(name)
    }

    /// Whether `qualifier` is this column's relation. `lake.t` leaves out the schema.
    pub fn is_in(&self, qualifier: &[String]) -> bool {
        let same = |own: &[String], given: &[String]| {
            own.len() == given.len() && own.iter().zip(given).all(|(a, b)| a.eq_ignore_ascii_case(b))
        };
        match (&self.relation[..], qualifier) {
            ([catalog, _, table], [_, _]) if same(&[catalog.clone(), table.clone()], qualifier) => true,
            (own, _) => !qualifier.is_empty() && same(&own[own.len().saturating_sub(qualifier.len())..], qualifier),
        }
    }
}

/// The names of one SELECT.
#[derive(Clone, Default)]
pub(super) struct Frame {
    pub columns: Rc<[Named]>,
    /// The select list so far, which the rest of it and the other clauses may use.
    pub aliases: Vec<Named>,
    /// The parameters of the macros and lambdas that are being bound, innermost last.
    pub parameters: Vec<Named>,
    pub windows: Rc<[ast::NamedWindowDefinition]>,
    /// In HAVING and outside any aggregate: what is grouped by. An alias wins over any other column.
    pub grouped: Option<Rc<[Expr]>>,
    /// While a select item with `COLUMNS(…)` is bound once for each match: which one, and all of them.
    pub repetition: Option<(usize, Vec<Named>)>,
}

/// The one column that a name can mean.
pub(super) fn find<'c>(columns: &'c [Named], qualifier: &[String], name: &str) -> Result<Option<&'c Named>> {
    let is_reached = |column: &&Named| {
        if qualifier.is_empty() { column.reach != Reach::ByRelation } else { column.is_in(qualifier) }
    };
    let mut found: Vec<_> = columns.iter().filter(|column| column.is(name)).filter(is_reached).collect();
    if found.iter().any(|column| column.reach != Reach::ByName) {
        found.retain(|column| column.reach != Reach::ByName);
    }
    match found[..] {
        [first, second, ..] => {
            let [first, second] =
                [first, second].map(|column| format!("{}.{name}", column.relation.last().map_or("", String::as_str)));
            Err(Error::invalid(format!("The name {name} is ambiguous"))
                .hint(format!("Write {first} or {second}."))
                .into())
        }
        _ => Ok(found.pop()),
    }
}

impl Frame {
    /// The column that a dotted name begins with, and how many of its parts that takes.
    fn resolve(&self, parts: &[String]) -> Result<Option<(Named, usize)>> {
        if let Some(parameter) = self.parameters.iter().rfind(|parameter| parameter.is(&parts[0])) {
            return Ok(Some((parameter.clone(), 1)));
        }
        let alias = self.aliases.iter().rfind(|alias| alias.is(&parts[0]));
        for at in (0..parts.len().min(4)).rev() {
            // A column that has no fields does not hide an outer table of its name.
            let fits = |column: &&Named| {
                at + 1 == parts.len()
                    || column.value.ty.is_nested()
                    || matches!(column.value.ty, Type::Json | Type::Variant)
            };
            if let Some(column) = find(&self.columns, &parts[..at], &parts[at])?.filter(fits) {
                let is_ungrouped = self.grouped.as_ref().is_some_and(|grouped| !grouped.contains(&column.value.expr));
                return Ok(Some((alias.filter(|_| at == 0 && is_ungrouped).unwrap_or(column).clone(), at + 1)));
            }
        }
        if let Some(alias) = alias {
            return Ok(Some((alias.clone(), 1)));
        }
        // A relation's name alone is its whole row.
        let row: Vec<_> =
            self.columns.iter().filter(|column| column.is_in(parts) && column.reach != Reach::ByName).collect();
        let fields = row.iter().map(|column| (column.name.clone(), column.value.clone())).collect();
        Ok(if row.is_empty() {
            None
        } else {
            Some((Named::new(&parts[parts.len() - 1], structs::pack(fields)?), parts.len()))
        })
    }
}

impl Binder<'_> {
    pub(super) fn frame(&mut self) -> &mut Frame {
        if self.env.frames.is_empty() {
            self.env.frames.push(Frame::default());
        }
        let last = self.env.frames.len() - 1;
        &mut self.env.frames[last]
    }

    pub(super) fn in_frame<T>(&mut self, frame: Frame, bind: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.env.frames.push(frame);
        let bound = bind(self);
        self.env.frames.pop();
        bound
    }

    pub(super) fn over<T>(&mut self, columns: &[Named], bind: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.in_frame(Frame { columns: columns.into(), ..Frame::default() }, bind)
    }

    pub(super) fn with_parameters<T>(
        &mut self,
        parameters: Vec<Named>,
        bind: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let before = self.frame().parameters.len();
        self.frame().parameters.extend(parameters);
        let bound = bind(self);
        self.frame().parameters.truncate(before);
        bound
    }

    /// A column, or a field within one, of this SELECT or of one around it.
    pub(super) fn resolve(&mut self, parts: &[String]) -> Result<Named> {
        let found = self
            .env
            .frames
            .iter()
            .rev()
            .enumerate()
            .find_map(|(distance, frame)| Some((distance, frame.resolve(parts).transpose()?)));
        let Some((distance, found)) = found else { return Err(self.unknown(parts).into()) };
        let (mut named, taken) = found?;
        if named.value.expr.is_volatile() {
            return invalid(format!(
                "{} gives another value each time, so it cannot be used twice; put it in a subquery",
                named.name
            ));
        }
        if distance > 0 {
            named.value.expr = named.value.expr.transform(|expr| Ok(self.seen_from_inside(expr)))?.data;
        }
        for field in &parts[taken..] {
            named = Named::new(field, structs::field(named.value, field)?);
        }
        Ok(named)
    }

    fn seen_from_inside(&self, expr: Expr) -> Transformed<Expr> {
        match expr.try_as_col().and_then(|column| self.types.get_key_value(column)) {
            Some((column, ty)) => Transformed::yes(Expr::OuterReferenceColumn(
                Arc::new(Field::new(&column.name, ty.to_arrow(), true)),
                column.clone(),
            )),
            None => Transformed::no(expr),
        }
    }

    fn unknown(&self, parts: &[String]) -> Error {
        let names = self
            .env
            .frames
            .iter()
            .rev()
            .flat_map(|frame| frame.columns.iter())
            .filter(|column| column.reach != Reach::ByName);
        let names: Vec<&str> = names.map(|column| column.name.as_str()).collect();
        let error = Error::invalid(format!("There is no column {}", parts.join(".")));
        match nearest_name(&parts[parts.len() - 1], names.iter().copied()) {
            Some(nearest) => error.hint(format!("Did you mean {nearest}?")),
            None if names.is_empty() => error.hint("Text goes in single quotes."),
            None => error.hint(format!(
                "The columns include {}. Text goes in single quotes.",
                names[..names.len().min(12)].join(", ")
            )),
        }
    }
}
