// What holds for every call: it exists, it can be aborted, and it fails only with a ThreadlineError.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { getEventListeners, once } from "node:events";
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import * as threadline from "threadline";
import { History, Launcher, ThreadlineError } from "threadline";
import * as studio from "threadline/studio";
import { ROUNDING, sampleHome } from "./home.mjs";

const entry = createRequire(import.meta.url).resolve("threadline");
const spec = (cwd) => ({ session: { id: "tab-1", cwd, harness: "codex" }, boundAgent: null, agents: [] });
const failsWith = (code) => (error) => error instanceof ThreadlineError && error.code === code;

/** Each call that returns a promise and needs no launch, as a function of its options. */
function slowCalls(cwd) {
  const history = new History();
  const launcher = new Launcher(history);
  const adapter = new studio.CodexAdapter();
  const { session } = spec(cwd);
  const bind = (owner, names, ...args) => names.map((name) => [name, (options) => owner[name](...args, options)]);
  return [
    ...bind(history, ["list", "keep"]),
    ...bind(history, ["session", "verify", "transcript", "brief", "forget"], ROUNDING),
    ...bind(launcher, ["start", "activity", "resolve", "doctor", "report", "repair"]),
    ...bind(launcher, ["resume", "continueFrom"], ROUNDING),
    ...bind(threadline, ["usage"]),
    ...bind(threadline, ["search"], "rounding"),
    ...bind(threadline, ["prepareContext", "prepareAndRefreshContext", "writeContext", "refreshContext"], spec(cwd)),
    ...bind(threadline, ["saveCanvas"], cwd, { project: "app", html: "" }),
    ...bind(adapter, ["doctor"]),
    ...bind(adapter, ["listPastSessions"], cwd),
    ...bind(adapter, ["canResume"], ROUNDING, cwd),
    ...bind(studio, ["listHistory"], history, cwd),
    ...bind(studio, ["buildRehydrationBrief"], history, ROUNDING),
    ...bind(studio, ["prepareHarnessContextForResume"], session, null, []),
    ...bind(studio, ["writeHarnessContextForLaunch"], session, null, [], undefined),
  ];
}

/**
 * Makes the doctor block: the only `claude` on PATH creates the file `started`, and runs until `hold` is removed.
 * Removing the scratch home removes that too.
 */
function blockDoctor(t) {
  const { home, cwd } = sampleHome(t);
  const started = join(home, "started");
  const hold = join(home, "hold");
  writeFileSync(hold, "");
  const script = `#!/bin/sh\n: > '${started}'\nwhile [ -e '${hold}' ]; do /bin/sleep 0.05; done\n`;
  writeFileSync(join(cwd, "claude"), script, { mode: 0o755 });
  const { PATH } = process.env;
  t.after(() => Object.assign(process.env, { PATH }));
  process.env.PATH = cwd;
  return { request: { cwd, timeoutMs: 3_600_000 }, started, hold };
}

/** Runs `body` in a process with one libuv thread, while a doctor's call is blocked there. Gives its exit status. */
async function whileBlocked(t, body, { inWorker = false } = {}) {
  const { request, started, hold } = blockDoctor(t);
  const call = `new (require(${JSON.stringify(entry)}).Launcher)().doctor(${JSON.stringify(request)})`;
  const script = `
    const fs = require("node:fs");
    const { Worker } = require("node:worker_threads");
    const hold = ${JSON.stringify(hold)};
    const pending = ${inWorker ? `new Worker(${JSON.stringify(call)}, { eval: true })` : call};
    const poll = setInterval(async () => {
      if (!fs.existsSync(${JSON.stringify(started)})) return;
      clearInterval(poll);
      ${body}
    }, 10);`;
  const env = { ...process.env, UV_THREADPOOL_SIZE: "1" };
  const child = spawn(process.execPath, ["-e", script], { env, stdio: "ignore" });
  t.after(() => child.kill("SIGKILL"));
  const [status] = await once(child, "exit");
  return status;
}

/** The limit only turns a hang into a failure. */
const MAY_HANG = { timeout: 120_000 };

test("every call in Rust's table is made", () => {
  const lib = new URL("../lib/", import.meta.url);
  const written = readdirSync(lib).filter((name) => !["calls.ts", "records.ts"].includes(name));
  const source = written.map((name) => readFileSync(new URL(name, lib), "utf8")).join("");
  const table = JSON.parse(readFileSync(new URL("../../src/bridge/calls.json", import.meta.url)));
  const isMade = (name) => new RegExp(`(\\(|, )"${name}"[,)]`).test(source);
  assert.deepEqual(
    Object.keys(table).filter((name) => !isMade(name)),
    [],
  );
});

test("a call whose signal is already aborted rejects with cancelled, and writes nothing", async (t) => {
  const { home, cwd } = sampleHome(t);
  const before = readdirSync(home, { recursive: true });
  const signal = AbortSignal.abort("why");
  for (const [name, call] of slowCalls(cwd)) {
    await assert.rejects(call({ signal }), (error) => failsWith("cancelled")(error) && error.cause === "why", name);
  }
  assert.deepEqual(readdirSync(home, { recursive: true }), before);
});

