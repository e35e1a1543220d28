// A tour of the views, each under axe-core in both themes, on a desk and on a phone.

import assert from "node:assert/strict";
import { test } from "node:test";
import { assertAccessible } from "./support/accessibility.js";
import { newTab, settles } from "./support/tab.js";

const DESK = { width: 1280, height: 720 };
const PHONE = { width: 360, height: 720 };
const FLIGHTS = "lake=sample/catalog.sqlite&table=main.flights";

/** The controls that stick out at a side of the screen, and that no scrolling brings in. */
function controlsOutOfReach() {
  const scrolls = (element) =>
    element && (/auto|scroll/.test(getComputedStyle(element).overflowX) || scrolls(element.parentElement));
  const isOutside = (control) => {
    const { left, right } = control.getBoundingClientRect();
    return control.checkVisibility({ visibilityProperty: true }) && (left < 0 || right > innerWidth);
  };
  return [...document.querySelectorAll("a, button, input, select")]
    .filter((control) => isOutside(control) && !scrolls(control.parentElement))
    .map((control) => control.outerHTML);
}

test("every view", async (t) => {
  const tab = await newTab(t, { sql: true, viewport: DESK });
  const { page } = tab;
  const open = async (link, text) => {
    await tab.visit(link);
    await tab.shows(text);
  };
  const dialog = async (opening) => {
    await opening;
    await page.getByRole("dialog").waitFor();
  };

  /** `pane` is the one that a phone is to show. */
  const view = (name, reach, pane) =>
    t.test(name, async () => {
      await page.keyboard.press("Escape");
      await page.setViewportSize(DESK);
      await reach();
      await assertAccessible(page, name);
      await page.setViewportSize(PHONE);
      if (pane) await tab.click(pane);
      await assertAccessible(page, `${name}, on a phone`);
      assert.deepEqual(await page.evaluate(controlsOutOfReach), []);
      if (pane) await tab.click("Data");
    });

  await view("the start screen", () => open("", "Start an empty lake"));
  await view("a lake that does not open", () => open("lake=missing.sqlite", /missing\.sqlite/));
  await view("rows, in the past", () => open(`${FLIGHTS}&at=14&filter=origin:eq:JFK`, /^[\d,]+ rows$/));
  await view("the tables", () => tab.shows("airlines"), "Tables");
  await view("the timeline", () => page.locator(".picture canvas").waitFor(), "History");
  await view("a column's menu", () => dialog(tab.click("carrier", "columnheader")));
  await view("a value", () => dialog(tab.grid.press("Enter")));
  await view("a row's history", async () => {
    await dialog(tab.grid.press("h"));
    await page.getByRole("dialog").getByText("Load January 2013").waitFor();
  });
  await view("the export", () => dialog(tab.click("Export")));
  await view("no rows", () => open(`${FLIGHTS}&filter=origin:eq:none`, "No rows match"));
  await view("a diff", () => open(`${FLIGHTS}&diff=4..6`, /^[\d,]+ changed$/));
  await view("the columns", async () => {
    await open(`${FLIGHTS}&at=3&view=columns&column=origin`, "3 distinct values");
  });
  await view("the files", () => open(`${FLIGHTS}&view=files&filter=flight_date:ge:2013-07-04`, /^Filters: /));
  await view("the change feed", () => open(`${FLIGHTS}&at=19&view=changes`, "update_postimage"));
  await view("the empty editor", () => open(`${FLIGHTS}&sql=`, "Ask the lake a question"));
  await view("a query that fails", async () => {
    await tab.run("SELECT nmae FROM airlines");
    await settles(tab.alert, /nmae/);
  });
  await view("a chart", async () => {
    await tab.visit(`${FLIGHTS}&chart=auto&sql=SELECT tzone, count(*) FROM airports GROUP BY 1`);
    await page.getByRole("img", { name: /bar chart/ }).waitFor();
  });
  await view("recent queries", () => dialog(tab.click("Recent")));
  await view("SQL that would write", () => open(`${FLIGHTS}&sql=DROP TABLE flights`, "Go on in a private copy"));
  await view("the guided example", async () => {
    await tab.visit();
    await tab.click(/Follow the guided example/);
    await tab.shows("Ready to run");
    await tab.click("Run");
    await settles(tab.selectedVersion, "v1");
  });
});
