//! One CSV file, as rows of cells.

use std::borrow::Cow;
use std::sync::Arc;

use lakeglass_core::scan::LooseFile;
use lakeglass_core::{Error, Result};

use super::fields::{Field, Flaw, Quoting};
use super::layout::Layout;
use crate::chunks::{Chunk, Chunks, MAX_RECORD_BYTES};
use crate::job::{Job, MAX_COLUMNS, excerpt, in_column, rows_per_batch};
use crate::{Caller, Options};

pub(super) struct CsvFile {
    job: Arc<Job>,
    pub layout: Layout,
    pub names: Vec<String>,
    /// How many fields a row must have.
    least_fields: usize,
    /// For each field, its place among the columns. One that has neither a name nor values has none.
    pub places: Vec<Option<usize>>,
}

impl CsvFile {
    pub fn new(job: Arc<Job>, layout: Layout, name: &str) -> Result<Self> {
        let (options, width) = (&job.options, layout.names.len());
        if width > MAX_COLUMNS {
            return Err(Error::unsupported(format!("{name} has over {MAX_COLUMNS} columns")));
        }
        if options.names.len() > width || (options.names_are_all && options.names.len() < width) {
            return Err(Error::invalid(format!("{name} has {width} columns, but {} are named", options.names.len())));
        }
        let named = layout.names.iter().rposition(|name| !name.is_empty()).map_or(width, |last| last + 1);
        let least_fields = if options.null_padding { 1 } else { named };
        Ok(Self { names: layout.column_names(&options.names), least_fields, places: vec![None; width], layout, job })
    }

    pub async fn open(&self, file: &LooseFile) -> Result<Chunks> {
        let mut chunks = Chunks::open(&self.job, file).await?;
        chunks.skip(self.layout.start);
        Ok(chunks)
    }

    /// Which fields have a name or a value: in the first chunk, or in any if all are to be surveyed.
    pub async fn used_fields(&self, file: &LooseFile, first: Option<&Chunk<String>>) -> Result<Vec<bool>> {
        let mut used: Vec<bool> = self.layout.names.iter().map(|name| !name.is_empty()).collect();
        let Some(first) = first.filter(|_| used.contains(&false)) else { return Ok(used) };
        self.each_cell(first, |at, cell, _| used[at] |= !cell.trim().is_empty())?;
        if !first.is_last && used.contains(&false) && self.job.surveys_more() {
            let mut chunks = self.open(file).await?;
            while let Some(chunk) = self.next_chunk(&mut chunks, false).await? {
                self.each_cell(&chunk.into_text()?, |at, cell, _| used[at] |= !cell.trim().is_empty())?;
            }
        }
        Ok(used)
    }

    /// A spreadsheet saves the empty rows below a table too. They are held back until a row follows them.
    pub async fn next_chunk(&self, chunks: &mut Chunks, tells: bool) -> Result<Option<Chunk<Vec<u8>>>> {
        let (dialect, tidies) = (self.layout.dialect, self.job.options.caller == Caller::Import);
        let boundary = |bytes: &[u8]| match dialect.boundary(bytes)? {
            end if tidies && end < MAX_RECORD_BYTES / 2 => {
                Some(dialect.empty_tail(&bytes[..end])).filter(|end| *end > 0)
            }
            end => Some(end),
        };
        let mut chunk = chunks.next(boundary).await?;
        if let Some(chunk) = chunk.as_mut().filter(|chunk| chunk.is_last && tidies) {
            let end = dialect.empty_tail(&chunk.content);
            let has_rows =
                |tail: &[u8]| tail.contains(&dialect.delimiter) || (self.names.len() == 1 && !tail.is_empty());
            if tells && has_rows(&chunk.content[end..]) {
                self.job.note(format!("The empty rows from {} to the end were left out.", chunk.place(end)));
            }
            chunk.content.truncate(end);
        }
        Ok(chunk)
    }

