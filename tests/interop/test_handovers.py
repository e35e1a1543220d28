"""Short histories after which DuckDB goes wrong unless lakeglass leaves the catalog just as DuckDB expects it."""

import pytest

from tests.interop.lakes import Lake, Refusal

FLUSH = "CALL ducklake_flush_inlined_data('lake')"
MERGE = "CALL ducklake_merge_adjacent_files('lake')"
THINNED = "CREATE TABLE t AS FROM range(100); DELETE FROM t WHERE range < 20; DELETE FROM t WHERE range = 50"
THINNED_COUNT = "SELECT count(range + 1) FROM t AT (VERSION => 3)"
PARTITIONED = "CREATE TABLE t (a INTEGER, b VARCHAR); ALTER TABLE t SET PARTITIONED BY ({})"


def merging(keys: str, values: str) -> tuple[str, str, str, int]:
    insert = f"INSERT INTO t SELECT {values} FROM range(20)"
    return f"{PARTITIONED.format(keys)}; {insert}", f"{insert}; {MERGE}", "SELECT count(DISTINCT rowid) FROM t", 40


# What lakeglass runs, what DuckDB runs next, and a query with its answer.
CASES = {
    "flush after truncate": (f"{THINNED}; TRUNCATE t", FLUSH, THINNED_COUNT, 79),
    "flush after rewrite": (
        f"{THINNED}; CALL ducklake_rewrite_data_files('lake', 't', delete_threshold => 0.1)",
        FLUSH,
        THINNED_COUNT,
        79,
    ),
    "merge of a NULL partition": merging("a", "NULL, 'b'"),
    "merge of two buckets": merging("bucket(2, a), bucket(3, b)", "1, 'b'"),
    "merge of a partition with a space": merging("a, b", "1, 'a b'"),
    "alter and drop at once": (
        "CREATE TABLE t AS SELECT 7 AS a; BEGIN; ALTER TABLE t ADD b INTEGER; INSERT INTO t VALUES (1, 1);"
        " DROP TABLE t; COMMIT",
        "CHECKPOINT",
        "SELECT a FROM t AT (VERSION => 1)",
        7,
    ),
    "NaN beside one number": (
        "CREATE TABLE t AS SELECT CASE range WHEN 0 THEN 'nan' ELSE '1' END::DOUBLE AS x FROM range(30)",
        "CHECKPOINT",
        "SELECT count(*) FROM t WHERE x <> 1",
        1,
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_duckdb_carries_on(case: str, lake: Lake) -> None:
    ours, theirs, query, answer = CASES[case]
    lake.create(ours).ask_duckdb(theirs)
    assert lake.read(query) == [(answer,)]


def test_a_deleted_value_that_a_new_type_cannot_hold(lake: Lake) -> None:
    """DuckDB converts a file's values before it drops the deleted ones, so the change may need a rewrite first."""
    lake.create(
        "CREATE TABLE t AS SELECT CASE range WHEN 0 THEN '9999-12-31' ELSE '2020-01-01' END::TIMESTAMP AS x"
        " FROM range(30); DELETE FROM t WHERE x > '2021-01-01'"
    )
    change = "ALTER TABLE t ALTER x SET TYPE TIMESTAMP_NS"
    try:
        lake.sql(change)
    except Refusal as refusal:
        assert "rewrite_data_files" in str(refusal)
        lake.sql(f"CALL ducklake_rewrite_data_files('lake', 't', delete_threshold => 0); {change}")
    assert lake.read("SELECT count(*) FROM t WHERE x > '2019-01-01'") == [(29,)]
