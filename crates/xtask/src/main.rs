//! The project's chores: `cargo xtask --help`.
//!
//! Each command first installs what it needs. This crate links none of the product, so it starts quickly.

mod bench;
mod checks;
mod demo;
mod digest;
mod modules;
mod package;
mod prerequisites;
mod release;
mod setup;
mod shell;
mod site;
mod workspace;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};

use crate::modules::Profile;
use crate::site::Site;
use crate::workspace::Workspace;

#[derive(Parser)]
#[command(bin_name = "cargo xtask", about = "Set up, build, test and measure lakeglass")]
struct Cli {
    #[command(subcommand)]
    task: Task,
    /// Name missing system packages instead of installing them
    #[arg(long, global = true)]
    no_apt: bool,
}

#[derive(Subcommand)]
enum Task {
    /// Build the page and serve it with the sample lake
    Demo {
        /// [default: 8080, or any free port]
        #[arg(long)]
        port: Option<u16>,
        /// Do not optimize
        #[arg(long)]
        quick: bool,
    },
    /// Build the static site
    Site {
        /// Do not optimize
        #[arg(long)]
        quick: bool,
        /// Leave out the SQL module
        #[arg(long)]
        no_sql: bool,
        /// [default: dist]
        #[arg(long, value_name = "DIR")]
        out: Option<PathBuf>,
    },
    /// Build the site in dist/, and target/release/lakeglass with the site inside
    Build,
    /// Make a release's archive, with the binary and the site, and the npm package's tarball
    Package {
        /// Do not optimize
        #[arg(long)]
        quick: bool,
        /// [default: target/package]
        #[arg(long, value_name = "DIR")]
        out: Option<PathBuf>,
    },
    /// Run every test, or only the given suites
    Test { suites: Vec<checks::Suite> },
    /// Check formatting, lints and types, in every language or only the given ones
    Lint { languages: Vec<checks::Language> },
    /// Check answers and timings on large lakes, beside DuckDB-Wasm
    Bench(bench::Options),
}

fn main() -> ExitCode {
    match run(Cli::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(cli: Cli) -> Result<()> {
    let workspace = &Workspace::locate(!cli.no_apt)?;
    match cli.task {
        Task::Demo { port, quick } => demo::serve(workspace, port, Profile::new(quick)),
        Task::Site { quick, no_sql, out } => {
            let out = out.unwrap_or_else(|| workspace.dist());
            let site = Site::without_sql(workspace, Profile::new(quick), &out)?;
            if no_sql { Ok(()) } else { site.add_sql() }
        }
        Task::Build => release::binary(workspace, &release::site(workspace)?).map(drop),
        Task::Package { quick, out } => package::run(workspace, Profile::new(quick), out),
        Task::Test { suites } => checks::test(workspace, &suites),
        Task::Lint { languages } => checks::lint(workspace, &languages),
        Task::Bench(options) => bench::run(workspace, options),
    }
}
