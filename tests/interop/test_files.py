"""Files that DuckDB and Arrow write, read by both engines; and files that we write, read by DuckDB."""

import gzip
import subprocess
from contextlib import chdir
from datetime import datetime
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.fixtures import duck
from tests.interop import cli

PLAIN = """
SELECT range - 5 AS i, range / 7 AS x, range % 3 = 0 AS b, DATE '2024-02-27' + range::INT AS d,
    TIMESTAMP '1969-12-31 23:00:00' + to_microseconds(range * 987654321) AS ts, TIME '01:02:03.5' AS t,
    ['a,b', 'say "hi"', NULL, 'two' || chr(10) || 'lines', ' é ', '#1'][range % 6 + 1] AS s FROM range(30)
"""
NESTED = f"SELECT *, [i, NULL] AS l, {{'a': s, 'b': [d]}} AS o, md5(s)::UUID AS u FROM ({PLAIN})"
EVERYTHING = f"""
SELECT *, (i / 8)::DECIMAL(20, 3) AS n, x::FLOAT AS f, (i + 5)::UTINYINT AS tiny, ts::TIMESTAMPTZ AS tz,
    ts::TIMESTAMP_NS AS ns, t::TIMETZ AS ttz, to_months((i + 5)::INT) + INTERVAL 1500 MILLISECOND AS span,
    '{{"k": 1}}'::JSON AS j, '\\x00\\xFFa'::BLOB AS bytes, MAP {{i: [u]}} AS m FROM ({NESTED})
"""
FILES = {
    "plain.csv": "a,b,c\n1,x,2024-01-31 09:30:00+02\n,NA,\n",
    "bare.csv": "1|'x|y'\n2|z\n",
    "short.csv": "Title\na;b\n1,5;13.01.2024\n2\n",
    "parts/k=1/day=2024-01-31/a.csv": "a,b\n1,x\n",
    "parts/k=2/day=2024-02-01/a.csv": "a,b\n2,y\n",
}
SOURCES = [
    *(f"'duck.{end}'" for end in ("csv", "tsv", "csv.gz", "jsonl", "json", "parquet")),
    "'arrow.parquet'",
    "parquet_scan(['int96.parquet', 'int96.parquet'], filename = true)",
    "read_parquet('odd.parquet')",
    "read_csv_auto('plain.csv', nullstr = ['NA', ''])",
    "read_csv('plain.csv', all_varchar = true, names = ['p'])",
    "read_csv('plain.csv', types = {'a': 'DECIMAL(4, 1)'}, sample_size = -1)",
    "read_csv('bare.csv', delim = '|', quote = '''', header = false)",
    "read_csv('bare.csv', quote = '''', columns = {'n': 'TINYINT', 't': 'TEXT'})",
    "read_csv('short.csv', skip = 1, sep = ';', decimal_separator = ',', dateformat = '%d.%m.%Y', null_padding = true)",
    "read_csv('plain.csv', auto_detect = false, columns = {'p': 'TEXT', 'q': 'TEXT', 'r': 'TEXT'})",
    "read_csv('parts/**/*.csv')",
    "read_csv(['plain.csv', 'parts/k=1/*/a.csv'], union_by_name = true, hive_partitioning = false)",
    "read_ndjson('duck.jsonl', columns = {x: 'DOUBLE', o: 'STRUCT(a VARCHAR)', absent: 'INT'})",
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory: pytest.TempPathFactory):
    with chdir(tmp_path_factory.mktemp("files")), duck.connect() as db:
        for name, text in FILES.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(text)
        db.execute(f"""
            COPY ({PLAIN}) TO 'duck.csv'; COPY ({PLAIN}) TO 'duck.tsv' (SEP '\t'); COPY ({PLAIN}) TO 'duck.csv.gz';
            COPY (SELECT * REPLACE (i + 5 AS i, [1, NULL] AS l, ts::TIMESTAMP_S AS ts) FROM ({NESTED}))
            TO 'duck.jsonl';
            COPY (FROM 'duck.jsonl') TO 'duck.json' (ARRAY); COPY ({EVERYTHING}) TO 'duck.parquet';
            COPY (SELECT 'b'::ENUM('a', 'b') AS e, 5::VARIANT AS v, TIMESTAMP_MS '2024-01-31' AS ms) TO 'odd.parquet'
        """)
        when = [datetime(2024, 1, 31, 9, 30, 0, 5000), None]
        columns = {
            "ms": pa.array(when, pa.timestamp("ms")),
            "zoned": pa.array(when, pa.timestamp("ns", "Europe/Oslo")),
            "clock": pa.array([1500, None], pa.time32("ms")),
            "fixed": pa.array([b"0123456789abcdef", None], pa.binary(16)),
            "coded": pa.array(["a", None]).dictionary_encode(),
            "nothing": pa.nulls(2),
        }
        pq.write_table(pa.table(columns), "arrow.parquet", row_group_size=1, compression="gzip")
        old = pa.table({"at": [datetime(9999, 12, 31, 1, 2, 3, 4)]})
        pq.write_table(old, "int96.parquet", use_deprecated_int96_timestamps=True)
        lakeglass("init", "catalog.sqlite", "--data-path", "data/")
        yield Path.cwd()


