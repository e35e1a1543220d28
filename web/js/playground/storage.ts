// A playground in the origin's private file system. docs/playground.md describes the layout.

import type { Failure, Folder, RemoteFile } from "../../../crates/wasm/js/messages.ts";

export const CATALOG = "catalog.sqlite";

const ROOT = "lakeglass-playgrounds";
const MANIFEST = "manifest.json";
const LAYOUT = 1;
/** Another tab may replace the catalog while this one reads it. */
const LOAD_TRIES = 3;

interface Manifest {
  layout: number;
  /** By path in the lake: the name of a stored file, or a remote one. */
  files: Record<string, string | RemoteFile>;
}

/** Undefined where the browser has no such storage, or no locks to guard it with. */
export async function openRoot(): Promise<FileSystemDirectoryHandle | undefined> {
  try {
    return navigator.locks ? await navigator.storage.getDirectory() : undefined;
  } catch {
    return undefined;
  }
}

export async function storedNames(root: FileSystemDirectoryHandle): Promise<string[]> {
  const all = await root.getDirectoryHandle(ROOT).catch(unlessMissing);
  return all ? Array.fromAsync(all.keys()) : [];
}

/** Only the holder of the playground's lock may save or remove. */
export class Store {
  #root: FileSystemDirectoryHandle;
  #name: string;
  /** The data files that the manifest names, by path. They never change. */
  #stored = new Map<string, File>();

  constructor(root: FileSystemDirectoryHandle, name: string) {
    this.#root = root;
    this.#name = name;
  }

  /** Empty if nothing is stored. */
  async load(triesLeft = LOAD_TRIES): Promise<Folder> {
    try {
      const files: Folder = new Map();
      const folder = await this.#folder(false).catch(unlessMissing);
      if (!folder) return files;
      this.#stored.clear();
      for (const [path, entry] of Object.entries(await readManifest(folder))) {
        const file = typeof entry === "string" ? await read(folder, entry) : entry;
        if (file instanceof File && path === CATALOG) {
          files.set(path, new Blob([await file.arrayBuffer()]));
          continue;
        }
        if (file instanceof File) this.#stored.set(path, file);
        files.set(path, file);
      }
      return files;
    } catch (cause) {
      if (triesLeft > 1) return this.load(triesLeft - 1);
      throw {
        kind: "other",
        message: `The playground ${this.#name} cannot be read: ${(cause as Error).message}`,
        hint: "It was left as it is. Reload the page, or discard it below.",
      } satisfies Failure;
    }
  }

  /** Stores new files under new names, and then replaces the manifest, which happens whole or not at all. */
  async save(files: Folder): Promise<void> {
    const folder = await this.#folder(true);
    try {
      const stored = new Map<string, File>();
      const manifest: Manifest = { layout: LAYOUT, files: {} };
      for (const [path, file] of files) {
        if (!(file instanceof Blob)) {
          manifest.files[path] = file;
          continue;
        }
        const copy = this.#stored.get(path) ?? (await write(folder, crypto.randomUUID(), file));
        manifest.files[path] = copy.name;
        if (path !== CATALOG) stored.set(path, copy);
      }
      await write(folder, MANIFEST, new Blob([JSON.stringify(manifest)]));
      this.#stored = stored;
    } finally {
      // What this misses, the next save takes.
      await sweep(folder).catch(() => {});
    }
  }

  /** The same files, read from storage where they are stored, so that memory need not hold them. */
  lighten(files: Folder): Folder {
    return new Map([...files].map(([path, file]) => [path, this.#stored.get(path) ?? file]));
  }

  /** The manifest goes first, so that half a removal leaves an empty playground and not a broken one. */
  async remove(): Promise<void> {
    const folder = await this.#folder(false).catch(unlessMissing);
    if (!folder) return;
    await folder.removeEntry(MANIFEST).catch(unlessMissing);
    await (await this.#root.getDirectoryHandle(ROOT)).removeEntry(this.#name, { recursive: true });
  }

  async #folder(create: boolean): Promise<FileSystemDirectoryHandle> {
    return (await this.#root.getDirectoryHandle(ROOT, { create })).getDirectoryHandle(this.#name, { create });
  }
}

function unlessMissing(error: unknown): undefined {
  if ((error as DOMException).name !== "NotFoundError") throw error;
}

async function read(folder: FileSystemDirectoryHandle, name: string): Promise<File> {
  return (await folder.getFileHandle(name)).getFile();
}

/** A browser puts what was written in the file's place only when the stream is closed. */
async function write(folder: FileSystemDirectoryHandle, name: string, content: Blob): Promise<File> {
  const handle = await folder.getFileHandle(name, { create: true });
  await content.stream().pipeTo(await handle.createWritable());
  const file = await handle.getFile();
  if (file.size !== content.size) throw new Error(`it kept ${file.size} of a file's ${content.size} bytes`);
  return file;
}

/** The manifest is an empty file if the first save did not end. */
async function readManifest(folder: FileSystemDirectoryHandle): Promise<Manifest["files"]> {
  const text = await (await read(folder, MANIFEST).catch(unlessMissing))?.text();
  if (!text) return {};
  const { layout, files }: Manifest = JSON.parse(text);
  if (layout !== LAYOUT) throw new Error(`a newer lakeglass stored it, in layout ${layout}.`);
  if (!files[CATALOG]) throw new Error("it has no catalog.");
  return files;
}

/** Removes whatever the stored manifest does not name. */
async function sweep(folder: FileSystemDirectoryHandle): Promise<void> {
  const needed = new Set([MANIFEST, ...Object.values(await readManifest(folder))]);
  for (const name of await Array.fromAsync(folder.keys())) {
    if (!needed.has(name)) await folder.removeEntry(name);
  }
}
