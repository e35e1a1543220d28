//! Opens a lake from a URL, or from the files of a folder that the user chose.

use std::sync::Arc;

use js_sys::{Map, Uint8Array};
use lakeglass_core::catalog::{CatalogFile, duckdb, sqlite};
use lakeglass_core::{Error, ErrorKind, Lake, Result, Source, Storage, location};
use lakeglass_protocol::Opening;
use lakeglass_store::{Options, Transport};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::Blob;

use crate::pace::reporting;

pub const FOLDER: &str = "folder:///";
/// How many of a folder's files are looked into, from the top down, in search of the catalog.
const MAX_CANDIDATES: usize = 200;

#[wasm_bindgen]
extern "C" {
    /// `Source` in `js/messages.ts`.
    pub type Origin;
    #[wasm_bindgen(method, getter)]
    fn base(this: &Origin) -> String;
    #[wasm_bindgen(method, getter)]
    fn folder(this: &Origin) -> Option<Map>;
    #[wasm_bindgen(method, getter)]
    fn catalog(this: &Origin) -> Option<Uint8Array>;
    #[wasm_bindgen(method, getter)]
    fn fingerprint(this: &Origin) -> Option<String>;
    #[wasm_bindgen(method, getter, js_name = allowLargeDownloads)]
    fn allow_large_downloads(this: &Origin) -> Option<bool>;

    #[wasm_bindgen(js_name = URL)]
    type Url;
    #[wasm_bindgen(constructor, catch, js_class = URL)]
    fn new(url: &str, base: &str) -> Result<Url, JsValue>;
    #[wasm_bindgen(method, getter, js_class = URL)]
    fn href(this: &Url) -> String;
}

pub struct OpenLake {
    pub lake: Lake,
    pub source: Source,
    pub catalog: CatalogFile,
    pub fingerprint: String,
    pub history: crate::history::History,
    transport: Transport,
    pub views: crate::views::Views,
    pub listing: crate::profiles::LastListing,
    #[cfg(feature = "sql")]
    pub query: crate::query::LastQuery,
}

impl OpenLake {
    pub async fn open(lake: &str, data: Option<&str>, origin: &Origin, report: &dyn Fn(Opening)) -> Result<Self> {
        let options = Options::default();
        let allowed = origin.allow_large_downloads() == Some(true);
        let transport = Transport::new(if allowed { options.allowing_large_downloads() } else { options });
        let folder = origin.folder();
        let url = |text: &str| match &folder {
            Some(_) if !text.contains("://") => Ok(location::join(FOLDER, text)),
            _ => web_url(text, &origin.base()),
        };
        let catalog = match &folder {
            Some(files) if lake.is_empty() => url(&find_catalog(files).await?)?,
            _ => url(location::without_prefixes(lake))?,
        };
        let source =
            Source { catalog, data: data.filter(|data| !data.is_empty()).map(url).transpose()?, working_folder: None };
        lakeglass_store::set_folder(folder.unwrap_or_default());
        let storage: Arc<dyn Storage> = Arc::new(transport.clone());
        let tell = || {
            let (bytes, total) = transport.last_download();
            report(Opening { bytes, total });
        };
        let catalog = match origin.catalog() {
            Some(copy) => CatalogFile::import(&storage, &source.catalog, copy.to_vec().into())?,
            None => reporting(CatalogFile::open(&storage, &source.catalog), tell).await?,
        };
        let fingerprint = catalog.fingerprint().to_string();
        if !source.catalog.starts_with(FOLDER) && origin.fingerprint().is_some_and(|first| first != fingerprint) {
            return Err(Error::new(ErrorKind::CatalogGone, "The lake's catalog has been replaced since it was opened")
                .hint("Open the lake again."));
        }
        Ok(Self {
            lake: Lake::from_catalog_file(storage, &source, &catalog).await?,
            source,
            catalog,
            fingerprint,
            history: Default::default(),
            transport,
            views: Default::default(),
            listing: Default::default(),
            #[cfg(feature = "sql")]
            query: Default::default(),
        })
    }

    /// A chosen folder is as it was when it was chosen.
    pub async fn is_replaced(&self) -> Result<bool> {
        let (storage, url): (Arc<dyn Storage>, _) = (Arc::new(self.transport.clone()), &self.source.catalog);
        Ok(!url.starts_with(FOLDER) && self.catalog.is_replaced(&storage, url).await?)
    }

    /// The lake, with a transport that counts only what is read through it.
    pub fn metered(&self) -> (Lake, Transport) {
        let transport = self.transport.with_own_counters();
        (self.lake.with_storage(Arc::new(transport.clone())), transport)
    }
}

fn web_url(text: &str, base: &str) -> Result<String> {
    let text = location::public_url(text.trim()).unwrap_or_else(|| text.to_owned());
    let url = Url::new(&text, base)
        .ok()
        .map(|url| url.href())
        .filter(|url| url.starts_with("http://") || url.starts_with("https://"));
    url.ok_or_else(|| {
        Error::invalid(format!("'{text}' is not a URL that a page can read"))
            .hint("Give an https:// URL. For a lake on this computer, choose or drop its folder.")
    })
}

/// The path of the one catalog nearest the top of a folder. A file is told by its bytes, not its name.
async fn find_catalog(files: &Map) -> Result<String> {
    let mut candidates: Vec<(usize, String, Blob)> = Vec::new();
    files.for_each(&mut |file, path| {
        let path = path.as_string().filter(|path| !path.ends_with(".parquet") && !path.ends_with(".retired"));
        candidates.extend(path.map(|path| (path.matches('/').count(), path, file.unchecked_into())));
    });
    candidates.sort_by(|a, b| (a.0, &a.1).cmp(&(b.0, &b.1)));
    let mut catalogs = Vec::new();
    for (depth, path, file) in candidates.into_iter().take(MAX_CANDIDATES) {
        let start = async { JsFuture::from(file.slice_with_i32_and_i32(0, 16)?.array_buffer()).await };
        let start = start.await.map(|start| Uint8Array::new(&start).to_vec()).unwrap_or_default();
        let is_database = start == sqlite::MAGIC || duckdb::is_duckdb(&start);
        if is_database && catalogs.first().is_none_or(|(top, _)| *top == depth) {
            catalogs.push((depth, path));
        }
    }
    let mut catalogs: Vec<String> = catalogs.into_iter().map(|(_, path)| path).collect();
    if catalogs.len() > 1 {
        return Err(Error::invalid(format!("The folder holds several databases: {}", catalogs.join(", ")))
            .hint("Choose a folder with one catalog, or drop the catalog together with its data folder."));
    }
    catalogs.pop().ok_or_else(|| {
        Error::invalid("The folder holds no SQLite or DuckDB catalog")
            .hint("Choose the folder that holds both the catalog file, such as catalog.sqlite, and the data folder.")
    })
}
