// Runs what `--only` chose, and remembers what failed.

import { loadavg } from "node:os";
import { options } from "./options.ts";

export const attempted: string[] = [];
export const failures: string[] = [];

/** Undefined when it was not chosen. */
export type Outcome<T> = T | "failed" | undefined;

export async function attempt<T>(name: string, work: () => Promise<T>): Promise<Outcome<T>> {
  if (!options.only.test(name)) return undefined;
  attempted.push(name);
  console.error(name);
  try {
    return await work();
  } catch (error) {
    const failure = `${name}: ${error instanceof Error ? error.message.trim() : error}`;
    console.error(`FAILED ${failure}`);
    failures.push(failure);
    return "failed";
  }
}

/** The run with the median time, and the load average at its end. */
export async function median<T extends { ms: number }>(run: () => Promise<T>): Promise<T & { load: number }> {
  const runs = [];
  for (let count = 0; count < options.runs; count++) runs.push({ ...(await run()), load: loadavg()[0] ?? 0 });
  return runs.sort((a, b) => a.ms - b.ms)[runs.length >> 1] as T & { load: number };
}
