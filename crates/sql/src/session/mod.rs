//! Runs statements, one after another, against the lakes that are attached.

mod lakes;
mod scope;
mod transactions;

use std::sync::{Arc, Mutex, PoisonError};

use datafusion::arrow::array::RecordBatch;
use futures::StreamExt;
use futures::future::BoxFuture;
use futures::stream::{self, BoxStream};
use lakeglass_core::scan::{PageCache, Scan};
use lakeglass_core::write::Note;
use lakeglass_core::{At, Column, Error, Lake};
use lakes::Attached;
pub use lakes::{Access, Attacher};
pub(crate) use scope::{Context, Scope};
use transactions::Transaction;

use crate::changes::{self, procedures};
use crate::error::Result;
use crate::syntax::statement::StatementKind;
use crate::syntax::{Statement, ast};

pub type Pause = Arc<dyn Fn() -> BoxFuture<'static, ()> + Send + Sync>;

#[derive(Clone, Default)]
pub struct Options {
    /// With more than one, a multi-threaded tokio runtime must be running. With one, nothing is ever spawned.
    pub threads: usize,
    /// What joins, sorts and groups may hold. Nothing spills to disk.
    pub memory_bytes: usize,
    /// Awaited before each batch of input, so that a single thread can attend to other things.
    pub between_batches: Option<Pause>,
    /// Spares a query the fetching and decompressing that earlier ones have done.
    pub pages: Arc<PageCache>,
    /// Without this, only a statement that reads a table more than once uses `pages`.
    pub keeps_pages: bool,
    /// Without it, SQL reaches nothing but its lakes.
    pub files: Option<Arc<dyn crate::Files>>,
}

/// The scans of the last statement, each with its lake's name.
type Scans = Arc<Mutex<Vec<(String, Arc<Scan>)>>>;

pub struct Session {
    state: futures::lock::Mutex<State>,
    scans: Scans,
}

struct State {
    options: Options,
    attacher: Option<Box<dyn Attacher>>,
    lakes: Vec<Attached>,
    /// Where `USE` has said to look for unqualified names.
    current: usize,
    schema: String,
    /// What every commit says of itself, and what the next one says instead.
    note: Note,
    next_note: Option<Note>,
    transaction: Option<Transaction>,
    scans: Scans,
}

/// A statement's result, which is computed as it is polled. Only a query has columns.
pub struct Rows {
    pub columns: Vec<Column>,
    pub batches: BoxStream<'static, Result<RecordBatch>>,
    /// How many rows it inserted, updated or deleted, if it is of a kind that does.
    pub changed: Option<u64>,
    /// The snapshots that it committed.
    pub commits: Vec<i64>,
    /// What CHECKPOINT has cleaned up.
    pub files_deleted: u64,
}

impl Rows {
    fn none() -> Self {
        Self {
            columns: Vec::new(),
            batches: stream::empty().boxed(),
            changed: None,
            commits: Vec::new(),
            files_deleted: 0,
        }
    }
}

impl Session {
    /// A session that only reads, and calls its lake `lake`. A table with no `AT` clause is read at `at`.
    pub fn new(lake: Lake, at: At, options: Options) -> Self {
        let refusal = Error::unsupported("The lake is only open for reading here")
            .hint("Change it with the lakeglass command, or with DuckDB.");
        Self::with_access(Access::Read { lake, at, refusal }, options, None, Note::default())
    }

    /// `note` is for every commit that is given no other.
    pub fn with_access(access: Access, options: Options, attacher: Option<Box<dyn Attacher>>, note: Note) -> Self {
        let name = if matches!(access, Access::StandIn(_)) { "memory" } else { "lake" }.to_owned();
        let (lakes, schema, scans) = (vec![Attached { name, access }], "main".to_owned(), Scans::default());
        let state = State {
            options,
            attacher,
            lakes,
            current: 0,
            schema,
            note,
            next_note: None,
            transaction: None,
            scans: scans.clone(),
        };
        Self { state: state.into(), scans }
    }

