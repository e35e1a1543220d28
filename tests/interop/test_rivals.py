"""Writers in separate processes, DuckDB among them, lose and duplicate nothing."""

import os
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import duckdb
import pytest

from tests.interop import cli
from tests.interop.faults import Faults
from tests.interop.lakes import IS_THOROUGH, Lake, Refusal, Shell, finish, start

WRITERS, COMMITS = 8, 50
ORPHANS = "CALL ducklake_delete_orphaned_files('lake', cleanup_all => true)"
TABLES = "CREATE TABLE t AS SELECT range AS id, 0 AS n FROM range(100); CREATE TABLE u AS FROM t"
journals = pytest.mark.parametrize("journal", ["delete", "wal"])


@journals
def test_eight_processes_and_duckdb(journal: str, lake: Lake) -> None:
    lake.create("CREATE TABLE t (writer INTEGER, turn INTEGER); CREATE TABLE counter AS SELECT 0 AS n")
    lake.in_sqlite(f"PRAGMA journal_mode = {journal}")
    sizes = [(1, 12, 0)[turn % 3] for turn in range(COMMITS)]

    def script(writer: int) -> list[str]:
        return [
            f"INSERT INTO t SELECT {writer}, {turn} FROM range({size})" if size else "UPDATE counter SET n = n + 1"
            for turn, size in enumerate(sizes)
        ]

    with lake.duckdb() as db:
        processes = [start("sql", lake.catalog, ";".join(script(writer))) for writer in range(WRITERS)]
        waiting, deadline = script(WRITERS), time.monotonic() + 5 * cli.TIMEOUT_SECONDS
        while waiting:
            try:
                db.execute(waiting[0])
                del waiting[0]
            except duckdb.Error as error:
                # DuckDB does not try again when it meets a lock.
                assert ("locked" in str(error) or "conflict" in str(error)) and time.monotonic() < deadline, error
    for process in processes:
        finish(process)

    expected = [(writer, turn, size) for writer in range(WRITERS + 1) for turn, size in enumerate(sizes) if size]
    assert lake.read("SELECT writer, turn, count(*) AS n FROM t GROUP BY ALL ORDER BY ALL") == expected
    writers = WRITERS + 1
    assert lake.read("SELECT n FROM counter") == [(writers * sizes.count(0),)]
    assert lake.sql("SELECT count(DISTINCT rowid) FROM t") == [(writers * sum(sizes),)]
    assert lake.sql("SELECT count(*) FROM lake.snapshots()") == [(3 + writers * COMMITS,)]


def with_rivals(cases: dict[str, tuple[str, str]]) -> pytest.MarkDecorator:
    rivals = ["lakeglass", "DuckDB"]
    pairs = [(case, rival) for at, case in enumerate(cases) for rival in (rivals if IS_THOROUGH else [rivals[at % 2]])]
    return pytest.mark.parametrize(("case", "rival"), pairs)


def commit_as(rival: str, lake: Lake, script: str) -> None:
    (lake.sql if rival == "lakeglass" else lake.ask_duckdb)(script)


