//! Chooses the order of joins, and which side of each is held in memory. DataFusion would join as the query is written.

use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::common::{DFSchemaRef, NullEquality};
use datafusion::error::Result;
use datafusion::execution::session_state::SessionState;
use datafusion::logical_expr::utils::split_conjunction_owned;
use datafusion::logical_expr::{Expr, ExprSchemable, Join, JoinConstraint, JoinType, LogicalPlan, Projection};
use datafusion::optimizer::OptimizerRule;
use datafusion::optimizer::optimize_projections::OptimizeProjections;

use super::sizes::{Size, Sizes, UNKNOWN_SHARE};
use crate::typed::balanced;

/// How many joins are put in order together. The time for it grows with the cube.
const MAX_JOINS: usize = 20;

pub(super) async fn chosen(plan: LogicalPlan, state: &SessionState) -> Result<LogicalPlan> {
    let search = plan.apply_with_subqueries(|step| {
        Ok(if matches!(step, LogicalPlan::Join(_)) { TreeNodeRecursion::Stop } else { TreeNodeRecursion::Continue })
    })?;
    if search != TreeNodeRecursion::Stop {
        return Ok(plan);
    }
    let mut sizes = super::tables::measured(&plan).await?;
    Ok(OptimizeProjections::new().rewrite(with_subqueries(plan, &mut sizes)?, state)?.data)
}

fn with_subqueries(plan: LogicalPlan, sizes: &mut Sizes) -> Result<LogicalPlan> {
    let plan =
        plan.transform_down(|step| step.map_subqueries(|own| with_subqueries(own, sizes).map(Transformed::yes)))?;
    Ok(arranged(plan.data, sizes)?.plan)
}

struct Part {
    plan: LogicalPlan,
    size: Size,
}

/// The same columns, in the same order.
fn arranged(plan: LogicalPlan, sizes: &mut Sizes) -> Result<Part> {
    let schema = plan.schema().clone();
    if is_movable(&plan) {
        let mut region = Region::default();
        region.gather(plan, sizes)?;
        return with_columns(region.joined(sizes)?, &schema);
    }
    let mut inputs = Vec::new();
    let plan = plan.map_children(|input| {
        let Part { plan, size } = arranged(input, sizes)?;
        inputs.push(size);
        Ok(Transformed::yes(plan))
    })?;
    match plan.data {
        LogicalPlan::Join(join) => with_columns(smaller_side_first(join, inputs[0], inputs[1], sizes)?, &schema),
        plan => Ok(Part { size: sizes.of_step(&plan, &inputs), plan }),
    }
}

fn is_movable(plan: &LogicalPlan) -> bool {
    let LogicalPlan::Join(join) = plan else { return false };
    let commutes = matches!(join.join_type, JoinType::LeftSemi | JoinType::LeftAnti)
        || (join.join_type == JoinType::Inner && join.null_equality == NullEquality::NullEqualsNothing);
    commutes && join.on.iter().all(|(left, right)| cannot_fail(left, &join.left) && cannot_fail(right, &join.right))
}

/// Any other key might fail on rows that an earlier join removes.
fn cannot_fail(key: &Expr, side: &LogicalPlan) -> bool {
    let Expr::Cast(cast) = key else { return key.try_as_col().is_some() };
    let width =
        |value: &Expr| value.get_type(side.schema()).ok().filter(|ty| ty.is_signed_integer())?.primitive_width();
    cannot_fail(&cast.expr, side) && width(&cast.expr).is_some_and(|narrow| Some(narrow) <= width(key))
}

fn with_columns(Part { plan, size }: Part, schema: &DFSchemaRef) -> Result<Part> {
    let projection = Projection::try_new(schema.iter().map(Expr::from).collect(), plan.into())?;
    Ok(Part { plan: LogicalPlan::Projection(projection), size })
}

/// DataFusion holds the left side in memory. The rows come in the order of the right.
fn smaller_side_first(mut join: Join, left: Size, right: Size, sizes: &Sizes) -> Result<Part> {
    let size = sizes.of_join(join.join_type, &join.on, left, right);
    let may_swap = join.join_type.supports_swap() && (!join.null_aware || join.join_type == JoinType::LeftAnti);
    if may_swap && right.rows <= left.rows {
        let on = join.on.into_iter().map(|(left, right)| (right, left)).collect();
        join = Join { left: join.right, right: join.left, on, join_type: join.join_type.swap(), ..join };
    }
    Ok(Part { plan: LogicalPlan::Join(join).recompute_schema()?, size })
}

/// A set of a region's inputs, a bit for each.
type Inputs = u32;

/// One side of an equality.
struct Term {
    value: Expr,
    needs: Inputs,
    /// Terms that the query makes equal have the same class…
    class: usize,
    /// …and those that the joins so far have made equal have the same of this.
    settled: usize,
}

/// Joins that give the same rows in any order.
#[derive(Default)]
struct Region {
    joins: usize,
    inputs: Vec<DFSchemaRef>,
    parts: Vec<(Inputs, Part)>,
    terms: Vec<Term>,
    conditions: Vec<(Inputs, Expr)>,
    /// Semi and anti joins, which filter whichever part has the columns that they need. The size is the right side's.
    tests: Vec<(Inputs, Join, Size)>,
}

enum Move {
    Join(usize, usize),
    Test { test: usize, part: usize },
}

