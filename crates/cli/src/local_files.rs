//! Where a lake's files are on this disk. A catalog can name any file, so those outside its data path need consent.

use std::path::{Path, PathBuf};

use lakeglass_core::catalog::{ListedFile, StoredFile};
use lakeglass_core::{Error, ErrorKind, Lake, Result, location};

/// The folders of `--allow-path`.
pub struct Allowed(Vec<PathBuf>);

/// The path of a `file:` URL, if something is there, with symbolic links resolved.
pub fn real_path(url: &str) -> Option<PathBuf> {
    Path::new(&location::local_path(url)?).canonicalize().ok()
}

pub fn find(lake: &Lake, file: &StoredFile) -> Option<PathBuf> {
    lake.roots().places(&file.path).iter().find_map(|(_, url)| real_path(url))
}

/// A folder counts as the data path only if the file was found by way of it.
fn data_folders(lake: &Lake, file: &StoredFile) -> impl Iterator<Item = PathBuf> {
    let roots = lake.roots();
    let places = roots.places(&file.path).into_iter().filter(|(_, url)| real_path(url).is_some());
    places.filter_map(|(place, _)| real_path(&roots.place(place, roots.recorded())?))
}

/// The local folder that holds a lake's data.
pub fn data_folder(lake: &Lake, files: &[ListedFile]) -> Option<PathBuf> {
    let roots = lake.roots();
    let mut inside = files.iter().filter(|listed| listed.file.path.starts_with(roots.recorded())).peekable();
    if inside.peek().is_some() {
        return inside.find_map(|listed| data_folders(lake, &listed.file).next());
    }
    // With no file to go by, the last place is no evidence: it is the catalog's own folder.
    (0..location::Roots::PLACES - 1).find_map(|place| real_path(&roots.place(place, roots.recorded())?))
}

pub fn failed(doing: &str, path: &Path) -> impl FnOnce(std::io::Error) -> Error {
    move |error| {
        let kind = if error.kind() == std::io::ErrorKind::NotFound { ErrorKind::NotFound } else { ErrorKind::Storage };
        Error::new(kind, format!("Could not {doing} {}: {error}", path.display()))
    }
}

impl Allowed {
    pub fn new(folders: &[PathBuf]) -> Result<Self> {
        let folder = |path: &PathBuf| {
            path.canonicalize().map_err(|error| Error::invalid(format!("--allow-path {}: {error}", path.display())))
        };
        folders.iter().map(folder).collect::<Result<_>>().map(Self)
    }

    /// A file's path, unless it is not on this disk. `done` is what would be done with it, such as "served".
    pub fn find(&self, lake: &Lake, file: &StoredFile, done: &str) -> Result<Option<PathBuf>> {
        // A scan may try the places in another order, so each must be allowed.
        let found: Vec<_> = lake.roots().places(&file.path).iter().filter_map(|(_, url)| real_path(url)).collect();
        let folders: Vec<_> = data_folders(lake, file).chain(self.0.iter().cloned()).collect();
        let is_allowed = |path: &&PathBuf| path.is_file() && folders.iter().any(|folder| path.starts_with(folder));
        let Some(path) = found.iter().find(|path| !is_allowed(path)) else { return Ok(found.into_iter().next()) };
        let folder = path.parent().unwrap_or(path).display();
        Err(Error::invalid(format!("{} is outside the lake's data path, so it is not {done}", path.display()))
            .hint(format!("If you trust this lake, pass --allow-path '{folder}'.")))
    }
}
