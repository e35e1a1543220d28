//! Subqueries in expressions.

use std::sync::Arc;

use datafusion::logical_expr::expr::{Exists, InSubquery};
use datafusion::logical_expr::{Expr, FetchType, LogicalPlan, Operator, SkipType, Subquery};
use lakeglass_core::{Error, Type, Value};

use super::correlation::{checked, holds_total, is_correlated, is_one_total};
use super::grouping::Groups;
use super::query::{NO_LIMIT, Role};
use super::select::bare;
use super::{Binder, Keep, Relation, filtered};
use crate::error::{Result, correlated, invalid, unsupported};
use crate::functions::{self, aggregates};
use crate::syntax::ast;
use crate::typed::{Nulls, Typed, balanced, by_rows, comparable};

pub(super) fn subquery(plan: LogicalPlan) -> Result<Subquery> {
    let outer_ref_columns = plan.all_out_ref_exprs();
    Ok(Subquery { outer_ref_columns, subquery: Arc::new(checked(plan)?), spans: Default::default() })
}

/// DataFusion's planning time doubles with each level.
const MAX_NESTED: usize = 12;

/// The parts of `(a, b) IN (SELECT x, y …)`.
fn row_membership(expr: &ast::Expr) -> Option<(&[ast::Expr], &ast::Query)> {
    let ast::Expr::InSubquery { expr, subquery, negated: false } = expr else { return None };
    let is_one = matches!(&*subquery.body, ast::SetExpr::Select(select)
        if matches!(select.projection[..], [ast::SelectItem::UnnamedExpr(_) | ast::SelectItem::ExprWithAlias { .. }]));
    match &**expr {
        ast::Expr::Tuple(row) if !is_one => Some((row, subquery)),
        _ => None,
    }
}

