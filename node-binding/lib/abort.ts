/** Aborting calls, and running writes in order. */

import { makeError, type ThreadlineError } from "./error.js";

/** What every call that returns a promise accepts. */
export interface Abortable {
  /** Aborts the call, which then rejects with `cancelled`. A write that has begun may still give its result. */
  signal?: AbortSignal | undefined;
}

/** @internal Separates the signal from the options that go to Rust, and checks both. */
export function takeSignal<T extends object>(options: T & Abortable): [Omit<T, "signal">, AbortSignal | undefined] {
  if (typeof options !== "object" || options === null || Array.isArray(options)) {
    throw makeError("invalid-argument", "the options must be an object");
  }
  if (options instanceof AbortSignal) {
    throw makeError("invalid-argument", "the signal goes among the options, as { signal }");
  }
  const { signal, ...rest } = options;
  if (signal === undefined || signal === null) return [rest, undefined];
  if (typeof signal.aborted !== "boolean" || typeof signal.addEventListener !== "function") {
    throw makeError("invalid-argument", "the signal must be an AbortSignal");
  }
  return [rest, signal];
}

/** @internal The error of an aborted call. Its `cause` is the signal's reason. */
export function abortError(signal: AbortSignal): ThreadlineError {
  return makeError("cancelled", "the call was aborted", { cause: signal.reason });
}

/** @internal */
export function throwIfAborted(signal: AbortSignal | undefined): void {
  if (signal?.aborted) throw abortError(signal);
}

/** @internal Gives what `promise` gives, but rejects as soon as `signal` aborts. */
export function unlessAborted<T>(promise: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  if (signal === undefined) return promise;
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(abortError(signal));
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort);
    promise.finally(() => signal.removeEventListener("abort", abort)).then(resolve, reject);
  });
}

/** @internal Runs the writes that share a key one at a time, in the order asked. */
export class WriteQueue<Key> {
  /** For each key, a promise that resolves once every write asked for so far has ended. */
  readonly #ends = new Map<Key, Promise<unknown>>();

  isIdle(key: Key): boolean {
    return !this.#ends.has(key);
  }

  /** A write that is aborted while it waits rejects at once, and never runs. */
  async run<T>(key: Key, signal: AbortSignal | undefined, write: () => Promise<T>): Promise<T> {
    const earlier = this.#ends.get(key) ?? Promise.resolve();
    const result = unlessAborted(earlier, signal).then(write);
    const end = Promise.allSettled([earlier, result]).then(() => {
      if (this.#ends.get(key) === end) this.#ends.delete(key);
    });
    this.#ends.set(key, end);
    return result;
  }
}
