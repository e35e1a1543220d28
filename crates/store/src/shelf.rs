//! Ranges that outlast a visit, in the browser's storage.
//!
//! Only what anyone may download is shelved, and it is used only after the host has said that the file is the same.

use std::ops::Range;
use std::pin::pin;
use std::sync::Arc;

use async_lock::OnceCell;
use futures::future::{Either, select};

use crate::cache::{FileKey, Piece, covers};
use crate::download::{STALL, validator};
use crate::platform::{self, Probe, Reply};
use crate::{Transport, lock};

/// What has been found out about one file, each at most once.
#[derive(Default)]
pub(crate) struct Standing {
    shelved: OnceCell<Option<Arc<Shelved>>>,
    is_public: OnceCell<bool>,
}

/// What the shelf has of a file as it is now.
pub(crate) struct Shelved {
    stamp: String,
    ranges: Vec<Range<u64>>,
    pub validator: Option<String>,
}

impl Shelved {
    pub fn covering(&self, range: &Range<u64>) -> Option<Range<u64>> {
        self.ranges.iter().find(|shelved| covers(shelved, range)).cloned()
    }

    /// `None` if it has gone since it was listed.
    pub async fn take(&self, file: &FileKey, range: &Range<u64>) -> Option<Piece> {
        let piece = Piece { start: range.start, bytes: platform::unshelve(&file.url, &self.stamp, range).await? };
        (piece.range() == *range).then_some(piece)
    }
}

/// Tells one version of a file from another. `None` if the reply must not be shelved.
pub(crate) fn stamp(reply: &Reply, size: u64) -> Option<String> {
    let rules = reply.header("cache-control").unwrap_or_default().to_ascii_lowercase();
    let is_allowed = matches!(reply.status(), 200 | 206) && !rules.contains("no-store") && !rules.contains("private");
    let [date, tag] = ["last-modified", "etag"].map(|name| reply.header(name).unwrap_or_default());
    (is_allowed && !(date.is_empty() && tag.is_empty())).then(|| format!("{size} {date} {tag}"))
}

/// A query may be a signature.
fn is_shelvable(file: &FileKey) -> bool {
    platform::has_shelf() && file.url.starts_with("http") && !file.url.contains('?')
}

impl Transport {
    /// Asks the host once, and only about a file that the shelf has.
    pub(crate) async fn shelved(&self, file: &FileKey) -> Option<Arc<Shelved>> {
        let standing = is_shelvable(file).then(|| lock(&self.shared.cache).standing(file))?;
        let look_up = || {
            let (transport, file) = (self.clone(), file.clone());
            let looking = platform::spawn(async move { Ok(transport.look_up(&file).await) });
            async { looking.await.ok().flatten() }
        };
        standing.shelved.get_or_init(look_up).await.clone()
    }

    async fn look_up(&self, file: &FileKey) -> Option<Arc<Shelved>> {
        let (stamp, ranges) = platform::list_shelved(&file.url).await?;
        let reply = self.confirm(file, &stamp, false).await?;
        Some(Arc::new(Shelved { stamp, ranges, validator: validator(&reply) }))
    }

    /// Takes no time from the reader.
    pub(crate) fn shelve(&self, file: &FileKey, stamp: Option<String>, piece: &Piece) {
        let Some(stamp) = stamp.filter(|_| is_shelvable(file)) else { return };
        let (transport, file, piece) = (self.clone(), file.clone(), piece.clone());
        let standing = lock(&self.shared.cache).standing(&file);
        platform::start_task(async move {
            // A page cannot see whether cookies or a login let it in, so it tries without them.
            let is_public = || async { transport.confirm(&file, &stamp, true).await.is_some() };
            if !platform::gets_credentials(&file.url) || *standing.is_public.get_or_init(is_public).await {
                platform::shelve(&file.url, &stamp, &piece);
            }
        });
    }

    /// A reply of the host's that has this stamp. Some hosts refuse `HEAD`, or answer it for a gzipped copy.
    async fn confirm(&self, file: &FileKey, expected: &str, is_anonymous: bool) -> Option<Reply> {
        for is_head in [true, false] {
            let asking = pin!(self.shared.client.probe(&file.url, Probe { is_head, is_anonymous }));
            let Either::Left((reply, _)) = select(asking, pin!(platform::sleep(STALL))).await else { break };
            if let Some(reply) = reply.filter(|reply| stamp(reply, file.size).as_deref() == Some(expected)) {
                return Some(reply);
            }
        }
        None
    }
}
