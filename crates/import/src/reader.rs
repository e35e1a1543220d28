//! Files of one format, read as one table.

use std::sync::atomic::Ordering;
use std::sync::{Arc, PoisonError};

use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};
use lakeglass_core::scan::{LooseFile, Piece};
use lakeglass_core::value::{batch, repeat_value};
use lakeglass_core::{Column, Error, Result};

use crate::chunks::Chunks;
use crate::job::{Contents, Job, find};
use crate::paths::{self, PathColumn};
use crate::{Format, Options, Progress, csv, json, parquet};

/// Cheap to clone.
#[derive(Clone)]
pub struct Reader {
    job: Arc<Job>,
    contents: Arc<dyn Contents>,
    /// Those in the files, then those of `from_paths`.
    columns: Arc<[Column]>,
    from_paths: Arc<[PathColumn]>,
}

impl Reader {
    /// Surveys a sample of the files, or all of them if the sample leaves a reading in doubt.
    pub async fn open(files: Vec<LooseFile>, mut options: Options, progress: Progress) -> Result<Self> {
        loop {
            let job = Job::new(files.clone(), options.clone(), progress.clone());
            match Self::survey(job.clone()).await {
                Err(_) if job.needs_full_survey.load(Ordering::Relaxed) => options.surveys_all = true,
                outcome => return outcome,
            }
        }
    }

    /// After an error among the rows: a reader to start again with, if the sample may have been at fault.
    pub async fn reconsider(&self) -> Result<Option<Self>> {
        if !self.job.needs_full_survey.load(Ordering::Relaxed) {
            return Ok(None);
        }
        let options = Options { surveys_all: true, ..self.job.options.clone() };
        Self::open(self.job.files.clone(), options, self.job.progress.clone()).await.map(Some)
    }

    async fn survey(job: Arc<Job>) -> Result<Self> {
        let format = format_of(&job).await?;
        job.progress.reset();
        let contents: Arc<dyn Contents> = match format {
            Format::Csv => Arc::new(csv::survey(job.clone()).await?),
            Format::Json => Arc::new(json::survey(job.clone()).await?),
            Format::Parquet => Arc::new(parquet::survey(job.clone()).await?),
        };
        let mut columns = contents.columns();
        let from_paths = paths::columns(&job, &columns)?;
        columns.extend(from_paths.iter().map(|own| own.column.clone()));
        let names = || columns.iter().map(|column| &column.name);
        for column in job.options.table.iter().flatten().filter(|column| find(names(), &column.name).is_none()) {
            job.note(format!("The files have no column {}, so it gets its default.", column.name));
        }
        Ok(Self { job, contents, columns: columns.into(), from_paths: from_paths.into() })
    }

    /// For a table: those of its columns that the files have, in the files' order.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    pub fn files(&self) -> &[LooseFile] {
        &self.job.files
    }

    /// What the user may want to know of how the files were read. Complete once all the rows have been.
    pub fn notes(&self) -> Vec<String> {
        self.job.notes.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Every row, in order.
    pub fn pieces(&self) -> BoxStream<'static, Result<Piece>> {
        self.pieces_of(&(0..self.columns.len()).collect::<Vec<_>>())
    }

    /// Every row, with only the columns at these distinct positions.
    pub fn pieces_of(&self, wanted: &[usize]) -> BoxStream<'static, Result<Piece>> {
        self.job.progress.reset();
        let (reader, wanted) = (self.clone(), Arc::<[usize]>::from(wanted));
        stream::iter(0..self.job.files.len()).flat_map(move |file| reader.pieces_in(file, wanted.clone())).boxed()
    }

    fn pieces_in(&self, file: usize, wanted: Arc<[usize]>) -> BoxStream<'static, Result<Piece>> {
        let (stored, from_paths) = (self.columns.len() - self.from_paths.len(), self.from_paths.clone());
        let pieces = self.contents.clone().pieces(file, wanted.iter().copied().filter(|at| *at < stored).collect());
        if wanted.iter().all(|at| *at < stored) {
            return pieces;
        }
        let schema = Column::schema(&wanted.iter().map(|at| self.columns[*at].clone()).collect::<Vec<_>>());
        let complete = move |partial: Result<arrow_array::RecordBatch>| {
            let (_, arrays, rows) = partial?.into_parts();
            let mut arrays = arrays.into_iter();
            let array = |at: &usize| match at.checked_sub(stored).map(|at| &from_paths[at]) {
                Some(own) => Some(repeat_value(&own.values[file], &own.column.ty, rows)),
                None => arrays.next().map(Ok),
            };
            batch(&schema, wanted.iter().filter_map(array).collect::<Result<_>>()?, rows)
        };
        pieces.map_ok(move |piece| Box::new(piece.map(complete.clone())) as Piece).boxed()
    }
}

/// The format that all the files have: by their names, or else by how they start.
async fn format_of(job: &Job) -> Result<Format> {
    let Some(first) = job.files.first() else { return Err(Error::invalid("There is no file to read")) };
    let mut common = None;
    for file in &job.files {
        let format = match job.options.format.or_else(|| Format::of_name(file.name())) {
            Some(format) => format,
            None => match Chunks::open(job, file).await?.head().content.trim_ascii_start() {
                [b'P', b'A', b'R', b'1', ..] => Format::Parquet,
                [b'{', ..] => Format::Json,
                [b'[', rest @ ..] if rest.trim_ascii_start().starts_with(b"{") => Format::Json,
                _ => Format::Csv,
            },
        };
        if *common.get_or_insert(format) != format {
            return Err(Error::invalid(format!("{} and {} are in different formats", first.name(), file.name()))
                .hint("Read the files of each format by themselves."));
        }
    }
    Ok(common.unwrap_or(Format::Csv))
}
