//! `lakeglass sql`.

use std::io::IsTerminal;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use clap::Args;
use futures::StreamExt;
use indicatif::{HumanBytes, ProgressBar};
use lakeglass_core::Error;
use lakeglass_core::scan::PageCache;
use lakeglass_sql::{Options, Rows, Session, Statement};
use lakeglass_store::Transport;

use crate::attaching::Lakes;
use crate::committing::{Committing, interruptible};
use crate::files::UserFiles;
use crate::opening::{DataArguments, LakeArguments};
use crate::output::{Format, Output};
use crate::report::{Failure, counted};
use crate::{Reading, shell};

/// A statement that ends sooner shows no progress.
const PATIENCE: Duration = Duration::from_millis(400);

#[derive(Args)]
pub struct SqlArguments {
    /// The path or URL of the lake's SQLite catalog; if left out, the SQL attaches its own lakes
    lake: Option<String>,
    /// Statements with semicolons between them; if left out, they are read from stdin, or typed in a shell
    sql: Option<String>,
    #[command(flatten)]
    data: DataArguments,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    committing: Committing,
    /// Say how many files, requests and bytes each statement took
    #[arg(long)]
    stats: bool,
    /// The most memory that joins, sorts and groups may use, in megabytes
    #[arg(long, value_name = "MB", default_value_t = 8192)]
    memory: usize,
}

pub async fn run(mut arguments: SqlArguments) -> Result<(), Failure> {
    let is_sql =
        |text: &mut String| text.contains(' ') && lakeglass_sql::parse(text).is_ok() && !Path::new(text).exists();
    let sql = match arguments.sql.take().or_else(|| arguments.lake.take_if(is_sql)) {
        Some(sql) if sql.ends_with(".sql") && Path::new(&sql).is_file() => {
            return Err(Error::invalid(format!("{sql} is a file, and not SQL"))
                .hint(format!("To run it, write < {sql}."))
                .into());
        }
        Some(sql) => sql,
        None if std::io::stdin().is_terminal() => return shell::run(&Runner::new(arguments, true, true).await?).await,
        None => std::io::read_to_string(std::io::stdin())?,
    };
    let sql = sql.trim_start_matches('\u{feff}');
    let statements = lakeglass_sql::parse(sql).map_err(|error| Failure::in_sql(error, sql))?;
    let is_query = |statement: &&Statement| statement.gives_rows() && !statement.writes();
    if arguments.reading.format == Format::Parquet && statements.iter().filter(is_query).count() > 1 {
        return Err(Error::invalid("A Parquet file holds one result, and there are several queries")
            .hint("Run them one at a time.")
            .into());
    }
    let keeps_pages = statements.iter().filter(is_query).count() > 1;
    let runner = Runner::new(arguments, statements.iter().any(Statement::writes), keeps_pages).await?;
    let outcome = runner.run(sql, statements).await;
    match (runner.session.rollback().await, outcome) {
        (true, Ok(())) => {
            Err(Error::invalid("The SQL ends in the middle of a transaction, so its changes were undone")
                .hint("End it with COMMIT.")
                .into())
        }
        (_, outcome) => outcome,
    }
}

pub struct Runner {
    pub session: Session,
    transport: Transport,
    format: Format,
    shows_stats: bool,
}

impl Runner {
    async fn new(arguments: SqlArguments, writes: bool, keeps_pages: bool) -> Result<Self, Failure> {
        let SqlArguments { lake, data, reading, committing, stats, memory, .. } = arguments;
        let lakes = Lakes { transport: data.transport(), data: data.clone(), note: committing.note() };
        let access = match lake {
            Some(lake) => lakes.open(&LakeArguments { lake, data }, reading.at, writes).await?,
            None if reading.at.is_some() || data.data_path.is_some() => {
                return Err(Error::invalid("--at and --data-path are for a lake on the command line")
                    .hint("In ATTACH, write SNAPSHOT_VERSION and DATA_PATH.")
                    .into());
            }
            None => lakes.stand_in().await?,
        };
        let threads = std::thread::available_parallelism().map_or(1, usize::from);
        let files = Some(Arc::new(UserFiles::new(lakes.transport.clone())) as _);
        let memory_bytes = memory.saturating_mul(1 << 20);
        let pages = Arc::new(PageCache::new(PageCache::USUAL_BYTES.min(memory_bytes / 4)));
        let options = Options { threads, memory_bytes, between_batches: None, pages, keeps_pages, files };
        let (transport, note) = (lakes.transport.clone(), lakes.note.clone());
        let session = Session::with_access(access, options, Some(Box::new(lakes)), note);
        Ok(Self { session, transport, format: reading.format, shows_stats: stats })
    }

