// The catalog's download, begun while the worker's module is still on its way.

/** The transport claims a reply by its URL. */
export const headStarts = new Map<string, Promise<Response>>();

/** The headers and the first block of a DuckDB file. `catalog/duckdb/mod.rs` in the core has the same rule. */
const DUCKDB_START_BYTES = 3 * 4096 + (256 << 10);

export function beginDownload(lake: string, base: string): void {
  const url = URL.canParse(lake, base) ? new URL(lake, base).href : "";
  if (!url.startsWith("http")) return;
  const response = fetch(url, { cache: "no-cache" }).then(withoutPadding);
  response.catch(() => {});
  headStarts.set(url, response);
}

/** Of a DuckDB file only the start is wanted. The rest is mostly padding, and would compete with the module. */
function withoutPadding(response: Response): Response {
  const length = Number(response.headers.get("content-length"));
  if (!response.body || length <= 1 << 20 || length % 4096 !== 0) return response;
  let start: number[] = [];
  let received = 0;
  const cut = new TransformStream<Uint8Array, Uint8Array>(
    {
      transform(chunk, stream) {
        stream.enqueue(chunk);
        start = [...start, ...chunk.subarray(0, 12 - start.length)];
        received += chunk.length;
        if (received >= DUCKDB_START_BYTES && String.fromCharCode(...start.slice(8)) === "DUCK") stream.terminate();
      },
    },
    undefined,
    { highWaterMark: Number.POSITIVE_INFINITY },
  );
  return new Response(response.body.pipeThrough(cut), response);
}
