// Import, UPDATE and DELETE beside DuckDB's, and what it costs to read the imported files over HTTP.

import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { askDuckDB, checkInTable, checkRows } from "../answers.ts";
import { queryCli } from "../cli.ts";
import { startHost } from "../host.ts";
import { attempt, median, type Outcome } from "../measure.ts";
import { options } from "../options.ts";
import { cell, megabytes, printTable, seconds, target } from "../report.ts";
import {
  checkTable,
  EVENTS,
  FILES,
  REVIEWS,
  rowsOf,
  SHAPES,
  type Shape,
  scaled,
  writeFile,
} from "../writing/shapes.ts";
import { type Command, duckdb, inCopy, lakeglass, newLake, once, run, type Writer } from "../writing/writers.ts";

const MAX_READ_BYTES = 0.5e6;
const MAX_MEMORY_BYTES = 1e9;
/** A little over 5 GB as CSV. */
const LARGE: Shape = { ...REVIEWS, rows: scaled(22e6) };

/** Which rows of `events` are changed. */
const FILTERS = {
  "one-row": `id = ${EVENTS.rows >> 1}`,
  "adjacent-1%": `id < ${EVENTS.rows / 100}`,
  "scattered-1%": "customer % 100 = 0",
  "scattered-40%": "kind IN ('view', 'click')",
};

interface Cost {
  ms: number;
  bytes: number;
}

function dataBytes(lake: string): number {
  const names = readdirSync(lake, { recursive: true, encoding: "utf8" }).filter((name) => name.endsWith(".parquet"));
  return names.reduce((sum, name) => sum + statSync(join(lake, name)).size, 0);
}

const imported = once(async (writer: Writer) =>
  once(async (shape: Shape) => {
    const lake = await newLake(writer);
    await run(lake, writer.import(await FILES.parquet(shape)));
    return lake;
  }),
);
const lakeOf = async (writer: Writer, shape: Shape): Promise<string> => (await imported(writer))(shape);

function cost(writer: Writer, lake: string, command: Command, check: (lake: string) => Promise<void>): Promise<Cost> {
  return median(() =>
    inCopy(lake, async (copy) => {
      const ms = await writer.time(copy, command);
      await check(copy);
      return { ms, bytes: dataBytes(copy) - dataBytes(lake) };
    }),
  );
}

async function race(name: string, measure: (writer: Writer) => Promise<Cost>): Promise<string[]> {
  const ours = await attempt(`${name}/lakeglass`, () => measure(lakeglass));
  const theirs = await attempt(`${name}/duckdb`, () => measure(duckdb));
  const describe = ({ ms, bytes }: Cost): string => `${seconds(ms)}, ${megabytes(bytes)}`;
  const speed = typeof ours === "object" && typeof theirs === "object" ? theirs.ms / ours.ms : undefined;
  const verdict = cell(speed, (speed) => target(`${speed.toFixed(2)}x as fast; at least 1x`, speed >= 1));
  return [name, cell(ours, describe), cell(theirs, describe), verdict];
}

export async function bulkWrites(): Promise<void> {
  const rows = [];
  for (const shape of SHAPES) {
    for (const [format, file] of Object.entries(FILES)) {
      const measure = async (writer: Writer): Promise<Cost> =>
        cost(writer, await newLake(writer), writer.import(await file(shape)), (lake) => checkTable(lake, shape));
      rows.push(await race(`import/${shape.name}/${format}`, measure));
    }
  }
  for (const [name, filter] of Object.entries(FILTERS)) {
    const change = (sql: string, result: string) => async (writer: Writer) =>
      cost(writer, await lakeOf(writer, EVENTS), writer.sql(sql), (lake) => checkTable(lake, EVENTS, result));
    const updated = `SELECT * REPLACE (if(${filter}, amount + 1, amount) AS amount) FROM (${rowsOf(EVENTS)})`;
    const kept = `FROM (${rowsOf(EVENTS)}) WHERE NOT (${filter})`;
    rows.push(await race(`update/${name}`, change(`UPDATE t SET amount = amount + 1 WHERE ${filter}`, updated)));
    rows.push(await race(`delete/${name}`, change(`DELETE FROM t WHERE ${filter}`, kept)));
  }
  const sizes = SHAPES.map(({ name, rows }) => `\`${name}\` has ${rows.toLocaleString("en")} rows`).join(", ");
  printTable(`Bulk writes: time, and Parquet written. ${sizes}`, ["Write", "lakeglass", "DuckDB", "Target"], rows);
}

