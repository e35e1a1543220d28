//! The page's files: inside the binary, or for a debug build, in the folder that `LAKEGLASS_SITE` names.

use std::path::{Path, PathBuf};
use std::{fs, io};

use bytes::Bytes;
use lakeglass_core::{Error, Result};
use lakeglass_host::Resource;

use crate::local_files::failed;

static EMBEDDED: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/site.rs"));

pub const INDEX: &str = "index.html";
/// Followed by the link that the page opens when its address has none.
pub const LINK_TAG: &str = r#"<meta name="lakeglass-link" content=""#;

pub struct Page {
    /// `None` for the files inside the binary.
    folder: Option<PathBuf>,
    link: String,
}

impl Page {
    pub fn opening_on(link: &str) -> Result<Self> {
        let folder = std::env::var_os("LAKEGLASS_SITE").filter(|_| EMBEDDED.is_empty()).map(PathBuf::from);
        if folder.is_none() && EMBEDDED.is_empty() {
            return Err(Error::invalid("This is a debug build, which has no page inside it").hint(
                "Build with cargo xtask build, or set LAKEGLASS_SITE to a folder that cargo xtask site has made.",
            ));
        }
        Ok(Self { folder, link: link.replace('&', "&amp;") })
    }

    pub fn file(&self, path: &str) -> Option<Bytes> {
        let bytes = match &self.folder {
            None => Bytes::from_static(EMBEDDED.iter().find(|(own, _)| *own == path)?.1),
            Some(folder) => match lakeglass_host::folder(folder.clone())(path)? {
                Resource::File(file) => fs::read(file).ok()?.into(),
                _ => return None,
            },
        };
        let linked = || String::from_utf8_lossy(&bytes).replacen(LINK_TAG, &format!("{LINK_TAG}{}", self.link), 1);
        Some(if path == INDEX { linked().into() } else { bytes })
    }

    /// All but the sample lake, and `index.html` after what it loads.
    pub fn files(&self) -> Result<Vec<(String, Bytes)>> {
        let mut paths: Vec<String> = EMBEDDED.iter().map(|(path, _)| (*path).into()).collect();
        if let Some(folder) = &self.folder {
            list(folder, "", &mut paths).map_err(failed("read", folder))?;
        }
        paths.retain(|path| !path.starts_with("sample/"));
        paths.sort_by_key(|path| (path == INDEX, !path.contains('/')));
        Ok(paths.into_iter().filter_map(|path| self.file(&path).map(|bytes| (path, bytes))).collect())
    }
}

fn list(folder: &Path, prefix: &str, paths: &mut Vec<String>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let path = format!("{prefix}{}", entry.file_name().to_string_lossy());
        if entry.path().is_dir() { list(&entry.path(), &format!("{path}/"), paths)? } else { paths.push(path) }
    }
    Ok(())
}
