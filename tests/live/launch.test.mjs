// Threadline against the real agents.

import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { AGENTS, claude } from "./agents.mjs";
import { REPLY } from "./model.mjs";
import { createRig } from "./rig.mjs";
import { until } from "./until.mjs";

const LAUNCHER = fileURLToPath(new URL("../../node-binding/examples/launcher.mjs", import.meta.url));
const nameOf = (agent) => (agent === claude ? "claude-code" : "codex");
const ask = async (rig, ...args) => JSON.parse((await rig.run("threadline", [...args, "--json"])).stdout);

for (const agent of AGENTS) {
  test(`${agent.command}: a conversation is found, and its resume carries the earlier prompt`, async (t) => {
    const rig = await createRig(t);
    const id = await rig.converse(agent, "Remember the heron");
    const { sessions, findings } = await ask(rig, "history");
    assert.deepEqual(
      sessions.map((row) => [row.id, row.turns, row.continuation]),
      [[id, 1, "resume"]],
    );
    assert.deepEqual(findings, []);

    await rig.run("threadline", ["resume", id, "--print", "--prompt", "Name the bird"]);
    const [turn, ...repeats] = rig.model.prompted("Name the bird");
    assert.ok(rig.model.carrying("Remember the heron").includes(turn));
    assert.deepEqual(repeats, []);
    const { turns } = await ask(rig, "show", id);
    assert.deepEqual(
      turns.map(({ prompt, reply }) => [prompt, reply]),
      [
        ["Remember the heron", REPLY],
        ["Name the bird", REPLY],
      ],
    );
  });

  for (const successor of AGENTS) {
    test(`${agent.command}: ${successor.command} continues from the kept record of a deleted transcript`, async (t) => {
      const rig = await createRig(t);
      const id = await rig.converse(agent, 'Remember the "heron"\nand the 鷺');
      await rig.run("threadline", ["keep"]);
      rmSync((await ask(rig, "history")).sessions[0].path);

      await rig.run("threadline", ["continue", id, "--agent", nameOf(successor), "--print", "--prompt", "Go on"]);
      const [turn] = rig.model.prompted("Go on");
      for (const text of ["partial reconstruction", "and the 鷺"])
        assert.ok(rig.model.carrying(text).includes(turn), text);
    });
  }

  test(`${agent.command}: the example launcher holds a prompt at the trust dialog, then sends it once`, async (t) => {
    const { open, model } = await createRig(t, { trusted: false });
    const terminal = open("node", [LAUNCHER, "Count the otters"]);
    await terminal.waitFor("for a new conversation:");
    terminal.write(`${nameOf(agent)}\r`);
    await terminal.waitFor(agent.trustDialog);
    await terminal.trust(agent);
    const [beforeDialog] = terminal.output.split("\x1b]2;ready\x07");
    assert.ok(beforeDialog.includes("\x1b]2;blocked (trust)\x07") && !beforeDialog.includes("otters"));

    await terminal.waitFor(REPLY);
    assert.equal(model.prompted("Count the otters").length, 1);
  });

  test(`${agent.command}: an open conversation is in use`, async (t) => {
    const rig = await createRig(t);
    const terminal = rig.open(agent.command);
    await terminal.waitFor(agent.composer);
    await terminal.submit("Count the otters");
    await terminal.waitFor(REPLY);

    const session = await until(
      async () => (await ask(rig, "history")).sessions[0],
      () => "a row",
    );
    await assert.rejects(ask(rig, "verify", session.id), ({ stdout }) => JSON.parse(stdout).reason === "in-use");
  });
}

test("listing and auditing while both agents write gives no fault, and the whole truth afterwards", async (t) => {
  const rig = await createRig(t);
  let isWriting = true;
  const writing = Promise.all(
    AGENTS.map(async (agent) => rig.converse(agent, "Second", { resume: await rig.converse(agent, "First") })),
  ).finally(() => (isWriting = false));
  while (isWriting) {
    const answers = await Promise.all([ask(rig, "history"), ask(rig, "usage"), ask(rig, "audit", "prompts")]);
    assert.deepEqual(
      answers.flatMap(({ findings }) => findings.filter(({ severity }) => severity !== "info")),
      [],
    );
  }
  await writing;
  const { rows, coverage } = await ask(rig, "audit", "prompts");
  assert.deepEqual(rows.map(({ text }) => text).sort(), ["First", "First", "Second", "Second"]);
  assert.deepEqual(coverage.unknownRecords, {});
});
