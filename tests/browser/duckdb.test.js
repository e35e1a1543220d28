// Lakes whose catalog is a DuckDB file.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { host } from "./support/host.js";
import { duckdbTrips } from "./support/lakes.js";
import { newTab, settles } from "./support/tab.js";

const TRIPS = [
  ["1", "Oslo", "21.50", null],
  ["2", "Lima", "10.25", null],
];

async function open(t, tab, folder, options, rest = "") {
  const lake = await host(t, { "/": folder }, options);
  await tab.visit(`lake=${lake.url}/metadata.ducklake&${rest}`);
  return lake;
}

test("it opens with its history, on any host", async (t) => {
  const folder = duckdbTrips(t);
  for (const options of [{}, { ranges: false }, { corsOnErrors: false }]) {
    const tab = await newTab(t);
    const lake = await open(t, tab, folder, options);
    await settles(tab.sortedRows, TRIPS);
    await settles(tab.versions, ["v4", "v3", "v2", "v1", "v0"]);
    assert.ok(lake.requests.length <= 18, lake.requests.join());
    await tab.pickSnapshot(2);
    await settles(tab.lastRow, ["2", "Lima", "9.75"]);
  }
});

test("SQL runs on the reader's copy", async (t) => {
  const tab = await newTab(t, { sql: true });
  const lake = await open(t, tab, duckdbTrips(t));
  await settles(tab.sortedRows, TRIPS);
  const requests = lake.requests.length;
  await tab.visit(`lake=${lake.url}/metadata.ducklake&sql=SELECT sum(fare) FROM trips`);
  await settles(tab.rows, [["31.75"]]);
  assert.equal(lake.requests.length, requests);
});

test("its log is replayed, from a host or a folder, or else refused", async (t) => {
  const [tab, folder] = [await newTab(t), duckdbTrips(t, "INSERT INTO trips SELECT 3, 'Pune', 4, 1 FROM range(20)")];
  await open(t, tab, folder);
  await settles(tab.status, /^22 rows/);

  await tab.visit();
  const [chooser] = await Promise.all([tab.page.waitForEvent("filechooser"), tab.click(/Choose a local folder/)]);
  await chooser.setFiles(folder);
  await settles(tab.lastRow, TRIPS[1]);
  await settles(tab.status, /^22 rows/);

  const log = join(folder, "metadata.ducklake.wal");
  writeFileSync(log, readFileSync(log).subarray(0, -3));
  await open(t, tab, folder);
  await settles(tab.alert, /metadata\.ducklake\.wal.*CHECKPOINT/s);
  assert.deepEqual(await tab.rows(), []);
});
