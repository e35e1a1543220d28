// The 22 TPC-H queries, unthrottled, each checked against DuckDB's answer.

import { readdirSync, readFileSync } from "node:fs";
import { join, parse } from "node:path";
import { type Answer, askDuckDB, checkRows } from "../answers.ts";
import { openWorkers, type Query, visit } from "../browser.ts";
import { catalogPath, queryCli } from "../cli.ts";
import { startLog, UNTHROTTLED } from "../host.ts";
import { attempt, median, type Outcome } from "../measure.ts";
import { options } from "../options.ts";
import { cell, printTable } from "../report.ts";

/** Of a longer result the grid is checked this far, and the rest through the workers. */
const GRID_ROWS = 200;

interface Result {
  name: string;
  grid: Outcome<number>;
  workers: Outcome<number>;
  disk: Outcome<number>;
}

let workers: Promise<Query> | undefined;

async function inGrid(sql: string, { columns, rows }: Answer): Promise<number> {
  // An empty result paints no cell to wait for.
  if (rows.length === 0) return 0;
  const shown = (await visit(UNTHROTTLED, "tpch", { sql }, GRID_ROWS)).rows.slice(0, GRID_ROWS);
  checkRows(shown, { columns, rows: rows.slice(0, GRID_ROWS) });
  return shown.length;
}

/** The time after one run that warms the caches. */
async function timed(query: Query, sql: string, expected: Answer): Promise<number> {
  const run = async (): Promise<{ ms: number }> => {
    const { ms, rows } = await query(sql);
    checkRows(rows, expected);
    return { ms };
  };
  await run();
  return (await median(run)).ms;
}

async function inWorkers(sql: string, expected: Answer): Promise<number> {
  startLog(UNTHROTTLED);
  workers ??= openWorkers("tpch");
  return timed(await workers, sql, expected);
}

const fromDisk: Query = (sql) => queryCli(catalogPath("tpch"), sql);

function total(times: Outcome<number>[]): Outcome<number> {
  if (times.includes("failed")) return "failed";
  const measured = times.filter((time) => typeof time === "number");
  return measured.length > 0 ? measured.reduce((a, b) => a + b) : undefined;
}

export async function tpch(): Promise<void> {
  const folder = join(options.lakes, "tpch-queries");
  const results: Result[] = [];
  for (const file of readdirSync(folder).sort()) {
    const [name, sql] = [parse(file).name, readFileSync(join(folder, file), "utf8")];
    let answer: Promise<Answer> | undefined;
    const through = (way: string, check: (expected: Answer) => Promise<number>): Promise<Outcome<number>> =>
      attempt(`${way}/tpch/${name}`, async () => {
        answer ??= askDuckDB("tpch", sql);
        return check(await answer);
      });
    results.push({
      name,
      grid: await through("page", (expected) => inGrid(sql, expected)),
      workers: await through("workers", (expected) => inWorkers(sql, expected)),
      disk: await through("cli-disk", (expected) => timed(fromDisk, sql, expected)),
    });
  }
  const sum = (way: "workers" | "disk"): Outcome<number> => total(results.map((result) => result[way]));
  const ms = (time: Outcome<number>): string => cell(time, (time) => `${Math.round(time)} ms`);
  const rows = results.map(({ name, grid, workers, disk }) => [name, cell(grid, String), ms(workers), ms(disk)]);
  rows.push(["Total", "", ms(sum("workers")), ms(sum("disk"))]);
  const header = ["Query", "Rows checked in the grid", "The page's workers, warm", "CLI from disk"];
  printTable("TPC-H, unthrottled. Every row of each timed run agrees with DuckDB's", header, rows);
}
