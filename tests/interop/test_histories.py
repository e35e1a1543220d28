"""Every snapshot of a random history reads as the model says. LAKEGLASS_SEEDS=N plays N histories."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import chdir
from dataclasses import dataclass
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


@dataclass
class Feed:
    query: str
    before: Table
    steps: dict[int, Table]

    def replays(self, answer: Answer) -> bool:
        """Whether the changes lead from the rows before to those of each snapshot in turn."""
        changes = [dict(zip(answer.columns, row, strict=True)) for row in answer.rows]

        def ids_at(version: int) -> Counter[int]:
            ids = Counter(row["id"] for row in self.before.rows)
            for change in changes:
                if change["snapshot_id"] <= version:
                    ids[change["id"]] += 1 if change["change_type"] in ("insert", "update_postimage") else -1
            return ids

        return all(change["snapshot_id"] >= min(self.steps) for change in changes) and all(
            ids_at(version) == Counter(row["id"] for row in table.rows) for version, table in self.steps.items()
        )


def snapshot_checks(random: Random, version: int, table: Table) -> Iterator[Check]:
    source = f"t AT (VERSION => {version})"
    yield f"SELECT * FROM {source}", table.answer()
    yield f"SELECT count(*) AS n FROM {source}", Answer(["n"], [[len(table.rows)]])
    for _ in range(FILTERS_A_SNAPSHOT):
        condition = random_filter(random, table)
        yield f"SELECT * FROM {source} WHERE {condition.sql}", table.answer(condition.test)


def feeds(random: Random, snapshots: dict[int, Table]) -> Iterator[Feed]:
    states = {0: Table({}, []), **snapshots}
    ranges = [(first, last) for first in snapshots for last in snapshots if first <= last and first - 1 in states]
    for first, last in random.sample(ranges, min(len(ranges), CHANGE_RANGES)):
        query = f"SELECT * FROM ducklake_table_changes('lake', 'main', 't', {first}, {last})"
        yield Feed(query, states[first - 1], {at: states[at] for at in states if first <= at <= last})


def change_checks(db: duck.Connection, feed: Feed) -> Iterator[Check]:
    """Which changes a feed lists depends on how rows were stored, which the model does not know. DuckDB is the oracle.

    DuckDB 1.5.5 loses, doubles or misdates rows around some rewrites and merges, and repeats rows
    updated twice in one transaction. Its feed counts only where it replays, and has no row twice.
    """
    answer = Answer.of(db.execute(feed.query).to_arrow_table())
    if feed.replays(answer) and len(set(map(repr, answer.rows))) == len(answer.rows):
        yield feed.query, answer


@pytest.mark.parametrize("seed", range(SEEDS))
def test_random_history(seed: int, tmp_path: Path) -> None:
    random = Random(seed)
    with chdir(tmp_path), duck.open_lake(f"DATA_INLINING_ROW_LIMIT {random.choice([0, 10, 10])}") as db:
        history = History(db, random)
        history.play(STEPS)
        checks = [check for snapshot in history.snapshots.items() for check in snapshot_checks(random, *snapshot)]
        sampled = list(feeds(random, history.snapshots))
        checks += [check for feed in sampled for check in change_checks(db, feed)]
    (tmp_path / "history.sql").write_text(";\n".join(history.script))

    outcomes = cli.ask_all(tmp_path / "catalog.sqlite", [query for query, _ in checks])
    faults = [
        f"{query} => {fault}"
        for (query, expected), got in zip(checks, outcomes, strict=True)
        if (fault := difference(expected, got) if isinstance(got, Answer) else got)
    ]
    replayed = cli.ask_all(tmp_path / "catalog.sqlite", [feed.query for feed in sampled])
    faults += [
        f"{feed.query} does not lead to the rows after it"
        for feed, got in zip(sampled, replayed, strict=True)
        if not (isinstance(got, Answer) and feed.replays(got))
    ]
    if faults:
        summary = f"{len(faults)} of {len(checks)} checks failed. The lake and its history.sql are in {tmp_path}"
        pytest.fail("\n".join([summary, *faults[:8]]), pytrace=False)
