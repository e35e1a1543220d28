import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { assertAccessible } from "./support/accessibility.js";
import { FIXTURES, makeLake } from "./support/lakes.js";
import { newTab, settles } from "./support/tab.js";

const permissions = ["clipboard-read", "clipboard-write"];
const firsts = (tab) => async () => (await tab.rows()).map(([first]) => first);
const clipboard = (tab) => () => tab.page.evaluate(() => navigator.clipboard.readText());
const header = (tab, name) => tab.grid.getByRole("columnheader", { name, exact: true });

test("a table sorts under its filters, whatever its names and values hold", async (t) => {
  const tab = await newTab(t, { sql: true });
  const folder = makeLake(
    t,
    `CREATE TABLE "a""b" AS FROM (VALUES
       (1, 10, 'it''s \\ ΟΔΟΣ', 0.1::FLOAT, [1]), (2, NULL, 'it''s', 0.1, [2]), (3, 9, 'it''s ΟΣΑ', 0.1, [12]),
       (4, 100, 'other', 0.2, NULL)) v(id, "or""der", "select", f, l);
     CREATE VIEW v AS SELECT id FROM "a""b"`,
  );
  await tab.openFolder(folder);
  await tab.click('or"der', "columnheader");
  await assertAccessible(tab.page, "a column's menu");
  await tab.click("Sort descending");
  await settles(firsts(tab), ["4", "1", "3", "2"]);
  assert.equal(await header(tab, 'or"der').getAttribute("aria-sort"), "descending");
  await tab.click('or"der descending');
  await settles(firsts(tab), ["3", "1", "4", "2"]);

  const sorted = tab.page.url();
  for (const [filter, ids] of [
    ["select:starts:it's", ["3", "1", "2"]],
    ["select:eq:it's \\ ΟΔΟΣ", ["1"]],
    ["select:contains:ΟΣ", ["3", "1"]],
    ["f:eq:0.1", ["3", "1", "2"]],
    ["l:contains:2", ["3", "2"]],
    ["select:eq:' OR true --", []],
  ]) {
    await tab.page.goto(`${sorted}&filter=${encodeURIComponent(filter)}`);
    await settles(firsts(tab), ids);
  }
  await tab.page.goto(`${sorted}&filter=id:eq:1.5`);
  await settles(tab.alert, /finer than/);
  await tab.click("Clear filters");

  await settles(firsts(tab), ["1", "2", "3", "4"]);
  await tab.grid.press("s");
  await tab.shows("id ascending");
  await tab.keyboard.press("s");
  await settles(firsts(tab), ["4", "3", "2", "1"]);
  await tab.keyboard.press("s");
  await settles(firsts(tab), ["1", "2", "3", "4"]);

  await tab.pickTable("v");
  await settles(tab.columns, ["id"]);
  await tab.click("id", "columnheader");
  await tab.click("Sort descending");
  await settles(firsts(tab), ["4", "3", "2", "1"]);
});

test("sorted rows go on past those that are sorted first, and ties keep their order", async (t) => {
  const tab = await newTab(t, { sql: true });
  await tab.openFolder(makeLake(t, "CREATE TABLE t AS SELECT range AS id, id % 2 AS odd FROM range(5000)"), "sort=odd");
  await settles(tab.status, /\b1 file read/);
  await tab.enter("Go to row", "1998");
  await settles(async () => /3996,3998,4000,4002/.test(await firsts(tab)()), true);
  await tab.enter("Go to row", "5000");
  await settles(tab.lastRow, ["4999", "1"]);
  await settles(tab.status, /^5,000 rows, 1 file read/);
});

test("a filter on any type keeps the same rows when they are sorted", async (t) => {
  const tab = await newTab(t, { sql: true, viewport: { width: 7000, height: 900 } });
  const states = JSON.parse(readFileSync(join(FIXTURES, "types_in_files", "expected.json")));
  assert.ok(states.length > 0);
  for (const { table, columns, rows } of new Map(states.map((state) => [state.table, state])).values()) {
    for (const row of rows) {
      const tests = row.map((value) => (value === null ? "null" : `eq:${encodeURIComponent(value)}`));
      const filters = columns.map((column, at) => `filter=${column}:${tests[at]}`);
      await tab.openFixture("types_in_files", `table=${table}&sort=${columns[0]}&${filters.join("&")}`);
      const unsigned = (values) => JSON.stringify(values).replaceAll('"-0.0"', '"0.0"');
      await settles(tab.sortedRows, rows.filter((other) => unsigned(other) === unsigned(row)).sort());
    }
  }
});

