import { inOrder } from "./context.js";
import { History } from "./history.js";
import { type Caller, call, callSync, encode, type NativeHistory, rethrow, type SyncCaller } from "./native.js";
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
  /** The last of the records that are still being written. */
  #recording: Promise<unknown> | undefined;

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
    const entries = Object.entries({ ...base, ...this.plan.env });
    return Object.fromEntries(entries.filter((entry): entry is [string, string] => typeof entry[1] === "string"));
  }

  /**
   * Starts the agent with `start`, which may be `spawn` of node-pty or of `node:child_process`, and keeps the record.
   *
   * If the agent does not start, the attempt is settled as failed and this rejects. Otherwise it resolves before any
   * output arrives. `ended` resolves once the attempt is settled, and never rejects: a record that cannot be written
   * is a process warning.
   */
  async spawn<T extends Spawned>(
    start: (command: string, args: string[], options: { cwd: string; env: Record<string, string> }) => T,
  ): Promise<{ agent: T; ended: Promise<AgentExit> }> {
    const warn = (error: Error): void => process.emitWarning(error);
    const finish = (end: AttemptOutcome | AgentExit): Promise<void> =>
      this.settle(end)
        .catch(warn)
        .then(() => this.release());
    try {
      const agent = start(this.plan.command, this.plan.args, { cwd: this.plan.cwd, env: this.environment() });
      const exited = new Promise<AgentExit>((resolve, reject) => {
        if ("onExit" in agent) agent.onExit(resolve);
        else if (agent.pid === undefined) agent.once("error", reject);
        else agent.once("exit", (exitCode, signal) => resolve({ exitCode, signal }));
      });
      // A `ChildProcess` that did not start has no pid, and gives the reason a moment later.
      if (agent.pid === undefined) await exited;
      else this.spawned(agent.pid).catch(warn);
      return { agent, ended: exited.then((exit) => finish(exit).then(() => exit)) };
    } catch (error) {
      await finish("failed");
      throw error;
    }
  }

  /** Records the agent's process, so that it can be found if this host dies. */
  spawned(pid: number): Promise<void> {
    return this.#record("spawned", pid);
  }

  /** Records how the agent ended, and releases the lease. It takes an outcome or node-pty's exit event. */
  settle(end: AttemptOutcome | AgentExit): Promise<void> {
    if (typeof end === "string") return this.#record("settle", end);
    return this.#record("exited", end.signal ? null : end.exitCode);
  }

  /**
   * Releases the lease: at once, or after a `spawned` or `settle` that is still being written. An attempt that was not
   * settled becomes orphaned or unknown.
   */
  async release(): Promise<void> {
    return this.#recording ? this.#record("release") : void callSync(this.#native, "release");
  }

  [Symbol.dispose](): void {
    void this.release();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.release();
  }

  /** An agent can exit before its pid is recorded, so each record waits for the one before. */
  async #record(method: string, ...args: unknown[]): Promise<void> {
    const record = (): Promise<null> => call(this.#native, method, ...args);
    const recording = (this.#recording ?? Promise.resolve()).then(record, record);
    this.#recording = recording;
    await recording.finally(() => {
      if (this.#recording === recording) this.#recording = undefined;
    });
  }
}

/** Prepares launches, and looks after what they leave behind. The host spawns the agent. */
export class Launcher {
  readonly #native: NativeHistory;

  constructor(history: History = new History()) {
    this.#native = history.native;
  }

  /** Prepares a new conversation. */
  start(request: Omit<LaunchRequest, "id" | "key" | "maxTokens"> = {}): Promise<Launch> {
    return this.#launch("start", request);
  }

  /** Verifies a conversation, takes its lease, prepares the context file and records the attempt. */
  resume(id: string, request: Omit<LaunchRequest, "id" | "maxTokens"> = {}): Promise<Launch> {
    return this.#launch("resume", { ...request, id });
  }

  /** Prepares a new conversation, in either agent, that starts with a briefing on an earlier one. */
  continueFrom(id: string, request: Omit<LaunchRequest, "id"> = {}): Promise<Launch> {
    return this.#launch("continue", { ...request, id });
  }

  /** The hosts that hold a lease, and the attempts. */
  activity(query: ActivityQuery = {}): Promise<Activity> {
    return call(this.#native, "activity", query);
  }

  /** Settles an attempt whose outcome is unknown. */
  resolve(request: ResolveRequest): Promise<Attempt> {
    return call(this.#native, "resolve", request);
  }

  /** Examines the environment, the settings, the history and the workspace. It writes nothing. */
  doctor(request: DoctorRequest = {}): Promise<Diagnosis> {
    return call(this.#native, "doctor", request);
  }

  /** The doctor's diagnosis in a form that is safe to share. */
  report(request: DoctorRequest = {}): Promise<DoctorReport> {
    return call(this.#native, "report", request);
  }

  /** Mends a legacy or malformed context file, keeping a copy, and removes temporary files. */
  repair(request: RepairRequest = {}): Promise<Repair> {
    return call(this.#native, "repair", request);
  }

  async #launch(method: string, request: LaunchRequest): Promise<Launch> {
    const json = encode(request);
    const prepare = (): Promise<Caller & SyncCaller> => this.#native.launch(method, json).catch(rethrow);
    return new Launch(await (request.context ? inOrder(request.context.session?.cwd, prepare) : prepare()));
  }
}
