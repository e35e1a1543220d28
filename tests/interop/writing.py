"""A random history of two tables that lakeglass writes, alone or in turn with DuckDB."""

from collections.abc import Callable
from dataclasses import replace
from itertools import count
from random import Random

from tests.fixtures import duck
from tests.interop.extremes import ALL, SHARED
from tests.interop.history import Engine, History
from tests.interop.lakes import Lake, Rows, Shell, lakeglass
from tests.interop.model import Table

Step = Callable[[], None]
# DuckDB's own Parquet files hold these under their own types.
ADDABLE = SHARED.keys() - {"TIMESTAMP_S"}

LOST_BOUNDS = (
    "SELECT 1 FROM ducklake_table_column_stats own JOIN ducklake_file_column_stats file USING (table_id, column_id)"
    " WHERE own.min_value IS NULL AND file.min_value IS NOT NULL"
)


class TableHistory(History):
    """The further things that can happen to one table."""

    generations = count(1)

    def insert_defaults(self) -> None:
        # A FLOAT's default is text, which is another number once the column is a DOUBLE.
        left_out = [name for name in self.free_columns()[-2:] if self.table.columns[name] != "DOUBLE"]
        names = [name for name in reversed(self.table.columns) if name not in left_out]
        rows = [row | {name: self.table.defaults[name] for name in left_out} for row in self.new_rows()]
        self.table.rows += rows
        self.run(f"INSERT INTO {self.table.name} ({', '.join(names)}) {self.values(rows, names)}")

    def insert_copies(self) -> None:
        rows, condition = self.some_rows()
        shift = next(self.ids)
        self.ids = count(2 * shift + 1)
        self.table.rows += [row | {"id": row["id"] + shift} for row in rows]
        name = self.table.name
        self.run(f"INSERT INTO {name} SELECT * REPLACE (id + {shift} AS id) FROM {name} WHERE {condition}")

    def upsert(self) -> None:
        """DuckDB takes one action on matched rows; lakeglass takes two."""
        table, source, (old, _) = self.table, self.new_rows(), self.some_rows()
        for row, match in zip(source[1:], old, strict=False):
            row["id"] = match["id"]
        doomed = source[-1]["id"] if self.may_mix_actions() and source[-1]["id"] in ids_of(table) else None
        replaced = {row["id"] for row in source}
        table.rows = [row for row in table.rows if row["id"] not in replaced]
        table.rows += [row for row in source if row["id"] != doomed]
        names = list(table.columns)
        self.run(
            f"MERGE INTO {table.name} AS o USING ({self.values(source, names)}) AS n({', '.join(names)})"
            f" ON o.id + 0 = n.id {'' if doomed is None else f'WHEN MATCHED AND n.id = {doomed} THEN DELETE'}"
            f" WHEN MATCHED THEN UPDATE SET {', '.join(f'{name} = n.{name}' for name in names)}"
            " WHEN NOT MATCHED THEN INSERT"
        )

    def may_mix_actions(self) -> bool:
        return self.table.types is ALL

    def truncate(self) -> None:
        self.table.rows = []
        self.run(f"TRUNCATE {self.table.name}")

    def reshape_column(self) -> None:
        types, columns = self.table.types, self.table.columns
        if options := [(name, *change) for name in self.free_columns() for change in types[columns[name]].reshapes]:
            name, clause, type_name, convert = self.random.choice(options)
            self.outgrown.add(columns[name])
            self.table.convert_column(name, type_name, convert)
            self.alter(clause.format(name))

    def sort(self) -> None:
        names = [name for name, type_name in self.table.columns.items() if self.table.types[type_name].is_ordered]
        self.table.sort_columns = tuple(self.random.sample(names, min(len(names), self.random.randint(0, 2))))
        orders = ["ASC", "DESC", "DESC NULLS FIRST"]
        keys = ", ".join(f"{name} {self.random.choice(orders)}" for name in self.table.sort_columns)
        self.alter(f"SET SORTED BY ({keys})" if keys else "RESET SORTED BY")

    def comment(self) -> None:
        subject = self.random.choice(["TABLE {}", "COLUMN {}.id"]).format(self.table.name)
        self.run(f"COMMENT ON {subject} IS 'about {self.random.random()}'")

    def rename(self) -> None:
        name = self.table.name[0] if self.table.name[1:] else f"{self.table.name}2"
        self.alter(f"RENAME TO {name}")
        self.table.name = name

    def recreate(self) -> None:
        table = self.table
        self.table = Table(table.columns, table.rows, table.types, table.name, next(self.generations))
        self.table.defaults = dict.fromkeys(table.columns)
        self.run(f"CREATE OR REPLACE TABLE {table.name} AS FROM {table.name}")

    def add_file(self, lake: Lake) -> None:
        table = self.table
        if table.partition_columns:
            return
        names = [name for name, type_name in table.columns.items() if type_name in ADDABLE]
        missing = {name: table.defaults[name] for name in table.columns if name not in names}
        rows = [row | missing for row in self.new_rows()]
        table.rows += rows
        self.random.shuffle(names)
        path = self.random.choice([lake.folder, lake.data]) / f"added-{table.name[0]}-{rows[0]['id']}.parquet"
        path.parent.mkdir(exist_ok=True)
        duck.scratch().execute(f"COPY (FROM ({self.values(rows, names)}) AS v({', '.join(names)})) TO '{path}'")
        self.run(f"CALL ducklake_add_data_files('lake', '{table.name}', '{path}', allow_missing => true)")

    def restore(self, lake: Lake) -> None:
        now = self.table
        versions = [
            at for at, old in self.snapshots.items() if old.generation == now.generation or old.name == now.name
        ]
        version = self.random.choice(versions)
        old = self.snapshots[version]
        generation = now.generation if old.generation == now.generation else next(self.generations)
        self.table = replace(old.copy(), name=now.name, generation=generation, late_buckets=old.partition_columns)
        self.engine(f"-- lakeglass restore catalog.sqlite {now.name} --at {version}")
        lakeglass("restore", lake.catalog, now.name, "--at", str(version))

    def row_steps(self) -> dict[Step, int]:
        return {self.insert: 8, self.insert_defaults: 2, self.delete: 6, self.update: 5, self.upsert: 2}

    def schema_steps(self) -> dict[Step, int]:
        return {
            self.add_column: 3,
            self.drop_column: 1,
            self.rename_column: 1,
            self.promote_column: 2,
            self.reshape_column: 3,
            self.partition: 2,
            self.sort: 1,
            self.comment: 1,
            self.rename: 1,
        }

    def all_steps(self) -> dict[Step, int]:
        return self.row_steps() | self.schema_steps() | {self.insert_copies: 1, self.truncate: 1, self.recreate: 1}


