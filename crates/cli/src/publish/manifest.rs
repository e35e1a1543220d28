//! The list, kept in a site, of the files that `publish` has put there.

use std::collections::BTreeMap;

use lakeglass_core::{Error, Result};
use serde::{Deserialize, Serialize};

pub const MANIFEST: &str = "lakeglass-site.json";
const FORMAT: u32 = 1;

/// By their paths in the site.
pub type Files = BTreeMap<String, Stamp>;

#[derive(Default, Deserialize, Serialize)]
pub struct Manifest {
    format: u32,
    /// The newest snapshot that is published, and the edition's fingerprint up to it.
    pub latest: i64,
    pub fingerprint: String,
    pub files: Files,
    /// Those of the publication before, which an open tab or a cached catalog may still ask for.
    pub earlier: Files,
}

/// Tells a file that was published from one that somebody has put in its place.
#[derive(Clone, Copy, Deserialize, PartialEq, Serialize)]
pub struct Stamp {
    pub size: u64,
    /// A data file has none, so that publishing again need not read it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub crc32: Option<u32>,
}

impl Stamp {
    pub fn of(bytes: &[u8]) -> Self {
        Self { size: bytes.len() as u64, crc32: Some(crc32fast::hash(bytes)) }
    }
}

impl Manifest {
    pub fn new(latest: i64, fingerprint: String, files: Files, earlier: Files) -> Self {
        Self { format: FORMAT, latest, fingerprint, files, earlier }
    }

    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let way_out = "Publish to an empty folder.";
        match serde_json::from_slice::<Self>(bytes) {
            Ok(manifest) if manifest.format == FORMAT => Ok(manifest),
            Ok(_) => Err(Error::unsupported(format!("{MANIFEST} is from a newer lakeglass")).hint(way_out)),
            Err(error) => Err(Error::damaged(format!("{MANIFEST} cannot be read: {error}")).hint(way_out)),
        }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        serde_json::to_vec_pretty(self).unwrap_or_default()
    }
}
