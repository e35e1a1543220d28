import assert from "node:assert/strict";
import { test } from "node:test";
import { editCatalog, makeLake, scratch } from "./support/lakes.js";
import { newTab, settles } from "./support/tab.js";

const TRIPS = {
  2: [
    ["1", "Oslo", "21.50"],
    ["2", "Lima", "9.75"],
  ],
  3: [
    ["1", "Oslo", "21.50"],
    ["2", "Lima", "10.25"],
  ],
  4: [
    ["1", "Oslo", "21.50", null],
    ["2", "Lima", "10.25", null],
  ],
};

test("clicking a snapshot moves the grid, the sidebar and the link", async (t) => {
  const tab = await newTab(t);
  await tab.openFixture("trips");
  await settles(tab.sortedRows, TRIPS[4]);
  await settles(tab.versions, ["v4", "v3", "v2", "v1", "v0"]);
  assert.match(await tab.timeline.getByRole("option").first().innerText(), /column tip.*\d\d:\d\d:\d\d UTC/s);
  assert.match(await tab.sidebar.innerText(), /trips\s+2\s.*tip\s+DECIMAL\(8,2\)/s);

  await tab.pickSnapshot(2);
  await settles(tab.sortedRows, TRIPS[2]);
  assert.deepEqual(await tab.columns(), ["trip_id", "city", "fare"]);
  assert.doesNotMatch(await tab.sidebar.innerText(), /tip/);
  assert.equal(tab.link().get("at"), "2");

  await tab.pickSnapshot(1);
  await tab.shows("The table is empty at this snapshot");
  await tab.pickSnapshot(0);
  await tab.shows("trips does not exist at version 0");
  await tab.click("Go to latest");
  await settles(tab.sortedRows, TRIPS[4]);
  assert.equal(tab.link().get("at"), null);
});

test("arrow keys step, and Back undoes a run of steps at once", async (t) => {
  const tab = await newTab(t);
  await tab.openFixture("trips", "table=main.trips");
  await settles(tab.sortedRows, TRIPS[4]);
  for (const [key, version] of [
    ["ArrowLeft", 3],
    ["ArrowDown", 2],
    ["ArrowRight", 3],
  ]) {
    await tab.keyboard.press(key);
    await settles(tab.sortedRows, TRIPS[version]);
  }
  await tab.page.goBack();
  await settles(tab.sortedRows, TRIPS[4]);
  await tab.page.goForward();
  await settles(tab.sortedRows, TRIPS[3]);

  // The grid and text fields keep the arrow keys for themselves.
  await tab.grid.press("ArrowLeft");
  await tab.page.getByRole("searchbox").press("ArrowLeft");
  assert.equal(await tab.selectedVersion(), "v3");
});

test("a link names a snapshot by version or by time, and can be edited", async (t) => {
  const tab = await newTab(t);
  await tab.openFixture("trips", "table=trips&at=2");
  await settles(tab.sortedRows, TRIPS[2]);
  await tab.openFixture("trips", "table=trips&at=3");
  await settles(tab.sortedRows, TRIPS[3]);

  await tab.visit("lake=sample/catalog.sqlite&table=main.flights&at=2013-02-15 12:00:00");
  await settles(tab.status, /^27,004 rows/);
  await settles(tab.selectedVersion, "v3");
  assert.match(
    await tab.timeline.getByRole("option", { selected: true }).innerText(),
    /Load January 2013.*monthly-load/s,
  );
  await tab.enter("Go to a version or a time", "2013-03-02");
  await settles(tab.selectedVersion, "v4");
});

test("steps skip expired snapshots", async (t) => {
  const tab = await newTab(t);
  await tab.openFixture("expiry");
  await settles(tab.versions, ["v9", "v6", "v5", "v0"]);
  await tab.click("Older snapshot");
  await settles(() => tab.link().get("at"), "6");
});

test("a table is followed through renames, and the old rows stay until the new arrive", async (t) => {
  const tab = await newTab(t);
  const folder = makeLake(
    t,
    `CREATE TABLE draft AS SELECT 'old' AS state FROM range(50);
     ALTER TABLE draft RENAME TO final;
     UPDATE final SET state = 'new';
     CREATE TABLE draft AS SELECT 'another table' AS state`,
  );
  const lake = await tab.openFolder(folder, "table=main.final");
  await settles(tab.firstRow, ["new"]);

  const files = lake.hold(/parquet$/);
  await tab.pickSnapshot(1);
  await files.reached;
  assert.deepEqual([await tab.firstRow(), await tab.grid.getAttribute("aria-busy")], [["new"], "true"]);
  files.release();
  await settles(tab.firstRow, ["old"]);
  assert.equal(tab.link().get("table"), "main.draft");

  await tab.pickSnapshot(0);
  await tab.shows("does not exist at version 0");
  await tab.pickSnapshot(4);
  await settles(tab.firstRow, ["new"]);
  assert.equal(tab.link().get("table"), "main.final");
});

test("a timeline of 100,000 snapshots draws only those in view", async (t) => {
  const tab = await newTab(t);
  const folder = editCatalog(
    scratch(t, "trips"),
    `WITH RECURSIVE ids(id) AS (SELECT 5 UNION ALL SELECT id + 1 FROM ids WHERE id < 99999)
     INSERT INTO ducklake_snapshot SELECT id, snapshot_time, schema_version, next_catalog_id, next_file_id
     FROM ids, ducklake_snapshot WHERE snapshot_id = 4`,
  );
  await tab.openFolder(folder);
  await settles(tab.selectedVersion, "v99999");
  assert.ok((await tab.versions()).length < 20);
  await tab.timeline.press("End");
  await settles(tab.selectedVersion, "v0");
  await tab.page.getByRole("slider").fill("50000");
  await settles(tab.selectedVersion, "v50000");
  await settles(tab.sortedRows, TRIPS[4]);
});
