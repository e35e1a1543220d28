use std::collections::HashMap;
use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;

use lakeglass_host::{Bytes, Resource, Server, folder};
use tempfile::TempDir;

struct Reply {
    status: u16,
    headers: HashMap<String, String>,
    body: String,
}

fn address(server: &Server) -> &str {
    server.url().strip_prefix("http://").unwrap()
}

/// Written by hand, because HTTP clients tidy up paths and choose the Host header themselves.
fn send(server: &Server, request: &str, headers: &str) -> Reply {
    let mut stream = TcpStream::connect(address(server)).unwrap();
    write!(stream, "{request} HTTP/1.1\r\n{headers}\r\nConnection: close\r\n\r\n").unwrap();
    let mut text = String::new();
    stream.read_to_string(&mut text).unwrap();
    let (head, body) = text.split_once("\r\n\r\n").unwrap();
    let headers = head.lines().filter_map(|line| line.split_once(": "));
    Reply {
        status: head.split(' ').nth(1).unwrap().parse().unwrap(),
        headers: headers.map(|(name, value)| (name.into(), value.into())).collect(),
        body: body.into(),
    }
}

fn ask(server: &Server, request: &str) -> Reply {
    send(server, request, &format!("Host: {}", address(server)))
}

/// Serves `content` as a file named `disk.wasm`, and from memory under every other name.
fn both_kinds(content: &'static str) -> (Server, TempDir) {
    let root = TempDir::new().unwrap();
    fs::write(root.path().join("disk.wasm"), content).unwrap();
    let files = folder(root.path());
    let server = Server::start(0, move |path| files(path).or(Some(Resource::Bytes(Bytes::from(content)))));
    (server.unwrap(), root)
}

fn echo(path: &str) -> Option<Resource> {
    Some(Resource::Bytes(path.to_owned().into()))
}

#[test]
fn whole_replies_have_a_type_and_a_length() {
    for content in ["0123456789", ""] {
        let (server, _root) = both_kinds(content);
        for path in ["/disk.wasm", "/memory.wasm"] {
            for (method, body) in [("GET", content), ("HEAD", "")] {
                let reply = ask(&server, &format!("{method} {path}"));
                assert_eq!((reply.status, reply.body.as_str()), (200, body), "{method} {path}");
                assert_eq!(reply.headers["content-length"], content.len().to_string());
                assert_eq!(reply.headers["content-type"], "application/wasm");
                assert_eq!(reply.headers["cache-control"], "no-cache");
            }
        }
    }
}

#[test]
fn ranges_are_the_same_from_disk_and_from_memory() {
    let (server, _root) = both_kinds("0123456789");
    for path in ["/disk.wasm", "/memory.wasm"] {
        for (range, status, content_range, body) in [
            ("2-4", 206, "bytes 2-4/10", "234"),
            ("7-", 206, "bytes 7-9/10", "789"),
            ("-2", 206, "bytes 8-9/10", "89"),
            ("8-99", 206, "bytes 8-9/10", "89"),
            ("10-12", 416, "bytes */10", ""),
        ] {
            let reply = send(&server, &format!("GET {path}"), &format!("Host: localhost\r\nRange: bytes={range}"));
            assert_eq!((reply.status, reply.body.as_str()), (status, body), "{path} {range}");
            assert_eq!(reply.headers["content-range"], content_range);
            assert_eq!(reply.headers["content-length"], body.len().to_string());
        }
    }
}

#[test]
fn paths_are_decoded_once_and_folders_mean_their_index() {
    let server = Server::start(0, echo).unwrap();
    assert_eq!(ask(&server, "GET /").body, "index.html");
    assert_eq!(ask(&server, "GET /docs/?page=1").body, "docs/index.html");
    assert_eq!(ask(&server, "GET /city=S%C3%A3o%2520Paulo/a+b").body, "city=São%20Paulo/a+b");
    assert_eq!(ask(&server, "GET /%ff").status, 400);
    assert_eq!(ask(&server, "PUT /").status, 405);
}

#[cfg(unix)]
#[test]
fn a_folder_is_never_left() {
    let parent = TempDir::new().unwrap();
    let (root, outside) = (parent.path().join("root"), parent.path().join("outside"));
    fs::create_dir_all(root.join("folder")).unwrap();
    fs::write(root.join("inside"), "inside").unwrap();
    fs::write(&outside, "outside").unwrap();
    std::os::unix::fs::symlink(&outside, root.join("out")).unwrap();
    std::os::unix::fs::symlink("inside", root.join("in")).unwrap();
    let server = Server::start(0, folder(root)).unwrap();
    assert_eq!(ask(&server, "GET /in").body, "inside");
    for path in ["../outside", "%2e%2e%2foutside", "out", outside.to_str().unwrap(), "folder", "missing"] {
        assert_eq!(ask(&server, &format!("GET /{path}")).status, 404, "{path}");
    }
}

#[test]
fn only_loopback_names_are_answered() {
    let server = Server::start(0, echo).unwrap();
    for (host, status) in [("LOCALHOST:80", 200), ("[::1]:80", 200), ("a.test", 403), ("localhost.a.test", 403)] {
        assert_eq!(send(&server, "GET /", &format!("Host: {host}")).status, status, "{host}");
    }
}

#[test]
fn other_origins_may_read_only_an_open_server() {
    let (closed, open) = (Server::start(0, echo).unwrap(), Server::start_open(0, echo).unwrap());
    assert!(!ask(&closed, "GET /").headers.contains_key("access-control-allow-origin"));
    assert_eq!(ask(&closed, "OPTIONS /").status, 405);
    assert_eq!(ask(&open, "GET /").headers["access-control-allow-origin"], "*");
    assert_eq!(ask(&open, "OPTIONS /").status, 200);
}

#[tokio::test]
async fn dropping_stops_the_server_even_inside_a_runtime() {
    let server = Server::start(0, echo).unwrap();
    let mut connection = TcpStream::connect(address(&server)).unwrap();
    assert_eq!(ask(&server, "GET /").status, 200);
    drop(server);
    assert!(matches!(connection.read(&mut [0]), Ok(0) | Err(_)));
}
