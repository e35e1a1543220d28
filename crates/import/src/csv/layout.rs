//! Finds from the start of a CSV file how it is delimited, where its table begins, and whether that has a header.

use std::cmp::Reverse;
use std::collections::HashMap;

use lakeglass_core::{Error, Result, distinct_names};

use super::fields::{Dialect, Flaw, Quoting, is_line_end};
use super::file::flawed;
use crate::chunks::Chunk;
use crate::job::{Job, find};
use crate::text::Guess;
use crate::{Caller, Options};

/// Where two do equally well the later wins, since commas are also in numbers and in prose.
const DELIMITERS: [u8; 4] = *b",|;\t";
const LINES_JUDGED: usize = 1024;
/// How far down the header may be, and how many rows below it are compared with it.
const LINES_NEAR: usize = 64;

pub(super) struct Layout {
    pub dialect: Dialect,
    /// The offset of the first row of values.
    pub start: usize,
    /// A name is empty where the header has none, or there is no header.
    pub names: Vec<String>,
    pub has_header: bool,
    /// Whether every delimiter is followed by a space, which is then no part of the value.
    pub is_padded: bool,
    /// Whether even what needs no quotes has them, so that `""` says no more than nothing does.
    pub quotes_all: bool,
}

struct Line {
    start: usize,
    end: usize,
    /// Trimmed.
    cells: Vec<String>,
    is_padded: bool,
    is_all_quoted: bool,
    follows_empty_line: bool,
}

/// The first lines that hold anything, as one dialect splits them.
struct Trial {
    dialect: Dialect,
    lines: Vec<Line>,
    is_flawed: bool,
    /// The commonest number of fields above one, and how many lines have it.
    width: usize,
    agreeing: usize,
    /// The line at which the table begins.
    first: usize,
}

impl Layout {
    /// `None` for a file with nothing in it.
    pub fn of(job: &Job, head: &Chunk<&[u8]>) -> Result<Option<Self>> {
        let (options, bytes) = (&job.options, head.content);
        let text = match str::from_utf8(bytes) {
            Ok(text) => text,
            Err(error) if error.error_len().is_some() || head.is_last => return Err(head.not_text(error.valid_up_to())),
            Err(_) => bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid()),
        };
        // Excel's way to name the delimiter.
        let declared = match bytes {
            [b's', b'e', b'p', b'=', delimiter, end, ..] if is_line_end(*end) => Some(*delimiter),
            _ => None,
        };
        let top = (0..options.skip.unwrap_or(declared.is_some().into())).try_fold(0, |at, _| next_line(bytes, at));
        let Some(top) = top.or(head.is_last.then_some(bytes.len())) else { return Err(too_far(head)) };

        let trial = |delimiter: u8| Trial::best(options, text, top, head.is_last, delimiter);
        let trial = match options.delimiter.or(declared) {
            Some(delimiter) => trial(delimiter),
            None => {
                let trials = DELIMITERS.into_iter().filter(|mark| bytes.contains(mark)).map(trial);
                let trials =
                    trials.filter(|trial| trial.lines.get(trial.first).is_some_and(|line| line.cells.len() > 1));
                let best =
                    trials.max_by_key(|trial| (trial.lines[trial.first].cells.len() == trial.width, trial.agreeing));
                best.unwrap_or_else(|| trial(b','))
            }
        };
        let Some((first, rows)) = trial.lines[trial.first..].split_first() else {
            return match trial.dialect.record(
                bytes,
                top + bytes[top..].len() - bytes[top..].trim_ascii_start().len(),
                &mut Vec::new(),
            ) {
                Err(flaw) => Err(flawed(options, head, flaw, None)),
                Ok(_) if head.is_last => Ok(None),
                Ok(_) => Err(too_far(head)),
            };
        };
        let place = head.place(first.start);
        let has_header = match options.header {
            Some(has_header) => has_header,
            None => is_header(options, first, rows).ok_or_else(|| {
                let [yes, no] = ["true", "false"].map(|value| options.spell("header", value));
                Error::invalid(format!("{place} is ambiguous: it holds either names or values"))
                    .hint(format!("Give {yes} or {no}."))
            })?,
        };
        if trial.first > 0 {
            job.note(format!("The header is at {place}; what is above it was left out."));
        } else if !has_header && options.header.is_none() {
            job.note(format!(
                "{place} was read as values. If it holds names, give {}.",
                options.spell("header", "true")
            ));
        }
        let table = &trial.lines[trial.first..];
        Ok(Some(Self {
            dialect: trial.dialect,
            start: if has_header {
                first.end
            } else if first.cells.len() == 1 {
                top
            } else {
                first.start
            },
            names: first.cells.iter().map(|cell| if has_header { cell.clone() } else { String::new() }).collect(),
            has_header,
            is_padded: options.caller == Caller::Import
                && first.cells.len() > 1
                && table.iter().all(|line| line.is_padded)
                && !first.is_all_quoted,
            quotes_all: table.iter().all(|line| line.is_all_quoted),
        }))
    }

    /// Distinct names for all the fields, made up as DuckDB makes them.
    pub fn column_names(&self, given: &[String]) -> Vec<String> {
        let digits = (self.names.len() - 1).to_string().len();
        let name = |(at, own): (usize, &String)| match given.get(at).unwrap_or(own) {
            name if name.is_empty() => format!("column{at:0digits$}"),
            name => name.clone(),
        };
        distinct_names(self.names.iter().enumerate().map(name).collect::<Vec<_>>().iter().map(String::as_str))
    }
}

