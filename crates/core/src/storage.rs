//! The core's one way to files.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use object_store::path::Path;
use object_store::{GetOptions, ObjectStore};

use crate::catalog::StoredFile;
use crate::location::{self, Roots};
use crate::scan::PageCache;
use crate::{Error, ErrorKind, Result};

/// Gives the store that holds a URL.
#[async_trait]
pub trait Storage: Send + Sync {
    /// A file whose `size` is known never changes, so its ranges may be cached.
    fn locate(&self, url: &str, size: Option<u64>) -> Result<(Arc<dyn ObjectStore>, Path)>;

    /// One fresh reply for a file that may change. Nothing is cached.
    async fn download(&self, url: &str, part: Part) -> Result<Download> {
        let (store, path) = self.locate(url, None)?;
        let range = if let Part::Range { range, .. } = part { Some(range.into()) } else { None };
        let reply = store.get_opts(&path, GetOptions { range, ..GetOptions::default() }).await?;
        Ok(Download { size: reply.meta.size, validator: reply.meta.e_tag.clone(), bytes: reply.bytes().await? })
    }

    /// Gives whoever is writing a file the time to finish. A storage with no other writer need not wait.
    async fn pause(&self, _duration: Duration) {}
}

#[derive(Clone)]
pub enum Part {
    Whole,
    /// Of a file that is usually missing, which hosts have many ways to say. They all give [`ErrorKind::NotFound`].
    WholeIfThere,
    /// The whole, unless this accepts the bytes so far, given the length that the host announced.
    Start(fn(&[u8], u64) -> bool),
    /// Fails if the host would send more, or the file has another size.
    Range {
        range: Range<u64>,
        size: u64,
    },
}

pub struct Download {
    pub bytes: Bytes,
    /// Of the whole file.
    pub size: u64,
    /// The reply's date or ETag.
    pub validator: Option<String>,
}

/// Finds a lake's data files among the places where they may be.
#[derive(Clone)]
pub(crate) struct DataFiles {
    pub storage: Arc<dyn Storage>,
    pub roots: Arc<Roots>,
    /// The place that held the last file is tried first for the next.
    pub likeliest: Arc<AtomicUsize>,
    pub pages: Option<Arc<PageCache>>,
}

/// A data file that was found.
#[derive(Clone)]
pub(crate) struct Found {
    pub store: Arc<dyn ObjectStore>,
    pub path: Path,
    pub size: u64,
    pub name: String,
    /// With the URL by which the cache knows the file.
    pub pages: Option<(Arc<PageCache>, Arc<str>)>,
}

impl DataFiles {
    /// Finds a file by reading `first` from it.
    pub async fn find(&self, file: &StoredFile, first: Range<u64>) -> Result<(Found, Bytes)> {
        let mut places = self.roots.places(&file.path);
        let likeliest = self.likeliest.load(Ordering::Relaxed);
        places.sort_by_key(|place| place.0 != likeliest);
        let mut misses = Vec::new();
        for (place, url) in places {
            let (store, path) = self.storage.locate(&url, Some(file.size))?;
            let pages = self.pages.clone().map(|pages| (pages, url.as_str().into()));
            let found = Found { store, path, size: file.size, name: location::display(&url), pages };
            match found.read_one(first.clone()).await {
                Ok(bytes) => {
                    if file.path.starts_with(self.roots.recorded()) {
                        self.likeliest.store(place, Ordering::Relaxed);
                    }
                    return Ok((found, bytes));
                }
                Err(error) if matches!(error.kind, ErrorKind::NotFound | ErrorKind::Unreachable) => misses.push(error),
                Err(error) => return Err(error),
            }
        }
        Err(not_found(&file.path, &misses))
    }

    /// The data folder that is in use, as far as is known yet.
    pub fn folder(&self) -> Option<String> {
        let recorded = self.roots.recorded();
        let likeliest = self.roots.place(self.likeliest.load(Ordering::Relaxed), recorded);
        likeliest.or_else(|| Some(self.roots.places(recorded).into_iter().next()?.1))
    }
}

fn not_found(path: &str, misses: &[Error]) -> Error {
    let mut lines = vec![format!("Could not read the data file {}", location::without_query(path))];
    lines.extend(misses.iter().map(|miss| format!("  {miss}")));
    let mut hints = vec![
        "If the data was moved, give its folder: --data-path on the command line, data= in a link. \
         If this is an old snapshot, its files may have been cleaned up.",
    ];
    hints.extend(misses.iter().find(|miss| miss.kind == ErrorKind::Unreachable).and_then(|miss| miss.hint.as_deref()));
    Error::new(ErrorKind::DataNotFound, lines.join("\n")).hint(hints.join("\n"))
}

impl Found {
    pub async fn read(&self, ranges: &[Range<u64>]) -> Result<Vec<Bytes>> {
        if ranges.iter().any(|range| range.start > range.end || range.end > self.size) {
            return Err(Error::damaged("it points past its own end"));
        }
        Ok(self.store.get_ranges(&self.path, ranges).await?)
    }

    pub async fn read_one(&self, range: Range<u64>) -> Result<Bytes> {
        Ok(self.read(&[range]).await?.pop().unwrap_or_default())
    }

    /// Names this file in an error about its contents.
    pub fn blame(&self, error: Error) -> Error {
        match error.kind {
            _ if error.message.contains(&self.name) => error,
            ErrorKind::Damaged if error.hint.is_none() => {
                error.context(format_args!("{} is damaged", self.name)).hint("Restore the file, or upload it again.")
            }
            _ => error.context(&self.name),
        }
    }
}
