//! `lakeglass import`.

use std::io::Write;
use std::time::Duration;

use clap::{Args, ValueEnum};
use indicatif::{ProgressBar, ProgressStyle};
use lakeglass_core::catalog::Name;
use lakeglass_core::scan::LooseFile;
use lakeglass_core::value::TimeFormat;
use lakeglass_core::write::Writer;
use lakeglass_core::{Column, Error, Result, Type};
use lakeglass_import::{Format, Options, Progress, Reader};
use lakeglass_sql::Files;

use crate::committing::{Committing, commit};
use crate::files::UserFiles;
use crate::opening::LakeArguments;
use crate::output::printable;
use crate::report::{Failure, counted};

const REDRAW: Duration = Duration::from_millis(100);

#[derive(Args)]
pub struct ImportArguments {
    #[command(flatten)]
    lake: LakeArguments,
    /// The table to append to, or to create
    table: String,
    /// Paths, globs or URLs of CSV, TSV, JSON or Parquet files; - for stdin
    #[arg(required = true, value_name = "FILE")]
    files: Vec<String>,
    #[command(flatten)]
    committing: Committing,
    #[command(flatten)]
    reading: Reading,
}

/// Named as in `read_csv`.
#[derive(Args)]
#[command(next_help_heading = "Reading the files (whatever is left out is found from them)")]
struct Reading {
    /// What the files hold
    #[arg(long, value_enum, value_name = "FORMAT")]
    input_format: Option<InputFormat>,
    /// A column's type, such as zip=VARCHAR; may repeat
    #[arg(long = "type", value_name = "COLUMN=TYPE", value_parser = typed)]
    types: Vec<(String, Type)>,
    /// Keep every column as text
    #[arg(long)]
    all_varchar: bool,
    /// How dates or timestamps are written, such as %d/%m/%Y; may repeat
    #[arg(long, visible_alias = "timestampformat", value_name = "FORMAT", value_parser = TimeFormat::new)]
    dateformat: Vec<TimeFormat>,
    /// . or ,
    #[arg(long, value_name = "MARK", value_parser = Options::is_comma, action = clap::ArgAction::Set)]
    decimal_separator: Option<bool>,
    /// A text that stands for NULL, as the empty one does; may repeat
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    nullstr: Vec<String>,
    /// What is between fields: one character, or tab
    #[arg(long, visible_alias = "delimiter", value_name = "MARK")]
    delim: Option<String>,
    /// What is around a field; '' for nothing
    #[arg(long, value_name = "MARK")]
    quote: Option<String>,
    /// What is before a quote inside quotes
    #[arg(long, value_name = "MARK")]
    escape: Option<String>,
    /// Whether the first row holds names
    #[arg(long, value_name = "true|false", hide_possible_values = true)]
    header: Option<bool>,
    /// How many lines are above the table
    #[arg(long, value_name = "LINES")]
    skip: Option<usize>,
    /// Fill short rows with NULL
    #[arg(long)]
    null_padding: bool,
    /// Take files with different columns, with NULL where one lacks a column
    #[arg(long)]
    union_by_name: bool,
    /// Whether folders named column=value add columns
    #[arg(long, value_name = "true|false", hide_possible_values = true)]
    hive_partitioning: Option<bool>,
}

#[derive(Clone, Copy, ValueEnum)]
enum InputFormat {
    #[value(alias = "tsv")]
    Csv,
    #[value(alias = "jsonl")]
    Json,
    Parquet,
}

fn typed(text: &str) -> Result<(String, Type)> {
    let (column, ty) = text.rsplit_once('=').ok_or_else(|| Error::invalid("write it as COLUMN=TYPE"))?;
    Ok((column.to_owned(), lakeglass_sql::parse_type(ty).map_err(|failure| failure.error)?))
}

impl Reading {
    fn into_options(mut self) -> Result<Options> {
        let mark = |flag: &str, text: Option<String>| text.map(|text| Options::mark(flag, &text)).transpose();
        self.nullstr.extend((!self.nullstr.is_empty()).then(String::new));
        Ok(Options {
            format: self.input_format.map(|format| match format {
                InputFormat::Csv => Format::Csv,
                InputFormat::Json => Format::Json,
                InputFormat::Parquet => Format::Parquet,
            }),
            types: self.types,
            all_varchar: self.all_varchar,
            time_formats: self.dateformat,
            decimal_comma: self.decimal_separator,
            nulls: self.nullstr,
            delimiter: mark("--delim", self.delim)?,
            quote: self.quote.map(|text| mark("--quote", Some(text).filter(|text| !text.is_empty()))).transpose()?,
            escape: mark("--escape", self.escape)?,
            header: self.header,
            skip: self.skip,
            null_padding: self.null_padding,
            union_by_name: self.union_by_name,
            hive_partitioning: self.hive_partitioning,
            ..Options::default()
        })
    }
}

