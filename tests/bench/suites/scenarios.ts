// Each lake's recorded scenarios: in the page and by the API beside DuckDB-Wasm, and from the CLI beside DuckDB.

import { statSync } from "node:fs";
import { checkScenario, type Row, type Scenario, scenarios } from "../answers.ts";
import { assetPath, inTab, type Tab, visit } from "../browser.ts";
import { catalogPath, queryCli, queryDuckdb } from "../cli.ts";
import { coldPeer, PEER } from "../cold-peer.ts";
import { catalogFloorMs, floorMs } from "../floor.ts";
import { BROADBAND, catalogUrl, type LakeTraffic, type Logged, lakeTraffic, readLog, startLog } from "../host.ts";
import { attempt, median, type Outcome } from "../measure.ts";
import { cell, faster, megabytes, printTable, seconds, target } from "../report.ts";

const LAKES = ["events", "tpch", "wide-history"];
const DATA_FILE_TARGETS: Record<string, number> = { "events/point": 1, "events/count": 0 };
/** These are held to the peer. The rest are held to the floor. */
const LINK_SPEEDUPS: Record<string, number> = { "events/range": 1.4 };
const LOADED_SPEEDUPS: Record<string, number> = { "events/range": 2, "events/range-old": 2 };
const CLI_SPEEDUP = 3;
const OVER_FLOOR = 1.3;
const SLACK_MS = 30;
/** Its target is for the published lake, in `large-catalog.ts`. */
const LARGE_CATALOG = "wide-history";
/** The size of DuckDB-Wasm 1.32.0 with Parquet. */
const MAX_MODULE_BYTES = 8.6e6;
/** Loads the engine, and reads no data. */
const WARM_UP = "SELECT 'ready'";

type Run = () => Promise<{ ms: number; rows: Row[]; log: Logged[] }>;
type Cost = LakeTraffic & { ms: number };
type Through = (way: string, run: Run) => Promise<Outcome<Cost>>;

interface Case {
  name: string;
  lake: string;
  scenario: Scenario;
  /** Checks the answer of every run. */
  through: Through;
}

function newCase(lake: string, scenarioName: string, scenario: Scenario): Case {
  const name = `${lake}/${scenarioName}`;
  const through: Through = (way, run) =>
    attempt(`${way}/${name}`, async () => {
      const { ms, log } = await median(async () => {
        const result = await run();
        await checkScenario(result.rows, lake, scenario);
        return result;
      });
      return { ms, ...lakeTraffic(log) };
    });
  return { name, lake, scenario, through };
}

function describe(name: string, cost: Outcome<Cost>, judge: (ms: number) => string = () => ""): string {
  return cell(cost, ({ ms, dataFiles, requests, bytes }) => {
    const wanted = DATA_FILE_TARGETS[name] ?? dataFiles;
    const files = dataFiles === wanted ? dataFiles : target(`${dataFiles} instead of ${wanted}`, false);
    return [`${seconds(ms)}, ${files}, ${requests}, ${megabytes(bytes)}`, judge(ms)].filter(Boolean).join("; ");
  });
}

const within = (ms: number, limit: number): string => target(`at most ${seconds(limit)}`, ms <= limit);

