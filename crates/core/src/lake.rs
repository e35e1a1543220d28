//! An open lake: a catalog, and the way to its data files.

use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;

use crate::catalog::sqlite::Sqlite;
use crate::catalog::{Catalog, CatalogFile, Database, StoredFile};
use crate::location::{self, Roots};
use crate::storage::DataFiles;
use crate::{Result, Storage};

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
        let file = CatalogFile::open(&storage, &source.catalog).await?;
        Self::from_catalog_file(storage, source, &file).await
    }

    pub async fn from_catalog_file(storage: Arc<dyn Storage>, source: &Source, file: &CatalogFile) -> Result<Self> {
        Self::from_database(storage, source, file.database()).await
    }

    /// `bytes` are an SQLite file.
    pub async fn from_catalog_bytes(storage: Arc<dyn Storage>, source: &Source, bytes: &[u8]) -> Result<Self> {
        Self::from_database(storage, source, Sqlite::from_bytes(bytes).map(|file| Arc::new(file) as _)).await
    }

    async fn from_database(
        storage: Arc<dyn Storage>,
        source: &Source,
        database: Result<Arc<dyn Database>>,
    ) -> Result<Self> {
        let catalog = async { Catalog::open(database?).await }.await;
        Ok(Self::new(storage, source, catalog.map_err(|error| error.context(location::display(&source.catalog)))?))
    }

    pub(crate) fn new(storage: Arc<dyn Storage>, source: &Source, catalog: Catalog) -> Self {
        let roots = Arc::new(Roots::new(catalog.data_path(), source));
        Self { catalog: Arc::new(catalog), files: DataFiles { storage, roots, likeliest: Arc::default(), pages: None } }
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
