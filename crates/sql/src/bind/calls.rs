//! Calls of functions, aggregates and the lake's macros.

use lakeglass_core::catalog::Macro;
use lakeglass_core::{Type, Value};

use super::Binder;
use super::scope::Named;
use super::select::{Holds, bare};
use crate::error::{Result, invalid, unsupported};
use crate::functions::aggregates::{self, Modifiers};
use crate::functions::{self, lists, structs, windows};
use crate::syntax::ast::{
    self, BinaryOperator, Expr, FunctionArg, FunctionArgExpr, FunctionArgumentClause, FunctionArguments,
};
use crate::syntax::{self, names};
use crate::typed::Typed;

#[derive(Default)]
pub(crate) struct Arguments {
    pub positional: Vec<Typed>,
    pub(super) named: Vec<Named>,
}

impl Arguments {
    /// Takes the argument of this name.
    pub fn option(&mut self, name: &str) -> Option<Typed> {
        self.named.extract_if(.., |option| option.is(name)).next().map(|option| option.value)
    }

    pub fn into_positional(self, function: &str) -> Result<Vec<Typed>> {
        match self.named.first() {
            Some(named) => unsupported(format_args!("the argument {} of {function}", named.name)),
            None => Ok(self.positional),
        }
    }
}

/// An argument's name, if it has one, and its value. Where no column can be meant, `name = value` has one too.
pub(super) fn option_of(argument: &FunctionArg) -> Result<(Option<&ast::Ident>, &Expr)> {
    Ok(match argument {
        FunctionArg::Named { name, arg: FunctionArgExpr::Expr(value), .. } => (Some(name), value),
        FunctionArg::Unnamed(FunctionArgExpr::Expr(value)) => match value {
            Expr::BinaryOp { left, op: BinaryOperator::Eq, right } if let Expr::Identifier(name) = &**left => {
                (Some(name), right)
            }
            _ => (None, value),
        },
        _ => return unsupported(format_args!("the argument {argument} here")),
    })
}

/// The arguments of `expr`, if it is a plain call of `name`.
pub(super) fn operands_of<'e>(expr: &'e Expr, name: &str) -> Option<Vec<&'e Expr>> {
    let Expr::Function(ast::Function { name: called, args: FunctionArguments::List(list), .. }) = expr else {
        return None;
    };
    let operand = |argument: &'e FunctionArg| {
        if let FunctionArg::Unnamed(FunctionArgExpr::Expr(expr)) = argument { Some(expr) } else { None }
    };
    names::parts(called).join(".").eq_ignore_ascii_case(name).then(|| list.args.iter().map(operand).collect())?
}

impl<'a> Binder<'a> {
    /// `receiver` is the `a` of `a.f(b)`.
    pub(super) fn call(&mut self, function: &ast::Function, receiver: Option<Typed>) -> Result<Typed> {
        let parts = names::parts(&function.name);
        let name = parts[parts.len() - 1].to_lowercase();
        let list = match &function.args {
            FunctionArguments::List(list) => list,
            FunctionArguments::Subquery(query) => return self.list_subquery(query),
            FunctionArguments::None => return Ok(self.column(&[ast::Ident::new(&parts[0])])?.value),
        };
        let has_modifiers = function.filter.is_some() || list.duplicate_treatment.is_some() || !list.clauses.is_empty();
        if function.over.is_some() || has_modifiers || !function.within_group.is_empty() || aggregates::exists(&name) {
            return self.aggregate_call(&name, function, list, receiver);
        }
        let given = match (name.as_str(), &list.args[..]) {
            ("columns", [FunctionArg::Unnamed(selector)]) => return self.one_of_columns(selector),
            (_, [before @ .., FunctionArg::Unnamed(FunctionArgExpr::Expr(last))])
                if lists::takes_lambda(&name)
                    && let Expr::BinaryOp { left, op: BinaryOperator::Arrow, right } = bare(last) =>
            {
                let list = receiver.into_iter().chain(self.arguments(before)?.into_positional(&name)?).collect();
                return self.lambda_call(&name, list, left, right);
            }
            (_, given) => given,
        };
        let mut arguments = self.arguments(given)?;
        if let Some((definition, parameters)) =
            self.macro_call(&parts, &arguments, false)?.filter(|_| receiver.is_none())
        {
            self.spend(definition.sql.len())?;
            let body = syntax::parse_expression(&definition.sql).and_then(|body| {
                self.with_parameters(parameters, |binder| binder.stored(|binder| binder.expression(&body)))
            });
            return body.map_err(|error| error.within(format_args!("macro {name}")));
        }
        // DuckDB prints some of its own functions as `main.f`. Any other prefix is a column to call it on.
        let qualifier = &parts[..parts.len() - 1];
        let is_builtin = qualifier.is_empty() || qualifier[qualifier.len() - 1].eq_ignore_ascii_case("main");
        arguments.positional.splice(..0, if is_builtin { receiver } else { Some(self.resolve(qualifier)?.value) });
        if name == "struct_pack" && arguments.positional.is_empty() {
            return structs::pack(arguments.named.into_iter().map(|field| (field.name, field.value)).collect());
        }
        if let ("struct_update", [whole]) = (name.as_str(), &arguments.positional[..]) {
            return structs::updated(
                whole,
                arguments.named.into_iter().map(|field| (field.name, field.value)).collect(),
            );
        }
        let arguments = arguments.into_positional(&name)?;
        if let Some(value) = self.bare_function(&name)?.filter(|_| arguments.is_empty()) {
            return Ok(value);
        }
        let value = functions::call(&name, arguments)?;
        self.volatile_calls += usize::from(value.expr.is_volatile());
        Ok(value)
    }

