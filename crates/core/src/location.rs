//! Where things are. Every location is a percent-encoded URL, local files included.
//!
//! A catalog records where its writer kept the data, which is often not where the reader finds it.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

/// Bytes that servers read the same whether or not they are encoded. `+` is not one: S3 takes it for a space.
const ENCODED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'_').remove(b'.').remove(b'~').remove(b'=');

/// Drops DuckDB's prefixes from `ducklake:sqlite:lake.sqlite`.
pub fn without_prefixes(lake: &str) -> &str {
    ["ducklake:", "sqlite:", "duckdb:"].iter().fold(lake.trim(), |rest, prefix| {
        match rest.split_at_checked(prefix.len()) {
            Some((start, rest)) if start.eq_ignore_ascii_case(prefix) => rest,
            _ => rest,
        }
    })
}

/// The HTTP URL of a link or a bucket path. `None` for anything else.
pub fn public_url(location: &str) -> Option<String> {
    let (scheme, rest) = location.split_once("://")?;
    let (host, path) = rest.split_once('/').unwrap_or((rest, ""));
    let is_bucket = host.bytes().all(|b| b.is_ascii_alphanumeric() || b"-._".contains(&b));
    Some(match (scheme.to_ascii_lowercase().as_str(), &path.splitn(4, '/').collect::<Vec<_>>()[..]) {
        // These links lead to a page about the file.
        ("https", [owner, repository, "blob" | "raw" | "tree", rest]) if host == "github.com" => {
            format!("https://raw.githubusercontent.com/{owner}/{repository}/{}", without_query(rest))
        }
        ("https", ["datasets", ..]) if host == "huggingface.co" => location.replacen("/blob/", "/resolve/", 1),
        (scheme @ ("http" | "https"), _) => format!("{scheme}://{host}/{path}"),
        // A certificate for `*.s3.amazonaws.com` does not cover a name with dots.
        ("s3" | "s3a", _) if is_bucket && host.contains('.') => format!("https://s3.amazonaws.com/{}", encode(rest)),
        ("s3" | "s3a", _) if is_bucket => format!("https://{host}.s3.amazonaws.com/{}", encode(path)),
        ("gs" | "gcs", _) => format!("https://storage.googleapis.com/{}", encode(rest)),
        _ => return None,
    })
}

/// A literal path as part of a URL. A `%` in a name is a percent sign, and is encoded like any other.
pub fn encode(path: &str) -> String {
    utf8_percent_encode(path, ENCODED).to_string()
}

pub fn decode(path: &str) -> String {
    percent_decode_str(path).decode_utf8_lossy().into_owned()
}

pub fn without_query(url: &str) -> &str {
    url.split(['?', '#']).next().unwrap_or(url)
}

/// `https://host`, `path/file` and `?query`.
pub fn split(url: &str) -> (&str, &str, &str) {
    let (url, _fragment) = url.split_once('#').unwrap_or((url, ""));
    let (url, query) = url.split_at(without_query(url).len());
    let host = url.find("://").map_or(0, |at| at + 3);
    let (origin, path) = url.split_at(url[host..].find('/').map_or(url.len(), |at| host + at));
    (origin, path.strip_prefix('/').unwrap_or(path), query)
}

/// A literal path below `folder`, which keeps its query. A path cannot climb out of the origin.
pub fn join(folder: &str, path: &str) -> String {
    let (origin, base, query) = split(folder);
    let path = format!("{}/{}", if path.starts_with('/') { "" } else { base }, encode(path));
    let mut segments = vec![origin];
    for segment in path.split('/') {
        match segment {
            "" | "." => {}
            ".." => segments.truncate((segments.len() - 1).max(1)),
            _ => segments.push(segment),
        }
    }
    let slash = if path.ends_with('/') || segments.len() == 1 { "/" } else { "" };
    format!("{}{slash}{query}", segments.join("/"))
}

fn folder_of(url: &str) -> String {
    let (origin, path, _) = split(url);
    format!("{origin}/{}", path.rfind('/').map_or("", |at| &path[..=at]))
}

/// The path of a `file:` URL.
pub fn local_path(url: &str) -> Option<String> {
    url.starts_with("file://").then(|| display(url))
}

/// For people: a path where it is local, and never a password or a signature.
pub fn display(url: &str) -> String {
    match split(url) {
        ("file://", path, _) => format!("/{}", decode(path)),
        ("folder://", path, _) => decode(path),
        (origin, path, _) => match (origin.split_once("://"), origin.rsplit_once('@')) {
            (Some((scheme, _)), Some((_, host))) => format!("{scheme}://{host}/{path}"),
            _ => format!("{origin}/{path}"),
        },
    }
}

/// The places where a lake's data may be, most likely first.
#[derive(Debug)]
pub struct Roots {
    /// The catalog's `data_path`, as recorded.
    recorded: String,
    catalog_folder: String,
    chosen: Option<String>,
    working_folder: Option<String>,
}

impl Roots {
    /// The places that [`Self::place`] knows are `0..PLACES`.
    pub const PLACES: usize = 4;

