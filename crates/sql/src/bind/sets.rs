//! UNION, INTERSECT, EXCEPT and VALUES.

use datafusion::logical_expr::{Expr, LogicalPlanBuilder, Operator};
use lakeglass_core::{Column, Type};

use super::query::Role;
use super::scope::Named;
use super::{Binder, Keep, Relation, filtered, one_row};
use crate::error::{Result, invalid, unsupported};
use crate::functions::{self, aggregates};
use crate::sources::Listing;
use crate::syntax::ast::{self, SetExpr, SetOperator, SetQuantifier};
use crate::typed::{Arithmetic, Leniency, Typed, common_type};

impl Binder<'_> {
    pub(super) fn set(&mut self, body: &SetExpr) -> Result<Relation> {
        self.deeper(|binder| match body {
            SetExpr::Select(select) => binder.select(select, None),
            SetExpr::Query(query) => binder.query(query, Role::Table),
            SetExpr::Values(values) => binder.values(values),
            SetExpr::SetOperation { op: SetOperator::Minus, .. } => unsupported("MINUS; write EXCEPT"),
            SetExpr::SetOperation { op, set_quantifier, left, right } => {
                use SetQuantifier::*;
                // A long run of one kind of UNION is one step, and not as many levels.
                let (mut sides, mut first) = (vec![right], left);
                while let SetExpr::SetOperation { op: SetOperator::Union, set_quantifier: same, left, right } = &**first
                    && (*op, same) == (SetOperator::Union, set_quantifier)
                {
                    sides.push(right);
                    first = left;
                }
                let sides = [first]
                    .into_iter()
                    .chain(sides.into_iter().rev())
                    .map(|side| binder.set(side))
                    .collect::<Result<_>>()?;
                let sides =
                    if matches!(set_quantifier, ByName | AllByName | DistinctByName) { by_name(sides) } else { sides };
                match (op, matches!(set_quantifier, All | AllByName)) {
                    (SetOperator::Union, true) => binder.union(sides, Leniency::WriteText),
                    (SetOperator::Union, false) => {
                        binder.union(sides, Leniency::WriteText).and_then(|all| binder.distinct(all, &mut []))
                    }
                    (op, keeps_copies) => binder.overlap(sides, *op == SetOperator::Intersect, keeps_copies),
                }
            }
            _ => unsupported(body),
        })
    }

    pub(super) fn union(&mut self, sides: Vec<Relation>, leniency: Leniency) -> Result<Relation> {
        let width = sides[0].columns.len();
        if sides.iter().any(|side| side.columns.len() != width) {
            return invalid("Each side of UNION, INTERSECT or EXCEPT, and each row of VALUES, needs as many columns");
        }
        let column = |at: usize| sides.iter().map(|side| side.columns[at].value.clone()).collect::<Vec<_>>();
        let types = (0..width).map(|at| common_type(&column(at), leniency, "A column")).collect::<Result<Vec<_>>>()?;
        let (mut plans, mut columns) = (Vec::new(), Vec::new());
        for side in sides {
            let typed = side
                .columns
                .into_iter()
                .zip(&types)
                .map(|(column, ty)| Ok(Named::new(column.name, column.value.cast(ty)?)));
            let mut typed = typed.collect::<Result<Vec<_>>>()?;
            plans
                .push(self.project(side.plan, typed.iter_mut().map(|column| &mut column.value), Keep::Nothing)?.into());
            if columns.is_empty() {
                columns = typed;
            }
        }
        let union = datafusion::logical_expr::Union::try_new_with_loose_types(plans)?;
        Ok(Relation { plan: datafusion::logical_expr::LogicalPlan::Union(union), columns })
    }

    /// INTERSECT or EXCEPT: counts each row on either side, and gives as many copies as are left.
    fn overlap(&mut self, mut sides: Vec<Relation>, is_intersection: bool, keeps_copies: bool) -> Result<Relation> {
        for (at, side) in sides.iter_mut().enumerate() {
            side.columns.push(Named::new("is_left", Typed::boolean(Expr::Literal((at == 0).into(), None))));
        }
        let mut both = self.union(sides, Leniency::WriteText)?;
        let is_left = both.columns.split_off(both.columns.len() - 1).remove(0).value;
        let mut counts =
            [aggregates::count_where(is_left.clone())?, aggregates::count_where(is_left.negate_if(true)?)?];
        let Relation { plan, columns } = self.distinct(both, &mut counts)?;
        let [left, right] = counts;
        let copies = match (is_intersection, keeps_copies) {
            (true, _) => functions::call("least", vec![left, right])?,
            (false, true) => Arithmetic::Subtract.apply(left, right)?,
            (false, false) => {
                Typed::case(vec![right.compare(Operator::Eq, Typed::integer(0))?], vec![left, Typed::integer(0)])?
            }
        };
        let plan = match keeps_copies {
            true => self.unnest(plan, &mut [functions::call("range", vec![copies])?])?,
            false => filtered(plan, Some(copies.compare(Operator::Gt, Typed::integer(0))?))?,
        };
        Ok(Relation { plan, columns })
    }

    fn values(&mut self, values: &ast::Values) -> Result<Relation> {
        let mut row = |row: &[ast::Expr]| self.over(&[], |binder| binder.expressions(row));
        let rows = values.rows.iter().map(|cells| row(&cells.content)).collect::<Result<Vec<_>>>()?;
        let name = |at: usize| format!("col{at}");
        let width = rows.first().map_or(0, Vec::len);
        if rows.iter().any(|row| row.len() != width || row.iter().any(|cell| cell.value().is_none())) && rows.len() > 1
        {
            let side = |row: Vec<Typed>| {
                Ok(Relation {
                    plan: one_row()?,
                    columns: row.into_iter().enumerate().map(|(at, cell)| Named::new(name(at), cell)).collect(),
                })
            };
            self.depends_on_order = true;
            return self.union(rows.into_iter().map(side).collect::<Result<_>>()?, Leniency::Strict);
        }
        if let [row] = &rows[..] {
            let mut columns: Vec<_> =
                row.iter().enumerate().map(|(at, cell)| Named::new(name(at), cell.clone())).collect();
            let plan = self.project(
                LogicalPlanBuilder::empty(true).build()?,
                columns.iter_mut().map(|column| &mut column.value),
                Keep::Nothing,
            )?;
            return Ok(Relation { plan, columns });
        }
        let column = |at: usize| {
            Ok(Column::new(
                name(at),
                common_type(&rows.iter().map(|row| row[at].clone()).collect::<Vec<_>>(), Leniency::Strict, "VALUES")?,
            ))
        };
        let columns = (0..width).map(column).collect::<Result<Vec<Column>>>()?;
        let cell = |(cell, column): (Typed, &Column)| cell.cast(&column.ty)?.evaluate("VALUES");
        let rows =
            rows.into_iter().map(|row| row.into_iter().zip(&columns).map(cell).collect()).collect::<Result<_>>()?;
        self.source("values", Listing::Given { columns, rows })
    }

    /// A table of constant text.
    pub(super) fn texts(&mut self, names: &[&str], rows: Vec<Vec<Option<String>>>) -> Result<Relation> {
        let columns = names.iter().map(|name| Column::new(*name, Type::Varchar)).collect();
        let value = |text: Option<String>| text.map_or(lakeglass_core::Value::Null, lakeglass_core::Value::Text);
        self.source(
            "listing",
            Listing::Given {
                columns,
                rows: rows.into_iter().map(|row| row.into_iter().map(value).collect()).collect(),
            },
        )
    }
}

/// Gives every side the columns of all, with NULL for those that it lacks.
fn by_name(sides: Vec<Relation>) -> Vec<Relation> {
    let mut names: Vec<String> = Vec::new();
    for column in sides.iter().flat_map(|side| &side.columns) {
        if !names.iter().any(|name| column.is(name)) {
            names.push(column.name.clone());
        }
    }
    let aligned = |side: Relation| {
        let value = |name: &str| {
            side.columns.iter().find(|column| column.is(name)).map_or_else(Typed::null, |column| column.value.clone())
        };
        Relation { columns: names.iter().map(|name| Named::new(name, value(name))).collect(), plan: side.plan }
    };
    sides.into_iter().map(aligned).collect()
}
