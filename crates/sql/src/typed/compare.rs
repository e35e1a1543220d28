//! Comparisons, and the keys by which values are sorted and grouped.

use std::sync::Arc;

use datafusion::arrow::array::AsArray;
use datafusion::arrow::datatypes::{Float32Type, Float64Type};
use datafusion::logical_expr::expr::{InList, Like, Sort};
use datafusion::logical_expr::{Expr, Operator, binary_expr};
use lakeglass_core::value::calendar::evened;
use lakeglass_core::{Error, Type, Value};

use super::{Leniency, Nulls, Typed, balanced, by_arrays, by_rows, common_type, exprs};
use crate::error::{Result, invalid, unsupported};

/// The function that gives each float one bit pattern. It keeps order, so pruning looks through it.
pub(crate) const CANONICAL: &str = "canonical";

impl Typed {
    /// A value that Arrow compares, sorts and hashes as DuckDB does this one.
    /// Arrow has a NaN below all numbers and two zeros, and does not take a month for 30 days.
    pub fn key(self) -> Result<Self> {
        let ty = self.ty.clone();
        Ok(match &ty {
            Type::Float64 => by_arrays(CANONICAL, vec![self], ty, |operands, _| {
                let floats = operands[0].array.as_primitive::<Float64Type>();
                Ok(Arc::new(floats.unary::<_, Float64Type>(|x| if x.is_nan() { f64::NAN } else { x + 0.0 })))
            }),
            Type::Float32 => by_arrays(CANONICAL, vec![self], ty, |operands, _| {
                let floats = operands[0].array.as_primitive::<Float32Type>();
                Ok(Arc::new(floats.unary::<_, Float32Type>(|x| if x.is_nan() { f32::NAN } else { x + 0.0 })))
            }),
            _ if ty.holds(&|ty| *ty == Type::Variant) => {
                return unsupported("comparing VARIANT values; cast them first");
            }
            _ if ty.holds(&|ty| ty.is_float() || *ty == Type::Interval) => {
                by_rows(CANONICAL, vec![self], ty, Nulls::Propagate, |values| canonical(&values[0]))
            }
            _ => self,
        })
    }

    /// Whether the key may look different from the value, beyond the sign of a zero.
    pub fn key_differs(&self) -> bool {
        self.ty.holds(&|ty| *ty == Type::Interval)
    }

    /// NULL sorts last unless told otherwise, in either direction.
    pub fn sort_keys(self, ascending: bool, nulls_first: bool) -> Result<Vec<Sort>> {
        let key = self.key()?;
        // Inside a nested value NULL is the largest, and Arrow has one setting for the inside and the whole.
        Ok(match key.ty.is_nested() {
            true => vec![key.is_null().expr.sort(!nulls_first, false), key.expr.sort(ascending, !ascending)],
            false => vec![key.expr.sort(ascending, nulls_first)],
        })
    }

    pub fn compare(self, operator: Operator, other: Self) -> Result<Self> {
        let is_equality =
            matches!(operator, Operator::Eq | Operator::NotEq | Operator::IsDistinctFrom | Operator::IsNotDistinctFrom);
        let [left, right] =
            comparable(vec![self, other], is_equality)?.try_into().map_err(|_| Error::invalid("two operands"))?;
        if left.ty.is_nested() && (left.ty.is_row() || !is_equality) {
            let nulls = if matches!(operator, Operator::IsDistinctFrom | Operator::IsNotDistinctFrom) {
                Nulls::Passed
            } else {
                Nulls::Propagate
            };
            return Ok(by_rows(&operator.to_string(), vec![left, right], Type::Boolean, nulls, move |values| {
                Ok(Value::Boolean(holds_for(operator, values[0].order(&values[1]))))
            }));
        }
        Ok(Self::boolean(binary_expr(left.expr, operator, right.expr)))
    }

    pub fn between(self, low: Self, high: Self) -> Result<Self> {
        let operands = comparable(vec![self, low, high], false)?;
        if operands[0].expr.is_volatile() {
            return Ok(by_rows("between", operands, Type::Boolean, Nulls::Propagate, |values| {
                Ok(Value::Boolean(values[1].order(&values[0]).is_le() && values[0].order(&values[2]).is_le()))
            }));
        }
        let [value, low, high] = operands.try_into().map_err(|_| Error::invalid("three operands"))?;
        Ok(Self::boolean(
            value.clone().compare(Operator::GtEq, low)?.expr.and(value.compare(Operator::LtEq, high)?.expr),
        ))
    }

    pub fn among(self, list: Vec<Self>) -> Result<Self> {
        let mut list = comparable([vec![self], list].concat(), true)?;
        let value = list.remove(0);
        if value.ty.is_nested() {
            let tests = list.into_iter().map(|item| Ok(value.clone().compare(Operator::Eq, item)?.expr));
            return Ok(Self::boolean(
                balanced(tests.collect::<Result<_>>()?, Expr::or).unwrap_or(Expr::Literal(false.into(), None)),
            ));
        }
        Ok(Self::boolean(Expr::InList(InList::new(value.expr.into(), exprs(list), false))))
    }
}

