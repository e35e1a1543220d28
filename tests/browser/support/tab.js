// The built page in Chromium, driven as a user drives it.

import assert from "node:assert/strict";
import { after } from "node:test";
import { chromium } from "playwright-core";
import { eventually, findProgram, PATIENCE_MS } from "./driving.js";
import { host } from "./host.js";
import { FIXTURES, setting } from "./lakes.js";

export { eventually, settles } from "./driving.js";

const executablePath = findProgram("chromium", "chromium-browser", "google-chrome");
const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
after(() => browser.close());

/**
 * Opens a tab for the length of `t`. The site is under a sub-path, and lakes are on another origin.
 * Unless `sql` is set, the SQL module is the placeholder of a build in progress, which costs no time to load.
 */
export async function newTab(t, { sql = false, ...options } = {}) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 }, ...options });
  page.setDefaultTimeout(PATIENCE_MS);
  const errors = [];
  page.on("pageerror", (error) => errors.push(error.message));
  const replies = sql ? {} : { "sql.wasm.gz": "" };
  const site = await host(t, { "/some/path/": setting("LAKEGLASS_SITE") }, { cors: false, replies });
  const fixtures = await host(t, { "/": FIXTURES });
  t.after(async () => {
    await page.close();
    assert.deepEqual(errors, [], "uncaught errors in the page");
  });
  return new Tab(t, page, site, fixtures);
}

class Tab {
  #t;

  constructor(t, page, site, fixtures) {
    this.#t = t;
    Object.assign(this, { page, site, fixtures, keyboard: page.keyboard });
    this.grid = page.getByRole("grid");
    this.timeline = page.getByRole("listbox", { name: "Snapshots" });
    this.sidebar = page.getByRole("navigation", { name: "Tables" });
    this.editor = page.getByRole("textbox", { name: "SQL" });
  }

  /** In a tab that shows the page already, this is the same as editing the address. */
  visit(fragment = "") {
    return this.page.goto(`${this.site.url}/some/path/#${fragment}`);
  }

  /** A second tab at the same address, with the same storage. The caller closes it. */
  async duplicate() {
    const opening = this.page.context().waitForEvent("page");
    await this.page.evaluate(() => open(location.href, "", "noopener"));
    const page = await opening;
    page.setDefaultTimeout(PATIENCE_MS);
    return new Tab(this.#t, page, this.site, this.fixtures);
  }

  openFixture(name, rest = "") {
    return this.visit(`lake=${this.fixtures.url}/${name}/catalog.sqlite&${rest}`);
  }

  /** Serves a folder as a lake and opens it. Returns its host. */
  async openFolder(folder, rest = "", hostOptions = {}) {
    const lake = await host(this.#t, { "/": folder }, hostOptions);
    await this.visit(`lake=${lake.url}/catalog.sqlite&${rest}`);
    return lake;
  }

  click(name, role = "button") {
    return this.page.getByRole(role, { name, exact: typeof name === "string" }).click();
  }

  pickTable(name) {
    return this.sidebar
      .getByRole("link")
      .filter({ has: this.page.getByText(name, { exact: true }) })
      .click();
  }

  async pickSnapshot(version) {
    const entry = this.timeline.getByText(`v${version}`, { exact: true });
    // The list draws only the snapshots in view, newest first.
    await eventually(async () => {
      const drawn = (await this.versions()).map((text) => Number(text.slice(1)));
      if (drawn.includes(version)) return;
      await this.timeline.evaluate((list, step) => list.scrollBy(0, step), drawn[0] > version ? 100 : -100);
      assert.fail(`v${version} is not in the list.`);
    });
    // Scrolling gives the list's elements other snapshots to show, so the click must not be what scrolls.
    await entry.evaluate(async (element) => {
      element.scrollIntoView({ block: "nearest" });
      for (let frame = 0; frame < 2; frame++) await new Promise(requestAnimationFrame);
    });
    await entry.click();
  }

  async enter(label, text) {
    const field = this.page.getByRole("textbox", { name: label });
    await field.fill(text);
    await field.press("Enter");
  }

  async run(sql) {
    await this.editor.fill(sql);
    await this.keyboard.press("Control+Enter");
  }

  shows(text) {
    return this.page.getByText(text).first().waitFor();
  }

  link = () => new URLSearchParams(new URL(this.page.url()).hash.slice(1));
  columns = () => this.grid.getByRole("columnheader").allTextContents();
  alert = async () => (await this.page.getByRole("alert").allInnerTexts()).join("\n");
  status = async () => (await this.page.locator(".status-line :is(strong, .costs span)").allTextContents()).join(", ");
  versions = () => this.timeline.locator(".version").allTextContents();
  selectedVersion = () => this.timeline.getByRole("option", { selected: true }).locator(".version").textContent();
  firstRow = async () => (await this.rows())[0];
  lastRow = async () => (await this.rows()).at(-1);

  /** The rows in view, with `null` for NULL. */
  rows = () =>
    this.page.$$eval("[role=row]:has([role=gridcell])", (rows) =>
      rows.map((row) =>
        [...row.querySelectorAll("[role=gridcell]")].map((cell) => (cell.ariaDescription ? null : cell.textContent)),
      ),
    );

  /** For tables whose row order is not part of the test. */
  sortedRows = async () => (await this.rows()).sort();
}
