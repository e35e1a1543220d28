// Ranges of data files, kept in IndexedDB for later visits. The store's `shelf.rs` says which, and when they hold.
// Storage may be missing, full or stuck. Then the shelf is only empty.

const DATABASE = "lakeglass-ranges";
/** Both have a `Key`. Times of use are apart, so that they are read and written without the bytes. */
const STORES = ["bytes", "uses"];
const BUDGET_BYTES = 256 << 20;
/** The rest is for playgrounds and for the host's own pages. */
const SHARE_OF_QUOTA = 0.1;
/** What a range counts as at least, which bounds how many there are. */
const LEAST_BYTES = 32 << 10;
const TRIM_EVERY_BYTES = 8 << 20;
const MAX_UNWRITTEN_BYTES = 64 << 20;
const PATIENCE_MS = 1000;

type Key = [url: string, stamp: string, start: number, end: number];
/** `bounds` has the start and the end of each range in turn. */
type Listing = { stamp: string; bounds: number[] };

const cost = ([, , start, end]: Key): number => Math.max(end - start, LEAST_BYTES);

export class Shelf {
  #database?: IDBDatabase;
  #opened = patiently(this.#open());
  /** By URL, as of this worker's start. */
  #listings = new Map<string, Listing>();
  #budget = BUDGET_BYTES;
  #isClosed = false;
  #written = 0;
  #untrimmed = 0;
  #unwritten = 0;

  isOwnOrigin(url: string): boolean {
    return new URL(url).origin === origin;
  }

  async list(url: string): Promise<Listing | undefined> {
    await this.#opened;
    return this.#isClosed ? undefined : this.#listings.get(url);
  }

  async take(...key: Key): Promise<Uint8Array | undefined> {
    const bytes = await patiently(this.#read("bytes", (store) => store.get(key)));
    if (bytes) this.#write((_, uses) => uses.put(Date.now(), key));
    return bytes;
  }

  /** `view` is of the module's memory. A long scan stops adding at the budget, since it would only push out its own. */
  put(url: string, stamp: string, start: number, view: Uint8Array): void {
    const key: Key = [url, stamp, start, start + view.length];
    const fits = this.#written + cost(key) <= this.#budget && this.#unwritten + cost(key) <= MAX_UNWRITTEN_BYTES;
    if (this.#isClosed || !fits) return;
    this.#written += cost(key);
    this.#untrimmed += cost(key);
    this.#unwritten += cost(key);
    const writing = this.#write((bytes, uses) => {
      bytes.put(view.slice(), key);
      uses.put(Date.now(), key);
    });
    writing.then(() => {
      this.#unwritten -= cost(key);
      if (this.#untrimmed >= Math.min(TRIM_EVERY_BYTES, this.#budget / 8)) this.#trim().catch(() => {});
    });
  }

  /** This worker will neither use the shelf nor add to it. */
  close(): void {
    this.#isClosed = true;
  }

  /** Also empties it. */
  discard(): void {
    this.close();
    this.#write((bytes, uses) => [bytes.clear(), uses.clear()]);
  }

  async #open(): Promise<void> {
    const opening = indexedDB.open(DATABASE);
    opening.onupgradeneeded = () => STORES.map((name) => opening.result.createObjectStore(name));
    const database = await outcome(opening);
    database.onversionchange = () => database.close();
    this.#database = database;
    this.#fitQuota().catch(() => {});
    for (const [url, stamp, start, end] of await this.#trim()) {
      const listing = this.#listings.get(url) ?? { stamp, bounds: [] };
      if (listing.stamp === stamp) listing.bounds.push(start, end);
      this.#listings.set(url, listing);
    }
  }

  async #fitQuota(): Promise<void> {
    const { quota = Number.POSITIVE_INFINITY } = await navigator.storage.estimate();
    this.#budget = Math.min(BUDGET_BYTES, quota * SHARE_OF_QUOTA);
  }

  /** Drops what was used longest ago and is over the budget. Gives the rest, the last used first. */
  async #trim(): Promise<Key[]> {
    this.#untrimmed = 0;
    let times: IDBRequest<number[]> | undefined;
    const keys = await this.#read("uses", (store) => {
      times = store.getAll();
      return store.getAllKeys();
    });
    const uses = keys.map((key, at) => ({ key: key as Key, time: times?.result[at] ?? 0 }));
    const kept: Key[] = [];
    const dropped: Key[] = [];
    let room = this.#budget;
    for (const { key } of uses.sort((a, b) => b.time - a.time)) {
      room -= cost(key);
      (room < 0 ? dropped : kept).push(key);
    }
    if (dropped.length > 0) this.#write((...stores) => stores.map((store) => dropped.map((key) => store.delete(key))));
    return kept;
  }

  async #read<T>(name: string, ask: (store: IDBObjectStore) => IDBRequest<T>): Promise<T> {
    if (!this.#database) throw new Error("The shelf is not open.");
    return outcome(ask(this.#database.transaction(name).objectStore(name)));
  }

  /** Calls `change` at once or never, and resolves when that has been stored or has failed. */
  #write(change: (bytes: IDBObjectStore, uses: IDBObjectStore) => unknown): Promise<unknown> {
    return new Promise((settle, fail) => {
      const transaction = this.#database?.transaction(STORES, "readwrite", { durability: "relaxed" });
      if (!transaction) return fail();
      transaction.oncomplete = transaction.onabort = settle;
      // Left alone, Firefox reports a failed request as an uncaught error.
      transaction.onerror = (event) => event.preventDefault();
      change(transaction.objectStore("bytes"), transaction.objectStore("uses"));
      // It would otherwise hold its lock until this worker is next idle.
      transaction.commit();
    }).catch(() => {});
  }
}

function outcome<T>(request: IDBRequest<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = (event) => {
      event.preventDefault();
      reject(request.error);
    };
  });
}

/** Undefined if `work` fails, or is stuck. */
function patiently<T>(work: Promise<T>): Promise<T | undefined> {
  const late = new Promise<undefined>((resolve) => setTimeout(resolve, PATIENCE_MS));
  return Promise.race([work.catch(() => undefined), late]);
}
