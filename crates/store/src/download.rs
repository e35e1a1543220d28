//! One range from one host: asking, judging the reply, and asking again.
//!
//! A page often cannot see a reply's headers, so the status and the length of the body decide.

use std::ops::Range;
use std::pin::pin;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use bytes::Bytes;
use futures::future::{Either, select};
use lakeglass_core::{Error, ErrorKind, Part, Result, location};

use crate::cache::Piece;
use crate::platform::{self, Reply};
use crate::{Host, Transport, lock, refusals, shelf};

const ATTEMPTS: u32 = 7;
/// A refusal under CORS looks like a dropped connection, and is not worth a long wait.
const ATTEMPTS_UNANSWERED: u32 = 3;
const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);
pub(crate) const STALL: Duration = Duration::from_secs(20);
const MAX_CATALOG_BYTES: u64 = 512 << 20;
/// Room to see that a wrong reply is a web page.
const MIN_BODY_LIMIT: u64 = 4096;

/// A range of a file whose size is known.
#[derive(Clone)]
pub(crate) struct Wanted {
    pub range: Range<u64>,
    pub size: u64,
}

pub(crate) struct Delivery {
    /// It may be the whole file, whatever was wanted.
    pub piece: Piece,
    /// Of the whole file.
    pub size: u64,
    pub validator: Option<String>,
    /// What to shelve the piece under, if it may be.
    pub stamp: Option<String>,
}

pub(crate) fn validator(reply: &Reply) -> Option<String> {
    reply.header("last-modified").or_else(|| reply.header("etag"))
}

enum Setback {
    Final(Error),
    /// The host is busy; it may have said for how long.
    Busy(Error, Option<Duration>),
    /// The connection failed, or the reply was cut short.
    Broken(Error),
    /// The host mishandles ranges of this file, as when it takes them from a gzipped copy.
    BadRange(Error),
}

impl Transport {
    /// Without `wanted`, the whole of a file that may change.
    pub(crate) async fn get(&self, url: &str, wanted: Option<Wanted>) -> Result<Delivery> {
        self.get_part(url, wanted, &Part::Whole).await
    }

    pub(crate) async fn get_part(&self, url: &str, wanted: Option<Wanted>, part: &Part) -> Result<Delivery> {
        if !url.starts_with("http") {
            return self.read_local(url, wanted).await;
        }
        let host = self.host(url);
        let may_go_whole = wanted.as_ref().is_some_and(|wanted| self.may_go_whole(wanted, part));
        let (mut use_range, mut breaks, mut attempt) = (true, 0, 0);
        loop {
            attempt += 1;
            let (error, asked_pause) = match self.attempt(&host, url, wanted.as_ref(), part, use_range).await {
                Ok(delivery) => return Ok(delivery),
                Err(Setback::Final(error)) => return Err(error),
                Err(Setback::BadRange(_)) if may_go_whole && use_range => {
                    use_range = false;
                    continue;
                }
                Err(Setback::BadRange(error)) => return Err(error),
                Err(Setback::Busy(error, pause)) => (error, pause),
                Err(Setback::Broken(error)) => {
                    // A browser reports a range of gzipped bytes as a failed connection.
                    breaks += 1;
                    use_range &= !(may_go_whole && breaks >= 2);
                    (error, None)
                }
            };
            if attempt >= if host.has_answered.load(Ordering::Relaxed) { ATTEMPTS } else { ATTEMPTS_UNANSWERED } {
                return Err(error);
            }
            platform::sleep(asked_pause.unwrap_or(FIRST_PAUSE * (1 << (attempt - 1))).min(LONGEST_PAUSE)).await;
        }
    }

    /// The size of a file that no catalog lists.
    pub async fn size_of(&self, url: &str) -> Result<u64> {
        let (transport, url) = (self.clone(), url.to_owned());
        platform::spawn(async move {
            if !url.starts_with("http") {
                return Ok(platform::open_local(&url).await?.0);
            }
            transport.count(1, 0);
            let asking = pin!(transport.shared.client.get(&url, Some("bytes=0-0"), true));
            let said = match select(asking, pin!(platform::sleep(STALL))).await {
                Either::Left((Ok(reply), _)) if reply.status() == 206 => reply.header("content-range"),
                _ => None,
            };
            match said.and_then(|range| range.rsplit('/').next()?.parse().ok()) {
                Some(size) => Ok(size),
                // That names what is wrong, if anything is.
                None => Ok(transport.get(&url, None).await?.piece.bytes.len() as u64),
            }
        })
        .await
    }

