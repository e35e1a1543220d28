// The playgrounds of this browser, and the one that is open. Loaded on demand.

import type { Client } from "../../../crates/wasm/js/client.ts";
import { CANCELLED } from "../../../crates/wasm/js/engine.ts";
import type { Failure, Folder, Request } from "../../../crates/wasm/js/messages.ts";
import { isLocked, tryLock, whenFree } from "./lock.ts";
import { type Keeping, Playground } from "./playground.ts";
import { CATALOG, openRoot, Store, storedNames } from "./storage.ts";
import { download } from "./zip.ts";

export type { Keeping };

/** `Change` in `src/browser/playground.rs`. Commits may have been made before a failure. */
interface Change {
  outcomes: unknown[];
  failure?: unknown;
  /** The lake as it now is, if anything was committed. */
  lake?: unknown;
}

/** Where the worker finds a file to import. It is no part of the lake. */
const DROPPED = "dropped";

const request = (verb: string, rest: object = {}): Request => ({ op: "playground", action: { verb, ...rest } });
const refusal = (message: string, hint: string): Failure => ({ kind: "other", message, hint });
const IN_ANOTHER_TAB = refusal("Another tab has this playground open.", "Work in that tab, or close it.");

export class Playgrounds {
  #client: Client;
  #onKeeping: (keeping: Keeping) => void;
  /** The open one, and any whose last commit is stored nowhere else. */
  #held = new Map<string, Playground>();
  #open?: { name: string; playground: Playground };
  #visit = new AbortController();
  #work = new AbortController();
  #turn: Promise<unknown> = Promise.resolve();

