// Small commits, one INSERT each, to a young lake and to one with a long history.

import { askDuckDB, checkRows } from "../answers.ts";
import { attempt, median, type Outcome } from "../measure.ts";
import { options } from "../options.ts";
import { cell, printTable, target } from "../report.ts";
import { scaled } from "../writing/shapes.ts";
import { duckdb, inCopy, lakeglass, newLake, once, run, type Writer } from "../writing/writers.ts";

const HISTORIES = [10, Math.max(20, scaled(10_000))];
const COMMITS = Math.max(10, scaled(200));
const SPEEDUP = 3;
const MAX_SLOWDOWN = 2;

const STORAGE = { inlined: "", files: "CALL lake.set_option('data_inlining_row_limit', 0);" };

type Commit = (lake: string, statements: string[]) => Promise<number>;

function inOneProcess(writer: Writer): Commit {
  return (lake, statements) => writer.time(lake, writer.sql(statements.join("\n")));
}

async function inProcessEach(lake: string, statements: string[]): Promise<number> {
  const start = performance.now();
  for (const sql of statements) await run(lake, { program: options.bin, args: ["sql", "catalog.sqlite", sql] });
  return performance.now() - start;
}

/** Row `id` is snapshot `id`. */
function inserts(first: number, count: number): string[] {
  const insert = (id: number): string => `INSERT INTO t VALUES (${id}, '2024-01-01 12:00:00', 'note ${id}', ${id}.5);`;
  return Array.from({ length: count }, (_, at) => insert(first + at));
}

async function perSecond(lake: string, snapshots: number, commit: Commit): Promise<number> {
  const last = snapshots + COMMITS - 1;
  const { ms } = await median(() =>
    inCopy(lake, async (copy) => {
      const ms = await commit(copy, inserts(snapshots, COMMITS));
      const isRight = "snapshot_id = id AND note = 'note ' || id AND amount = id + 0.5";
      const found = await askDuckDB(copy, `SELECT count(*), count(DISTINCT id), max(id), bool_and(${isRight}) FROM t`);
      checkRows(found.rows, { rows: [[last - 1, last - 1, last, true].map(String)] });
      return { ms };
    }),
  );
  return (COMMITS / ms) * 1000;
}

function ratio(a: Outcome<number>, b: Outcome<number>, judge: (ratio: number) => string): string[] {
  return typeof a === "number" && typeof b === "number" ? [judge(a / b)] : [];
}

export async function commits(): Promise<void> {
  const rows = [];
  const slower = (what: string) => (times: number) =>
    target(`${what} ${times.toFixed(2)}x the time at ${HISTORIES[0]}; at most ${MAX_SLOWDOWN}x`, times <= MAX_SLOWDOWN);
  const faster = (times: number) => target(`${times.toFixed(2)}x DuckDB's; at least ${SPEEDUP}x`, times >= SPEEDUP);

  for (const [storage, setting] of Object.entries(STORAGE)) {
    let young: Outcome<number>[] = [];
    // Both programs go on from a copy of the same lake.
    const history = once((snapshots: number) => {
      const table = "CREATE TABLE t (id BIGINT, moment TIMESTAMP, note VARCHAR, amount DOUBLE);";
      return newLake(lakeglass, [setting, table, ...inserts(2, snapshots - 2)].join("\n"));
    });
    for (const snapshots of HISTORIES) {
      const measure = (name: string, commit: Commit): Promise<Outcome<number>> =>
        attempt(`commits/${storage}/${snapshots}/${name}`, async () =>
          perSecond(await history(snapshots), snapshots, commit),
        );
      const ours = await measure("lakeglass", inOneProcess(lakeglass));
      const theirs = await measure("duckdb", inOneProcess(duckdb));
      const each = await measure("process-each", inProcessEach);
      const verdicts = [
        ...ratio(ours, theirs, faster),
        ...ratio(young[0], ours, slower("in one process,")),
        ...ratio(young[1], each, slower("in a process each,")),
      ];
      const rates = [ours, theirs, each].map((rate) => cell(rate, (rate) => rate.toFixed(1)));
      rows.push([`${storage}, from ${snapshots} snapshots`, ...rates, verdicts.join("<br>")]);
      young = [ours, each];
    }
  }
  const header = ["Rows are", "lakeglass", "DuckDB", "lakeglass, a process for each", "Target"];
  printTable(`Commits a second, over ${COMMITS} inserts of one row`, header, rows);
}
