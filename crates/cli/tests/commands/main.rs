//! The commands, run as a user runs them. `tests/interop` holds their answers against DuckDB's.

mod files;
mod writing;

use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

fn lakes() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures/lakes")
}

fn command(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_lakeglass"));
    command.args(arguments).current_dir(lakes()).stdin(Stdio::null());
    command
}

fn run(arguments: &[&str]) -> Result<String, String> {
    outcome(&mut command(arguments))
}

/// What a command printed to stdout, or if it failed, to stderr.
fn outcome(command: &mut Command) -> Result<String, String> {
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    match output.status.code() {
        Some(0) => Ok(text(&output.stdout)),
        Some(1 | 2) => Err(text(&output.stderr)),
        _ => panic!("{command:?} died: {}", text(&output.stderr)),
    }
}

fn sql(lake: &str, sql: &str, format: &str) -> Result<String, String> {
    run(&["sql", lake, sql, "--format", format])
}

const TRIPS: &str = "trips/catalog.sqlite";

/// A copy of a lake's catalog after some SQLite statements.
fn edited(lake: &str, statements: &str) -> (tempfile::TempDir, String) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("catalog.sqlite");
    std::fs::copy(lakes().join(lake).join("catalog.sqlite"), &path).unwrap();
    rusqlite::Connection::open(&path).unwrap().execute_batch(statements).unwrap();
    (folder, path.to_str().unwrap().to_owned())
}

#[test]
fn a_table_is_read_at_any_snapshot() {
    let table = "trip_id  city   fare\n───────  ────  ─────\n      1  Oslo  21.50\n      2  Lima   9.75\n(2 rows)\n";
    assert_eq!(sql(TRIPS, "FROM trips t AT (VERSION => 2)", "table").unwrap(), table);
    assert_eq!(run(&["sql", "ducklake:sqlite:trips/catalog.sqlite", "FROM trips", "--at", "2"]).unwrap(), table);
    let server = lakeglass_host::Server::start(0, lakeglass_host::folder(lakes())).unwrap();
    assert_eq!(run(&["sql", &format!("{}/{TRIPS}", server.url()), "FROM trips", "--at", "2"]).unwrap(), table);
}

