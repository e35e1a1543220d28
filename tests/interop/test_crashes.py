"""A commit that meets a bad disk, or is killed, leaves the old snapshot or the new one.

A sync gets all three faults, and the other I/O steps one each, in rotation. With LAKEGLASS_SEEDS set, all get all.
"""

import os
import re
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random

import pytest

from tests.interop import cli
from tests.interop.faults import Faults, Step
from tests.interop.lakes import IS_THOROUGH, Lake, Rows, contents, start

MODES = ["once", "onward", "dies"]
KILLS = int(os.environ.get("LAKEGLASS_SEEDS", "5"))

TABLE = "CREATE TABLE t (id BIGINT); INSERT INTO t FROM range(30)"
TWO_FILES = f"{TABLE}; INSERT INTO t FROM range(30, 60)"
MERGE = "CALL ducklake_merge_adjacent_files('lake')"
# What the lake holds, and the commit.
COMMITS = {
    "insert": (
        "CREATE TABLE t (id BIGINT); ALTER TABLE t SET PARTITIONED BY (id)",
        "INSERT INTO t SELECT range % 2 FROM range(30)",
    ),
    "update": (TABLE, "UPDATE t SET id = -id WHERE id > 10"),
    "update_in_wal": (TABLE, "UPDATE t SET id = -id WHERE id > 10"),
    "flush": (f"{TABLE}; UPDATE t SET id = -1 WHERE id = 1", "CALL ducklake_flush_inlined_data('lake')"),
    "merge": (TWO_FILES, MERGE),
    "expire": (f"{TABLE}; TRUNCATE t", "CALL ducklake_expire_snapshots('lake', versions => [2])"),
    "clean_up": (f"{TWO_FILES}; {MERGE}", "CALL ducklake_cleanup_old_files('lake', cleanup_all => true)"),
}


def faults_at(steps: list[Step]) -> list[tuple[str, int]]:
    return [
        (mode, step)
        for step, (call, _) in enumerate(steps, start=1)
        for mode in (MODES if IS_THOROUGH or call == "sync" else [MODES[step % 3]])
    ]


def prepare(lake: Lake, kind: str) -> str:
    script, commit = COMMITS[kind]
    lake.create(script)
    if kind.endswith("wal"):
        lake.in_sqlite("PRAGMA journal_mode = WAL")
    return commit


def state(lake: Lake) -> list[Rows]:
    versions = lake.in_sqlite("SELECT snapshot_id FROM ducklake_snapshot ORDER BY 1")
    scheduled = lake.in_sqlite("SELECT count(*) FROM ducklake_files_scheduled_for_deletion")
    queries = [f"SELECT rowid, id FROM t AT (VERSION => {at}) ORDER BY ALL" for (at,) in versions if at > 1]
    return [versions, scheduled, *lake.ask_duckdb(*queries)]


@pytest.mark.parametrize("kind", COMMITS)
def test_a_fault_at_every_step(kind: str, lake: Lake, faults: Faults, tmp_path: Path) -> None:
    commit = prepare(lake, kind)
    whole, untouched = lake.copy(tmp_path / "whole"), contents(lake.folder)
    steps = faults.steps(whole.folder, ["sql", whole.catalog, commit])
    before, after = state(lake), state(whole)
    assert before != after and ("write", whole.catalog) in steps

    def attempt(fault: tuple[str, int]) -> tuple[Lake, int, str]:
        copy = lake.copy(tmp_path / "{}-{}".format(*fault))
        process = faults.start(copy.folder, ["sql", copy.catalog, commit], *fault)
        message = process.communicate(timeout=cli.TIMEOUT_SECONDS)[1].decode()
        if contents(copy.folder) != untouched:
            copy.check()
        return copy, process.returncode, message

    wrong, retried, chosen = [], set(), faults_at(steps)
    with ThreadPoolExecutor(2) as pool:
        for (mode, step), (copy, status, message) in zip(chosen, pool.map(attempt, chosen), strict=True):
            left = contents(copy.folder)
            is_as_before = untouched.items() <= left.items() and "catalog.sqlite-wal" not in left
            found = before if is_as_before else state(copy)
            allowed = {
                0: [after] if mode != "dies" else [],
                1: [before, after] if "may have been made" in message else [before],
                -signal.SIGKILL: [before, after],
            }
            what = f"{copy.folder.name} at {steps[step - 1]}: status {status}, {message}"
            if found not in allowed.get(status, []):
                wrong.append(f"{what} left {'the new state' if found == after else found}")
            elif mode == "once" and allowed.get(status) == [before] and len(copy.files()) > len(lake.files()):
                wrong.append(f"{what} left files")
            # Whatever is left over must not be in the way.
            leftovers = tuple(sorted(re.sub(r"ducklake-[^.]*", "", name) for name in left))
            if found == before and leftovers not in retried:
                retried.add(leftovers)
                copy.sql(commit)
                assert state(copy) == after, what
    assert not wrong, "\n".join(wrong)


