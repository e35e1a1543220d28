//! When each row of a data file was inserted, and which were deleted when.

use std::collections::BTreeMap;
use std::ops::RangeBounds;
use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use roaring::RoaringBitmap;

use super::{SNAPSHOT_ID, puffin};
use crate::catalog::{DataFile, DeleteFile};
use crate::parquet_file::{ParquetFile, bitmap};
use crate::storage::DataFiles;
use crate::{Error, Result};

/// Up to this size a delete file comes in one request; of a larger one, only the columns that matter.
const MAX_WHOLE_BYTES: u64 = 8 << 20;

/// Positions in a file, by the snapshot in which something happened to them.
#[derive(Default)]
pub(crate) struct Timeline(pub BTreeMap<i64, RoaringBitmap>);

impl Timeline {
    pub fn add(&mut self, version: i64, positions: &RoaringBitmap) {
        *self.0.entry(version).or_default() |= positions;
    }

    pub fn during(&self, versions: impl RangeBounds<i64>) -> RoaringBitmap {
        self.0
            .iter()
            .filter(|(version, _)| versions.contains(version))
            .fold(RoaringBitmap::new(), |all, (_, some)| all | some)
    }

    /// The first snapshot that has a position.
    pub fn version_of(&self, position: u32) -> Option<i64> {
        self.0.iter().find(|(_, positions)| positions.contains(position)).map(|(version, _)| *version)
    }

    /// When each row was inserted. A merged or flushed file says so row by row.
    pub async fn of_inserts(parquet: &Arc<ParquetFile>, data: &DataFile) -> Result<Self> {
        let mut inserts = Self::default();
        if let Some(root) = parquet.root_with_id(SNAPSHOT_ID).filter(|_| data.mapping_id.is_none()) {
            let visit = |positions: &[u32], arrays: &[ArrayRef]| {
                let mut start = positions.first().copied().unwrap_or_default();
                for run in integers(&arrays[0])?.chunk_by(i64::eq) {
                    inserts.0.entry(run[0]).or_default().insert_range(start..start + run.len() as u32);
                    start += run.len() as u32;
                }
                Ok(())
            };
            parquet.each_batch(&[root], visit).await?;
        } else if !data.row_counts.is_empty() {
            let mut start = 0;
            for (version, rows) in &data.row_counts {
                let end = (*rows).min(data.rows) as u32;
                inserts.add(*version, &bitmap(std::mem::replace(&mut start, end)..end));
            }
        } else if data.newest.is_some_and(|newest| newest > data.lifetime.begin) {
            return Err(Error::damaged("it holds rows of several snapshots, but does not say which is from which"));
        } else {
            inserts.add(data.lifetime.begin, &parquet.all_rows());
        }
        Ok(inserts)
    }

    /// Reads the deletes of a file from wherever they are kept.
    pub async fn of_deletes(files: &DataFiles, data: &DataFile) -> Result<Self> {
        let mut deletes = Self::default();
        for (version, position) in &data.inlined_deletes {
            deletes.0.entry(*version).or_default().insert(position_in(data, (*position).try_into().unwrap_or(-1))?);
        }
        let reads = data.delete_files.iter().map(|file| read_delete_file(files, file, data));
        for timeline in futures::future::try_join_all(reads).await? {
            timeline.0.iter().for_each(|(version, positions)| deletes.add(*version, positions));
        }
        Ok(deletes)
    }
}

fn position_in(data: &DataFile, position: i64) -> Result<u32> {
    let position = u32::try_from(position).ok().filter(|position| u64::from(*position) < data.rows);
    position.ok_or_else(|| Error::damaged(format!("a delete names a row that {} does not have", data.file.path)))
}

pub(crate) fn integers(array: &ArrayRef) -> Result<&[i64]> {
    let values = array.as_primitive_opt::<Int64Type>().filter(|_| array.null_count() == 0);
    values
        .map(|values| &values.values()[..])
        .ok_or_else(|| Error::damaged("its positions or snapshots are not whole numbers"))
}

async fn read_delete_file(files: &DataFiles, file: &DeleteFile, data: &DataFile) -> Result<Timeline> {
    let (timeline, name) = if file.is_puffin {
        let (found, bytes) = files.find(&file.file, 0..file.file.size).await?;
        let timeline = puffin::read(&bytes, file.lifetime.begin).map_err(|error| found.blame(error))?;
        timeline.during(..).max().map(|last| position_in(data, last.into())).transpose()?;
        (timeline, found.name)
    } else {
        let parquet = Arc::new(ParquetFile::open(files, &file.file, file.file.size <= MAX_WHOLE_BYTES).await?);
        (read_positions(&parquet, file, data).await?, parquet.found.name.clone())
    };
    // Counts are taken from the catalog, so a file that disagrees with it would give two answers.
    let held = timeline.during(..).len();
    if held != file.rows {
        let error = Error::damaged(format!("{name} deletes {held} rows, but the catalog says {}", file.rows));
        return Err(error.hint("Restore the file, or upload it again."));
    }
    Ok(timeline)
}

/// The columns are `file_path`, `pos` and, where deletes of several snapshots share the file, a snapshot.
async fn read_positions(parquet: &Arc<ParquetFile>, file: &DeleteFile, data: &DataFile) -> Result<Timeline> {
    if parquet.fields.len() < 2 || u64::from(parquet.rows()) > data.rows.saturating_mul(2) {
        return Err(parquet.found.blame(Error::damaged("it is not a delete file for its data file")));
    }
    let by_name = || parquet.fields.iter().position(|field| field.name() == "_ducklake_internal_snapshot_id");
    let versions = parquet.root_with_id(SNAPSHOT_ID).or_else(by_name).filter(|root| *root > 1);
    let roots: Vec<usize> = [1].into_iter().chain(versions).collect();
    let mut timeline = Timeline::default();
    let visit = |_: &[u32], arrays: &[ArrayRef]| {
        let versions = arrays.get(1).map(integers).transpose()?;
        for (row, position) in integers(&arrays[0])?.iter().enumerate() {
            let version = versions.map_or(file.lifetime.begin, |versions| versions[row]);
            timeline.0.entry(version).or_default().insert(position_in(data, *position)?);
        }
        Ok(())
    };
    parquet.each_batch(&roots, visit).await?;
    Ok(timeline)
}
