// The committed lakes, and lakes that a test makes or damages for itself.

import { execFileSync } from "node:child_process";
import { cpSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const ROOT = fileURLToPath(new URL("../../..", import.meta.url));
export const FIXTURES = join(ROOT, "tests/fixtures/lakes");

export function setting(name) {
  if (!process.env[name]) throw new Error(`Set ${name}, or run the tests with \`cargo xtask test\`.`);
  return process.env[name];
}

/** A folder that lasts until `t` ends, holding a copy of a fixture lake if one is named. */
export function scratch(t, fixture) {
  const folder = mkdtempSync(join(tmpdir(), "lakeglass-"));
  t.after(() => rmSync(folder, { recursive: true }));
  if (fixture) cpSync(join(FIXTURES, fixture), folder, { recursive: true });
  return folder;
}

/** Has DuckDB play `sql` on a new lake, and returns its folder. */
export function makeLake(t, sql) {
  const program = "from tests.fixtures import duck\nwith duck.open_lake() as db: duck.run_script(db, input)";
  return python(scratch(t), program, sql);
}

/** The folder of the trips, with DuckLake's default catalog. `logged` is left in the `.wal` file. */
export function duckdbTrips(t, logged = "") {
  const program = `
import os
from tests.fixtures import duck
attach = "ATTACH 'ducklake:metadata.ducklake' AS lake (DATA_PATH 'lake_data/'); USE lake;"
with duck.connect() as db: duck.run_script(db, attach + input)
if logged := ${JSON.stringify(logged)}:
    duck.run_script(db := duck.connect(), attach + logged)
    os._exit(0)`;
  return python(scratch(t), program, readFileSync(join(FIXTURES, "../scenarios/trips.sql"), "utf8"));
}

/** Runs `sql` on the folder's `catalog.sqlite` behind DuckDB's back, and returns the folder. */
export function editCatalog(folder, sql) {
  return python(folder, "import sqlite3\nsqlite3.connect('catalog.sqlite').executescript(input)", sql);
}

/** Runs a Python program in `cwd`, with `input` as a variable, and returns `cwd`. */
export function python(cwd, program, input = "") {
  const words = ["-B", "-c", `import sys\ninput = sys.stdin.read()\n${program}`];
  execFileSync(setting("LAKEGLASS_PYTHON"), words, { cwd, input, env: { ...process.env, PYTHONPATH: ROOT } });
  return cwd;
}
