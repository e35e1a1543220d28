"""Times native DuckDB from ATTACH of a URL to the last row: python -m tests.bench.duckdb_lookup CATALOG SQL"""

import json
import sys
import time

from tests.fixtures import duck


def main(catalog: str, query: str) -> None:
    db = duck.connect("httpfs")
    # Its best settings for a cold start.
    db.execute("SET enable_http_metadata_cache = true; SET parquet_metadata_cache = true")
    db.execute("SET disabled_optimizers = 'late_materialization'")
    data = duck.literal(f"{catalog.rpartition('/')[0]}/data/")
    start = time.perf_counter()
    db.execute(f"ATTACH 'ducklake:{catalog}' AS lake (READ_ONLY, DATA_PATH {data}, OVERRIDE_DATA_PATH true); USE lake")
    rows = db.execute(f"SELECT COLUMNS(*)::VARCHAR FROM ({query})").fetchall()
    print(json.dumps({"ms": (time.perf_counter() - start) * 1000, "rows": rows}))


if __name__ == "__main__":
    main(*sys.argv[1:])
