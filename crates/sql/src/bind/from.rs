//! FROM and its joins.

use std::rc::Rc;

use datafusion::logical_expr::{Expr, JoinType, LogicalPlan, LogicalPlanBuilder, Operator};
use datafusion::sql::sqlparser::ast::Spanned;
use lakeglass_core::{Type, Value};

use super::query::Role;
use super::scope::{Named, Reach, find};
use super::{Binder, Keep, Relation, filtered, one_row};
use crate::error::{Result, invalid, unsupported};
use crate::functions;
use crate::syntax::ast::{self, JoinConstraint, JoinOperator, TableFactor};
use crate::syntax::names;
use crate::typed::{Typed, balanced};

impl Binder<'_> {
    pub(super) fn from(&mut self, from: &[ast::TableWithJoins]) -> Result<Relation> {
        let mut rows: Option<Relation> = None;
        for item in from {
            rows = Some(match rows {
                None => self.joins(item)?,
                Some(left) if item.joins.is_empty() => {
                    self.join(left, &item.relation, JoinType::Inner, &JoinConstraint::None)?
                }
                Some(left) => {
                    let right = self.joins(item)?;
                    self.combine(left, right, JoinType::Inner, &JoinConstraint::None)?
                }
            });
        }
        rows.map_or_else(|| Ok(Relation { plan: one_row()?, columns: Vec::new() }), Ok)
    }

    fn joins(&mut self, item: &ast::TableWithJoins) -> Result<Relation> {
        let mut rows = self.factor(&item.relation)?;
        for join in &item.joins {
            use JoinOperator::*;
            let (kind, constraint) = match &join.join_operator {
                CrossJoin(constraint) => (JoinType::Inner, constraint),
                Join(JoinConstraint::None)
                | Inner(JoinConstraint::None)
                | Left(JoinConstraint::None)
                | LeftOuter(JoinConstraint::None) => {
                    return invalid("JOIN needs ON or USING").map_err(|error| error.at(join.span()));
                }
                Join(constraint) | Inner(constraint) => (JoinType::Inner, constraint),
                Left(constraint) | LeftOuter(constraint) => (JoinType::Left, constraint),
                Right(constraint) | RightOuter(constraint) => (JoinType::Right, constraint),
                FullOuter(constraint) => (JoinType::Full, constraint),
                Semi(constraint) => (JoinType::LeftSemi, constraint),
                Anti(constraint) => (JoinType::LeftAnti, constraint),
                _ => return unsupported(format_args!("this join:{join}")),
            };
            rows = self.join(rows, &join.relation, kind, constraint).map_err(|error| error.at(join.span()))?;
        }
        Ok(rows)
    }

    /// The right side may refer to the left, with or without LATERAL.
    fn join(
        &mut self,
        left: Relation,
        right: &TableFactor,
        kind: JoinType,
        constraint: &JoinConstraint,
    ) -> Result<Relation> {
        self.spend(1000)?;
        let mut is_on_true = || matches!(constraint, JoinConstraint::On(on) if self.constant(on, &Type::Boolean, "ON").ok() == Some(Value::Boolean(true)));
        if let (Some((list, is_numbered, alias)), JoinConstraint::None | JoinConstraint::On(_)) =
            (unnested(right), constraint)
            && (kind == JoinType::Inner || (kind == JoinType::Left && is_on_true()))
        {
            let list = self.over(&left.columns, |binder| binder.row_expression(list, "unnest"))?;
            let length = functions::call("len", vec![list.clone()])?;
            let mut lists = vec![list];
            if is_numbered {
                lists.push(functions::call("generate_series", vec![Typed::integer(1), length.clone()])?);
            }
            if kind == JoinType::Left {
                let has_items = length.compare(Operator::Gt, Typed::integer(0))?;
                let one_null = functions::call("list_value", vec![Typed::null()])?;
                lists[0] = Typed::case(vec![has_items], vec![lists[0].clone(), one_null])?;
            }
            let items = self.items_of(left.plan, lists, "unnest")?;
            let Relation { plan, columns } = self.aliased(items, alias)?;
            let columns = [left.columns, columns].concat();
            let condition = if let JoinConstraint::On(on) = constraint {
                Some(self.over(&columns, |binder| binder.row_expression(on, "ON"))?)
            } else {
                None
            };
            return Ok(Relation { plan: filtered(plan, condition)?, columns });
        }
        let mut right = self.over(&left.columns, |binder| binder.factor(right))?;
        if right.plan.all_out_ref_exprs().iter().any(
            |column| matches!(column, Expr::OuterReferenceColumn(_, column) if left.plan.schema().has_column(column)),
        ) {
            right.plan = LogicalPlan::Subquery(super::subquery::subquery(right.plan)?);
        }
        self.combine(left, right, kind, constraint)
    }

    pub(super) fn combine(
        &mut self,
        mut left: Relation,
        mut right: Relation,
        kind: JoinType,
        constraint: &JoinConstraint,
    ) -> Result<Relation> {
        self.has_heavy_work = true;
        // A column that is an expression must be computed before an outer join can make it NULL.
        for side in [&mut left, &mut right] {
            if side.columns.iter().any(|column| column.value.expr.try_as_col().is_none()) {
                let computed = side
                    .columns
                    .iter_mut()
                    .map(|column| &mut column.value)
                    .filter(|value| value.expr.try_as_col().is_none());
                side.plan = self.project(side.plan.clone(), computed, Keep::Input)?;
            }
        }
        let visible = |side: &Relation| {
            side.columns
                .iter()
                .filter(|column| column.reach == Reach::Everywhere)
                .map(|column| column.name.clone())
                .collect::<Vec<_>>()
        };
        let shared = match constraint {
            JoinConstraint::Using(columns) => columns.iter().map(|name| names::parts(name).join(".")).collect(),
            JoinConstraint::Natural => visible(&left)
                .into_iter()
                .filter(|name| visible(&right).iter().any(|other| other.eq_ignore_ascii_case(name)))
                .collect(),
            _ => Vec::new(),
        };
        let mut conditions = Vec::new();
        match constraint {
            JoinConstraint::On(on) => {
                let both = [&left.columns[..], &right.columns].concat();
                conditions.push(self.over(&both, |binder| binder.row_expression(on, "ON"))?.condition()?);
            }
            JoinConstraint::Natural if shared.is_empty() => {
                return invalid("The sides of NATURAL JOIN have no column in common");
            }
            _ => {}
        }
        if conditions.iter().any(Expr::is_volatile) {
            return unsupported("random() in ON; put it in WHERE");
        }
        for name in shared {
            conditions.push(merge(&name, &mut left.columns, &mut right.columns, kind)?);
        }
        let builder = LogicalPlanBuilder::from(left.plan);
        let plan = match (balanced(conditions, Expr::and), kind) {
            (None, JoinType::Inner) => builder.cross_join(right.plan)?,
            (None, _) => return invalid("JOIN needs ON or USING"),
            (Some(condition), _) => builder.join_on(right.plan, kind, [condition])?,
        };
        left.columns
            .extend(right.columns.into_iter().filter(|_| !matches!(kind, JoinType::LeftSemi | JoinType::LeftAnti)));
        Ok(Relation { plan: plan.build()?, columns: left.columns })
    }

    fn factor(&mut self, factor: &TableFactor) -> Result<Relation> {
        let bound = self.deeper(|binder| {
            let (rows, alias) = match factor {
                TableFactor::Table { sample: Some(_), .. } | TableFactor::Derived { sample: Some(_), .. } => {
                    return unsupported("sampling");
                }
                TableFactor::Table { name, args: None, with_hints, alias, .. } => {
                    (binder.table(&names::parts(name), with_hints)?, alias)
                }
                TableFactor::Table {
                    name,
                    args: Some(ast::TableFunctionArgs { args, .. }),
                    with_ordinality,
                    alias,
                    ..
                }
                | TableFactor::Function { name, args, with_ordinality, alias, .. } => {
                    let rows = binder.table_function(&names::parts(name), args)?;
                    (if *with_ordinality { binder.numbered(rows)? } else { rows }, alias)
                }
                TableFactor::Derived { subquery, alias, .. } => {
                    (binder.query(subquery, Role::Table).map(with_distinct_names)?, alias)
                }
                TableFactor::NestedJoin { table_with_joins, alias } => (binder.joins(table_with_joins)?, alias),
                _ => return unsupported(factor),
            };
            binder.aliased(rows, alias.as_ref())
        });
        bound.map_err(|error| {
            error.at(if let TableFactor::Table { name, .. } = factor { name.span() } else { factor.span() })
        })
    }

    pub(super) fn aliased(&mut self, rows: Relation, alias: Option<&ast::TableAlias>) -> Result<Relation> {
        let Some(alias) = alias else { return Ok(rows) };
        let mut rows = Relation {
            columns: rows.columns.into_iter().filter(|column| column.reach != Reach::ByRelation).collect(),
            ..rows
        };
        let (relation, mut names): (Rc<[String]>, _) = (Rc::new([alias.name.value.clone()]), alias.columns.iter());
        for column in &mut rows.columns {
            column.relation = relation.clone();
            if let Some(given) = (column.reach == Reach::Everywhere).then(|| names.next()).flatten() {
                column.name = given.name.value.clone();
            }
        }
        match names.len() {
            0 => Ok(with_distinct_names(rows)),
            _ => invalid(format!("{} has more column names than columns", alias.name)),
        }
    }

    /// The items of a list, beside the rows of `plan`. A second list holds their numbers.
    pub(super) fn items_of(&mut self, plan: LogicalPlan, mut lists: Vec<Typed>, name: &str) -> Result<Relation> {
        let plan = self.unnest(plan, &mut lists)?;
        let named = |(own, item)| Named { relation: Rc::new([name.to_owned()]), ..Named::new(own, item) };
        Ok(Relation { plan, columns: [name, "ordinality"].into_iter().zip(lists).map(named).collect() })
    }

    fn numbered(&mut self, mut rows: Relation) -> Result<Relation> {
        self.depends_on_order = true;
        let mut number = functions::windows::row_number(Vec::new(), Vec::new())?;
        rows.plan = self.windows(rows.plan, vec![&mut number])?;
        rows.columns.push(Named::new("ordinality", number));
        Ok(rows)
    }
}

