"""Whatever lakeglass writes, DuckDB and lakeglass both read as the model says. LAKEGLASS_SEEDS=N plays N histories."""

import os
import re
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import cache
from pathlib import Path
from random import Random
from typing import Any

import duckdb
import pyarrow.parquet as pq
import pytest

from tests.fixtures import duck
from tests.interop import diffs
from tests.interop.answers import Answer
from tests.interop.feeds import feeds
from tests.interop.history import Engine
from tests.interop.lakes import Lake, Refusal, Rows, Shell
from tests.interop.model import Row, Table, literal, random_filter, rank
from tests.interop.writing import LakeHistory

SEEDS = int(os.environ.get("LAKEGLASS_SEEDS", "2"))
STEPS = 30
DIFFS = 8
# DuckDB 1.5.5 cannot filter by a text with a NUL, and rounds 0.1 to a FLOAT in the files of a widened column.
BEYOND_DUCKDB = re.compile(r"chr\(0\)|'0\.1' AS DOUBLE")


@cache
def evaluate(expression: str) -> Any:
    return duck.scalar(duck.scratch(), f"SELECT {expression}")


def text_of(value: Any, type_name: str) -> Any:
    """Values are compared as text, which tells -0.0 from 0.0 and loses no digit."""
    return evaluate(f"{literal(value, type_name)}::VARCHAR")


def as_text(table: Table) -> str:
    return ", ".join(f"{name}::VARCHAR AS {name}" if name != "id" else name for name in table.columns)


def texts(table: Table, rows: list[Row]) -> Rows:
    columns = list(table.columns.items())[1:]
    return [(row["id"], *(text_of(row[name], type_name) for name, type_name in columns)) for row in rows]


class Reader:
    """Compares one engine's answers with the model."""

    def __init__(self, name: str, engine: Engine, row_ids: dict[tuple[str, int], dict[int, int]]) -> None:
        self.name, self.engine, self.row_ids = name, engine, row_ids

    def ask(self, query: str) -> Rows:
        try:
            return self.engine(query)
        except (Refusal, duckdb.Error) as error:
            pytest.fail(f"{self.name}: {query}\n{str(error)[:600]}", pytrace=False)

    def expect(self, query: str, expected: Rows, shape: Callable[[Rows], Rows] = list) -> None:
        wanted, got = Counter(expected), Counter(shape(self.ask(query)))
        if wanted != got:
            missing, extra = (f"{rows.total()}: {str(list(rows)[:2])[:600]}" for rows in (wanted - got, got - wanted))
            pytest.fail(f"{self.name}: {query}\nlacks {missing}\nhas extra {extra}", pytrace=False)

    def check_rows(self, table: Table, source: str) -> None:
        """The model cannot foresee a row's id, but the id that it is first seen with is its own for good."""
        known = self.row_ids.setdefault((table.name[0], table.generation), {})

        def without_row_ids(rows: Rows) -> Rows:
            for row_id, id, *_ in rows:
                assert known.setdefault(id, row_id) == row_id, f"{self.name}: row {id} of {source} has a new row id"
            assert len(set(known.values())) == len(known), f"{self.name}: {source} reuses a row id"
            return [row[1:] for row in rows]

        self.expect(f"SELECT rowid, {as_text(table)} FROM {source}", texts(table, table.rows), without_row_ids)

    def check_statistics(self, table: Table, source: str, random: Random, filters: int) -> None:
        self.expect(f"SELECT count(*) FROM {source}", [(len(table.rows),)])
        columns = {name: kind for name, kind in table.columns.items() if name not in table.late_buckets}
        for _ in range(filters if columns else 0):
            condition = random_filter(random, replace(table, columns=columns), depth=random.choice([0, 0, 2]))
            if self.name != "lakeglass" and BEYOND_DUCKDB.search(condition.sql):
                continue
            kept = [(row["id"],) for row in table.rows if condition.test(row)]
            self.expect(f"SELECT id FROM {source} WHERE {condition.sql}", kept)
        ordered = [(name, kind) for name, kind in table.columns.items() if table.types[kind].is_ordered]
        name, type_name = random.choice(
            [column for column in ordered if "STRUCT" not in column[1]] or [("id", "BIGINT")]
        )
        values = [row[name] for row in table.rows if row[name] is not None]
        ends = [text_of(end(values, key=rank, default=None), type_name) for end in (min, max)]

        def unsigned_zeros(rows: Rows) -> Rows:
            return [tuple("0.0" if text == "-0.0" else text for text in row) for row in rows]

        query = f"SELECT low::VARCHAR, high::VARCHAR FROM (SELECT min({name}) low, max({name}) high FROM {source})"
        self.expect(query, unsigned_zeros([tuple(ends)]), unsigned_zeros)


