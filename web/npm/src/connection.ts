// Calls to the workers of one lake, with the errors that callers of the package get.

import type { CallOptions, Client, Failure, Request } from "../../../crates/wasm/js/client.ts";
import { LakeError } from "./error.ts";
import type { Batch, Head } from "./results.ts";

const CLOSED: Failure = { kind: "closed", message: "The lake has been closed.", hint: "Open it again." };
export const INTERRUPTED: Failure = {
  kind: "crashed",
  message: "The SQL worker had to be ended, to abort another query.",
  hint: "Run this query again.",
};

export class Connection {
  #client: Client;
  #closing = new AbortController();

  constructor(client: Client) {
    this.#client = client;
  }

  close(): void {
    this.#closing.abort(new LakeError(CLOSED));
    this.#client.close();
  }

  /** Runs work that rejects with a `Failure`. It is not waited for once `signal` aborts. */
  async guard<T>(work: (signal: AbortSignal) => Promise<unknown>, given?: AbortSignal): Promise<T> {
    const signal = AbortSignal.any([this.#closing.signal, ...(given ? [given] : [])]);
    signal.throwIfAborted();
    let stop = (): void => {};
    try {
      return (await new Promise<unknown>((resolve, reject) => {
        stop = reject;
        signal.addEventListener("abort", stop);
        work(signal).then(resolve, reject);
      })) as T;
    } catch (thrown) {
      signal.throwIfAborted();
      if (thrown instanceof Error) throw thrown;
      throw new LakeError((thrown as Failure).kind === "cancelled" ? INTERRUPTED : (thrown as Failure));
    } finally {
      signal.removeEventListener("abort", stop);
    }
  }

  /** A call whose worker is ended for the sake of another is sent again, if `mayRepeat`. */
  call<T>(request: Request, options: CallOptions = {}, mayRepeat = (): boolean => true): Promise<T> {
    const send = (signal: AbortSignal): Promise<unknown> =>
      this.#client.call(request, { ...options, signal }).catch((failure: Failure) => {
        if (failure.kind === "cancelled" && !signal.aborted && mayRepeat()) return send(signal);
        throw failure;
      });
    return this.guard(send, options.signal);
  }

  /** The batches of a `Reading`, each with the head; or the head alone, if there are no rows. */
  async *read(reading: { contents: object; offset: number }, given?: AbortSignal): AsyncGenerator<[Head, Batch[]]> {
    const leaving = new AbortController();
    const signal = AbortSignal.any([leaving.signal, this.#closing.signal, ...(given ? [given] : [])]);
    const first = reading.offset;
    let head: Head = { columns: [] };
    const { readable, writable } = new TransformStream<Batch, Batch>();
    const [writer, reader] = [writable.getWriter(), readable.getReader()];
    const onProgress = async (progress: unknown): Promise<void> => {
      if ("columns" in (progress as Head | Batch)) {
        head = progress as Head;
        return;
      }
      // If the SQL module has to take over, for a codec that only it has, it goes on from here.
      reading.offset += (progress as Batch).length;
      await writer.write(progress as Batch).catch(() => {});
    };
    // A query may give other rows when it is run again.
    const mayRepeat = (): boolean => reading.offset === first || !("query" in reading.contents);
    this.call({ op: "read", reading }, { signal, onProgress }, mayRepeat)
      .then(
        () => writer.close(),
        (error) => writer.abort(error),
      )
      .catch(() => {});
    try {
      for (let next = await reader.read(); !next.done; next = await reader.read()) {
        signal.throwIfAborted();
        yield [head, [next.value]];
      }
      if (reading.offset === first) yield [head, []];
    } finally {
      leaving.abort();
      reader.cancel().catch(() => {});
    }
  }
}
