"""Lakes whose catalog is a DuckDB file: read as they are, while DuckDB has them open, and after `convert`."""

import json
import shutil
import subprocess
import sys
from contextlib import chdir
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from random import Random
from threading import Thread

import duckdb
import pytest

from tests.fixtures import duck, generate
from tests.interop import cli

CATALOG = "metadata.ducklake"
SCENARIOS = [path for path in sorted(generate.SCENARIOS.iterdir()) if path.is_file()]
LAKES = {name: (scenario, options) for scenario in SCENARIOS for name, options in generate.lakes_of(scenario).items()}
CHECKED = json.loads((generate.LAKES / "index.json").read_text())
# Every type that a variant can hold, and variants inside other values.
VARIANTS = """
    CREATE TABLE t (id INTEGER, v VARIANT, vs VARIANT[], s STRUCT(v VARIANT));
    INSERT INTO t SELECT row_number() OVER (), v, [v, NULL], {v: v} FROM unnest([
        true::VARIANT, -1::TINYINT::VARIANT, 300::SMALLINT::VARIANT, -70000::VARIANT, 5000000000::VARIANT,
        200::UTINYINT::VARIANT, 18446744073709551615::UBIGINT::VARIANT, 0.5::FLOAT::VARIANT, 1e100::VARIANT,
        '-170141183460469231731687303715884105728'::HUGEINT::VARIANT, -1.5::VARIANT, 123456789012345678901.5::VARIANT,
        'it''s "a\\b", é'::VARIANT, DATE '2020-02-29'::VARIANT, TIME '01:02:03.5'::VARIANT, INTERVAL '1 day'::VARIANT,
        TIMESTAMP '2020-02-29 01:02:03'::VARIANT, TIMESTAMP_NS '2020-02-29 01:02:03.123456789'::VARIANT,
        '80112233-4455-4677-8899-aabbccddeeff'::UUID::VARIANT, {z: [1, NULL], a: {b: 'x'}}::VARIANT, []::INT[]::VARIANT,
        NULL
    ]) u(v);
"""


def write(folder, script, *options):
    with chdir(folder), duck.open_lake(*options, catalog=CATALOG) as db:
        duck.run_script(db, script)
    return folder / CATALOG


def trips(folder, *options):
    return write(folder, (generate.SCENARIOS / "trips.sql").read_text(), *options)


def csv(catalog, query):
    return cli.run("sql", catalog, query, "--format", "raw-csv").splitlines()[1:]


def as_text(column, kind):
    return f"{duck.identifier(column)}{'::JSON' * (kind == 'VARIANT')}::VARCHAR"


def assert_reads(catalog, checks):
    queries = []
    for check in checks:
        table = ".".join(map(duck.identifier, check["table"].split(".", 1)))
        texts = ", ".join(map(as_text, check["columns"], check["types"]))
        queries.append(f"SELECT {texts} FROM {table} AT (VERSION => {check['version']})")
    for query, check, got in zip(queries, checks, cli.ask_all(catalog, queries), strict=True):
        assert not isinstance(got, cli.Failure), f"{query}: {got}"
        assert sorted(got.rows, key=repr) == sorted(check["rows"], key=repr), query


def duckdb_reads(folder):
    return json.loads(json.dumps(list(generate.read_checks(folder))))


@pytest.mark.parametrize("name", CHECKED)
def test_fixture_history_before_and_after_convert(name, tmp_path):
    """The expected rows are those that DuckDB read from the same history in an SQLite catalog."""
    checks = json.loads((generate.LAKES / name / "expected.json").read_text())
    scenario, options = LAKES[name]
    old, new = tmp_path / "old", tmp_path / "new"
    # An SQLite catalog cannot take inlined variants.
    generate.write_lake(scenario, old, [generate.IN_FILES] if name == "variants" else options, CATALOG)
    assert_reads(old / CATALOG, checks)

    cli.run("convert", old / CATALOG, new / "catalog.sqlite")
    shutil.rmtree(old)
    moved = new.rename(tmp_path / "moved")
    assert_reads(moved / "catalog.sqlite", checks)
    for got, check in zip(duckdb_reads(moved), checks, strict=True):
        assert sorted(got["rows"], key=repr) == sorted(check["rows"], key=repr), (check["table"], check["version"])


