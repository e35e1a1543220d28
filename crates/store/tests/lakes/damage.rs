//! Damaged and hostile lakes get an error that names the cause: no panic, no hang, no wrong rows.

use std::path::{Path, PathBuf};

use lakeglass_core::scan::Request;
use lakeglass_core::{At, Result};
use lakeglass_store::Options;
use tempfile::TempDir;

use crate::fixtures::{Row, scan, scanned};
use crate::{file_url, lakes, open};

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let mut files: Vec<_> = paths.flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path] }).collect();
    files.sort();
    files
}

fn copy_of(name: &str) -> TempDir {
    let (from, to) = (lakes().join(name), tempfile::tempdir().unwrap());
    for file in files_in(&from) {
        let copy = to.path().join(file.strip_prefix(&from).unwrap());
        std::fs::create_dir_all(copy.parent().unwrap()).unwrap();
        std::fs::copy(file, copy).unwrap();
    }
    to
}

fn edited(name: &str, sql: &str) -> TempDir {
    let folder = copy_of(name);
    rusqlite::Connection::open(folder.path().join("catalog.sqlite")).unwrap().execute_batch(sql).unwrap();
    folder
}

/// The rows of every table.
async fn read(folder: &Path) -> Result<Vec<Row>> {
    let (lake, _) = open(&file_url(folder), Options::default()).await?;
    let (catalog, mut rows) = (lake.catalog(), Vec::new());
    let snapshot = catalog.snapshot(At::Latest).await?;
    catalog.snapshots(0, u64::MAX).await?.iter().for_each(|snapshot| drop(catalog.describe(snapshot)));
    for entry in
        catalog.schemas(snapshot.version).iter().flat_map(|schema| &schema.entries).filter(|entry| entry.view.is_none())
    {
        rows.extend(scanned(&scan(&lake, Request::all(catalog.table(entry, &snapshot)?)).await?).await?);
    }
    Ok(rows)
}

#[tokio::test]
async fn hostile_catalogs_are_refused_by_name() {
    let endless = "ALTER TABLE ducklake_data_file RENAME TO old; CREATE VIEW ducklake_data_file AS \
                   WITH RECURSIVE r(i) AS (SELECT 1 UNION ALL SELECT i FROM r) SELECT old.* FROM r, old";
    let deep = "WITH RECURSIVE r(i) AS (SELECT 1000 UNION ALL SELECT i + 1 FROM r WHERE i < 9000) \
                INSERT INTO ducklake_column (column_id, begin_snapshot, table_id, column_order, column_name, column_type, parent_column) \
                SELECT i, 0, 1, i, 'c', 'struct', nullif(i - 1, 999) FROM r";
    for (sql, cause) in [
        ("DROP TABLE ducklake_metadata", "not a DuckLake catalog"),
        ("UPDATE ducklake_metadata SET value = '7.0' WHERE key = 'version'", "version 7.0 is unknown"),
        ("UPDATE ducklake_data_file SET encryption_key = 'a2V5'", "encrypted"),
        ("DELETE FROM ducklake_snapshot", "no snapshot"),
        ("DROP TABLE ducklake_delete_file", "ducklake_delete_file is missing"),
        (endless, "not a plain table"),
        (deep, "nest more than 64"),
        ("UPDATE ducklake_column SET parent_column = column_id WHERE column_id = 2", "nested in itself"),
        ("UPDATE ducklake_column SET column_id = 1", "defined twice"),
        ("UPDATE ducklake_column SET column_type = 'quaternion' WHERE column_id = 2", "the type 'quaternion'"),
        ("UPDATE ducklake_data_file SET path = '../../x.parquet'", "climbs out"),
        ("UPDATE ducklake_table SET path = 'a/../../'", "climbs out"),
        ("UPDATE ducklake_data_file SET file_format = 'orc'", "format 'orc'"),
        ("UPDATE ducklake_data_file SET record_count = 1 << 62", "4 billion rows"),
        ("UPDATE ducklake_data_file SET record_count = record_count + 1", "but the catalog says"),
        ("UPDATE ducklake_data_file SET file_size_bytes = 1 << 62", "shorter than"),
        ("UPDATE ducklake_data_file SET footer_size = 1 << 62", "its footer has another size"),
        ("UPDATE ducklake_data_file SET file_size_bytes = -1", "negative"),
        ("UPDATE ducklake_data_file SET path = '/dev/zero', path_is_relative = 0", "not a file"),
        ("UPDATE ducklake_delete_file SET delete_count = delete_count - 1", "but the catalog says"),
    ] {
        let error = read(edited("pruning", sql).path()).await.map(|rows| rows.len()).expect_err(sql);
        assert!(error.message.contains(cause), "{sql}: {error}");
    }
}