impl Binder<'_> {
    fn inner_query(&mut self, query: &ast::Query, role: Role) -> Result<Relation> {
        if self.subquery_depth >= MAX_NESTED {
            return unsupported(format_args!("subqueries in expressions nested over {MAX_NESTED} deep"));
        }
        self.subquery_depth += 1;
        let rows = self.query(query, role);
        self.subquery_depth -= 1;
        rows
    }

    fn one_column(&mut self, query: &ast::Query, role: Role) -> Result<(LogicalPlan, Typed)> {
        let mut rows = self.inner_query(query, role)?;
        match (rows.columns.pop(), rows.columns.len()) {
            (Some(column), 0) => Ok((rows.plan, column.value)),
            (_, others) => {
                Err(Error::invalid(format!("The subquery gives {} columns where one is needed", others + 1))
                    .hint("To match several, write [NOT] EXISTS (SELECT … WHERE a = x AND b = y).")
                    .into())
            }
        }
    }

    fn scalar(&mut self, plan: LogicalPlan, mut value: Typed) -> Result<Typed> {
        let is_all = plan.schema().fields().len() == 1 && value.expr.try_as_col().is_some();
        let plan = if is_all { plan } else { self.project(plan, [&mut value], Keep::Nothing)? };
        Ok(Typed::new(Expr::ScalarSubquery(subquery(plan)?), value.ty))
    }

    pub(super) fn scalar_subquery(&mut self, query: &ast::Query) -> Result<Typed> {
        let (plan, value) = self.one_column(query, Role::Set)?;
        if !is_correlated(&plan) || holds_total(&plan) {
            return self.scalar(plan, value);
        }
        // DataFusion joins only what has one row for each outer row.
        let ty = value.ty.clone();
        let only = by_rows("only", vec![self.listed(plan, value)?], ty, Nulls::Propagate, |a| match &a[0] {
            Value::List(items) if items.len() < 2 => Ok(items.first().cloned().unwrap_or(Value::Null)),
            _ => Err(Error::invalid("A subquery that is used as a value gave more than one row")
                .hint("Aggregate its rows, or add ORDER BY and LIMIT 1.")),
        });
        Ok(only)
    }

    /// `ARRAY(query)`.
    pub(super) fn list_subquery(&mut self, query: &ast::Query) -> Result<Typed> {
        let (plan, item) = self.one_column(query, Role::Table)?;
        functions::call("coalesce", vec![self.listed(plan, item)?, functions::call("list_value", Vec::new())?])
    }

    /// A query's rows as a list, or NULL if it has none.
    fn listed(&mut self, mut plan: LogicalPlan, item: Typed) -> Result<Typed> {
        let (mut slice, mut order) = (None, Vec::new());
        // A join cannot sort or limit for each outer row, but a list can.
        if let (LogicalPlan::Limit(limit), true) = (&plan, is_correlated(&plan))
            && let (SkipType::Literal(skip), FetchType::Literal(fetch)) =
                (limit.get_skip_type()?, limit.get_fetch_type()?)
        {
            let bounds = [skip.saturating_add(1), skip.saturating_add(fetch.unwrap_or(NO_LIMIT))];
            slice = Some(bounds.map(|bound| Typed::integer(bound.min(NO_LIMIT) as i64)));
            plan = (*limit.input).clone();
        }
        if let (LogicalPlan::Sort(sort), true) = (&plan, is_correlated(&plan)) {
            (order, plan) = (sort.expr.clone(), (*sort.input).clone());
        }
        self.depends_on_order |= order.is_empty();
        let mut list = aggregates::list(item, order)?;
        let plan = self.aggregate(plan, Groups::default(), true, vec![&mut list])?;
        let list = self.scalar(plan, list)?;
        match slice {
            Some([first, last]) => functions::call("list_slice", vec![list, first, last]),
            None => Ok(list),
        }
    }

    pub(super) fn exists(&mut self, query: &ast::Query, negated: bool) -> Result<Typed> {
        Ok(Typed::boolean(Expr::Exists(Exists::new(subquery(self.inner_query(query, Role::Set)?.plan)?, negated))))
    }

    /// What WHERE says. It keeps no row for NULL, so there `(a, b) IN (query)` is a test that such a row exists.
    pub(super) fn filter(&mut self, condition: &ast::Expr) -> Result<Typed> {
        let (mut rest, mut parts) = (vec![condition], Vec::new());
        while let Some(part) = rest.pop() {
            match bare(part) {
                ast::Expr::BinaryOp { left, op: ast::BinaryOperator::And, right } => rest.extend([&**right, &**left]),
                part => parts.push(part),
            }
        }
        if parts.iter().all(|part| row_membership(part).is_none()) {
            return self.row_expression(condition, "WHERE");
        }
        let part = |part: &ast::Expr| match row_membership(part) {
            Some((row, query)) => self.row_exists(row, query),
            None => self.row_expression(part, "WHERE")?.condition(),
        };
        Ok(balanced(parts.into_iter().map(part).collect::<Result<_>>()?, Expr::and)
            .map_or_else(Typed::null, Typed::boolean))
    }

    fn row_exists(&mut self, row: &[ast::Expr], query: &ast::Query) -> Result<Expr> {
        let Relation { plan, columns } = self.inner_query(query, Role::Set)?;
        let values = self.over(&[], |binder| binder.expressions(row))?;
        if columns.len() != values.len() {
            return invalid(format!("The subquery gives {} columns for {} values", columns.len(), values.len()));
        }
        let equal =
            values.into_iter().zip(columns).map(|(value, item)| Ok(item.value.compare(Operator::Eq, value)?.expr));
        let plan = filtered(plan, balanced(equal.collect::<Result<_>>()?, Expr::and).map(Typed::boolean))?;
        Ok(Expr::Exists(Exists::new(subquery(plan)?, false)))
    }

    /// `value <operator> ANY (query)`, or with `is_all`, `ALL`. `IN` is `= ANY`.
    pub(super) fn quantified(
        &mut self,
        value: Typed,
        operator: Operator,
        is_all: bool,
        query: &ast::Query,
    ) -> Result<Typed> {
        let (plan, item) = self.one_column(query, Role::Set)?;
        if is_one_total(&plan) {
            return value.compare(operator, self.scalar(plan, item)?);
        } else if holds_total(&plan) {
            return Err(correlated().into());
        }
        let mut pair = comparable(vec![value, item], matches!(operator, Operator::Eq | Operator::NotEq))?;
        let plan = self.project(plan, &mut pair[1..], Keep::Nothing)?;
        let value = Box::new(pair.remove(0).expr);
        Ok(Typed::new(
            match (operator, is_all) {
                (Operator::Eq, false) | (Operator::NotEq, true) => {
                    Expr::InSubquery(InSubquery::new(value, subquery(plan)?, is_all))
                }
                _ => {
                    use datafusion::logical_expr::expr::{SetComparison, SetQuantifier};
                    let quantifier = if is_all { SetQuantifier::All } else { SetQuantifier::Any };
                    Expr::SetComparison(SetComparison {
                        expr: value,
                        subquery: subquery(plan)?,
                        op: operator,
                        quantifier,
                    })
                }
            },
            Type::Boolean,
        ))
    }
}