pub async fn run(
    ImportArguments { lake, table, files: patterns, committing, reading }: ImportArguments,
) -> Result<(), Failure> {
    let (name, options, transport) = (Name::parse(&table)?, reading.into_options()?, lake.data.transport());
    let (mut writer, source, mut files) = (lake.writer(&transport).await?, UserFiles::new(transport), Vec::new());
    for pattern in &patterns {
        files.extend(source.find(if pattern == "-" { "/dev/stdin" } else { pattern }).await?);
    }
    let progress = Progress::default();
    let bar = Bar::start(files.iter().map(LooseFile::size).sum(), progress.clone());
    let mut import = Import { name, files, options, progress, reader: None, bar };
    let outcome = commit(&mut writer, &committing.note(), async |writer| import.attempt(writer).await).await;
    drop(import.bar);
    let (rows, version) = outcome?;

    let mut out = std::io::stdout();
    let (notes, columns) = import.reader.map(|reader| (reader.notes(), reader.columns().to_vec())).unwrap_or_default();
    notes.iter().for_each(|note| eprintln!("note: {}", printable(note)));
    let (rows, is_new) = (counted(rows, "row"), import.options.table.is_none());
    Ok(match version {
        Some(version) if is_new => {
            let columns = columns.iter().map(|Column { name, ty, .. }| format!("{name} {ty}")).collect::<Vec<_>>();
            writeln!(
                out,
                "Committed snapshot {version}: created {table} with {rows}\n{}",
                printable(&columns.join(", "))
            )
        }
        Some(version) => writeln!(out, "Committed snapshot {version}: added {rows} to {table}"),
        None => writeln!(out, "Nothing to commit: there are no rows to add to {table}"),
    }?)
}

struct Import {
    name: Name,
    files: Vec<LooseFile>,
    options: Options,
    progress: Progress,
    /// Surveyed with `options`, and kept in case the commit meets a conflict and is made again.
    reader: Option<Reader>,
    bar: Bar,
}

impl Import {
    async fn attempt(&mut self, writer: &mut Writer) -> Result<u64> {
        loop {
            let error = match self.write(writer).await {
                Ok(rows) => return Ok(rows),
                Err(error) => error,
            };
            self.bar.0.set_message("Finding the types from every row");
            let Some(reader) = self.reader.take() else { return Err(error) };
            self.reader = Some(reader.reconsider().await?.ok_or(error)?);
            writer.begin().await?;
        }
    }

    async fn write(&mut self, writer: &mut Writer) -> Result<u64> {
        let table = match writer.find(&self.name) {
            Ok(entry) if entry.view.is_some() => {
                return Err(Error::invalid(format!("{} is a view, and not a table", entry.name)));
            }
            found => found.ok().map(|entry| writer.table(entry.id)).transpose()?,
        };
        let columns = table.as_ref().map(|table| table.columns.clone());
        let reader = match self.reader.take().filter(|_| self.options.table == columns) {
            Some(reader) => reader,
            None => {
                self.options.table = columns;
                Reader::open(self.files.clone(), self.options.clone(), self.progress.clone()).await?
            }
        };
        let reader = self.reader.insert(reader);
        let table = match table {
            Some(table) => table,
            None => writer.create_table(&self.name, reader.columns().to_vec()).await?,
        };
        self.bar.0.set_message("Importing");
        let threads = std::thread::available_parallelism().map_or(1, usize::from);
        lakeglass_sql::import(writer, table, reader, threads).await.map_err(|failure| failure.error)
    }
}

/// Drawn only on a terminal, and cleared when it is dropped.
struct Bar(ProgressBar, tokio::task::JoinHandle<()>);

impl Bar {
    fn start(total_bytes: u64, progress: Progress) -> Self {
        let style = ProgressStyle::with_template("{msg} {wide_bar} {bytes}/{total_bytes}, {eta} left");
        let bar = ProgressBar::new(total_bytes).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
        let drawn = bar.clone();
        let follower = tokio::spawn(async move {
            loop {
                tokio::time::sleep(REDRAW).await;
                drawn.set_position(progress.bytes());
            }
        });
        Self(bar.with_message("Finding the types"), follower)
    }
}

impl Drop for Bar {
    fn drop(&mut self) {
        self.1.abort();
        self.0.finish_and_clear();
    }
}
