// The rig against the real agents, without Threadline: a failure here means that an agent has changed.

import assert from "node:assert/strict";
import { networkInterfaces, userInfo } from "node:os";
import { test } from "node:test";
import { AGENTS } from "./agents.mjs";
import { REPLY } from "./model.mjs";
import { createRig } from "./rig.mjs";

test("the sandbox has an unprivileged user, no network and none of the caller's environment", () => {
  assert.notEqual(userInfo().uid, 0);
  assert.deepEqual(Object.keys(networkInterfaces()), ["lo"]);
  assert.deepEqual(
    Object.keys(process.env).filter((name) => !name.startsWith("NODE_TEST")),
    ["HOME", "PATH", "LANG"],
  );
});

for (const agent of AGENTS) {
  test(`${agent.command} replays the earlier prompt when it resumes headless`, async (t) => {
    const { converse, model } = await createRig(t);
    const id = await converse(agent, "Remember the heron");
    assert.equal(await converse(agent, "Name the bird", { resume: id }), id);

    assert.equal(model.turns.length, 2);
    assert.deepEqual(model.prompted("Remember the heron"), [model.turns[0]]);
    assert.deepEqual(model.prompted("Name the bird"), [model.turns[1]]);
    assert.deepEqual(model.carrying("Remember the heron"), model.turns);
  });

  test(`${agent.command} asks about an untrusted folder, then takes a prompt`, async (t) => {
    const { open, model } = await createRig(t, { trusted: false });
    const terminal = open(agent.command);
    await terminal.waitFor(agent.trustDialog);
    assert.doesNotMatch(terminal.screen, agent.composer);

    await terminal.trust(agent);
    await terminal.waitFor(agent.composer);
    await terminal.submit("Count the otters");
    await terminal.waitFor(REPLY);
    assert.equal(model.prompted("Count the otters").length, 1);
  });

  test(`${agent.command} goes straight to the composer in a trusted folder`, async (t) => {
    const { open } = await createRig(t);
    const terminal = open(agent.command);
    await terminal.waitFor(agent.composer);
    assert.doesNotMatch(terminal.screen, agent.trustDialog);
  });
}
