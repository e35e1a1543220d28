import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { editCatalog, makeLake, scratch, setting } from "./support/lakes.js";
import { newTab, settles } from "./support/tab.js";

const SAMPLE = "lake=sample/catalog.sqlite";
const squeezed = (text) => text.replace(/\s+/g, " ").trim();
const summary = (tab) => async () => squeezed(await tab.page.getByRole("region", { name: "Summary" }).innerText());
const dialog = (tab) => tab.page.getByRole("dialog", { name: "Row history" });
const versions = (tab) => async () => (await dialog(tab).getByRole("listitem").allInnerTexts()).map(squeezed);
/** Each version's kind and snapshot, and the values that it changed. */
const story = (tab) => () =>
  dialog(tab)
    .getByRole("listitem")
    .evaluateAll((items) =>
      items.map((item) => [...item.querySelectorAll(".kind, a, del, ins")].map((part) => part.textContent).join(" ")),
    );
const caption = (tab) => () => tab.page.locator(".picture .caption").textContent();
const commit = (author, message, sql) =>
  `BEGIN; CALL lake.set_commit_message('${author}', '${message}'); ${sql}; COMMIT;`;

test("a row leads to the commit that changed it, and to its old value", async (t) => {
  const tab = await newTab(t);
  await tab.visit(`${SAMPLE}&table=main.flights&filter=dep_time:eq:00:00:00&filter=flight_date:eq:2013-10-30`);
  await settles(tab.status, /^1 row/);
  await tab.grid.getByRole("rowheader").first().click();
  await settles(story(tab), ["changed v19 24:00:00 00:00:00", "added v16"]);
  const [corrected, loaded] = await versions(tab)();
  assert.match(corrected, /Correct midnight departures.*data-quality dep_time/);
  assert.match(loaded, /Load October 2013.*monthly-load flight_date 2013-10-30 carrier B6 flight 839/);

  await tab.page.reload();
  await dialog(tab).getByRole("link", { name: "v19" }).click();
  await settles(summary(tab), /29 changed 0 removed 0 added Changed dep_time in 29 rows/);
  assert.deepEqual((await tab.columns()).slice(0, 4), ["change", "old dep_time", "new dep_time", "flight_date"]);
  assert.deepEqual((await tab.firstRow()).slice(0, 3), ["changed", "24:00:00", "00:00:00"]);
  await tab.grid.press("h");
  await settles(async () => (await story(tab)())[0], "changed v19 24:00:00 00:00:00");
});

test("a diff crosses a change of schema, and scrolls to any of its rows", async (t) => {
  const tab = await newTab(t);
  await tab.visit(`${SAMPLE}&table=main.flights`);
  await tab.click("Diff", "link");
  await tab.page.getByRole("textbox", { name: "From" }).fill("4");
  await tab.enter(/^To$/, "7");
  await settles(summary(tab), /1,782 changed 0 removed 28,834 added Changed cancelled in 1,782 rows/);
  assert.match(await summary(tab)(), /Schema Added cancelled \(BOOLEAN\), as false in older rows/);
  assert.equal(tab.link().get("diff"), "4..7");
  assert.deepEqual((await tab.firstRow()).slice(0, 3), ["changed", "true", "2013-01-01"]);
  await tab.click("28,834 added");
  await settles(async () => (await tab.firstRow())?.slice(0, 3), ["added", "false", "2013-03-01"]);

  await tab.click("Only this commit");
  await settles(summary(tab), /^Load March 2013.* 0 changed 0 removed 28,834 added$/);
  await tab.visit(`${SAMPLE}&table=main.flights&diff=4..99`);
  await settles(tab.alert, /There is no snapshot 99/);
});