/// Joins on a column that both sides have, and puts one column in the place of the two.
fn merge(name: &str, left: &mut Vec<Named>, right: &mut [Named], kind: JoinType) -> Result<Expr> {
    let take = |columns: &mut [Named]| {
        let found =
            find(columns, &[], name)?.and_then(|found| columns.iter().position(|column| std::ptr::eq(column, found)));
        let Some(at) = found else { return invalid(format!("Both sides of the join need the column {name}")) };
        let column = columns[at].clone();
        columns[at].reach = Reach::ByRelation;
        Ok((at, column))
    };
    let ((at, first), (_, second)) = (take(left)?, take(right)?);
    let value = match kind {
        JoinType::Full => functions::call("coalesce", vec![first.value.clone(), second.value.clone()])?,
        JoinType::Right => second.value.clone(),
        _ => first.value.clone(),
    };
    left.insert(at, Named { reach: first.reach, ..Named::new(first.name, value) });
    Ok(first.value.compare(Operator::Eq, second.value)?.expr)
}

/// The parts of `unnest(list) [WITH ORDINALITY] AS alias`.
fn unnested(factor: &TableFactor) -> Option<(&ast::Expr, bool, Option<&ast::TableAlias>)> {
    let (TableFactor::Table { name, args: Some(ast::TableFunctionArgs { args, .. }), with_ordinality, alias, .. }
    | TableFactor::Function { name, args, with_ordinality, alias, .. }) = factor
    else {
        return None;
    };
    match &args[..] {
        [ast::FunctionArg::Unnamed(ast::FunctionArgExpr::Expr(list))]
            if name.to_string().eq_ignore_ascii_case("unnest") =>
        {
            Some((list, *with_ordinality, alias.as_ref()))
        }
        _ => None,
    }
}

fn with_distinct_names(mut rows: Relation) -> Relation {
    let mut visible: Vec<_> = rows.columns.iter_mut().filter(|column| column.reach == Reach::Everywhere).collect();
    let names = lakeglass_core::distinct_names(visible.iter().map(|column| column.name.as_str()));
    visible.iter_mut().zip(names).for_each(|(column, name)| column.name = name);
    rows
}