    fn may_go_whole(&self, wanted: &Wanted, part: &Part) -> bool {
        matches!(part, Part::Whole) && wanted.size <= self.shared.options.whole_file_bytes
    }

    async fn read_local(&self, url: &str, wanted: Option<Wanted>) -> Result<Delivery> {
        let (size, file) = platform::open_local(url).await?;
        let range = match wanted {
            Some(wanted) if wanted.size == size => wanted.range,
            Some(wanted) => {
                let start = platform::read_local(url, file, 0..size.min(MIN_BODY_LIMIT)).await?;
                return Err(
                    refusals::impostor(url, &start).unwrap_or_else(|| refusals::other_size(url, size, wanted.size))
                );
            }
            None if size > MAX_CATALOG_BYTES => return Err(refusals::huge_catalog(url, MAX_CATALOG_BYTES)),
            None => 0..size,
        };
        let piece = Piece { start: range.start, bytes: platform::read_local(url, file, range).await? };
        self.count(1, piece.bytes.len());
        Ok(Delivery { piece, size, validator: None, stamp: None })
    }

    async fn attempt(
        &self,
        host: &Host,
        url: &str,
        wanted: Option<&Wanted>,
        part: &Part,
        use_range: bool,
    ) -> Result<Delivery, Setback> {
        let _connection = host.connections.acquire().await;
        let received = AtomicU64::new(0);
        let stalled = async {
            let mut before = None;
            while before.replace(received.load(Ordering::Relaxed)) != Some(received.load(Ordering::Relaxed)) {
                platform::sleep(STALL).await;
            }
        };
        match select(pin!(self.exchange(host, url, wanted, part, use_range, &received)), pin!(stalled)).await {
            Either::Left((outcome, _)) => outcome,
            Either::Right(_) => Err(Setback::Final(refusals::broken(url, "the host stopped sending"))),
        }
    }

    async fn exchange(
        &self,
        host: &Host,
        url: &str,
        wanted: Option<&Wanted>,
        part: &Part,
        use_range: bool,
        received: &AtomicU64,
    ) -> Result<Delivery, Setback> {
        let range = wanted.filter(|_| use_range).map(|wanted| wanted.range.clone());
        let header = range.as_ref().map(|range| format!("bytes={}-{}", range.start, range.end - 1));
        self.count(1, 0);
        let reply = self.shared.client.get(url, header.as_deref(), wanted.is_none()).await;
        if matches!(part, Part::WholeIfThere) && self.says_missing(url, &reply).await {
            return Err(Setback::Final(refusals::status(url, 404)));
        }
        let mut reply = reply.map_err(|cause| Setback::Broken(refusals::unreachable(url, &cause)))?;
        host.has_answered.store(true, Ordering::Relaxed);

        let limit = self.body_limit(url, &reply, wanted, part, range.as_ref())?;
        let announced = reply.header("content-length").and_then(|length| length.parse().ok()).unwrap_or(0);
        let validator = validator(&reply);
        let mut body = Vec::with_capacity(limit.min(announced) as usize);
        while body.len() as u64 <= limit.max(MIN_BODY_LIMIT)
            && let Some(added) =
                reply.read_into(&mut body).await.map_err(|cause| Setback::Broken(refusals::broken(url, &cause)))?
        {
            received.fetch_add(added as u64, Ordering::Relaxed);
            self.count(0, added);
            if wanted.is_none() {
                // The length of a compressed reply is soon passed.
                let so_far = body.len() as u64;
                *lock(&self.counters.last_download) = (so_far, Some(announced).filter(|length| *length >= so_far));
            }
            if matches!(part, Part::Start(is_enough) if is_enough(&body, announced)) {
                let piece = Piece { start: 0, bytes: body.into() };
                return Ok(Delivery { piece, size: announced, validator, stamp: None });
            }
        }
        let (length, bytes) = (body.len() as u64, Bytes::from(body));
        // A slice of a real file may begin with anything, so only a reply that is no slice is looked at.
        let is_page = reply.header("content-type").is_some_and(|kind| kind.starts_with("text/html"));
        let is_slice = reply.status() == 206
            || (!is_page && range.as_ref().is_some_and(|range| range.end - range.start == length));
        if let Some(error) = refusals::impostor(url, &bytes).filter(|_| !is_slice) {
            return Err(Setback::Final(error));
        }
        let start = match (wanted, range) {
            (None, _) if length > limit => return Err(Setback::Final(refusals::huge_catalog(url, limit))),
            (None, _) => 0,
            (Some(_), Some(range)) if range.end - range.start == length => range.start,
            (Some(wanted), range) if wanted.size == length && reply.status() == 200 => {
                host.ignores_ranges.fetch_or(range.is_some(), Ordering::Relaxed);
                0
            }
            (Some(wanted), Some(_)) if reply.status() == 200 && limit < wanted.size => {
                return Err(Setback::Final(refusals::large_download(url, wanted.size, &self.shared.options)));
            }
            (Some(wanted), None) => return Err(Setback::Final(refusals::other_size(url, length, wanted.size))),
            (Some(_), Some(range)) => {
                let message = format!("{} came as {length} bytes for the range {range:?}", location::display(url));
                return Err(Setback::BadRange(refusals::bad_range(message)));
            }
        };
        let size = wanted.map_or(length, |wanted| wanted.size);
        Ok(Delivery { piece: Piece { start, bytes }, size, validator, stamp: shelf::stamp(&reply, size) })
    }

