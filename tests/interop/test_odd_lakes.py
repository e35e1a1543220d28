"""Small lakes, each with one oddity. Every query runs through both engines."""

from contextlib import chdir
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.fixtures import duck
from tests.interop import differential

LAKES = {
    "a hive folder that says null": (
        "CREATE TABLE t(i BIGINT, k INT); CALL ducklake_add_data_files('lake', 't', 'data/k=null/a.parquet', "
        "hive_partitioning => true)",
        ["FROM t", "SELECT i FROM t WHERE k IS NULL"],
    ),
    "nanoseconds just before a partition": (
        "CREATE TABLE t(c TIMESTAMP_NS); ALTER TABLE t SET PARTITIONED BY (year(c), hour(c)); "
        "INSERT INTO t VALUES ('1969-12-31 23:59:59.999999999')",
        [
            "FROM t WHERE c = '1969-12-31 23:59:59.999999999'",
            "FROM t WHERE c < '1970-01-01'",
            "FROM t WHERE year(c) = 1970",
            "SELECT c::DATE AS d FROM t WHERE c::DATE = '1970-01-01'",
        ],
    ),
    "fractions in variants": (
        "CREATE TABLE t AS SELECT 1.50::VARIANT AS d, 0.1::FLOAT::VARIANT AS f, {a: 2.50}::VARIANT AS o",
        ["SELECT d::VARCHAR AS d, o.a::VARCHAR AS a FROM t", "SELECT f::VARCHAR AS f FROM t -- may refuse"],
    ),
    "a zoned time before Christ": (
        "CREATE TABLE t AS SELECT '0044-03-15 (BC) 01:02:03+00'::TIMESTAMPTZ AS c",
        ["SELECT month(c) AS m FROM t", "SELECT year(c) AS y FROM t -- may refuse"],
    ),
    "macros": (
        "CREATE MACRO price(a DECIMAL(9, 2)) AS a * 2; CREATE MACRO shifted(l, n) AS list_transform(l, x -> x + n)",
        ["SELECT price(1) AS a, price(1.5) AS b, shifted([1, 2], 3) AS c"],
    ),
}


@pytest.mark.parametrize("name", LAKES)
def test_answers_are_duckdbs(name, tmp_path: Path):
    script, queries = LAKES[name]
    (tmp_path / "data/k=null").mkdir(parents=True)
    pq.write_table(pa.table({"i": [1]}), tmp_path / "data/k=null/a.parquet")
    with chdir(tmp_path), duck.open_lake("DATA_INLINING_ROW_LIMIT 0") as db:
        duck.run_script(db, script)
    marked = [differential.Query(name, sql, mark or None) for sql, _, mark in (q.partition(" -- ") for q in queries)]
    assert [str(fault) for fault in differential.compare(tmp_path / "catalog.sqlite", marked)] == []
