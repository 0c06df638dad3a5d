import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { History, Launcher } from "threadline";
import * as studio from "threadline/studio";
import { ARCHIVED, ROUNDING, SEARCH_BOX, sampleHome } from "./home.mjs";

test("the adapters give Studio's command lines", (t) => {
  const { cwd } = sampleHome(t);
  const systemPromptFile = join(cwd, "system.txt");
  writeFileSync(systemPromptFile, 'Say "hi"');
  const opts = {
    harnessSessionId: "tab-1",
    cwd,
    systemPromptFile,
    settingsFile: "s.json",
    prompt: "Sum up",
    maxTurns: 1,
  };
  const [claude, codex] = [studio.createClaudeCodeAdapter(), studio.createCodexAdapter({ binary: "/bin/codex" })];
  const line = ({ command, args }) => [command, ...args].join(" ");

  assert.equal(
    line(claude.resume(ROUNDING, opts)),
    `claude --resume ${ROUNDING} --settings s.json --permission-mode auto --allow-dangerously-skip-permissions ` +
      '--append-system-prompt Say "hi"',
  );
  assert.equal(
    line(claude.launchTask(opts)),
    'claude -p Sum up --settings s.json --append-system-prompt Say "hi" --max-turns 1 --permission-mode acceptEdits ' +
      "--output-format stream-json --verbose",
  );
  assert.equal(
    line(codex.launch(opts)),
    '/bin/codex -c check_for_update_on_startup=false -c approval_policy="never" -c sandbox_mode="workspace-write" ' +
      String.raw`-c developer_instructions="Say \"hi\""`,
  );
  assert.deepEqual([claude.launch(opts).env, codex.launch(opts).env], [{ CLAUDECODE: null }, {}]);
  assert.throws(() => claude.launch({ ...opts, systemPromptFile: join(cwd, "gone") }), { code: "ENOENT" });
});

test("an adapter lists only what can be resumed, and canResume never rejects", async (t) => {
  const { home, cwd } = sampleHome(t);
  const codex = new studio.CodexAdapter({ homeDir: home });
  const [row, ...others] = await codex.listPastSessions(`${cwd}/`);
  const { lastActiveAt, ...rest } = row;
  assert.match(lastActiveAt, /^2026-12-29T[\d:]+\.\d{3}Z$/);
  assert.deepEqual(others, []);
  assert.deepEqual(rest, {
    agentSessionId: SEARCH_BOX,
    harness: "codex",
    cwd: `${cwd}/`,
    title: "Add a search box to the product list",
    source: "transcript",
    gitBranch: "feature/search",
    messageCount: 2,
  });
  const answers = [SEARCH_BOX, ARCHIVED, "01a4", "01a", "../x", undefined].map((id) => codex.canResume(id, cwd));
  assert.deepEqual(await Promise.all(answers), [true, false, false, false, false, false]);
});

test("an adapter's doctor runs its binary, and its detectors judge a tail", async (t) => {
  sampleHome(t);
  const codex = new studio.CodexAdapter({ binary: "sh", binaryArgs: ["-c", "echo codex-cli 0.177.4"] });
  assert.deepEqual(await codex.doctor(), [{ name: "codex", ok: true, detail: "0.177.4" }]);
  const dialog = "\x1b[?25l  Trust this folder?\r\n\r\n› 1. Yes\r\n  2. No \ud83d";
  assert.deepEqual([codex.detectBlockingPrompt(dialog), codex.detectReadyPrompt(dialog)], [true, false]);
});

test("a resume refreshes an out-of-date binding", async (t) => {
  const { cwd } = sampleHome(t);
  const session = { id: "tab-1", cwd, harness: "codex", status: "exited" };
  const project = { name: "app", path: join(cwd, "app"), definitionId: null, source: "scan" };
  await studio.writeHarnessContextForLaunch(session, null, [project]);
  assert.equal(await studio.prepareHarnessContextForResume(session, null, [project]), "current");
  assert.equal(await studio.prepareHarnessContextForResume(session, project, [project]), "rewritten");
  assert.equal(await studio.prepareHarnessContextForResume(session, project, []), "rewritten");
  const { boundAgent } = JSON.parse(readFileSync(join(cwd, ".sapiom/harness-context.json")));
  assert.deepEqual(boundAgent, { name: "app", path: project.path, definitionId: null });
  await assert.doesNotReject(studio.writeHarnessContext({ ...session, cwd: join(cwd, "gone") }, null, []));
});

test("a resume cannot undo a later binding, and a write that is no longer current is dropped", async (t) => {
  const { cwd } = sampleHome(t);
  const session = { id: "tab-1", cwd, harness: "codex" };
  const project = (name) => ({ name, path: join(cwd, name), definitionId: null });
  await studio.writeHarnessContextForLaunch(session, project("old"), []);
  let isCurrent = true;
  const writes = [
    studio.prepareHarnessContextForResume(session, project("earlier"), []),
    studio.writeHarnessContext(session, project("later"), []),
    studio.writeHarnessContext(session, project("stale"), [], () => isCurrent),
    studio.writeHarnessContextForLaunch(session, project("stale"), [], () => isCurrent),
  ];
  isCurrent = false;
  await Promise.all(writes);
  assert.equal(JSON.parse(readFileSync(join(cwd, ".sapiom/harness-context.json"))).boundAgent.name, "later");
});

test("Studio's opts give a launcher the adapter's command line", async (t) => {
  const { cwd } = sampleHome(t);
  const [adapter, opts] = [studio.createClaudeCodeAdapter(), { harnessSessionId: "tab-1", cwd, pluginDir: "p" }];
  const { plan } = await new Launcher().resume(ROUNDING, { options: adapter.agentOptions(opts), dryRun: true });
  assert.deepEqual(plan, adapter.resume(ROUNDING, opts));
});

test("history rows and briefings come from one History", async (t) => {
  const { cwd } = sampleHome(t);
  const row = { harness: "codex", cwd, boundWorkflowPath: join(cwd, "app") };
  const history = new History().withRegistry([
    { ...row, id: "tab-1", agentSessionId: ARCHIVED },
    { ...row, id: "tab-2", agentSessionId: "never-prompted" },
  ]);
  const hosted = (await studio.listHistory(history, cwd)).filter(({ source }) => source === "registry");
  assert.deepEqual(
    hosted.map(({ harnessSessionId, resumeMode, turnCount }) => [harnessSessionId, resumeMode, turnCount]),
    [
      ["tab-1", "rehydrate", 1],
      ["tab-2", "rehydrate", 0],
    ],
  );
  assert.equal(
    (await studio.buildRehydrationBrief(history, "tab-1", { cwd })).boundWorkflowPath,
    row.boundWorkflowPath,
  );
  assert.equal(await studio.buildRehydrationBrief(history, "tab-2"), null);
});
