"""`lakeglass publish` as a command: what it asks, what it touches, and what it survives."""

import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.fixtures import duck
from tests.interop import cli, sites
from tests.interop.lakes import IS_THOROUGH, Lake, contents, start

TABLE = "CREATE TABLE t AS SELECT range AS id FROM range(100)"
ALL = ("--history", "all")


def data_files(site):
    return {path: path.stat().st_ino for path in site.rglob("*.parquet")}


def count(site):
    return Lake(site).sql("SELECT count(*) FROM t")[0][0]


def test_a_history_that_only_grows_needs_no_choice(lake, site):
    lake.create(f"{TABLE}; INSERT INTO t VALUES (100); INSERT INTO t FROM range(101, 200); ALTER TABLE t ADD a TEXT")
    lake.sql("CHECKPOINT")
    assert "Published 1 table, snapshots 0 to" in cli.run("publish", lake.catalog, site)
    names = {path.name for path in site.iterdir()}
    assert names == {".nojekyll", "404.html", "assets", "catalog.sqlite", "data", "index.html", "lakeglass-site.json"}
    assert 'content="lake=catalog.sqlite"' in (site / "index.html").read_text()
    shutil.rmtree(lake.folder)
    assert count(site.rename(site.with_name("moved"))) == 200


@pytest.mark.parametrize(
    ("change", "phrase"),
    [
        ("DELETE FROM t WHERE id = 1", "a deleted or changed row of main.t"),
        ("DELETE FROM t WHERE id < 30", "30 deleted or changed rows of main.t"),
        ("UPDATE t SET id = -id WHERE id >= 70", "30 deleted or changed rows of main.t"),
        ("INSERT INTO t VALUES (-1); DELETE FROM t WHERE id = -1", "a deleted or changed row of main.t"),
        ("INSERT INTO t VALUES (-1), (-2); DELETE FROM t WHERE id = -1; CHECKPOINT", "changed row of main.t"),
        ("DELETE FROM t WHERE id < 99; CALL ducklake_rewrite_data_files('lake')", "99 deleted or changed rows"),
        ("TRUNCATE t", "100 deleted or changed rows of main.t"),
        ("ALTER TABLE t ADD a INT; ALTER TABLE t DROP a", "the dropped column a of main.t"),
        ("ALTER TABLE t RENAME id TO n", "id, a former name of the column n of main.t"),
        ("ALTER TABLE t ALTER id SET DEFAULT 1; ALTER TABLE t ALTER id DROP DEFAULT", "an earlier default of"),
        ("CREATE OR REPLACE TABLE t (id INT)", "the dropped or replaced table main.t"),
        ("CREATE VIEW v AS SELECT 1; DROP VIEW v", "the dropped or replaced view main.v"),
        ("CREATE SCHEMA s; DROP SCHEMA s", "the dropped schema s"),
        ("ALTER TABLE t RENAME TO u", "main.t, a former name of main.u"),
        ("COMMENT ON TABLE t IS 'a'; COMMENT ON TABLE t IS 'b'", "an earlier comment on"),
    ],
)
def test_a_history_that_holds_more_needs_a_choice(change, phrase, lake, site):
    message = cli.refusal("publish", lake.create(f"{TABLE}; {change}").catalog, site)
    assert phrase in message and "--history latest" in message
    assert not site.exists()


def test_only_the_chosen_tables_count(lake, site):
    lake.create(f"{TABLE}; CREATE TABLE u AS SELECT 1 AS a; DELETE FROM u")
    assert "nothing" in cli.refusal("publish", lake.catalog, site, "--table", "nothing")
    cli.run("publish", lake.catalog, site, "--table", "T")
    assert cli.run("tables", site / "catalog.sqlite", "--format", "csv").count("\n") == 2


@pytest.mark.parametrize("options", [ALL, (*ALL, "--optimize"), ("--since", "2")])
def test_publishing_again_writes_only_what_is_new(options, lake, site):
    with lake.create().duckdb() as db:
        duck.run_script(db, f"{TABLE}; DELETE FROM t WHERE id < 20")
    cli.run("publish", lake.catalog, site, *options)
    first, files = contents(site), data_files(site)
    assert "of which 0 B new" in cli.run("publish", lake.catalog, site, *options)
    assert contents(site) == first

    lake.sql("INSERT INTO t FROM range(100, 200)")
    cli.run("publish", lake.catalog, site, *options)
    assert files.items() < data_files(site).items() and len(data_files(site)) == len(files) + 1
    assert count(site) == 180