NEW = (
    "CREATE TABLE {0} (id BIGINT, n INTEGER);"
    " ALTER TABLE {0} SET PARTITIONED BY (n); ALTER TABLE {0} SET SORTED BY (id)"
)
FILL = "INSERT INTO {} SELECT range, range % 2 FROM range(200, 230)"
# The open transaction, and what commits meanwhile.
INDEPENDENT = {
    "inserts": (
        f"{FILL.format('t')}; INSERT INTO t VALUES (-1, 1)",
        f"INSERT INTO t VALUES (-2, 2); {FILL.format('t')}",
    ),
    "second deletes": ("DELETE FROM t WHERE id % 3 = 0", "DELETE FROM u WHERE id % 5 = 0; DELETE FROM u WHERE id = 1"),
    "own rows changed": (
        f"{FILL.format('t')}; INSERT INTO t VALUES (-1, 1), (-2, 2); UPDATE t SET n = 7 WHERE id IN (-1, 201, 99);"
        " DELETE FROM t WHERE id = -2 OR id > 210; UPDATE t SET n = n + 1 WHERE id > 50",
        f"{FILL.format('u')}; INSERT INTO u VALUES (-2, 2)",
    ),
    "new tables": (
        f"CREATE SCHEMA s; {NEW.format('s.a')}; {FILL.format('s.a')}; INSERT INTO s.a VALUES (1, 1), (2, 2);"
        " DELETE FROM s.a WHERE id IN (1, 200); CREATE VIEW s.v AS FROM s.a; COMMENT ON TABLE s.a IS 'new'",
        f"CREATE SCHEMA r; {NEW.format('r.b')}; {FILL.format('r.b')}; INSERT INTO r.b VALUES (3, 3)",
    ),
    "alters": (
        f"ALTER TABLE t SET PARTITIONED BY (n); {FILL.format('t')};"
        " ALTER TABLE t ADD x INTEGER; INSERT INTO t VALUES (1, 2, 3)",
        f"ALTER TABLE u SET PARTITIONED BY (n); {FILL.format('u')}; ALTER TABLE u ADD y DATE",
    ),
    "insert and upkeep": (f"{FILL.format('t')}; INSERT INTO t VALUES (-1, 1)", f"CHECKPOINT; {ORPHANS}"),
    "upkeep and insert": (
        "CALL ducklake_flush_inlined_data('lake')",
        f"INSERT INTO t VALUES (-1, 1); {FILL.format('t')}",
    ),
}


@with_rivals(INDEPENDENT)
def test_independent_transactions_both_land(case: str, rival: str, lake: Lake, tmp_path: Path) -> None:
    """The lake must be, at every snapshot, what it would be had the transaction begun after the rival's commits."""
    ours, theirs = INDEPENDENT[case]
    lake.create(f"{TABLES}; DELETE FROM t WHERE id < 20; DELETE FROM u WHERE id > 80; INSERT INTO t VALUES (500, 5)")
    serial = lake.copy(tmp_path / "serial")
    commit_as(rival, serial, theirs)
    serial.sql(f"BEGIN; {ours}; COMMIT")
    with Shell(lake) as shell:
        shell(f"BEGIN; {ours}")
        commit_as(rival, lake, theirs)
        shell("COMMIT")

    [tables, versions] = serial.ask_duckdb(
        "SELECT schema_name || '.' || table_name FROM duckdb_tables() WHERE database_name = 'lake'",
        "SELECT snapshot_id FROM lake.snapshots() ORDER BY 1 DESC LIMIT 3",
    )
    sources = [name for (name,) in tables] + [f"{name} AT (VERSION => {at})" for name in "tu" for (at,) in versions]
    queries = [f"SELECT *, rowid FROM {source} ORDER BY ALL" for source in sources]
    queries += [f"SELECT id FROM {name} WHERE n = 1 ORDER BY 1" for (name,) in tables]
    expected = serial.ask_duckdb(*queries)
    lake.check()
    assert lake.ask_duckdb(*queries) == expected
    assert lake.sql(";".join(queries[: len(tables)])) == sum(expected[: len(tables)], [])
    assert not [path for path in lake.files() if path.suffix != ".parquet"]


DEPENDENT = {
    "updates": ("UPDATE t SET n = n + 1", "UPDATE t SET n = n + 1 WHERE id = 50"),
    "deletes": ("DELETE FROM t WHERE id < 40", "DELETE FROM t WHERE id > 30"),
    "delete and rewrite": (
        "DELETE FROM t WHERE id = 50",
        "CALL ducklake_rewrite_data_files('lake', 't', delete_threshold => 0)",
    ),
    "update and flush": ("UPDATE t SET n = 1 WHERE id = 500", "CALL ducklake_flush_inlined_data('lake')"),
    "flush and delete": ("CALL ducklake_flush_inlined_data('lake')", "DELETE FROM t WHERE id = 500"),
    "insert and alter": (FILL.format("t"), "ALTER TABLE t DROP COLUMN n"),
    "insert and drop": (FILL.format("t"), "DROP TABLE t"),
    "not null and insert": ("ALTER TABLE t ALTER n SET NOT NULL", "INSERT INTO t VALUES (1, NULL)"),
    "upserts": (f"{FILL.format('t')} WHERE range NOT IN (SELECT id FROM t)", FILL.format("t")),
    "one name": ("CREATE TABLE a AS FROM t", "CREATE VIEW A AS FROM u"),
    "rename and create": ("ALTER TABLE t RENAME TO a", "CREATE TABLE a (i INTEGER)"),
    "create and drop schema": ("CREATE TABLE s.a AS FROM t", "DROP SCHEMA s"),
    "drop schema and create": ("DROP SCHEMA s", "CREATE TABLE s.a AS FROM t"),
}


