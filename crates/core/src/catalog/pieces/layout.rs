//! Makes the pieces of a catalog: its rows in the order that plans read them, with an outline, packed and named.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};

use async_trait::async_trait;
use rusqlite::Connection;
use sha2::{Digest, Sha256};

use super::format::{Edition, MAX_PAGES, MAX_ROOT_PAGES, PAGE_BYTES, PIECE_BYTES, Place, STAND_IN};
use super::outlining;
use crate::catalog::outline::{self, COLUMN_LIMIT, GROUP_BITS, ROW_BITS};
use crate::catalog::sqlite::{self, HEADER_BYTES, Sqlite};
use crate::catalog::{Catalog, Database, Row, Writable, each, quoted};
use crate::{At, Error, Result};

/// Higher levels take several times as long, for a few bytes in a hundred.
const LEVEL: i32 = 9;
/// As many as the page lists at first, and some more.
const FIRST_SNAPSHOTS: u64 = 100;

/// A catalog, ready to publish.
pub struct LaidOut {
    /// The catalog's own file. Only its header has changed, and now names the pieces.
    pub whole: Vec<u8>,
    /// The files that go beside it, by name. A name stands for one content, except for the last: the stand-in.
    pub pieces: Vec<(String, Vec<u8>)>,
}

/// The same bytes give the same result. `name` is what the catalog's own file will be called.
pub async fn lay_out(mut file: Vec<u8>, name: &str) -> Result<LaidOut> {
    let image = Arc::new(Watched { image: image(&file).await?, pages: Mutex::default() });
    if image.image.len() > MAX_PAGES * PAGE_BYTES {
        return Err(Error::unsupported("The catalog is over 1 GB, the limit for one that is published")
            .hint("Publish less of its history, or fewer of its tables."));
    }
    let root = root(&image).await?;
    let contents = image.image.chunks(PIECE_BYTES).enumerate().map(|(index, pages)| (Some(index), pages));
    let compress = |(place, pages)| Ok((place, zstd::bulk::compress(pages, LEVEL)?));
    let frames: std::io::Result<Vec<(Place, Vec<u8>)>> = contents.chain([(None, &root[..])]).map(compress).collect();
    let frames = frames.map_err(|error| Error::unsupported(format!("The catalog cannot be compressed: {error}")))?;

    let hash = frames.iter().fold(Sha256::new(), |hash, (_, frame)| hash.chain_update(frame)).finalize();
    let edition = Edition(hash[..8].iter().fold(0, |number, byte| number << 8 | u64::from(*byte)));
    edition.seal(&mut file);
    let piece = |(place, frame): (Place, Vec<u8>)| {
        (edition.name(place), [&frame[..], &edition.trailer(place, &frame)].concat())
    };
    let stand_in = (format!("{name}{STAND_IN}"), file[..HEADER_BYTES].to_vec());
    Ok(LaidOut { pieces: frames.into_iter().map(piece).chain([stand_in]).collect(), whole: file })
}

async fn image(file: &[u8]) -> Result<Vec<u8>> {
    let source = Arc::new(Sqlite::from_bytes(file)?);
    let tables = source.tables().await?;
    let outline = outlining::outline(source.clone(), &tables).await?;
    let definitions = "SELECT name, sql FROM sqlite_master WHERE type = 'table' ORDER BY name";
    let definitions: Vec<_> = each(source.query(definitions).await?, |row| Ok((row.text()?, row.text()?)))?;
    drop(source);

    let mut connection = Connection::open_in_memory()?;
    connection.execute_batch(&format!("PRAGMA page_size = {PAGE_BYTES}; ATTACH ':memory:' AS source"))?;
    sqlite::load(&mut connection, "source", file)?;
    // Sorting takes more steps than any query of a reader's.
    let image = Sqlite::new(connection, file.len().saturating_mul(4))?;
    // Every tree's first page is made now, so that the rest of each lies in one stretch.
    for (_, definition) in definitions.iter().filter(|(name, _)| tables.contains_key(name)) {
        image.execute(definition).await?;
    }
    image.connection()?.execute_batch(include_str!("outline.sql"))?;
    insert(&image, "temp.places", &outline.places).await?;
    let (small, large): (Vec<_>, Vec<_>) = tables.iter().partition(|(name, _)| order(name).is_none());
    for (name, columns) in small.into_iter().chain(large) {
        let list = |prefix: &str| columns.iter().map(|c| format!("{prefix}{}", quoted(&c.name))).collect::<Vec<_>>();
        let (own, theirs, table) = (list("").join(", "), list("t.").join(", "), quoted(name));
        let sql = match order(name) {
            Some((rowid, rest)) => format!("(rowid, {own}) SELECT {rowid}, {theirs} FROM source.{table} t {rest}"),
            None => format!("({own}) SELECT {theirs} FROM source.{table} t"),
        };
        image.execute(&format!("INSERT INTO main.{table} {sql}")).await?;
    }
    for (table, rows) in outline::TABLES.into_iter().zip(&outline.rows) {
        insert(&image, &format!("lakeglass_{table}"), rows).await?;
    }
    image.to_bytes()
}

