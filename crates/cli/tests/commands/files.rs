//! `import`, `COPY`, and files in queries. How each spelling is read is tested in `crates/import`.

use std::io::Write;
use std::process::Stdio;

use tempfile::TempDir;

use crate::command;
use crate::writing::{LAKE, lake, run_in, sql};

fn save(folder: &TempDir, name: &str, text: &str) {
    std::fs::write(folder.path().join(name), text).unwrap();
}

fn load(folder: &TempDir, name: &str) -> String {
    std::fs::read_to_string(folder.path().join(name)).unwrap()
}

fn import(folder: &TempDir, arguments: &[&str]) -> Result<String, String> {
    run_in(folder.path(), &[&["import", LAKE], arguments].concat())
}

#[test]
fn import_creates_or_appends_in_one_snapshot() {
    let folder = lake("CREATE TABLE old(id INT NOT NULL, zip VARCHAR, source VARCHAR DEFAULT upper('file'))");
    save(&folder, "a.csv", "id,zip\n1,01234\n");
    save(&folder, "b [1].csv", "ZIP;ID\r\n99999;2\r\n");
    let created = import(&folder, &["new", "a.csv", "b [1].csv", "--author", "Ada", "-m", "First"]).unwrap();
    assert_eq!(created, "Committed snapshot 2: created new with 2 rows\nid BIGINT, zip VARCHAR\n");
    assert_eq!(import(&folder, &["old", "*.csv"]).unwrap(), "Committed snapshot 3: added 2 rows to old\n");

    let mut piped = command(&["import", LAKE, "old", "-"]);
    let mut piped = piped
        .current_dir(folder.path())
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    piped.stdin.take().unwrap().write_all(br#"{"id": 3, "source": "pipe"}"#).unwrap();
    assert!(piped.wait().unwrap().success());
    assert_eq!(sql(&folder, "FROM old").unwrap(), "id,zip,source\n1,01234,FILE\n2,99999,FILE\n3,,pipe\n");
    let note = "SELECT author, commit_message FROM lake.snapshots() WHERE snapshot_id = 2";
    assert_eq!(sql(&folder, note).unwrap(), "author,commit_message\nAda,First\n");
}

#[test]
fn a_late_value_changes_the_type_of_a_new_table_and_keeps_all_rows_out_of_an_old_one() {
    let folder = lake("CREATE TABLE old(id INT, filler VARCHAR)");
    save(&folder, "a.csv", &format!("id,filler\n{}007,y\n", format!("1,{}\n", "x".repeat(10_000)).repeat(700)));
    let error = import(&folder, &["old", "a.csv"]).unwrap_err();
    assert!(error.contains("a.csv, line 702, column id: '007' would become 7"), "{error}");
    let error = sql(&folder, "CREATE TABLE new AS FROM 'a.csv'").unwrap_err();
    assert!(error.contains("line 702, column id") && error.contains("sample_size = -1"), "{error}");
    let created = import(&folder, &["new", "a.csv"]).unwrap();
    assert_eq!(created, "Committed snapshot 2: created new with 701 rows\nid VARCHAR, filler VARCHAR\n");
    let ids = "SELECT min(id) AS a, (SELECT min(id) FROM read_csv('a.csv', sample_size = -1)) AS b, (SELECT count(*) FROM old) AS n FROM new";
    assert_eq!(sql(&folder, ids).unwrap(), "a,b,n\n007,007,0\n");
}

#[test]
fn the_flags_that_errors_name_settle_them() {
    let folder = lake("SELECT 1");
    save(&folder, "a.csv", "day;amount;code\n01/02/2024;1.234;12\n03/04/2024;NA\n");
    let mut arguments = vec!["t", "a.csv"];
    for flag in ["--null-padding", "--dateformat '%d/%m/%Y'", "--decimal-separator ','"] {
        arguments.extend(flag.contains("decimal").then_some(["--nullstr", "NA"]).into_iter().flatten());
        let error = import(&folder, &arguments).unwrap_err();
        assert!(error.contains(flag), "{error}");
        arguments.extend(flag.split(' ').map(|word| word.trim_matches('\'')));
    }
    import(&folder, &[&arguments[..], &["--type", "code=DECIMAL(4,1)"]].concat()).unwrap();
    assert_eq!(sql(&folder, "FROM t").unwrap(), "day,amount,code\n2024-02-01,1234,12.0\n2024-04-03,,\n");
}

#[test]
fn parquet_is_converted_only_where_no_value_changes() {
    let folder = lake(
        "CREATE TABLE t(n INT, s STRUCT(a BIGINT, b DATE)); \
         COPY (SELECT {B: '2024-01-31', a: 1} AS s, 2.0::DOUBLE AS N) TO 'good.parquet'; \
         COPY (FROM (VALUES (1.0), (2.5)) AS v(n)) TO 'round.parquet'; COPY (SELECT {c: 1} AS s) TO 'field.parquet'",
    );
    import(&folder, &["t", "good.parquet"]).unwrap();
    let error = import(&folder, &["t", "round.parquet"]).unwrap_err();
    assert!(error.contains("round.parquet, row 2, column n: 2.5 would become 3"), "{error}");
    assert!(import(&folder, &["t", "field.parquet"]).unwrap_err().contains("would become"));
    assert_eq!(sql(&folder, "SELECT n, s.a, s.b FROM t").unwrap(), "n,a,b\n2,1,2024-01-31\n");
}

#[test]
fn a_failed_copy_leaves_what_was_there() {
    let folder =
        lake("CREATE TABLE t AS SELECT range AS i, '=1' AS f FROM range(20000); COPY (FROM t LIMIT 1) TO 'out.csv'");
    for (statement, cause) in [
        ("COPY (SELECT if(i < 19999, i::VARCHAR, 'x')::INT FROM t) TO 'out.csv'", "'x'"),
        ("COPY (SELECT INTERVAL '-1 day' AS i) TO 'out.csv' (FORMAT parquet)", "Cast the column"),
        ("COPY t TO 'out.csv' (PARTITION_BY (i))", "partition_by"),
        ("COPY t TO 'lake/catalog.sqlite'", "it is a database"),
        ("FROM read_csv('out.csv', ignore_errors = true)", "ignore_errors"),
    ] {
        let error = sql(&folder, statement).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
    assert_eq!(load(&folder, "out.csv"), "i,f\n0,=1\n");
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 2);
}

#[test]
fn copy_from_goes_by_position_unless_the_header_has_the_tables_names() {
    let folder = lake("CREATE TABLE t(a VARCHAR, b VARCHAR, c INT DEFAULT 7)");
    save(&folder, "bare.csv", "p,q\n");
    save(&folder, "other.csv", "x,y,z\nr,s,1\n");
    save(&folder, "named.csv", "B,A\nu,t\n");
    let script = "COPY t (a, b) FROM 'bare.csv'; COPY t FROM 'other.csv' WITH DELIMITER ',' CSV HEADER; COPY t FROM 'named.csv' (HEADER); FROM t";
    assert_eq!(sql(&folder, script).unwrap(), "a,b,c\np,q,7\nr,s,1\nt,u,7\n");
}

#[test]
fn sql_stored_in_a_lake_on_the_web_reads_no_local_file() {
    let folder = lake(
        "COPY (SELECT 1 AS secret) TO 'a.csv'; CREATE VIEW v AS FROM 'a.csv'; CREATE VIEW w AS FROM read_csv(['*.csv'])",
    );
    let macros = "INSERT INTO ducklake_macro VALUES (0, 90, 'rows_of', 0, NULL), (0, 91, 'first_of', 0, NULL); \
                  INSERT INTO ducklake_macro_impl VALUES (90, 0, 'duckdb', 'FROM ''a.csv''', 'table'), \
                  (91, 0, 'duckdb', '(FROM read_csv(''a.csv''))', 'scalar')";
    rusqlite::Connection::open(folder.path().join(LAKE)).unwrap().execute_batch(macros).unwrap();
    let server = lakeglass_host::Server::start(0, lakeglass_host::folder(folder.path().to_owned())).unwrap();
    let remotely =
        |query: &str| run_in(folder.path(), &["sql", &format!("{}/{LAKE}", server.url()), query, "--format", "csv"]);
    for query in ["FROM v", "FROM w", "FROM rows_of()", "SELECT first_of() AS secret"] {
        assert_eq!(sql(&folder, query).unwrap(), "secret\n1\n");
        assert!(remotely(query).unwrap_err().contains("may not read local files"));
    }
    let attached = sql(&folder, &format!("ATTACH 'ducklake:{}/{LAKE}' AS web; FROM 'a.csv', web.v", server.url()));
    assert!(attached.unwrap_err().contains("may not read local files"));
    assert_eq!(remotely(&format!("FROM 'a.csv' UNION ALL FROM '{}/a.csv'", server.url())).unwrap(), "secret\n1\n1\n");
}
