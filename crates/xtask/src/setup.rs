//! Installs what a command needs and the machine lacks.

use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, bail};

use crate::digest::refresh;
use crate::prerequisites::{FOR_MODULES, has_wasm_target, missing_node, on_path};
use crate::shell::{Run, read_text};
use crate::workspace::{WASM, Workspace};

#[derive(Clone, Copy)]
pub enum Need {
    /// Rust's wasm target, and a C compiler for SQLite and zstd.
    WasmCompilers,
    /// At the version of the library in Cargo.lock, with its test runner.
    WasmBindgen,
    WasmPack,
    RustLinters,
    /// The dependencies of the npm package in this folder.
    Npm(&'static str),
    Chromium,
    Chromedriver,
    Firefox,
    Python,
    /// The releases of `tests/interop/duckdb-releases.txt`, each with its extensions in a folder of its own. Needs Python.
    OtherDuckdbs,
}

/// System packages come first and all together, so that there is at most one line for the user to run.
pub fn ensure(workspace: &Workspace, needs: &[Need]) -> Result<()> {
    ensure_system_packages(workspace, needs)?;
    needs.iter().try_for_each(|need| need.install(workspace))
}

pub fn ensure_system_packages(workspace: &Workspace, needs: &[Need]) -> Result<()> {
    if let Some(node) = needs.iter().any(|need| matches!(need, Need::Npm(_))).then(missing_node).flatten() {
        bail!("install {node}, then try again");
    }
    let mut missing: Vec<_> = needs.iter().flat_map(|need| need.missing_packages(workspace)).collect();
    missing.sort_unstable();
    missing.dedup();
    if missing.is_empty() {
        return Ok(());
    }
    let packages = missing.join(" ");
    if !on_path("apt-get") {
        bail!("install these with your package manager (the names are Debian's), then try again: {packages}");
    }
    let install = format!("install --yes --no-install-recommends {packages}");
    let is_root = Command::new("id").arg("-u").read()? == "0";
    let sudo = if is_root { "" } else { "sudo " };
    if !workspace.may_use_apt || !(is_root || workspace.command("sudo", "--non-interactive true").succeeds()) {
        bail!(
            "some tools are missing. Run this, then try again:\n\n    {sudo}apt-get update && {sudo}apt-get {install}\n"
        );
    }
    let apt =
        |words| workspace.command("env", &format!("{sudo}env DEBIAN_FRONTEND=noninteractive apt-get -qq {words}"));
    // One unreachable source fails the update, while the others may have all that we need.
    if let Err(error) = apt("update").run() {
        eprintln!("warning: {error}");
    }
    apt(&install).run()
}

impl Need {
    fn missing_packages(self, workspace: &Workspace) -> Vec<&'static str> {
        let found = |(program, package)| (package, on_path(program));
        let packages = match self {
            Need::WasmCompilers => FOR_MODULES.map(found).into(),
            Need::Chromium => vec![("chromium", on_path("chromium"))],
            Need::Chromedriver => vec![("chromium-driver", on_path("chromedriver"))],
            Need::Firefox => vec![("firefox-esr", on_path("firefox-esr") || on_path("firefox"))],
            Need::Python => {
                let can_make_one = || Command::new("python3").args(["-c", "import ensurepip"]).succeeds();
                vec![("python3-venv", workspace.python().exists() || can_make_one())]
            }
            Need::WasmBindgen | Need::WasmPack | Need::RustLinters | Need::Npm(_) | Need::OtherDuckdbs => vec![],
        };
        packages.into_iter().filter(|(_, present)| !present).map(|(package, _)| package).collect()
    }

    fn install(self, workspace: &Workspace) -> Result<()> {
        match self {
            Need::WasmCompilers => wasm_target(workspace),
            Need::WasmBindgen => wasm_bindgen(workspace),
            Need::WasmPack => wasm_pack(workspace),
            Need::RustLinters => rust_linters(workspace),
            Need::Npm(package) => npm_packages(workspace, package),
            Need::Python => python_packages(workspace),
            Need::OtherDuckdbs => other_duckdbs(workspace),
            Need::Chromium | Need::Chromedriver | Need::Firefox => Ok(()),
        }
    }
}

fn wasm_target(workspace: &Workspace) -> Result<()> {
    if has_wasm_target() {
        return Ok(());
    }
    workspace.command("rustup", "target add").arg(WASM).run()
}

