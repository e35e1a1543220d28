"""A table as plain Python: what each snapshot of a random history should hold, and which rows a filter should keep."""

import math
import operator
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import date, datetime, time
from decimal import Decimal
from random import Random
from typing import Any

import pyarrow as pa

from tests.fixtures import duck
from tests.interop.answers import Answer

Row = dict[str, Any]


@dataclass(frozen=True)
class Type:
    # None if the values are only ever compared as text.
    arrow: pa.DataType | None
    # In ascending order, so that a batch of neighbours has narrow statistics.
    values: list[Any]
    promotions: dict[str, Callable[[Any], Any]] = field(default_factory=dict)
    # Partition keys, with `{}` for the column.
    transforms: tuple[str, ...] = ()
    # Changes to nested fields: the clause of ALTER TABLE, with `{}` for the column, the new type and the new value.
    reshapes: tuple[tuple[str, str, Callable[[Any], Any]], ...] = ()
    is_ordered: bool = True


DAYS = [date(1969, 12, 31), date(2023, 12, 31), date(2024, 1, 1), date(2024, 2, 29), date(2025, 2, 1)]
BY_VALUE = ("{}", "bucket(3, {})")
TYPES = {
    "BOOLEAN": Type(pa.bool_(), [False, True], transforms=("{}",)),
    "SMALLINT": Type(pa.int16(), [-32768, -1, 0, 9, 10, 32767], {"INTEGER": int, "BIGINT": int}, BY_VALUE),
    "INTEGER": Type(
        pa.int32(),
        [-(2**31), -5, 0, 9, 100, 2**31 - 1],
        {"BIGINT": int, "DECIMAL(20,4)": Decimal, "DOUBLE": float},
        BY_VALUE,
    ),
    "BIGINT": Type(pa.int64(), [-(2**63), -5, 0, 9, 100, 2**53 + 1, 2**63 - 1], transforms=BY_VALUE),
    "DECIMAL(6,2)": Type(
        pa.decimal128(6, 2), [*map(Decimal, ["-9999.99", "-0.01", "0", "9.5", "10.25"])], {"DECIMAL(20,4)": Decimal}
    ),
    "DECIMAL(20,4)": Type(pa.decimal128(20, 4), [*map(Decimal, ["-1e15", "0", "0.0001", "9.5", "100"])]),
    "FLOAT": Type(pa.float32(), [-2.5, 0.0, pa.scalar(0.1, pa.float32()).as_py(), 9.0, math.nan], {"DOUBLE": float}),
    "DOUBLE": Type(pa.float64(), [-math.inf, -2.5, -0.0, 0.0, 0.1, 9.0, 1e100, math.inf, math.nan]),
    "VARCHAR": Type(pa.string(), ["", "100%", "a", "a b/c", "ab", "it's", "x" * 40, "é"], transforms=BY_VALUE),
    "DATE": Type(
        pa.date32(), DAYS, {"TIMESTAMP": lambda day: datetime.combine(day, time())}, ("{}", "year({})", "month({})")
    ),
    "TIMESTAMP": Type(
        pa.timestamp("us"),
        [datetime.combine(day, clock) for day in DAYS for clock in (time(), time(23, 59, 59, 500))],
        transforms=("year({})", "day({})", "hour({})"),
    ),
    "VARCHAR[]": Type(pa.list_(pa.string()), [[], [None], ["a,b", "NULL"], ["it's", "", " x "]], is_ordered=False),
    "STRUCT(a INTEGER)": Type(pa.struct([("a", pa.int32())]), [{"a": None}, {"a": -1}, {"a": 9}, {"a": 10}]),
}


