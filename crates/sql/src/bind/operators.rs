//! Operators.

use datafusion::logical_expr::{Expr as Planned, Operator};
use lakeglass_core::Type;

use super::Binder;
use super::expression::number;
use crate::error::{Result, unsupported};
use crate::functions;
use crate::syntax::ast::{self, BinaryOperator, Expr, UnaryOperator};
use crate::typed::{Arithmetic, Typed, balanced, like};

impl Binder<'_> {
    pub(super) fn operation(&mut self, expr: &Expr) -> Result<Typed> {
        let mut test = |operand: &Expr, test: fn(Planned) -> Planned| {
            Ok(Typed::boolean(test(self.expression(operand)?.condition()?)))
        };
        match expr {
            Expr::IsTrue(operand) => test(operand, Planned::is_true),
            Expr::IsNotTrue(operand) => test(operand, Planned::is_not_true),
            Expr::IsFalse(operand) => test(operand, Planned::is_false),
            Expr::IsNotFalse(operand) => test(operand, Planned::is_not_false),
            Expr::IsNull(operand) | Expr::IsUnknown(operand) => Ok(self.expression(operand)?.is_null()),
            Expr::IsNotNull(operand) | Expr::IsNotUnknown(operand) => {
                Ok(Typed::boolean(self.expression(operand)?.expr.is_not_null()))
            }
            Expr::IsDistinctFrom(left, right) => {
                self.expression(left)?.compare(Operator::IsDistinctFrom, self.expression(right)?)
            }
            Expr::IsNotDistinctFrom(left, right) => {
                self.expression(left)?.compare(Operator::IsNotDistinctFrom, self.expression(right)?)
            }
            Expr::Between { expr, negated, low, high } => {
                self.expression(expr)?.between(self.expression(low)?, self.expression(high)?)?.negate_if(*negated)
            }
            Expr::InList { expr, list, negated } => {
                self.expression(expr)?.among(self.expressions(list)?)?.negate_if(*negated)
            }
            Expr::InSubquery { expr, subquery, negated } => {
                let value = self.expression(expr)?;
                self.quantified(value, if *negated { Operator::NotEq } else { Operator::Eq }, *negated, subquery)
            }
            Expr::AnyOp { left, compare_op, right, .. } => self.any_or_all(left, compare_op, right, false),
            Expr::AllOp { left, compare_op, right } => self.any_or_all(left, compare_op, right, true),
            Expr::Like { negated, any: false, expr: text, pattern, escape_char }
            | Expr::ILike { negated, any: false, expr: text, pattern, escape_char } => {
                let escape = escape_char.as_deref().map(|escape| self.expression(escape)).transpose()?;
                like(self.expression(text)?, self.expression(pattern)?, escape, matches!(expr, Expr::ILike { .. }))?
                    .negate_if(*negated)
            }
            Expr::SimilarTo { negated, expr, pattern, escape_char: None } => {
                functions::call("regexp_full_match", self.expressions([&**expr, pattern])?)?.negate_if(*negated)
            }
            Expr::UnaryOp { op, expr } => self.unary(*op, expr),
            Expr::BinaryOp { op: op @ (BinaryOperator::And | BinaryOperator::Or), .. } => self.chain(expr, op),
            Expr::BinaryOp { left, op, right } => binary(self.expression(left)?, op, self.expression(right)?),
            _ => unsupported(expr),
        }
    }

    fn unary(&mut self, op: UnaryOperator, operand: &Expr) -> Result<Typed> {
        match (op, operand) {
            // The smallest number of each type has no positive counterpart.
            (
                UnaryOperator::Minus,
                Expr::Value(ast::ValueWithSpan { value: ast::Value::Number(digits, false), .. }),
            ) => number(&format!("-{digits}")),
            (UnaryOperator::Minus, _) => self.expression(operand)?.negative(),
            (UnaryOperator::Plus, _) => {
                self.expression(operand).and_then(|value| value.clone().negative().map(|_| value))
            }
            (UnaryOperator::Not, _) => self.expression(operand)?.negate_if(true),
            _ => unsupported(format_args!("the operator {op}")),
        }
    }

    /// A run of ANDs or of ORs, which may be long, and so is not walked by recursion.
    fn chain(&mut self, mut rest: &Expr, op: &BinaryOperator) -> Result<Typed> {
        let mut operands = Vec::new();
        while let Expr::BinaryOp { left, op: same, right } = rest
            && same == op
        {
            operands.push(&**right);
            rest = left;
        }
        let conditions =
            self.expressions([rest].into_iter().chain(operands.into_iter().rev()))?.into_iter().map(Typed::condition);
        let joined = balanced(
            conditions.collect::<Result<_>>()?,
            if *op == BinaryOperator::And { Planned::and } else { Planned::or },
        );
        Ok(joined.map_or_else(Typed::null, Typed::boolean))
    }

    fn any_or_all(&mut self, left: &Expr, op: &BinaryOperator, right: &Expr, is_all: bool) -> Result<Typed> {
        let value = self.expression(left)?;
        // A view stores `ANY (list)` as `ANY (SELECT unnest(list))`.
        let right = unnested_alone(right).unwrap_or(right);
        match (comparison(op), right) {
            (Some(operator), Expr::Subquery(query)) => self.quantified(value, operator, is_all, query),
            (Some(operator), list) => functions::lists::quantified(value, operator, is_all, self.expression(list)?),
            _ => unsupported(format_args!("{op} with ANY or ALL")),
        }
    }
}

