//! UPDATE, DELETE and MERGE, each as a query for the rows that it touches and what becomes of them.

use datafusion::logical_expr::{Expr, JoinType, Operator};
use lakeglass_core::catalog::Table;
use lakeglass_core::scan::{ADDRESS, ROW_ID, Rows};
use lakeglass_core::{Error, Type, Value};

use super::scope::{Named, Reach};
use super::tables::alias;
use super::writes::places;
use super::{Binder, BoundQuery, Keep, Relation, filtered};
use crate::error::{Result, invalid};
use crate::sources::LakeTable;
use crate::syntax::ast::JoinConstraint;
use crate::syntax::statement::{Action, Clause, Modify, Side};
use crate::typed::{Nulls, Typed, by_rows};

/// Its columns are the address of a row to delete, or NULL. Then, unless all that it does is delete: whether there
/// is a row to write, the row id that this keeps, and its values.
pub(crate) struct BoundModify(pub BoundQuery);

/// The rows that the clauses choose among.
struct Joined {
    rows: Relation,
    target: Vec<Named>,
    source: Vec<Named>,
    /// NULL where a row has no source.
    source_mark: Typed,
}

impl Joined {
    fn of_target(&self, id: i64) -> Typed {
        let found = self.target.iter().find(|column| column.origin.as_ref().is_some_and(|origin| origin.id == id));
        found.map_or_else(Typed::null, |column| column.value.clone())
    }

    fn names_for(&self, side: Side) -> &[Named] {
        match side {
            Side::Both => &self.rows.columns,
            Side::SourceOnly => &self.source,
            Side::TargetOnly => &self.target,
        }
    }
}

