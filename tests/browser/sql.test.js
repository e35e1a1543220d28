import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { FIXTURES } from "./support/lakes.js";
import { eventually, newTab, settles } from "./support/tab.js";

// One tab serves every case, so that the SQL module is compiled once.
test("SQL", async (t) => {
  const tab = await newTab(t, { sql: true });
  const LIMA = "SELECT fare FROM trips WHERE city = 'Lima'";

  await t.test("a link's query runs, and follows the timeline", async () => {
    await tab.openFixture("trips", `sql=${LIMA}`);
    await settles(tab.rows, [["10.25"]]);
    await settles(() => tab.editor.innerText(), LIMA);
    await tab.pickSnapshot(2);
    await settles(tab.rows, [["9.75"]]);
    await tab.keyboard.press("ArrowRight");
    await settles(tab.rows, [["10.25"]]);
  });

  await t.test("Ctrl+Enter runs a query with time travel, and Back returns to the last one", async () => {
    const query = "SELECT city, fare + 1 - 1 FROM trips AT (VERSION => 2) WHERE trip_id = 2";
    await tab.run(query);
    await settles(tab.rows, [["Lima", "9.75"]]);
    assert.equal(tab.link().get("sql"), query);
    await tab.page.goBack();
    await settles(tab.rows, [["10.25"]]);
    await settles(() => tab.editor.innerText(), LIMA);
  });

  await t.test("a form-encoded link runs", async () => {
    await tab.openFixture("trips", String(new URLSearchParams({ sql: "SELECT 1 + 1, 'a & b'" })));
    await settles(tab.rows, [["2", "a & b"]]);
  });

  await t.test("an error is underlined at its spot", async () => {
    await tab.run("SELECT city,\n  '🦆', faer FROM trips");
    await settles(tab.alert, /faer/);
    await settles(() => tab.editor.locator(".cm-lintRange-error").allTextContents(), ["faer"]);
    assert.deepEqual(await tab.rows(), []);
    await tab.run("SELECT count(*) FROM ducklake_snapshots('lake')");
    await settles(tab.rows, [["5"]]);
    assert.equal(await tab.editor.locator(".cm-lintRange-error").count(), 0);
  });

  await t.test("completion offers the tables and columns of the selected snapshot", async () => {
    const offers = async (text) => {
      await tab.editor.fill(text);
      await tab.keyboard.press("Control+Space");
      const labels = tab.page.locator(".cm-completionLabel");
      await labels.first().waitFor();
      return labels.allTextContents();
    };
    await eventually(async () => assert.ok((await offers("SELECT * FROM tri")).includes("trips")));
    await eventually(async () => assert.ok((await offers("SELECT * FROM trips WHERE ti")).includes("tip")));
    await tab.pickSnapshot(2);
    await eventually(async () => {
      const offered = await offers("SELECT * FROM trips WHERE ti");
      assert.ok(offered.includes("trip_id") && !offered.includes("tip"));
    });
  });

  await t.test("a long result grows as it is scrolled", async () => {
    await tab.openFixture("pruning", "at=5&sql=SELECT id FROM t");
    await settles(tab.firstRow, ["0"]);
    await settles(tab.status, /^[\d,]+\+ rows/);
    await tab.enter("Go to row", "15001");
    await settles(tab.firstRow, ["15000"]);
    await eventually(async () => {
      await tab.grid.press("End");
      assert.match(await tab.status(), /^20,000 rows/);
      assert.deepEqual(await tab.lastRow(), ["19999"]);
    });
  });

  await t.test("Cancel ends a query, and the next one works", async () => {
    await tab.run("SELECT max(a.id + b.id + c.id) FROM t a, t b, t c");
    await settles(tab.status, /^Loading.* [\d.]+ s$/);
    await tab.click("Cancel");
    await settles(tab.status, /^Cancelled/);
    await tab.run("SELECT label FROM t WHERE id = 17000");
    await settles(tab.rows, [["row-17000"]]);
    await settles(tab.status, /1 file read, 3 skipped/);
  });

  await t.test("a new query takes the place of one that is still running", async () => {
    await tab.run("SELECT min(a.id + b.id + c.id) FROM t a, t b, t c");
    await settles(tab.status, /^Loading.* [\d.]+ s$/);
    await tab.run("SELECT 42");
    await settles(tab.rows, [["42"]]);
  });

  await t.test("rows show as they are found", async () => {
    const lake = await tab.openFolder(join(FIXTURES, "pruning"), "at=5&sql=");
    const files = lake.hold(/parquet$/);
    await tab.shows("Ask the lake a question");
    await tab.run("SELECT 7 UNION ALL SELECT max(id % 1000) FROM t");
    await settles(tab.firstRow, ["7"]);
    assert.match(await tab.status(), /^1\+ rows/);
    files.release();
    await settles(tab.rows, [["7"], ["999"]]);
  });

  await t.test("the SQL tab suggests queries, and keeps its text while rows are shown", async () => {
    await tab.openFixture("trips", "at=2");
    await tab.click("SQL", "link");
    await tab.click("Count rows at a version");
    await settles(tab.rows, [["2"]]);
    await tab.editor.fill("SELECT unfinished");
    await tab.click("Table", "link");
    await settles(tab.columns, ["trip_id", "city", "fare"]);
    await tab.click("SQL", "link");
    await settles(() => tab.editor.innerText(), "SELECT unfinished");
  });

  await t.test("a view opens from the sidebar", async () => {
    await tab.openFixture("names");
    await tab.pickTable("large_orders");
    await settles(tab.sortedRows, [
      ["10", "25.00"],
      ["11", "27.50"],
      ["9", "22.50"],
    ]);
  });
});
