//! The lakes as one statement sees them, and how a query over them is bound, planned and run.

use std::sync::{Arc, PoisonError};

use datafusion::physical_plan::display::DisplayableExecutionPlan;
use datafusion::physical_plan::execute_stream;
use futures::{StreamExt, TryStreamExt, stream};
use lakeglass_core::scan::Scan;
use lakeglass_core::value::{batch, build_batch};
use lakeglass_core::write::Writer;
use lakeglass_core::{At, Column, Error, Lake, Snapshot, Table, Type, Value};

use super::{Options, Rows, Scans};
use crate::bind::{Arguments, Binder, BoundQuery, Outcome, Snapshots};
use crate::error::{Result, invalid};
use crate::planning;
use crate::syntax::ast;

/// One lake, and what its sources share.
pub(crate) struct Context {
    pub name: String,
    pub lake: Lake,
    /// Where a table with no `AT` clause is read.
    pub at: At,
    /// A writer knows this, and with changes of its own, the catalog does not.
    pub latest: Option<Snapshot>,
    pub is_uncommitted: bool,
    pub last_commit: Option<i64>,
    /// Why there are no tables, if this only stands in for a lake.
    pub emptiness: Option<Error>,
    pub options: Options,
    pub scans: Scans,
}

impl Context {
    /// The same, but with the lake as a writer has it now.
    pub fn following(&self, writer: &Writer) -> Self {
        let (name, options, scans) = (self.name.clone(), self.options.clone(), self.scans.clone());
        Self { name, options, scans, ..Self::of(writer) }
    }

    pub fn of(writer: &Writer) -> Self {
        let latest = writer.snapshot();
        Self {
            is_uncommitted: latest.version == writer.next_version(),
            latest: Some(latest),
            last_commit: writer.last_commit,
            ..Self::reading(writer.lake().clone(), At::Latest)
        }
    }

    pub fn reading(lake: Lake, at: At) -> Self {
        let (name, options, scans) = ("lake".to_owned(), Options::default(), Arc::default());
        Self { name, lake, at, latest: None, is_uncommitted: false, last_commit: None, emptiness: None, options, scans }
    }

    pub fn note_scan(&self, scan: &Arc<Scan>) {
        self.scans.lock().unwrap_or_else(PoisonError::into_inner).push((self.name.clone(), scan.clone()));
    }

    /// How many times the statement reads a table.
    pub fn scans_of(&self, table: &Table) -> usize {
        let scans = self.scans.lock().unwrap_or_else(PoisonError::into_inner);
        scans.iter().filter(|(lake, scan)| *lake == self.name && scan.plan().request.table.id == table.id).count()
    }

    /// Notes a scan that runs in the place of another.
    pub fn replace_scan(&self, old: &Arc<Scan>, new: &Arc<Scan>) {
        let mut scans = self.scans.lock().unwrap_or_else(PoisonError::into_inner);
        scans.iter_mut().filter(|noted| Arc::ptr_eq(&noted.1, old)).for_each(|noted| noted.1 = new.clone());
    }

    /// Tells the lake's writer which of its tables the statement has read as they are now.
    pub fn report_reads(&self, writer: &mut Writer) {
        for (_, scan) in
            self.scans.lock().unwrap_or_else(PoisonError::into_inner).iter().filter(|scan| scan.0 == self.name)
        {
            let table = &scan.plan().request.table;
            if table.version + 1 >= writer.next_version() {
                writer.depend_on(table.id);
            }
        }
    }
}

#[derive(Clone)]
pub(crate) struct Scope {
    pub lakes: Vec<Arc<Context>>,
    /// Where `USE` has said to look for unqualified names.
    pub current: usize,
    pub schema: String,
    /// The transaction's one moment, in microseconds since 1970.
    pub now: i64,
    /// What the procedure that the statement calls has given.
    pub called: Option<(Vec<Column>, Vec<Vec<Value>>)>,
}

impl Scope {
    pub fn find(&self, name: &str) -> Option<usize> {
        self.lakes.iter().position(|lake| lake.name.eq_ignore_ascii_case(name))
    }

