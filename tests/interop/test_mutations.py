"""Garbled queries get an answer or an error, never a crash. LAKEGLASS_MUTATIONS=N tries N of them."""

import os
import re
from pathlib import Path
from random import Random

from tests.interop import cli, differential

MUTATIONS = int(os.environ.get("LAKEGLASS_MUTATIONS", "300"))
LITERAL = re.compile(r"'(?:[^']|'')*'|\b\d+(?:\.\d+)?\b")
EXTREMES = ["NULL", "0", "-1", "''", "'é'", "[]", "[NULL]", "1e308", "'nan'::DOUBLE", "'infinity'::DATE", "0.5"]
EXTREMES += ["9223372036854775807", "(-9223372036854775808)", "170141183460469231731687303715884105727"]


def mutated(random: Random, query: str) -> str:
    """One literal becomes an extreme value, or has one of its characters changed."""
    literal = random.choice(list(LITERAL.finditer(query)))
    text = literal[0]
    if text.startswith("'") and len(text) > 2 and random.random() < 0.6:
        at = random.randrange(1, len(text) - 1)
        text = text[:at] + random.choice(["", "é", "%", "\\", "{", "[", '"', "-", " ", "9" * 20]) + text[at + 1 :]
    else:
        text = random.choice(EXTREMES)
    return query[: literal.start()] + text + query[literal.end() :]


def test_no_mutation_crashes(catalog: Path) -> None:
    random = Random(0)
    queries = [query.sql for topic in differential.TOPICS for query in differential.read_queries(topic)]
    # A range, or a recursion, may rightly take for ever.
    queries = [query for query in queries if LITERAL.search(query) and not re.search(r"range\(|series|RECURS", query)]
    mutations = [mutated(random, random.choice(queries)) for _ in range(MUTATIONS)]
    outcomes = zip(mutations, cli.ask_all(catalog, mutations), strict=True)
    assert [f"{query} => {got}" for query, got in outcomes if isinstance(got, cli.Failure) and got.crashed] == []
