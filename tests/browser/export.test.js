import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { assertAccessible } from "./support/accessibility.js";
import { FIXTURES, makeLake, python, scratch } from "./support/lakes.js";
import { newTab, settles } from "./support/tab.js";

const FORMATS = ["CSV", "JSON", "Parquet"];

const LAKE = `
CREATE TABLE t (id BIGINT, big DECIMAL(38,9), ratio DOUBLE, seen TIMESTAMP, note VARCHAR, tags VARCHAR[]);
INSERT INTO t SELECT i + 9007199254740993, 12345678901234567890123456789.123456789, i / 7, TIMESTAMP '2025-01-31' + to_microseconds(i),
  CASE i WHEN 1 THEN repeat('é', 20000) WHEN 2 THEN '' WHEN 3 THEN NULL ELSE 'a,"b"' || chr(10) || i END, ['x', i::VARCHAR]
FROM range(20000) r(i);
DELETE FROM t WHERE id % 100 = 50;
CREATE TABLE risky ("=name" VARCHAR, n INT);
INSERT INTO risky VALUES ('=1+1', -1), (' @SUM(A1)', -2), ('+cmd', -3), ('-inf', -4), ('-5', -5);
UPDATE t SET note = repeat('new ', 9000) WHERE ratio = 1;`;

/** Exports what the tab shows into `folder`, and returns the file's name. */
async function exported(tab, format, folder) {
  await tab.click("Export");
  const [download] = await Promise.all([tab.page.waitForEvent("download"), tab.click(new RegExp(`^${format} `))]);
  await download.saveAs(join(folder, download.suggestedFilename()));
  await tab.page.getByRole("dialog").waitFor({ state: "detached" });
  return download.suggestedFilename();
}

async function inEveryFormat(tab, folder) {
  const names = [];
  for (const format of FORMATS) names.push(await exported(tab, format, folder));
  return names;
}

/** DuckDB must read from each file the very rows that `query` gives it on the folder's lake. */
function assertReadBack(folder, names, query) {
  const program = `
import json
from tests.fixtures import duck
names, query = json.loads(input)
with duck.open_lake() as db:
    expected = db.sql(query)
    types = dict(zip(expected.columns, map(str, expected.types)))
    rows = expected.fetchall()
    assert rows
    for name in names:
        options = {"csv": f", header = true, types = {types}, allow_quoted_nulls = false", "json": f", columns = {types}"}
        kind = name.rsplit(".")[-1]
        if kind == "json":
            # DuckDB takes a JSON number through a double, but reads every digit of a string.
            digits = json.load(open(name), parse_float=str)
            open(name, "w").write(json.dumps(digits))
        found = db.sql(f"FROM read_{kind}('{name}'{options.get(kind, '')})")
        assert (found.columns, found.types) == (expected.columns, expected.types), name
        assert found.fetchall() == rows, name`;
  python(folder, program, JSON.stringify([names, query]));
}

test("exports", async (t) => {
  const [tab, folder] = [await newTab(t, { sql: true }), makeLake(t, LAKE)];
  const lake = await tab.openFolder(folder, "table=t&filter=ratio:lt:2500");
  const visit = (rest) => tab.visit(`lake=${lake.url}/catalog.sqlite&${rest}`);

  await t.test("a table, with its filter and whole values", async () => {
    await settles(tab.status, /^17,325 rows/);
    const names = await inEveryFormat(tab, folder);
    assert.deepEqual(names, ["t-v6.csv", "t-v6.json", "t-v6.parquet"]);
    assertReadBack(folder, names, "FROM t WHERE ratio < 2500");
  });

  await t.test("a query's whole result, at its snapshot", async () => {
    await visit("at=2&sql=SELECT id, note FROM t ORDER BY id DESC");
    await settles(tab.status, /^[\d,]+\+? rows/);
    const names = await inEveryFormat(tab, folder);
    assertReadBack(folder, names, "SELECT id, note FROM t AT (VERSION => 2) ORDER BY id DESC");
  });

  await t.test("a diff, with old and new values", async () => {
    await visit("table=t&diff=2..6");
    await settles(tab.status, /^201 rows/);
    const sides = ["id", "big", "ratio", "seen", "note", "tags"].map((c) => `a.${c} AS old_${c}, b.${c} AS new_${c}`);
    const diff = `SELECT if(b.id IS NULL, 'removed', 'changed') AS change, a.rowid, ${sides}
      FROM t a AT (VERSION => 2) LEFT JOIN t b ON a.id = b.id
      WHERE b.id IS NULL OR a.note IS DISTINCT FROM b.note ORDER BY 1, 2`;
    assertReadBack(folder, await inEveryFormat(tab, folder), diff);
  });

  await t.test("text never becomes a formula in CSV, and is left alone in JSON", async () => {
    await visit("table=risky");
    await settles(tab.status, /^5 rows/);
    const text = async (format) => readFileSync(join(folder, await exported(tab, format, folder)), "utf8");
    assert.equal(await text("CSV"), "'=name,n\n'=1+1,-1\n' @SUM(A1),-2\n'+cmd,-3\n'-inf,-4\n-5,-5\n");
    assert.deepEqual(JSON.parse(await text("JSON"))[0], { "=name": "=1+1", n: -1 });
  });

  await t.test("a failure part of the way gives its cause, and no file", async () => {
    await visit("sql=SELECT (CASE WHEN i < 50000 THEN '1' ELSE 'x' END)::INT FROM range(60000) t(i)");
    await settles(tab.firstRow, ["1"]);
    const downloads = [];
    tab.page.on("download", (download) => downloads.push(download));
    await tab.click("Export");
    await tab.click(/^CSV /);
    await settles(tab.alert, /'x'/);
    await assertAccessible(tab.page, "a failed export");
    assert.deepEqual(downloads, []);
  });

  await t.test("the result of a script that wrote, which is not run again", async () => {
    await tab.visit();
    await tab.click(/Start an empty lake/);
    await tab.click("SQL", "link");
    await tab.run("CREATE TABLE made AS FROM range(20000) t(n); FROM made");
    await settles(tab.firstRow, ["0"]);
    assertReadBack(folder, await inEveryFormat(tab, folder), "FROM range(20000) t(n)");
    assert.deepEqual(await tab.versions(), ["v1", "v0"]);
  });
});

test("an export needs no SQL module for text, and can be cancelled", async (t) => {
  const [tab, folder] = [await newTab(t), scratch(t)];
  const lake = await tab.openFolder(join(FIXTURES, "pruning"), "at=5&table=t");
  await settles(tab.status, /^20,000 rows/);
  const downloads = [];
  tab.page.on("download", (download) => downloads.push(download.suggestedFilename()));
  const files = lake.hold(/parquet$/);
  await tab.click("Export");
  await tab.click(/^JSON /);
  await files.reached;
  await tab.shows("Exporting…");
  await tab.click("Cancel");
  files.release();
  const lines = readFileSync(join(folder, await exported(tab, "CSV", folder)), "utf8").split("\n");
  assert.equal(lines.length, 20_002);
  assert.deepEqual(downloads, ["t-v5.csv"]);
});
