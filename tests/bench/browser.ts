// Visits to the site in Chromium, each with an empty cache.

import { readdirSync } from "node:fs";
import { join } from "node:path";
import { buildSync } from "esbuild";
import { chromium, type Page } from "playwright-core";
import type { Row } from "./answers.ts";
import { catalogUrl, host, type Link, type Logged, readLog, startLog } from "./host.ts";
import { options } from "./options.ts";
import type { Call, Timed } from "./probe-api.ts";

const PATIENCE_MS = 600_000;
const LOOK_MS = 2000;

/** The flags that the peer is measured with. */
const FLAGS = [
  "--headless",
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

const buildId = readdirSync(join(options.site, "assets"))[0] as string;
export const assetPath = (name: string): string => join(options.site, "assets", buildId, name);

const probe = buildSync({
  entryPoints: [join(import.meta.dirname, "probe.ts")],
  bundle: true,
  write: false,
  define: { BUILD_ID: JSON.stringify(buildId) },
});
export const browser = await chromium.launch({ executablePath: options.chromium, args: FLAGS });

async function newPage(): Promise<Page> {
  const page = await browser.newPage();
  await page.addInitScript(probe.outputFiles[0]?.text ?? "");
  return page;
}

/** Closing the page is what ends a script that never answers. */
async function patiently<T>(page: Page, work: Promise<T>): Promise<T> {
  const timer = setTimeout(() => page.close({ reason: `no answer in ${PATIENCE_MS / 1000} s` }), PATIENCE_MS);
  return work.finally(() => clearTimeout(timer));
}

export interface Visit {
  /** From navigation to the first rows painted. */
  ms: number;
  rows: Row[];
  log: Logged[];
  /** The requests that began before there were rows to paint. */
  logBeforeRows: Logged[];
}

function pageUrl(site: string, state: Record<string, string>): string {
  const fields = Object.entries(state).map(([key, value]) => `${key}=${encodeURIComponent(value)}`);
  return `${site}/index.html#${fields.join("&")}`;
}

const lakeLink = (lake: string, state: Record<string, string>): string =>
  pageUrl(host.url, { lake: catalogUrl(lake), ...state });

/** The whole grid of a link to the page at `site`. Throws the page's message, if it shows one. */
export async function gridAt(site: string, state: Record<string, string>): Promise<Row[]> {
  const page = await newPage();
  try {
    await page.goto(pageUrl(site, state), { waitUntil: "commit" });
    return await patiently(
      page,
      page.evaluate(() => window.probe.firstRows.then(() => window.probe.readGrid(Infinity))),
    );
  } finally {
    await page.close();
  }
}

/** One visitor's tab. Each step gives the requests that it made. */
export class Tab {
  #page: Page;
  #link: Link;

  constructor(page: Page, link: Link) {
    this.#page = page;
    this.#link = link;
  }

  /** Navigates to a link to `lake`, and reads its grid: all of it, or about `limit` rows. */
  async follow(lake: string, state: Record<string, string>, limit = Infinity): Promise<Visit> {
    const logStart = startLog(this.#link);
    await this.#page.goto(lakeLink(lake, state), { waitUntil: "commit" });
    const { ms, arrivedAt } = await this.#within(this.#page.evaluate(() => window.probe.firstRows));
    const [rows, log] = [await this.#readGrid(limit), readLog()];
    return { ms, rows, log, logBeforeRows: log.filter((request) => logStart + request.at < arrivedAt) };
  }

  /** The same, and waits until the page has stopped downloading. */
  async settleAt(lake: string, state: Record<string, string>): Promise<Visit> {
    const visit = await this.follow(lake, state);
    await this.#page.waitForLoadState("networkidle", { timeout: PATIENCE_MS });
    return { ...visit, log: readLog() };
  }

  /** Follows a link to the lake that the page has open. */
  async followInPage(lake: string, state: Record<string, string>): Promise<Timed & { log: Logged[] }> {
    startLog(this.#link);
    const ms = await this.#within(this.#page.evaluate((url) => window.probe.timeLink(url), lakeLink(lake, state)));
    return { ms, rows: await this.#readGrid(Infinity), log: readLog() };
  }

  /** The first call navigates to an application of the API, and is timed from then. */
  async callApi(lake: string, call: Call): Promise<Timed & { log: Logged[] }> {
    startLog(this.#link);
    const [app, catalog] = [`${host.url}/bench/app.html`, catalogUrl(lake)];
    if (this.#page.url() !== app) await this.#page.goto(app, { waitUntil: "domcontentloaded" });
    const calling = this.#page.evaluate(({ catalog, call }) => window.probe.callApi(catalog, call), { catalog, call });
    return { ...(await this.#within(calling)), log: readLog() };
  }

  /** After a look at the rows, closes the tab and opens an empty one, with the same caches and storage. */
  async replace(): Promise<void> {
    const old = this.#page;
    await old.waitForTimeout(LOOK_MS);
    this.#page = await old.context().newPage();
    await old.close();
  }

  #readGrid(limit: number): Promise<Row[]> {
    return this.#within(this.#page.evaluate((limit) => window.probe.readGrid(limit), limit));
  }

  #within<T>(work: Promise<T>): Promise<T> {
    return patiently(this.#page, work);
  }
}

export async function inTab<T>(link: Link, work: (tab: Tab) => Promise<T>): Promise<T> {
  const context = await browser.newContext();
  try {
    await context.addInitScript(probe.outputFiles[0]?.text ?? "");
    return await work(new Tab(await context.newPage(), link));
  } finally {
    await context.close();
  }
}

export function visit(link: Link, lake: string, state: Record<string, string>, limit = Infinity): Promise<Visit> {
  return inTab(link, (tab) => tab.follow(lake, state, limit));
}

/** Follows a link to `lake`, and does `work` once the page has stopped downloading. */
export async function inOpenPage<T>(
  link: Link,
  lake: string,
  state: Record<string, string>,
  work: (page: Page) => Promise<T>,
): Promise<T> {
  const page = await newPage();
  try {
    startLog(link);
    const sqlModule = page.waitForEvent("requestfinished", {
      predicate: (request) => request.url().endsWith("sql.wasm.gz"),
      timeout: PATIENCE_MS,
    });
    await Promise.all([page.goto(lakeLink(lake, state)), sqlModule]);
    await page.locator(".picture canvas").waitFor();
    return await patiently(page, work(page));
  } finally {
    await page.close();
  }
}

export type Query = (sql: string) => Promise<{ ms: number; rows: Row[] }>;

/** Opens `lake` in the site's workers, which keep their caches from one query to the next. */
export async function openWorkers(lake: string): Promise<Query> {
  const page = await newPage();
  // Any document of the site's origin will do, and this one starts nothing.
  await page.goto(`${host.url}/__counters`);
  const assets = `${host.url}/assets/${buildId}/`;
  const where = { assets, catalog: catalogUrl(lake) };
  const at = await patiently(
    page,
    page.evaluate((where) => window.probe.openWorkers(where.assets, where.catalog), where),
  );
  return (sql) =>
    patiently(
      page,
      page.evaluate(({ sql, at }) => window.probe.queryWorkers(sql, at), { sql, at }),
    );
}
