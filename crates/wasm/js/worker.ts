// The worker's entry point, bundled once around each wasm module.

import init, { Session } from "lakeglass:worker-module";
import { beginDownload, headStarts } from "./head-start.ts";
import { sendHeaders } from "./headers.ts";
import type { Failure, FromWorker, ToWorker } from "./messages.ts";
import { Shelf } from "./shelf.ts";

const send = (message: FromWorker): void => postMessage(message);
const shelf = new Shelf();

// A panic or a failed allocation traps, and leaves the module's memory in no state to go on with.
let lastPanic: string | undefined;
const crash = (cause: unknown): void => send({ crashed: lastPanic ?? String(cause) });
addEventListener("unhandledrejection", (event) => crash(event.reason));
addEventListener("error", (event) => {
  event.preventDefault();
  crash(event.message);
});

let start: (module: WebAssembly.Module) => void;
const session = new Promise<WebAssembly.Module>((resolve) => {
  start = resolve;
}).then(async (module) => {
  await init({ module_or_path: module });
  return new Session(headStarts, shelf, (message: string) => {
    lastPanic = message;
  });
});

/** For each call, what lets it go on, should it wait for its progress to be taken. */
const resumers = new Map<number, () => void>();

function report(id: number, progress: unknown): Promise<void> {
  send({ id, progress });
  return new Promise((resume) => resumers.set(id, resume));
}

addEventListener("message", async ({ data: message }: MessageEvent<ToWorker>) => {
  if ("module" in message) return start(message.module);
  if ("cancel" in message) return (await session).cancel(message.cancel);
  if ("resume" in message) return resumers.get(message.resume)?.();
  const { id, request, source } = message;
  if (source?.headers?.size) {
    sendHeaders(source.headers);
    shelf.close();
  }
  if (source && !source.folder && !source.catalog) beginDownload(String(request.lake), source.base);
  try {
    const reply = await (await session).call(id, request, source, (progress: unknown) => report(id, progress));
    send({ id, reply });
  } catch (thrown) {
    // The damage may have come with one reply, and must not outlast a reload.
    if (thrown instanceof Error || (thrown as Failure).kind === "damaged") shelf.discard();
    if (thrown instanceof Error) crash(thrown);
    else send({ id, failure: thrown as Failure });
  } finally {
    resumers.delete(id);
  }
});
