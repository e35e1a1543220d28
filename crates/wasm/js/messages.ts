// The envelopes around `crates/protocol`, whose requests and replies pass through here unread.

export type Request = { op: string } & Record<string, unknown>;

export interface Failure {
  kind: string;
  message: string;
  hint?: string;
}

/** A file of a private copy that is still where the original lake has it. */
export interface RemoteFile {
  url: string;
  size: number;
}

/** A local lake or a playground: each file under its path inside the folder. */
export type Folder = Map<string, Blob | RemoteFile>;

/** Headers, with their names in lower case, by the origin that they are for. */
export type HostHeaders = Map<string, [string, string][]>;

/** What opening needs besides the request. */
export interface Source {
  /** The page's URL, which relative locations are resolved against. */
  base: string;
  folder?: Folder;
  /** Another worker's copy of the catalog, so that both see the same lake. */
  catalog?: Uint8Array;
  /** Of the catalog as it was first opened. A worker that takes a dead one's place refuses any other. */
  fingerprint?: string;
  /** Whether a host that ignores ranges may send files of any size. */
  allowLargeDownloads?: boolean;
  headers?: HostHeaders;
}

export type ToWorker =
  | { module: WebAssembly.Module }
  | { id: number; request: Request; source?: Source }
  | { cancel: number }
  /** The call's last progress has been taken. */
  | { resume: number };

export type FromWorker =
  | { id: number; reply: unknown }
  | { id: number; progress: unknown }
  | { id: number; failure: Failure }
  | { crashed: string };
