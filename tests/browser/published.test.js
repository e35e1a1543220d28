// The site that `lakeglass publish` makes, as it is.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { host } from "./support/host.js";
import { scratch, setting } from "./support/lakes.js";
import { newTab, settles } from "./support/tab.js";

test("a published site opens on its lake under any path, with no ranges, and follows it", async (t) => {
  const [tab, cwd] = [await newTab(t), scratch(t)];
  const lakeglass = (...words) => promisify(execFile)(setting("LAKEGLASS_BIN"), words, { cwd });
  writeFileSync(join(cwd, "n.csv"), `n\n${Array.from({ length: 30 }, (_, n) => n).join("\n")}`);
  await lakeglass("init", "lake.sqlite");
  await lakeglass("import", "lake.sqlite", "t", "n.csv");
  await lakeglass("publish", "lake.sqlite", "site");
  const site = await host(t, { "/a/b/": join(cwd, "site") }, { ranges: false, cors: false });
  await tab.page.goto(`${site.url}/a/b/`);
  await settles(tab.status, /^30 rows/);
  assert.match((await lakeglass("check", `${site.url}/a/b/`)).stdout, /ignores range requests/);

  await lakeglass("sql", "lake.sqlite", "DELETE FROM t WHERE n > 1");
  await lakeglass("publish", "lake.sqlite", "site", "--history", "latest");
  await tab.page.evaluate(() => dispatchEvent(new Event("focus")));
  await tab.click("Load the newer version");
  await settles(tab.rows, [["0"], ["1"]]);
  await tab.click("SQL", "link");
  await tab.run("SELECT sum(n) FROM t");
  await settles(tab.rows, [["1"]]);
});