def lakeglass(*arguments: str) -> None:
    process = subprocess.run([cli.binary(), *arguments], capture_output=True, text=True)
    assert process.returncode == 0, process.stderr


def as_text(source: str) -> list[str]:
    return [
        f"SELECT column_name, replace(column_type, '\"', '') FROM (DESCRIBE FROM {source})",
        f"SELECT COLUMNS(*)::VARCHAR FROM {source}",
    ]


def by_duckdb(db: duck.Connection, source: str):
    types, rows = ([list(row) for row in db.execute(query).fetchall()] for query in as_text(source))
    return [[name, kind.replace("NULL", "INTEGER")] for name, kind in types], rows


@pytest.mark.parametrize("source", SOURCES)
def test_files_have_duckdbs_types_and_rows(source, folder):
    answers, failure = cli.call(folder / "catalog.sqlite", as_text(source))
    assert failure is None
    with duck.connect() as db:
        assert tuple(answer.rows for answer in answers) == by_duckdb(db, source)


@pytest.mark.parametrize("name", ["duck.csv", "duck.jsonl", "duck.parquet", "arrow.parquet"])
def test_duckdb_reads_an_imported_table_as_it_reads_the_file(name, folder):
    table = name.replace(".", "_")
    lakeglass("import", "catalog.sqlite", table, name)
    lakeglass("import", "catalog.sqlite", table, name)
    with duck.open_lake() as db:
        types, rows = by_duckdb(db, f"'{name}'")
        assert by_duckdb(db, table) == (types, rows * 2)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("csv", ""),
        ("csv.gz", "(HEADER false, DELIMITER '.', NULL 'true')"),
        ("txt", "(FORMAT csv, QUOTE '''', ESCAPE '\\', FORCE_QUOTE (i, s))"),
        ("json", ""),
    ],
)
def test_copy_writes_the_text_that_duckdb_does(name, options, folder):
    statement = "COPY (FROM 'duck.parquet') TO '{}' {}"
    lakeglass("sql", "catalog.sqlite", statement.format(f"ours.{name}", options))
    with duck.connect() as db:
        db.execute(statement.format(f"theirs.{name}", options))
    ours, theirs = (Path(f"{side}.{name}").read_bytes() for side in ("ours", "theirs"))
    text = gzip.decompress if name.endswith(".gz") else bytes
    assert text(ours).decode().replace('{"k": 1}', '{"k":1}') == text(theirs).decode().replace('{"k": 1}', '{"k":1}')


@pytest.mark.parametrize("end", ["csv", "jsonl", "parquet"])
def test_every_type_survives_copy_to_and_copy_from(end, folder):
    script = f"""
        CREATE TABLE all_{end} AS FROM 'duck.parquet'; COPY all_{end} TO 'all.{end}'; COPY all_{end} FROM 'all.{end}';
        COPY (FROM all_{end} LIMIT 0) TO 'none.parquet' (COMPRESSION zstd)
    """
    lakeglass("sql", "catalog.sqlite", script)
    with duck.open_lake() as db:
        types, rows = by_duckdb(db, "'duck.parquet'")
        assert by_duckdb(db, f"all_{end}") == (types, rows * 2)
        assert by_duckdb(db, "'none.parquet'") == (types, [])
        assert end != "parquet" or by_duckdb(db, "'all.parquet'") == (types, rows)
