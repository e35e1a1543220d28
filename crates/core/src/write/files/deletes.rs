//! Delete files: positions in a data file, and where they are of several snapshots, the snapshot of each.

use std::sync::Arc;

use arrow_array::{ArrayRef, Int64Array};

use super::{Arrangement, Sink, Staging};
use crate::catalog::Table;
use crate::scan::{SNAPSHOT_ID, Timeline};
use crate::value::{batch, repeat_value};
use crate::write::options::Options;
use crate::write::record::{Edit, NewDeletes, TableEdit};
use crate::{Column, Error, Result, Type, Value};

const COLUMNS: [(&str, i64, Type); 3] = [
    ("file_path", 2_147_483_646, Type::Varchar),
    ("pos", 2_147_483_645, Type::BIGINT),
    ("_ducklake_internal_snapshot_id", SNAPSHOT_ID, Type::BIGINT),
];

/// `making` is the version of the snapshot in the making. A file of its deletes alone need not name it.
pub(crate) async fn write_deletes(
    staging: &Arc<Staging>,
    table: &Arc<Table>,
    data_file_path: String,
    timeline: Timeline,
    making: i64,
) -> Result<NewDeletes> {
    let width = if timeline.0.keys().eq([&making]) { 2 } else { 3 };
    let columns: Vec<_> =
        COLUMNS.into_iter().take(width).map(|(name, id, ty)| Column { id, ..Column::new(name, ty) }).collect();
    let schema = Column::schema(&columns);
    let mut sink = Sink::new(staging.clone(), table.clone(), columns, Options::of(|_| None), Arrangement::default());
    sink.is_deletes = true;

    let dated =
        timeline.0.iter().flat_map(|(version, positions)| positions.iter().map(|position| (position, *version)));
    let mut rows: Vec<(u32, i64)> = dated.collect();
    rows.sort();
    rows.dedup_by_key(|row| row.0);
    let path = Value::Text(data_file_path.trim_end_matches(super::STAGED).to_owned());
    for rows in rows.chunks(1 << 16) {
        let mut arrays: Vec<ArrayRef> = vec![
            repeat_value(&path, &Type::Varchar, rows.len())?,
            Arc::new(Int64Array::from_iter_values(rows.iter().map(|row| row.0.into()))),
        ];
        arrays.extend((width == 3).then(|| Arc::new(Int64Array::from_iter_values(rows.iter().map(|row| row.1))) as _));
        sink.push(&batch(&schema, arrays, rows.len())?).await?;
    }
    let file = sink.finish().await?.pop().ok_or_else(|| Error::damaged("a delete file came out empty"))?;
    Ok(NewDeletes { file, data_file_path, timeline })
}

/// Writes again the delete files that name the snapshot in the making, now that it has turned out to be a later one.
pub(crate) async fn redate_deletes(
    staging: &Arc<Staging>,
    edits: &mut [Edit],
    assumed: i64,
    actual: i64,
) -> Result<()> {
    for edit in edits {
        let Edit::Table(table, TableEdit::AddDeletes(files)) = edit else { continue };
        for (_, deletes) in files.iter_mut().filter(|(_, deletes)| deletes.file.versions.is_some()) {
            let mut timeline = std::mem::take(&mut deletes.timeline);
            let latest = timeline.0.remove(&assumed).unwrap_or_default();
            timeline.add(actual, &latest);
            staging.withdraw(table, &deletes.file.path).await?;
            *deletes = write_deletes(staging, table, deletes.data_file_path.clone(), timeline, actual).await?;
        }
    }
    staging.sync().await
}