    /// The fields of a batch of rows, as many for each.
    pub fn rows(&self, chunk: &Chunk<String>, at: &mut usize) -> Result<Vec<Field>> {
        let (bytes, width) = (chunk.content.as_bytes(), self.names.len());
        let enough = rows_per_batch(width) * width;
        let mut fields = Vec::with_capacity(enough.min(bytes.len() - *at) + width);
        while *at < bytes.len() && fields.len() < enough {
            let (start, before) = (*at, fields.len());
            *at = self
                .layout
                .dialect
                .record(bytes, start, &mut fields)
                .map_err(|flaw| flawed(&self.job.options, chunk, flaw, self.names.get(fields.len() - before)))?;
            let row = &fields[before..];
            if row.len() == width {
                continue;
            } else if bytes[start..*at].trim_ascii().is_empty() {
                fields.truncate(before);
            } else if row.len() >= self.least_fields && row.iter().skip(width).all(|extra| extra.is_blank(bytes)) {
                fields.resize(before + width, Field { quoting: Quoting::Absent, ..Field::bare(start, start) });
            } else {
                return Err(self.uneven(chunk, start, row));
            }
        }
        Ok(fields)
    }

    fn uneven(&self, chunk: &Chunk<String>, start: usize, row: &[Field]) -> Error {
        let (options, width, place) = (&self.job.options, self.names.len(), chunk.place(start));
        let counts =
            format!("a row needs {width} field{}, and this has {}", if width == 1 { "" } else { "s" }, row.len());
        let elsewise = format!(
            "If the file is laid out otherwise, give {} or {}.",
            options.spell("delim", "MARK"),
            options.spell("skip", "LINES")
        );
        match row.iter().skip(width).find(|extra| !extra.is_blank(chunk.content.as_bytes())) {
            Some(extra) => {
                let extra = excerpt(&self.layout.dialect.text(&chunk.content, *extra));
                Error::invalid(format!(
                    "{place}: {counts}; '{extra}' comes after the last column, {}",
                    self.names[width - 1]
                ))
                .hint(format!("A value with the delimiter in it needs quotes. {elsewise}"))
            }
            None => in_column(Error::invalid(counts), place, &self.names[row.len().min(width - 1)]).hint(format!(
                "To fill short rows with NULL, give {}. {elsewise}",
                options.spell_switch("null_padding")
            )),
        }
    }

    /// Visits every cell that is not NULL, with its position in its row.
    pub fn each_cell(&self, chunk: &Chunk<String>, mut visit: impl FnMut(usize, &str, Field)) -> Result<()> {
        let mut at = 0;
        while at < chunk.content.len() {
            for row in self.rows(chunk, &mut at)?.chunks_exact(self.names.len()) {
                for (position, field) in row.iter().enumerate() {
                    if let Some(cell) = self.cell(&chunk.content, *field, false) {
                        visit(position, &cell, *field);
                    }
                }
            }
        }
        Ok(())
    }

    /// `None` for NULL.
    #[inline]
    pub fn cell<'a>(&self, text: &'a str, mut field: Field, keeps_blanks: bool) -> Option<Cow<'a, str>> {
        if self.layout.is_padded
            && field.quoting == Quoting::Bare
            && text[field.start as usize..field.end as usize].starts_with(' ')
        {
            field.start += 1;
        }
        let (cell, options) = (self.layout.dialect.text(text, field), &self.job.options);
        let spells_null =
            if options.nulls.is_empty() { cell.is_empty() } else { options.nulls.iter().any(|null| *null == cell) };
        let is_null = match field.quoting {
            Quoting::Bare => spells_null,
            Quoting::Absent => true,
            _ => {
                spells_null
                    && options
                        .quoted_nulls
                        .unwrap_or(options.caller == Caller::Sql || self.layout.quotes_all || !keeps_blanks)
            }
        };
        (!is_null).then_some(cell)
    }
}

pub(super) fn flawed(options: &Options, chunk: &Chunk<impl AsRef<[u8]>>, flaw: Flaw, column: Option<&String>) -> Error {
    let (Flaw::Unclosed(at) | Flaw::TextAfterQuote(at)) = flaw;
    let error = Error::invalid(match flaw {
        Flaw::Unclosed(_) => "a quote is never closed",
        Flaw::TextAfterQuote(_) => "a quoted value is followed by more text",
    });
    let error = error.hint(format!(
        "Inside quotes, a quote is written twice. If it is written \\\", give {}; if the file has no quoting, {}.",
        options.spell("escape", "'\\'"),
        options.spell("quote", "''"),
    ));
    match column {
        Some(column) => in_column(error, chunk.place(at), column),
        None => error.context(chunk.place(at)),
    }
}
