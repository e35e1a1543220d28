//! Turns a filter into a predicate for pruning, which may let more rows through than the filter but never fewer.

use datafusion::logical_expr::expr::{InList, Like};
use datafusion::logical_expr::{BinaryExpr, Expr, Operator};
use lakeglass_core::prune::{Comparison, Condition, Predicate, Test};
use lakeglass_core::{Column, Type, Value};

use crate::functions::structs::FIELD;
use crate::typed::{CANONICAL, value_of};

/// `None` if the filter says nothing that statistics could be held against.
pub(super) fn predicate(filter: &Expr, columns: &[Column]) -> Option<Predicate> {
    translate(filter, true, columns)
}

/// A predicate that holds wherever `filter` is `wanted`.
fn translate(filter: &Expr, wanted: bool, columns: &[Column]) -> Option<Predicate> {
    let test =
        |operand: &Expr, test: Test| Some(Predicate::Condition(Condition { path: path(operand, columns)?, test }));
    let constant = |operand: &Expr, constant: &Expr| {
        let is_same_type = constant.as_literal()?.data_type() == path(operand, columns)?.last()?.ty.to_arrow();
        value_of(constant).filter(|value| is_same_type && *value != Value::Null)
    };
    match filter {
        Expr::Not(inner) => translate(inner, !wanted, columns),
        // What DataFusion's own functions give is always cast, though a test is a boolean already.
        Expr::Cast(cast) if matches!(*cast.expr, Expr::Like(_) | Expr::ScalarFunction(_)) => {
            translate(&cast.expr, wanted, columns)
        }
        Expr::ScalarFunction(call) if call.name() == "starts_with" && wanted => {
            match constant(&call.args[0], &call.args[1])? {
                Value::Text(prefix) => test(&call.args[0], Test::StartsWith(prefix)),
                _ => None,
            }
        }
        Expr::IsTrue(inner) if wanted => translate(inner, true, columns),
        Expr::Column(_) => test(filter, Test::Compare(Comparison::Eq, Value::Boolean(wanted))),
        Expr::IsNull(operand) => test(operand, if wanted { Test::IsNull } else { Test::IsNotNull }),
        Expr::IsNotNull(operand) => test(operand, if wanted { Test::IsNotNull } else { Test::IsNull }),
        Expr::BinaryExpr(BinaryExpr { left, op: op @ (Operator::And | Operator::Or), right }) => {
            let parts = [left, right].map(|part| translate(part, wanted, columns));
            match (*op == Operator::And) == wanted {
                true => Some(parts.into_iter().flatten().collect::<Vec<_>>())
                    .filter(|parts| !parts.is_empty())
                    .map(Predicate::And),
                false => parts.into_iter().collect::<Option<_>>().map(Predicate::Or),
            }
        }
        Expr::BinaryExpr(BinaryExpr { left, op, right }) => {
            let (operand, op, value) =
                if left.as_literal().is_some() { (right, op.swap()?, left) } else { (left, *op, right) };
            let comparison = match if wanted { op } else { op.negate()? } {
                Operator::Eq | Operator::IsNotDistinctFrom => Comparison::Eq,
                Operator::NotEq => Comparison::Ne,
                Operator::Lt => Comparison::Lt,
                Operator::LtEq => Comparison::Le,
                Operator::Gt => Comparison::Gt,
                Operator::GtEq => Comparison::Ge,
                _ => return None,
            };
            match constant(operand, value) {
                Some(value) => test(operand, Test::Compare(comparison, value)),
                None => crate::functions::times::span_of(operand, comparison, &value_of(value)?, &|inner| {
                    path(inner, columns)
                }),
            }
        }
        Expr::InList(InList { expr, list, negated }) => {
            let values = list.iter().map(|item| constant(expr, item));
            match *negated != wanted {
                true => test(expr, Test::In(values.collect::<Option<_>>()?)),
                false => values
                    .take(100)
                    .map(|value| test(expr, Test::Compare(Comparison::Ne, value?)))
                    .collect::<Option<_>>()
                    .map(Predicate::And),
            }
        }
        Expr::Like(Like { negated, expr, pattern, escape_char: None, case_insensitive: false })
            if *negated != wanted =>
        {
            let Value::Text(pattern) = constant(expr, pattern)? else { return None };
            test(
                expr,
                Test::StartsWith(
                    pattern.split(['%', '_', '\\']).next().filter(|prefix| !prefix.is_empty())?.to_owned(),
                ),
            )
        }
        _ => None,
    }
}

/// The column, and the struct fields within it, that an expression is.
fn path(expr: &Expr, columns: &[Column]) -> Option<Vec<Column>> {
    let named = |columns: &[Column], name: &str| columns.iter().find(|column| column.name == name).cloned();
    match expr {
        Expr::Column(column) => Some(vec![named(columns, &column.name)?]),
        Expr::ScalarFunction(call) if call.name() == CANONICAL => {
            path(&call.args[0], columns).filter(|path| path[path.len() - 1].ty.is_float())
        }
        Expr::ScalarFunction(call) if call.name() == FIELD => {
            let mut path = path(&call.args[0], columns)?;
            let (Type::Struct(fields), Value::Text(name)) = (&path.last()?.ty, value_of(&call.args[1])?) else {
                return None;
            };
            path.push(named(fields, &name)?);
            Some(path)
        }
        _ => None,
    }
}
