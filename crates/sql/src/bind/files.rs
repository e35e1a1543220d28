//! `read_csv`, `read_json`, `read_parquet`, and a file's name in FROM.

use lakeglass_core::value::TimeFormat;
use lakeglass_core::{Error, Type, Value, location};
use lakeglass_import::{Caller, Format, Options};

use super::calls::option_of;
use super::{Binder, Relation};
use crate::error::{Result, invalid, unsupported};
use crate::sources::FileRequest;
use crate::syntax::ast::FunctionArg;
use crate::syntax::types;
use crate::typed::Typed;

/// Each is surveyed by itself, and the statement is then bound again.
const MAX_READS: usize = 200;
/// A sample is sure to hold this many rows of ordinary width.
const SAMPLE_ROWS: i64 = 20_480;

/// The format that a table function reads.
pub(super) fn format_read_by(function: &str) -> Option<Format> {
    match function {
        "read_csv" | "read_csv_auto" => Some(Format::Csv),
        "read_json" | "read_json_auto" | "read_ndjson" | "read_ndjson_auto" => Some(Format::Json),
        "read_parquet" | "parquet_scan" => Some(Format::Parquet),
        _ => None,
    }
}

impl Binder<'_> {
    pub(super) fn read_function(&mut self, name: &str, format: Format, arguments: &[FunctionArg]) -> Result<Relation> {
        let (mut options, mut patterns) = (reading(format), Vec::new());
        for argument in arguments {
            let (option, value) = option_of(argument)?;
            let value = self.over(&[], |binder| binder.expression(value))?;
            match option {
                Some(option) => set(&mut options, &option.value.to_lowercase(), &value)?,
                None if patterns.is_empty() => patterns = texts(&value, "A file's name")?,
                None => return invalid(format!("{name} takes one file, or a list of them, and then named options")),
            }
        }
        self.read(name, FileRequest { patterns, options })
    }

    /// The file that a name in FROM stands for, if it ends like one.
    pub(super) fn named_file(&mut self, parts: &[String]) -> Option<Result<Relation>> {
        let path = parts.join(".");
        let options = reading(Format::of_name(&path)?);
        let file = location::without_query(&path).rsplit('/').next().unwrap_or_default();
        let stem = file.split('.').next().unwrap_or_default().to_owned();
        Some(self.read(&stem, FileRequest { patterns: vec![path], options }))
    }

    pub(super) fn read(&mut self, name: &str, request: FileRequest) -> Result<Relation> {
        let is_local = |pattern: &String| location::public_url(pattern).is_none();
        if self.is_foreign && request.patterns.iter().any(is_local) {
            return Err(Error::unsupported("SQL that is stored in a lake on the web may not read local files").into());
        }
        match self.surveys.iter().find(|(known, _)| *known == request) {
            Some((_, reader)) => self.source(name, reader.clone()?),
            None if self.surveys.len() >= MAX_READS => {
                unsupported(format_args!("over {MAX_READS} reads of files in one statement; give one a list or a glob"))
            }
            None => {
                self.missing_survey.get_or_insert(request);
                invalid("the files have not been surveyed")
            }
        }
    }

    /// Binds a view's or a macro's body, which is the lake's SQL and not the user's.
    pub(super) fn stored<T>(&mut self, bind: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let was_foreign = self.is_foreign;
        self.is_foreign |= !self.context().lake.roots().is_local();
        let bound = bind(self);
        self.is_foreign = was_foreign;
        bound
    }
}

pub(super) fn reading(format: Format) -> Options {
    Options { caller: Caller::Sql, format: Some(format), ..Options::default() }
}

