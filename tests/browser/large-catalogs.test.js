// Catalogs that `publish` has cut into pieces, large ones that it has not, and a catalog that is replaced under a tab.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { test } from "node:test";
import { assertAccessible } from "./support/accessibility.js";
import { host } from "./support/host.js";
import { editCatalog, makeLake, python, setting } from "./support/lakes.js";
import { eventually, newTab, settles } from "./support/tab.js";

const FILES = 12_000;
const OFFER = "Load the newer version";

/** File `k` claims the ids from `10 * k` on, but each is the first, which holds 0 to 9, under another id. */
function largeLake(t) {
  const folder = makeLake(
    t,
    "CALL lake.set_option('data_inlining_row_limit', 0); CREATE TABLE t AS SELECT range AS id FROM range(10);",
  );
  return editCatalog(
    folder,
    `CREATE TEMP TABLE k AS WITH RECURSIVE k(k) AS (SELECT 1 UNION ALL SELECT k + 1 FROM k LIMIT ${FILES - 1}) SELECT k FROM k;
    INSERT INTO ducklake_snapshot SELECT k + 1, snapshot_time, schema_version, next_catalog_id, k + 1
      FROM k, ducklake_snapshot WHERE snapshot_id = 1;
    INSERT INTO ducklake_snapshot_changes (snapshot_id, changes_made) SELECT k + 1, 'inserted_into_table:1' FROM k;
    INSERT INTO ducklake_data_file (data_file_id, table_id, begin_snapshot, path, path_is_relative, file_format, record_count, file_size_bytes, footer_size, row_id_start)
      SELECT k, 1, k + 1, path, 1, 'parquet', 10, file_size_bytes, footer_size, 10 * k FROM k, ducklake_data_file;
    INSERT INTO ducklake_file_column_stats (data_file_id, table_id, column_id, null_count, min_value, max_value)
      SELECT k, 1, 1, 0, 10 * k, 10 * k + 9 FROM k;
    UPDATE ducklake_table_stats SET record_count = ${10 * FILES}, next_row_id = ${10 * FILES};`,
  );
}

/** The lake's folder gets a site, whose data is the lake's own. */
function publish(folder) {
  const words = ["publish", "catalog.sqlite", "site", "--history", "all", "--catalog-only", "--data-url", "../data/"];
  execFileSync(setting("LAKEGLASS_BIN"), words, { cwd: folder, stdio: "pipe" });
  return folder;
}

const commit = (folder, sql) =>
  python(folder, "from tests.fixtures import duck\nwith duck.open_lake() as db: duck.run_script(db, input)", sql);
const pieces = (folder) => readdirSync(join(folder, "site")).filter((name) => name.endsWith(".zst"));
const fetched = (lake) => new Set(lake.requests.filter((path) => path.endsWith(".zst")));
const comeBack = (tab) => tab.page.evaluate(() => dispatchEvent(new Event("focus")));

async function openSite(t, tab, folder, rest, options) {
  const lake = await host(t, { "/": folder }, options);
  await tab.visit(`lake=${lake.url}/site/catalog.sqlite&${rest}`);
  return lake;
}

test("a published catalog is read piece by piece, on a host that has neither ranges nor room for it", async (t) => {
  const [tab, folder] = [await newTab(t, { sql: true }), publish(largeLake(t))];
  rmSync(join(folder, "site/catalog.sqlite"));
  const lake = await openSite(t, tab, folder, "", { ranges: false });
  await settles(tab.status, /^120,000 rows, \d+ of 12,000 files read, 0 skipped/);
  await settles(() => tab.sidebar.innerText(), /t\s+120,000\s/);
  await settles(tab.selectedVersion, `v${FILES}`);
  await tab.page.locator(".picture canvas").waitFor();
  assert.ok(3 * fetched(lake).size < pieces(folder).length, [...fetched(lake)].join());

  await tab.enter("Go to row", "119996");
  await eventually(async () => assert.deepEqual(await tab.lastRow(), ["9"]));
  await tab.visit(`lake=${lake.url}/site/catalog.sqlite&table=main.t&at=6000&filter=id:eq:7`);
  await settles(tab.status, /^1 row, 1 file read, 5,999 skipped/);

  // The SQL worker is handed all that the reader has.
  const before = lake.requests.length;
  await tab.visit(
    `lake=${lake.url}/site/catalog.sqlite&at=6000&sql=SELECT id + 1, (SELECT count(*) FROM t) FROM t WHERE id = 7`,
  );
  await settles(tab.rows, [["8", "60000"]]);
  assert.deepEqual(
    lake.requests.slice(before).filter((path) => path.includes("catalog")),
    [],
  );
});

test("a private copy of a published catalog can be written to", async (t) => {
  const tab = await newTab(t, { sql: true });
  await openSite(t, tab, publish(largeLake(t)), "");
  await tab.click("Make a private copy");
  await tab.shows("Playground");
  await tab.click("SQL", "link");
  await tab.run("INSERT INTO t VALUES (-1); SELECT count(*) FROM t");
  await settles(tab.rows, [["120001"]]);
});

