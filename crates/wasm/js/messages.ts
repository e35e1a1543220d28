// The envelopes around `crates/protocol`, whose requests and replies pass through here unread.

export type Request = { op: string } & Record<string, unknown>;

export interface Failure {
  kind: string;
  message: string;
  hint?: string;
}

/** A local lake: each file under its path inside the chosen folder. */
export type Folder = Map<string, Blob>;

/** What opening needs besides the request. */
export interface Source {
  /** The page's URL, which relative locations are resolved against. */
  base: string;
  folder?: Folder;
  /** Another worker's copy of the catalog, so that both see the same lake. */
  catalog?: Uint8Array;
  /** Whether a host that ignores ranges may send files of any size. */
  allowLargeDownloads?: boolean;
}

export type ToWorker =
  | { module: WebAssembly.Module }
  | { id: number; request: Request; source?: Source }
  | { cancel: number };

export type FromWorker =
  | { id: number; reply: unknown }
  | { id: number; progress: unknown }
  | { id: number; failure: Failure }
  | { crashed: string };
