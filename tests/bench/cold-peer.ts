// DuckDB-Wasm on a recorded scenario, with an empty cache. The rig checks its answer.

import { join } from "node:path";
import { scenarios } from "./answers.ts";
import { BROADBAND } from "./host.ts";
import { attempt, type Outcome } from "./measure.ts";
import { options } from "./options.ts";
import { output } from "./programs.ts";

export interface Peer {
  version: string;
  flags: string[];
}

/** It runs from npm alone; later versions need their Parquet extension. */
export const OLD_PEER: Peer = { version: "1.28.0", flags: [] };
export const PEER: Peer = options.extensions
  ? { version: "1.32.0", flags: ["--extensions", options.extensions] }
  : OLD_PEER;

/** The best of the peer's ways to read a file. */
export interface PeerRun {
  /** From navigation. */
  totalMs: number;
  /** With the engine loaded. */
  queryMs: number;
  boot: { bytes: number };
}

const measured = new Map<string, Promise<PeerRun>>();

async function run({ flags }: Peer, lake: string, scenario: string): Promise<PeerRun> {
  // What the catalog answers, the peer must read every footer for, which takes too long to repeat.
  const isSlow = scenarios(lake)[scenario]?.floorBytes === 0;
  const [runs, io] = isSlow ? [1, "range"] : [options.runs, "range,direct,whole"];
  const settings = { only: `^cold/${lake}/${scenario}$`, runs, io, chromium: options.chromium, ...BROADBAND };
  const args = [...Object.entries(settings).map(([name, value]) => `--${name}=${value}`), ...flags];
  const report = await output(process.execPath, [join(options.rig, "peer.mjs"), options.lakes, options.peer, ...args]);
  const modes: PeerRun[] = io.split(",").map((mode) => JSON.parse(report).cold[`${lake}/${scenario}`][mode]);
  const best = modes.reduce((a, b) => (a.totalMs <= b.totalMs ? a : b));
  return { ...best, queryMs: Math.min(...modes.map((mode) => mode.queryMs)) };
}

/** Suites that want the same scenario share one measurement. */
export function coldPeer(name: string, peer: Peer, lake: string, scenario: string): Promise<Outcome<PeerRun>> {
  const key = `${peer.version}/${lake}/${scenario}`;
  return attempt(name, () => {
    const running = measured.get(key) ?? run(peer, lake, scenario);
    measured.set(key, running);
    return running;
  });
}
