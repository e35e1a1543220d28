// A playground as a zip that needs nothing else: a private copy's remote files are fetched into it.

import { downloadZip } from "client-zip";
import type { Folder, RemoteFile } from "../../../crates/wasm/js/messages.ts";
import { save } from "../save.ts";
import { CATALOG } from "./storage.ts";

const README = `This folder is a DuckLake. Start DuckDB in it, and run:

    ATTACH 'ducklake:sqlite:${CATALOG}' AS lake;
    USE lake;
`;

export async function download(name: string, files: Folder, signal: AbortSignal): Promise<void> {
  let failure: unknown;
  async function* entries(): AsyncGenerator<{ name: string; input: Blob | string }> {
    yield { name: `${name}/README.txt`, input: README };
    try {
      for (const [path, file] of files) {
        signal.throwIfAborted();
        yield { name: `${name}/${path}`, input: file instanceof Blob ? file : await fetchWhole(file, signal) };
      }
    } catch (cause) {
      // A stream's reader would be told only that it failed.
      failure = cause;
    }
  }
  const zip = await downloadZip(entries()).blob();
  if (failure) throw failure;
  save(zip, `${name}.zip`);
}

async function fetchWhole({ url, size }: RemoteFile, signal: AbortSignal): Promise<Blob> {
  try {
    const response = await fetch(url, { signal });
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    const file = await response.blob();
    if (file.size !== size) throw new Error(`it has ${file.size} bytes, but the catalog says ${size}`);
    return file;
  } catch (cause) {
    throw new Error(`Could not fetch ${url.split("?")[0]} for the zip: ${(cause as Error).message}`);
  }
}