impl Region {
    fn gather(&mut self, plan: LogicalPlan, sizes: &mut Sizes) -> Result<()> {
        let takes_apart = self.joins < MAX_JOINS && is_movable(&plan);
        match plan {
            LogicalPlan::Projection(step)
                if is_movable(&step.input) && step.expr.iter().all(|value| value.try_as_col().is_some()) =>
            {
                self.gather(Arc::unwrap_or_clone(step.input), sizes)?;
            }
            LogicalPlan::Join(join) if takes_apart => {
                self.joins += 1;
                self.gather((*join.left).clone(), sizes)?;
                if join.join_type == JoinType::Inner {
                    self.gather(Arc::unwrap_or_clone(join.right), sizes)?;
                    for (left, right) in join.on {
                        let [left, right] = [left, right].map(|value| self.term(value)).map(|at| self.terms[at].class);
                        self.terms.iter_mut().filter(|term| term.class == right).for_each(|term| term.class = left);
                    }
                    for condition in join.filter.into_iter().flat_map(split_conjunction_owned) {
                        self.conditions.push((self.needs(&condition), condition));
                    }
                } else {
                    let used = join.on.iter().map(|keys| &keys.0).chain(&join.filter);
                    let needs = used.fold(0, |needs, value| needs | self.needs(value));
                    let right = arranged((*join.right).clone(), sizes)?;
                    self.tests.push((needs, Join { right: right.plan.into(), ..join }, right.size));
                }
            }
            plan => {
                self.inputs.push(plan.schema().clone());
                self.parts.push((1 << self.parts.len(), arranged(plan, sizes)?));
            }
        }
        Ok(())
    }

    fn needs(&self, value: &Expr) -> Inputs {
        let owner = |column| self.inputs.iter().position(|input| input.has_column(column));
        value.column_refs().into_iter().filter_map(owner).fold(0, |needs, input| needs | 1 << input)
    }

    fn term(&mut self, value: Expr) -> usize {
        self.terms.iter().position(|term| term.value == value).unwrap_or_else(|| {
            let at = self.terms.len();
            self.terms.push(Term { needs: self.needs(&value), value, class: at, settled: at });
            at
        })
    }

    /// The equalities that are still open between two sets of inputs. `settled` then has them as closed.
    fn equalities(&self, left: Inputs, right: Inputs, settled: &mut [usize]) -> Vec<(Expr, Expr)> {
        let within = |inputs: Inputs| self.terms.iter().enumerate().filter(move |(_, term)| term.needs & !inputs == 0);
        let mut pairs = Vec::new();
        for ((a, first), (b, second)) in within(left).flat_map(|a| within(right).map(move |b| (a, b))) {
            let (kept, merged) = (settled[a], settled[b]);
            if first.class == second.class && kept != merged {
                settled.iter_mut().filter(|group| **group == merged).for_each(|group| *group = kept);
                pairs.push((first.value.clone(), second.value.clone()));
            }
        }
        pairs
    }

    fn settled(&self) -> Vec<usize> {
        self.terms.iter().map(|term| term.settled).collect()
    }

    /// The move that leaves the fewest rows. A join without keys comes last, unless one side is a single row.
    fn best_move(&self, sizes: &Sizes) -> Option<Move> {
        let mut moves = Vec::new();
        for (part, (inputs, own)) in self.parts.iter().enumerate() {
            for (earlier, (others, other)) in self.parts[..part].iter().enumerate() {
                let keys = self.equalities(*others, *inputs, &mut self.settled());
                let is_product = keys.is_empty() && own.size.rows.min(other.size.rows) > 1.0;
                let rows = sizes.of_join(JoinType::Inner, &keys, other.size, own.size).rows;
                moves.push((is_product, rows, Move::Join(earlier, part)));
            }
            for (test, (_, join, right)) in self.tests.iter().enumerate().filter(|(_, test)| test.0 & !inputs == 0) {
                let rows = sizes.of_join(join.join_type, &join.on, own.size, *right).rows;
                moves.push((false, rows, Move::Test { test, part }));
            }
        }
        moves.into_iter().min_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1))).map(|best| best.2)
    }

    fn joined(mut self, sizes: &Sizes) -> Result<Part> {
        while let Some(chosen) = self.best_move(sizes) {
            match chosen {
                Move::Join(first, second) => {
                    let (right, left) = (self.parts.remove(second), self.parts.remove(first));
                    let joined = self.join(left, right, sizes)?;
                    self.parts.insert(first, joined);
                }
                Move::Test { test, part } => {
                    let ((_, join, right), (inputs, left)) = (self.tests.remove(test), self.parts.remove(part));
                    let tested = smaller_side_first(Join { left: left.plan.into(), ..join }, left.size, right, sizes)?;
                    self.parts.insert(part, (inputs, tested));
                }
            }
        }
        Ok(self.parts.remove(0).1)
    }

    fn join(&mut self, left: (Inputs, Part), right: (Inputs, Part), sizes: &Sizes) -> Result<(Inputs, Part)> {
        let (both, mut settled) = (left.0 | right.0, self.settled());
        let keys = self.equalities(left.0, right.0, &mut settled);
        let mut conditions: Vec<Expr> =
            self.equalities(both, both, &mut settled).into_iter().map(|(a, b)| a.eq(b)).collect();
        conditions.extend(self.conditions.extract_if(.., |(needs, _)| *needs & !both == 0).map(|own| own.1));
        self.terms.iter_mut().zip(settled).for_each(|(term, settled)| term.settled = settled);

        let (left, right, share) = (left.1, right.1, if conditions.is_empty() { 1.0 } else { UNKNOWN_SHARE });
        let join = Join::try_new(
            left.plan.into(),
            right.plan.into(),
            keys,
            balanced(conditions, Expr::and),
            JoinType::Inner,
            JoinConstraint::On,
            NullEquality::NullEqualsNothing,
            false,
        )?;
        let Part { plan, size } = smaller_side_first(join, left.size, right.size, sizes)?;
        Ok((both, Part { plan, size: size.times(share) }))
    }
}
