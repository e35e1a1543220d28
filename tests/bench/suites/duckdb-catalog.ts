// The `events` lake with its catalog in a DuckDB file: beside native DuckDB, and beside the same lake in SQLite.

import { checkInTable, checkScenario, type Row, type Scenario, scenarios } from "../answers.ts";
import { visit } from "../browser.ts";
import { queryCli, queryDuckdb } from "../cli.ts";
import { BROADBAND, catalogUrl, type LakeTraffic, lakeTraffic, readLog, startLog } from "../host.ts";
import { attempt, median, type Outcome } from "../measure.ts";
import { cell, megabytes, printTable, seconds, target } from "../report.ts";

const MIN_SPEEDUP = 2;
const MAX_SLOWDOWN = 1.5;

type Cost = LakeTraffic & { ms: number };
type Query = (catalog: string, sql: string) => Promise<{ ms: number; rows: Row[] }>;

function lookUp(query: Query): Promise<Cost> {
  const point = scenarios("events").point as Scenario;
  return median(async () => {
    startLog(BROADBAND);
    const { ms, rows } = await query(catalogUrl("events", "duckdb"), point.sql);
    const traffic = lakeTraffic(readLog());
    await checkScenario(rows, "events", point);
    return { ms, ...traffic };
  });
}

async function firstRows(kind: string): Promise<Cost> {
  const state = { lake: catalogUrl("events", kind), table: "main.events" };
  const { ms, rows, logBeforeRows } = await median(() => visit(BROADBAND, "events", state, 1));
  await checkInTable(rows, "events", "FROM events");
  return { ms, ...lakeTraffic(logBeforeRows) };
}

const describe = ({ ms, requests, bytes }: Cost): string => `${seconds(ms)}, ${requests}, ${megabytes(bytes)}`;

function row(name: string, ours: Outcome<Cost>, other: Outcome<Cost>, judge: (ratio: number) => string): string[] {
  const verdict = cell(ours, (cost) => cell(other, ({ ms }) => judge(cost.ms / ms)));
  return [name, cell(ours, describe), cell(other, describe), verdict];
}

export async function duckdbCatalog(): Promise<void> {
  const rows = [
    row(
      "The CLI's point lookup, beside native DuckDB's",
      await attempt("duckdb-catalog/cli", () => lookUp(queryCli)),
      await attempt("duckdb-catalog/native-duckdb", () => lookUp(queryDuckdb)),
      (ratio) => target(`${(1 / ratio).toFixed(2)}x as fast; at least ${MIN_SPEEDUP}x`, 1 / ratio >= MIN_SPEEDUP),
    ),
    row(
      "The page's first rows, beside those with the SQLite catalog",
      await attempt("duckdb-catalog/page", () => firstRows("duckdb")),
      await attempt("duckdb-catalog/page-sqlite", () => firstRows("sqlite")),
      (ratio) => target(`${ratio.toFixed(2)}x as long; at most ${MAX_SLOWDOWN}x`, ratio <= MAX_SLOWDOWN),
    ),
  ];
  const title = "`events` with a DuckDB file as its catalog: time, then the lake's requests and bytes";
  printTable(title, ["Scenario", "lakeglass", "Beside", "Target"], rows);
}
