import { setTimeout as sleep } from "node:timers/promises";
import { type Abortable, abortError, takeSignal, throwIfAborted, WriteQueue } from "./abort.js";
import { Readiness } from "./readiness.js";
import type { Agent, HostSignal, Status, SubmitOptions } from "./records.js";

/** The longest that a timer can wait. Node fires one that is set for longer at once. */
const MAX_TIMEOUT = 2 ** 31 - 1;

/** The part of node-pty's `IPty` that is used. */
export interface Pty {
  readonly cols: number;
  readonly rows: number;
  onData(listener: (data: string) => void): { dispose(): void };
  onExit(listener: () => void): { dispose(): void };
  write(data: string): void;
}

/** When to stop waiting. */
export interface WaitOptions extends Abortable {
  /** Milliseconds after which to reject with `not-ready`. By default it waits until the agent exits. */
  timeout?: number;
}

/** An agent's terminal, watched. `attach` makes one. */
export class Terminal {
  /** What judges the screen. */
  readonly readiness: Readiness;
  readonly #pty: Pty;
  readonly #subscriptions: { dispose(): void }[];
  /** Called whenever the state may have changed. */
  readonly #watchers = new Set<() => void>();
  readonly #submissions = new WriteQueue<Pty>();
  #size: string;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #isOver = false;

  /** @internal */
  constructor(pty: Pty, agent: Agent) {
    this.readiness = new Readiness({ agent, cols: pty.cols, rows: pty.rows });
    this.#pty = pty;
    this.#size = `${pty.cols}x${pty.rows}`;
    this.#subscriptions = [pty.onData((data) => this.#feed(data)), pty.onExit(() => this.dispose())];
  }

  /** The state now. */
  status(): Status {
    return this.readiness.status();
  }

  /** Passes on what the host knows besides the screen, such as its session-start hook. */
  signal(signal: HostSignal): void {
    this.readiness.signal(signal);
    this.#look();
  }

  /** Calls `listener` with the state now, and at each change of state or reason. Returns a function that stops that. */
  onChange(listener: (status: Status) => void): () => void {
    let last: Status | undefined;
    return this.#watch(() => {
      const status = this.status();
      const hasChanged = status.state !== last?.state || status.reason !== last.reason;
      last = status;
      if (hasChanged) listener(status);
    });
  }

  /** Resolves when typing is safe. Rejects with `not-ready` after the timeout, or if the agent exits first. */
  async whenReady(options: WaitOptions = {}): Promise<Status> {
    const [{ timeout = Infinity }, signal] = takeSignal(options);
    throwIfAborted(signal);
    const cleanUps: (() => void)[] = [];
    return new Promise<Status>((resolve, reject) => {
      const decide = (): void => {
        try {
          resolve(this.readiness.requireReady());
        } catch (error) {
          reject(error);
        }
      };
      const abort = (): void => signal && reject(abortError(signal));
      const timer = timeout > MAX_TIMEOUT ? undefined : setTimeout(decide, timeout);
      signal?.addEventListener("abort", abort);
      const stop = this.#watch(() => {
        const status = this.status();
        if (status.state === "ready") resolve(status);
        else if (this.#isOver) decide();
      });
      cleanUps.push(
        stop,
        () => clearTimeout(timer),
        () => signal?.removeEventListener("abort", abort),
      );
    }).finally(() => {
      for (const cleanUp of cleanUps) cleanUp();
    });
  }

  /**
   * Types `text` as one prompt, after any earlier one. Resolves once the agent is seen to take it.
   *
   * Rejects with `not-ready`, `draft-present`, `unsafe-prompt` or `not-delivered` if nothing was sent, and with
   * `delivery-unknown` if the screen does not say. Submitting text that was left in the composer presses only Enter.
   *
   * An abort before Enter rejects with `cancelled`, and leaves what was typed in the composer. A later one is ignored.
   */
  async submit(text: string, options: SubmitOptions & Abortable = {}): Promise<void> {
    const [submitOptions, signal] = takeSignal(options);
    return this.#submissions.run(this.#pty, signal, async () => {
      try {
        await this.#send(text, submitOptions, signal);
      } finally {
        this.#look();
      }
    });
  }

  /** Stops watching, as the agent's exit does. It does not end the agent. */
  dispose(): void {
    for (const subscription of this.#subscriptions) subscription.dispose();
    this.#isOver = true;
    this.signal("exit");
  }

  async #send(text: string, options: SubmitOptions, signal: AbortSignal | undefined): Promise<void> {
    for (;;) {
      if (signal?.aborted && this.readiness.cancelSubmit()) throw abortError(signal);
      const { data, againInMs } = this.readiness.submit(text, performance.now(), options);
      if (data) this.#pty.write(data);
      if (againInMs === null) return;
      this.#look();
      await sleep(againInMs);
    }
  }

  #feed(data: string): void {
    const { cols, rows } = this.#pty;
    // node-pty has no event for a resize, but the agent redraws after one.
    if (this.#size !== `${cols}x${rows}`) this.readiness.resize(cols, rows);
    this.#size = `${cols}x${rows}`;
    this.readiness.feed(data);
    this.#look();
  }

  #watch(watcher: () => void): () => void {
    this.#watchers.add(watcher);
    this.#look();
    return () => void this.#watchers.delete(watcher);
  }

  /** Tells the watchers, and comes back when a timer could change the state. */
  #look(): void {
    clearTimeout(this.#timer);
    const next = this.#watchers.size > 0 ? this.status().nextChangeAt : null;
    if (next !== null) this.#timer = setTimeout(() => this.#look(), next - performance.now() + 1);
    for (const watcher of this.#watchers) watcher();
  }
}

/** Watches a node-pty terminal. Attach straight after spawning, so that no output is missed. */
export function attach(pty: Pty, { agent }: { agent: Agent }): Terminal {
  return new Terminal(pty, agent);
}
