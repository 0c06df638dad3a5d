/** A host's files under `<cwd>/.sapiom/`. The options say where Threadline keeps its locks and recovery copies. */

import { resolve } from "node:path";
import { type Abortable, takeSignal, WriteQueue } from "./abort.js";
import type { Calls } from "./calls.js";
import { makeError, messageOf } from "./error.js";
import { History } from "./history.js";
import { type Args, type Result, snapshot, write } from "./native.js";
import type { CanvasPage, ContextSpec, Finding, PreparedContext, SavedCanvas, StoreOptions } from "./records.js";

/** Calls run on several threads, so without this a later write to a directory could finish first. */
const directories = new WriteQueue<string>();

/** @internal Runs `work` after every earlier write to `cwd`. A `cwd` that is not a string is for Rust to refuse. */
export function inOrder<T>(cwd: unknown, signal: AbortSignal | undefined, work: () => Promise<T>): Promise<T> {
  return directories.run(directoryKey(cwd), signal, work);
}

function directoryKey(cwd: unknown): string {
  if (typeof cwd !== "string") return "";
  try {
    return resolve(cwd);
  } catch {
    // The path is relative, and the current directory has been removed.
    return cwd;
  }
}

/** The arguments are copied at once, because a host may change its objects while the write waits. */
async function writeInOrder<Name extends keyof Calls>(
  cwd: unknown,
  name: Name,
  args: Args<Name>,
  options: StoreOptions & Abortable,
): Promise<Result<Name>> {
  const [stores, signal] = takeSignal(options);
  const { native } = new History(stores);
  const copied = snapshot(args);
  return inOrder(cwd, signal, () => write(native, name, copied, signal));
}

/** @internal A write that is dropped if `isCurrent` says no when its turn comes. */
export async function writeIfCurrent<Name extends "writeContext" | "refreshContext">(
  name: Name,
  spec: ContextSpec,
  isCurrent: () => boolean,
  options: Abortable,
): Promise<Result<Name> | null> {
  const [, signal] = takeSignal(options);
  const copied = snapshot(spec);
  return inOrder(spec.session?.cwd, signal, async () => {
    try {
      if (!isCurrent()) return null;
    } catch (error) {
      throw makeError("invalid-argument", `isCurrent failed: ${messageOf(error)}`, { cause: error });
    }
    return write<Name>(new History().native, name, [copied], signal);
  });
}

/** Makes the context file valid and this session's. If it rejects, do not launch. */
export function prepareContext(spec: ContextSpec, options: StoreOptions & Abortable = {}): Promise<PreparedContext> {
  return writeInOrder(spec?.session?.cwd, "prepareContext", [spec], options);
}

/** Prepares the context file and replaces an out-of-date binding or list of projects, as a resume needs. */
export function prepareAndRefreshContext(
  spec: ContextSpec,
  options: StoreOptions & Abortable = {},
): Promise<PreparedContext> {
  return writeInOrder(spec?.session?.cwd, "prepareAndRefreshContext", [spec], options);
}

/** Writes the context file whatever it holds, before a new launch. If it rejects, do not launch. */
export function writeContext(spec: ContextSpec, options: StoreOptions & Abortable = {}): Promise<PreparedContext> {
  return writeInOrder(spec?.session?.cwd, "writeContext", [spec], options);
}

/** Writes the context file while the agent runs. A failure to write is only a finding. */
export function refreshContext(spec: ContextSpec, options: StoreOptions & Abortable = {}): Promise<Finding[]> {
  return writeInOrder(spec?.session?.cwd, "refreshContext", [spec], options);
}

/** Saves a project's render. A failed automatic refresh keeps the last good one. */
export function saveCanvas(
  cwd: string,
  page: CanvasPage,
  options: StoreOptions & Abortable = {},
): Promise<SavedCanvas> {
  return writeInOrder(cwd, "saveCanvas", [cwd, page], options);
}
