//! The data of a site. A file is named by a digest of what it is made from, so a name never has two contents, and
//! what an earlier publication made is not made again.

use std::sync::Arc;

use futures::{StreamExt, TryStreamExt, stream};
use roaring::RoaringBitmap;
use sha2::{Digest, Sha256};

use super::rewrite::Rewrite;
use super::sight::FieldIds;
use super::{Claims, Edition, Listing, Source, digest};
use crate::catalog::{DataFile, DeleteFile, Lifetime, StoredFile, Table};
use crate::parquet_file::{ParquetFile, children, field_id};
use crate::scan::{LooseFile, ROW_ID, SNAPSHOT_ID, Timeline};
use crate::write::Host;
use crate::write::creation::CREATED_BY;
use crate::write::files::{STAGED, Staging, write_deletes};
use crate::{Error, Result, Type, location};

pub const DATA_FOLDER: &str = "data/";
/// Cloudflare Pages takes no larger file.
pub const HOSTED_BYTES: u64 = 25 << 20;
const FILES_AT_ONCE: usize = 6;

pub struct Workshop<'a> {
    pub host: Arc<dyn Host>,
    /// The URL of a folder for new files.
    pub scratch: String,
    /// The URL and the size of a file of the site, by its path, if an earlier publication put it there.
    pub earlier: &'a dyn Fn(&str) -> Option<(String, u64)>,
    /// Whether to write every file again that is not laid out for range reads.
    pub optimizes: bool,
    /// Hears the size of each of the lake's data files that has been dealt with.
    pub progress: &'a dyn Fn(u64),
}

#[derive(Clone, Debug)]
pub struct SiteFile {
    /// Within the site.
    pub path: String,
    pub size: u64,
    pub origin: Origin,
}

#[derive(Clone, Debug)]
pub enum Origin {
    /// It is in the site already, at this URL.
    Earlier(String),
    /// It is at this URL, in the scratch folder.
    Made(String),
    /// It is to be copied as it is.
    Lake(StoredFile),
}

pub(super) async fn make(edition: &Edition, workshop: &Workshop<'_>) -> Result<(Vec<Listing>, Vec<SiteFile>)> {
    let staging = Arc::new(Staging::new(workshop.host.clone(), workshop.scratch.clone(), edition.catalog()).await?);
    let (mut listings, mut site_files) = (Vec::new(), Vec::new());
    for source in &edition.tables {
        let scratch_table = Table { folder: edition.catalog().data_path().to_owned(), ..source.table.clone() }.into();
        let maker = Maker { edition, workshop, source, staging: &staging, scratch_table };
        let made = stream::iter(&source.files).map(|file| maker.publish(file)).buffered(FILES_AT_ONCE);
        let (files, own): (Vec<_>, Vec<Vec<_>>) = made.try_collect().await?;
        site_files.extend(own.into_iter().flatten());
        listings.push(Listing { folder: Some(maker.folder()), files });
    }
    site_files.sort_by(|a, b| a.path.cmp(&b.path));
    site_files.dedup_by(|a, b| a.path == b.path);
    Ok((listings, site_files))
}

pub(super) struct Maker<'a> {
    pub edition: &'a Edition,
    workshop: &'a Workshop<'a>,
    pub source: &'a Source,
    pub staging: &'a Arc<Staging>,
    /// The table as if it kept its files in the scratch folder.
    pub scratch_table: Arc<Table>,
}