def test_inlined_variants_are_read_and_keep_a_lake_from_being_converted(tmp_path):
    catalog = write(tmp_path, VARIANTS, generate.INLINED)
    with chdir(tmp_path), duck.open_lake(catalog=CATALOG) as db:
        expected = [
            list(row) for row in db.sql("SELECT if(v IS NULL, NULL, v::JSON::TEXT) FROM t ORDER BY id").fetchall()
        ]
    for value in ("v", "vs[1]", "s.v"):
        assert cli.ask(catalog, f"SELECT {value}::JSON::VARCHAR FROM t ORDER BY id").rows == expected
    assert "t has inlined variants" in cli.refusal("convert", catalog, tmp_path / "new.sqlite")
    assert not list(tmp_path.glob("new*"))


def test_commits_are_seen_while_duckdb_has_the_catalog_open(tmp_path):
    with chdir(tmp_path), duck.open_lake(catalog=CATALOG) as db:
        db.execute("CREATE TABLE t (n INTEGER)")
        steps = ["INSERT INTO t VALUES (1), (2)", "INSERT INTO t FROM range(3, 100)", "DELETE FROM t WHERE n % 2 = 0"]
        steps += ["CHECKPOINT __ducklake_metadata_lake", "UPDATE t SET n = -n WHERE n < 5", "ALTER TABLE t ADD m TEXT"]
        steps += [
            "INSERT INTO t VALUES (0, 'x')",
            "CALL ducklake_flush_inlined_data('lake')",
            "DELETE FROM t WHERE n > 9",
        ]
        for step in steps:
            db.execute(step).fetchall()
            expected = [list(row) for row in db.sql("FROM t ORDER BY n").fetchall()]
            assert cli.ask(tmp_path / CATALOG, "FROM t ORDER BY n").rows == expected, step
        assert (tmp_path / f"{CATALOG}.wal").stat().st_size > 0
        assert "open in another program" in cli.refusal("convert", CATALOG, "new.sqlite", "--move")


def test_the_log_is_found_through_a_symbolic_link(tmp_path):
    (tmp_path / "link").symlink_to(trips(tmp_path))
    with chdir(tmp_path), duck.open_lake(catalog=CATALOG) as db:
        db.execute("DELETE FROM trips WHERE city = 'Oslo'")
        assert csv(tmp_path / "link", "SELECT city FROM trips") == ["Lima"]


