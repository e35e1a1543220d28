import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { FIXTURES, scratch, setting } from "./support/lakes.js";
import { eventually, newTab, settles } from "./support/tab.js";

const PRUNING = join(FIXTURES, "pruning");

test("the start screen opens the sample or a URL, and Back returns to it", async (t) => {
  const tab = await newTab(t);
  await tab.visit();
  await tab.shows("nycflights13");
  await tab.click(/Open the sample lake/);
  await settles(tab.status, /^336,775 rows/);
  assert.deepEqual((await tab.firstRow()).slice(0, 5), ["2013-01-01", "UA", "1545", "EWR", "IAH"]);
  await settles(() => tab.sidebar.innerText(), /planes\s+3,322\s/);

  await tab.page.goBack();
  await tab.enter("Catalog URL", `${tab.fixtures.url}/trips/catalog.sqlite`);
  await settles(tab.status, /^2 rows/);
  assert.ok((await tab.sidebar.innerText()).includes(`${tab.fixtures.url}/trips/catalog.sqlite`));
});

test("a picked folder opens, and is asked for again after a reload", async (t) => {
  const tab = await newTab(t);
  const pick = async () => {
    const [chooser] = await Promise.all([tab.page.waitForEvent("filechooser"), tab.click(/Choose a local folder/)]);
    await chooser.setFiles(PRUNING);
  };
  await tab.visit();
  await pick();
  await tab.pickTable("t");
  await tab.pickSnapshot(3);
  await settles(tab.status, /^10,000 rows/);

  await tab.page.reload();
  await tab.shows("local folder “pruning”");
  await pick();
  await settles(tab.status, /^10,000 rows/);
  assert.equal((await tab.firstRow())[2], "row-00000");
});

test("a dropped folder opens", async (t) => {
  const tab = await newTab(t);
  await tab.visit();
  await tab.shows("Or drop it here");
  const input = await tab.page.context().newCDPSession(tab.page);
  const data = { items: [], files: [PRUNING], dragOperationsMask: 1 };
  for (const type of ["dragEnter", "dragOver", "drop"])
    await input.send("Input.dispatchDragEvent", { type, x: 200, y: 200, data });
  await tab.pickTable("t");
  await settles(async () => (await tab.firstRow())?.[2], "row-00000");
});

test("the catalog does not wait for the page's module, and SQL waits for the first rows", async (t) => {
  const tab = await newTab(t);
  const module = tab.site.hold(/page\.wasm\.gz$/);
  const files = tab.fixtures.hold(/parquet$/);
  const catalog = tab.fixtures.hold(/catalog\.sqlite$/);
  const visited = tab.openFixture("pruning", "table=main.t");
  await catalog.reached;
  catalog.release();
  module.release();
  await Promise.all([visited, files.reached]);

  await settles(async () => (await tab.versions()).length > 0, true);
  const deferred = () => tab.site.requests.filter((path) => /sql\.|editor\./.test(path));
  assert.deepEqual(deferred(), []);
  files.release();
  await settles(tab.status, /^19,799 rows/);
  await eventually(() => assert.ok(deferred().length >= 2));
  const once = [...tab.site.requests, ...tab.fixtures.requests].filter((path) =>
    /(page|reader)\.wasm|sqlite$/.test(path),
  );
  assert.equal(once.length, 3, `each module and the catalog is downloaded once: ${once}`);
});

test("while the SQL module compiles, the page says so and the rest works", async (t) => {
  const tab = await newTab(t);
  await tab.openFixture("trips", "sql=SELECT 1");
  await tab.page.getByRole("heading", { name: "The SQL module is still compiling" }).waitFor();
  await tab.pickTable("trips");
  await settles(tab.status, /^2 rows/);
  await tab.shows("still compiling. The rest of the page works");
});

test("`lakeglass serve` opens on its lake", async (t) => {
  const tab = await newTab(t);
  const server = spawn(setting("LAKEGLASS_BIN"), ["serve", join(PRUNING, "catalog.sqlite"), "--port", "0"]);
  t.after(() => server.kill());
  let output = "";
  for (const stream of [server.stdout, server.stderr]) stream.on("data", (text) => (output += text));
  await settles(() => output, /http:\S+\s/);
  await tab.page.route("**/sql.wasm.gz", (route) => route.abort());
  await tab.page.goto(output.match(/http:\S+/)[0]);
  await tab.pickTable("t");
  await settles(async () => (await tab.firstRow())?.[2], "row-00000");
});

test("a catalog whose header says WAL opens, though the page's SQLite has no WAL", async (t) => {
  const [tab, folder] = [await newTab(t), scratch(t, "pruning")];
  const catalog = join(folder, "catalog.sqlite");
  writeFileSync(catalog, readFileSync(catalog).fill(2, 18, 20));
  await tab.openFolder(folder, "table=main.t");
  await settles(tab.status, /^19,799 rows/);
});
