//! The local disk, clock and threads, for a writer.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use async_trait::async_trait;
use lakeglass_core::write::{FileInfo, Host};
use lakeglass_core::{Error, ErrorKind, Result, location};

/// A disk flushes several files in about the time of one.
const SYNCS_AT_ONCE: usize = 8;

/// Needs a multi-threaded tokio runtime. No call can be cancelled halfway.
pub struct Disk;

fn path_of(url: &str) -> Result<PathBuf> {
    let remote =
        || Error::unsupported(format!("lakeglass writes to local disks, and not to {}", location::display(url)));
    location::local_path(url).map(PathBuf::from).ok_or_else(remote)
}

fn failed(doing: &str, path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |error| {
        let failure = Error::new(ErrorKind::Storage, format!("Could not {doing} {}: {error}", path.display()));
        match error.kind() {
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
                failure.hint("Make room on the disk, and try again.")
            }
            _ => failure,
        }
    }
}

fn unless_missing<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    match outcome {
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => Ok(None),
        outcome => outcome.map(Some),
    }
}

fn micros(time: SystemTime) -> i64 {
    time.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_micros() as i64)
}

fn info(path: &Path, metadata: &fs::Metadata) -> io::Result<FileInfo> {
    let name = format!("{}{}", path.to_string_lossy(), if metadata.is_dir() { "/" } else { "" });
    Ok(FileInfo {
        url: location::join("file:///", &name),
        size: metadata.len(),
        modified: micros(metadata.modified()?),
    })
}

/// Makes the names in a folder outlast a power cut.
pub fn sync_folder(folder: &Path) -> io::Result<()> {
    if cfg!(unix) { File::open(folder)?.sync_all() } else { Ok(()) }
}

/// Creates a folder and those above it, each as lastingly as a file.
pub fn create_folder(folder: &Path) -> io::Result<()> {
    let missing: Vec<&Path> = folder.ancestors().take_while(|folder| !folder.is_dir()).collect();
    fs::create_dir_all(folder)?;
    missing.iter().filter_map(|folder| folder.parent()).try_for_each(sync_folder)
}

fn each_at_once(paths: &[PathBuf], work: fn(&Path) -> io::Result<()>) -> Result<()> {
    let share = |paths: &[PathBuf]| paths.iter().try_for_each(|path| work(path).map_err(failed("write", path)));
    if paths.len() < 2 {
        return share(paths);
    }
    std::thread::scope(|scope| {
        let threads: Vec<_> =
            paths.chunks(paths.len().div_ceil(SYNCS_AT_ONCE)).map(|paths| scope.spawn(|| share(paths))).collect();
        threads
            .into_iter()
            .try_for_each(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

#[async_trait]
impl Host for Disk {
    fn now(&self) -> i64 {
        micros(SystemTime::now())
    }

    fn random(&self) -> u128 {
        // Each state has keys of its own, which come from the system's randomness.
        let half = || u128::from(std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), 0));
        half() << 64 | half()
    }

    fn spawn(&self, job: Box<dyn FnOnce() + Send>) {
        tokio::spawn(async move { job() });
    }

    async fn append(&self, url: &str, bytes: &[u8]) -> Result<()> {
        // A long write that never waited could not be interrupted.
        tokio::task::yield_now().await;
        let path = path_of(url)?;
        let write = || {
            path.parent().map(create_folder).transpose()?;
            File::options().create(true).append(true).open(&path)?.write_all(bytes)
        };
        write().map_err(failed("write", &path))
    }

    async fn sync(&self, urls: &[String]) -> Result<()> {
        let paths = urls.iter().map(|url| path_of(url)).collect::<Result<Vec<_>>>()?;
        each_at_once(&paths, |path| File::options().append(true).open(path)?.sync_all())
    }

    async fn rename(&self, renames: &[(String, String)]) -> Result<()> {
        let mut folders = BTreeSet::new();
        for (from, to) in renames {
            let (from, to) = (path_of(from)?, path_of(to)?);
            fs::rename(&from, &to).map_err(failed("rename", &from))?;
            folders.extend(to.parent().map(Path::to_owned));
        }
        each_at_once(&Vec::from_iter(folders), sync_folder)
    }

    async fn remove(&self, url: &str) -> Result<()> {
        let path = path_of(url)?;
        unless_missing(fs::remove_file(&path)).map(drop).map_err(failed("delete", &path))
    }

    async fn inspect(&self, url: &str) -> Result<Option<FileInfo>> {
        let path = path_of(url)?;
        unless_missing(path.canonicalize().and_then(|real| info(&real, &real.metadata()?)))
            .map_err(failed("read", &path))
    }

    async fn list(&self, folder: &str) -> Result<Vec<FileInfo>> {
        let (mut folders, mut files) = (vec![path_of(folder)?], Vec::new());
        while let Some(folder) = folders.pop() {
            let mut read = || {
                for entry in unless_missing(fs::read_dir(&folder))?.into_iter().flatten() {
                    let entry = entry?;
                    match unless_missing(entry.metadata())? {
                        Some(metadata) if metadata.is_dir() => folders.push(entry.path()),
                        Some(metadata) if metadata.is_file() => files.push(info(&entry.path(), &metadata)?),
                        _ => {}
                    }
                }
                Ok(())
            };
            read().map_err(failed("list", &folder))?;
        }
        Ok(files)
    }

    async fn hold(&self, folder: &str) -> Result<Box<dyn Send + Sync>> {
        let path = path_of(folder)?;
        create_folder(&path).map_err(failed("create", &path))?;
        // Where folders cannot be locked, every one counts as held.
        Ok(Box::new(File::open(&path).and_then(|folder| folder.lock_shared().map(|()| folder)).ok()))
    }

    async fn is_held(&self, folder: &str) -> Result<bool> {
        Ok(!File::open(path_of(folder)?).is_ok_and(|folder| folder.try_lock().is_ok()))
    }
}