    /// The lake that a dotted name is in, and the name there. In the current lake it may still begin with the lake's.
    pub fn split<'p>(&self, parts: &'p [String], current: usize) -> (usize, &'p [String]) {
        match parts
            .split_first()
            .filter(|(_, rest)| !rest.is_empty())
            .and_then(|(first, rest)| Some((self.find(first)?, rest)))
        {
            Some((lake, rest)) if lake != current => (lake, rest),
            _ => (current, parts),
        }
    }

    /// Takes the first argument of a `ducklake_` function.
    pub fn named_by(&self, function: &str, arguments: &mut Arguments) -> Result<usize> {
        let name =
            (!arguments.positional.is_empty()).then(|| arguments.positional.remove(0).evaluate_text("The lake's name"));
        name.transpose()?.and_then(|name| self.find(&name)).map_or_else(
            || {
                let names =
                    self.lakes.iter().filter(|lake| lake.emptiness.is_none()).map(|lake| format!("'{}'", lake.name));
                let names = names.reduce(|a, b| format!("{a} or {b}")).unwrap_or_else(|| "given by ATTACH".into());
                invalid(format!("The first argument of {function} is the lake's name, which is {names}"))
            },
            Ok,
        )
    }

    /// The same scope, but with one lake as its writer has it now.
    pub fn following(&self, lake: usize, writer: &Writer) -> Self {
        let mut scope = self.clone();
        scope.lakes[lake] = self.lakes[lake].following(writer).into();
        scope
    }

    /// Binding is not asynchronous, so it starts again each time that it meets a snapshot or files it has not been given.
    pub async fn bind<T>(&self, bind: impl Fn(&mut Binder) -> Result<T>) -> Result<T> {
        let mut snapshots = Snapshots::new();
        for (at, context) in self.lakes.iter().enumerate().filter(|(_, context)| context.latest.is_none()) {
            snapshots.insert((at, context.at), Ok(context.lake.catalog().snapshot(context.at).await?));
        }
        let mut surveys = Vec::new();
        loop {
            match Binder::bind(self, &snapshots, &surveys, &bind) {
                Outcome::Done(bound) => return bound,
                Outcome::Needs((lake, at)) => {
                    snapshots.insert((lake, at), self.lakes[lake].lake.catalog().snapshot(at).await);
                }
                Outcome::NeedsFiles(request) => surveys.push(((*request).clone(), request.open(&self.lakes[0]).await)),
            }
        }
    }

    pub async fn query(&self, query: &ast::Query) -> Result<Rows> {
        self.run(self.bind(|binder| binder.result(query)).await?).await
    }

    pub async fn run(&self, query: BoundQuery) -> Result<Rows> {
        let (plan, state) = planning::plan(&query, &self.lakes[0].options, true).await?;
        let columns = query.columns;
        let schema = Column::schema(&columns);
        let batches = execute_stream(plan, state.task_ctx())?.map(move |unnamed| {
            let (_, arrays, rows) = unnamed?.into_parts();
            Ok(batch(&schema, arrays, rows)?)
        });
        Ok(Rows { columns, batches: batches.boxed(), ..Rows::none() })
    }

    pub async fn explain(&self, query: &ast::Query, analyze: bool) -> Result<Rows> {
        let query = self.bind(|binder| binder.result(query)).await?;
        let (plan, state) = planning::plan(&query, &self.lakes[0].options, analyze).await?;
        if analyze {
            execute_stream(plan.clone(), state.task_ctx())?.try_for_each(async |_| Ok(())).await?;
        }
        let shown = if analyze { DisplayableExecutionPlan::with_metrics } else { DisplayableExecutionPlan::new };
        let text = shown(plan.as_ref()).indent(false).to_string();
        let key = if analyze { "analyzed_plan" } else { "physical_plan" };
        let columns = ["explain_key", "explain_value"].map(|name| Column::new(name, Type::Varchar)).to_vec();
        let batch = build_batch(&columns, &[vec![Value::Text(key.into()), Value::Text(text)]])?;
        Ok(Rows { columns, batches: stream::iter([Ok(batch)]).boxed(), ..Rows::none() })
    }
}
