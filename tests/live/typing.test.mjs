// `submit` against the real agents: the model receives exactly the prompt, once, or `submit` fails and nothing is sent.

import assert from "node:assert/strict";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { attach } from "../../node-binding/dist/index.js";
import { AGENTS, claude } from "./agents.mjs";
import { createRig } from "./rig.mjs";
import { PATIENCE_MS, until } from "./until.mjs";

const ESCAPE = "\x1b";
const UP = "\x1b[A";
const HISTORY_SEARCH = "\x12";
const lines = (count) => Array.from({ length: count }, (_, index) => `line ${index}`).join("\n");
const paste = (text) => `\x1b[200~${text}\x1b[201~`;

/** Prompts that both agents must receive. A pair is the text and what is left of it without its control characters. */
const DELIVERED = [
  "Count the otters",
  "Count the otters",
  "Look at @README.md",
  "Look at @READ",
  "@",
  "It costs 5 $",
  "Print $HOME",
  "The route is /users/ :id",
  "Well done :smile",
  "The folder is C:\\temp\\",
  "/etc/hosts is wrong",
  "Then run /sta",
  "?",
  "# A heading",
  "& then the rest",
  "1",
  "Say hello! `touch ran` $(touch ran)",
  "two\n!touch ran",
  "two rows\nending in @READ",
  "two rows\nending in \\",
  `${lines(4)} @READ`,
  `${lines(60)} \\`,
  `${"word ".repeat(150)}$`,
  `${"word ".repeat(240)}:id`,
  "0123456789 ".repeat(9_000).trim(),
  "x".repeat(300),
  "a\ttab",
  "  spaces around  \n",
  "日本語のプロンプト",
  "café 🦦 שלום",
  "❯ 1. Yes\n› 2. No",
  "It says Working (3s • esc to interrupt) all day",
  "[Pasted text #99] is only text",
  ["windows\r\nline ends", "windows\nline ends"],
  ["escape\x1b[201~\x03 attempt\x04", "escape attempt"],
];

/** Prompts that must fail, with the code. */
const FAILING = [
  ["!touch ran", "unsafe-prompt"],
  ["![diagram](a.png); touch ran", "unsafe-prompt"],
  [` \n\u200b!touch ran\n${lines(5)}`, "unsafe-prompt"],
  ["\x03!touch ran", "unsafe-prompt"],
  [" \n ", "invalid-argument"],
  ["/nonesuch with arguments", "not-delivered"],
  ["/clea", "not-delivered"],
];

/** Prompts that would end Claude Code. Codex sends them to the model. */
const EXIT_WORDS = ["exit", "quit", ":q", ":q!", ":wq", ":wq!"];

/** A prompt without the changes that agents make to all typed text: their context, paste tags, tabs and trimming. */
function normalized(prompt) {
  const typed = prompt.split(/<\/(?:system-reminder|environment_context|local-command-stdout)>/).at(-1);
  return typed
    .replace(/<\/?pasted_content[^>]*>/g, "")
    .replaceAll("\t", "    ")
    .trim();
}

/** Starts `agent`. When the test's steps are done, `finish` checks that the model received nothing else. */
async function start(t, agent) {
  const { open, model, project } = await createRig(t);
  writeFileSync(join(project, "README.md"), "Otters\n");
  const person = open(agent.command);
  const terminal = attach(person.pty, { agent: agent === claude ? "claude-code" : "codex" });
  const expected = [];
  const explain = (error) => assert.fail(`${error.code}: ${error.message}\n${person.screen}`);
  const ready = () => terminal.whenReady({ timeout: PATIENCE_MS / 3 }).catch(explain);
  const reach = (isWanted) =>
    until(
      () => isWanted(terminal.status()),
      () => `${isWanted} on this screen:\n${person.screen}`,
    );

  async function received(prompt) {
    expected.push(normalized(prompt));
    await until(() => model.turns.length >= expected.length);
    assert.deepEqual(
      model.turns.map((turn) => normalized(turn.prompt)),
      expected,
    );
  }

  async function deliver(text, options = {}, prompt = text) {
    await terminal.submit(text, options).catch(explain);
    await received(prompt);
    await ready();
  }

  async function fail(text, code, options = {}) {
    const error = await terminal.submit(text, options).catch((error) => error);
    assert.equal(error?.code, code, `${JSON.stringify(text)} gave ${error?.message}:\n${person.screen}`);
    return error;
  }

  async function draft(keys) {
    person.write(keys);
    await reach((status) => status.draft);
    await sleep(300);
  }

  async function finish() {
    await deliver("The last prompt");
    assert.ok(!existsSync(join(project, "ran")));
    t.diagnostic(`${expected.length} prompts delivered`);
  }

  await ready();
  return { model, person, terminal, explain, ready, reach, received, deliver, fail, draft, finish };
}

