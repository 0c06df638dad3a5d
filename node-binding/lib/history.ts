import { addon, call, encode, guarded, type NativeHistory } from "./native.js";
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
 * It remembers what it has read, so keep one: a later listing parses only what was appended. An `id` may be a unique
 * prefix. What cannot be read is a finding beside the result; a promise rejects only with a `ThreadlineError`.
 */
export class History {
  /** @internal */
  native: NativeHistory;

  constructor(stores: StoreOptions = {}) {
    this.native = guarded(() => new addon.History(encode(stores)));
  }

  /** The same history, with a host's live registry rows in place of its file. */
  withRegistry(rows: readonly RegistryRow[]): History {
    const native = guarded(() => this.native.withRegistry(encode(rows)));
    return Object.assign(Object.create(History.prototype), { native });
  }

  /** Lists conversations, newest first. `worktrees` adds those of the other worktrees of `cwd`'s git repository. */
  list(options: ListOptions = {}): Promise<Listing> {
    return call(this.native, "list", options);
  }

  /** One conversation's row. */
  session(id: string, options: Lookup = {}): Promise<Session> {
    return call(this.native, "session", id, options);
  }

  /** Says whether the agent would resume a conversation. A "no" is an answer, not an error. */
  verify(id: string, options: VerifyOptions = {}): Promise<Verification> {
    return call(this.native, "verify", id, options);
  }

  /** A conversation as turns. Credentials are not masked. */
  transcript(id: string, options: Lookup = {}): Promise<Transcript> {
    return call(this.native, "transcript", id, options);
  }

  /** A briefing for a new conversation. Rejects with `nothing-to-carry` if no turn is recorded. */
  brief(id: string, options: BriefRequest = {}): Promise<Briefing> {
    return call(this.native, "brief", id, options);
  }

  /** Saves a compact record of each conversation, which outlives the agent's own clean-up. */
  keep(options: Pick<ListOptions, "cwd" | "agent"> = {}): Promise<Kept> {
    return call(this.native, "keep", options);
  }

  /** Removes a conversation's kept record, and nothing else. */
  forget(id: string, options: Lookup = {}): Promise<Session> {
    return call(this.native, "forget", id, options);
  }
}
