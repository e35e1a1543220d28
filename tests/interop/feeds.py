"""Ranges of a random history's change feed."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from random import Random

from tests.interop.answers import Answer
from tests.interop.model import Table

CHANGE_RANGES = 8


@dataclass
class Feed:
    before: Table
    steps: dict[int, Table]

    @property
    def after(self) -> Table:
        return self.steps[max(self.steps)]

    def query(self, columns: str = "*") -> str:
        arguments = f"'lake', 'main', '{self.after.name}', {min(self.steps)}, {max(self.steps)}"
        return f"SELECT {columns} FROM ducklake_table_changes({arguments})"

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

    def is_sound(self, answer: Answer) -> bool:
        """Which changes a feed lists depends on how rows were stored, which the model does not know, so DuckDB is the
        oracle. But 1.5.5 loses, doubles or misdates rows around some rewrites and merges, repeats rows updated twice
        in one transaction, and can call half of an update an insert. Its feed counts only where it shows none of that.
        """
        kinds = Counter(row[answer.columns.index("change_type")] for row in answer.rows)
        is_paired = kinds["update_preimage"] == kinds["update_postimage"]
        return self.replays(answer) and is_paired and len(set(map(repr, answer.rows))) == len(answer.rows)


def feeds(random: Random, snapshots: dict[int, Table]) -> Iterator[Feed]:
    states = {0: Table({}, []), **snapshots}
    ranges = [
        (first, last)
        for first in snapshots
        for last in snapshots
        if first <= last and first - 1 in states and states[first - 1].generation == states[last].generation
    ]
    for first, last in random.sample(ranges, min(len(ranges), CHANGE_RANGES)):
        yield Feed(states[first - 1], {at: states[at] for at in states if first <= at <= last})
