//! A large catalog as `publish` leaves it: in small pieces that never change, of which a query fetches the few it needs.
//!
//! SQLite cannot wait for a download. So a read of a page that has not arrived fails the query, which is run again
//! once that page's piece is in.

mod format;
mod image;
#[cfg(not(target_arch = "wasm32"))]
mod layout;
#[cfg(not(target_arch = "wasm32"))]
mod outlining;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use async_trait::async_trait;
use bytes::Bytes;
pub use format::{Edition, STAND_IN};
use format::{PAGE_BYTES, Place, most_bytes, word};
use futures::future::try_join_all;
use image::Image;
use lakeglass_sqlite_vfs::File;
#[cfg(not(target_arch = "wasm32"))]
pub use layout::{LaidOut, lay_out};

use super::database::damaged;
use super::sqlite::{self, Sqlite};
use super::{Database, Row, Writable, outline};
use crate::{Column, Error, ErrorKind, Part, Result, Storage, location};

/// Begins what [`Pieces::export`] gives.
const EXPORTED: &[u8] = b"lakeglass pieces";
/// This many misses may be one descent of a tree. A query that misses more often is reading on and on.
const MISSES_OF_A_SEARCH: u32 = 4;

pub struct Pieces {
    storage: Arc<dyn Storage>,
    /// Of the catalog that they are beside.
    url: String,
    image: Arc<Image>,
    /// Held while a query runs, so that a miss is that query's own.
    sqlite: Mutex<Sqlite>,
    /// For each piece, held by the one query that is fetching it.
    turns: Vec<futures::lock::Mutex<()>>,
}

impl Pieces {
    pub(crate) async fn open(storage: Arc<dyn Storage>, url: &str, edition: Edition) -> Result<Self> {
        let root = download(storage.as_ref(), url, edition, None).await?;
        Self::new(storage, url, edition, root)
    }

    fn new(storage: Arc<dyn Storage>, url: &str, edition: Edition, root: Bytes) -> Result<Self> {
        let image = Arc::new(Image::new(edition, root).ok_or_else(|| damaged_piece(url, edition, None))?);
        let sqlite = Sqlite::new(lakeglass_sqlite_vfs::open(image.clone())?, image.size() as usize)?.into();
        let turns = (0..image.piece_count()).map(|_| Default::default()).collect();
        Ok(Self { storage, url: url.into(), image, sqlite, turns })
    }

    pub(crate) fn edition(&self) -> Edition {
        self.image.edition
    }

    /// The edition, and each piece that has arrived after its index and its length.
    pub(crate) fn export(&self) -> Bytes {
        let mut bytes = [EXPORTED, &self.edition().0.to_be_bytes()].concat();
        for (place, piece) in self.image.packed() {
            bytes.extend([place.unwrap_or(0), piece.len()].into_iter().flat_map(|word| (word as u32).to_be_bytes()));
            bytes.extend_from_slice(&piece);
        }
        bytes.into()
    }

    /// `None` if these bytes are not from [`Self::export`].
    pub(crate) fn import(storage: Arc<dyn Storage>, url: &str, bytes: &Bytes) -> Option<Result<Self>> {
        let (edition, mut rest) = bytes.strip_prefix(EXPORTED)?.split_first_chunk()?;
        let mut next = || {
            let (index, piece);
            (index, (piece, rest)) = (word(rest, 0)?, rest.get(8..)?.split_at_checked(word(rest, 4)? as usize)?);
            Some((index as usize, bytes.slice_ref(piece)))
        };
        let pieces = Self::new(storage, url, Edition(u64::from_be_bytes(*edition)), next()?.1);
        Some(pieces.inspect(|pieces| std::iter::from_fn(next).for_each(|(at, piece)| _ = pieces.image.add(at, piece))))
    }

