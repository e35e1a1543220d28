//! A catalog in DuckDB's own file format. Its tables are copied into an SQLite file, which is read like any other.

mod copy;
mod values;

use std::time::Duration;

use bytes::Bytes;
use futures::future::{try_join, try_join_all};
pub use lakeglass_duckdb_file::is_duckdb;
use lakeglass_duckdb_file::{Error as FileError, File, HEAD_BYTES, Step};

use super::database::damaged;
use crate::storage::{Download, Part};
use crate::{Error, ErrorKind, Result, Storage, location};

/// The headers and the first block, which usually lists the tables.
const START_BYTES: usize = 3 * 4096 + (256 << 10);
/// Past this many rounds of requests, one reply with the whole file is quicker.
const MAX_ROUNDS: usize = 12;
const FIRST_PAUSE: Duration = Duration::from_millis(10);

/// Whether to stop the download of a catalog here, and go on by ranges. `js/head-start.ts` has the same rule.
///
/// A reply that does not have the length of a DuckDB file is compressed, and then it is small.
pub(crate) fn has_enough(start: &[u8], length: u64) -> bool {
    is_duckdb(start) && start.len() >= START_BYTES && length > 1 << 20 && length.is_multiple_of(4096)
}

enum Setback {
    /// Someone is writing, and it is worth waiting for them.
    Busy(Error),
    /// The cause may be a torn read, or a range that went wrong.
    Doubtful(Error),
    Final(Error),
}

impl From<Error> for Setback {
    fn from(error: Error) -> Self {
        Self::Doubtful(error)
    }
}

/// The catalog as of its last commit, as an SQLite file. `first` is the start of the file at `url`, or all of it.
///
/// The file may be replaced as we read, or be open in DuckDB, or be on a host that mishandles ranges.
/// So after a failure it is read again in one reply, and a doubtful failure is believed only if it repeats itself.
pub(crate) async fn to_sqlite(storage: &dyn Storage, url: &str, first: Download) -> Result<Bytes> {
    let attempts = if url.starts_with("file://") { 9 } else { 3 };
    let (mut outcome, mut last_failure) = (read(storage, url, first).await, None);
    for attempt in 1..attempts {
        match &outcome {
            Ok(_) | Err(Setback::Final(_)) => break,
            Err(Setback::Doubtful(error)) if last_failure.replace(error.clone()).as_ref() == Some(error) => break,
            Err(_) => storage.pause(FIRST_PAUSE * (1 << (attempt - 1))).await,
        }
        outcome = read(storage, url, storage.download(url, Part::Whole).await?).await;
    }
    outcome.map_err(|(Setback::Busy(error) | Setback::Doubtful(error) | Setback::Final(error))| error)
}

async fn read(storage: &dyn Storage, url: &str, first: Download) -> Result<Bytes, Setback> {
    let name = location::display(url);
    let refuse = |error| refusal(error).context(&name);
    let changed = || {
        let error = Error::new(ErrorKind::Unreachable, format!("{name} keeps changing while it is read"));
        Setback::Busy(error.hint("Try again when the upload or the checkpoint is over."))
    };
    let (size, is_whole) = (first.size, first.size == first.bytes.len() as u64);
    let mut file = File::new(first.bytes.clone(), size, "ducklake_").map_err(|error| match error {
        FileError::Unsupported(_) => Setback::Final(refuse(error)),
        _ => Setback::Doubtful(refuse(error)),
    })?;
    let fetch_blocks = async {
        for _ in 0..MAX_ROUNDS {
            let Step::Needs(ranges) = file.step().map_err(refuse)? else { return Ok(()) };
            let parts = ranges.iter().map(|range| storage.download(url, Part::Range { range: range.clone(), size }));
            for (range, part) in ranges.iter().zip(try_join_all(parts).await?) {
                if part.validator != first.validator {
                    return Err(changed());
                }
                file.add(range, part.bytes);
            }
        }
        Err(changed())
    };
    let (origin, path, query) = location::split(url);
    let fetch_log = async {
        match storage.download(&format!("{origin}/{path}.wal{query}"), Part::WholeIfThere).await {
            // A link that names its file in the query gives that file whatever the path.
            Ok(log) if !is_duckdb(&log.bytes) => Ok(log.bytes),
            Err(error) if error.kind != ErrorKind::NotFound => Err(error.into()),
            _ => Ok(Bytes::new()),
        }
    };
    let ((), log) = try_join(fetch_blocks, fetch_log).await?;

    // With the same headers before and after, no checkpoint has reused a block or emptied the log in between.
    let head = match storage.download(url, Part::Range { range: 0..size.min(HEAD_BYTES as u64), size }).await {
        Err(_) if is_whole => storage.download(url, Part::Start(|start, _| start.len() >= HEAD_BYTES)).await?,
        head => head?,
    };
    if head.bytes.get(..HEAD_BYTES) != first.bytes.get(..HEAD_BYTES) {
        return Err(changed());
    }
    let tables = file.finish(&log).map_err(|error| log_refusal(error, &name))?;
    copy::to_sqlite(tables).map_err(|error| Setback::Final(error.context(&name)))
}

fn refusal(error: FileError) -> Error {
    let message = match error {
        FileError::Damaged(cause) => return damaged(cause),
        FileError::Unsupported(what) => format!("this DuckDB file has {what}, which lakeglass does not read"),
        FileError::TooLarge(limit) => {
            format!("its tables would take over {} MB, the limit for a file of its size", limit >> 20)
        }
        FileError::UnfinishedLog => "it stops amid a commit or a checkpoint".into(),
    };
    Error::unsupported(message).hint(
        "Make a SQLite copy of the catalog in DuckDB:\n\
         ATTACH 'metadata.ducklake' AS old (READ_ONLY); ATTACH 'catalog.sqlite' AS new (TYPE sqlite); \
         COPY FROM DATABASE old TO new;\n\
         Flush inlined data first if it holds NaN, -0.0 or variants, which that copy changes.",
    )
}

fn log_refusal(error: FileError, name: &str) -> Setback {
    let setback = if error == FileError::UnfinishedLog { Setback::Busy } else { Setback::Final };
    setback(
        refusal(error).context(format_args!("{name}.wal, which holds the latest commits, cannot be replayed")).hint(
            "Have DuckDB move them into the catalog: close the session that has it open, or else run \
         duckdb metadata.ducklake -c CHECKPOINT. Then copy it again. A .wal file left from an earlier copy must go.",
        ),
    )
}
