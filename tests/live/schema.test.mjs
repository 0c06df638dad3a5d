// Every type in the installed Codex's own rollout schema is one that Threadline handles or knowingly ignores.

import assert from "node:assert/strict";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { createRig } from "./rig.mjs";

const ID = "00000000-0000-4000-8000-000000000001";

/** The values of `type` that a tagged union of the schema allows. */
function typesOf(union) {
  const types = union.oneOf.flatMap((variant) => variant.properties.type.enum);
  assert.ok(types.length > 0);
  return types;
}

test("no type in Codex's rollout schema is unknown", async (t) => {
  const { run, home, project } = await createRig(t);
  await run("codex", ["app-server", "generate-internal-json-schema", "--out", home]);
  const schema = JSON.parse(readFileSync(join(home, "RolloutLine.json"), "utf8"));
  const { EventMsg, ResponseItem, TurnItem, UserInput } = schema.definitions ?? schema.$defs;

  const event = (payload) => ({ type: "event_msg", payload });
  const completed = (item) => event({ type: "item_completed", item });
  const records = [
    { type: "session_meta", payload: { id: ID, cwd: project } },
    ...typesOf(ResponseItem).map((type) => ({ type: "response_item", payload: { type } })),
    ...typesOf(TurnItem).map((type) => completed({ type })),
    ...typesOf(UserInput).map((type) => completed({ type: "UserMessage", content: [{ type }] })),
    ...typesOf(EventMsg).map((type) => event({ type, item: { type: "Reasoning" } })),
    ...typesOf(schema).map((type) => ({ type, payload: { type: type === "event_msg" ? "warning" : "reasoning" } })),
    event({ type: "not_in_the_schema" }),
  ];
  mkdirSync(join(home, ".codex/sessions"), { recursive: true });
  const lines = records.map((record) => `${JSON.stringify(record)}\n`);
  writeFileSync(join(home, `.codex/sessions/rollout-2026-01-01T00-00-00-${ID}.jsonl`), lines.join(""));

  const { stdout } = await run("threadline", ["audit", "tool-calls", "--json"]);
  assert.deepEqual(JSON.parse(stdout).coverage.unknownRecords, { "event_msg/not_in_the_schema": 1 });
});
