//! Makes a lake, commits to it twice with no SQL engine, and prints the difference between the commits.
//!
//!     cargo run --example commit

use std::sync::Arc;

use arrow_array::Int64Array;
use lakeglass_core::catalog::Name;
use lakeglass_core::catalog::sqlite_file::SqliteFile;
use lakeglass_core::diff::{Change, Diff};
use lakeglass_core::write::{Note, Platform, Writer, new_catalog};
use lakeglass_core::{At, Column, Error, Source, Type, location};
use lakeglass_store::disk::Disk;
use lakeglass_store::{Options, Transport};

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("catalog.sqlite");
    std::fs::write(&path, new_catalog(&Disk, "data/", &Note::default()).await?.to_bytes()?)?;
    let platform = Platform {
        origin: Arc::new(SqliteFile::open(&path)?),
        storage: Arc::new(Transport::new(Options::default())),
        host: Arc::new(Disk),
        // Sort keys are SQL. For tables that have them, pass `lakeglass_sql::sorter`.
        sorting: |_, _, _| Err(Error::unsupported("This program sorts no tables")),
    };
    let catalog = location::join("file:///", &path.to_string_lossy());
    let mut writer = Writer::open(platform, Source { catalog, ..Source::default() }).await?;

    let name = Name::parse("readings")?;
    writer.begin().await?;
    let id = writer.create_table(&name, vec![Column::new("value", Type::BIGINT)]).await?.id;
    writer.commit(&Note::default()).await?;

    writer.begin().await?;
    let mut changes = writer.change_rows(writer.table(id)?);
    changes.insert(&[Arc::new(Int64Array::from_iter_values(0..1000))]).await?;
    changes.finish().await?;
    writer.commit(&Note { message: Some("First readings".into()), ..Note::default() }).await?;

    let (from, to) = (writer.catalog().snapshot(At::Version(1)).await?, writer.catalog().snapshot(At::Latest).await?);
    let diff = Diff::new(writer.lake(), &name, [&from, &to], &[], &async || {}).await?;
    println!("v{} added {} rows", to.version, diff.count(Change::Added));
    assert_eq!(diff.count(Change::Added), 1000);
    Ok(())
}

#[test]
fn runs() {
    main().unwrap();
}
