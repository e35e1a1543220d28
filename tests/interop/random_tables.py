"""Writes a DuckDB file of random tables with whichever DuckDB is on the path: python random_tables.py FOLDER SEED

The tables stand beside the fewest that make a lake. `expected.json` gets DuckDB's own text for every value,
and the compression methods that the file holds. Nothing but `duckdb` is imported, since each release stands alone.
"""

import json
import shutil
import sys
from pathlib import Path
from random import Random

import duckdb

RELEASE = tuple(map(int, duckdb.__version__.split(".")[:2]))
METHODS = [
    "auto",
    "uncompressed",
    "rle",
    "bitpacking",
    "dictionary",
    "fsst",
    "dict_fsst",
    "zstd",
    "alp",
    "alprd",
    "roaring",
]

EMPTY_LAKE = """
    CREATE TABLE ducklake_metadata AS FROM (VALUES ('version', '1.0'), ('data_path', 'data/')) v(key, value);
    CREATE TABLE ducklake_snapshot (snapshot_id BIGINT PRIMARY KEY);
    CREATE TABLE ducklake_snapshot_changes (snapshot_id BIGINT NOT NULL, n BIGINT, PRIMARY KEY (snapshot_id, n));
    CREATE TABLE ducklake_schema
        (schema_id INT, begin_snapshot INT, end_snapshot INT, schema_uuid UUID, schema_name TEXT);
    CREATE TABLE ducklake_table AS SELECT 0 table_id, 0 table_uuid, 0 table_name, * FROM ducklake_schema;
    CREATE TABLE ducklake_view AS SELECT 0 view_id, 0 view_uuid, 0 view_name, 0 dialect, 0 "sql", 0 column_aliases, *
        FROM ducklake_schema;
    CREATE TABLE ducklake_column AS SELECT 0 column_id, 0 column_order, 0 column_name, 0 column_type, 0 initial_default,
        0 default_value, 0 nulls_allowed, 0 parent_column, * FROM ducklake_table;
    CREATE TABLE ducklake_data_file
        (data_file_id INT, table_id INT, path TEXT, path_is_relative BOOL, file_size_bytes INT);
    CREATE TABLE ducklake_delete_file AS SELECT 0 delete_file_id, * FROM ducklake_data_file;
    -- What a migration adds, and what a user may keep in the same file.
    ALTER TABLE ducklake_schema ADD path VARCHAR DEFAULT '';
    ALTER TABLE ducklake_schema ADD path_is_relative BOOLEAN DEFAULT TRUE;
    ALTER TABLE ducklake_schema ADD author VARCHAR DEFAULT NULL;
    COMMENT ON TABLE ducklake_schema IS 'a comment';
    CREATE INDEX by_name ON ducklake_schema (schema_name);
    CREATE SCHEMA mine; CREATE SEQUENCE numbers; CREATE MACRO twice(x) AS 2 * x;
    CREATE TYPE mood AS ENUM ('low', 'high');
    CREATE TABLE mine.notes (n INT DEFAULT twice(nextval('numbers')) CHECK (n > 0), m mood);
    CREATE VIEW recent AS SELECT *, row_number() OVER () FROM ducklake_snapshot WHERE snapshot_id > 2;
"""

