//! Writes rows to stdout or a file as they come, in one of the formats.

mod file;
mod table;

use std::io::{BufWriter, IsTerminal, Write};

use arrow_array::RecordBatch;
use arrow_ipc::writer::StreamWriter;
use clap::ValueEnum;
pub use file::write as write_file;
use lakeglass_core::export::{Csv, CsvStyle, Encoder, Json, Parquet};
use lakeglass_core::{Column, Error, Type, Value};
use table::Table;
pub use table::printable;

use crate::report::Failure;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    Table,
    /// Text that a spreadsheet would run as a formula gets a ' before it
    Csv,
    /// CSV for programs, with all text as it is
    RawCsv,
    /// An array of objects
    Json,
    /// An object on each line
    Jsonl,
    /// An Arrow IPC stream
    Arrow,
    Parquet,
}

type Out<'a> = BufWriter<Box<dyn Write + Send + 'a>>;

pub enum Output<'a> {
    Table(Table<'a>),
    Arrow(Box<StreamWriter<Out<'a>>>),
    Encoded(Out<'a>, Box<dyn Encoder>),
}

impl<'a> Output<'a> {
    /// To stdout.
    pub fn start(format: Format, columns: &[Column]) -> Result<Self, Failure> {
        if matches!(format, Format::Arrow | Format::Parquet) && std::io::stdout().is_terminal() {
            return Err(Error::invalid("This format is not text")
                .hint("Send it to a file with >, or to a program with |.")
                .into());
        }
        let out = buffered(Box::new(std::io::stdout()));
        Ok(match format {
            Format::Table => Self::Table(Table::new(out, columns)),
            Format::Csv | Format::RawCsv => {
                let style = CsvStyle { disarms_formulas: format == Format::Csv, ..CsvStyle::for_spreadsheets() };
                Self::Encoded(out, Box::new(Csv::new(columns, style)))
            }
            Format::Json | Format::Jsonl => Self::Encoded(out, Box::new(Json::new(columns, format == Format::Json))),
            Format::Arrow => {
                Self::Arrow(Box::new(StreamWriter::try_new(out, &Column::schema(columns)).map_err(failed)?))
            }
            Format::Parquet => Self::Encoded(out, Box::new(Parquet::new(columns, "zstd")?)),
        })
    }

    pub fn write(&mut self, batch: &RecordBatch) -> Result<(), Failure> {
        match self {
            Self::Table(table) => table.write(batch)?,
            Self::Arrow(writer) => writer.write(&compacted(batch)?).map_err(failed)?,
            Self::Encoded(out, encoder) => out.write_all(&encoder.push(batch)?)?,
        }
        Ok(())
    }

    pub fn finish(self) -> Result<(), Failure> {
        let mut out = match self {
            Self::Table(table) => table.finish()?,
            Self::Arrow(writer) => writer.into_inner().map_err(failed)?,
            Self::Encoded(mut out, encoder) => out.write_all(&encoder.finish()?).map(|()| out)?,
        };
        Ok(out.flush()?)
    }
}

fn buffered<'a>(out: Box<dyn Write + Send + 'a>) -> Out<'a> {
    BufWriter::with_capacity(1 << 16, out)
}

fn failed(error: impl std::error::Error + 'static) -> Failure {
    let mut causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
    match causes.find_map(|cause| cause.downcast_ref::<std::io::Error>()) {
        Some(cause) => std::io::Error::new(cause.kind(), cause.to_string()).into(),
        None => Error::invalid(format!("The result cannot be written: {error}")).into(),
    }
}

/// Text is held as views into whole Parquet pages, and IPC would write those pages, with the rows that were filtered out.
fn compacted(batch: &RecordBatch) -> Result<RecordBatch, Failure> {
    let compact = |(array, field): (&arrow_array::ArrayRef, &arrow_schema::FieldRef)| {
        use arrow_array::cast::AsArray;
        let ty = Type::of_field(field)?;
        Ok(match array.as_string_view_opt() {
            Some(texts) => std::sync::Arc::new(texts.iter().collect::<arrow_array::StringViewArray>()),
            None if ty.is_nested() => lakeglass_core::value::build_array(
                &(0..array.len()).map(|row| Value::of_array(array, row)).collect::<Vec<_>>(),
                &ty,
            )?,
            None => array.clone(),
        })
    };
    let arrays =
        batch.columns().iter().zip(batch.schema_ref().fields()).map(compact).collect::<lakeglass_core::Result<_>>()?;
    Ok(lakeglass_core::value::batch(batch.schema_ref(), arrays, batch.num_rows())?)
}