  constructor(client: Client, onKeeping: (keeping: Keeping) => void) {
    this.#client = client;
    this.#onKeeping = onKeeping;
    addEventListener("beforeunload", (event) => {
      if ([...this.#held.values()].some((playground) => playground.isAtRisk)) event.preventDefault();
    });
  }

  async names(): Promise<string[]> {
    const root = await openRoot();
    const unstored = [...this.#held].filter(([, playground]) => playground.isAtRisk).map(([name]) => name);
    const names = new Set([...(root ? await storedNames(root) : []), ...unstored]);
    return [...names].sort(new Intl.Collator("en", { numeric: true }).compare);
  }

  async unusedName(stem: string): Promise<string> {
    const taken = await this.names();
    for (let count = 1; ; count++) {
      const name = `${stem}-${count}`;
      if (!taken.includes(name) && !(await isLocked(name))) return name;
    }
  }

  /** Gives the lake. A name that is not stored gives an empty one, which is stored with its first commit. */
  async open(name: string, allowLargeDownloads: boolean): Promise<unknown> {
    this.leave();
    this.#client.close();
    if (!/^[a-z0-9_-]{1,64}$/.test(name)) {
      throw refusal(`“${name}” is not a playground's name.`, "A name has small letters, digits, - and _.");
    }
    const { signal } = this.#visit;
    const playground = await this.#hold(name);
    if (playground.files.size === 0) playground.files = (await this.#client.callAlone(request("create"))) as Folder;
    if (signal.aborted) throw CANCELLED;
    this.#open = { name, playground };
    playground.onKeeping = this.#onKeeping;
    this.#onKeeping(playground.keeping);
    if (playground.keeping.state === "elsewhere") {
      const tell = (): void => this.#onKeeping({ state: "freed" });
      whenFree(name, signal).then(tell, () => {});
    }
    return this.#client.open(CATALOG, undefined, { folder: playground.files, allowLargeDownloads });
  }

  /** Lets other tabs have every playground that is safely stored. */
  leave(): void {
    this.cancel();
    this.#visit.abort();
    this.#visit = new AbortController();
    if (this.#open) this.#open.playground.onKeeping = undefined;
    this.#open = undefined;
    this.#inTurn(async () => {
      for (const [name, playground] of this.#held) {
        await playground.settled;
        if (!playground.isAtRisk) await this.#drop(name);
      }
    });
  }

  /** Stops a statement, an import, a copy or a download. What was committed stays. */
  async cancel(): Promise<void> {
    this.#work.abort();
    this.#work = new AbortController();
  }

  /** Makes a playground of the open lake, and gives its name. */
  async copy(): Promise<string> {
    const files = (await this.#client.callSql(request("copy"), { signal: this.#work.signal })) as Folder;
    const name = await this.unusedName("copy");
    const playground = await this.#hold(name);
    if (playground.files.size > 0 || playground.keeping.state === "elsewhere") {
      throw refusal(`Another tab has just made ${name}.`, "Try again.");
    }
    playground.commit(files);
    await playground.settled;
    return name;
  }

  /** Runs a script, unless it only reads. */
  async write(text: string, at: number): Promise<Change | undefined> {
    const { signal } = this.#work;
    if (!(await this.#client.callSql(request("inspect", { text }), { signal }))) return undefined;
    return this.#change([[request("write", { text, at })]], signal);
  }

  import(files: File[]): Promise<Change> {
    const step = (file: File): [Request, File] => [request("import", { path: DROPPED, name: file.name }), file];
    return this.#change(files.map(step), this.#work.signal);
  }

  async download(): Promise<void> {
    const { signal } = this.#work;
    const { name, playground } = this.#current();
    await download(name, playground.files, signal).catch((cause: Error) => {
      throw signal.aborted ? CANCELLED : refusal(cause.message, "Nothing was downloaded.");
    });
  }

  discard(name: string): Promise<void> {
    if (this.#open?.name === name) {
      if (this.#open.playground.keeping.state === "elsewhere") return Promise.reject(IN_ANOTHER_TAB);
      this.leave();
    }
    return this.#inTurn(async () => {
      await this.#drop(name);
      const root = await openRoot();
      if (!root) return;
      const release = await tryLock(name);
      if (!release) throw IN_ANOTHER_TAB;
      await new Store(root, name).remove().finally(release);
    });
  }

  async #change(steps: [Request, File?][], signal: AbortSignal): Promise<Change> {
    const open = this.#current();
    const { playground } = open;
    if (playground.keeping.state === "elsewhere") throw IN_ANOTHER_TAB;
    const change: Change = { outcomes: [] };
    let hasCommitted = false;
    const onProgress = (files: unknown): void => {
      hasCommitted = true;
      playground.commit(new Map([...(files as Folder)].filter(([path]) => path !== DROPPED)));
    };
    try {
      for (const [request, file] of steps) {
        const files = file ? new Map(playground.files).set(DROPPED, file) : playground.files;
        change.outcomes.push(await this.#client.callSql(request, { signal, onProgress }, files));
      }
    } catch (failure) {
      change.failure = failure;
    }
    await playground.settled;
    if (this.#open !== open) throw CANCELLED;
    if (!hasCommitted) return change;
    // The worker may have been replaced meanwhile, by one that opened the old catalog.
    if (change.failure) this.#client.stopSql();
    return { ...change, lake: await this.#client.reopen(playground.files) };
  }

  #current(): { name: string; playground: Playground } {
    if (!this.#open) throw refusal("No playground is open.", "Reload the page.");
    return this.#open;
  }

  #hold(name: string): Promise<Playground> {
    return this.#inTurn(async () => {
      const playground = this.#held.get(name) ?? (await Playground.take(name));
      this.#held.set(name, playground);
      return playground;
    });
  }

  async #drop(name: string): Promise<void> {
    await this.#held.get(name)?.release();
    this.#held.delete(name);
  }

  /** Locks are taken and released one step after another, so that a tab never waits for itself. */
  #inTurn<T>(step: () => Promise<T>): Promise<T> {
    const done = this.#turn.then(step);
    this.#turn = done.catch(() => {});
    return done;
  }
}
