//! Works out a catalog's outline, with the code that a reader would otherwise run over all of its rows.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::sync::Arc;

use lakeglass_protocol::history::Activity;

use crate::catalog::outline::{self, COLUMN_LIMIT, GROUP_BITS};
use crate::catalog::sqlite::Sqlite;
use crate::catalog::{Catalog, Cell, DataFile, Writable, cells};
use crate::prune::{Bounds, Condition, History, Test};
use crate::scan::live_rows;
use crate::{At, Column, Result, Snapshot, Table, Value, history};

const FEWEST_FILES_IN_A_GROUP: usize = 256;

type Rows = Vec<Vec<Cell>>;

#[derive(Default)]
pub(super) struct Outline {
    /// For each of [`outline::TABLES`].
    pub rows: [Rows; 5],
    /// Each file's table, id and group.
    pub places: Rows,
}

pub(super) async fn outline(source: Arc<Sqlite>, tables: &BTreeMap<String, Vec<Column>>) -> Result<Outline> {
    // Or each column of each table would cost a pass over all statistics.
    for table in outline::GROUPED.into_iter().filter(|table| tables.contains_key(*table)) {
        let key = if table.contains("column_stat") { "table_id, column_id" } else { "table_id" };
        source.execute(&format!("CREATE INDEX lakeglass_{table} ON {table} ({key})")).await?;
    }
    let catalog = Catalog::open(source).await?;
    let (snapshots, latest) = (catalog.snapshots(0, u64::MAX).await?, catalog.snapshot(At::Latest).await?);
    let mut outline = Outline::default();
    let [runs, listed, groups, zones, activity] = &mut outline.rows;
    for run in snapshots.chunk_by(|one, next| one.version.checked_add(1) == Some(next.version)) {
        runs.push(cells![run[0].position, run[0].version, run.len()]);
    }
    *activity = activity_rows(history::activity(&catalog, &snapshots, &async || ()).await);

    let ids = FileIds::new(&snapshots);
    for table in catalog.tables_ever().flatten() {
        let table = Table { version: latest.version, next_file_id: latest.next_file_id, ..table };
        // A table that cannot be read has no outline, and says why when it is opened.
        let Ok(files) = catalog.files_ever(&table).await else { continue };
        let Ok(inlined) = catalog.inlined_rows(&table, &[], &|_, _| "1 = 1".into()).await else { continue };
        let settled = inlined.iter().flat_map(|row| row.lifetime.end.into_iter().chain([row.lifetime.begin])).max();
        let live = inlined.iter().filter(|row| row.lifetime.holds(table.version)).count();
        listed.push(cells![table.id, settled.unwrap_or(i64::MIN), live]);

        let present = catalog.files(&table).await?;
        let size = (2 * files.len().isqrt()).max(FEWEST_FILES_IN_A_GROUP);
        let numbered = (groups.len() as i64 + 1..).zip(files.chunks(size));
        for (number, files) in numbered.clone() {
            outline.places.extend(files.iter().map(|file| cells![table.id, file.id, number]));
            let (first, last) = (files[0].order(), files[files.len() - 1].order());
            let present = &present[present.partition_point(|file| file.order() < first)..];
            let present = &present[..present.partition_point(|file| file.order() <= last)];
            let bytes = present.iter().fold(0, |bytes, file| file.file.size.saturating_add(bytes));
            let rows = present.iter().try_fold(0u64, |rows, file| {
                rows.checked_add(live_rows(&table, file).filter(|_| file.rows <= u32::MAX.into())?)
            });
            let settled = files.iter().map(|file| ids.settled(file)).max();
            groups.push(cells![
                table.id,
                number,
                first.0,
                first.1,
                last.0,
                last.1,
                settled,
                present.len(),
                bytes,
                rows
            ]);
        }
        for id in catalog.column_ids(&table).into_iter().filter(|id| (0..COLUMN_LIMIT).contains(id)) {
            let Some(ty) = catalog.past_types(&table, id).pop() else { continue };
            let column = Column { id, ..Column::new("", ty) };
            let history = History::load(&catalog, &table, &column, None).await?;
            for (number, files) in numbered.clone() {
                zones.push([cells![id << GROUP_BITS | number], zone(&history, &column, files)].concat());
            }
        }
    }
    zones.sort_by_key(|row| if let Cell::Integer(key) = row[0] { key } else { 0 });
    Ok(outline)
}

