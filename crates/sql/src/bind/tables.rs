//! A name in FROM: a WITH query, a table or a view at some snapshot, or one of the catalog's own tables.

use std::rc::Rc;
use std::sync::Arc;

use datafusion::catalog::TableProvider;
use datafusion::datasource::provider_as_source;
use datafusion::logical_expr::{Expr, LogicalPlanBuilder};
use lakeglass_core::catalog::{Entry, Name, View};
use lakeglass_core::scan::{ADDRESS, ROW_ID, Rows, SNAPSHOT_ID};
use lakeglass_core::{At, Column, Snapshot, Type, Value};

use super::query::Role;
use super::scope::{Named, Reach};
use super::{Binder, Environment, Relation};
use crate::error::{Result, invalid, unsupported};
use crate::sources::{LakeTable, Listing, Provider, Source};
use crate::syntax::{self, AT_TIMESTAMP, AT_VERSION, ast};
use crate::typed::Typed;

/// With a lake's name after it, this is where the catalog's own tables are.
const CATALOG_TABLES: &str = "__ducklake_metadata_";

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
        let owner = parts[0].to_lowercase().strip_prefix(CATALOG_TABLES).and_then(|name| self.scope.find(name));
        if let Some(lake) = owner.filter(|_| hints.is_empty())
            && let Some(columns) = self.scope.lakes[lake].lake.catalog().own_tables().get(&last)
        {
            let listing = Listing::Catalog { table: last.clone(), columns: columns.clone() };
            return self.in_lake(lake, |binder| binder.source(&last, listing));
        }
        if parts.len() > 1 && is(parts.len() - 2, "information_schema") {
            return unsupported("information_schema; use SHOW TABLES and DESCRIBE");
        }
        let at = match hints {
            [] => None,
            [hint] => Some(self.time_travel(hint)?),
            _ => return unsupported("table hints"),
        };
        let (lake, parts) = self.scope.split(parts, self.env.lake);
        self.in_lake(lake, |binder| {
            let at = at.unwrap_or(binder.env.at);
            let snapshot = binder.snapshot(at)?;
            let entry = match binder.entry(parts, &snapshot) {
                Err(error) if hints.is_empty() => return binder.named_file(parts).unwrap_or(Err(error)),
                entry => entry?,
            };
            let rows = match &entry.view {
                Some(view) => binder
                    .view(&entry.name, view, at)
                    .map_err(|error| error.within(format_args!("view {}", entry.name)))?,
                None => binder
                    .source(&entry.name.name, LakeTable::new(binder.catalog().table(&entry, &snapshot)?, Rows::Live))?,
            };
            Ok(binder.named_after(rows, &entry.name))
        })
    }

    pub(super) fn named_after(&self, mut rows: Relation, name: &Name) -> Relation {
        let relation: Rc<[String]> = Rc::new([self.context().name.clone(), name.schema.clone(), name.name.clone()]);
        rows.columns.iter_mut().for_each(|column| column.relation = relation.clone());
        rows
    }

    /// What a dotted name may mean in the current lake, likeliest first: its first part may be a schema or the lake.
    pub(super) fn candidates(&self, parts: &[String]) -> Vec<Name> {
        let in_lake = parts
            .split_first()
            .filter(|(first, rest)| first.eq_ignore_ascii_case(&self.context().name) && !rest.is_empty())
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
        if let Some(refusal) = &self.context().emptiness {
            return Err(refusal.clone().context(format_args!("There is no table {}", parts.join("."))).into());
        }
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
    pub(super) fn view(&mut self, name: &Name, view: &View, at: At) -> Result<Relation> {
        if !view.dialect.eq_ignore_ascii_case("duckdb") {
            return unsupported(format_args!("the SQL dialect '{}'", view.dialect));
        }
        self.spend(view.sql.len())?;
        let query = syntax::parse_view(&view.sql, &self.context().name)?;
        let env =
            Environment { lake: self.env.lake, at, schema: name.schema.clone(), ctes: Vec::new(), frames: Vec::new() };
        let rows = self.within(env, |binder| binder.stored(|binder| binder.query(&query, Role::Table)))?;
        self.aliased(rows, Some(&alias(&name.name, &view.column_aliases)))
    }

    pub(super) fn source(&mut self, name: &str, source: impl Source) -> Result<Relation> {
        let columns = source.columns();
        self.scan(name, Arc::new(Provider::new(self.context().clone(), Box::new(source))), columns)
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
            let reach =
                if [ROW_ID, SNAPSHOT_ID, ADDRESS].contains(&column.id) { Reach::ByName } else { Reach::Everywhere };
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
