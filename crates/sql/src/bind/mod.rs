//! Resolves a query's names and types by DuckDB's rules, and builds the DataFusion plan that computes it.
//!
//! Every column in a plan has a name of its own making, so DataFusion resolves nothing; the names that the user
//! sees are kept beside the plan, in [`Named`].

mod calls;
mod copy;
mod correlation;
mod expression;
mod files;
mod from;
mod grouping;
mod modify;
mod operators;
mod query;
mod scope;
mod select;
mod sets;
mod star;
mod subquery;
mod table_functions;
mod tables;
mod windows;
mod writes;

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

pub(crate) use calls::Arguments;
use datafusion::logical_expr::utils::split_conjunction_owned;
use datafusion::logical_expr::{Expr, LogicalPlan, LogicalPlanBuilder, col};
use lakeglass_core::catalog::Catalog;
use lakeglass_core::{At, Column, Error, Snapshot, Type};
pub(crate) use modify::BoundModify;
use query::Cte;
use scope::{Frame, Named};
pub(crate) use writes::BoundRows;

use crate::error::Result;
use crate::session::{Context, Scope};
use crate::sources::FileRequest;
use crate::syntax::ast;
use crate::typed::{Typed, as_column, balanced};

const MAX_DEPTH: usize = 150;
/// Views, macros and aliases are expanded where they are used, so a short text can stand for a vast plan.
const MAX_STEPS: usize = 1_000_000;

pub(crate) struct BoundQuery {
    pub plan: LogicalPlan,
    pub columns: Vec<Column>,
    /// Whether there is work to share, and no answer depends on the order in which rows arrive.
    pub may_run_in_parallel: bool,
}

/// A snapshot of the lake at this position in the scope.
pub(crate) type Moment = (usize, At);
pub(crate) type Snapshots = HashMap<Moment, lakeglass_core::Result<Snapshot>>;
pub(crate) type Surveys = [(FileRequest, lakeglass_core::Result<lakeglass_import::Reader>)];

pub(crate) enum Outcome<T> {
    Done(Result<T>),
    /// Bind again once this snapshot has been looked up.
    Needs(Moment),
    /// Bind again once these files have been surveyed.
    NeedsFiles(Box<FileRequest>),
}

/// Rows, and the names that reach into them.
struct Relation {
    plan: LogicalPlan,
    columns: Vec<Named>,
}

/// What names mean at one point of a query. A view's body starts afresh.
#[derive(Clone)]
struct Environment {
    lake: usize,
    at: At,
    schema: String,
    ctes: Vec<Rc<Cte>>,
    /// One for each enclosing SELECT, innermost last.
    frames: Vec<Frame>,
}

pub(crate) struct Binder<'a> {
    scope: &'a Scope,
    snapshots: &'a Snapshots,
    missing_snapshot: Option<Moment>,
    surveys: &'a Surveys,
    missing_survey: Option<FileRequest>,
    /// Whether what is bound comes from a lake on the web, and not from the user.
    is_foreign: bool,
    /// Whether what is bound will be stored, so that a value which would lose something must be refused.
    is_writing: bool,
    /// The statement's one moment, in microseconds since 1970.
    pub now: i64,
    env: Environment,
    /// The type of every column that has been named.
    types: HashMap<datafusion::common::Column, Type>,
    names_made: usize,
    depth: usize,
    subquery_depth: usize,
    steps: usize,
    volatile_calls: usize,
    has_heavy_work: bool,
    depends_on_order: bool,
}

impl<'a> Binder<'a> {
    pub fn bind<T>(
        scope: &'a Scope,
        snapshots: &'a Snapshots,
        surveys: &'a Surveys,
        bind: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Outcome<T> {
        let (lake, schema) = (scope.current, scope.schema.clone());
        let mut binder = Self {
            scope,
            snapshots,
            missing_snapshot: None,
            surveys,
            missing_survey: None,
            is_foreign: false,
            is_writing: false,
            now: scope.now,
            env: Environment { lake, at: scope.lakes[lake].at, schema, ctes: Vec::new(), frames: Vec::new() },
            types: HashMap::new(),
            names_made: 0,
            depth: 0,
            subquery_depth: 0,
            steps: 0,
            volatile_calls: 0,
            has_heavy_work: false,
            depends_on_order: false,
        };
        let bound = bind(&mut binder);
        if let Some(request) = binder.missing_survey {
            return Outcome::NeedsFiles(request.into());
        }
        binder.missing_snapshot.map_or(Outcome::Done(bound), Outcome::Needs)
    }

    pub fn result(&mut self, query: &ast::Query) -> Result<BoundQuery> {
        let Relation { plan, columns } = self.query(query, query::Role::Result)?;
        let typed = |named: Named| Ok((named.name, named.value.clone().cast(&as_column(&named.value.ty))?));
        self.output(plan, columns.into_iter().map(typed).collect::<Result<_>>()?)
    }

    /// A plan that gives these values, by these names, and nothing else.
    fn output(&mut self, plan: LogicalPlan, mut values: Vec<(String, Typed)>) -> Result<BoundQuery> {
        let plan = self.project(plan, values.iter_mut().map(|(_, value)| value), Keep::Nothing)?;
        let columns = values.into_iter().map(|(name, value)| Column::new(name, value.ty)).collect();
        Ok(BoundQuery { plan, columns, may_run_in_parallel: self.has_heavy_work && !self.depends_on_order })
    }

    fn context(&self) -> &'a Arc<Context> {
        &self.scope.lakes[self.env.lake]
    }

