//! From a LAKE argument to an open lake.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use clap::Args;
use indicatif::{DecimalBytes, ProgressBar, ProgressFinish, ProgressStyle};
use lakeglass_core::catalog::sqlite_file::{self, SqliteFile};
use lakeglass_core::catalog::{CatalogFile, duckdb};
use lakeglass_core::write::{Platform, Writer};
use lakeglass_core::{Error, Lake, Result, Source, Storage, location};
use lakeglass_store::disk::Disk;
use lakeglass_store::{Options, Transport};

#[derive(Args, Clone)]
pub struct LakeArguments {
    /// The path or URL of the lake's catalog, an SQLite or DuckDB file
    pub lake: String,
    #[command(flatten)]
    pub data: DataArguments,
}

#[derive(Args, Clone)]
pub struct DataArguments {
    /// Where the data files are, if not where the catalog says
    #[arg(long, value_name = "PATH|URL")]
    pub data_path: Option<String>,
    /// Take files over 64 MB whole from a host that ignores range requests
    #[arg(long)]
    allow_large_downloads: bool,
}

pub struct OpenLake {
    pub lake: Lake,
    pub catalog_bytes: Bytes,
}

impl DataArguments {
    pub fn transport(&self) -> Transport {
        let options = Options::default();
        Transport::new(if self.allow_large_downloads { options.allowing_large_downloads() } else { options })
    }
}

/// The path of a lake's catalog, unless it is on the web.
pub fn local_catalog(lake: &str) -> Result<Option<PathBuf>> {
    let lake = location::without_prefixes(lake);
    if let Some((kind @ ("postgres" | "postgresql" | "mysql" | "md"), _)) = lake.split_once(':') {
        return Err(Error::unsupported(format!("lakeglass opens SQLite and DuckDB files, and not {kind}: ones"))
            .hint("Open this lake with DuckDB."));
    }
    Ok(lake.strip_prefix("file://").or((!lake.contains("://")).then_some(lake)).map(PathBuf::from))
}

impl LakeArguments {
    fn source(&self) -> Result<Source> {
        Ok(Source {
            catalog: url(location::without_prefixes(&self.lake))?,
            data: self.data.data_path.as_deref().map(url).transpose()?,
            working_folder: Some(url("./")?),
        })
    }

    /// With its whole catalog, for a command that copies it or goes through all of it.
    pub async fn open(&self) -> Result<OpenLake> {
        let (transport, source) = (self.data.transport(), self.source()?);
        let storage: Arc<dyn Storage> = Arc::new(transport.clone());
        let catalog_bytes = match local_catalog(&self.lake)? {
            Some(path) => read_catalog(&path, &storage).await?,
            None => with_progress(&transport, CatalogFile::download(&storage, &source.catalog)).await?,
        };
        Ok(OpenLake { lake: Lake::from_catalog_bytes(storage, &source, &catalog_bytes).await?, catalog_bytes })
    }

    /// Of a catalog that was published in pieces, this fetches only what is asked for.
    pub async fn read(&self) -> Result<Lake> {
        self.read_through(&self.data.transport()).await
    }

    pub async fn read_through(&self, transport: &Transport) -> Result<Lake> {
        let (storage, source): (Arc<dyn Storage>, _) = (Arc::new(transport.clone()), self.source()?);
        let file = match local_catalog(&self.lake)? {
            Some(path) => CatalogFile::Whole(read_catalog(&path, &storage).await?),
            None => with_progress(transport, CatalogFile::open(&storage, &source.catalog)).await?,
        };
        Lake::from_catalog_file(storage, &source, &file).await
    }

    pub async fn writer(&self, transport: &Transport) -> Result<Writer> {
        let Some(path) = local_catalog(&self.lake)? else {
            return Err(Error::unsupported("A lake that is opened from a URL cannot be written to")
                .hint("Write to the lake on the disk that it is published from."));
        };
        if is_duckdb_file(&path) {
            return Err(Error::unsupported("This lake's catalog is a DuckDB file, which lakeglass only reads").hint(format!(
                "lakeglass convert '{}' NEW_LAKE makes an SQLite catalog with its whole history, for both to write to.",
                path.display()
            )));
        }
        let (origin, storage) = (Arc::new(SqliteFile::open(&path)?), Arc::new(transport.clone()));
        Writer::open(Platform { origin, storage, host: Arc::new(Disk), sorting: lakeglass_sql::sorter }, self.source()?)
            .await
    }
}

async fn read_catalog(path: &Path, storage: &Arc<dyn Storage>) -> Result<Bytes> {
    match is_duckdb_file(path) {
        true => CatalogFile::download(storage, &beside_log(path)?).await,
        false => Ok(sqlite_file::read_file(path)?.into()),
    }
}

/// Shows a terminal how far a slow download has come.
async fn with_progress<T>(transport: &Transport, download: impl Future<Output = T>) -> T {
    let (bar, mut download) = (ProgressBar::no_length().with_finish(ProgressFinish::AndClear), pin!(download));
    let style = ProgressStyle::with_template("Downloading the catalog: {msg}");
    bar.set_style(style.unwrap_or_else(|_| ProgressStyle::default_spinner()));
    loop {
        if let Ok(outcome) = tokio::time::timeout(Duration::from_millis(300), download.as_mut()).await {
            return outcome;
        }
        let (bytes, total) = transport.last_download();
        let total = total.map(|total| format!(" of {}", DecimalBytes(total))).unwrap_or_default();
        bar.set_message(format!("{}{total}", DecimalBytes(bytes)));
    }
}

fn is_duckdb_file(path: &Path) -> bool {
    let mut start = [0; 16];
    // Opening a pipe would wait for ever.
    path.is_file()
        && std::fs::File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && duckdb::is_duckdb(&start)
}

/// The URL of a DuckDB file, by the name under which it has a log. A symbolic link gives it two.
fn beside_log(path: &Path) -> Result<String> {
    let real = path.canonicalize().ok().filter(|_| !path.with_added_extension("wal").exists());
    url(&real.as_deref().unwrap_or(path).to_string_lossy())
}

pub fn url(place: &str) -> Result<String> {
    if let Some(url) = location::public_url(place) {
        return Ok(url);
    }
    let path = place.strip_prefix("file://").unwrap_or(place);
    if path.contains("://") {
        return Err(Error::unsupported(format!("lakeglass cannot read from {}", location::display(place)))
            .hint("Give a path, or an http, https, s3 or gs URL."));
    }
    let absolute = std::path::absolute(Path::new(path))
        .map_err(|error| Error::invalid(format!("'{place}' is not a path: {error}")))?;
    Ok(location::join("file:///", &absolute.to_string_lossy()))
}
