//! Commits to a lake, in DuckLake 1.0.
//!
//! A [`Writer`] works on a private copy of the catalog, the draft. Each change becomes an `Edit`, which `record` turns
//! into catalog rows there, so a transaction reads its own writes by the ordinary scan and holds no lock meanwhile.
//! To commit, the same edits are recorded once more in the real catalog, after whatever others have committed.

mod adding;
mod columns;
mod conflicts;
mod creation;
mod definitions;
mod files;
mod folder;
mod host;
mod inlining;
mod maintenance;
mod options;
#[cfg(not(target_arch = "wasm32"))]
pub mod publish;
mod record;
mod restore;
mod rows;
mod statistics;
mod transaction;

pub use adding::Adding;
pub use creation::new_catalog;
pub use files::{Parquet, Sorter, Sorting};
pub use host::{FileInfo, Host};
pub use maintenance::{Age, Compacted, Expiring, Merging};
pub use rows::RowChanges;
pub use transaction::{Note, Platform, Writer};
