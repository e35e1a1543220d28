//! What a static host must do for a lake and its page, each with the fix for when it does not.

use futures::{StreamExt, stream};
use lakeglass_core::catalog::StoredFile;
use lakeglass_core::write::publish::DATA_FOLDER;
use lakeglass_core::{Error, Lake, Result, location};
use lakeglass_store::{Options, cors_policy};
use reqwest::Url;

use super::probe::{Ask, Prober, Reply};
use crate::opening::LakeArguments;
use crate::page::{INDEX, LINK_TAG};
use crate::publish::{CATALOG, MANIFEST, Manifest};
use crate::report::counted;

const PAGE_BYTES: usize = 1 << 20;
const MANIFEST_BYTES: usize = 64 << 20;
const REQUESTS_AT_ONCE: usize = 6;

pub struct Flaw {
    pub subject: &'static str,
    pub problem: String,
    pub fix: String,
    /// Otherwise the site works, but more slowly or not for everyone.
    pub is_fatal: bool,
}

impl Flaw {
    fn new(subject: &'static str, is_fatal: bool, problem: String, fix: &str) -> Self {
        Self { subject, problem, fix: fix.into(), is_fatal }
    }

    pub fn level(&self) -> &'static str {
        if self.is_fatal { "error" } else { "warning" }
    }
}

pub struct Site {
    prober: Prober,
    catalog: String,
    page: Option<String>,
}

fn origin(url: &str) -> String {
    location::split(&location::display(url)).0.to_owned()
}

fn beside(url: &str, path: &str) -> String {
    let (origin, own, _) = location::split(url);
    format!("{origin}/{}{}", &own[..own.rfind('/').map_or(0, |slash| slash + 1)], location::encode(path))
}

impl Site {
    /// `url` is a catalog's or a page's. For a page, `lake` becomes the one that it opens.
    pub async fn find(url: &str, lake: &mut LakeArguments) -> Result<Self> {
        let mut site = Self { prober: Prober::new(), catalog: url.into(), page: None };
        let page =
            site.prober.get(url, Ask::Plain(PAGE_BYTES)).await.filter(|reply| reply.is_success() && reply.is_html());
        let html = page.as_ref().map(|page| String::from_utf8_lossy(&page.body)).unwrap_or_default();
        let (Some(page), Some((_, rest))) = (&page, html.split_once(LINK_TAG)) else { return Ok(site) };

        let preset = rest.split('"').next().unwrap_or_default().replace("&amp;", "&");
        let link = url.split_once('#').map(|(_, link)| link).filter(|link| link.contains("lake=")).unwrap_or(&preset);
        let field = |name: &str| {
            let value = location::decode(link.split('&').find_map(|field| field.strip_prefix(name))?);
            location::public_url(&value)
                .or_else(|| location::public_url(Url::parse(&page.url).ok()?.join(&value).ok()?.as_str()))
        };
        site.catalog = field("lake=").ok_or_else(|| {
            Error::invalid(format!("The page at {} opens no lake of its own", location::display(url)))
                .hint("Give a link that has #lake=, or the URL of the catalog.")
        })?;
        lake.lake = site.catalog.clone();
        lake.data.data_path = lake.data.data_path.take().or(field("data="));
        if origin(&page.url) != origin(&site.catalog) {
            site.prober.origin = origin(&page.url);
        }
        Ok(Self { page: Some(page.url.clone()), ..site })
    }

    /// The lake's own check looks for each data file.
    pub async fn flaws(&self, lake: &Lake) -> Vec<Flaw> {
        let mut flaws = Vec::new();
        let files = lake.catalog().all_files().await;
        let catalog = self.prober.get(&self.catalog, Ask::Compressed).await;
        flaws.extend(catalog.and_then(|reply| self.cors(&self.catalog, &reply)));
        if let Some((file, url, reply)) = self.largest_found(lake, &files).await {
            flaws.extend(self.cors(&url, &reply).filter(|_| origin(&url) != origin(&self.catalog) || flaws.is_empty()));
            flaws.extend(self.ranges(file, &url, &reply).await);
        }
        let home = self.page.as_ref().unwrap_or(&self.catalog);
        if self
            .prober
            .get(&beside(home, "lakeglass-missing"), Ask::Plain(1))
            .await
            .is_some_and(|reply| reply.is_success())
        {
            let problem = "The host answers for a missing file with a page, as if it were there".into();
            flaws.push(Flaw::new(
                "missing files",
                false,
                problem,
                "Put a 404.html at the top of the site, or turn off the host's single-page mode.",
            ));
        }
        let manifest = self.prober.get(&beside(home, MANIFEST), Ask::Plain(MANIFEST_BYTES)).await;
        if let Some(manifest) = manifest.and_then(|reply| Manifest::parse(&reply.body).ok()) {
            flaws.extend(self.missing_files(home, &manifest).await);
            flaws.extend(self.page_files(home, &manifest).await);
        }
        flaws
    }

