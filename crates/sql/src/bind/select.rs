//! SELECT: binds its clauses, then stacks them in the order in which they apply.

use datafusion::logical_expr::{Expr, LogicalPlan, LogicalPlanBuilder, Operator};
use datafusion::sql::sqlparser::ast::Spanned;

use super::grouping::Groups;
use super::scope::{Frame, Named};
use super::{Binder, Keep, Relation, filtered};
use crate::error::{Result, SqlError, invalid, unsupported};
use crate::functions::{aggregates, windows};
use crate::syntax::ast::{self, Distinct, OrderByKind, OrderBySort};
use crate::typed::Typed;

/// Something to sort by or to be distinct on: one of the select items, or a value beside them.
#[derive(Clone, Copy)]
enum Key {
    Item(usize),
    Extra(usize),
}

/// The values that a SELECT computes.
#[derive(Default)]
struct Outputs {
    items: Vec<Named>,
    extras: Vec<Typed>,
    order: Vec<(Key, ast::OrderByOptions)>,
    distinct_on: Vec<Key>,
}

impl Outputs {
    fn values(&mut self) -> impl Iterator<Item = &mut Typed> {
        self.items.iter_mut().map(|item| &mut item.value).chain(&mut self.extras)
    }

    fn get(&self, key: Key) -> Typed {
        match key {
            Key::Item(at) => self.items[at].value.clone(),
            Key::Extra(at) => self.extras[at].clone(),
        }
    }

    fn sorts(&self) -> Result<Vec<datafusion::logical_expr::SortExpr>> {
        let sorts = self.order.iter().map(|(key, options)| sort_keys(self.get(*key), options));
        Ok(sorts.collect::<Result<Vec<_>>>()?.concat())
    }
}

pub(super) fn sort_keys(
    value: Typed,
    options: &ast::OrderByOptions,
) -> Result<Vec<datafusion::logical_expr::SortExpr>> {
    value.sort_keys(options.sort != Some(OrderBySort::Desc), options.nulls_first == Some(true))
}

