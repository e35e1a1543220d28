//! Files go in as text, and come out as a table in text: types, then rows.

mod csv;
mod json;
mod large;

use std::sync::Arc;

use futures::executor::block_on;
use futures::{StreamExt, TryStreamExt};
use lakeglass_core::scan::LooseFile;
use lakeglass_core::{Column, Error, Result, Storage, Type, Value};
use lakeglass_import::{Options, Progress, Reader};
use object_store::memory::InMemory;
use object_store::path::Path;
use object_store::{ObjectStore, ObjectStoreExt};

struct Memory(Arc<InMemory>);

impl Storage for Memory {
    fn locate(&self, url: &str, _: Option<u64>) -> Result<(Arc<dyn ObjectStore>, Path)> {
        Ok((self.0.clone(), url.into()))
    }
}

fn open(files: &[(&str, &[u8])], options: &Options) -> Result<Reader> {
    let memory = Memory(Arc::default());
    let file = |(name, bytes): &(&str, &[u8])| {
        block_on(memory.0.put(&(*name).into(), bytes.to_vec().into()))?;
        LooseFile::new(&memory, name, bytes.len() as u64, (*name).into())
    };
    block_on(Reader::open(files.iter().map(file).collect::<Result<_>>()?, options.clone(), Progress::default()))
}

/// `a BIGINT, b VARCHAR`, then a line such as `1|NULL` for each row.
fn lines(reader: &Reader) -> Result<Vec<String>> {
    let columns = reader.columns();
    let mut lines =
        vec![columns.iter().map(|column| format!("{} {}", column.name, column.ty)).collect::<Vec<_>>().join(", ")];
    for batch in block_on(reader.pieces().map_ok(futures::stream::iter).try_flatten().collect::<Vec<_>>()) {
        let batch = batch?;
        assert_eq!(batch.schema(), Column::schema(columns));
        lines.extend((0..batch.num_rows()).map(|row| {
            let cells = batch
                .columns()
                .iter()
                .zip(columns)
                .map(|(array, column)| Value::of_array(array, row).to_text(&column.ty));
            cells.collect::<Vec<_>>().join("|")
        }));
    }
    Ok(lines)
}

fn shown(outcome: Result<Vec<String>>) -> String {
    outcome.map_or_else(
        |Error { message, hint, .. }| format!("{message} / {}", hint.unwrap_or_default()),
        |lines| lines.join("; "),
    )
}

fn read_all(files: &[(&str, &[u8])], options: &Options) -> String {
    shown(open(files, options).and_then(|reader| lines(&reader)))
}

/// Each case is a file and what it reads as. An expectation that ends in `…` is only the start.
fn check(name: &str, options: &Options, cases: &[(&str, &str)]) {
    let wrong = cases.iter().filter_map(|(text, expected)| {
        let found = read_all(&[(name, text.as_bytes())], options);
        let is_right = expected.strip_suffix('…').map_or(found == *expected, |start| found.starts_with(start));
        (!is_right).then(|| format!("{text:?}\n  expected {expected}\n  found    {found}\n"))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "{wrong}");
}

fn for_table(columns: &[(&str, Type)]) -> Options {
    Options {
        table: Some(columns.iter().map(|(name, ty)| Column::new(*name, ty.clone())).collect()),
        ..Options::default()
    }
}
