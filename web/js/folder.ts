// Lists a folder that the user picked or dropped. No file is read here.

import type { Failure, Folder } from "../../crates/wasm/js/client.ts";

export interface LocalFolder {
  name: string;
  files: Folder;
}

/** `event` is a drop, or a change to a directory input. */
export async function readFolder(event: Event): Promise<LocalFolder> {
  const folder = event instanceof DragEvent ? await dropped(event) : picked(event.target as HTMLInputElement);
  if (folder.files.size > 0) return folder;
  throw {
    kind: "other",
    message: "There are no files in that.",
    hint: "Choose the folder that holds the lake's catalog and its data.",
  } satisfies Failure;
}

function picked(input: HTMLInputElement): LocalFolder {
  const folder: LocalFolder = { name: "", files: new Map() };
  for (const file of input.files ?? []) {
    const [name = "", ...path] = file.webkitRelativePath.split("/");
    folder.name = name;
    folder.files.set(path.join("/"), file);
  }
  return folder;
}

/** Takes one folder, or the loose contents of one: a catalog, with or without its data. */
async function dropped(event: DragEvent): Promise<LocalFolder> {
  const entries = [...(event.dataTransfer?.items ?? [])].flatMap((item) => item.webkitGetAsEntry() ?? []);
  const [first] = entries;
  const files: Folder = new Map();
  await collect(entries.length === 1 && first?.isDirectory ? await children(first) : entries, "", files);
  return { name: first?.name ?? "", files };
}

async function collect(entries: FileSystemEntry[], prefix: string, files: Folder): Promise<void> {
  const add = async (entry: FileSystemEntry): Promise<void> => {
    const path = prefix + entry.name;
    if (entry.isDirectory) return collect(await children(entry), `${path}/`, files);
    files.set(path, await new Promise<File>((resolve, reject) => (entry as FileSystemFileEntry).file(resolve, reject)));
  };
  await Promise.all(entries.map(add));
}

async function children(directory: FileSystemEntry): Promise<FileSystemEntry[]> {
  const reader = (directory as FileSystemDirectoryEntry).createReader();
  const all: FileSystemEntry[] = [];
  for (;;) {
    const batch = await new Promise<FileSystemEntry[]>((resolve, reject) => reader.readEntries(resolve, reject));
    if (batch.length === 0) return all;
    all.push(...batch);
  }
}