def test_a_fault_at_every_step_of_init(faults: Faults, tmp_path: Path) -> None:
    whole = Lake(tmp_path / "whole" / "lake")
    steps = faults.steps(whole.folder.parent, ["init", whole.catalog, "--data-path", "data/"])
    assert len(steps) > 4
    for mode, step in ((mode, step) for mode in MODES for step in range(1, len(steps) + 1)):
        lake = Lake(tmp_path / f"{mode}-{step}" / "lake")
        process = faults.start(lake.folder.parent, ["init", lake.catalog, "--data-path", "data/"], mode, step)
        message = process.communicate(timeout=cli.TIMEOUT_SECONDS)[1].decode()
        if mode != "dies" and "may have been" not in message:
            assert process.returncode == (0 if lake.catalog.exists() else 1), (mode, steps[step - 1], message)
        if not lake.catalog.exists():
            lake.create()
        assert lake.ask_duckdb("SELECT snapshot_id FROM lake.snapshots()") == [[(0,)]]


@pytest.mark.parametrize("kind", ["insert", "update", "update_in_wal", "flush", "merge"])
def test_files_are_durable_before_the_catalog_names_them(kind: str, lake: Lake, faults: Faults) -> None:
    commit = prepare(lake, kind)
    old = set(lake.folder.rglob("*"))
    steps = faults.steps(lake.folder, ["sql", lake.catalog, commit])
    new = set(lake.folder.rglob("*")) - old
    assert len([path for path in new if path.suffix == ".parquet"]) >= (1 if kind == "merge" else 2)

    target = Path(f"{lake.catalog}-wal") if kind.endswith("wal") else lake.catalog
    commit_begins = steps.index(("write", target))

    def last(calls: set[str], path: Path) -> int:
        names = (path, Path(f"{path}.partial"))
        return max(at for at, (call, changed) in enumerate(steps) if call in calls and changed in names)

    for path in new:
        assert ("sync", path.parent) in steps[last({"mkdir", "rename"}, path) : commit_begins], path
        assert path.is_dir() or last({"write"}, path) < last({"sync"}, path) < commit_begins, path
    assert last({"write"}, target) < last({"sync"}, target)
    if target == lake.catalog:
        # The commit is the journal's removal.
        assert ("sync", lake.folder) in steps[last({"unlink"}, Path(f"{target}-journal")) :]


@pytest.mark.parametrize("journal", ["delete", "wal"])
def test_kills_at_random(journal: str, lake: Lake) -> None:
    """Each round adds its number to `t` 3 or 15 times, and counts itself in `rounds`, in one transaction."""
    lake.create("CREATE TABLE t (round BIGINT); CREATE TABLE rounds AS SELECT 0 AS n")
    lake.in_sqlite(f"PRAGMA journal_mode = {journal}")
    one_round = (
        "BEGIN; UPDATE rounds SET n = n + 1;"
        "INSERT INTO t SELECT n FROM rounds, range(15) WHERE range < 3 OR n % 2 = 0;"
        "COMMIT; SELECT n FROM rounds;"
    )
    upkeep = "CHECKPOINT; CALL ducklake_cleanup_old_files('lake', cleanup_all => true);"
    random, rounds = Random(journal), 0
    for _ in range(KILLS):
        process = start("sql", lake.catalog, (one_round * 2 + upkeep) * 20, "--format", "jsonl")
        assert process.stderr
        for _ in range(random.randint(1, 8)):
            process.stderr.readline()
        time.sleep(random.random() / 50)
        process.kill()
        reported = max(map(int, re.findall(rb'"n":(\d+)}', process.communicate()[0])), default=rounds)
        assert process.returncode == -signal.SIGKILL

        found = lake.read("SELECT n, round, count(round) AS k FROM rounds LEFT JOIN t ON true GROUP BY ALL ORDER BY 2")
        rounds = found[0][0]
        assert rounds in (reported, reported + 1)
        assert found == ([(rounds, n, 3 if n % 2 else 15) for n in range(1, rounds + 1)] or [(0, None, 0)])
    assert rounds > 0
