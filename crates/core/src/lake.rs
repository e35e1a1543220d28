//! An open lake: a catalog, and the way to its data files.

use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;

use crate::catalog::{Catalog, StoredFile, duckdb, sqlite};
use crate::location::{self, Roots};
use crate::storage::DataFiles;
use crate::{Error, ErrorKind, Part, Result, Storage};

/// Where a lake is, as URLs.
#[derive(Clone, Debug, Default)]
pub struct Source {
    pub catalog: String,
    /// Takes the place of the data path that the catalog records.
    pub data: Option<String>,
    /// Where DuckDB would resolve a relative data path. Used only when the catalog is a local file.
    pub working_folder: Option<String>,
}

/// A lake as it was when opened; later commits need another opening. Cheap to clone.
#[derive(Clone)]
pub struct Lake {
    catalog: Arc<Catalog>,
    pub(crate) files: DataFiles,
}

impl Lake {
    pub async fn open(storage: Arc<dyn Storage>, source: &Source) -> Result<Self> {
        let bytes = Self::download_catalog(storage.as_ref(), &source.catalog).await?;
        Self::from_catalog_bytes(storage, source, &bytes).await
    }

    /// The catalog as an SQLite file, in which two versions of it are never mixed.
    pub async fn download_catalog(storage: &dyn Storage, url: &str) -> Result<Bytes> {
        let first = storage.download(url, Part::Start(duckdb::has_enough)).await.map_err(|error| match error.kind {
            ErrorKind::NotFound if error.hint.is_none() => {
                error.hint("Give the path or URL of the lake's catalog file.")
            }
            _ => error,
        })?;
        if duckdb::is_duckdb(&first.bytes) {
            return duckdb::to_sqlite(storage, url, first).await;
        }
        if sqlite::uses_wal(&first.bytes) {
            let (origin, path, query) = location::split(url);
            let log = storage.download(&format!("{origin}/{path}-wal{query}"), Part::WholeIfThere).await;
            if log.is_ok_and(|log| sqlite::is_wal(&log.bytes)) {
                let message =
                    format!("{} has a -wal file, which may hold commits that it lacks", location::display(url));
                return Err(Error::unsupported(message)
                    .hint("Run PRAGMA wal_checkpoint(TRUNCATE) on the catalog in SQLite, and copy it again without that file."));
            }
        }
        Ok(first.bytes)
    }

    pub async fn from_catalog_bytes(storage: Arc<dyn Storage>, source: &Source, bytes: &[u8]) -> Result<Self> {
        let open = async || Catalog::open(Arc::new(sqlite::Sqlite::from_bytes(bytes)?)).await;
        let catalog = open().await.map_err(|error| error.context(location::display(&source.catalog)))?;
        Ok(Self::new(storage, source, catalog))
    }

    pub(crate) fn new(storage: Arc<dyn Storage>, source: &Source, catalog: Catalog) -> Self {
        let roots = Arc::new(Roots::new(catalog.data_path(), source));
        Self { catalog: Arc::new(catalog), files: DataFiles { storage, roots, likeliest: Arc::default() } }
    }

    /// The same lake, read through another storage: one that counts its own requests, say.
    pub fn with_storage(&self, storage: Arc<dyn Storage>) -> Self {
        Self { catalog: self.catalog.clone(), files: DataFiles { storage, ..self.files.clone() } }
    }

    pub fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    pub fn roots(&self) -> &Roots {
        &self.files.roots
    }

    /// Some bytes of a data file, from wherever it is found.
    pub async fn read_file(&self, file: &StoredFile, range: Range<u64>) -> Result<Bytes> {
        Ok(self.files.find(file, range).await?.1)
    }

    /// The folder in which a data file was last found, or else the first in which one would be sought.
    pub fn data_location(&self) -> String {
        self.files.folder().map_or_else(|| self.catalog.data_path().to_owned(), |url| location::display(&url))
    }
}
