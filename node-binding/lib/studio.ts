/** Drop-in replacements for Agent Studio's adapters, context functions, history rows and briefing. */

import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { type Abortable, takeSignal, throwIfAborted } from "./abort.js";
import { prepareAndRefreshContext, writeIfCurrent } from "./context.js";
import { makeError, ThreadlineError } from "./error.js";
import { checkHistory, History } from "./history.js";
import { addon, callSync, read } from "./native.js";
import type {
  Agent,
  AgentOptions,
  BriefRequest,
  ContextOutcome,
  ContextProject,
  ContextSession,
  Plan,
  Session,
} from "./records.js";

/** How to find and start an agent. */
export interface AdapterOptions extends Pick<AgentOptions, "binary" | "binaryArgs" | "binaryEnv"> {
  /** The home that holds the agent's store. */
  homeDir?: string;
  /** The size up to which a transcript is read whole. */
  fullScanMaxBytes?: number;
}

/** What Studio passes to `launch`, `resume` and `launchTask`. */
export interface LaunchOpts {
  harnessSessionId: string;
  cwd: string;
  systemPromptFile?: string;
  mcpConfigFile?: string;
  settingsFile?: string;
  pluginDir?: string;
  prompt?: string;
  initialPrompt?: string;
  model?: string;
  maxTurns?: number;
  rehydratedFrom?: string | null;
}

/** A row of Studio's History list, without `resumeMode`. */
export interface SessionSummary {
  harnessSessionId?: string;
  agentSessionId: string;
  harness: Agent;
  cwd: string;
  title: string;
  lastActiveAt: string;
  source: "registry" | "transcript";
  gitBranch?: string;
  messageCount?: number;
}

/** A row of Studio's History list. */
export interface HistoryRow extends SessionSummary {
  resumeMode: "agent-resume" | "rehydrate";
  turnCount?: number;
}

/** Without a directory, a listing would be of every directory. */
function checkDirectory(cwd: string): void {
  if (typeof cwd !== "string") throw makeError("invalid-argument", "the directory must be a string");
}

function summary(session: Session, cwd: string): SessionSummary {
  return {
    ...(session.hostSessionId !== null && { harnessSessionId: session.hostSessionId }),
    agentSessionId: session.id,
    harness: session.agent,
    cwd,
    title: session.title ?? basename(cwd),
    lastActiveAt: session.lastActiveAt,
    source: session.sources.includes("registry") ? "registry" : "transcript",
    ...(session.branch !== null && { gitBranch: session.branch }),
    ...(session.turns !== null && { messageCount: session.turns }),
  };
}

/** What both adapters do. They pass Studio's own flags, which let the agent act without asking. */
abstract class Adapter {
  abstract readonly id: Agent;
  readonly systemPromptDelivery = "launch-flag";
  readonly #program: AgentOptions;
  readonly #history: History;
  readonly #scanLimit: number | undefined;

  constructor({ binary, binaryArgs, binaryEnv, homeDir, fullScanMaxBytes }: AdapterOptions = {}) {
    this.#program = { binary, binaryArgs, binaryEnv };
    // Studio merges its own registry in.
    this.#history = new History({ home: homeDir }).withRegistry([]);
    this.#scanLimit = fullScanMaxBytes;
  }

