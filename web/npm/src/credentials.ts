import type { HostHeaders } from "../../../crates/wasm/js/messages.ts";
import type { Credentials } from "../lakeglass.d.ts";
import { invalid } from "./error.ts";

/** Ties each set of headers to the one origin that may see it. */
export function byOrigin(lake: string, { headers, hosts = {} }: Credentials): HostHeaders {
  const tied: HostHeaders = new Map();
  const tie = (place: string, headers: HeadersInit, base?: string): void => {
    const origin = URL.canParse(place, base) ? new URL(place, base).origin : "";
    if (!origin.startsWith("http")) throw invalid(`Headers cannot be sent to '${place}'`, "Give its https:// URL.");
    const all = [...new Map([...(tied.get(origin) ?? []), ...new Headers(headers)])];
    if (all.length > 0) tied.set(origin, all);
  };
  if (headers) tie(lake.trim().replace(/^(ducklake:)?(sqlite:)?(duckdb:)?/i, ""), headers, document.baseURI);
  for (const [host, headers] of Object.entries(hosts)) tie(host, headers);
  return tied;
}
