import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { assertAccessible } from "./support/accessibility.js";
import { editCatalog, FIXTURES, makeLake } from "./support/lakes.js";
import { eventually, newTab, settles } from "./support/tab.js";

/** Each line of the list, as its cells' texts. */
const lines = (tab) => () =>
  tab.page.$$eval("[role=table][aria-busy=false] .line[role=row]:not(.headings)", (rows) =>
    rows.map((row) =>
      [...row.children].map((cell) =>
        [...cell.querySelectorAll("span, strong, small")]
          .map((part) => part.textContent)
          .filter(Boolean)
          .join(" | "),
      ),
    ),
  );
const pick = (tab, from, to) => async () => (await lines(tab)()).map((line) => line.slice(from, to));
const bars = (tab, name) => () =>
  tab.page
    .getByRole("group", { name })
    .getByRole("button")
    .evaluateAll((all) => all.map((bar) => bar.title));
const openTab = (tab, name) =>
  tab.page.getByRole("navigation", { name: "Views of the table" }).getByRole("link", { name }).click();
const openColumn = (tab, name) =>
  tab.page.getByRole("table").getByRole("button").getByText(name, { exact: true }).click();

const SCRIPT = `
  CREATE TABLE t AS SELECT range::INTEGER AS n, if(range % 4 = 0, NULL, '<b>' || range % 2) AS "<i>",
    if(range = 500, 'inf', range / 1000)::DOUBLE AS x, DATE '2024-01-01' + range::INTEGER AS day FROM range(1000);
  DELETE FROM t WHERE n >= 900`;

test("the catalog's figures come without a data file, as bounds once rows are deleted", async (t) => {
  const tab = await newTab(t);
  const folder = makeLake(t, SCRIPT);
  editCatalog(folder, "UPDATE ducklake_data_file SET path = 'gone.parquet'");
  await tab.openFolder(folder, "at=1&view=columns");
  await settles(
    async () => (await pick(tab, 0, 4)()).slice(0, 2),
    [
      ["n | INTEGER", "0", "0", "999"],
      ["<i> | VARCHAR", "250 | 25%", "≥ <b>0 | bound", "≤ <b>1 | bound"],
    ],
  );
  assert.match((await lines(tab)())[0][4], /^\d\.\d kB$/);
  await tab.click("Newer snapshot");
  await settles(
    async () => (await pick(tab, 1, 4)()).slice(0, 2),
    [
      ["0", "≥ 0 | bound", "≤ 999 | bound"],
      ["150–250 | bounds", "≥ <b>0 | bound", "≤ <b>1 | bound"],
    ],
  );
  await openColumn(tab, "n");
  await settles(tab.alert, /gone\.parquet/);
});

test("no figure contradicts the rows that DuckDB reads", async (t) => {
  const tab = await newTab(t);
  let exact = 0;
  for (const lake of [
    "types_in_files",
    "promotions_in_files",
    "evolution_in_files",
    "inlining",
    "deletes",
    "compaction",
  ]) {
    const states = JSON.parse(readFileSync(join(FIXTURES, lake, "expected.json"))).filter((state) => state.rows);
    for (const { table, version, columns, rows } of [states[states.length >> 1], ...states.slice(-2)]) {
      await tab.openFixture(lake, `table=${table}&at=${version}&view=columns`);
      exact += await eventually(async () => {
        const figures = await lines(tab)();
        assert.deepEqual(
          figures.map(([name]) => name.split(" | ")[0]),
          columns,
        );
        return figures.flatMap(([name, nulls, min, max], at) => {
          const values = rows.map((row) => row[at]).filter((value) => value !== null);
          const [fewest, most = fewest] = nulls.split(" | ")[0].replace("≤ ", "0–").replaceAll(",", "").split("–");
          const place = `${lake}, ${table} at ${version}, ${name}`;
          assert.ok(
            fewest !== "" && fewest <= rows.length - values.length && rows.length - values.length <= most,
            place,
          );
          if (min === "No values") assert.deepEqual(values, [], place);
          const numbers = /INT|DECIMAL|FLOAT|DOUBLE/.test(name) ? values.map(Number).filter(Number.isFinite) : [];
          const [low, high] = [min, max].map((text) => Number.parseFloat(text.replace(/[≥≤]/, "")));
          assert.ok(!numbers.some((number) => number < low || number > high), place);
          const claimed = [min, max].filter((text) => !/bound$|^No/.test(text));
          for (const value of claimed) assert.ok(values.includes(value), `${place}: ${value}`);
          return claimed;
        }).length;
      });
    }
  }
  assert.ok(exact > 20);
});

