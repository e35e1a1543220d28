//! The site's folder, which may also hold other people's files. At every moment it is a whole site, old or new.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};

use bytes::Bytes;
use lakeglass_core::write::publish::{DATA_FOLDER, Edition, HOSTED_BYTES};
use lakeglass_core::{Error, Result};
use lakeglass_store::disk::{create_folder, sync_folder};

use super::CATALOG;
use super::manifest::{Files, MANIFEST, Manifest, Stamp};
use crate::creating::staged;
use crate::local_files::failed;

const SCRATCH: &str = ".lakeglass-scratch";

pub enum Content {
    Bytes(Bytes),
    /// In the scratch folder, or else in its place already.
    Data {
        staged: Option<PathBuf>,
        size: u64,
    },
}

impl Content {
    fn size(&self) -> u64 {
        match self {
            Self::Bytes(bytes) => bytes.len() as u64,
            Self::Data { size, .. } => *size,
        }
    }

    fn stamp(&self) -> Stamp {
        if let Self::Bytes(bytes) = self { Stamp::of(bytes) } else { Stamp { size: self.size(), crc32: None } }
    }
}

pub struct Folder {
    path: PathBuf,
    last: Manifest,
    /// The files of that manifest that are still as they were written.
    own: Files,
    is_new: bool,
    _lock: Option<File>,
}

