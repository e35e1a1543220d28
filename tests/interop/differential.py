"""Runs `queries/` through DuckDB and lakeglass, and prints a line for each disagreement.

python -m tests.interop.differential [TOPIC | TOPIC:LINE ...]
"""

import re
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import chdir
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

import duckdb

from tests.fixtures import duck
from tests.interop import cli
from tests.interop.answers import Answer, difference

HERE = Path(__file__).resolve().parent
TOPICS = sorted(path.stem for path in (HERE / "queries").glob("*.sql"))
STATEMENT = re.compile(r"^(?!--|$)(?P<sql>.*?);(?: -- (?P<mark>error|may refuse))?$", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class Query:
    place: str
    sql: str
    mark: str | None

    @property
    def ordered(self) -> bool:
        outermost, count = self.sql, 1
        while count:
            outermost, count = re.subn(r"\([^()]*\)", "", outermost)
        return "ORDER BY" in outermost.upper()


@dataclass(frozen=True)
class Disagreement:
    query: Query
    verdict: str
    detail: str

    def __str__(self) -> str:
        return f"{self.query.place} {self.verdict} {' '.join(self.query.sql.split())} => {self.detail[:400]}"


def read_queries(topic: str) -> Iterator[Query]:
    text = (HERE / "queries" / f"{topic}.sql").read_text()
    for match in STATEMENT.finditer(text):
        line = text.count("\n", 0, match.start()) + 1
        yield Query(f"{topic}:{line}", match["sql"], match["mark"])


def write_lake(folder: Path) -> Path:
    """Plays `lake.sql`. Snapshot n is dated n days after 2024-01-01, except the last, which is from just now."""
    with chdir(folder), duck.open_lake() as db:
        duck.run_script(db, (HERE / "lake.sql").read_text())
        last = duck.scalar(db, "FROM lake.current_snapshot()")
    catalog = folder / "catalog.sqlite"
    duck.backdate(catalog, [datetime(2024, 1, 1) + timedelta(days) for days in range(last)])
    return catalog


def compare(catalog: Path, queries: list[Query]) -> Iterator[Disagreement]:
    unmarked = [query for query in queries if not query.mark]
    ours = dict(zip(unmarked, cli.ask_all(catalog, [query.sql for query in unmarked]), strict=True))
    with chdir(catalog.parent), duck.open_lake("READ_ONLY") as db:
        for query in queries:
            got = ours.get(query) or cli.ask(catalog, query.sql)
            if fault := judge(query, ask_duckdb(db, query.sql), got):
                yield Disagreement(query, *fault)


def ask_duckdb(db: duck.Connection, sql: str) -> Answer | duckdb.Error:
    try:
        return Answer.of(db.execute(sql).to_arrow_table())
    except duckdb.Error as error:
        return error


def judge(query: Query, expected: Answer | duckdb.Error, got: Answer | cli.Failure) -> tuple[str, str] | None:
    # Without this, a typing mistake in a query would pass as an error that both engines agree on.
    if isinstance(expected, duckdb.Error) != (query.mark == "error"):
        return "MISMARKED", f"DuckDB gives {expected!r}"
    if isinstance(got, cli.Failure):
        if got.crashed:
            return "CRASH", str(got)
        return None if query.mark else ("REFUSED", str(got))
    if isinstance(expected, duckdb.Error):
        return "WRONG", f"expected {str(expected).splitlines()[0]}, got {got.rows[:3]}"
    wrong = difference(expected, got, query.ordered)
    return ("WRONG", wrong) if wrong else None


def main(wanted: list[str]) -> None:
    queries = [
        query for topic in TOPICS for query in read_queries(topic) if not wanted or {topic, query.place} & set(wanted)
    ]
    if not queries:
        sys.exit(f"No query matches. The topics are: {', '.join(TOPICS)}")
    verdicts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        for disagreement in compare(write_lake(Path(folder)), queries):
            print(disagreement, flush=True)
            verdicts[disagreement.verdict] += 1
    failed = "".join(f", {count} {verdict}" for verdict, count in verdicts.most_common())
    print(f"{len(queries) - verdicts.total()} of {len(queries)} passed{failed}")
    sys.exit(1 if verdicts else 0)


if __name__ == "__main__":
    main(sys.argv[1:])