pub(crate) fn holds_for(operator: Operator, order: std::cmp::Ordering) -> bool {
    match operator {
        Operator::Lt => order.is_lt(),
        Operator::LtEq => order.is_le(),
        Operator::Gt => order.is_gt(),
        Operator::GtEq => order.is_ge(),
        Operator::Eq | Operator::IsNotDistinctFrom => order.is_eq(),
        _ => order.is_ne(),
    }
}

fn canonical(value: &Value) -> lakeglass_core::Result<Value> {
    let each = |values: &[Value]| values.iter().map(canonical).collect::<lakeglass_core::Result<Vec<_>>>();
    Ok(match value {
        Value::Float(x) => Value::Float(if x.is_nan() { f64::NAN } else { x + 0.0 }),
        Value::Interval { months, days, micros } => {
            let [months, days, micros] = evened(*months, *days, *micros).map(i128::from);
            Value::interval(months, days, micros).ok_or_else(|| Error::invalid("an interval is too long to compare"))?
        }
        Value::List(items) => Value::List(each(items)?),
        Value::Struct(fields) => Value::Struct(each(fields)?),
        Value::Map(entries) => Value::Map(
            entries.iter().map(|(k, v)| Ok((canonical(k)?, canonical(v)?))).collect::<lakeglass_core::Result<_>>()?,
        ),
        _ => value.clone(),
    })
}

/// The keys of some values, in one type.
pub(crate) fn comparable(values: Vec<Typed>, is_equality: bool) -> Result<Vec<Typed>> {
    let mut ty = common_type(&values, if is_equality { Leniency::ReadText } else { Leniency::Strict }, "A comparison")?;
    // A column that is compared with constants keeps its own type where they fit it exactly, so that it can prune.
    let mut varying = values.iter().filter(|value| value.value().is_none());
    if let (Some(column), None) = (varying.next(), varying.next()) {
        let is_exact = |ty: &Type| !ty.is_float() && (ty.is_number() || ty.infinity().is_some());
        let survives = |constant: &Typed| {
            let wide = constant.value()?.convert(&constant.ty, &ty).ok()?;
            Some(wide.convert(&ty, &column.ty).ok()?.convert(&column.ty, &ty).ok()? == wide)
        };
        let loses_nothing = column.ty.tick() >= ty.tick()
            && super::coercion::digits(&column.ty).map(|d| d.1) <= super::coercion::digits(&ty).map(|d| d.1);
        let constants = values.iter().filter(|value| value.value().is_some());
        if is_exact(&column.ty)
            && is_exact(&ty)
            && loses_nothing
            && constants.clone().all(|constant| survives(constant) == Some(true))
        {
            let narrow = column.ty.clone();
            let convert =
                |value: Typed| if value.value().is_some() { value.cast(&ty)?.cast(&narrow) } else { Ok(value) };
            return values.into_iter().map(convert).collect();
        }
    }
    if ty == Type::Null {
        ty = Type::INTEGER;
    }
    values.into_iter().map(|value| value.cast(&ty)?.key()).collect()
}

/// `LIKE` or `ILIKE`. In DuckDB a backslash escapes nothing unless it is named; in Arrow it always does.
pub(crate) fn like(text: Typed, pattern: Typed, escape: Option<Typed>, ignores_case: bool) -> Result<Typed> {
    let escape = escape.map(|escape| escape.evaluate_text("ESCAPE")).transpose()?.unwrap_or_default();
    if escape.len() > 1 {
        return invalid("ESCAPE takes one character");
    }
    let escape = escape.chars().next();
    if let Some(other) = [&text, &pattern].into_iter().find(|operand| !operand.passes_for(&Type::Varchar)) {
        return invalid(format!("LIKE takes text, not {}", other.ty));
    }
    let name = format!("like_pattern_{}", escape.unwrap_or('_'));
    let pattern = by_rows(&name, vec![pattern.cast(&Type::Varchar)?], Type::Varchar, Nulls::Propagate, move |values| {
        let (text, mut translated) = (values[0].to_text(&Type::Varchar), String::new());
        let mut letters = text.chars();
        while let Some(letter) = letters.next() {
            match letter {
                _ if Some(letter) == escape => {
                    translated.extend([
                        '\\',
                        letters.next().ok_or_else(|| Error::invalid("A LIKE pattern ends in its escape character"))?,
                    ]);
                }
                '\\' => translated.push_str("\\\\"),
                _ => translated.push(letter),
            }
        }
        Ok(Value::Text(translated))
    });
    // Arrow folds case, which joins letters that DuckDB's lowering keeps apart.
    let cased =
        |operand: Typed| if ignores_case { crate::functions::call("lower", vec![operand]) } else { Ok(operand) };
    let (text, pattern) = (cased(text.cast(&Type::Varchar)?)?, cased(pattern)?);
    Ok(Typed::boolean(Expr::Like(Like::new(false, text.expr.into(), pattern.expr.into(), None, false))))
}
