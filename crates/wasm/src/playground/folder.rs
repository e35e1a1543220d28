//! A writer's files, clock and randomness in the browser. The files are the blobs of the open folder.

use async_trait::async_trait;
use js_sys::{Array, Date, Math, Reflect, Uint8Array};
use lakeglass_core::write::{FileInfo, Host};
use lakeglass_core::{Error, ErrorKind, Result, location};
use lakeglass_store::folder;
use wasm_bindgen::JsValue;
use web_sys::Blob;

use crate::opening::FOLDER;

pub const CATALOG: &str = "catalog.sqlite";
pub const DATA: &str = "data/";

/// It changes nothing but the folder's list, so removing a copy's remote file only forgets its URL.
pub struct Folder;

/// `bytes`, after those of `start`.
pub fn blob(start: Option<JsValue>, bytes: &[u8]) -> Result<Blob> {
    let parts: Array = start.into_iter().chain([Uint8Array::from(bytes).into()]).collect();
    Blob::new_with_blob_sequence(&parts).map_err(|_| Error::new(ErrorKind::Storage, "This tab has no room for a file"))
}

fn key(url: &str) -> Result<JsValue> {
    let outside = || Error::unsupported(format!("A playground cannot write to {}", location::display(url)));
    url.starts_with(FOLDER).then(|| location::display(url).into()).ok_or_else(outside)
}

pub fn entry(url: &str) -> Option<JsValue> {
    Some(folder().get(&key(url).ok()?)).filter(|file| !file.is_undefined())
}

fn info(url: String, file: &JsValue) -> FileInfo {
    let size = Reflect::get(file, &"size".into()).ok().and_then(|size| size.as_f64());
    // A file's age only protects other writers' work, and there are none.
    FileInfo { url, size: size.unwrap_or_default() as u64, modified: 0 }
}

#[async_trait]
impl Host for Folder {
    fn now(&self) -> i64 {
        Date::now() as i64 * 1000
    }

    fn random(&self) -> u128 {
        (0..4).fold(0, |bits, _| bits << 32 | u128::from((Math::random() * 2f64.powi(32)) as u32))
    }

    fn spawn(&self, job: Box<dyn FnOnce() + Send>) {
        job();
    }

    async fn append(&self, url: &str, bytes: &[u8]) -> Result<()> {
        folder().set(&key(url)?, &blob(entry(url), bytes)?.into());
        Ok(())
    }

    /// The page stores the files, before the catalog.
    async fn sync(&self, _: &[String]) -> Result<()> {
        Ok(())
    }

    async fn rename(&self, renames: &[(String, String)]) -> Result<()> {
        for (from, to) in renames {
            let missing = || Error::new(ErrorKind::Storage, format!("{} is gone", location::display(from)));
            folder().set(&key(to)?, &entry(from).ok_or_else(missing)?).delete(&key(from)?);
        }
        Ok(())
    }

    async fn remove(&self, url: &str) -> Result<()> {
        folder().delete(&key(url)?);
        Ok(())
    }

    async fn inspect(&self, url: &str) -> Result<Option<FileInfo>> {
        let is_folder = url.starts_with(FOLDER) && url.ends_with('/');
        Ok(entry(url).or(is_folder.then_some(JsValue::UNDEFINED)).map(|file| info(url.to_owned(), &file)))
    }

    async fn list(&self, url: &str) -> Result<Vec<FileInfo>> {
        let mut files = Vec::new();
        folder().for_each(&mut |file, path| {
            files.extend(path.as_string().map(|path| info(location::join(FOLDER, &path), &file)));
        });
        files.retain(|file| file.url.starts_with(url));
        Ok(files)
    }

    async fn hold(&self, _: &str) -> Result<Box<dyn Send + Sync>> {
        Ok(Box::new(()))
    }

    async fn is_held(&self, _: &str) -> Result<bool> {
        Ok(false)
    }
}
