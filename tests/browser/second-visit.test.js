// What the browser keeps between visits, what it must not keep, and reading when it can keep nothing.

import assert from "node:assert/strict";
import { cpSync, globSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { newSite } from "./support/embedding.js";
import { host } from "./support/host.js";
import { python, scratch, setting } from "./support/lakes.js";
import { newTab, settles } from "./support/tab.js";

const FILE = "data/words.parquet";

/** Its one file is not compressed, so a word can be changed in place. */
const LAKE = `
import os
from tests.fixtures import duck
os.mkdir("data")
with duck.open_lake() as db:
    db.execute("COPY (SELECT 'first' AS word) TO '${FILE}' (COMPRESSION uncompressed)")
    db.execute("CREATE TABLE t (word VARCHAR); CALL ducklake_add_data_files('lake', 't', '${FILE}')")
`;

/** A host that lets its files be cached. `asked` has the method and range of each request for the data file. */
async function newLake(t, { cacheControl = "max-age=600", refuses = () => false } = {}) {
  const folder = python(scratch(t), LAKE);
  const original = readFileSync(join(folder, FILE), "latin1");
  const lake = { folder, asked: [], tag: "1" };
  lake.write = (from, to) => writeFileSync(join(folder, FILE), original.replaceAll(from, to), "latin1");
  lake.intercept = (request, response) => {
    response.setHeader("access-control-allow-headers", "authorization, range");
    if (request.method === "OPTIONS") return response.end();
    if (!request.url.includes(FILE)) return;
    lake.asked.push(`${request.method} ${request.headers.range ?? ""}`.trim());
    if (refuses(request)) return response.writeHead(403).end();
    response.setHeader("cache-control", cacheControl);
    response.setHeader("access-control-expose-headers", "etag");
    if (lake.tag) response.setHeader("etag", `"${lake.tag}"`);
  };
  lake.url = (await host(t, { "/": folder }, lake)).url;
  lake.whole = `GET bytes=0-${original.length - 1}`;
  return lake;
}

/** How many ranges the page's origin has stored. */
const shelved = (page) =>
  page.evaluate(async () => {
    const outcome = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
    const database = await outcome(indexedDB.open("lakeglass-ranges"));
    const count = await outcome(database.transaction("bytes").objectStore("bytes").count());
    database.close();
    return count;
  });

/** Loads the page anew. */
async function visit(tab, lake, expected, rest = "") {
  await tab.page.goto("about:blank");
  lake.asked.length = 0;
  await tab.visit(`lake=${lake.url}/catalog.sqlite&${rest}`);
  await settles(async () => (await tab.alert()) || (await tab.rows()).join(), expected);
}

async function firstVisit(t, options) {
  const [tab, lake] = [await newTab(t), await newLake(t, options)];
  await visit(tab, lake, "first");
  await settles(() => shelved(tab.page), 1);
  return { tab, lake };
}

test("a second visit asks whether a file is the same, and downloads none of it", async (t) => {
  const { tab, lake } = await firstVisit(t);
  await visit(tab, lake, "first");
  assert.deepEqual(lake.asked, ["HEAD"]);
});

test("a host that refuses HEAD is asked for one byte", async (t) => {
  const { tab, lake } = await firstVisit(t, { refuses: (request) => request.method === "HEAD" });
  await visit(tab, lake, "first");
  assert.deepEqual(lake.asked, ["HEAD", "GET bytes=0-0"]);
});

test("a file that was replaced by one of the same size is downloaded again", async (t) => {
  const { tab, lake } = await firstVisit(t);
  lake.write("first", "other");
  lake.tag = "2";
  await visit(tab, lake, "other");
  await settles(() => shelved(tab.page), 2);
  await visit(tab, lake, "other");
  assert.deepEqual(lake.asked, ["HEAD"]);
});

test("a file that has become private is not shown from storage", async (t) => {
  let isPrivate = false;
  const { tab, lake } = await firstVisit(t, { refuses: () => isPrivate });
  isPrivate = true;
  await visit(tab, lake, /missing or private/);
});

test("a damaged reply does not outlast a reload", async (t) => {
  const [tab, lake] = [await newTab(t), await newLake(t)];
  lake.write("PAR1", "OOPS");
  await visit(tab, lake, /damaged/);
  lake.write("", "");
  await visit(tab, lake, "first");
});

test("nothing is stored", async (t) => {
  const tab = await newTab(t);
  const isNotStored = async (lake, rest) => {
    for (let count = 0; count < 2; count++) await visit(tab, lake, "first", rest);
    assert.equal(lake.asked[0], lake.whole);
    assert.equal(await shelved(tab.page), 0);
  };

  for (const cacheControl of ["no-store", "private, max-age=600"]) {
    await t.test(`under ${cacheControl}`, async (t) => isNotStored(await newLake(t, { cacheControl })));
  }

  await t.test("without an ETag or a date", async (t) => isNotStored(Object.assign(await newLake(t), { tag: "" })));

  await t.test("from a signed URL", async (t) => {
    const lake = await newLake(t);
    await isNotStored(lake, `data=${encodeURIComponent(`${lake.url}/data/?signature=secret`)}`);
  });
});

test("nothing is stored that was read with credentials", async (t) => {
  const { page, cdn } = await newSite(t);
  const read = (url, options) =>
    page.evaluate(
      async ([url, options]) => (await (await lakeglass.open(url, options)).scan("t")).rows[0].word,
      [`${url}/catalog.sqlite`, options],
    );

  await t.test("as headers", async (t) => {
    const lake = await newLake(t);
    for (let count = 0; count < 2; count++) {
      assert.equal(await read(lake.url, { headers: { authorization: "secret" } }), "first");
    }
    assert.deepEqual(lake.asked, [lake.whole, lake.whole]);
    assert.equal(await shelved(page), 0);
  });

  await t.test("as a cookie", async (t) => {
    const lake = await newLake(t, { refuses: (request) => !request.headers.cookie });
    writeFileSync(join(lake.folder, "index.html"), `<script src="${cdn.url}/lakeglass.global.js"></script>`);
    await page.goto(lake.url);
    await page.context().addCookies([{ name: "session", value: "secret", url: lake.url, httpOnly: true }]);
    assert.equal(await read(lake.url), "first");
    await settles(() => lake.asked, [lake.whole, "HEAD", "GET bytes=0-0"]);
    assert.equal(await read(lake.url), "first");
    assert.equal(await shelved(page), 0);
  });
});

test("of the page's own origin, only the files that anyone may download are stored", async (t) => {
  const { page, cdn } = await newSite(t);
  const lake = await newLake(t);
  cpSync(join(lake.folder, "data"), join(lake.folder, "members"), { recursive: true });
  const { url } = await host(
    t,
    { "/": lake.folder },
    {
      intercept(request, response) {
        if (request.url.includes("members") && !request.headers.cookie) return response.writeHead(403).end();
        response.setHeader("cache-control", "max-age=600").setHeader("etag", '"1"');
      },
    },
  );
  writeFileSync(join(lake.folder, "index.html"), `<script src="${cdn.url}/lakeglass.global.js"></script>`);
  await page.goto(url);
  await page.context().addCookies([{ name: "session", value: "secret", url, httpOnly: true }]);
  for (const data of ["members/", "data/"]) {
    const read = async (data) => (await (await lakeglass.open("catalog.sqlite", { data })).scan("t")).rows[0].word;
    assert.equal(await page.evaluate(read, data), "first");
  }
  await settles(() => shelved(page), 1);
});

test("what was used longest ago is dropped to keep within the budget", async (t) => {
  const { tab, lake } = await firstVisit(t);
  // A range counts by its key, so these need no bytes.
  await tab.page.evaluate(async () => {
    const opening = indexedDB.open("lakeglass-ranges");
    await new Promise((resolve) => (opening.onsuccess = resolve));
    const transaction = opening.result.transaction(["bytes", "uses"], "readwrite");
    for (const time of [1, 2, 3]) {
      for (const name of ["bytes", "uses"]) transaction.objectStore(name).put(time, [`${time}`, "", 0, 300 << 20]);
    }
    await new Promise((resolve) => (transaction.oncomplete = resolve));
  });
  assert.equal(await shelved(tab.page), 4);
  await visit(tab, lake, "first");
  assert.deepEqual(lake.asked, ["HEAD"]);
  await settles(() => shelved(tab.page), 1);
});

test("a lake is read when storage", async (t) => {
  const faults = {
    "is forbidden": "indexedDB.open = () => { throw new DOMException('No', 'SecurityError'); };",
    "never answers": "indexedDB.open = () => ({});",
    "is full": "IDBObjectStore.prototype.put = function () { this.transaction.abort(); };",
  };
  const site = setting("LAKEGLASS_SITE");
  const worker = readFileSync(globSync(join(site, "assets/*/reader.js"))[0], "utf8");
  for (const [name, fault] of Object.entries(faults)) {
    await t.test(name, async (t) => {
      const [tab, lake] = [await newTab(t), await newLake(t)];
      const replies = { "reader.js": fault + worker, "sql.wasm.gz": "" };
      tab.site = await host(t, { "/some/path/": site }, { replies });
      for (let count = 0; count < 2; count++) await visit(tab, lake, "first");
      assert.equal(lake.asked[0], lake.whole);
    });
  }
});

test("the SQL module is downloaded once, unless the kept one is damaged", async (t) => {
  const [tab, lake] = [await newTab(t, { sql: true }), await newLake(t)];
  const downloads = () => tab.site.requests.filter((path) => path.endsWith("sql.wasm.gz")).length;
  const kept = () => tab.page.evaluate(async () => (await (await caches.open("lakeglass-modules")).keys()).length);
  const query = () => visit(tab, lake, "FIRST", "sql=SELECT upper(word) FROM t");
  await query();
  await settles(kept, 1);
  await query();
  assert.equal(downloads(), 1);

  await tab.page.evaluate(async () => {
    const cache = await caches.open("lakeglass-modules");
    await cache.put((await cache.keys())[0], new Response("damaged"));
  });
  await query();
  assert.equal(downloads(), 2);
});
