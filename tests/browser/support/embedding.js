// Another site's page that loads lakeglass with a script tag, from a third origin, as from a CDN.

import { host } from "./host.js";
import { FIXTURES, setting } from "./lakes.js";
import { newTab } from "./tab.js";

/** The site has the fixture lakes under `lakes/`. A `classic` script leaves the API in `window.lakeglass`. */
export async function newSite(t, body = "", { classic = true } = {}) {
  const { page } = await newTab(t);
  const cdn = await host(t, { "/": setting("LAKEGLASS_SITE") });
  const script = classic ? `src="${cdn.url}/lakeglass.global.js"` : `type="module" src="${cdn.url}/lakeglass.js"`;
  const intercept = (request, response) => {
    if (request.url !== "/app/") return;
    response.setHeader("content-type", "text/html");
    response.end(`<!doctype html><title>Host</title><script ${script}></script>${body}`);
  };
  const site = await host(t, { "/app/lakes/": FIXTURES }, { cors: false, intercept });
  await page.goto(`${site.url}/app/#own`);
  return { page, site, cdn, hasSqlModule: () => cdn.requests.some((path) => /\/sql\.(js|wasm)/.test(path)) };
}

/** A host that wants the header `name` to be `secret`. `seen` has each value that reached it. */
export async function privateHost(t, folder, name, { redirect, isOpen = false } = {}) {
  const seen = new Set();
  const intercept = (request, response) => {
    response.setHeader("access-control-allow-headers", "authorization, x-key, range");
    if (request.method === "OPTIONS") return response.end();
    seen.add(request.headers[name]);
    if (!isOpen && request.headers[name] !== "secret") return response.writeHead(401).end();
    if (redirect) response.writeHead(302, { location: redirect + request.url }).end();
  };
  return { ...(await host(t, { "/": folder }, { intercept })), seen };
}
