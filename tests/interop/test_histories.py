"""Every snapshot of a random history reads as the model says. LAKEGLASS_SEEDS=N plays N histories."""

import os
from collections.abc import Iterator
from contextlib import chdir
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
CHANGE_RANGES = 5

Check = tuple[str, Answer]


def snapshot_checks(random: Random, version: int, table: Table) -> Iterator[Check]:
    source = f"t AT (VERSION => {version})"
    yield f"SELECT * FROM {source}", table.answer()
    yield f"SELECT count(*) AS n FROM {source}", Answer(["n"], [[len(table.rows)]])
    for _ in range(FILTERS_A_SNAPSHOT):
        condition = random_filter(random, table)
        yield f"SELECT * FROM {source} WHERE {condition.sql}", table.answer(condition.test)


def change_checks(random: Random, db: duck.Connection, versions: list[int]) -> Iterator[Check]:
    """The feed depends on how rows were stored, which the model does not know. DuckDB is its oracle."""
    ranges = [sorted(random.choices(versions, k=2)) for _ in range(CHANGE_RANGES - 1)]
    for first, last in [[versions[0], versions[-1]], *ranges]:
        query = f"SELECT * FROM ducklake_table_changes('lake', 'main', 't', {first}, {last})"
        yield query, Answer.of(db.execute(query).to_arrow_table())


@pytest.mark.parametrize("seed", range(SEEDS))
def test_random_history(seed: int, tmp_path: Path) -> None:
    random = Random(seed)
    with chdir(tmp_path), duck.open_lake(f"DATA_INLINING_ROW_LIMIT {random.choice([0, 10, 10])}") as db:
        history = History(db, random)
        history.play(STEPS)
        checks = [check for snapshot in history.snapshots.items() for check in snapshot_checks(random, *snapshot)]
        checks += change_checks(random, db, list(history.snapshots))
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
