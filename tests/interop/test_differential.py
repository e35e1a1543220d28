"""A query gives DuckDB's answer or an error, never a different answer."""

from pathlib import Path

import pytest

from tests.interop import cli, differential
from tests.interop.answers import Answer


@pytest.mark.parametrize("topic", differential.TOPICS)
def test_answers_are_duckdbs(catalog: Path, topic: str) -> None:
    queries = list(differential.read_queries(topic))
    assert queries
    if disagreements := list(differential.compare(catalog, queries)):
        pytest.fail("\n".join(map(str, disagreements)), pytrace=False)


@pytest.mark.parametrize("explain", ["EXPLAIN", "EXPLAIN ANALYZE"])
def test_explain_shows_a_plan(catalog: Path, explain: str) -> None:
    """Plans differ by engine, so DuckDB's is no oracle."""
    plan = cli.ask(catalog, f"{explain} SELECT status, sum(amount) FROM orders GROUP BY ALL")
    assert isinstance(plan, Answer), plan
    assert "amount" in str(plan.rows)
