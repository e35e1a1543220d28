// The command line, which `cargo xtask bench` fills in and documents.

import { execFileSync } from "node:child_process";
import { parseArgs } from "node:util";

const text = { type: "string" } as const;
const { values } = parseArgs({
  options: {
    rig: text,
    lakes: text,
    site: text,
    bin: text,
    python: text,
    peer: text,
    extensions: text,
    only: text,
    runs: text,
    scale: text,
  },
});

function required(name: keyof typeof values): string {
  const value = values[name];
  if (value === undefined) throw new Error(`--${name} is missing. Start this with \`cargo xtask bench\`.`);
  return value;
}

export const options = {
  rig: required("rig"),
  lakes: required("lakes"),
  site: required("site"),
  bin: required("bin"),
  python: required("python"),
  /** Where DuckDB-Wasm is installed. */
  peer: required("peer"),
  extensions: values.extensions,
  only: new RegExp(required("only")),
  runs: Number(required("runs")),
  /** Of the data that is written: 1 is full size. */
  scale: Number(required("scale")),
  chromium: execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim(),
};
