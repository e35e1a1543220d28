// One playground's files as of its last commit, and how far storage has kept up with them.

import type { Folder } from "../../../crates/wasm/js/messages.ts";
import { type Release, tryLock } from "./lock.ts";
import { openRoot, Store } from "./storage.ts";

/** `Keeping` in `src/browser/playground.rs`. */
export type Keeping = { state: "new" | "saving" | "saved" | "elsewhere" | "freed" } | { state: "unsaved"; why: string };

const NO_STORAGE = "This browser gives the page no storage, as in a private window or without HTTPS.";

export class Playground {
  files: Folder = new Map();
  keeping: Keeping = { state: "unsaved", why: NO_STORAGE };
  onKeeping?: (keeping: Keeping) => void;
  /** Whether closing the tab would lose a commit. */
  isAtRisk = false;
  /** Resolves once every commit so far is stored, or has failed to be. */
  settled: Promise<void> = Promise.resolve();
  /** Only with the lock, and only if what was stored has been read. */
  #store?: Store;
  #release?: Release;

  /** Reads what is stored, and takes the lock unless another tab has it. */
  static async take(name: string): Promise<Playground> {
    const playground = new Playground();
    const root = await openRoot();
    if (!root) return playground;
    const [store, release] = [new Store(root, name), await tryLock(name)];
    playground.files = await store.load().catch(async (failure: unknown) => {
      await release?.();
      throw failure;
    });
    playground.keeping = { state: !release ? "elsewhere" : playground.files.size > 0 ? "saved" : "new" };
    playground.#store = release && store;
    playground.#release = release;
    return playground;
  }

  /** Takes the files of a commit, and begins to store them. */
  commit(files: Folder): void {
    this.files = files;
    this.isAtRisk = true;
    const store = this.#store;
    if (!store) return;
    // Asks the browser not to evict the playground when the disk runs low.
    if (this.keeping.state === "new") navigator.storage.persist().catch(() => {});
    this.#tell({ state: "saving" });
    this.settled = this.settled.then(() => this.#save(store, files));
  }

  async release(): Promise<void> {
    await this.settled;
    this.#store = undefined;
    await this.#release?.();
  }

  async #save(store: Store, files: Folder): Promise<void> {
    // A later commit holds all that this one does.
    if (files !== this.files) return;
    try {
      await store.save(files);
      if (files !== this.files) return;
      this.files = store.lighten(files);
      this.isAtRisk = false;
      this.#tell({ state: "saved" });
    } catch (cause) {
      const { name, message } = cause as Error;
      const isFull = name === "QuotaExceededError";
      const why = isFull ? "The browser's storage is full." : `The browser's storage failed (${message}).`;
      this.#tell({ state: "unsaved", why });
    }
  }

  #tell(keeping: Keeping): void {
    this.keeping = keeping;
    this.onKeeping?.(keeping);
  }
}
