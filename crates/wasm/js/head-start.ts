// The catalog's download, begun while the worker's module is still on its way.

/** The transport claims a reply by its URL. */
export const headStarts = new Map<string, Promise<Response>>();

// `has_enough` in the core's `catalog/file.rs` stops a download by the same rules.
const HEADER_BYTES = 100;
const SQLITE_MAGIC = 0x5351_4c69;
const USES_WAL = 0x0202;
const PIECES_FORMAT = 0x4c47_5031;
const DUCKDB_MAGIC = 0x4455_434b;
/** The headers and the first block of a DuckDB file. */
const DUCKDB_START_BYTES = 3 * 4096 + (256 << 10);

export function beginDownload(lake: string, base: string): void {
  const url = URL.canParse(lake, base) ? new URL(lake, base) : undefined;
  if (url?.protocol.startsWith("http")) begin(url, (response) => onlyWhatIsWanted(response, url));
}

function begin(url: URL, shorten?: (response: Response) => Response): void {
  const response = fetch(url.href, { cache: "no-cache" }).then(shorten);
  response.catch(() => {});
  headStarts.set(url.href, response);
}

/** The name of the first piece to read, if an SQLite header says that the catalog is also in pieces. */
function rootPiece(header: DataView): string | undefined {
  const [high, low] = [header.getUint32(24), header.getUint32(60)];
  const isSealed = (high ^ low ^ header.getUint32(68)) === PIECES_FORMAT && header.getUint16(18) !== USES_WAL;
  const edition = [high, low].map((half) => half.toString(16).padStart(8, "0")).join("");
  return header.getUint32(0) === SQLITE_MAGIC && isSealed ? `catalog-${edition}.zst` : undefined;
}

/** Of a DuckDB file, or a catalog in pieces, only the start is wanted. The rest would compete with the module. */
function onlyWhatIsWanted(response: Response, url: URL): Response {
  const length = Number(response.headers.get("content-length"));
  if (!response.body || !response.ok) return response;
  const header = new DataView(new ArrayBuffer(HEADER_BYTES));
  const isPadded = (): boolean => length > 1 << 20 && length % 4096 === 0 && header.getUint32(8) === DUCKDB_MAGIC;
  let received = 0;
  const cut = new TransformStream<Uint8Array, Uint8Array>(
    {
      transform(chunk, stream) {
        if (received < HEADER_BYTES)
          new Uint8Array(header.buffer).set(chunk.subarray(0, HEADER_BYTES - received), received);
        received += chunk.length;
        stream.enqueue(chunk);
        const root = received >= HEADER_BYTES && rootPiece(header);
        if (root) begin(new URL(root + url.search, url));
        if (root || (received >= DUCKDB_START_BYTES && isPadded())) stream.terminate();
      },
    },
    undefined,
    { highWaterMark: Number.POSITIVE_INFINITY },
  );
  return new Response(response.body.pipeThrough(cut), response);
}
