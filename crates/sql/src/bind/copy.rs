//! COPY, to a file and from one.

use lakeglass_core::catalog::Table;
use lakeglass_core::export::CsvStyle;
use lakeglass_core::{Column, Error, distinct_names};
use lakeglass_import::{Format, Options, Reader};

use super::files::{reading, refuse, set, texts, truth};
use super::{Binder, BoundQuery};
use crate::error::{Result, invalid};
use crate::sources::{Export, FileRequest, Layout};
use crate::syntax::ast;
use crate::syntax::statement::{CopiedFile, Matching};
use crate::typed::Typed;

impl Binder<'_> {
    pub fn copy_from(&mut self, table: &Table, matching: &Matching, file: &CopiedFile) -> Result<BoundQuery> {
        let (format, given) = self.copy_options(file)?;
        let columns = match matching {
            Matching::Listed(paths) => {
                let column = |path: &crate::syntax::statement::Path| {
                    table.column(&path.parts.join(".")).cloned().map_err(|error| path.blame(error))
                };
                paths.iter().map(column).collect::<Result<_>>()?
            }
            _ => table.columns.clone(),
        };
        let mut options = Options { table: Some(columns), may_match_by_position: true, ..reading(format) };
        for (name, value) in given.iter().filter(|(name, _)| format != Format::Json || name != "array") {
            set(&mut options, name, value)?;
        }
        let rows = self.read("copied", FileRequest { patterns: vec![file.path.clone()], options })?;
        self.rows_for(table, &Matching::Name, rows)
    }

    /// The rows of files that were surveyed for a table, with its defaults for the columns that they lack.
    pub fn imported(&mut self, table: &Table, reader: &Reader) -> Result<BoundQuery> {
        let rows = self.source("imported", reader.clone())?;
        self.rows_for(table, &Matching::Name, rows)
    }

    pub fn copy_to(&mut self, query: &ast::Query, file: &CopiedFile) -> Result<(BoundQuery, Export)> {
        let mut rows = self.result(query)?;
        let names = distinct_names(rows.columns.iter().map(|column| column.name.as_str()));
        rows.columns.iter_mut().zip(names).for_each(|(column, name)| column.name = name);
        let (format, given) = self.copy_options(file)?;
        let layout = match format {
            Format::Csv => Layout::Csv(CsvStyle::default()),
            Format::Json => Layout::Json { is_array: false },
            Format::Parquet => Layout::Parquet { compression: "snappy".into() },
        };
        let is_gzipped = format != Format::Parquet && file.path.to_lowercase().ends_with(".gz");
        let mut export = Export { path: file.path.clone(), layout, is_gzipped };
        if format != Format::Parquet && file.path.to_lowercase().ends_with(".zst") {
            return Err(Error::unsupported("lakeglass does not compress text with zstd")
                .hint("End the name in .gz.")
                .into());
        }
        given.iter().try_for_each(|(name, value)| choose(&mut export, &rows.columns, name, value))?;
        Ok((rows, export))
    }

    /// The format, which is CSV unless an option or the file's name says otherwise, and the other options.
    fn copy_options(&mut self, file: &CopiedFile) -> Result<(Format, Vec<(String, Typed)>)> {
        let (mut format, mut others) = (Format::of_name(&file.path).unwrap_or(Format::Csv), Vec::new());
        for (name, value) in &file.options {
            let value = self.over(&[], |binder| binder.expression(value))?;
            match name.as_str() {
                "format" => {
                    let named = Format::of_name(&format!(".{}", value.evaluate_text("FORMAT")?));
                    format = named.map_or_else(|| invalid("FORMAT is csv, json or parquet"), Ok)?;
                }
                _ => others.push((name.clone(), value)),
            }
        }
        Ok((format, others))
    }
}

fn choose(export: &mut Export, columns: &[Column], name: &str, value: &Typed) -> Result<()> {
    let text = || value.evaluate_text(name);
    let mark = || Ok::<_, crate::SqlError>(char::from(Options::mark(name, &text()?)?));
    match (name, &mut export.layout) {
        ("compression" | "codec", Layout::Parquet { compression }) => *compression = text()?.to_lowercase(),
        ("compression", _) => match text()?.to_lowercase().as_str() {
            "auto" | "auto_detect" => {}
            codec @ ("gzip" | "none" | "uncompressed") => export.is_gzipped = codec == "gzip",
            _ => return refuse(name, value),
        },
        ("array", Layout::Json { is_array }) => *is_array = truth(value, name)?,
        ("header", Layout::Csv(style)) => style.has_header = truth(value, name)?,
        ("delimiter" | "delim" | "sep", Layout::Csv(style)) => style.delimiter = mark()?,
        ("quote", Layout::Csv(style)) => style.quote = mark()?,
        ("escape", Layout::Csv(style)) => style.escape = Some(mark()?),
        ("null" | "nullstr", Layout::Csv(style)) => style.null = text()?,
        ("force_quote", Layout::Csv(style)) => {
            let names = texts(value, name)?;
            let is_named = |column: &Column, name: &String| name == "*" || column.name.eq_ignore_ascii_case(name);
            if let Some(unknown) = names.iter().find(|name| !columns.iter().any(|column| is_named(column, name))) {
                return invalid(format!("FORCE_QUOTE names {unknown}, but there is no such column"));
            }
            style.always_quoted =
                columns.iter().map(|column| names.iter().any(|name| is_named(column, name))).collect();
        }
        // A file is always written aside, and then takes the place of any other.
        ("overwrite" | "overwrite_or_ignore" | "use_tmp_file", _) if truth(value, name)? => {}
        _ => return refuse(name, value),
    }
    match &export.layout {
        Layout::Csv(style)
            if style.delimiter == style.quote || style.null.contains([style.delimiter, style.quote, '\n', '\r']) =>
        {
            invalid("DELIMITER and QUOTE must differ, and NULL must hold neither")
        }
        _ => Ok(()),
    }
}
