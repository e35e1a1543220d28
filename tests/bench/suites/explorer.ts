// Moving about in `events` once it is open: stepping, diffing, scrolling and scrubbing.

import assert from "node:assert/strict";
import type { Page } from "playwright-core";
import { inOpenPage } from "../browser.ts";
import { catalogPath, queryCli } from "../cli.ts";
import { BROADBAND } from "../host.ts";
import { attempt, median } from "../measure.ts";
import { cell, printTable, target } from "../report.ts";

const MOVES = 120;
const FRAME_MS = 16;

const inEvents = (state: Record<string, string>, work: (page: Page) => Promise<number>): Promise<number> =>
  inOpenPage(BROADBAND, "events", { table: "main.events", ...state }, work);

async function numberFrom(sql: string): Promise<number> {
  return Number((await queryCli(catalogPath("events"), sql)).rows[0]?.[0]);
}

function step(): Promise<number> {
  return inEvents({}, async (page) => {
    await page.evaluate(() => window.probe.timeStep("ArrowLeft"));
    return page.evaluate(() => window.probe.timeStep("ArrowRight"));
  });
}

async function diff(): Promise<number> {
  const at = await numberFrom(`SELECT max(snapshot_id) FROM ducklake_snapshots('lake')
    WHERE changes::VARCHAR LIKE '%tables_inserted_into%' AND changes::VARCHAR LIKE '%tables_deleted_from%'`);
  const updated = await numberFrom(`SELECT count(*) FROM ducklake_table_changes('lake', 'main', 'events', ${at}, ${at})
    WHERE change_type = 'update_postimage'`);
  return inEvents({ at: String(at) }, async (page) => {
    const ms = await page.evaluate(() => window.probe.timeDiff());
    assert.equal(await page.locator(".counts .changed").textContent(), `${updated.toLocaleString("en-US")} changed`);
    return ms;
  });
}

/** The longest block while the mouse makes a move each frame, and until the page has caught up. */
async function longestBlock(page: Page, move: (share: number) => Promise<void>): Promise<number> {
  await page.evaluate(() => window.probe.longestBlock());
  for (let count = 1; count <= MOVES; count++) {
    await move(count / MOVES);
    await page.waitForTimeout(FRAME_MS);
  }
  await page.locator(".results .progress").waitFor({ state: "hidden" });
  return page.evaluate(() => window.probe.longestBlock());
}

function scroll(): Promise<number> {
  return inEvents({}, async (page) => {
    await page.getByRole("grid").hover();
    const ms = await longestBlock(page, () => page.mouse.wheel(0, 600));
    assert.notEqual(await page.getByRole("rowheader").first().textContent(), "1");
    return ms;
  });
}

function scrub(): Promise<number> {
  return inEvents({}, async (page) => {
    const { x, y, width } = (await page.locator(".picture canvas").boundingBox()) ?? assert.fail("no picture");
    await page.mouse.move(x + width - 1, y + 20);
    await page.mouse.down();
    const ms = await longestBlock(page, (share) => page.mouse.move(x + width * (1 - share * 0.9), y + 20));
    await page.locator(".stepper.past").waitFor();
    return ms;
  });
}

const MEASURES = [
  { name: "step", words: "Step to a neighbouring snapshot, its files cached", run: step, mostMs: 100 },
  { name: "diff", words: "The diff of a one-file update", run: diff, mostMs: 1000 },
  { name: "scroll", words: "Longest block of the main thread, scrolling", run: scroll, mostMs: 50 },
  { name: "scrub", words: "Longest block of the main thread, scrubbing", run: scrub, mostMs: 50 },
];

export async function explorer(): Promise<void> {
  const rows = [];
  for (const { name, words, run, mostMs } of MEASURES) {
    const outcome = await attempt(`explorer/${name}`, () => median(async () => ({ ms: await run() })));
    rows.push([
      words,
      cell(outcome, ({ ms }) => `${ms.toFixed(0)} ms`),
      cell(outcome, ({ load }) => load.toFixed(1)),
      cell(outcome, ({ ms }) => target(`at most ${mostMs} ms`, ms <= mostMs)),
    ]);
  }
  const title = `In \`events\`, at ${BROADBAND.mbit} Mbit/s and ${BROADBAND.rtt} ms, once the page has loaded`;
  printTable(title, ["Action", "Time", "Load", "Target"], rows);
}
