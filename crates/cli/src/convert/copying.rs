//! A new lake that shares nothing with the old. Its catalog appears last, when every file is safely on the disk.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};

use futures::{StreamExt, TryStreamExt, stream};
use indicatif::{ProgressBar, ProgressStyle};
use lakeglass_core::catalog::{Relocation, StoredFile};
use lakeglass_core::{Error, Lake, Result};

use super::{Target, data_folder, failed, staged, sync_folder};
use crate::local_files::Allowed;
use crate::opening::OpenLake;

const FILES_AT_ONCE: usize = 6;
const PIECE_BYTES: u64 = 8 << 20;

/// A file of the old lake, and its path if it is local.
type Original<'a> = (&'a StoredFile, Option<PathBuf>);

pub(super) async fn run(old: &OpenLake, target: &Target, allowed: &Allowed) -> Result<Lake> {
    let (catalog, data_path) = (old.lake.catalog(), format!("{}.files/", target.name));
    let (files, folder) = (catalog.listed_files().await?, target.folder.join(&data_path));
    if let Some(old_folder) = data_folder(&old.lake, &files).filter(|old_folder| folder.starts_with(old_folder)) {
        let message = format!("{} is inside the old lake's data path, {}", folder.display(), old_folder.display());
        return Err(Error::invalid(message).hint("Clean-up of the old lake would delete the copy. Put it elsewhere."));
    }
    let mut relocation = Relocation::new(catalog, &data_path).await?;
    relocation.gather(&files);
    let bytes = relocation.apply(&old.catalog_bytes).await?;
    let new = target.open(&bytes).await?;

    let mut copies = BTreeMap::<PathBuf, Original>::new();
    for (from, to) in files.iter().zip(new.catalog().listed_files().await?) {
        let (path, local) = (Path::new(&to.file.path), allowed.find(&old.lake, &from.file, "copied")?);
        let is_inside = path.starts_with(&data_path) && path.components().all(|c| matches!(c, Component::Normal(_)));
        let other = copies.insert(target.folder.join(path), (&from.file, local));
        if !is_inside || other.is_some_and(|(other, _)| *other != from.file) {
            return Err(Error::damaged(format!("{} has no place of its own in the new lake", from.file.path)));
        }
    }

    fs::create_dir(&folder).map_err(failed("create", &folder))?;
    let fill = async {
        copy_all(&old.lake, &copies).await?;
        let folders = copies.keys().flat_map(|path| path.ancestors().skip(1).take_while(|up| up.starts_with(&folder)));
        folders.collect::<BTreeSet<_>>().into_iter().try_for_each(sync_folder)?;
        sync_folder(&target.folder)?;
        target.put_in_place(staged(&target.folder, &bytes)?)
    };
    fill.await.inspect_err(|_| drop(fs::remove_dir_all(&folder)))?;
    sync_folder(&target.folder).map(|()| new)
}

async fn copy_all(lake: &Lake, copies: &BTreeMap<PathBuf, Original<'_>>) -> Result<()> {
    let total = copies.values().fold(0, |total: u64, (file, _)| total.saturating_add(file.size));
    let style = ProgressStyle::with_template("Copying {bytes} of {total_bytes} {wide_bar}");
    let progress = ProgressBar::new(total).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    let copies = stream::iter(copies).map(|(to, original)| copy(lake, original, to, &progress));
    let outcome = copies.buffer_unordered(FILES_AT_ONCE).try_collect().await;
    progress.finish_and_clear();
    outcome
}

async fn copy(lake: &Lake, (file, local): &Original<'_>, to: &Path, progress: &ProgressBar) -> Result<()> {
    let create = || to.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| File::create_new(to));
    let mut copy = create().map_err(failed("create", to))?;
    let source = local.as_deref().map(|path| File::open(path).map_err(failed("read", path))).transpose()?;
    if source.is_none() {
        for start in (0..file.size).step_by(PIECE_BYTES as usize) {
            let piece = lake.read_file(file, start..file.size.min(start.saturating_add(PIECE_BYTES))).await?;
            copy.write_all(&piece).map_err(failed("write", to))?;
            progress.inc(piece.len() as u64);
        }
    }
    let progress = progress.clone();
    let finish = move || {
        source.map(|mut source| io::copy(&mut source, &mut copy)).transpose()?.inspect(|size| progress.inc(*size));
        copy.sync_all().and_then(|()| Ok(copy.metadata()?.len()))
    };
    let size = tokio::task::spawn_blocking(finish).await.unwrap_or_else(|stopped| Err(io::Error::other(stopped)));
    match size.map_err(failed("write", to))? {
        size if size == file.size => Ok(()),
        size => Err(Error::damaged(format!("{} has {size} bytes, but the catalog says {}", file.path, file.size))
            .hint("Restore the file, or expire the snapshots that have it.")),
    }
}
