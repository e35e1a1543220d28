"""Query results as plain values, so that two engines can be compared whatever Arrow types they chose.

Widths, time units and layouts are free. An integer, a double and a decimal of each scale are different answers.
"""

import math
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import pyarrow as pa

NANOSECONDS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
DAY = 86_400 * 10**9


@dataclass(frozen=True)
class Typed:
    """A value that Python has no exact type for."""

    kind: str
    text: str

    def __repr__(self) -> str:
        return f"{self.kind}({self.text})"


@dataclass(frozen=True)
class Answer:
    columns: list[str]
    rows: list[list[Any]]

    @staticmethod
    def of(table: pa.Table) -> "Answer":
        columns = [[plain(value) for value in column] for column in table.columns]
        return Answer(table.column_names, [list(row) for row in zip(*columns, strict=True)])


def plain(value: pa.Scalar) -> Any:
    kind = value.type
    if not value.is_valid:
        return None
    if pa.types.is_dictionary(kind) or isinstance(kind, pa.BaseExtensionType):
        return plain(value.value)
    if pa.types.is_decimal(kind):
        # 128-bit integers travel as decimals.
        return int(value.as_py()) if kind.scale == 0 else Typed("decimal", f"{value.as_py():f}")
    if pa.types.is_interval(kind):
        return Typed("interval", "{} months {} days {} ns".format(*value.as_py()))
    if pa.types.is_temporal(kind):
        return temporal(kind, value.value)
    if pa.types.is_struct(kind):
        return {field.name: plain(value[index]) for index, field in enumerate(kind)}
    if pa.types.is_map(kind):
        return tuple((plain(entry[0]), plain(entry[1])) for entry in value.values)
    if pa.types.is_nested(kind):
        return [plain(element) for element in value.values]
    return value.as_py()


def temporal(kind: pa.DataType, count: int) -> Typed:
    if pa.types.is_date(kind):
        name, unit = "date", DAY if pa.types.is_date32(kind) else NANOSECONDS["ms"]
    elif pa.types.is_timestamp(kind):
        name, unit = "timestamptz" if kind.tz else "timestamp", NANOSECONDS[kind.unit]
    else:
        name, unit = "time" if pa.types.is_time(kind) else "duration", NANOSECONDS[kind.unit]
    if abs(count) >= 2 ** (kind.bit_width - 1) - 1:
        return Typed(name, "infinity" if count > 0 else "-infinity")

    seconds, nanoseconds = divmod(count * unit, 10**9)
    try:
        since_zero = timedelta(seconds=seconds)
        text = str(since_zero if name in ("time", "duration") else datetime(1970, 1, 1) + since_zero)
    except OverflowError:
        text = f"{seconds} s"
    return Typed(name, text.removesuffix(" 00:00:00") + (f".{nanoseconds:09}" if nanoseconds else ""))


def same(left: Any, right: Any) -> bool:
    if type(left) is not type(right):
        return False
    if isinstance(left, float):
        return math.isclose(left, right, rel_tol=1e-12) or (math.isnan(left) and math.isnan(right))
    if isinstance(left, dict):
        return same(list(left.items()), list(right.items()))
    if isinstance(left, list | tuple):
        return len(left) == len(right) and all(map(same, left, right))
    return bool(left == right)


def sort_key(value: Any) -> str:
    """Doubles are rounded, so that two which count as the same sort alike."""
    if isinstance(value, list):
        return "[" + ",".join(map(sort_key, value)) + "]"
    return f"{value + 0.0:.9g}" if isinstance(value, float) else repr(value)


def difference(expected: Answer, got: Answer, ordered: bool = False) -> str | None:
    """The first way in which `got` is wrong, in one line."""
    if len(expected.columns) == len(got.columns) and (in_rows := row_difference(expected, got, ordered)):
        return in_rows
    if expected.columns != got.columns:
        return f"columns: expected {expected.columns}, got {got.columns}"
    return None


def row_difference(expected: Answer, got: Answer, ordered: bool) -> str | None:
    wanted, found = (answer.rows if ordered else sorted(answer.rows, key=sort_key) for answer in (expected, got))
    if same(wanted, found):
        return None
    missing, extra = unmatched(wanted, found), unmatched(found, wanted)
    if not missing and not extra:
        index = next(index for index, rows in enumerate(zip(wanted, found, strict=True)) if not same(*rows))
        return f"order: expected {wanted[index]} as row {index + 1}, got {found[index]}"
    counts = "" if len(wanted) == len(found) else f"{len(found)} rows for {len(wanted)}: "
    return f"{counts}expected {missing[0] if missing else 'no more'}, got {extra[0] if extra else 'no more'}"


def unmatched(rows: list[list[Any]], others: list[list[Any]]) -> list[list[Any]]:
    left_over = list(rows)
    for other in others:
        index = next((index for index, row in enumerate(left_over) if same(row, other)), None)
        if index is not None:
            del left_over[index]
    return left_over
