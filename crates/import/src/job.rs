//! What the readers of all formats share: the options, the columns that they ask for, and what there is to tell.

use std::fmt::Display;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use arrow_array::ArrayRef;
use futures::stream::BoxStream;
use lakeglass_core::scan::{LooseFile, Piece};
use lakeglass_core::{Column, Error, Result, Type, nearest_name};

use crate::text::{Reading, Rigor};
use crate::{Caller, Options};

/// Over all files. Past it, only the start of each further file is surveyed.
const SAMPLE_BYTES: u64 = 4 << 20;
pub(crate) const MAX_COLUMNS: usize = 20_000;

/// How many of the files' bytes have been read. It starts again when a pass over them does.
#[derive(Clone, Default)]
pub struct Progress(Arc<AtomicU64>);

impl Progress {
    pub fn bytes(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }

    pub(crate) fn add(&self, bytes: u64) {
        self.0.fetch_add(bytes, Ordering::Relaxed);
    }

    pub(crate) fn reset(&self) {
        self.0.store(0, Ordering::Relaxed);
    }
}

/// The rows of surveyed files.
pub(crate) trait Contents: Send + Sync {
    fn columns(&self) -> Vec<Column>;

    /// Some of the columns of one file.
    fn pieces(self: Arc<Self>, file: usize, wanted: Vec<usize>) -> BoxStream<'static, Result<Piece>>;
}

pub(crate) struct Job {
    pub files: Vec<LooseFile>,
    pub options: Options,
    pub progress: Progress,
    pub notes: Mutex<Vec<String>>,
    /// Whether something went wrong that a survey of every row might put right.
    pub needs_full_survey: AtomicBool,
    surveyed_bytes: AtomicU64,
    is_sampled: AtomicBool,
}

/// A column, with its type if that is not ours to guess.
pub(crate) struct Target {
    pub column: Column,
    pub rigor: Rigor,
}

impl Job {
    pub fn new(files: Vec<LooseFile>, options: Options, progress: Progress) -> Arc<Self> {
        let (notes, needs_full_survey, surveyed_bytes, is_sampled) = Default::default();
        Arc::new(Self { files, options, progress, notes, needs_full_survey, surveyed_bytes, is_sampled })
    }

    pub fn note(&self, note: String) {
        self.notes.lock().unwrap_or_else(PoisonError::into_inner).push(note);
    }

    /// Counts bytes that were surveyed and are not their file's last, and says whether to go on.
    pub fn surveys_on(&self, bytes: usize) -> bool {
        self.surveyed_bytes.fetch_add(bytes as u64, Ordering::Relaxed) + (bytes as u64) < SAMPLE_BYTES
            || self.surveys_more()
    }

    /// Says whether to survey past the sample, and remembers if not.
    pub fn surveys_more(&self) -> bool {
        self.is_sampled.fetch_or(!self.options.surveys_all, Ordering::Relaxed);
        self.options.surveys_all
    }

    /// For an error that may come of having surveyed only a sample.
    pub fn doubt(&self, error: Error) -> Error {
        if !self.is_sampled.load(Ordering::Relaxed) {
            return error;
        }
        self.needs_full_survey.store(true, Ordering::Relaxed);
        match self.options.caller {
            Caller::Import => error,
            Caller::Sql => {
                let hint =
                    "The files were judged by their first rows. Give sample_size = -1 to judge by all, or give types.";
                let hint = error.hint.iter().fold(hint.to_owned(), |hint, own| format!("{hint}\n{own}"));
                error.hint(hint)
            }
        }
    }

    /// The error for a text that cannot be a value of its column.
    pub fn misfit(&self, column: &str, reading: &Reading, text: &str) -> Error {
        let (ty, shown) = (&reading.ty, excerpt(text));
        self.doubt(match reading.with_rigor(Rigor::Asked).value(text) {
            Some(value) if reading.rigor == Rigor::Exact => {
                Error::invalid(format!("'{shown}' would become {} as a {ty}", value.to_text(ty))).hint(format!(
                    "To keep it, make the column VARCHAR. To accept the change, give {}.",
                    self.options.spell_type(column, ty)
                ))
            }
            _ => Error::invalid(format!("'{shown}' does not fit the type {ty}")).hint(format!(
                "Correct the value. If it stands for NULL, or is a date in another spelling, give {} or {}.",
                self.options.spell("nullstr", "TEXT"),
                self.options.spell("dateformat", "FORMAT"),
            )),
        })
    }

    /// What becomes of the files' columns, which have these names.
    pub fn targets(&self, names: &[String]) -> Result<Vec<Target>> {
        let options = &self.options;
        if names.len() > MAX_COLUMNS {
            return Err(Error::unsupported(format!("{} has over {MAX_COLUMNS} columns", self.files[0].name())));
        }
        if let Some((name, _)) = options.types.iter().find(|(name, _)| find(names, name).is_none()) {
            let error = Error::invalid(format!("A type is given for {name}, but there is no such column"));
            return Err(error.hint(format!("The columns are {}.", excerpt(&names.join(", ")))));
        }
        if options.types_in_order.len() > names.len() {
            return Err(Error::invalid(format!("There are more types than the {} columns", names.len())));
        }
        let target = |(at, name): (usize, &String)| {
            let named = options.types.iter().find(|(other, _)| is_same_name(other, name)).map(|(_, ty)| ty);
            self.target(name, named.or(options.types_in_order.get(at)))
        };
        names.iter().enumerate().map(target).collect()
    }

