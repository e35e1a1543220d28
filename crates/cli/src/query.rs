//! `lakeglass sql`.

use std::io::IsTerminal;
use std::time::{Duration, Instant};

use futures::StreamExt;
use indicatif::{HumanBytes, ProgressBar};
use lakeglass_core::Error;
use lakeglass_sql::{Options, Session};
use lakeglass_store::Transport;

use crate::Reading;
use crate::opening::{LakeArguments, OpenLake};
use crate::output::{Format, Output};
use crate::report::Failure;

/// A statement that ends sooner shows no progress.
const PATIENCE: Duration = Duration::from_millis(400);

pub async fn run(
    lake: &LakeArguments,
    sql: Option<String>,
    reading: &Reading,
    shows_stats: bool,
    megabytes: usize,
) -> Result<(), Failure> {
    let sql = match sql {
        Some(sql) => sql,
        None if std::io::stdin().is_terminal() => {
            return Err(Error::invalid("There is no SQL to run")
                .hint("Give it after the lake, in quotes, or pipe a script in.")
                .into());
        }
        None => std::io::read_to_string(std::io::stdin())?,
    };
    let sql = sql.trim_start_matches('\u{feff}');
    let in_sql = |error| Failure::in_sql(error, sql);
    let statements = lakeglass_sql::parse(sql).map_err(in_sql)?;
    if reading.format == Format::Parquet && statements.iter().filter(|statement| statement.gives_rows()).count() > 1 {
        return Err(Error::invalid("A Parquet file holds one result, and there are several queries")
            .hint("Run them one at a time.")
            .into());
    }
    let OpenLake { lake, transport, .. } = lake.open().await?;
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    let session = Session::new(
        lake,
        reading.at(),
        Options { threads, memory_bytes: megabytes.saturating_mul(1 << 20), between_batches: None },
    );
    for statement in statements {
        let meter = Meter {
            session: &session,
            transport: &transport,
            before: (transport.requests(), transport.bytes()),
            started: Instant::now(),
        };
        let gives_rows = statement.gives_rows();
        let mut rows = session.run(statement).await.map_err(in_sql)?;
        if !gives_rows {
            continue;
        }
        // Nothing is written until the query is known to start, so that a failure leaves no header behind.
        let mut next = meter.waiting_for(rows.batches.next()).await.transpose().map_err(in_sql)?;
        let mut output = Output::start(reading.format, &rows.columns)?;
        while let Some(batch) = next {
            output.write(&batch)?;
            next = meter.waiting_for(rows.batches.next()).await.transpose().map_err(in_sql)?;
        }
        output.finish()?;
        if shows_stats {
            eprintln!("{}", meter.summary());
        }
    }
    Ok(())
}

/// What a statement has cost so far.
struct Meter<'a> {
    session: &'a Session,
    transport: &'a Transport,
    before: (u64, u64),
    started: Instant,
}

impl Meter<'_> {
    fn summary(&self) -> String {
        let scans = self.session.scans();
        let (read, skipped) = scans
            .iter()
            .fold((0, 0), |(read, skipped), scan| (read + scan.files_read(), skipped + scan.plan().skipped.len()));
        let (requests, bytes) =
            (self.transport.requests() - self.before.0, HumanBytes(self.transport.bytes() - self.before.1));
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
