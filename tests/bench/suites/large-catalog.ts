// `wide-history` as `publish` lays it out: its lookups beside native DuckDB's, and the cost of ten times the history.

import assert from "node:assert/strict";
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { checkScenario, type Row, type Scenario, scenarios } from "../answers.ts";
import { gridAt, inOpenPage, visit } from "../browser.ts";
import { catalogPath, queryCli, queryDuckdb } from "../cli.ts";
import { BROADBAND, catalogUrl, type Logged, published, QUIRKS, readLog, startHost, startLog } from "../host.ts";
import { attempt, median, type Outcome } from "../measure.ts";
import { options } from "../options.ts";
import { output } from "../programs.ts";
import { cell, megabytes, printTable, seconds, target } from "../report.ts";

const LAKE = "wide-history";
const MAX_CATALOG_BYTES = 3e6;
const MAX_GROWTH = 2;

type Run = () => Promise<{ ms: number; rows: Row[] }>;
type Traffic = { requests: number; bytes: number };
type Cost = Traffic & { ms: number };

/** Its data stays where it is. Gives the lake's name on the host. */
async function publish(name: string, catalog: () => Promise<string>, dataUrl: string): Promise<string> {
  const site = join(published, name);
  const settings = { env: { ...process.env, LAKEGLASS_SITE: options.site } };
  const choices = ["--history", "all", "--catalog-only", "--data-url", dataUrl];
  if (!existsSync(site)) await output(options.bin, ["publish", await catalog(), site, ...choices], settings);
  return `published/${name}`;
}

const asItIs = (): Promise<string> => publish("once", async () => catalogPath(LAKE), `../../${LAKE}/data/`);

function tenfold(): Promise<string> {
  const [script, lakes] = [join(options.rig, "make_lakes.py"), join(published, "lakes")];
  const make = async (): Promise<string> => {
    await output(options.python, [script, lakes, "--only", LAKE, `--scale=${10 * options.scale}`]);
    rmSync(join(lakes, LAKE, "catalog.duckdb"));
    return join(lakes, LAKE, "catalog.sqlite");
  };
  return publish("tenfold", make, `../lakes/${LAKE}/data/`);
}

/** With whatever the host had sent of `catalog.sqlite` by the time that it was told to stop. */
function catalogTraffic(log: Logged[]): Traffic {
  const requests = log.filter(({ path }) => /\/catalog[^/]*$/.test(path));
  return { requests: requests.length, bytes: requests.reduce((sum, request) => sum + request.bytes, 0) };
}

function lookUp(scenario: Scenario, run: Run): Promise<Cost> {
  return median(async () => {
    startLog(BROADBAND);
    const { ms, rows } = await run();
    const traffic = catalogTraffic(readLog());
    await checkScenario(rows, LAKE, scenario);
    return { ms, ...traffic };
  });
}

/** The link that asks by a column filter what a scenario asks by SQL. */
function asFilter({ sql, answer }: Scenario): Record<string, string> {
  const at = /VERSION => (\d+)/.exec(sql)?.[1];
  return { table: "main.wide", filter: `id:eq:${answer?.[0]?.[0]}`, ...(at && { at }) };
}

const traffic = ({ requests, bytes }: Traffic): string => `${requests}, ${megabytes(bytes)}`;
const describe = (cost: Cost): string => `${seconds(cost.ms)}, ${traffic(cost)}`;

async function lookups(name: string, scenario: Scenario): Promise<string[][]> {
  const native = await attempt(`large-catalog/${name}/native-duckdb`, () =>
    lookUp(scenario, () => queryDuckdb(catalogUrl(LAKE, "duckdb"), scenario.sql)),
  );
  const ways: [string, number, (lake: string) => ReturnType<Run>][] = [
    ["filter-link", 2, (lake) => visit(BROADBAND, lake, asFilter(scenario))],
    ["sql-link", 2, (lake) => visit(BROADBAND, lake, { sql: scenario.sql })],
    ["cli", 3, (lake) => queryCli(catalogUrl(lake), scenario.sql)],
  ];
  const rows = [[`${name}: native DuckDB, on its own catalog file`, cell(native, describe), "", ""]];
  for (const [way, speedup, run] of ways) {
    const ours = await attempt(`large-catalog/${name}/${way}`, async () => {
      const lake = await asItIs();
      return lookUp(scenario, () => run(lake));
    });
    const faster = (cost: Cost): string =>
      cell(native, ({ ms }) => target(`${(ms / cost.ms).toFixed(2)}x; at least ${speedup}x`, ms / cost.ms >= speedup));
    const small = ({ bytes }: Cost): string => target(megabytes(MAX_CATALOG_BYTES), bytes <= MAX_CATALOG_BYTES);
    rows.push([`${name}: ${way}`, cell(ours, describe), cell(ours, faster), cell(ours, small)]);
  }
  return rows;
}

async function growth(way: string, open: (lake: string) => Promise<unknown>): Promise<string[]> {
  const cost = (size: string, site: () => Promise<string>): Promise<Outcome<Traffic>> =>
    attempt(`large-catalog/tenfold/${way}/${size}`, async () => {
      const lake = await site();
      startLog(BROADBAND);
      await open(lake);
      return catalogTraffic(readLog());
    });
  const [before, after] = [await cost("1x", asItIs), await cost("10x", tenfold)];
  const judge = (ratio: number): string => target(`${ratio.toFixed(2)}x; at most ${MAX_GROWTH}x`, ratio <= MAX_GROWTH);
  const verdict = cell(before, (before) => cell(after, ({ bytes }) => judge(bytes / before.bytes)));
  return [way, cell(before, traffic), cell(after, traffic), verdict];
}

async function listTables(lake: string): Promise<void> {
  assert.match(await output(options.bin, ["tables", catalogUrl(lake), "--format", "csv"]), /^main,wide,table,\d+000,/m);
}

async function underQuirk(quirk: string, point: Scenario): Promise<string[]> {
  const outcome = await attempt(`large-catalog/hosts/${quirk}`, async () => {
    const lake = await asItIs();
    const mounts = { "/": options.site, "/lakes/": options.lakes, "/lakes/published/": published };
    const site = await startHost({ mounts, quirks: [quirk] });
    try {
      const rows = await gridAt(site.url, { lake: `lakes/${lake}/catalog.sqlite`, ...asFilter(point) });
      await checkScenario(rows, LAKE, point);
      return "agrees";
    } finally {
      site.close();
    }
  });
  return [quirk, cell(outcome, String)];
}

export async function largeCatalog(): Promise<void> {
  const [all, found, quirks] = [scenarios(LAKE), [], []] as [Record<string, Scenario>, string[][], string[][]];
  for (const [name, scenario] of Object.entries(all)) found.push(...(await lookups(name, scenario)));
  const title = "`wide-history`, published, from a cold start: time, then the catalog's requests and bytes";
  printTable(title, ["Lookup", "Cost", "Faster than DuckDB", "Catalog within"], found);

  const grown = [
    await growth("cli", listTables),
    await growth("page", (lake) => inOpenPage(BROADBAND, lake, {}, async () => {})),
  ];
  const opening = "`lakeglass tables`, and the page with its first rows and its history: requests and bytes of catalog";
  printTable(opening, ["Opened by", "As it is", "Ten times the snapshots and files", "Target"], grown);

  for (const quirk of QUIRKS) quirks.push(await underQuirk(quirk, all.point as Scenario));
  printTable("The published lookup, through hosts with quirks", ["Quirk", "Answer"], quirks);
}