impl Folder {
    pub fn open(path: &Path) -> Result<Self> {
        let (is_new, path) = (!path.exists(), std::path::absolute(path).map_err(failed("find", path))?);
        let path = create_folder(&path).and_then(|()| path.canonicalize()).map_err(failed("create", &path))?;
        let lock = File::open(&path).ok();
        if let Some(Err(fs::TryLockError::WouldBlock)) = lock.as_ref().map(File::try_lock) {
            return Err(Error::invalid(format!("Another program is writing to {}", path.display()))
                .hint("Wait for it to finish."));
        }
        let last = match fs::read(path.join(MANIFEST)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Manifest::default(),
            bytes => Manifest::parse(&bytes.map_err(failed("read", &path.join(MANIFEST)))?)?,
        };
        let mut folder = Self { path, last, own: Files::new(), is_new, _lock: lock };
        let listed = folder.last.earlier.iter().chain(&folder.last.files);
        let own = listed.filter(|(path, stamp)| folder.holds(path, stamp)).map(|(path, stamp)| (path.clone(), *stamp));
        folder.own = own.collect();
        fs::remove_dir_all(folder.scratch()).ok();
        fs::create_dir(folder.scratch()).map_err(failed("write in", &folder.path))?;
        Ok(folder)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn scratch(&self) -> PathBuf {
        self.path.join(SCRATCH)
    }

    /// The place and the size of a file that an earlier publication put here.
    pub fn own(&self, path: &str) -> Option<(PathBuf, u64)> {
        self.own.get(path).map(|stamp| (self.path.join(path), stamp.size))
    }

    /// Whether this is the folder of the data files that an earlier publication put here.
    pub fn has_data_in(&self, folder: &Path) -> bool {
        folder == self.path.join(DATA_FOLDER) && self.own.keys().any(|path| path.starts_with(DATA_FOLDER))
    }

    pub fn is_foreign(&self, path: &str) -> bool {
        !self.own.contains_key(path) && self.path.join(path).symlink_metadata().is_ok()
    }

    /// A manifest could name any file, and a link could lead anywhere.
    fn is_inside(&self, path: &str) -> bool {
        Path::new(path).components().all(|part| matches!(part, Component::Normal(_)))
            && Path::new(path).ancestors().all(|part| !self.path.join(part).is_symlink())
    }

    fn holds(&self, path: &str, stamp: &Stamp) -> bool {
        let file = self.path.join(path);
        self.is_inside(path)
            && file.metadata().is_ok_and(|found| found.is_file() && found.len() == stamp.size)
            && match stamp.crc32 {
                Some(_) => fs::read(file).is_ok_and(|bytes| Stamp::of(&bytes) == *stamp),
                None => path.starts_with(DATA_FOLDER),
            }
    }

    /// Whether a file has to be written. One that somebody else has put in its place is an error.
    fn lacks(&self, path: &str, content: &Content) -> Result<bool> {
        let file = self.path.join(path);
        let is_there = match content {
            Content::Bytes(bytes) => file.is_file() && fs::read(&file).is_ok_and(|found| found == *bytes),
            Content::Data { staged, .. } => staged.is_none(),
        };
        if !self.is_inside(path) {
            return Err(Error::invalid(format!("{} lies behind a symbolic link", file.display()))
                .hint("Remove the link, or publish to another folder."));
        }
        if !is_there && self.is_foreign(path) { Err(in_the_way(&file)) } else { Ok(!is_there) }
    }

    /// Puts these files in place in their order, and gives the bytes that were new.
    pub fn install(&mut self, all: Vec<(String, Content)>, edition: &Edition) -> Result<u64> {
        // SQLite would apply either to the new catalog, and either may hold someone's commits.
        let mut logs = ["-wal", "-journal"].map(|end| self.path.join(format!("{CATALOG}{end}"))).into_iter();
        logs.try_for_each(|log| if log.exists() { Err(in_the_way(&log)) } else { Ok(()) })?;
        let (mut stamps, mut files) = (Files::new(), Vec::new());
        for (path, content) in all {
            stamps.extend((!self.is_foreign(&path)).then(|| (path.clone(), content.stamp())));
            files.extend(self.lacks(&path, &content)?.then_some((path, content)));
        }

        // What the last publication had may stay for one more, unless this one leaves out something that it showed.
        let shows_as_much = edition.fingerprint(self.last.latest) == self.last.fingerprint;
        let is_kept = |path: &str| {
            let is_content_named = path.starts_with(DATA_FOLDER) || path.starts_with("catalog-");
            self.last.files.get(path).is_some_and(|stamp| stamp.size <= HOSTED_BYTES)
                && (path.starts_with("assets/") || (is_content_named && shows_as_much))
        };
        let stale = self.own.clone().into_iter().filter(|(path, _)| !stamps.contains_key(path));
        let (kept, gone): (Files, Files) = stale.partition(|(path, _)| is_kept(path));

        // Listed before they are written, so that after an interruption they are still known to be ours.
        let latest = edition.versions().last().copied().unwrap_or_default();
        let mut manifest = Manifest::new(latest, String::new(), stamps, self.own.clone());
        self.put(MANIFEST, &Content::Bytes(manifest.to_bytes().into()))?;
        self.is_new = false;
        let mut folders = BTreeSet::new();
        for (path, content) in &files {
            if path == CATALOG {
                self.sync(std::mem::take(&mut folders))?;
            }
            self.put(path, content)?;
            folders.extend(Path::new(path).ancestors().skip(1));
        }
        self.sync(folders)?;
        gone.keys().try_for_each(|path| self.remove(path))?;
        (manifest.fingerprint, manifest.earlier) = (edition.fingerprint(latest), kept);
        self.put(MANIFEST, &Content::Bytes(manifest.to_bytes().into()))?;
        self.own = manifest.earlier.into_iter().chain(manifest.files).collect();
        Ok(files.iter().map(|(_, content)| content.size()).sum())
    }

    pub fn sizes(&self) -> Vec<(String, u64)> {
        self.own.iter().map(|(path, stamp)| (path.clone(), stamp.size)).collect()
    }

    fn put(&self, path: &str, content: &Content) -> Result<()> {
        let file = self.path.join(path);
        let put = || {
            file.parent().map(fs::create_dir_all).transpose()?;
            match content {
                Content::Bytes(bytes) => Ok(staged(&self.scratch(), bytes)?.persist(&file).map(drop)?),
                Content::Data { staged: None, .. } => Ok(()),
                Content::Data { staged: Some(staged), .. } => {
                    File::options().append(true).open(staged)?.sync_all()?;
                    fs::rename(staged, &file)
                }
            }
        };
        put().map_err(failed("write", &file))
    }

    fn sync(&self, folders: BTreeSet<&Path>) -> Result<()> {
        let mut folders = folders.into_iter().map(|folder| self.path.join(folder));
        folders.try_for_each(|folder| sync_folder(&folder).map_err(failed("write", &folder)))
    }

    /// With any folders that this leaves empty.
    fn remove(&self, path: &str) -> Result<()> {
        let file = self.path.join(path);
        fs::remove_file(&file).map_err(failed("delete", &file))?;
        file.ancestors().skip(1).take_while(|folder| *folder != self.path).all(|folder| fs::remove_dir(folder).is_ok());
        Ok(())
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        fs::remove_dir_all(self.scratch()).ok();
        if self.is_new {
            fs::remove_dir(&self.path).ok();
        }
    }
}

fn in_the_way(file: &Path) -> Error {
    Error::invalid(format!(
        "{} is in the way: lakeglass publish did not write it, or it has been changed",
        file.display()
    ))
    .hint("Move it away, or publish to another folder.")
}