test("a search finds a commit, and one click shows what it changed", async (t) => {
  const tab = await newTab(t);
  await tab.visit(`${SAMPLE}&table=main.flights`);
  const search = tab.page.getByRole("textbox", { name: "Find an author or a message" });
  await search.fill("DATA-quality");
  await settles(tab.versions, ["v19", "v13", "v9"]);
  await search.fill("nobody");
  await tab.shows("No author or message holds this text");
  await search.fill("airbus");
  await settles(tab.versions, ["v9"]);
  await search.press("Enter");
  await settles(tab.selectedVersion, "v9");
  await tab.click("Show what changed", "link");
  await settles(async () => (await tab.firstRow())?.slice(0, 3), ["changed", "AIRBUS INDUSTRIE", "AIRBUS"]);
  assert.equal(tab.link().get("table"), "main.planes");
  await tab.pickTable("flights");
  await tab.shows("No rows differ");
  await tab.click("See main.planes", "link");
  await settles(summary(tab), /manufacturer in 517 rows/);
});

test("keys match the rows of a table that was reloaded, and markup stays text", async (t) => {
  const tab = await newTab(t);
  const [name, value] = ["<b>note</b>", "<img src=x onerror=alert(1)>"];
  const folder = makeLake(
    t,
    `CREATE TABLE t AS FROM (VALUES (1, 'a'), (2, 'b'), (3, 'b')) v(id, "${name}");
     ${commit("<i>me</i>", "<script>x</script>", `DELETE FROM t; INSERT INTO t VALUES (1, '${value}'), (2, 'b'), (4, NULL)`)}`,
  );
  await tab.openFolder(folder, "diff=1..2");
  await settles(summary(tab), /0 changed 3 removed 3 added/);
  const keys = tab.page.getByRole("combobox", { name: "Match rows by a key column" });
  await keys.selectOption(name);
  await settles(tab.alert, /Several rows of snapshot 1 have the key/);
  await tab.click(`Stop matching by ${name}`);
  await keys.selectOption("id");
  await settles(tab.rows, [
    ["changed", "1", "a", value],
    ["removed", "3", "b", ""],
    ["added", "4", "", null],
  ]);
  assert.deepEqual(tab.link().getAll("key"), ["id"]);
  await tab.grid.press("h");
  await settles(async () => (await versions(tab)())[0], /<script>x<\/script>.*<i>me<\/i>.*<b>note<\/b> <img src=x/);
  assert.equal(await tab.page.locator(".workspace :is(img, script, b, i)").count(), 0);
});

test("maintenance is no version of a row, and expired commits are not named", async (t) => {
  const tab = await newTab(t);
  const script = `
    CREATE TABLE t AS SELECT range AS id, 'a' AS state, 0 AS extra FROM range(100);
    INSERT INTO t SELECT range, 'a', 0 FROM range(100, 200);
    CALL ducklake_merge_adjacent_files('lake');
    UPDATE t SET extra = 1 WHERE id = 7;
    ALTER TABLE t DROP COLUMN extra;
    ALTER TABLE t RENAME TO u;
    UPDATE u SET state = 'b' WHERE id < 50;
    CALL ducklake_flush_inlined_data('lake');
    CALL ducklake_rewrite_data_files('lake', delete_threshold => 0.01);
    DELETE FROM u WHERE id = 7;`;
  const lake = await tab.openFolder(makeLake(t, script), "table=u&row=7");
  await settles(story(tab), ["removed v10", "changed v7 a b", "changed v4 0 1", "added v1"]);
  await tab.visit(`lake=${lake.url}/catalog.sqlite&table=u&diff=7..9`);
  await tab.shows("No rows differ");
  await tab.visit(`lake=${lake.url}/catalog.sqlite&table=u&row=150`);
  await settles(story(tab), ["added v2"]);

  const expired = `${script} CALL ducklake_expire_snapshots('lake', versions => [1, 2, 3, 4]);`;
  await tab.openFolder(makeLake(t, expired), "table=u&row=7");
  await settles(story(tab), ["removed v10", "changed v7 a b", "added v5"]);
  assert.match((await versions(tab)())[2], /In this snapshot or an expired one/);
  await tab.openFixture("expiry", "view=diff&at=9");
  await settles(summary(tab), /have expired, so this includes what they changed/);
});

