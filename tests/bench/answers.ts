// The right answers, and what counts as agreeing with them.

import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { options } from "./options.ts";
import { output } from "./programs.ts";

/** Values as DuckDB casts them to text. */
export type Row = (string | null)[];

export interface Answer {
  columns: { name: string; type: string }[];
  rows: Row[];
}

export interface Scenario {
  sql: string;
  rows: number;
  /** Null for a bare LIMIT, where any of the table's rows will do. */
  answer: Row[] | null;
  /** The data files that perfect pruning leaves, and how much of them is needed. */
  files: string[];
  floorBytes: number;
}

const DOUBLE_TOLERANCE = 1e-9;

export function scenarios(lake: string): Record<string, Scenario> {
  return JSON.parse(readFileSync(join(options.lakes, lake, "scenarios.json"), "utf8")).scenarios;
}

/** `lake` is the name of a benchmark lake, or the absolute path of any other. */
export async function askDuckDB(lake: string, query: string): Promise<Answer> {
  const settings = {
    cwd: resolve(options.lakes, lake),
    env: { ...process.env, PYTHONPATH: join(import.meta.dirname, "../..") },
  };
  return JSON.parse(await output(options.python, ["-m", "tests.bench.duckdb_answer", query], settings));
}

function sameValue(actual: string | null, expected: string | null, type?: string): boolean {
  if (actual === expected) return true;
  if (!actual || !expected) return false;
  if (type === "DOUBLE")
    return Math.abs(Number(actual) - Number(expected)) <= DOUBLE_TOLERANCE * Math.abs(Number(expected));
  const trimmed = (decimal: string): string => (decimal.includes(".") ? decimal.replace(/\.?0*$/, "") : decimal);
  return type?.startsWith("DECIMAL") === true && trimmed(actual) === trimmed(expected);
}

/** Throws unless the rows agree, in order. Without `columns` they must agree to the letter. */
export function checkRows(actual: Row[], { rows, columns }: Pick<Answer, "rows"> & Partial<Answer>): void {
  if (actual.length !== rows.length) throw new Error(`${actual.length} rows instead of ${rows.length}`);
  rows.forEach((expected, index) => {
    const row = actual[index] ?? [];
    const agrees = expected.every((value, column) => sameValue(row[column] ?? null, value, columns?.[column]?.type));
    if (!agrees || row.length !== expected.length) {
      throw new Error(`row ${index + 1} is ${JSON.stringify(row)} instead of ${JSON.stringify(expected)}`);
    }
  });
}

export async function checkScenario(actual: Row[], lake: string, scenario: Scenario): Promise<void> {
  if (scenario.answer) return checkRows(actual, { rows: scenario.answer });
  if (actual.length !== scenario.rows) throw new Error(`${actual.length} rows instead of ${scenario.rows}`);
  await checkInTable(actual, lake, scenario.sql.replace(/ LIMIT \d+$/, ""));
}

/** Throws unless each row is a different one of those that `query` gives. Its first column must be an integer. */
export async function checkInTable(actual: Row[], lake: string, query: string): Promise<void> {
  const keys = actual.map(([key]) => BigInt(key ?? "NULL"));
  const { rows } = await askDuckDB(lake, `FROM (${query}) AS t(key) WHERE key IN (${keys})`);
  const unused = new Set(rows.map((row) => JSON.stringify(row)));
  for (const row of actual.map((row) => JSON.stringify(row))) {
    if (!unused.delete(row)) throw new Error(`${row} is repeated, or is not a row of the table`);
  }
}
