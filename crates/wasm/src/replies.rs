//! The core's values in the protocol's plain terms.

use arrow_array::RecordBatch;
use lakeglass_core::scan::Scan;
use lakeglass_core::{Column, Error, ErrorKind, Type, Value};
use lakeglass_protocol::{self as protocol, Failure, FailureKind, Kind, MAX_CELL_CHARACTERS, Work};
use lakeglass_store::Transport;

/// A window is what a screen shows, with room to scroll.
pub const MAX_WINDOW_ROWS: u64 = 100_000;

pub fn failure(error: Error) -> Failure {
    let kind = match error.kind {
        ErrorKind::DataNotFound => FailureKind::DataNotFound,
        ErrorKind::CatalogGone => FailureKind::CatalogGone,
        ErrorKind::LargeDownload => FailureKind::LargeDownload,
        ErrorKind::MissingCodec => FailureKind::NeedsSqlModule,
        ErrorKind::Invalid => FailureKind::Invalid,
        ErrorKind::NotFound => FailureKind::NotFound,
        ErrorKind::Unreachable => FailureKind::Unreachable,
        ErrorKind::Damaged => FailureKind::Damaged,
        ErrorKind::Unsupported => FailureKind::Unsupported,
        _ => FailureKind::Other,
    };
    Failure { kind, message: error.message, hint: error.hint, span: None }
}

pub fn cancelled() -> Failure {
    Failure { kind: FailureKind::Cancelled, ..failure(Error::invalid("Cancelled.")) }
}

#[cfg(not(feature = "sql"))]
pub fn needs_sql() -> Failure {
    Failure { kind: FailureKind::NeedsSqlModule, ..failure(Error::unsupported("Only the SQL module does this.")) }
}

pub fn columns(columns: &[Column]) -> Vec<protocol::Column> {
    let column = |column: &Column| protocol::Column {
        name: column.name.clone(),
        type_name: column.ty.to_string(),
        kind: match &column.ty {
            ty if ty.is_number() => Kind::Number,
            ty if ty.is_nested() => Kind::Nested,
            ty if ty.tick().is_some() => Kind::Time,
            Type::Interval => Kind::Time,
            Type::Boolean => Kind::Boolean,
            Type::Blob | Type::Geometry => Kind::Bytes,
            _ => Kind::Text,
        },
        comment: column.comment.clone(),
    };
    columns.iter().map(column).collect()
}

pub fn rows(batches: &[RecordBatch], columns: &[Column]) -> Vec<Vec<Option<String>>> {
    let row = |batch: &RecordBatch, row: usize| {
        batch
            .columns()
            .iter()
            .zip(columns)
            .map(|(array, column)| cell(Value::of_array(array, row), &column.ty))
            .collect()
    };
    batches.iter().flat_map(|batch| (0..batch.num_rows()).map(move |at| row(batch, at))).collect()
}

pub fn cell(value: Value, ty: &Type) -> Option<String> {
    (value != Value::Null).then(|| shortened(value.to_text(ty), MAX_CELL_CHARACTERS))
}

pub fn shortened(text: String, characters: usize) -> String {
    match text.char_indices().nth(characters) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}

pub fn work<'a>(scans: impl IntoIterator<Item = &'a Scan>, transport: &Transport) -> Work {
    let mut work = Work { requests: transport.requests(), bytes: transport.bytes(), ..Work::default() };
    let mut counted = Vec::new();
    for scan in scans {
        // A sorted table is scanned twice, and has no more files for that.
        let request = &scan.plan().request;
        let subject = (request.table.id, request.table.version, &request.predicate, scan.plan().files.len());
        if counted.contains(&subject) {
            continue;
        }
        counted.push(subject);
        work.files_planned += scan.plan().files.len() as u64 + scan.plan().counted.files;
        work.files_read += scan.files_read();
        work.files_skipped += scan.plan().skipped_files();
    }
    work
}