test("bad options are a rejection with invalid-argument", async (t) => {
  const { cwd } = sampleHome(t);
  for (const [name, call] of slowCalls(cwd)) {
    for (const options of [null, 7, "text", { signal: "stop" }, new AbortController().signal]) {
      await assert.rejects(call(options), failsWith("invalid-argument"), name);
    }
  }
});

test("other bad arguments are a rejection with invalid-argument", async (t) => {
  const { cwd } = sampleHome(t);
  const launch = await new Launcher().resume(ROUNDING);
  const rejections = [
    () => new History().session(),
    () => new Launcher().resolve(),
    () => new Launcher().start({ context: spec(7) }),
    () => threadline.search(),
    () => threadline.usage({ homes: 7 }),
    () => threadline.usage({ homes: [] }),
    () => threadline.usage({ since: "soon" }),
    () => threadline.usage({ sinse: "7d" }),
    () => threadline.prepareContext(),
    () => threadline.writeContext({ ...spec(cwd), agents: [1n] }),
    () => threadline.saveCanvas(7, null),
    () => studio.listHistory(null, cwd),
    () => studio.listHistory(new History()),
    () => launch.spawned("one"),
    () => launch.settle(),
    () => launch.settle(null),
    () => launch.release(null),
  ];
  for (const call of rejections) await assert.rejects(call(), failsWith("invalid-argument"), String(call));
  await assert.rejects(
    launch.spawn(() => undefined),
    failsWith("spawn-failed"),
  );
  assert.throws(() => new Launcher({}), failsWith("invalid-argument"));
});

test("a call that ends leaves no listener on its signal", async (t) => {
  const { cwd } = sampleHome(t);
  const { signal } = new AbortController();
  await new History().list({ signal });
  await threadline.writeContext(spec(cwd), { signal });
  await assert.rejects(new History().session("ffff", { signal }), failsWith("missing"));
  assert.deepEqual(getEventListeners(signal, "abort"), []);
});

test("an abort rejects a read that is blocked", MAY_HANG, async (t) => {
  const { request, started, hold } = blockDoctor(t);
  const controller = new AbortController();
  const diagnosis = new Launcher().doctor({ ...request, signal: controller.signal });
  while (!existsSync(started)) await sleep(10);
  controller.abort();
  await assert.rejects(diagnosis, failsWith("cancelled"));
  rmSync(hold);
});

test("a write that is aborted while it waits is skipped, and the others keep their order", async (t) => {
  const { cwd } = sampleHome(t);
  const controller = new AbortController();
  const save = (project, html, options) => threadline.saveCanvas(cwd, { project, html }, options);
  const first = save("app", "first");
  const skipped = save("skipped", "", { signal: controller.signal });
  const last = save("app", "last");
  controller.abort();
  await assert.rejects(skipped, failsWith("cancelled"));
  const [{ path }] = await Promise.all([first, last]);
  assert.equal(readFileSync(path, "utf8"), "last");
  assert.ok(!readdirSync(cwd, { recursive: true }).some((name) => name.includes("skipped")));
});

test("an aborted launch leaves no lease, and can be made again", async (t) => {
  const { home } = sampleHome(t);
  const launcher = new Launcher();
  const controller = new AbortController();
  const aborted = launcher.resume(ROUNDING, { signal: controller.signal });
  // Without yielding to the event loop, wait until Rust has begun to take the lease.
  while (!existsSync(join(home, ".threadline")));
  controller.abort();
  await assert.rejects(aborted, failsWith("cancelled"));

  const launch = await launcher.resume(ROUNDING);
  await assert.rejects(launch.settle("completed", { signal: controller.signal }), failsWith("cancelled"));
  await assert.rejects(launch.spawn(assert.fail, { signal: controller.signal }), failsWith("cancelled"));
  const { owners, attempts } = await launcher.activity();
  assert.deepEqual([owners, attempts.map(({ outcome }) => outcome)], [[], ["cancelled", "cancelled"]]);
});

test("more calls than there are threads all answer", async (t) => {
  sampleHome(t);
  const history = new History();
  const sessions = await Promise.all(Array.from({ length: 100 }, () => history.session(ROUNDING)));
  assert.ok(sessions.every(({ id }) => id === ROUNDING));
});

test("fs works while a call is blocked", MAY_HANG, async (t) => {
  assert.equal(await whileBlocked(t, "await fs.promises.rm(hold); await pending; process.exitCode = 7;"), 7);
});

test("process.exit() does not wait for a blocked call", MAY_HANG, async (t) => {
  assert.equal(await whileBlocked(t, "process.exit(7);"), 7);
});

test("a worker can be ended during a call, whose answer is then dropped", MAY_HANG, async (t) => {
  const body = `
    await pending.terminate();
    fs.rmSync(hold);
    await new (require(${JSON.stringify(entry)}).Launcher)().doctor({ cwd: process.env.HOME });
    process.exitCode = 7;`;
  assert.equal(await whileBlocked(t, body, { inWorker: true }), 7);
});
