//! The one folder that a lake's files are written to and removed from.
//!
//! A reader may try each place where the data could be. A writer that guessed would split the data in two.

use super::Writer;
use crate::catalog::extend_path;
use crate::location::{self, Roots};
use crate::{Error, ErrorKind, Result};

const BESIDE_CATALOG: usize = 0;
const WORKING_FOLDER: usize = 1;
const MOVED_WITH_CATALOG: usize = 2;
const WAY_OUT: &str =
    "Give the lake's data folder with --data-path, or in ATTACH with DATA_PATH and OVERRIDE_DATA_PATH true.";

pub(super) struct DataFolder {
    /// Ends in `/`.
    pub url: String,
    /// Whether nothing but its name ties it to this lake.
    pub is_guess: bool,
}

pub(super) async fn find(writer: &Writer) -> Result<DataFolder> {
    let (host, roots) = (&writer.platform.host, writer.lake().roots());
    let recorded = roots.recorded();
    if !recorded.ends_with(['/', '\\']) {
        return Err(crate::catalog::damaged(format_args!("its data path '{recorded}' does not end in /")));
    }
    let folder = |place: usize| roots.place(place, recorded).map(|url| location::join(&url, "./"));
    if let Some(url) = folder(0).filter(|url| url.starts_with("http")) {
        return Err(Error::unsupported(format!("lakeglass cannot write to {}", location::display(&url)))
            .hint("Write to this lake with DuckDB, or give a local copy of its data folder with --data-path."));
    }
    let samples = newest_files(writer).await?;
    let is_relative = folder(BESIDE_CATALOG).is_some();
    let is_own = writer.catalog().option("created_by", None).is_some_and(|by| by.starts_with("lakeglass"));
    // With no file to tell, only the places that the recorded path can have meant count.
    let last_place = match (samples.is_empty(), is_relative, is_own) {
        (false, ..) => Roots::PLACES - 1,
        (true, false, _) => MOVED_WITH_CATALOG,
        (true, true, false) => WORKING_FOLDER,
        (true, true, true) => BESIDE_CATALOG,
    };
    let mut found: Vec<(usize, String)> = Vec::new();
    for (place, url) in (0..=last_place).filter_map(|place| Some((place, folder(place)?))) {
        let mut holds_files = samples.is_empty();
        for path in &samples {
            holds_files |= host.inspect(&location::join(&url, path)).await?.is_some();
        }
        if let Some(real) = host.inspect(&url).await?.filter(|_| holds_files)
            && found.iter().all(|other| other.1 != real.url)
        {
            found.push((place, real.url));
        }
    }
    match (&found[..], samples.first()) {
        ([(place, url)], _) => {
            Ok(DataFolder { url: url.clone(), is_guess: samples.is_empty() && is_relative && *place == WORKING_FOLDER })
        }
        ([first, second, ..], _) => {
            let [first, second] = [first, second].map(|place| location::display(&place.1));
            Err(Error::invalid(format!("The lake's data folder could be {first} or {second}")).hint(WAY_OUT))
        }
        ([], Some(path)) => Err(Error::new(
            ErrorKind::DataNotFound,
            format!("The lake's data folder cannot be found: no {recorded} in reach holds its file {path}"),
        )
        .hint(WAY_OUT)),
        ([], None) => {
            // An absolute path may be that of another machine.
            let mut url = folder(BESIDE_CATALOG);
            if let Some(absolute) = folder(WORKING_FOLDER).filter(|_| url.is_none()) {
                let has_parent = host.inspect(&location::join(&absolute, "../")).await?.is_some();
                url = if has_parent { Some(absolute) } else { folder(MOVED_WITH_CATALOG) };
            }
            let nowhere = || Error::unsupported(format!("lakeglass cannot write to {recorded}")).hint(WAY_OUT);
            Ok(DataFolder { url: url.ok_or_else(nowhere)?, is_guess: false })
        }
    }
}

/// The paths, below the data path, of a few files that the catalog lists.
async fn newest_files(writer: &Writer) -> Result<Vec<String>> {
    let (catalog, mut paths) = (writer.catalog(), Vec::new());
    let sql = "SELECT table_id, path FROM ducklake_data_file WHERE path_is_relative ORDER BY data_file_id DESC LIMIT 3";
    for mut row in catalog.query(sql).await? {
        let (id, path) = (row.integer()?, row.text()?);
        if let Some(table) = catalog.tables_ever().flatten().find(|table| table.id == id) {
            paths.extend(extend_path(&table.folder, &path, true)?.strip_prefix(catalog.data_path()).map(str::to_owned));
        }
    }
    Ok(paths)
}