/// For a table that is searched by rowid: each row's, and the end of the query that gives the rows in that order.
fn order(table: &str) -> Option<(String, String)> {
    if ["ducklake_snapshot", "ducklake_snapshot_changes"].contains(&table) {
        return Some(("t.snapshot_id".into(), "ORDER BY 1".into()));
    }
    // A row that no plan would read, such as one of a file that has gone, is in no group.
    let key = match outline::GROUPED.contains(&table).then(|| table.contains("column_stat"))? {
        true => format!(
            "coalesce(iif(t.column_id BETWEEN 0 AND {}, t.column_id << {GROUP_BITS} | p.number, 0), 0)",
            COLUMN_LIMIT - 1
        ),
        false => "coalesce(p.number, 0)".into(),
    };
    Some((
        format!("{key} << {ROW_BITS} | row_number() OVER (ORDER BY {key}, t.rowid)"),
        format!(
            "LEFT JOIN places p ON p.table_id = t.table_id AND p.data_file_id = t.data_file_id ORDER BY {key}, t.rowid"
        ),
    ))
}

async fn insert(image: &Sqlite, table: &str, rows: &[Vec<crate::catalog::Cell>]) -> Result<()> {
    let Some(first) = rows.first() else { return Ok(()) };
    image.execute("BEGIN").await?;
    image.execute_each(&format!("INSERT INTO {table} VALUES ({})", vec!["?"; first.len()].join(", ")), rows).await?;
    image.execute("COMMIT").await.map(drop)
}

/// Opens the lake and lists its tables as a reader will, and gathers the pages that this reads.
async fn root(watched: &Arc<Watched>) -> Result<Vec<u8>> {
    let sqlite = Sqlite::new(lakeglass_sqlite_vfs::open(watched.clone())?, watched.image.len())?;
    let catalog = Catalog::open(Arc::new(Outlined(sqlite))).await?;
    let latest = catalog.snapshot(At::Latest).await?;
    catalog.snapshots(latest.position.saturating_sub(FIRST_SNAPSHOTS), FIRST_SNAPSHOTS).await?;
    for table in catalog.tables_ever().flatten() {
        catalog.file_groups(&table).await?;
        catalog.stores(&table).await.ok();
    }
    // With the top of each tree at hand, a search takes a round trip less.
    let tops = "SELECT name, rootpage - 1 FROM sqlite_master WHERE type = 'table'";
    let tops: Vec<_> = each(catalog.query(tops).await?, |row| Ok((row.text()?, row.count()? as usize)))?;
    let tops = tops.into_iter().filter(|(name, _)| !name.starts_with("ducklake_inlined_")).map(|(_, page)| page);
    let read = std::mem::take(&mut *watched.pages.lock().unwrap_or_else(PoisonError::into_inner));
    let pages: BTreeSet<usize> = read.into_iter().chain(tops).collect();

    let mut root = ((watched.image.len() / PAGE_BYTES) as u32).to_be_bytes().to_vec();
    for page in pages.into_iter().take(MAX_ROOT_PAGES) {
        root.extend((page as u32).to_be_bytes());
        root.extend_from_slice(&watched.image[page * PAGE_BYTES..][..PAGE_BYTES]);
    }
    Ok(root)
}

/// Notes which of its pages are read.
struct Watched {
    image: Vec<u8>,
    pages: Mutex<BTreeSet<usize>>,
}

impl lakeglass_sqlite_vfs::File for Watched {
    fn size(&self) -> u64 {
        self.image.len() as u64
    }

    fn read(&self, buffer: &mut [u8], offset: u64) -> bool {
        self.pages.lock().unwrap_or_else(PoisonError::into_inner).insert(offset as usize / PAGE_BYTES);
        buffer.copy_from_slice(&self.image[offset as usize..][..buffer.len()]);
        true
    }
}

struct Outlined(Sqlite);

#[async_trait]
impl Database for Outlined {
    async fn tables(&self) -> Result<std::collections::BTreeMap<String, Vec<crate::Column>>> {
        self.0.tables().await
    }

    async fn query(&self, sql: &str) -> Result<Vec<Row>> {
        self.0.rows(sql)
    }

    fn is_outlined(&self) -> bool {
        true
    }
}
