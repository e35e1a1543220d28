//! A transaction's files. Until it commits they have names that no clean-up, not even DuckDB's, takes for orphans.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::catalog::{Catalog, Table};
use crate::write::host::{Host, new_uuid};
use crate::{Error, Result, location};

/// What a file's name ends in until the commit.
pub(crate) const STAGED: &str = ".partial";

pub(crate) struct Staging {
    pub host: Arc<dyn Host>,
    folder: String,
    data_path: String,
    mark: String,
    /// The URLs that the files will have.
    files: Mutex<Vec<String>>,
    _hold: Box<dyn Send + Sync>,
}

/// Whether every host serves a folder of this name as it is. GitHub Pages hides those that begin with `_`.
pub(crate) fn is_url_safe(name: &str) -> bool {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_".contains(&byte);
    (1..=100).contains(&name.len()) && name.bytes().all(is_plain) && !name.starts_with('_')
}

const MARK: &str = "-lake";

/// What a lake's files have in their names, so that another lake in the same folder does not take them for its orphans.
fn mark_of(catalog: &Catalog) -> String {
    let digits = catalog.identity().chars().rev().filter(char::is_ascii_hexdigit).take(8);
    MARK.chars().chain(digits).collect()
}

pub(crate) fn is_of_another_lake(name: &str, catalog: &Catalog) -> bool {
    name.starts_with("ducklake-") && name.contains(MARK) && !name.contains(&mark_of(catalog))
}

impl Staging {
    pub async fn new(host: Arc<dyn Host>, folder: String, catalog: &Catalog) -> Result<Self> {
        Ok(Self {
            _hold: host.hold(&folder).await?,
            host,
            folder,
            data_path: catalog.data_path().to_owned(),
            mark: mark_of(catalog),
            files: Mutex::default(),
        })
    }

    fn files(&self) -> MutexGuard<'_, Vec<String>> {
        self.files.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn url(&self, table: &Table, path: &str) -> Result<String> {
        let inside = table.folder.strip_prefix(&self.data_path).ok_or_else(|| {
            Error::unsupported(format!(
                "{} keeps its files in {}, outside the lake's data path",
                table.name, table.folder
            ))
            .hint("Write to this table with DuckDB.")
        })?;
        Ok(location::join(&self.folder, format!("{inside}{path}").trim_start_matches('/')))
    }

    /// Names a file: its path below the table's folder, and the URL to write to.
    pub fn new_file(&self, table: &Table, subfolder: &str, suffix: &str) -> Result<(String, String)> {
        let path = format!("{subfolder}ducklake-{}{}{suffix}.parquet", new_uuid(self.host.as_ref()), self.mark);
        let url = self.url(table, &path)?;
        self.files().push(url.clone());
        Ok((path, url + STAGED))
    }

    pub async fn withdraw(&self, table: &Table, path: &str) -> Result<()> {
        let url = self.url(table, path)?;
        self.files().retain(|other| *other != url);
        self.host.remove(&(url + STAGED)).await
    }

    fn renames(&self) -> Vec<(String, String)> {
        self.files().iter().map(|url| (format!("{url}{STAGED}"), url.clone())).collect()
    }

    pub async fn sync(&self) -> Result<()> {
        self.host.sync(&self.renames().into_iter().map(|(staged, _)| staged).collect::<Vec<_>>()).await
    }

    pub async fn publish(&self) -> Result<()> {
        self.host.rename(&self.renames()).await
    }

    /// Removes the files, under either name.
    pub async fn discard(&self) {
        for url in self.renames().into_iter().flat_map(<[String; 2]>::from) {
            self.host.remove(&url).await.ok();
        }
    }
}
