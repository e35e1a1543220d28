"""What makes a query quick must not change its answer. These tables are large enough for each shortcut to be taken."""

import random
import re
import subprocess
from contextlib import chdir
from pathlib import Path

import pytest

from tests.fixtures import duck
from tests.interop import cli, differential
from tests.interop.lakes import Lake

SIZES = {"nothing": 0, "few": 9, "several": 300, "many": 4000, "most": 20000}
KEYS = {
    "n": "(hash(i, 1) % 3000)::INTEGER",
    "ascending": "i - 4",
    "sparse": "((hash(i, 2) % 3000)::BIGINT - 1500) * 6148914691236517",
    "word": "'a word that is long, ' || hash(i, 3) % 3000",
    "day": "DATE '1969-01-01' + (i % 3000)::INTEGER",
    "price": "((hash(i, 4) % 3000) / 100)::DECIMAL(9, 2)",
}
WIDE = """SELECT *, [id, n] AS pair, {'word': word} AS nested, id % 5 = 0 AS flag,
    CASE id % 20000 WHEN 1 THEN 'nan'::DOUBLE WHEN 2 THEN NULL WHEN 3 THEN -0.0 ELSE hash(id) % 100000 / 8 END AS x
    FROM vast"""


@pytest.fixture(scope="module")
def tables(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """Each has NULLs among its keys, several files, deletes and inlined rows."""
    folder = tmp_path_factory.mktemp("shortcuts")
    keys = ", ".join(f"if(hash(i, '{name}') % 20 = 0, NULL, {value}) AS {name}" for name, value in KEYS.items())
    rows = f"SELECT i AS id, {keys} FROM range({{}}, {{}}) AS numbers(i)"
    with chdir(folder), duck.open_lake("DATA_INLINING_ROW_LIMIT 5") as db:
        for table, size in {**SIZES, "vast": 300000}.items():
            db.execute(f"CREATE TABLE {table} AS {rows.format(0, size // 3)}")
            db.execute(f"INSERT INTO {table} {rows.format(size // 3, max(size - 2, 0))}")
            db.execute(f"INSERT INTO {table} {rows.format(max(size - 2, 0), size)}")
            db.execute(f"DELETE FROM {table} WHERE id % 11 = 7")
        db.execute(f"CREATE TABLE wide AS {WIDE}")
    # Unlike DuckDB's, these files have small pages, with an index.
    subprocess.run([cli.binary(), "sql", folder / "catalog.sqlite", "CREATE TABLE paged AS FROM wide"], check=True)
    return folder / "catalog.sqlite"


def condition(rng: random.Random, table: str) -> str:
    tests = ["id % 3 = 1", "ascending < 200", "ascending BETWEEN 2 AND 5", "word LIKE '%7'", "n IS NOT NULL", "n > 900"]
    return f"{table}.{rng.choice(tests)}"


def relation(rng: random.Random) -> str:
    table, key = rng.choice([*SIZES, *list(SIZES)[1:] * 3]), rng.choice(list(KEYS))
    others = ", ".join(f"max({other}) AS {other}" for other in KEYS if other != key)
    return rng.choice(
        [table] * 6
        + [
            f"(FROM {table} WHERE {condition(rng, table)})",
            f"(SELECT count(*) AS id, {key}, {others} FROM {table} GROUP BY {key})",
            f"(SELECT count(*) AS id, {key}, {others} FROM {table} GROUP BY ROLLUP ({key}))",
            f"(FROM {table} ORDER BY id DESC LIMIT 200)",
            f"(SELECT * REPLACE (rank() OVER (ORDER BY id) AS id) FROM {table})",
        ]
    )


def match(rng: random.Random, table: str, earlier: list[str]) -> str:
    key, other = rng.choice(list(KEYS)), rng.choice(earlier)
    parts = [f"{table}.{key} = {other}.{key}"] * 6 + [
        f"{table}.n = {other}.ascending",
        f"{table}.id = {other}.id + {rng.choice(earlier)}.n",
        f"{table}.id IS NOT DISTINCT FROM {other}.n",
    ]
    extras = [f"{table}.id <> {other}.id", f"{table}.id = {rng.choice(earlier)}.ascending", condition(rng, table)]
    return " AND ".join([rng.choice(parts), *rng.sample(extras, rng.choice([0, 0, 0, 1]))])


def random_query(rng: random.Random) -> str:
    names, source = ["t0"], f"{relation(rng)} t0"
    for at in range(1, rng.randint(2, 5)):
        kind = rng.choice(["INNER"] * 6 + ["LEFT", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI"])
        source += f" {kind} JOIN {relation(rng)} t{at} ON {match(rng, f't{at}', names)}"
        names += [] if kind in ("SEMI", "ANTI") else [f"t{at}"]
    key, outer, table = rng.choice(list(KEYS)), rng.choice(names), rng.choice(list(SIZES))
    tests = [
        condition(rng, outer),
        f"{outer}.{key} IN (SELECT {key} FROM {relation(rng)})",
        f"{outer}.{key} NOT IN (SELECT {key} FROM {table} s WHERE {condition(rng, 's')})",
        f"NOT EXISTS (FROM {table} s WHERE s.{key} = {outer}.{key} AND s.id <> {outer}.id)",
        f"({outer}.id % 2 = 0 OR EXISTS (FROM {table} s WHERE s.{key} = {outer}.{key}))",
        f"{outer}.id >= (SELECT avg(id) FROM {table} s WHERE s.{key} = {outer}.{key})",
    ]
    where = " AND ".join(["true", *rng.sample(tests, rng.choice([0, 1, 1, 2]))])
    totals = ", ".join(f"sum({name}.id) AS {name}, count({name}.word) AS {name}_words" for name in names)
    return f"SELECT count(*) AS n, {totals} FROM {source} WHERE {where}"


def check(catalog: Path, statements: list[str]) -> None:
    queries = [differential.Query(str(at), sql, None) for at, sql in enumerate(statements)]
    assert [str(disagreement) for disagreement in differential.compare(catalog, queries)] == []


@pytest.mark.parametrize("seed", range(3))
def test_random_joins_give_duckdbs_answers(tables: Path, seed: int) -> None:
    rng = random.Random(seed)
    check(tables, [random_query(rng) for _ in range(60)])


def test_threads_share_a_large_table_and_its_pages_are_kept(tables: Path) -> None:
    queries = [
        f"SELECT count(*) AS n, sum(v.id) AS ids, max(v.word) AS word FROM vast v JOIN several s USING ({key})"
        for key in KEYS
    ]
    queries += ["FROM vast WHERE id BETWEEN 250000 AND 250020", "SELECT day, sum(price) AS p FROM vast GROUP BY day"]
    check(tables, queries * 2)


def requests(catalog: Path, statements: list[str]) -> list[int]:
    command = [str(cli.binary()), "sql", str(catalog), ";".join(statements), "--stats"]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return [int(count) for count in re.findall(r"requests: (\d+)", report)]


def test_kept_pages_are_not_read_again(tables: Path) -> None:
    query = "SELECT max(word) FROM wide"
    first, kept, *_, dropped = requests(tables, [query, query, "SET enable_external_file_cache = false", query])
    assert (kept, dropped) == (1, first)
    assert first > 1


def test_a_long_chain_of_joins(tables: Path) -> None:
    joins = " ".join(f"JOIN several t{at + 1} ON t{at + 1}.ascending = t{at}.id" for at in range(50))
    check(tables, [f"SELECT t0.id AS first, t50.id AS last FROM several t0 {joins}"])


@pytest.mark.parametrize("one_thread", [False, True])
def test_groups(tables: Path, one_thread: bool) -> None:
    keys = [
        *KEYS,
        "ascending // 3",
        "-ascending // 3",
        # These lie close together at first, or only in the end.
        "if(id < 200000, n, sparse)",
        "if(id = 150000, -9223372036854775808, n)",
        "(id * 7919) % 290000",
        "9223372036854775807 - n % 5",
        "day::TIMESTAMPTZ - (day - DATE '1970-01-01') * INTERVAL 24 HOUR + INTERVAL (n) MICROSECOND",
        # Few in a batch, with NULL beside zero.
        "n % 3, word[-1], price // 10",
        "word[:19], n % 2 = 0",
        "if(id < 100000, word[-1], word), day < DATE '1970-01-01'",
        "word, sparse, ascending",
    ]
    totals = "count(*) AS c, count(n) AS ns, sum(price) AS p, min(word) AS w, avg(id) AS i"
    # What depends on the order of rows runs on one thread.
    source = "(FROM vast LIMIT 1000000)" if one_thread else "vast"
    some = "min(id) % 997 = 0 OR count(*) > 200"
    check(tables, [f"SELECT {key}, {totals} FROM {source} GROUP BY ALL HAVING {some}" for key in keys])


def test_windows_over_many_partitions_and_few(tables: Path) -> None:
    ties = """rank() OVER w AS a, dense_rank() OVER w AS b, sum(price) OVER w AS c, count(word) OVER w AS d,
        sum((n % 9)::TINYINT) OVER w AS e"""
    steps = """row_number() OVER w AS a, lag(word) OVER w AS b, lead(n, 3, -1) OVER w AS c, lag(day, -2) OVER w AS d,
        sum(n / 4) OVER (w ROWS UNBOUNDED PRECEDING) AS e, count(*) OVER (w ROWS UNBOUNDED PRECEDING) AS f"""
    backwards = "lag(n) OVER w AS a, lag(n, 2) OVER ({} ORDER BY id DESC NULLS FIRST) AS b"
    queries = [
        f"SELECT id, {calls.format(partition)} FROM most WINDOW w AS ({partition} ORDER BY {order})"
        for partition in ["", "PARTITION BY word", "PARTITION BY id // 9000", "PARTITION BY n % 2, day"]
        for calls, order in [(ties, "price DESC"), (steps, "id"), (backwards, "id")]
    ]
    check(tables, [f"FROM ({query}) WHERE id % 23 = 0" for query in queries])


@pytest.mark.parametrize("table", ["wide", "paged"])
def test_few_rows_of_many_columns(tables: Path, table: str) -> None:
    tests = [
        "n = 17",
        "word LIKE '%, 123'",
        "id % 50000 < 100 AND flag",
        "id % 1000 = 0 OR id > 299800",
        "isnan(x) OR x IS NULL",
        "n = 17 AND word = 'none'",
        "nested.word LIKE '%, 99' AND pair[1] > 1000",
        "sparse IN (SELECT sparse FROM few)",
    ]
    orders = ["x", "x DESC", "x NULLS FIRST", "n DESC NULLS FIRST", "word", "flag", "ascending DESC", "n % 7, day"]
    queries = [f"FROM {table} WHERE {test} ORDER BY id" for test in tests]
    queries += [f"FROM {table} ORDER BY {order}, id LIMIT 30 OFFSET 5" for order in orders]
    queries += [f"FROM {table} WHERE {test} ORDER BY price DESC, id LIMIT 20" for test in tests[:3]]
    check(tables, queries + queries[:3])


def test_nothing_is_computed_for_rows_that_are_removed_first(lake: Lake) -> None:
    lake.create("""CREATE TABLE few AS SELECT range AS id, -(0::DOUBLE) AS zero FROM range(200);
        CREATE TABLE w AS SELECT i AS id, i % 10 <> 0 AS ok, if(ok, i::VARCHAR, 'x') AS s, if(ok, i, 5000000000) AS big,
            i % 7 AS a, i % 11 AS b FROM range(110000) AS numbers(i)""")
    assert lake.sql("FROM w WHERE s NOT LIKE 'x%' ORDER BY big::INTEGER DESC LIMIT 1")[0][0] == 109999
    joins = "w JOIN (FROM w WHERE ok) USING (id) JOIN few ON few.id = w.s::INTEGER"
    assert lake.sql(f"SELECT count(*) FROM {joins}") == [(180,)]
    sums = "(sum(zero) OVER (PARTITION BY id % 4 ORDER BY id))::VARCHAR"
    assert lake.sql(f"SELECT DISTINCT {sums} FROM few") == [("0.0",)]