def check_feeds(ours: Reader, db: duck.Connection, snapshots: dict[int, Table], random: Random) -> None:
    for feed in list(feeds(random, snapshots))[:3]:
        query = feed.query(f"snapshot_id, rowid, change_type, {as_text(feed.after)}")
        names = ["snapshot_id", "rowid", "change_type", *feed.after.columns]
        assert feed.replays(Answer(names, [*map(list, ours.ask(query))])), f"{query} does not lead to the rows after it"
        theirs = db.execute(query).fetchall()
        if feed.is_sound(Answer(names, [*map(list, theirs)])):
            ours.expect(query, theirs)


def check_diffs(lake: Lake, snapshots: dict[int, Table], random: Random) -> None:
    """Applying the diff of A and B to A gives B, in either direction, and the diff lists no row that is the same."""
    for _ in range(DIFFS):
        versions = random.choices(list(snapshots), k=2)
        old, new = (snapshots[version] for version in versions)
        if old.generation != new.generation and old.name != new.name:
            continue
        key = random.choice([[], ["--key", "id"]])
        print("lakeglass diff", lake.catalog, new.name, *versions, *key)
        changes = diffs.read(lake, new.name, versions, key)
        before, after = (
            {row[0]: dict(zip(table.columns, (str(row[0]), *row[1:]), strict=True)) for row in texts(table, table.rows)}
            for table in (old, new)
        )
        carry = diffs.carrier(lake, versions, old, new)
        applied = {id: carry(row) for id, row in before.items()}
        for change in changes:
            if change.old:
                assert change.old == before[int(change.old["id"])]
                assert applied.pop(int(change.old["id"])) != change.new
        applied |= {int(change.new["id"]): change.new for change in changes if change.new}
        assert applied.keys() == after.keys()
        assert all(row.items() <= after[id].items() for id, row in applied.items())


def play(lake: Lake, history: LakeHistory, attached: duck.Connection, random: Random) -> None:
    row_ids: dict[tuple[str, int], dict[int, int]] = {}
    ours = Reader("lakeglass", history.shell, row_ids)
    watcher = Reader("DuckDB, attached throughout", lambda sql: attached.execute(sql).fetchall(), row_ids)
    history.begin()
    for _ in range(STEPS):
        history.step()
        for table in (each.table for each in history.tables):
            watcher.check_rows(table, table.name)
        table = history.some_table().table
        watcher.check_statistics(table, table.name, random, filters=2)

    lake.check()
    with lake.duckdb() as db:
        theirs = Reader("DuckDB", lambda sql: db.execute(sql).fetchall(), row_ids)
        for each in history.tables:
            for version, table in each.snapshots.items():
                source = f"{table.name} AT (VERSION => {version})"
                ours.check_rows(table, source)
                theirs.check_rows(table, source)
                if table != each.snapshots.get(version + 1) and not history.has_duckdb_rewritten:
                    # DuckDB 1.5.5 fails with an internal error on the statistics of a column that was widened later.
                    columns = {name: kind for name, kind in table.columns.items() if kind not in each.outgrown}
                    theirs.check_statistics(replace(table, columns=columns), source, random, filters=2)
            ours.check_statistics(each.table, each.table.name, random, filters=6)
            check_feeds(ours, db, each.snapshots, random)
            check_diffs(lake, each.snapshots, random)
    for path in lake.files():
        assert pq.read_table(path, partitioning=None).num_rows == pq.read_metadata(path).num_rows > 0, path


@pytest.mark.parametrize("writers", ["alone", "in_turn"])
@pytest.mark.parametrize("seed", range(SEEDS))
def test_written_history(seed: int, writers: str, tmp_path: Path) -> None:
    lake, random = Lake(tmp_path).create(), Random(f"{writers} {seed}")
    with ExitStack() as stack:
        shell, db = stack.enter_context(Shell(lake)), stack.enter_context(lake.duckdb())
        history = LakeHistory(lake, shell, db if writers == "in_turn" else None, random)
        stack.callback(lambda: (tmp_path / "history.sql").write_text("".join(history.script)))
        print(f"The lake and its history.sql are in {tmp_path}")
        play(lake, history, db, Random(seed))
