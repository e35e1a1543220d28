"""Plays a random history of one table through an engine and through the model."""

from collections.abc import Callable
from itertools import count
from random import Random
from typing import Any

import duckdb

from tests.interop.model import TYPES, Row, Table, Type, literal, untyped_literal

# Runs a statement, and gives its rows.
Engine = Callable[[str], list[tuple[Any, ...]]]


class History:
    """Each step changes both `table` and the lake; `snapshots` keeps the model as of each snapshot that remains."""

    def __init__(self, engine: Engine, random: Random, types: dict[str, Type] = TYPES, name: str = "t") -> None:
        self.engine = engine
        self.random = random
        self.script: list[str] = []
        self.snapshots: dict[int, Table] = {}
        self.ids = count()
        self.names = (f"c{number}" for number in count())
        self.dropped_names: list[str] = []
        # The types that some column had before it was widened.
        self.outgrown: set[str] = set()
        columns = {next(self.names): random.choice(list(types)) for _ in range(4)}
        self.table = Table({"id": "BIGINT", **columns}, [], types, name, defaults=dict.fromkeys(columns))

    def play(self, steps: int) -> None:
        self.create()
        self.record()
        weights = {
            self.insert: 9,
            self.delete: 5,
            self.update: 4,
            self.transaction: 2,
            self.add_column: 2,
            self.drop_column: 1,
            self.rename_column: 1,
            self.promote_column: 2,
            self.partition: 2,
            self.flush: 2,
            self.merge: 2,
            self.rewrite: 2,
            self.expire: 1,
        }
        for step in [self.insert, *self.random.choices(list(weights), list(weights.values()), k=steps)]:
            step()
            self.record()

    def run(self, sql: str) -> None:
        self.engine(sql)
        self.script.append(sql)

    def alter(self, clause: str) -> None:
        self.run(f"ALTER TABLE {self.table.name} {clause}")

    def record(self) -> None:
        self.snapshots = {
            version: self.snapshots.get(version) or self.table.copy()
            for (version,) in self.engine("SELECT snapshot_id FROM lake.snapshots() ORDER BY 1")
            if version > 0
        }

    def create(self) -> None:
        self.run(f"CREATE TABLE {self.table.name} ({', '.join(map(' '.join, self.table.columns.items()))})")

    def new_rows(self) -> list[Row]:
        columns = self.table.columns
        choices = {name: self.neighbouring_values(type_name) for name, type_name in columns.items()}
        return [
            {name: next(self.ids) if name == "id" else self.random.choice(choices[name]) for name in columns}
            for _ in range(self.random.choice([1, 3, 10, 11, 30]))
        ]

    def values(self, rows: list[Row], names: list[str]) -> str:
        tuples = (", ".join(literal(row[name], self.table.columns[name]) for name in names) for row in rows)
        return f"VALUES ({'), ('.join(tuples)})"

    def insert(self) -> None:
        rows = self.new_rows()
        self.table.rows += rows
        self.run(f"INSERT INTO {self.table.name} {self.values(rows, list(self.table.columns))}")

    def neighbouring_values(self, type_name: str) -> list[Any]:
        values = self.table.types[type_name].values
        start = self.random.randrange(len(values))
        return values[start : start + self.random.randint(0, 3)] + [None] * self.random.randint(0, 1) or [None]

    def some_rows(self) -> tuple[list[Row], str]:
        """Rows and the condition for them, in a form that DuckDB cannot prune by: it sometimes prunes wrongly."""
        rows = self.table.rows
        size = min(len(rows), self.random.choice([1, 2, 5, 12, 30]))
        start = self.random.randint(0, len(rows) - size)
        chosen = self.random.choice([rows[start : start + size], self.random.sample(rows, size)])
        return chosen, f"list_position({[row['id'] for row in chosen]}::BIGINT[], id) IS NOT NULL"

    def free_columns(self) -> list[str]:
        """Those that may change: DuckDB refuses to drop or retype a key."""
        keys = ("id", *self.table.partition_columns, *self.table.sort_columns)
        return [name for name in self.table.columns if name not in keys]

    def some_column(self) -> str | None:
        names = self.free_columns()
        return self.random.choice(names) if names else None

    def delete(self) -> None:
        rows, condition = self.some_rows()
        ids = {row["id"] for row in rows}
        self.table.rows = [row for row in self.table.rows if row["id"] not in ids]
        self.run(f"DELETE FROM {self.table.name} WHERE {condition}")

    def update(self) -> None:
        if names := list(self.table.columns)[1:]:
            name = self.random.choice(names)
            value = self.random.choice(self.neighbouring_values(self.table.columns[name]))
            rows, condition = self.some_rows()
            for row in rows:
                row[name] = value
            assignment = f"{name} = {literal(value, self.table.columns[name])}"
            self.run(f"UPDATE {self.table.name} SET {assignment} WHERE {condition}")

    def transaction(self) -> None:
        self.run("BEGIN")
        self.insert()
        self.random.choice([self.delete, self.update])()
        self.run("COMMIT")

    def new_name(self) -> str:
        """Often one that another column had before."""
        name = self.dropped_names.pop() if self.dropped_names else next(self.names)
        return self.new_name() if name in self.table.columns else name

    def add_column(self) -> None:
        name, type_name = self.new_name(), self.random.choice(list(self.table.types))
        value = self.random.choice(self.neighbouring_values(type_name))
        # A default has to be a plain literal, and DuckDB takes the text NULL for none.
        is_plain = not isinstance(value, list | dict | tuple) and str(value).isprintable() and value != "NULL"
        default = value if is_plain else None
        self.table.change_column(name, type_name, lambda _: default)
        clause = "" if default is None else f" DEFAULT {untyped_literal(default)}"
        self.alter(f"ADD COLUMN {name} {type_name}{clause}")

    def drop_column(self) -> None:
        if name := self.some_column():
            del self.table.columns[name]
            self.dropped_names.append(name)
            self.alter(f"DROP COLUMN {name}")

    def rename_column(self) -> None:
        if old := self.some_column():
            new = self.new_name()
            self.table.columns = {new if name == old else name: kind for name, kind in self.table.columns.items()}
            self.table.change_column(new, self.table.columns[new], lambda row: row.pop(old))
            self.dropped_names.append(old)
            self.alter(f"RENAME {old} TO {new}")

    def promote_column(self) -> None:
        options = [
            (name, *promotion)
            for name in self.free_columns()
            for promotion in self.table.types[self.table.columns[name]].promotions.items()
        ]
        if options:
            name, wider, convert = self.random.choice(options)
            self.outgrown.add(self.table.columns[name])
            self.table.convert_column(name, wider, convert)
            self.alter(f"ALTER {name} SET TYPE {wider}")

    def partition(self) -> None:
        transforms = {name: self.table.types[type_name].transforms for name, type_name in self.table.columns.items()}
        transforms["id"] = ("bucket(2, {})",)
        names = [name for name in transforms if transforms[name]]
        chosen = self.random.sample(names, min(len(names), self.random.choice([0, 1, 1, 2])))
        self.table.partition_columns = tuple(chosen)
        keys = ", ".join(self.random.choice(transforms[name]).format(name) for name in chosen)
        self.table.late_buckets = tuple(chosen) if "bucket" in keys and self.snapshots else ()
        self.alter(f"SET PARTITIONED BY ({keys})" if keys else "RESET PARTITIONED BY")

    def flush(self) -> None:
        self.run("CALL ducklake_flush_inlined_data('lake')")

    def merge(self) -> None:
        self.run("CALL ducklake_merge_adjacent_files('lake')")

    def rewrite(self) -> None:
        try:
            self.run(f"CALL ducklake_rewrite_data_files('lake', '{self.table.name}', delete_threshold => 0.1)")
        except duckdb.TransactionException as error:
            # DuckDB 1.5.5 cannot commit a rewrite while inlined rows hold floats or have an older schema.
            if "inlined-data aggregates" not in str(error):
                raise

    def expire(self) -> None:
        if older := list(self.snapshots)[:-1]:
            versions = self.random.sample(older, self.random.randint(1, min(3, len(older))))
            self.run(f"CALL ducklake_expire_snapshots('lake', versions => {versions})")
            self.run("CALL ducklake_cleanup_old_files('lake', cleanup_all => true)")
