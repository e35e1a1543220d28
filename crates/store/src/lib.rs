//! Reads files from static hosts with nothing but `GET` and `Range: bytes=a-b`, which need no preflight.
//!
//! Sizes come from the catalog, so reading needs no `HEAD`. Only `platform` differs between the browser and the CLI.
//!
//! A [`Transport`] is the core's `Storage` for `https:` and `file:` URLs, and a [`StaticHost`] is one folder of it as an
//! `ObjectStore`. Natively both need a tokio runtime. `cargo run --example read` and `--example commit` use them on a lake.
//!
//! ```
//! use lakeglass_store::{Options, Transport};
//!
//! let transport = Transport::new(Options { cache_bytes: 64 << 20, ..Options::default() });
//! let for_one_query = transport.with_own_counters();
//! assert_eq!(for_one_query.requests(), 0);
//! ```

mod cache;
#[cfg(not(target_arch = "wasm32"))]
pub mod disk;
mod download;
mod platform;
mod ranges;
mod refusals;
mod shelf;
mod static_host;

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use async_trait::async_trait;
use lakeglass_core::{Download, Error, Part, Result, Storage, location};
use object_store::ObjectStore;
use object_store::path::Path;
#[cfg(target_arch = "wasm32")]
pub use platform::current::{folder, set_folder, set_head_starts, set_shelf, sleep};
pub use refusals::cors_policy;
pub use static_host::StaticHost;

/// What browsers allow for each host over HTTP/1.1.
const CONNECTIONS: usize = 6;

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub cache_bytes: usize,
    /// The largest file that is taken whole from a host that ignores ranges.
    pub whole_file_bytes: u64,
}

impl Default for Options {
    fn default() -> Self {
        Self { cache_bytes: 256 << 20, whole_file_bytes: 64 << 20 }
    }
}

impl Options {
    /// Once the user has agreed to large downloads. A file must still fit in memory.
    pub fn allowing_large_downloads(self) -> Self {
        Self { whole_file_bytes: 1 << 30, ..self }
    }
}

/// The cache and the connections, with a count of what has been asked of them.
#[derive(Clone)]
pub struct Transport {
    shared: Arc<Shared>,
    counters: Arc<Counters>,
}

struct Shared {
    options: Options,
    client: platform::Client,
    cache: Mutex<cache::Cache>,
    hosts: Mutex<HashMap<String, Arc<Host>>>,
}

/// What is known of one origin.
struct Host {
    connections: async_lock::Semaphore,
    has_answered: AtomicBool,
    ignores_ranges: AtomicBool,
}

#[derive(Default)]
struct Counters {
    requests: AtomicU64,
    bytes: AtomicU64,
    last_download: Mutex<(u64, Option<u64>)>,
}

impl Transport {
    pub fn new(options: Options) -> Self {
        let cache = Mutex::new(cache::Cache::new(options.cache_bytes));
        let shared = Shared { options, client: Default::default(), cache, hosts: Mutex::default() };
        Self { shared: Arc::new(shared), counters: Arc::default() }
    }

    /// Shares the cache and the connections, but counts from zero.
    pub fn with_own_counters(&self) -> Self {
        Self { shared: self.shared.clone(), counters: Arc::default() }
    }

    pub fn requests(&self) -> u64 {
        self.counters.requests.load(Ordering::Relaxed)
    }

    pub fn bytes(&self) -> u64 {
        self.counters.bytes.load(Ordering::Relaxed)
    }

    /// How much has come of the file that was last asked for whole, and of how much if the host has said.
    pub fn last_download(&self) -> (u64, Option<u64>) {
        *lock(&self.counters.last_download)
    }

    fn count(&self, requests: u64, bytes: usize) {
        self.counters.requests.fetch_add(requests, Ordering::Relaxed);
        self.counters.bytes.fetch_add(bytes as u64, Ordering::Relaxed);
    }

    fn host(&self, url: &str) -> Arc<Host> {
        let new = || Host {
            connections: async_lock::Semaphore::new(CONNECTIONS),
            has_answered: false.into(),
            ignores_ranges: false.into(),
        };
        lock(&self.shared.hosts).entry(location::split(url).0.to_owned()).or_insert_with(|| new().into()).clone()
    }
}

#[async_trait]
impl Storage for Transport {
    fn locate(&self, url: &str, size: Option<u64>) -> Result<(Arc<dyn ObjectStore>, Path)> {
        let remote = platform::stands_for(url);
        let url = remote.as_deref().unwrap_or(url);
        // A path has no empty segments, so all but the file's name goes into the store's root.
        let (origin, path, query) = location::split(url);
        let (folder, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
        let path =
            Path::parse(name).map_err(|_| Error::invalid(format!("{} is not a file", location::display(url))))?;
        let store = StaticHost::new(self.clone(), format!("{origin}/{folder}{query}"));
        Ok((Arc::new(size.into_iter().fold(store, |store, size| store.with_size(path.clone(), size))), path))
    }

    async fn download(&self, url: &str, part: Part) -> Result<Download> {
        let (transport, url) = (self.clone(), url.to_owned());
        let wanted = match &part {
            Part::Range { range, size } => Some(download::Wanted { range: range.clone(), size: *size }),
            _ => None,
        };
        let download::Delivery { piece, size, validator, .. } =
            platform::spawn(async move { transport.get_part(&url, wanted, &part).await }).await?;
        Ok(Download { bytes: piece.bytes, size, validator })
    }

    async fn pause(&self, duration: Duration) {
        let pause = async move {
            platform::sleep(duration).await;
            Ok(())
        };
        platform::spawn(pause).await.ok();
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
