// What is downloaded again when a lake is opened a second time, in a new tab of the same browser.

import { checkScenario, type Row, type Scenario, scenarios } from "../answers.ts";
import { inTab, type Tab } from "../browser.ts";
import { BROADBAND, type Logged } from "../host.ts";
import { attempt, median } from "../measure.ts";
import { cell, printTable, seconds, target } from "../report.ts";

type Visit = (tab: Tab) => Promise<{ ms: number; rows: Row[]; log: Logged[] }>;

const bytesOf = (log: Logged[], paths: RegExp): number =>
  log.reduce((sum, { path, bytes }) => sum + (paths.test(path) ? bytes : 0), 0);

async function twice(name: string, scenario: Scenario, visit: Visit): Promise<string[]> {
  const outcome = await attempt(`second-visit/${name}`, () =>
    median(() =>
      inTab(BROADBAND, async (tab) => {
        const first = await visit(tab);
        await tab.replace();
        const { ms, rows, log } = await visit(tab);
        await checkScenario(rows, "events", scenario);
        return { ms, firstMs: first.ms, bytes: [/\.wasm/, /\.parquet$/].map((paths) => bytesOf(log, paths)) };
      }),
    ),
  );
  return [
    name,
    cell(outcome, ({ firstMs }) => seconds(firstMs)),
    cell(outcome, ({ ms }) => seconds(ms)),
    ...[0, 1].map((kind) => cell(outcome, ({ bytes }) => target(`${bytes[kind]} bytes`, bytes[kind] === 0))),
  ];
}

export async function secondVisit(): Promise<void> {
  const { point, range } = scenarios("events") as Record<"point" | "range", Scenario>;
  const byFilter = { table: "main.events", filter: `id:eq:${point.answer?.[0]?.[0]}` };
  const rows = [
    await twice("page/point", point, (tab) => tab.settleAt("events", byFilter)),
    await twice("page/range", range, (tab) => tab.settleAt("events", { sql: range.sql })),
    await twice("api/range", range, (tab) => tab.callApi("events", { sql: range.sql })),
  ];
  const header = ["Visit", "First", "Second", "Modules fetched again", "Data fetched again"];
  printTable("A second visit to `events`, from navigation", header, rows);
}
