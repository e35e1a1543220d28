"""Lakes of format 1.1, as DuckDB 2.0 writes them: read, published, and read by it again."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.fixtures import generate
from tests.interop import cli
from tests.interop.test_duckdb_catalogs import CHECKED, assert_reads
from tests.interop.test_duckdb_storage import INSTALLED

# DuckDB 2.0 cannot write the first, and writes 100 hours as 4 days and 4 hours in the second.
NAMES = [name for name in CHECKED if name not in ("catalog_only_types", "types_in_files")]
CATALOGS = ["sqlite:catalog.sqlite", "metadata.ducklake"]
NESTED = """
    CREATE SCHEMA a; CREATE SCHEMA a.b; CREATE TABLE a.b.t AS FROM range(100);
    CREATE TABLE v (l VARIANT[], s STRUCT(v VARIANT, b BLOB));
    INSERT INTO v VALUES ([1::VARIANT, NULL, {k: 'x'}::VARIANT], {v: [2]::VARIANT, b: '\\x01'::BLOB});
"""


def in_duckdb_2(program, folder):
    start = "import json, duckdb; from pathlib import Path; from tests.fixtures import duck, generate"
    program = f"{start}\nassert duckdb.__version__ == '2.0.0'\n{program}"
    paths = os.pathsep.join(map(str, [INSTALLED / "2.0.0", Path(__file__).parents[2]]))
    options = {"cwd": folder, "env": {**os.environ, "PYTHONPATH": paths}, "stdout": subprocess.PIPE}
    return subprocess.run([sys.executable, "-c", program], check=True, **options).stdout


@pytest.fixture(scope="module")
def lakes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("duckdb-2")
    program = f"""
from tests.interop.test_duckdb_catalogs import LAKES
for name in {NAMES}:
    for number, catalog in enumerate({CATALOGS}):
        generate.write_lake(LAKES[name][0], Path(f"{{name}}-{{number}}").absolute(), LAKES[name][1], catalog)
"""
    in_duckdb_2(program, folder)
    return folder


def expected(name):
    return json.loads((generate.LAKES / name / "expected.json").read_text())


@pytest.mark.parametrize("name", NAMES)
def test_fixture_history(name, lakes):
    for number, catalog in enumerate(CATALOGS):
        assert_reads(lakes / f"{name}-{number}" / catalog.removeprefix("sqlite:"), expected(name))


@pytest.mark.parametrize("name", ["deletes", "evolution_inlined", "partitions", "variants"])
def test_published_history(name, lakes, site):
    cli.run("publish", lakes / f"{name}-0/catalog.sqlite", site, "--history", "all")
    assert_reads(site / "catalog.sqlite", expected(name))
    folders = [str(lakes / f"{name}-0"), str(site)]
    read = "[sorted(check['rows'], key=repr) for check in generate.read_checks(Path(folder))]"
    source, published = json.loads(in_duckdb_2(f"print(json.dumps([{read} for folder in {folders}]))", site))
    assert published == source != []


def test_nested_schemas_and_variants(tmp_path, site):
    in_duckdb_2(f"with duck.open_lake() as db: duck.run_script(db, {NESTED!r})", tmp_path)
    cli.run("publish", tmp_path / "catalog.sqlite", site)
    for catalog in (tmp_path / "catalog.sqlite", site / "catalog.sqlite"):
        assert cli.ask(catalog, 'SELECT sum(range)::INT FROM "a.b".t').rows == [[4950]]
        assert cli.ask(catalog, "FROM v").rows == [[["1", None, '{"k":"x"}'], {"v": "[2]", "b": b"\x01"}]]
