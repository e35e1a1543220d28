//! Where a lake's files are on this disk. A catalog can name any file, so those outside its data path need consent.

use std::path::{Path, PathBuf};

use lakeglass_core::catalog::StoredFile;
use lakeglass_core::{Error, Lake, Result, location};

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
pub fn data_folders(lake: &Lake, file: &StoredFile) -> impl Iterator<Item = PathBuf> {
    let roots = lake.roots();
    let places = roots.places(&file.path).into_iter().filter(|(_, url)| real_path(url).is_some());
    places.filter_map(|(place, _)| real_path(&roots.place(place, roots.recorded())?))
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
        let Some(path) = find(lake, file) else { return Ok(None) };
        if path.is_file()
            && data_folders(lake, file).chain(self.0.iter().cloned()).any(|folder| path.starts_with(folder))
        {
            return Ok(Some(path));
        }
        let folder = path.parent().unwrap_or(&path).display();
        Err(Error::invalid(format!("{} is outside the lake's data path, so it is not {done}", path.display()))
            .hint(format!("If you trust this lake, pass --allow-path '{folder}'.")))
    }
}
