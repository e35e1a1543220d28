//! The [`ObjectStore`] face of the transport.

use std::collections::HashMap;
use std::fmt;
use std::ops::Range;
use std::sync::Mutex;

use async_trait::async_trait;
use bytes::Bytes;
use futures::StreamExt;
use futures::stream::{self, BoxStream};
use lakeglass_core::{Error, ErrorKind, location};
use object_store::path::Path;
use object_store::{
    CopyOptions, GetOptions, GetResult, GetResultPayload, ListResult, MultipartUpload, ObjectMeta, ObjectStore,
    PutMultipartOptions, PutOptions, PutPayload, PutResult, Result,
};

use crate::cache::FileKey;
use crate::{Transport, lock};

const NAME: &str = "StaticHost";

/// A folder on a static host, or a local one. It is read-only, and cannot be listed.
///
/// Paths go into the URL as they are, so they are already percent-encoded.
pub struct StaticHost {
    transport: Transport,
    root: String,
    sizes: HashMap<Path, u64>,
    /// Files that came whole are kept while this store lives, even if they do not fit in the cache.
    whole: Mutex<HashMap<Path, Bytes>>,
}

impl StaticHost {
    /// `root` is a folder's URL. Its query, such as a signature, goes with every request.
    pub fn new(transport: Transport, root: String) -> Self {
        Self { transport, root, sizes: HashMap::new(), whole: Mutex::default() }
    }

    /// Declares a file to have this size for good, which lets it be read by ranges and cached.
    /// Any other file is downloaded whole and afresh.
    pub fn with_size(mut self, path: Path, size: u64) -> Self {
        self.sizes.insert(path, size);
        self
    }

    fn url(&self, path: &Path) -> String {
        let (origin, folder, query) = location::split(&self.root);
        format!("{origin}/{folder}{path}{query}")
    }

    async fn read(&self, path: &Path, size: u64, ranges: &[Range<u64>]) -> Result<Vec<Bytes>, Error> {
        if let Some(range) = ranges.iter().find(|range| range.start > range.end || range.end > size) {
            return Err(Error::invalid(format!("bytes {range:?} are not within the {size} bytes of {path}")));
        }
        let kept = lock(&self.whole).get(path).cloned();
        let (parts, whole) = self.transport.read(&FileKey { url: self.url(path).into(), size }, ranges, kept).await?;
        lock(&self.whole).extend(whole.map(|whole| (path.clone(), whole)));
        Ok(parts)
    }

    async fn get(&self, path: &Path, options: GetOptions) -> Result<GetResult, Error> {
        let range_in = |size: u64| match &options.range {
            Some(range) => range.as_range(size).map_err(|error| Error::invalid(error.to_string())),
            None => Ok(0..size),
        };
        let (size, range, bytes) = match self.sizes.get(path) {
            Some(&size) => {
                let range = if options.head { 0..0 } else { range_in(size)? };
                (size, range.clone(), self.read(path, size, &[range]).await?.remove(0))
            }
            None => {
                let whole = self.transport.whole(self.url(path)).await?;
                let range = range_in(whole.len() as u64)?;
                (whole.len() as u64, range.clone(), whole.slice(range.start as usize..range.end as usize))
            }
        };
        Ok(GetResult {
            payload: GetResultPayload::Stream(stream::iter([Ok(bytes)]).boxed()),
            meta: ObjectMeta {
                location: path.clone(),
                last_modified: Default::default(),
                size,
                e_tag: None,
                version: None,
            },
            range,
            attributes: Default::default(),
            extensions: Default::default(),
        })
    }
}

fn wrap(path: &Path, error: Error) -> object_store::Error {
    match error.kind {
        ErrorKind::NotFound => object_store::Error::NotFound { path: path.to_string(), source: error.into() },
        _ => object_store::Error::Generic { store: NAME, source: error.into() },
    }
}

fn refuse<T>(operation: &str) -> Result<T> {
    Err(object_store::Error::NotImplemented { operation: operation.into(), implementer: NAME.into() })
}

#[async_trait]
impl ObjectStore for StaticHost {
    async fn get_opts(&self, path: &Path, options: GetOptions) -> Result<GetResult> {
        let times = options.if_modified_since.or(options.if_unmodified_since);
        if times.is_some()
            || [&options.if_match, &options.if_none_match, &options.version].iter().any(|tag| tag.is_some())
        {
            return refuse("a conditional get, which would need a preflight");
        }
        self.get(path, options).await.map_err(|error| wrap(path, error))
    }

    async fn get_ranges(&self, path: &Path, ranges: &[Range<u64>]) -> Result<Vec<Bytes>> {
        let parts = async {
            if let Some(size) = self.sizes.get(path) {
                return self.read(path, *size, ranges).await;
            }
            let whole = self.transport.whole(self.url(path)).await?;
            let once = Self::new(self.transport.clone(), self.root.clone());
            lock(&once.whole).insert(path.clone(), whole.clone());
            once.read(path, whole.len() as u64, ranges).await
        };
        parts.await.map_err(|error| wrap(path, error))
    }

    async fn put_opts(&self, _: &Path, _: PutPayload, _: PutOptions) -> Result<PutResult> {
        refuse("put")
    }

    async fn put_multipart_opts(&self, _: &Path, _: PutMultipartOptions) -> Result<Box<dyn MultipartUpload>> {
        refuse("put")
    }

    async fn copy_opts(&self, _: &Path, _: &Path, _: CopyOptions) -> Result<()> {
        refuse("copy")
    }

    fn delete_stream(&self, _: BoxStream<'static, Result<Path>>) -> BoxStream<'static, Result<Path>> {
        stream::iter([refuse("delete")]).boxed()
    }

    fn list(&self, _: Option<&Path>) -> BoxStream<'static, Result<ObjectMeta>> {
        stream::iter([refuse("list")]).boxed()
    }

    async fn list_with_delimiter(&self, _: Option<&Path>) -> Result<ListResult> {
        refuse("list")
    }
}

impl fmt::Display for StaticHost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{NAME}({})", location::display(&self.root))
    }
}

impl fmt::Debug for StaticHost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
