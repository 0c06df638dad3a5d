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
  controller.abort("enough");
  const cancelled = { name: "ThreadlineError", code: "cancelled", cause: "enough" };
  await assert.rejects(aborted, cancelled);
  await assert.rejects(terminal.whenReady({ signal: controller.signal }), cancelled);
  await assert.rejects(terminal.whenReady({ signal: "stop" }), { code: "invalid-argument" });
  events.emit("exit");
  await assert.rejects(abandoned, { code: "not-ready", message: /exited/ });
  assert.equal(events.listenerCount("data"), 0);
});

test("an abort before Enter sends nothing, and a retry presses only Enter", async () => {
  const { terminal, events, written } = watched(composer("Fix it"), COMPOSER);
  events.emit("data", COMPOSER);
  await terminal.whenReady();
  await assert.rejects(terminal.submit("Fix it", { signal: AbortSignal.abort() }), { code: "cancelled" });
  assert.deepEqual(written, []);

  const controller = new AbortController();
  events.once("data", () => controller.abort());
  const submissions = ["Fix it", "Next"].map((text) => terminal.submit(text, { signal: controller.signal }));
  await Promise.all(submissions.map((submission) => assert.rejects(submission, { code: "cancelled" })));
  assert.deepEqual(written, ["\x1b[200~Fix it\x1b[201~"]);
  await terminal.submit("Fix it");
  assert.deepEqual(written.slice(1), ["\r"]);
});

test("an abort after Enter still gives the outcome", async () => {
  const { terminal, events, written } = watched(composer("Fix it"), COMPOSER);
  events.emit("data", COMPOSER);
  await terminal.whenReady();
  const controller = new AbortController();
  events.on("data", () => written.includes("\r") && controller.abort());
  await terminal.submit("Fix it", { signal: controller.signal });
  assert.ok(controller.signal.aborted);
});

test("a refused action carries its reason", () => {
  assert.equal(checkAction("type", { signedIn: true, state: "ready" }), null);
  assert.equal(checkAction("local-run", {}).code, "sign-in-required");
});
