//! The values that a statement gives a table's columns: each cast to its column's type, or else the default.

use datafusion::arrow::array::RecordBatch;
use datafusion::logical_expr::{Expr, LogicalPlan, SortExpr};
use lakeglass_core::catalog::{SortKey, Table, View};
use lakeglass_core::value::build_batch;
use lakeglass_core::{Column, Error, Type};

use super::query::Role;
use super::scope::{Named, Reach};
use super::select::Holds;
use super::{Binder, BoundQuery, Environment, Relation, one_row};
use crate::error::{Result, invalid};
use crate::sources::Listing;
use crate::syntax::ast::{self, SetExpr};
use crate::syntax::parse_expression;
use crate::syntax::statement::{Insert, Matching};
use crate::typed::{Leniency, Nulls, Typed, by_rows};

/// Rows with a table's columns.
pub(crate) enum BoundRows {
    /// Planning takes far longer than a small insert does.
    Given(RecordBatch),
    Query(BoundQuery),
}

/// Where each of a table's columns is among `names`, which are those of some values.
pub(super) fn places(table: &Table, matching: &Matching, names: &[String]) -> Result<Vec<Option<usize>>> {
    let columns: Vec<&Column> = match matching {
        Matching::Position => table.columns.iter().collect(),
        Matching::Name => names.iter().map(|name| table.column(name)).collect::<lakeglass_core::Result<_>>()?,
        Matching::Listed(paths) => paths
            .iter()
            .map(|path| table.column(&path.parts.join(".")).map_err(|error| path.blame(error)))
            .collect::<Result<_>>()?,
    };
    if columns.len() != names.len() {
        let error = Error::invalid(format!(
            "{} values were given for {} columns of {}",
            names.len(),
            columns.len(),
            table.name
        ));
        return Err(error.hint("List the columns after the table's name, or write BY NAME.").into());
    }
    let place = |column: &Column| {
        let mut found = (0..columns.len()).filter(|at| columns[*at].id == column.id);
        match (found.next(), found.next()) {
            (place, None) => Ok(place),
            _ => invalid(format!("The column {} is given two values", column.name)),
        }
    };
    table.columns.iter().map(place).collect()
}

fn has_subquery(expr: &Expr) -> bool {
    expr.holds(|expr| {
        matches!(expr, Expr::ScalarSubquery(_) | Expr::Exists(_) | Expr::InSubquery(_) | Expr::SetComparison(_))
    })
}

