//! DuckDB's SQL over a lake: a query gives DuckDB's answer or an error.
//!
//! `syntax` parses, `bind` resolves names and types by DuckDB's rules into a DataFusion plan, and DataFusion
//! runs it, as `planning` arranges, over `sources`, which wrap the core's scan. What `bind` does not know, it refuses.
//! `changes` hands what a statement writes to the core's transaction.
//!
//! [`parse`] a script, and give each [`Statement`] to [`Session::run`], whose [`Rows`] are computed as they are polled.
//! [`Session::new`] only reads; [`Session::with_access`] may commit. `cargo run --example query` is a whole program.

mod bind;
mod changes;
mod error;
mod functions;
mod operators;
mod planning;
mod session;
mod sources;
mod syntax;
mod typed;

pub use changes::{import, sorter};
pub use error::SqlError;
pub use session::{Access, Attacher, Options, Pause, Rows, Session};
pub use sources::{Export, Files, Layout};
pub use syntax::statement::Attachment;
pub use syntax::types::named as parse_type;
pub use syntax::{Statement, is_complete, parse};
