//! A whole query: WITH, its body, ORDER BY and LIMIT.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;

use datafusion::catalog::cte_worktable::CteWorkTable;
use datafusion::logical_expr::LogicalPlanBuilder;
use lakeglass_core::{Column, Type, Value};

use super::{Binder, Environment, Keep, Relation};
use crate::error::{Result, invalid, unsupported};
use crate::syntax::ast::{self, LimitClause, SetExpr, SetOperator, SetQuantifier};

/// DataFusion drops a sort that no LIMIT depends on, but DuckDB's users rely on a subquery's order.
pub(super) const NO_LIMIT: usize = 1 << 30;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Result,
    /// In FROM, where its order may show.
    Table,
    /// In an expression, where it cannot.
    Set,
}

/// A name that WITH defines. It is bound afresh wherever it is used.
pub(super) struct Cte {
    pub alias: ast::TableAlias,
    body: Body,
    uses: Cell<usize>,
}

enum Body {
    Query {
        query: Box<ast::Query>,
        env: Environment,
        is_recursive: bool,
    },
    /// Inside its own recursive part: the rows of the last round.
    LastRound {
        table: String,
        columns: Vec<Column>,
    },
}

impl Binder<'_> {
    pub(super) fn query(&mut self, query: &ast::Query, role: Role) -> Result<Relation> {
        self.within(self.env.clone(), |binder| {
            if !query.locks.is_empty() || query.for_clause.is_some() {
                return unsupported("FOR clauses");
            }
            for cte in query.with.iter().flat_map(|with| &with.cte_tables) {
                binder.define(
                    cte.alias.clone(),
                    cte.query.clone(),
                    query.with.as_ref().is_some_and(|with| with.recursive),
                );
            }
            let (offset, limit) = binder.limits(query)?;
            let is_limited = offset > 0 || limit.is_some();
            let order = query.order_by.as_ref();
            let Relation { mut plan, columns } = match &*query.body {
                SetExpr::Select(select) => binder.select(select, order)?,
                body => {
                    let rows = binder.set(body)?;
                    binder.ordered(rows, order)?
                }
            };
            let keeps_order = order.is_some() && role == Role::Table;
            binder.depends_on_order |= keeps_order || (is_limited && order.is_none());
            if is_limited || keeps_order {
                plan =
                    LogicalPlanBuilder::from(plan).limit(offset, limit.or(keeps_order.then_some(NO_LIMIT)))?.build()?;
            }
            Ok(Relation { plan, columns })
        })
    }

    pub(super) fn define(&mut self, alias: ast::TableAlias, query: Box<ast::Query>, is_recursive: bool) {
        let body = Body::Query { query, env: self.env.clone(), is_recursive };
        self.env.ctes.push(Rc::new(Cte { alias, body, uses: Cell::new(0) }));
    }

    fn limits(&mut self, query: &ast::Query) -> Result<(usize, Option<usize>)> {
        let (offset, limit) = match (&query.limit_clause, &query.fetch) {
            (_, Some(fetch)) if fetch.percent || fetch.with_ties => return unsupported(fetch),
            (Some(LimitClause::LimitOffset { limit, offset, .. }), _) => {
                (offset.as_ref().map(|offset| &offset.value), limit.as_ref())
            }
            (Some(other), _) => return unsupported(other),
            (None, _) => (None, None),
        };
        let one = ast::Expr::value(ast::Value::Number("1".into(), false));
        let limit = limit.or(query.fetch.as_ref().map(|fetch| fetch.quantity.as_ref().unwrap_or(&one)));
        let mut count = |expr: Option<&ast::Expr>| match expr
            .map(|expr| self.constant(expr, &Type::BIGINT, "LIMIT or OFFSET"))
            .transpose()?
        {
            None | Some(Value::Null) => Ok(None),
            Some(count) => match count.as_i64() {
                Some(count @ 0..) => Ok(Some(usize::try_from(count).unwrap_or(usize::MAX >> 1))),
                _ => invalid("LIMIT and OFFSET cannot be negative"),
            },
        };
        Ok((count(offset)?.unwrap_or(0), count(limit)?))
    }

    pub(super) fn cte(&mut self, cte: &Cte) -> Result<Relation> {
        let volatile_calls = self.volatile_calls;
        let rows = match &cte.body {
            Body::LastRound { table, columns } => {
                let fields: Vec<_> = columns
                    .iter()
                    .enumerate()
                    .map(|(at, column)| {
                        datafusion::arrow::datatypes::Field::new(format!("{at}"), column.ty.to_arrow(), true)
                    })
                    .collect();
                let schema = Arc::new(datafusion::arrow::datatypes::Schema::new(fields));
                self.scan(table, Arc::new(CteWorkTable::new(table, schema)), columns.clone())?
            }
            Body::Query { query, env, is_recursive } => {
                // It sees the names around its definition, but as an outer query's if it is used further in.
                let mut env = env.clone();
                env.frames.resize(self.env.frames.len().max(env.frames.len()), Default::default());
                self.within(env, |binder| match is_recursive {
                    true => binder.recursive(&cte.alias, query),
                    false => binder.query(query, Role::Table),
                })?
            }
        };
        if cte.uses.replace(cte.uses.get() + 1) > 0 && self.volatile_calls > volatile_calls {
            return unsupported("using a WITH query twice when it calls random() or uuid()");
        }
        self.aliased(rows, Some(&cte.alias))
    }

    fn recursive(&mut self, alias: &ast::TableAlias, query: &ast::Query) -> Result<Relation> {
        let SetExpr::SetOperation { left, op: SetOperator::Union, set_quantifier, right } = &*query.body else {
            return self.query(query, Role::Table);
        };
        let mut first = self.set(left)?;
        let table = self.fresh_name(&alias.name.value);
        let columns: Vec<Column> =
            first.columns.iter().map(|column| Column::new(&column.name, column.value.ty.clone())).collect();
        let last_round = Rc::new(Cte {
            alias: alias.clone(),
            body: Body::LastRound { table: table.clone(), columns: columns.clone() },
            uses: Cell::new(0),
        });
        self.env.ctes.push(last_round.clone());
        let next = self.set(right);
        self.env.ctes.pop();
        if last_round.uses.get() == 0 {
            return next.and_then(|_| self.query(query, Role::Table));
        }
        let next = next?;
        if next.columns.len() != columns.len()
            || query.with.is_some()
            || query.order_by.is_some()
            || query.limit_clause.is_some()
        {
            return invalid(
                "A recursive query is a UNION of two sides with as many columns, and has no WITH, ORDER BY or LIMIT",
            );
        }
        let mut values = next
            .columns
            .into_iter()
            .zip(&columns)
            .map(|(next, column)| next.value.cast(&column.ty))
            .collect::<Result<Vec<_>>>()?;
        let next = self.project(next.plan, &mut values, Keep::Nothing)?;
        let start =
            self.project(first.plan, first.columns.iter_mut().map(|column| &mut column.value), Keep::Nothing)?;
        self.depends_on_order = true;
        let plan = LogicalPlanBuilder::from(start)
            .to_recursive_query(table, next, *set_quantifier != SetQuantifier::All)?
            .build()?;
        Ok(Relation { plan, columns: first.columns })
    }
}