impl Binder<'_> {
    pub(super) fn begin_writing(&mut self, with: Option<&ast::With>) {
        self.is_writing = true;
        for cte in with.iter().flat_map(|with| &with.cte_tables) {
            self.define(cte.alias.clone(), cte.query.clone(), with.is_some_and(|with| with.recursive));
        }
    }

    pub(super) fn cast(&self, value: Typed, ty: &Type, is_try: bool) -> Result<Typed> {
        if !self.is_writing || !ty.holds(&|ty| *ty == Type::TimeTz) || !value.ty.holds(&|ty| *ty == Type::Varchar) {
            return value.cast_or_null(ty, is_try);
        }
        let (zoned, ty) = (value.clone().cast_or_null(ty, is_try)?, ty.clone());
        let local = value.cast_or_null(&ty.without_offsets(), is_try)?;
        Ok(by_rows("in_utc", vec![zoned, local], ty.clone(), Nulls::Propagate, move |times| {
            match times[0] == times[1] {
                true => Ok(times[0].clone()),
                false => Err(Error::invalid("A lake's files cannot hold the offset of a TIME WITH TIME ZONE")
                    .hint(format!("Give it in UTC, as {}, or use a TIMESTAMPTZ or a VARCHAR.", times[0].to_text(&ty)))),
            }
        }))
    }

    /// With no value, the column's default.
    pub(super) fn assigned(&mut self, value: Option<Typed>, column: &Column) -> Result<Typed> {
        let value = match (value, &column.default) {
            (Some(value), _) => value,
            (None, Some(sql)) => parse_expression(sql)
                .and_then(|default| self.default(&default, &column.ty))
                .map_err(|error| error.within(format_args!("default of {}", column.name)))?,
            (None, None) => Typed::null(),
        };
        self.cast(value, &column.ty, false)
    }

    /// `None` for the word DEFAULT.
    pub(super) fn given(&mut self, expr: &ast::Expr) -> Result<Option<Typed>> {
        match expr {
            ast::Expr::Identifier(word) if word.quote_style.is_none() && word.value.eq_ignore_ascii_case("default") => {
                Ok(None)
            }
            _ => self.row_expression(expr, "A column's new value").map(Some),
        }
    }

    /// A default sees no names of the statement that it is used in.
    pub fn default(&mut self, expr: &ast::Expr, ty: &Type) -> Result<Typed> {
        self.is_writing = true;
        let env = Environment { ctes: Vec::new(), frames: Vec::new(), ..self.env.clone() };
        let value = self.within(env, |binder| binder.over(&[], |binder| binder.row_expression(expr, "A default")))?;
        if has_subquery(&value.expr) {
            invalid("A default cannot hold a subquery")
        } else {
            self.cast(value, ty, false)
        }
    }

    pub fn insert(&mut self, table: &Table, insert: &Insert) -> Result<BoundRows> {
        self.begin_writing(insert.with.as_ref());
        let rows = match insert.source.as_deref() {
            None => return self.given_rows(table, &Matching::Listed(Vec::new()), vec![&[]]),
            Some(ast::Query { with: None, order_by: None, limit_clause: None, fetch: None, body, .. })
                if let SetExpr::Values(values) = &**body =>
            {
                return self.given_rows(
                    table,
                    &insert.matching,
                    values.rows.iter().map(|row| &row.content[..]).collect(),
                );
            }
            Some(query) => self.query(query, Role::Result)?,
        };
        self.rows_for(table, &insert.matching, rows).map(BoundRows::Query)
    }

    pub(super) fn rows_for(&mut self, table: &Table, matching: &Matching, rows: Relation) -> Result<BoundQuery> {
        let names: Vec<_> = rows.columns.iter().map(|column| column.name.clone()).collect();
        let mut values = Vec::new();
        for (column, place) in table.columns.iter().zip(places(table, matching, &names)?) {
            values.push((column.name.clone(), self.assigned(place.map(|at| rows.columns[at].value.clone()), column)?));
        }
        self.output(rows.plan, values)
    }

    /// Unlike those of a query, each of these cells is cast by itself, and not first to a type that suits them all.
    fn given_rows(&mut self, table: &Table, matching: &Matching, rows: Vec<&[ast::Expr]>) -> Result<BoundRows> {
        let width = rows.first().map_or(0, |row| row.len());
        let places = places(table, matching, &(0..width).map(|at| format!("col{at}")).collect::<Vec<_>>())?;
        let (mut bound, steps) = (Vec::new(), self.steps);
        for row in rows {
            if row.len() != width {
                return invalid("Each row of VALUES needs as many values");
            }
            let cells = table.columns.iter().zip(&places).map(|(column, place)| {
                let given = place.map(|at| self.over(&[], |binder| binder.given(&row[at]))).transpose()?;
                self.assigned(given.flatten(), column)
            });
            let cells = cells.collect::<Result<Vec<_>>>()?;
            // A constant takes no more room than its text did.
            if bound.is_empty() || cells.iter().all(|cell| cell.expr.as_literal().is_some()) {
                self.steps = steps;
            }
            bound.push(cells);
        }
        if bound.iter().flatten().any(|cell| has_subquery(&cell.expr)) {
            let side = |row: Vec<Typed>| {
                Ok(Relation { plan: one_row()?, columns: row.into_iter().map(|cell| Named::new("", cell)).collect() })
            };
            let mut sides = bound.into_iter().map(side).collect::<Result<Vec<_>>>()?;
            let all = if sides.len() == 1 { sides.remove(0) } else { self.union(sides, Leniency::Strict)? };
            self.depends_on_order = true;
            return self
                .output(all.plan, all.columns.into_iter().map(|cell| (cell.name, cell.value)).collect())
                .map(BoundRows::Query);
        }
        let evaluated = |(at, row): (usize, Vec<Typed>)| {
            let cells = row.iter().zip(&table.columns).map(|(cell, column)| {
                let place = |error: crate::SqlError| {
                    error.error.context(format_args!("Row {}, column {}", at + 1, column.name)).into()
                };
                cell.evaluate("VALUES").map_err(place)
            });
            cells.collect::<Result<Vec<_>>>()
        };
        let rows = bound.into_iter().enumerate().map(evaluated).collect::<Result<Vec<_>>>()?;
        Ok(BoundRows::Given(build_batch(&table.columns, &rows)?))
    }

    /// The query of CREATE TABLE AS, in types that a lake has. `names` are for its first columns.
    pub fn new_table(&mut self, query: &ast::Query, names: &[String]) -> Result<BoundQuery> {
        use datafusion::arrow::datatypes::TimeUnit::{Millisecond, Second};
        self.begin_writing(None);
        let Relation { plan, columns } = self.query(query, Role::Result)?;
        if names.len() > columns.len() {
            return invalid("The table has more column names than the query has columns");
        }
        let stored = |leaf: &Type| match leaf {
            Type::Null => Type::INTEGER,
            Type::Time(Second | Millisecond) => Type::TIME,
            Type::TimestampTz(Second | Millisecond) => Type::TIMESTAMP_TZ,
            leaf => leaf.clone(),
        };
        let names = names.iter().chain(columns.iter().skip(names.len()).map(|column| &column.name));
        let names = lakeglass_core::distinct_names(names.map(String::as_str));
        let values = columns.into_iter().map(|column| column.value.clone().cast(&column.value.ty.with_leaves(&stored)));
        self.output(plan, names.into_iter().zip(values.collect::<Result<Vec<_>>>()?).collect())
    }

    /// Fails if a view, as it is to be stored, could not be read in its lake and its schema.
    pub fn check_view(&mut self, lake: usize, name: &lakeglass_core::catalog::Name, view: &View) -> Result<()> {
        self.in_lake(lake, |binder| binder.view(name, view, binder.env.at).map(drop))
    }

    /// What rows of these columns are sorted by, and a plan with their schema.
    pub fn sort_order(&mut self, columns: &[Column], keys: &[SortKey]) -> Result<(LogicalPlan, Vec<SortExpr>)> {
        let mut rows = self.source("sorted", Listing::Given { columns: columns.to_vec(), rows: Vec::new() })?;
        rows.columns.retain(|column| column.reach == Reach::Everywhere);
        let mut sorts = Vec::new();
        for key in keys {
            let value =
                self.over(&rows.columns, |binder| binder.row_expression(&parse_expression(&key.sql)?, "A sort key"))?;
            if has_subquery(&value.expr) {
                return invalid("A sort key cannot hold a subquery");
            }
            sorts.extend(value.sort_keys(!key.descending, key.nulls_first)?);
        }
        Ok((rows.plan, sorts))
    }
}
