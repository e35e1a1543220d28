//! The files outside a lake that a command or a statement names.

use std::fs::File;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use async_trait::async_trait;
use lakeglass_core::scan::LooseFile;
use lakeglass_core::{Error, ErrorKind, Result, location};
use lakeglass_sql::{Export, Files, Rows};
use lakeglass_store::Transport;
use tempfile::{NamedTempFile, TempPath};

use crate::opening::url;
use crate::output::{self, printable};
use crate::report::{Failure, counted};

pub struct UserFiles {
    transport: Transport,
    /// Copies of pipes, which cannot be read twice.
    copies: Mutex<Vec<TempPath>>,
}

impl UserFiles {
    pub fn new(transport: Transport) -> Self {
        Self { transport, copies: Mutex::default() }
    }

    async fn open(&self, url: &str, name: String) -> Result<LooseFile> {
        LooseFile::new(&self.transport, url, self.transport.size_of(url).await?, name)
    }

    /// The path itself, unless it is a pipe.
    async fn readable(&self, path: &str) -> std::io::Result<String> {
        if std::fs::metadata(path)?.is_file() {
            return Ok(path.to_owned());
        }
        let (pipe, (mut file, copy)) = (path.to_owned(), NamedTempFile::new()?.into_parts());
        tokio::task::spawn_blocking(move || std::io::copy(&mut File::open(pipe)?, &mut file)).await??;
        let path = copy.to_string_lossy().into_owned();
        self.copies.lock().unwrap_or_else(PoisonError::into_inner).push(copy);
        Ok(path)
    }
}

#[async_trait(?Send)]
impl Files for UserFiles {
    async fn find(&self, pattern: &str) -> Result<Vec<LooseFile>> {
        let place = url(pattern)?;
        if location::local_path(&place).is_none() {
            return Ok(vec![self.open(&place, location::display(&place)).await?]);
        }
        let mut files = Vec::new();
        for path in expand(&with_home(pattern.strip_prefix("file://").unwrap_or(pattern)))? {
            let readable = self
                .readable(&path)
                .await
                .map_err(|error| Error::invalid(format!("Could not read {path}: {error}")))?;
            files.push(self.open(&url(&readable)?, path).await?);
        }
        Ok(files)
    }

    async fn write(&self, export: Export, rows: Rows) -> Result<()> {
        let path = export.path.clone();
        match output::write_file(export, rows).await {
            Ok(rows) => eprintln!("Wrote {} to {}", counted(rows, "row"), printable(&path)),
            Err(Failure::Error { error, .. }) => return Err(error.context(format_args!("Could not write {path}"))),
            Err(Failure::OutputClosed) => {}
        }
        Ok(())
    }
}

pub fn with_home(path: &str) -> String {
    match path.strip_prefix("~/").zip(std::env::home_dir()) {
        Some((rest, home)) => home.join(rest).to_string_lossy().into_owned(),
        None => path.to_owned(),
    }
}

/// A name is taken as it is before it is taken as a glob.
fn expand(pattern: &str) -> Result<Vec<String>> {
    if Path::new(pattern).is_dir() {
        let glob = Path::new(pattern).join("*.csv");
        return Err(Error::invalid(format!("{pattern} is a folder"))
            .hint(format!("Name its files, as in '{}'.", glob.display())));
    }
    if Path::new(pattern).exists() || !pattern.contains(['*', '?', '[']) {
        return Ok(vec![pattern.to_owned()]);
    }
    let everything_below = if pattern.ends_with("**") { "/*" } else { "" };
    let matches = glob::glob(&format!("{pattern}{everything_below}"));
    let matches = matches.map_err(|error| Error::invalid(format!("'{pattern}' is not a glob: {}", error.msg)))?;
    let paths = matches.collect::<Result<Vec<_>, _>>().map_err(|error| Error::invalid(error.to_string()))?;
    let mut paths: Vec<String> =
        paths.iter().filter(|path| !path.is_dir()).map(|path| path.to_string_lossy().into_owned()).collect();
    paths.sort();
    match paths.is_empty() {
        true => Err(Error::new(ErrorKind::NotFound, format!("No file matches {pattern}"))),
        false => Ok(paths),
    }
}
