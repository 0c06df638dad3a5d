// Launching with the agents set up as people have them: Codex's daemon, tmux, a folder outside git, and Ctrl-C.

import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { AGENTS, claude, codex } from "./agents.mjs";
import { REPLY } from "./model.mjs";
import { createRig } from "./rig.mjs";
import { until } from "./until.mjs";

const LAUNCHER = fileURLToPath(new URL("../../node-binding/examples/launcher.mjs", import.meta.url));
/** Runs the command's agent inside a tmux server of its own. */
const IN_TMUX = '#!/bin/sh\nexec tmux -S "$HOME/tmux.sock" -f /dev/null new-session /opt/bin/"$(basename "$0")" "$@"\n';

/** The command's JSON answer, whatever its exit status. */
async function ask(rig, ...args) {
  const { stdout } = await rig.run("threadline", ["--json", ...args]).catch((failure) => failure);
  return JSON.parse(stdout);
}

/** Holds one turn in Codex's terminal interface, closes the terminal, and resolves to the conversation's id. */
async function converseAndClose(rig) {
  const terminal = rig.open(codex.command);
  await terminal.waitFor(codex.composer);
  await terminal.submit("Count the otters");
  await terminal.waitFor(REPLY);
  await terminal.kill("SIGHUP");
  return (await ask(rig, "history")).sessions[0].id;
}

test("Codex's idle daemon bars neither an interactive resume nor a continuation", async (t) => {
  const rig = await createRig(t, { daemon: true });
  const id = await converseAndClose(rig);
  const verdict = await until(
    () => ask(rig, "verify", id).then((answer) => answer.resumable && answer),
    () => "a conversation that can be resumed",
  );
  assert.deepEqual(
    verdict.findings.map(({ code }) => code),
    ["held-by-daemon"],
  );
  // The real Codex refuses this one too, for as long as the daemon holds the thread.
  assert.equal((await ask(rig, "resume", id, "--print", "--prompt", "x", "--dry-run")).error.code, "held-by-daemon");
  await assert.rejects(rig.converse(codex, "x", { resume: id }));

  await rig.run("threadline", ["continue", id, "--agent", "claude-code", "--print", "--prompt", "Go on"]);
  const terminal = rig.open("threadline", ["resume", id]);
  await terminal.waitFor(codex.composer);
  await terminal.submit("And the herons");
  const turn = await rig.model.waitForPrompt("And the herons");
  assert.ok(rig.model.carrying("Count the otters").includes(turn));
});

test("a turn in Codex's daemon is an owner", async (t) => {
  const rig = await createRig(t, { daemon: true });
  const terminal = rig.open(codex.command);
  await terminal.waitFor(codex.composer);
  await terminal.submit("Count the otters");
  await terminal.waitFor(REPLY);
  const [{ id }] = (await ask(rig, "history")).sessions;
  // The mock cannot answer while this runs.
  let verdict;
  rig.model.onTurn = () => {
    verdict = JSON.parse(rig.runSync("threadline", ["verify", id, "--json"]));
  };
  await terminal.submit("And the herons");
  await rig.model.waitForPrompt("And the herons");
  assert.equal(verdict.reason, "in-use");
});

test("a headless Codex resumes in a folder outside git", async (t) => {
  const rig = await createRig(t);
  const cwd = join(rig.home, "plain");
  mkdirSync(cwd);
  const { stdout } = await rig.run("codex", ["exec", "--json", "--skip-git-repo-check", "First"], { cwd });
  await rig.run("threadline", ["resume", codex.conversationId(stdout), "--print", "--prompt", "Second"], { cwd });
  assert.equal(rig.model.prompted("Second").length, 1);
});

for (const agent of AGENTS) {
  for (const signal of ["SIGINT", "SIGHUP"]) {
    test(`${agent.command}: after ${signal} during a headless turn, its key runs again`, async (t) => {
      const rig = await createRig(t);
      const id = await rig.converse(agent, "First");
      const args = ["resume", id, "--print", "--prompt", "Deploy", "--key", "deploy"];
      const terminal = rig.open("threadline", args);
      rig.model.onTurn = () => process.kill(-terminal.pid, signal);
      await terminal.waitForExit();
      rig.model.onTurn = () => {};
      await until(
        async () => (await ask(rig, "verify", id)).resumable,
        () => "the agent to end",
      );
      assert.equal((await ask(rig, ...args)).outcome, "completed");
    });
  }

  test(`${agent.command}: inside tmux, the example launcher sends its prompt once`, async (t) => {
    const rig = await createRig(t, { daemon: agent === codex });
    const shims = join(rig.home, "bin");
    mkdirSync(shims);
    writeFileSync(join(shims, agent.command), IN_TMUX, { mode: 0o755 });
    t.after(() => rig.run("tmux", ["-S", join(rig.home, "tmux.sock"), "kill-server"]).catch(() => {}));

    const terminal = rig.open("node", [LAUNCHER, "Count the otters"], {
      env: { PATH: `${shims}:${process.env.PATH}` },
    });
    await terminal.waitFor("for a new conversation:");
    terminal.write(`${agent === claude ? "claude-code" : "codex"}\r`);
    await terminal.waitFor(REPLY);
    assert.match(terminal.screen, /^\[0\] /m);
    assert.equal(rig.model.prompted("Count the otters").length, 1);
  });
}
