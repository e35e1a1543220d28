//! `lakeglass publish`: a lake, or a part of it, as a static site.

mod folder;
mod hosts;
mod manifest;

use std::collections::{BTreeMap, HashMap};
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;

use bytes::Bytes;
use clap::{Args, ValueEnum};
use folder::{Content, Folder};
use indicatif::DecimalBytes;
use lakeglass_core::catalog::{Name, pieces};
use lakeglass_core::write::publish::{DATA_FOLDER, Edition, Origin, Selection, Workshop};
use lakeglass_core::{At, Error, ErrorKind, Lake, Result, location};
use lakeglass_store::disk::Disk;
pub use manifest::{MANIFEST, Manifest};

use crate::committing::interruptible;
use crate::copying::{copy_all, progress_bar};
use crate::local_files::{Allowed, data_folder};
use crate::opening::{self, LakeArguments};
use crate::output::printable;
use crate::page::Page;
use crate::report::{Failure, counted};

pub const CATALOG: &str = "catalog.sqlite";
/// A smaller catalog arrives about as soon as a piece of it would.
const WHOLE_CATALOG_BYTES: usize = 1_000_000;
/// Another writer's clean-up can remove a file between our reading of the catalog and of that file.
const ATTEMPTS: usize = 5;
const PHRASES_SHOWN: usize = 12;
/// Without one, Cloudflare Pages answers for a missing file with the page.
const NOT_FOUND: &str = "<!doctype html>\n<html lang=\"en\">\n<title>Not found</title>\n<p>There is no such file.\n";

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    lake: LakeArguments,
    /// The site's folder. If it holds an earlier publication, only what is new is copied
    dir: PathBuf,
    /// How much of the history to publish. Old snapshots hold rows that were deleted since
    #[arg(long, value_enum)]
    history: Option<History>,
    /// Publish the snapshots from this one on: a version, or a time such as '2025-01-31 09:30' (UTC)
    #[arg(long, value_name = "VERSION|TIMESTAMP", conflicts_with = "history")]
    since: Option<At>,
    /// Publish only this table or view. It may repeat
    #[arg(long = "table", value_name = "NAME")]
    tables: Vec<String>,
    /// Write the data files again, laid out for range reads and small enough for any host
    #[arg(long, conflicts_with = "catalog_only")]
    optimize: bool,
    /// Leave the data where it is
    #[arg(long, requires = "data_url")]
    catalog_only: bool,
    /// Where readers find that data: a public URL, or one that is relative to the site
    #[arg(long, value_name = "URL", requires = "catalog_only")]
    data_url: Option<String>,
    /// Where the site will be, for the statement that is printed for DuckDB
    #[arg(long, value_name = "URL", default_value = "https://example.org/lake/", hide_default_value = true)]
    site_url: String,
    /// Also publish the lake's files that are in this folder, outside its data path
    #[arg(long, value_name = "FOLDER", conflicts_with = "catalog_only")]
    allow_path: Vec<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum History {
    /// Every snapshot that has not expired
    All,
    /// Only the newest
    Latest,
}

pub async fn run(arguments: Arguments) -> Result<(), Failure> {
    let page = Page::opening_on(&format!("lake={CATALOG}"))?;
    let mut source = arguments.lake.open().await?;
    for _ in 1..ATTEMPTS {
        let outcome = interruptible(publish(&arguments, &source.lake, &page)).await;
        let Err(Failure::Error { error: Error { kind: ErrorKind::NotFound | ErrorKind::DataNotFound, .. }, .. }) =
            outcome
        else {
            return outcome;
        };
        let earlier = std::mem::replace(&mut source, arguments.lake.open().await?);
        if earlier.catalog_bytes == source.catalog_bytes {
            return outcome;
        }
    }
    interruptible(publish(&arguments, &source.lake, &page)).await
}

