//! Expressions, apart from operators, calls and subqueries.

use datafusion::common::tree_node::{TreeNode, TreeNodeRecursion};
use datafusion::logical_expr::{Expr as Planned, Operator, SortExpr};
use datafusion::sql::sqlparser::ast::Spanned;
use datafusion::sql::sqlparser::tokenizer::Span;
use lakeglass_core::{Type, Value};

use super::Binder;
use super::scope::Named;
use super::select::{Holds, sort_keys};
use crate::error::{Result, invalid, unsupported};
use crate::functions::{self, intervals, structs};
use crate::syntax::ast::{self, AccessExpr, CastKind, CeilFloorKind, DateTimeField, Expr, Subscript, TrimWhereField};
use crate::syntax::types;
use crate::typed::Typed;

impl Binder<'_> {
    pub(super) fn expression(&mut self, expr: &Expr) -> Result<Typed> {
        let bound = self.deeper(|binder| binder.any_expression(expr)).and_then(|value| self.weighed(value));
        // Working out a span walks the whole expression, which is not safe for one that was refused as too deep.
        bound.map_err(|error| {
            if error.span.is_some() || error.error.message.contains(" deep") { error } else { error.at(expr.span()) }
        })
    }

    /// An alias, a macro or a function such as `nullif` repeats an expression, which may double its size at each level.
    fn weighed(&mut self, value: Typed) -> Result<Typed> {
        let mut size = 0;
        value.expr.apply(|_| {
            size += 1;
            Ok(TreeNodeRecursion::Continue)
        })?;
        self.spend(size).map(|()| value)
    }

    pub(super) fn expressions<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) -> Result<Vec<Typed>> {
        exprs.into_iter().map(|expr| self.expression(expr)).collect()
    }

    /// An expression in a clause that sees one row at a time.
    pub(super) fn row_expression(&mut self, expr: &Expr, clause: &str) -> Result<Typed> {
        let value = self.expression(expr)?;
        let refuse = |message: String| invalid(message).map_err(|error| error.at(expr.span()));
        match () {
            () if value.expr.holds_aggregate() => refuse(format!("{clause} cannot hold an aggregate; HAVING can")),
            () if value.expr.holds_window() => refuse(format!("{clause} cannot hold a window function; QUALIFY can")),
            () => Ok(value),
        }
    }

    pub fn constant(&mut self, expr: &Expr, ty: &Type, what: &str) -> Result<Value> {
        self.over(&[], |binder| binder.expression(expr))?
            .cast(ty)?
            .evaluate(what)
            .map_err(|error| error.at(expr.span()))
    }

    pub(super) fn sorts(&mut self, terms: &[ast::OrderByExpr]) -> Result<Vec<SortExpr>> {
        let sorts = terms.iter().map(|term| sort_keys(self.expression(&term.expr)?, &term.options));
        Ok(sorts.collect::<Result<Vec<_>>>()?.concat())
    }

    pub(super) fn column(&mut self, parts: &[ast::Ident]) -> Result<Named> {
        let names: Vec<String> = parts.iter().map(|part| part.value.clone()).collect();
        self.resolve(&names)
            .or_else(|error| match parts {
                [name] if name.quote_style.is_none() => {
                    self.bare_function(&name.value)?.map(|value| Named::new(&name.value, value)).ok_or(error)
                }
                _ => Err(error),
            })
            .map_err(|error| error.at(Span::union_iter(parts.iter().map(|part| part.span))))
    }

    fn apply<'e>(&mut self, function: &str, operands: impl IntoIterator<Item = &'e Expr>) -> Result<Typed> {
        functions::call(function, self.expressions(operands)?)
    }

    fn any_expression(&mut self, expr: &Expr) -> Result<Typed> {
        match expr {
            Expr::Identifier(name) => Ok(self.column(std::slice::from_ref(name))?.value),
            Expr::CompoundIdentifier(parts) => Ok(self.column(parts)?.value),
            Expr::CompoundFieldAccess { root, access_chain } => self.access(root, access_chain),
            Expr::Nested(inner) => self.expression(inner),
            Expr::Value(value) => self.literal(&value.value),
            Expr::TypedString(typed) => {
                let text = self.literal(&typed.value.value)?;
                self.cast(text, &types::resolve(&typed.data_type)?, false)
            }
            Expr::Interval(ast::Interval { value, leading_field, last_field: None, .. }) => intervals::literal(
                self.expression(value)?,
                leading_field.as_ref().map(|unit| unit.to_string()).as_deref(),
            ),
            Expr::Cast { kind, expr, data_type, format: None } => {
                let value = self.expression(expr)?;
                self.cast(value, &types::resolve(data_type)?, *kind == CastKind::TryCast)
            }
            Expr::Case { operand, conditions, else_result, .. } => {
                let mut tests = self.expressions(conditions.iter().map(|when| &when.condition))?;
                if let Some(operand) = operand {
                    let operand = self.expression(operand)?;
                    tests = tests
                        .into_iter()
                        .map(|test| operand.clone().compare(Operator::Eq, test))
                        .collect::<Result<_>>()?;
                }
                let mut results =
                    self.expressions(conditions.iter().map(|when| &when.result).chain(else_result.as_deref()))?;
                results.resize(tests.len() + 1, Typed::null());
                Typed::case(tests, results)
            }
            Expr::Function(function) => self.call(function, None),
            Expr::Subquery(query) => self.scalar_subquery(query),
            Expr::Exists { subquery, negated } => self.exists(subquery, *negated),
            Expr::Array(array) => self.apply("list_value", &array.elem),
            Expr::Tuple(items) => self.apply("row", items),
            Expr::Dictionary(fields) => {
                let values = self.expressions(fields.iter().map(|field| &*field.value))?;
                structs::pack(fields.iter().map(|field| field.key.value.clone()).zip(values).collect())
            }
            Expr::Map(map) => {
                let keys = self.apply("list_value", map.entries.iter().map(|entry| &*entry.key))?;
                functions::call(
                    "map",
                    vec![keys, self.apply("list_value", map.entries.iter().map(|entry| &*entry.value))?],
                )
            }
            _ => self.special_call(expr),
        }
    }

    /// Functions that have a syntax of their own.
    fn special_call(&mut self, expr: &Expr) -> Result<Typed> {
        match expr {
            Expr::Extract { field, expr, .. } => functions::call(
                "date_part",
                vec![Typed::text(field.to_string().trim_matches('\'')), self.expression(expr)?],
            ),
            Expr::AtTimeZone { timestamp, time_zone } => self.apply("timezone", [&**time_zone, timestamp]),
            Expr::Floor { expr, field: CeilFloorKind::DateTimeField(DateTimeField::NoDateTime) } => {
                self.apply("floor", [&**expr])
            }
            Expr::Ceil { expr, field: CeilFloorKind::DateTimeField(DateTimeField::NoDateTime) } => {
                self.apply("ceil", [&**expr])
            }
            Expr::Position { expr, r#in } => self.apply("strpos", [&**r#in, expr]),
            Expr::Substring { expr, substring_from, substring_for, .. } => {
                let first = Expr::value(ast::Value::Number("1".into(), false));
                self.apply(
                    "substring",
                    [&**expr, substring_from.as_deref().unwrap_or(&first)].into_iter().chain(substring_for.as_deref()),
                )
            }
            Expr::Trim { trim_where, trim_what, expr, trim_characters } => {
                let function = match trim_where {
                    Some(TrimWhereField::Leading) => "ltrim",
                    Some(TrimWhereField::Trailing) => "rtrim",
                    _ => "trim",
                };
                self.apply(
                    function,
                    [&**expr].into_iter().chain(trim_what.as_deref()).chain(trim_characters.iter().flatten()),
                )
            }
            _ => self.operation(expr),
        }
    }

    fn literal(&mut self, value: &ast::Value) -> Result<Typed> {
        match value {
            ast::Value::Null => Ok(Typed::null()),
            ast::Value::Boolean(value) => Ok(Typed::boolean(Planned::Literal((*value).into(), None))),
            ast::Value::Number(digits, false) => number(digits),
            ast::Value::SingleQuotedString(text) | ast::Value::EscapedStringLiteral(text) => Ok(Typed::text(text)),
            ast::Value::DollarQuotedString(text) => Ok(Typed::text(&text.value)),
            _ => unsupported(format_args!("the literal {value}")),
        }
    }

    /// `a.b[1].c`, and `a.f()` for `f(a)`.
    fn access(&mut self, root: &Expr, chain: &[AccessExpr]) -> Result<Typed> {
        let name = |step: &AccessExpr| {
            if let AccessExpr::Dot(Expr::Identifier(name)) = step { Some(name.clone()) } else { None }
        };
        let (mut value, rest) = match root {
            // DuckDB prints some of its own functions as `main.f`.
            Expr::Identifier(schema)
                if let [AccessExpr::Dot(Expr::Function(function)), rest @ ..] = chain
                    && schema.value == "main" =>
            {
                (self.call(function, None)?, rest)
            }
            Expr::Identifier(first) => {
                let parts: Vec<_> = [first.clone()].into_iter().chain(chain.iter().map_while(name)).collect();
                (self.column(&parts)?.value, &chain[parts.len() - 1..])
            }
            _ => (self.expression(root)?, chain),
        };
        for step in rest {
            self.spend(2000)?;
            value = match step {
                AccessExpr::Dot(Expr::Identifier(name)) => structs::field(value, &name.value)?,
                AccessExpr::Dot(Expr::Function(function)) => self.call(function, Some(value))?,
                AccessExpr::Subscript(Subscript::Index { index }) => {
                    functions::call("array_extract", vec![value, self.expression(index)?])?
                }
                AccessExpr::Subscript(Subscript::Slice { lower_bound, upper_bound, stride: None }) => {
                    let mut bound = |bound: &Option<Expr>, otherwise| {
                        bound.as_ref().map_or(Ok(Typed::integer(otherwise)), |bound| self.expression(bound))
                    };
                    functions::call("array_slice", vec![value, bound(lower_bound, 1)?, bound(upper_bound, -1)?])?
                }
                _ => return unsupported(format_args!("the access {step}")),
            };
            value = self.weighed(value)?;
        }
        Ok(value)
    }
}

/// A number has the narrowest type that holds it exactly, from INTEGER up.
pub(super) fn number(text: &str) -> Result<Typed> {
    let text = text.replace('_', "");
    let exact = match text.trim_start_matches('-').split_once('.') {
        _ if text.contains(['e', 'E']) => Vec::new(),
        Some((whole, fraction)) => {
            let [precision, scale] =
                [whole.len() + fraction.len(), fraction.len()].map(|digits| u8::try_from(digits).unwrap_or(u8::MAX));
            Type::decimal(precision, scale).into_iter().collect()
        }
        None => vec![Type::INTEGER, Type::BIGINT, Type::HUGEINT, Type::Integer { bits: 128, signed: false }],
    };
    let (value, ty) = match exact.into_iter().find_map(|ty| Some((Value::parse(&text, &ty).ok()?, ty))) {
        Some(exact) => exact,
        None => (Value::parse(&text, &Type::Float64)?, Type::Float64),
    };
    Ok(Typed { is_literal: matches!(ty, Type::Integer { .. }), ..Typed::constant(value, ty)? })
}
