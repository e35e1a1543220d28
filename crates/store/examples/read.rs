//! Lists a lake's history and tables, and reads the flights of one airline from the files that can hold them.
//!
//!     cargo run --example read

use std::sync::Arc;

use futures::TryStreamExt;
use lakeglass_core::catalog::Name;
use lakeglass_core::prune::{Comparison, Predicate, Test};
use lakeglass_core::scan::{Plan, Request, Scan};
use lakeglass_core::{At, Lake, Result, Source, Value, location};
use lakeglass_store::{Options, Transport};

#[tokio::main]
async fn main() -> Result<()> {
    // Every location is a URL. An https:// one is read by ranges.
    let catalog = location::join("file:///", concat!(env!("CARGO_MANIFEST_DIR"), "/../../sample/lake/catalog.sqlite"));
    let transport = Transport::new(Options::default());
    let lake = Lake::open(Arc::new(transport.clone()), &Source { catalog, ..Source::default() }).await?;

    let catalog = lake.catalog();
    for snapshot in catalog.snapshots(0, 100).await? {
        println!("v{}: {}", snapshot.version, catalog.describe(&snapshot).join("; "));
    }
    let latest = catalog.snapshot(At::Latest).await?;
    for entry in catalog.schemas(latest.version).into_iter().flat_map(|schema| schema.entries) {
        println!("{} {}", entry.kind(), entry.name);
    }

    let table = catalog.table(&catalog.find(&Name::parse("flights")?, latest.version)?, &latest)?;
    let carrier = table.column("carrier")?.clone();
    let predicate = Predicate::on(&carrier, Test::Compare(Comparison::Eq, Value::Text("HA".into())));
    let request = Request { columns: vec![carrier, table.column("dest")?.clone()], predicate, ..Request::all(table) };
    let scan = Scan::new(&lake, Plan::new(catalog, request).await?);
    let batches: Vec<_> = scan.matching_batches().try_collect().await?;
    let flights: usize = batches.iter().map(|batch| batch.num_rows()).sum();
    println!("{flights} flights, from {} files and {} bytes", scan.files_read(), transport.bytes());
    assert_eq!(flights, 342);
    Ok(())
}

#[test]
fn runs() -> Result<()> {
    main()
}
