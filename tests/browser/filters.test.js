import assert from "node:assert/strict";
import { test } from "node:test";
import { newTab, settles } from "./support/tab.js";

const ids = (tab) => async () => (await tab.rows()).map(([id]) => id);

test("a filter in the link reads one data file of four", async (t) => {
  const tab = await newTab(t);
  await tab.openFixture("pruning", "table=main.t&at=5&filter=id:eq:17000");
  await settles(ids(tab), ["17000"]);
  await settles(tab.status, /^1 row, 1 file read, 3 skipped, [1-9]\d* requests?, [\d.]+ kB, [\d.]+ m?s$/);
  assert.equal(new Set(tab.fixtures.requests.filter((path) => path.endsWith(".parquet"))).size, 1);
});

test("filters are added from a header, changed, removed and undone", async (t) => {
  const tab = await newTab(t);
  await tab.openFixture("pruning", "table=main.t");
  await settles(tab.status, /^19,799 rows/);

  await tab.click("id", "columnheader");
  await tab.page.getByLabel("Operator").selectOption("is at least");
  await tab.enter("Value", "19997");
  await settles(ids(tab), ["19997", "19998", "19999"]);

  await tab.click("Add filter");
  await tab.page.getByLabel("Column", { exact: true }).selectOption("label");
  await tab.page.getByLabel("Operator").selectOption("contains");
  await tab.enter("Value", "998");
  await settles(ids(tab), ["19998"]);
  assert.deepEqual(tab.link().getAll("filter"), ["id:ge:19997", "label:contains:998"]);

  await tab.click("label contains 998");
  await tab.enter("Value", "no such label");
  await tab.shows("No rows match");
  await tab.click("Remove the filter on label");
  await settles(ids(tab), ["19997", "19998", "19999"]);
  await tab.page.goBack();
  await tab.shows("No rows match");
});

test("the keyboard alone sets a filter, and a filtered table is counted", async (t) => {
  const tab = await newTab(t);
  await tab.openFixture("pruning", "table=main.t&at=5&filter=id:ge:4000");
  await settles(tab.status, /^16,000 rows/);
  await tab.grid.press("f");
  await tab.page.getByRole("dialog").waitFor();
  await tab.keyboard.type("4321\n");
  await settles(ids(tab), ["4321"]);
  assert.ok(await tab.grid.evaluate((grid) => grid === document.activeElement));
});

test("a filter that cannot apply shows why, and no rows", async (t) => {
  const tab = await newTab(t);
  for (const [filter, cause] of [
    ["fare:gt:cheap", /cheap/],
    ["faer:gt:1", /faer/],
    ["fare:above:1", /COLUMN:OPERATOR:VALUE/],
  ]) {
    await tab.openFixture("trips", `table=main.trips&filter=${filter}`);
    await settles(tab.alert, cause);
    assert.deepEqual(await tab.rows(), []);
    await tab.click("Clear filters");
    await settles(tab.status, /^2 rows/);
  }
});