/// Sets an option by DuckDB's name for it.
pub(super) fn set(options: &mut Options, name: &str, value: &Typed) -> Result<()> {
    let (text, mark) =
        (|| value.evaluate_text(name), || Ok::<_, crate::SqlError>(Options::mark(name, &value.evaluate_text(name)?)?));
    let number = || {
        value
            .clone()
            .cast(&Type::BIGINT)?
            .evaluate(name)?
            .as_i64()
            .map_or_else(|| invalid(format!("{name} cannot be NULL")), Ok)
    };
    let (is_csv, is_text) = (options.format == Some(Format::Csv), options.format != Some(Format::Parquet));
    match name {
        "filename" => options.filename = truth(value, name)?,
        "union_by_name" => options.union_by_name = truth(value, name)?,
        "hive_partitioning" => options.hive_partitioning = Some(truth(value, name)?),
        "columns" if is_text => {
            options.types = named_types(value, name)?;
            options.names = options.types.iter().map(|(name, _)| name.clone()).collect();
            options.names_are_all = true;
        }
        "types" | "dtypes" | "column_types" if matches!(value.ty, Type::Struct(_)) => {
            options.types = named_types(value, name)?
        }
        "types" | "dtypes" | "column_types" if is_csv => {
            options.types_in_order =
                texts(value, name)?.iter().map(|text| types::named(text)).collect::<Result<_>>()?;
        }
        "sample_size" if is_text => options.surveys_all = !(0..=SAMPLE_ROWS).contains(&number()?),
        "dateformat" | "date_format" | "timestampformat" | "timestamp_format" if is_text => {
            options.time_formats.push(TimeFormat::new(&text()?)?);
        }
        "auto_detect" if is_csv && !truth(value, name)? => {
            options.delimiter.get_or_insert(b',');
            options.header.get_or_insert(false);
            options.skip.get_or_insert(0);
        }
        // These say what is found in any case.
        "auto_detect" if is_text && truth(value, name)? => {}
        "compression" if is_text && is_among(&text()?, &["auto", "auto_detect", "gzip", "none", "uncompressed"]) => {}
        "encoding" if is_csv && is_among(&text()?, &["utf-8", "utf8"]) => {}
        "new_line" if is_csv && is_among(&text()?, &["\\n", "\\r\\n", "\\r"]) => {}
        "format"
            if is_text
                && !is_csv
                && is_among(&text()?, &["auto", "array", "newline_delimited", "nd", "unstructured"]) => {}
        "delim" | "delimiter" | "sep" if is_csv => options.delimiter = Some(mark()?),
        "quote" if is_csv => options.quote = Some((!text()?.is_empty()).then(mark).transpose()?),
        "escape" if is_csv => options.escape = (!text()?.is_empty()).then(mark).transpose()?,
        "header" if is_csv => options.header = Some(truth(value, name)?),
        "skip" if is_csv => options.skip = Some(number()?.try_into().or_else(|_| invalid("skip cannot be negative"))?),
        "names" | "column_names" if is_csv => options.names = texts(value, name)?,
        "nullstr" | "null" if is_csv => options.nulls = texts(value, name)?,
        "allow_quoted_nulls" if is_csv => options.quoted_nulls = Some(truth(value, name)?),
        "null_padding" if is_csv => options.null_padding = truth(value, name)?,
        "all_varchar" if is_csv => options.all_varchar = truth(value, name)?,
        "decimal_separator" if is_csv => options.decimal_comma = Some(Options::is_comma(&text()?)?),
        "thousands" if is_csv => options.decimal_comma = Some(!Options::is_comma(&text()?)?),
        _ => return refuse(name, value),
    }
    Ok(())
}

pub(super) fn refuse<T>(option: &str, value: &Typed) -> Result<T> {
    unsupported(format_args!("the option {option} = {} here", value.evaluate(option)?.to_text(&value.ty)))
}

pub(super) fn truth(value: &Typed, name: &str) -> Result<bool> {
    match value.clone().cast(&Type::Boolean)?.evaluate(name)? {
        Value::Boolean(truth) => Ok(truth),
        _ => invalid(format!("{name} cannot be NULL")),
    }
}

fn is_among(text: &str, known: &[&str]) -> bool {
    known.iter().any(|known| known.eq_ignore_ascii_case(text))
}

/// One text, or a list of them.
pub(super) fn texts(value: &Typed, what: &str) -> Result<Vec<String>> {
    let items = match value.evaluate(what)? {
        Value::List(items) | Value::Struct(items) => items,
        one => vec![one],
    };
    let text = |item| if let Value::Text(text) = item { Ok(text) } else { invalid(format!("{what} must be text")) };
    items.into_iter().map(text).collect()
}

fn named_types(value: &Typed, name: &str) -> Result<Vec<(String, Type)>> {
    let Type::Struct(fields) = &value.ty else { return invalid(format!("Write {name} = {{'name': 'TYPE', …}}")) };
    fields
        .iter()
        .zip(texts(value, "A type")?)
        .map(|(field, text)| Ok((field.name.clone(), types::named(&text)?)))
        .collect()
}
