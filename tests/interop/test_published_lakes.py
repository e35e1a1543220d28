"""A published lake has the chosen snapshots of its source, and nothing else. LAKEGLASS_SEEDS=N plays N histories."""

import json
import os
from contextlib import ExitStack, chdir
from itertools import product
from random import Random

import pytest

from tests.fixtures import duck, generate
from tests.interop import cli, sites
from tests.interop.history import History
from tests.interop.lakes import IS_THOROUGH, Lake, Shell, contents
from tests.interop.test_duckdb_catalogs import CHECKED, assert_reads
from tests.interop.test_written_histories import Reader
from tests.interop.writing import LakeHistory

SEEDS = int(os.environ.get("LAKEGLASS_SEEDS", "1"))
PARTS = ["all", "later_half", "optimized"]
CASES = [(name, part) for at, name in enumerate(CHECKED) for part in (PARTS if IS_THOROUGH else [PARTS[at % 3]])]


def source_of(check):
    return f"{'.'.join(map(duck.identifier, check['table'].split('.', 1)))} AT (VERSION => {check['version']})"


@pytest.mark.parametrize(("name", "part"), CASES)
def test_fixture_history(name, part, site, url):
    lake = generate.LAKES / name
    checks, before = json.loads((lake / "expected.json").read_text()), contents(lake)
    since = sorted(check["version"] for check in checks)[len(checks) // 2] if part == "later_half" else 0
    options = ["--since", str(since), *["--optimize"] * (part == "optimized")]
    statement = sites.publish(lake / "catalog.sqlite", site, url, *options)
    assert contents(lake) == before

    checks = [check for check in checks if check["version"] >= since]
    assert_reads(f"{url}/catalog.sqlite", checks)
    cli.run("check", url)
    # DuckDB misreads some of its own inlined values, so it is held to what it reads from the source, if anything.
    checks = [] if name == "nested_inlined" else checks if IS_THOROUGH else checks[:: -1 - len(checks) // 4]
    with chdir(lake), duck.open_lake("READ_ONLY") as source, sites.attached(statement) as published:
        for check in checks:
            texts = ", ".join(map(generate.as_text, check["columns"], check["types"]))
            query = f"SELECT rowid, {texts} FROM {source_of(check)} ORDER BY ALL"
            assert published.execute(query).fetchall() == source.execute(query).fetchall(), query


def check_published(lake, histories, site, url, random):
    """Each publication goes on top of the one before."""
    versions = [version for (version,) in lake.in_sqlite("SELECT snapshot_id FROM ducklake_snapshot ORDER BY 1")]
    row_ids = {}
    for since in (0, random.choice(versions), versions[-1]):
        options = ["--since", str(since), *["--optimize"] * random.randint(0, 1)]
        print("lakeglass publish", lake.catalog, site, *options)
        statement = sites.publish(lake.catalog, site, url, *options)
        cli.run("check", url)
        with Shell(lake) as source, Shell(Lake(site)) as shell, sites.attached(statement) as db:
            assert shell("SELECT snapshot_id FROM lake.snapshots()") == [(at,) for at in versions if at >= since]
            readers = [
                Reader("lakeglass, from the source", source, row_ids),
                Reader("lakeglass", shell, row_ids),
                Reader("DuckDB", lambda sql, db=db: db.execute(sql).fetchall(), row_ids),
            ]
            for each, reader in product(histories, readers):
                snapshots = [(version, table) for version, table in each.snapshots.items() if version >= since]
                for version, table in snapshots[:: 1 if IS_THOROUGH else 8]:
                    reader.check_rows(table, f"{table.name} AT (VERSION => {version})")
                reader.check_statistics(each.table, each.table.name, random, filters=1)


@pytest.mark.parametrize("seed", range(SEEDS))
def test_history_by_duckdb(seed, lake, site, url):
    random = Random(f"published {seed}")
    with lake.create().duckdb(f"DATA_INLINING_ROW_LIMIT {random.choice([0, 10, 10])}") as db:
        history = History(lambda sql: db.execute(sql).fetchall(), random)
        history.play(20)
    check_published(lake, [history], site, url, random)


@pytest.mark.parametrize("seed", range(SEEDS))
def test_history_by_lakeglass(seed, lake, site, url):
    random = Random(f"published {seed}")
    with ExitStack() as stack:
        history = LakeHistory(lake.create(), stack.enter_context(Shell(lake)), None, random)
        history.begin()
        for _ in range(20):
            history.step()
    check_published(lake, history.tables, site, url, random)


def rows(first, count, text):
    return f"SELECT range, '{text}' || range, 'COLUMN' || range, {{shown: range, field_DROPPED: 'FIELD' || range}} FROM range({first}, {first + count})"  # noqa: E501


# Words in capitals mark what must not be published, when `people` is, from the snapshot with the message "start" on.
SECRETS = f"""
    CREATE SCHEMA schema_EXCLUDED;
    CREATE TABLE schema_EXCLUDED.table_EXCLUDED AS SELECT 'EXCLUDED' || range AS column_EXCLUDED FROM range(50);
    CREATE MACRO macro_EXCLUDED() AS 'EXCLUDED';
    CREATE TABLE name_FORMER (
        id_FORMER INT, name TEXT, column_DROPPED TEXT DEFAULT 'DEFAULT_', s STRUCT(shown INT, field_DROPPED TEXT)
    );
    COMMENT ON TABLE name_FORMER IS 'COMMENT_';
    INSERT INTO name_FORMER {rows(0, 40, "kept")} UNION ALL {rows(100, 40, "zDELETED")} UNION ALL {rows(200, 2, "ADELETED")};
    INSERT INTO name_FORMER {rows(300, 30, "DELETED")};
    CALL ducklake_merge_adjacent_files('lake');
    INSERT INTO name_FORMER {rows(400, 2, "kept")} UNION ALL {rows(500, 2, "DELETED")};
    ALTER TABLE name_FORMER RENAME TO people;
    ALTER TABLE people RENAME id_FORMER TO id;
    ALTER TABLE people SET PARTITIONED BY (name);
    INSERT INTO people SELECT 600 + range, if(range % 2 = 0, 'kept', 'DELETED'), 'COLUMN', NULL FROM range(40);
    ALTER TABLE people RESET PARTITIONED BY;
    INSERT INTO people VALUES (700, 'CHANGED', 'COLUMN', NULL);
    DELETE FROM people WHERE name LIKE 'ADELETED%';
    BEGIN;
    CALL lake.set_commit_message('AUTHOR', 'MESSAGE');
    DELETE FROM people WHERE name LIKE '%DELETED%';
    COMMIT;
    UPDATE people SET name = 'kept' WHERE id = 700;
    ALTER TABLE people DROP COLUMN column_DROPPED;
    ALTER TABLE people DROP COLUMN s.field_DROPPED;
    BEGIN;
    CALL lake.set_commit_message('a writer', 'start');
    COMMENT ON TABLE people IS 'People';
    COMMIT;
    DELETE FROM people WHERE id < 15;
    BEGIN;
    CALL lake.set_commit_message('AUTHOR', 'MESSAGE');
    CREATE VIEW view_EXCLUDED AS SELECT 'EXCLUDED';
    INSERT INTO schema_EXCLUDED.table_EXCLUDED VALUES ('EXCLUDED');
    COMMIT;
"""  # noqa: E501
MARKERS = ["EXCLUDED", "FORMER", "DROPPED", "DEFAULT_", "COMMENT_", "DELETED", "CHANGED", "COLUMN", "FIELD", "AUTHOR"]
MARKERS += ["MESSAGE"]


@pytest.mark.parametrize(("catalog", "inlined"), [("sqlite:{}/c.db", 0), ("sqlite:{}/c.db", 10), ("{}/c.db", 1000)])
def test_what_is_left_out_is_nowhere_in_the_site(catalog, inlined, lake, site, url):
    lake.folder.mkdir()
    with duck.connect() as db:
        path = catalog.format(lake.folder)
        db.execute(f"ATTACH 'ducklake:{path}' AS lake (DATA_PATH '{lake.data}/', DATA_INLINING_ROW_LIMIT {inlined})")
        duck.run_script(db, f"USE lake; {SECRETS}")
        since = duck.scalar(db, "SELECT snapshot_id FROM lake.snapshots() WHERE commit_message = 'start'")
        queries = [f"SELECT rowid, * FROM people AT (VERSION => {since + at}) ORDER BY id" for at in range(3)]
        expected = [db.execute(query).fetchall() for query in queries]

    def found():
        everything = sites.everything_in(site)
        return [marker for marker in [*MARKERS, str(lake.folder)] if marker.encode() in everything]

    sites.publish(path, site, url, "--history", "all")
    assert found() == MARKERS
    statement = sites.publish(path, site, url, "--since", str(since), "--table", "people")
    assert found() == []
    assert [len(rows) for rows in expected] == [63, 48, 48]
    assert [Lake(site).sql(query) for query in queries] == expected
    with sites.attached(statement) as db:
        assert [db.execute(query).fetchall() for query in queries] == expected


def test_expired_and_orphaned_data_and_private_places_stay_behind(lake, site, url, tmp_path):
    (tmp_path / "PRIVATE.csv").write_text("a\n1\n")
    with lake.create().duckdb() as db:
        script = f"""
            CREATE TABLE t AS SELECT 'EXPIRED' || range AS a FROM range(50);
            INSERT INTO t VALUES ('EXPIRED'), ('kept');
            INSERT INTO t SELECT if(range < 20, 'EXPIRED', 'kept') FROM range(50);
            DELETE FROM t WHERE a <> 'kept';
            CREATE VIEW local_file AS FROM read_csv('{tmp_path}/PRIVATE.csv');
            CREATE MACRO local_default(p := '{tmp_path}/PRIVATE.csv') AS p;
            CALL ducklake_expire_snapshots('lake', versions => [1, 2, 3]);
            COPY (SELECT 'ORPHANED') TO '{lake.data}/main/t/orphan.parquet';
        """
        duck.run_script(db, script)
    lake.in_sqlite("INSERT INTO ducklake_metadata (key, value) VALUES ('password', 'PRIVATE')")
    lake.in_sqlite("CREATE TABLE notes AS SELECT 'PRIVATE'")
    outcome = sites.command("publish", lake.catalog, site)
    assert outcome.returncode == 0 and "Left out the view main.local_file" in outcome.stderr, outcome.stderr
    everything = sites.everything_in(site)
    assert not [word for word in (b"EXPIRED", b"ORPHANED", b"PRIVATE") if word in everything]
    assert Lake(site).sql("SELECT a, count(*) FROM t GROUP BY a") == [("kept", 31)]


@pytest.mark.parametrize("count", [3, 30])
def test_a_default_that_only_changed_rows_had_stays_behind(count, lake, site):
    lake.create(f"CREATE TABLE t AS FROM range({count}); ALTER TABLE t ADD k TEXT DEFAULT 'SECRET'")
    lake.sql("ALTER TABLE t ALTER k DROP DEFAULT")
    cli.run("publish", lake.catalog, site, "--history", "latest")
    assert Lake(site).read("SELECT DISTINCT k FROM t") == [("SECRET",)]
    lake.sql("UPDATE t SET k = 'x'")
    cli.run("publish", lake.catalog, site, "--history", "latest")
    assert b"SECRET" not in sites.everything_in(site)