fn too_far(head: &Chunk<&[u8]>) -> Error {
    Error::unsupported(format!("{}: the header does not end within the first 2 MB", head.place(0)))
}

fn next_line(bytes: &[u8], at: usize) -> Option<usize> {
    let end = at + memchr::memchr2(b'\n', b'\r', &bytes[at..])?;
    Some(end + 1 + usize::from(bytes[end..].starts_with(b"\r\n")))
}

impl Trial {
    /// With the usual quoting, unless that fails where another does not.
    fn best(options: &Options, text: &str, top: usize, is_whole: bool, delimiter: u8) -> Self {
        let quote = options.quote.unwrap_or(Some(b'"'));
        let usual = Dialect { delimiter, quote, escape: options.escape.or(quote).unwrap_or(b'"') };
        let trial = Self::new(options, text, top, is_whole, usual);
        let backslashed =
            (options.escape.is_none() && text.contains("\\\"")).then_some(Dialect { escape: b'\\', ..usual });
        let unquoted = (options.quote.is_none() && delimiter == b'\t').then_some(Dialect { quote: None, ..usual });
        let others = [backslashed, unquoted].into_iter().flatten().filter(|_| trial.is_flawed);
        let sound =
            others.map(|dialect| Self::new(options, text, top, is_whole, dialect)).find(|other| !other.is_flawed);
        sound.unwrap_or(trial)
    }

    fn new(options: &Options, text: &str, top: usize, is_whole: bool, dialect: Dialect) -> Self {
        let (mut lines, mut fields, mut start) = (Vec::new(), Vec::new(), top);
        let (mut is_flawed, mut follows_empty_line) = (false, false);
        while start < text.len() && lines.len() < LINES_JUDGED {
            fields.clear();
            let end = match dialect.record(text.as_bytes(), start, &mut fields) {
                Ok(end) if end < text.len() || is_whole => end,
                outcome => {
                    is_flawed = is_whole || matches!(outcome, Err(Flaw::TextAfterQuote(_)));
                    break;
                }
            };
            let texts = || fields.iter().map(|field| (dialect.text(text, *field), field.quoting != Quoting::Bare));
            let is_empty = fields.iter().all(|field| field.is_blank(text.as_bytes()));
            if !is_empty || (lines.is_empty() && options.header == Some(false) && fields.len() > 1) {
                lines.push(Line {
                    start,
                    end,
                    cells: texts().map(|(cell, _)| cell.trim().to_owned()).collect(),
                    is_padded: texts()
                        .skip(1)
                        .all(|(cell, is_quoted)| is_quoted || cell.is_empty() || cell.starts_with(' ')),
                    is_all_quoted: texts().all(|(_, is_quoted)| is_quoted),
                    follows_empty_line,
                });
            }
            (start, follows_empty_line) = (end, is_empty);
        }
        let mut widths = HashMap::<usize, (usize, Reverse<usize>)>::new();
        for (at, line) in lines.iter().enumerate().filter(|(_, line)| line.cells.len() > 1) {
            widths.entry(line.cells.len()).or_insert((0, Reverse(at))).0 += 1;
        }
        let (width, agreeing) =
            widths.into_iter().max_by_key(|(_, rank)| *rank).map_or((1, 0), |(width, rank)| (width, rank.0));
        let mut trial = Self { dialect, lines, is_flawed, width, agreeing, first: 0 };
        if options.skip.is_none() && options.header != Some(false) {
            trial.first = trial.header_below_title(options).unwrap_or(0);
        }
        trial
    }

