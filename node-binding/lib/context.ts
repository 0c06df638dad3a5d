/** A host's files under `<cwd>/.sapiom/`. `stores` says where Threadline keeps its locks and recovery copies. */

import { resolve } from "node:path";
import { History } from "./history.js";
import { call } from "./native.js";
import type { CanvasPage, ContextSpec, Finding, PreparedContext, SavedCanvas, StoreOptions } from "./records.js";

/** The latest write asked for in each directory. The thread pool alone could let a later one land first. */
const latest = new Map<string, Promise<unknown>>();

/** @internal */
export function inOrder<T>(cwd: string | undefined, write: () => Promise<T>): Promise<T> {
  const key = resolve(cwd ?? ".");
  const done = (latest.get(key) ?? Promise.resolve()).then(write, write);
  const forget = (): boolean => latest.get(key) === done && latest.delete(key);
  latest.set(key, done);
  done.then(forget, forget);
  return done;
}

/** The arguments are copied at once, because a host may change its objects while the write waits. */
function deferred<T>(stores: StoreOptions, method: string, ...args: unknown[]): () => Promise<T> {
  const asked: unknown[] = JSON.parse(JSON.stringify(args));
  return () => call<T>(new History(stores).native, method, ...asked);
}

async function write<T>(cwd: string | undefined, stores: StoreOptions, method: string, ...args: unknown[]): Promise<T> {
  return inOrder(cwd, deferred<T>(stores, method, ...args));
}

/** @internal A write that is dropped if `isCurrent` says no when its turn comes. */
export async function writeIfCurrent<T>(
  method: string,
  spec: ContextSpec,
  isCurrent: () => boolean,
): Promise<T | null> {
  const write = deferred<T>({}, method, spec);
  return inOrder(spec.session?.cwd, async () => (isCurrent() ? write() : null));
}

/** Makes the context file valid and this session's. If it rejects, do not launch. */
export function prepareContext(spec: ContextSpec, stores: StoreOptions = {}): Promise<PreparedContext> {
  return write(spec.session?.cwd, stores, "prepareContext", spec);
}

/** Also replaces an out-of-date binding or list of projects, in the same step. This is what a resume needs. */
export function prepareAndRefreshContext(spec: ContextSpec, stores: StoreOptions = {}): Promise<PreparedContext> {
  return write(spec.session?.cwd, stores, "prepareAndRefreshContext", spec);
}

/** Writes the context file whatever it holds, before a new launch. If it rejects, do not launch. */
export function writeContext(spec: ContextSpec, stores: StoreOptions = {}): Promise<PreparedContext> {
  return write(spec.session?.cwd, stores, "writeContext", spec);
}

/** Writes the context file while the agent runs. A failure to write is only a finding. */
export function refreshContext(spec: ContextSpec, stores: StoreOptions = {}): Promise<Finding[]> {
  return write(spec.session?.cwd, stores, "refreshContext", spec);
}

/** Saves a project's render. A failed automatic refresh keeps the last good one. */
export function saveCanvas(cwd: string, page: CanvasPage, stores: StoreOptions = {}): Promise<SavedCanvas> {
  return write(cwd, stores, "saveCanvas", cwd, page);
}
