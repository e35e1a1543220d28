//! Counts the rows of each table in a DuckDB file, reading only the ranges that are asked for.
//!
//!     cargo run --example tables -- metadata.ducklake

use std::error::Error;
use std::io::{ErrorKind, Read, Seek, SeekFrom};
use std::ops::Range;

use lakeglass_duckdb_file::{File, HEAD_BYTES, Step};

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args().nth(1).ok_or("name a DuckDB file")?;
    let mut disk = std::fs::File::open(&path)?;
    let size = disk.metadata()?.len();
    let mut read = |range: Range<u64>| {
        let mut bytes = vec![0; (range.end - range.start) as usize];
        disk.seek(SeekFrom::Start(range.start))?;
        disk.read_exact(&mut bytes).map(|()| bytes.into())
    };
    let mut file = File::new(read(0..HEAD_BYTES as u64)?, size, "")?;
    while let Step::Needs(ranges) = file.step()? {
        for range in ranges {
            file.add(&range, read(range.clone())?);
        }
    }
    let log = match std::fs::read(format!("{path}.wal")) {
        Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
        log => log?,
    };
    for table in file.finish(&log)? {
        println!("{}.{}: {} rows", table.schema, table.name, table.rows().count());
    }
    Ok(())
}
