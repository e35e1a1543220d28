//! A new lake that shares nothing with the old. Its catalog appears last, when every file is safely on the disk.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Component, Path, PathBuf};

use lakeglass_core::catalog::Relocation;
use lakeglass_core::{Error, Lake, Result};

use super::{Target, failed, staged, sync_folder};
use crate::copying::{Original, copy_all};
use crate::local_files::{Allowed, data_folder};
use crate::opening::OpenLake;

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
