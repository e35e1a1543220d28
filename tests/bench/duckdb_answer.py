"""Prints DuckDB's answer to the given query as JSON, every value as text. Runs in the lake's folder."""

import json
import sys
from typing import Any

from tests.fixtures.duck import Connection, open_lake


def answer(db: Connection, query: str) -> dict[str, Any]:
    result = db.sql(query)
    return {
        "columns": [{"name": name, "type": str(kind)} for name, kind in zip(result.columns, result.types, strict=True)],
        "rows": result.select("COLUMNS(*)::VARCHAR").fetchall(),
    }


if __name__ == "__main__":
    json.dump(answer(open_lake("READ_ONLY"), sys.argv[1]), sys.stdout)