def test_a_busy_writer_is_never_seen_to_go_back(tmp_path):
    catalog = write(tmp_path, "CREATE TABLE t (n INTEGER)")
    script = f"""
from tests.fixtures import duck
db = duck.open_lake(catalog="{CATALOG}")
for n in range(1, 10**6):
    db.execute(f"INSERT INTO t VALUES ({{n}})" + "; CHECKPOINT __ducklake_metadata_lake" * (n % 15 == 0))
    print(n, flush=True)
"""
    command = [sys.executable, "-c", f"import os, tests.fixtures; os.chdir({str(tmp_path)!r})\n{script}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=Path(__file__).parents[2]) as writer:
        try:
            seen = 0
            for _ in range(25):
                committed = int(writer.stdout.readline())
                [[count, last]] = cli.ask(catalog, "SELECT count(*), max(n) FROM t").rows
                assert count == last >= max(committed, seen)
                seen = last
        finally:
            writer.kill()


def test_a_log_that_cannot_be_replayed_is_refused(tmp_path):
    catalog, log = tmp_path / "copy.ducklake", tmp_path / "copy.ducklake.wal"

    def copy_after(statement):
        with duckdb.connect(trips_file) as db:
            db.execute(statement)
            shutil.copy(trips_file, catalog)
            return Path(f"{trips_file}.wal").read_bytes()

    trips_file = trips(tmp_path)
    stale = copy_after("UPDATE ducklake_table SET table_name = 'journeys'")
    for contents, cause in [(stale[:-5], "amid a commit"), (stale[:-9] + b"\1" + stale[-8:], "checksum")]:
        log.write_bytes(contents)
        message = cli.refusal("tables", catalog)
        assert cause in message and "CHECKPOINT" in message
    log.write_bytes(stale)
    assert csv(catalog, "SELECT count(*) FROM journeys") == ["2"]
    log.write_bytes(copy_after("ALTER TABLE ducklake_table ADD extra INTEGER"))
    assert "ALTER" in cli.refusal("tables", catalog)
    log.write_bytes(stale)
    assert "another state" in cli.refusal("tables", catalog)


def test_what_is_not_read_is_refused_by_name(tmp_path):
    for number, (script, name) in enumerate(
        [
            ("CREATE TABLE ducklake_x (e ENUM('a'))", "the type ENUM"),
            ("CREATE TABLE ducklake_x (a INTEGER[2])", "the type ARRAY"),
            ("CREATE TABLE ducklake_x (a INTEGER, b AS (1))", "the generated column b"),
            ("CREATE TABLE ducklake_x AS SELECT 7 AS n FROM range(5000000)", "the limit for a file of its size"),
        ]
    ):
        with duckdb.connect(tmp_path / f"{number}.db") as db:
            db.execute(script)
        message = cli.refusal("tables", tmp_path / f"{number}.db")
        assert name in message and "COPY FROM DATABASE" in message
    with duckdb.connect(tmp_path / "plain.db") as db:
        db.execute("CREATE TABLE t AS SELECT 1")
    assert "not a DuckLake catalog" in cli.refusal("tables", tmp_path / "plain.db")


def test_a_damaged_file_gives_an_error_or_the_right_rows(tmp_path):
    catalog, random = trips(tmp_path), Random(1)
    whole, rows = catalog.read_bytes(), cli.ask(catalog, "FROM trips")
    used = [at for at, byte in enumerate(whole[: 1 << 21]) if byte]
    outcomes = []
    for round in range(30):
        damaged, at = bytearray(whole), random.choice(used)
        damaged[at] ^= 1 << random.randrange(8)
        catalog.write_bytes(damaged if round % 3 else whole[:at])
        outcomes.append(cli.ask(catalog, "FROM trips"))
    assert all(not got.crashed if isinstance(got, cli.Failure) else got == rows for got in outcomes)
    assert sum(isinstance(got, cli.Failure) for got in outcomes) > 20


def test_a_write_points_to_convert_and_works_after_it(tmp_path):
    catalog, insert = trips(tmp_path), "INSERT INTO trips VALUES (3, 'Pune', 4, 1)"
    before = catalog.read_bytes()
    assert "lakeglass convert" in cli.refusal("sql", catalog, insert)
    assert "lakeglass convert" in cli.refusal("sql", catalog, f"ATTACH 'ducklake:{catalog}' AS b; DELETE FROM b.trips")
    assert catalog.read_bytes() == before

    attach = cli.run("convert", catalog, tmp_path / "new" / "c.sqlite").splitlines()[-1]
    cli.run("sql", tmp_path / "new" / "c.sqlite", insert)
    with duck.connect() as db:
        assert db.execute(f"{attach} SELECT city FROM lake.trips ORDER BY 1").fetchall() == [
            ("Lima",),
            ("Oslo",),
            ("Pune",),
        ]


def carry_on(folder, catalog):
    """DuckDB writes to the converted lake, and cleans up all that it can."""
    with chdir(folder), duck.open_lake(catalog=f"sqlite:{catalog}") as db:
        duck.run_script(
            db,
            """INSERT INTO t VALUES (-1, 'nan'); INSERT INTO t SELECT i, i FROM range(1000, 1050) r(i);
               DELETE FROM t WHERE n BETWEEN 0 AND 9; ALTER TABLE t ADD y INTEGER;
               CALL ducklake_flush_inlined_data('lake');
               CALL ducklake_rewrite_data_files('lake', delete_threshold => 0);
               CALL ducklake_merge_adjacent_files('lake');
               CALL ducklake_expire_snapshots('lake', older_than => now());
               CALL ducklake_cleanup_old_files('lake', cleanup_all => true);
               CALL ducklake_delete_orphaned_files('lake', cleanup_all => true)""",
        )
        return db.sql("SELECT count(*) || ',' || sum(n) FROM t").fetchone()


def lake_with_an_added_file(folder):
    (folder / "outside" / "x=0.5").mkdir(parents=True)
    script = f"""
        CREATE TABLE t AS SELECT i::INTEGER AS n, i / 2 AS x FROM range(100) r(i); INSERT INTO t VALUES (100, '-0.0');
        COPY (SELECT 101 AS n) TO 'outside/x=0.5/added.parquet';
        CALL ducklake_add_data_files('lake', 't', '{folder}/outside/x=0.5/added.parquet', hive_partitioning => true)"""
    return write(folder, script)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_copy_shares_nothing_with_its_source(tmp_path):
    old, new = tmp_path / "old", tmp_path / "new"
    catalog = lake_with_an_added_file(old)
    before = contents(old)
    assert "--allow-path" in cli.refusal("convert", catalog, new / "c.sqlite")
    assert "inside the old lake's data path" in cli.refusal("convert", catalog, old / "data" / "c.sqlite")
    assert not contents(new)

    cli.run("convert", catalog, new / "c.sqlite", "--allow-path", old / "outside")
    assert csv(new / "c.sqlite", "FROM t WHERE n > 99 ORDER BY n") == ["100,-0.0", "101,0.5"]
    assert cli.run("log", new / "c.sqlite") == cli.run("log", catalog)
    assert "exists already" in cli.refusal("convert", catalog, new / "c.sqlite", "--allow-path", old)
    assert carry_on(new, "c.sqlite") == ("143,56330",)
    assert csv(new / "c.sqlite", "SELECT count(*), sum(n) FROM t") == ["143,56330"]
    assert contents(old) == before


@pytest.mark.parametrize("catalog", [CATALOG, "sqlite:catalog.sqlite"])
def test_a_lake_on_the_web_is_copied(catalog, tmp_path):
    old, new = tmp_path / "old", tmp_path / "new"
    generate.write_lake(generate.SCENARIOS / "deletes.sql", old, [], catalog)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=old)) as host:
        Thread(target=host.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{host.server_port}/{catalog.removeprefix('sqlite:')}"
        assert "cannot be retired" in cli.refusal("convert", url, new / "catalog.sqlite", "--move")
        cli.run("convert", url, new / "catalog.sqlite")
        host.shutdown()
    assert_reads(new / "catalog.sqlite", duckdb_reads(new))
    assert_reads(old / catalog.removeprefix("sqlite:"), duckdb_reads(new))


def test_serve_gives_the_page_the_latest_commit_as_sqlite(tmp_path):
    command, environment = [cli.binary(), "serve", trips(tmp_path)], {"LAKEGLASS_SITE": tmp_path}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as server:
        try:
            url = f"{server.stdout.readline().strip()}lake/catalog.sqlite"
            with chdir(tmp_path), duck.open_lake(catalog=CATALOG) as db:
                db.execute("DELETE FROM trips WHERE city = 'Oslo'")
                assert csv(url, "SELECT city FROM trips") == ["Lima"]
        finally:
            server.kill()


def test_a_missing_file_leaves_nothing_behind(tmp_path):
    catalog = lake_with_an_added_file(tmp_path / "old")
    next(tmp_path.glob("old/data/**/*.parquet")).unlink()
    message = cli.refusal("convert", catalog, tmp_path / "new" / "c.sqlite", "--allow-path", tmp_path)
    assert "Could not read the data file" in message and not list((tmp_path / "new").iterdir())


@pytest.mark.parametrize("target", ["old", "elsewhere"])
def test_a_move_retires_its_source(target, tmp_path):
    catalog, new = lake_with_an_added_file(tmp_path / "old"), tmp_path / target / "c.sqlite"
    before = catalog.read_bytes()
    cli.run("convert", catalog, new, "--move")
    assert Path(f"{catalog}.retired").read_bytes() == before and not Path(f"{new}.files").exists()
    assert f"Open {new} instead" in cli.refusal("tables", catalog)
    with chdir(catalog.parent), pytest.raises(duckdb.Error, match="not a valid DuckDB"):
        duck.open_lake(catalog=CATALOG)
    folder = new.parent.rename(tmp_path / "moved")
    assert csv(folder / new.name, "FROM t WHERE n > 99 ORDER BY n") == ["100,-0.0", "101,0.5"]
    assert carry_on(folder, new.name) == ("143,56330",)
