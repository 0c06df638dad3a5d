/** The addon, and the crossing to it: arguments go as JSON, and answers and failures come back as JSON. */

import { existsSync } from "node:fs";
import { join } from "node:path";
import { ThreadlineError } from "./error.js";

export interface Caller {
  call(method: string, json: string): Promise<string>;
}

export interface SyncCaller {
  callSync(method: string, json: string): string;
}

export interface NativeHistory extends Caller {
  withRegistry(rows: string): NativeHistory;
  launch(method: string, request: string): Promise<Caller & SyncCaller>;
}

export interface NativeReadiness extends SyncCaller {
  feed(data: string | Uint8Array, atMs: number): void;
}

interface Addon extends Caller, SyncCaller {
  command(args: string[]): number;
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
    const message = `the arguments cannot be written as JSON: ${error instanceof Error ? error.message : error}`;
    const remedy = "Pass plain data of the types that the signature names, and less of it if it is very large.";
    throw new ThreadlineError({
      code: "invalid-argument",
      severity: "error",
      path: null,
      offset: null,
      message,
      remedy,
    });
  }
}

export function rethrow(error: unknown): never {
  const isFailure = error instanceof Error && error.message.startsWith("{");
  throw isFailure ? new ThreadlineError(JSON.parse(error.message)) : error;
}

export function guarded<T>(work: () => T): T {
  try {
    return work();
  } catch (error) {
    rethrow(error);
  }
}

export async function call<T>(handle: Caller, method: string, ...args: unknown[]): Promise<T> {
  return JSON.parse(await handle.call(method, encode(args)).catch(rethrow));
}

export function callSync<T>(handle: SyncCaller, method: string, ...args: unknown[]): T {
  return JSON.parse(guarded(() => handle.callSync(method, encode(args))));
}