#[test]
fn each_format_keeps_values_exact() {
    let query =
        "SELECT 9007199254740993 AS n, '' AS a, NULL::VARCHAR AS a, 'x,\"y\"' || chr(27) AS t, 0/0 AS f, [1.50] AS l";
    let csv = "n,a,a,t,f,l\n9007199254740993,\"\",,\"x,\"\"y\"\"\u{1b}\",nan,[1.50]\n";
    let json = r#"{"n":9007199254740993,"a":"","a_1":null,"t":"x,\"y\"\u001B","f":"NaN","l":[1.50]}"#;
    assert_eq!(sql(TRIPS, query, "csv").unwrap(), csv);
    assert_eq!(sql(TRIPS, query, "jsonl").unwrap(), format!("{json}\n"));
    assert_eq!(sql(TRIPS, query, "json").unwrap(), format!("[\n{json}\n]\n"));
    assert_eq!(sql(TRIPS, "FROM trips WHERE false", "json").unwrap(), "[]\n");
    assert!(sql(TRIPS, query, "table").unwrap().contains(r#"x,"y"\u{1b}"#));

    let file = command(&["sql", TRIPS, "FROM trips", "--format", "parquet"]).output().unwrap().stdout;
    let batches =
        parquet::arrow::arrow_reader::ParquetRecordBatchReader::try_new(bytes::Bytes::from(file), 10).unwrap();
    assert_eq!(batches.map(|batch| batch.unwrap().num_rows()).sum::<usize>(), 2);
}

#[test]
fn a_union_gives_its_branches_in_order() {
    let union =
        "SELECT count(*) AS n FROM (SELECT DISTINCT range FROM range(30000)) UNION ALL SELECT 2 UNION ALL SELECT NULL";
    assert_eq!(sql(TRIPS, union, "csv").unwrap(), "n\n30000\n2\n\n");
    assert_eq!(sql(TRIPS, &format!("{union} LIMIT 2"), "csv").unwrap(), "n\n30000\n2\n");
}

#[test]
fn csv_gives_a_spreadsheet_no_formula() {
    let query = "SELECT '=1+1' AS \"@a\", '-5' AS b, -5 AS c, '-' AS d, 'x;=2' AS e";
    assert_eq!(sql(TRIPS, query, "csv").unwrap(), "'@a,b,c,d,e\n'=1+1,-5,-5,-,\"x;=2\"\n");
    assert_eq!(sql(TRIPS, query, "raw-csv").unwrap(), "@a,b,c,d,e\n=1+1,-5,-5,-,\"x;=2\"\n");
    assert_eq!(sql(TRIPS, "SELECT '-inf' AS a, '-inf'::DOUBLE AS b", "csv").unwrap(), "a,b\n'-inf,-inf\n");
}

#[test]
fn arrow_output_holds_no_row_that_was_filtered_out() {
    let query = "SELECT long, [long] FROM (SELECT label || ' is long enough for a view' AS long, id FROM t LIMIT 99) WHERE id = 7";
    let stream = sql("pruning/catalog.sqlite", query, "arrow").unwrap();
    assert!(stream.contains("row-00007") && !stream.contains("row-00008"));
}

#[test]
fn tables_and_log_list_what_is_there() {
    let tables = run(&["tables", TRIPS, "--at", "2", "--format", "csv"]).unwrap();
    assert_eq!(tables, "schema,name,type,rows,columns,files,bytes,comment\nmain,trips,table,2,3,0,0,\n");
    let log = run(&["log", TRIPS, "trips", "--format", "csv"]).unwrap();
    let changes: Vec<_> = log.lines().skip(1).map(|line| (&line[..1], line.rsplit(',').next().unwrap())).collect();
    assert_eq!(
        changes,
        [
            ("4", "Added column tip to trips"),
            ("3", "Changed rows in trips"),
            ("2", "Inserted rows into trips"),
            ("1", "Created table trips")
        ]
    );
}

#[test]
fn one_broken_table_leaves_the_others_readable() {
    let (_folder, lake) =
        edited("pruning", "UPDATE ducklake_column SET column_type = 'quaternion' WHERE column_name = 'v'");
    let listing = command(&["tables", &lake, "--format", "csv"]).output().unwrap();
    assert!(String::from_utf8_lossy(&listing.stdout).contains("main,t,table,19799"));
    assert!(!listing.status.success() && String::from_utf8_lossy(&listing.stderr).contains("quaternion"));
}

#[test]
fn filters_reach_the_scan() {
    for (condition, files) in [
        ("id = 17000", 1),
        ("id IN (1, 2, 17000)", 2),
        ("id < 10 OR id > 19990", 2),
        ("NOT (id >= 5000 OR x IS NULL)", 1),
        ("id BETWEEN 5000.0 AND 5001", 1),
        ("x IS NULL", 1),
        ("x = 4000", 1),
        // Any file may hold a NaN, and here one does whose statistics deny it.
        ("x > 4000", 4),
        ("label LIKE 'row-17%'", 1),
        ("starts_with(label, 'row-17')", 1),
        ("s.a = 1700", 1),
        ("day = '2024-01-02'", 1),
        ("day < TIMESTAMP '2024-01-05 12:00:00'", 1),
        ("date_trunc('month', day) = DATE '2024-01-01'", 1),
        ("year(day) = 2023", 0),
    ] {
        let query = format!("SELECT count(*) FROM t WHERE {condition}");
        let output =
            command(&["sql", "pruning/catalog.sqlite", &query, "--stats", "--format", "csv"]).output().unwrap();
        let stats = String::from_utf8_lossy(&output.stderr);
        assert!(stats.starts_with(&format!("files: {files} read, {} skipped", 4 - files)), "{condition}: {stats}");
        // Nothing is pushed down past a limit.
        let unpruned = format!("SELECT count(*) FROM (FROM t LIMIT 99999) WHERE {condition}");
        assert_eq!(String::from_utf8_lossy(&output.stdout), sql("pruning/catalog.sqlite", &unpruned, "csv").unwrap());
    }
    let count = command(&["sql", "pruning/catalog.sqlite", "SELECT count(*) FROM t", "--stats"]).output().unwrap();
    assert!(String::from_utf8_lossy(&count.stderr).starts_with("files: 0 read, 0 skipped; requests: 0"));
    let plan = sql("pruning/catalog.sqlite", "EXPLAIN SELECT label FROM t WHERE id = 17000", "csv").unwrap();
    assert!(
        plan.contains("columns [id, label], 1 files; 3 skipped, each because its statistics rule out id = 17000"),
        "{plan}"
    );
}

#[test]
fn the_keys_of_a_join_skip_files() {
    for (keys, count) in [("(VALUES (17000), (17001), (NULL))", 2), ("range(17000, 17100)", 100)] {
        let query = format!("SELECT count(label) AS n FROM t JOIN {keys} wanted(id) USING (id)");
        let output =
            command(&["sql", "pruning/catalog.sqlite", &query, "--stats", "--format", "csv"]).output().unwrap();
        let stats = String::from_utf8_lossy(&output.stderr);
        assert!(stats.starts_with("files: 1 read, 3 skipped"), "{keys}: {stats}");
        assert_eq!(String::from_utf8_lossy(&output.stdout), format!("n\n{count}\n"));
    }
}

#[test]
fn a_failure_names_its_cause_and_the_way_out() {
    let pointed = "error: There is no column cty\n2 |   cty FROM trips\n      ^^^\nhint: Did you mean city?\n";
    assert_eq!(sql(TRIPS, "SELECT\n  cty FROM trips", "csv").unwrap_err(), pointed);
    for (lake, query, cause, way_out) in [
        ("nowhere.sqlite", "SELECT 1", "does not exist", "path or URL"),
        ("index.json", "SELECT 1", "not an SQLite or DuckDB file", "catalog.sqlite"),
        ("encrypted/catalog.sqlite", "FROM ducklake_table_info('lake')", "encrypted", "DuckDB"),
        (TRIPS, "FROM trips AT (VERSION => 9)", "no snapshot 9", "from 0"),
        (TRIPS, "FROM trips AT (VERSION => 0)", "no table main.trips", "from snapshot 1"),
        (TRIPS, "FROM trps", "no table main.trps", "main.trips?"),
        (TRIPS, "INSERT INTO trips VALUES (1)", "1 values were given for 4 columns", "BY NAME"),
    ] {
        let error = sql(lake, query, "csv").unwrap_err();
        let (message, hint) = error.split_once("hint: ").unwrap();
        assert!(message.contains(cause) && hint.contains(way_out), "{error}");
    }
    assert!(!lakes().join("nowhere.sqlite").exists());
}

#[test]
fn hostile_sql_is_refused_and_does_not_run_away() {
    let view = |id: u8, sql: &str| {
        format!("INSERT INTO ducklake_view VALUES ({id}, '', 0, NULL, 0, 'v{id}', 'duckdb', '{sql}', '');")
    };
    let doubling: String = (11..35).map(|id| view(id, &format!("FROM v{0} UNION ALL FROM v{0}", id - 1))).collect();
    let (_folder, lake) = edited("trips", &(view(9, "FROM v9") + &view(10, "FROM trips") + &doubling));
    let aliases: String = (1..60).map(|n| format!(", a{0} + a{0} AS a{n}", n - 1)).collect();
    for (query, cause) in [
        (format!("SELECT {}1{}", "(SELECT ".repeat(20), ")".repeat(20)), "nested over 12 deep"),
        ("FROM v9".to_owned(), "nests more than"),
        ("FROM v34".to_owned(), "too large"),
        (format!("SELECT trip_id AS a0{aliases} FROM trips"), "too large"),
        (format!("SELECT {}1{}", "(".repeat(5000), ")".repeat(5000)), "nests more than"),
        (format!("SELECT 1{}", " + 1".repeat(20_000)), "nests more than"),
        (format!("SELECT {}fare{} FROM trips", "nullif(".repeat(40), ", 1)".repeat(40)), "too large"),
        ("SELECT repeat('x', 10000000000)".to_owned(), "would make a text"),
        ("SELECT repeat(i::VARCHAR, 3000000) FROM range(9000) r(i)".to_owned(), "more memory"),
        ("SELECT i, count(*) FROM range(1000000000) r(i) GROUP BY i".to_owned(), "more memory"),
    ] {
        let error = run(&["sql", &lake, &query, "--memory", "20"]).unwrap_err();
        assert!(error.contains(cause), "{}: {error}", &query[..query.len().min(60)]);
    }
}

struct Served {
    server: Child,
    address: String,
}

impl Served {
    fn start(arguments: &[&str], site: &Path) -> Self {
        let mut server = command(&[&["serve"], arguments].concat())
            .env("LAKEGLASS_SITE", site)
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let url = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { server, address: url.trim_start_matches("http://").trim_end_matches('/').to_owned() }
    }

    fn get(&self, path: &str) -> String {
        let mut socket = std::net::TcpStream::connect(&self.address).unwrap();
        write!(socket, "GET {path} HTTP/1.0\r\nHost: localhost\r\n\r\n").unwrap();
        let mut reply = Vec::new();
        socket.read_to_end(&mut reply).unwrap();
        String::from_utf8_lossy(&reply).into_owned()
    }

    /// The sum of the ids, as a page would read it.
    fn sum(&self) -> Result<String, String> {
        let (lake, data) =
            (format!("http://{}/lake/catalog.sqlite", self.address), format!("http://{}/lake/data/", self.address));
        run(&["sql", &lake, "SELECT sum(id) AS n FROM paged", "--data-path", &data, "--format", "csv"])
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        self.server.kill().unwrap();
        self.server.wait().unwrap();
    }
}

#[test]
#[cfg(unix)]
fn serve_gives_the_page_and_the_lake_and_nothing_else() {
    const SUM: &str = "n\n199990000\n";
    let site = tempfile::tempdir().unwrap();
    std::fs::write(site.path().join("index.html"), r#"<meta name="lakeglass-link" content="">"#).unwrap();
    let served = Served::start(&["pruning/catalog.sqlite"], site.path());
    assert!(served.get("/").contains(r#"content="lake=lake/catalog.sqlite&amp;data=lake/data/""#));
    assert_eq!(served.sum().unwrap(), SUM);
    for path in
        ["/lake/../trips/catalog.sqlite", "/lake/data/%2e%2e/catalog.sqlite", "/lake/data/", "/trips/expected.json"]
    {
        assert!(served.get(path).contains(" 404 "), "{path}");
    }

    let remote = lakeglass_host::Server::start(0, lakeglass_host::folder(lakes())).unwrap();
    assert_eq!(Served::start(&[&format!("{}/pruning/catalog.sqlite", remote.url())], site.path()).sum().unwrap(), SUM);

    let (folder, lake) = edited("pruning", "");
    let elsewhere = lakes().join("pruning/data");
    std::fs::create_dir(folder.path().join("data")).unwrap();
    std::os::unix::fs::symlink(elsewhere.join("main"), folder.path().join("data/main")).unwrap();
    assert!(Served::start(&[&lake], site.path()).sum().unwrap_err().contains("404"));
    assert_eq!(Served::start(&[&lake, "--allow-path", elsewhere.to_str().unwrap()], site.path()).sum().unwrap(), SUM);
}