/// The list of a subquery that is `SELECT unnest(list)` and no more.
fn unnested_alone(subquery: &Expr) -> Option<&Expr> {
    let Expr::Subquery(query) = subquery else { return None };
    let [ast::SelectItem::UnnamedExpr(item)] = &query.body.as_select()?.projection[..] else { return None };
    let [list] = super::calls::operands_of(item, "unnest")?[..] else { return None };
    (query.to_string() == format!("SELECT {item}")).then_some(list)
}

fn comparison(op: &BinaryOperator) -> Option<Operator> {
    Some(match op {
        BinaryOperator::Eq => Operator::Eq,
        BinaryOperator::NotEq => Operator::NotEq,
        BinaryOperator::Lt => Operator::Lt,
        BinaryOperator::LtEq => Operator::LtEq,
        BinaryOperator::Gt => Operator::Gt,
        BinaryOperator::GtEq => Operator::GtEq,
        _ => return None,
    })
}

fn binary(left: Typed, op: &BinaryOperator, right: Typed) -> Result<Typed> {
    use BinaryOperator::*;
    if let Some(operator) = comparison(op) {
        return left.compare(operator, right);
    }
    let function = match op {
        Plus => return Arithmetic::Add.apply(left, right),
        Minus => return Arithmetic::Subtract.apply(left, right),
        Multiply => return Arithmetic::Multiply.apply(left, right),
        Divide => return Arithmetic::Divide.apply(left, right),
        DuckIntegerDivide => return Arithmetic::WholeDivide.apply(left, right),
        Modulo => return Arithmetic::Remainder.apply(left, right),
        PGLikeMatch | PGNotLikeMatch | PGILikeMatch | PGNotILikeMatch => {
            return like(left, right, None, matches!(op, PGILikeMatch | PGNotILikeMatch))?
                .negate_if(matches!(op, PGNotLikeMatch | PGNotILikeMatch));
        }
        Custom(name) if name == "in" => return functions::call("contains", vec![right, left]),
        PGRegexMatch | PGRegexNotMatch => "regexp_full_match",
        // sqlparser's name for `^`.
        BitwiseXor => "pow",
        PGStartsWith => "starts_with",
        PGOverlap => "list_has_any",
        AtArrow => "list_has_all",
        Arrow if !matches!(left.ty, Type::Struct(_)) => "json_extract",
        LongArrow => "json_extract_string",
        StringConcat | BitwiseAnd | BitwiseOr | PGBitwiseShiftLeft | PGBitwiseShiftRight => &op.to_string(),
        _ => return unsupported(format_args!("the operator {op}")),
    };
    functions::call(function, vec![left, right])?.negate_if(*op == PGRegexNotMatch)
}
