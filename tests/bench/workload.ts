// Times a set of queries, unthrottled, in the page's workers and the CLI, each beside its peer. Our rows are checked.

import { join } from "node:path";
import { type Answer, askDuckDB, checkRows } from "./answers.ts";
import { openWorkers, type Query, visit } from "./browser.ts";
import { queryCli } from "./cli.ts";
import { PEER } from "./cold-peer.ts";
import { startLog, UNTHROTTLED } from "./host.ts";
import { attempt, median, type Outcome } from "./measure.ts";
import { cell, faster, printTable } from "./report.ts";
import { timeDuckdb, timeDuckdbWasm } from "./warm-peers.ts";
import { once } from "./writing/writers.ts";

/** Of a longer result the grid is checked this far, and the rest through the workers. */
const GRID_ROWS = 200;
/** A script that begins so has only the compressed bytes of earlier ones. */
const NO_PAGES = "SET enable_external_file_cache = false";

export interface Workload {
  name: string;
  title: string;
  /** Its name at the host, and its folder. It is asked for only if a measurement is chosen. */
  lake(): Promise<{ served: string; folder: string }>;
  queries: Record<string, string>;
  /** How many times as fast as the peer the total should be, and each repeated query. */
  targets?: { repeated: number; eachRepeated: number; compressed: number; cli: number };
}

type Times = Record<"repeated" | "compressed" | "wasmPeer" | "cli" | "nativePeer", Outcome<number>>;

async function inGrid(lake: string, sql: string, { columns, rows }: Answer): Promise<number> {
  // An empty result paints no cell to wait for.
  if (rows.length === 0) return 0;
  const shown = (await visit(UNTHROTTLED, lake, { sql }, GRID_ROWS)).rows.slice(0, GRID_ROWS);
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

const workersOf = once(openWorkers);

async function inWorkers(lake: string, sql: string, expected: Answer): Promise<number> {
  startLog(UNTHROTTLED);
  return timed(await workersOf(lake), sql, expected);
}

function fromDisk(folder: string, sql: string, expected: Answer): Promise<number> {
  return timed((sql) => queryCli(join(folder, "catalog.sqlite"), sql), sql, expected);
}

function total(times: Outcome<number>[]): Outcome<number> {
  if (times.includes("failed")) return "failed";
  const measured = times.filter((time) => typeof time === "number");
  return measured.length > 0 ? measured.reduce((a, b) => a + b) : undefined;
}

function figures(times: Times, targets: { repeated?: number; compressed?: number; cli?: number } = {}): string[] {
  const ms = (time: Outcome<number>): string => cell(time, (time) => `${Math.round(time)} ms`);
  const beside = (way: "repeated" | "compressed" | "cli", peer: Outcome<number>): string =>
    cell(times[way], (time) =>
      typeof peer === "number" ? `${ms(time)}, ${faster(time, peer, targets[way])}` : ms(time),
    );
  const { wasmPeer, nativePeer } = times;
  return [
    ms(wasmPeer),
    beside("repeated", wasmPeer),
    beside("compressed", wasmPeer),
    ms(nativePeer),
    beside("cli", nativePeer),
  ];
}

export async function timeWorkload({ name, title, lake, queries, targets }: Workload): Promise<void> {
  const [all, rows]: [Times[], string[][]] = [[], []];
  for (const [query, sql] of Object.entries(queries)) {
    let answer: Promise<Answer> | undefined;
    type Work = (served: string, folder: string, expected: Answer) => Promise<number>;
    const through = (way: string, work: Work): Promise<Outcome<number>> =>
      attempt(`${way}/${name}/${query}`, async () => {
        const { served, folder } = await lake();
        answer ??= askDuckDB(folder, sql);
        return work(served, folder, await answer);
      });
    const grid = await through("page", (served, _, expected) => inGrid(served, sql, expected));
    const times = {
      wasmPeer: await through("duckdb-wasm", (_, folder, expected) => timeDuckdbWasm(folder, sql, expected)),
      repeated: await through("workers", (served, _, expected) => inWorkers(served, sql, expected)),
      compressed: await through("workers-compressed", (served, _, expected) =>
        inWorkers(served, `${NO_PAGES}; ${sql}`, expected),
      ),
      nativePeer: await through("duckdb", (_, folder) => timeDuckdb(folder, sql)),
      cli: await through("cli-disk", (_, folder, expected) => fromDisk(folder, sql, expected)),
    };
    all.push(times);
    rows.push([query, cell(grid, String), ...figures(times, { repeated: targets?.eachRepeated })]);
  }
  const ways = ["repeated", "compressed", "wasmPeer", "cli", "nativePeer"] as const;
  const sums = Object.fromEntries(ways.map((way) => [way, total(all.map((times) => times[way]))])) as Times;
  rows.push(["Total", "", ...figures(sums, targets)]);
  const inPage = [`DuckDB-Wasm ${PEER.version}`, "The page's workers, repeated", "With only compressed bytes cached"];
  const header = ["Query", "Rows checked in the grid", ...inPage, "Native DuckDB", "CLI from disk"];
  printTable(`${title}, unthrottled. Every row of each of our runs agrees with DuckDB's`, header, rows);
}
