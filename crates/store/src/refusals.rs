//! What hosts get wrong, each with its name and its fix.

use lakeglass_core::location::{self, display};
use lakeglass_core::{Error, ErrorKind};

use crate::Options;

const UPLOAD_AGAIN: &str = "Upload the file again, as it is: with no compression or conversion by the host.";

/// A file that stands in for the one we asked for.
pub(crate) fn impostor(url: &str, start: &[u8]) -> Option<Error> {
    let name = display(url);
    if start.starts_with(b"version https://git-lfs") {
        return Some(Error::damaged(format!("{name} is a Git LFS pointer, not the file itself")).hint(
            "GitHub Pages and raw links do not serve LFS files. Commit the lake without LFS, or host it elsewhere. \
             In a local clone, run git lfs pull.",
        ));
    }
    start.strip_prefix("\u{feff}".as_bytes()).unwrap_or(start).trim_ascii_start().starts_with(b"<").then(|| {
        Error::new(ErrorKind::NotFound, format!("{name} is a web page of HTML, not a lake's file")).hint(
            "Some hosts answer a missing file with their home page, and some links lead to a page about a file. \
             Check the URL: it must download the file itself, such as catalog.sqlite.",
        )
    })
}

pub(crate) fn status(url: &str, status: u16) -> Error {
    let name = display(url);
    match status {
        404 | 410 => Error::new(ErrorKind::NotFound, format!("{name} was not found (HTTP {status})")),
        401 | 403 => Error::new(ErrorKind::NotFound, format!("{name} is missing or private (HTTP {status})"))
            .hint("Check the URL, and that anyone may read the file. A signed URL may have expired."),
        _ => Error::new(ErrorKind::Unreachable, format!("{name} gave HTTP {status}"))
            .hint("Check that the URL downloads the file in a browser."),
    }
}

pub(crate) fn unreachable(url: &str, cause: &str) -> Error {
    let error = Error::new(ErrorKind::Unreachable, format!("{} could not be reached ({cause})", display(url)));
    if cfg!(not(target_arch = "wasm32")) {
        return error.hint("Check the URL and the connection.");
    }
    let origin = location::split(url).0;
    let policy = cors_policy(url);
    let mixed = if origin.starts_with("http:") { "A page on https cannot read from http. " } else { "" };
    error.hint(format!(
        "{mixed}If the URL opens in a tab of its own, the host does not let other sites read it (CORS). {policy}"
    ))
}

/// How to let other sites read from the host of a URL.
pub fn cors_policy(url: &str) -> &'static str {
    match location::split(url).0 {
        origin if origin.contains("googleapis.com") => {
            r#"Save this as cors.json, and run gcloud storage buckets update gs://BUCKET --cors-file=cors.json
[{"origin": ["*"], "method": ["GET"], "responseHeader": ["Content-Range", "ETag"]}]"#
        }
        _ => {
            r#"It must send the header Access-Control-Allow-Origin: *. On S3 or R2, paste this as the bucket's CORS policy:
[{"AllowedOrigins": ["*"], "AllowedMethods": ["GET"], "AllowedHeaders": ["Range"], "ExposeHeaders": ["Content-Range", "ETag"]}]"#
        }
    }
}

pub(crate) fn broken(url: &str, cause: &str) -> Error {
    Error::new(ErrorKind::Unreachable, format!("The download of {} broke off ({cause})", display(url)))
        .hint("Check the connection, and try again.")
}

pub(crate) fn bad_range(message: String) -> Error {
    Error::damaged(message).hint(UPLOAD_AGAIN)
}

pub(crate) fn other_size(url: &str, size: u64, expected: u64) -> Error {
    let verb = if size < expected { "shorter" } else { "longer" };
    Error::damaged(format!("{} is {verb} than the {expected} bytes that the catalog says", display(url)))
        .hint(UPLOAD_AGAIN)
}

pub(crate) fn large_download(url: &str, size: u64, options: &Options) -> Error {
    let message =
        format!("The host of {} ignores range requests, and would send all {} MB of it", display(url), size >> 20);
    let other_host = "Use a host that serves ranges, such as lakeglass serve";
    let consent = if cfg!(target_arch = "wasm32") { "download it anyway" } else { "pass --allow-large-downloads" };
    match size <= options.allowing_large_downloads().whole_file_bytes {
        true => Error::new(ErrorKind::LargeDownload, message).hint(format!("{other_host}, or {consent}.")),
        false => Error::unsupported(message).hint(format!("{other_host}.")),
    }
}

pub(crate) fn huge_catalog(url: &str, limit: u64) -> Error {
    Error::unsupported(format!(
        "{} is over {} MB, the limit for a catalog that is downloaded",
        display(url),
        limit >> 20
    ))
    .hint("Copy it to a disk and read it with the command line, or expire old snapshots and VACUUM it.")
}

pub(crate) fn missing_local(url: &str, cause: &str) -> Error {
    Error::new(ErrorKind::NotFound, format!("{} {cause}", display(url)))
}
