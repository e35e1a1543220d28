//! What DuckDB calls a column that has no alias: its expression, printed in DuckDB's own way.

use lakeglass_core::Type;

use super::ast::{self, BinaryOperator, Expr, FunctionArg, FunctionArgExpr, FunctionArguments, UnaryOperator, Value};
use super::types;

/// The words that DuckDB puts in quotes and that are also common names of columns or functions.
const KEYWORDS: &str = "action at class comment content current data date day days default desc domain end event \
    first format from group hour hours if index key label language last left level location map \
    method minute minutes mode month months name names nullif order owner position quarter range \
    repeat replace right role second seconds substring text time timestamp trim type user value \
    version week year";

pub(crate) fn parts(name: &ast::ObjectName) -> Vec<String> {
    name.0.iter().map(|part| part.as_ident().map_or_else(|| part.to_string(), |ident| ident.value.clone())).collect()
}

fn identifier(name: &str) -> String {
    let lower = name.to_lowercase();
    if lower != "date" && KEYWORDS.split(' ').any(|word| word == lower) {
        format!("\"{name}\"")
    } else {
        lakeglass_core::value::quote_name(name)
    }
}

fn list<'a>(exprs: impl IntoIterator<Item = &'a Expr>) -> String {
    exprs.into_iter().map(print).collect::<Vec<_>>().join(", ")
}

/// Only the types that are words of SQL's grammar go without quotes.
fn type_name(data_type: &ast::DataType) -> String {
    let Ok(ty) = types::resolve(data_type) else { return data_type.to_string() };
    let name = ty.to_string();
    let is_keyword =
        "INTEGER BIGINT SMALLINT FLOAT VARCHAR BOOLEAN TIME TIMESTAMP INTERVAL".split(' ').any(|word| word == name);
    match ty {
        Type::Decimal { .. } => name.replace(',', ", "),
        Type::Json => "\"json\"".into(),
        _ if is_keyword || ty.is_nested() => name,
        _ => format!("\"{name}\""),
    }
}