@dataclass
class Table:
    # Each column's key in `types`, in the table's order.
    columns: dict[str, str]
    rows: list[Row]
    types: dict[str, Type] = field(default_factory=lambda: TYPES)
    name: str = "t"
    # Tells a table from an earlier one of its name.
    generation: int = 0
    defaults: Row = field(default_factory=dict)
    partition_columns: tuple[str, ...] = ()
    sort_columns: tuple[str, ...] = ()
    # DuckDB 1.5.5 looks for a bucket's rows only in files of that bucket, and so misses files from before.
    late_buckets: tuple[str, ...] = ()

    def copy(self) -> "Table":
        rows = [dict(row) for row in self.rows]
        return replace(self, columns=dict(self.columns), rows=rows, defaults=dict(self.defaults))

    def change_column(self, name: str, type_name: str, value: Callable[[Row], Any]) -> None:
        self.columns[name] = type_name
        for row in [*self.rows, self.defaults]:
            row[name] = value(row)

    def convert_column(self, name: str, type_name: str, convert: Callable[[Any], Any]) -> None:
        self.change_column(name, type_name, lambda row: None if row[name] is None else convert(row[name]))

    def answer(self, keep: Callable[[Row], bool | None] = lambda _: True) -> Answer:
        schema = pa.schema((name, self.types[type_name].arrow) for name, type_name in self.columns.items())
        return Answer.of(pa.Table.from_pylist([row for row in self.rows if keep(row)], schema))


def literal(value: Any, type_name: str) -> str:
    return f"CAST({untyped_literal(value)} AS {type_name})"


def untyped_literal(value: Any) -> str:
    """A dict is a struct, and a tuple of pairs a map."""
    if value is None:
        return "NULL"
    if isinstance(value, list):
        return f"[{', '.join(map(untyped_literal, value))}]"
    if isinstance(value, dict):
        return f"{{{', '.join(f'{name}: {untyped_literal(inner)}' for name, inner in value.items())}}}"
    if isinstance(value, tuple):
        return f"MAP {{{', '.join(': '.join(map(untyped_literal, pair)) for pair in value)}}}"
    text = duck.literal(f"{value:f}" if isinstance(value, Decimal) else str(value))
    return re.sub("[\0-\x1f]", lambda control: f"' || chr({ord(control[0])}) || '", text)


@dataclass(frozen=True)
class Filter:
    sql: str
    # None is SQL's unknown.
    test: Callable[[Row], bool | None]


COMPARISONS = {
    "=": operator.eq,
    "<>": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def random_filter(random: Random, table: Table, depth: int = 2) -> Filter:
    shape = random.choice(["column", "column", "column", "NOT", "AND", "OR"]) if depth else "column"
    if shape == "column":
        return column_filter(random, table)
    left, right = (random_filter(random, table, depth - 1) for _ in range(2))
    if shape == "NOT":
        return Filter(f"NOT ({left.sql})", lambda row: {True: False, False: True, None: None}[left.test(row)])

    def test(row: Row) -> bool | None:
        decisive, sides = shape == "OR", (left.test(row), right.test(row))
        return decisive if decisive in sides else None if None in sides else not decisive

    return Filter(f"({left.sql}) {shape} ({right.sql})", test)


def column_filter(random: Random, table: Table) -> Filter:
    name, type_name = random.choice(list(table.columns.items()))
    if not table.types[type_name].is_ordered or random.random() < 0.15:
        return Filter(f"{name} IS NULL", lambda row: row[name] is None)
    if type_name.startswith("STRUCT"):
        return value_filter(random, f"{name}.a", "INTEGER", [-1, 9, 10], lambda row: row[name] and row[name]["a"])
    present = [row[name] for row in table.rows if row[name] is not None]
    values = present if present and random.random() < 0.7 else table.types[type_name].values
    return value_filter(random, name, type_name, values, operator.itemgetter(name))


def value_filter(random: Random, column: str, type_name: str, values: list[Any], read: Callable[[Row], Any]) -> Filter:
    def unless_null(sql: str, test: Callable[[Any], bool]) -> Filter:
        return Filter(f"{column} {sql}", lambda row: None if read(row) is None else test(read(row)))

    chosen = random.choices(values, k=random.randint(1, 4))
    if type_name == "VARCHAR" and random.random() < 0.3:
        prefix = chosen[0][:2]
        return unless_null(f"LIKE ({untyped_literal(prefix + '%')})", lambda value: value.startswith(prefix))
    if random.random() < 0.25:
        listed = ", ".join(literal(value, type_name) for value in chosen)
        return unless_null(f"IN ({listed})", lambda value: rank(value) in map(rank, chosen))
    symbol, compare = random.choice(list(COMPARISONS.items()))
    return unless_null(f"{symbol} {literal(chosen[0], type_name)}", lambda value: compare(rank(value), rank(chosen[0])))


def rank(value: Any) -> tuple[bool, Any]:
    """NaN equals itself and is above every number."""
    return (True, 0) if isinstance(value, float) and math.isnan(value) else (False, value)
