//! CSV, with any delimiter.

mod fields;
mod file;
mod layout;

use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch, new_null_array};
use arrow_schema::SchemaRef;
use file::CsvFile;
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};
use lakeglass_core::scan::Piece;
use lakeglass_core::value::batch;
use lakeglass_core::{Column, Error, Result};
use layout::Layout;

use crate::Caller;
use crate::chunks::{Chunk, Chunks};
use crate::job::{Contents, Job, filled, in_column};
use crate::text::{Guess, Habits, Reading, Source};

pub(crate) struct CsvFiles {
    job: Arc<Job>,
    columns: Vec<(Column, Reading)>,
    /// `None` for an empty file.
    files: Vec<Option<CsvFile>>,
}

pub(crate) async fn survey(job: Arc<Job>) -> Result<CsvFiles> {
    let options = &job.options;
    let (mut names, mut guesses, mut files) = (Vec::new(), Vec::<Guess>::new(), Vec::new());
    for file in &job.files {
        let mut chunks = Chunks::open(&job, file).await?;
        let Some(layout) = Layout::of(&job, &chunks.head())? else {
            files.push(None);
            continue;
        };
        chunks.skip(layout.start);
        let mut csv = CsvFile::new(job.clone(), layout, file.name())?;
        let mut chunk = csv.next_chunk(&mut chunks, false).await?.map(Chunk::into_text).transpose()?;

        // Every row of a file that has one too many delimiters leads to a column with no name and no values.
        let mut own: Vec<usize> = (0..csv.names.len()).collect();
        if options.caller == Caller::Import && options.names.is_empty() && csv.layout.has_header {
            let used = csv.used_fields(file, chunk.as_ref()).await?;
            own.retain(|at| used[*at]);
        }
        let own_names: Vec<String> = own.iter().map(|at| csv.names[*at].clone()).collect();
        let are_real = csv.layout.has_header || !options.names.is_empty();
        let own_names = job.by_position(file, &own_names, are_real)?.unwrap_or(own_names);
        let places = job.unite(&mut names, file, &own_names)?;
        guesses.resize(names.len(), Guess::new(options, Source::Csv(csv.layout.dialect.delimiter)));
        for ((at, place), name) in own.into_iter().zip(places).zip(own_names) {
            (csv.places[at], csv.names[at]) = (Some(place), name);
            guesses[place].is_also_in(csv.layout.dialect.delimiter);
        }

        while let Some(text) = chunk.take() {
            csv.each_cell(&text, |at, cell, field| {
                let Some(place) = csv.places[at] else { return };
                guesses[place].see(cell, options, || text.place(field.start as usize));
            })?;
            if !text.is_last && job.surveys_on(text.content.len()) {
                chunk = csv.next_chunk(&mut chunks, false).await?.map(Chunk::into_text).transpose()?;
            }
        }
        files.push(Some(csv));
    }
    if names.is_empty() {
        names = options.table.iter().flatten().map(|column| &column.name).chain(&options.names).cloned().collect();
        guesses.resize(names.len(), Guess::new(options, Source::Csv(b',')));
    }
    if names.is_empty() {
        return Err(Error::invalid(format!("{} is empty", job.files[0].name())));
    }
    let habits = Habits::of(&guesses);
    let column = |(target, guess): (_, &Guess)| {
        let reading = guess.reading(&job, &target, &habits)?;
        Ok((Column { ty: reading.ty.clone(), ..target.column }, reading))
    };
    let columns = job.targets(&names)?.into_iter().zip(&guesses).map(column).collect::<Result<_>>()?;
    Ok(CsvFiles { job, columns, files })
}

impl Contents for CsvFiles {
    fn columns(&self) -> Vec<Column> {
        self.columns.iter().map(|(column, _)| column.clone()).collect()
    }

    fn pieces(self: Arc<Self>, file: usize, wanted: Vec<usize>) -> BoxStream<'static, Result<Piece>> {
        let Some(csv) = &self.files[file] else { return stream::empty().boxed() };
        let schema = Column::schema(&wanted.iter().map(|place| self.columns[*place].0.clone()).collect::<Vec<_>>());
        let mut fields = vec![None; self.columns.len()];
        csv.places.iter().zip(0..).for_each(|(place, at)| place.iter().for_each(|place| fields[*place] = Some(at)));
        let wanted: Arc<[(usize, Option<usize>)]> = wanted.into_iter().map(|place| (place, fields[place])).collect();
        let next = move |chunks: Option<Chunks>| {
            let (files, schema, wanted) = (self.clone(), schema.clone(), wanted.clone());
            async move {
                let Some(csv) = &files.files[file] else { return Ok(None) };
                let mut chunks = match chunks {
                    Some(chunks) => chunks,
                    None => csv.open(&files.job.files[file]).await?,
                };
                let chunk = csv.next_chunk(&mut chunks, true).await?;
                let decode = move |text: &Chunk<String>, at: &mut usize| files.decode(file, text, at, &schema, &wanted);
                Ok::<_, Error>(chunk.map(|chunk| (chunk.into_piece(decode), Some(chunks))))
            }
        };
        stream::try_unfold(None, next).into_stream().boxed()
    }
}

impl CsvFiles {
    /// `wanted` has the place of each column, and its field in this file.
    fn decode(
        &self,
        file: usize,
        chunk: &Chunk<String>,
        at: &mut usize,
        schema: &SchemaRef,
        wanted: &[(usize, Option<usize>)],
    ) -> Result<RecordBatch> {
        let Some(csv) = &self.files[file] else { return Ok(RecordBatch::new_empty(schema.clone())) };
        let (fields, width) = (csv.rows(chunk, at)?, csv.names.len());
        let rows = fields.len() / width;
        let column = |at: usize| fields.chunks_exact(width).map(move |row| row[at]);
        let blame = |error, row: usize, at: usize| {
            in_column(error, chunk.place(fields[row * width + at].start as usize), &csv.names[at])
        };
        for at in (0..width).filter(|at| csv.places[*at].is_none()) {
            if let Some(row) = column(at).position(|field| !field.is_blank(chunk.content.as_bytes())) {
                return Err(blame(self.job.doubt(Error::invalid("there is a value under no name")), row, at));
            }
        }
        let array = |(place, at): &(usize, Option<usize>)| -> Result<ArrayRef> {
            let (own, reading) = &self.columns[*place];
            let Some(at) = *at else { return Ok(new_null_array(&own.ty.to_arrow(), rows)) };
            let keeps_blanks = reading.keeps_blanks();
            let cells = || column(at).map(|field| csv.cell(&chunk.content, field, keeps_blanks));
            let array = reading.array(cells()).map_err(|row| {
                blame(self.job.misfit(&own.name, reading, &cells().nth(row).flatten().unwrap_or_default()), row, at)
            })?;
            filled(array, own).map_err(|(row, error)| blame(error, row, at))
        };
        batch(schema, wanted.iter().map(array).collect::<Result<_>>()?, rows)
    }
}