impl Binder<'_> {
    pub fn modify(&mut self, lake: usize, table: &Table, modify: &Modify) -> Result<BoundModify> {
        self.begin_writing(modify.with.as_ref());
        let mut joined = self.joined(lake, table, modify)?;
        let filter =
            modify.filter.as_ref().map(|filter| self.over(&joined.rows.columns, |binder| binder.filter(filter)));
        joined.rows.plan = filtered(joined.rows.plan, filter.transpose()?)?;
        let tests = if modify.join.is_some() { self.choose_clauses(&mut joined, &modify.clauses)? } else { vec![None] };

        let mut written = Vec::new();
        for (clause, test) in modify.clauses.iter().zip(tests) {
            if let Action::Write(matching, values) = &clause.action {
                let (names, values): (Vec<String>, Vec<Option<Typed>>) = match values {
                    Some(values) => {
                        let given = |binder: &mut Self| {
                            values.iter().map(|value| Ok((String::new(), binder.given(value)?))).collect::<Result<_>>()
                        };
                        self.over(joined.names_for(clause.side), given)?
                    }
                    None => {
                        let visible = joined.source.iter().filter(|column| column.reach == Reach::Everywhere);
                        visible.map(|column| (column.name.clone(), Some(column.value.clone()))).collect()
                    }
                };
                let mut row = Vec::new();
                for (column, place) in table.columns.iter().zip(places(table, matching, &names)?) {
                    row.push(match (place, clause.side) {
                        (Some(at), _) => self.assigned(values[at].clone(), column)?,
                        (None, Side::SourceOnly) => self.assigned(None, column)?,
                        (None, _) => joined.of_target(column.id),
                    });
                }
                written.push((test, row));
            }
        }
        let mut values = vec![joined.of_target(ADDRESS)];
        if !written.is_empty() {
            let tests = written.iter().map(|(test, _)| {
                test.as_ref().map_or_else(|| Expr::Literal(true.into(), None), |test| test.expr.clone())
            });
            values.extend(tests.reduce(Expr::or).map(Typed::boolean));
            values.push(joined.of_target(ROW_ID));
            for (at, column) in table.columns.iter().enumerate() {
                let (tests, results): (Option<Vec<_>>, Vec<_>) = (
                    written.iter().map(|own| own.0.clone()).collect(),
                    written.iter().map(|own| own.1[at].clone()).collect(),
                );
                values.push(match tests {
                    Some(tests) => Typed::case(tests, [results, vec![Typed::null()]].concat())?.cast(&column.ty)?,
                    None => results[0].clone(),
                });
            }
        }
        self.output(joined.rows.plan, values.into_iter().map(|value| (String::new(), value)).collect()).map(BoundModify)
    }

    fn joined(&mut self, lake: usize, table: &Table, modify: &Modify) -> Result<Joined> {
        let target = self.in_lake(lake, |binder| {
            let rows = binder.source(
                &table.name.name,
                LakeTable { has_addresses: true, ..LakeTable::new(table.clone(), Rows::Live) },
            )?;
            Ok(binder.named_after(rows, &table.name))
        })?;
        let target = self.aliased(target, modify.alias.as_ref().map(|name| alias(name, &[])).as_ref())?;
        let (own, mut source_mark) = (target.columns.clone(), Typed::boolean(Expr::Literal(true.into(), None)));
        if modify.others.is_empty() {
            return Ok(Joined { rows: target, target: own, source: Vec::new(), source_mark });
        }
        let mut source = self.from(&modify.others)?;
        let computed = source.columns.iter_mut().map(|column| &mut column.value).chain([&mut source_mark]);
        source.plan = self.project(source.plan, computed, Keep::Nothing)?;
        let has = |side: Side| modify.clauses.iter().any(|clause| clause.side == side);
        let kind = match (has(Side::TargetOnly), has(Side::SourceOnly)) {
            (true, true) => JoinType::Full,
            (true, false) => JoinType::Left,
            (false, true) => JoinType::Right,
            (false, false) => JoinType::Inner,
        };
        let others = source.columns.clone();
        let rows = self.combine(target, source, kind, modify.join.as_ref().unwrap_or(&JoinConstraint::None))?;
        // Rows are inserted in the order in which they come.
        self.depends_on_order |= has(Side::SourceOnly);
        Ok(Joined { rows, target: own, source: others, source_mark })
    }

    /// Gives each row the first clause that applies to it, and drops it if that does nothing. Gives each clause's test.
    fn choose_clauses(&mut self, joined: &mut Joined, clauses: &[Clause]) -> Result<Vec<Option<Typed>>> {
        let (has_target, has_source) =
            (joined.of_target(ADDRESS).expr.is_not_null(), joined.source_mark.expr.clone().is_not_null());
        let none = || Typed::constant(Value::Null, Type::BIGINT);
        let (mut tests, mut choices) = (Vec::new(), Vec::new());
        for (at, clause) in clauses.iter().enumerate() {
            if clauses[..at].iter().any(|other| other.side == clause.side && other.condition.is_none()) {
                return invalid("A WHEN clause can never apply, because an earlier one of its kind has no condition");
            }
            let side = Typed::boolean(match clause.side {
                Side::Both => has_target.clone().and(has_source.clone()),
                Side::SourceOnly => Expr::Not(has_target.clone().into()),
                Side::TargetOnly => Expr::Not(has_source.clone().into()),
            });
            let names = joined.names_for(clause.side);
            // The condition is worked out only for rows of its side, since it could fail on the others.
            tests.push(match &clause.condition {
                Some(condition) => {
                    let condition =
                        self.over(names, |binder| binder.row_expression(condition, "WHEN"))?.cast(&Type::Boolean)?;
                    Typed::case(vec![side], vec![condition, Typed::null()])?
                }
                None => side,
            });
            choices.push(match &clause.action {
                Action::Nothing => none()?,
                Action::Fail(message) => {
                    let message = message
                        .as_ref()
                        .map(|message| self.over(names, |binder| binder.row_expression(message, "ERROR")));
                    let message = message.unwrap_or_else(|| Ok(Typed::null()))?.cast(&Type::Varchar)?;
                    by_rows(
                        "merge_error",
                        vec![message, joined.source_mark.clone()],
                        Type::BIGINT,
                        Nulls::Passed,
                        |values| {
                            let detail =
                                if let Value::Text(text) = &values[0] { format!(": {text}") } else { String::new() };
                            Err(Error::invalid(format!("A row met the MERGE's ERROR clause{detail}")))
                        },
                    )
                }
                _ => Typed::integer(at as i64),
            });
        }
        choices.push(none()?);
        let mut choice = Typed::case(tests, choices)?;
        let plan = self.project(joined.rows.plan.clone(), [&mut choice], Keep::Input)?;
        joined.rows.plan = filtered(plan, Some(Typed::boolean(choice.expr.clone().is_not_null())))?;
        (0..clauses.len()).map(|at| choice.clone().compare(Operator::Eq, Typed::integer(at as i64)).map(Some)).collect()
    }
}