/** The bytes of data files that the host sends for a query, whose first column is `id`. */
async function readOverHttp(lake: string, sql: string): Promise<{ bytes: number; requests: number }> {
  const host = await startHost({ mounts: { "/": lake } });
  try {
    const { rows } = await queryCli(`${host.url}/catalog.sqlite`, `SELECT COLUMNS(*)::VARCHAR FROM (${sql})`);
    checkRows([[String(rows.length)]], await askDuckDB(lake, `SELECT count(*) FROM (${sql})`));
    await checkInTable(rows, lake, sql.replace(/ LIMIT \d+$/, ""));
    const log = host.counters(false).log.filter(({ path }) => path.endsWith(".parquet"));
    return { bytes: log.reduce((sum, { bytes }) => sum + bytes, 0), requests: log.length };
  } finally {
    host.close();
  }
}

export async function layout(): Promise<void> {
  const rows = [];
  for (const shape of SHAPES) {
    const queries = {
      "first-screen": "FROM t LIMIT 100",
      point: `FROM t WHERE id = ${Math.floor(shape.rows * 0.618)}`,
    };
    for (const [name, sql] of Object.entries(queries)) {
      const read = (writer: Writer) =>
        attempt(`layout/${shape.name}/${name}/${writer.name}`, async () =>
          readOverHttp(await lakeOf(writer, shape), sql),
        );
      const [ours, theirs] = [await read(lakeglass), await read(duckdb)];
      rows.push([
        `${shape.name}/${name}`,
        ...[ours, theirs].map((read) => cell(read, ({ bytes, requests }) => `${megabytes(bytes)}, ${requests}`)),
        cell(ours, ({ bytes }) => target(`at most ${megabytes(MAX_READ_BYTES)}`, bytes <= MAX_READ_BYTES)),
      ]);
    }
  }
  const title = "The CLI over HTTP: bytes of Parquet, and requests for them";
  printTable(title, ["Query", "Files that lakeglass wrote", "Files that DuckDB wrote", "Target"], rows);
}

/** It is slow, so it runs once, and only if `--only` is given. */
export async function importMemory(): Promise<void> {
  if (options.only.test("")) return;
  const rows = [];
  for (const format of Object.keys(FILES)) {
    const file = once((shape: Shape) => writeFile(shape, format));
    const peak = (writer: Writer): Promise<Outcome<{ peak: number; size: number }>> =>
      attempt(`memory/${format}/${writer.name}`, async () =>
        inCopy(await newLake(writer), async (lake) => {
          const { program, args } = writer.import(await file(LARGE));
          const peak = await run(lake, {
            program: options.python,
            args: ["-m", "tests.bench.peak_memory", program, ...args],
          });
          await checkTable(lake, LARGE);
          return { peak: Number(peak), size: statSync(await file(LARGE)).size };
        }),
      );
    const [ours, theirs] = [await peak(lakeglass), await peak(duckdb)];
    rows.push([
      format,
      cell(ours ?? theirs, ({ size }) => megabytes(size)),
      ...[ours, theirs].map((outcome) => cell(outcome, ({ peak }) => megabytes(peak))),
      cell(ours, ({ peak }) => target(`under ${megabytes(MAX_MEMORY_BYTES)}`, peak < MAX_MEMORY_BYTES)),
    ]);
  }
  const title = `Peak memory of importing ${LARGE.rows.toLocaleString("en")} rows of \`${LARGE.name}\``;
  printTable(title, ["Format", "File", "lakeglass", "DuckDB", "Target"], rows);
}
