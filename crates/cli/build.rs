//! Puts the page inside the binary: writes `$OUT_DIR/site.rs`, a `&[(&str, &[u8])]` of paths and contents.
//!
//! A release build takes the site from the folder that `LAKEGLASS_SITE` names, or else builds it, so that
//! `cargo install` gives a whole product. A debug build holds no site, so that `cargo test` needs no wasm tools,
//! unless `LAKEGLASS_EMBED_SITE` is set.

#[path = "../xtask/src/prerequisites.rs"]
mod prerequisites;

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs, io};

use prerequisites::{FOR_MODULES, WASM, has_wasm_target, missing_node, on_path};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// What the site is made from. `web` is not named whole, because building fills its `node_modules`.
const SOURCES: [&str; 12] = [
    ".cargo",
    "Cargo.lock",
    "Cargo.toml",
    "crates",
    "index.html",
    "sample/lake",
    "web/Cargo.toml",
    "web/css",
    "web/js",
    "web/npm",
    "web/package-lock.json",
    "web/src",
];

fn main() -> ExitCode {
    match embed_site() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: cannot put the page inside the binary: {error}");
            ExitCode::FAILURE
        }
    }
}

fn embed_site() -> Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let mut entries = String::new();
    println!("cargo::rerun-if-env-changed=LAKEGLASS_EMBED_SITE");
    if env::var("PROFILE")? == "release" || env::var_os("LAKEGLASS_EMBED_SITE").is_some() {
        let root = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("../..");
        println!("cargo::rerun-if-env-changed=LAKEGLASS_SITE");
        let site = match env::var_os("LAKEGLASS_SITE").filter(|folder| !folder.is_empty()) {
            Some(folder) => given_site(root.join(folder))?,
            None => build_site(&root, &out)?,
        };
        list_files(&site, "", &mut entries)?;
    }
    Ok(fs::write(out.join("site.rs"), format!("&[\n{entries}]\n"))?)
}

fn given_site(folder: PathBuf) -> Result<PathBuf> {
    if !folder.join("index.html").is_file() {
        return Err(format!("LAKEGLASS_SITE names {}, which has no index.html", folder.display()).into());
    }
    println!("cargo::rerun-if-changed={}", folder.display());
    Ok(folder)
}

/// Names all that is missing, before anything of the site is compiled.
fn check_prerequisites() -> Result<()> {
    let (programs, packages): (Vec<_>, Vec<_>) =
        FOR_MODULES.into_iter().filter(|(program, _)| !on_path(program)).unzip();
    let mut missing = Vec::from_iter(missing_node());
    if !programs.is_empty() {
        missing.push(format!("{} (on Debian: sudo apt-get install {})", programs.join(", "), packages.join(" ")));
    }
    // Where there is rustup, `cargo xtask` has it add the target.
    if !has_wasm_target() && !on_path("rustup") {
        missing.push(format!("Rust's {WASM} target (with rustup: rustup target add {WASM})"));
    }
    if missing.is_empty() { Ok(()) } else { Err(format!("building it needs {}", missing.join(", and ")).into()) }
}

fn build_site(root: &Path, out: &Path) -> Result<PathBuf> {
    check_prerequisites()?;
    for source in SOURCES {
        println!("cargo::rerun-if-changed={}", root.join(source).display());
    }
    let site = out.join("site");
    let mut xtask = Command::new(env::var("CARGO")?);
    xtask.args(["xtask", "site", "--no-apt", "--out"]).arg(&site).current_dir(root).stdout(io::stderr());
    for (name, _) in env::vars_os().filter(|(name, _)| name.to_str().is_some_and(describes_outer_build)) {
        xtask.env_remove(name);
    }
    // The outer cargo holds the lock on its own folders.
    xtask.env("CARGO_TARGET_DIR", out.join("target")).env("CARGO_BUILD_BUILD_DIR", out.join("target"));
    if !xtask.status()?.success() {
        return Err("`cargo xtask site` failed, for the reason above".into());
    }
    Ok(site)
}

/// Flags and tools chosen for the native binary would break the wasm modules, or drop their own flags.
fn describes_outer_build(variable: &str) -> bool {
    let starts_with = |prefixes: &[&str]| prefixes.iter().any(|prefix| variable.starts_with(prefix));
    let finds_crates = starts_with(&["CARGO_HOME", "CARGO_HTTP_", "CARGO_NET_", "CARGO_REGISTR"]);
    let plain = ["AR", "CC", "CFLAGS", "DEBUG", "HOST", "NUM_JOBS", "OPT_LEVEL", "OUT_DIR", "PROFILE", "TARGET"];
    plain.contains(&variable) || (starts_with(&["CARGO_", "DEP_", "RUSTC", "RUSTDOC", "RUSTFLAGS"]) && !finds_crates)
}

fn list_files(folder: &Path, prefix: &str, entries: &mut String) -> Result<()> {
    let mut children = fs::read_dir(folder)?.collect::<io::Result<Vec<_>>>()?;
    children.sort_by_key(fs::DirEntry::file_name);
    for child in children {
        let (path, name) = (child.path(), format!("{prefix}{}", child.file_name().to_string_lossy()));
        if path.is_dir() {
            list_files(&path, &format!("{name}/"), entries)?;
        } else {
            *entries += &format!("    ({name:?}, include_bytes!({path:?}).as_slice()),\n");
        }
    }
    Ok(())
}
