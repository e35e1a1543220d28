// The two programs that write, behind one interface. A lake is a folder with `catalog.sqlite` and `data/`.

import { cpSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { availableParallelism, tmpdir } from "node:os";
import { join } from "node:path";
import { options } from "../options.ts";
import { output } from "../programs.ts";

export interface Command {
  program: string;
  args: string[];
}

export interface Writer {
  name: string;
  sql(script: string): Command;
  /** Makes a table, `t` by default. */
  import(file: string, table?: string): Command;
  /** Runs a command in a lake, and gives its time. */
  time(lake: string, command: Command): Promise<number>;
}

const scratch = mkdtempSync(join(tmpdir(), "lakeglass-bench-"));
const remove = (folder: string): void => rmSync(folder, { recursive: true, force: true });
process.on("exit", () => remove(scratch));

const newFolder = (): string => mkdtempSync(join(scratch, "folder-"));

function saved(script: string): string {
  const file = join(newFolder(), "script.sql");
  writeFileSync(file, script);
  return file;
}

export function run(lake: string, { program, args }: Command): Promise<string> {
  const env = { ...process.env, LAKEGLASS_SITE: options.site, PYTHONPATH: join(import.meta.dirname, "../../..") };
  return output(program, args, { cwd: lake, env, timeout: 3_600_000 });
}

/** Its time is the whole process's. It uses every core. */
export const lakeglass: Writer = {
  name: "lakeglass",
  // A long script does not fit in an argument.
  sql: (script) => ({ program: "sh", args: ["-c", 'exec "$0" sql catalog.sqlite < "$1"', options.bin, saved(script)] }),
  import: (file, table = "t") => ({ program: options.bin, args: ["import", "catalog.sqlite", table, file] }),
  async time(lake, command) {
    const start = performance.now();
    await run(lake, command);
    return performance.now() - start;
  },
};

/** Its time leaves out starting Python and loading the extensions. */
export const duckdb: Writer = {
  name: "duckdb",
  sql: (script) => ({
    program: options.python,
    args: ["-m", "tests.bench.duckdb_script", String(availableParallelism()), saved(script)],
  }),
  import: (file, table = "t") => duckdb.sql(`CREATE TABLE ${table} AS FROM '${file}'`),
  time: async (lake, command) => Number(await run(lake, command)),
};

/** A lake that `writer` has made and run `script` in. It is removed when the benchmark ends. */
export async function newLake(writer: Writer, script = ""): Promise<string> {
  const lake = newFolder();
  if (writer === lakeglass)
    await run(lake, { program: options.bin, args: ["init", "catalog.sqlite", "--data-path=data/"] });
  if (script || writer === duckdb) await run(lake, writer.sql(script));
  return lake;
}

export async function inCopy<T>(lake: string, work: (copy: string) => Promise<T>): Promise<T> {
  const copy = newFolder();
  try {
    cpSync(lake, copy, { recursive: true });
    // Or the first commit would wait for the copy to reach the disk.
    await output("sync", ["--file-system", copy]);
    return await work(copy);
  } finally {
    remove(copy);
  }
}

/** Makes each thing once, when it is first wanted. */
export function once<Key, T>(make: (key: Key) => Promise<T>): (key: Key) => Promise<T> {
  const made = new Map<Key, Promise<T>>();
  return (key) => made.get(key) ?? (made.set(key, make(key)).get(key) as Promise<T>);
}
