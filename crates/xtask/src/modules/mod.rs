//! The three wasm modules: compiled by cargo, given their JavaScript glue by wasm-bindgen, and gzipped.
//!
//! The reader and the SQL module are one crate, and cargo keeps one output for it: it would link each again
//! after the other, which takes minutes. So each result is kept here, under a digest of its sources.

mod ordering;
mod pruning;
#[cfg(test)]
mod tests;

use std::fs::{self, File};
use std::path::PathBuf;

use anyhow::Result;
use libdeflater::{CompressionLvl, Compressor};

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

    pub fn gzip(self, bytes: &[u8]) -> Result<Vec<u8>> {
        let level = CompressionLvl::new(if self == Profile::Quick { 1 } else { 12 }).expect("levels go up to 12");
        let mut compressor = Compressor::new(level);
        let mut packed = vec![0; compressor.gzip_compress_bound(bytes.len())];
        let length = compressor.gzip_compress(bytes, &mut packed)?;
        packed.truncate(length);
        Ok(packed)
    }
}

pub struct Recipe {
    pub name: &'static str,
    package: &'static str,
    flags: &'static str,
    /// Functions that it links but never calls.
    unused: &'static [&'static str],
}

pub const PAGE: Recipe = Recipe { name: "page", package: "lakeglass-web", flags: "", unused: &[] };
pub const READER: Recipe = Recipe { name: "reader", package: "lakeglass-wasm", flags: "", unused: NOT_FOR_READING };
pub const SQL: Recipe = Recipe { name: "sql", package: "lakeglass-wasm", flags: "--features sql", unused: &[] };

/// The reader compresses nothing, and asks Parquet's decoder for neither its cache nor dictionary arrays.
/// Name no small function here: the compiler may have merged it with an identical one that is used.
const NOT_FOR_READING: &[&str] = &[
    "<parquet::compression::*>::compress",
    "<zstd_safe::CCtx>::flush_to_scratch",
    "rust_zstd_wasm_shim_qsort",
    "<parquet::arrow::array_reader::cached_array_reader::*>::read_records",
    "<parquet::arrow::array_reader::cached_array_reader::*>::consume_batch",
    "<parquet::arrow::array_reader::byte_array_dictionary::ByteArrayDictionaryReader*>::read_records",
    "<parquet::arrow::array_reader::byte_array_dictionary::ByteArrayDictionaryReader*>::skip_records",
    "<parquet::arrow::array_reader::byte_array_dictionary::ByteArrayDictionaryReader*>::consume_batch",
];

pub struct Module<'a> {
    workspace: &'a Workspace,
    profile: Profile,
    pub recipe: Recipe,
    /// Of everything that the compiler's output depends on.
    pub digest: String,
}

impl Recipe {
    /// What the site calls the module. It ships gzipped: hosts limit the size of a file, and some compress nothing.
    pub fn file_name(&self) -> String {
        format!("{}.wasm.gz", self.name)
    }

    /// Stripping more would take the list of target features, which wasm-bindgen reads.
    fn link_flags(&self) -> &'static str {
        if self.unused.is_empty() { "-Cstrip=debuginfo" } else { "-Cstrip=debuginfo -Clink-arg=--emit-relocs" }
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
        digest.add(recipe.link_flags());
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
            self.workspace.cargo(&format!("{build} -- {}", self.recipe.link_flags())).run()?;
            let output = outputs.join(format!("{}.wasm", self.recipe.package.replace('-', "_")));
            copy_atomically(&output, &self.folder("compiled").join("module.wasm"))
        })
    }

    /// Makes [`Module::glue`] and [`Module::wasm`] from what [`Module::compile`] left.
    pub fn bind(&self) -> Result<()> {
        let mut digest = Digest::default();
        digest.add(&self.digest);
        digest.add_files(&self.workspace.root.join("crates/xtask/src/modules"))?;
        let out = self.folder("bound");
        refresh(&out, &digest.hex(), || {
            let mut module = fs::read(self.folder("compiled").join("module.wasm"))?;
            if !self.recipe.unused.is_empty() {
                module = pruning::prune(&module, self.recipe.unused)?;
            }
            let [input, output] = ["module.wasm", "module_bg.wasm"].map(|name| out.join(name));
            fs::write(&input, module)?;
            let options = "--target web --no-typescript --omit-default-module-path";
            let mut bindgen = self.workspace.command(self.workspace.tool("wasm-bindgen"), options);
            bindgen.arg("--out-dir").arg(&out).arg(&input).run()?;
            let mut module = fs::read(&output)?;
            if self.profile == Profile::Site {
                module = ordering::by_likeness(&module)?;
            }
            fs::write(self.wasm(), self.profile.gzip(&module)?)?;
            Ok([input, output].iter().try_for_each(fs::remove_file)?)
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