    /// The scans of the last statement, which tell how many files it has read and skipped.
    pub fn scans(&self) -> Vec<Arc<Scan>> {
        self.scans.lock().unwrap_or_else(PoisonError::into_inner).iter().map(|scan| scan.1.clone()).collect()
    }

    pub async fn is_in_transaction(&self) -> bool {
        self.state.lock().await.transaction.is_some()
    }

    /// For a statement that could not even be parsed: the transaction that it was part of must not commit without it.
    pub async fn fail_transaction(&self) {
        self.state.lock().await.transaction.iter_mut().for_each(|transaction| transaction.has_failed = true);
    }

    /// Undoes whatever is not committed, as after a statement was abandoned, and says whether there was any.
    pub async fn rollback(&self) -> bool {
        self.state.lock().await.rollback().await
    }

    pub async fn run(&self, statement: Statement) -> Result<Rows> {
        // In a long script, an error in a value must at least say whose it is.
        let place = match &statement.0 {
            StatementKind::Change(path, _) => Some(path.clone()),
            _ => None,
        };
        self.dispatch(statement).await.map_err(|error| place.iter().fold(error, |error, path| path.blame(error)))
    }

    async fn dispatch(&self, statement: Statement) -> Result<Rows> {
        self.scans.lock().unwrap_or_else(PoisonError::into_inner).clear();
        let state = &mut *self.state.lock().await;
        match statement.0 {
            StatementKind::Commit => return state.commit().await.map(|commits| Rows { commits, ..Rows::none() }),
            StatementKind::Rollback => state.end_transaction().await?,
            StatementKind::Begin { may_write } => state.begin(may_write).await?,
            StatementKind::Nothing => {}
            StatementKind::KeepPages(true) => state.options.keeps_pages = true,
            StatementKind::KeepPages(false) => {
                (state.options.pages, state.options.keeps_pages) = (state.options.pages.emptied().into(), false);
            }
            StatementKind::Attach(attachment, existing) => state.attach(attachment, existing).await?,
            StatementKind::Detach { name, if_exists } => state.detach(&name, if_exists)?,
            StatementKind::Use(path) => state.use_schema(&path).await?,
            StatementKind::Query(query) => return state.query(&query).await,
            StatementKind::Explain { query, analyze } => return state.scope().await?.explain(&query, analyze).await,
            StatementKind::CopyTo(query, file) => {
                let scope = state.scope().await?;
                let files = scope.lakes[0].files()?;
                let (query, export) = scope.bind(|binder| binder.copy_to(&query, &file)).await?;
                files.write(export, scope.run(query).await?).await?;
            }
            StatementKind::Checkpoint(lake) => return state.checkpoint(lake.as_deref()).await,
            StatementKind::Change(path, change) => {
                let scope = state.scope().await?;
                let (lake, _) = scope.split(&path.parts, scope.current);
                let apply = async |writer: &mut _| {
                    changes::apply(&scope.following(lake, writer), lake, writer, &path, &change).await
                };
                let (changed, commits) = state.write(lake, apply).await?;
                return Ok(Rows { changed, commits, ..Rows::none() });
            }
        }
        Ok(Rows::none())
    }
}

impl State {
    async fn query(&mut self, query: &ast::Query) -> Result<Rows> {
        let (mut scope, mut commits) = (self.scope().await?, Vec::new());
        if let Some((parts, arguments)) = procedures::called_by(query) {
            let arguments = scope.bind(|binder| binder.constant_arguments(arguments)).await?;
            let (lake, procedure) = procedures::prepare(&scope, &parts, arguments).await?;
            (scope.called, commits) = self.call(lake, &procedure).await?;
            if scope.called.is_none() {
                return Ok(Rows { commits, ..Rows::none() });
            }
        }
        let rows = scope.query(query).await?;
        for (attached, context) in self.lakes.iter_mut().zip(&scope.lakes) {
            if let Access::Write(writer) = &mut attached.access {
                context.report_reads(writer);
            }
        }
        Ok(Rows { commits, ..rows })
    }
}
