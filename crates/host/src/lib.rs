//! A web server that only this machine can reach.
//!
//! It knows nothing of lakes or of the page: the caller says what each path means.

mod respond;

use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::ops::Range;
use std::path::PathBuf;
use std::pin::Pin;
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use axum::Router;
pub use axum::body::Bytes;
use axum::serve::ListenerExt;
use tokio::sync::oneshot;

use crate::respond::{Origins, Site, respond};

/// What a path stands for. Its content type comes from the path that was asked for.
pub enum Resource {
    File(PathBuf),
    Bytes(Bytes),
    /// A file that is elsewhere, and is fetched as it is asked for.
    Relayed {
        size: u64,
        read: Box<dyn FnOnce(Range<u64>) -> Reading + Send>,
    },
}

/// Some bytes, or why they could not be had.
pub type Reading = Pin<Box<dyn Future<Output = Result<Bytes, String>> + Send>>;

/// A server on its own thread, so that it can be started inside or outside an async runtime.
/// Dropping it stops it.
pub struct Server {
    url: String,
    stop: Option<oneshot::Sender<()>>,
    thread: Option<JoinHandle<()>>,
}

impl Server {
    /// Listens on `port`, or on any free one for 0. `resolve` is given the percent-decoded path
    /// without its leading slash, and with `index.html` appended for a folder. It may hold `..`.
    /// `resolve` may block.
    pub fn start(port: u16, resolve: impl Fn(&str) -> Option<Resource> + Send + Sync + 'static) -> io::Result<Server> {
        Server::listen(port, Site { resolve: Box::new(resolve), origins: Origins::Own })
    }

    /// Like [`Server::start`], but pages of any origin may read the replies. For tests.
    pub fn start_open(
        port: u16,
        resolve: impl Fn(&str) -> Option<Resource> + Send + Sync + 'static,
    ) -> io::Result<Server> {
        Server::listen(port, Site { resolve: Box::new(resolve), origins: Origins::Any })
    }

    /// `http://127.0.0.1:PORT`, without a trailing slash.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// Serves until the process ends.
    pub fn wait(mut self) {
        self.join();
    }

    fn listen(port: u16, site: Site) -> io::Result<Server> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
        listener.set_nonblocking(true)?;
        let url = format!("http://{}", listener.local_addr()?);
        let (stop, stopped) = oneshot::channel();
        let (report, started) = std::sync::mpsc::channel();
        let thread =
            thread::Builder::new().name("lakeglass-host".into()).spawn(move || {
                match spawn_on_new_runtime(listener, site) {
                    Ok(runtime) => {
                        let _ = report.send(Ok(()));
                        let _ = runtime.block_on(stopped);
                    }
                    Err(error) => drop(report.send(Err(error))),
                }
            })?;
        started.recv().map_err(io::Error::other)??;
        Ok(Server { url, stop: Some(stop), thread: Some(thread) })
    }

    fn join(&mut self) {
        if let Some(thread) = self.thread.take() {
            let _ = thread.join();
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stop = None;
        self.join();
    }
}

/// Dropping the runtime closes the port and every connection.
fn spawn_on_new_runtime(listener: TcpListener, site: Site) -> io::Result<tokio::runtime::Runtime> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let _context = runtime.enter();
    // Otherwise a short body waits 40 ms for its headers to be acknowledged.
    let listener = tokio::net::TcpListener::from_std(listener)?.tap_io(|stream| drop(stream.set_nodelay(true)));
    let router = Router::new().fallback(respond).with_state(Arc::new(site));
    runtime.spawn(axum::serve(listener, router).into_future());
    Ok(runtime)
}

/// Resolves paths to the files under `root`. Neither `..` nor a symlink leads out of it.
pub fn folder(root: impl Into<PathBuf>) -> impl Fn(&str) -> Option<Resource> + Send + Sync + 'static {
    let root = root.into();
    move |path| {
        let root = root.canonicalize().ok()?;
        let file = root.join(path).canonicalize().ok()?;
        (file.starts_with(&root) && file.is_file()).then_some(Resource::File(file))
    }
}
