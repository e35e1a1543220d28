//! Runs DuckDB's SQL over a lake, and prints the rows as DuckDB would write them.
//!
//!     cargo run --example query

use std::sync::Arc;

use futures::TryStreamExt;
use lakeglass_core::{At, Lake, Source, Value, location};
use lakeglass_sql::{Options, Session, SqlError};
use lakeglass_store::Transport;

#[tokio::main]
async fn main() -> Result<(), SqlError> {
    let catalog = location::join("file:///", concat!(env!("CARGO_MANIFEST_DIR"), "/../../sample/lake/catalog.sqlite"));
    let storage = Arc::new(Transport::new(Default::default()));
    let lake = Lake::open(storage, &Source { catalog, ..Source::default() }).await?;
    let session = Session::new(lake, At::Latest, Options { threads: 1, memory_bytes: 1 << 30, ..Options::default() });

    let mut lines = Vec::new();
    for statement in lakeglass_sql::parse("SELECT dest, count(*) FROM flights WHERE carrier = 'HA' GROUP BY ALL")? {
        let mut rows = session.run(statement).await?;
        while let Some(batch) = rows.batches.try_next().await? {
            for row in 0..batch.num_rows() {
                let arrays = batch.columns().iter().zip(&rows.columns);
                let cells: Vec<_> =
                    arrays.map(|(array, column)| Value::of_array(array, row).to_text(&column.ty)).collect();
                lines.push(cells.join(" "));
            }
        }
    }
    println!("{}", lines.join("\n"));
    assert_eq!(lines, ["HNL 342"]);
    Ok(())
}

#[test]
fn runs() -> Result<(), SqlError> {
    main()
}
