// A command in a pseudo-terminal, with its screen rendered and its queries answered.

import { setTimeout as sleep } from "node:timers/promises";
import xterm from "@xterm/headless";
import pty from "node-pty";
import { until } from "./until.mjs";

export const DOWN = "\x1b[B";
export const ENTER = "\r";
const KEY_PAUSE_MS = 500;
/** The foreground and background colours, by the OSC number that asks for them. */
const COLOURS = { 10: "rgb:ffff/ffff/ffff", 11: "rgb:0000/0000/0000" };

export class Terminal {
  /** Everything that the command has written, escapes included. */
  output = "";
  #emulator;
  #child;
  #exit;

  constructor(command, args, { cwd, env, cols = 120, rows = 40 }) {
    this.#emulator = new xterm.Terminal({ cols, rows, allowProposedApi: true });
    this.#child = pty.spawn(command, args, { cwd, env, cols, rows });
    this.#child.onData((data) => {
      this.output += data;
      this.#emulator.write(data);
    });
    this.#child.onExit((exit) => this.#emulator.write("", () => (this.#exit = exit)));

    // The emulator answers the cursor and device queries itself, but it has no colours.
    this.#emulator.onData((answer) => this.write(answer));
    for (const [code, colour] of Object.entries(COLOURS)) {
      this.#emulator.parser.registerOscHandler(Number(code), (query) => {
        if (query === "?") this.write(`\x1b]${code};${colour}\x1b\\`);
        return true;
      });
    }
  }

  get pid() {
    return this.#child.pid;
  }

  /** The node-pty terminal, for `attach`. */
  get pty() {
    return this.#child;
  }

  /** The visible rows, without trailing blanks. */
  get screen() {
    const { rows, buffer } = this.#emulator;
    const row = (_, y) =>
      buffer.active
        .getLine(buffer.active.baseY + y)
        .translateToString()
        .trimEnd();
    return Array.from({ length: rows }, row).join("\n").trimEnd();
  }

  write(keys) {
    if (!this.#exit) this.#child.write(keys);
  }

  /** Pastes one short line, waits for it to be drawn, and presses Enter. */
  async submit(line) {
    this.write(`\x1b[200~${line}\x1b[201~`);
    await this.waitFor(line);
    this.write(ENTER);
  }

  /** Waits until the screen holds a string or matches a regular expression. Fails at once if the command ends first. */
  async waitFor(pattern) {
    const shown = () => (typeof pattern === "string" ? this.screen.includes(pattern) : pattern.test(this.screen));
    const wanted = () => `${pattern} on this screen:\n${this.screen}`;
    await until(() => shown() || this.#exit, wanted);
    if (!shown()) throw new Error(`Exited with ${JSON.stringify(this.#exit)} while waiting for ${wanted()}`);
  }

  /** Waits for `agent`'s trust dialog and answers yes. */
  async trust({ trustDialog, trustKey }) {
    await this.waitFor(trustDialog);
    const nextKey = () => trustDialog.test(this.screen) && trustKey(this.screen);
    // Both agents drop keys that come just after the dialog opens, and Claude Code then moves its selection back.
    // Neither shows when that is over, so a key is pressed only if it stays the right one, and again if it is lost.
    const answered = async () => {
      const key = nextKey();
      if (!key) return true;
      await sleep(KEY_PAUSE_MS);
      if (key === nextKey()) this.write(key);
    };
    await until(answered, () => `the trust dialog to close:\n${this.screen}`);
  }

  /** Resolves to `{ exitCode, signal }` once the command has ended and its last output is on the screen. */
  waitForExit() {
    return until(
      () => this.#exit,
      () => `an exit from this screen:\n${this.screen}`,
    );
  }

  /** Signals the command's process group, unless it has ended, and waits for the exit. */
  kill(signal = "SIGKILL") {
    try {
      if (!this.#exit) process.kill(-this.pid, signal);
    } catch (error) {
      if (error.code !== "ESRCH") throw error;
    }
    return this.waitForExit();
  }
}