impl Maker<'_> {
    /// Not by its name, which may be a former one or need escaping.
    fn folder(&self) -> String {
        format!("table-{}/", self.source.table.id)
    }

    /// The path below the data folder of a file that is made from these.
    pub fn path(&self, recipe: impl std::fmt::Debug, suffix: &str) -> String {
        format!("{}{}{suffix}.parquet", self.folder(), digest((self.edition.catalog().identity(), recipe)))
    }

    /// What tells a file of the lake from any other, wherever the lake is moved.
    pub fn mark<'f>(&self, file: &'f DataFile) -> (&'f str, u64, u64) {
        let path = &file.file.path;
        (path.strip_prefix(self.edition.catalog().data_path()).unwrap_or(path), file.file.size, file.rows)
    }

    pub fn earlier(&self, path: &str) -> Option<SiteFile> {
        let path = format!("{DATA_FOLDER}{path}");
        (self.workshop.earlier)(&path).map(|(url, size)| SiteFile { path, size, origin: Origin::Earlier(url) })
    }

    pub fn made(&self, path: &str, name: &str, size: u64) -> SiteFile {
        let url = location::join(&self.workshop.scratch, &format!("{name}{STAGED}"));
        SiteFile { path: format!("{DATA_FOLDER}{path}"), size, origin: Origin::Made(url) }
    }

    /// The footer of a file that was made, now or earlier.
    pub async fn footer(&self, file: &SiteFile) -> Result<Arc<ParquetFile>> {
        let (Origin::Earlier(url) | Origin::Made(url)) = &file.origin else {
            return ParquetFile::open(&self.edition.lake.files, &stored("", file, None), false).await.map(Arc::new);
        };
        let loose = LooseFile::new(self.edition.lake.files.storage.as_ref(), url, file.size, location::display(url))?;
        Ok(loose.parquet().await?.0)
    }

    async fn publish(&self, file: &DataFile) -> Result<(Vec<(DataFile, Claims)>, Vec<SiteFile>)> {
        let Edition { lake, versions, .. } = self.edition;
        let parquet = Arc::new(ParquetFile::open(&lake.files, &file.file, false).await?);
        if u64::from(parquet.rows()) != file.rows {
            let error = Error::damaged(format!("it has {} rows, but the catalog says {}", parquet.rows(), file.rows));
            return Err(parquet.found.blame(error));
        }
        check_chain(file)?;
        let inserts = Timeline::of_inserts(&parquet, file).await.map_err(|error| parquet.found.blame(error))?;
        let deletes = Timeline::of_deletes(&lake.files, file).await?;
        let rows = self.seen_rows(file, &inserts, &deletes);
        let fields = self.source.fields.during(file.lifetime, versions);

        let must_rewrite = rows.len() < file.rows
            || file.mapping_id.is_some()
            || !file.row_counts.is_empty()
            || !self.holds_only(&parquet, &fields, file)?;
        let is_laid_out = parquet.metadata.file_metadata().created_by().is_some_and(|by| by.starts_with("lakeglass "))
            && file.file.size <= HOSTED_BYTES;
        let (mut parts, mut site_files) = match Rewrite::new(self, file, &parquet, &inserts, &rows, &fields) {
            _ if rows.is_empty() => Default::default(),
            rewrite if must_rewrite => rewrite?.run().await?,
            Ok(rewrite) if self.workshop.optimizes && !is_laid_out => rewrite.run().await?,
            _ => self.copy(file, &parquet),
        };

        let mut start = 0;
        for (part, _) in &mut parts {
            let span = start..start + part.rows;
            start = span.end;
            let moved = |old: u32| rows.contains(old).then(|| rows.rank(old) - 1).filter(|new| span.contains(new));
            let moved = |old: u32| moved(old).map(|new| (new - span.start) as u32);
            let inlined = file.inlined_deletes.iter();
            part.inlined_deletes =
                inlined.filter_map(|(version, old)| Some((*version, moved(*old as u32)?.into()))).collect();
            let inlined: RoaringBitmap = file.inlined_deletes.iter().map(|(_, old)| *old as u32).collect();
            let mut own = Timeline::default();
            for (version, old) in &deletes.0 {
                let new: RoaringBitmap = (old - &inlined).iter().filter_map(moved).collect();
                own.0.extend((!new.is_empty()).then_some((*version, new)));
            }
            part.delete_files.clear();
            if let Some((listed, site_file)) = self.delete_file(file, part, own).await? {
                part.delete_files.push(listed);
                site_files.push(site_file);
            }
        }
        (self.workshop.progress)(file.file.size);
        Ok((parts, site_files))
    }

    /// The positions of the rows that are there in any published snapshot.
    fn seen_rows(&self, file: &DataFile, inserts: &Timeline, deletes: &Timeline) -> RoaringBitmap {
        let (mut seen, mut gone, mut deletes) =
            (RoaringBitmap::new(), RoaringBitmap::new(), deletes.0.iter().peekable());
        for (inserted, rows) in &inserts.0 {
            let lifetime = Lifetime { begin: file.lifetime.begin.max(*inserted), ..file.lifetime };
            let Some(first) = self.edition.versions.first_in(lifetime) else { break };
            while let Some((_, rows)) = deletes.next_if(|(deleted, _)| **deleted <= first) {
                gone |= rows;
            }
            seen |= rows - &gone;
        }
        seen
    }

    /// Whether a file has no field but these, and no unseen name. A variant's own parts have no ids.
    fn holds_only(&self, parquet: &ParquetFile, fields: &FieldIds, file: &DataFile) -> Result<bool> {
        let columns = self.edition.catalog().columns_at(&self.source.table, file.lifetime.begin)?;
        let variants = columns.iter().flat_map(crate::Column::fields).filter(|field| field.ty == Type::Variant);
        let (variants, mut stored): (Vec<_>, Vec<_>) =
            (variants.map(|own| own.id).collect(), parquet.fields.iter().collect());
        while let Some(field) = stored.pop() {
            match field_id(field) {
                Some(ROW_ID | SNAPSHOT_ID) => {}
                Some(id) if self.source.fields.hides_name(id, field.name()) => return Ok(false),
                Some(id) if fields.contains(&id) && variants.contains(&id) => {}
                Some(id) if fields.contains(&id) => stored.extend(children(field)),
                _ => return Ok(false),
            }
        }
        Ok(true)
    }

    fn copy(&self, file: &DataFile, parquet: &ParquetFile) -> (Vec<(DataFile, Claims)>, Vec<SiteFile>) {
        let path = self.path(self.mark(file), "");
        let copy = self.earlier(&path).unwrap_or_else(|| SiteFile {
            path: format!("{DATA_FOLDER}{path}"),
            size: file.file.size,
            origin: Origin::Lake(file.file.clone()),
        });
        let listed = DataFile { file: stored(&path, &copy, Some(parquet.footer_size)), ..file.clone() };
        (vec![(listed, Claims::Source)], vec![copy])
    }

    /// Always a new one: a writer's delete file holds the path that its data file had on the writer's disk.
    async fn delete_file(
        &self,
        old: &DataFile,
        new: &DataFile,
        deletes: Timeline,
    ) -> Result<Option<(DeleteFile, SiteFile)>> {
        let last_file = old.delete_files.iter().max_by_key(|deletes| deletes.lifetime.begin);
        let (Some(last_file), Some(&first), Some(&last)) =
            (last_file, deletes.0.keys().next(), deletes.0.keys().last())
        else {
            return Ok(None);
        };
        let dated: Vec<_> = deletes.0.iter().map(|(version, rows)| (version, positions_digest(rows))).collect();
        let (path, rows) = (self.path((CREATED_BY, &new.file.path, dated), "-delete"), deletes.during(..).len());
        let site_file = match self.earlier(&path) {
            Some(earlier) => earlier,
            None => {
                let data_file = format!("{DATA_FOLDER}{}", new.file.path);
                let made = write_deletes(self.staging, &self.scratch_table, data_file, deletes, first).await?.file;
                self.made(&path, &made.path, made.size)
            }
        };
        let listed = DeleteFile {
            id: last_file.id,
            file: stored(&path, &site_file, Some(self.footer(&site_file).await?.footer_size)),
            lifetime: Lifetime { begin: first, end: last_file.lifetime.end },
            is_puffin: false,
            rows,
            newest: (last > first).then_some(last),
        };
        Ok(Some((listed, site_file)))
    }
}

