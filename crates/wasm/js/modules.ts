// Downloads and compiles the two wasm modules. Compiled modules outlive the workers that run them.

import type { Failure } from "./messages.ts";

const BUILD_POLL_MS = 3000;
const GZIP_FIRST_BYTE = 0x1f;

async function download(url: URL, init?: RequestInit): Promise<Response> {
  const response = await fetch(url, init);
  if (!response.ok) throw new Error(`HTTP ${response.status}`);
  return response;
}

/** Compiles while the bytes arrive, whatever content type the host gave them. */
function compile(body: ReadableStream | null): Promise<WebAssembly.Module> {
  return WebAssembly.compileStreaming(new Response(body, { headers: { "content-type": "application/wasm" } }));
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
    return await compile((await download(url)).body);
  } catch (cause) {
    throw failure(url, cause);
  }
}

/** Loads a module that ships gzipped. The demo serves an empty file for it until it is built. */
export async function loadPackedModule(url: URL, onBuilding: () => void): Promise<WebAssembly.Module> {
  try {
    let response = await download(url);
    while (response.headers.get("content-length") === "0") {
      onBuilding();
      await new Promise((resume) => setTimeout(resume, BUILD_POLL_MS));
      response = await download(url, { cache: "reload" });
    }
    return await compile(response.body && (await inflated(response.body)));
  } catch (cause) {
    throw failure(url, cause);
  }
}

/** Some hosts label a `.gz` file as encoded, and the browser has then inflated it already. */
async function inflated(body: ReadableStream<Uint8Array<ArrayBuffer>>): Promise<ReadableStream> {
  const [probe, whole] = body.tee();
  const reader = probe.getReader();
  const { value } = await reader.read();
  reader.cancel().catch(() => {});
  return value?.[0] === GZIP_FIRST_BYTE ? whole.pipeThrough(new DecompressionStream("gzip")) : whole;
}
