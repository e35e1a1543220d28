//! The last SQL query. It runs only as far as the rows that the page has asked for.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use arrow_array::RecordBatch;
use futures::channel::oneshot;
use futures::lock::Mutex;
use futures::{FutureExt, StreamExt};
use lakeglass_core::{At, Column, Error, Lake};
use lakeglass_protocol::{Failure, Page, Span};
use lakeglass_sql::{Options, Rows, Session, SqlError};
use lakeglass_store::Transport;

use crate::opening::OpenLake;
use crate::pace::{breathe, reporting};
use crate::replies::{self, MAX_WINDOW_ROWS, failure};

/// For joins, sorts and groups. With the cache and the result, it stays well inside a module's 4 GB.
const WORKING_BYTES: usize = 1536 << 20;
const RESULT_BYTES: usize = 512 << 20;

#[derive(Default)]
pub struct LastQuery(RefCell<Option<Rc<Query>>>);

struct Query {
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

impl OpenLake {
    pub async fn sql(&self, text: &str, at: i64, limit: u64, report: &dyn Fn(&Page)) -> Result<Page, Failure> {
        self.query.0.take();
        let (lake, transport) = self.metered();
        let options = Options {
            threads: 1,
            memory_bytes: WORKING_BYTES,
            between_batches: Some(Arc::new(|| pause().boxed())),
            files: None,
        };
        let query = Rc::new(Query {
            session: Session::new(lake.clone(), At::Version(at), options),
            lake,
            transport,
            columns: RefCell::default(),
            rest: Mutex::default(),
            batches: RefCell::default(),
            bytes: Cell::default(),
            ending: RefCell::default(),
        });
        let run = async {
            let mut statements = lakeglass_sql::parse(text)?;
            let last = statements
                .pop()
                .ok_or_else(|| Error::invalid("There is no statement to run.").hint("Try SHOW TABLES."))?;
            // Nothing that a statement does outlasts it but USE, so the earlier ones need not give their rows.
            for statement in statements {
                query.session.run(statement).await?;
            }
            query.session.run(last).await
        };
        let rows = run.await.map_err(sql_failure)?;
        query.columns.replace(rows.columns.clone());
        *query.rest.lock().await = Some(rows);
        // Until its first rows are in, a query belongs to this call alone, and cancelling the call ends it.
        let page = query.window(0, limit, report).await?;
        self.query.0.replace(Some(query));
        Ok(page)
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
