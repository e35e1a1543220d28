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
from tests.interop.feeds import feeds
from tests.interop.history import History
from tests.interop.model import Table, random_filter

SEEDS = int(os.environ.get("LAKEGLASS_SEEDS", "10"))
STEPS = 20
FILTERS_A_SNAPSHOT = 3

Check = tuple[str, Answer]


def snapshot_checks(random: Random, version: int, table: Table) -> Iterator[Check]:
    source = f"t AT (VERSION => {version})"
    yield f"SELECT * FROM {source}", table.answer()
    yield f"SELECT count(*) AS n FROM {source}", Answer(["n"], [[len(table.rows)]])
    for _ in range(FILTERS_A_SNAPSHOT):
        condition = random_filter(random, table)
        yield f"SELECT * FROM {source} WHERE {condition.sql}", table.answer(condition.test)


@pytest.mark.parametrize("seed", range(SEEDS))
def test_random_history(seed: int, tmp_path: Path) -> None:
    random = Random(seed)
    with chdir(tmp_path), duck.open_lake(f"DATA_INLINING_ROW_LIMIT {random.choice([0, 10, 10])}") as db:
        history = History(lambda sql: db.execute(sql).fetchall(), random)
        history.play(STEPS)
        checks = [check for snapshot in history.snapshots.items() for check in snapshot_checks(random, *snapshot)]
        sampled = list(feeds(random, history.snapshots))
        for feed in sampled:
            answer = Answer.of(db.execute(feed.query()).to_arrow_table())
            checks += [(feed.query(), answer)] if feed.is_sound(answer) else []
    (tmp_path / "history.sql").write_text(";\n".join(history.script))

    outcomes = cli.ask_all(tmp_path / "catalog.sqlite", [query for query, _ in checks])
    faults = [
        f"{query} => {fault}"
        for (query, expected), got in zip(checks, outcomes, strict=True)
        if (fault := difference(expected, got) if isinstance(got, Answer) else got)
    ]
    replayed = cli.ask_all(tmp_path / "catalog.sqlite", [feed.query() for feed in sampled])
    faults += [
        f"{feed.query()} does not lead to the rows after it"
        for feed, got in zip(sampled, replayed, strict=True)
        if not (isinstance(got, Answer) and feed.replays(got))
    ]
    if faults:
        summary = f"{len(faults)} of {len(checks)} checks failed. The lake and its history.sql are in {tmp_path}"
        pytest.fail("\n".join([summary, *faults[:8]]), pytrace=False)