#[tokio::test]
async fn what_is_only_unusual_is_read() {
    let expected = read(&lakes().join("inlining")).await.unwrap();
    let renamed = |table: String| {
        ["row_id", "begin_snapshot", "end_snapshot"]
            .map(|name| format!("ALTER TABLE {table} RENAME {name} TO _ducklake_{name};"))
            .concat()
    };
    let copy = copy_of("inlining");
    let catalog = rusqlite::Connection::open(copy.path().join("catalog.sqlite")).unwrap();
    let mut listed = catalog.prepare("SELECT table_name FROM ducklake_inlined_data_tables").unwrap();
    let renames: String =
        listed.query_map([], |row| row.get(0)).unwrap().map(|table| renamed(table.unwrap())).collect();
    let format_1_1 = format!(
        "{renames} UPDATE ducklake_metadata SET value = '1.1' WHERE key = 'version'; \
         ALTER TABLE ducklake_data_file ADD row_group_count; ALTER TABLE ducklake_schema ADD parent_schema_id"
    );
    for sql in [
        &format_1_1,
        "UPDATE ducklake_data_file SET footer_size = NULL",
        "DROP TABLE ducklake_file_column_stats",
        "UPDATE ducklake_metadata SET value = '/home/writer/lake/data/' WHERE key = 'data_path'",
        "PRAGMA journal_mode = WAL",
    ] {
        assert_eq!(read(edited("inlining", sql).path()).await.unwrap(), expected, "{sql}");
    }
}

#[tokio::test]
async fn commits_in_a_write_ahead_log_are_never_passed_over() {
    let folder = copy_of("trips");
    let path = folder.path().join("catalog.sqlite");
    let writer = rusqlite::Connection::open(&path).unwrap();
    writer
        .execute_batch("PRAGMA journal_mode = WAL; UPDATE ducklake_table SET table_name = 'only_in_the_log'")
        .unwrap();
    assert!(read(folder.path()).await.unwrap_err().message.contains("-wal file"));
    let copy = lakeglass_core::catalog::sqlite_file::read_file(&path).unwrap();
    assert!(copy.windows(15).any(|text| text == b"only_in_the_log"));
}

#[tokio::test]
async fn files_with_random_damage_give_rows_or_an_error() {
    let mut rng = fastrand::Rng::with_seed(1);
    let rounds: usize = std::env::var("LAKEGLASS_DAMAGE_ROUNDS").map_or(60, |rounds| rounds.parse().unwrap());
    let mut errors = 0;
    for name in ["nested_in_files", "nested_inlined", "types_in_files", "deletion_vectors", "variants", "added_files"] {
        let folder = copy_of(name);
        let files = files_in(folder.path());
        for round in 0..rounds {
            let path =
                if round % 3 == 0 { folder.path().join("catalog.sqlite") } else { rng.choice(&files).unwrap().clone() };
            let intact = std::fs::read(&path).unwrap();
            let mut damaged = intact.clone();
            let used: Vec<_> = (0..intact.len()).filter(|at| intact[*at] != 0).collect();
            for _ in 0..rng.usize(1..6) {
                damaged[*rng.choice(&used).unwrap()] = rng.u8(..);
            }
            std::fs::write(&path, damaged).unwrap();
            errors += usize::from(read(folder.path()).await.is_err());
            std::fs::write(&path, intact).unwrap();
        }
    }
    assert!(errors > rounds, "only {errors} kinds of damage were noticed");
}
