// The queries that have run in this browser, newest first.

import { withStorage } from "./storage.ts";

const KEY = "lakeglass-queries";
/** Over all lakes. Together they stay far below the 5 MB that a site may store. */
const MAX_QUERIES = 100;
const MAX_CHARACTERS = 10_000;

export interface PastQuery {
  lake: string;
  text: string;
  /** In UTC, as the page writes times. */
  when: string;
}

/** Anything else on the origin may have written to the key. */
function stored(): PastQuery[] {
  const isWhole = (query?: PastQuery): boolean => typeof query?.text === "string" && typeof query.when === "string";
  return withStorage((storage) => JSON.parse(storage.getItem(KEY) ?? "[]").filter(isWhole)) ?? [];
}

function store(queries: PastQuery[]): void {
  withStorage((storage) => storage.setItem(KEY, JSON.stringify(queries.slice(0, MAX_QUERIES))));
}

export function pastQueries(lake: string): PastQuery[] {
  return stored().filter((query) => query.lake === lake);
}

export function rememberQuery(lake: string, text: string): void {
  if (text.length > MAX_CHARACTERS) return;
  const when = `${new Date().toISOString().slice(0, 16).replace("T", " ")} UTC`;
  const others = stored().filter((query) => query.lake !== lake || query.text.trim() !== text.trim());
  store([{ lake, text, when }, ...others]);
}

export function forgetQueries(lake: string): void {
  store(stored().filter((query) => query.lake !== lake));
}
