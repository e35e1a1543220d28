//! Reads the plain tables of a DuckDB database file, with the commits in its write-ahead log.
//!
//! It knows nothing of lakes, and fetches nothing: a [`File`] says which ranges it lacks, and is given them.
//! The file is not trusted. Whatever is not understood is refused by name, and never guessed at.
//!
//! Call [`File::step`], and [`File::add`] what it needs, until it is done; [`File::finish`] then gives the [`Table`]s.
//! `cargo run --example tables -- FILE` is a whole program.

mod blocks;
mod codecs;
mod column;
mod error;
mod file;
mod log;
mod serial;
mod table;
mod types;
mod variant;
mod vector;

pub use blocks::{HEAD_BYTES, is_duckdb};
pub use error::{Error, Result};
pub use file::{File, Step};
pub use table::{Column, Table};
pub use types::{Layout, Type};
pub use vector::Value;