    fn catalog(&self) -> &'a Catalog {
        self.context().lake.catalog()
    }

    fn snapshot(&mut self, at: At) -> Result<Snapshot> {
        let moment = (self.env.lake, at);
        let latest = self.context().latest.clone().filter(|_| at == At::Latest);
        let known = latest.map(Ok).or_else(|| self.snapshots.get(&moment).cloned());
        self.missing_snapshot = self.missing_snapshot.or(known.is_none().then_some(moment));
        Ok(known.unwrap_or_else(|| Err(Error::invalid("the snapshot has not been looked up")))?)
    }

    /// Binds where names are those of a lake, which may be the one that they are of already.
    fn in_lake<T>(&mut self, lake: usize, bind: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if lake == self.env.lake {
            return bind(self);
        }
        self.within(
            Environment { lake, at: self.scope.lakes[lake].at, schema: "main".into(), ..self.env.clone() },
            bind,
        )
    }

    fn spend(&mut self, steps: usize) -> Result<()> {
        self.steps += steps;
        match self.steps > MAX_STEPS {
            true => {
                Err(Error::unsupported("The query is too large once its views, macros and aliases are expanded").into())
            }
            false => Ok(()),
        }
    }

    /// Binds one level further in.
    fn deeper<T>(&mut self, bind: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.spend(1)?;
        if self.depth >= MAX_DEPTH {
            let error = Error::unsupported(format!("The query nests more than {MAX_DEPTH} deep"));
            return Err(error.hint("A view or a macro may refer to itself.").into());
        }
        self.depth += 1;
        let bound = bind(self);
        self.depth -= 1;
        bound
    }

    fn within<T>(&mut self, env: Environment, bind: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = std::mem::replace(&mut self.env, env);
        let bound = self.deeper(bind);
        self.env = outer;
        bound
    }

    fn fresh_name(&mut self, hint: &str) -> String {
        self.names_made += 1;
        format!("{hint}#{}", self.names_made)
    }

    /// Gives a value a column of its own: the value becomes that column, and what computes it is returned.
    fn name(&mut self, value: &mut Typed) -> Expr {
        let hint = match &value.expr {
            Expr::Column(column) => column.name.split('#').next().unwrap_or_default(),
            Expr::AggregateFunction(call) => call.func.name(),
            _ => "",
        };
        let name = self.fresh_name(hint);
        let column = datafusion::common::Column::new_unqualified(&name);
        self.types.insert(column.clone(), value.ty.clone());
        std::mem::replace(value, Typed::new(Expr::Column(column), value.ty.clone())).expr.alias(name)
    }

    /// Computes some values, each of which becomes its column.
    fn project<'v>(
        &mut self,
        plan: LogicalPlan,
        values: impl IntoIterator<Item = &'v mut Typed>,
        keep: Keep,
    ) -> Result<LogicalPlan> {
        let mut exprs: Vec<Expr> = if keep == Keep::Input {
            plan.schema().columns().into_iter().map(Expr::Column).collect()
        } else {
            Vec::new()
        };
        exprs.extend(values.into_iter().map(|value| self.name(value)));
        self.spend(exprs.len() / 8 + 50)?;
        Ok(LogicalPlan::Projection(datafusion::logical_expr::Projection::try_new(exprs, Arc::new(plan))?))
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Keep {
    Input,
    Nothing,
}

fn one_row() -> Result<LogicalPlan> {
    Ok(LogicalPlanBuilder::empty(true).build()?)
}

fn filtered(plan: LogicalPlan, condition: Option<Typed>) -> Result<LogicalPlan> {
    let Some(condition) = condition.map(Typed::condition).transpose()? else { return Ok(plan) };
    if !condition.is_volatile() {
        return Ok(LogicalPlanBuilder::from(plan).filter(condition)?.build()?);
    }
    // DataFusion would move a random condition beneath a join or a grouping, but leaves a column where it is.
    let (drawn, steady): (Vec<_>, _) = split_conjunction_owned(condition).into_iter().partition(Expr::is_volatile);
    let plan = filtered(plan, balanced(steady, Expr::and).map(Typed::boolean))?;
    let columns: Vec<Expr> = plan.schema().columns().into_iter().map(Expr::Column).collect();
    let with_draw = columns.iter().cloned().chain(balanced(drawn, Expr::and).map(|drawn| drawn.alias("drawn")));
    Ok(LogicalPlanBuilder::from(plan).project(with_draw)?.filter(col("drawn"))?.project(columns)?.build()?)
}
