//! The rules that hold among the catalog's own rows.

use crate::catalog::{Catalog, each};
use crate::{Result, Snapshot};

/// Each a query for those that break a rule, and what is wrong with each of them, `$`.
const RULES: [(&str, &str); 10] = [
    (
        "SELECT snapshot_id FROM ducklake_snapshot EXCEPT SELECT snapshot_id FROM ducklake_snapshot_changes",
        "snapshot $ has no list of changes",
    ),
    (
        "SELECT snapshot_id FROM (SELECT snapshot_id, schema_version - lag(schema_version) OVER w AS a, \
         next_catalog_id - lag(next_catalog_id) OVER w AS b, next_file_id - lag(next_file_id) OVER w AS c \
         FROM ducklake_snapshot WINDOW w AS (ORDER BY snapshot_id)) steps WHERE a < 0 OR b < 0 OR c < 0",
        "a counter goes backwards at snapshot $",
    ),
    (
        "SELECT id FROM (SELECT data_file_id AS id FROM ducklake_data_file UNION SELECT delete_file_id FROM ducklake_delete_file) ids \
         WHERE id >= (SELECT max(next_file_id) FROM ducklake_snapshot)",
        "the next commit would use the file id $ again",
    ),
    (
        "SELECT id FROM (SELECT schema_id AS id FROM ducklake_schema UNION SELECT table_id FROM ducklake_table \
         UNION SELECT view_id FROM ducklake_view) ids WHERE id >= (SELECT max(next_catalog_id) FROM ducklake_snapshot)",
        "the next commit would use the id $ again",
    ),
    (
        "SELECT min(name) FROM (SELECT schema_id, table_name AS name FROM ducklake_table WHERE end_snapshot IS NULL UNION ALL \
         SELECT schema_id, view_name FROM ducklake_view WHERE end_snapshot IS NULL) names GROUP BY schema_id, lower(name) HAVING count(*) > 1",
        "two tables or views in one schema are named $",
    ),
    (
        "SELECT table_id FROM ducklake_table WHERE end_snapshot IS NULL GROUP BY table_id HAVING count(*) > 1",
        "table $ has two current definitions",
    ),
    (
        "SELECT table_name FROM ducklake_table WHERE end_snapshot IS NULL \
         AND schema_id NOT IN (SELECT schema_id FROM ducklake_schema WHERE end_snapshot IS NULL)",
        "the table $ is in no schema",
    ),
    (
        "SELECT path FROM ducklake_data_file WHERE table_id NOT IN (SELECT table_id FROM ducklake_table)",
        "the data file $ is of no table",
    ),
    (
        "SELECT DISTINCT a.data_file_id FROM ducklake_delete_file a JOIN ducklake_delete_file b ON a.data_file_id = b.data_file_id \
         AND a.delete_file_id <> b.delete_file_id AND a.begin_snapshot <= b.begin_snapshot \
         AND (a.end_snapshot IS NULL OR a.end_snapshot > b.begin_snapshot) AND (b.end_snapshot IS NULL OR b.end_snapshot > b.begin_snapshot)",
        "data file $ has two delete files at once, so DuckDB would read it twice",
    ),
    (
        "SELECT path FROM ducklake_files_scheduled_for_deletion WHERE data_file_id IN (SELECT data_file_id FROM ducklake_data_file) \
         AND EXISTS (SELECT 1 FROM ducklake_data_file own WHERE own.data_file_id = ducklake_files_scheduled_for_deletion.data_file_id \
         AND substr(ducklake_files_scheduled_for_deletion.path, -length(own.path)) = own.path)",
        "$ is scheduled for deletion, though a snapshot needs it",
    ),
];

const VERSIONED: [&str; 6] = ["schema", "table", "view", "column", "data_file", "delete_file"];

pub(super) async fn check(catalog: &Catalog, latest: &Snapshot) -> Result<Vec<String>> {
    catalog.snapshots(0, u64::MAX).await?;
    let lifetimes = VERSIONED.map(|table| {
        let sql = format!(
            "SELECT DISTINCT begin_snapshot FROM ducklake_{table} \
             WHERE begin_snapshot > {0} OR end_snapshot > {0} OR end_snapshot < begin_snapshot",
            latest.version
        );
        (sql, format!("a row of ducklake_{table} from snapshot $ begins or ends in a snapshot that it cannot"))
    });
    let mut problems = Vec::new();
    for (sql, problem) in
        RULES.into_iter().chain(lifetimes.iter().map(|(sql, problem)| (sql.as_str(), problem.as_str())))
    {
        let breakers = catalog.query(&format!("{sql} LIMIT 20")).await?;
        problems.extend(each::<_, Vec<_>>(breakers, |row| {
            Ok(problem.replace('$', &row.optional_text().unwrap_or_default()))
        })?);
    }
    Ok(problems)
}