test("a row's history reads only its own files, and finds the row again after a restore", async (t) => {
  const tab = await newTab(t);
  const folder = makeLake(
    t,
    `CREATE TABLE t AS SELECT range AS id FROM range(100);
     INSERT INTO t FROM range(100, 200);
     INSERT INTO t FROM range(200, 300);
     DELETE FROM t WHERE id < 50`,
  );
  const lake = await tab.openFolder(folder, "at=2&view=diff&row=150");
  await settles(story(tab), ["added v2"]);
  assert.equal(new Set(lake.requests.filter((path) => path.endsWith(".parquet"))).size, 1);

  execFileSync(setting("LAKEGLASS_BIN"), ["restore", "catalog.sqlite", "t", "--at", "3"], { cwd: folder });
  await tab.openFolder(folder, "row=7");
  await settles(story(tab), ["added v5", "removed v4", "added v1"]);
});

test("the picture gives the catalog's counts, and dragging it moves through the history", async (t) => {
  const tab = await newTab(t);
  await tab.visit(`${SAMPLE}&at=3`);
  await settles(caption(tab), /^v3 · flights \+27,004 · 2013-02-01/);
  for (const [at, expected] of [
    [5, /flights schema/],
    [6, /flights \+1,782 −1,782/],
    [9, /planes \+517 −517/],
    [13, /flights −1 /],
    [19, /flights \+29 −29/],
  ]) {
    await tab.visit(`${SAMPLE}&at=${at}`);
    await settles(caption(tab), expected);
  }
  const { x, y, width } = await tab.page.locator(".picture canvas").boundingBox();
  const dragToStart = async () => {
    await tab.page.mouse.move(x + width - 2, y + 20);
    await tab.page.mouse.down();
    await tab.page.mouse.move(x + 1, y + 20, { steps: 5 });
    await tab.page.mouse.up();
  };
  await dragToStart();
  await settles(tab.selectedVersion, "v0");
  await tab.click("Go to latest");
  await settles(tab.selectedVersion, "v19");
  await tab.click("Zoom in");
  await dragToStart();
  await settles(tab.selectedVersion, /^v1[0-3]$/);
});

test("the picture and the search hold 100,000 snapshots", async (t) => {
  const tab = await newTab(t);
  const folder = editCatalog(
    scratch(t, "trips"),
    `WITH RECURSIVE ids(id) AS (SELECT 5 UNION ALL SELECT id + 1 FROM ids WHERE id < 99999)
     INSERT INTO ducklake_snapshot SELECT id, snapshot_time, schema_version, next_catalog_id, next_file_id
     FROM ids, ducklake_snapshot WHERE snapshot_id = 4;
     INSERT INTO ducklake_snapshot_changes (snapshot_id, changes_made, commit_message)
     SELECT snapshot_id, 'inserted_into_table:1', 'Load ' || snapshot_id FROM ducklake_snapshot WHERE snapshot_id > 4`,
  );
  await tab.openFolder(folder);
  await settles(caption(tab), /^v99999 · trips \+some/);
  await tab.page.locator(".picture canvas").click();
  await settles(tab.selectedVersion, /^v(49|50)\d\d\d$/);
  await tab.page.getByRole("textbox", { name: "Find an author or a message" }).fill("load 77777");
  await settles(tab.versions, ["v77777"]);
});

test("the change feed shows each step, which the diff does not", async (t) => {
  const tab = await newTab(t, { sql: true });
  await tab.openFixture("trips", "diff=1..3");
  await settles(summary(tab), /0 changed 0 removed 2 added/);
  await tab.click("Changes", "link");
  await settles(tab.rows, [
    ["2", "0", "insert", "1", "Oslo", "21.50"],
    ["2", "1", "insert", "2", "Lima", "9.75"],
    ["3", "1", "update_preimage", "2", "Lima", "9.75"],
    ["3", "1", "update_postimage", "2", "Lima", "10.25"],
  ]);
  assert.match(await summary(tab)(), /The change feed/);
  await tab.openFixture("trips", "view=changes&diff=2999-01-01..3");
  await settles(tab.alert, /There is no snapshot at or after 2999-01-01 00:00:00.000001/);
});
