//! A catalog as it comes from a URL, whole or in pieces. Two versions of it are never mixed.

use std::sync::Arc;

use bytes::Bytes;

use super::pieces::{Edition, Pieces, STAND_IN};
use super::sqlite::{self, HEADER_BYTES, Sqlite};
use super::{Database, duckdb};
use crate::{Download, Error, ErrorKind, Part, Result, Storage, location};

/// Up to this size, a file is downloaded again to see whether it has changed. Past it, its header must tell.
const MAX_COMPARED_BYTES: usize = 2 << 20;

/// Cheap to clone.
#[derive(Clone)]
pub enum CatalogFile {
    /// An SQLite file.
    Whole(Bytes),
    Pieces(Arc<Pieces>),
}

impl CatalogFile {
    /// In pieces if it was published in pieces, and nobody has written to it since.
    pub async fn open(storage: &Arc<dyn Storage>, url: &str) -> Result<Self> {
        let (start, missing) = start(storage.as_ref(), url, has_enough).await?;
        let is_whole = missing.is_none() && sqlite::is_complete(&start.bytes);
        let Some(edition) = Edition::sealed_in(&start.bytes).filter(|_| !is_whole) else {
            return finish(storage.as_ref(), url, start).await.map(Self::Whole);
        };
        match Pieces::open(storage.clone(), url, edition).await {
            Ok(pieces) => Ok(Self::Pieces(pieces.into())),
            Err(error) if missing.is_some() => Err(error),
            // The file was copied without its pieces, or its link is signed for it alone.
            Err(_) => Self::download(storage, url).await.map(Self::Whole),
        }
    }

    /// The whole catalog as an SQLite file: the one at `url`, or if the host cannot hold that, one made of its pieces.
    pub async fn download(storage: &Arc<dyn Storage>, url: &str) -> Result<Bytes> {
        match start(storage.as_ref(), url, duckdb::has_enough).await? {
            (start, None) => finish(storage.as_ref(), url, start).await,
            (start, Some(missing)) => {
                let edition = Edition::sealed_in(&start.bytes).ok_or(missing)?;
                Pieces::open(storage.clone(), url, edition).await?.join().await
            }
        }
    }

    /// This very catalog as an SQLite file, whatever is at its URL by now.
    pub async fn to_whole(&self) -> Result<Bytes> {
        match self {
            Self::Whole(bytes) => Ok(bytes.clone()),
            Self::Pieces(pieces) => pieces.join().await,
        }
    }

    /// With these bytes, [`Self::import`] opens this very catalog in another worker.
    pub fn export(&self) -> Bytes {
        match self {
            Self::Whole(bytes) => bytes.clone(),
            Self::Pieces(pieces) => pieces.export(),
        }
    }

    pub fn import(storage: &Arc<dyn Storage>, url: &str, bytes: Bytes) -> Result<Self> {
        Pieces::import(storage.clone(), url, &bytes).map_or(Ok(Self::Whole(bytes)), |it| Ok(Self::Pieces(it?.into())))
    }

    /// Tells one version of a catalog from another.
    pub fn fingerprint(&self) -> u64 {
        match self {
            Self::Pieces(pieces) => pieces.edition().0,
            Self::Whole(bytes) => Edition::sealed_in(bytes)
                .map_or_else(|| (bytes.len() as u64) << 32 | u64::from(crc32fast::hash(bytes)), |edition| edition.0),
        }
    }

    /// Whether `url` has another catalog by now.
    pub async fn is_replaced(&self, storage: &Arc<dyn Storage>, url: &str) -> Result<bool> {
        let has_header: fn(&[u8], u64) -> bool = |start, length| match start.starts_with(sqlite::MAGIC) {
            true => start.len() >= HEADER_BYTES,
            false => duckdb::has_enough(start, length),
        };
        let is_small = matches!(self, Self::Whole(own) if own.len() <= MAX_COMPARED_BYTES);
        let (start, _) = start(storage.as_ref(), url, if is_small { has_enough } else { has_header }).await?;
        Ok(match (self, Edition::sealed_in(&start.bytes)) {
            (_, Some(edition)) => edition.0 != self.fingerprint(),
            (Self::Pieces(_), None) => true,
            (Self::Whole(own), None) if is_small || duckdb::is_duckdb(&start.bytes) => {
                finish(storage.as_ref(), url, start).await? != own
            }
            (Self::Whole(own), None) => own.get(..HEADER_BYTES) != start.bytes.get(..HEADER_BYTES),
        })
    }

    pub(crate) fn database(&self) -> Result<Arc<dyn Database>> {
        Ok(match self {
            Self::Whole(bytes) => Arc::new(Sqlite::from_bytes(bytes)?),
            Self::Pieces(pieces) => pieces.clone(),
        })
    }
}

/// Whether to stop the download of a catalog here. `js/head-start.ts` has the same rule.
fn has_enough(start: &[u8], length: u64) -> bool {
    Edition::sealed_in(start).is_some() || duckdb::has_enough(start, length)
}

/// The start of the file, or all of it. If it is missing but has a stand-in, then that, with the file's own error.
async fn start(storage: &dyn Storage, url: &str, until: fn(&[u8], u64) -> bool) -> Result<(Download, Option<Error>)> {
    let missing = match storage.download(url, Part::Start(until)).await {
        Err(error) if error.kind == ErrorKind::NotFound => error,
        outcome => return Ok((outcome?, None)),
    };
    match beside(storage, url, STAND_IN).await {
        Ok(stand_in) if Edition::sealed_in(&stand_in.bytes).is_some() => Ok((stand_in, Some(missing))),
        _ if missing.hint.is_some() => Err(missing),
        _ => Err(missing.hint("Give the path or URL of the lake's catalog file.")),
    }
}

async fn finish(storage: &dyn Storage, url: &str, start: Download) -> Result<Bytes> {
    if duckdb::is_duckdb(&start.bytes) {
        return duckdb::to_sqlite(storage, url, start).await;
    }
    if sqlite::uses_wal(&start.bytes) && beside(storage, url, "-wal").await.is_ok_and(|log| sqlite::is_wal(&log.bytes))
    {
        let message = format!("{} has a -wal file, which may hold commits that it lacks", location::display(url));
        return Err(Error::unsupported(message).hint(
            "Run PRAGMA wal_checkpoint(TRUNCATE) on the catalog in SQLite, and copy it again without that file.",
        ));
    }
    Ok(start.bytes)
}

async fn beside(storage: &dyn Storage, url: &str, suffix: &str) -> Result<Download> {
    let (origin, path, query) = location::split(url);
    storage.download(&format!("{origin}/{path}{suffix}{query}"), Part::WholeIfThere).await
}
