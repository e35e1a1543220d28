// Each lake's recorded scenarios: in the page, and from the CLI over HTTP and from disk.

import { checkScenario, type Row, type Scenario, scenarios } from "../answers.ts";
import { visit } from "../browser.ts";
import { catalogPath, queryCli } from "../cli.ts";
import { BROADBAND, catalogUrl, type LakeTraffic, type Logged, lakeTraffic, readLog, startLog } from "../host.ts";
import { attempt, median, type Outcome } from "../measure.ts";
import { cell, megabytes, printTable, seconds, target } from "../report.ts";

const LAKES = ["events", "tpch", "wide-history"];
const DATA_FILE_TARGETS: Record<string, number> = { "events/point": 1, "events/count": 0 };

type Run = () => Promise<{ ms: number; rows: Row[]; log: Logged[] }>;
type Cost = LakeTraffic & { ms: number };

async function overHttp(lake: string, sql: string): ReturnType<Run> {
  startLog(BROADBAND);
  return { ...(await queryCli(catalogUrl(lake), sql)), log: readLog() };
}

/** Checks the answer of every run. */
async function measure(lake: string, scenario: Scenario, run: Run): Promise<Cost> {
  const { ms, log } = await median(async () => {
    const result = await run();
    await checkScenario(result.rows, lake, scenario);
    return result;
  });
  return { ms, ...lakeTraffic(log) };
}

function describe({ ms, dataFiles, requests, bytes }: Cost): string {
  return `${seconds(ms)}, ${dataFiles}, ${requests}, ${megabytes(bytes)}`;
}

function verdict(name: string, ...outcomes: Outcome<Cost>[]): string {
  const [wanted, costs] = [DATA_FILE_TARGETS[name], outcomes.filter((outcome) => outcome !== undefined)];
  if (wanted === undefined || costs.length === 0) return "";
  const met = costs.every((cost) => cost !== "failed" && cost.dataFiles === wanted);
  return target(wanted === 1 ? "1 data file" : `${wanted} data files`, met);
}

async function bySql(lake: string, scenarioName: string, scenario: Scenario): Promise<string[]> {
  const [name, { sql }] = [`${lake}/${scenarioName}`, scenario];
  const through = (way: string, run: Run): Promise<Outcome<Cost>> =>
    attempt(`${way}/${name}`, () => measure(lake, scenario, run));
  const page = await through("page", () => visit(BROADBAND, lake, { sql }));
  const http = await through("cli-http", () => overHttp(lake, sql));
  const disk = await through("cli-disk", async () => ({ ...(await queryCli(catalogPath(lake), sql)), log: [] }));
  return [
    name,
    cell(page, describe),
    cell(http, describe),
    cell(disk, ({ ms }) => seconds(ms)),
    verdict(name, page, http),
  ];
}

/** The point lookup as a column filter, which needs no SQL module. */
async function byFilter(): Promise<string[]> {
  const point = scenarios("events").point as Scenario;
  const state = { table: "main.events", filter: `id:eq:${point.answer?.[0]?.[0]}` };
  const page = await attempt("page/events/filter", () =>
    measure("events", point, () => visit(BROADBAND, "events", state)),
  );
  return ["events/point, by a column filter", cell(page, describe), "", "", verdict("events/point", page)];
}

export async function recordedScenarios(): Promise<void> {
  const rows = [await byFilter()];
  for (const lake of LAKES) {
    for (const [name, scenario] of Object.entries(scenarios(lake))) rows.push(await bySql(lake, name, scenario));
  }
  const title = "Scenarios, from a cold start: time, then the lake's data files touched, requests and bytes";
  printTable(title, ["Scenario", "Page", "CLI over HTTP", "CLI from disk", "Target"], rows);
}