test("a column's values are counted on request, and a bar leads to its rows", async (t) => {
  const tab = await newTab(t);
  await tab.openFolder(makeLake(t, SCRIPT));
  await openTab(tab, "Columns");
  await openColumn(tab, "<i>");
  await tab.shows("900 rows · 2 distinct values · 225 NULLs");
  await settles(bars(tab, "Top values"), ["<b>1: 450 rows", "<b>0: 225 rows", "NULL: 225 rows"]);
  assert.equal(await tab.page.locator("main :is(i, b)").count(), 0);
  await tab.click(/^<b>1\s*450/);
  await settles(tab.status, /^450 rows/);
  await tab.page.goBack();

  await openColumn(tab, "x");
  await tab.shows("1 infinite or NaN, in no bar");
  await assertAccessible(tab.page, "a column's values");
  await tab.page.getByRole("button", { name: "0.5 to under 0.55: 49 rows" }).press("Enter");
  await settles(tab.status, /^49 rows/);
  await openTab(tab, "Columns");
  await tab.shows("49 rows under the filters · 49 distinct values");

  await tab.page.goBack();
  await tab.page.goBack();
  await openColumn(tab, "day");
  await tab.click("2024-02-01 to under 2024-03-01: 29 rows");
  await settles(tab.status, /^29 rows/);
  assert.deepEqual(tab.link().getAll("filter"), ["day:ge:2024-02-01", "day:lt:2024-03-01"]);
});

test("past a million distinct values, the count is a bound and the histogram is still exact", async (t) => {
  const tab = await newTab(t);
  await tab.openFolder(makeLake(t, "CREATE TABLE t AS SELECT range AS n FROM range(1100000)"), "view=columns&column=n");
  await tab.shows("1,100,000 rows · at least 1,048,577 distinct values");
  assert.deepEqual(await bars(tab, "Top values")(), []);
  assert.equal((await bars(tab, "Histogram")()).at(-1), "1050000 to 1099999: 50,000 rows");
});

const FILES = `
  CREATE TABLE t (n INTEGER, part VARCHAR); ALTER TABLE t SET PARTITIONED BY (part);
  INSERT INTO t SELECT range, '<b>' FROM range(100);
  INSERT INTO t SELECT range, 'b' FROM range(100, 200);
  INSERT INTO t SELECT range, 'b' FROM range(200, 401);
  DELETE FROM t WHERE n < 25`;

test("files show their partitions, deletes and ranges, and why a filter skips them", async (t) => {
  const tab = await newTab(t);
  await tab.openFolder(makeLake(t, FILES), "filter=n:lt:150&filter=part:eq:b");
  await openTab(tab, "Files");
  await settles(pick(tab, 2), [
    ["100 | 25% deleted", "0 to 99", "Skipped | its partition rules out part = 'b'"],
    ["100", "100 to 199", "Read"],
    ["201", "200 to 400", "Skipped | its statistics rule out n < 150"],
  ]);
  assert.match((await lines(tab)())[0][0], /\.parquet \| part = <b>$/);
  assert.match(await tab.page.locator(".range .meter").last().getAttribute("style"), /--from:\s*500;\s*--to:\s*1000/);
  await tab.shows("Filters: 1 read, 2 skipped");
  await assertAccessible(tab.page, "the files");
  await tab.page.getByLabel("Range of").selectOption("part");
  await tab.page.getByLabel("Hide skipped").check();
  await settles(pick(tab, 3), [["b", "Read"]]);
  await tab.click("Remove the filter on n");
  await tab.click("Remove the filter on part");
  await settles(pick(tab, 4), [["–"], ["–"], ["–"]]);
  await tab.pickSnapshot(1);
  await tab.shows("No data files");
});

test("files show what the last query read", async (t) => {
  const tab = await newTab(t, { sql: true });
  await tab.openFolder(makeLake(t, FILES), "view=files&sql=SELECT sum(n) FROM t WHERE n IN (150, 151)");
  await settles(tab.rows, [["301"]]);
  await tab.click("Table", "link");
  await tab.shows("Last query: 1 read, 2 skipped");
  const [first, second] = await pick(tab, 4)();
  assert.match(first[0], /^Skipped \| its statistics rule out n /);
  assert.deepEqual(second, ["Read"]);
});

test("50,000 files scroll, and the one that a filter reads is found", async (t) => {
  const tab = await newTab(t);
  const copies = "WITH RECURSIVE copies(id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM copies WHERE id < 49999)";
  const folder = editCatalog(
    makeLake(t, "CREATE TABLE t AS SELECT range AS n FROM range(100)"),
    `${copies} INSERT INTO ducklake_data_file (data_file_id, table_id, begin_snapshot, path, path_is_relative, record_count, file_size_bytes)
       SELECT id, table_id, begin_snapshot, id || '.parquet', 1, 100, file_size_bytes FROM copies, ducklake_data_file;
     ${copies} INSERT INTO ducklake_file_column_stats (data_file_id, table_id, column_id, null_count, min_value, max_value)
       SELECT id, table_id, column_id, 0, id * 100, id * 100 + 99 FROM copies, ducklake_file_column_stats;
     UPDATE ducklake_snapshot SET next_file_id = 50000`,
  );
  await tab.openFolder(folder, "view=files&filter=n:eq:50");
  await tab.shows("Filters: 1 read, 49,999 skipped");
  await tab.page.getByRole("table").press("End");
  await eventually(async () => {
    const drawn = await lines(tab)();
    assert.deepEqual([drawn.at(-1)[0], drawn.at(-1)[3]], ["49999.parquet", "4999900 to 4999999"]);
    assert.ok(drawn.length < 30);
  });
  await tab.page.getByLabel("Hide skipped").check();
  await settles(pick(tab, 3), [["0 to 99", "Read"]]);
});
