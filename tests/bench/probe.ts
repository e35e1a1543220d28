// Runs inside the page, before its own scripts: watches for the first rows and reads the grid.

import { Client, type Failure } from "../../crates/wasm/js/client.ts";
import type { Row } from "./answers.ts";
import { callApi } from "./probe-api.ts";
import * as timing from "./probe-timing.ts";

export interface FirstRows {
  /** When a cell got its text, in milliseconds since the epoch. */
  arrivedAt: number;
  /** From navigation until that was painted. */
  ms: number;
}

/** An error message, if the page shows one. */
function alertText(): string | undefined {
  const texts = [...document.querySelectorAll("[role=alert]")].map((alert) => alert.textContent.trim());
  return texts.find((text) => text);
}

const firstRows = new Promise<FirstRows>((resolve, reject) => {
  const observer = new MutationObserver(() => {
    const alert = alertText();
    if (alert) return reject(new Error(alert));
    if (![...document.querySelectorAll("[role=gridcell]")].some((cell) => cell.textContent)) return;
    observer.disconnect();
    const arrivedAt = performance.timeOrigin + performance.now();
    // A task queued from a frame's callback runs once that frame is painted.
    requestAnimationFrame(() => setTimeout(() => resolve({ arrivedAt, ms: performance.now() })));
  });
  observer.observe(document, { childList: true, characterData: true, subtree: true });
});

const nextFrame = (): Promise<number> => new Promise(requestAnimationFrame);

/** Scrolls the grid to its end, since it holds only the rows in view. Stops early once it has `limit` rows. */
async function readGrid(limit: number): Promise<Row[]> {
  const rows = new Map<number, Row>();
  for (; ; await nextFrame()) {
    const alert = alertText();
    if (alert) throw new Error(alert);
    const grid = document.querySelector("[role=grid]");
    if (!grid || grid.ariaBusy === "true") continue;
    const drawn = [...grid.querySelectorAll("[role=row]:has([role=gridcell])")];
    for (const row of drawn) {
      const cells = [...row.querySelectorAll("[role=gridcell]")];
      rows.set(Number(row.ariaRowIndex), cells.map(cellValue));
    }
    // The header counts as a row; -1 means that the end is not known yet.
    if (rows.size >= limit || rows.size + 1 === Number(grid.ariaRowCount)) {
      return [...rows].sort(([a], [b]) => a - b).map(([, row]) => row);
    }
    grid.scrollTop = (rows.size - 1) * (drawn[0]?.getBoundingClientRect().height ?? 0);
  }
}

function cellValue(cell: Element): string | null {
  return cell.classList.contains("null") ? null : cell.textContent;
}

let client: Client;

/** Playwright reports a thrown `Error` well, and a plain object not at all. */
const explain = (failure: Failure): never => {
  throw new Error(failure.message);
};

/** Starts the page's workers without the page, for results that are too long to scroll through. */
async function openWorkers(assets: string, catalog: string): Promise<number> {
  client = new Client((name) => new URL(name, assets));
  const lake = (await client.open(catalog, undefined).catch(explain)) as { latest: { version: number } };
  return lake.latest.version;
}

async function queryWorkers(text: string, at: number): Promise<{ ms: number; rows: Row[] }> {
  const start = performance.now();
  const page = (await client.call({ op: "sql", text, at, limit: 1_000_000 }).catch(explain)) as { rows: Row[] };
  return { ms: performance.now() - start, rows: page.rows };
}

const probe = { firstRows, readGrid, openWorkers, queryWorkers, callApi, ...timing };
window.probe = probe;

declare global {
  interface Window {
    probe: typeof probe;
  }
}
