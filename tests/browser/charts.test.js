import assert from "node:assert/strict";
import { test } from "node:test";
import { assertAccessible } from "./support/accessibility.js";
import { newTab, settles } from "./support/tab.js";

const SAMPLE = "lake=sample/catalog.sqlite";

function chartOf(tab) {
  const canvas = tab.page.getByRole("img", { name: / chart of / });
  return {
    name: async () => (await canvas.getAttribute("aria-label")).split(". Arrow keys")[0],
    note: () => tab.page.locator("figcaption").textContent(),
    choose: (menu, label) => tab.page.getByRole("combobox", { name: menu, exact: true }).selectOption({ label }),
    /** The point that these keys lead to. */
    async read(...keys) {
      for (const key of keys) await canvas.press(key);
      return tab.page.locator(".chart .reading").textContent();
    },
    /** How many pixels have the first series' colour, in either theme. */
    ink: (colour) =>
      canvas.evaluate((canvas, colour) => {
        const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
        return new Uint32Array(data.buffer).filter((pixel) => pixel === colour).length;
      }, colour),
  };
}

test("charts of queries", async (t) => {
  const tab = await newTab(t, { sql: true, permissions: ["clipboard-read", "clipboard-write"] });
  const chart = chartOf(tab);

  await t.test("a query is charted, and its copied link reopens the chart at the same snapshot", async () => {
    await tab.visit(`${SAMPLE}&at=2013-02-15&sql=`);
    await tab.run("SELECT origin, count(*) AS flights, max(distance) AS miles FROM flights GROUP BY 1 ORDER BY 1");
    await settles(tab.status, /^3 rows/);
    const [rows, version] = [await tab.rows(), await tab.selectedVersion()];
    assert.ok(!tab.site.requests.some((path) => path.endsWith("chart.js")));
    await tab.click("Chart");
    await settles(chart.name, "A bar chart of flights by origin");
    assert.equal(await chart.read("ArrowRight", "ArrowRight"), `JFK, flights: ${rows[1][1]}`);
    assert.equal(await tab.selectedVersion(), version);
    assert.equal(await chart.note(), "");

    const [light, dark] = [0xff968a0f, 0xffc9c03c];
    await tab.page.getByRole("img", { name: / chart of / }).blur();
    assert.ok((await chart.ink(light)) > 10_000);
    await tab.click("Switch between light and dark");
    await settles(async () => [(await chart.ink(dark)) > 10_000, await chart.ink(light)], [true, 0]);
    await tab.click("Switch between light and dark");

    await chart.choose("Chart", "Line");
    await chart.choose("Y2", "miles");
    await settles(chart.name, "A line chart of flights, miles by origin");
    await assertAccessible(tab.page, "a chart");
    await tab.click("Copy link");
    await tab.shows(`Copied a link to ${version}`);
    const link = await tab.page.evaluate(() => navigator.clipboard.readText());
    assert.ok(link.includes(`&at=${version.slice(1)}&`), link);

    await tab.page.goto("about:blank");
    await tab.page.goto(link);
    await settles(chart.name, "A line chart of flights, miles by origin");
    assert.equal(await chart.read("End", "ArrowDown"), `LGA, miles: ${rows[2][2]}`);
    await tab.click("Chart");
    await settles(tab.rows, rows);
  });

  await t.test("it follows the timeline, with exact values", async () => {
    await tab.openFixture("trips", "chart=bar&sql=SELECT city, fare FROM trips WHERE city = 'Lima'");
    await settles(() => chart.read("Home"), "Lima, fare: 10.25");
    await tab.pickSnapshot(2);
    await settles(() => chart.read("Home"), "Lima, fare: 9.75");
  });

  await t.test("a second key splits a line over time into series", async () => {
    await tab.click("Chart");
    await tab.run(
      "SELECT DATE '2025-01-09' - (i // 2)::INT AS day, ['a', 'b'][i % 2 + 1] AS kind, i FROM range(6) t(i)",
    );
    await settles(tab.status, /^6 rows/);
    await tab.visit(`${new URL(tab.page.url()).hash.slice(1)}&chart=auto`);
    await settles(chart.name, "A line chart of i by day, for each kind");
    assert.equal(await chart.read("Home", "ArrowDown"), "2025-01-07, b: 5");
  });

  await t.test("it says what it leaves out", async () => {
    await tab.run("SELECT i AS x, nullif(i % 5000, 0) AS y FROM range(30000) t(i)");
    await settles(chart.note, /^Only the first 10,000 of [\d,]+\+? rows are drawn.* NULL or out of range in 2 rows/);
    assert.match(await tab.status(), /^\d\d,\d+\+? rows/);
    await chart.choose("Chart", "Bar");
    await settles(chart.note, /^Only the first 400 of /);
    await tab.run("SELECT i AS x, i AS y, 'k' || i AS k FROM range(10) t(i)");
    await chart.choose("Split by", "k");
    await settles(chart.note, "Only the first 8 series are drawn, which leaves out 2 rows.");
  });

  await t.test("names and values stay text, and no bar hides another", async () => {
    const markup = "<img src=x onerror=alert(1)>";
    await tab.run(`SELECT '${markup}' AS "<b>x", i AS "<i>n" FROM range(1, 3) t(i)`);
    await settles(chart.name, "A bar chart of <i>n by <b>x");
    assert.equal(await chart.read("End"), `${markup}, <i>n: 2`);
    assert.equal(await tab.page.locator(".chart :is(img, b, i)").count(), 0);
  });

  await t.test("rows without numbers offer the way back", async () => {
    await tab.run("SELECT 'a', 'b'");
    await tab.shows("Nothing to chart");
    await tab.click("Show the rows");
    await settles(tab.rows, [["a", "b"]]);
  });

  await t.test("recent queries outlast a reload, belong to their lake, and can be cleared", async () => {
    const listed = () => tab.page.getByRole("dialog").locator("code").allTextContents();
    await tab.run("SELECT nothing");
    await settles(tab.alert, /nothing/);
    await tab.run("SELECT '<b>1'");
    await settles(tab.rows, [["<b>1"]]);
    await tab.page.reload();
    await settles(tab.rows, [["<b>1"]]);
    await tab.click("Recent");
    await settles(async () => (await listed()).slice(0, 2), ["SELECT '<b>1'", "SELECT 'a', 'b'"]);
    assert.ok((await listed()).every((text) => !text.includes("flights")));
    await assertAccessible(tab.page, "recent queries");
    await tab.click(/^SELECT 'a', 'b'/);
    await settles(() => tab.editor.innerText(), "SELECT 'a', 'b'");
    await tab.keyboard.press("Control+Enter");
    await settles(tab.rows, [["a", "b"]]);
    await tab.click("Recent");
    await tab.click("Clear the list");
    await tab.click("Recent");
    await tab.shows("No queries yet");
  });
});

test("a table is charted with its filters, without the SQL module", async (t) => {
  const tab = await newTab(t);
  const chart = chartOf(tab);
  await tab.visit(`${SAMPLE}&table=main.flights&chart=scatter&x=dep_delay&y=arr_delay`);
  await settles(chart.name, "A scatter chart of arr_delay by dep_delay");
  await settles(chart.note, /^Only the first 10,000 of 336,77\d rows are drawn/);
  await tab.visit(`${SAMPLE}&table=main.flights&filter=dep_delay:gt:1200&chart=scatter&x=dep_delay&y=arr_delay`);
  await settles(() => chart.read("Home"), "1301, arr_delay: 1272");
  assert.equal(await chart.note(), "");
});