def ids_of(table: Table) -> set[int]:
    return {row["id"] for row in table.rows}


class LakeHistory:
    """`db`, if there is one, makes about half of the steps."""

    def __init__(self, lake: Lake, shell: Shell, db: duck.Connection | None, random: Random) -> None:
        self.lake, self.shell, self.random = lake, shell, random
        self.writers: dict[str, Engine] = {"shell": shell, "rival": lake.sql}
        if db:
            self.writers["DuckDB"] = lambda sql: db.execute(sql).fetchall()
        self.writer = "shell"
        self.script: list[str] = []
        # DuckDB 1.5.5 then narrows the table's bounds, and filters old snapshots by them.
        self.has_duckdb_rewritten = False
        self.tables = [TableHistory(self.run, random, SHARED if db else ALL, name) for name in "tu"]

    def run(self, sql: str) -> Rows:
        if not sql.startswith("SELECT"):
            self.script.append(f"/* {self.writer} */ {sql};\n")
        rows = [] if sql.startswith("--") else self.writers[self.writer](sql)
        if self.writer == "DuckDB" and "SET TYPE" in sql:
            # DuckDB 1.5.5 would go on using the statistics that it has cached in the old type.
            self.writers["DuckDB"](f"USE memory; DETACH lake; {self.lake.attachment()}")
        return rows

    def record(self) -> None:
        for history in self.tables:
            history.record()

    def begin(self) -> None:
        options = {
            "data_inlining_row_limit": self.random.choice([0, 10, 10, 10, 40]),
            # DuckDB 1.5.5 keeps wrong bounds for a table once one of its row groups has only NULLs.
            "parquet_row_group_size": 100_000 if "DuckDB" in self.writers else self.random.choice([4, 100_000]),
            "delete_older_than": "0 seconds",
        }
        for name, value in options.items():
            self.run(f"CALL lake.set_option('{name}', '{value}')")
        self.run("BEGIN")
        for history in self.tables:
            history.create()
            if self.random.random() < 0.3:
                history.partition()
        self.run("COMMIT")
        self.record()

    def some_table(self) -> TableHistory:
        return self.random.choices(self.tables, [4, 1])[0]

    def take(self, weights: dict[Step, int]) -> None:
        self.random.choices(list(weights), list(weights.values()))[0]()

    def duckdb_may_write(self) -> bool:
        """DuckDB 1.5.5 can lose a column's bounds, and its next insert then takes its own for the whole table's."""
        return "DuckDB" in self.writers and not self.lake.in_sqlite(LOST_BOUNDS)

    def step(self) -> None:
        self.writer = self.random.choice(["shell", "DuckDB"]) if self.duckdb_may_write() else "shell"
        history = self.some_table()
        weights = history.all_steps() | {
            self.transaction: 6,
            lambda: history.add_file(self.lake): 2,
            history.flush: 4,
            self.merge: 4,
            lambda: self.rewrite(history): 3,
            history.expire: 2,
            self.checkpoint: 1,
        }
        if self.writer == "shell":
            weights |= {lambda: history.restore(self.lake): 3, self.overtaken_transaction: 3, self.reopen: 1}
        self.take(weights)
        self.record()

    def transaction(self) -> None:
        before = [history.table.copy() for history in self.tables]
        self.run("BEGIN")
        if self.writer == "DuckDB":
            # DuckDB refuses or garbles many longer mixtures.
            for history in self.tables:
                self.take(history.row_steps())
        else:
            for _ in range(self.random.randint(2, 6)):
                self.take(self.some_table().all_steps())
        if self.random.random() < 0.8:
            self.run("COMMIT")
        else:
            self.run("ROLLBACK")
            for history, table in zip(self.tables, before, strict=True):
                history.table = table

    def overtaken_transaction(self) -> None:
        """Another process changes one table while a transaction on the other is open."""
        ours, theirs = self.random.sample(self.tables, 2)
        before = ours.table.copy()
        self.run("BEGIN")
        for _ in range(self.random.randint(1, 5)):
            self.take(ours.all_steps())
        pending, ours.table = ours.table, before
        self.writer = "DuckDB" if self.duckdb_may_write() else "rival"
        self.take(theirs.all_steps())
        self.record()
        ours.table, self.writer = pending, "shell"
        self.run("COMMIT")

    def keep_duckdb_from_sorting(self) -> None:
        """DuckDB 1.5.5 gives rows new ids when it sorts the files that it merges."""
        if any(history.table.sort_columns for history in self.tables):
            self.writer = "shell"

    def merge(self) -> None:
        self.keep_duckdb_from_sorting()
        self.tables[0].merge()

    def rewrite(self, history: TableHistory) -> None:
        if self.writer == "DuckDB":
            # DuckDB 1.5.5 doubles old rows if it flushes the deletes of a file that it has rewritten.
            history.flush()
            self.has_duckdb_rewritten = True
        history.rewrite()

    def checkpoint(self) -> None:
        self.keep_duckdb_from_sorting()
        self.has_duckdb_rewritten |= self.writer == "DuckDB"
        self.run("CHECKPOINT")
        self.run("CALL ducklake_delete_orphaned_files('lake', cleanup_all => true)")

    def reopen(self) -> None:
        self.run("-- a new process")
        self.shell.close()
        self.shell.open()