    /// Stops at the first statement that fails.
    pub async fn run(&self, sql: &str, statements: Vec<Statement>) -> Result<(), Failure> {
        let mut writes_left = statements.iter().filter(|statement| statement.writes()).count();
        let all = async {
            for statement in statements {
                writes_left -= usize::from(statement.writes());
                match self.run_one(sql, statement).await {
                    // A reader that has had enough must not make a script that writes look as if it had run.
                    Err(Failure::OutputClosed) if writes_left > 0 || self.session.is_in_transaction().await => {}
                    outcome => outcome?,
                }
                tokio::task::consume_budget().await;
            }
            Ok(())
        };
        interruptible(all).await
    }

    async fn run_one(&self, sql: &str, statement: Statement) -> Result<(), Failure> {
        let in_sql = |error| Failure::in_sql(error, sql);
        let meter = Meter {
            runner: self,
            before: (self.transport.requests(), self.transport.bytes()),
            started: Instant::now(),
        };
        let Rows { columns, mut batches, changed, commits, files_deleted } =
            meter.waiting_for(self.session.run(statement)).await.map_err(in_sql)?;
        let changed = changed.map(|rows| counted(rows, "row"));
        for version in &commits {
            eprintln!(
                "Committed snapshot {version}{}",
                changed.as_ref().map(|rows| format!(" ({rows})")).unwrap_or_default()
            );
        }
        if let Some(rows) = changed.filter(|_| commits.is_empty()) {
            eprintln!("Changed {rows}");
        }
        if files_deleted > 0 {
            eprintln!("Deleted {} that no snapshot needs", counted(files_deleted, "file"));
        }
        if !columns.is_empty() {
            // Nothing is written until the query is known to start, so that a failure leaves no header behind.
            let mut next = meter.waiting_for(batches.next()).await.transpose().map_err(in_sql)?;
            let mut output = Output::start(self.format, &columns)?;
            while let Some(batch) = next {
                output.write(&batch)?;
                next = meter.waiting_for(batches.next()).await.transpose().map_err(in_sql)?;
            }
            output.finish()?;
        }
        if self.shows_stats && (!columns.is_empty() || !self.session.scans().is_empty()) {
            eprintln!("{}", meter.summary());
        }
        Ok(())
    }
}

/// What a statement has cost so far.
struct Meter<'a> {
    runner: &'a Runner,
    before: (u64, u64),
    started: Instant,
}

impl Meter<'_> {
    fn summary(&self) -> String {
        let scans = self.runner.session.scans();
        let (read, skipped) = scans.iter().fold((0, 0), |(read, skipped), scan| {
            (read + scan.files_read(), scan.plan().skipped_files().saturating_add(skipped))
        });
        let (requests, bytes) = (
            self.runner.transport.requests() - self.before.0,
            HumanBytes(self.runner.transport.bytes() - self.before.1),
        );
        format!("files: {read} read, {skipped} skipped; requests: {requests}; {bytes}; {:.2?}", self.started.elapsed())
    }

    /// Shows progress on a terminal for as long as `work` keeps the user waiting.
    async fn waiting_for<T>(&self, work: impl Future<Output = T>) -> T {
        let mut work = std::pin::pin!(work);
        let mut spinner: Option<ProgressBar> = None;
        loop {
            if let Ok(outcome) =
                tokio::time::timeout(if spinner.is_some() { PATIENCE / 4 } else { PATIENCE }, &mut work).await
            {
                spinner.inspect(ProgressBar::finish_and_clear);
                return outcome;
            }
            let spinner = spinner.get_or_insert_with(ProgressBar::new_spinner);
            spinner.set_message(self.summary());
            spinner.tick();
        }
    }
}
