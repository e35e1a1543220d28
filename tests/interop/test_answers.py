"""The comparison that the other tests rest on tells apart what it must, and nothing else."""

from datetime import date, datetime
from decimal import Decimal

import pyarrow as pa
import pytest

from tests.interop.answers import Answer, difference

MIDNIGHT = datetime(2024, 1, 1)


def answer(values: pa.Array | list[object], name: str = "v") -> Answer:
    return Answer.of(pa.table({name: values}))


@pytest.mark.parametrize(
    ("left", "right"),
    [
        (pa.array([1], pa.int8()), [Decimal(1)]),
        (pa.array(["a"], pa.string_view()), pa.array(["a"]).dictionary_encode()),
        (pa.array([MIDNIGHT], pa.timestamp("s")), pa.array([MIDNIGHT], pa.timestamp("ns"))),
        ([0.1 + 0.2, float("nan"), None], [None, float("nan"), 0.3]),
    ],
)
def test_same_values(left: pa.Array, right: pa.Array) -> None:
    assert difference(answer(left), answer(right)) is None


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ([1], [1.0]),
        ([1], [True]),
        ([Decimal("1.5")], [Decimal("1.50")]),
        ([1.0], [1.0 + 1e-11]),
        ([""], [None]),
        ([date(2024, 1, 1)], [MIDNIGHT]),
        ([MIDNIGHT], pa.array([MIDNIGHT], pa.timestamp("us", "UTC"))),
        ([[1, 2]], [[2, 1]]),
        ([{"a": 1}], [{"A": 1}]),
        ([1, 1, 2], [1, 2, 2]),
        ([1], []),
    ],
)
def test_different_values(left: pa.Array, right: pa.Array) -> None:
    assert difference(answer(left), answer(right))


def test_names_count() -> None:
    assert difference(answer([1], "v"), answer([1], "V")) == "columns: expected ['v'], got ['V']"


def test_order_counts_when_asked_for() -> None:
    assert difference(answer([1, 2]), answer([2, 1]), ordered=True) == "order: expected [1] as row 1, got [2]"
