// One test's world: a scratch home and project in which both agents talk to a mock model of their own.

import { execFile, spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { AGENTS } from "./agents.mjs";
import { Model } from "./model.mjs";
import { Terminal } from "./terminal.mjs";
import { PATIENCE_MS } from "./until.mjs";

/** Exists only in the sandbox that `run` makes, and vanishes with it. Codex objects to a home under /tmp. */
const SCRATCH = "/home/tester";

/**
 * Makes a rig whose model and terminals end with the test `t`. `trusted` says whether the agents trust its project,
 * and `daemon` whether Codex runs its threads in a background server, as it does by default.
 */
export async function createRig(t, { trusted = true, daemon = false } = {}) {
  const model = await Model.start();
  const terminals = [];
  t.after(() => Promise.all(terminals.map((terminal) => terminal.kill())).finally(() => model.close()));

  const home = mkdtempSync(join(SCRATCH, "home-"));
  const project = join(home, "project");
  const env = { HOME: home, PATH: process.env.PATH, LANG: "C.UTF-8", TERM: "xterm-256color" };
  for (const agent of AGENTS) Object.assign(env, agent.configure({ home, project, trusted, daemon, url: model.url }));
  const inProject = (options) => ({ cwd: project, ...options, env: { ...env, ...options.env } });

  /** Runs a command with `input` as its whole stdin. Resolves to `{ stdout, stderr }`; a failure adds `code`. */
  function run(command, args, { input, ...options } = {}) {
    const running = promisify(execFile)(command, args, inProject({ timeout: PATIENCE_MS, ...options }));
    running.child.stdin.on("error", () => {}).end(input); // A command may exit without reading it.
    return running;
  }

  /** Runs a command to its end while nothing else in this process runs, the model included. Returns its stdout. */
  function runSync(command, args) {
    return spawnSync(command, args, inProject({ timeout: PATIENCE_MS, encoding: "utf8" })).stdout;
  }

  // The server's copy of Codex is 400 MB of the sandbox's memory.
  const removeDaemon = () => rmSync(join(home, ".codex/packages"), { recursive: true, force: true });
  if (daemon) t.after(() => run("codex", ["app-server", "daemon", "stop"]).finally(removeDaemon));

  /** Holds one headless turn, in a new conversation or the one with the id `resume`. Resolves to its id. */
  async function converse(agent, prompt, { resume, ...options } = {}) {
    const { stdout } = await run(agent.command, agent.headless(prompt, resume), options);
    return agent.conversationId(stdout);
  }

  /** Starts a command in a terminal. */
  function open(command, args = [], options = {}) {
    terminals.push(new Terminal(command, args, inProject(options)));
    return terminals.at(-1);
  }

  // Codex asks for no trust in an empty folder that is not a repository.
  await run("git", ["init", "--initial-branch=main", project], { cwd: home });
  return { model, home, project, env, run, runSync, converse, open };
}
