// The rig's static host, with the site at its root, the lakes under /lakes/ and this folder under /bench/.

import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { gzipSync } from "node:zlib";
import { options } from "./options.ts";

export interface Link {
  rtt: number;
  mbit: number;
}

export const BROADBAND: Link = { rtt: 40, mbit: 50 };
export const UNTHROTTLED: Link = { rtt: 0, mbit: 0 };

/** One request. `at` is in milliseconds since the log was last cleared. */
export interface Logged {
  at: number;
  path: string;
  bytes: number;
  status?: number;
}

interface RigHost {
  url: string;
  link: Link;
  counters(reset: boolean): { log: Logged[] };
  close(): void;
}

const rig = await import(pathToFileURL(join(options.rig, "host.mjs")).href);
export const QUIRKS: string[] = rig.QUIRKS;
export const startHost: (settings: { mounts: Record<string, string>; quirks?: string[] }) => Promise<RigHost> =
  rig.startHost;
/** For the sites that a suite publishes. Each is served as the lake `published/NAME`. */
export const published = mkdtempSync(join(tmpdir(), "lakeglass-"));
process.on("exit", () => rmSync(published, { recursive: true }));
export const host = await startHost({
  mounts: {
    "/": options.site,
    "/lakes/": options.lakes,
    "/lakes/published/": published,
    "/bench/": import.meta.dirname,
  },
});

// The host compresses a file when it is first asked for, which no timed run should pay for.
for (const name of readdirSync(options.site, { recursive: true, encoding: "utf8" })) {
  if (statSync(join(options.site, name)).isFile()) await fetch(`${host.url}/${name}`, { method: "HEAD" });
}

export const catalogUrl = (lake: string, kind = "sqlite"): string => `${host.url}/lakes/${lake}/catalog.${kind}`;

/** Sets the link and clears the log. Gives the time, since the epoch, that the log counts from. */
export function startLog(link: Link): number {
  Object.assign(host.link, link);
  host.counters(true);
  return performance.timeOrigin + performance.now();
}

export const readLog = (): Logged[] => host.counters(false).log;

const isLakes = (request: Logged): boolean => request.path.startsWith("/lakes/");

export interface LakeTraffic {
  dataFiles: number;
  requests: number;
  bytes: number;
}

export function lakeTraffic(log: Logged[]): LakeTraffic {
  const requests = log.filter(isLakes);
  const paths = requests.map((request) => request.path);
  return {
    dataFiles: new Set(paths.filter((path) => path.endsWith(".parquet") && !path.endsWith("-delete.parquet"))).size,
    requests: requests.length,
    bytes: requests.reduce((sum, request) => sum + request.bytes, 0),
  };
}

/** The gzipped size of the site's files in `log`. One that is still on its way counts in full. */
export function siteBytes(log: Logged[]): number {
  const size = ({ path }: Logged): number => {
    const content = readFileSync(join(options.site, path));
    return path.endsWith(".gz") ? content.length : gzipSync(content).length;
  };
  const isSites = (request: Logged): boolean => !isLakes(request) && !request.path.startsWith("/bench/");
  const downloads = log.filter((request) => isSites(request) && request.status !== 404 && request.status !== 304);
  return downloads.reduce((sum, request) => sum + size(request), 0);
}
