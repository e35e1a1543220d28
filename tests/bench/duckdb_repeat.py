"""Prints the milliseconds of each run of a query but a first. Runs in the lake's folder.

python -m tests.bench.duckdb_repeat THREADS RUNS SQL
"""

import json
import sys
import time

from tests.fixtures import duck


def timed(db: duck.Connection, query: str) -> float:
    start = time.perf_counter()
    db.execute(query).fetchall()
    return (time.perf_counter() - start) * 1000


if __name__ == "__main__":
    session = duck.open_lake("READ_ONLY")
    session.execute(f"SET threads = {int(sys.argv[1])}")
    print(json.dumps([timed(session, sys.argv[3]) for _ in range(int(sys.argv[2]) + 1)][1:]))
