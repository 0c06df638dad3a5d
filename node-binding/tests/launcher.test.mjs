import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setImmediate as tick } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { Launcher, prepareContext, refreshContext, saveCanvas } from "threadline";
import { ARCHIVED, ROUNDING, sampleHome } from "./home.mjs";

const spec = (cwd, boundAgent = null) => ({ session: { id: "tab-1", cwd, harness: "codex" }, boundAgent, agents: [] });

test("of two launches at once, one is refused with the owner", async (t) => {
  sampleHome(t);
  const launcher = new Launcher();
  const clicks = await Promise.allSettled([1, 2].map(() => launcher.resume("3f2a", { label: "the test" })));
  const [launch, refusal] = [clicks.find((click) => click.value).value, clicks.find((click) => click.reason).reason];
  assert.equal(refusal.code, "in-use");
  assert.deepEqual(launch.plan.args, ["--resume", ROUNDING]);
  assert.deepEqual(launch.environment({ CLAUDECODE: "1", TERM: "xterm" }), { TERM: "xterm" });

  await Promise.all([launch.spawned(process.pid), launch.settle({ exitCode: 0 })]);
  const { owners, attempts } = await launcher.activity({ id: ROUNDING });
  assert.deepEqual([owners, attempts.map(({ outcome }) => outcome)], [[], ["completed"]]);
});

test("spawn records the agent and settles however it ends", async (t) => {
  sampleHome(t);
  const launcher = new Launcher();
  const run = async (start, binary = "sh", script = "") => {
    const launch = await launcher.resume(ROUNDING, { options: { binary, binaryArgs: ["-c", script] } });
    return (await launch.spawn(start)).ended;
  };
  assert.deepEqual(await run(spawn), { exitCode: 0, signal: null });
  await run(spawn, "sh", "kill $$");
  await run(() => ({ pid: process.pid, onExit: (listener) => listener({ exitCode: 3, signal: 0 }) }));
  await assert.rejects(
    run(spawn, "/no/such/agent"),
    ({ code, cause }) => code === "spawn-failed" && cause.code === "ENOENT",
  );
  await assert.rejects(
    run(() => assert.fail("no pty")),
    /no pty/,
  );
  const { owners, attempts } = await launcher.activity();
  assert.deepEqual(owners, []);
  assert.deepEqual(
    attempts.map(({ outcome, agentPid }) => `${outcome} ${agentPid !== null}`),
    ["completed true", "cancelled true", "failed true", "failed false", "failed false"],
  );
});

test("release waits for the records asked for before it", async (t) => {
  sampleHome(t);
  const launcher = new Launcher();
  const launch = await launcher.resume(ROUNDING);
  await Promise.all([launch.spawned(process.pid), launch.settle("completed"), launch.release()]);
  const [{ agentPid, outcome }] = (await launcher.activity()).attempts;
  assert.deepEqual([agentPid, outcome], [process.pid, "completed"]);
});

test("garbage collection releases no lease", async (t) => {
  sampleHome(t);
  setFlagsFromString("--expose-gc");
  const launcher = new Launcher();
  const dropped = new WeakRef(await launcher.resume(ROUNDING));
  for (let round = 0; round < 5; round++) await tick().then(runInNewContext("gc"));
  assert.equal(dropped.deref(), undefined);
  await assert.rejects(launcher.resume(ROUNDING), { code: "in-use" });
});

test("a launch that is disposed of unsettled can be resolved", async (t) => {
  sampleHome(t);
  const launcher = new Launcher();
  const launch = await launcher.continueFrom(ARCHIVED, { options: { prompt: "Check the page" } });
  assert.match(launch.details.briefing, /Upgrade the build/);
  launch[Symbol.dispose]();
  await assert.rejects(launcher.continueFrom(ARCHIVED), { code: "outcome-unknown" });
  const verdict = { id: ARCHIVED, attempt: 1, outcome: "cancelled", reason: "never spawned", confirmStopped: true };
  assert.equal((await launcher.resolve(verdict)).state, "settled");
});

test("context writes land in the order asked, with the values that they had when asked", async (t) => {
  const { cwd } = sampleHome(t);
  const project = { name: "app", path: cwd, definitionId: 0 };
  const writes = Array.from({ length: 20 }, (_, index) =>
    refreshContext(spec(cwd, Object.assign(project, { definitionId: index }))),
  );
  project.definitionId = -1;
  await Promise.all(writes);
  assert.equal(JSON.parse(readFileSync(join(cwd, ".sapiom/harness-context.json"))).boundAgent.definitionId, 19);
  assert.equal((await prepareContext(spec(cwd))).outcome, "current");
});

test("a linked .sapiom is refused", async (t) => {
  const { home, cwd } = sampleHome(t);
  symlinkSync(home, join(cwd, ".sapiom"));
  await assert.rejects(prepareContext(spec(cwd)), { code: "symlink" });
  assert.equal((await refreshContext(spec(cwd)))[0].code, "symlink");
});

test("a failed automatic render keeps the last good one", async (t) => {
  const { cwd } = sampleHome(t);
  const { path } = await saveCanvas(cwd, { project: "app", html: "good" });
  assert.equal((await saveCanvas(cwd, { project: "app", html: "error", failed: true })).outcome, "kept");
  assert.equal(readFileSync(path, "utf8"), "good");
});

test("the doctor and repair answer", async (t) => {
  const { home, cwd } = sampleHome(t);
  const { PATH } = process.env;
  t.after(() => Object.assign(process.env, { PATH }));
  process.env.PATH = cwd;
  const launcher = new Launcher();
  assert.ok((await launcher.doctor({ cwd, port: 70000 })).findings.some(({ code }) => code === "port-unavailable"));
  assert.ok(!JSON.stringify(await launcher.report({ cwd })).includes(home));
  assert.deepEqual((await launcher.repair({ cwd, dryRun: true })).steps, []);
});
