//! Writes rows to stdout as they come, in one of the formats.

mod csv;
mod table;

use std::io::{BufWriter, IsTerminal, Stdout, Write};

use arrow_array::RecordBatch;
use arrow_ipc::writer::StreamWriter;
use clap::ValueEnum;
use lakeglass_core::{Column, Error, Type, Value};
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;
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

type Out = BufWriter<Stdout>;

pub enum Output {
    Table(Table),
    Text { out: Out, columns: Vec<Column>, format: Format, rows: u64 },
    Arrow(Box<StreamWriter<Out>>),
    Parquet(Box<ArrowWriter<Out>>),
}

impl Output {
    pub fn start(format: Format, columns: &[Column]) -> Result<Self, Failure> {
        if matches!(format, Format::Arrow | Format::Parquet) && std::io::stdout().is_terminal() {
            return Err(Error::invalid("This format is not text")
                .hint("Send it to a file with >, or to a program with |.")
                .into());
        }
        let mut out = BufWriter::with_capacity(1 << 16, std::io::stdout());
        Ok(match format {
            Format::Table => Self::Table(Table::new(out, columns)),
            Format::Arrow => {
                Self::Arrow(Box::new(StreamWriter::try_new(out, &Column::schema(columns)).map_err(failed)?))
            }
            Format::Parquet => {
                if let Some(column) = columns.iter().find(|column| column.ty.holds(&|ty| *ty == Type::Interval)) {
                    let error =
                        Error::unsupported(format!("Parquet cannot hold the intervals of {} exactly", column.name));
                    return Err(error.hint("Cast the column to VARCHAR, or use --format arrow.").into());
                }
                let properties =
                    WriterProperties::builder().set_compression(Compression::ZSTD(Default::default())).build();
                Self::Parquet(Box::new(
                    ArrowWriter::try_new(out, Column::schema(columns), Some(properties)).map_err(failed)?,
                ))
            }
            Format::Csv | Format::RawCsv => {
                writeln!(out, "{}", csv::header(columns, format))?;
                Self::Text { out, columns: columns.to_vec(), format, rows: 0 }
            }
            // An object has each key once.
            Format::Json | Format::Jsonl => Self::Text { out, columns: with_distinct_names(columns), format, rows: 0 },
        })
    }

    pub fn write(&mut self, batch: &RecordBatch) -> Result<(), Failure> {
        match self {
            Self::Table(table) => Ok(table.write(batch)?),
            Self::Arrow(writer) => writer.write(&compacted(batch)?).map_err(failed),
            Self::Parquet(writer) => writer.write(batch).map_err(failed),
            Self::Text { out, columns, format, rows } => {
                let (record, mut line) = (Type::Struct(columns.clone()), String::new());
                for row in 0..batch.num_rows() {
                    let values = batch.columns().iter().map(|array| Value::of_array(array, row));
                    line.clear();
                    match format {
                        Format::Csv | Format::RawCsv => csv::line(values, columns, *format, &mut line),
                        _ => strict_json(Value::Struct(values.collect()), &record, &mut line),
                    }
                    match format {
                        Format::Json => write!(out, "{}\n{line}", if *rows == 0 { "[" } else { "," })?,
                        _ => writeln!(out, "{line}")?,
                    }
                    *rows += 1;
                }
                Ok(())
            }
        }
    }

    pub fn finish(self) -> Result<(), Failure> {
        let mut out = match self {
            Self::Table(table) => table.finish()?,
            Self::Arrow(writer) => writer.into_inner().map_err(failed)?,
            Self::Parquet(writer) => writer.into_inner().map_err(failed)?,
            Self::Text { mut out, format, rows, .. } => {
                if format == Format::Json {
                    writeln!(out, "{}]", if rows == 0 { "[" } else { "\n" })?;
                }
                out
            }
        };
        Ok(out.flush()?)
    }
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

/// One line of JSON that any parser reads.
fn strict_json(value: Value, ty: &Type, line: &mut String) {
    let lenient = value.to_json(ty);
    let (mut rest, mut in_string) = (lenient.as_str(), false);
    while let Some(letter) = rest.chars().next() {
        let bare_word = ["NaN", "Infinity", "-Infinity"].into_iter().find(|word| !in_string && rest.starts_with(word));
        let length = bare_word.map_or(if letter == '\\' { 2 } else { letter.len_utf8() }, str::len);
        let (taken, after) = rest.split_at_checked(length).unwrap_or((rest, ""));
        in_string ^= letter == '"';
        match bare_word {
            Some(word) => line.extend(["\"", word, "\""]),
            None if matches!(letter, '\n' | '\r') => {}
            None => line.push_str(taken),
        }
        rest = after;
    }
}

fn with_distinct_names(columns: &[Column]) -> Vec<Column> {
    let names = lakeglass_core::distinct_names(columns.iter().map(|column| column.name.as_str()));
    names.into_iter().zip(columns).map(|(name, column)| Column::new(name, column.ty.clone())).collect()
}
