import assert from "node:assert/strict";
import { test } from "node:test";
import { newTab, settles } from "./support/tab.js";

test("the theme follows the system until the user switches it", async (t) => {
  const tab = await newTab(t, { colorScheme: "dark" });
  const isDark = () =>
    tab.page.evaluate(() => Number(getComputedStyle(document.body).backgroundColor.match(/\d+/)) < 128);
  await tab.visit();
  await settles(isDark, true);
  await tab.click("Switch between light and dark");
  await settles(isDark, false);
  await tab.page.reload();
  await settles(isDark, false);

  await tab.click("Switch between light and dark");
  await settles(isDark, true);
  await tab.page.emulateMedia({ colorScheme: "light" });
  await settles(isDark, false);
});

test("a phone reaches tables, rows and history, one pane at a time", async (t) => {
  const tab = await newTab(t, { viewport: { width: 360, height: 720 }, isMobile: true, hasTouch: true });
  await tab.visit("lake=sample/catalog.sqlite&table=main.airlines");
  await settles(tab.status, /^16 rows/);
  assert.equal(await tab.sidebar.isVisible(), false);
  await tab.click("Tables");
  await tab.pickTable("flights");
  await tab.grid.waitFor();
  await tab.click("History");
  await tab.pickSnapshot(17);
  await tab.click("Data");
  await settles(tab.status, /^308,640 rows/);
  const { x, width } = await tab.page.getByRole("button", { name: "Switch between" }).boundingBox();
  assert.ok(x + width <= 360);
});
