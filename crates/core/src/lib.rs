//! Reads and writes a DuckLake: its catalog, its snapshots, and the rows of its tables.
//!
//! Data flows one way: [`Lake`] -> [`Table`] at a snapshot -> [`scan::Plan`] -> byte ranges -> Arrow batches.
//! This crate knows no SQL engine, DOM, async runtime or clock. It reads files only through [`Storage`], and writes
//! them only through [`write::Host`].
//!
//! | To | Start with |
//! |---|---|
//! | open a lake | [`Lake::open`], with `lakeglass-store`'s `Transport` or a [`Storage`] of your own |
//! | list snapshots and tables | [`catalog::Catalog`] |
//! | read rows | [`scan::Request`], [`scan::Plan`] and [`scan::Scan`]; [`scan::Pager`] for a window of them |
//! | filter them, and skip files | [`prune::Predicate`] |
//! | compare two snapshots | [`diff::Diff`] |
//! | commit | [`write::Writer`] |
//! | write CSV, JSON, Parquet or Arrow | [`export`] |
//!
//! The examples `read` and `commit` of `lakeglass-store` are whole programs. Single values convert and print as DuckDB's do:
//!
//! ```
//! use lakeglass_core::{Type, Value};
//!
//! let price = Type::Decimal { precision: 8, scale: 2 };
//! assert_eq!(Value::parse("21.5", &price)?.to_text(&price), "21.50");
//! # Ok::<(), lakeglass_core::Error>(())
//! ```

pub mod catalog;
pub mod check;
pub mod diff;
mod error;
pub mod export;
pub mod history;
mod lake;
pub mod location;
mod parquet_file;
pub mod profile;
pub mod prune;
pub mod scan;
mod spelling;
mod storage;
pub mod value;
pub mod write;

pub use catalog::{At, Snapshot, Table};
pub use error::{Error, ErrorKind, Result};
pub use lake::{Lake, Source};
pub use spelling::{distinct_names, edit_distance, nearest_name};
pub use storage::{Download, Part, Storage};
pub use value::{Column, Type, Value};