test("columns are resized and hidden, by mouse and by keyboard", async (t) => {
  const tab = await newTab(t);
  await tab.openFolder(makeLake(t, "CREATE TABLE t AS SELECT 1 AS a, 2 AS b, 3 AS c"));
  const width = async () => (await header(tab, "a").boundingBox()).width;
  const box = await header(tab, "a").boundingBox();
  await tab.page.mouse.move(box.x + box.width - 4, box.y + 10);
  await tab.page.mouse.down();
  await tab.page.mouse.move(box.x + box.width + 96, box.y + 10);
  await tab.page.mouse.up();
  await tab.page.mouse.move(900, 500);
  await settles(width, box.width + 100);
  assert.equal(await tab.page.getByRole("dialog").count(), 0);
  await tab.grid.press("-");
  await settles(width, box.width + 60);

  await tab.click("b", "columnheader");
  await tab.click("Hide column");
  await settles(tab.rows, [["1", "3"]]);
  await tab.grid.press("x");
  await tab.grid.press("x");
  await tab.page.reload();
  await settles(tab.rows, [["3"]]);
  await tab.grid.press("Enter");
  assert.equal(await tab.page.getByRole("dialog").locator("pre").textContent(), "3");
  await tab.keyboard.press("Escape");
  await assertAccessible(tab.page, "hidden columns");
  await tab.click("Show b");
  await settles(tab.columns, ["b", "c"]);
  await tab.click("Show all");
  await settles(tab.rows, [["1", "2", "3"]]);
});

test("a selection is copied for a spreadsheet, in which no text becomes a formula", async (t) => {
  const tab = await newTab(t, { permissions });
  const rows = "(-1, '=1+1', 'x'), (2, 'a' || chr(9) || '@b', NULL), (3, repeat('z', 10001), 'y')";
  await tab.openFolder(makeLake(t, `CREATE TABLE t AS FROM (VALUES ${rows}) v(n, "+sum(A1)", other)`));
  await settles(firsts(tab), ["-1", "2", "3"]);
  for (const key of ["Shift+ArrowRight", "Shift+ArrowDown", "Control+c"]) await tab.grid.press(key);
  await settles(clipboard(tab), `-1\t'=1+1\n2\t"a\t@b"`);
  assert.equal(await tab.grid.getByRole("gridcell", { selected: true }).count(), 4);
  for (const key of ["ArrowUp", "Control+c"]) await tab.grid.press(key);
  await settles(clipboard(tab), "'=1+1");
  for (const key of ["Control+a", "Control+c"]) await tab.grid.press(key);
  await settles(clipboard(tab), /^n\t'\+sum\(A1\)\tother\n-1\t'=1\+1\tx\n2\t"a\t@b"\t\n3\tz+…\ty$/);
  await tab.shows("Copied 3 rows of 3 columns. Cut short: 1 value.");
  await tab.grid.getByText("=1+1").dblclick();
  await tab.click("Copy");
  await settles(clipboard(tab), "'=1+1");
});

test("rows that were never in view are copied too, up to a limit", async (t) => {
  const tab = await newTab(t, { permissions });
  const folder = makeLake(t, "CREATE TABLE t AS SELECT range AS n FROM range(100001)");
  await tab.openFolder(folder);
  await settles(tab.status, /^100,001 rows/);
  for (const key of ["Control+a", "Control+c"]) await tab.grid.press(key);
  await tab.shows("Nothing was copied. Select at most 100,000 rows");
  await tab.page.goto(`${tab.page.url()}filter=n:lt:3000`);
  await settles(tab.status, /^3,000 rows/);
  for (const key of ["ArrowDown", "Shift+End", "Control+c"]) await tab.grid.press(key);
  await settles(clipboard(tab), Array.from({ length: 2999 }, (_, index) => index + 1).join("\n"));
});

test("a nested value opens one item to a line", async (t) => {
  const tab = await newTab(t);
  await tab.openFolder(makeLake(t, "CREATE TABLE t AS SELECT {'tags': ['<b>', 'a, b'], 'n': 1} AS s"));
  await tab.grid.getByRole("gridcell").dblclick();
  const shown = await tab.page.getByRole("dialog").locator("pre").textContent();
  assert.equal(shown, "{\n  'tags': [\n    <b>,\n    'a, b'\n  ],\n  'n': 1\n}");
});