# Each takes `{n}`, a UBIGINT.
SCALARS = [
    "{n} % 2 = 0",
    "({n} % 256)::UTINYINT",
    "({n} % 65536)::USMALLINT",
    "({n} % 4294967296)::UINTEGER",
    "{n}",
    "({n}::UHUGEINT * 18446744073709551615)",
    "(({n} % 256)::INT - 128)::TINYINT",
    "(({n} % 65536)::INT - 32768)::SMALLINT",
    "(({n} % 4294967296)::BIGINT - 2147483648)::INTEGER",
    "({n}::HUGEINT - 9223372036854775808)::BIGINT",
    "(({n}::HUGEINT - 9223372036854775807) * 18446744073709551615)",
    "(({n} % 1999)::INT - 999)::DECIMAL(4, 1)",
    "(({n} % 1999999)::INT * 0.01 - 9999)::DECIMAL(9, 2)",
    "({n} % 999999999999)::DECIMAL(18, 6)",
    "({n}::DECIMAL(30, 0) * -0.001)::DECIMAL(38, 10)",
    "DATE '1970-01-01' + (({n} % 2000000)::INT - 1000000)",
    "TIME '00:00:00' + to_microseconds(({n} % 86400000000)::BIGINT)",
    "['01:02:03.5+05:30', '24:00:00-15:59:59', '00:00:00+00', '12:00:00-10'][1 + ({n} % 4)::INT]::TIMETZ",
    "make_timestamp(({n} % 4000000000000000)::BIGINT - 1000000000000000)",
    "make_timestamp(({n} % 4000000000000000)::BIGINT)::TIMESTAMP_S",
    "make_timestamp(({n} % 4000000000000000)::BIGINT)::TIMESTAMP_MS",
    "make_timestamp_ns(({n} % 4000000000000000000)::BIGINT)",
    "if({n} % 50 = 1, '-infinity', make_timestamptz(({n} % 4000000000000000)::BIGINT))",
    "to_months(({n} % 40)::INT - 20) + to_days(({n} % 9)::INT - 4) + to_microseconds(({n} % 99999999999)::BIGINT)",
    "md5({n}::VARCHAR)::UUID",
]
FLOATS = [
    f"({number})::{kind}"
    for kind in ("FLOAT", "DOUBLE")
    for number in (
        "({n} % 100000) / 100",
        "sqrt({n}) - 3",
        "if({n} % 9 < 4, ['nan', '-0.0', 'inf', '-inf'][1 + ({n} % 9)::INT]::DOUBLE, ({n} % 1000) / 8)",
    )
]
STRINGS = [
    "{n}::VARCHAR",
    "'data/main/table/ducklake-' || md5({n}::VARCHAR) || '.parquet'",
    "['', 'a', 'it''s, é🦆', 'back\\slash', 'NULL', ' [x] '][1 + ({n} % 6)::INT]",
    "repeat(md5({n}::VARCHAR), if({n} % 997 = 3, 200, {n} % 3)::INT)",
    "unhex(md5({n}::VARCHAR))",
    "json_object('n', {n} % 1000)",
]
# Longer than a block, and hard to compress.
HUGE_STRING = "if(i % 500 = 1, array_to_string(list_transform(range(20000), lambda k: md5((k + i)::VARCHAR)), ''), 'x')"
SUITED = {"alp": FLOATS, "alprd": FLOATS, "rle": SCALARS, "bitpacking": SCALARS, "roaring": SCALARS[:1]}
SUITED |= {method: STRINGS for method in ("dictionary", "fsst", "dict_fsst", "zstd")}


def number(random: Random) -> str:
    """A UBIGINT from the row's `i`: constant, in runs, even, nearly even, among a few, or anything."""
    salt = random.randrange(1000)
    shapes = [
        "{s}",
        "i // 700 + {s}",
        "i * 3 + {s}",
        "i * 50 + hash(i, {s}) % 7",
        "hash(hash(i, {s}) % 20)",
        "hash(i, {s})",
    ]
    return f"({random.choice([*shapes, *shapes[-2:]]).format(s=salt)})::UBIGINT"


def condition(random: Random) -> str:
    """True for rare rows, for some, for most, for stretches of them, or for all."""
    noise, stretch = f"hash(i, {random.randrange(1000)})", random.choice([40, 300, 1500, 4096])
    sparse = [f"{noise} % {every} {test} 0" for every in (2, 30, 700) for test in ("=", ">")]
    return random.choice([*sparse, *[f"(i + {random.choice([0, 7])}) // {stretch} % 2 = 1"] * 4, "true"])


def column(random: Random, leaves: list[str], depth: int = 0) -> str:
    def inner() -> str:
        return column(random, leaves, depth + 1)

    match random.randrange(12 + 12 * depth) if depth < 3 else None:
        case 0:
            # DuckDB cannot read back its own text for a list of JSON.
            item = inner().replace("json_object", "concat")
            value = f"[{item} FOR _ IN range(({number(random)} % 4)::INT)]"
        case 1:
            value = f"{{'a': {inner()}, 'b''s': {inner()}}}"
        case 2:
            value = f"MAP {{'k' || i % 3: {inner()}}}"
        case _:
            value = random.choice(leaves).replace("{n}", number(random))
    return f"CASE WHEN NOT ({condition(random)}) THEN {value} END" if random.random() < 0.6 else value


