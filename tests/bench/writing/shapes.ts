// Generated tables, the same in every run, and the check that a lake holds one.

import { join } from "node:path";
import { askDuckDB, checkRows } from "../answers.ts";
import { options } from "../options.ts";
import { duckdb, newLake, once } from "./writers.ts";

export interface Shape {
  name: string;
  rows: number;
  /** Each column's type, and its value in row `i`. */
  columns: Record<string, [type: string, value: string]>;
}

export const scaled = (count: number): number => Math.ceil(count * options.scale);
const random = (salt: number, limit: number): string => `(hash(i * 64 + ${salt}) % ${limit})::BIGINT`;

export const EVENTS: Shape = {
  name: "events",
  rows: scaled(10e6),
  columns: {
    id: ["BIGINT", "i"],
    moment: ["TIMESTAMP", `TIMESTAMP '2024-01-01' + to_seconds(i * 3 + ${random(1, 3)})`],
    customer: ["BIGINT", random(2, 1e6)],
    kind: ["VARCHAR", `['view', 'click', 'search', 'basket', 'order'][1 + ${random(3, 5)}]`],
    amount: ["DOUBLE", `nullif(${random(4, 1e5)}, 0) / 100`],
    mobile: ["BOOLEAN", `${random(5, 3)} = 0`],
  },
};

export const REVIEWS: Shape = {
  name: "reviews",
  rows: scaled(2e6),
  columns: {
    id: ["BIGINT", "i"],
    day: ["DATE", `DATE '2015-01-01' + ${random(1, 3650)}::INTEGER`],
    email: ["VARCHAR", `'customer' || ${random(2, 1e6)} || '@example.com'`],
    page: ["VARCHAR", `'/products/' || md5(${random(3, 5e4)}::VARCHAR)`],
    review: [
      "VARCHAR",
      `md5(i::VARCHAR) || ', "é" ' || repeat(${random(4, 1e4)} || ' words, ', ${random(5, 20)}) || '.'`,
    ],
  },
};

export const READINGS: Shape = {
  name: "readings",
  rows: scaled(1e6),
  columns: {
    id: ["BIGINT", "i"],
    ...Object.fromEntries(
      Array.from({ length: 50 }, (_, at) => [`sensor_${at}`, ["DOUBLE", `${random(at, 1e5)} / 1000`]]),
    ),
  },
};

export const SHAPES = [EVENTS, REVIEWS, READINGS];

export function rowsOf({ columns, rows }: Shape): string {
  const values = Object.entries(columns).map(([name, [type, value]]) => `(${value})::${type} AS ${name}`);
  return `SELECT ${values} FROM range(${rows}) AS numbers(i)`;
}

export async function writeFile(shape: Shape, format: string): Promise<string> {
  return join(await newLake(duckdb, `COPY (${rowsOf(shape)}) TO 'rows.${format}'`), `rows.${format}`);
}

export const FILES = {
  csv: once((shape: Shape) => writeFile(shape, "csv")),
  parquet: once((shape: Shape) => writeFile(shape, "parquet")),
};

const emptyLake = once(() => newLake(duckdb));
const expectation = once(async (query: string) => askDuckDB(await emptyLake(undefined), query));

/** Throws unless DuckDB finds the rows of `expected` in those of `actual`, whatever types were chosen for them. */
export async function checkTable(
  lake: string,
  shape: Shape,
  expected = rowsOf(shape),
  actual = "FROM t",
): Promise<void> {
  const values = Object.entries(shape.columns).map(([name, [type]]) => `${name}::${type}`);
  const digest = (rows: string): string => `SELECT count(*), sum(hash(${values})) FROM (${rows})`;
  checkRows((await askDuckDB(lake, digest(actual))).rows, await expectation(digest(expected)));
}
