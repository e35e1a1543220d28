//! The commands that commit. `tests/interop` holds what they write against DuckDB.

use std::path::Path;

use crate::{command, outcome};

pub fn run_in(folder: &Path, arguments: &[&str]) -> Result<String, String> {
    outcome(command(arguments).current_dir(folder))
}

pub const LAKE: &str = "lake/catalog.sqlite";

/// A new lake after some statements.
pub fn lake(statements: &str) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    run_in(folder.path(), &["init", LAKE, "--data-path", "data"]).unwrap();
    sql(&folder, statements).unwrap();
    folder
}

pub fn sql(folder: &tempfile::TempDir, statements: &str) -> Result<String, String> {
    run_in(folder.path(), &["sql", LAKE, statements, "--format", "csv"])
}

#[test]
fn init_makes_a_lake_once_and_only_init_and_attach_make_one() {
    let folder = tempfile::tempdir().unwrap();
    let error = run_in(folder.path(), &["sql", LAKE, "CREATE TABLE t(i INT)"]).unwrap_err();
    assert!(error.contains("does not exist") && !folder.path().join("lake").exists(), "{error}");
    let created = run_in(folder.path(), &["init", LAKE, "--author", "Ada"]).unwrap();
    assert!(created.contains("/lake/catalog.sqlite.files/', OVERRIDE_DATA_PATH true);"), "{created}");
    assert!(run_in(folder.path(), &["init", LAKE]).unwrap_err().contains("exists already"));
    assert_eq!(
        sql(&folder, "SELECT snapshot_id, author FROM lake.snapshots()").unwrap(),
        "snapshot_id,author\n0,Ada\n"
    );
}

