//! Finds the types of a CSV file's columns, and reads it as Arrow batches.
//!
//!     cargo run --example survey

use std::sync::Arc;

use futures::TryStreamExt;
use futures::executor::block_on;
use lakeglass_core::scan::LooseFile;
use lakeglass_core::{Result, Storage};
use lakeglass_import::{Options, Progress, Reader};
use object_store::memory::InMemory;
use object_store::path::Path;
use object_store::{ObjectStore, ObjectStoreExt};

/// Any `ObjectStore` can be a `Storage`. The one in `lakeglass-store` reads disks and static hosts.
struct Memory(Arc<InMemory>);

impl Storage for Memory {
    fn locate(&self, url: &str, _size: Option<u64>) -> Result<(Arc<dyn ObjectStore>, Path)> {
        Ok((self.0.clone(), url.into()))
    }
}

fn main() -> Result<()> {
    block_on(async {
        let (memory, text) = (Memory(Arc::default()), "city;day\nOslo;2025-01-31\nLima;2025-02-01\n");
        memory.0.put(&"trips.csv".into(), text.into()).await?;
        let file = LooseFile::new(&memory, "trips.csv", text.len() as u64, "trips.csv".into())?;
        let reader = Reader::open(vec![file], Options::default(), Progress::default()).await?;
        let columns: Vec<_> = reader.columns().iter().map(|column| format!("{} {}", column.name, column.ty)).collect();
        let batches: Vec<_> = reader.pieces().map_ok(futures::stream::iter).try_flatten().try_collect().await?;
        let rows: usize = batches.iter().map(|batch| batch.num_rows()).sum();
        println!("{rows} rows of {}", columns.join(", "));
        assert_eq!((rows, columns.join(", ").as_str()), (2, "city VARCHAR, day DATE"));
        Ok(())
    })
}

#[test]
fn runs() -> Result<()> {
    main()
}
