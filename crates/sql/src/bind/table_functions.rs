//! Functions in FROM: DuckLake's, `range` and `unnest`, table macros, and what DESCRIBE, SUMMARIZE and SHOW stand for.

use datafusion::logical_expr::Operator;
use lakeglass_core::catalog::Name;
use lakeglass_core::scan::{ROW_ID, Rows, SNAPSHOT_ID};
use lakeglass_core::{At, Error, Type, Value};

use super::calls::Arguments;
use super::query::Role;
use super::scope::{Frame, Named};
use super::tables::alias;
use super::{Binder, Environment, Keep, Relation, one_row};
use crate::changes::procedures;
use crate::error::{Result, invalid, unsupported};
use crate::functions::{self, aggregates, windows};
use crate::sources::{LakeTable, Listing, Series};
use crate::syntax::ast::{self, FunctionArg, FunctionArgExpr};
use crate::syntax::{self, DESCRIBE, SHOW_TABLES, SUMMARIZE};
use crate::typed::{Typed, as_column};

const LAKE_FUNCTIONS: [&str; 9] = [
    "snapshots",
    "last_committed_snapshot",
    "current_snapshot",
    "table_info",
    "options",
    "list_files",
    "table_changes",
    "table_insertions",
    "table_deletions",
];

impl Binder<'_> {
    pub(super) fn table_function(&mut self, parts: &[String], arguments: &[FunctionArg]) -> Result<Relation> {
        let name = parts[parts.len() - 1].to_lowercase();
        if let (DESCRIBE | SUMMARIZE, [FunctionArg::Unnamed(FunctionArgExpr::Expr(subject))]) =
            (name.as_str(), arguments)
            && let ast::Expr::Subquery(query) = super::select::bare(subject)
        {
            return if name == DESCRIBE { self.describe(query) } else { self.summarize(query) };
        }
        if procedures::exists(&name) {
            let Some((columns, rows)) = self.scope.called.clone() else {
                return invalid(format!("{name} changes the lake, so it must be all that a statement reads from"));
            };
            return self.source(&name, Listing::Given { columns, rows });
        }
        if let Some(format) = super::files::format_read_by(&name) {
            return self.read_function(&name, format, arguments);
        }
        let mut arguments = self.over(&[], |binder| binder.arguments(arguments))?;
        if let Some((definition, parameters)) = self.macro_call(parts, &arguments, true)? {
            let env = Environment {
                ctes: Vec::new(),
                frames: vec![Frame { parameters, ..Frame::default() }],
                ..self.env.clone()
            };
            let rows = syntax::parse_query(&definition.sql)
                .and_then(|query| self.within(env, |binder| binder.stored(|binder| binder.query(&query, Role::Table))));
            return self
                .aliased(rows.map_err(|error| error.within(format_args!("macro {name}")))?, Some(&alias(&name, &[])));
        }
        // `lake.snapshots()` is `ducklake_snapshots('lake')`, and there a table is one of the current schema.
        match name.strip_prefix("ducklake_") {
            Some(function) if LAKE_FUNCTIONS.contains(&function) => {
                let lake = self.scope.named_by(&name, &mut arguments)?;
                return self.in_lake(lake, |binder| binder.lake_function(function, arguments));
            }
            None if LAKE_FUNCTIONS.contains(&name.as_str()) && name != "list_files" => {
                return self.in_lake(self.scope.split(parts, self.env.lake).0, |binder| {
                    if name.starts_with("table_") && name != "table_info" {
                        arguments.positional.insert(0, Typed::text(&binder.env.schema));
                    }
                    binder.lake_function(&name, arguments)
                });
            }
            _ => {}
        }
        if let Some(typed) = name.strip_prefix("ducklake_")
            && let Some(meant) =
                lakeglass_core::nearest_name(typed, LAKE_FUNCTIONS.into_iter().chain(procedures::PROCEDURES))
        {
            return Err(Error::invalid(format!("There is no function {name}"))
                .hint(format!("Did you mean ducklake_{meant}?"))
                .into());
        }
        match (name.as_str(), &arguments.into_positional(&name)?[..]) {
            (SHOW_TABLES, schema) => {
                let schema = schema
                    .first()
                    .map_or_else(|| Ok(self.env.schema.clone()), |schema| schema.evaluate_text("A schema"))?;
                let version = self.snapshot(self.env.at)?.version;
                let found =
                    self.catalog().schemas(version).into_iter().find(|other| other.name.eq_ignore_ascii_case(&schema));
                let entries = found.ok_or_else(|| Error::invalid(format!("There is no schema {schema}")))?.entries;
                let mut names: Vec<_> = entries.into_iter().map(|entry| vec![Some(entry.name.name)]).collect();
                names.sort();
                self.texts(&["name"], names)
            }
            ("unnest", [list]) => self.items_of(one_row()?, vec![list.clone()], &name),
            ("range" | "generate_series", bounds)
                if bounds.iter().all(|bound| bound.passes_for(&Type::BIGINT) && bound.value().is_some()) =>
            {
                let bounds = bounds
                    .iter()
                    .map(|bound| bound.clone().cast(&Type::BIGINT)?.evaluate(&name))
                    .collect::<Result<Vec<_>>>()?;
                let (start, step, count) = functions::lists::series(&bounds, name != "range")?;
                self.source(&name, Series { name: name.clone(), start, step, count })
            }
            ("range" | "generate_series", bounds) => {
                self.items_of(one_row()?, vec![functions::call(&name, bounds.to_vec())?], &name)
            }
            _ => unsupported(format_args!("the table function {name}")),
        }
    }

    fn lake_function(&mut self, name: &str, mut arguments: Arguments) -> Result<Relation> {
        let current = self.snapshot(self.env.at)?;
        let options = if name == "list_files" {
            ["schema", "snapshot_version", "snapshot_time"].map(|key| arguments.option(key))
        } else {
            [None, None, None]
        };
        match (name, &arguments.into_positional(name)?[..]) {
            ("snapshots", []) => self.source(name, Listing::Snapshots),
            ("table_info", []) => self.source(name, Listing::TableInfo(current)),
            ("options", []) => self.source(name, Listing::Options(current)),
            ("current_snapshot" | "last_committed_snapshot", []) => {
                let columns = vec![lakeglass_core::Column::new("id", Type::UBIGINT)];
                let version = match name {
                    "current_snapshot" => Some(current.version - i64::from(self.context().is_uncommitted)),
                    _ => self.context().last_commit,
                };
                self.source(
                    name,
                    Listing::Given { columns, rows: vec![vec![version.map_or(Value::Null, Value::integer)]] },
                )
            }
            ("list_files", [table]) => {
                let [schema, version, time] = options;
                let moment = version.or(time.map(|time| time.cast(&Type::TIMESTAMP_TZ)).transpose()?);
                let at = moment.map_or(Ok(self.env.at), |moment| moment_of(&moment, At::Time))?;
                let table = self.lake_table(&schema.unwrap_or_else(|| Typed::text("main")), table, at)?;
                self.source(name, Listing::Files(table))
            }
            ("table_insertions" | "table_deletions" | "table_changes", [schema, table, start, end]) => {
                let since = self.snapshot(moment_of(start, At::TimeOnwards)?)?.version;
                let table = self.lake_table(schema, table, moment_of(end, At::Time)?)?;
                let mut feed = |rows: Rows| self.source(name, LakeTable::new(table.clone(), rows));
                match name {
                    "table_insertions" => feed(Rows::Inserted { since }),
                    "table_deletions" => feed(Rows::Deleted { since }),
                    _ => {
                        let sides = [feed(Rows::Inserted { since })?, feed(Rows::Deleted { since })?];
                        self.changes(sides)
                    }
                }
            }
            _ => invalid(format!("ducklake_{name} does not take these arguments")),
        }
    }

    fn lake_table(&mut self, schema: &Typed, table: &Typed, at: At) -> Result<lakeglass_core::Table> {
        let (name, snapshot) = (
            Name { schema: schema.evaluate_text("A schema")?, name: table.evaluate_text("A table")? },
            self.snapshot(at)?,
        );
        Ok(self.catalog().table(&self.catalog().find(&name, snapshot.version)?, &snapshot)?)
    }

    /// Insertions and deletions together. A row that is in both for one snapshot was updated.
    fn changes(&mut self, sides: [Relation; 2]) -> Result<Relation> {
        let labelled = |(mut side, kind): (Relation, &str)| {
            let rank = |column: &Named| {
                [SNAPSHOT_ID, ROW_ID].iter().position(|id| column.origin.as_ref().is_some_and(|own| own.id == *id))
            };
            side.columns.sort_by_key(|column| rank(column).unwrap_or(2));
            side.columns.insert(2, Named::new("change_type", Typed::text(kind)));
            side
        };
        let mut both = self.union(
            sides.into_iter().zip(["insert", "delete"]).map(labelled).collect(),
            crate::typed::Leniency::Strict,
        )?;
        let is_insert = both.columns[2].value.clone().compare(Operator::Eq, Typed::text("insert"))?;
        let same_row =
            windows::Window::whole(both.columns[..2].iter().map(|column| column.value.expr.clone()).collect());
        let [any, all] = ["bool_or", "bool_and"].map(|name| aggregates::over(name, is_insert.clone(), &same_row));
        let is_update = any?.compare(Operator::NotEq, all?)?;
        let kinds = ["update_postimage", "update_preimage"].map(Typed::text).to_vec();
        both.columns[2].value =
            Typed::case(vec![is_update], vec![Typed::case(vec![is_insert], kinds)?, both.columns[2].value.clone()])?;
        let plan = self.windows(both.plan, vec![&mut both.columns[2].value])?;
        let plan = self.project(plan, [&mut both.columns[2].value], Keep::Input)?;
        self.aliased(Relation { plan, columns: both.columns }, Some(&alias("ducklake_table_changes", &[])))
    }

    fn describe(&mut self, query: &ast::Query) -> Result<Relation> {
        let row = |column: Named| {
            let nullable = column.origin.as_ref().is_none_or(|origin| origin.nullable);
            let origin = column.origin.filter(|origin| !origin.ty.is_nested());
            let default = origin.map(|origin| origin.default.clone().unwrap_or_else(|| "NULL".into()));
            vec![
                Some(column.name),
                Some(as_column(&column.value.ty).to_string()),
                Some(if nullable { "YES" } else { "NO" }.into()),
                None,
                default,
                None,
            ]
        };
        let rows = self.query(query, Role::Set)?.columns.into_iter().map(row).collect();
        self.texts(&["column_name", "column_type", "null", "key", "default", "extra"], rows)
    }

    /// One pass computes a list for each figure, with an item for each column.
    fn summarize(&mut self, query: &ast::Query) -> Result<Relation> {
        let columns = self.query(query, Role::Set)?.columns;
        let names: Vec<String> = (0..columns.len()).map(|at| format!("c{at}")).collect();
        let is_any: fn(&Type) -> bool = |_| true;
        let is_ordered: fn(&Type) -> bool = |ty| ty.is_number() || ty.infinity().is_some();
        let figures = [
            ("min", "min($)::VARCHAR", is_any),
            ("max", "max($)::VARCHAR", is_any),
            ("approx_unique", "count(DISTINCT $)", is_any),
            ("avg", "avg($)::VARCHAR", is_ordered),
            ("std", "stddev($)::VARCHAR", Type::is_number),
            ("q25", "approx_quantile($, 0.25)::VARCHAR", is_ordered),
            ("q50", "approx_quantile($, 0.5)::VARCHAR", is_ordered),
            ("q75", "approx_quantile($, 0.75)::VARCHAR", is_ordered),
            ("count", "count(*)", is_any),
            ("null_percentage", "(100 - 100 * count($) / nullif(count(*), 0))::DECIMAL(9, 2)", is_any),
        ];
        let spread = |name: &str, cell: &dyn Fn(&Named, &str) -> String| {
            let cells: Vec<_> = columns.iter().zip(&names).map(|(column, own)| cell(column, own)).collect();
            format!("unnest([{}]) AS \"{name}\"", cells.join(", "))
        };
        let quoted = |text: &str| format!("'{}'", text.replace('\'', "''"));
        let mut items = vec![
            spread("column_name", &|column, _| quoted(&column.name)),
            spread("column_type", &|column, _| quoted(&as_column(&column.value.ty).to_string())),
        ];
        items.extend(figures.map(|(name, sql, applies)| {
            spread(name, &|column, own| {
                if applies(&column.value.ty) { sql.replace('$', own) } else { "NULL::VARCHAR".into() }
            })
        }));
        let summary = syntax::parse_query(&format!("SELECT {} FROM summarized", items.join(", ")))?;
        self.within(self.env.clone(), |binder| {
            binder.define(alias("summarized", &names), Box::new(query.clone()), false);
            binder.query(&summary, Role::Table).map_err(|error| error.within("summary"))
        })
    }
}

/// A number is a version; anything else is a time, which `by_time` makes a moment of.
fn moment_of(value: &Typed, by_time: fn(i64) -> At) -> Result<At> {
    let (ty, at): (_, fn(i64) -> At) =
        if value.ty.is_number() { (Type::BIGINT, At::Version) } else { (Type::TIMESTAMP_TZ, by_time) };
    value
        .clone()
        .cast(&ty)?
        .evaluate("A snapshot")?
        .as_i64()
        .map_or_else(|| invalid("A snapshot cannot be NULL"), |value| Ok(at(value)))
}