/// Each snapshot, with the lowest `next_file_id` from there on.
struct FileIds(Vec<(i64, i64)>);

impl FileIds {
    fn new(snapshots: &[Snapshot]) -> Self {
        let mut lowest = i64::MAX;
        let from_the_end = snapshots.iter().rev().map(|snapshot| {
            lowest = lowest.min(snapshot.next_file_id);
            (snapshot.version, lowest)
        });
        let mut ids: Vec<_> = from_the_end.collect();
        ids.reverse();
        Self(ids)
    }

    /// The snapshot from which every file with this id or a lower one is known to have been written.
    fn written(&self, id: i64) -> i64 {
        self.0.get(self.0.partition_point(|(_, next)| *next <= id)).map_or(i64::MAX, |(version, _)| *version)
    }

    /// The last snapshot that made any difference to a file or its deletes.
    fn settled(&self, file: &DataFile) -> i64 {
        let deletes = file.delete_files.iter().map(|deletes| (deletes.id, deletes.lifetime, deletes.newest));
        let moments = deletes.chain([(file.id, file.lifetime, file.newest)]).flat_map(|(id, lifetime, newest)| {
            [Some(lifetime.begin), lifetime.end, Some(newest.unwrap_or_else(|| self.written(id)))]
        });
        moments.flatten().chain(file.inlined_deletes.iter().map(|(version, _)| *version)).max().unwrap_or(i64::MAX)
    }
}

/// Bounds that hold for all of these files. Each is the text of one file's own, to be read as that file's would be.
fn zone(history: &History, column: &Column, files: &[DataFile]) -> Vec<Cell> {
    let condition = Condition { path: vec![column.clone()], test: Test::IsNull };
    let all: Vec<_> = files.iter().map(|file| (history.bounds(&condition, file), file.id)).collect();
    let valued = || all.iter().filter(|(bounds, _)| bounds.may_have_value);
    let furthest = |side: fn(&Bounds) -> &Option<Value>, direction: Ordering| {
        let mut furthest: Option<(&Value, i64)> = None;
        for (bounds, id) in valued() {
            let bound = side(bounds).as_ref().filter(|bound| !matches!(bound, Value::Float(x) if x.is_nan()))?;
            if furthest.map_or(Some(direction), |(other, _)| bound.compare(other))? == direction {
                furthest = Some((bound, *id));
            }
        }
        history.statistics.get(&furthest?.1)
    };
    cells![
        column.ty.catalog_name(),
        furthest(|bounds| &bounds.min, Ordering::Less).and_then(|known| known.min.as_ref()),
        furthest(|bounds| &bounds.max, Ordering::Greater).and_then(|known| known.max.as_ref()),
        all.iter().any(|(bounds, _)| bounds.may_be_null),
        valued().next().is_some(),
    ]
}

fn activity_rows(activity: Activity) -> Rows {
    let steps = |list: &Vec<i64>| {
        let before = std::iter::once(&0).chain(list);
        list.iter().zip(before).map(|(number, before)| format!("{},", number.wrapping_sub(*before))).collect::<String>()
    };
    let lists = |lists: &[Vec<i64>]| lists.iter().map(steps).collect::<Vec<_>>().join(";");
    let snapshots = cells![0i64, "", lists(&[activity.versions, activity.times])];
    let lanes = activity.lanes.into_iter();
    let lanes = lanes.map(|it| cells![it.key, it.name, lists(&[it.positions, it.added, it.removed, it.marks])]);
    std::iter::once(snapshots).chain(lanes).collect()
}
