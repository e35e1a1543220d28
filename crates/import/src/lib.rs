//! Reads CSV, JSON and Parquet files as people save them. A value arrives as it was written, or there is an error.
//!
//! A [`Reader`] surveys its files to find their columns, then yields their rows as pieces that any thread may decode.
//! This crate knows no SQL engine, async runtime or file system. It reaches files through the core's `Storage`.
//!
//! Give [`Reader::open`] the files and their [`Options`], then take [`Reader::columns`] and [`Reader::pieces`].
//! `cargo run --example survey` is a whole program.

mod chunks;
mod csv;
mod job;
mod json;
mod options;
mod parquet;
mod paths;
mod reader;
mod text;

pub use job::Progress;
pub use options::{Caller, Format, Options};
pub use reader::Reader;
