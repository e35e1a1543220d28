//! The command line's platform: reqwest, the file system and tokio.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::sync::OnceLock;

use bytes::Bytes;
use lakeglass_core::{Error, ErrorKind, Result, location};
use reqwest::header::{CACHE_CONTROL, RANGE};
pub(crate) use tokio::time::sleep;

use super::Probe;
use crate::cache::Piece;
use crate::refusals;

/// What a task must be here.
pub(crate) trait Portable: Send {}
impl<T: Send> Portable for T {}

pub(crate) fn start_task(task: impl Future<Output = ()> + Send + 'static) {
    tokio::spawn(task);
}

/// Built on first use, so that a local lake does not wait for the system's certificates.
#[derive(Default)]
pub(crate) struct Client(OnceLock<Result<reqwest::Client, String>>);

pub(crate) struct Reply(reqwest::Response);

impl Client {
    pub async fn get(&self, url: &str, range: Option<&str>, revalidate: bool) -> Result<Reply, String> {
        let client = self.0.get_or_init(|| {
            let agent = concat!("lakeglass/", env!("CARGO_PKG_VERSION"));
            reqwest::Client::builder().user_agent(agent).referer(false).build().map_err(root_cause)
        });
        let mut request = client.as_ref()?.get(url);
        for (name, value) in [(RANGE, range), (CACHE_CONTROL, revalidate.then_some("no-cache"))] {
            request = value.into_iter().fold(request, |request, value| request.header(&name, value));
        }
        request.send().await.map(Reply).map_err(root_cause)
    }

    /// Only a browser does.
    pub async fn hides_reply(&self, _url: &str) -> bool {
        false
    }

    /// Only for the shelf.
    pub async fn probe(&self, _url: &str, _probe: Probe) -> Option<Reply> {
        None
    }
}

impl Reply {
    pub fn status(&self) -> u16 {
        self.0.status().as_u16()
    }

    pub fn header(&self, name: &str) -> Option<String> {
        Some(self.0.headers().get(name)?.to_str().ok()?.to_owned())
    }

    /// Appends the next bytes and says how many, or `None` at the end.
    pub async fn read_into(&mut self, body: &mut Vec<u8>) -> Result<Option<usize>, String> {
        let chunk = self.0.chunk().await.map_err(root_cause)?;
        Ok(chunk.inspect(|chunk| body.extend_from_slice(chunk)).map(|chunk| chunk.len()))
    }
}

/// The outer layers would repeat the URL, with any signature in it.
fn root_cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source())
        .last()
        .unwrap_or(&error)
        .to_string()
}

/// The size and the handle of a `file:` URL.
pub(crate) async fn open_local(url: &str) -> Result<(u64, File)> {
    let path = reqwest::Url::parse(url).ok().and_then(|url| url.to_file_path().ok());
    let path =
        path.ok_or_else(|| Error::invalid(format!("{} is not a path or an HTTP URL", location::display(url))))?;
    let open = || match std::fs::metadata(&path)? {
        // Opening a pipe would wait for ever.
        metadata if metadata.is_file() => Ok((metadata.len(), File::open(&path)?)),
        _ => Err(std::io::Error::other("it is not a file")),
    };
    open().map_err(|error| match error.kind() {
        std::io::ErrorKind::NotFound => refusals::missing_local(url, "does not exist"),
        _ => Error::new(ErrorKind::Unreachable, format!("{} cannot be read: {error}", location::display(url))),
    })
}

pub(crate) async fn read_local(url: &str, mut file: File, range: Range<u64>) -> Result<Bytes> {
    let read = tokio::task::spawn_blocking(move || {
        let length = range.end - range.start;
        let mut bytes = Vec::with_capacity(length as usize);
        file.seek(SeekFrom::Start(range.start))?;
        file.take(length).read_to_end(&mut bytes)?;
        Ok(bytes.into())
    });
    read.await
        .unwrap_or_else(|stopped| Err(std::io::Error::other(stopped)))
        .map_err(|error| refusals::broken(url, &error.to_string()))
}

/// A command leaves nothing behind.
pub(crate) fn has_shelf() -> bool {
    false
}

pub(crate) fn gets_credentials(_url: &str) -> bool {
    false
}

pub(crate) async fn list_shelved(_url: &str) -> Option<(String, Vec<Range<u64>>)> {
    None
}

pub(crate) async fn unshelve(_url: &str, _stamp: &str, _range: &Range<u64>) -> Option<Bytes> {
    None
}

pub(crate) fn shelve(_url: &str, _stamp: &str, _piece: &Piece) {}

/// A local file is never a stand-in for one on the web.
pub(crate) fn stands_for(_url: &str) -> Option<String> {
    None
}
