//! Tests and linters.
//!
//! Everything uses the dev profile, and the same selection of packages as plain `cargo test`:
//! another selection would turn on other features, and compile DataFusion again.

use std::fs;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Result, ensure};
use clap::ValueEnum;
use lakeglass_host::{Server, folder};

use crate::modules::Profile;
use crate::package;
use crate::setup::{self, Need};
use crate::shell::{Run, files};
use crate::site::{self, Site};
use crate::workspace::{WASM, Workspace};

/// The wasm tests have their host's URL compiled in, so a steady port saves compiling them again.
const TEST_HOST_PORT: u16 = 28417;

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum Suite {
    /// `cargo test`
    Rust,
    /// The core inside Chromium
    Wasm,
    /// The built page, driven as a user would
    Browser,
    /// The CLI against DuckDB
    Interop,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum Language {
    Python,
    Typescript,
    Rust,
}

pub fn test(workspace: &Workspace, suites: &[Suite]) -> Result<()> {
    let needs = |suite| match suite {
        Suite::Rust => vec![],
        Suite::Wasm => vec![Need::WasmCompilers, Need::WasmBindgen, Need::WasmPack, Need::Chromium, Need::Chromedriver],
        Suite::Browser => {
            [&site::NEEDS[..], &[Need::Npm("tests/browser"), Need::Chromium, Need::Firefox, Need::Python]].concat()
        }
        Suite::Interop => vec![Need::Python, Need::OtherDuckdbs],
    };
    check_each(workspace, suites, needs, |suite| match suite {
        Suite::Rust => workspace.cargo("test").run(),
        Suite::Wasm => test_wasm(workspace),
        Suite::Browser => test_browser(workspace),
        Suite::Interop => {
            let mut pytest = workspace.command(workspace.python(), "-m pytest tests/interop");
            pytest.env("LAKEGLASS_BIN", test_binary(workspace)?).run()
        }
    })
}

pub fn lint(workspace: &Workspace, languages: &[Language]) -> Result<()> {
    let needs = |language| match language {
        Language::Python => vec![Need::Python],
        Language::Typescript => vec![Need::Npm("web"), Need::Npm("tests/browser"), Need::Npm("tests/bench")],
        Language::Rust => vec![Need::RustLinters, Need::WasmCompilers],
    };
    check_each(workspace, languages, needs, |language| match language {
        Language::Python => lint_python(workspace),
        Language::Typescript => lint_typescript(workspace),
        Language::Rust => lint_rust(workspace),
    })
}

/// Runs the `chosen` checks, or all if none is. One that fails does not stop the rest.
fn check_each<Check: ValueEnum + Copy + std::fmt::Debug>(
    workspace: &Workspace,
    chosen: &[Check],
    needs: impl Fn(Check) -> Vec<Need>,
    run: impl Fn(Check) -> Result<()>,
) -> Result<()> {
    let checks = if chosen.is_empty() { Check::value_variants() } else { chosen };
    setup::ensure(workspace, &checks.iter().copied().flat_map(needs).collect::<Vec<_>>())?;
    let timed = |&check| {
        let start = Instant::now();
        (check, run(check), start.elapsed().as_secs())
    };
    let results: Vec<_> = checks.iter().map(timed).collect();
    println!();
    for (check, result, seconds) in &results {
        match result {
            Ok(()) => println!("{check:?}: passed in {seconds} s"),
            Err(error) => println!("{check:?}: FAILED after {seconds} s: {error:#}"),
        }
    }
    let failed = results.iter().filter(|(_, result, _)| result.is_err()).count();
    ensure!(failed == 0, "{failed} of {} failed", results.len());
    Ok(())
}

/// The CLI that `cargo test` builds for its own tests.
fn test_binary(workspace: &Workspace) -> Result<PathBuf> {
    workspace.cargo("test --no-run --quiet").run()?;
    let binary = workspace.binary("debug");
    ensure!(binary.exists(), "`cargo test` did not build {}", binary.display());
    Ok(binary)
}

fn test_wasm(workspace: &Workspace) -> Result<()> {
    let start = |port| Server::start_open(port, folder(workspace.root.join("tests/fixtures/lakes")));
    let host = start(TEST_HOST_PORT).or_else(|_| start(0))?;
    // The test runner adds `--headless` and `--no-sandbox` itself.
    let offline = ["disable-background-networking", "disable-component-update", "disable-sync", "no-first-run"];
    let capabilities = workspace.scratch("webdriver.json");
    fs::create_dir_all(workspace.scratch(""))?;
    fs::write(&capabilities, serde_json::json!({ "goog:chromeOptions": { "args": offline } }).to_string())?;
    workspace
        .command(workspace.tool("wasm-pack"), "test --headless --chrome --mode no-install crates/wasm")
        .env("PATH", setup::path_with_tools(workspace)?)
        .env("LAKEGLASS_TEST_HOST", host.url())
        .env("WASM_BINDGEN_TEST_WEBDRIVER_JSON", capabilities)
        .env("WASM_BINDGEN_TEST_TIMEOUT", "600")
        .run()
}

fn test_browser(workspace: &Workspace) -> Result<()> {
    let site = workspace.scratch("test-site");
    Site::without_sql(workspace, Profile::Quick, &site)?.add_sql()?;
    workspace
        .npm("tests/browser", "test")
        .env("LAKEGLASS_TARBALL", package::npm_tarball(workspace, &site, &workspace.scratch(""))?)
        .env("LAKEGLASS_SITE", site)
        .env("LAKEGLASS_BIN", test_binary(workspace)?)
        .env("LAKEGLASS_PYTHON", workspace.python())
        .run()
}

fn lint_rust(workspace: &Workspace) -> Result<()> {
    workspace.cargo("fmt --all --check").run()?;
    let wasm =
        format!("--package lakeglass-web --package lakeglass-wasm --features lakeglass-wasm/sql --target {WASM}");
    for selection in ["--workspace", &wasm] {
        let mut clippy = workspace.cargo(&format!("clippy --all-targets {selection} -- -D warnings"));
        clippy.env("LAKEGLASS_TEST_HOST", format!("http://127.0.0.1:{TEST_HOST_PORT}")).run()?;
    }
    Ok(())
}

fn lint_typescript(workspace: &Workspace) -> Result<()> {
    for package in ["web", "tests/browser", "tests/bench"] {
        workspace.npm(package, "run lint").run()?;
    }
    ["web", "tests/bench"].iter().try_for_each(|package| workspace.npm(package, "run typecheck").run())
}

fn lint_python(workspace: &Workspace) -> Result<()> {
    let python = |words| workspace.command(workspace.python(), words);
    python("-m ruff check --config tests/pyproject.toml sample tests").run()?;
    python("-m ruff format --check --config tests/pyproject.toml sample tests").run()?;
    let is_source = |name: &str| name.ends_with(".py") && !name.starts_with("test_") && name != "conftest.py";
    let mut sources = [files(&workspace.root.join("sample"))?, files(&workspace.root.join("tests"))?].concat();
    sources.retain(|file| file.file_name().is_some_and(|name| is_source(&name.to_string_lossy())));
    let sources = sources.iter().filter_map(|file| file.strip_prefix(&workspace.root).ok());
    python("-m mypy --strict --config-file tests/pyproject.toml").args(sources).run()
}