fn rust_linters(workspace: &Workspace) -> Result<()> {
    if workspace.cargo("fmt --version").succeeds() && workspace.cargo("clippy --version").succeeds() {
        return Ok(());
    }
    workspace.command("rustup", "component add rustfmt clippy").run()
}

fn wasm_bindgen(workspace: &Workspace) -> Result<()> {
    let lock = read_text(&workspace.root.join("Cargo.lock"))?;
    let version = lock.lines().skip_while(|line| *line != r#"name = "wasm-bindgen""#).nth(1);
    let version = version.and_then(|line| line.split('"').nth(1)).context("Cargo.lock has no wasm-bindgen")?;
    let installed = workspace.command(workspace.tool("wasm-bindgen"), "--version").read();
    if installed.is_ok_and(|installed| installed.split_whitespace().nth(1) == Some(version)) {
        return Ok(());
    }
    let rewriting = ["wasm-bindgen-cli-support", "walrus", "wasmparser", "wasm-encoder", "rustc-demangle", "leb128fmt"];
    cargo_install(workspace, &format!("wasm-bindgen-cli@{version}"), &rewriting)
}

fn wasm_pack(workspace: &Workspace) -> Result<()> {
    let program = workspace.tool("wasm-pack");
    if !program.exists() {
        // The lock file of 0.15.2 names a release of webpki-roots that cannot be had.
        cargo_install(workspace, "wasm-pack@0.15.0", &[])?;
        // With an empty record of its last look for a newer version, it never looks again.
        fs::write(program.with_extension("stamp"), "")?;
    }
    Ok(())
}

/// Optimizes only the `hot` crates: most of a tool is code for downloads and servers.
fn cargo_install(workspace: &Workspace, package: &str, hot: &[&str]) -> Result<()> {
    let (tools, build) = (workspace.cache.join("tools"), workspace.cache.join(format!("build-{}", std::process::id())));
    let mut install = workspace.cargo("install --quiet --locked --force --config profile.release.opt-level=0");
    install.args(hot.iter().map(|name| format!("--config=profile.release.package.{name}.opt-level=2")));
    // On its PATH, or cargo tells the user to put it on theirs.
    install.arg(package).arg("--root").arg(tools).env("PATH", path_with_tools(workspace)?);
    // A target folder of its own, so that it can run beside our build.
    let installed = install.env("CARGO_TARGET_DIR", &build).run();
    let _ = fs::remove_dir_all(build);
    installed
}

pub fn path_with_tools(workspace: &Workspace) -> Result<std::ffi::OsString> {
    let path = env::var_os("PATH").unwrap_or_default();
    Ok(env::join_paths([workspace.cache.join("tools/bin")].into_iter().chain(env::split_paths(&path)))?)
}

fn npm_packages(workspace: &Workspace, package: &str) -> Result<()> {
    let modified = |file| workspace.root.join(package).join(file).metadata().and_then(|file| file.modified()).ok();
    if modified("node_modules/.package-lock.json").is_some_and(|time| Some(time) >= modified("package-lock.json")) {
        return Ok(());
    }
    workspace.npm(package, "ci --ignore-scripts --no-audit --no-fund").run()
}

fn python_packages(workspace: &Workspace) -> Result<()> {
    let (environment, requirements) = (workspace.cache.join("python"), workspace.root.join("tests/requirements.txt"));
    if !workspace.python().starts_with(&environment) {
        return Ok(());
    }
    refresh(&environment, &read_text(&requirements)?, || {
        workspace.command("python3", "-m venv").arg(&environment).run()?;
        workspace.command(workspace.python(), "-m pip install --quiet --requirement").arg(&requirements).run()
    })
}

fn other_duckdbs(workspace: &Workspace) -> Result<()> {
    let python = workspace.command(workspace.python(), "--version").read()?;
    read_text(&workspace.root.join("tests/interop/duckdb-releases.txt"))?.lines().try_for_each(|line| {
        let (release, extensions) = line.split_once(' ').unwrap_or((line, ""));
        let folder = workspace.cache.join("duckdb").join(release);
        let mut install =
            workspace.command(workspace.python(), "-m pip install --quiet --no-deps --no-compile --target");
        install.arg(&folder).arg(format!("duckdb=={release}"));
        install.args(extensions.split_whitespace().map(|name| format!("duckdb-extension-{name}=={release}")));
        refresh(&folder, &format!("{python} {line}"), || install.run())
    })
}
