//! DuckDB's SQL over a lake: a query gives DuckDB's answer or an error.
//!
//! `syntax` parses, `bind` resolves names and types by DuckDB's rules into a DataFusion plan, and DataFusion
//! optimizes and runs it over `sources`, which wrap the core's scan. What `bind` does not know, it refuses.

mod bind;
mod error;
mod functions;
mod session;
mod sources;
mod syntax;
mod typed;

pub use error::SqlError;
pub use session::{Options, Pause, Rows, Session};
pub use syntax::{Statement, parse};
