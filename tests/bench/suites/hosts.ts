// The page under each quirk of real hosts, with the site and the lakes on different origins. Nothing is timed.

import assert from "node:assert/strict";
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { askDuckDB, checkRows, type Row } from "../answers.ts";
import { gridAt } from "../browser.ts";
import { QUIRKS, startHost } from "../host.ts";
import { attempt } from "../measure.ts";
import { options } from "../options.ts";
import { output } from "../programs.ts";
import { cell, printTable } from "../report.ts";

const ROOT = join(import.meta.dirname, "../../..");

/** DuckDB escapes the names of partition folders. Other writers leave them as they are. */
const UNESCAPE_FOLDERS = `
import os, sqlite3
with sqlite3.connect("catalog.sqlite") as db:
    for old, new in [("100%25", "100%"), ("Z%C3%BCrich%20%E6%9D%B1%E4%BA%AC", "Zürich 東京")]:
        old, new = f"the%20key={old}/", f"the key={new}/"
        os.rename(f"data/main/by_value/{old}", f"data/main/by_value/{new}")
        db.execute("UPDATE ducklake_data_file SET path = replace(path, ?, ?)", (old, new))
`;

const TOTALS = "SELECT origin, count(*), sum(distance), max(dep_delay) FROM flights GROUP BY ALL";

/** A link's fields, and the query by which DuckDB gives the same rows. */
const CASES: { name: string; lake: string; state: Record<string, string>; query: string }[] = [
  { name: "partitions", lake: "partitions", state: { table: "main.by_value" }, query: "FROM by_value" },
  {
    name: "filter",
    lake: "sample",
    state: { table: "main.flights", filter: "dep_delay:gt:900" },
    query: "FROM flights WHERE dep_delay > 900",
  },
  {
    name: "time-travel",
    lake: "partitions",
    state: { table: "main.by_value", at: "2" },
    query: "FROM by_value AT (VERSION => 2)",
  },
  { name: "sql", lake: "sample", state: { sql: TOTALS }, query: TOTALS },
];

async function copyLakes(folder: string): Promise<void> {
  const partitions = join(folder, "partitions");
  cpSync(join(ROOT, "sample/lake"), join(folder, "sample"), { recursive: true });
  cpSync(join(ROOT, "tests/fixtures/lakes/partitions"), partitions, { recursive: true });
  cpSync(join(partitions, "catalog.sqlite"), join(folder, "no-data/catalog.sqlite"));
  await output(options.python, ["-c", UNESCAPE_FOLDERS], { cwd: partitions });
}

const sorted = (rows: Row[]): Row[] => rows.toSorted((a, b) => (JSON.stringify(a) < JSON.stringify(b) ? -1 : 1));

export async function hosts(): Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), "lakeglass-"));
  const answers = new Map<string, Row[]>();

  async function underQuirks(name: string, quirks: string[]): Promise<string[]> {
    const site = await startHost({ mounts: { "/": options.site }, quirks });
    const lakes = await startHost({ mounts: { "/": folder }, quirks });
    const grid = (lake: string, state: Record<string, string>): Promise<Row[]> =>
      gridAt(site.url, { lake: `${lakes.url}/${lake}/catalog.sqlite`, ...state });
    const row = [name];
    for (const { name: check, lake, state, query } of CASES) {
      const outcome = await attempt(`hosts/${name}/${check}`, async () => {
        const rows = answers.get(query) ?? sorted((await askDuckDB(join(folder, lake), query)).rows);
        answers.set(query, rows);
        checkRows(sorted(await grid(lake, state)), { rows });
        return `${rows.length} rows agree`;
      });
      row.push(cell(outcome, String));
    }
    const refusal = await attempt(`hosts/${name}/missing-file`, async () => {
      await assert.rejects(
        grid("no-data", { table: "main.by_value" }),
        /\.parquet (was not found|is a web page).*give its folder/s,
      );
      return "named";
    });
    site.close();
    lakes.close();
    return [...row, cell(refusal, String)];
  }

  try {
    await copyLakes(folder);
    const rows = [await underQuirks("none", [])];
    for (const quirk of QUIRKS) rows.push(await underQuirks(quirk, [quirk]));
    rows.push(await underQuirks("all", QUIRKS));
    const header = ["Quirk", ...CASES.map(({ name }) => name), "missing-file"];
    printTable("The page's rows beside DuckDB's, through hosts with quirks", header, rows);
  } finally {
    rmSync(folder, { recursive: true });
  }
}