impl Binder<'_> {
    pub(super) fn select(&mut self, select: &ast::Select, order: Option<&ast::OrderBy>) -> Result<Relation> {
        if select.top.is_some()
            || select.into.is_some()
            || !select.lateral_views.is_empty()
            || !select.sort_by.is_empty()
        {
            return unsupported("TOP, INTO, LATERAL VIEW or SORT BY");
        }
        if !select.cluster_by.is_empty() || !select.distribute_by.is_empty() {
            return unsupported("CLUSTER BY or DISTRIBUTE BY");
        }
        let from = self.from(&select.from)?;
        let frame =
            Frame { columns: from.columns.into(), windows: select.named_window.clone().into(), ..Frame::default() };
        self.in_frame(frame, |binder| binder.clauses(from.plan, select, order))
    }

    /// ORDER BY on something other than a SELECT.
    pub(super) fn ordered(&mut self, rows: Relation, order: Option<&ast::OrderBy>) -> Result<Relation> {
        let mut outputs = Outputs { items: rows.columns.clone(), ..Outputs::default() };
        self.over(&rows.columns, |binder| binder.order_by(order, &mut outputs))?;
        self.finish(rows.plan, outputs, false)
    }

    fn clauses(
        &mut self,
        mut plan: LogicalPlan,
        select: &ast::Select,
        order: Option<&ast::OrderBy>,
    ) -> Result<Relation> {
        let mut outputs = Outputs { items: self.select_list(select)?, ..Outputs::default() };
        if let Some(condition) = &select.selection {
            let (conditions, _) = self.for_each_column(|binder| binder.filter(condition))?;
            plan = conditions.into_iter().map(Some).try_fold(plan, filtered)?;
        }

        let groups = self.group_by(&select.group_by, &outputs.items)?;
        self.frame().grouped = Some(groups.keys.iter().map(|key| key.expr.clone()).collect());
        let having = select.having.as_ref().map(|condition| self.expression(condition)).transpose();
        self.frame().grouped = None;
        let (mut having, mut qualify) =
            (having?, select.qualify.as_ref().map(|condition| self.expression(condition)).transpose()?);
        self.order_by(order, &mut outputs)?;
        if let Some(Distinct::On(keys)) = &select.distinct {
            for key in keys {
                let key = self.key(key, &mut outputs)?;
                outputs.distinct_on.push(key);
            }
        }

        let is_grouped = having.is_some() || !matches!(groups, Groups { ref keys, sets: None } if keys.is_empty());
        plan = self.aggregate(
            plan,
            groups,
            is_grouped,
            outputs.values().chain(&mut having).chain(&mut qualify).collect(),
        )?;
        if having.as_ref().is_some_and(|having| having.expr.holds_window()) {
            return invalid("HAVING cannot hold a window function; use QUALIFY");
        }
        plan = self.windows(filtered(plan, having)?, outputs.values().chain(&mut qualify).collect())?;
        plan = self.unnests(filtered(plan, qualify)?, outputs.values().collect())?;
        self.finish(plan, outputs, select.distinct == Some(Distinct::Distinct))
    }

    fn finish(&mut self, plan: LogicalPlan, mut outputs: Outputs, is_distinct: bool) -> Result<Relation> {
        let mut plan = self.project(plan, outputs.values(), Keep::Nothing)?;
        if is_distinct {
            // What is only sorted by comes from any one of the rows.
            outputs.extras = outputs.extras.into_iter().map(aggregates::first).collect::<Result<_>>()?;
            Relation { plan, columns: outputs.items } =
                self.distinct(Relation { plan, columns: outputs.items }, &mut outputs.extras)?;
        }
        if !outputs.distinct_on.is_empty() {
            let keys =
                outputs.distinct_on.iter().map(|key| Ok(outputs.get(*key).key()?.expr)).collect::<Result<_>>()?;
            self.depends_on_order |= outputs.order.is_empty();
            let mut rank = windows::row_number(keys, outputs.sorts()?)?;
            plan = self.windows(plan, vec![&mut rank])?;
            plan = filtered(plan, Some(rank.compare(Operator::Eq, Typed::integer(1))?))?;
        }
        if !outputs.order.is_empty() {
            self.has_heavy_work = true;
            plan = LogicalPlanBuilder::from(plan).sort(outputs.sorts()?)?.build()?;
        }
        let columns =
            outputs.items.into_iter().map(|item| Named { origin: item.origin, ..Named::new(item.name, item.value) });
        Ok(Relation { plan, columns: columns.collect() })
    }

    fn order_by(&mut self, order: Option<&ast::OrderBy>, outputs: &mut Outputs) -> Result<()> {
        let Some(order) = order else { return Ok(()) };
        let options = match &order.kind {
            OrderByKind::All(options) => options,
            OrderByKind::Expressions(terms) => match &terms[..] {
                // This is how DuckDB stores ORDER BY ALL in a view.
                [term] if term.expr.to_string().eq_ignore_ascii_case("COLUMNS(*)") => &term.options,
                _ => {
                    for term in terms {
                        let (keys, _) = self.for_each_column(|binder| binder.key(&term.expr, outputs))?;
                        outputs.order.extend(keys.into_iter().map(|key| (key, term.options.clone())));
                    }
                    return Ok(());
                }
            },
        };
        outputs.order = (0..outputs.items.len()).map(|at| (Key::Item(at), options.clone())).collect();
        Ok(())
    }

    /// Here a bare name means a select item before it means a column.
    fn key(&mut self, expr: &ast::Expr, outputs: &mut Outputs) -> Result<Key> {
        let is_constant = match bare(expr) {
            ast::Expr::UnaryOp { op: ast::UnaryOperator::Minus, expr } => matches!(**expr, ast::Expr::Value(_)),
            ast::Expr::Value(value) => matches!(value.value, ast::Value::SingleQuotedString(_)),
            _ => false,
        };
        if is_constant {
            return invalid(format!("{expr} is neither a position nor a name; put a name in double quotes"));
        }
        let by_name = match bare(expr) {
            ast::Expr::Identifier(name) => outputs.items.iter().rposition(|item| item.is(&name.value)),
            _ => None,
        };
        if let Some(at) = position(expr, outputs.items.len())?.or(by_name) {
            return Ok(Key::Item(at));
        }
        let value = self.expression(expr)?;
        Ok(outputs.items.iter().position(|item| item.value.expr == value.expr).map_or_else(
            || {
                outputs.extras.push(value);
                Key::Extra(outputs.extras.len() - 1)
            },
            Key::Item,
        ))
    }
}

/// Without the parentheses around it.
pub(super) fn bare(mut expr: &ast::Expr) -> &ast::Expr {
    while let ast::Expr::Nested(inner) = expr {
        expr = inner;
    }
    expr
}

/// The select item that a bare number stands for.
pub(super) fn position(expr: &ast::Expr, items: usize) -> Result<Option<usize>> {
    let ast::Expr::Value(ast::ValueWithSpan { value: ast::Value::Number(number, _), .. }) = bare(expr) else {
        return Ok(None);
    };
    let at = number.parse::<usize>().ok().filter(|number| (1..=items).contains(number)).map(|number| number - 1);
    let error = || {
        SqlError::from(lakeglass_core::Error::invalid(format!(
            "There is no select item {number}: count from 1 to {items}"
        )))
    };
    at.map(Some).ok_or_else(|| error().at(expr.span()))
}

pub(super) trait Holds {
    fn holds(&self, wanted: fn(&Expr) -> bool) -> bool;

    fn holds_window(&self) -> bool {
        self.holds(|expr| matches!(expr, Expr::WindowFunction(_)))
    }

    fn holds_aggregate(&self) -> bool {
        self.holds(|expr| matches!(expr, Expr::AggregateFunction(_)))
    }
}

impl Holds for Expr {
    fn holds(&self, wanted: fn(&Expr) -> bool) -> bool {
        datafusion::common::tree_node::TreeNode::exists(self, |expr| Ok(wanted(expr))).unwrap_or(false)
    }
}
