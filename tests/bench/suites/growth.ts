// Diff, profile, sort, export, import and publish, on a table and on one ten times its size: time and peak memory.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { buildSync } from "esbuild";
import { askDuckDB, checkRows } from "../answers.ts";
import { browser } from "../browser.ts";
import { startHost } from "../host.ts";
import { attempt, median, type Outcome } from "../measure.ts";
import { options } from "../options.ts";
import type { Feature } from "../probe-features.ts";
import { cell, printTable, seconds, target } from "../report.ts";
import { checkTable, EVENTS, FILES, REVIEWS, rowsOf, type Shape, scaled } from "../writing/shapes.ts";
import { type Command, duckdb, inCopy, lakeglass, newLake, once, run, type Writer } from "../writing/writers.ts";

const SIZES = [1e6, 10e6].map((rows): Shape => ({ ...EVENTS, rows: scaled(rows) }));
/** Over ten times the tab's cache once it is decoded. */
const HUGE: Shape = { ...REVIEWS, rows: scaled(12e6) };
const MAX_TAB_BYTES = 512e6;
const CHANGED = "id % 100 = 7";

interface Cost {
  ms: number;
  peak: number;
}

/** Snapshot 1 has the rows, and 2 has a new id for one in a hundred. */
const lakeOf = once((shape: Shape) =>
  newLake(duckdb, `CREATE TABLE t AS ${rowsOf(shape)}; UPDATE t SET id = -id WHERE ${CHANGED}`),
);
const latest = (shape: Shape): string => `SELECT * REPLACE (if(${CHANGED}, -id, id) AS id) FROM (${rowsOf(shape)})`;

const EXPECTED: Partial<Record<Feature, string>> = {
  diff: "SELECT count(*), 0, 0 FROM t WHERE id < 0",
  profile: "SELECT count(*), count(*) - count(amount), count(DISTINCT amount) FROM t",
  sort: "SELECT customer FROM t ORDER BY customer DESC LIMIT 100",
  scan: "SELECT count(*) FROM t",
};

const buildId = readdirSync(join(options.site, "assets"))[0] as string;
const probe = buildSync({
  entryPoints: [join(import.meta.dirname, "../probe-features.ts")],
  bundle: true,
  write: false,
  define: { BUILD_ID: JSON.stringify(buildId) },
});

