import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { test } from "node:test";
import { Worker } from "node:worker_threads";
import * as threadline from "threadline";
import { History, search, ThreadlineError, usage } from "threadline";
import { ARCHIVED, ROUNDING, SEARCH_BOX, sampleHome } from "./home.mjs";

const require = createRequire(import.meta.url);
const COMMAND = require.resolve("../dist/cli.js");

test("CommonJS and ES modules get the same exports", () => {
  const required = require("threadline");
  assert.ok(Object.keys(required).length > 10);
  assert.deepEqual({ ...threadline, ...required }, { ...threadline });
});

test("a listing is the command's", async (t) => {
  const { home, cwd } = sampleHome(t);
  const listing = await new History({ home }).list({ cwd });
  assert.deepEqual(
    listing,
    JSON.parse(execFileSync(process.execPath, [COMMAND, "history", cwd, "--home", home, "--json"])),
  );
  assert.deepEqual(
    listing.sessions.map(({ turns, continuation }) => `${turns} ${continuation}`),
    ["3 resume", "2 resume", "1 resume", "1 continue"],
  );
});

test("the command passes its exit status on", (t) => {
  const { cwd } = sampleHome(t);
  assert.equal(spawnSync(process.execPath, [COMMAND, "verify", ARCHIVED, cwd]).status, 1);
});

test("options narrow a listing", async (t) => {
  sampleHome(t);
  const { sessions } = await new History().list({ agent: "codex", scanLimit: "all", limit: 1, cwd: undefined });
  assert.deepEqual(
    sessions.map(({ id }) => id),
    [SEARCH_BOX],
  );
});

test("live registry rows merge in, half an emoji and unknown fields included", async (t) => {
  const { cwd } = sampleHome(t);
  const history = new History();
  const row = { id: "tab-1", agentSessionId: ROUNDING, harness: "claude-code", cwd, title: "a\ud83d", theme: "dark" };
  assert.equal((await history.withRegistry([row]).session("tab-1")).id, ROUNDING);
  assert.equal((await history.session(ROUNDING)).hostSessionId, null);
});

test("a refusal to resume is an answer, and a bad request is an error with a code", async (t) => {
  const { cwd } = sampleHome(t);
  const history = new History();
  assert.equal((await history.verify(ARCHIVED, { cwd })).reason, "archived");
  await assert.rejects(
    history.transcript("ffff"),
    (error) => error instanceof ThreadlineError && error.code === "missing",
  );
  await assert.rejects(history.transcript("01a"), { code: "ambiguous-id" });
  await assert.rejects(history.list({ scanlimit: 0 }), { code: "invalid-argument", message: /scanlimit/ });
  assert.throws(() => new History({ home: "" }), { code: "invalid-argument" });
});

test("a kept record gives the briefing once the transcript is gone", async (t) => {
  const { cwd } = sampleHome(t);
  const history = new History();
  const { session, turns } = await history.transcript("3f2a");
  assert.equal(turns[1].toolCalls[1].output, "PASS cart.test.js");
  assert.ok((await history.keep({ cwd })).saved.includes(ROUNDING));
  rmSync(session.path);
  assert.match((await history.brief(ROUNDING)).text, /Round once, at the end/);
  await history.forget(ROUNDING);
  await assert.rejects(history.brief(ROUNDING), { code: "missing" });
});

test("usage counts a copied home once, and search finds decoded text", async (t) => {
  const [{ home }, copy] = [sampleHome(t), sampleHome(t)];
  const one = await usage({ home, by: "model" });
  assert.equal(one.total.output, 7076);
  assert.deepEqual((await usage({ homes: { a: home, b: copy.home }, by: "model" })).rows, one.rows);
  const { hits } = await search('"café"', { homes: [home] });
  assert.deepEqual(
    hits.map((hit) => [hit.id, hit.role, hit.home]),
    [[SEARCH_BOX, "prompt", home]],
  );
});

test("worker threads each list", async (t) => {
  const { home } = sampleHome(t);
  const script = `
    const { parentPort, workerData: { entry, home } } = require("node:worker_threads");
    new (require(entry).History)({ home }).list().then(({ sessions }) => parentPort.postMessage(sessions.length));`;
  const workerData = { entry: require.resolve("threadline"), home };
  const answers = [1, 2, 3].map(() => once(new Worker(script, { eval: true, workerData }), "message"));
  assert.deepEqual((await Promise.all(answers)).flat(), [4, 4, 4]);
});

test("a huge transcript is given, or is too-large", async (t) => {
  const history = new History({ home: sampleHome(t).home });
  const { path } = await history.session(ROUNDING);
  const append = (count, content) => {
    const line = Buffer.from(`${JSON.stringify({ type: "user", message: { role: "user", content } })}\n`);
    for (let written = 0; written < count; written++) appendFileSync(path, line);
  };
  // In ASCII escapes, this would be longer than any string.
  const text = "я".repeat(1_000_000);
  append(95, text);
  assert.equal((await history.transcript(ROUNDING)).turns.at(-1).prompt, text);
  append(175, text);
  await assert.rejects(history.transcript(ROUNDING), { name: "ThreadlineError", code: "too-large" });
});

test("arguments that JSON cannot hold are a ThreadlineError", async (t) => {
  const history = new History({ home: sampleHome(t).home });
  await assert.rejects(history.list({ limit: 1n }), { name: "ThreadlineError", code: "invalid-argument" });
});
