//! Exports. Each batch is encoded and handed to the browser's blob store, so the module never holds the file.

use std::cell::Cell;

use arrow_array::RecordBatch;
use futures::stream::LocalBoxStream;
use futures::{StreamExt, TryStreamExt};
use js_sys::{Array, Uint8Array};
use lakeglass_core::export::{Csv, CsvStyle, Encoder, Json};
use lakeglass_core::scan::{Plan, Request, Scan};
use lakeglass_core::{Column, Error, Result};
use lakeglass_protocol::{Contents, Failure, FileFormat, Page};
use wasm_bindgen::JsValue;
use wasm_bindgen_futures::JsFuture;
use web_sys::Blob;

use crate::opening::OpenLake;
use crate::pace::{breathe, reporting};
use crate::replies::failure;

/// Some browsers keep blobs in memory.
const MAX_FILE_BYTES: u64 = 2 << 30;

pub type Batches<'a> = LocalBoxStream<'a, Result<RecordBatch>>;
type NewEncoder = fn(&[Column]) -> Result<Box<dyn Encoder>>;

impl OpenLake {
    pub async fn download(&self, of: Contents, format: FileFormat, report: &dyn Fn(&Page)) -> Result<Blob, Failure> {
        let encoder: NewEncoder = match format {
            FileFormat::Csv => |columns| Ok(Box::new(Csv::new(columns, CsvStyle::for_spreadsheets()))),
            FileFormat::Json => |columns| Ok(Box::new(Json::new(columns, true))),
            #[cfg(feature = "sql")]
            FileFormat::Parquet => |columns| Ok(Box::new(lakeglass_core::export::Parquet::new(columns, "snappy")?)),
            #[cfg(not(feature = "sql"))]
            FileFormat::Parquet => return Err(crate::replies::needs_sql()),
        };
        let rows = Cell::new(0);
        let file = self.file(of, encoder, &rows);
        reporting(file, || report(&Page { known_rows: rows.get(), ..Page::default() })).await
    }

    async fn file(&self, contents: Contents, encoder: NewEncoder, rows: &Cell<u64>) -> Result<Blob, Failure> {
        let open;
        let (columns, batches) = match contents {
            Contents::Table(view) => {
                let (table, predicate) = self.resolve(&view).await.map_err(failure)?;
                let plan = Plan::new(self.lake.catalog(), Request { predicate, ..Request::all(table) }).await;
                let scan = Scan::new(&self.lake, plan.map_err(failure)?);
                (scan.plan().request.columns.clone(), scan.matching_batches().boxed_local())
            }
            Contents::Diff(comparison) => {
                open = self.diff(&comparison).await.map_err(failure)?;
                open.diff.records()
            }
            #[cfg(feature = "sql")]
            Contents::Query { text, at } => self.whole_result(&text, at).await?,
            #[cfg(not(feature = "sql"))]
            Contents::Query { .. } => return Err(crate::replies::needs_sql()),
        };
        encode(encoder(&columns).map_err(failure)?, batches, rows).await.map_err(failure)
    }
}

async fn encode(mut encoder: Box<dyn Encoder>, mut batches: Batches<'_>, rows: &Cell<u64>) -> Result<Blob> {
    let mut file = Parts::default();
    while let Some(batch) = batches.try_next().await? {
        file.add(&encoder.push(&batch)?)?;
        rows.set(rows.get() + batch.num_rows() as u64);
        breathe().await;
    }
    file.add(&encoder.finish()?)?;
    file.joined().await.map_err(no_room)
}

#[derive(Default)]
struct Parts {
    blobs: Array,
    bytes: u64,
}

impl Parts {
    fn add(&mut self, bytes: &[u8]) -> Result<()> {
        self.bytes += bytes.len() as u64;
        if self.bytes > MAX_FILE_BYTES {
            return Err(too_large("The file would be over 2 GB, which is the most that the page exports"));
        }
        let blob = Blob::new_with_u8_array_sequence(&Array::of1(&Uint8Array::from(bytes))).map_err(no_room)?;
        self.blobs.push(&blob);
        Ok(())
    }

    /// A browser that is out of room makes a blob all the same, and says so only when it is read.
    async fn joined(self) -> Result<Blob, JsValue> {
        let file = Blob::new_with_blob_sequence(&self.blobs)?;
        JsFuture::from(file.slice_with_i32(-1)?.array_buffer()).await.map(|_| file)
    }
}

fn no_room(_: JsValue) -> Error {
    too_large("The browser has no room for the file")
}

fn too_large(cause: &str) -> Error {
    Error::unsupported(cause).hint("Export fewer rows, choose Parquet, or use lakeglass sql on the command line.")
}
