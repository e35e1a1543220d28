//! Subqueries in expressions.

use std::sync::Arc;

use datafusion::logical_expr::expr::{Exists, InSubquery};
use datafusion::logical_expr::{Expr, LogicalPlan, Operator, Subquery};
use lakeglass_core::Type;

use super::grouping::Groups;
use super::query::Role;
use super::{Binder, Keep};
use crate::error::{Result, invalid};
use crate::functions::aggregates;
use crate::syntax::ast;
use crate::typed::{Typed, comparable};

fn subquery(plan: LogicalPlan) -> Subquery {
    Subquery { outer_ref_columns: plan.all_out_ref_exprs(), subquery: Arc::new(plan), spans: Default::default() }
}

impl Binder<'_> {
    fn one_column(&mut self, query: &ast::Query, role: Role) -> Result<(LogicalPlan, Typed)> {
        let mut rows = self.query(query, role)?;
        match (rows.columns.pop(), rows.columns.len()) {
            (Some(column), 0) => Ok((rows.plan, column.value)),
            (_, others) => invalid(format!("The subquery gives {} columns where one is needed", others + 1)),
        }
    }

    fn scalar(&mut self, plan: LogicalPlan, mut value: Typed) -> Result<Typed> {
        let is_all = plan.schema().fields().len() == 1 && value.expr.try_as_col().is_some();
        let plan = if is_all { plan } else { self.project(plan, [&mut value], Keep::Nothing)? };
        Ok(Typed::new(Expr::ScalarSubquery(subquery(plan)), value.ty))
    }

    pub(super) fn scalar_subquery(&mut self, query: &ast::Query) -> Result<Typed> {
        let (plan, value) = self.one_column(query, Role::Set)?;
        self.scalar(plan, value)
    }

    /// `ARRAY(query)`.
    pub(super) fn list_subquery(&mut self, query: &ast::Query) -> Result<Typed> {
        let (plan, item) = self.one_column(query, Role::Table)?;
        self.depends_on_order = true;
        let mut list = aggregates::list(item)?;
        let plan = self.aggregate(plan, Groups::default(), true, vec![&mut list])?;
        crate::functions::call(
            "coalesce",
            vec![self.scalar(plan, list)?, crate::functions::call("list_value", Vec::new())?],
        )
    }

    pub(super) fn exists(&mut self, query: &ast::Query, negated: bool) -> Result<Typed> {
        Ok(Typed::boolean(Expr::Exists(Exists::new(subquery(self.query(query, Role::Set)?.plan), negated))))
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
        let mut pair = comparable(vec![value, item], matches!(operator, Operator::Eq | Operator::NotEq))?;
        let plan = self.project(plan, &mut pair[1..], Keep::Nothing)?;
        let value = Box::new(pair.remove(0).expr);
        Ok(Typed::new(
            match (operator, is_all) {
                (Operator::Eq, false) | (Operator::NotEq, true) => {
                    Expr::InSubquery(InSubquery::new(value, subquery(plan), is_all))
                }
                _ => {
                    use datafusion::logical_expr::expr::{SetComparison, SetQuantifier};
                    let quantifier = if is_all { SetQuantifier::All } else { SetQuantifier::Any };
                    Expr::SetComparison(SetComparison {
                        expr: value,
                        subquery: subquery(plan),
                        op: operator,
                        quantifier,
                    })
                }
            },
            Type::Boolean,
        ))
    }
}
