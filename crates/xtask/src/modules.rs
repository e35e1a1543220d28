//! The three wasm modules: compiled by cargo, then given their JavaScript glue by wasm-bindgen.
//!
//! The reader and the SQL module are one crate, and cargo keeps one output for it: it would link each again
//! after the other, which takes minutes. So each result is kept here, under a digest of its sources.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::digest::{Digest, is_fresh, refresh};
use crate::shell::{Run, copy_atomically};
use crate::workspace::{WASM, Workspace};

#[derive(Clone, Copy, Hash, PartialEq)]
pub enum Profile {
    Quick,
    Site,
}

impl Profile {
    pub fn new(quick: bool) -> Profile {
        if quick { Profile::Quick } else { Profile::Site }
    }

    /// Cargo's name for it, and for its folder.
    fn names(self) -> (&'static str, &'static str) {
        match self {
            Profile::Quick => ("dev", "debug"),
            Profile::Site => ("site", "site"),
        }
    }

    /// The system's gzip, because a library would be as unoptimized as this program.
    pub fn gzip(self, file: &Path) -> Result<Vec<u8>> {
        let level = if self == Profile::Quick { "-1" } else { "-9" };
        Command::new("gzip").args([level, "-n", "-c"]).arg(file).read_bytes()
    }
}

pub struct Recipe {
    pub name: &'static str,
    package: &'static str,
    flags: &'static str,
    /// Ships gzipped: hosts limit the size of a file, and some compress nothing.
    packed: bool,
}

pub const PAGE: Recipe = Recipe { name: "page", package: "lakeglass-web", flags: "", packed: false };
pub const READER: Recipe = Recipe { name: "reader", package: "lakeglass-wasm", flags: "", packed: false };
pub const SQL: Recipe = Recipe { name: "sql", package: "lakeglass-wasm", flags: "--features sql", packed: true };

pub struct Module<'a> {
    workspace: &'a Workspace,
    profile: Profile,
    pub recipe: Recipe,
    /// Of everything that the compiler's output depends on.
    pub digest: String,
}

impl Recipe {
    /// What the site calls the module.
    pub fn file_name(&self) -> String {
        format!("{}.wasm{}", self.name, if self.packed { ".gz" } else { "" })
    }

    fn selection(&self) -> String {
        format!("--package {} {} --target {WASM}", self.package, self.flags)
    }
}

impl<'a> Module<'a> {
    pub fn new(workspace: &'a Workspace, profile: Profile, recipe: Recipe) -> Result<Module<'a>> {
        let mut digest = Digest::default();
        digest.add(workspace.command("rustc", "--version").read()?);
        digest.add(std::env::var_os("RUSTFLAGS"));
        digest.add_files(&workspace.root.join("Cargo.toml"))?;
        digest.add_files(&workspace.root.join(".cargo/config.toml"))?;
        let tree = "tree --quiet --color never --edges normal,build --prefix none --format {p}|{f}";
        let tree = workspace.cargo(&format!("{tree} {}", recipe.selection())).read()?;
        let root = workspace.root.to_string_lossy();
        // A line is `name version|features`, with `(folder)` after the version for a crate of ours.
        for line in tree.lines() {
            digest.add(line.replace(&*root, ""));
            if let Some((folder, _)) = line.split_once(&format!("({root}/")).and_then(|(_, rest)| rest.split_once(')'))
            {
                for source in ["Cargo.toml", "build.rs", "src"].map(|name| workspace.root.join(folder).join(name)) {
                    if source.exists() {
                        digest.add_files(&source)?;
                    }
                }
            }
        }
        Ok(Module { workspace, profile, recipe, digest: digest.hex() })
    }

    pub fn is_compiled(&self) -> bool {
        is_fresh(&self.folder("compiled"), &self.digest)
    }

    pub fn compile(&self) -> Result<()> {
        if self.is_compiled() {
            return Ok(());
        }
        let (profile, profile_folder) = self.profile.names();
        let outputs = self.workspace.target.join(WASM).join(profile_folder);
        // Another run must not replace cargo's output before we have copied it.
        fs::create_dir_all(self.folder(""))?;
        let lock = File::create(self.workspace.scratch(&format!("{}-{profile}.lock", self.recipe.package)))?;
        lock.lock()?;
        refresh(&self.folder("compiled"), &self.digest, || {
            // A cdylib and nothing else: cargo silently leaves out LTO for a crate that is also an rlib.
            let build = format!("rustc --lib --crate-type cdylib --profile {profile} {}", self.recipe.selection());
            // Stripping more would take the list of target features, which wasm-bindgen reads.
            self.workspace.cargo(&build).args(["--", "-Cstrip=debuginfo"]).run()?;
            let output = outputs.join(format!("{}.wasm", self.recipe.package.replace('-', "_")));
            copy_atomically(&output, &self.folder("compiled").join("module.wasm"))
        })
    }

    /// Makes [`Module::glue`] and [`Module::wasm`] from what [`Module::compile`] left.
    pub fn bind(&self) -> Result<()> {
        let mut options = "--target web --no-typescript --omit-default-module-path".to_owned();
        if self.profile == Profile::Site {
            options += " --remove-name-section --remove-producers-section";
        }
        let out = self.folder("bound");
        refresh(&out, &format!("{} {options}", self.digest), || {
            let mut bindgen = self.workspace.command(self.workspace.tool("wasm-bindgen"), &options);
            bindgen.arg("--out-dir").arg(&out).arg(self.folder("compiled").join("module.wasm")).run()?;
            let bound = out.join("module_bg.wasm");
            if self.recipe.packed {
                fs::write(self.wasm(), self.profile.gzip(&bound)?)?;
                Ok(fs::remove_file(bound)?)
            } else {
                Ok(fs::rename(bound, self.wasm())?)
            }
        })
    }

    pub fn glue(&self) -> PathBuf {
        self.folder("bound").join("module.js")
    }

    pub fn wasm(&self) -> PathBuf {
        self.folder("bound").join(self.recipe.file_name())
    }

    fn folder(&self, stage: &str) -> PathBuf {
        self.workspace.scratch("modules").join(self.profile.names().0).join(self.recipe.name).join(stage)
    }
}
