// The JavaScript API, over the same client and workers as the page.

import { Client, type Failure } from "../../../crates/wasm/js/client.ts";
import type * as api from "../lakeglass.d.ts";
import { bounds, checkOptions, filter, text } from "./arguments.ts";
import { asset } from "./assets.ts";
import { Connection, INTERRUPTED } from "./connection.ts";
import { byOrigin } from "./credentials.ts";
import { invalid, LakeError } from "./error.ts";
import { type Batch, column, type Head, result, type WorkerColumn } from "./results.ts";

/** The replies of `crates/protocol`, as far as they are read here. */
type WorkerSnapshot = api.Snapshot & { position: number };
type WorkerTable = Omit<api.Table, "columns"> & { columns: WorkerColumn[]; rows?: number; failure?: Failure };
type DiffSummary = { counts: [number, number, number]; schemaChanges: string[] };

type Parts = AsyncGenerator<[Head, Batch[]]>;

const ROW_OPTIONS = ["format", "offset", "limit"];
const SNAPSHOTS_AT_ONCE = 10_000;

export const open: typeof api.open = async (url, options = {}) => {
  checkOptions(options, ["data", "headers", "hosts", "allowLargeDownloads"]);
  if (typeof document === "undefined" || typeof Worker === "undefined") {
    const hint = "Call open() in the browser, outside any worker. On a server, use the lakeglass command.";
    throw new LakeError({ kind: "unsupported", message: "lakeglass reads lakes in a web page.", hint });
  }
  const { data, allowLargeDownloads, signal } = options;
  const headers = byOrigin(String(url), options);
  signal?.throwIfAborted();
  const client = new Client(asset);
  const connection = new Connection(client);
  try {
    const opening = () => client.open(String(url), data?.toString(), { headers, allowLargeDownloads });
    return new Lake(connection, (await connection.guard<{ latest: WorkerSnapshot }>(opening, signal)).latest);
  } catch (error) {
    connection.close();
    throw error;
  }
};

class Lake implements api.Lake {
  readonly latest: api.Snapshot;
  readonly batches: api.Batches = {
    scan: (table, options) => each(this.#scan(table, options)),
    sql: (text, options) => each(this.#sql(text, options)),
    diff: (table, from, to, options) => each(this.#diff(table, from, to, options)),
  };
  #connection: Connection;

  constructor(connection: Connection, latest: WorkerSnapshot) {
    this.#connection = connection;
    this.latest = snapshot(latest);
  }

  tables: api.Lake["tables"] = async (options = {}) => {
    checkOptions(options, ["at"]);
    const request = { op: "schemas", at: await this.#version(options.at, options) };
    const schemas = await this.#connection.call<{ name: string; tables: WorkerTable[] }[]>(request, options);
    return schemas.flatMap((schema) => schema.tables.map((listed) => table(schema.name, listed)));
  };

  snapshots: api.Lake["snapshots"] = async (options = {}) => {
    checkOptions(options, ["offset", "limit"]);
    const { offset, end = Number.POSITIVE_INFINITY } = bounds(options);
    const all: api.Snapshot[] = [];
    for (;;) {
      const next = offset + all.length;
      const request = { op: "snapshots", offset: next, limit: Math.min(SNAPSHOTS_AT_ONCE, end - next) };
      const page = await this.#connection.call<WorkerSnapshot[]>(request, options);
      all.push(...page.map(snapshot));
      if (page.length < SNAPSHOTS_AT_ONCE) return all;
    }
  };

  scan: api.Lake["scan"] = (table, options) => whole(this.#scan(table, options));

  sql = <F extends api.Format>(text: string, options?: api.SqlOptions<F>): Promise<api.Result<F>> =>
    whole<F>(this.#sql(text, options)).catch((error) => {
      // The caller has seen none of its rows, so it can start over.
      if (error?.message === INTERRUPTED.message) return this.sql(text, options);
      throw error;
    });

  diff = async <F extends api.Format>(table: string, from: api.At, to?: api.At, options: api.DiffOptions<F> = {}) => {
    const rows = await whole<F>(this.#diff(table, from, to, options));
    const request = { op: "diff", comparison: await this.#comparison(table, from, to, options) };
    const { counts, schemaChanges } = await this.#connection.call<DiffSummary>(request, options);
    const [changed, removed, added] = counts;
    return { ...rows, counts: { changed, removed, added }, schemaChanges };
  };

  close = (): void => this.#connection.close();

  async *#scan(table: string, options: api.ScanOptions = {}): Parts {
    checkOptions(options, ["at", "columns", "filters", ...ROW_OPTIONS]);
    const view = { table, at: await this.#version(options.at, options), filters: options.filters?.map(filter) ?? [] };
    yield* this.#read({ table: view }, options);
  }

  async *#sql(text: string, options: api.SqlOptions = {}): Parts {
    checkOptions(options, ["at", ...ROW_OPTIONS]);
    yield* this.#read({ query: { text, at: await this.#version(options.at, options) } }, options);
  }

  async *#diff(table: string, from: api.At, to?: api.At, options: api.DiffOptions = {}): Parts {
    checkOptions(options, ["keys", ...ROW_OPTIONS]);
    yield* this.#read({ diff: await this.#comparison(table, from, to, options) }, options);
  }

  #read(contents: object, options: api.ScanOptions): Parts {
    const { format = "objects", columns, signal } = options;
    if (format !== "objects" && format !== "arrow")
      throw invalid(`There is no format '${format}'`, "Choose objects or arrow.");
    const reading = { contents, columns: columns && [...columns], arrow: format === "arrow", ...bounds(options) };
    return this.#connection.read(reading, signal);
  }

  async #comparison(table: string, from: api.At, to: api.At | undefined, options: api.DiffOptions): Promise<object> {
    return { table, from: text(from), to: await this.#version(to, options), keys: [...(options.keys ?? [])] };
  }

  async #version(at: api.At | undefined, options: api.CallOptions): Promise<number> {
    if (at === undefined) return this.latest.version;
    return (await this.#connection.call<WorkerSnapshot>({ op: "locate", at: text(at) }, options)).version;
  }
}

async function* each<F extends api.Format>(parts: Parts): AsyncGenerator<api.Result<F>, void> {
  for await (const [head, batches] of parts) yield result<F>(head, batches);
}

async function whole<F extends api.Format>(parts: Parts): Promise<api.Result<F>> {
  let head: Head = { columns: [] };
  const all: Batch[] = [];
  for await (const part of parts) {
    head = part[0];
    all.push(...part[1]);
  }
  return result<F>(head, all);
}

function snapshot(given: WorkerSnapshot): api.Snapshot {
  const { version, time, author = null, message = null, extraInfo = null, changes, tables } = given;
  return { version, time, author, message, extraInfo, changes, tables };
}

function table(schema: string, given: WorkerTable): api.Table {
  const { id, name, isView, comment = null, rows: rowCount = null, failure } = given;
  const error = failure ? new LakeError(failure) : null;
  return { id, schema, name, isView, comment, columns: given.columns.map(column), rowCount, error };
}
