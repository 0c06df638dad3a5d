/** The addon, and how it is called: arguments go as JSON, and answers and failures come back as JSON. */

import { existsSync } from "node:fs";
import { join } from "node:path";
import { throwIfAborted, unlessAborted } from "./abort.js";
import type { Calls, LaunchCall } from "./calls.js";
import { makeError, messageOf, ThreadlineError } from "./error.js";
import type { Finding } from "./records.js";

export type Args<Name extends keyof Calls> = Calls[Name]["args"];
export type Result<Name extends keyof Calls> = Calls[Name]["result"];

interface Canceller {
  cancel(): void;
}

export interface Caller {
  call(method: string, json: string, canceller: Canceller): Promise<string>;
}

export interface SyncCaller {
  callSync(method: string, json: string): string;
}

export interface NativeHistory extends Caller {
  withRegistry(rows: string): NativeHistory;
  launch(method: LaunchCall, request: string, canceller: Canceller): Promise<Caller & SyncCaller>;
}

export interface NativeReadiness extends SyncCaller {
  feed(data: string | Uint8Array, atMs: number): void;
}

interface Addon extends Caller, SyncCaller {
  command(args: string[]): number;
  Canceller: new () => Canceller;
  History: new (options: string) => NativeHistory;
  Readiness: new (json: string) => NativeReadiness;
}

function load(): Addon {
  const path = join(__dirname, `threadline.${process.platform}-${process.arch}.node`);
  if (existsSync(path)) return require(path);
  throw new Error(
    `Threadline has no addon for this platform at ${path}. ` +
      "Install a package that was built for it, or install from git with Rust on PATH and without --ignore-scripts.",
  );
}

export const addon: Addon = load();

/** JSON that Rust accepts: half an emoji, which cutting a string can leave, becomes U+FFFD. */
export function encode(value: unknown): string {
  try {
    const json = JSON.stringify(value);
    if (!json.includes("\\ud")) return json;
    return JSON.stringify(value, (_, item) => (typeof item === "string" ? item.toWellFormed() : item));
  } catch (error) {
    throw makeError("invalid-argument", `the arguments cannot be written as JSON: ${messageOf(error)}`, {
      remedy: "Pass plain data of the types that the signature names, and less of it if it is very large.",
      cause: error,
    });
  }
}

/** A copy of `value` as Rust will see it, which the caller's later changes do not reach. */
export function snapshot<T>(value: T): T {
  return JSON.parse(encode(value));
}

/** Throws what the addon threw, as a `ThreadlineError`. */
export function rethrow(error: unknown): never {
  if (error instanceof ThreadlineError) throw error;
  const { code, message } = error as { code?: string; message: string };
  // Node-API gives any other code when an argument has the wrong type.
  if (code !== "GenericFailure") throw makeError("invalid-argument", message, { cause: error });
  let finding: Finding;
  try {
    finding = JSON.parse(message);
  } catch {
    throw makeError("internal", message, { cause: error });
  }
  throw new ThreadlineError(finding);
}

export function guarded<T>(work: () => T): T {
  try {
    return work();
  } catch (error) {
    rethrow(error);
  }
}

/** Runs `work` with a canceller that `signal` triggers, and waits until the work has stopped. */
export async function cancellable<T>(
  signal: AbortSignal | undefined,
  work: (canceller: Canceller) => Promise<T>,
): Promise<T> {
  throwIfAborted(signal);
  const canceller = new addon.Canceller();
  const cancel = (): void => canceller.cancel();
  signal?.addEventListener("abort", cancel);
  try {
    return await guarded(() => work(canceller)).catch(rethrow);
  } catch (error) {
    if (error instanceof ThreadlineError && error.code === "cancelled") throwIfAborted(signal);
    throw error;
  } finally {
    signal?.removeEventListener("abort", cancel);
  }
}

/** Makes a call that writes. After an abort it still waits for Rust, so that nothing is written after it rejects. */
export async function write<Name extends keyof Calls>(
  handle: Caller,
  name: Name,
  args: Args<Name>,
  signal: AbortSignal | undefined,
): Promise<Result<Name>> {
  return JSON.parse(await cancellable(signal, (canceller) => handle.call(name, encode(args), canceller)));
}

/** Makes a call that writes nothing. An abort rejects at once, and the reading stops in the background. */
export async function read<Name extends keyof Calls>(
  handle: Caller,
  name: Name,
  args: Args<Name>,
  signal: AbortSignal | undefined,
): Promise<Result<Name>> {
  const json = cancellable(signal, (canceller) => handle.call(name, encode(args), canceller));
  return JSON.parse(await unlessAborted(json, signal));
}

export function callSync<Name extends keyof Calls>(handle: SyncCaller, name: Name, ...args: Args<Name>): Result<Name> {
  return JSON.parse(guarded(() => handle.callSync(name, encode(args))));
}