    /// What depends on the statement and not on any argument.
    pub(super) fn bare_function(&mut self, name: &str) -> Result<Option<Typed>> {
        let now = || Typed::constant(Value::integer(self.now), Type::TIMESTAMP_TZ);
        Ok(Some(match name.to_lowercase().as_str() {
            "now" | "current_timestamp" | "get_current_timestamp" | "transaction_timestamp" => now()?,
            "current_date" | "today" => now()?.cast(&Type::Date)?,
            "localtimestamp" | "current_localtimestamp" => now()?.cast(&Type::TIMESTAMP)?,
            "current_time" => now()?.cast(&Type::TimeTz)?,
            "localtime" => now()?.cast(&Type::TIME)?,
            "current_database" | "current_catalog" => Typed::text(&self.context().name),
            "current_schema" => Typed::text(&self.env.schema),
            _ => return Ok(None),
        }))
    }

    /// The arguments of a procedure, which can refer to no row.
    pub fn constant_arguments(&mut self, given: &[FunctionArg]) -> Result<Arguments> {
        let mut arguments = Arguments::default();
        for argument in given {
            let (name, value) = option_of(argument)?;
            let value = self.over(&[], |binder| binder.expression(value))?;
            match name {
                Some(name) => arguments.named.push(Named::new(&name.value, value)),
                None => arguments.positional.push(value),
            }
        }
        Ok(arguments)
    }

    pub(super) fn arguments(&mut self, given: &[FunctionArg]) -> Result<Arguments> {
        let mut arguments = Arguments::default();
        for argument in given {
            match argument {
                FunctionArg::Unnamed(FunctionArgExpr::Expr(expr)) => arguments.positional.push(self.expression(expr)?),
                FunctionArg::Named { name, arg: FunctionArgExpr::Expr(expr), .. } => {
                    arguments.named.push(Named::new(&name.value, self.expression(expr)?))
                }
                _ => return unsupported(format_args!("the argument {argument} here")),
            }
        }
        Ok(arguments)
    }

    fn lambda_call(&mut self, name: &str, list: Vec<Typed>, parameters: &Expr, body: &Expr) -> Result<Typed> {
        let parameter = match parameters {
            Expr::Tuple(names) if names.len() == 1 => &names[0],
            Expr::Nested(name) => name,
            name => name,
        };
        let (Expr::Identifier(parameter), Ok([list])) = (parameter, <[Typed; 1]>::try_from(list)) else {
            return unsupported(format_args!("{name} with other than a list and a lambda of one parameter"));
        };
        let variable = self.fresh_name(&parameter.value);
        lists::with_lambda(name, list, &variable, |item| {
            self.with_parameters(vec![Named::new(&parameter.value, item)], |binder| binder.expression(body))
        })
    }

    fn aggregate_call(
        &mut self,
        name: &str,
        function: &ast::Function,
        list: &ast::FunctionArgumentList,
        receiver: Option<Typed>,
    ) -> Result<Typed> {
        // Inside an aggregate, a name means a column again.
        let grouped = self.frame().grouped.take();
        let bound = self.aggregate_or_window(name, function, list, receiver);
        self.frame().grouped = grouped;
        bound
    }

