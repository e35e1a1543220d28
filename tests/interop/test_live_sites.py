"""`lakeglass check URL` against hosts with one fault each."""

import json

import pytest

from tests.interop import cli, sites
from tests.interop.sites import Habits


@pytest.fixture(autouse=True)
def published(lake, site):
    cli.run("publish", lake.create("CREATE TABLE t AS SELECT range AS id FROM range(100)").catalog, site)


def findings(url):
    outcome = sites.command("check", url, "--format", "json")
    found = json.loads(outcome.stdout)
    assert all(each["fix"] for each in found)
    assert outcome.returncode == any(each["level"] == "error" for each in found), outcome.stderr
    return [(each["level"], each["subject"]) for each in found]


@pytest.mark.parametrize("path", ["site", "site/", "site/index.html", "site/catalog.sqlite", "site/#table=main.t"])
def test_a_good_host(path, tmp_path):
    with sites.hosted(tmp_path) as url:
        assert findings(f"{url}/{path}") == []


@pytest.mark.parametrize(
    ("habits", "expected"),
    [
        (Habits(ranges=False), ("warning", "ranges")),
        (Habits(cors=False), ("warning", "CORS")),
        (Habits(gzips=()), ("warning", "compression")),
        (Habits(gzips=(".js", ".parquet")), ("warning", "compression")),
        (Habits(answers_missing_with_page=True), ("warning", "missing files")),
        (Habits(types={".js": "text/plain"}), ("error", "content type")),
    ],
)
def test_a_host_with_a_fault(habits, expected, site):
    with sites.hosted(site, habits) as url:
        assert findings(url) == [expected]


@pytest.mark.parametrize("habits", [Habits(), Habits(answers_missing_with_page=True)])
@pytest.mark.parametrize(("pattern", "subject"), [("*.parquet", "main.t"), ("*.wasm.gz", "missing files")])
@pytest.mark.parametrize("damage", ["missing", "cut short"])
def test_a_file_that_was_not_uploaded_whole(damage, pattern, subject, habits, site):
    [file] = site.rglob(pattern)
    file.unlink() if damage == "missing" else file.write_bytes(file.read_bytes()[:-3])
    with sites.hosted(site, habits) as url:
        assert [found for level, found in findings(url) if level == "error"] == [subject]


def test_data_that_the_page_may_not_read(lake, site, url):
    with sites.hosted(lake.data, Habits(cors=False)) as data:
        cli.run("publish", lake.catalog, site, "--catalog-only", "--data-url", data)
        assert findings(url) == [("error", "CORS")]
        assert '"AllowedOrigins": ["*"]' in sites.command("check", url).stdout


def test_a_link_names_its_lake(lake, url):
    with sites.hosted(lake.folder, Habits(cors=False)) as elsewhere:
        assert findings(f"{url}/#lake={elsewhere}/catalog.sqlite") == [("error", "CORS")]
    assert "could not be reached" in cli.refusal("check", elsewhere)
