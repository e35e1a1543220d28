"""Every type that lakeglass writes, with the values that are easiest to get wrong."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any

from tests.interop.model import BY_VALUE, TYPES, Type


@dataclass(frozen=True, order=True)
class Spelled:
    """A value that Python has no type for: its place in the order, and the text that casts to it."""

    rank: Any
    text: str = field(compare=False)

    def __str__(self) -> str:
        return self.text


def ascending(*texts: str) -> list[Spelled]:
    return [Spelled(*pair) for pair in enumerate(texts)]


def moments(*texts: str) -> list[Spelled]:
    """Dates and timestamps, ranked so that those of all units compare."""

    def rank(text: str) -> tuple[float, str]:
        if text.endswith("infinity"):
            return float(text), ""
        year, rest = text.replace(" (BC)", "").split("-", 1)
        return -int(year) if "BC" in text else int(year), rest + "00-00 00:00:00.000000000"[len(rest) :]

    return sorted(Spelled(rank(text), text) for text in texts)


def same(value: Any) -> Any:
    return value


def integers(bits: int, signed: bool, *wider: str) -> Type:
    low, high = (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) if signed else (0, 2**bits - 1)
    values = {low, low + 1, max(low, -5), 0, 9, 100, high // 2 + 1, high} | ({2**53 + 1} if bits > 32 else set())
    return Type(None, sorted(values), dict.fromkeys(wider, same), BY_VALUE)


def nested(values: list[Any], *reshapes: tuple[str, str, Callable[[Any], Any]]) -> Type:
    return Type(None, values, reshapes=reshapes, is_ordered=False)


def each(convert: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda elements: [element and convert(element) for element in elements]


DAYS = ("-infinity", "0044-03-15 (BC)", "0001-01-01", "1969-12-31", "2024-02-29", "12345-01-01", "infinity")
SECONDS = (*DAYS, "0044-03-15 (BC) 12:00:01", "1969-12-31 23:59:59", "2024-02-29 23:00:00")
MILLISECONDS = (*SECONDS, "1969-12-31 23:59:59.999")
MICROSECONDS = (*SECONDS, "1969-12-31 23:59:59.999999", "2024-02-29 00:00:00.000001")
NANOSECONDS = ("-infinity", "1677-09-22", "1969-12-31 23:59:59.999999999", "2024-02-29 00:00:00.000000001", "infinity")
# None has an exponent: DuckDB 1.5.5 prunes wrongly by a FLOAT that does.
FLOATS = [-math.inf, -16777216.0, -0.0, 0.0, 0.10000000149011612, 9.0, math.inf, math.nan]
DOUBLES = [-math.inf, -2.5, -0.0, 0.0, 5e-324, 0.1, 1.7976931348623157e308, math.inf, math.nan]
TEXTS = ["", " x ", "100%", "NULL", "a", "a b/c", "a\nb", "a\\b", "it's", 'say "x"', "x" * 300, "é", "\U0010ffff"]
# DuckDB gives a file no bounds for these, and then keeps wrong ones for the table.
UNBOUNDED_TEXTS = ["\0", "a\0b", "é" * 200, "a" + "日本" * 70, "\U0010ffff" * 70]
UUIDS = [f"{start}0000000-0000-0000-0000-00000000000{end}" for start, end in ("00", "01", "7f", "80", "ff")]
BLOBS = ascending("", r"\x00", r"\x00\xFFa", r"\x27", r"\x5C", "a", r"\xFF" * 300)
CALENDAR = ("year({})", "month({})", "day({})", "hour({})")

# What DuckDB 1.5.5 keeps intact when it updates, flushes and merges rows.
SHARED = {
    "BOOLEAN": TYPES["BOOLEAN"],
    "TINYINT": integers(8, True, "SMALLINT", "BIGINT"),
    "SMALLINT": integers(16, True, "INTEGER"),
    "INTEGER": replace(integers(32, True), promotions=TYPES["INTEGER"].promotions),
    "BIGINT": integers(64, True),
    "UTINYINT": integers(8, False, "SMALLINT", "USMALLINT"),
    "USMALLINT": integers(16, False, "UINTEGER", "INTEGER"),
    "UINTEGER": integers(32, False, "UBIGINT", "BIGINT"),
    "UBIGINT": integers(64, False),
    "DECIMAL(6,2)": TYPES["DECIMAL(6,2)"],
    "DECIMAL(18,0)": Type(None, [*map(Decimal, [1 - 10**18, -1, 0, 10**18 - 1])], {"DECIMAL(38,10)": same}, BY_VALUE),
    "DECIMAL(20,4)": replace(TYPES["DECIMAL(20,4)"], promotions={"DECIMAL(38,10)": same}, transforms=BY_VALUE),
    "DECIMAL(38,10)": Type(None, [*map(Decimal, [f"-{'9' * 38}e-10", "-1e-10", "0", "9.5", f"{'9' * 38}e-10"])]),
    "FLOAT": Type(None, FLOATS[:2] + FLOATS[3:], {"DOUBLE": same}),
    "DOUBLE": Type(None, DOUBLES[:2] + DOUBLES[3:]),
    "VARCHAR": Type(None, TEXTS, transforms=("bucket(3, {})",)),
    # DuckDB's filters misread the bounds that it gives blobs.
    "BLOB": Type(None, BLOBS, is_ordered=False),
    "JSON": Type(None, ['"it\'s"', "[]", "null", '{"a":  [1, "\\n"]}'], is_ordered=False),
    "UUID": Type(None, ascending(*UUIDS), transforms=BY_VALUE),
    "DATE": Type(None, moments(*DAYS), {"TIMESTAMP": same}, ("{}", "bucket(3, {})", *CALENDAR[:3])),
    "TIME": Type(None, ascending("00:00:00", "00:00:00.000001", "12:34:56.5", "24:00:00"), transforms=BY_VALUE),
    "TIMESTAMP_S": Type(None, moments(*SECONDS)[1:-1], {"TIMESTAMP_MS": same, "TIMESTAMP": same}),
    "TIMESTAMP_MS": Type(None, moments(*MILLISECONDS)[1:-1], {"TIMESTAMP": same}),
    "TIMESTAMP": Type(None, moments(*MICROSECONDS), {"TIMESTAMPTZ": same}, (*BY_VALUE, *CALENDAR)),
    "TIMESTAMP_NS": Type(None, moments(*NANOSECONDS), transforms=BY_VALUE),
    "TIMESTAMPTZ": Type(None, moments(*MICROSECONDS), transforms=CALENDAR),
    "VARCHAR[]": TYPES["VARCHAR[]"],
    "INTEGER[][]": nested(
        [[], [[]], [None, [None]], [[1, 2], [], [3]]], ("ALTER {} SET TYPE BIGINT[][]", "BIGINT[][]", same)
    ),
    "BIGINT[][]": nested([[], [[], None], [[-(2**63)], [2**63 - 1]]]),
    "STRUCT(a INTEGER)": replace(
        TYPES["STRUCT(a INTEGER)"],
        reshapes=(
            ("ADD COLUMN {}.b SMALLINT", "STRUCT(a INTEGER, b SMALLINT)", lambda old: {**old, "b": None}),
            ("ADD COLUMN {}.b SMALLINT DEFAULT 7", "STRUCT(a INTEGER, b SMALLINT)", lambda old: {**old, "b": 7}),
        ),
    ),
    "STRUCT(a INTEGER, b SMALLINT)": Type(
        None,
        [{"a": None, "b": None}, {"a": -1, "b": 1}, {"a": 9, "b": None}, {"a": 10, "b": -32768}],
        reshapes=(
            ("DROP COLUMN {}.b", "STRUCT(a INTEGER)", lambda old: {"a": old["a"]}),
            ("DROP COLUMN {}.a", "STRUCT(b SMALLINT)", lambda old: {"b": old["b"]}),
        ),
    ),
    "STRUCT(b SMALLINT)": nested(
        [{"b": None}, {"b": 9}], ("RENAME {}.b TO a", "STRUCT(a SMALLINT)", lambda old: {"a": old["b"]})
    ),
    "STRUCT(a SMALLINT)": Type(
        None, [{"a": None}, {"a": -1}], reshapes=(("ALTER {} SET TYPE STRUCT(a INTEGER)", "STRUCT(a INTEGER)", same),)
    ),
    "STRUCT(x INTEGER)[]": nested(
        [[], [None], [{"x": None}], [{"x": 1}, None, {"x": 2}]],
        ("ADD COLUMN {}.element.y DATE", "STRUCT(x INTEGER, y DATE)[]", each(lambda old: {**old, "y": None})),
    ),
    "STRUCT(x INTEGER, y DATE)[]": nested(
        [[], [{"x": 1, "y": "2024-02-29"}], [{"x": None, "y": "0044-03-15 (BC)"}, None]],
        ("DROP COLUMN {}.element.y", "STRUCT(x INTEGER)[]", each(lambda old: {"x": old["x"]})),
    ),
    "MAP(VARCHAR, INTEGER)": nested(
        [(), (("a", None),), (("", 0), ("a=b", 1), ("NULL", 2)), (("z", 1), ("it's", -1))],
        ("ALTER {} SET TYPE MAP(VARCHAR, BIGINT)", "MAP(VARCHAR, BIGINT)", same),
    ),
    "MAP(VARCHAR, BIGINT)": nested([(), (("b", 2**63 - 1), ("a", None))]),
    "MAP(INTEGER, DOUBLE[])": nested([(), ((1, []), (0, None)), ((-1, [math.nan, 0.1, None]),)]),
}

INTERVALS = ascending(
    "-2 years",
    "-1 day -00:00:00.000001",
    "00:00:00",
    "00:00:00.000001",
    "00:00:00.5",
    "1 month -1 day",
    "3 years 4 days",
)
HUGE = integers(128, True)
ALL = SHARED | {
    "BIGINT": integers(64, True, "HUGEINT"),
    "UBIGINT": integers(64, False, "HUGEINT", "UHUGEINT"),
    "HUGEINT": HUGE,
    "BLOB": Type(None, BLOBS),
    "FLOAT": Type(None, FLOATS, {"DOUBLE": same}),
    "DOUBLE": Type(None, DOUBLES),
    "UHUGEINT": integers(128, False),
    "VARCHAR": Type(None, sorted(TEXTS + UNBOUNDED_TEXTS), transforms=BY_VALUE),
    "TIMESTAMP_S": replace(SHARED["TIMESTAMP_S"], values=moments(*SECONDS)),
    "TIMESTAMP_MS": replace(SHARED["TIMESTAMP_MS"], values=moments(*MILLISECONDS)),
    "TIME_NS": Type(None, ascending("00:00:00", "01:02:03.000000001", "01:02:03.000000002", "23:59:59.999999999")),
    "INTERVAL": Type(None, INTERVALS),
    "TIMETZ": Type(None, ascending("00:00:00+00", "12:34:56.000001+00", "23:59:59+00")),
    "VARCHAR[]": nested([[], [None], *([text, "{SNAPSHOT_ID},"] for text in TEXTS + UNBOUNDED_TEXTS)]),
    "INTERVAL[]": nested([[], *([interval, None] for interval in INTERVALS)]),
    "STRUCT(s VARCHAR, d DATE, h HUGEINT)": nested(
        [{"s": s, "d": d, "h": h} for s, d, h in zip(TEXTS[2:9], DAYS, HUGE.values[2:], strict=True)]
    ),
    "STRUCT(j JSON, b BLOB, u UUID, t STRUCT(n TIMESTAMP_NS, f FLOAT[]))": nested(
        [
            {"j": None, "b": None, "u": None, "t": None},
            {"j": '{"a": "b, c"}', "b": r"\x00\x27", "u": UUIDS[3], "t": {"n": NANOSECONDS[2], "f": [*FLOATS, 1e-45]}},
            {"j": "null", "b": "", "u": UUIDS[0], "t": {"n": None, "f": []}},
        ]
    ),
}
