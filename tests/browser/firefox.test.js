// The main flows in Firefox. Playwright drives only its own build of it, so this uses Puppeteer.

import assert from "node:assert/strict";
import { test } from "node:test";
import puppeteer from "puppeteer-core";
import { eventually, findProgram, PATIENCE_MS, settles } from "./support/driving.js";
import { host } from "./support/host.js";
import { duckdbTrips, FIXTURES, setting } from "./support/lakes.js";

test("Firefox", async (t) => {
  const executablePath = findProgram("firefox-esr", "firefox");
  const browser = await puppeteer.launch({ browser: "firefox", executablePath, timeout: PATIENCE_MS });
  t.after(() => browser.close());
  const site = await host(t, { "/": setting("LAKEGLASS_SITE") }, { cors: false });
  const lakes = await host(t, { "/": FIXTURES });
  const page = await browser.newPage();
  page.setDefaultTimeout(PATIENCE_MS);
  await page.setViewport({ width: 1440, height: 900 });
  const errors = [];
  page.on("pageerror", (error) => errors.push(error.message));

  const click = (selector) => page.locator(selector).click();
  const status = () => page.$eval(".status-line strong", (line) => line.textContent);
  const ids = () =>
    page.$$eval("[role=row]:has([role=gridcell])", (rows) =>
      rows.map((row) => row.querySelector("[role=gridcell]").textContent),
    );
  const back = () => page.evaluate(() => history.back());
  const withControl = async (key) => {
    await page.keyboard.down("Control");
    await page.keyboard.press(key);
    await page.keyboard.up("Control");
  };
  const run = async (sql) => {
    await click(".cm-content");
    await withControl("a");
    await page.keyboard.type(sql);
    await withControl("Enter");
  };

  await t.test("the sample opens, and Back returns to the start", async () => {
    await page.goto(site.url);
    await click("button::-p-text(Open the sample lake)");
    await settles(status, "336,775 rows");
    await settles(async () => (await ids())[0], "2013-01-01");
    await back();
    await page.waitForSelector(".start");
  });

  await t.test("a DuckDB catalog opens by ranges", async () => {
    const lake = await host(t, { "/": duckdbTrips(t) }, { corsOnErrors: false });
    await page.type("[aria-label='Catalog URL']", `${lake.url}/metadata.ducklake\n`);
    await settles(ids, ["1", "2"]);
    assert.ok(lake.requests.length <= 18, lake.requests.join());
    await back();
    await page.waitForSelector(".start");
  });

  await t.test("a URL on another origin opens", async () => {
    await page.type("[aria-label='Catalog URL']", `${lakes.url}/pruning/catalog.sqlite\n`);
    await click("nav a[href*='table=main.t']");
    await settles(status, "19,799 rows");
  });

  await t.test("the wheel scrolls the grid, and End reaches its last row", async () => {
    await settles(async () => (await ids())[0], "0");
    await click("[role=gridcell]");
    await page.mouse.move(700, 400);
    await page.mouse.wheel({ deltaY: 600 });
    await eventually(async () => assert.ok(Number((await ids())[0]) > 5));
    await page.keyboard.press("End");
    await settles(async () => (await ids()).at(-1), "19999");
  });

  await t.test("the timeline moves the grid", async () => {
    // To reach an entry that is partly hidden, Puppeteer would scroll, and then click where it was.
    await click(".version::-p-text(v6)");
    await settles(() => page.url(), /at=6/);
    await page.keyboard.press("ArrowLeft");
    await settles(() => page.url(), /at=5/);
    await settles(status, "20,000 rows");
  });

  await t.test("a filter applies, and Back undoes it", async () => {
    await click("[role=columnheader]::-p-text(id)");
    await page.waitForSelector("dialog[open]");
    await page.keyboard.type("4321\n");
    await settles(ids, ["4321"]);
    await back();
    await settles(status, "20,000 rows");
  });

  await t.test("SQL runs, is cancelled, and runs again", async () => {
    await click("a::-p-text(SQL)");
    await run("SELECT max(id) FROM t");
    await settles(ids, ["19999"]);
    await run("SELECT max(a.id + b.id + c.id) FROM t a, t b, t c");
    await settles(status, /^Loading/);
    await click("button::-p-text(Cancel)");
    await settles(status, /^Cancelled/);
    await run("SELECT label FROM t WHERE id = 17000");
    await settles(ids, ["row-17000"]);
  });

  await t.test("a private copy is written to, and outlasts a reload", async () => {
    const text = (selector) => () => page.$eval(selector, (element) => element.textContent.trim());
    await page.goto(`${site.url}/#lake=${lakes.url}/trips/catalog.sqlite`);
    await settles(ids, ["1", "2"]);
    await click("button::-p-text(Make a private copy)");
    await settles(text(".keeping"), "Saved in this browser");
    await click("a::-p-text(SQL)");
    await run("CREATE TABLE t AS FROM range(100)");
    await settles(text(".news"), "Committed v5: 100 rows changed.");
    await page.reload();
    await run("SELECT count(*) FROM t");
    await settles(ids, ["100"]);
  });

  assert.deepEqual(errors, [], "uncaught errors in the page");
});