    /// The first line that fills the table's width, if it is plainly a header. Otherwise nothing is left out.
    fn header_below_title(&self, options: &Options) -> Option<usize> {
        let near = &self.lines[..self.lines.len().min(LINES_NEAR)];
        let used = |line: &Line| line.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1);
        let width =
            near.iter().filter(|line| line.cells.len() == self.width).map(used).max().filter(|used| *used > 1)?;
        // A column of row labels often has no name.
        let is_full =
            |line: &Line| line.cells.get(1..width).is_some_and(|cells| cells.iter().all(|cell| !cell.is_empty()));
        let at = near.iter().position(is_full)?;
        let (titles, header, rows) = (&near[..at], &near[at], &self.lines[at + 1..]);
        let is_set_apart = titles.iter().all(|title| used(title) == 1)
            && (header.follows_empty_line || (width > 2 && !header.is_padded));
        let has_no_value = !has_value(options, header, rows);
        (has_no_value && (is_set_apart || has_name_over_values(options, header, rows))).then_some(at)
    }
}

/// Whether a line has a number, a date or the like. A word such as `t` or `no` is a name, unless its like is below it.
fn has_value(options: &Options, line: &Line, rows: &[Line]) -> bool {
    line.cells.iter().enumerate().filter(|(_, cell)| Guess::is_typed(cell, options)).any(|(at, cell)| {
        let below = rows.iter().filter_map(|row| row.cells.get(at)).find(|cell| !cell.is_empty());
        let is_alike = |below: &String| is_word(below) && (below.len() == 1) == (cell.len() == 1);
        !is_word(cell) || below.is_some_and(|below| is_alike(below) && Guess::is_typed(below, options))
    })
}

/// Whether a line has a word in a column where the rows below it have numbers, dates or the like.
fn has_name_over_values(options: &Options, line: &Line, rows: &[Line]) -> bool {
    let is_filled = |cell: &&String| !cell.is_empty() && !options.nulls.contains(cell);
    line.cells.iter().enumerate().filter(|(_, cell)| is_filled(cell) && !Guess::is_typed(cell, options)).any(
        |(at, _)| {
            let below = || rows.iter().take(LINES_NEAR).filter_map(|row| row.cells.get(at)).filter(is_filled);
            2 * below().filter(|cell| Guess::is_typed(cell, options)).count() > below().count()
        },
    )
}

/// `None` if there is as much to say for it as against it.
fn is_header(options: &Options, first: &Line, rows: &[Line]) -> Option<bool> {
    let expected: Vec<&String> =
        options.table.iter().flatten().map(|column| &column.name).chain(&options.names).collect();
    let named = first.cells.iter().filter(|cell| find(&expected, cell).is_some()).count();
    match (has_name_over_values(options, first, rows), has_value(options, first, rows)) {
        _ if 2 * named > first.cells.len() => Some(true),
        (true, false) => Some(true),
        (true, true) if first.cells.iter().any(|cell| Guess::is_typed(cell, options) && !is_word(cell)) => None,
        (true, true) => Some(true),
        (false, true) => Some(false),
        // It is all text, like the rows below it.
        _ if options.names_are_all || options.may_match_by_position => Some(false),
        _ if options.table.is_some() && named == 0 => None,
        _ => Some(true),
    }
}

fn is_word(cell: &str) -> bool {
    !cell.contains(|letter: char| letter.is_ascii_digit())
}
