//! A new catalog for the data where it is. The old one is put out of use first, so the two are never both in use.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use lakeglass_core::catalog::sqlite::RETIRED;
use lakeglass_core::catalog::{ListedFile, Relocation};
use lakeglass_core::{Error, Lake, Result, location};

use super::{Target, failed, refuse_if_there, staged, sync_folder, with_suffix};
use crate::local_files::{self, data_folder};
use crate::opening::{LakeArguments, local_catalog};

/// The catalog's own file, DuckDB's log and SQLite's.
const SUFFIXES: [&str; 3] = ["", ".wal", "-wal"];

pub(super) async fn run(arguments: &LakeArguments, target: &Target) -> Result<Lake> {
    let Some(path) = local_catalog(&arguments.lake)? else {
        return Err(
            Error::invalid("A catalog on the web cannot be retired").hint("Leave out --move, to copy the lake.")
        );
    };
    let path = path.canonicalize().unwrap_or(path);
    let (before, old) = (stamps(&path), arguments.open().await?);
    let files = old.lake.catalog().listed_files().await?;
    let mut relocation = Relocation::new(old.lake.catalog(), &data_path(&old.lake, &files, target)?).await?;
    // An added file's path may be relative to the old catalog, or be where the lake was before it was moved.
    for listed in files.iter().filter(|listed| listed.stands_alone) {
        if let Some(found) = local_files::find(&old.lake, &listed.file) {
            relocation.place(listed, &as_seen_from(target, &found), false);
        }
    }
    let bytes = relocation.apply(&old.catalog_bytes).await?;
    let new = target.open(&bytes).await?;
    for (was, is) in files.iter().zip(new.catalog().listed_files().await?) {
        if local_files::find(&old.lake, &was.file) != local_files::find(&new, &is.file) {
            return Err(Error::invalid(format!("The new catalog would not find {}", was.file.path))
                .hint("Put it beside the old catalog, or leave out --move, to copy the lake."));
        }
    }

    let (catalog, retired) = (staged(&target.folder, &bytes)?, with_suffix(&path, ".retired"));
    let _lock = lock(&path)?;
    if stamps(&path) != before {
        return Err(Error::invalid(format!("{} changed while it was read", path.display()))
            .hint("Stop whatever writes to it, and try again."));
    }
    retire(&path, &retired, target)?;
    let way_back = format!("The old catalog is whole. To go on with it, give {} its old name.", retired.display());
    target.put_in_place(catalog).map_err(|error| error.hint(way_back))?;
    sync_folder(&target.folder)?;
    eprintln!("Retired the old catalog as {}", retired.display());
    Ok(new)
}

fn data_path(lake: &Lake, files: &[ListedFile], target: &Target) -> Result<String> {
    let roots = lake.roots();
    let first_place = roots.place(0, roots.recorded()).or_else(|| roots.place(1, roots.recorded()));
    let folder = match data_folder(lake, files) {
        Some(folder) => folder,
        None if roots.recorded().contains("://") && !roots.recorded().starts_with("file:") => {
            return Ok(roots.recorded().into());
        }
        None => match first_place.as_deref().and_then(location::local_path) {
            // Every row is inlined so far.
            Some(folder) if files.iter().all(|listed| listed.stands_alone) => folder.into(),
            _ => {
                return Err(Error::invalid(format!("The lake's data is not at {}", roots.recorded()))
                    .hint("Give its local folder with --data-path."));
            }
        },
    };
    let path = as_seen_from(target, &folder);
    Ok(if path.is_empty() { "./".into() } else { format!("{}/", path.trim_end_matches('/')) })
}

/// Relative if it is in the new catalog's folder, so that the folder can be moved.
fn as_seen_from(target: &Target, path: &Path) -> String {
    path.strip_prefix(&target.folder).unwrap_or(path).to_string_lossy().into()
}

/// Changes with every commit. Reading an SQLite catalog can leave an empty log, which counts as none.
fn stamps(path: &Path) -> [Option<(u64, SystemTime)>; SUFFIXES.len()] {
    SUFFIXES.map(|suffix| {
        let file = with_suffix(path, suffix).metadata().ok().filter(|file| file.len() > 0)?;
        Some((file.len(), file.modified().ok()?))
    })
}

/// Takes the kind of lock that DuckDB and SQLite take. On Windows, a file that they have open cannot be replaced.
fn lock(path: &Path) -> Result<File> {
    let file = File::options().write(true).open(path).map_err(failed("write", path))?;
    #[cfg(unix)]
    rustix::fs::fcntl_lock(&file, rustix::fs::FlockOperation::NonBlockingLockExclusive).map_err(|_| {
        Error::invalid(format!("{} is open in another program", path.display())).hint("Close it there, and try again.")
    })?;
    Ok(file)
}

/// A note takes the catalog's place. With nothing there, DuckDB would start an empty lake on the same data folder.
fn retire(path: &Path, retired: &Path, target: &Target) -> Result<()> {
    let folder = path.parent().map_or_else(PathBuf::new, Path::to_owned);
    let note = format!("{RETIRED}{}\nThe old one is {}\n", target.path.display(), retired.display());
    let note = staged(&folder, note.as_bytes())?;
    SUFFIXES.iter().try_for_each(|suffix| refuse_if_there(&with_suffix(retired, suffix)))?;
    let present = SUFFIXES.into_iter().filter(|suffix| with_suffix(path, suffix).exists());
    let pairs: Vec<_> = present.map(|suffix| (with_suffix(path, suffix), with_suffix(retired, suffix))).collect();
    // Until the note is in place, the old catalog keeps its log.
    pairs.iter().try_for_each(|(from, to)| fs::hard_link(from, to).map_err(failed("create", to)))?;
    sync_folder(&folder)?;
    note.persist(path).map_err(|failure| failed("replace", path)(failure.error))?;
    pairs.iter().skip(1).try_for_each(|(log, _)| fs::remove_file(log).map_err(failed("remove", log)))?;
    sync_folder(&folder)
}
