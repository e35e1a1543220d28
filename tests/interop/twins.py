"""Runs a script in DuckDB in one folder and in lakeglass in another, and compares what each says and leaves."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import chdir, closing, contextmanager
from pathlib import Path

import duckdb

from tests.fixtures import duck
from tests.interop import cli
from tests.interop.answers import Answer, difference
from tests.interop.differential import Query, ask_duckdb
from tests.interop.shell import Shell

ATTACH = "ATTACH 'ducklake:sqlite:catalog.sqlite' AS lake (DATA_PATH 'data/')"

DEFINITIONS = [
    "SELECT schema_name FROM duckdb_schemas() WHERE database_name = 'lake'",
    "SELECT schema_name, table_name, comment FROM duckdb_tables() WHERE database_name = 'lake'",
    "SELECT schema_name, view_name, comment FROM duckdb_views() WHERE database_name = 'lake'",
    """SELECT schema_name, table_name, column_index, column_name, data_type, is_nullable, comment,
       coalesce(column_default, 'NULL') <> 'NULL' AS has_default
       FROM duckdb_columns() WHERE database_name = 'lake'
       AND table_oid IN (SELECT table_oid FROM duckdb_tables())""",
    "SELECT snapshot_id, author, commit_message, commit_extra_info FROM lake.snapshots()",
]
ENTRIES = """SELECT table_schema, table_name, table_type = 'VIEW' FROM information_schema.tables
             WHERE table_catalog = 'lake'"""

Reading = tuple[str, str, Answer | duckdb.Error | cli.Failure]


class Twins:
    def __init__(self, folder: Path) -> None:
        self.theirs, self.ours = folder / "duckdb", folder / "lakeglass"
        self.theirs.mkdir(exist_ok=True)
        self.ours.mkdir(exist_ok=True)
        self.db, self.shell = duck.connect(), Shell(self.ours)
        # The same relative path is another file in each folder.
        self.db.execute("SET enable_external_file_cache = false")

    def close(self) -> None:
        self.db.close()
        self.shell.close()

    def run(self, step: Query) -> str | None:
        """How lakeglass differs over one statement, if it does."""
        mark, _, respelled = (step.mark or "").partition(": ")
        with chdir(self.theirs):
            expected = None if mark == "refused" else ask_duckdb(self.db, respelled or step.sql)
        if isinstance(expected, duckdb.Error) != (mark == "error"):
            return f"MISMARKED: DuckDB gives {expected!r}"
        if mark == "by DuckDB":
            with chdir(self.ours), duck.open_lake() as db:
                duck.run_script(db, step.sql)
            return None
        if not isinstance(expected, Answer):
            return self.refuse(step.sql)

        got = self.shell.run(step.sql)
        if isinstance(got, cli.Failure):
            return str(got)
        if isinstance(got, Answer):
            return difference(expected, got, step.ordered)
        counts = [[int(count.replace(",", ""))] for count in re.findall(r"([\d,]+) rows?\b", got)]
        return None if respelled or counts == expected.rows else f"expected {expected.rows}, got {got!r}"

    def refuse(self, statement: str) -> str | None:
        before = stored(self.ours)
        got = self.shell.run(statement)
        if not isinstance(got, cli.Failure) or got.crashed:
            return f"expected a refusal, got {got}"
        return None if stored(self.ours) == before else "the refusal changed the lake"

    def differences(self, with_row_ids: bool) -> Iterator[str]:
        """Between the two lakes as DuckDB reads them, and then as lakeglass reads the rows of its own."""
        with self.attached(self.theirs):
            rows = [
                f"SELECT {'rowid AS row_id, ' * (with_row_ids and not is_view)}COLUMNS(*)::VARCHAR "
                f"FROM {duck.identifier(schema)}.{duck.identifier(name)}"
                for schema, name, is_view in self.db.execute(ENTRIES).fetchall()
            ]
            expected = {query: ask_duckdb(self.db, query) for query in DEFINITIONS + rows}
        with self.attached(self.ours):
            readings: list[Reading] = [("DuckDB", query, ask_duckdb(self.db, query)) for query in expected]
        own = cli.ask_all(self.ours / "catalog.sqlite", rows)
        readings += [("lakeglass", query, answer) for query, answer in zip(rows, own, strict=True)]

        for reader, query, got in readings:
            answer = expected[query]
            if not isinstance(answer, Answer) or not isinstance(got, Answer):
                yield f"In {reader}, {query} => expected {answer}, got {got}"
            elif wrong := difference(answer, got):
                yield f"In {reader}, {' '.join(query.split())} => {wrong}"

    @contextmanager
    def attached(self, folder: Path) -> Iterator[None]:
        with chdir(folder):
            self.db.execute("USE memory; DETACH DATABASE IF EXISTS lake")
            self.db.execute("ATTACH 'ducklake:sqlite:catalog.sqlite' AS lake (READ_ONLY); USE lake; BEGIN")
            yield
            self.db.execute("ROLLBACK; USE memory; DETACH lake")


def stored(folder: Path) -> list[str]:
    """The rows of the lakes' catalogs, and the names of their files."""
    lines = sorted(map(str, folder.rglob("*.parquet")))
    for catalog in sorted(folder.glob("*.sqlite")):
        with closing(sqlite3.connect(catalog)) as sqlite:
            lines += sqlite.iterdump()
    return lines
