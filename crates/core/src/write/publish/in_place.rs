//! Lists a table's files where they are, without reading them.

use super::outside::is_public;
use super::{Claims, Edition, Listing, Source};
use crate::catalog::{DataFile, StoredFile};
use crate::{Error, Result, location};

const COPY_INSTEAD: &str = "Leave out --catalog-only, to copy the data, or leave this table out with --table.";

/// A public URL, or one that is relative to the site.
pub(super) fn data_path(url: &str) -> Result<String> {
    let is_relative = !url.contains([':', '?', '#', '\\']) && !url.is_empty();
    if !(is_relative || is_public(url)) || url.starts_with('/') {
        return Err(Error::invalid("--data-url is neither a public URL nor a path relative to the site").hint(
            "Give one such as https://example.org/data/ or ../data/. It is published, so it cannot hold a password or a signature.",
        ));
    }
    let path = if is_relative { location::decode(url) } else { url.to_owned() };
    Ok(format!("{}/", path.trim_end_matches('/')))
}

pub(super) fn list(edition: &Edition, Source { table, files, .. }: &Source) -> Result<Listing> {
    let (versions, data_path) = (&edition.versions, edition.catalog().data_path());
    let place = |file: &mut StoredFile| {
        match file.path.strip_prefix(data_path) {
            Some(inside) => file.path = inside.trim_start_matches('/').to_owned(),
            None if is_public(&file.path) => {}
            None => {
                let path = location::without_query(&file.path);
                let path = if path.contains("://") { location::display(path) } else { path.to_owned() };
                return Err(Error::invalid(format!("{path}, a file of {}, is outside the data path", table.name))
                    .hint(COPY_INSTEAD));
            }
        }
        Ok(())
    };
    let listed = |file: &DataFile| {
        if file.row_counts.iter().any(|(version, _)| versions.first_in(file.lifetime) < Some(*version)) {
            return Err(Error::unsupported(format!(
                "{} has files that an old DuckDB merged, whose history DuckLake 1.0 cannot describe as they are",
                table.name
            ))
            .hint(COPY_INSTEAD));
        }
        let claims = if may_hide_rows(edition, file) { Claims::SourceCounts } else { Claims::Source };
        let mut file = DataFile { newest: file.newest.filter(|_| file.row_counts.is_empty()), ..file.clone() };
        file.delete_files.retain(|deletes| versions.sees(deletes.lifetime));
        place(&mut file.file)?;
        file.delete_files.iter_mut().try_for_each(|deletes| place(&mut deletes.file))?;
        Ok(vec![(file, claims)])
    };
    let files = files.iter().map(listed).collect::<Result<Vec<_>>>()?;
    let holds_all = |folder: &&str| {
        let mut paths = files
            .iter()
            .flatten()
            .flat_map(|(file, _)| file.delete_files.iter().map(|deletes| &deletes.file.path).chain([&file.file.path]));
        !files.is_empty() && paths.all(|path| path.starts_with(*folder) || path.contains("://"))
    };
    Ok(Listing { folder: table.folder.strip_prefix(data_path).filter(holds_all).map(str::to_owned), files })
}

/// Whether a file may hold a row that no published snapshot sees.
fn may_hide_rows(edition: &Edition, file: &DataFile) -> bool {
    let newest = file.newest.unwrap_or(file.lifetime.begin).max(file.lifetime.begin);
    let deletes = file.delete_files.iter().map(|deletes| deletes.lifetime.begin);
    let first_loss =
        deletes.chain(file.inlined_deletes.iter().map(|(version, _)| *version)).chain(file.lifetime.end).min();
    // Every row is seen by a snapshot that comes after the last has arrived and before the first has gone.
    first_loss.is_some_and(|end| !edition.versions.sees(crate::catalog::Lifetime { begin: newest, end: Some(end) }))
}