describe("typing", { concurrency: 4 }, () => {
  for (const agent of AGENTS) {
    test(`${agent.command} receives awkward prompts in a row, each exactly once`, async (t) => {
      const { deliver, finish } = await start(t, agent);
      for (const entry of DELIVERED) {
        const [text, prompt] = [entry].flat();
        await deliver(text, {}, prompt);
      }
      await finish();
    });

    test(`${agent.command}: failures, drafts, dialogs, queueing and commands`, async (t) => {
      const session = await start(t, agent);
      const { model, person, terminal, explain, ready, reach, received, deliver, fail, draft } = session;
      await deliver("The first prompt");
      for (const word of EXIT_WORDS) await (agent === claude ? fail(word, "unsafe-prompt") : deliver(word));
      for (const [text, code] of FAILING) {
        await fail(text, code);
        if (code !== "not-delivered") continue;
        await until(() => terminal.status().state === "ready" || terminal.status().draft);
        await deliver(`After ${text}`, { draft: "clear" });
      }
      assert.equal(model.turns.at(-1).prompt.includes("/clear"), false);

      await draft("half typed");
      assert.match((await fail("Mine", "draft-present")).message, /half typed/);
      await deliver(" and mine", { draft: "append" }, "half typed and mine");
      await draft(`${paste("one\ntwo\nthree")}${UP}${UP}`);
      await deliver(" @READ", { draft: "append" }, "one\ntwo\nthree @READ");
      for (const keys of [`${paste("one\ntwo\nthree")}${UP}`, paste(lines(30)), paste("y".repeat(3_000)), "see @REA"]) {
        await draft(keys);
        await fail("Mine", "draft-present");
        await deliver("Only mine", { draft: "clear" });
      }

      // A person types between the paste and Enter.
      const interrupted = fail("Mine", "not-delivered");
      await sleep(20);
      person.write(paste(" and theirs"));
      assert.match((await interrupted).message, /Mine and theirs/);
      await deliver("Mine again", { draft: "clear" });

      for (const [opening, closing] of [
        [HISTORY_SEARCH, ESCAPE],
        ["!", "\x7f"],
      ]) {
        person.write(opening);
        await reach(({ state }) => state !== "ready");
        await fail("touch ran", "not-ready", { draft: "clear", queue: true });
        person.write(closing);
        await ready();
      }

      await terminal.submit("/model").catch(explain);
      await reach(({ state }) => state === "blocked");
      await fail("1", "not-ready", { draft: "clear", queue: true });
      person.write(ESCAPE);
      await ready();
      await deliver("After the dialog :id");
      if (agent === claude) {
        await terminal.submit("/rename Otter count").catch(explain);
        await person.waitFor(/Otter count ─/);
        await ready();
      }

      let answer;
      const held = new Promise((resolve) => (answer = resolve));
      model.onTurn = () => held;
      await terminal.submit("A slow turn").catch(explain);
      await received("A slow turn");
      await fail("Too soon", "not-ready");
      await terminal.submit("Queued @READ", { queue: true }).catch(explain);
      answer();
      await received("Queued @READ");
      await ready();

      await terminal.submit("/clear").catch(explain);
      await ready();
      await session.finish();
      assert.ok(!model.carrying("The first prompt").includes(model.turns.at(-1)));
      await terminal.submit("/quit").catch(explain);
      await person.waitForExit();
    });
  }
});
