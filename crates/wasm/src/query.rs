//! The last SQL query. It runs only as far as the rows that the page has asked for.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use arrow_array::RecordBatch;
use futures::channel::oneshot;
use futures::lock::Mutex;
use futures::{FutureExt, StreamExt, TryStreamExt, stream};
use lakeglass_core::scan::PageCache;
use lakeglass_core::{At, Column, Error, Lake};
use lakeglass_protocol::{Failure, FailureKind, Page, Span};
use lakeglass_sql::{Options, Rows, Session, SqlError, Statement};
use lakeglass_store::Transport;

use crate::download::Batches;
use crate::opening::OpenLake;
use crate::pace::{breathe, reporting};
use crate::replies::{self, MAX_WINDOW_ROWS, failure};

/// For joins, sorts and groups. With the caches and the result, it stays well inside a module's 4 GB.
const WORKING_BYTES: usize = 1536 << 20;
const RESULT_BYTES: usize = 512 << 20;

#[derive(Default)]
pub struct LastQuery(RefCell<Option<Rc<Query>>>, RefCell<Option<Written>>, Arc<PageCache>);

pub type Started = Result<Rc<Query>, Failure>;

/// What came of a script that the user has run in a playground.
pub struct Written {
    pub text: String,
    /// The latest version after it.
    pub at: i64,
    pub result: Started,
}

pub struct Query {
    session: Session,
    lake: Lake,
    transport: Transport,
    columns: RefCell<Vec<Column>>,
    /// `None` before the query starts and after it ends.
    rest: Mutex<Option<Rows>>,
    /// Each with the offset of its first row.
    batches: RefCell<Vec<(u64, RecordBatch)>>,
    bytes: Cell<usize>,
    ending: RefCell<Option<Result<(), Failure>>>,
}

impl LastQuery {
    pub fn keep(&self, written: Written) {
        self.1.replace(Some(written));
    }

    /// Asking for the rows of a script that writes never runs it, since a link may be who asks.
    fn written(&self, text: &str, at: i64) -> Started {
        match &*self.1.borrow() {
            Some(written) if written.text == text && written.at == at => written.result.clone(),
            _ => Err(Failure {
                kind: FailureKind::WouldWrite,
                ..failure(Error::invalid("This SQL would change the lake, so it was not run."))
            }),
        }
    }
}

pub fn would_write(text: &str) -> bool {
    lakeglass_sql::parse(text).is_ok_and(|script| script.iter().any(Statement::writes))
}

pub fn options() -> Options {
    Options {
        threads: 1,
        memory_bytes: WORKING_BYTES,
        between_batches: Some(Arc::new(|| pause().boxed())),
        ..Options::default()
    }
}

impl OpenLake {
    pub async fn sql(&self, text: &str, at: i64, limit: u64, report: &dyn Fn(&Page)) -> Result<Page, Failure> {
        self.query.0.take();
        let query = if would_write(text) { self.query.written(text, at)? } else { self.read(text, at).await? };
        // Until its first rows are in, a query belongs to this call alone, and cancelling the call ends it.
        let page = query.window(0, limit, report).await?;
        self.query.0.replace(Some(query));
        Ok(page)
    }

    async fn read(&self, text: &str, at: i64) -> Started {
        let (lake, transport) = self.metered();
        let options = Options { pages: self.query.2.clone(), keeps_pages: true, ..options() };
        let session = Session::new(lake.clone(), At::Version(at), options);
        Query::start(session, lake, transport, text, |_, _| ()).await
    }

    /// Every row of a query, which runs anew and keeps none of them. A script that wrote is not run twice.
    pub async fn whole_result(&self, text: &str, at: i64) -> Result<(Vec<Column>, Batches<'static>), Failure> {
        if would_write(text) {
            let query = self.query.written(text, at)?;
            query.window(u64::MAX, 0, &|_| ()).await?;
            let batches: Vec<_> = query.batches.borrow().iter().map(|(_, batch)| Ok(batch.clone())).collect();
            return Ok((query.columns.borrow().clone(), stream::iter(batches).boxed_local()));
        }
        let query = self.read(text, at).await?;
        let batches = stream::iter(query.rest.lock().await.take()).flat_map(|rows| rows.batches);
        Ok((query.columns.take(), batches.map_err(|failure| failure.error).boxed_local()))
    }

    pub fn last_scans(&self) -> Result<Vec<Arc<lakeglass_core::scan::Scan>>, Failure> {
        Ok(self.query.0.borrow().as_ref().map(|query| query.session.scans()).unwrap_or_default())
    }

