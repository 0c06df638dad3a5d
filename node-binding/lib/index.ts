/** Knows what Claude Code and Codex have done, and what state they are in. */

export type { Abortable } from "./abort.js";
export { type AuditScope, search, usage } from "./audit.js";
export { prepareAndRefreshContext, prepareContext, refreshContext, saveCanvas, writeContext } from "./context.js";
export { ThreadlineError } from "./error.js";
export { History } from "./history.js";
export { type AgentExit, Launch, Launcher, type Spawned } from "./launcher.js";
export { checkAction, Readiness } from "./readiness.js";
export type * from "./records.js";
export { attach, type Pty, Terminal, type WaitOptions } from "./terminal.js";
