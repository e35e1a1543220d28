//! The limits of the popular static hosts.

use indicatif::{DecimalBytes, HumanCount};
use lakeglass_core::write::publish::{DATA_FOLDER, HOSTED_BYTES};

use super::CATALOG;
use crate::report::counted;

const FILE_LIMITS: [(&str, &str, u64); 2] =
    [("Cloudflare Pages", "25 MiB", HOSTED_BYTES), ("GitHub Pages", "100 MiB", 100 << 20)];
const CLOUDFLARE_FILES: usize = 20_000;
const GITHUB_SITE_BYTES: u64 = 1_000_000_000;
const ELSEWHERE: &str = "put the data in a bucket, and publish with --catalog-only --data-url URL";

/// A sentence for each limit that a site of these files passes, with the way out.
pub fn limits_passed(files: &[(String, u64)]) -> Vec<String> {
    let mut notes = Vec::new();
    for (host, words, limit) in FILE_LIMITS {
        let large = || files.iter().filter(|(_, size)| *size > limit).map(|(path, _)| path);
        let data = large().filter(|path| path.starts_with(DATA_FOLDER)).count() as u64;
        if data > 0 {
            let files = counted(data, "data file");
            notes.push(format!(
                "{host} takes no file over {words}, and the site has {files} that large. Add --optimize."
            ));
        }
        if large().any(|path| path == CATALOG) {
            notes.push(format!(
                "{host} takes no file over {words}. Leave out {CATALOG} there: lakeglass does without it, but DuckDB cannot."
            ));
        }
    }
    if files.len() > CLOUDFLARE_FILES {
        let (count, limit) = (HumanCount(files.len() as u64), HumanCount(CLOUDFLARE_FILES as u64));
        notes.push(format!(
            "Cloudflare Pages' free plan takes {limit} files, and the site has {count}. Merge small files and expire old \
             snapshots, or {ELSEWHERE}."
        ));
    }
    let total: u64 = files.iter().map(|(_, size)| size).sum();
    if total > GITHUB_SITE_BYTES {
        let total = DecimalBytes(total);
        notes.push(format!("GitHub Pages takes 1 GB, and the site has {total}. Publish less history, or {ELSEWHERE}."));
    }
    notes
}
