//! A name in FROM: a WITH query, a table or a view at some snapshot, or one of the catalog's own tables.

use std::rc::Rc;
use std::sync::Arc;

use datafusion::catalog::TableProvider;
use datafusion::datasource::provider_as_source;
use datafusion::logical_expr::{Expr, LogicalPlanBuilder};
use lakeglass_core::catalog::{Entry, Name, View};
use lakeglass_core::scan::{ROW_ID, Rows, SNAPSHOT_ID};
use lakeglass_core::{At, Column, Snapshot, Type, Value};

use super::query::Role;
use super::scope::{Named, Reach};
use super::{Binder, Environment, Relation};
use crate::error::{Result, invalid, unsupported};
use crate::sources::{LakeTable, Listing, Provider, Source};
use crate::syntax::{self, AT_TIMESTAMP, AT_VERSION, ast};
use crate::typed::Typed;

pub(super) const LAKE: &str = "lake";
const CATALOG_TABLES: &str = "__ducklake_metadata_lake";

impl Binder<'_> {
    pub(super) fn table(&mut self, parts: &[String], hints: &[ast::Expr]) -> Result<Relation> {
        let is = |at: usize, name: &str| parts.len() > at && parts[at].eq_ignore_ascii_case(name);
        if let Some(cte) = self.env.ctes.iter().rfind(|cte| parts.len() == 1 && is(0, &cte.alias.name.value)).cloned() {
            return if hints.is_empty() {
                self.cte(&cte)
            } else {
                invalid("AT applies to a table, not to a WITH query")
            };
        }
        let last = parts[parts.len() - 1].to_lowercase();
        if let Some(columns) =
            self.catalog().own_tables().get(&last).filter(|_| is(0, CATALOG_TABLES) && hints.is_empty())
        {
            return self.source(&last, Listing::Catalog { table: last.clone(), columns: columns.clone() });
        }
        if parts.len() > 1 && is(parts.len() - 2, "information_schema") {
            return unsupported("information_schema; use SHOW TABLES and DESCRIBE");
        }
        let at = match hints {
            [] => self.env.at,
            [hint] => self.time_travel(hint)?,
            _ => return unsupported("table hints"),
        };
        let snapshot = self.snapshot(at)?;
        let entry = self.entry(parts, &snapshot)?;
        let mut rows = match &entry.view {
            Some(view) => {
                self.view(&entry, view, at).map_err(|error| error.within(format_args!("view {}", entry.name)))?
            }
            None => self.source(
                &entry.name.name,
                LakeTable { table: self.catalog().table(&entry, &snapshot)?, rows: Rows::Live },
            )?,
        };
        let relation: Rc<[String]> = Rc::new([LAKE.to_owned(), entry.name.schema, entry.name.name]);
        rows.columns.iter_mut().for_each(|column| column.relation = relation.clone());
        Ok(rows)
    }

    /// What a dotted name may mean, likeliest first: its first part may be a schema or the lake.
    pub(super) fn candidates(&self, parts: &[String]) -> Vec<Name> {
        let in_lake = parts
            .split_first()
            .filter(|(first, rest)| first.eq_ignore_ascii_case(LAKE) && !rest.is_empty())
            .map(|(_, rest)| rest);
        let names = |parts: &[String]| match parts {
            [name] => {
                [&self.env.schema, "main"].map(|schema| Name { schema: schema.to_owned(), name: name.clone() }).to_vec()
            }
            _ => Name::from_parts(parts).into_iter().collect(),
        };
        in_lake.into_iter().chain([parts]).flat_map(names).collect()
    }

    fn entry(&self, parts: &[String], snapshot: &Snapshot) -> Result<Entry> {
        let mut found = self.candidates(parts).into_iter().map(|name| self.catalog().find(&name, snapshot.version));
        let first = found.next().unwrap_or_else(|| Err(lakeglass_core::Error::invalid("A table needs a name")));
        Ok(first.or_else(|error| found.find_map(std::result::Result::ok).ok_or(error))?)
    }

    fn time_travel(&mut self, hint: &ast::Expr) -> Result<At> {
        let mut moment = |kind: &str, ty: Type| match super::calls::operands_of(hint, kind).as_deref() {
            Some([operand]) => match self.constant(operand, &ty, "What AT names")? {
                Value::Null => invalid("AT cannot be NULL"),
                value => Ok(value.as_i64()),
            },
            _ => Ok(None),
        };
        match (moment(AT_VERSION, Type::BIGINT)?, moment(AT_TIMESTAMP, Type::TIMESTAMP_TZ)?) {
            (Some(version), _) => Ok(At::Version(version)),
            (_, Some(time)) => Ok(At::Time(time)),
            _ => invalid("Write AT (VERSION => number) or AT (TIMESTAMP => time)"),
        }
    }

    /// A view's tables are read at the snapshot at which the view is.
    fn view(&mut self, entry: &Entry, view: &View, at: At) -> Result<Relation> {
        if !view.dialect.eq_ignore_ascii_case("duckdb") {
            return unsupported(format_args!("the SQL dialect '{}'", view.dialect));
        }
        self.spend(view.sql.len())?;
        let query = syntax::parse_query(&view.sql.replace("{DUCKLAKE_CATALOG}", LAKE))?;
        let env = Environment { at, schema: entry.name.schema.clone(), ctes: Vec::new(), frames: Vec::new() };
        let rows = self.within(env, |binder| binder.query(&query, Role::Table))?;
        self.aliased(rows, Some(&alias(&entry.name.name, &view.column_aliases)))
    }

    pub(super) fn source(&mut self, name: &str, source: impl Source) -> Result<Relation> {
        let columns = source.columns();
        self.scan(name, Arc::new(Provider::new(self.context.clone(), Box::new(source))), columns)
    }

    pub(super) fn scan(
        &mut self,
        name: &str,
        provider: Arc<dyn TableProvider>,
        columns: Vec<Column>,
    ) -> Result<Relation> {
        self.spend(columns.len() + 100)?;
        let table = datafusion::common::TableReference::bare(self.fresh_name(name));
        let plan = LogicalPlanBuilder::scan(table, provider_as_source(provider), None)?.build()?;
        let relation: Rc<[String]> = Rc::new([name.to_owned()]);
        let named = |(own, column): (datafusion::common::Column, Column)| {
            self.types.insert(own.clone(), column.ty.clone());
            let reach = if [ROW_ID, SNAPSHOT_ID].contains(&column.id) { Reach::ByName } else { Reach::Everywhere };
            let value = Typed::new(Expr::Column(own), column.ty.clone());
            Named { relation: relation.clone(), name: column.name.clone(), value, reach, origin: Some(column.into()) }
        };
        Ok(Relation { columns: plan.schema().columns().into_iter().zip(columns).map(named).collect(), plan })
    }
}

pub(super) fn alias(name: &str, columns: &[String]) -> ast::TableAlias {
    let columns = columns.iter().map(ast::TableAliasColumnDef::from_name).collect();
    ast::TableAlias { explicit: true, name: ast::Ident::new(name), columns, at: None }
}
