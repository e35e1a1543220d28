//! What a writer needs of the world besides the catalog: a clock, randomness, threads, and somewhere to put files.

use async_trait::async_trait;

use crate::{Result, Value};

/// Files and folders are named by URLs, as in [`crate::location`].
#[async_trait]
pub trait Host: Send + Sync {
    /// Microseconds since 1970.
    fn now(&self) -> i64;

    fn random(&self) -> u128;

    /// Runs work that takes only CPU, on another thread if there is one.
    fn spawn(&self, job: Box<dyn FnOnce() + Send>);

    /// Adds to the end of a file, which is created with its folders if need be.
    async fn append(&self, url: &str, bytes: &[u8]) -> Result<()>;

    /// Returns once what was appended to these files would outlast a power cut.
    async fn sync(&self, urls: &[String]) -> Result<()>;

    /// Gives files new names in their folders, just as lastingly.
    async fn rename(&self, renames: &[(String, String)]) -> Result<()>;

    /// A file that is not there counts as removed.
    async fn remove(&self, url: &str) -> Result<()>;

    /// A file or a folder, if it exists.
    async fn inspect(&self, url: &str) -> Result<Option<FileInfo>>;

    /// Every file below a folder. Links are not followed.
    async fn list(&self, folder: &str) -> Result<Vec<FileInfo>>;

    /// Marks a folder as being written to, until the result is dropped or the program ends, however it ends.
    async fn hold(&self, folder: &str) -> Result<Box<dyn Send + Sync>>;

    async fn is_held(&self, folder: &str) -> Result<bool>;
}

#[derive(Clone, Debug, PartialEq)]
pub struct FileInfo {
    /// With every link resolved. A folder's ends in `/`.
    pub url: String,
    pub size: u64,
    /// Microseconds since 1970.
    pub modified: i64,
}

/// A UUID of version 7, which sorts by time.
pub(super) fn new_uuid(host: &dyn Host) -> String {
    let (millis, random) = ((host.now() / 1000) as u128, host.random());
    let bits = millis << 80 | 7 << 76 | (random >> 64 & 0xfff) << 64 | 2 << 62 | random & ((1 << 62) - 1);
    Value::uuid(bits.to_be_bytes()).to_text(&crate::Type::Uuid)
}
