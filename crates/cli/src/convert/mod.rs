//! `lakeglass convert`: a lake's whole history in a new SQLite catalog, which DuckDB can carry on from.
//!
//! Clean-up on one of two catalogs that share a data folder destroys the other's files.
//! So either the data is copied, or the old catalog is retired.

mod copying;
mod moving;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;
use lakeglass_core::{Error, Lake, Result, Source, location};
use lakeglass_store::{Options, Transport, disk};
use tempfile::NamedTempFile;

use crate::creating;
use crate::local_files::{self, Allowed};
use crate::opening::LakeArguments;
use crate::output::printable;
use crate::report::Failure;

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    lake: LakeArguments,
    /// The path of the SQLite catalog to make. Its data goes in NEW_LAKE.files
    new_lake: String,
    /// Leave the data where it is, and retire the old catalog as LAKE.retired
    #[arg(long = "move")]
    moves: bool,
    /// Also copy the lake's files that are in this folder, outside its data path
    #[arg(long, value_name = "FOLDER", conflicts_with = "moves")]
    allow_path: Vec<PathBuf>,
}

pub async fn run(arguments: Arguments) -> Result<(), Failure> {
    let target = Target::new(&arguments.new_lake)?;
    let lake = match arguments.moves {
        true => moving::run(&arguments.lake, &target).await?,
        false => copying::run(&arguments.lake.open().await?, &target, &Allowed::new(&arguments.allow_path)?).await?,
    };
    let (path, data_path) = (target.path.display(), lake.catalog().data_path());
    let mut stdout = io::stdout();
    writeln!(stdout, "Created {path}, with its data in {}", printable(data_path))?;
    if !data_path.contains("://") {
        let statement = creating::attach_statement(&target.path, data_path, "lake")?;
        writeln!(stdout, "DuckDB attaches it with:\n{}", printable(&statement))?;
    }
    if let version @ ("0.1" | "0.2") = lake.catalog().format_version() {
        eprintln!(
            "It keeps format {version}, which DuckDB 1.3 writes. Later releases migrate that only in a DuckDB file."
        );
    }
    Ok(())
}

fn failed(doing: &str, path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |error| match error.kind() {
        io::ErrorKind::AlreadyExists => exists(path),
        _ => local_files::failed(doing, path)(error),
    }
}

fn exists(path: &Path) -> Error {
    Error::invalid(format!("{} exists already", path.display()))
        .hint("lakeglass convert overwrites nothing. Choose another name, or move that away.")
}

fn refuse_if_there(path: &Path) -> Result<()> {
    if path.symlink_metadata().is_ok() { Err(exists(path)) } else { Ok(()) }
}

fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut path = path.as_os_str().to_owned();
    path.push(suffix);
    path.into()
}

fn sync_folder(folder: &Path) -> Result<()> {
    disk::sync_folder(folder).map_err(failed("write", folder))
}

fn staged(folder: &Path, bytes: &[u8]) -> Result<NamedTempFile> {
    creating::staged(folder, bytes).map_err(failed("write in", folder))
}

/// Where the new catalog goes.
struct Target {
    path: PathBuf,
    folder: PathBuf,
    name: String,
}

impl Target {
    fn new(argument: &str) -> Result<Self> {
        let given = location::without_prefixes(argument);
        let given = given.strip_prefix("file://").unwrap_or(given);
        let absolute = std::path::absolute(given).unwrap_or_default();
        let name = absolute.file_name().filter(|_| !given.contains("://") && !given.ends_with('/'));
        let (Some(folder), Some(name)) = (absolute.parent(), name) else {
            return Err(Error::invalid(format!("'{}' is not the path of a file", location::without_query(argument)))
                .hint("Give a local path for the new catalog, such as new/catalog.sqlite."));
        };
        disk::create_folder(folder).map_err(failed("create", folder))?;
        let folder = folder.canonicalize().map_err(failed("find", folder))?;
        let path = folder.join(name);
        // SQLite would apply a stray log or journal to the new file.
        ["", "-wal", "-journal"].iter().try_for_each(|suffix| refuse_if_there(&with_suffix(&path, suffix)))?;
        Ok(Self { path, folder, name: name.to_string_lossy().into() })
    }

    /// The new lake, as it will be read once its catalog is in place.
    async fn open(&self, catalog: &[u8]) -> Result<Lake> {
        let url = location::join("file:///", &self.path.to_string_lossy());
        let source = Source { catalog: url, data: None, working_folder: Some("file:///".into()) };
        Lake::from_catalog_bytes(Arc::new(Transport::new(Options::default())), &source, catalog).await
    }

    fn put_in_place(&self, catalog: NamedTempFile) -> Result<()> {
        catalog.persist_noclobber(&self.path).map(drop).map_err(|failure| failed("write", &self.path)(failure.error))
    }
}
