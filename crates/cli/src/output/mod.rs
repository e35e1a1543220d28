//! Writes rows to stdout or a file as they come, in one of the formats.

mod csv;
mod file;
mod table;

use std::io::{BufWriter, IsTerminal, Write};

use arrow_array::RecordBatch;
use arrow_ipc::writer::StreamWriter;
use clap::ValueEnum;
use csv::Csv;
pub use file::write as write_file;
use lakeglass_core::write::ParquetExport;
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

enum Style {
    Table,
    Csv(Csv),
    Json {
        is_array: bool,
    },
    Arrow,
    /// With the name of its codec.
    Parquet(String),
}

type Out<'a> = BufWriter<Box<dyn Write + Send + 'a>>;

pub enum Output<'a> {
    Table(Table<'a>),
    Csv { out: Out<'a>, columns: Vec<Column>, csv: Csv },
    Json { out: Out<'a>, record: Type, is_array: bool, rows: u64 },
    Arrow(Box<StreamWriter<Out<'a>>>),
    Parquet(Out<'a>, Box<ParquetExport>),
}

impl<'a> Output<'a> {
    /// To stdout.
    pub fn start(format: Format, columns: &[Column]) -> Result<Self, Failure> {
        if matches!(format, Format::Arrow | Format::Parquet) && std::io::stdout().is_terminal() {
            return Err(Error::invalid("This format is not text")
                .hint("Send it to a file with >, or to a program with |.")
                .into());
        }
        let style = match format {
            Format::Table => Style::Table,
            Format::Csv | Format::RawCsv => Style::Csv(Csv {
                style: Default::default(),
                also_quoted: &[';', '\t'],
                disarms_formulas: format == Format::Csv,
            }),
            Format::Json | Format::Jsonl => Style::Json { is_array: format == Format::Json },
            Format::Arrow => Style::Arrow,
            Format::Parquet => Style::Parquet("zstd".into()),
        };
        Self::new(Box::new(std::io::stdout()), style, columns)
    }

    fn new(out: Box<dyn Write + Send + 'a>, style: Style, columns: &[Column]) -> Result<Self, Failure> {
        let mut out = BufWriter::with_capacity(1 << 16, out);
        Ok(match style {
            Style::Table => Self::Table(Table::new(out, columns)),
            Style::Arrow => {
                Self::Arrow(Box::new(StreamWriter::try_new(out, &Column::schema(columns)).map_err(failed)?))
            }
            Style::Parquet(compression) => Self::Parquet(out, ParquetExport::new(columns, &compression)?.into()),
            Style::Csv(csv) => {
                if csv.style.has_header {
                    let mut line = String::new();
                    csv.header(columns, &mut line);
                    writeln!(out, "{line}")?;
                }
                Self::Csv { out, columns: columns.to_vec(), csv }
            }
            // An object has each key once.
            Style::Json { is_array } => {
                Self::Json { out, record: Type::Struct(with_distinct_names(columns)), is_array, rows: 0 }
            }
        })
    }

    pub fn write(&mut self, batch: &RecordBatch) -> Result<(), Failure> {
        let values = |row: usize| batch.columns().iter().map(move |array| Value::of_array(array, row));
        let mut line = String::new();
        match self {
            Self::Table(table) => table.write(batch)?,
            Self::Arrow(writer) => writer.write(&compacted(batch)?).map_err(failed)?,
            Self::Parquet(out, export) => out.write_all(&export.push(batch)?)?,
            Self::Csv { out, columns, csv } => {
                for row in 0..batch.num_rows() {
                    line.clear();
                    csv.cells(values(row).zip(columns.iter().map(|column| &column.ty)), &mut line);
                    writeln!(out, "{line}")?;
                }
            }
            Self::Json { out, record, is_array, rows } => {
                for row in 0..batch.num_rows() {
                    line.clear();
                    strict_json(Value::Struct(values(row).collect()), record, &mut line);
                    match is_array {
                        true => write!(out, "{}\n{line}", if *rows == 0 { "[" } else { "," })?,
                        false => writeln!(out, "{line}")?,
                    }
                    *rows += 1;
                }
            }
        }
        Ok(())
    }

    pub fn finish(self) -> Result<(), Failure> {
        let mut out = match self {
            Self::Table(table) => table.finish()?,
            Self::Arrow(writer) => writer.into_inner().map_err(failed)?,
            Self::Parquet(mut out, export) => out.write_all(&export.finish()?).map(|()| out)?,
            Self::Json { mut out, is_array: true, rows, .. } => {
                writeln!(out, "{}]", if rows == 0 { "[" } else { "\n" }).map(|()| out)?
            }
            Self::Csv { out, .. } | Self::Json { out, .. } => out,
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
