import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { editCatalog, FIXTURES, makeLake, scratch } from "./support/lakes.js";
import { newTab, settles } from "./support/tab.js";

const TRIPS = join(FIXTURES, "trips");

/** Waits for an alert with this cause and this way out, in place of any rows. */
async function refused(tab, cause, wayOut) {
  await settles(tab.alert, cause);
  const [, ...hint] = await tab.page.getByRole("alert").locator("p").allTextContents();
  assert.match(hint.join(), wayOut);
  assert.deepEqual(await tab.rows(), []);
}

test("a catalog that cannot be opened gives the cause and the way out", async (t) => {
  const tab = await newTab(t);
  await t.test("a missing file", async () => {
    await tab.openFolder(scratch(t));
    await refused(tab, /catalog\.sqlite.*(404|not found)/i, /\w/);
  });
  await t.test("a page of HTML", async () => {
    await tab.openFolder(TRIPS, "", { replies: { "catalog.sqlite": "<!doctype html><title>Welcome</title>" } });
    await refused(tab, /web page|HTML/, /\w/);
  });
  await t.test("a SQLite file that is no lake", async () => {
    await tab.openFolder(editCatalog(scratch(t), "CREATE TABLE notes (text)"));
    await refused(tab, /not a DuckLake catalog/, /ATTACH/);
  });
  await t.test("a CORS refusal", async () => {
    await tab.openFolder(TRIPS, "", { cors: false });
    await refused(tab, /could not be reached/, /CORS.*Access-Control-Allow-Origin/s);
  });
  await t.test("a format version from the future", async () => {
    await tab.openFolder(
      editCatalog(scratch(t, "trips"), "UPDATE ducklake_metadata SET value = '9.9' WHERE key = 'version'"),
    );
    await refused(tab, /9\.9/, /\w/);
  });
  await t.test("encryption", async () => {
    await tab.openFixture("encrypted");
    await refused(tab, /encrypt/i, /\w/);
  });
});

test("an unknown snapshot names the valid ones", async (t) => {
  const tab = await newTab(t);
  await tab.openFixture("trips", "table=main.trips&at=99");
  await refused(tab, /99/, /0.*4/);
  await tab.click("Show the latest snapshot");
  await settles(tab.status, /^2 rows/);

  await tab.enter("Go to a version or a time", "last week");
  await refused(tab, /last week/, /\w/);
  await tab.page.goBack();
  await settles(tab.status, /^2 rows/);
});

test("one broken table leaves the rest browsable", async (t) => {
  const tab = await newTab(t);
  const folder = scratch(t, "pruning");
  editCatalog(folder, "UPDATE ducklake_column SET column_type = 'quaternion' WHERE column_name = 'v'");
  await tab.openFolder(folder, "table=main.paged");
  await refused(tab, /quaternion/, /\w/);
  assert.match(await tab.sidebar.innerText(), /paged\s+unreadable/);
  await tab.pickTable("t");
  await settles(tab.status, /^19,799 rows/);
  assert.equal(await tab.alert(), "");
});

test("when the data is not beside the catalog, the page asks where it is", async (t) => {
  const tab = await newTab(t);
  const folder = scratch(t, "pruning");
  rmSync(join(folder, "data"), { recursive: true });
  await tab.openFolder(folder, "table=main.t");
  await refused(tab, /\.parquet/, /\w/);
  const data = `${tab.fixtures.url}/pruning/data/`;
  await tab.enter("Data location", data);
  await settles(async () => (await tab.firstRow())?.[2], "row-00000");
  assert.equal(tab.link().get("data"), data);
  assert.ok((await tab.sidebar.innerText()).includes(data));
});

test("a host that ignores ranges sends a large file only once the user agrees", async (t) => {
  const tab = await newTab(t);
  const folder = makeLake(
    t,
    `CALL lake.set_option('parquet_compression', 'uncompressed');
     CREATE TABLE big AS SELECT range AS n FROM range(9000000)`,
  );
  await tab.openFolder(folder, "", { ranges: false });
  await refused(tab, /range/i, /\w/);
  await tab.click("Download anyway");
  await settles(tab.firstRow, ["0"]);
});

test("a crashed worker restarts", async (t) => {
  const tab = await newTab(t);
  const files = tab.fixtures.hold(/parquet$/);
  await tab.openFixture("pruning", "table=main.t");
  await files.reached;
  await settles(tab.selectedVersion, "v10");
  const [worker] = tab.page.workers();
  await worker.evaluate(() => void setTimeout(() => reportError(new WebAssembly.RuntimeError("unreachable"))));
  await refused(tab, /worker stopped/, /restarts/);
  files.release();
  await tab.click("Try again");
  await settles(async () => (await tab.firstRow())?.[2], "row-00000");
  assert.equal(await tab.alert(), "");
});

test("a slow table can be stopped and started again", async (t) => {
  const tab = await newTab(t);
  const files = tab.fixtures.hold(/parquet$/);
  await tab.openFixture("pruning", "table=main.t");
  await files.reached;
  await tab.click("Stop");
  await settles(tab.status, /^Cancelled/);
  files.release();
  await tab.click("Start again");
  await settles(tab.status, /^19,799 rows/);
});
