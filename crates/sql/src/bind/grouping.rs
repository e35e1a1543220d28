//! GROUP BY, DISTINCT and `unnest`: steps that take something out of the select list and compute it beneath.

use datafusion::common::UnnestOptions;
use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::logical_expr::{Expr, ExprSchemable, GroupingSet, LogicalPlan, LogicalPlanBuilder};
use lakeglass_core::{Error, Type};

use super::query::NO_LIMIT;
use super::scope::Named;
use super::select::{Holds, position};
use super::{Binder, Keep, Relation};
use crate::error::{Result, invalid, unsupported};
use crate::functions::{aggregates, windows};
use crate::syntax::ast::{self, GroupByExpr};
use crate::typed::Typed;

const MAX_GROUPING_SETS: usize = 4096;

#[derive(Default)]
pub(super) struct Groups {
    pub keys: Vec<Typed>,
    /// With ROLLUP, CUBE or GROUPING SETS: the keys in each set.
    pub sets: Option<Vec<Vec<usize>>>,
}

impl Binder<'_> {
    pub(super) fn group_by(&mut self, clause: &GroupByExpr, items: &[Named]) -> Result<Groups> {
        let mut groups = Groups::default();
        let terms = match clause {
            GroupByExpr::Expressions(terms, _) => terms,
            GroupByExpr::All(_) => {
                let is_key = |value: &&Typed| {
                    !value.expr.holds_aggregate() && !value.expr.holds_window() && value.expr.any_column_refs()
                };
                for key in items.iter().map(|item| &item.value).filter(is_key) {
                    groups.add(key.clone());
                }
                return Ok(groups);
            }
        };
        let mut sets = vec![Vec::new()];
        for term in terms {
            let mut lists = |lists: &[Vec<ast::Expr>]| {
                let keys = |list: &Vec<ast::Expr>| {
                    list.iter().map(|key| Ok(groups.add(self.group_key(key, items)?))).collect()
                };
                lists.iter().map(keys).collect::<Result<Vec<Vec<usize>>>>()
            };
            let choices = match term {
                ast::Expr::GroupingSets(given) => lists(given)?,
                ast::Expr::Rollup(levels) => lists(levels)
                    .map(|levels| (0..=levels.len()).rev().map(|depth| levels[..depth].concat()).collect())?,
                ast::Expr::Cube(axes) if axes.len() <= 12 => lists(axes).map(|axes| {
                    let chosen = |mask: usize| {
                        axes.iter()
                            .enumerate()
                            .filter(|(at, _)| mask >> at & 1 == 0)
                            .flat_map(|(_, axis)| axis.clone())
                            .collect()
                    };
                    (0..1 << axes.len()).map(chosen).collect()
                })?,
                ast::Expr::Tuple(keys) => lists(std::slice::from_ref(keys))?,
                key => lists(&[vec![key.clone()]])?,
            };
            if sets.len() * choices.len() > MAX_GROUPING_SETS {
                return unsupported(format_args!("more than {MAX_GROUPING_SETS} grouping sets"));
            }
            sets = sets.iter().flat_map(|set| choices.iter().map(move |choice| [&set[..], choice].concat())).collect();
        }
        groups.sets = (sets.len() > 1 || (groups.keys.is_empty() && !terms.is_empty())).then_some(sets);
        Ok(groups)
    }

    fn group_key(&mut self, expr: &ast::Expr, items: &[Named]) -> Result<Typed> {
        match position(expr, items.len())? {
            Some(at) if items[at].value.expr.holds_aggregate() => invalid("GROUP BY cannot hold an aggregate"),
            Some(at) => Ok(items[at].value.clone()),
            None => self.row_expression(expr, "GROUP BY"),
        }
    }

    /// Groups the rows if `is_grouped` or if any of `values` holds an aggregate. Those then refer to the groups.
    pub(super) fn aggregate(
        &mut self,
        plan: LogicalPlan,
        groups: Groups,
        is_grouped: bool,
        mut values: Vec<&mut Typed>,
    ) -> Result<LogicalPlan> {
        if !is_grouped && !values.iter().any(|value| value.expr.holds_aggregate()) {
            return Ok(plan);
        }
        self.has_heavy_work = true;
        // A plain column keeps its name, by which a subquery in the select list may know it.
        let mut keys = groups.keys.iter().cloned().map(Typed::key).collect::<Result<Vec<_>>>()?;
        let plan = self.project(plan, keys.iter_mut().filter(|key| key.expr.try_as_col().is_none()), Keep::Input)?;
        let mut shown = Vec::new();
        for (given, key) in
            groups.keys.iter().zip(&keys).filter(|(given, _)| given.value().is_none() || groups.sets.is_some())
        {
            let is_from_a_row = given.key_differs() && groups.sets.is_none();
            shown.push((
                &given.expr,
                if is_from_a_row { aggregates::first(given.clone())?.expr } else { key.expr.clone() },
            ));
        }
        let as_grouped = |expr: Expr| {
            let is_own_scope = matches!(&expr, Expr::AggregateFunction(call) if call.func.name() != "grouping");
            Ok(match shown.iter().find(|(given, _)| **given == expr) {
                Some((_, key)) => Transformed::new(key.clone(), true, TreeNodeRecursion::Jump),
                None => Transformed::new(
                    expr,
                    false,
                    if is_own_scope { TreeNodeRecursion::Jump } else { TreeNodeRecursion::Continue },
                ),
            })
        };
        for value in &mut values {
            value.expr = value.expr.clone().transform_down(as_grouped)?.data;
        }
        if groups.sets.is_some() && groups.keys.iter().any(Typed::key_differs) {
            return unsupported("an INTERVAL as a key of ROLLUP, CUBE or GROUPING SETS");
        }
        let mut calls = self.extract(&mut values, &plan, |expr| matches!(expr, Expr::AggregateFunction(_)))?;
        let plan = self.subqueries_beneath(plan, &mut calls)?;
        let plan = self.orders_apart(plan, &mut calls)?;
        let has_total = keys.is_empty() || groups.sets.iter().flatten().any(Vec::is_empty);

        let keys: Vec<Expr> = keys.into_iter().map(|key| key.expr).collect();
        let keys = match groups.sets.filter(|_| !keys.is_empty()) {
            Some(sets) => {
                let set = |set: Vec<usize>| {
                    (0..keys.len()).filter(|at| set.contains(at)).map(|at| keys[at].clone()).collect()
                };
                vec![Expr::GroupingSet(GroupingSet::GroupingSets(sets.into_iter().map(set).collect()))]
            }
            None => keys,
        };
        // DataFusion needs something to compute, even where there is nothing to show.
        let nothing = || datafusion::functions_aggregate::count::count_all().alias("rows");
        let calls = if calls.is_empty() && keys.is_empty() { vec![nothing()] } else { calls };
        let plan = LogicalPlan::Aggregate(datafusion::logical_expr::Aggregate::try_new(plan.into(), keys, calls)?);
        if let Some(stray) =
            values.iter().flat_map(|value| value.expr.column_refs()).find(|column| !plan.schema().has_column(column))
        {
            let frame = self.frame();
            let name = frame
                .columns
                .iter()
                .find(|column| column.value.expr.try_as_col() == Some(stray))
                .map_or(&stray.name, |column| &column.name);
            let error = Error::invalid(format!("The column {name} is neither grouped by nor inside an aggregate"));
            return Err(error
                .hint(format!("Add it to GROUP BY, write GROUP BY ALL, or take any_value({name})."))
                .into());
        }
        // A total is there even with no rows, so a condition must stay above it. DataFusion moves none past a limit.
        let needs_fence = has_total && plan.all_out_ref_exprs().is_empty();
        Ok(if needs_fence { LogicalPlanBuilder::from(plan).limit(0, Some(NO_LIMIT))?.build()? } else { plan })
    }

    /// DataFusion plans IN and EXISTS in a projection, but not in an aggregate's arguments.
    fn subqueries_beneath(&mut self, plan: LogicalPlan, calls: &mut [Expr]) -> Result<LogicalPlan> {
        let mut rewritten: Vec<Typed> = calls.iter().map(|call| Typed::new(call.clone(), Type::Null)).collect();
        let tests = self.extract(&mut rewritten.iter_mut().collect::<Vec<_>>(), &plan, |expr| {
            matches!(expr, Expr::InSubquery(_) | Expr::Exists(_) | Expr::SetComparison(_))
        })?;
        if tests.is_empty() {
            return Ok(plan);
        }
        calls.iter_mut().zip(rewritten).for_each(|(call, rewritten)| *call = rewritten.expr);
        let columns = plan.schema().columns().into_iter().map(Expr::Column);
        Ok(LogicalPlanBuilder::from(plan).project(columns.chain(tests))?.build()?)
    }

    /// DataFusion sorts the input of all aggregates for the sake of one. Row numbers give the others their order back.
    fn orders_apart(&mut self, plan: LogicalPlan, calls: &mut [Expr]) -> Result<LogicalPlan> {
        let mut ordered: Vec<_> = calls
            .iter_mut()
            .filter_map(|call| match call {
                Expr::Alias(named) => match &mut *named.expr {
                    Expr::AggregateFunction(call) if aggregates::takes_order(&call.func) => Some(&mut call.params),
                    _ => None,
                },
                _ => None,
            })
            .collect();
        if ordered.iter().all(|call| call.order_by == ordered[0].order_by) {
            return Ok(plan);
        }
        self.depends_on_order = true;
        let mut number = windows::row_number(Vec::new(), Vec::new())?;
        let plan = self.windows(plan, vec![&mut number])?;
        for call in ordered.iter_mut().filter(|call| !call.distinct) {
            call.order_by.push(number.expr.clone().sort(true, false));
        }
        Ok(plan)
    }

    /// One row for each set of equal rows. `summaries` are aggregates over such a set, and become their columns.
    pub(super) fn distinct(&mut self, mut rows: Relation, summaries: &mut [Typed]) -> Result<Relation> {
        let mut groups = Groups::default();
        for column in &rows.columns {
            groups.add(column.value.clone());
        }
        let values = rows.columns.iter_mut().map(|column| &mut column.value).chain(summaries).collect();
        Ok(Relation { plan: self.aggregate(rows.plan, groups, true, values)?, columns: rows.columns })
    }

    /// Replaces each outermost `wanted` part of some values by a column, and gives what computes those columns.
    pub(super) fn extract(
        &mut self,
        values: &mut [&mut Typed],
        input: &LogicalPlan,
        wanted: fn(&Expr) -> bool,
    ) -> Result<Vec<Expr>> {
        let mut parts: Vec<(Expr, Expr)> = Vec::new();
        let mut named = Vec::new();
        for value in values {
            let replaced = value.expr.clone().transform_down(|expr| {
                if !wanted(&expr) {
                    return Ok(Transformed::no(expr));
                }
                if !parts.iter().any(|(part, _)| *part == expr) {
                    // Only the Arrow type of such a column matters: the expression around it has the true one.
                    let ty = Type::of_arrow(&expr.get_type(input.schema())?).map_err(crate::error::external)?;
                    let mut column = Typed::new(expr.clone(), ty);
                    named.push(self.name(&mut column));
                    parts.push((expr.clone(), column.expr));
                }
                let column =
                    parts.iter().find(|(part, _)| *part == expr).map_or(expr.clone(), |(_, column)| column.clone());
                Ok(Transformed::new(column, true, TreeNodeRecursion::Jump))
            });
            value.expr = replaced?.data;
        }
        Ok(named)
    }

    /// Spreads the lists in the `unnest` calls of some values over rows, innermost calls first.
    pub(super) fn unnests(&mut self, mut plan: LogicalPlan, mut values: Vec<&mut Typed>) -> Result<LogicalPlan> {
        fn is_unnest(expr: &Expr) -> bool {
            matches!(expr, Expr::Unnest(_))
        }
        while values.iter().any(|value| value.expr.holds(is_unnest)) {
            let calls = self.extract(
                &mut values,
                &plan,
                |expr| matches!(expr, Expr::Unnest(call) if !call.expr.holds(is_unnest)),
            )?;
            let lists = calls.into_iter().map(|call| {
                call.transform_up(|expr| {
                    Ok(if let Expr::Unnest(call) = expr { Transformed::yes(*call.expr) } else { Transformed::no(expr) })
                })
            });
            let lists = lists.map(|list| Ok(list?.data)).collect::<Result<Vec<_>>>()?;
            plan = spread(plan, lists)?;
        }
        Ok(plan)
    }

    /// Gives each row one copy for each item of some lists, side by side. Each list becomes its items' column.
    pub(super) fn unnest(&mut self, plan: LogicalPlan, lists: &mut [Typed]) -> Result<LogicalPlan> {
        for list in lists.iter_mut() {
            *list = crate::functions::lists::unnest(list.clone())?;
        }
        self.unnests(plan, lists.iter_mut().collect())
    }
}

/// `lists` have aliases, under which their items come out.
fn spread(plan: LogicalPlan, lists: Vec<Expr>) -> Result<LogicalPlan> {
    let columns =
        lists.iter().map(|list| datafusion::common::Column::new_unqualified(list.schema_name().to_string())).collect();
    let beside = plan.schema().columns().into_iter().map(Expr::Column).chain(lists);
    let options = UnnestOptions::new().with_preserve_nulls(false);
    Ok(LogicalPlanBuilder::from(plan.clone())
        .project(beside)?
        .unnest_columns_with_options(columns, options)?
        .build()?)
}

impl Groups {
    /// The position of a key, which is added unless it is there.
    fn add(&mut self, key: Typed) -> usize {
        self.keys.iter().position(|other| other.expr == key.expr).unwrap_or_else(|| {
            self.keys.push(key);
            self.keys.len() - 1
        })
    }
}
