"""Random tables from each DuckDB release, with each compression method, read value for value.

LAKEGLASS_STORAGE_SEEDS=N writes N files with each release. Even seeds use its newest storage, and odd ones an old one.
"""

import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import duckdb
import pyarrow as pa
import pytest

from tests.interop import cli

HERE = Path(__file__).parent
SEEDS = int(os.environ.get("LAKEGLASS_STORAGE_SEEDS", "3"))
RELEASES = [line.split()[0] for line in (HERE / "duckdb-releases.txt").read_text().splitlines()] + [duckdb.__version__]
INSTALLED = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "lakeglass" / "duckdb"

EVERYWHERE = {"Uncompressed", "Constant", "RLE", "BitPacking", "ALP", "ALPRD"}
IN_NEWEST = {"DICT_FSST", "ZSTD", "Roaring", "Empty Validity"}
IN_OLD = {"Dictionary", "FSST"}


def text(cell):
    if isinstance(cell, bytes):
        return cell.hex().upper()
    # A struct with a backslash in it has its first name in double quotes.
    return cell if cell is None else str(cell).replace('{"a": ', "{'a': ", 1)


def differences(db, kind, got, expected):
    """Two texts may spell one value: a FLOAT has several, and DuckDB 2.0 quotes more inside lists."""
    pairs = {pair for pair in zip(got, expected, strict=True) if pair[0] != pair[1]}
    if not pairs or kind in ("BLOB", "BOOLEAN"):
        return list(pairs)
    same = f"ours::{kind}::TEXT IS NOT DISTINCT FROM theirs::{kind}::TEXT"
    ours, theirs = (pa.array(side, pa.string()) for side in zip(*pairs, strict=True))
    return db.from_arrow(pa.table({"ours": ours, "theirs": theirs})).filter(f"NOT ({same})").fetchall()


@pytest.mark.parametrize("seed", range(SEEDS))
@pytest.mark.parametrize("release", RELEASES)
def test_random_tables(release, seed, tmp_path):
    environment = {**os.environ, "PYTHONPATH": str(INSTALLED / release)}
    subprocess.run([sys.executable, HERE / "random_tables.py", tmp_path, str(seed)], env=environment, check=True)
    expected = json.loads((tmp_path / "expected.json").read_text())
    assert expected["release"] == release, "cargo xtask test interop installs the other releases"
    if seed < 2:
        assert EVERYWHERE | (IN_OLD if seed else IN_NEWEST) <= set(expected["methods"])

    cli.run("convert", tmp_path / "tables.duckdb", tmp_path / "copy.sqlite")
    with closing(sqlite3.connect(tmp_path / "copy.sqlite")) as copy, duckdb.connect() as db:
        assert not copy.execute("SELECT 1 FROM sqlite_master WHERE name = 'ducklake_dropped'").fetchall()
        for table, columns in expected["tables"].items():
            for name, (kind, texts) in columns.items():
                got = [text(cell) for (cell,) in copy.execute(f"SELECT {name} FROM {table} ORDER BY rowid")]
                if wrong := differences(db, kind, got, texts):
                    pytest.fail(f"{table}.{name}, {kind}: got {wrong[0][0]!r:.300}, expected {wrong[0][1]!r:.300}")
