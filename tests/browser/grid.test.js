import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { FIXTURES, makeLake } from "./support/lakes.js";
import { eventually, newTab, settles } from "./support/tab.js";

test("values of every type read as DuckDB prints them", async (t) => {
  const tab = await newTab(t, { viewport: { width: 7000, height: 900 } });
  for (const lake of ["types_in_files", "nested_in_files"]) {
    const expected = JSON.parse(readFileSync(join(FIXTURES, lake, "expected.json")));
    const latest = new Map(expected.map((state) => [state.table, state]));
    assert.ok(latest.size > 0);
    for (const { table, version, columns, rows } of latest.values()) {
      await tab.openFixture(lake, `table=${table}&at=${version}`);
      await settles(tab.columns, columns);
      await settles(tab.sortedRows, rows.sort());
    }
  }
});

test("NULL, empty and long text are told apart, and a cell opens in full", async (t) => {
  const tab = await newTab(t);
  const long = `${"word ".repeat(400)}end`;
  await tab.openFolder(makeLake(t, `CREATE TABLE t AS FROM (VALUES (NULL), (''), ('NULL'), ('${long}')) v(text)`));
  await settles(async () => (await tab.rows()).slice(0, 3), [[null], [""], ["NULL"]]);
  const cells = tab.grid.getByRole("gridcell");
  const slant = (cell) => getComputedStyle(cell).fontStyle;
  assert.notEqual(await cells.nth(0).evaluate(slant), await cells.nth(2).evaluate(slant));

  await tab.grid.press("End");
  await tab.grid.press("Enter");
  assert.equal(await tab.page.getByRole("dialog").locator("pre").textContent(), long);
  await tab.keyboard.press("Escape");
  await cells.nth(0).dblclick();
  await tab.click("Filter to this value");
  await settles(tab.rows, [[null]]);
});

test("markup in values, names and messages stays text", async (t) => {
  const tab = await newTab(t);
  await tab.openFixture("names");
  await tab.pickTable("<i>markup</i>");
  await settles(tab.rows, [["<script>alert(1)</script>"]]);
  assert.deepEqual(await tab.columns(), ["<u>column</u>"]);
  await tab.pickSnapshot(2);
  await tab.shows('<img src=x onerror=alert(1)> & "quotes"');
  await tab.shows("<b>loader</b>");
  assert.equal(await tab.page.locator("body :is(i, u, b, em, img, script)").count(), 0);
});

test("names with dots, colons and quotes survive a reload", async (t) => {
  const tab = await newTab(t);
  await tab.openFixture("names");
  await tab.pickTable(`say "hi", it's`);
  await settles(tab.columns, ['q"uote', "naïve 列"]);
  await tab.pickTable("dotted.name");
  await tab.click("a:eq:b", "columnheader");
  await tab.enter("Value", "2");
  await tab.page.reload();
  await settles(tab.rows, [["1", "2"]]);
  await tab.shows("a:eq:b = 2");
});

test("100 million rows scroll to the end, and still by single rows", async (t) => {
  const tab = await newTab(t);
  const folder = makeLake(
    t,
    `CALL lake.set_option('parquet_version', 2);
     CREATE TABLE numbers AS SELECT range::INTEGER + 1 AS n FROM range(100000000)`,
  );
  await tab.openFolder(folder);
  await settles(tab.status, /^100,000,000 rows/);
  await settles(tab.firstRow, ["1"]);

  await tab.grid.evaluate((grid) => grid.scrollTo(0, grid.scrollHeight));
  await settles(tab.lastRow, ["100000000"]);
  assert.equal(await tab.grid.getByRole("rowheader").last().textContent(), "100,000,000");
  assert.ok(
    await tab.grid
      .getByRole("gridcell")
      .last()
      .evaluate((cell) => cell.scrollWidth <= cell.clientWidth),
  );

  await tab.enter("Go to row", "54,321,000");
  await settles(tab.firstRow, ["54321000"]);
  await tab.grid.hover();
  await tab.page.mouse.wheel(0, 90);
  await settles(tab.firstRow, ["54321003"]);
  await tab.grid.press("ArrowUp");
  await settles(tab.firstRow, ["54321002"]);
  const [bottom] = await tab.lastRow();
  await tab.grid.press("PageDown");
  await settles(tab.firstRow, [bottom]);
  await tab.grid.press("Home");
  await settles(tab.firstRow, ["1"]);
  await tab.grid.press("End");
  await settles(tab.lastRow, ["100000000"]);
});

test("1,000 columns are drawn as they come into view", async (t) => {
  const tab = await newTab(t);
  const columns = Array.from({ length: 1000 }, (_, index) => `range + ${index} AS c${index}`);
  await tab.openFolder(makeLake(t, `CREATE TABLE wide AS SELECT ${columns} FROM range(40)`));
  await settles(async () => (await tab.columns())[0], "c0");
  await tab.grid.press("Control+ArrowRight");
  await eventually(async () => {
    const drawn = await tab.columns();
    assert.deepEqual([drawn.at(-1), (await tab.firstRow()).at(-1)], ["c999", "999"]);
    assert.ok(drawn.length < 40);
  });
});

test("the place in a table is kept from one snapshot to the next", async (t) => {
  const tab = await newTab(t);
  await tab.openFixture("pruning", "table=main.t&at=5");
  const firstId = async () => (await tab.firstRow())?.[0];
  await settles(firstId, "0");
  await tab.enter("Go to row", "3001");
  await settles(firstId, "3000");
  // Snapshot 6 deletes a hundred rows above this place.
  await tab.click("Newer snapshot");
  await settles(firstId, "3100");
  await tab.enter("Go to a version or a time", "2");
  await settles(firstId, "3000");
});