/** A row for the table of cold starts, and one for that of the loaded engine. */
async function inBrowser({ name, lake, scenario, through }: Case): Promise<[string[], string[]]> {
  const { sql } = scenario;
  const afterWarmUp =
    (ask: (tab: Tab, sql: string) => ReturnType<Run>): Run =>
    () =>
      inTab(BROADBAND, (tab) => ask(tab, WARM_UP).then(() => ask(tab, sql)));
  const byApi = (tab: Tab, sql: string): ReturnType<Run> => tab.callApi(lake, { sql });
  const byLink = (tab: Tab, text: string): ReturnType<Run> =>
    text === WARM_UP ? tab.settleAt(lake, { sql: text }) : tab.followInPage(lake, { sql: text });

  const peer = await coldPeer(`duckdb-wasm/${name}`, PEER, lake, name.slice(lake.length + 1));
  const cold = [
    await through("page", () => visit(BROADBAND, lake, { sql })),
    await through("api", () => inTab(BROADBAND, (tab) => byApi(tab, sql))),
  ];
  const loaded = [await through("page-loaded", afterWarmUp(byLink)), await through("api-loaded", afterWarmUp(byApi))];

  const judgeCold = (ms: number): string => cell(peer, ({ totalMs }) => faster(ms, totalMs, LINK_SPEEDUPS[name]));
  const judgeLoaded = (ms: number): string =>
    name in LOADED_SPEEDUPS
      ? cell(peer, ({ queryMs }) => faster(ms, queryMs, LOADED_SPEEDUPS[name]))
      : within(ms, OVER_FLOOR * floorMs(lake, scenario) + SLACK_MS);
  return [
    [name, cell(peer, ({ totalMs }) => seconds(totalMs)), ...cold.map((cost) => describe(name, cost, judgeCold))],
    [name, cell(peer, ({ queryMs }) => seconds(queryMs)), ...loaded.map((cost) => describe(name, cost, judgeLoaded))],
  ];
}

async function byCli({ name, lake, scenario, through }: Case): Promise<string[]> {
  const overHttp =
    (query: typeof queryCli, kind: string): Run =>
    async () => {
      startLog(BROADBAND);
      return { ...(await query(catalogUrl(lake, kind), scenario.sql)), log: readLog() };
    };
  const native = await through("duckdb-http", overHttp(queryDuckdb, "duckdb"));
  const http = await through("cli-http", overHttp(queryCli, "sqlite"));
  const disk = await through("cli-disk", async () => ({
    ...(await queryCli(catalogPath(lake), scenario.sql)),
    log: [],
  }));
  const nearFloor = OVER_FLOOR * (catalogFloorMs(lake) + floorMs(lake, scenario));
  const judge = (ms: number): string =>
    cell(native, (native) => {
      const limit = lake === LARGE_CATALOG ? "" : `; ${within(ms, Math.max(native.ms / CLI_SPEEDUP, nearFloor))}`;
      return faster(ms, native.ms) + limit;
    });
  return [name, describe("", native), describe(name, http, judge), cell(disk, ({ ms }) => seconds(ms))];
}

async function moduleSize(): Promise<string[]> {
  const bytes = await attempt("sql-module", async () => statSync(assetPath("sql.wasm.gz")).size);
  const judge = (bytes: number): string => target(`under ${megabytes(MAX_MODULE_BYTES)}`, bytes < MAX_MODULE_BYTES);
  return ["SQL", cell(bytes, megabytes), cell(bytes, judge)];
}

export async function recordedScenarios(): Promise<void> {
  const [cold, loaded, cli] = [[], [], []] as [string[][], string[][], string[][]];
  for (const lake of LAKES) {
    for (const [name, scenario] of Object.entries(scenarios(lake))) {
      const chosen = newCase(lake, name, scenario);
      const [fromNavigation, withEngine] = await inBrowser(chosen);
      cold.push(fromNavigation);
      loaded.push(withEngine);
      cli.push(await byCli(chosen));
    }
  }
  const figures = "time, then the lake's data files touched, requests and bytes";
  const header = ["Scenario", `DuckDB-Wasm ${PEER.version}`, "Page", "API"];
  printTable("The size of the module", ["Module", "Gzipped", "Target"], [await moduleSize()]);
  printTable(`SQL, from navigation: ${figures}`, header, cold);
  printTable(`SQL, with the engine loaded and no data cached: ${figures}`, header, loaded);
  printTable(`The command line: ${figures}`, ["Scenario", "DuckDB over HTTP", "CLI over HTTP", "CLI from disk"], cli);
}
