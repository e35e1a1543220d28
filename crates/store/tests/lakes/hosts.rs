//! Hosts that misbehave: each is read correctly, or refused with its cause.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use lakeglass_core::scan::Request;
use lakeglass_core::{At, Error, ErrorKind, Result, Storage};
use lakeglass_store::{Options, Transport};

use crate::fixtures::{Row, scan, scanned, table};
use crate::{file_url, lakes, open};

/// A request for a Parquet file, and the correct reply to it, which a quirk may spoil.
struct Exchange {
    /// Counted from 0.
    number: usize,
    file: Vec<u8>,
    range: Option<Range<usize>>,
    status: u16,
    headers: Vec<String>,
    body: Vec<u8>,
    /// Sends only half of the promised body.
    cut: bool,
}

impl Exchange {
    fn send(&mut self, status: u16, body: &[u8]) {
        (self.status, self.body, self.headers) = (status, body.into(), Vec::new());
    }

    fn send_whole(&mut self) {
        self.send(200, &self.file.clone());
    }
}

/// Serves the `pruning` lake until the tests end.
fn host(quirk: impl Fn(&mut Exchange) + Send + Sync + 'static) -> String {
    let (listener, quirk, count) =
        (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(quirk), Arc::new(AtomicUsize::new(0)));
    let url = format!("http://{}", listener.local_addr().unwrap());
    let answer = move |mut socket: std::net::TcpStream| {
        let head: Vec<_> =
            BufReader::new(&socket).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
        let Some(path) = head.first().and_then(|line| line.strip_prefix("GET /")?.split(' ').next()) else { return };
        let file = std::fs::read(lakes().join("pruning").join(path)).unwrap_or_default();
        let range = head.iter().find_map(|line| line.strip_prefix("range: bytes=")?.split_once('-'));
        let range = range.map(|(first, last)| first.parse().unwrap()..last.parse::<usize>().unwrap() + 1);
        let mut exchange =
            Exchange { number: 0, status: 200, headers: Vec::new(), body: file.clone(), file, range, cut: false };
        if exchange.file.is_empty() {
            exchange.status = 404;
        } else if let Some(range) = exchange.range.clone() {
            exchange.send(206, &exchange.file.clone()[range.clone()]);
            exchange.headers.push(format!(
                "content-range: bytes {}-{}/{}",
                range.start,
                range.end - 1,
                exchange.file.len()
            ));
        }
        if path.ends_with(".parquet") && exchange.status != 404 {
            exchange.number = count.fetch_add(1, Ordering::Relaxed);
            quirk(&mut exchange);
        }
        let Exchange { status, headers, body, cut, .. } = exchange;
        let headers: String = headers.iter().map(|header| format!("{header}\r\n")).collect();
        let head =
            format!("HTTP/1.1 {status} X\r\nconnection: close\r\ncontent-length: {}\r\n{headers}\r\n", body.len());
        socket.write_all(&[head.as_bytes(), &body[..body.len() >> u8::from(cut)]].concat()).ok();
    };
    std::thread::spawn(move || listener.incoming().flatten().for_each(answer));
    url
}

/// One column, so that a file is read by its footer and then by ranges.
async fn read(root: &str, options: Options) -> Result<(Vec<Row>, u64)> {
    let (lake, transport) = open(root, options).await?;
    let table = table(&lake, "paged", At::Latest).await?;
    let request = Request { columns: table.columns[..1].to_vec(), ..Request::all(table) };
    Ok((scanned(&scan(&lake, request).await?).await?, transport.requests()))
}

async fn requests_through(options: Options, quirk: impl Fn(&mut Exchange) + Send + Sync + 'static) -> u64 {
    let (rows, requests) = read(&host(quirk), options).await.unwrap();
    assert!(rows == read(&file_url(&lakes().join("pruning")), Options::default()).await.unwrap().0);
    requests
}

async fn refusal(quirk: impl Fn(&mut Exchange) + Send + Sync + 'static) -> Error {
    read(&host(quirk), Options::default()).await.map(|(rows, _)| rows.len()).unwrap_err()
}

