"""A query gives DuckDB's answer or an error, never a different answer."""

import re
from contextlib import chdir
from dataclasses import replace
from pathlib import Path

import pytest

from tests.fixtures import duck
from tests.interop import cli, differential
from tests.interop.answers import Answer


@pytest.mark.parametrize("topic", differential.TOPICS)
def test_answers_are_duckdbs(catalog: Path, topic: str) -> None:
    queries = list(differential.read_queries(topic))
    assert queries
    if disagreements := list(differential.compare(catalog, queries)):
        pytest.fail("\n".join(map(str, disagreements)), pytrace=False)


def test_stored_views_give_duckdbs_answers(tmp_path: Path) -> None:
    """DuckDB stores a view in its own spelling, which is not the one that people type."""
    catalog = differential.write_lake(tmp_path)
    queries = [query for topic in differential.TOPICS for query in differential.read_queries(topic) if not query.mark]
    # Making the views adds a snapshot. ARRAY(query) is stored with positional columns, which are refused.
    queries = [
        query for query in queries if re.match(r"(?!.*(snapshot|ARRAY\(SEL))(SELECT|WITH|FROM)", query.sql, re.S)
    ]
    with chdir(tmp_path), duck.open_lake() as db:
        db.begin()
        for at, query in enumerate(queries):
            db.execute(f"CREATE VIEW v{at} AS {query.sql}")
        db.commit()
    stored = [replace(query, sql=f"FROM v{at}") for at, query in enumerate(queries)]
    assert len(stored) > 700
    assert [str(disagreement) for disagreement in differential.compare(catalog, stored)] == []


@pytest.mark.parametrize("explain", ["EXPLAIN", "EXPLAIN ANALYZE"])
def test_explain_shows_a_plan(catalog: Path, explain: str) -> None:
    """Plans differ by engine, so DuckDB's is no oracle."""
    plan = cli.ask(catalog, f"{explain} SELECT status, sum(amount) FROM orders GROUP BY ALL")
    assert isinstance(plan, Answer), plan
    assert "amount" in str(plan.rows)


def test_a_range_frame_reaches_past_its_keys_type(catalog: Path) -> None:
    """DuckDB fails on the overflow, so the same frame over a wider key is the oracle."""
    frame = "RANGE BETWEEN 100 PRECEDING AND 100 FOLLOWING"
    query = f"SELECT id, sum(id) OVER (ORDER BY {{}} {frame}) AS v FROM numbers ORDER BY id"
    narrow, wide = cli.ask_all(catalog, [query.format("t"), query.format("t::INTEGER")])
    assert isinstance(wide, Answer)
    assert narrow == wide
