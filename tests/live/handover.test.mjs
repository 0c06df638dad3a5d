// Briefings against the real agents: they reach the model, outlast a compaction, and show in no list of processes.

import assert from "node:assert/strict";
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { AGENTS, claude, codex } from "./agents.mjs";
import { REPLY } from "./model.mjs";
import { createRig } from "./rig.mjs";
import { until } from "./until.mjs";

const nameOf = (agent) => (agent === claude ? "claude-code" : "codex");
const ask = async (rig, ...args) => JSON.parse((await rig.run("threadline", ["--json", ...args])).stdout);
const profiles = (rig) => readdirSync(join(rig.home, ".codex")).filter((name) => name.startsWith("threadline-"));
const holds = (turn, text) => JSON.stringify(turn.body).includes(text);

/** Starts a conversation in Claude Code about a new codeword, which goes through its input and so is no argument. */
async function begin(rig) {
  const codeword = `heron${Math.floor(Math.random() * 1e6)}`;
  const { stdout } = await rig.run("claude", ["-p", "--output-format", "json"], {
    input: `Name the branch ${codeword}`,
  });
  return { id: claude.conversationId(stdout), codeword };
}

/** Continues `id` in `agent` for one turn, and resolves to the new conversation's row. */
async function handOver(rig, id, agent, prompt, ...flags) {
  await ask(rig, "continue", id, "--agent", nameOf(agent), "--print", "--prompt", prompt, "--", ...flags);
  const { sessions } = await ask(rig, "history");
  return sessions.find((row) => row.continues?.id === id);
}

/** The arguments and the environment of every process that can be read. */
function processes() {
  const read = (path) => {
    try {
      return readFileSync(path, "utf8");
    } catch {
      return ""; // It has ended, or it is another user's.
    }
  };
  const pids = readdirSync("/proc").filter((name) => /^\d+$/.test(name));
  return pids.map((pid) => read(`/proc/${pid}/cmdline`) + read(`/proc/${pid}/environ`));
}

function editConfig(rig, edit) {
  const path = join(rig.home, ".codex/config.toml");
  writeFileSync(path, edit(readFileSync(path, "utf8")));
}

test("a codeword goes from Claude Code to Codex and back, and is in no process's arguments", async (t) => {
  const rig = await createRig(t);
  const seen = [];
  rig.model.onTurn = () => seen.push(...processes());
  const { id, codeword } = await begin(rig);
  const second = await handOver(rig, id, codex, "Go on in Codex");
  assert.ok(holds(rig.model.prompted("Go on in Codex")[0], codeword));

  rmSync((await ask(rig, "show", id)).session.path);
  await handOver(rig, second.id, claude, "Go on in Claude Code");
  const last = rig.model.turns.at(-1);
  assert.ok(last.prompt.includes("Go on in Claude Code") && holds(last, codeword));

  for (const flag of ["--profile", "--append-system-prompt-file"]) assert.ok(seen.some((text) => text.includes(flag)));
  assert.ok(!seen.some((text) => text.includes(codeword)));
  assert.deepEqual(profiles(rig), []);
});

test("Codex keeps the person's profile and instructions, and records the whole briefing", async (t) => {
  const rig = await createRig(t);
  editConfig(rig, (config) => `developer_instructions = "Answer in verse."\n${config}`);
  writeFileSync(join(rig.home, ".codex/work.config.toml"), 'model = "the-work-model"\n');
  const { id } = await begin(rig);
  const { text } = await ask(rig, "brief", id);
  const row = await handOver(rig, id, codex, "Go on", "-p", "work");
  assert.equal(rig.model.prompted("Go on")[0].body.model, "the-work-model");

  const records = readFileSync(row.path, "utf8").trim().split("\n").map(JSON.parse);
  const developers = records.flatMap(({ payload }) => (payload.role === "developer" ? payload.content : []));
  assert.ok(developers.some((block) => block.text.includes(`Answer in verse.\n\n${text.trimEnd()}`)));
});

test("Codex is told where the briefing is when a project's instructions outrank a profile", async (t) => {
  const rig = await createRig(t);
  mkdirSync(join(rig.project, ".codex"));
  writeFileSync(join(rig.project, ".codex/config.toml"), 'developer_instructions = "Answer in verse."\n');
  const { id, codeword } = await begin(rig);
  const file = join(rig.home, ".threadline/launches/claude-code", id, "briefing.md");
  let briefing;
  rig.model.onTurn = () => (briefing = readFileSync(file, "utf8"));
  assert.ok(await handOver(rig, id, codex, "Go on"));
  const [turn] = rig.model.prompted("Go on");
  assert.ok(holds(turn, "Answer in verse.") && holds(turn, file) && briefing.includes(codeword));
});

for (const daemon of [false, true]) {
  test(`an interactive Codex gets the briefing, with ${daemon ? "its" : "no"} daemon running`, async (t) => {
    const rig = await createRig(t);
    const { id, codeword } = await begin(rig);
    if (daemon) {
      editConfig(rig, (config) => config.replace("daemon_auto_start = false", "daemon_auto_start = true"));
      await rig.run("codex", ["app-server", "daemon", "start"]);
      t.after(() => rig.run("codex", ["app-server", "daemon", "stop"]));
      assert.ok(processes().some((text) => text.includes("app-server") && text.includes(rig.home)));
    }
    const terminal = rig.open("threadline", ["continue", id, "--agent", "codex"]);
    await terminal.waitFor(codex.composer);
    await terminal.submit("Go on");
    assert.ok(holds(await rig.model.waitForPrompt("Go on"), codeword));
    assert.ok(!processes().some((text) => text.includes(codeword)));

    await terminal.kill();
    assert.equal(profiles(rig).length, 1);
    await until(async () => (await ask(rig, "repair", rig.home)).steps.length > 0);
    assert.deepEqual(profiles(rig), []);
  });
}

for (const agent of AGENTS) {
  test(`${agent.command}: the briefing outlasts a resume and then a compaction`, async (t) => {
    const rig = await createRig(t);
    const { id, codeword } = await begin(rig);
    const row = await handOver(rig, id, agent, "Go on");
    rmSync((await ask(rig, "show", id)).session.path);

    const terminal = rig.open("threadline", ["resume", row.id]);
    await terminal.waitFor(agent.composer);
    await terminal.waitFor(REPLY);
    await terminal.submit("/compact");
    await until(
      () => /"compact_boundary"|"type":"compacted"/.test(readFileSync(row.path, "utf8")),
      () => `a compaction:\n${terminal.screen}`,
    );
    await terminal.waitFor(/compacted/i);
    await terminal.submit("Name the branch");
    const turn = await until(() =>
      rig.model.prompted("Name the branch").find(({ prompt }) => !prompt.includes(codeword)),
    );
    assert.ok(holds(turn, codeword));
  });
}