    pub fn target(&self, name: &str, asked: Option<&Type>) -> Result<Target> {
        let Some(table) = &self.options.table else {
            let asked = asked.or(self.options.all_varchar.then_some(&Type::Varchar));
            let rigor = if asked.is_some() { Rigor::Asked } else { Rigor::Guessed };
            return Ok(Target { column: Column::new(name, asked.cloned().unwrap_or(Type::Null)), rigor });
        };
        let names = || table.iter().map(|column| column.name.as_str());
        let Some(column) = find(names(), name).map(|at| table[at].clone()) else {
            let slip = nearest_name(name, names()).map_or_else(String::new, |near| format!("Did you mean {near}? "));
            return Err(Error::invalid(format!("The table has no column {}", excerpt(name)))
                .hint(format!("{slip}Rename it in the file, or add it with ALTER TABLE … ADD COLUMN.")));
        };
        match asked {
            Some(ty) if ty.to_string() != column.ty.to_string() => {
                Err(Error::invalid(format!("The table's column {name} is a {}, and not a {ty}", column.ty)))
            }
            _ => Ok(Target { column, rigor: if asked.is_some() { Rigor::Asked } else { Rigor::Exact } }),
        }
    }

    /// The table's names for a file's columns, if they are to be matched by position.
    pub fn by_position(&self, file: &LooseFile, names: &[String], are_real: bool) -> Result<Option<Vec<String>>> {
        let Some(table) = &self.options.table else { return Ok(None) };
        let own: Vec<String> = table.iter().map(|column| column.name.clone()).collect();
        let matches = || names.iter().map(|name| find(&own, name)).enumerate();
        let is_out_of_place = matches().any(|(at, found)| found.is_some_and(|found| found != at));
        if are_real && (!self.options.may_match_by_position || is_out_of_place || matches().all(|(_, at)| at.is_some()))
        {
            return Ok(None);
        }
        if names.len() != own.len() {
            let counts = format!("{} columns, and the table has {}", names.len(), own.len());
            return Err(Error::invalid(format!("{} has {counts}", file.name()))
                .hint("Give the file a header with the names of the table's columns."));
        }
        Ok(Some(own))
    }

    /// Adds a file's columns to those of the files before it, and gives their places among them.
    pub fn unite(&self, all: &mut Vec<String>, file: &LooseFile, names: &[String]) -> Result<Vec<usize>> {
        let before = all.len();
        let place = |(at, name): (usize, &String)| {
            let in_place = all[..before].get(at).filter(|other| *other == name).map(|_| at);
            in_place.or_else(|| find(&all[..before], name)).unwrap_or_else(|| {
                all.push(name.clone());
                all.len() - 1
            })
        };
        let places: Vec<usize> = names.iter().enumerate().map(place).collect();
        let odd = if before == 0 || self.options.union_by_name || (names.len() == before && all.len() == before) {
            return Ok(places);
        } else if let Some(extra) = all.get(before) {
            format!("has a column {extra}, unlike")
        } else {
            format!("lacks the column {} of", all[(0..before).find(|at| !places.contains(at)).unwrap_or(0)])
        };
        Err(Error::invalid(format!("{} {odd} {}", file.name(), self.files[0].name())).hint(format!(
            "Give {} to have NULL where a file lacks a column.",
            self.options.spell_switch("union_by_name")
        )))
    }
}

fn is_same_name(a: &str, b: &str) -> bool {
    a.chars().flat_map(char::to_lowercase).eq(b.chars().flat_map(char::to_lowercase))
}

/// Where a name is among others: as it is, or else in another case.
pub(crate) fn find<S: AsRef<str>>(names: impl IntoIterator<Item = S, IntoIter: Clone>, name: &str) -> Option<usize> {
    let mut names = names.into_iter();
    let exact = names.clone().position(|other| other.as_ref() == name);
    exact.or_else(|| names.position(|other| is_same_name(other.as_ref(), name)))
}

pub(crate) fn excerpt(text: &str) -> String {
    text.char_indices().nth(200).map_or_else(|| text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}

pub(crate) fn in_column(error: Error, place: impl Display, column: &str) -> Error {
    error.context(format_args!("{place}, column {column}"))
}

/// Refuses NULL in a column that is NOT NULL, with its row.
pub(crate) fn filled(array: ArrayRef, column: &Column) -> Result<ArrayRef, (usize, Error)> {
    match array.nulls().filter(|_| !column.nullable).and_then(|nulls| nulls.iter().position(|is_valid| !is_valid)) {
        Some(row) => Err((row, Error::invalid("there is no value, and the column is NOT NULL"))),
        None => Ok(array),
    }
}

/// Few enough cells that a batch's text stays in the processor's cache while each column is read from it.
pub(crate) fn rows_per_batch(columns: usize) -> usize {
    ((1 << 16) / columns.max(1)).clamp(16, 8192)
}
