import { type Abortable, abortError, takeSignal, throwIfAborted, WriteQueue } from "./abort.js";
import type { LaunchCall } from "./calls.js";
import { inOrder } from "./context.js";
import { makeError, messageOf, ThreadlineError } from "./error.js";
import { checkHistory, History } from "./history.js";
import {
  type Args,
  addon,
  type Caller,
  callSync,
  cancellable,
  encode,
  type NativeHistory,
  type Result,
  read,
  type SyncCaller,
  write,
} from "./native.js";
import type {
  Activity,
  ActivityQuery,
  Attempt,
  AttemptOutcome,
  Diagnosis,
  DoctorReport,
  DoctorRequest,
  LaunchDetails,
  LaunchRequest,
  Plan,
  Repair,
  RepairRequest,
  ResolveRequest,
} from "./records.js";

declare global {
  /** For programs whose `lib` is older than `using`. */
  interface SymbolConstructor {
    readonly dispose: unique symbol;
    readonly asyncDispose: unique symbol;
  }
}

/** How an agent ended. */
export interface AgentExit {
  exitCode: number | null;
  signal?: number | string | null;
}

/** The part of node-pty's `IPty` or of a `ChildProcess` that is used. */
export type Spawned =
  | { readonly pid: number; onExit(listener: (exit: AgentExit) => void): unknown }
  | {
      readonly pid?: number | undefined;
      once(event: "exit", listener: (exitCode: number | null, signal: string | null) => void): unknown;
      once(event: "error", listener: (error: Error) => void): unknown;
    };

type RecordCall = "spawned" | "recordSpawn" | "settle" | "exited" | "release";

/** An agent can exit before its pid is recorded, so each of a launch's records waits for the one before. */
const records = new WriteQueue<Launch>();

function warn(error: Error): void {
  process.emitWarning(error);
}

/** Settles a launch and releases its lease, even if the record cannot be written. */
async function finish(launch: Launch, end: AttemptOutcome | AgentExit): Promise<void> {
  await launch.settle(end).catch(warn);
  await launch.release().catch(warn);
}

/**
 * A launch that is ready: `spawn` it, or start its plan yourself, call `spawned`, and `settle` it at the end.
 *
 * It holds the conversation's lease until it is settled or released, or the process ends. Garbage collection never
 * releases it.
 */
export class Launch {
  /** The plan, and all else that was prepared. */
  readonly details: LaunchDetails;
  readonly #native: Caller & SyncCaller;

  /** @internal */
  constructor(native: Caller & SyncCaller) {
    this.#native = native;
    this.details = callSync(native, "details");
  }

  /** The process to start. No shell is involved. */
  get plan(): Plan {
    return this.details.plan;
  }

  /** The whole environment to spawn it with: `base` with the plan's changes. */
  environment(base: Record<string, string | undefined> = process.env): Record<string, string> {
    const strings = Object.entries(base ?? {}).filter(
      (entry): entry is [string, string] => typeof entry[1] === "string",
    );
    return callSync(addon, "environment", Object.fromEntries(strings), this.plan.env);
  }

  /**
   * Starts the agent with `start`, which may be `spawn` of node-pty or of `node:child_process`, and keeps the record.
   *
   * If the agent does not start, the attempt is settled as failed and this rejects with `spawn-failed`, whose `cause`
   * is the original error. Otherwise it resolves before any output arrives. `ended` resolves once the attempt is
   * settled, and never rejects: a record that cannot be written is a process warning.
   *
   * If `signal` is already aborted, the attempt is settled as cancelled. A later abort does not end the agent.
   */
  async spawn<T extends Spawned>(
    start: (command: string, args: string[], options: { cwd: string; env: Record<string, string> }) => T,
    options: Abortable = {},
  ): Promise<{ agent: T; ended: Promise<AgentExit> }> {
    const [, signal] = takeSignal(options);
    if (signal?.aborted) {
      await finish(this, "cancelled");
      throw abortError(signal);
    }
    try {
      const agent = start(this.plan.command, this.plan.args, { cwd: this.plan.cwd, env: this.environment() });
      const exited = new Promise<AgentExit>((resolve, reject) => {
        if ("onExit" in agent) agent.onExit(resolve);
        else if (agent.pid === undefined) agent.once("error", reject);
        else agent.once("exit", (exitCode, signal) => resolve({ exitCode, signal }));
      });
      // A `ChildProcess` that did not start has no pid, and gives the reason in its `error` event.
      if (agent?.pid === undefined) await exited;
      else void this.#recordSpawn(agent.pid);
      return { agent, ended: exited.then((exit) => finish(this, exit).then(() => exit)) };
    } catch (error) {
      await this.#recordSpawn(null);
      throw makeError("spawn-failed", `cannot run ${this.plan.command}: ${messageOf(error)}`, { cause: error });
    }
  }

