//! The select list, with `*` and `COLUMNS(…)` spread out.

use datafusion::sql::sqlparser::ast::Spanned;
use lakeglass_core::{Type, Value};

use super::Binder;
use super::scope::{Named, Reach};
use crate::error::{Result, invalid, unsupported};
use crate::functions::{patterns, structs};
use crate::syntax::ast::{
    self, ExcludeSelectItem, Expr, FunctionArgExpr, RenameSelectItem, SelectItem, SelectItemQualifiedWildcardKind,
};
use crate::syntax::names;
use crate::typed::Typed;

impl Binder<'_> {
    pub(super) fn select_list(&mut self, select: &ast::Select) -> Result<Vec<Named>> {
        let mut items = Vec::new();
        for item in &select.projection {
            let bound = match item {
                SelectItem::Wildcard(options) => self.star(&[], options),
                SelectItem::QualifiedWildcard(SelectItemQualifiedWildcardKind::ObjectName(name), options) => {
                    self.star(&names::parts(name), options)
                }
                SelectItem::UnnamedExpr(expr) => self.item(expr, None),
                SelectItem::ExprWithAlias { expr, alias } => self.item(expr, Some(&alias.value)),
                _ => unsupported(item),
            };
            items.extend(bound.map_err(|error| error.at(item.span()))?);
        }
        if items.is_empty() { invalid("SELECT has no columns") } else { Ok(items) }
    }

    fn item(&mut self, expr: &Expr, alias: Option<&String>) -> Result<Vec<Named>> {
        // `unnest` of a struct gives a column for each field.
        if let Some([operand]) = super::calls::operands_of(expr, "unnest").as_deref()
            && let value @ Typed { ty: Type::Struct(_), .. } = self.expression(operand)?
        {
            return fields_of(value);
        }
        let (items, matches) = self.for_each_column(|binder| binder.named_expression(expr))?;
        let renamed = |(at, item): (usize, Named)| Named {
            name: alias.or(matches.get(at).map(|column| &column.name)).cloned().unwrap_or(item.name),
            ..item
        };
        let items: Vec<Named> = items.into_iter().enumerate().map(renamed).collect();
        match (&items[..], alias) {
            (_, Some(_)) if !matches.is_empty() => unsupported("an alias on COLUMNS(…)"),
            ([item], Some(_)) => {
                let item = Named { value: Typed { is_literal: false, ..item.value.clone() }, ..item.clone() };
                self.frame().aliases.push(item.clone());
                Ok(vec![item])
            }
            _ => Ok(items),
        }
    }

    /// Binds something once for each column that a `COLUMNS(…)` in it matches, or just once. Also gives the matches.
    pub(super) fn for_each_column<T>(
        &mut self,
        mut bind: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<(Vec<T>, Vec<Named>)> {
        let (mut bound, mut matches) = (Vec::new(), Vec::new());
        loop {
            self.frame().repetition = Some((bound.len(), matches));
            bound.push(bind(self)?);
            matches = self.frame().repetition.take().unwrap_or_default().1;
            if bound.len() >= matches.len() {
                return Ok((bound, matches));
            }
        }
    }

    /// An expression under the name that it has with no alias.
    fn named_expression(&mut self, expr: &Expr) -> Result<Named> {
        match expr {
            Expr::Nested(inner) => self.deeper(|binder| binder.named_expression(inner)),
            Expr::Identifier(name) => self.column(std::slice::from_ref(name)),
            Expr::CompoundIdentifier(parts) => self.column(parts),
            _ => self.expression(expr).map(|value| Named::new(names::print(expr), value)),
        }
    }

    fn star(&mut self, qualifier: &[String], options: &ast::WildcardAdditionalOptions) -> Result<Vec<Named>> {
        let is_covered = |column: &&Named| match qualifier {
            [] => column.reach == Reach::Everywhere,
            _ => column.reach != Reach::ByName && column.is_in(qualifier),
        };
        let mut columns: Vec<Named> = self.frame().columns.iter().filter(is_covered).cloned().collect();
        if columns.is_empty() {
            columns = if qualifier.is_empty() {
                invalid("* needs a FROM clause")
            } else {
                fields_of(self.resolve(qualifier)?.value)
            }?;
        }
        let missing = |name: &str| invalid(format!("There is no column {name} in *"));
        let excluded = match &options.opt_exclude {
            Some(ExcludeSelectItem::Single(name)) => std::slice::from_ref(name),
            Some(ExcludeSelectItem::Multiple(names)) => names,
            None => &[],
        };
        for mut qualifier in excluded.iter().map(names::parts) {
            let name = qualifier.pop().unwrap_or_default();
            if columns
                .extract_if(.., |column| column.is(&name) && (qualifier.is_empty() || column.is_in(&qualifier)))
                .count()
                == 0
            {
                return missing(&name);
            }
        }
        for replacement in options.opt_replace.iter().flat_map(|replace| &replace.items) {
            let (name, value) = (&replacement.column_name.value, self.expression(&replacement.expr)?);
            let mut matching = columns.iter_mut().filter(|column| column.is(name));
            match (matching.next(), matching.next()) {
                (Some(column), None) => *column = Named::new(name, value),
                (None, _) => return missing(name),
                _ => return invalid(format!("REPLACE of {name} is ambiguous")),
            }
        }
        let renames = match &options.opt_rename {
            Some(RenameSelectItem::Single(rename)) => std::slice::from_ref(rename),
            Some(RenameSelectItem::Multiple(renames)) => renames,
            None => &[],
        };
        for column in &mut columns {
            column.name = renames
                .iter()
                .find(|rename| column.is(&rename.ident.value))
                .map_or(&column.name, |rename| &rename.alias.value)
                .clone();
        }
        Ok(columns)
    }

    /// The column that `COLUMNS(…)` stands for in this repetition of its expression.
    pub(super) fn one_of_columns(&mut self, selector: &FunctionArgExpr) -> Result<Typed> {
        let Some((at, before)) = self.frame().repetition.take() else {
            return unsupported("COLUMNS(…) outside SELECT, WHERE and ORDER BY");
        };
        let matches = match selector {
            FunctionArgExpr::Wildcard => self.star(&[], &Default::default())?,
            FunctionArgExpr::WildcardWithOptions(options) => self.star(&[], options)?,
            FunctionArgExpr::QualifiedWildcard(name) => self.star(&names::parts(name), &Default::default())?,
            FunctionArgExpr::Expr(expr) => {
                let (wanted, mut all) =
                    (self.expression(expr)?.evaluate("What COLUMNS selects by")?, self.star(&[], &Default::default())?);
                match wanted {
                    Value::Text(pattern) => {
                        let pattern = patterns::compile(&pattern, "")?;
                        all.retain(|column| pattern.is_match(&column.name));
                    }
                    Value::List(names) => {
                        all.retain(|column| names.iter().any(|name| column.is(&name.to_text(&Type::Varchar))));
                        all.truncate(if all.len() == names.len() { all.len() } else { 0 });
                    }
                    _ => all.clear(),
                }
                all
            }
        };
        let is_consistent =
            before.is_empty() || before.iter().map(|column| &column.name).eq(matches.iter().map(|column| &column.name));
        let value = matches.get(at).filter(|_| is_consistent).map(|column| column.value.clone());
        self.frame().repetition = Some((at, matches));
        value.map_or_else(|| invalid("COLUMNS matches no column, or not the same ones each time"), Ok)
    }
}

fn fields_of(value: Typed) -> Result<Vec<Named>> {
    let Type::Struct(fields) = &value.ty else { return invalid(format!("A {} has no fields to spread", value.ty)) };
    fields.iter().map(|field| Ok(Named::new(&field.name, structs::field(value.clone(), &field.name)?))).collect()
}
