//! Predicates, and proving that a file, a row group or a page holds no row that matches one.
//!
//! Skipping is proof: whatever is missing, unreadable or in doubt keeps the data.

mod bounds;
mod files;
mod groups;
mod partitions;
mod predicate;
mod rows;
mod sql;

pub(crate) use bounds::Bounds;
pub use files::SkipReason;
pub(crate) use files::{FilePruner, History};
pub(crate) use groups::GroupPruner;
pub(crate) use partitions::{CALENDAR_PARTS, bucket_count, names_null, transformed};
pub use predicate::{Comparison, Condition, Predicate, Test, lowered};
