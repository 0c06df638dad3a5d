import assert from "node:assert/strict";
import { EventEmitter } from "node:events";
import { test } from "node:test";
import { attach, checkAction, Readiness } from "threadline";

const DIALOG = "\x1b[2J\x1b[H\x1b[?25l  Trust this folder?\r\n\r\n› 1. Yes\r\n  2. No";
const composer = (draft) => `\x1b[2J\x1b[H› ${draft}\x1b7\r\n\r\n  gpt-5.5 · ~/app\x1b8\x1b[?25h`;
const COMPOSER = composer("");

/** A stand-in for node-pty's terminal, watched. It answers each write with the next of `answers`. */
function watched(...answers) {
  const [events, written] = [new EventEmitter(), []];
  const on = (name) => (listener) => events.on(name, listener) && { dispose: () => events.off(name, listener) };
  const write = (data) => {
    written.push(data);
    if (answers.length > 0) events.emit("data", answers.shift());
  };
  const terminal = attach({ cols: 80, rows: 24, onData: on("data"), onExit: on("exit"), write }, { agent: "codex" });
  return { terminal, events, written };
}

test("text and bytes give the same states, on the caller's clock", () => {
  for (const convert of [String, Buffer.from, (text) => new TextEncoder().encode(text)]) {
    const readiness = new Readiness({ agent: "codex", cols: 80, rows: 24 });
    readiness.feed(convert(DIALOG), 0);
    assert.equal(readiness.status(0).reason, "trust");
    assert.throws(() => readiness.submit("hi", 0), { code: "not-ready" });
    readiness.feed(convert(COMPOSER), 1000);
    assert.equal(readiness.status(readiness.status(1000).nextChangeAt).state, "ready");
  }
});

test("bad arguments are errors, never crashes", () => {
  assert.throws(() => new Readiness({ agent: "other" }), { code: "invalid-argument" });
  const readiness = new Readiness({ agent: "codex", cols: 0, rows: 10000 });
  assert.throws(() => readiness.feed(42));
  assert.throws(() => readiness.resize(-1, 24), { code: "invalid-argument" });
});

test("a prompt is held through a dialog, and then sent once", async () => {
  const { terminal, events, written } = watched(composer("Fix it"), COMPOSER);
  const states = [];
  terminal.onChange(({ state }) => states.push(state));
  const sent = terminal.whenReady({ timeout: Infinity }).then(() => terminal.submit("Fix it"));
  events.emit("data", DIALOG);
  await assert.rejects(terminal.whenReady({ timeout: 1 }), { code: "not-ready", message: /blocked \(trust\)/ });
  assert.deepEqual(written, []);
  events.emit("data", COMPOSER);
  await sent;
  assert.deepEqual(written, ["\x1b[200~Fix it\x1b[201~", "\r"]);
  assert.deepEqual([...states.slice(0, 2), ...states.slice(-2)], ["starting", "blocked", "ready", "busy"]);
  events.emit("data", COMPOSER);
  await assert.rejects(terminal.submit("Too soon"), { code: "not-ready" });
  assert.equal((await terminal.whenReady({ timeout: 30_000 })).state, "ready");
});

test("Enter is withheld from a dialog that opens after the paste, and a retry does not paste again", async () => {
  const { terminal, events, written } = watched(DIALOG, COMPOSER);
  events.emit("data", COMPOSER);
  await terminal.whenReady();
  await assert.rejects(terminal.submit("Fix it"), { code: "not-ready" });
  assert.equal(written.length, 1);
  events.emit("data", composer("Fix it"));
  await terminal.whenReady().then(() => terminal.submit("Fix it"));
  assert.deepEqual(written, ["\x1b[200~Fix it\x1b[201~", "\r"]);
});

test("a draft is refused, or cleared on request", async () => {
  const { terminal, events, written } = watched(COMPOSER, composer("Fix it"), COMPOSER);
  events.emit("data", composer("half"));
  await terminal.whenReady();
  await assert.rejects(terminal.submit("Fix it"), { code: "draft-present", message: /"half"/ });
  await assert.rejects(terminal.submit("Fix it", { draft: "keep" }), { code: "invalid-argument" });
  assert.equal(terminal.readiness.draftText(), "half");
  await terminal.submit("Fix it", { draft: "clear" });
  assert.deepEqual(written.slice(1), ["\x1b[200~Fix it\x1b[201~", "\r"]);
});

test("waiting ends on an abort and on the agent's exit", async () => {
  const { terminal, events } = watched();
  const controller = new AbortController();
  const [aborted, abandoned] = [terminal.whenReady({ signal: controller.signal }), terminal.whenReady()];
  controller.abort();
  await assert.rejects(aborted, { name: "AbortError" });
  events.emit("exit");
  await assert.rejects(abandoned, { code: "not-ready", message: /exited/ });
  assert.equal(events.listenerCount("data"), 0);
});

test("a refused action carries its reason", () => {
  assert.equal(checkAction("type", { signedIn: true, state: "ready" }), null);
  assert.equal(checkAction("local-run", {}).code, "sign-in-required");
});
