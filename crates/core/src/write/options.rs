//! A lake's options: checking and setting them, and what they mean to a writer.

use parquet::basic::{BrotliLevel, Compression, GzipLevel, ZstdLevel};

use super::Writer;
use super::record::Edit;
use crate::catalog::{Catalog, Setting, Table};
use crate::{Error, Result, Type, Value, nearest_name};

#[derive(Clone, Copy)]
enum Kind {
    Flag,
    Count { least: u64 },
    Bytes,
    Share,
    Interval,
    OneOf(&'static [&'static str]),
}

const OPTIONS: [(&str, Kind); 16] = [
    ("auto_compact", Kind::Flag),
    ("data_inlining_row_limit", Kind::Count { least: 0 }),
    ("delete_older_than", Kind::Interval),
    ("expire_older_than", Kind::Interval),
    ("hive_file_pattern", Kind::Flag),
    ("parquet_compression", Kind::OneOf(&["uncompressed", "snappy", "gzip", "zstd", "brotli", "lz4", "lz4_raw"])),
    ("parquet_compression_level", Kind::Count { least: 0 }),
    ("parquet_row_group_size", Kind::Count { least: 1 }),
    ("parquet_row_group_size_bytes", Kind::Bytes),
    ("parquet_version", Kind::OneOf(&["V1", "V2"])),
    ("per_thread_output", Kind::Flag),
    ("require_commit_message", Kind::Flag),
    ("rewrite_delete_threshold", Kind::Share),
    ("sort_on_insert", Kind::Flag),
    ("target_file_size", Kind::Bytes),
    ("write_deletion_vectors", Kind::Flag),
];

#[cfg(not(target_arch = "wasm32"))]
pub(super) fn is_option(key: &str) -> bool {
    OPTIONS.iter().any(|option| option.0 == key)
}

impl Kind {
    /// A value as DuckDB would store it, or else what was expected.
    fn stored(self, text: &str) -> Result<String, String> {
        let (stored, expected) = match self {
            Self::Flag => (
                Value::parse(text, &Type::Boolean).ok().map(|flag| flag.to_text(&Type::Boolean)),
                "true or false".into(),
            ),
            Self::Count { least } => (
                text.parse::<u64>().ok().filter(|count| *count >= least).map(|count| count.to_string()),
                format!("a whole number from {least} up"),
            ),
            Self::Bytes => (bytes(text).map(|bytes| bytes.to_string()), "a size such as '128MB'".into()),
            Self::Share => (
                text.parse::<f64>().ok().filter(|share| (0.0..=1.0).contains(share)).map(|share| format!("{share:.6}")),
                "a number from 0 to 1".into(),
            ),
            Self::Interval => (
                (text.is_empty() || Value::parse(text, &Type::Interval).is_ok()).then(|| text.to_owned()),
                "an interval such as '1 week'".into(),
            ),
            Self::OneOf(words) => (
                words
                    .iter()
                    .find(|word| word.eq_ignore_ascii_case(text) || word.strip_prefix('V') == Some(text))
                    .map(|word| word.to_string()),
                format!("one of {}", words.join(", ")),
            ),
        };
        stored.ok_or(expected)
    }
}

/// `5MB` is five million bytes, and `5MiB` a little more.
fn bytes(text: &str) -> Option<u64> {
    let text = text.trim().to_ascii_lowercase();
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let power = unit.chars().next().map_or(Some(0), |letter| "bkmgt".find(letter))?;
    let base = match unit.get(1..).unwrap_or_default().trim_end_matches('s') {
        "ib" => 1024f64,
        "" | "b" | "yte" | "ilobyte" | "egabyte" | "igabyte" | "erabyte" => 1000.0,
        _ => return None,
    };
    Some((number.trim().parse::<f64>().ok()? * base.powi(power as i32)) as u64).filter(|bytes| *bytes > 0)
}

impl Writer {
    /// Sets an option for the lake, or with `scope`, for a `schema` or a `table` by id. It makes no snapshot.
    pub async fn set_option(&mut self, key: &str, value: &str, scope: Option<(&str, i64)>) -> Result<()> {
        let (key, names) = (key.to_ascii_lowercase(), OPTIONS.map(|option| option.0));
        let (_, kind) = OPTIONS.iter().find(|option| option.0 == key).ok_or_else(|| {
            Error::invalid(format!("There is no option {key}")).hint(match nearest_name(&key, names) {
                Some(nearest) => format!("Did you mean {nearest}?"),
                None => format!("The options are {}.", names.join(", ")),
            })
        })?;
        let value =
            kind.stored(value).map_err(|expected| Error::invalid(format!("{key} is {expected}, and not '{value}'")))?;
        self.record(Edit::Option(Setting { key, value, scope: scope.map(|(kind, id)| (kind.to_owned(), id)) })).await
    }
}

/// The options that hold for a table, with our defaults.
#[derive(Clone, Copy)]
pub(super) struct Options {
    pub inlined_rows: usize,
    pub compression: Compression,
    pub group_rows: usize,
    pub group_bytes: usize,
    pub file_bytes: u64,
    pub has_partition_folders: bool,
    pub sorts_inserts: bool,
    pub may_compact: bool,
    pub rewrite_threshold: f64,
}

impl Options {
    pub fn for_table(catalog: &Catalog, table: &Table) -> Self {
        Self::of(|key| catalog.option(key, Some(table)))
    }

    pub fn of<'a>(text: impl Fn(&str) -> Option<&'a str>) -> Self {
        let count = |key: &str, default: usize| text(key).and_then(|text| text.parse().ok()).unwrap_or(default);
        let is_on = |key: &str| text(key) != Some("false");
        let level = text("parquet_compression_level").and_then(|text| text.parse::<u8>().ok());
        let zstd = Compression::ZSTD(level.and_then(|level| ZstdLevel::try_new(level.into()).ok()).unwrap_or_default());
        let compression = text("parquet_compression").and_then(|name| codec(name, zstd)).unwrap_or(zstd);
        Self {
            inlined_rows: count("data_inlining_row_limit", 10),
            compression,
            group_rows: count("parquet_row_group_size", 245_760).max(1),
            group_bytes: count("parquet_row_group_size_bytes", 48 << 20).clamp(1, 192 << 20),
            file_bytes: count("target_file_size", 512 << 20) as u64,
            has_partition_folders: is_on("hive_file_pattern"),
            sorts_inserts: is_on("sort_on_insert"),
            may_compact: is_on("auto_compact"),
            rewrite_threshold: text("rewrite_delete_threshold").and_then(|text| text.parse().ok()).unwrap_or(0.95),
        }
    }
}

pub(super) fn codec(name: &str, zstd: Compression) -> Option<Compression> {
    Some(match name {
        "uncompressed" => Compression::UNCOMPRESSED,
        "snappy" => Compression::SNAPPY,
        "gzip" => Compression::GZIP(GzipLevel::default()),
        "brotli" => Compression::BROTLI(BrotliLevel::default()),
        "lz4" | "lz4_raw" => Compression::LZ4_RAW,
        "zstd" => zstd,
        _ => return None,
    })
}
