//! Subqueries that refer to the query around them. DataFusion turns each into a join, and gets some forms wrong.

use datafusion::common::tree_node::TreeNode;
use datafusion::logical_expr::utils::split_conjunction;
use datafusion::logical_expr::{BinaryExpr, Expr, LogicalPlan, Operator};

use crate::error::{Result, correlated};

pub(super) fn is_correlated(plan: &LogicalPlan) -> bool {
    !plan.all_out_ref_exprs().is_empty()
}

/// An aggregate with no groups, which has a row even for an outer row that matches nothing.
fn is_total(step: &LogicalPlan) -> bool {
    matches!(step, LogicalPlan::Aggregate(total) if total.group_expr.is_empty() && is_correlated(step))
}

pub(super) fn holds_total(plan: &LogicalPlan) -> bool {
    any_step(plan, is_total)
}

/// Whether the plan is such a total and no more, and so has exactly one row.
pub(super) fn is_one_total(plan: &LogicalPlan) -> bool {
    if let LogicalPlan::Projection(step) = plan { is_one_total(&step.input) } else { is_total(plan) }
}

fn any_step(plan: &LogicalPlan, test: impl Fn(&LogicalPlan) -> bool) -> bool {
    plan.exists(|step| Ok(test(step))).unwrap_or(true)
}

/// Refuses the forms that would come out wrong.
pub(super) fn checked(plan: LogicalPlan) -> Result<LogicalPlan> {
    let is_unsafe = |step: &LogicalPlan| match step {
        LogicalPlan::Filter(filter) => holds_total(&filter.input),
        // The inner side of the condition becomes a key, which splits groups unless the condition is an equality.
        LogicalPlan::Aggregate(_) => any_step(step, |beneath| match beneath {
            LogicalPlan::Filter(filter) => !split_conjunction(&filter.predicate).into_iter().all(keeps_groups),
            _ => false,
        }),
        _ => false,
    };
    if is_correlated(&plan) && any_step(&plan, is_unsafe) { Err(correlated().into()) } else { Ok(plan) }
}

fn keeps_groups(condition: &Expr) -> bool {
    let is_key = |inner: &Expr, outer: &Expr| {
        let inner = match inner {
            Expr::Cast(cast) if !cast.field.data_type().is_floating() => &cast.expr,
            _ => inner,
        };
        inner.try_as_col().is_some() && !outer.any_column_refs()
    };
    match condition {
        _ if !condition.contains_outer() => true,
        Expr::BinaryExpr(BinaryExpr { left, op: Operator::Eq, right }) => is_key(left, right) || is_key(right, left),
        _ => false,
    }
}
