"""Which folders a writer touches, and which lakes it leaves alone."""

import shutil
from contextlib import chdir
from pathlib import Path

import pytest

from tests.fixtures import duck
from tests.interop.lakes import Lake, Refusal, contents, lakeglass

TABLE = "CREATE TABLE t AS SELECT range AS id FROM range(30)"
INSERT = "INSERT INTO t FROM range(30)"
CLEAN_UP = (
    "CALL ducklake_expire_snapshots('lake', older_than => now() + INTERVAL 1 DAY);"
    "CALL ducklake_cleanup_old_files('lake', cleanup_all => true);"
    "CALL ducklake_delete_orphaned_files('lake', cleanup_all => true)"
)


def create_by(creator: str, lake: Lake, script: str, *options: str) -> None:
    if creator == "lakeglass":
        lake.create(script)
        return
    lake.folder.mkdir()
    with chdir(lake.folder), duck.open_lake(*options) as db:
        db.execute(script)


@pytest.mark.parametrize("creator", ["lakeglass", "DuckDB"])
@pytest.mark.parametrize("script", [TABLE, "CREATE TABLE t (id BIGINT)"])
def test_writing_from_other_folders(creator: str, script: str, lake: Lake, tmp_path: Path) -> None:
    create_by(creator, lake, script)
    elsewhere = tmp_path / "elsewhere"
    elsewhere.mkdir()
    lakeglass("sql", "../lake/catalog.sqlite", INSERT, cwd=elsewhere)
    lakeglass("sql", "catalog.sqlite", INSERT, cwd=lake.folder)
    lakeglass("sql", "../catalog.sqlite", INSERT, cwd=lake.data)
    # A folder of the data's name, with somebody else's file.
    (elsewhere / "data").mkdir()
    (elsewhere / "data" / "other.parquet").touch()
    lake.sql(f"{INSERT}; {CLEAN_UP}", cwd=elsewhere)

    files = 4 + (script == TABLE)
    assert {path.parent for path in lake.files()} == {lake.data / "main" / "t"} and len(lake.files()) == files
    assert list(contents(elsewhere)) == ["data/other.parquet"]
    assert lake.read("SELECT count(id + 1) FROM t") == [(30 * files,)]


@pytest.mark.parametrize("creator", ["lakeglass", "DuckDB"])
def test_a_copy_is_written_apart_from_its_original(creator: str, lake: Lake, tmp_path: Path) -> None:
    create_by(creator, lake, TABLE)
    copy, original = lake.copy(tmp_path / "copy"), contents(lake.folder)
    script = f"UPDATE t SET id = id + 1; {CLEAN_UP}"
    # From the original's folder, `data/` could mean either.
    with pytest.raises(Refusal, match="--data-path"):
        copy.sql(script, cwd=lake.folder)
    copy.sql(script)
    assert contents(lake.folder) == original
    assert copy.read("SELECT min(id + 0) FROM t") == [(1,)]


def test_a_lake_with_an_absolute_data_path_is_copied_and_moved(lake: Lake, tmp_path: Path) -> None:
    lakeglass("init", lake.catalog, "--data-path", lake.data)
    lake.sql(TABLE)
    copy, original = lake.copy(tmp_path / "copy"), contents(lake.folder)
    script = f"UPDATE t SET id = id + 1; {CLEAN_UP}"
    with pytest.raises(Refusal, match="--data-path"):
        copy.sql(script)
    lakeglass("sql", copy.catalog, script, "--data-path", copy.data)
    assert contents(lake.folder) == original

    moved = Lake(lake.folder.rename(tmp_path / "moved"))
    moved.sql(script)
    assert not lake.folder.exists()
    assert moved.read("SELECT min(id + 0) FROM t") == copy.read("SELECT min(id + 0) FROM t") == [(1,)]


def test_a_catalog_without_its_data_starts_no_second_folder(lake: Lake, tmp_path: Path) -> None:
    alone = lake.create(TABLE).copy(tmp_path / "alone")
    shutil.rmtree(alone.data)
    with pytest.raises(Refusal, match="--data-path"):
        alone.sql(INSERT)
    assert list(contents(alone.folder)) == ["catalog.sqlite"]


def test_clean_up_stays_inside_the_data_path(lake: Lake, tmp_path: Path) -> None:
    lake.create(TABLE)
    [own] = lake.files()
    outside = tmp_path / "outside"
    outside.mkdir()
    names = ["added", "behind-link", "linked", "scheduled", "climbing", "through-link"]
    kept = [outside / f"{name}.parquet" for name in names] + [lake.folder / "data-2.parquet", lake.data / "notes.txt"]
    for path in kept:
        shutil.copy(own, path)
    (lake.data / "folder-link").symlink_to(outside)
    (lake.data / "link.parquet").symlink_to(outside / "linked.parquet")
    orphan = Path(shutil.copy(own, lake.data / "orphan.parquet"))
    lake.sql(f"CALL ducklake_add_data_files('lake', 't', '{outside}/added.parquet'); TRUNCATE t; {INSERT}")
    for path, is_relative in [
        (outside / "scheduled.parquet", 0),
        (lake.folder / "data-2.parquet", 0),
        ("../../outside/climbing.parquet", 1),
        ("folder-link/through-link.parquet", 1),
        ("link.parquet", 1),
        ("../catalog.sqlite", 1),
    ]:
        row = f"99, '{path}', {is_relative}, '2020-01-01 00:00:00+00'"
        lake.in_sqlite(f"INSERT INTO ducklake_files_scheduled_for_deletion VALUES ({row})")

    lake.sql(CLEAN_UP)
    assert [path for path in kept if not path.exists()] == []
    assert not own.exists() and not orphan.exists()
    assert lake.read("SELECT count(id + 1) FROM t") == [(30,)]


@pytest.mark.parametrize(
    ("key", "value"),
    [("version", "0.3"), ("version", "0.4"), ("version", "1.1"), ("version", "9.0"), ("encrypted", "true")],
)
def test_other_formats_are_left_as_they_are(key: str, value: str, lake: Lake) -> None:
    create_by("DuckDB", lake, f"{TABLE}; INSERT INTO t VALUES (1)")
    lake.in_sqlite(f"UPDATE ducklake_metadata SET value = '{value}' WHERE key = '{key}'")
    (lake.data / "orphan.parquet").touch()
    before = contents(lake.folder)
    scripts = [INSERT, "CHECKPOINT", "CALL lake.set_option('parquet_compression', 'zstd')", *CLEAN_UP.split(";")[::2]]
    commands = [["sql", lake.catalog, script] for script in scripts] + [["restore", lake.catalog, "t", "--at", "1"]]
    for command in commands:
        with pytest.raises(Refusal, match=value if key == "version" else key):
            lakeglass(*command)
    assert contents(lake.folder) == before
