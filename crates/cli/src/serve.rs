//! `lakeglass serve`: the page, a copy of the catalog, and the files that the catalog lists. Nothing else on the disk.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, PoisonError, RwLock};

use bytes::Bytes;
use lakeglass_core::catalog::StoredFile;
use lakeglass_core::location::{self, Roots};
use lakeglass_core::{Error, Lake, Result, Source};
use lakeglass_host::{Resource, Server};

use crate::local_files::Allowed;
use crate::opening::{LakeArguments, OpenLake};
use crate::page::Page;
use crate::report::Failure;

const CATALOG: &str = "lake/catalog.sqlite";
const DATA: &str = "lake/data/";

pub async fn run(arguments: LakeArguments, port: u16, allowed: &[PathBuf]) -> Result<(), Failure> {
    let allowed = Allowed::new(allowed)?;
    let current = RwLock::new(Arc::new(Served::load(&arguments).await?));
    let page = Page::opening_on(&format!("lake={CATALOG}&data={DATA}"))?;
    let runtime = tokio::runtime::Handle::current();
    let resolve = move |path: &str| {
        // Each opening of the page sees the latest commit.
        if path == CATALOG {
            let served =
                runtime.block_on(Served::load(&arguments)).map_err(|error| Failure::from(error).report()).ok()?;
            let catalog = served.catalog.clone();
            *current.write().unwrap_or_else(PoisonError::into_inner) = Arc::new(served);
            return Some(Resource::Bytes(catalog));
        }
        let served = current.read().unwrap_or_else(PoisonError::into_inner).clone();
        match served.files.get(path) {
            Some(file) => served.file(file, &allowed).map_err(|error| Failure::from(error).report()).ok(),
            None => page.file(path).map(Resource::Bytes),
        }
    };
    let refusal =
        |error| Error::invalid(format!("Cannot listen on port {port}: {error}")).hint("Choose another with --port.");
    let server = Server::start(port, resolve).map_err(refusal)?;
    println!("{}/", server.url());
    eprintln!("Open that in a browser. Ctrl+C stops the server.");
    Ok(tokio::signal::ctrl_c().await?)
}

/// The lake as the page is given it.
struct Served {
    lake: Lake,
    catalog: Bytes,
    /// By the path at which the page will look for them.
    files: HashMap<String, StoredFile>,
}

impl Served {
    async fn load(arguments: &LakeArguments) -> Result<Self> {
        let OpenLake { lake, catalog_bytes } = arguments.open().await?;
        let here = |path: &str| format!("http://here/{path}");
        let as_page_sees = Roots::new(
            lake.catalog().data_path(),
            &Source { catalog: here(CATALOG), data: Some(here(DATA)), working_folder: None },
        );
        let mut files = HashMap::new();
        for file in lake.catalog().all_files().await {
            for (_, url) in as_page_sees.places(&file.path) {
                files.extend(url.strip_prefix(&here("")).map(|path| (location::decode(path), file.clone())));
            }
        }
        Ok(Self { lake, catalog: catalog_bytes, files })
    }

    fn file(&self, file: &StoredFile, allowed: &Allowed) -> Result<Resource> {
        if let Some(path) = allowed.find(&self.lake, file, "served")? {
            return Ok(Resource::File(path));
        }
        let (lake, file, size) = (self.lake.clone(), file.clone(), file.size);
        let tell = |error: Error| (error.message.clone(), Failure::from(error).report()).0;
        Ok(Resource::Relayed {
            size,
            read: Box::new(move |range| Box::pin(async move { lake.read_file(&file, range).await.map_err(tell) })),
        })
    }
}
