//! JSON objects, one after another or in an array. Each key is a column.

mod node;
mod shape;
mod syntax;

use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};
use lakeglass_core::scan::Piece;
use lakeglass_core::value::batch;
use lakeglass_core::{Column, Error, Result};
use node::{Keys, Node, repeated};
use shape::{Fields, Sight};
use syntax::{boundary, next_object};

use crate::chunks::{Chunk, Chunks};
use crate::job::{Contents, Job, MAX_COLUMNS, excerpt, filled, find, in_column, rows_per_batch};
use crate::text::Rigor;

pub(crate) struct JsonFiles {
    job: Arc<Job>,
    columns: Vec<(Column, Node)>,
    keys: Keys,
}

pub(crate) async fn survey(job: Arc<Job>) -> Result<JsonFiles> {
    let (options, mut fields) = (&job.options, Fields::default());
    for file in &job.files {
        let mut chunks = Chunks::open(&job, file).await?;
        while let Some(chunk) = chunks.next(boundary).await? {
            let (chunk, mut at) = (chunk.into_text()?, 0);
            while let Some((start, members)) = next_object(&chunk, &mut at)? {
                let place = || chunk.place(start);
                if fields.keys.len().max(members.len()) > MAX_COLUMNS {
                    return Err(Error::unsupported(format!("{}: there are over {MAX_COLUMNS} keys", place())));
                }
                fields.see(&members, 0, &Sight { options, place: &place }).map_err(|error| error.context(place()))?;
            }
            if !chunk.is_last && !job.surveys_on(chunk.content.len()) {
                break;
            }
        }
    }
    // The columns are found from the keys, or else the keys from the columns.
    let names = match &options.table {
        _ if options.names_are_all => options.names.clone(),
        Some(table) if fields.keys.is_empty() => table.iter().map(|column| column.name.clone()).collect(),
        Some(_) => {
            let mut names = Vec::new();
            fields.keys.iter().for_each(|key| names.extend(find(&names, key).is_none().then(|| key.clone())));
            names
        }
        None if fields.keys.is_empty() => {
            return Err(
                job.doubt(Error::invalid(format!("{} is empty, or its objects have no keys", job.files[0].name())))
            );
        }
        None => fields.names(),
    };
    let are_keys = options.table.is_none() && !options.names_are_all;
    let keys = if are_keys { Keys::new(&fields.keys, Rigor::Guessed) } else { Keys::new(&names, Rigor::Exact) };
    let habits = fields.habits();
    let column = |(at, target): (usize, crate::job::Target)| {
        let node =
            if are_keys { &fields.shapes[at] } else { fields.shape_of(&names[at]) }.node(&job, &target, &habits)?;
        Ok((Column { ty: node.reading.ty.clone(), ..target.column }, node))
    };
    let columns = job.targets(&names)?.into_iter().enumerate().map(column).collect::<Result<_>>()?;
    Ok(JsonFiles { job, columns, keys })
}

impl Contents for JsonFiles {
    fn columns(&self) -> Vec<Column> {
        self.columns.iter().map(|(column, _)| column.clone()).collect()
    }

    fn pieces(self: Arc<Self>, file: usize, wanted: Vec<usize>) -> BoxStream<'static, Result<Piece>> {
        let schema = Column::schema(&wanted.iter().map(|place| self.columns[*place].0.clone()).collect::<Vec<_>>());
        let mut outputs = vec![None; self.columns.len()];
        wanted.iter().zip(0..).for_each(|(place, at)| outputs[*place] = Some(at));
        let outputs = Arc::<[Option<usize>]>::from(outputs);
        let pieces = async move {
            let chunks = Chunks::open(&self.job, &self.job.files[file]).await?;
            let is_array = chunks.head().content.trim_ascii_start().starts_with(b"[");
            let chunks = stream::try_unfold(chunks, |mut chunks| async move {
                Ok(chunks.next(boundary).await?.map(|chunk| (chunk, chunks)))
            });
            Ok::<_, Error>(chunks.map(move |chunk: Result<Chunk<Vec<u8>>>| {
                let (chunk, files, schema, outputs) = (chunk?, self.clone(), schema.clone(), outputs.clone());
                let content = chunk.content.trim_ascii_end();
                if is_array && chunk.is_last && !content.ends_with(b"]") {
                    return Err(Error::invalid(format!(
                        "{}: the file ends before its array does",
                        chunk.place(content.len())
                    )));
                }
                Ok(chunk.into_piece(move |text, at| files.decode(text, at, &schema, &outputs)))
            }))
        };
        stream::once(pieces).try_flatten().boxed()
    }
}

impl JsonFiles {
    /// `outputs` has, for each of all the columns, its position in `schema`.
    fn decode(
        &self,
        chunk: &Chunk<String>,
        at: &mut usize,
        schema: &SchemaRef,
        outputs: &[Option<usize>],
    ) -> Result<RecordBatch> {
        let (mut starts, mut last_seen) = (Vec::new(), vec![usize::MAX; self.columns.len()]);
        let most_rows = rows_per_batch(schema.fields().len());
        let mut cells = vec![(0, vec![None; most_rows]); schema.fields().len()];
        outputs.iter().zip(0..).for_each(|(output, place)| output.iter().for_each(|at| cells[*at].0 = place));
        while starts.len() < most_rows
            && let Some((start, members)) = next_object(chunk, at)?
        {
            for (position, (key, raw)) in members.into_iter().enumerate() {
                match self.keys.find(&key, position) {
                    Some(place) if std::mem::replace(&mut last_seen[place], start) == start => {
                        return Err(repeated(&key).context(chunk.place(start)));
                    }
                    Some(place) => outputs[place].iter().for_each(|at| cells[*at].1[starts.len()] = Some(raw)),
                    None if self.job.options.names_are_all => {}
                    None => {
                        let error = Error::invalid(format!("there is no column for the key {}", excerpt(&key)));
                        return Err(self.job.doubt(error.context(chunk.place(start))));
                    }
                }
            }
            starts.push(start);
        }
        let arrays = cells.iter().map(|(place, raws)| {
            let (column, node) = &self.columns[*place];
            let array =
                node.array(&self.job, &column.name, &raws[..starts.len()]).and_then(|array| filled(array, column));
            array.map_err(|(row, error)| in_column(error, chunk.place(starts[row]), &column.name))
        });
        batch(schema, arrays.collect::<Result<_>>()?, starts.len())
    }
}
