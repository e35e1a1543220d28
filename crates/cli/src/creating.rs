//! Making a new lake, for `lakeglass init` and for `ATTACH`.

use std::io::{ErrorKind, Write};
use std::path::Path;

use lakeglass_core::write::{Note, new_catalog};
use lakeglass_core::{Error, Result, location};
use lakeglass_store::disk::{Disk, create_folder, sync_folder};
use tempfile::NamedTempFile;

use crate::opening::{local_catalog, url};
use crate::report::Failure;

pub async fn init(lake: &str, data_path: Option<&str>, note: &Note) -> Result<(), Failure> {
    let remote = || {
        Error::unsupported("A lake can only be created on a local disk")
            .hint("Create it in a folder, and publish that.")
    };
    let path = local_catalog(lake)?.ok_or_else(remote)?;
    let Some(statement) = create(&path, data_path, "lake", note).await? else {
        return Err(Error::invalid(format!("{} exists already", path.display()))
            .hint("Choose another name for the new lake.")
            .into());
    };
    Ok(writeln!(std::io::stdout(), "Created {} at snapshot 0. DuckDB attaches it with:\n{statement}", path.display())?)
}

/// Gives the statement by which DuckDB attaches the lake, or `None` if there is a file in its place.
/// A relative `data_path` is relative to the catalog.
pub async fn create(path: &Path, data_path: Option<&str>, name: &str, note: &Note) -> Result<Option<String>> {
    let failed = |error: std::io::Error| Error::invalid(format!("Could not create {}: {error}", path.display()));
    let path = std::path::absolute(path).map_err(failed)?;
    let (Some(file), false) = (path.file_name(), path.to_string_lossy().ends_with('/')) else {
        return Err(Error::invalid(format!("{} is a folder", path.display()))
            .hint("Give the catalog's file a name, such as catalog.sqlite."));
    };
    let data_path = data_path.map_or_else(|| format!("{}.files/", file.to_string_lossy()), str::to_owned);
    if data_path.is_empty() || data_path.contains("://") {
        return Err(
            Error::unsupported(format!("lakeglass cannot write data to '{data_path}'")).hint("Give a local folder.")
        );
    }
    if path.symlink_metadata().is_ok() {
        return Ok(None);
    }
    if !write_new(&path, &new_catalog(&Disk, &data_path, note).await?.to_bytes()?).map_err(failed)? {
        return Ok(None);
    }
    attach_statement(&path, &data_path, name).map(Some)
}

/// DuckDB would take a relative data path to be in its own working folder. The catalog's path is absolute.
pub fn attach_statement(path: &Path, data_path: &str, name: &str) -> Result<String> {
    let folder = path.parent().unwrap_or(path);
    let data = location::join(&url(&format!("{}/", folder.display()))?, &format!("{data_path}/"));
    let [catalog, data] = [path.display().to_string(), location::display(&data)].map(|text| text.replace('\'', "''"));
    let name = lakeglass_core::value::quote_name(name);
    Ok(format!("ATTACH 'ducklake:sqlite:{catalog}' AS {name} (DATA_PATH '{data}', OVERRIDE_DATA_PATH true);"))
}

/// Makes a catalog appear whole or not at all, and says whether its name was free. The path is absolute.
pub fn write_new(path: &Path, bytes: &[u8]) -> std::io::Result<bool> {
    let folder = path.parent().unwrap_or(path);
    // SQLite would apply another catalog's leftovers to this one.
    let leftover = ["-wal", "-journal"]
        .map(|end| format!("{}{end}", path.display()))
        .into_iter()
        .find(|log| Path::new(log).exists());
    if let Some(leftover) = leftover.filter(|_| !path.exists()) {
        return Err(std::io::Error::other(format!("{leftover} is left from an earlier catalog; delete it first")));
    }
    create_folder(folder)?;
    match staged(folder, bytes)?.persist_noclobber(path) {
        Ok(_) => sync_folder(folder).map(|()| true).map_err(|error| {
            std::io::Error::other(format!("it may have been made, but might not outlast a power cut: {error}"))
        }),
        Err(failure) if failure.error.kind() == ErrorKind::AlreadyExists => Ok(false),
        Err(failure) => Err(failure.error),
    }
}

/// A file that is safely on the disk, under a passing name.
pub fn staged(folder: &Path, bytes: &[u8]) -> std::io::Result<NamedTempFile> {
    let mut file =
        tempfile::Builder::new().prefix(".lakeglass-").make_in(folder, |path| std::fs::File::create_new(path))?;
    file.write_all(bytes)?;
    file.as_file().sync_all().map(|()| file)
}
