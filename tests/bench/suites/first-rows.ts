// From navigation to the first rows of `events`, and to a point lookup that needs no SQL: beside DuckDB-Wasm.

import { checkInTable, checkScenario, type Row, type Scenario, scenarios } from "../answers.ts";
import { inTab, visit } from "../browser.ts";
import { coldPeer, OLD_PEER, PEER, type PeerRun } from "../cold-peer.ts";
import { BROADBAND, type Logged, siteBytes } from "../host.ts";
import { attempt, median, type Outcome } from "../measure.ts";
import type { Call } from "../probe-api.ts";
import { cell, faster, megabytes, printTable, seconds, target } from "../report.ts";

const MAX_SITE_BYTES = 1.5e6;
const SPEEDUPS: Record<string, number> = { "1.28.0": 1.8, "1.32.0": 3 };
const PEERS = [...new Set([OLD_PEER, PEER])];
const TABLE = "main.events";

type Run = () => Promise<{ ms: number; rows: Row[]; logBeforeRows: Logged[] }>;

interface Start {
  /** The peer's. */
  scenario: string;
  link: Record<string, string>;
  call: Call;
  check: (rows: Row[]) => Promise<void>;
}

async function compare(name: string, { scenario, link, call, check }: Start): Promise<string[][]> {
  const byApi: Run = async () => {
    const result = await inTab(BROADBAND, (tab) => tab.callApi("events", call));
    return { ...result, logBeforeRows: result.log };
  };
  const ways: Record<string, Run> = { page: () => visit(BROADBAND, "events", link, 1), api: byApi };
  const rows: string[][] = [];
  const peers: { run: Outcome<PeerRun>; speedup: number }[] = [];
  for (const peer of PEERS) {
    const run = await coldPeer(`first-rows/${name}/duckdb-wasm-${peer.version}`, peer, "events", scenario);
    const figures = [cell(run, ({ totalMs }) => seconds(totalMs)), cell(run, ({ boot }) => megabytes(boot.bytes))];
    rows.push([`${name}: DuckDB-Wasm ${peer.version}`, ...figures, ...PEERS.map(() => "")]);
    peers.push({ run, speedup: SPEEDUPS[peer.version] as number });
  }
  for (const [way, run] of Object.entries(ways)) {
    const ours = await attempt(`first-rows/${name}/${way}`, async () => {
      const { ms, rows, logBeforeRows } = await median(run);
      await check(rows);
      return { ms, bytes: siteBytes(logBeforeRows) };
    });
    const size = (bytes: number): string =>
      target(`${megabytes(bytes)}; at most ${megabytes(MAX_SITE_BYTES)}`, bytes <= MAX_SITE_BYTES);
    const verdicts = peers.map(({ run, speedup }) =>
      cell(ours, ({ ms }) => cell(run, ({ totalMs }) => faster(ms, totalMs, speedup))),
    );
    const figures = [cell(ours, ({ ms }) => seconds(ms)), cell(ours, ({ bytes }) => size(bytes))];
    rows.push([`${name}: ${way}`, ...figures, ...verdicts]);
  }
  return rows;
}

export async function firstRows(): Promise<void> {
  const point = scenarios("events").point as Scenario;
  const id = String(point.answer?.[0]?.[0]);
  const top = await compare("top", {
    scenario: "first100",
    link: { table: TABLE },
    call: { table: TABLE, limit: 100 },
    check: (rows) => checkInTable(rows, "events", "FROM events"),
  });
  const lookup = await compare("point", {
    scenario: "point",
    link: { table: TABLE, filter: `id:eq:${id}` },
    call: { table: TABLE, filters: [{ column: "id", op: "eq", value: id }] },
    check: (rows) => checkScenario(rows, "events", point),
  });
  const title = `First rows of \`events\`, at ${BROADBAND.mbit} Mbit/s and ${BROADBAND.rtt} ms with an empty cache`;
  const against = PEERS.map(({ version }) => `Against ${version}`);
  printTable(title, ["Rows", "From navigation", "Own files before them, gzipped", ...against], [...top, ...lookup]);
}