  /** Records the agent's process, so that it can be found if this host dies. */
  async spawned(pid: number, options: Abortable = {}): Promise<void> {
    await this.#record("spawned", [pid], options);
  }

  /** Records how the agent ended, and releases the lease. It takes an outcome or node-pty's exit event. */
  async settle(end: AttemptOutcome | AgentExit, options: Abortable = {}): Promise<void> {
    if (typeof end !== "object" || end === null) await this.#record("settle", [end], options);
    else await this.#record("exited", [end.signal ? null : end.exitCode], options);
  }

  /**
   * Releases the lease: at once, or after a `spawned` or `settle` that is still being written. An attempt that was not
   * settled becomes orphaned or unknown.
   */
  async release(options: Abortable = {}): Promise<void> {
    const [, signal] = takeSignal(options);
    throwIfAborted(signal);
    if (records.isIdle(this)) callSync(this.#native, "release");
    else await this.#record("release", [], options);
  }

  [Symbol.dispose](): void {
    void this.release();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.release();
  }

  async #recordSpawn(pid: number | null): Promise<void> {
    const warning = await this.#record("recordSpawn", [pid]).catch(warn);
    if (warning) warn(new ThreadlineError(warning));
  }

  #record<Name extends RecordCall>(name: Name, args: Args<Name>, options: Abortable = {}): Promise<Result<Name>> {
    const [, signal] = takeSignal(options);
    return records.run(this, signal, () => write(this.#native, name, args, signal));
  }
}

/** Prepares launches, and looks after what they leave behind. The host spawns the agent. */
export class Launcher {
  readonly #native: NativeHistory;

  constructor(history: History = new History()) {
    this.#native = checkHistory(history).native;
  }

  /** Prepares a new conversation. */
  start(request: Omit<LaunchRequest, "id" | "key" | "maxTokens"> & Abortable = {}): Promise<Launch> {
    return this.#launch("start", request);
  }

  /** Verifies a conversation, takes its lease, prepares the context file and records the attempt. */
  resume(id: string, request: Omit<LaunchRequest, "id" | "maxTokens"> & Abortable = {}): Promise<Launch> {
    return this.#launch("resume", request, { id });
  }

  /** Prepares a new conversation, in either agent, that starts with a briefing on an earlier one. */
  continueFrom(id: string, request: Omit<LaunchRequest, "id"> & Abortable = {}): Promise<Launch> {
    return this.#launch("continue", request, { id });
  }

  /** The hosts that hold a lease, and the attempts. */
  async activity(query: ActivityQuery & Abortable = {}): Promise<Activity> {
    const [fields, signal] = takeSignal(query);
    return read(this.#native, "activity", [fields], signal);
  }

  /** Settles an attempt whose outcome is unknown. */
  async resolve(request: ResolveRequest & Abortable): Promise<Attempt> {
    const [fields, signal] = takeSignal(request);
    return write(this.#native, "resolve", [fields], signal);
  }

  /** Examines the environment, the settings, the history and the workspace. It writes nothing. */
  async doctor(request: DoctorRequest & Abortable = {}): Promise<Diagnosis> {
    const [fields, signal] = takeSignal(request);
    return read(this.#native, "doctor", [fields], signal);
  }

  /** The doctor's diagnosis in a form that is safe to share. */
  async report(request: DoctorRequest & Abortable = {}): Promise<DoctorReport> {
    const [fields, signal] = takeSignal(request);
    return read(this.#native, "report", [fields], signal);
  }

  /** Mends a legacy or malformed context file, keeping a copy, and removes temporary files. */
  async repair(request: RepairRequest & Abortable = {}): Promise<Repair> {
    const [fields, signal] = takeSignal(request);
    return write(this.#native, "repair", [fields], signal);
  }

  /** A launch that is aborted while it is being prepared is settled as cancelled, so that it leaves no lease. */
  async #launch(name: LaunchCall, options: LaunchRequest & Abortable, source?: { id: string }): Promise<Launch> {
    const [request, signal] = takeSignal(options);
    const json = encode({ ...request, ...source });
    const prepare = (): Promise<Caller & SyncCaller> =>
      cancellable(signal, (canceller) => this.#native.launch(name, json, canceller));
    const native = await (request.context ? inOrder(request.context.session?.cwd, signal, prepare) : prepare());
    const launch = new Launch(native);
    if (!signal?.aborted) return launch;
    await finish(launch, "cancelled");
    throw abortError(signal);
  }
}
