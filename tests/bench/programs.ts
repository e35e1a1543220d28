// Other processes. They run asynchronously, because the host they may talk to lives in this one.

import { type ExecFileOptions, execFile } from "node:child_process";
import { basename } from "node:path";

const LIMITS = { maxBuffer: 256 << 20, timeout: 600_000 };

/** What a program prints. If it fails, the error holds what it said. */
export function output(program: string, args: string[], settings: ExecFileOptions = {}): Promise<string> {
  return new Promise((resolve, reject) => {
    execFile(program, args, { ...LIMITS, ...settings, encoding: "utf8" }, (error, stdout, stderr) => {
      if (error) reject(new Error(`${basename(program)} failed (${error.signal ?? error.code}): ${stderr || stdout}`));
      else resolve(stdout);
    });
  });
}