#[tokio::test]
async fn awkward_hosts_give_the_same_rows() {
    let usual = Options::default();
    let plain = requests_through(usual, |_| {}).await;
    assert!(plain >= 2);
    assert_eq!(requests_through(usual, |hidden| hidden.headers.clear()).await, plain);
    assert_eq!(requests_through(usual, |slice| slice.send(200, &slice.body.clone())).await, plain);
    assert_eq!(requests_through(usual, Exchange::send_whole).await, 1);
    assert_eq!(requests_through(Options { cache_bytes: 0, ..usual }, Exchange::send_whole).await, 1);
    let gzipped_ranges = |reply: &mut Exchange| {
        if reply.range.is_some() {
            reply.send(416, b"")
        }
    };
    assert_eq!(requests_through(usual, gzipped_ranges).await, 2);
    let flaky = |reply: &mut Exchange| match reply.number {
        0 => reply.send(503, b""),
        1 => reply.cut = true,
        2 => reply.send(429, b""),
        _ => {}
    };
    assert_eq!(requests_through(usual, flaky).await, plain + 3);
    let redeployed = |reply: &mut Exchange| reply.headers.push(format!("etag: {}", reply.number.min(1)));
    assert!(requests_through(usual, redeployed).await > plain);
}

#[tokio::test]
async fn wrong_replies_are_named_and_never_decoded() {
    type Quirk = fn(&mut Exchange);
    let quirks: [(&str, Quirk); 8] = [
        ("Git LFS pointer", |reply| reply.send(200, b"version https://git-lfs.github.com/spec/v1\n")),
        ("web page of HTML", |reply| reply.send(200, b"\n<!doctype html><title>App</title>")),
        ("HTTP 404", |reply| reply.send(404, b"")),
        ("missing or private", |reply| reply.send(403, b"")),
        ("shorter than", |reply| reply.send(reply.status, &reply.body.clone()[1..])),
        ("longer than", |reply| reply.send(200, &reply.file.repeat(2))),
        ("does not end like a Parquet file", |reply| {
            let range = reply.range.clone().unwrap();
            reply.send(206, &reply.file.clone()[range.start.saturating_sub(1)..][..range.len()]);
        }),
        ("replaced while", |reply| {
            reply.headers.push(format!("etag: {}", reply.number.min(1)));
            reply.body[0] ^= u8::from(reply.number > 0);
        }),
    ];
    for (cause, quirk) in quirks {
        let error = refusal(quirk).await;
        assert!(error.message.contains(cause) && error.hint.is_some(), "{cause}: {error:?}");
    }
}

#[tokio::test]
async fn a_shifted_range_is_fetched_again_whole() {
    let shifted = |reply: &mut Exchange| {
        if reply.range.is_some() {
            reply.headers = vec![format!("content-range: bytes 1-{}/{}", reply.body.len(), reply.file.len())];
            reply.body.fill(0);
        }
    };
    assert_eq!(requests_through(Options::default(), shifted).await, 2);
}

#[tokio::test]
async fn a_large_file_is_not_taken_whole_unasked() {
    let cautious = Options { whole_file_bytes: 1000, ..Options::default() };
    assert_eq!(read(&host(Exchange::send_whole), cautious).await.unwrap_err().kind, ErrorKind::LargeDownload);
    assert_eq!(requests_through(cautious.allowing_large_downloads(), Exchange::send_whole).await, 1);
}

#[tokio::test]
async fn near_ranges_share_a_request_and_so_do_readers() {
    let folder = tempfile::tempdir().unwrap();
    let content: Vec<u8> = (0..1 << 20).map(|i: u32| (i % 251) as u8).collect();
    std::fs::write(folder.path().join("f"), &content).unwrap();
    let server = lakeglass_host::Server::start(0, lakeglass_host::folder(folder.path())).unwrap();
    let transport = Transport::new(Options::default());
    let (store, path) = transport.locate(&format!("{}/f", server.url()), Some(1 << 20)).unwrap();
    let ranges = [900_000..900_010, 0..10, 5000..5010, 7..7];
    let (first, second) = futures::join!(store.get_ranges(&path, &ranges), store.get_ranges(&path, &ranges[1..]));
    let expected: Vec<_> = ranges.iter().map(|range| &content[range.start as usize..range.end as usize]).collect();
    assert!(first.unwrap() == expected && second.unwrap() == expected[1..]);
    assert_eq!((transport.requests(), transport.bytes()), (2, 5020));
}

#[tokio::test(flavor = "multi_thread")]
async fn dropping_a_read_closes_its_connection() {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/f", listener.local_addr().unwrap());
    let (store, path) = Transport::new(Options::default()).locate(&url, Some(100)).unwrap();
    let socket = tokio::select! {
        _ = store.get_ranges(&path, std::slice::from_ref(&(0..10))) => panic!("nothing was sent"),
        accepted = listener.accept() => accepted.unwrap().0.into_std().unwrap(),
    };
    socket.set_nonblocking(false).unwrap();
    socket.set_read_timeout(Some(std::time::Duration::from_secs(10))).unwrap();
    assert!(std::io::copy(&mut &socket, &mut std::io::sink()).is_ok(), "the connection stayed open");
}
