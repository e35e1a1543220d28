//! A private copy of a lake. Its catalog names only files of its own, and the folder says which of those are remote.

use std::collections::HashMap;
use std::sync::Arc;

use js_sys::Map;
use lakeglass_core::catalog::{Relocation, StoredFile};
use lakeglass_core::scan::LooseFile;
use lakeglass_core::{Error, Lake, Result, location};
use serde::Serialize;

use super::folder::{CATALOG, DATA, blob, entry};
use crate::opening::{FOLDER, OpenLake};

/// `RemoteFile` in `js/messages.ts`.
#[derive(Serialize)]
struct RemoteFile<'a> {
    url: &'a str,
    size: f64,
}

impl OpenLake {
    pub(super) async fn copy(&self) -> Result<Map> {
        let (catalog, (_, transport)) = (self.lake.catalog(), self.metered());
        let whole = self.catalog.to_whole().await?;
        self.writer(&whole, transport.clone())
            .await
            .map_err(|error| error.context("This lake cannot become a playground"))?;
        let listed = catalog.listed_files().await?;
        let mut relocation = Relocation::new(catalog, DATA).await?;
        relocation.gather(&listed);
        let bytes = relocation.apply(&whole).await?;
        let copy = Lake::from_catalog_bytes(Arc::new(transport), &self.source, &bytes).await?;

        let files = Map::new().set(&CATALOG.into(), &blob(None, &bytes)?.into());
        let (mut data_place, mut sources) = (None, HashMap::new());
        for (from, to) in listed.iter().zip(copy.catalog().listed_files().await?) {
            let url = self.whereabouts(&from.file, &mut data_place).await?;
            let path = location::display(&location::join(FOLDER, &to.file.path));
            if !path.starts_with(DATA) || sources.insert(path.clone(), url.clone()).is_some_and(|other| other != url) {
                return Err(Error::damaged(format!("{} has no place of its own in the copy", from.file.path)));
            }
            let file = match url.starts_with(FOLDER) {
                true => entry(&url),
                false => Some(crate::to_js(&RemoteFile { url: &url, size: from.file.size as f64 })),
            };
            let missing = || Error::invalid(format!("{} is not in the chosen folder", location::display(&url)));
            files.set(&path.into(), &file.ok_or_else(missing)?);
        }
        Ok(files)
    }

    /// A file's URL. The first that is found in the data path tells where the others are.
    async fn whereabouts(&self, file: &StoredFile, data_place: &mut Option<usize>) -> Result<String> {
        let (roots, start) = (self.lake.roots(), 0..file.size.min(4));
        let is_inside = file.path.starts_with(roots.recorded());
        if let Some(url) = data_place.filter(|_| is_inside).and_then(|place| roots.place(place, &file.path)) {
            return Ok(url);
        }
        for (place, url) in roots.places(&file.path) {
            if LooseFile::new(&self.metered().1, &url, file.size, String::new())?.read(start.clone()).await.is_ok() {
                *data_place = if is_inside { Some(place) } else { *data_place };
                return Ok(url);
            }
        }
        // That names what is wrong.
        self.lake.read_file(file, start).await?;
        Err(Error::invalid(format!("The host of {} answers only now and then", file.path)).hint("Try again."))
    }
}
