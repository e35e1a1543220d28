// Markdown, on stdout.

import type { Outcome } from "./measure.ts";

export const seconds = (ms: number): string => `${(ms / 1000).toFixed(2)} s`;
export const megabytes = (bytes: number): string => `${(bytes / 1e6).toFixed(2)} MB`;
export const target = (text: string, met: boolean): string => `${text}: ${met ? "met" : "**missed**"}`;

export function faster(ms: number, peerMs: number, atLeast?: number): string {
  const ratio = `${(peerMs / ms).toFixed(2)}x`;
  return atLeast ? target(`${ratio}; at least ${atLeast}x`, peerMs / ms >= atLeast) : ratio;
}

export function cell<T>(outcome: Outcome<T>, describe: (result: T) => string): string {
  if (outcome === undefined) return "";
  return outcome === "failed" ? "**FAILED**" : describe(outcome);
}

/** Leaves out the rows that have only a name, and the whole table if none is left. */
export function printTable(title: string, header: string[], rows: string[][]): void {
  const filled = rows.filter((row) => row.slice(1).some((text) => text));
  if (filled.length === 0) return;
  const lines = [header, header.map(() => "---"), ...filled].map((row) => `| ${row.join(" | ")} |`);
  console.log(`\n${title}\n\n${lines.join("\n")}`);
}
