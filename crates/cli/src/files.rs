//! The files outside a lake that a command or a statement names.

use std::path::Path;

use async_trait::async_trait;
use lakeglass_core::scan::LooseFile;
use lakeglass_core::{Error, ErrorKind, Result, location};
use lakeglass_sql::Files;
use lakeglass_store::Transport;

use crate::opening::url;

pub struct UserFiles(pub Transport);

#[async_trait]
impl Files for UserFiles {
    async fn find(&self, pattern: &str) -> Result<Vec<LooseFile>> {
        if location::local_path(&url(pattern)?).is_none() {
            let url = url(pattern)?;
            return Ok(vec![LooseFile::new(&self.0, &url, self.0.size_of(&url).await?, location::display(&url))?]);
        }
        let mut files = Vec::new();
        for path in expand(&with_home(pattern.strip_prefix("file://").unwrap_or(pattern)))? {
            let url = url(&path)?;
            files.push(LooseFile::new(&self.0, &url, self.0.size_of(&url).await?, path)?);
        }
        Ok(files)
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
