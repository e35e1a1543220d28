// Runs inside a page: sends the workers the requests that the page's features send, and times each.

import { Client, type Failure } from "../../crates/wasm/js/client.ts";
import type { Row } from "./answers.ts";

const [TABLE, AT] = ["t", 2];
const view = { table: TABLE, at: AT, filters: [] };

let client: Client;

async function exported(format: string): Promise<Row[]> {
  const file = (await client.call({ op: "download", contents: { table: view }, format })) as Blob;
  Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: `rows.${format}` }).click();
  return [];
}

/** Each gives what its answer is checked by. */
const FEATURES = {
  async diff(): Promise<Row[]> {
    const comparison = { table: TABLE, from: null, to: AT, keys: [] };
    const { counts } = (await client.call({ op: "diff", comparison })) as { counts: number[] };
    await client.call({ op: "diffRows", comparison, offset: 0, limit: 100 });
    return [counts.map(String)];
  },
  async profile(): Promise<Row[]> {
    const request = { op: "distribution", view, column: "amount" };
    const { rows, nulls, distinct } = (await client.call(request)) as Record<string, number>;
    return [[rows, nulls, distinct].map(String)];
  },
  async sort(): Promise<Row[]> {
    const text = await client.call({ op: "sorting", view, column: "customer", descending: true });
    const { rows } = (await client.call({ op: "sql", text, at: AT, limit: 100 })) as { rows: Row[] };
    return rows.slice(0, 100).map((row) => [row[2] ?? null]);
  },
  async scan(): Promise<Row[]> {
    let count = 0;
    // The worker sends the next batch when this resolves.
    const onProgress = async (batch: unknown): Promise<void> => {
      count += (batch as { length?: number }).length ?? 0;
    };
    await client.call({ op: "read", reading: { contents: { table: view }, offset: 0, arrow: true } }, { onProgress });
    return [[String(count)]];
  },
  "export-csv": (): Promise<Row[]> => exported("csv"),
  "export-parquet": (): Promise<Row[]> => exported("parquet"),
};

export type Feature = keyof typeof FEATURES;

/** From when both workers have the lake open, and nothing of its data. */
async function timeFeature(feature: Feature, assets: string, catalog: string): Promise<{ ms: number; rows: Row[] }> {
  try {
    client = new Client((name) => new URL(name, assets));
    await client.open(catalog, undefined);
    await client.call({ op: "sql", text: "SELECT 1", at: AT, limit: 1 });
    const start = performance.now();
    const rows = await FEATURES[feature]();
    return { ms: performance.now() - start, rows };
  } catch (failure) {
    throw new Error((failure as Failure).message);
  }
}

window.timeFeature = timeFeature;

declare global {
  interface Window {
    timeFeature: typeof timeFeature;
  }
}