    /// It is large files that hosts treat differently.
    async fn largest_found<'f>(&self, lake: &Lake, files: &'f [StoredFile]) -> Option<(&'f StoredFile, String, Reply)> {
        for file in files.iter().max_by_key(|file| file.size).into_iter().chain(files.iter().take(3)) {
            for (_, url) in lake.roots().places(&file.path) {
                let reply = self.prober.get(&url, Ask::Start("identity")).await;
                if let Some(reply) = reply.filter(|reply| reply.is_success() && !reply.is_html()) {
                    return Some((file, url, reply));
                }
            }
        }
        None
    }

    fn cors(&self, url: &str, reply: &Reply) -> Option<Flaw> {
        let page = self.page.as_deref().map(origin).filter(|page| *page != origin(url));
        let asker = page.as_ref().unwrap_or(&self.prober.origin);
        let is_open = ["*", asker, &self.prober.origin].contains(&reply.header("access-control-allow-origin"));
        let reader = page.as_ref().map_or("pages on other sites".into(), |page| format!("the page at {page}"));
        let problem = format!("{} does not let {reader} read the lake", origin(url));
        (!is_open && reply.is_success()).then(|| Flaw::new("CORS", page.is_some(), problem, cors_policy(url)))
    }

    async fn ranges(&self, file: &StoredFile, url: &str, reply: &Reply) -> Option<Flaw> {
        let as_it_is = "Upload .parquet files as they are, with no Content-Encoding, and have the host leave them so.";
        let name = location::display(url);
        if reply.is_encoded() {
            return Some(Flaw::new(
                "compression",
                false,
                format!("{name} is stored compressed, so it is fetched whole"),
                as_it_is,
            ));
        }
        if reply.body.len() != 4 {
            let is_too_large = file.size > Options::default().whole_file_bytes;
            let problem = format!("{} ignores range requests, so each data file is fetched whole", origin(url));
            let fix = "Use a host that serves ranges, such as GitHub Pages, S3 or R2. Or keep the files small, with lakeglass publish --optimize.";
            return Some(Flaw::new("ranges", is_too_large, problem, fix));
        }
        // Some browsers offer gzip with a range.
        let problem =
            format!("A range of {name} is compressed if the browser allows it, and the file is then fetched whole");
        self.prober
            .get(url, Ask::Start("gzip"))
            .await
            .filter(Reply::is_encoded)
            .map(|_| Flaw::new("compression", false, problem, as_it_is))
    }

    async fn missing_files(&self, home: &str, manifest: &Manifest) -> Option<Flaw> {
        // Hosts keep some of these to themselves, or change them. The catalog has been opened already.
        let is_needed =
            |path: &str| !path.starts_with(DATA_FOLDER) && ![".nojekyll", "404.html", INDEX, CATALOG].contains(&path);
        let files = stream::iter(manifest.files.iter().filter(|(path, _)| is_needed(path)));
        let missing = files.map(async |(path, stamp)| {
            let reply = self.prober.get(&beside(home, path), Ask::Start("identity")).await;
            let is_there = |reply: &Reply| {
                // A host may minify a script, or inflate a `.gz` file.
                let is_whole =
                    |size| size == stamp.size || path.ends_with(".js") || (path.ends_with(".gz") && size > stamp.size);
                reply.is_success() && !reply.is_html() && reply.file_size().is_none_or(is_whole)
            };
            (!reply.as_ref().is_some_and(is_there)).then_some(path)
        });
        let missing: Vec<_> = missing.buffered(REQUESTS_AT_ONCE).filter_map(async |path| path).collect().await;
        let problem = format!(
            "The site lacks {}, or has it cut short: {}",
            counted(missing.len() as u64, "file"),
            missing.first()?
        );
        Some(Flaw::new(
            "missing files",
            true,
            problem,
            "Upload the whole folder again. Git LFS and .gitignore rules keep files out of a site.",
        ))
    }

    async fn page_files(&self, home: &str, manifest: &Manifest) -> Vec<Flaw> {
        let mut flaws = Vec::new();
        let Some(path) = manifest.files.keys().find(|path| path.ends_with("/page.js")) else { return flaws };
        let script = self.prober.get(&beside(home, path), Ask::Compressed).await;
        let Some(script) = script.filter(Reply::is_success) else { return flaws };
        let kind = script.header("content-type");
        if !kind.contains("script") && !kind.contains("html") {
            let problem = format!("Scripts are served as '{kind}', which browsers refuse to run");
            flaws.push(Flaw::new("content type", true, problem, "Give .js files the Content-Type text/javascript."));
        }
        if !script.is_encoded() && !script.is_html() {
            let problem = "The page's scripts are sent uncompressed, at about three times the bytes".into();
            let fix = "Turn on gzip or Brotli for text/javascript. In a bucket, upload them gzipped, with Content-Encoding: gzip.";
            flaws.push(Flaw::new("compression", false, problem, fix));
        }
        flaws
    }
}
