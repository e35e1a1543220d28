//! Hashes of inputs, and folders that are made again only when theirs changes.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use anyhow::Result;

use crate::shell::{files, make_empty_folder};

/// Depends on contents and relative names only, so it is the same in every checkout.
#[derive(Default)]
pub struct Digest(DefaultHasher);

impl Digest {
    pub fn add(&mut self, value: impl Hash) {
        value.hash(&mut self.0);
    }

    /// Adds a file, or every file in a folder.
    pub fn add_files(&mut self, path: &Path) -> Result<()> {
        for file in files(path)? {
            self.add((file.strip_prefix(path)?, fs::read(&file)?));
        }
        Ok(())
    }

    pub fn hex(&self) -> String {
        format!("{:012x}", self.0.finish() >> 16)
    }
}

const STAMP: &str = ".made-from";

pub fn is_fresh(folder: &Path, inputs: &str) -> bool {
    fs::read_to_string(folder.join(STAMP)).is_ok_and(|stamp| stamp == inputs)
}

/// Empties `folder` and has `make` fill it, unless it was last filled from the same `inputs`.
pub fn refresh(folder: &Path, inputs: &str, make: impl FnOnce() -> Result<()>) -> Result<()> {
    if !is_fresh(folder, inputs) {
        make_empty_folder(folder)?;
        make()?;
        fs::write(folder.join(STAMP), inputs)?;
    }
    Ok(())
}