#[test]
fn a_script_that_fails_or_stops_short_commits_none_of_its_transaction() {
    let folder = lake("CREATE TABLE t(i INT NOT NULL)");
    for (script, cause) in [
        ("BEGIN; INSERT INTO t FROM range(50); INSERT INTO t VALUES (NULL); COMMIT", "NOT NULL constraint failed: t.i"),
        ("BEGIN; INSERT INTO t FROM range(50)", "in the middle of a transaction"),
        ("INSERT INTO t FROM range(50); SELEC 1", "Syntax error"),
    ] {
        let error = sql(&folder, script).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
    assert_eq!(sql(&folder, "SELECT count(*) AS n, (FROM lake.current_snapshot()) AS v FROM t").unwrap(), "n,v\n0,1\n");
    assert_eq!(std::fs::read_dir(folder.path().join("lake/data/main/t")).unwrap().count(), 0);
}

#[test]
fn a_stored_view_cannot_call_what_changes_the_lake() {
    let folder = lake("CREATE TABLE t AS SELECT 1 AS i; CREATE VIEW v AS FROM t");
    let view = "UPDATE ducklake_view SET sql = 'FROM ducklake_expire_snapshots(''lake'', older_than => now())'";
    rusqlite::Connection::open(folder.path().join(LAKE)).unwrap().execute_batch(view).unwrap();
    assert!(sql(&folder, "FROM v").unwrap_err().contains("changes the lake"));
    assert_eq!(sql(&folder, "SELECT count(*) AS n FROM lake.snapshots()").unwrap(), "n\n3\n");
}

#[test]
fn check_names_each_kind_of_damage() {
    let statements = "CREATE TABLE t AS SELECT range AS i, nullif(range, 3) AS j, 'nan'::DOUBLE AS x, range % 2 AS k FROM range(40); \
                      DELETE FROM t WHERE i < 12; ALTER TABLE t SET PARTITIONED BY (k); INSERT INTO t FROM t";
    let original = lake(statements);
    assert_eq!(run_in(original.path(), &["check", LAKE, "--format", "csv"]).unwrap(), "subject,problem\n");
    let problems = |catalog: &str| {
        let output = command(&["check", catalog, "--format", "csv"]).current_dir(original.path()).output().unwrap();
        assert_eq!(output.status.code(), Some(1));
        String::from_utf8(output.stdout).unwrap()
    };
    for (damage, problem) in [
        (
            "UPDATE ducklake_file_column_stats SET max_value = '30' WHERE column_id = 1",
            "values of i outside its statistics",
        ),
        ("UPDATE ducklake_file_column_stats SET null_count = 0", "has 1 NULLs in j"),
        ("UPDATE ducklake_file_column_stats SET contains_nan = 0", "has NaN in x"),
        (
            "UPDATE ducklake_table_column_stats SET min_value = '20' WHERE column_id = 1",
            "i has values outside the table's",
        ),
        ("UPDATE ducklake_file_partition_value SET partition_value = '1'", "outside its partition"),
        ("UPDATE ducklake_data_file SET record_count = 41 WHERE record_count = 40", "has 40 rows"),
        ("UPDATE ducklake_data_file SET row_id_start = 12", "two rows have the row id"),
        ("UPDATE ducklake_table_stats SET next_row_id = 50", "row id 67 again"),
        ("UPDATE ducklake_delete_file SET delete_count = 11", "deletes 12 rows"),
        ("UPDATE ducklake_snapshot SET next_file_id = 1", "file id 1 again"),
        ("DELETE FROM ducklake_snapshot_changes WHERE snapshot_id = 2", "snapshot 2 has no list"),
        ("UPDATE ducklake_column SET begin_snapshot = 9 WHERE column_id = 2", "ducklake_column from snapshot 9"),
        ("UPDATE ducklake_schema SET end_snapshot = 4", "in no schema"),
        (
            "INSERT INTO ducklake_files_scheduled_for_deletion SELECT data_file_id, 'main/t/' || path, 1, '' FROM ducklake_data_file",
            "scheduled",
        ),
        (
            "CREATE TEMP TABLE d AS SELECT * FROM ducklake_delete_file; UPDATE d SET delete_file_id = -1; \
          INSERT INTO ducklake_delete_file SELECT * FROM d",
            "two delete files",
        ),
    ] {
        let copy = original.path().join("lake/copy.sqlite");
        std::fs::copy(original.path().join(LAKE), &copy).unwrap();
        rusqlite::Connection::open(&copy).unwrap().execute_batch(damage).unwrap();
        let found = problems("lake/copy.sqlite");
        assert!(found.contains(problem), "{damage}: {found}");
    }
    let [short, missing] = ["k=0", "k=1"].map(|partition| {
        std::fs::read_dir(original.path().join("lake/data/main/t").join(partition))
            .unwrap()
            .next()
            .unwrap()
            .unwrap()
            .path()
    });
    std::fs::File::options().write(true).open(&short).unwrap().set_len(100).unwrap();
    std::fs::remove_file(&missing).unwrap();
    let found = problems(LAKE);
    assert!(
        found.lines().count() == 3 && [short, missing].iter().all(|file| found.contains(file.to_str().unwrap())),
        "{found}"
    );
}

#[test]
fn each_shell_gets_completions_for_the_commands() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let script = outcome(&mut command(&["completions", shell])).unwrap();
        assert!(script.contains("restore") && script.contains("extra-info"), "{shell}");
    }
}

#[test]
fn clean_up_spares_the_files_of_another_lake_in_the_same_folder() {
    let folder = lake("CREATE TABLE t AS FROM range(30)");
    let at = |path: &str| folder.path().join(path);
    // A copy of the catalog beside it, which goes its own way, and a lake from elsewhere.
    std::fs::copy(at(LAKE), at("lake/copy.sqlite")).unwrap();
    run_in(folder.path(), &["init", "other/catalog.sqlite", "--data-path", "../lake/data"]).unwrap();
    let others = ["lake/copy.sqlite", "other/catalog.sqlite"];
    for other in others {
        run_in(folder.path(), &["sql", other, "CREATE TABLE u AS FROM range(30)"]).unwrap();
    }
    std::fs::write(at("lake/data/main/t/stray.parquet"), "").unwrap();
    let deleted = sql(&folder, "CALL ducklake_delete_orphaned_files('lake', cleanup_all => true)").unwrap();
    assert_eq!(deleted, "path\ndata/main/t/stray.parquet\n");
    assert!(others.iter().all(|other| run_in(folder.path(), &["check", other]).is_ok()));
}
