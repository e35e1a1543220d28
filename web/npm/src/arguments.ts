// The caller's arguments in the protocol's terms. What is not understood is refused: passing over a misspelt
// option would give other rows than were asked for.

import type { At, Filter, Window } from "../lakeglass.d.ts";
import { invalid } from "./error.ts";

export function checkOptions(options: object, known: string[]): void {
  const unknown = Object.keys(options).find((name) => name !== "signal" && !known.includes(name));
  if (unknown) throw invalid(`There is no option '${unknown}' here`, `There are ${known.join(", ")} and signal.`);
}

export function bounds({ offset = 0, limit = Number.POSITIVE_INFINITY }: Window): { offset: number; end?: number } {
  const isCount = (count: number): boolean => Number.isSafeInteger(count) && count >= 0;
  if (!isCount(offset) || !(isCount(limit) || limit === Number.POSITIVE_INFINITY)) {
    throw invalid("offset and limit must be whole numbers, from 0");
  }
  return { offset, end: Number.isSafeInteger(offset + limit) ? offset + limit : undefined };
}

export function text(value: At | boolean | Uint8Array): string {
  if (value instanceof Date) return value.toISOString();
  if (value instanceof Uint8Array) return [...value].map((byte) => `\\x${byte.toString(16).padStart(2, "0")}`).join("");
  return String(value);
}

export function filter(given: Filter): { column: string; op: string; value: string } {
  const { column, op } = given;
  if (op === "null" || op === "notnull") return { column, op, value: "" };
  const value = "value" in given ? given.value : undefined;
  if (value === undefined || (typeof value === "object" && !(value instanceof Date || value instanceof Uint8Array))) {
    throw invalid(`The filter on ${column} needs a single value`, "To find NULL, use the op null.");
  }
  return { column, op, value: text(value) };
}