    pub fn new(recorded: &str, source: &crate::Source) -> Self {
        let is_local = source.catalog.starts_with("file://");
        Self {
            recorded: recorded.to_owned(),
            catalog_folder: folder_of(&source.catalog),
            chosen: source.data.clone(),
            // Without it no local path is tried, so a catalog from the web cannot have one read.
            working_folder: source.working_folder.clone().filter(|_| is_local),
        }
    }

    /// Whether the catalog is a local file.
    pub fn is_local(&self) -> bool {
        self.catalog_folder.starts_with("file://")
    }

    pub fn recorded(&self) -> &str {
        &self.recorded
    }

    /// Where a recorded path may be, each URL once.
    pub fn places(&self, path: &str) -> Vec<(usize, String)> {
        let mut places: Vec<(usize, String)> = Vec::new();
        for place in 0..Self::PLACES {
            if let Some(url) = self.place(place, path).filter(|url| places.iter().all(|known| known.1 != *url)) {
                places.push((place, url));
            }
        }
        places
    }

    pub fn place(&self, place: usize, path: &str) -> Option<String> {
        let inside = path.strip_prefix(&self.recorded).map(|inside| inside.trim_start_matches('/'));
        if let (Some(chosen), Some(inside)) = (&self.chosen, inside) {
            return (place == 0).then(|| join(chosen, inside));
        }
        let local = path.strip_prefix("file://").unwrap_or(path);
        let is_absolute = local.starts_with(['/', '\\']) || local.get(1..3).is_some_and(|s| s == ":/" || s == ":\\");
        let is_url = local.contains("://");
        match place {
            // As recorded. Only the part up to the data path is a URL; the rest are literal names.
            0 if is_url => match inside {
                Some(inside) if self.recorded.contains("://") => Some(join(&public_url(&self.recorded)?, inside)),
                _ => public_url(path),
            },
            0 if !is_absolute => Some(join(&self.catalog_folder, local)),
            // An added file's absolute path may be one on the catalog's host.
            0 if inside.is_none() && self.catalog_folder.starts_with("http") => Some(join(&self.catalog_folder, local)),
            // Where DuckDB would look.
            1 if !is_url => Some(join(self.working_folder.as_ref()?, local)),
            // The data folder, and anything that was next to it, moved beside the catalog.
            2 => {
                let parent = self.recorded.trim_end_matches(['/', '\\']).rfind(['/', '\\']).map_or(0, |at| at + 1);
                let beside = path.strip_prefix(&self.recorded[..parent]).filter(|_| parent > 0)?;
                Some(join(&self.catalog_folder, beside.replace('\\', "/").trim_start_matches('/')))
            }
            // The catalog lies in the data folder.
            3 => Some(join(&self.catalog_folder, inside?)),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn places(catalog: &str, data: Option<&str>, recorded: &str, path: &str) -> Vec<String> {
        let source = crate::Source {
            catalog: catalog.into(),
            data: data.map(Into::into),
            working_folder: Some("file:///cwd/".into()),
        };
        Roots::new(recorded, &source).places(path).into_iter().map(|place| place.1).collect()
    }

    #[test]
    fn a_relative_data_path_is_beside_the_catalog_or_in_the_working_folder() {
        let found = places("file:///l/c.db", None, "d/", "d/k=a%20b/é.parquet");
        assert_eq!(found[..2], ["file:///l/d/k=a%2520b/%C3%A9.parquet", "file:///cwd/d/k=a%2520b/%C3%A9.parquet"]);
    }

    #[test]
    fn a_catalog_from_the_web_never_leads_to_a_local_file() {
        for recorded in ["/home/w/d/", "file:///home/w/d/", "C:\\w\\d\\"] {
            let found = places("https://h/l/c.db?sig=1", None, recorded, &format!("{recorded}t/f"));
            assert_eq!(found, ["https://h/l/d/t/f", "https://h/l/t/f"]);
        }
        assert_eq!(places("https://h/c.db", None, "d/", "/etc/passwd"), ["https://h/etc/passwd"]);
        assert_eq!(places("https://h/l/c.db", None, "../../../d/", "../../../d/f")[0], "https://h/d/f");
    }

    #[test]
    fn buckets_and_links_become_public_urls() {
        assert_eq!(
            places("https://h/c.db", None, "s3://b/x y/", "s3://b/x y/f")[0],
            "https://b.s3.amazonaws.com/x%20y/f"
        );
        assert_eq!(public_url("gs://b/p").unwrap(), "https://storage.googleapis.com/b/p");
        let blob = "https://github.com/o/r/blob/main/l/c.db?raw=true";
        assert_eq!(public_url(blob).unwrap(), "https://raw.githubusercontent.com/o/r/main/l/c.db");
    }

    #[test]
    fn a_chosen_location_is_the_only_one_and_keeps_its_signature() {
        assert_eq!(
            places("https://h/c.db", Some("https://o/d?sas=1"), "s3://b/", "s3://b/t/f"),
            ["https://o/d/t/f?sas=1"]
        );
        assert_eq!(display("https://user:secret@o/d/f?sas=1"), "https://o/d/f");
    }
}
