//! Forgets snapshots, and with them whatever no other snapshot can see.

use crate::catalog::{Catalog, Writable, cells, each, quoted};
use crate::write::Writer;
use crate::write::record::Purge;
use crate::{Result, Snapshot};

/// Which snapshots to expire. The latest never is.
pub enum Expiring {
    /// By the lake's `expire_older_than`, and none if it has none.
    Default,
    Versions(Vec<i64>),
    /// Microseconds since 1970.
    Before(i64),
}

/// Holds for a row of a table named `own` that no snapshot can see.
const UNSEEN: &str = "(own.end_snapshot IS NOT NULL AND NOT EXISTS (SELECT 1 FROM ducklake_snapshot \
                      WHERE snapshot_id >= own.begin_snapshot AND snapshot_id < own.end_snapshot))";

impl Writer {
    pub async fn expire(&mut self, expiring: &Expiring, is_dry_run: bool) -> Result<Vec<Snapshot>> {
        let (now, default) = (self.platform.host.now(), self.time_ago("expire_older_than")?);
        let chosen = async |catalog: &Catalog| {
            let mut snapshots = catalog.snapshots(0, u64::MAX).await?;
            snapshots.pop();
            snapshots.retain(|snapshot| match expiring {
                Expiring::Default => default.is_some_and(|time| snapshot.time < time),
                Expiring::Versions(versions) => versions.contains(&snapshot.version),
                Expiring::Before(time) => snapshot.time < *time,
            });
            Ok::<_, crate::Error>(snapshots)
        };
        if is_dry_run {
            return chosen(self.catalog()).await;
        }
        self.directly(async |catalog, database| {
            let snapshots = chosen(catalog).await?;
            let versions: Vec<_> = snapshots.iter().map(|snapshot| cells![snapshot.version]).collect();
            for table in ["snapshot", "snapshot_changes"] {
                database
                    .execute_each(&format!("DELETE FROM ducklake_{table} WHERE snapshot_id = ?"), &versions)
                    .await?;
            }
            if !snapshots.is_empty() {
                forget_unseen(catalog, database, now).await?;
            }
            Ok(snapshots)
        })
        .await
    }
}

async fn forget_unseen(catalog: &Catalog, database: &dyn Writable, now: i64) -> Result<()> {
    let purge = Purge { database, data_path: catalog.data_path(), now };
    let ids = async |sql: String| each::<_, Vec<i64>>(database.query(&sql).await?, |row| row.integer());
    let unseen = |table: &str| UNSEEN.replace("own.", &format!("{table}."));
    let seen_tables = ids(format!("SELECT table_id FROM ducklake_table own WHERE NOT {UNSEEN}")).await?;
    let sql = format!(
        "SELECT DISTINCT table_id FROM ducklake_data_file own WHERE {UNSEEN} UNION SELECT table_id FROM ducklake_delete_file own WHERE {UNSEEN}"
    );
    let with_unseen_files = ids(sql).await?;
    for table in catalog.tables_ever() {
        let (id, folder) = table.map(|table| (table.id, table.folder))?;
        if !seen_tables.contains(&id) {
            purge.table(id, &folder).await?;
            continue;
        }
        if with_unseen_files.contains(&id) {
            let files =
                ids(format!("SELECT data_file_id FROM ducklake_data_file own WHERE table_id = {id} AND {UNSEEN}"))
                    .await?;
            purge.files(id, &folder, &files).await?;
            purge
                .rows_of("delete_file", &folder, &format!("table_id = {id} AND {}", unseen("ducklake_delete_file")))
                .await?;
        }
        for store in purge.stores(id).await?.iter().map(|store| quoted(store)) {
            database.execute(&format!("DELETE FROM {store} WHERE {}", unseen(&store))).await?;
        }
    }
    for table in ["view", "tag", "column_tag", "macro", "schema"] {
        purge.delete(&[table], &unseen(&format!("ducklake_{table}"))).await?;
    }
    purge.delete(&["macro_impl", "macro_parameters"], "macro_id NOT IN (SELECT macro_id FROM ducklake_macro)").await
}