def change(db: duckdb.DuckDBPyConnection, random: Random, table: str, query: str, plain: dict[str, str]) -> None:
    match random.randrange(3):
        case 0:
            # An emptied table would no longer hold its compression method.
            db.execute(f"DELETE FROM {table} WHERE i > 9 AND ({condition(random)}) AND ({condition(random)})")
        case 1:
            db.execute(f"INSERT INTO {table} {query.replace('ROWS', str(random.choice([1, 30, 2100])))}")
        case _:
            name = random.choice(list(plain))
            value = f"CASE WHEN {condition(random)} THEN {plain[name].replace('{n}', number(random))} END"
            db.execute(f"UPDATE {table} SET {name} = {value} WHERE {condition(random)}")


def columns_of(db: duckdb.DuckDBPyConnection, table: str) -> dict[str, tuple[str, list[str | None]]]:
    """Each column's type and texts. As SQLite has them, a boolean is 0 or 1, and a blob is in hex."""
    types = dict(db.sql(f"SELECT column_name, column_type FROM (DESCRIBE {table})").fetchall())
    forms = {"BLOB": "hex({})", "BOOLEAN": "{}::INT::TEXT"}
    texts = ", ".join(forms.get(kind, "{}::TEXT").format(name) for name, kind in types.items())
    rows = db.sql(f"SELECT {texts} FROM {table} ORDER BY rowid").fetchall()
    return {name: (kind, [row[at] for row in rows]) for at, (name, kind) in enumerate(types.items())}


def main(folder: Path, seed: int, most_rows: int = 9000) -> None:
    random, written = Random(f"{RELEASE} {seed}"), folder / "written.duckdb"
    db = duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})
    # The oldest storage has FSST and the plain dictionary, and the newest has their union and more.
    storage = "latest" if seed % 2 == 0 else random.choice(["v1.0.0", "v1.2.0"])
    # Small blocks rule some methods out.
    sizes = f"BLOCK_SIZE {16384 if seed % 6 in (2, 5) else 262144}, ROW_GROUP_SIZE {random.choice([4096, 122880])}"
    db.execute(f"SET TimeZone = 'UTC'; ATTACH '{written}' AS d (STORAGE_VERSION '{storage}', {sizes}); USE d")
    db.execute(f"SET wal_autocheckpoint = '1 TB'; {EMPTY_LAKE}; CHECKPOINT")

    tables, methods = {}, set()
    for method in METHODS:
        try:
            db.execute(f"SET force_compression = '{method}'")
        except duckdb.Error as error:
            if "deprecated" not in str(error) and "not available" not in str(error):
                raise
        table, everything = f"ducklake_{method}", SCALARS + FLOATS + STRINGS
        plain = {f"p{at}": random.choice(SUITED.get(method, everything)) for at in range(2)}
        values = [f"{leaf.replace('{n}', number(random))} AS {name}" for name, leaf in plain.items()]
        values += [f"{column(random, SUITED.get(method, everything))} AS c{at}" for at in range(3)]
        values += [f"{column(random, everything)} AS other"]
        rows = random.choice([100, 2048, 2500, 5000, 9000])
        if method in ("zstd", "uncompressed") and most_rows > 600 and random.random() < 0.5:
            values, rows = [*values, f"{HUGE_STRING} AS huge"], 600
        query = f"SELECT i, {', '.join(values)} FROM range(least(ROWS, {most_rows})) r(i)"
        db.execute(f"CREATE TABLE {table} AS {query.replace('ROWS', str(rows))}")
        for _ in range(random.randrange(3)):
            db.execute("CHECKPOINT")
            change(db, random, table, query, plain)
        db.execute("CHECKPOINT")
        tables[table] = (query, plain)
    for table in tables:
        methods |= {name for (name,) in db.sql(f"SELECT compression FROM pragma_storage_info('{table}')").fetchall()}

    # These stay in the log.
    db.execute(
        "SET force_compression = 'auto'; INSERT INTO mine.notes (m) VALUES ('low'); CREATE VIEW late AS SELECT 1"
    )
    db.execute("CREATE TABLE ducklake_dropped AS SELECT 1 AS i; DROP TABLE ducklake_dropped")
    db.execute("CREATE TABLE ducklake_late AS FROM ducklake_auto LIMIT 50")
    tables["ducklake_late"] = tables["ducklake_auto"]
    for table in random.choices(list(tables), k=12):
        change(db, random, table, *tables[table])

    columns = {table: columns_of(db, table) for table in tables}
    expected = {"release": duckdb.__version__, "methods": sorted(methods), "tables": columns}
    (folder / "expected.json").write_text(json.dumps(expected))
    # DuckDB would checkpoint on closing.
    for suffix in ("", ".wal"):
        shutil.copy(f"{written}{suffix}", folder / f"tables.duckdb{suffix}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
