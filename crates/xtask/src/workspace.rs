//! Where things are, and commands that run there.

use std::env::{self, consts::EXE_SUFFIX};
use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};

pub use crate::prerequisites::WASM;
use crate::shell::Run;

pub struct Workspace {
    pub root: PathBuf,
    /// Cargo's target folder.
    pub target: PathBuf,
    /// Installed tools and downloads, which outlive the checkout.
    pub cache: PathBuf,
    pub may_use_apt: bool,
}

impl Workspace {
    pub fn locate(may_use_apt: bool) -> Result<Workspace> {
        let metadata = Command::new("cargo").args(["metadata", "--no-deps", "--format-version=1"]).read()?;
        let metadata: serde_json::Value = serde_json::from_str(&metadata)?;
        let path = |key| metadata[key].as_str().map(PathBuf::from).with_context(|| format!("cargo gave no {key}"));
        let caches = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
        let caches = caches.or_else(|| Some(env::home_dir()?.join(".cache"))).context("there is no home folder")?;
        let cache = caches.join("lakeglass");
        Ok(Workspace { root: path("workspace_root")?, target: path("target_directory")?, cache, may_use_apt })
    }

    pub fn dist(&self) -> PathBuf {
        self.root.join("dist")
    }

    /// A place for our own build products, beside cargo's.
    pub fn scratch(&self, name: &str) -> PathBuf {
        self.target.join("xtask").join(name)
    }

    /// The CLI, as built in `debug` or `release`.
    pub fn binary(&self, profile: &str) -> PathBuf {
        self.target.join(profile).join(format!("lakeglass{EXE_SUFFIX}"))
    }

    /// A program that we install with cargo.
    pub fn tool(&self, name: &str) -> PathBuf {
        self.cache.join("tools/bin").join(format!("{name}{EXE_SUFFIX}"))
    }

    /// The Python that has the packages of `tests/requirements.txt`.
    pub fn python(&self) -> PathBuf {
        env::var_os("LAKEGLASS_PYTHON").map_or_else(|| self.cache.join("python/bin/python"), PathBuf::from)
    }

    /// A command that runs in the root of the checkout. `words` are split at spaces.
    pub fn command(&self, program: impl AsRef<OsStr>, words: &str) -> Command {
        let mut command = Command::new(program);
        command.args(words.split_whitespace()).current_dir(&self.root).env("CARGO_TARGET_DIR", &self.target);
        // `cargo run` describes this crate in our environment. Some build scripts watch those variables,
        // so passing them on would rebuild what plain cargo has built.
        for (name, _) in env::vars_os() {
            if name.to_str().is_some_and(|name| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_")) {
                command.env_remove(name);
            }
        }
        command
    }

    pub fn cargo(&self, words: &str) -> Command {
        self.command("cargo", words)
    }

    /// npm, in one of the checkout's packages.
    pub fn npm(&self, package: &str, words: &str) -> Command {
        let mut command = self.command("npm", words);
        command.current_dir(self.root.join(package)).env("npm_config_update_notifier", "false");
        command
    }
}
