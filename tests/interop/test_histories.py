"""Every snapshot of a random history reads as the model says. LAKEGLASS_SEEDS=N plays N histories."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import chdir
from itertools import islice
from pathlib import Path
from random import Random

import pytest

from tests.fixtures import duck
from tests.interop import cli
from tests.interop.answers import Answer, difference
from tests.interop.history import History
from tests.interop.model import Table, random_filter

SEEDS = int(os.environ.get("LAKEGLASS_SEEDS", "10"))
STEPS = 20
FILTERS_A_SNAPSHOT = 3
CHANGE_RANGES = 8

Check = tuple[str, Answer]


def snapshot_checks(random: Random, version: int, table: Table) -> Iterator[Check]:
    source = f"t AT (VERSION => {version})"
    yield f"SELECT * FROM {source}", table.answer()
    yield f"SELECT count(*) AS n FROM {source}", Answer(["n"], [[len(table.rows)]])
    for _ in range(FILTERS_A_SNAPSHOT):
        condition = random_filter(random, table)
        yield f"SELECT * FROM {source} WHERE {condition.sql}", table.answer(condition.test)


def change_checks(random: Random, db: duck.Connection, snapshots: dict[int, Table]) -> Iterator[Check]:
    """The feed depends on how rows were stored, which the model does not know, so DuckDB is its oracle.

    DuckDB 1.5.5 loses or doubles rows around some rewrites, and rows inserted and updated in one transaction.
    A range counts only where its feed leads from the model's rows before it to the model's rows after it.
    """
    states = {0: Table({}, []), **snapshots}
    ranges = [(first, last) for first in snapshots for last in snapshots if first <= last and first - 1 in states]
    for first, last in random.sample(ranges, len(ranges)):
        query = f"SELECT * FROM ducklake_table_changes('lake', 'main', 't', {first}, {last})"
        feed = db.execute(query).to_arrow_table()
        ids = Counter(row["id"] for row in states[first - 1].rows)
        for change in feed.select(["id", "change_type"]).to_pylist():
            ids[change["id"]] += 1 if change["change_type"] in ("insert", "update_postimage") else -1
        if ids == Counter(row["id"] for row in states[last].rows):
            yield query, Answer.of(feed)


@pytest.mark.parametrize("seed", range(SEEDS))
def test_random_history(seed: int, tmp_path: Path) -> None:
    random = Random(seed)
    with chdir(tmp_path), duck.open_lake(f"DATA_INLINING_ROW_LIMIT {random.choice([0, 10, 10])}") as db:
        history = History(db, random)
        history.play(STEPS)
        checks = [check for snapshot in history.snapshots.items() for check in snapshot_checks(random, *snapshot)]
        checks += islice(change_checks(random, db, history.snapshots), CHANGE_RANGES)
    (tmp_path / "history.sql").write_text(";\n".join(history.script))

    outcomes = cli.ask_all(tmp_path / "catalog.sqlite", [query for query, _ in checks])
    faults = [
        f"{query} => {fault}"
        for (query, expected), got in zip(checks, outcomes, strict=True)
        if (fault := difference(expected, got) if isinstance(got, Answer) else got)
    ]
    if faults:
        summary = f"{len(faults)} of {len(checks)} checks failed. The lake and its history.sql are in {tmp_path}"
        pytest.fail("\n".join([summary, *faults[:8]]), pytrace=False)
