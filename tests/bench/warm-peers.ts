// DuckDB-Wasm and native DuckDB on a query that they have run before.

import { mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { availableParallelism, tmpdir } from "node:os";
import { join } from "node:path";
import type { Answer } from "./answers.ts";
import { PEER } from "./cold-peer.ts";
import { options } from "./options.ts";
import { output } from "./programs.ts";

/** Lays out any lake without deletes, and one query, as the rig expects to find TPC-H. */
function layOut(folder: string, lake: string, sql: string): void {
  const files = (table: string): string[] =>
    readdirSync(join(lake, "data/main", table)).map((file) => `data/main/${table}/${file}`);
  const used = readdirSync(join(lake, "data/main")).filter((table) => sql.includes(table));
  const tables = Object.fromEntries(used.map((table) => [table, files(table)]));
  for (const name of ["tpch", "events", "wide-history"]) {
    mkdirSync(join(folder, name));
    writeFileSync(join(folder, name, "scenarios.json"), JSON.stringify({ tables, scenarios: {} }));
  }
  symlinkSync(join(lake, "data"), join(folder, "tpch/data"));
  mkdirSync(join(folder, "tpch-queries"));
  writeFileSync(join(folder, "tpch-queries/query.sql"), sql);
}

/** Its fastest run, with the Parquet files in its memory. The rig tells only how many rows it gave. */
export async function timeDuckdbWasm(lake: string, sql: string, expected: Answer): Promise<number> {
  const folder = mkdtempSync(join(tmpdir(), "lakeglass-peer-"));
  try {
    layOut(folder, lake, sql);
    const flags = ["--only=^warm/memory$", `--runs=${options.runs}`, `--chromium=${options.chromium}`, ...PEER.flags];
    const report = await output(process.execPath, [join(options.rig, "peer.mjs"), folder, options.peer, ...flags]);
    const { ms, rows } = JSON.parse(report).tpch.memory;
    if (rows.query !== expected.rows.length) throw new Error(`${rows.query} rows instead of ${expected.rows.length}`);
    return ms.query;
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** Its median run on all cores, in a process that has the lake attached. */
export async function timeDuckdb(lake: string, sql: string): Promise<number> {
  const settings = { cwd: lake, env: { ...process.env, PYTHONPATH: join(import.meta.dirname, "../..") } };
  const args = ["-B", "-m", "tests.bench.duckdb_repeat", String(availableParallelism()), String(options.runs), sql];
  const times: number[] = JSON.parse(await output(options.python, args, settings));
  return times.sort((a, b) => a - b)[times.length >> 1] as number;
}