/** The most memory that each of the browser's tabs has held, by process. It needs Linux. */
async function tabPeaks(): Promise<Map<number, number>> {
  const session = await browser.newBrowserCDPSession();
  const tabs = (await session.send("SystemInfo.getProcessInfo")).processInfo.filter(({ type }) => type === "renderer");
  await session.detach();
  const peak = (id: number): number =>
    1024 * Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${id}/status`, "utf8"))?.[1]);
  return new Map(tabs.map(({ id }) => [id, peak(id)]));
}

async function inPage(feature: Feature, shape: Shape): Promise<Cost> {
  const lake = await lakeOf(shape);
  const host = await startHost({ mounts: { "/": options.site, "/lake/": lake } });
  const page = await browser.newPage();
  try {
    await page.addInitScript(probe.outputFiles[0]?.text ?? "");
    await page.goto(`${host.url}/__counters`);
    const query = EXPECTED[feature];
    const [{ ms, rows }, download] = await Promise.all([
      page.evaluate((words) => window.timeFeature(...words), [
        feature,
        `${host.url}/assets/${buildId}/`,
        `${host.url}/lake/catalog.sqlite`,
      ] as const),
      query ? undefined : page.waitForEvent("download", { timeout: 0 }),
    ]);
    const peak = Math.max(...(await tabPeaks()).values());
    if (query) checkRows(rows, await askDuckDB(lake, query));
    const file = `FROM read_${feature.replace("export-", "")}('${await download?.path()}')`;
    if (download) await checkTable(lake, shape, latest(shape), file);
    return { ms, peak };
  } finally {
    await page.close();
    host.close();
  }
}

interface Job {
  command(writer: Writer, shape: Shape): Promise<Command>;
  check(lake: string, shape: Shape): Promise<void>;
  isOursAlone?: boolean;
}

const copyTo = (file: string, query: string): Job => ({
  command: async (writer) => writer.sql(`COPY (${query}) TO '${file}'`),
  async check(lake, shape) {
    await checkTable(lake, shape, latest(shape), `FROM '${file}'`);
    const disorder = `SELECT count(*) FROM (SELECT customer < lag(customer) OVER () AS late FROM '${file}') WHERE late`;
    if (query.includes("ORDER BY")) checkRows([["0"]], await askDuckDB(lake, disorder));
  },
});

const publishing = (...choices: string[]): Job => ({
  command: async () => ({ program: options.bin, args: ["publish", "catalog.sqlite", "site", ...choices] }),
  check: (lake, shape) => checkTable(join(lake, "site"), shape, latest(shape)),
  isOursAlone: true,
});

const JOBS: Record<string, Job> = {
  diff: {
    command: async (writer) =>
      writer === lakeglass
        ? { program: "sh", args: ["-c", 'exec "$0" diff catalog.sqlite t 1 2 --format csv > diff.csv', options.bin] }
        : writer.sql(`COPY (SELECT id AS new_id, * FROM table_changes('t', 2, 2)) TO 'diff.csv'`),
    async check(lake) {
      const ids = (column: string, rows: string) =>
        askDuckDB(lake, `SELECT sum(${column}) FROM ${rows} WHERE ${column} < 0`);
      checkRows((await ids("new_id", "'diff.csv'")).rows, await ids("id", "t"));
    },
  },
  sort: copyTo("sorted.parquet", "FROM t ORDER BY customer"),
  "export-csv": copyTo("rows.csv", "FROM t"),
  "export-parquet": copyTo("rows.parquet", "FROM t"),
  import: {
    command: async (writer, shape) => writer.import(await FILES.csv(shape), "imported"),
    check: (lake, shape) => checkTable(lake, shape, rowsOf(shape), "FROM imported"),
  },
  "publish-all": publishing("--history", "all"),
  "publish-latest": publishing("--history", "latest"),
};

async function fromCli(job: Job, writer: Writer, shape: Shape): Promise<Cost> {
  const { program, args } = await job.command(writer, shape);
  const lake = await lakeOf(shape);
  const { ms } = await median(() =>
    inCopy(lake, async (copy) => {
      const ms = await writer.time(copy, { program, args });
      await job.check(copy, shape);
      return { ms };
    }),
  );
  const watched = { program: options.python, args: ["-m", "tests.bench.peak_memory", program, ...args] };
  return { ms, peak: Number(await inCopy(lake, (copy) => run(copy, watched))) };
}

const describe = (cost: Outcome<Cost>): string =>
  cell(cost, ({ ms, peak }) => `${seconds(ms)}, ${(peak / 1e6).toFixed(0)} MB`);

async function atEachSize(name: string, measure: (shape: Shape) => Promise<Cost>): Promise<string[]> {
  const cells = [];
  for (const [at, shape] of SIZES.entries()) {
    cells.push(describe(await attempt(`growth/${name}/${10 ** at}x`, () => measure(shape))));
  }
  return cells;
}

export async function growth(): Promise<void> {
  const sizes = SIZES.map(({ rows }) => `${rows.toLocaleString("en")} rows`);
  const page = [];
  for (const feature of ["diff", "profile", "sort", "scan", "export-csv", "export-parquet"] as const) {
    page.push([feature, ...(await atEachSize(`page/${feature}`, (shape) => median(() => inPage(feature, shape))))]);
  }
  printTable("In the page's workers, unthrottled: time, and the tab's peak memory", ["Feature", ...sizes], page);

  const cli = [];
  for (const [name, job] of Object.entries(JOBS)) {
    const by = (writer: Writer) => atEachSize(`cli/${name}/${writer.name}`, (shape) => fromCli(job, writer, shape));
    cli.push([name, ...(await by(lakeglass)), ...(job.isOursAlone ? ["", ""] : await by(duckdb))]);
  }
  const header = ["Feature", ...sizes, ...sizes.map((size) => `DuckDB, ${size}`)];
  printTable("The CLI from disk: time, and peak memory", header, cli);
}

/** It is slow, so it runs once, and only if `--only` is given. */
export async function streaming(): Promise<void> {
  if (options.only.test("")) return;
  const rows = [];
  for (const feature of ["scan", "export-parquet"] as const) {
    const cost = await attempt(`memory/page/${feature}`, () => inPage(feature, HUGE));
    rows.push([feature, describe(cost), cell(cost, ({ peak }) => target("under 512 MB", peak < MAX_TAB_BYTES))]);
  }
  const title = `${HUGE.rows.toLocaleString("en")} rows of \`${HUGE.name}\` in the page: time, and the tab's peak memory`;
  printTable(title, ["Feature", "Cost", "Target"], rows);
}
