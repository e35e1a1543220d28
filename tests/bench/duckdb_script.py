"""Runs a script in DuckDB on the lake in the working directory, and prints the milliseconds from ATTACH to closing.

python -m tests.bench.duckdb_script THREADS SCRIPT_FILE
"""

import sys
import time
from pathlib import Path

from tests.fixtures import duck


def run(threads: int, script: str) -> float:
    with duck.connect() as db:
        db.execute(f"SET threads = {threads}")
        start = time.perf_counter()
        db.execute("ATTACH 'ducklake:sqlite:catalog.sqlite' AS lake (DATA_PATH 'data/'); USE lake")
        duck.run_script(db, script)
    return (time.perf_counter() - start) * 1000


if __name__ == "__main__":
    print(run(int(sys.argv[1]), Path(sys.argv[2]).read_text()))
