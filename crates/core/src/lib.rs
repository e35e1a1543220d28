//! Reads and writes a DuckLake: its catalog, its snapshots, and the rows of its tables.
//!
//! Data flows one way: [`Lake`] -> [`Table`] at a snapshot -> [`scan::Plan`] -> byte ranges -> Arrow batches.
//! This crate knows no SQL engine, DOM, async runtime or clock. It reads files only through [`Storage`], and writes
//! them only through [`write::Host`].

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
