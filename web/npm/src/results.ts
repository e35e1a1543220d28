// Puts the worker's batches into the shapes that callers get.

import type { Column, Format, Result, Row, Value } from "../lakeglass.d.ts";

export interface WorkerColumn {
  name: string;
  typeName: string;
  comment?: string;
}

/** The messages that answer a `Reading` of `crates/protocol`. */
export type Head = { columns: WorkerColumn[]; arrow?: Uint8Array };
export type Batch = { length: number; data: Uint8Array | Value[][] };

const END_OF_STREAM = [255, 255, 255, 255, 0, 0, 0, 0];

export function column({ name, typeName, comment }: WorkerColumn): Column {
  return { name, type: typeName, comment: comment ?? null };
}

export function result<F extends Format>(head: Head, batches: Batch[]): Result<F> {
  const columns = head.columns.map(column);
  const given: unknown = head.arrow
    ? { columns, arrow: stream(head.arrow, batches) }
    : { columns, rows: batches.flatMap((batch) => rows(columns, batch)) };
  return given as Result<F>;
}

function stream(schema: Uint8Array, batches: Batch[]): Uint8Array<ArrayBuffer> {
  const parts = [schema, ...batches.map((batch) => batch.data as Uint8Array), END_OF_STREAM];
  const arrow = new Uint8Array(parts.reduce((length, part) => length + part.length, 0));
  let written = 0;
  for (const part of parts) {
    arrow.set(part, written);
    written += part.length;
  }
  return arrow;
}

function rows(columns: Column[], { length, data }: Batch): Row[] {
  // A copy of this has each member already, so that assigning to `__proto__` sets a member too.
  const blank: Row = Object.fromEntries(columns.map(({ name }) => [name, null]));
  const rows = Array.from({ length }, () => ({ ...blank }));
  columns.forEach(({ name }, at) => {
    const values = data[at] as Value[];
    rows.forEach((row, index) => {
      row[name] = values[index] as Value;
    });
  });
  return rows;
}
