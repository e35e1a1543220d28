// Downloads and compiles the wasm modules, which ship gzipped. Compiled modules outlive the workers that run them.

import type { Failure } from "./messages.ts";

/** The site's build defines it. */
declare const BUILD_ID: string;

const CACHE = "lakeglass-modules";
/** One origin may have several sites. */
const KEPT_BUILDS = 2;
const STORAGE_PATIENCE_MS = 500;
const BUILD_POLL_MS = 3000;
const GZIP_FIRST_BYTE = 0x1f;

const sleep = (ms: number): Promise<undefined> => new Promise((resume) => setTimeout(resume, ms));

async function download(url: URL, init?: RequestInit): Promise<Response> {
  const response = await fetch(url, init);
  if (!response.ok) throw new Error(`HTTP ${response.status}`);
  return response;
}

/** Compiles while the bytes arrive, whatever content type the host gave them. */
async function compile({ body }: Response): Promise<WebAssembly.Module> {
  const headers = { "content-type": "application/wasm" };
  return WebAssembly.compileStreaming(new Response(body && (await inflated(body)), { headers }));
}

function failure(url: URL, cause: unknown): Failure {
  return {
    kind: "other",
    message: `Could not load ${url}: ${cause instanceof Error ? cause.message : cause}`,
    hint: "Check the connection, and that every file of the site was uploaded. Then reload the page.",
  };
}

export async function loadModule(url: URL): Promise<WebAssembly.Module> {
  try {
    return await compile(await download(url));
  } catch (cause) {
    throw failure(url, cause);
  }
}

/** Loads a module that is kept for later visits. The demo serves an empty file until it is built: `onAnswer` hears which. */
export async function loadLargeModule(url: URL, onAnswer: (isBuilt: boolean) => void): Promise<WebAssembly.Module> {
  // A bundler may give every build's module the same URL.
  const key = `${url.origin}${url.pathname}?${BUILD_ID}`;
  const kept = await Promise.race([findKept(key).catch(() => undefined), sleep(STORAGE_PATIENCE_MS)]);
  if (kept) onAnswer(true);
  const module = kept && (await compile(kept).catch(() => undefined));
  if (module) return module;
  try {
    let response = await download(url);
    while (response.headers.get("content-length") === "0") {
      onAnswer(false);
      await sleep(BUILD_POLL_MS);
      response = await download(url, { cache: "reload" });
    }
    onAnswer(true);
    const copy = new Response(response.clone().body);
    const module = await compile(response);
    keep(key, copy).catch(() => {});
    return module;
  } catch (cause) {
    throw failure(url, cause);
  }
}

async function findKept(key: string): Promise<Response | undefined> {
  return caches.match(key, { cacheName: CACHE });
}

/** Browsers' own caches pass over files this large, in private windows and on small disks. */
async function keep(key: string, response: Response): Promise<void> {
  const cache = await caches.open(CACHE);
  await cache.put(key, response);
  for (const old of (await cache.keys()).slice(0, -KEPT_BUILDS)) await cache.delete(old);
}

/** Some hosts label a `.gz` file as encoded, and the browser has then inflated it already. */
async function inflated(body: ReadableStream<Uint8Array<ArrayBuffer>>): Promise<ReadableStream> {
  const [probe, whole] = body.tee();
  const reader = probe.getReader();
  const { value } = await reader.read();
  reader.cancel().catch(() => {});
  return value?.[0] === GZIP_FIRST_BYTE ? whole.pipeThrough(new DecompressionStream("gzip")) : whole;
}
