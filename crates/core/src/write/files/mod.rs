//! From batches of rows to Parquet files: split, sorted, encoded on all cores, and kept aside until the commit.

mod arrange;
mod deletes;
mod encode;
mod export;
mod parquet_writer;
mod sink;
mod staging;
mod stored;

pub(super) use arrange::{Arrangement, Split};
pub use arrange::{Sorter, Sorting};
pub(super) use deletes::{redate_deletes, write_deletes};
pub use export::Parquet;
pub(super) use sink::{Sink, rows_per_file};
pub(super) use staging::{STAGED, Staging, is_of_another_lake, is_url_safe};
pub(super) use stored::check_storable;