pub(crate) fn print(expr: &Expr) -> String {
    let negate = |negated: bool, text: String| if negated { format!("(NOT {text})") } else { text };
    let not = |negated: &bool, word: &'static str| if *negated { word } else { "" };

    match expr {
        Expr::Identifier(name) => identifier(&name.value),
        Expr::CompoundIdentifier(names) => {
            names.iter().map(|name| identifier(&name.value)).collect::<Vec<_>>().join(".")
        }
        Expr::Nested(inner) => print(inner),
        Expr::Value(value) => match value.value {
            Value::Boolean(value) => format!("CAST('{}' AS BOOLEAN)", if value { 't' } else { 'f' }),
            Value::Number(ref digits, _) if digits.contains(['e', 'E']) => digits
                .parse()
                .map_or(digits.clone(), |number| lakeglass_core::Value::Float(number).to_text(&Type::Float64)),
            _ => value.to_string(),
        },
        Expr::TypedString(typed) => format!("CAST({} AS {})", typed.value, type_name(&typed.data_type)),
        Expr::Interval(ast::Interval { value, leading_field: None, .. }) => {
            format!("CAST({} AS INTERVAL)", print(value))
        }
        Expr::Interval(ast::Interval { value, leading_field: Some(unit), .. }) => {
            let (unit, amount) = (unit.to_string().to_lowercase(), format!("CAST({} AS DOUBLE)", print(value)));
            match unit.trim_end_matches('s') {
                unit @ ("second" | "millisecond") => format!("to_{unit}s({amount})"),
                unit @ ("hour" | "minute" | "microsecond") => format!("to_{unit}s(CAST(trunc({amount}) AS BIGINT))"),
                unit => format!("to_{unit}s(CAST(trunc({amount}) AS INTEGER))"),
            }
        }
        Expr::Cast { kind, expr, data_type, .. } => {
            format!(
                "{}CAST({} AS {})",
                not(&(*kind == ast::CastKind::TryCast), "TRY_"),
                print(expr),
                type_name(data_type)
            )
        }
        Expr::UnaryOp { op: UnaryOperator::Not, expr } => negate(true, print(expr)),
        Expr::UnaryOp { op, expr } if matches!(**expr, Expr::Value(_)) => format!("{op}{}", print(expr)),
        Expr::UnaryOp { op, expr } => format!("{op}({})", print(expr)),
        Expr::BinaryOp { left, op: BinaryOperator::NotEq, right } => format!("({} != {})", print(left), print(right)),
        Expr::BinaryOp { left, op, right } => format!("({} {op} {})", print(left), print(right)),
        Expr::IsNull(expr) => format!("({} IS NULL)", print(expr)),
        Expr::IsNotNull(expr) => format!("({} IS NOT NULL)", print(expr)),
        Expr::InList { expr, list: items, negated } => {
            format!("({} {}IN ({}))", print(expr), not(negated, "NOT "), list(items))
        }
        Expr::Between { expr, negated, low, high } => {
            negate(*negated, format!("({} BETWEEN {} AND {})", print(expr), print(low), print(high)))
        }
        Expr::Like { negated, expr, pattern, .. } => {
            format!("({} {}~~ {})", print(expr), not(negated, "!"), print(pattern))
        }
        Expr::ILike { negated, expr, pattern, .. } => {
            format!("({} {}~~* {})", print(expr), not(negated, "!"), print(pattern))
        }
        Expr::Case { operand, conditions, else_result, .. } => {
            let branch = |when: &ast::CaseWhen| {
                let condition = operand.as_ref().map_or_else(
                    || print(&when.condition),
                    |it| format!("({} = {})", print(it), print(&when.condition)),
                );
                format!(" WHEN ({condition}) THEN ({})", print(&when.result))
            };
            let otherwise = else_result.as_deref().map_or_else(|| "NULL".into(), print);
            format!("CASE {} ELSE {otherwise} END", conditions.iter().map(branch).collect::<String>())
        }
        Expr::Extract { field, expr, .. } => {
            format!("main.date_part('{}', {})", field.to_string().trim_matches('\'').to_lowercase(), print(expr))
        }
        Expr::Floor { expr, .. } => format!("floor({})", print(expr)),
        Expr::Ceil { expr, .. } => format!("ceil({})", print(expr)),
        Expr::Array(array) => format!("main.list_value({})", list(&array.elem)),
        Expr::Dictionary(fields) => {
            let fields =
                fields.iter().map(|field| format!("{} := {}", identifier(&field.key.value), print(&field.value)));
            format!("main.struct_pack({})", fields.collect::<Vec<_>>().join(", "))
        }
        Expr::Function(function) => call(function),
        Expr::Subquery(query) => format!("({query})"),
        _ => expr.to_string(),
    }
}

fn call(function: &ast::Function) -> String {
    let name = parts(&function.name).join(".").to_lowercase();
    let FunctionArguments::List(arguments) = &function.args else { return name };
    let argument = |argument: &FunctionArg| match argument {
        FunctionArg::Unnamed(FunctionArgExpr::Expr(expr)) => Some(print(expr)),
        FunctionArg::Unnamed(FunctionArgExpr::Wildcard) => None,
        other => Some(other.to_string()),
    };
    let printed: Vec<String> = arguments.args.iter().filter_map(argument).collect();
    if let ("if", [condition, then, otherwise]) = (name.as_str(), &printed[..]) {
        return format!("CASE  WHEN ({condition}) THEN ({then}) ELSE {otherwise} END");
    }
    let name = match name.as_str() {
        "count" if printed.is_empty() && function.over.is_none() => "count_star".into(),
        "coalesce" | "ifnull" => "COALESCE".into(),
        _ if function.over.is_some() || name.contains('.') => name,
        _ => identifier(&name),
    };
    let distinct = arguments.duplicate_treatment.map(|treatment| format!("{treatment} ")).unwrap_or_default();
    let clauses: String = arguments.clauses.iter().map(|clause| format!(" {clause}")).collect();
    let filter =
        function.filter.as_deref().map(|filter| format!(" FILTER (WHERE {})", print(filter))).unwrap_or_default();
    let over = function.over.as_ref().map(|window| format!(" OVER {window}")).unwrap_or_default();
    format!("{name}({distinct}{}{clauses}){filter}{over}", printed.join(", "))
}
