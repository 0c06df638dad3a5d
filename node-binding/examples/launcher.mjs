// A small launcher: list, choose, verify, prepare, spawn under node-pty, and hold a prompt until typing is safe.
//
//   npm install threadline node-pty
//   node launcher.mjs [PROMPT]

import { createInterface } from "node:readline/promises";
import pty from "node-pty";
import { attach, History, Launcher, ThreadlineError } from "threadline";

const { stdin, stdout, argv } = process;
const cwd = process.cwd();
const history = new History();
const launcher = new Launcher(history);

/** @returns {Promise<import("threadline").Launch>} */
async function choose() {
  const { sessions } = await history.list({ cwd, limit: 9 });
  for (const [index, { agent, title, continuation }] of sessions.entries()) {
    // A title is whatever someone typed, so it must not drive this terminal.
    console.log(`${index + 1}. [${agent}] ${title?.replace(/\p{Cc}/gu, "") ?? "(untitled)"} (${continuation})`);
  }
  const lines = createInterface({ input: stdin, output: stdout });
  const answer = (await lines.question("A number, or claude-code or codex for a new conversation: ")).trim();
  lines.close();

  const session = sessions[Number(answer) - 1];
  const label = "example launcher";
  if (!session) return launcher.start({ cwd, label, agent: answer === "codex" ? "codex" : "claude-code" });
  const { resumable, reason } = await history.verify(session.id, { cwd, agent: session.agent });
  // Preparing a conversation that is in use fails, and says who has it.
  if (resumable || reason === "in-use") return launcher.resume(session.id, { cwd, label });
  console.log(`It cannot be resumed (${reason}), so a new conversation gets a briefing.`);
  return launcher.continueFrom(session.id, { cwd, label });
}

/** @param {import("threadline").Launch} launch @param {string | undefined} prompt */
async function run(launch, prompt) {
  const size = { cols: stdout.columns, rows: stdout.rows };
  const { agent, ended } = await launch.spawn((command, args, options) =>
    pty.spawn(command, args, { ...options, ...size }),
  );
  ended.then(({ exitCode }) => process.exit(exitCode ?? 1));
  const terminal = attach(agent, { agent: launch.details.agent });

  stdin.setRawMode(true).resume();
  stdin.setEncoding("utf8").on("data", (keys) => agent.write(String(keys)));
  stdout.on("resize", () => agent.resize(stdout.columns, stdout.rows));
  agent.onData((output) => stdout.write(output));
  // The agent owns the screen, so the state goes in the window's title.
  terminal.onChange(({ state, reason }) => stdout.write(`\x1b]2;${state}${reason ? ` (${reason})` : ""}\x07`));

  if (prompt) await terminal.whenReady().then(() => terminal.submit(prompt));
}

try {
  await run(await choose(), argv[2]);
} catch (error) {
  if (!(error instanceof ThreadlineError)) throw error;
  console.error(`${error.message}\n${error.finding.remedy}`);
  process.exitCode = 1;
}