async fn publish(arguments: &Arguments, lake: &Lake, page: &Page) -> Result<(), Failure> {
    let edition = arguments.edition(lake).await?;
    let mut folder = Folder::open(&arguments.dir)?;
    arguments.keep_apart(lake, &folder).await?;
    let (catalog, mut files) = match &arguments.data_url {
        Some(url) => (edition.catalog_only(url).await?, Vec::new()),
        None => with_data(arguments, lake, &edition, &folder).await?,
    };

    let in_memory = |(path, bytes): (String, Bytes)| (path, Content::Bytes(bytes));
    let extras = [(".nojekyll", ""), ("404.html", NOT_FOUND)].into_iter().filter(|(path, _)| !folder.is_foreign(path));
    files.extend(extras.map(|(path, text)| (path.to_owned(), text.into())).chain(page.files()?).map(in_memory));
    files.extend(catalog_files(catalog).await?.into_iter().map(in_memory));
    let (written, sizes) = (folder.install(files, &edition)?, folder.sizes());

    let notes = edition.notes().iter().cloned().chain(hosts::limits_passed(&sizes));
    notes.chain(arguments.note_on_data(lake, &edition).await?).for_each(|note| eprintln!("note: {}", printable(&note)));
    let snapshots = match edition.versions() {
        [first, .., last] => format!("snapshots {first} to {last}"),
        only => format!("snapshot {}", only.first().unwrap_or(&0)),
    };
    let (tables, total) = (counted(edition.table_count() as u64, "table"), sizes.iter().map(|(_, size)| size).sum());
    let (total, written, dir) = (DecimalBytes(total), DecimalBytes(written), arguments.dir.display());
    let files = counted(sizes.len() as u64, "file");
    writeln!(io::stdout(), "Published {tables}, {snapshots}, in {dir}: {files}, {total}, of which {written} new")?;
    Ok(writeln!(io::stdout(), "{}", arguments.attachment())?)
}

impl Arguments {
    async fn edition(&self, lake: &Lake) -> Result<Edition> {
        let since = self.since.or(self.history.filter(|history| *history == History::Latest).map(|_| At::Latest));
        let names = self.tables.iter().map(|name| Name::parse(name)).collect::<Result<_>>()?;
        let edition = Edition::new(lake, &Selection { since, names }).await?;
        let is_chosen = self.history.is_some() || self.since.is_some();
        let mut past = if is_chosen { Vec::new() } else { edition.past().await? };
        if past.is_empty() {
            return Ok(edition);
        }
        if past.len() > PHRASES_SHOWN {
            let more = past.drain(PHRASES_SHOWN - 1..).len();
            past.push(format!("and {more} more"));
        }
        let past: String = past.iter().map(|phrase| format!("\n  {}", printable(phrase))).collect();
        Err(Error::invalid(format!("The history has things that the latest snapshot lacks:{past}"))
            .hint("Choose what becomes public: --history all, --history latest, or --since VERSION."))
    }

    /// A site is uploaded whole, and a lake's clean-up removes what it does not know from its data path.
    async fn keep_apart(&self, lake: &Lake, folder: &Folder) -> Result<()> {
        let catalog = opening::local_catalog(&self.lake.lake)?.and_then(|path| path.canonicalize().ok());
        let data = data_folder(lake, &lake.catalog().listed_files().await?);
        let (site, way_out) = (folder.path(), "Give the site a folder of its own.");
        let linked = self.data_url.as_ref().and_then(|url| site.join(location::decode(url)).canonicalize().ok());
        if let Some(copied) = data.iter().chain(&linked).find(|data| folder.has_data_in(data)) {
            let message =
                format!("{} holds the data of an earlier publication, which this one replaces", copied.display());
            return Err(Error::invalid(message).hint(way_out));
        }
        let data = data.filter(|_| !self.catalog_only);
        if let Some(inside) = catalog.iter().chain(&data).find(|path| path.starts_with(site)) {
            let message = format!("{} is in the site's folder, and would be public with it", inside.display());
            return Err(Error::invalid(message).hint(way_out));
        }
        match data.filter(|data| site.starts_with(data)) {
            Some(data) => Err(Error::invalid(format!(
                "{} is inside the lake's data path, {}, whose clean-up would delete it",
                site.display(),
                data.display()
            ))
            .hint(way_out)),
            None => Ok(()),
        }
    }

