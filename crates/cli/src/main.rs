//! The `lakeglass` command. Results go to stdout; progress and errors go to stderr.

mod attaching;
mod check;
mod committing;
mod convert;
mod copying;
mod creating;
mod diff;
mod files;
mod import;
mod listings;
mod local_files;
mod opening;
mod output;
mod page;
mod publish;
mod query;
mod report;
mod serve;
mod shell;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, CommandFactory, Parser, Subcommand};
use committing::Committing;
use lakeglass_core::At;
use opening::LakeArguments;
use output::Format;
use report::Failure;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Planning recurses as deep as a query nests. Only the pages that are touched are ever allocated.
const STACK_BYTES: usize = 256 << 20;

#[derive(Parser)]
#[command(version, about)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Create an empty lake
    Init {
        /// The path of its catalog, an SQLite file
        lake: String,
        /// The folder for its data files; a relative one is beside the catalog [default: LAKE.files/]
        #[arg(long, value_name = "PATH")]
        data_path: Option<String>,
        #[command(flatten)]
        committing: Committing,
    },
    /// Run SQL, in DuckDB's dialect: queries, and statements that commit
    Sql(query::SqlArguments),
    /// Add the rows of CSV, TSV, JSON or Parquet files to a table, which is created if need be
    Import(import::ImportArguments),
    /// Make a table what it was at an earlier snapshot, in a new one
    Restore {
        #[command(flatten)]
        lake: LakeArguments,
        /// Its name now, or else its name then
        table: String,
        /// The snapshot to go back to: a version, or a time such as '2025-01-31 09:30' (UTC)
        #[arg(long, value_name = "VERSION|TIMESTAMP", allow_hyphen_values = true)]
        at: At,
        #[command(flatten)]
        committing: Committing,
    },
    /// List the tables and views, with their row counts
    Tables {
        #[command(flatten)]
        lake: LakeArguments,
        #[command(flatten)]
        reading: Reading,
    },
    /// List the snapshots, newest first
    Log {
        #[command(flatten)]
        lake: LakeArguments,
        /// Only those that changed this table
        table: Option<String>,
        #[command(flatten)]
        reading: Reading,
    },
    /// Show how a table differs between two snapshots: rows changed, removed and added, and its schema
    Diff(diff::Arguments),
    /// Look for damage in a lake's catalog, files and statistics; for a URL, test its host and its page too
    Check(check::Arguments),
    /// Show the lake in a browser: serves the page and the lake's files on this computer only
    Serve {
        #[command(flatten)]
        lake: LakeArguments,
        /// Any free port, if left out
        #[arg(long, default_value_t = 0, hide_default_value = true)]
        port: u16,
        /// Also serve the lake's files that are in this folder, outside its data path
        #[arg(long, value_name = "FOLDER")]
        allow_path: Vec<PathBuf>,
    },
    /// Make a static site of the lake: the page, a catalog and the data
    Publish(publish::Arguments),
    /// Copy a lake, with its whole history, to a new SQLite catalog
    Convert(convert::Arguments),
    /// Print the script that completes these commands in a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
struct Reading {
    /// The snapshot to read: a version, or a time such as '2025-01-31 09:30' (UTC)
    #[arg(long, value_name = "VERSION|TIMESTAMP", allow_hyphen_values = true)]
    at: Option<At>,
    #[arg(long, value_enum, default_value_t = Format::Table)]
    format: Format,
}

impl Reading {
    fn at(&self) -> At {
        self.at.unwrap_or(At::Latest)
    }
}

fn main() -> ExitCode {
    let command = Cli::parse().command;
    report::catch_panics();
    let runner = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
        let runtime =
            tokio::runtime::Builder::new_multi_thread().enable_all().thread_stack_size(STACK_BYTES / 4).build()?;
        let outcome = runtime.block_on(run(command));
        runtime.shutdown_background();
        outcome
    });
    match runner.map_err(Failure::from).and_then(|runner| runner.join().unwrap_or_else(|_| Err(Failure::panicked()))) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => failure.report(),
    }
}

async fn run(command: Command) -> Result<(), Failure> {
    match command {
        Command::Init { lake, data_path, committing } => {
            creating::init(&lake, data_path.as_deref(), &committing.note()).await
        }
        Command::Sql(arguments) => query::run(arguments).await,
        Command::Import(arguments) => import::run(arguments).await,
        Command::Restore { lake, table, at, committing } => committing::restore(&lake, &table, at, &committing).await,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "lakeglass", &mut script);
            Ok(std::io::stdout().write_all(&script)?)
        }
        Command::Tables { lake, reading } => listings::tables(&lake.read().await?, &reading).await,
        Command::Log { lake, table, reading } => listings::log(&lake.read().await?, table.as_deref(), &reading).await,
        Command::Diff(arguments) => diff::run(arguments).await,
        Command::Check(arguments) => check::run(arguments).await,
        Command::Serve { lake, port, allow_path } => serve::run(lake, port, &allow_path).await,
        Command::Publish(arguments) => publish::run(arguments).await,
        Command::Convert(arguments) => convert::run(arguments).await,
    }
}
