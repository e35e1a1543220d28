// The <lake-glass> element in another site's page.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { newSite, privateHost } from "./support/embedding.js";
import { FIXTURES } from "./support/lakes.js";
import { settles } from "./support/tab.js";

const BODY = `
  <style>h1 { font-size: 40px } * { color: red !important }</style><h1>Host</h1><input autofocus>
  <lake-glass id="a" src="lakes/trips/catalog.sqlite" table="trips" at="2"></lake-glass>
  <lake-glass id="b" src="lakes/pruning/catalog.sqlite" table="paged" link="filter=id:eq:7"></lake-glass>`;

test("<lake-glass>", async (t) => {
  const { page, hasSqlModule } = await newSite(t, BODY, { classic: false });
  const frame = (id) => page.frameLocator(`#${id} iframe`);
  const cells = (id) => async () =>
    (await frame(id).getByRole("gridcell").allTextContents()).join().replace(/NULL/g, "");
  const set = (id, properties) =>
    page.$eval(`#${id}`, (element, given) => void Object.assign(element, given), properties);
  const hostState = () =>
    page.evaluate(() => [
      location.hash,
      history.length,
      document.title,
      document.styleSheets.length,
      document.compatMode,
    ]);
  const before = await hostState();

  await t.test("shows two lakes in one page, in its own styles", async () => {
    await settles(cells("a"), "1,Oslo,21.50,2,Lima,9.75");
    await settles(cells("b"), "7,v00007");
    const cell = frame("a").getByRole("gridcell").first();
    assert.notEqual(await cell.evaluate((cell) => getComputedStyle(cell).color), "rgb(255, 0, 0)");
  });

  await t.test("follows its attributes, and the user's clicks", async () => {
    await set("a", { at: 3, theme: "dark" });
    await settles(cells("a"), "1,Oslo,21.50,2,Lima,10.25");
    assert.equal(await frame("a").locator("html").getAttribute("data-theme"), "dark");
    await frame("a").getByRole("button", { name: "Older snapshot" }).click();
    await settles(cells("a"), "1,Oslo,21.50,2,Lima,9.75");
    await frame("a").getByRole("link", { name: "Diff", exact: true }).click();
    await settles(cells("a"), /^added,1,Oslo/);
    await settles(cells("b"), "7,v00007");
  });

  await t.test("leaves the host's address and history alone, and has downloaded no SQL module", async () => {
    assert.deepEqual(await hostState(), before);
    assert.equal(hasSqlModule(), false);
  });

  await t.test("runs SQL", async () => {
    await set("a", { sql: "SELECT sum(fare) + 1, 'a&b=c+d%20' FROM trips" });
    await settles(cells("a"), "32.75,a&b=c+d%20");
  });

  await t.test("sends headers to the origin that they were set for, and shows them nowhere", async (t) => {
    const lake = await privateHost(t, join(FIXTURES, "pruning"), "x-key");
    await set("b", { headers: { "x-key": "secret" }, src: `${lake.url}/catalog.sqlite`, link: "filter=id:eq:8" });
    await settles(cells("b"), "8,v00008");
    assert.doesNotMatch(await frame("b").locator("html").innerHTML(), /secret/);
    const other = await privateHost(t, FIXTURES, "x-key");
    await set("b", { src: `${other.url}/trips/catalog.sqlite` });
    await settles(() => frame("b").getByRole("alert").innerText(), /missing or private/);
    await page.evaluate(
      async ([first, second]) => {
        const element = Object.assign(document.createElement("lake-glass"), { id: "c", src: first });
        element.headers = { "x-key": "secret" };
        await new Promise((resume) => setTimeout(resume));
        document.body.append(Object.assign(element, { src: second }));
      },
      [`${lake.url}/catalog.sqlite`, `${other.url}/trips/catalog.sqlite`],
    );
    await settles(() => frame("c").getByRole("alert").innerText(), /missing or private/);
    assert.deepEqual([...other.seen], [undefined]);
  });

  await t.test("ends its workers when it is removed, and starts again when it is put back", async () => {
    await page.evaluate(() => {
      window.removed = [...document.querySelectorAll("lake-glass")];
      for (const element of removed) element.remove();
    });
    await settles(() => page.workers().length, 0);
    await page.evaluate(() => document.body.append(Object.assign(removed[0], { sql: null })));
    await settles(cells("a"), "1,Oslo,21.50,2,Lima,10.25");
    assert.deepEqual(await hostState(), before);
  });
});