@pytest.fixture(scope="module")
def contested(tmp_path_factory: pytest.TempPathFactory) -> Lake:
    script = f"{TABLES}; CREATE SCHEMA s; DELETE FROM t WHERE id < 20; INSERT INTO t VALUES (500, 5)"
    return Lake(tmp_path_factory.mktemp("contested")).create(script)


@with_rivals(DEPENDENT)
def test_a_dependent_transaction_leaves_nothing(case: str, rival: str, contested: Lake, tmp_path: Path) -> None:
    (ours, theirs), lake = DEPENDENT[case], contested.copy(tmp_path / "lake")
    with Shell(lake) as shell:
        old = lake.files()
        shell(f"BEGIN; {ours}")
        own = lake.files() - old
        commit_as(rival, lake, theirs)
        files, catalog = lake.files() - own, lake.catalog.read_bytes()
        with pytest.raises(Refusal, match="(?s)Transaction conflict.*Nothing was committed"):
            shell("COMMIT")
        assert (lake.files(), lake.catalog.read_bytes()) == (files, catalog)
        assert shell("INSERT INTO u VALUES (1, 1); SELECT count(*) FROM u") == [(101,)]


def give_time(process: subprocess.Popen[bytes]) -> None:
    """A clean-up either ends or waits for the other writer. Both are right, so nothing depends on this pause."""
    with suppress(subprocess.TimeoutExpired):
        process.wait(0.5)


@journals
def test_orphan_clean_up_during_our_commit(journal: str, lake: Lake, faults: Faults, tmp_path: Path) -> None:
    lake.create(TABLES).in_sqlite(f"PRAGMA journal_mode = {journal}")
    whole = lake.copy(tmp_path / "whole")
    steps = faults.steps(whole.folder, ["sql", whole.catalog, FILL.format("t")])
    calls = [(call, path.suffix) for call, path in steps]
    for step in (calls.index(("sync", ".partial")), calls.index(("rename", ".parquet")) + 1):
        copy = lake.copy(tmp_path / f"step-{step}")
        orphan = copy.data / "main" / "t" / "orphan.parquet"
        orphan.touch()
        writer = faults.start(copy.folder, ["sql", copy.catalog, FILL.format("t")], "pauses", step + 1)
        assert os.WIFSTOPPED(os.waitpid(writer.pid, os.WUNTRACED)[1])
        give_time(cleaner := start("sql", copy.catalog, ORPHANS))
        writer.send_signal(signal.SIGCONT)
        finish(writer)
        finish(cleaner)
        assert copy.read("SELECT count(*) AS n, max(id + n) AS m FROM t") == [(130, 230)]
        assert not orphan.exists()


@journals
def test_orphan_clean_up_during_duckdbs_commit(journal: str, lake: Lake) -> None:
    lake.create(TABLES).in_sqlite(f"PRAGMA journal_mode = {journal}")
    with lake.duckdb() as db:
        db.execute(f"BEGIN; {FILL.format('t')}")
        assert len(lake.files()) == 3
        give_time(cleaner := start("sql", lake.catalog, ORPHANS))
        try:
            db.execute("COMMIT")
            expected = (130, 230)
        except duckdb.Error as error:
            assert "locked" in str(error)
            expected = (100, 99)
    finish(cleaner)
    assert lake.read("SELECT count(*) AS n, max(id + n) AS m FROM t") == [expected]
