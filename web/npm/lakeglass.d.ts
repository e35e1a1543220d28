/**
 * Reads a DuckLake from a static host, in a worker. Importing this also defines the `<lake-glass>` element.
 * @module
 */

/** Opens the lake whose catalog is at `url`, which may be relative to the page. Later commits need another opening. */
export function open(url: string | URL, options?: OpenOptions): Promise<Lake>;

export interface CallOptions {
  /** Stops the work and its downloads. The call rejects with the signal's reason. */
  signal?: AbortSignal | undefined;
}

export interface Credentials {
  /** Sent to the catalog's origin, and to no other. */
  headers?: HeadersInit | undefined;
  /** Headers for other origins, such as that of the data: `{ "https://data.example.org": { … } }`. */
  hosts?: Record<string, HeadersInit> | undefined;
}

export interface OpenOptions extends CallOptions, Credentials {
  /** The folder of the data files, if they are not where the catalog says. */
  data?: string | URL | undefined;
  /** Takes files over 64 MB whole from a host that ignores range requests. */
  allowLargeDownloads?: boolean | undefined;
}

/** A version, or a time, which means the last snapshot up to then. A time in text is UTC unless it has an offset. */
export type At = number | bigint | string | Date;

export interface Lake {
  /** The snapshot that is read unless `at` names another. */
  readonly latest: Snapshot;
  /** Tables and views. No data file is read. */
  tables(options?: CallOptions & { at?: At | undefined }): Promise<Table[]>;
  /** Oldest first. */
  snapshots(options?: CallOptions & Window): Promise<Snapshot[]>;
  /** The rows of `table` or `schema.table`, in an order that stays the same. */
  scan<F extends Format = "objects">(table: string, options?: ScanOptions<F>): Promise<Result<F>>;
  /** Runs DuckDB's SQL, which may only read. Of several statements, the last gives the rows. */
  sql<F extends Format = "objects">(text: string, options?: SqlOptions<F>): Promise<Result<F>>;
  /** The rows that differ: `change`, `rowid`, and each column as `old_NAME` and `new_NAME`. */
  diff<F extends Format = "objects">(table: string, from: At, to?: At, options?: DiffOptions<F>): Promise<Diff<F>>;
  /** The same rows in batches, which are read only as fast as they are taken. There is always at least one. */
  readonly batches: Batches;
  /** Ends the workers. Calls that are under way, and later ones, reject with the kind `closed`. */
  close(): void;
}

export interface Batches {
  scan<F extends Format = "objects">(table: string, options?: ScanOptions<F>): AsyncGenerator<Result<F>, void>;
  sql<F extends Format = "objects">(text: string, options?: SqlOptions<F>): AsyncGenerator<Result<F>, void>;
  diff<F extends Format = "objects">(
    table: string,
    from: At,
    to?: At,
    options?: DiffOptions<F>,
  ): AsyncGenerator<Result<F>, void>;
}

export interface Window {
  offset?: number | undefined;
  limit?: number | undefined;
}

export type Format = "objects" | "arrow";

export interface RowOptions<F extends Format = Format> extends CallOptions, Window {
  format?: F | undefined;
}

export interface ScanOptions<F extends Format = Format> extends RowOptions<F> {
  at?: At | undefined;
  /** Only these are downloaded. */
  columns?: readonly string[] | undefined;
  /** All must hold. Files and pages that cannot match are not downloaded. */
  filters?: readonly Filter[] | undefined;
}

export interface SqlOptions<F extends Format = Format> extends RowOptions<F> {
  /** The snapshot of each table that has no `AT` clause. */
  at?: At | undefined;
}

export interface DiffOptions<F extends Format = Format> extends RowOptions<F> {
  /** The columns by which rows match. With none, they match by row id. */
  keys?: readonly string[] | undefined;
}

/** `value` is read as the column's type. `contains` ignores case. */
export type Filter =
  | {
      column: string;
      op: "eq" | "ne" | "lt" | "le" | "gt" | "ge" | "starts" | "contains";
      value: string | number | bigint | boolean | Date | Uint8Array;
    }
  | { column: string; op: "null" | "notnull" };

/** `arrow` is a whole Arrow IPC stream. */
export type Result<F extends Format = "objects"> = { columns: Column[] } & (F extends "arrow"
  ? { arrow: Uint8Array<ArrayBuffer> }
  : { rows: Row[] });

export type Diff<F extends Format = "objects"> = Result<F> & {
  /** Of all the rows, whatever the limit. */
  counts: { changed: number; removed: number; added: number };
  /** In words. */
  schemaChanges: string[];
};

export type Row = Record<string, Value>;

/**
 * Nothing is rounded. Integers of 64 and 128 bits are `bigint`s. Decimals, dates, times and intervals are text, as
 * DuckDB writes them. Blobs and geometries are bytes, lists are arrays, structs are objects and maps are `Map`s.
 */
export type Value =
  null | boolean | number | bigint | string | Uint8Array | Value[] | Map<Value, Value> | { [field: string]: Value };

export interface Column {
  name: string;
  /** As DuckDB spells it: `DECIMAL(8,2)`. */
  type: string;
  comment: string | null;
}

export interface Table {
  /** What `scan` and `diff` call it: `main.trips`. */
  id: string;
  schema: string;
  name: string;
  /** A view has no columns or count here, and only `sql` reads it. */
  isView: boolean;
  comment: string | null;
  columns: Column[];
  /** `null` where the catalog alone does not know, and after the first 100 tables. */
  rowCount: number | null;
  /** Why this table cannot be read. The others still can. */
  error: LakeError | null;
}

export interface Snapshot {
  version: number;
  /** In UTC: `2025-01-31 09:30:00.25+00`. */
  time: string;
  author: string | null;
  message: string | null;
  extraInfo: string | null;
  /** In words: `Added column tip to trips`. */
  changes: string[];
  /** The ids of the tables that changed. */
  tables: string[];
}

export type ErrorKind =
  /** What was asked for does not exist, or does not parse. */
  | "invalid"
  /** The catalog is missing or private. */
  | "notFound"
  /** A data file is not where the catalog says. The option `data` may help. */
  | "dataNotFound"
  /** The host did not answer, or the browser kept the answer from the page. */
  | "unreachable"
  | "damaged"
  | "unsupported"
  /** It needs `allowLargeDownloads`. */
  | "largeDownload"
  /** The SQL would change the lake. None of it was run. */
  | "wouldWrite"
  /** The host no longer has the catalog that was opened. Open the lake again. */
  | "catalogGone"
  /** The worker died. The next call starts another. */
  | "crashed"
  | "closed"
  | "other";

export class LakeError extends Error {
  private constructor();
  readonly kind: ErrorKind;
  /** The way out. It may run over several lines. */
  readonly hint: string | null;
  /** The spot in the SQL. Lines and columns count from 1, and the end is exclusive. */
  readonly span: { line: number; column: number; endLine: number; endColumn: number } | null;
}

/** The lakeglass page, on one lake. Each property of type `string` is also an attribute. */
export interface LakeGlassElement extends HTMLElement, Credentials {
  /** The catalog's URL. */
  src: string;
  data: string;
  table: string;
  /** A version or a time. */
  at: string;
  sql: string;
  /** More fields of the page's links: `filter=city:eq:Lima&view=columns`. */
  link: string;
  /** `light` or `dark`. */
  theme: string;
}

declare global {
  interface HTMLElementTagNameMap {
    "lake-glass": LakeGlassElement;
  }
}
