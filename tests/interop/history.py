"""Plays a random history of one table, `t`, through DuckDB and through the model."""

from copy import deepcopy
from itertools import count
from random import Random
from typing import Any

import duckdb

from tests.fixtures import duck
from tests.interop.model import TYPES, Row, Table, literal, untyped_literal


class History:
    """Each step changes both `table` and the lake; `snapshots` keeps the model as of each snapshot that remains."""

    def __init__(self, db: duck.Connection, random: Random) -> None:
        self.db = db
        self.random = random
        self.script: list[str] = []
        self.snapshots: dict[int, Table] = {}
        self.ids = count()
        self.names = (f"c{number}" for number in count())
        self.dropped_names: list[str] = []
        self.partition_columns: list[str] = []
        columns = {next(self.names): random.choice(list(TYPES)) for _ in range(4)}
        self.table = Table({"id": "BIGINT", **columns}, [])

    def play(self, steps: int) -> None:
        self.run(f"CREATE TABLE t ({', '.join(' '.join(column) for column in self.table.columns.items())})")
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
        duck.run_script(self.db, sql)
        self.script.append(sql)

    def record(self) -> None:
        self.snapshots = {
            version: self.snapshots.get(version) or deepcopy(self.table)
            for (version,) in self.db.execute("SELECT snapshot_id FROM lake.snapshots() ORDER BY 1").fetchall()
            if version > 0
        }

    def insert(self) -> None:
        columns = self.table.columns
        choices = {name: self.neighbouring_values(type_name) for name, type_name in columns.items()}
        rows = [
            {name: next(self.ids) if name == "id" else self.random.choice(choices[name]) for name in columns}
            for _ in range(self.random.choice([1, 3, 10, 11, 30]))
        ]
        self.table.rows += rows
        tuples = (", ".join(literal(row[name], columns[name]) for name in columns) for row in rows)
        self.run(f"INSERT INTO t VALUES ({'), ('.join(tuples)})")

    def neighbouring_values(self, type_name: str) -> list[Any]:
        values = TYPES[type_name].values
        start = self.random.randrange(len(values))
        return values[start : start + self.random.randint(0, 3)] + [None] * self.random.randint(0, 1) or [None]

    def some_rows(self) -> tuple[list[Row], str]:
        """Rows and the condition for them, in a form that DuckDB cannot prune by: it sometimes prunes wrongly."""
        rows = self.table.rows
        size = min(len(rows), self.random.choice([1, 2, 5, 12, 30]))
        start = self.random.randint(0, len(rows) - size)
        chosen = self.random.choice([rows[start : start + size], self.random.sample(rows, size)])
        return chosen, f"list_position({[row['id'] for row in chosen]}::BIGINT[], id) IS NOT NULL"

    def some_column(self) -> str | None:
        """A column that is free to change: DuckDB refuses to drop or retype a partition key."""
        names = [name for name in self.table.columns if name != "id" and name not in self.partition_columns]
        return self.random.choice(names) if names else None

    def delete(self) -> None:
        rows, condition = self.some_rows()
        ids = {row["id"] for row in rows}
        self.table.rows = [row for row in self.table.rows if row["id"] not in ids]
        self.run(f"DELETE FROM t WHERE {condition}")

    def update(self) -> None:
        if names := list(self.table.columns)[1:]:
            name = self.random.choice(names)
            value = self.random.choice(self.neighbouring_values(self.table.columns[name]))
            rows, condition = self.some_rows()
            for row in rows:
                row[name] = value
            self.run(f"UPDATE t SET {name} = {literal(value, self.table.columns[name])} WHERE {condition}")

    def transaction(self) -> None:
        self.run("BEGIN")
        self.insert()
        self.random.choice([self.delete, self.update])()
        self.run("COMMIT")

    def new_name(self) -> str:
        """Often one that another column had before."""
        return self.dropped_names.pop() if self.dropped_names else next(self.names)

    def add_column(self) -> None:
        name, type_name = self.new_name(), self.random.choice(list(TYPES))
        value = self.random.choice(self.neighbouring_values(type_name))
        # A default has to be a plain literal.
        default = None if isinstance(value, list | dict) else value
        self.table.columns[name] = type_name
        for row in self.table.rows:
            row[name] = default
        clause = "" if default is None else f" DEFAULT {untyped_literal(default)}"
        self.run(f"ALTER TABLE t ADD COLUMN {name} {type_name}{clause}")

    def drop_column(self) -> None:
        if name := self.some_column():
            del self.table.columns[name]
            self.dropped_names.append(name)
            self.run(f"ALTER TABLE t DROP COLUMN {name}")

    def rename_column(self) -> None:
        if old := self.some_column():
            new = self.new_name()
            self.table.columns = {new if name == old else name: kind for name, kind in self.table.columns.items()}
            for row in self.table.rows:
                row[new] = row.pop(old)
            self.dropped_names.append(old)
            self.run(f"ALTER TABLE t RENAME {old} TO {new}")

    def promote_column(self) -> None:
        options = [
            (name, *promotion)
            for name, type_name in self.table.columns.items()
            for promotion in TYPES[type_name].promotions.items()
            if name not in self.partition_columns
        ]
        if options:
            name, wider, convert = self.random.choice(options)
            self.table.columns[name] = wider
            for row in self.table.rows:
                row[name] = None if row[name] is None else convert(row[name])
            self.run(f"ALTER TABLE t ALTER {name} SET TYPE {wider}")

    def partition(self) -> None:
        transforms = {name: TYPES[type_name].transforms for name, type_name in self.table.columns.items()}
        transforms["id"] = ("bucket(2, {})",)
        names = [name for name in transforms if transforms[name]]
        self.partition_columns = self.random.sample(names, min(len(names), self.random.choice([0, 1, 1, 2])))
        keys = ", ".join(self.random.choice(transforms[name]).format(name) for name in self.partition_columns)
        self.run(f"ALTER TABLE t SET PARTITIONED BY ({keys})" if keys else "ALTER TABLE t RESET PARTITIONED BY")

    def flush(self) -> None:
        self.run("CALL ducklake_flush_inlined_data('lake')")

    def merge(self) -> None:
        self.run("CALL ducklake_merge_adjacent_files('lake')")

    def rewrite(self) -> None:
        try:
            self.run("CALL ducklake_rewrite_data_files('lake', 't', delete_threshold => 0.1)")
        except duckdb.TransactionException as error:
            # DuckDB 1.5.5 cannot commit a rewrite while inlined rows hold floats or have an older schema.
            if "inlined-data aggregates" not in str(error):
                raise

    def expire(self) -> None:
        if older := list(self.snapshots)[:-1]:
            versions = self.random.sample(older, self.random.randint(1, min(3, len(older))))
            self.run(f"CALL ducklake_expire_snapshots('lake', versions => {versions})")
            self.run("CALL ducklake_cleanup_old_files('lake', cleanup_all => true)")
