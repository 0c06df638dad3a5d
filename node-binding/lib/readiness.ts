import { addon, callSync, encode, guarded, type NativeReadiness, rethrow } from "./native.js";
import type {
  Agent,
  Finding,
  HostAction,
  HostFacts,
  HostSignal,
  InputWrite,
  Status,
  SubmitOptions,
} from "./records.js";

/**
 * Tells from one terminal's output whether typing is safe. Everything is synchronous.
 *
 * Times are milliseconds on any clock that does not go back. The default is `performance.now()`.
 */
export class Readiness {
  readonly #native: NativeReadiness;

  constructor({ agent, cols = 80, rows = 24 }: { agent: Agent; cols?: number; rows?: number }) {
    this.#native = guarded(() => new addon.Readiness(encode([agent, cols, rows])));
  }

  /** Takes the terminal's next output, split anywhere. */
  feed(data: string | Uint8Array, atMs: number = performance.now()): void {
    try {
      this.#native.feed(data, atMs);
    } catch (error) {
      rethrow(error);
    }
  }

  /** Follows a change of the terminal's size. */
  resize(cols: number, rows: number): void {
    callSync(this.#native, "resize", cols, rows);
  }

  /** Takes what the host knows besides the screen. It never overrides a visible dialog. */
  signal(signal: HostSignal, atMs: number = performance.now()): void {
    callSync(this.#native, "signal", signal, atMs);
  }

  /** The state now. Ask again after more output, or at `nextChangeAt`. */
  status(atMs: number = performance.now()): Status {
    return callSync(this.#native, "status", atMs);
  }

  /** The state now, if typing is safe. Otherwise it throws `not-ready` with the reason. */
  requireReady(atMs: number = performance.now()): Status {
    return callSync(this.#native, "requireReady", atMs);
  }

  /**
   * The next step of sending `text` as one prompt. Write its `data`, go on feeding output, and call again after
   * `againInMs`, until that is null: the agent has then taken the prompt. Throws as `Terminal.submit` rejects.
   */
  submit(text: string, atMs: number = performance.now(), options: SubmitOptions = {}): InputWrite {
    return callSync(this.#native, "submit", text, options, atMs);
  }

  /** Gives up the prompt that is being typed. Returns false, and changes nothing, if Enter was already given. */
  cancelSubmit(): boolean {
    return callSync(this.#native, "cancelSubmit");
  }

  /** The visible text in the composer, or null if there is none. */
  draftText(): string | null {
    return callSync(this.#native, "draftText");
  }

  /** The last of the screen as a person would read it, to explain an exit. */
  exitTail(): string | null {
    return callSync(this.#native, "exitTail");
  }
}

/** Why a host's action is not allowed, or null if it is. */
export function checkAction(action: HostAction, facts: HostFacts): Finding | null {
  return callSync(addon, "checkAction", action, facts);
}
