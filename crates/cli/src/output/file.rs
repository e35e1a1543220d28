//! `COPY … TO`: a file is written aside, and takes its name only once it is whole.

use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;

use flate2::write::GzEncoder;
use futures::TryStreamExt;
use lakeglass_core::export::{Csv, Encoder, Json, Parquet};
use lakeglass_core::{Error, location};
use lakeglass_sql::{Export, Layout, Rows};

use super::{Output, buffered};
use crate::files::with_home;
use crate::report::Failure;

/// Gives the number of rows.
pub async fn write(export: Export, rows: Rows) -> Result<u64, Failure> {
    if export.path.contains("://") && !export.path.starts_with("file://") {
        let error = Error::unsupported(format!("lakeglass cannot write to {}", location::display(&export.path)));
        return Err(error.hint("Give a local path.").into());
    }
    let path = with_home(export.path.strip_prefix("file://").unwrap_or(&export.path));
    let existing = std::fs::metadata(&path).ok();
    if path == "/dev/stdout" {
        return fill(&mut std::io::stdout(), export, rows).await;
    } else if path == "/dev/stderr" || existing.as_ref().is_some_and(|existing| !existing.is_file()) {
        return fill(&mut File::options().append(true).open(&path)?, export, rows).await;
    }
    // A link stays, and the file that it leads to is replaced.
    let path = std::fs::canonicalize(&path).or_else(|_| std::path::absolute(&path))?;
    if existing.is_some() && is_part_of_a_lake(&path)? {
        return Err(Error::invalid("it is a database, or one of a lake's files").hint("Choose another name.").into());
    }
    let folder = path.parent().unwrap_or(&path);
    let mut file = tempfile::Builder::new().prefix(".lakeglass-").make_in(folder, |path| File::create_new(path))?;
    existing.map(|existing| file.as_file().set_permissions(existing.permissions())).transpose()?;
    let count = fill(file.as_file_mut(), export, rows).await?;
    file.as_file().sync_all()?;
    file.persist(&path).map_err(std::io::Error::from)?;
    Ok(count)
}

fn is_part_of_a_lake(path: &Path) -> std::io::Result<bool> {
    let mut start = Vec::new();
    File::open(path)?.take(16).read_to_end(&mut start)?;
    let is_data_file = start.starts_with(b"PAR1")
        && path.file_name().is_some_and(|name| name.to_string_lossy().starts_with("ducklake-"));
    Ok(is_data_file || start == b"SQLite format 3\0" || start.get(8..12) == Some(b"DUCK") && start.contains(&0))
}

async fn fill(file: &mut (dyn Write + Send), export: Export, mut rows: Rows) -> Result<u64, Failure> {
    let encoder: Box<dyn Encoder> = match export.layout {
        Layout::Csv(style) => Box::new(Csv::new(&rows.columns, style)),
        Layout::Json { is_array } => Box::new(Json::new(&rows.columns, is_array)),
        Layout::Parquet { compression } => Box::new(Parquet::new(&rows.columns, &compression)?),
    };
    let mut gzip = None;
    let out: &mut (dyn Write + Send) = match export.is_gzipped {
        true => gzip.insert(GzEncoder::new(file, flate2::Compression::default())),
        false => file,
    };
    let (mut output, mut count) = (Output::Encoded(buffered(Box::new(out)), encoder), 0);
    while let Some(batch) = rows.batches.try_next().await.map_err(|failure| failure.error)? {
        output.write(&batch)?;
        count += batch.num_rows() as u64;
    }
    output.finish()?;
    gzip.map(GzEncoder::finish).transpose()?;
    Ok(count)
}
