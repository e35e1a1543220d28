// The benchmark: prints Markdown tables, and fails on a wrong answer or an error. A missed target is only marked.

import { availableParallelism, cpus } from "node:os";
import { browser } from "./browser.ts";
import { host } from "./host.ts";
import { attempted, failures } from "./measure.ts";
import { options } from "./options.ts";
import { bulkWrites, importMemory, layout } from "./suites/bulk.ts";
import { commits } from "./suites/commits.ts";
import { duckdbCatalog } from "./suites/duckdb-catalog.ts";
import { explorer } from "./suites/explorer.ts";
import { firstRows } from "./suites/first-rows.ts";
import { growth, streaming } from "./suites/growth.ts";
import { hosts } from "./suites/hosts.ts";
import { largeCatalog } from "./suites/large-catalog.ts";
import { recordedScenarios } from "./suites/scenarios.ts";
import { secondVisit } from "./suites/second-visit.ts";
import { tpch } from "./suites/tpch.ts";
import { visits } from "./suites/visits.ts";

try {
  const machine = `${availableParallelism()} cores of ${cpus()[0]?.model}`;
  console.log(`Chromium ${browser.version()} on ${machine}. Times are the median of ${options.runs}.`);
  await firstRows();
  await explorer();
  await recordedScenarios();
  await secondVisit();
  await duckdbCatalog();
  await largeCatalog();
  await tpch();
  await visits();
  await hosts();
  await commits();
  await bulkWrites();
  await layout();
  await growth();
  await importMemory();
  await streaming();
} finally {
  await browser.close();
  host.close();
}

if (attempted.length === 0) failures.push(`No measurement's name matches ${options.only}.`);
for (const failure of failures) console.log(`\n**FAILED** ${failure}`);
process.exitCode = failures.length > 0 ? 1 : 0;
