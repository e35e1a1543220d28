//! From one request to its reply.

use std::ops::Range;
use std::sync::Arc;

use axum::body::{Body, Bytes};
use axum::extract::{Request, State};
use axum::http::header::{self, HeaderName, HeaderValue};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, Method, StatusCode};
use axum::response::{IntoResponse, Response};
use http_range_header::parse_range_header;
use mime_guess::Mime;
use percent_encoding::percent_decode_str;
use tower_http::services::ServeFile;

use crate::Resource;

type Resolve = dyn Fn(&str) -> Option<Resource> + Send + Sync;

pub struct Site {
    pub resolve: Box<Resolve>,
    pub origins: Origins,
}

/// Whose pages may read the replies.
#[derive(PartialEq)]
pub enum Origins {
    Own,
    Any,
}

const ALWAYS: [(HeaderName, &str); 2] =
    [(header::CACHE_CONTROL, "no-cache"), (header::X_CONTENT_TYPE_OPTIONS, "nosniff")];

const OPEN_CORS: [(HeaderName, &str); 3] = [
    (header::ACCESS_CONTROL_ALLOW_ORIGIN, "*"),
    (header::ACCESS_CONTROL_ALLOW_HEADERS, "*"),
    (header::ACCESS_CONTROL_EXPOSE_HEADERS, "*"),
];

pub async fn respond(State(site): State<Arc<Site>>, request: Request) -> Response {
    let mut response = answer(&site, request).await;
    let cors = OPEN_CORS.into_iter().filter(|_| site.origins == Origins::Any);
    for (name, value) in ALWAYS.into_iter().chain(cors) {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

async fn answer(site: &Arc<Site>, mut request: Request) -> Response {
    if !names_loopback(request.headers()) {
        return (StatusCode::FORBIDDEN, "This server answers to localhost and 127.0.0.1 only.\n").into_response();
    }
    match *request.method() {
        Method::GET | Method::HEAD => {}
        Method::OPTIONS if site.origins == Origins::Any => return StatusCode::OK.into_response(),
        _ => return (StatusCode::METHOD_NOT_ALLOWED, [(header::ALLOW, "GET, HEAD")]).into_response(),
    }
    let Some(path) = decode(request.uri().path()) else {
        return (StatusCode::BAD_REQUEST, "The path is not UTF-8.\n").into_response();
    };
    let content_type = mime_guess::from_path(&path).first_or_octet_stream();
    let site = site.clone();
    match tokio::task::spawn_blocking(move || (site.resolve)(&path)).await.ok().flatten() {
        None => (StatusCode::NOT_FOUND, "Not found.\n").into_response(),
        Some(Resource::Bytes(bytes)) => {
            let size = bytes.len() as u64;
            let read = async |range: Range<u64>| Ok(bytes.slice(range.start as usize..range.end as usize));
            by_range(size, read, &content_type, request.headers()).await
        }
        Some(Resource::Relayed { size, read }) => by_range(size, read, &content_type, request.headers()).await,
        Some(Resource::File(file)) => {
            // Dates count whole seconds, so they would miss a catalog that was just written again.
            request.headers_mut().remove(header::IF_MODIFIED_SINCE);
            match ServeFile::new_with_mime(file, &content_type).try_call(request).await {
                Ok(response) => response.map(Body::new),
                Err(error) if error.kind() == std::io::ErrorKind::NotFound => StatusCode::NOT_FOUND.into_response(),
                Err(error) => (StatusCode::INTERNAL_SERVER_ERROR, format!("{error}\n")).into_response(),
            }
        }
    }
}

/// Any site can point its own name at 127.0.0.1, and would then count as our origin.
fn names_loopback(headers: &HeaderMap) -> bool {
    let host = headers.get(header::HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok());
    host.is_some_and(|host| {
        ["localhost", "127.0.0.1", "[::1]"].iter().any(|name| name.eq_ignore_ascii_case(host.host()))
    })
}

fn decode(path: &str) -> Option<String> {
    let index = if path.ends_with('/') { "index.html" } else { "" };
    let decoded = percent_decode_str(path.strip_prefix('/')?).decode_utf8().ok()?;
    Some(format!("{decoded}{index}"))
}

/// The router adds the content length, and drops the body for HEAD.
async fn by_range<F: Future<Output = Result<Bytes, String>>>(
    size: u64,
    read: impl FnOnce(Range<u64>) -> F,
    content_type: &Mime,
    request: &HeaderMap,
) -> Response {
    let headers = [(header::CONTENT_TYPE, content_type.as_ref()), (header::ACCEPT_RANGES, "bytes")];
    let parse = |wanted: &HeaderValue| parse_range_header(wanted.to_str().ok()?).ok()?.validate(size).ok();
    let reply =
        match request.get(header::RANGE).map(parse).as_ref().map(Option::as_deref) {
            None => read(0..size).await.map(|bytes| (headers, bytes).into_response()),
            Some(Some([range])) if *range.end() < size => {
                let (first, last) = (*range.start(), *range.end());
                let content_range = [(header::CONTENT_RANGE, format!("bytes {first}-{last}/{size}"))];
                read(first..last + 1)
                    .await
                    .map(|bytes| (StatusCode::PARTIAL_CONTENT, headers, content_range, bytes).into_response())
            }
            _ => Ok((StatusCode::RANGE_NOT_SATISFIABLE, [(header::CONTENT_RANGE, format!("bytes */{size}"))])
                .into_response()),
        };
    reply.unwrap_or_else(|cause| (StatusCode::NOT_FOUND, cause).into_response())
}