    pub async fn sql_rows(&self, offset: u64, limit: u64, report: &dyn Fn(&Page)) -> Result<Page, Failure> {
        let query = self.query.0.borrow().clone();
        let gone = || failure(Error::invalid("The query's result is gone").hint("Run the query again."));
        query.ok_or_else(gone)?.window(offset, limit, report).await
    }
}

impl Query {
    /// Runs a script up to its last statement's rows. `watch` sees each result, and whether a transaction is open.
    pub async fn start(
        session: Session,
        lake: Lake,
        transport: Transport,
        text: &str,
        mut watch: impl FnMut(&Rows, bool),
    ) -> Started {
        let mut last = None;
        for statement in lakeglass_sql::parse(text).map_err(sql_failure)? {
            let rows = session.run(statement).await.map_err(sql_failure)?;
            watch(&rows, session.is_in_transaction().await);
            last = Some(rows);
        }
        if session.is_in_transaction().await {
            let error = Error::invalid("The script ends inside a transaction, which was rolled back.");
            return Err(failure(error.hint("Run BEGIN, the statements and COMMIT together.")));
        }
        let nothing = || failure(Error::invalid("There is no statement to run.").hint("Try SHOW TABLES."));
        let rows = last.ok_or_else(nothing)?;
        Ok(Rc::new(Self {
            session,
            lake,
            transport,
            columns: rows.columns.clone().into(),
            rest: Mutex::new(Some(rows)),
            batches: RefCell::default(),
            bytes: Cell::default(),
            ending: RefCell::default(),
        }))
    }

    async fn window(&self, offset: u64, limit: u64, report: &dyn Fn(&Page)) -> Result<Page, Failure> {
        let end = offset.saturating_add(limit.min(MAX_WINDOW_ROWS));
        let pull = async {
            // One row past the window shows whether it is the last.
            while self.known_rows() <= end && self.ending.borrow().is_none() {
                self.pull().await;
                breathe().await;
            }
        };
        reporting(pull, || report(&self.page(offset, end))).await;
        match self.ending.borrow().clone() {
            Some(Err(failure)) if self.known_rows() < end => Err(failure),
            _ => Ok(self.page(offset, end)),
        }
    }

    async fn pull(&self) {
        let mut rest = self.rest.lock().await;
        let Some(rows) = rest.as_mut() else { return };
        let ending = match rows.batches.next().await {
            Some(Ok(_)) if self.bytes.get() > RESULT_BYTES => {
                let message = format!("The result outgrew this tab's memory after {} rows", self.known_rows());
                Err(failure(
                    Error::unsupported(message)
                        .hint("Narrow it with WHERE or LIMIT, or export it with the command line."),
                ))
            }
            Some(Ok(batch)) => {
                self.bytes.set(self.bytes.get() + batch.get_array_memory_size());
                let offset = self.known_rows();
                return self.batches.borrow_mut().push((offset, batch));
            }
            Some(Err(error)) => Err(sql_failure(error)),
            None => Ok(()),
        };
        *rest = None;
        self.ending.replace(Some(ending));
    }

    fn known_rows(&self) -> u64 {
        self.batches.borrow().last().map_or(0, |(offset, batch)| offset + batch.num_rows() as u64)
    }

    fn page(&self, offset: u64, end: u64) -> Page {
        let within = |(start, batch): &(u64, RecordBatch)| {
            let [from, to] = [offset, end].map(|row| row.saturating_sub(*start).min(batch.num_rows() as u64) as usize);
            (from < to).then(|| batch.slice(from, to - from))
        };
        let batches: Vec<_> = self.batches.borrow().iter().filter_map(within).collect();
        Page {
            columns: replies::columns(&self.columns.borrow()),
            offset,
            rows: replies::rows(&batches, &self.columns.borrow()),
            known_rows: self.known_rows(),
            complete: *self.ending.borrow() == Some(Ok(())),
            work: replies::work(self.session.scans().iter().map(Arc::as_ref), &self.transport),
            data: self.lake.data_location(),
        }
    }
}

/// [`breathe`], as a future that may cross threads, which is what DataFusion polls.
fn pause() -> impl Future<Output = ()> + Send {
    let waiting = crate::pace::is_turn_over().then(|| {
        let (resume, waiting) = oneshot::channel();
        wasm_bindgen_futures::spawn_local(breathe().map(|()| resume.send(()).unwrap_or_default()));
        waiting
    });
    futures::future::OptionFuture::from(waiting).map(drop)
}

fn sql_failure(error: SqlError) -> Failure {
    let span = error.span.map(|[(line, column), (end_line, end_column)]| Span { line, column, end_line, end_column });
    Failure { span, ..failure(error.error) }
}
