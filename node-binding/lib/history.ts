import { type Abortable, takeSignal } from "./abort.js";
import { makeError } from "./error.js";
import { addon, encode, guarded, type NativeHistory, read, write } from "./native.js";
import type {
  Briefing,
  BriefRequest,
  Kept,
  Listing,
  ListOptions,
  Lookup,
  RegistryRow,
  Session,
  StoreOptions,
  Transcript,
  Verification,
  VerifyOptions,
} from "./records.js";

/**
 * The conversations of Claude Code and Codex.
 *
 * It caches what it has read, so keep one: a later listing parses only what was appended. An `id` may be a unique
 * prefix. What cannot be read is a finding beside the result; a promise rejects only with a `ThreadlineError`.
 */
export class History {
  /** @internal */
  native: NativeHistory;

  constructor(stores: StoreOptions = {}) {
    this.native = guarded(() => new addon.History(encode(stores)));
  }

  /** A copy of this history, with a host's live registry rows in place of its file. */
  withRegistry(rows: readonly RegistryRow[]): History {
    const native = guarded(() => this.native.withRegistry(encode(rows)));
    return Object.assign(Object.create(History.prototype), { native });
  }

  /** Lists conversations, newest first. `worktrees` adds those of the other worktrees of `cwd`'s git repository. */
  async list(options: ListOptions & Abortable = {}): Promise<Listing> {
    const [fields, signal] = takeSignal(options);
    return read(this.native, "list", [fields], signal);
  }

  /** One conversation's row. */
  async session(id: string, options: Lookup & Abortable = {}): Promise<Session> {
    const [fields, signal] = takeSignal(options);
    return read(this.native, "session", [id, fields], signal);
  }

  /** Says whether the agent would resume a conversation. A "no" is an answer, not an error. */
  async verify(id: string, options: VerifyOptions & Abortable = {}): Promise<Verification> {
    const [fields, signal] = takeSignal(options);
    return read(this.native, "verify", [id, fields], signal);
  }

  /** A conversation as turns. Credentials are not masked. */
  async transcript(id: string, options: Lookup & Abortable = {}): Promise<Transcript> {
    const [fields, signal] = takeSignal(options);
    return read(this.native, "transcript", [id, fields], signal);
  }

  /** A briefing for a new conversation. Rejects with `nothing-to-carry` if no turn is recorded. */
  async brief(id: string, options: BriefRequest & Abortable = {}): Promise<Briefing> {
    const [fields, signal] = takeSignal(options);
    return read(this.native, "brief", [id, fields], signal);
  }

  /** Saves a compact record of each conversation, which outlives the agent's own clean-up. */
  async keep(options: Omit<ListOptions, "subagents"> & Abortable = {}): Promise<Kept> {
    const [fields, signal] = takeSignal(options);
    return write(this.native, "keep", [fields], signal);
  }

  /** Removes a conversation's kept record, and nothing else. */
  async forget(id: string, options: Lookup & Abortable = {}): Promise<Session> {
    const [fields, signal] = takeSignal(options);
    return write(this.native, "forget", [id, fields], signal);
  }
}

/** @internal Checks an argument that should be a `History`. */
export function checkHistory(history: History): History {
  if (history instanceof History) return history;
  throw makeError("invalid-argument", "the history must be a History");
}