def test_the_last_catalog_works_for_one_more_publication(lake, site, tmp_path, monkeypatch):
    cli.run("publish", lake.create(f"{TABLE}; DELETE FROM t WHERE id < 20").catalog, site, *ALL)
    cached = shutil.copy(site / "catalog.sqlite", site / "cached.sqlite")
    monkeypatch.setenv("LAKEGLASS_SITE", str(sites.write_page(tmp_path / "newer", build="2")))
    lake.sql("DELETE FROM t WHERE id < 40")
    cli.run("publish", lake.catalog, site, *ALL)
    assert cli.ask(cached, "SELECT min(id) FROM t").rows == [[20]] and (site / "assets/1").exists()
    cli.run("publish", lake.catalog, site, *ALL)
    assert isinstance(cli.ask(cached, "SELECT min(id) FROM t"), cli.Failure) and not (site / "assets/1").exists()


def test_other_files_are_left_alone(lake, site):
    theirs = {"404.html": b"Lost?", "CNAME": b"example.org", "data/table-1/mine.parquet": b"mine"}
    for name, content in theirs.items():
        (site / name).parent.mkdir(parents=True, exist_ok=True)
        (site / name).write_bytes(content)
    cli.run("publish", lake.create(TABLE).catalog, site)
    lake.sql("DROP TABLE t")
    cli.run("publish", lake.catalog, site, "--history", "latest")
    assert theirs.items() <= contents(site).items() and len(data_files(site)) == 1


@pytest.mark.parametrize("name", ["index.html", "catalog.sqlite", "catalog.sqlite-wal"])
@pytest.mark.parametrize("is_published", [False, True])
def test_a_file_in_the_way_stops_it(name, is_published, lake, site):
    lake.create(TABLE)
    site.mkdir()
    if is_published:
        cli.run("publish", lake.catalog, site)
    with (site / name).open("ab") as file:
        file.write(b"someone's work")
    before = contents(site)
    lake.sql("INSERT INTO t FROM range(100)")
    assert f"{name} is in the way" in cli.refusal("publish", lake.catalog, site)
    assert contents(site) == before


def test_neither_a_manifest_nor_a_link_leads_out_of_the_folder(lake, site, tmp_path):
    cli.run("publish", lake.create(TABLE).catalog, site)
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "file").write_bytes(b"1")
    (site / "data/link").symlink_to(outside)
    manifest = json.loads((site / "lakeglass-site.json").read_text())
    manifest["earlier"] = {path: {"size": 1} for path in ("data/../../outside/file", "data/link/file")}
    (site / "lakeglass-site.json").write_text(json.dumps(manifest))
    cli.run("publish", lake.catalog, site)
    shutil.rmtree(site / "assets")
    (site / "assets").symlink_to(outside)
    assert "symbolic link" in cli.refusal("publish", lake.catalog, site)
    assert contents(outside) == {"file": b"1"}


def test_the_site_and_the_lake_are_kept_apart(lake, site):
    before = contents(lake.create(TABLE).folder)
    assert "would be public with it" in cli.refusal("publish", lake.catalog, lake.folder)
    assert "whose clean-up would delete it" in cli.refusal("publish", lake.catalog, lake.data / "site")
    assert contents(lake.folder) == before and not (lake.data / "site").exists()
    cli.run("publish", lake.catalog, site)
    assert "earlier publication" in cli.refusal("publish", lake.catalog, site, "--catalog-only", "--data-url", "data")


def test_a_file_outside_the_data_path_needs_consent(lake, site, tmp_path):
    added = tmp_path / "elsewhere" / "added.parquet"
    added.parent.mkdir()
    duck.scratch().execute(f"COPY (SELECT 7::BIGINT AS id, 'UNLISTED' AS other) TO '{added}'")
    lake.create(f"{TABLE}; CALL ducklake_add_data_files('lake', 't', '{added}', ignore_extra_columns => true)")
    assert "--allow-path" in cli.refusal("publish", lake.catalog, site)
    assert "outside the data path" in cli.refusal("publish", lake.catalog, site, "--catalog-only", "--data-url", "d/")
    cli.run("publish", lake.catalog, site, "--allow-path", added.parent)
    assert count(site) == 101
    assert not [word for word in (b"UNLISTED", b"elsewhere") if word in sites.everything_in(site)]


def test_catalog_only_leaves_the_data_where_it_is(lake, site, tmp_path):
    lake.create(f"{TABLE}; DELETE FROM t WHERE id < 20")
    with sites.hosted(tmp_path) as url:
        for data_url in ("../lake/data", f"{url}/lake/data/"):
            statement = sites.publish(lake.catalog, site, f"{url}/site", *ALL, "--catalog-only", "--data-url", data_url)
            assert not data_files(site)
            assert cli.ask(f"{url}/site/catalog.sqlite", "SELECT min(id) FROM t").rows == [[20]]
            with sites.attached(statement) as db:
                assert duck.scalar(db, "SELECT min(id) FROM t") == 20
    for private in ("https://a:b@example.org/d/", "https://example.org/d/?sig=1", str(lake.data)):
        assert "--data-url" in cli.refusal("publish", lake.catalog, site, *ALL, "--catalog-only", "--data-url", private)


