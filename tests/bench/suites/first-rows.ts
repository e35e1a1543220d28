// From navigation to the first rows of `events`: the site beside DuckDB-Wasm.

import { join } from "node:path";
import { checkInTable } from "../answers.ts";
import { visit } from "../browser.ts";
import { BROADBAND, siteBytes } from "../host.ts";
import { attempt, median } from "../measure.ts";
import { options } from "../options.ts";
import { output } from "../programs.ts";
import { cell, megabytes, printTable, seconds, target } from "../report.ts";

const MAX_SITE_BYTES = 2.2e6;

/** 1.28.0 runs from npm alone; later versions need their Parquet extension. */
const PEERS = [
  { version: "1.28.0", speedup: 1.4, flags: [] },
  ...(options.extensions ? [{ version: "1.32.0", speedup: 2.3, flags: ["--extensions", options.extensions] }] : []),
];

interface Start {
  ms: number;
  load: number;
  bytes: number;
}

interface PeerMode {
  totalMs: number;
  load: number;
  boot: { bytes: number };
}

/** The best of the peer's ways to read a file. */
async function startPeer(flags: string[]): Promise<Start> {
  const settings = { only: "^cold/events/first100$", runs: options.runs, chromium: options.chromium, ...BROADBAND };
  const args = [...Object.entries(settings).map(([name, value]) => `--${name}=${value}`), ...flags];
  const report = await output(process.execPath, [join(options.rig, "peer.mjs"), options.lakes, options.peer, ...args]);
  const { range, direct, whole } = JSON.parse(report).cold["events/first100"];
  const best: PeerMode = [range, direct, whole].reduce((a, b) => (a.totalMs <= b.totalMs ? a : b));
  return { ms: best.totalMs, load: best.load, bytes: best.boot.bytes };
}

async function startSite(): Promise<Start> {
  const { ms, load, rows, logBeforeRows } = await median(() => visit(BROADBAND, "events", { table: "main.events" }, 1));
  await checkInTable(rows, "events", "FROM events");
  return { ms, load, bytes: siteBytes(logBeforeRows) };
}

export async function firstRows(): Promise<void> {
  const figures = (start: Start): string[] => [seconds(start.ms), megabytes(start.bytes), start.load.toFixed(1)];
  const rows = [];
  const ours = await attempt("first-rows/lakeglass", startSite);
  if (typeof ours === "object") {
    rows.push([
      "lakeglass",
      ...figures(ours),
      target(`at most ${megabytes(MAX_SITE_BYTES)}`, ours.bytes <= MAX_SITE_BYTES),
    ]);
  }
  for (const { version, speedup, flags } of PEERS) {
    const peer = await attempt(`first-rows/duckdb-wasm-${version}`, () => startPeer(flags));
    if (typeof peer !== "object") continue;
    const verdict = cell(ours, ({ ms }) =>
      target(`lakeglass is ${(peer.ms / ms).toFixed(2)}x as fast; at least ${speedup}x`, peer.ms / ms >= speedup),
    );
    rows.push([`DuckDB-Wasm ${version}`, ...figures(peer), verdict]);
  }
  const title = `First rows of \`events\`, at ${BROADBAND.mbit} Mbit/s and ${BROADBAND.rtt} ms with an empty cache`;
  printTable(title, ["Reader", "From navigation", "Own files before the rows, gzipped", "Load", "Target"], rows);
}
