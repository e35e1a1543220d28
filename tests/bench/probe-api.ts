// Runs inside `app.html`: times calls of the JavaScript API.

import type * as api from "../../web/npm/lakeglass.d.ts";
import type { Row } from "./answers.ts";

declare const lakeglass: typeof api;

export type Call = { sql: string } | { table: string; limit?: number; filters?: api.Filter[] };

export interface Timed {
  ms: number;
  rows: Row[];
}

let lake: api.Lake | undefined;

/** As DuckDB casts it. */
function asText(value: unknown, type: string): string | null {
  if (value === null) return null;
  return type === "DOUBLE" && Number.isInteger(value) ? `${value}.0` : String(value);
}

/** The first call opens the lake, and is timed from navigation. */
export async function callApi(catalog: string, call: Call): Promise<Timed> {
  const start = lake ? performance.now() : 0;
  lake ??= await lakeglass.open(catalog);
  const { columns, rows } = await ("sql" in call
    ? lake.sql(call.sql)
    : lake.scan(call.table, { limit: call.limit, filters: call.filters }));
  const ms = performance.now() - start;
  return { ms, rows: rows.map((row) => columns.map(({ name, type }) => asText(row[name], type))) };
}
