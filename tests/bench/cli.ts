// Queries through `lakeglass sql`, and through native DuckDB.

import { join } from "node:path";
import { parse } from "csv-parse/sync";
import type { Row } from "./answers.ts";
import { options } from "./options.ts";
import { output } from "./programs.ts";

export const catalogPath = (lake: string): string => join(options.lakes, lake, "catalog.sqlite");

/** The time is the whole process's. */
export async function queryCli(catalog: string, sql: string): Promise<{ ms: number; rows: Row[] }> {
  const start = performance.now();
  const csv = await output(options.bin, ["sql", catalog, sql, "--format", "raw-csv"]);
  const ms = performance.now() - start;
  // These lakes hold no empty text, so an empty field is NULL.
  const rows = parse(csv, { from: 2 }).map((row) => row.map((value) => value || null));
  return { ms, rows };
}

/** The time is from `ATTACH` of a URL to the last row. */
export async function queryDuckdb(catalog: string, sql: string): Promise<{ ms: number; rows: Row[] }> {
  const root = { cwd: join(import.meta.dirname, "../..") };
  return JSON.parse(await output(options.python, ["-B", "-m", "tests.bench.duckdb_lookup", catalog, sql], root));
}
