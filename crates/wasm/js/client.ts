// The page's side of the worker protocol: routes each call to a worker, and replaces workers that die.

import { CANCELLED, type CallOptions, Engine } from "./engine.ts";
import type { Failure, Folder, HostHeaders, Request, Source } from "./messages.ts";
import { loadLargeModule, loadModule } from "./modules.ts";

export type { CallOptions, Failure, Folder, Request };

/** `building` occurs only in the demo, which serves the page while the SQL module still compiles. */
export type SqlState = "idle" | "loading" | "building" | "ready" | "failed";

export interface OpenOptions {
  folder?: Folder;
  allowLargeDownloads?: boolean;
  headers?: HostHeaders;
}

const CANCEL_GRACE_MS = 400;

/** A worker with the lake open in it. */
interface Session {
  engine: Engine;
  opened: Promise<unknown>;
}

export class Client {
  sqlState: SqlState = "idle";
  onSqlState?: (state: SqlState) => void;
  /** Hears how far a catalog's download has come. */
  onOpening?: (progress: unknown) => void;
  #asset: (name: string) => URL;
  #readerModule: Promise<WebAssembly.Module>;
  #sqlModule?: Promise<WebAssembly.Module>;
  /** Settles once the SQL module begins to arrive. In the demo, its worker's script does not exist until then. */
  #sqlArrival: Promise<unknown> = Promise.resolve();
  #lake?: { request: Request; source: Source };
  #idleReader?: Engine;
  #reader?: Session;
  #sql?: Session;

  /** Starts the reader at once. `asset` says where a worker or a module is. */
  constructor(asset: (name: string) => URL) {
    this.#asset = asset;
    this.#readerModule = loadModule(asset("reader.wasm.gz"));
    this.#idleReader = this.#newReader();
  }

  /** Opens a lake in place of the open one, cancelling every call on that. Rejects with a `Failure`. */
  open(lake: string, data: string | undefined, options: OpenOptions = {}): Promise<unknown> {
    this.close();
    this.#lake = { request: { op: "open", lake, data }, source: { base: document.baseURI, ...options } };
    return this.#readerSession().opened;
  }

  /** Sends any request but `open`. Rejects with a `Failure`. */
  async call(request: Request, options: CallOptions = {}): Promise<unknown> {
    const send = async ({ engine, opened }: Session): Promise<unknown> => {
      await untilAborted(opened, options.signal);
      return engine.call(request, options);
    };
    const sendToSql = async (): Promise<unknown> => {
      this.loadSql();
      await untilAborted(this.#sqlArrival, options.signal);
      return send(this.#sqlSession());
    };
    if (request.op === "sql" || request.op === "sqlRows") return sendToSql();
    try {
      return await send(this.#readerSession());
    } catch (failure) {
      if ((failure as Failure).kind === "needsSqlModule") return sendToSql();
      throw failure;
    }
  }

  /** Has the reader take up a folder's new files, which the SQL worker has written. */
  reopen(folder: Folder): Promise<unknown> {
    const lake = this.#openLake();
    lake.source = { ...lake.source, folder };
    const reader = this.#readerSession();
    reader.opened = reader.engine.call(lake.request, {}, lake.source);
    return reader.opened;
  }

  /** Sends a request that may write to `folder`. Aborting it ends the worker, so that nothing more is committed. */
  async callSql(request: Request, { signal, onProgress }: CallOptions, folder?: Folder): Promise<unknown> {
    await untilAborted(this.loadSql(), signal);
    const { engine, opened } = this.#sqlSession();
    await untilAborted(opened, signal);
    if (signal?.aborted) throw CANCELLED;
    const stop = (): void => engine.stop(CANCELLED);
    signal?.addEventListener("abort", stop);
    const reply = engine.call(request, { onProgress }, folder && { ...this.#openLake().source, folder });
    return reply.finally(() => signal?.removeEventListener("abort", stop));
  }

  /** Sends a request that needs no lake, to an SQL worker of its own. */
  async callAlone(request: Request): Promise<unknown> {
    await this.loadSql();
    const engine = new Engine(this.#asset("sql.js"), this.loadSql());
    return engine.call(request).finally(() => engine.stop(CANCELLED));
  }

  /** The next query starts another worker, on the reader's catalog. */
  stopSql(): void {
    this.#sql?.engine.stop(CANCELLED);
  }

  /** Downloads the SQL module ahead of the first query. */
  loadSql(): Promise<WebAssembly.Module> {
    if (!this.#sqlModule) {
      this.#setSqlState("loading");
      let arrive: (value?: unknown) => void;
      const arrival = new Promise((resolve) => (arrive = resolve));
      const onAnswer = (isBuilt: boolean): void => (isBuilt ? arrive() : this.#setSqlState("building"));
      this.#sqlModule = loadLargeModule(this.#asset("sql.wasm.gz"), onAnswer);
      this.#sqlArrival = Promise.race([arrival, this.#sqlModule]);
      this.#sqlArrival.catch(() => {});
      this.#sqlModule.then(
        () => this.#setSqlState("ready"),
        () => {
          this.#sqlModule = undefined;
          this.#setSqlState("failed");
        },
      );
    }
    return this.#sqlModule;
  }

  close(): void {
    this.#reader?.engine.stop(CANCELLED);
    this.#sql?.engine.stop(CANCELLED);
    this.#lake = this.#reader = this.#sql = undefined;
  }

  #setSqlState(state: SqlState): void {
    this.sqlState = state;
    this.onSqlState?.(state);
  }

  #newReader(): Engine {
    return new Engine(this.#asset("reader.js"), this.#readerModule);
  }

  #openLake(): { request: Request; source: Source } {
    if (!this.#lake) throw { kind: "other", message: "No lake is open." } satisfies Failure;
    return this.#lake;
  }

  #readerSession(): Session {
    if (!this.#reader || this.#reader.engine.ended) {
      const { request, source } = this.#openLake();
      const engine = this.#idleReader ?? this.#newReader();
      this.#idleReader = undefined;
      const opened = engine.call(request, { onProgress: (progress) => this.onOpening?.(progress) }, source);
      opened.then((lake) => Object.assign(source, { fingerprint: (lake as Source).fingerprint })).catch(() => {});
      this.#reader = { engine, opened };
    }
    return this.#reader;
  }

  #sqlSession(): Session {
    if (!this.#sql || this.#sql.engine.ended) {
      const { request, source } = this.#openLake();
      const engine = new Engine(this.#asset("sql.js"), this.loadSql(), CANCEL_GRACE_MS);
      const opened = this.call({ op: "export" }).then((copy) =>
        engine.call(request, {}, { ...source, catalog: copy as Uint8Array }),
      );
      opened.catch((failure: Failure) => engine.stop(failure));
      this.#sql = { engine, opened };
    }
    return this.#sql;
  }
}

function untilAborted(work: Promise<unknown>, signal?: AbortSignal): Promise<unknown> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(CANCELLED);
    signal?.addEventListener("abort", abort);
    work.then(resolve, reject).finally(() => signal?.removeEventListener("abort", abort));
  });
}
