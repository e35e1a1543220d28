//! Requests as a browser makes them, and replies as the host sent them.

use std::time::Duration;

use reqwest::header::{ACCEPT_ENCODING, HeaderMap, ORIGIN, RANGE};

const PATIENCE: Duration = Duration::from_secs(30);

pub struct Prober {
    client: reqwest::Client,
    /// Of the page that would ask.
    pub origin: String,
}

#[derive(Clone, Copy)]
pub enum Ask {
    /// The file as it is, up to this many bytes.
    Plain(usize),
    /// The headers of the whole file, in any encoding that browsers take.
    Compressed,
    /// Its first four bytes, in this encoding.
    Start(&'static str),
}

pub struct Reply {
    /// After redirects.
    pub url: String,
    pub status: u16,
    headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Prober {
    pub fn new() -> Self {
        let client = reqwest::Client::builder().no_gzip().referer(false).timeout(PATIENCE).user_agent("lakeglass");
        Self { client: client.build().unwrap_or_default(), origin: "https://example.org".into() }
    }

    /// `None` if no answer came.
    pub async fn get(&self, url: &str, ask: Ask) -> Option<Reply> {
        let request = self.client.get(url).header(ORIGIN, &self.origin);
        let (request, bytes) = match ask {
            Ask::Plain(bytes) => (request.header(ACCEPT_ENCODING, "identity"), bytes),
            Ask::Compressed => (request.header(ACCEPT_ENCODING, "gzip, br, zstd"), 0),
            Ask::Start(encoding) => (request.header(ACCEPT_ENCODING, encoding).header(RANGE, "bytes=0-3"), 64),
        };
        let (mut response, mut body) = (request.send().await.ok()?, Vec::new());
        while body.len() < bytes
            && let Some(chunk) = response.chunk().await.ok()?
        {
            body.extend_from_slice(&chunk);
        }
        let (url, status) = (response.url().to_string(), response.status().as_u16());
        Some(Reply { url, status, headers: response.headers().clone(), body })
    }
}

impl Reply {
    /// Empty if there is none.
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
    }

    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    pub fn is_html(&self) -> bool {
        self.body.trim_ascii_start().get(..2).is_some_and(|start| start == b"<!" || start.eq_ignore_ascii_case(b"<h"))
    }

    pub fn is_encoded(&self) -> bool {
        !["", "identity"].contains(&self.header("content-encoding"))
    }

    /// Of the whole file, if the reply tells.
    pub fn file_size(&self) -> Option<u64> {
        let length = self.header("content-length").parse().ok().filter(|length| self.status == 200 && *length != 4);
        let range = self.header("content-range").rsplit_once('/').and_then(|(_, size)| size.parse().ok());
        range.or(length).filter(|_| !self.is_encoded())
    }
}
