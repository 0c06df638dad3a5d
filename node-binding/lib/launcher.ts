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
  }
}

/**
 * A launch that is ready: spawn its plan, call `spawned`, and `settle` it when the agent ends.
 *
 * It holds the conversation's lease until it is settled or released, or the process ends. Garbage collection never
 * releases it.
 */
export class Launch {
  /** The plan, and all else that was prepared. */
  readonly details: LaunchDetails;
  readonly #native: Caller & SyncCaller;
  #recorded: Promise<unknown> = Promise.resolve();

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

  /** Records the agent's process, so that it can be found if this host dies. */
  spawned(pid: number): Promise<void> {
    return this.#record("spawned", pid);
  }

  /** Records how the agent ended, and releases the lease. It takes an outcome or node-pty's exit event. */
  settle(end: AttemptOutcome | { exitCode: number | null; signal?: number | string | null }): Promise<void> {
    if (typeof end === "string") return this.#record("settle", end);
    return this.settle(end.signal ? "cancelled" : end.exitCode === 0 ? "completed" : "failed");
  }

  /** Releases the lease. An attempt that was not settled becomes orphaned or unknown. */
  release(): void {
    callSync(this.#native, "release");
  }

  [Symbol.dispose](): void {
    this.release();
  }

  /** An agent can exit before its pid is recorded, so each record waits for the one before. */
  async #record(method: string, value: unknown): Promise<void> {
    const record = (): Promise<null> => call(this.#native, method, value);
    this.#recorded = this.#recorded.then(record, record);
    await this.#recorded;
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