    /// An ordinary catalog file with the same rows, for those who copy or change one.
    pub(crate) async fn join(&self) -> Result<Bytes> {
        self.fetch(0..self.image.piece_count()).await?;
        let pieces = (0..self.image.piece_count()).filter_map(|index| self.image.unpacked(index));
        let joined = Sqlite::from_bytes(&pieces.collect::<Vec<_>>().concat())?;
        for table in outline::TABLES {
            joined.execute(&format!("DROP TABLE lakeglass_{table}")).await?;
        }
        // DuckDB would walk through every rowid up to the highest.
        let tables = joined.tables().await?;
        for table in outline::GROUPED.into_iter().filter(|table| tables.contains_key(*table)) {
            joined.execute(&format!("CREATE TEMP TABLE kept AS SELECT * FROM {table}")).await?;
            joined.execute(&format!("DELETE FROM {table}")).await?;
            joined.execute(&format!("INSERT INTO {table} SELECT * FROM kept")).await?;
            joined.execute("DROP TABLE kept").await?;
        }
        joined.execute("VACUUM").await?;
        Ok(joined.to_bytes()?.into())
    }

    async fn fetch(&self, indexes: Range<usize>) -> Result<()> {
        let one = async |index: usize| {
            let (_turn, edition) = (self.turns[index].lock().await, self.edition());
            let download = || download(self.storage.as_ref(), &self.url, edition, Some(index));
            let is_in = self.image.has(index) || self.image.add(index, download().await?);
            if is_in { Ok(()) } else { Err(damaged_piece(&self.url, edition, Some(index))) }
        };
        try_join_all((indexes.start..indexes.end.min(self.turns.len())).map(one)).await.map(drop)
    }
}

#[async_trait]
impl Database for Pieces {
    async fn tables(&self) -> Result<BTreeMap<String, Vec<Column>>> {
        sqlite::tables(self).await
    }

    async fn query(&self, sql: &str) -> Result<Vec<Row>> {
        let mut misses = 0u32;
        loop {
            let (outcome, missed) = {
                let sqlite = self.sqlite.lock().unwrap_or_else(PoisonError::into_inner);
                sqlite.set_size(self.image.arrived_bytes());
                (sqlite.rows(sql), self.image.take_missed())
            };
            let Some(index) = missed else {
                let unreadable = |error: Error| if error.kind == ErrorKind::Storage { damaged(error) } else { error };
                return outcome.map_err(unreadable);
            };
            misses += 1;
            let ahead = 1 << misses.saturating_sub(MISSES_OF_A_SEARCH).min(12);
            self.fetch(index..index + ahead).await?;
        }
    }

    fn is_outlined(&self) -> bool {
        true
    }
}

fn piece_url(catalog: &str, edition: Edition, place: Place) -> String {
    let (origin, path, query) = location::split(catalog);
    format!("{origin}/{}{}{query}", &path[..path.rfind('/').map_or(0, |slash| slash + 1)], edition.name(place))
}

async fn download(storage: &dyn Storage, catalog: &str, edition: Edition, place: Place) -> Result<Bytes> {
    // What does not compress grows by far less than a page.
    let is_too_long: fn(&[u8], u64) -> bool = match place {
        Some(_) => |start, _| start.len() > most_bytes(Some(0)) + PAGE_BYTES,
        None => |start, _| start.len() > most_bytes(None) + 4 * PAGE_BYTES,
    };
    match storage.download(&piece_url(catalog, edition, place), Part::Start(is_too_long)).await {
        Ok(piece) => Ok(piece.bytes),
        Err(error) if error.kind == ErrorKind::NotFound => Err(Error { kind: ErrorKind::CatalogGone, ..error }
            .context("A piece of the catalog is missing")
            .hint("If the lake was published again, open it again. If not, upload all of its catalog-… files.")),
        Err(error) => Err(error),
    }
}

fn damaged_piece(catalog: &str, edition: Edition, place: Place) -> Error {
    let name = location::display(&piece_url(catalog, edition, place));
    damaged(format_args!("{name} is not the piece that was published")).hint("Upload that file again, as it is.")
}
