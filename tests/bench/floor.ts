// The least time that a scenario can take on the benchmark's link.

import { statSync } from "node:fs";
import { join } from "node:path";
import type { Scenario } from "./answers.ts";
import { catalogPath } from "./cli.ts";
import { BROADBAND } from "./host.ts";
import { options } from "./options.ts";

/** With this much of its files needed, a scenario need not wait for their footers. */
const NEARLY_WHOLE = 0.9;

const transferMs = (trips: number, bytes: number): number =>
  trips * BROADBAND.rtt + (bytes * 8) / (BROADBAND.mbit * 1000);

/** Once the catalog is known. */
export function floorMs(lake: string, { floorBytes, files }: Scenario): number {
  const whole = files.reduce((sum, file) => sum + statSync(join(options.lakes, lake, file)).size, 0);
  return floorBytes === 0 ? 0 : transferMs(floorBytes >= NEARLY_WHOLE * whole ? 1 : 2, floorBytes);
}

export const catalogFloorMs = (lake: string): number => transferMs(1, statSync(catalogPath(lake)).size);