  async doctor(options: Abortable = {}): Promise<{ name: string; ok: boolean; detail: string }[]> {
    const [, signal] = takeSignal(options);
    const { name, ok, version, code } = await read(addon, "checkAgent", [this.id, this.#program], signal);
    return [{ name, ok, detail: [version, code].filter(Boolean).join(": ") || "found" }];
  }

  launch(opts: LaunchOpts): Plan {
    return this.plan(opts, { prompt: opts.initialPrompt });
  }

  resume(agentSessionId: string, opts: LaunchOpts): Plan {
    return this.plan(opts, {}, agentSessionId);
  }

  /** Studio offers Resume for every row that an adapter gives, so this gives only those that can be resumed. */
  async listPastSessions(cwd: string, options: Abortable = {}): Promise<SessionSummary[]> {
    const [, signal] = takeSignal(options);
    checkDirectory(cwd);
    const { sessions } = await this.#history.list({ cwd, agent: this.id, scanLimit: this.#scanLimit, signal });
    const resumable = sessions.filter((session) => session.continuation === "resume");
    return resumable.map((session) => summary({ ...session, hostSessionId: null }, cwd));
  }

  async canResume(agentSessionId: string, cwd: string, options: Abortable = {}): Promise<boolean> {
    const [, signal] = takeSignal(options);
    const verification = await this.#history.verify(agentSessionId, { cwd, agent: this.id, signal }).catch(() => null);
    throwIfAborted(signal);
    return verification?.resumable === true && verification.session?.id === agentSessionId;
  }

  /** Judges only the end of the output. A `Readiness` for each terminal knows much more. */
  detectBlockingPrompt(text: string): boolean {
    return callSync(addon, "judgeTail", this.id, text).state === "blocked";
  }

  /** Judges only the end of the output, and says no when in doubt. */
  detectReadyPrompt(text: string): boolean {
    return callSync(addon, "judgeTail", this.id, text).state === "ready";
  }

  /** Studio's `opts` as the `options` of a `Launcher`'s call, with Studio's permission flags. It has no prompt. */
  agentOptions({ settingsFile, mcpConfigFile, pluginDir, systemPromptFile }: LaunchOpts): AgentOptions {
    const systemPrompt = systemPromptFile ? this.readSystemPrompt(systemPromptFile) : undefined;
    return { ...this.#program, settingsFile, mcpConfigFile, pluginDir, systemPrompt, studioPermissions: true };
  }

  protected readSystemPrompt(file: string): string | undefined {
    return readFileSync(file, "utf8");
  }

  protected plan(opts: LaunchOpts, more: AgentOptions, resume?: string): Plan {
    const options = { ...this.agentOptions(opts), ...more };
    return callSync(addon, "plan", { agent: this.id, cwd: opts.cwd, resume, options });
  }
}

/** Studio's adapter for Claude Code. */
export class ClaudeCodeAdapter extends Adapter {
  readonly id = "claude-code";
  readonly eventSource = "hooks";
  readonly readyFallback = "hook-timeout";
  readonly assumesBracketedPaste = true;

  launchTask(opts: LaunchOpts): Plan {
    return this.plan(opts, { mode: "task", prompt: opts.prompt, model: opts.model, maxTurns: opts.maxTurns });
  }
}

/** Studio's adapter for Codex. */
export class CodexAdapter extends Adapter {
  readonly id = "codex";
  readonly eventSource = "transcript-tail";
  readonly readyFallback = "immediate";

  /** As in Studio, Codex starts without a system prompt that cannot be read. */
  protected override readSystemPrompt(file: string): string | undefined {
    try {
      return super.readSystemPrompt(file);
    } catch (error) {
      process.emitWarning(`Codex starts without its system prompt: ${error}`);
      return undefined;
    }
  }
}

export function createClaudeCodeAdapter(options?: AdapterOptions): ClaudeCodeAdapter {
  return new ClaudeCodeAdapter(options);
}

export function createCodexAdapter(options?: AdapterOptions): CodexAdapter {
  return new CodexAdapter(options);
}

/** Before a new spawn. If it rejects, do not spawn. It writes nothing once `isCurrent` says no. */
export async function writeHarnessContextForLaunch(
  session: ContextSession,
  boundAgent: ContextProject | null,
  agents: ContextProject[],
  isCurrent: () => boolean = () => true,
  options: Abortable = {},
): Promise<void> {
  await writeIfCurrent("writeContext", { session, boundAgent, agents }, isCurrent, options);
}

/** Before a resume. An out-of-date binding or list of projects is refreshed. If it rejects, do not spawn. */
export async function prepareHarnessContextForResume(
  session: ContextSession,
  boundAgent: ContextProject | null,
  agents: ContextProject[],
  options: Abortable = {},
): Promise<ContextOutcome> {
  return (await prepareAndRefreshContext({ session, boundAgent, agents }, options)).outcome;
}

/**
 * After a change of binding or of projects. It never rejects: a failure or an abort is a process warning. It writes
 * nothing once `isCurrent` says no.
 */
export async function writeHarnessContext(
  session: ContextSession,
  boundAgent: ContextProject | null,
  agents: ContextProject[],
  isCurrent: () => boolean = () => true,
  options: Abortable = {},
): Promise<void> {
  const problems = await writeIfCurrent("refreshContext", { session, boundAgent, agents }, isCurrent, options).then(
    (findings) =>
      (findings ?? []).filter(({ severity }) => severity !== "info").map((finding) => new ThreadlineError(finding)),
    (error: Error) => [error],
  );
  for (const problem of problems) process.emitWarning(problem);
}

/** The answer to `GET /api/sessions/history`: both agents and the registry, in one pass. */
export async function listHistory(history: History, cwd: string, options: Abortable = {}): Promise<HistoryRow[]> {
  const [, signal] = takeSignal(options);
  checkDirectory(cwd);
  return (await checkHistory(history).list({ cwd, signal })).sessions.map((session) => ({
    ...summary(session, cwd),
    resumeMode: session.continuation === "resume" ? "agent-resume" : "rehydrate",
    ...(session.continuation === "none" ? { turnCount: 0 } : session.turns !== null && { turnCount: session.turns }),
  }));
}

/** The briefing for either kind of id, and the binding that carries forward; null with no turn to carry. */
export async function buildRehydrationBrief(
  history: History,
  id: string,
  options: BriefRequest & Abortable = {},
): Promise<{ text: string; boundWorkflowPath: string | null } | null> {
  try {
    const { text, session } = await checkHistory(history).brief(id, options);
    return { text, boundWorkflowPath: session.binding };
  } catch (error) {
    if (error instanceof ThreadlineError && ["missing", "nothing-to-carry"].includes(error.code)) return null;
    throw error;
  }
}
