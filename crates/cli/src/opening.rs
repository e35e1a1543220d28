//! From a LAKE argument to an open lake.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;
use clap::Args;
use lakeglass_core::catalog::sqlite;
use lakeglass_core::{Error, Lake, Result, Source, location};
use lakeglass_store::{Options, Transport};

#[derive(Args, Clone)]
pub struct LakeArguments {
    /// The path or URL of the lake's SQLite catalog
    lake: String,
    /// Where the data files are, if not where the catalog says
    #[arg(long, value_name = "PATH|URL")]
    data_path: Option<String>,
    /// Take files over 64 MB whole from a host that ignores range requests
    #[arg(long)]
    allow_large_downloads: bool,
}

pub struct OpenLake {
    pub lake: Lake,
    pub transport: Transport,
    pub catalog_bytes: Bytes,
}

impl LakeArguments {
    /// The catalog's path, unless it is on the web.
    pub fn local_catalog(&self) -> Option<PathBuf> {
        let lake = location::without_prefixes(&self.lake);
        lake.strip_prefix("file://").or((!lake.contains("://")).then_some(lake)).map(PathBuf::from)
    }

    pub async fn open(&self) -> Result<OpenLake> {
        let lake = location::without_prefixes(&self.lake);
        if let Some((kind @ ("postgres" | "postgresql" | "mysql" | "md"), _)) = lake.split_once(':') {
            return Err(Error::unsupported(format!("lakeglass reads SQLite catalogs, and not {kind}: ones"))
                .hint("Read this lake with DuckDB."));
        }
        let source = Source {
            catalog: url(lake)?,
            data: self.data_path.as_deref().map(url).transpose()?,
            working_folder: Some(url("./")?),
        };
        let options = Options::default();
        let transport =
            Transport::new(if self.allow_large_downloads { options.allowing_large_downloads() } else { options });
        let catalog_bytes = match self.local_catalog() {
            Some(path) => sqlite::read_file(&path)?.into(),
            None => Lake::download_catalog(&transport, &source.catalog).await?,
        };
        let lake = Lake::from_catalog_bytes(Arc::new(transport.clone()), &source, &catalog_bytes).await?;
        Ok(OpenLake { lake, transport, catalog_bytes })
    }
}

fn url(place: &str) -> Result<String> {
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