test("a tab whose pieces have gone offers the newer catalog", async (t) => {
  const [tab, folder] = [await newTab(t), publish(largeLake(t))];
  const lake = await openSite(t, tab, folder, "table=main.t");
  await settles(tab.status, /^120,000 rows/);
  assert.equal(lake.requests.filter((path) => /catalog(\.sqlite|-\w+\.zst)$/.test(path)).length, 2);
  const old = pieces(folder);
  publish(commit(folder, "INSERT INTO t VALUES (60007)"));
  for (const name of old) rmSync(join(folder, "site", name), { force: true });

  await tab.visit(`lake=${lake.url}/site/catalog.sqlite&table=main.t&filter=id:eq:60007`);
  await settles(tab.alert, /piece of the catalog is missing.*published again/s);
  await tab.click(OFFER);
  await settles(tab.rows, [["60007"]]);
  assert.equal(await tab.alert(), "");
});

test("a commit to the published file is seen, and its pieces are not", async (t) => {
  const [tab, folder] = [await newTab(t), publish(largeLake(t))];
  execFileSync(setting("LAKEGLASS_BIN"), ["sql", "catalog.sqlite", "CREATE TABLE u AS SELECT 5"], {
    cwd: join(folder, "site"),
    stdio: "pipe",
  });
  const lake = await openSite(t, tab, folder, "table=main.u");
  await settles(tab.rows, [["5"]]);
  assert.equal(fetched(lake).size, 0);
});

test("a tab keeps to its catalog, and offers a newer one when it is looked at again", async (t) => {
  const [tab, folder] = [await newTab(t, { sql: true }), makeLake(t, "CREATE TABLE t AS SELECT 1 AS id;")];
  const lake = await tab.openFolder(folder, "table=main.t&filter=id:lt:3");
  const offer = tab.page.getByRole("button", { name: OFFER });
  await settles(tab.rows, [["1"]]);

  commit(folder, "INSERT INTO t VALUES (2), (3)");
  await tab.click("SQL", "link");
  await tab.run("SELECT count(*) FROM t");
  await settles(tab.rows, [["1"]]);
  assert.equal(await offer.count(), 0);
  await tab.editor.fill("SELECT 'not run yet'");
  await comeBack(tab);
  await offer.waitFor();
  await assertAccessible(tab.page, "the offer of a newer catalog");
  await offer.click();
  await settles(tab.rows, [["3"]]);
  await settles(() => tab.editor.innerText(), "SELECT 'not run yet'");
  lake.requests.length = 0;
  await comeBack(tab);
  await settles(() => lake.requests.includes("/catalog.sqlite"), true);
  await tab.click("Table", "link");
  await settles(tab.rows, [["1"], ["2"]]);
  assert.equal(await offer.count(), 0);
});

test("a worker that takes a dead one's place does not open a newer catalog by itself", async (t) => {
  const [tab, folder] = [await newTab(t), makeLake(t, "CREATE TABLE t AS SELECT 1 AS id; CREATE TABLE u AS SELECT 2;")];
  await tab.openFolder(folder, "table=main.t");
  await settles(tab.rows, [["1"]]);
  await tab.page.locator(".picture canvas").waitFor();
  commit(folder, "INSERT INTO u VALUES (3)");
  const [worker] = tab.page.workers();
  await worker.evaluate(() => void setTimeout(() => reportError(new WebAssembly.RuntimeError("unreachable"))));
  await settles(() => tab.page.workers().length, 0);
  await tab.pickTable("u");
  await settles(tab.alert, /replaced since it was opened/);
  await tab.click(OFFER);
  await settles(tab.rows, [["2"], ["3"]]);
});

test("a large catalog that was not published shows how far its download has come", async (t) => {
  const [tab, folder] = [await newTab(t), largeLake(t)];
  const [catalog, half] = [readFileSync(join(folder, "catalog.sqlite")), 1_000_000];
  let finish;
  const server = createServer((_, response) => {
    response.writeHead(200, { "content-length": catalog.length, "access-control-allow-origin": "*" });
    response.write(catalog.subarray(0, half));
    finish = () => response.end(catalog.subarray(half));
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  t.after(() => server.close().closeAllConnections());
  const data = await host(t, { "/": folder });
  await tab.visit(`lake=http://127.0.0.1:${server.address().port}/catalog.sqlite&data=${data.url}/data/`);
  await tab.shows(`1.0 MB of ${(catalog.length / 1e6).toFixed(1)} MB`);
  assert.equal(
    await tab.page.getByRole("progressbar").getAttribute("value"),
    `${Math.floor((100 * half) / catalog.length)}`,
  );
  finish();
  await settles(tab.status, /^120,000 rows/);
});