pub(super) fn stored(path: &str, file: &SiteFile, footer_size: Option<u64>) -> StoredFile {
    StoredFile { path: path.to_owned(), size: file.size, footer_size }
}

pub(super) fn positions_digest(rows: &RoaringBitmap) -> String {
    let (mut hasher, mut runs) = (Sha256::new(), rows.iter());
    while let Some(run) = runs.next_range() {
        [run.start(), run.end()].into_iter().for_each(|end| hasher.update(end.to_le_bytes()));
    }
    digest(&hasher.finalize()[..])
}

/// A file's deletes are published as one timeline, in which no row comes back.
fn check_chain(file: &DataFile) -> Result<()> {
    let is_followed = |ended: &DeleteFile, end: i64| {
        let mut others = file.delete_files.iter();
        !file.lifetime.holds(end)
            || others.any(|next| {
                next.lifetime.begin >= end.min(ended.lifetime.begin) && next.id != ended.id && next.rows >= ended.rows
            })
    };
    match file.delete_files.iter().all(|ended| ended.lifetime.end.is_none_or(|end| is_followed(ended, end))) {
        true => Ok(()),
        false => Err(Error::unsupported(format!("The deletes of {} end before it does", file.file.path))
            .hint("Expire the snapshots before that, and publish again.")),
    }
}
