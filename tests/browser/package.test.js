// The npm tarball, installed in a new project.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { build, createServer } from "vite";
import { host } from "./support/host.js";
import { FIXTURES, scratch, setting } from "./support/lakes.js";
import { newTab, settles } from "./support/tab.js";

const TSC = fileURLToPath(new URL("../../web/node_modules/.bin/tsc", import.meta.url));

const MAIN = `
import { LakeError, open, type Row } from "lakeglass";

const src = "trips/catalog.sqlite";
const lake = await open(src);
const rows: Row[] = (await lake.sql("SELECT sum(fare) AS total FROM trips")).rows;
const arrow: Uint8Array = (await lake.scan("trips", { format: "arrow" })).arrow;
// @ts-expect-error
const kind = await lake.scan("trips", { format: "csv" }).catch((error) => error instanceof LakeError && error.kind);
document.title = [rows[0]?.total, arrow.length > 0, kind].join();
const element = document.createElement("lake-glass");
element.src = src;
element.at = "2";
document.body.append(element);
`;

test("the npm package", async (t) => {
  const root = scratch(t);
  const run = (program, ...words) => execFileSync(program, words, { cwd: root, encoding: "utf8" });
  writeFileSync(join(root, "package.json"), JSON.stringify({ type: "module" }));
  writeFileSync(join(root, "main.ts"), MAIN);
  writeFileSync(join(root, "index.html"), '<!doctype html><script type="module" src="/main.ts"></script>');
  run("npm", "install", "--offline", "--no-audit", "--no-fund", setting("LAKEGLASS_TARBALL"));
  const config = { root, logLevel: "error", publicDir: FIXTURES };

  const works = async (t, url) => {
    const { page } = await newTab(t);
    await page.goto(url);
    await settles(() => page.title(), "31.75,true,invalid");
    const cells = page.frameLocator("iframe").getByRole("gridcell");
    await settles(async () => (await cells.allTextContents()).join(), "1,Oslo,21.50,2,Lima,9.75");
  };

  await t.test("has types", () => {
    assert.equal(run(TSC, "--noEmit", "--strict", "--module", "nodenext", "--target", "es2022", "main.ts"), "");
  });

  await t.test("can be imported on a server", () => {
    const program = 'import("lakeglass").then(({ open }) => open("a")).catch((error) => console.log(error.kind))';
    assert.equal(run("node", "-e", program), "unsupported\n");
  });

  await t.test("works in Vite's dev server", async (t) => {
    const server = await createServer({ ...config, server: { host: "127.0.0.1", port: 0 } });
    t.after(() => server.close());
    await works(t, (await server.listen()).resolvedUrls.local[0]);
  });

  await t.test("works in Vite's build, under a path", async (t) => {
    await build({ ...config, base: "./", build: { reportCompressedSize: false } });
    await works(t, `${(await host(t, { "/app/": join(root, "dist") })).url}/app/`);
  });
});
