"""Scripts as a user of DuckDB would write them, and a table large enough for many row groups and pages."""

import subprocess
from decimal import Decimal
from pathlib import Path

from tests.fixtures import duck
from tests.interop import cli
from tests.interop.answers import Answer, difference
from tests.interop.lakes import Lake, lakeglass

OPENING = (
    "INSTALL ducklake; LOAD ducklake; ATTACH 'ducklake:metadata.ducklake' AS lake (DATA_PATH 'lake_data/'); USE lake;"
)
TRIPS = Path(duck.__file__).parent / "scenarios" / "trips.sql"


def run_script(folder: Path, script: str) -> tuple[duck.Connection, list[str]]:
    """Gives DuckDB, attached by the statement that lakeglass prints, and what else lakeglass says."""
    done = subprocess.run([cli.binary(), "sql"], input=OPENING + script, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    _, attachment, *messages = done.stderr.splitlines()
    return duck.connect().execute(f"{attachment} USE lake"), messages


def read(db: duck.Connection, folder: Path, query: str) -> list[tuple]:
    ours = cli.ask(folder / "metadata.ducklake", query)
    assert isinstance(ours, Answer), ours
    assert difference(Answer.of(db.execute(query).to_arrow_table()), ours, ordered=True) is None
    return db.execute(query).fetchall()


def test_trips(tmp_path: Path) -> None:
    db, messages = run_script(tmp_path, TRIPS.read_text())
    assert [message.split(" (")[0] for message in messages] == [f"Committed snapshot {n}" for n in (1, 2, 3, 4)]
    assert read(db, tmp_path, "SELECT snapshot_id FROM lake.snapshots() ORDER BY 1") == [(n,) for n in range(5)]
    oslo, lima, dearer = (1, "Oslo", Decimal("21.50")), (2, "Lima", Decimal("9.75")), (2, "Lima", Decimal("10.25"))
    for version, rows in enumerate([[], [oslo, lima], [oslo, dearer], [(*oslo, None), (*dearer, None)]], start=1):
        assert read(db, tmp_path, f"FROM trips AT (VERSION => {version}) ORDER BY trip_id") == rows
    lakeglass("check", tmp_path / "metadata.ducklake")


def test_cars(tmp_path: Path) -> None:
    db, _ = run_script(
        tmp_path,
        """
        BEGIN;
        CREATE TABLE cars AS FROM (VALUES ('Mazda RX4', 21), ('Valiant', 18)) AS cars(model, mpg);
        CALL ducklake_set_commit_message('lake', 'Fleet desk', 'Load the cars');
        COMMIT;
        BEGIN;
        ALTER TABLE cars ADD COLUMN is_thrifty BOOLEAN;
        UPDATE cars SET is_thrifty = mpg > 20;
        COMMIT;
        """,
    )
    assert b"Committed snapshot 3" in lakeglass("restore", "metadata.ducklake", "cars", "--at", "1", cwd=tmp_path)
    log = read(db, tmp_path, "SELECT snapshot_id, author, commit_message FROM lake.snapshots() ORDER BY 1")
    assert log[1:] == [(1, "Fleet desk", "Load the cars"), (2, None, None), (3, None, "Restore cars to snapshot 1")]
    first = [("Mazda RX4", 21), ("Valiant", 18)]
    for version, rows in enumerate([first, [("Mazda RX4", 21, True), ("Valiant", 18, False)], first], start=1):
        assert read(db, tmp_path, f"FROM cars AT (VERSION => {version}) ORDER BY model") == rows
    lakeglass("check", tmp_path / "metadata.ducklake")


def test_a_large_table_matches_duckdbs_own(lake: Lake) -> None:
    """The odd values are in one row group each, and not the last."""
    statements = [
        """CREATE TABLE t AS SELECT range AS id,
            CASE WHEN range = 5 THEN 'nan'::DOUBLE WHEN range % 7 > 0 THEN range END AS x,
            CASE WHEN range = 25000 THEN 170141183460469231731687303715884105727 ELSE range END::HUGEINT AS h,
            CASE WHEN range = 25001 THEN INTERVAL '-1 microsecond' ELSE INTERVAL '1 day' END AS i,
            CASE WHEN range = 9 THEN repeat('é', 300) ELSE 'row ' || range END AS s,
            CASE WHEN range % 3 > 0 THEN [range, NULL] END AS l
        FROM range(50000)""",
        "DELETE FROM t WHERE id % 1000 = 999 OR id BETWEEN 10000 AND 21000",
        "UPDATE t SET x = -x WHERE id % 11 = 0",
        "DELETE FROM t WHERE id IN (3, 22, 49998)",
    ]
    conditions = [
        "true",
        "x > 1e9",
        "x < 0",
        "x IS NULL",
        "h > 50000",
        "i < INTERVAL '0 days'",
        "s > 'z'",
        "id = 40001",
    ]
    summary = "count(*) a, sum(id)::BIGINT b, sum(l[1])::BIGINT c, max(x)::VARCHAR d, max(h)::VARCHAR e, max(s) f"
    lake.create("CALL lake.set_option('parquet_row_group_size', 10000)")
    queries, expected = [], []
    with duck.connect() as plain:
        for version, statement in enumerate(statements, start=1):
            plain.execute(statement)
            for condition in conditions if version in (1, 4) else ["true"]:
                queries.append(f"SELECT {summary} FROM t AT (VERSION => {version}) WHERE {condition}")
                expected += plain.execute(f"SELECT {summary} FROM t WHERE {condition}").fetchall()
    lake.sql(";".join([*statements, "CALL lake.set_option('rewrite_delete_threshold', 0.1)", "CHECKPOINT"]))
    lake.check()
    queries.append(f"SELECT {summary} FROM t")
    expected.append(expected[-len(conditions)])
    assert lake.sql(";".join(queries)) == expected
    assert sum(lake.ask_duckdb(*queries), []) == expected