    async fn note_on_data(&self, lake: &Lake, edition: &Edition) -> Result<Option<String>> {
        let is_narrowed =
            !self.tables.is_empty() || (edition.versions().len() as u64) < lake.catalog().snapshot_count().await?;
        Ok((self.catalog_only && is_narrowed).then(|| {
            "The data files are as they were: whoever can fetch them can read rows that this catalog leaves out.".into()
        }))
    }

    /// DuckDB would take a relative data path to be in its own working folder.
    fn attachment(&self) -> String {
        let site = format!("{}/", location::without_query(&self.site_url).trim_end_matches('/'));
        let data = match self.data_url.as_deref().unwrap_or(DATA_FOLDER).trim_end_matches('/') {
            url if url.contains("://") => format!("{url}/"),
            relative => location::join(&site, &format!("{}/", location::decode(relative))),
        };
        let [catalog, data] = [format!("{site}{CATALOG}"), data].map(|url| url.replace('\'', "''"));
        format!(
            "Once it is at {site}, DuckDB attaches it with:\n\
             ATTACH 'ducklake:sqlite:{catalog}' AS lake (DATA_PATH '{data}', OVERRIDE_DATA_PATH true);"
        )
    }
}

/// The catalog, and the data files: those that the site has, and the rest in its scratch folder.
async fn with_data(
    arguments: &Arguments,
    lake: &Lake,
    edition: &Edition,
    folder: &Folder,
) -> Result<(Vec<u8>, Vec<(String, Content)>)> {
    let (allowed, mut local) = (Allowed::new(&arguments.allow_path)?, HashMap::new());
    for file in edition.source_files() {
        local.insert(&file.path, allowed.find(lake, file, "published")?);
    }
    let progress = progress_bar("Preparing", edition.data_bytes());
    let workshop = Workshop {
        host: Arc::new(Disk),
        scratch: opening::url(&format!("{}/", folder.scratch().display()))?,
        earlier: &|path| {
            let (path, size) = folder.own(path)?;
            Some((opening::url(&path.to_string_lossy()).ok()?, size))
        },
        optimizes: arguments.optimize,
        progress: &|bytes| progress.inc(bytes),
    };
    let (catalog, data) = edition.with_data(&workshop).await?;
    progress.finish_and_clear();

    let (mut copies, mut files) = (BTreeMap::new(), Vec::new());
    for (number, file) in data.iter().enumerate() {
        let staged = match &file.origin {
            Origin::Earlier(_) => None,
            Origin::Made(url) => location::local_path(url).map(PathBuf::from),
            Origin::Lake(original) => {
                let copy = folder.scratch().join(number.to_string());
                copies.insert(copy.clone(), (original, local.get(&original.path).cloned().flatten()));
                Some(copy)
            }
        };
        files.push((file.path.clone(), Content::Data { staged, size: file.size }));
    }
    copy_all(lake, &copies).await.map(|()| (catalog, files))
}

/// The catalog's own file comes last.
async fn catalog_files(catalog: Vec<u8>) -> Result<Vec<(String, Bytes)>> {
    let (whole, pieces) = match catalog.len() > WHOLE_CATALOG_BYTES {
        true => pieces::lay_out(catalog, CATALOG).await.map(|laid_out| (laid_out.whole, laid_out.pieces))?,
        false => (catalog, Vec::new()),
    };
    Ok(pieces.into_iter().chain([(CATALOG.into(), whole)]).map(|(path, bytes)| (path, bytes.into())).collect())
}
