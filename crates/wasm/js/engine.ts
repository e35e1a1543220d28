import type { Failure, FromWorker, Request, Source, ToWorker } from "./messages.ts";

export interface CallOptions {
  signal?: AbortSignal;
  /** A call that sends its rows as progress waits for the promise that this returns. */
  onProgress?: (progress: unknown) => unknown;
}

interface Pending extends CallOptions {
  resolve: (reply: unknown) => void;
  reject: (failure: Failure) => void;
}

export const CANCELLED: Failure = { kind: "cancelled", message: "Cancelled." };

/** One worker, from its start until it is stopped or dies. */
export class Engine {
  /** Why the worker is gone. */
  ended?: Failure;
  #worker: Worker;
  #pending = new Map<number, Pending>();
  #nextId = 0;
  #graceMs?: number;
  #started = false;

  /** With `graceMs`, a worker that takes longer to confirm a cancellation is stopped. */
  constructor(script: URL, module: Promise<WebAssembly.Module>, graceMs?: number) {
    this.#graceMs = graceMs;
    this.#worker = startWorker(script);
    this.#worker.onmessage = (event: MessageEvent<FromWorker>) => this.#receive(event.data);
    this.#worker.onerror = (event) => this.#crash(event.message || `${script} did not load`);
    module.then(
      (module) => this.#send({ module }),
      (failure: Failure) => this.stop(failure),
    );
  }

  call(request: Request, options: CallOptions = {}, source?: Source): Promise<unknown> {
    const { signal } = options;
    if (this.ended || signal?.aborted) return Promise.reject(this.ended ?? CANCELLED);
    const id = this.#nextId++;
    const cancel = (): void => this.#cancel(id);
    signal?.addEventListener("abort", cancel);
    return new Promise((resolve, reject) => {
      this.#pending.set(id, { ...options, resolve, reject });
      this.#send({ id, request, source });
    }).finally(() => signal?.removeEventListener("abort", cancel));
  }

  stop(reason: Failure): void {
    this.ended ??= reason;
    this.#worker.terminate();
    for (const call of this.#pending.values()) call.reject(reason);
    this.#pending.clear();
  }

  #send(message: ToWorker): void {
    this.#worker.postMessage(message);
  }

  #cancel(id: number): void {
    this.#pending.get(id)?.reject(CANCELLED);
    this.#send({ cancel: id });
    if (this.#graceMs === undefined || !this.#started) return;
    // The call stays pending until the worker confirms. One that is deep in a join hears nothing.
    setTimeout(() => this.#pending.has(id) && this.stop(CANCELLED), this.#graceMs);
  }

  #receive(message: FromWorker): void {
    this.#started = true;
    if ("crashed" in message) {
      this.#crash(message.crashed);
      return;
    }
    const call = this.#pending.get(message.id);
    if ("progress" in message) {
      const taken = call?.signal?.aborted ? undefined : call?.onProgress?.(message.progress);
      if (taken instanceof Promise) taken.then(() => this.#send({ resume: message.id }));
      return;
    }
    this.#pending.delete(message.id);
    if ("reply" in message) call?.resolve(message.reply);
    else call?.reject(message.failure);
  }

  #crash(cause: string): void {
    this.stop({
      kind: "crashed",
      message: `The worker stopped: ${cause}`,
      hint: "It restarts with the next step. If it ran out of memory, ask for fewer rows or columns.",
    });
  }
}

/** A worker's own script must be of the page's origin. It may import one from another, such as a CDN. */
function startWorker(script: URL): Worker {
  if (script.origin === origin) return new Worker(script);
  const starter = URL.createObjectURL(new Blob([`importScripts(${JSON.stringify(script)})`], { type: "text/javascript" }));
  const worker = new Worker(starter);
  URL.revokeObjectURL(starter);
  return worker;
}