    fn aggregate_or_window(
        &mut self,
        name: &str,
        function: &ast::Function,
        list: &ast::FunctionArgumentList,
        receiver: Option<Typed>,
    ) -> Result<Typed> {
        let given = if matches!(list.args[..], [FunctionArg::Unnamed(FunctionArgExpr::Wildcard)]) && name == "count" {
            &[]
        } else {
            &list.args[..]
        };
        let mut arguments: Vec<Typed> =
            receiver.into_iter().chain(self.arguments(given)?.into_positional(name)?).collect();
        let mut modifiers = Modifiers {
            distinct: list.duplicate_treatment == Some(ast::DuplicateTreatment::Distinct),
            filter: function
                .filter
                .as_deref()
                .map(|filter| self.row_expression(filter, "FILTER")?.condition())
                .transpose()?,
            ignores_nulls: function.null_treatment == Some(ast::NullTreatment::IgnoreNulls),
            window: function.over.as_ref().map(|over| self.window(over)).transpose()?,
            order_by: Vec::new(),
        };
        for clause in &list.clauses {
            match clause {
                FunctionArgumentClause::OrderBy(terms) => modifiers.order_by = self.sorts(terms)?,
                FunctionArgumentClause::IgnoreOrRespectNulls(treatment) => {
                    modifiers.ignores_nulls = *treatment == ast::NullTreatment::IgnoreNulls
                }
                _ => return unsupported(clause),
            }
        }
        // A view stores WITHIN GROUP as an ORDER BY that stands in for the first argument.
        let within_group = match (name, arguments.len(), &list.clauses[..]) {
            ("quantile_cont" | "quantile_disc", 1, [FunctionArgumentClause::OrderBy(terms)])
            | ("mode", 0, [FunctionArgumentClause::OrderBy(terms)]) => terms,
            _ => &function.within_group,
        };
        let name = match (name, &within_group[..]) {
            (_, []) => name,
            ("percentile_cont" | "percentile_disc" | "quantile_cont" | "quantile_disc" | "mode", [term])
                if term.options.sort != Some(ast::OrderBySort::Desc) =>
            {
                arguments.insert(0, self.expression(&term.expr)?);
                &name.replace("percentile", "quantile")
            }
            _ => return unsupported("this use of WITHIN GROUP"),
        };
        let is_window = modifiers.window.is_some();
        if arguments
            .iter()
            .any(|argument| argument.expr.holds_window() || (!is_window && argument.expr.holds_aggregate()))
        {
            return invalid(format!(
                "{name} cannot hold another aggregate or window function; compute that in a subquery"
            ));
        }
        if arguments.iter().any(|argument| argument.expr.contains_outer())
            && !arguments.iter().any(|argument| argument.expr.any_column_refs())
        {
            return unsupported("an aggregate, in a subquery, of the outer query's columns alone");
        }
        self.depends_on_order |= modifiers.order_by.is_empty() && aggregates::depends_on_order(name);
        match windows::call(name, &arguments, &modifiers)? {
            Some(value) => Ok(value),
            None => aggregates::call(name, arguments, modifiers),
        }
    }

    /// The macro that a call means, if the lake has one of that name, and the values of its parameters.
    pub(super) fn macro_call(
        &mut self,
        parts: &[String],
        arguments: &Arguments,
        is_table: bool,
    ) -> Result<Option<(&'a Macro, Vec<Named>)>> {
        let (catalog, version) = (self.catalog(), self.snapshot(self.env.at)?.version);
        let forms = |name| {
            Some(
                catalog.macros(&name, version).into_iter().filter(|form| form.is_table == is_table).collect::<Vec<_>>(),
            )
        };
        let Some(forms) = self.candidates(parts).into_iter().filter_map(forms).find(|forms| !forms.is_empty()) else {
            return Ok(None);
        };
        let mut fitting = forms.into_iter().filter_map(|form| Some((form, parameters(form, arguments)?)));
        match (fitting.next(), fitting.next()) {
            (Some((form, _)), None) if !form.dialect.eq_ignore_ascii_case("duckdb") => {
                unsupported(format_args!("the SQL dialect '{}'", form.dialect))
            }
            (Some(found), None) => Ok(Some(found)),
            (Some(_), Some(_)) => {
                unsupported(format_args!("choosing among the forms of the macro {} by type", parts.join(".")))
            }
            (None, _) => invalid(format!("The macro {} does not take these arguments", parts.join("."))),
        }
    }
}

/// `None` if the arguments do not fit this form.
fn parameters(form: &Macro, arguments: &Arguments) -> Option<Vec<Named>> {
    let by_name = form.parameters.get(arguments.positional.len()..)?;
    if !arguments.named.iter().all(|named| by_name.iter().any(|parameter| named.is(&parameter.name))) {
        return None;
    }
    let value = |(at, parameter): (usize, &lakeglass_core::catalog::Parameter)| {
        let given = arguments
            .positional
            .get(at)
            .or_else(|| Some(&arguments.named.iter().find(|named| named.is(&parameter.name))?.value));
        let default = || Typed::text(&parameter.default).cast(&Type::from_catalog(&parameter.default_type_name)?).ok();
        let value = given.cloned().or_else(default)?;
        let value = match Type::from_catalog(&parameter.type_name) {
            Some(ty @ Type::Decimal { .. }) if matches!(value.ty, Type::Integer { .. } | Type::Decimal { .. }) => {
                value.cast(&ty).ok()?
            }
            Some(ty) => value.passes_for(&ty).then(|| value.cast(&ty).ok())??,
            None => value,
        };
        Some(Named::new(&parameter.name, value))
    };
    form.parameters.iter().enumerate().map(value).collect()
}