    /// Any refusal for good, or a reply that the page may not see: some hosts allow other sites all but their errors.
    async fn says_missing(&self, url: &str, reply: &Result<Reply, String>) -> bool {
        match reply {
            Ok(reply) => matches!(reply.status(), 400..500) && !matches!(reply.status(), 408 | 425 | 429),
            Err(_) => self.shared.client.hides_reply(url).await,
        }
    }

    /// Judges a reply's head. Gives the number of bytes past which its body cannot be right.
    fn body_limit(
        &self,
        url: &str,
        reply: &Reply,
        wanted: Option<&Wanted>,
        part: &Part,
        range: Option<&Range<u64>>,
    ) -> Result<u64, Setback> {
        let (name, status) = (location::display(url), reply.status());
        match (status, wanted, range) {
            (200, None, _) => Ok(MAX_CATALOG_BYTES),
            (200, Some(wanted), Some(range)) if !self.may_go_whole(wanted, part) => Ok(range.end - range.start),
            (200, Some(wanted), _) => Ok(wanted.size),
            (206, Some(wanted), Some(range)) => {
                let expected = format!("bytes {}-{}/", range.start, range.end - 1);
                let is_expected = |said: &String| {
                    said.strip_prefix(&expected).is_some_and(|size| size == "*" || size.parse() == Ok(wanted.size))
                };
                match reply.header("content-range").filter(|said| !is_expected(said)) {
                    Some(said) => Err(Setback::BadRange(refusals::bad_range(format!(
                        "{name} was asked for {expected}{}, and sent {said}",
                        wanted.size
                    )))),
                    None => Ok(range.end - range.start),
                }
            }
            (416, Some(wanted), Some(_)) => Err(Setback::BadRange(refusals::bad_range(format!(
                "{name} is shorter than the {} bytes that the catalog says",
                wanted.size
            )))),
            (408 | 425 | 429 | 500 | 502..=504, ..) => {
                let pause =
                    reply.header("retry-after").and_then(|seconds| seconds.parse().ok()).map(Duration::from_secs);
                let error = Error::new(ErrorKind::Unreachable, format!("{name} keeps failing with HTTP {status}"));
                Err(Setback::Busy(error.hint("The host is busy or down. Try again in a while."), pause))
            }
            _ => Err(Setback::Final(refusals::status(url, status))),
        }
    }
}