def test_a_lake_on_the_web_and_the_plainest_host(lake, site):
    lake.create(f"{TABLE}; DELETE FROM t WHERE id < 20")
    server = [sys.executable, "-u", "-m", "http.server", "0", "--bind", "127.0.0.1", "--directory", site]
    with sites.hosted(lake.folder) as source, subprocess.Popen(server, stdout=subprocess.PIPE, text=True) as host:
        try:
            url = host.stdout.readline().split("(")[1].split(")")[0]
            statement = sites.publish(f"{source}/catalog.sqlite", site, url, *ALL)
            assert cli.ask(f"{url}catalog.sqlite", "SELECT min(id) FROM t").rows == [[20]]
            with sites.attached(statement) as db:
                assert duck.scalar(db, "SELECT min(id) FROM t") == 20
        finally:
            host.kill()


def test_a_large_file_is_named_and_optimize_cuts_it_up(lake, site):
    with lake.create().duckdb() as db:
        noise = "unhex(list_reduce([sha256(range || '-' || n) FOR n IN range(64)], (a, b) -> a || b))"
        db.execute(f"CREATE TABLE t AS SELECT range AS id, {noise} AS noise FROM range(14_000)")
        db.execute("DELETE FROM t WHERE id % 100 = 0")
    assert "Cloudflare Pages takes no file over 25 MiB" in sites.command("publish", lake.catalog, site, *ALL).stderr
    assert sites.command("publish", lake.catalog, site, *ALL, "--optimize").stderr == ""
    assert max(path.stat().st_size for path in data_files(site)) < 25 << 20
    queries = [f"SELECT count(*), sum(id), sum(rowid * id) FROM t AT (VERSION => {at})" for at in (1, 2)]
    assert Lake(site).ask_duckdb(*queries) == lake.ask_duckdb(*queries) == list(map(Lake(site).sql, queries))


@pytest.mark.parametrize("journal", ["DELETE", "WAL"])
def test_a_busy_lake_is_published_as_it_was_at_one_moment(journal, lake, site, tmp_path):
    lake.create("CREATE TABLE t (id BIGINT); CREATE TABLE u (id BIGINT)").in_sqlite(f"PRAGMA journal_mode = {journal}")
    script = tmp_path / "script.sql"
    both = "BEGIN; INSERT INTO t FROM range(20); INSERT INTO u FROM range(20); COMMIT;"
    tidy = "CALL ducklake_merge_adjacent_files('lake'); CALL ducklake_cleanup_old_files('lake', cleanup_all => true);"
    script.write_text((both * 2 + tidy) * 2000)
    seen = set()
    with script.open() as statements, start("sql", lake.catalog, stdin=statements) as writer:
        try:
            while len(seen) < 3:
                cli.run("publish", lake.catalog, site, *ALL)
                [(t, u)] = Lake(site).sql("SELECT (SELECT count(id + 1) FROM t), (SELECT count(id + 1) FROM u)")
                assert t == u >= max(seen, default=0) and writer.poll() is None
                seen.add(t)
        finally:
            writer.kill()
    Lake(site).check()


def test_a_kill_at_any_step_leaves_a_whole_site(lake, site, faults, tmp_path):
    cli.run("publish", lake.create(TABLE).catalog, site)
    lake.sql("DELETE FROM t WHERE id < 20; INSERT INTO t FROM range(100, 150)")

    def copy(name):
        folder = Path(shutil.copytree(site, tmp_path / name))
        return folder, ["publish", lake.catalog, folder, "--history", "latest"]

    whole, arguments = copy("whole")
    steps, counts = faults.steps(whole, arguments), []
    for step in range(1, len(steps) + 1, 1 if IS_THOROUGH else 3):
        folder, arguments = copy(f"step-{step}")
        process = faults.start(folder, arguments, "dies", step)
        process.communicate(timeout=cli.TIMEOUT_SECONDS)
        assert process.returncode == -signal.SIGKILL
        counts.append(Lake(folder).sql("SELECT count(id + 1) FROM t")[0][0])
        cli.run(*arguments)
        assert contents(folder) == contents(whole), steps[step - 1]
    assert counts == sorted(counts) and set(counts) == {100, 130}
