/** Generated from the Rust definitions by scripts/generate-types. Do not edit. */

/** A coding agent. It is spelled `claude-code` or `codex` in JSON and on the command line. */
export type Agent = "claude-code" | "codex";
/** How an agent runs. */
export type LaunchMode = "interactive" | "print" | "task";
/** Something that a host such as Agent Studio offers to do. */
export type HostAction = "type" | "local-run" | "deploy" | "prod-run";
/** Something that the host knows and the screen may not show. */
export type HostSignal = "session-start" | "exit";
/** How far a project's deployment has come. */
export type DeploymentState = "draft" | "linked" | "building" | "failed" | "ready";
/** What to do with text that is already in the composer. */
export type DraftPolicy = "refuse" | "append" | "clear";
/** What a usage report has a row for. */
export type GroupBy = "day" | "model" | "project" | "session";
/** How a launch ended. */
export type AttemptOutcome = "completed" | "failed" | "cancelled";
/** What the agent's terminal is doing. */
export type State = "starting" | "ready" | "busy" | "blocked" | "unknown";
/** What a dialog asks for. */
export type BlockedReason = "trust" | "auth" | "first-run" | "permission" | "other";
/** Whose a conversation is. */
export type SessionKind = "conversation" | "subagent";
/** Where a conversation is known from. */
export type SessionSource = "native" | "registry" | "record";
/** How a conversation can be picked up. */
export type Continuation = "resume" | "continue" | "none";
/** Why a conversation cannot be resumed. */
export type Reason =
  | "missing"
  | "empty"
  | "unreadable"
  | "damaged"
  | "other-directory"
  | "directory-missing"
  | "archived"
  | "subagent"
  | "unsupported-format"
  | "base-missing"
  | "in-use"
  | "invalid-id";
/** Whose a store is. */
export type StoreKind = "claude-code" | "codex" | "agent-studio" | "threadline";
/** What chose a store's path. */
export type ChosenBy = "argument" | "variable" | "configuration" | "default";
/** A stable name for a kind of problem: the same in Rust, Node's `error.code` and Python's exceptions. */
export type Code =
  | "missing"
  | "empty"
  | "unreadable"
  | "damaged"
  | "other-directory"
  | "directory-missing"
  | "archived"
  | "subagent"
  | "unsupported-format"
  | "base-missing"
  | "in-use"
  | "held-by-daemon"
  | "invalid-id"
  | "ambiguous-id"
  | "invalid-argument"
  | "nothing-to-carry"
  | "cancelled"
  | "internal"
  | "line-too-long"
  | "too-large"
  | "window-exhausted"
  | "not-a-file"
  | "is-a-directory"
  | "not-a-directory"
  | "symlink"
  | "unwritable"
  | "disk-full"
  | "lock-timeout"
  | "newer-format"
  | "conflict"
  | "binding-differs"
  | "context-rebuilt"
  | "context-outdated"
  | "litter"
  | "not-ready"
  | "draft-present"
  | "unsafe-prompt"
  | "not-delivered"
  | "delivery-unknown"
  | "sign-in-required"
  | "action-unavailable"
  | "orphaned"
  | "outcome-unknown"
  | "already-completed"
  | "already-settled"
  | "system-prompt-ignored"
  | "briefing-indirect"
  | "spawn-failed"
  | "node-unusable"
  | "agent-not-found"
  | "agent-off-path"
  | "agent-too-old"
  | "agent-hangs"
  | "agent-crashes"
  | "agent-untested"
  | "unknown-records"
  | "port-unavailable"
  | "config-invalid"
  | "mcp-command-missing"
  | "saved-elsewhere"
  | "cleanup-near";
/** How much a finding matters. */
export type Severity = "info" | "warning" | "error";
/** How a tool call went. */
export type ToolStatus = "ok" | "error" | "refused" | "unknown";
/** What a tool does to a file. */
export type FileAction = "write" | "edit" | "delete";
/** What preparing did to the context file. */
export type ContextOutcome = "current" | "migrated" | "rewritten";
/** What became of a `CanvasPage`. */
export type CanvasOutcome = "written" | "unchanged" | "kept";
/** Where an attempt stands. It is worked out when it is read. */
export type AttemptState = "running" | "orphaned" | "unknown" | "settled";
/** The condition of a context file. */
export type ContextState = "absent" | "current" | "legacy" | "malformed" | "unusable";
/** What a repair does to a file. */
export type RepairAction = "migrate" | "rebuild" | "sweep";
/** What a piece of text is. */
export type Role = "prompt" | "reply" | "tool-input" | "tool-output" | "other";

/** A row of a host's registry, in Agent Studio's shape. Its other fields are ignored. */
export interface RegistryRow {
  /** The host's id for the terminal session. */
  id: string;
  /** The agent's id for the conversation, once it has reported one. */
  agentSessionId?: string | null;
  /** The agent: `claude-code` or `codex`. Rows of any other are passed over. */
  harness: string;
  /** The session's directory. */
  cwd: string;
  /** The host's title. */
  title?: string | null;
  /** When it was opened, in RFC 3339. */
  createdAt?: string | null;
  /** When it was last used, in RFC 3339. */
  lastActiveAt?: string | null;
  /** The project bound to it. */
  boundWorkflowPath?: string | null;
}
/** What the context file should say. Other keys are ignored, so a host can pass its own rows. */
export interface ContextSpec {
  /** The terminal session that is being launched. */
  session: ContextSession;
  /** The project bound to it. */
  boundAgent?: ContextProject | null;
  /** Every project that the host knows, in any order. */
  agents?: ContextProject[];
}
/** A host's terminal session. */
export interface ContextSession {
  /** The host's id for it. */
  id: string;
  /** Its directory. */
  cwd: string;
  /** The coding agent that runs in it. */
  harness: Agent;
}
/** A project that Studio builds, which it calls an agent. */
export interface ContextProject {
  /** Its name. */
  name: string;
  /** Its directory. */
  path: string;
  /** The id of its deployed definition. */
  definitionId?: number | null;
}
/** What to pass to an agent. Codex has no use for the three paths or for `maxTurns`, and goes without them. */
export interface AgentOptions {
  /** The program, if not `claude` or `codex` from PATH. */
  binary?: string | null;
  /** Arguments that come before all others, such as the script for an interpreter. */
  binaryArgs?: string[];
  /** Variables to set, or with null, to unset. */
  binaryEnv?: {
    [k: string]: string | null;
  };
  /** How it runs. */
  mode?: LaunchMode;
  /** The first thing to send. Only an interactive launch can do without. */
  prompt?: string | null;
  /** Text to add to the system prompt. */
  systemPrompt?: string | null;
  /** A file of further settings. */
  settingsFile?: string | null;
  /** A file of MCP servers. */
  mcpConfigFile?: string | null;
  /** A folder to load as a plugin. */
  pluginDir?: string | null;
  /** The model. */
  model?: string | null;
  /** The most turns that it may take. */
  maxTurns?: number | null;
  /** Passes Agent Studio's flags, which let the agent act without asking. */
  studioPermissions?: boolean;
  /** Further flags, which go just before the prompt. */
  extraArgs?: string[];
}
/** The paths that a caller names. Any that it leaves out are found as the agents find them. */
export interface StoreOptions {
  /** The home that holds the stores. Naming it switches the environment variables off. */
  home?: string | null;
  /** Claude Code's store. */
  claudeDir?: string | null;
  /** Codex's store. */
  codexDir?: string | null;
  /** Agent Studio's state root. */
  stateRoot?: string | null;
  /** Threadline's own folder. */
  ownDir?: string | null;
}
/** Which conversations to list. */
export interface ListOptions {
  /** The directory, which need not exist. Without one, every directory. */
  cwd?: string | null;
  /** Only one agent's. */
  agent?: Agent | null;
  /** Whether subagents get rows too. */
  subagents?: boolean;
  /** Whether the other worktrees of the directory's git repository are listed too. */
  worktrees?: boolean;
  /** Files of up to so many bytes are read whole, for exact turns. The default is 5 MiB; 0 is the fastest. */
  scanLimit?: (number | "all") | null;
  /** Only the newest so many. */
  limit?: number | null;
}
/** Where to look for an id. */
export interface Lookup {
  /** Only among one agent's conversations, which is also quicker. */
  agent?: Agent | null;
}
/** What to verify a conversation against. */
export interface VerifyOptions {
  /** Where it would be resumed. Without one, its own directory. */
  cwd?: string | null;
  /** Look only among one agent's conversations. */
  agent?: Agent | null;
}
/** How to write a briefing. */
export interface BriefRequest {
  /** The budget, at four characters a token. The default is 6,000. */
  maxTokens?: number | null;
  /** Where the new conversation will run, if not where the old one did. */
  cwd?: string | null;
  /** Look only among one agent's conversations. */
  agent?: Agent | null;
}
/** A page that a host has rendered for a project. */
export interface CanvasPage {
  /** The project's directory. A relative one is taken from the workspace's. */
  project: string;
  /** The page. */
  html: string;
  /** Whether the page is only a placeholder or an error panel. */
  failed?: boolean;
  /** Whether a person asked for it, and so should see even a failure. */
  retry?: boolean;
}
/** What to launch. */
export interface LaunchRequest {
  /** The conversation to resume or continue: its id, or a unique prefix. */
  id?: string | null;
  /** The agent to run. By default it is the conversation's own, and Claude Code for a new one. */
  agent?: Agent | null;
  /** Where to run it. By default it is the conversation's directory, and the current one for a new one. */
  cwd?: string | null;
  /** A name for this piece of work. Once it has completed on this conversation, it is not run again. */
  key?: string | null;
  /** What this host calls itself, for whoever finds the conversation in use. */
  label?: string | null;
  /** What the context file should say. Without it, only a conversation in Studio's registry gets that file. */
  context?: ContextSpec | null;
  /** The budget of a continuation's briefing. */
  maxTokens?: number | null;
  /** Makes the same checks and gives the plan, but takes no lease and writes nothing, not even the briefing's file. */
  dryRun?: boolean;
  /** What to pass to the agent. */
  options?: AgentOptions;
}
/** A command line to build. */
export interface PlanRequest {
  /** The agent; Claude Code by default. */
  agent?: Agent | null;
  /** The directory to run it in. */
  cwd?: string;
  /** The conversation to resume. Without one, a new one starts. */
  resume?: string | null;
  /** A UUID for the new conversation. Codex chooses its own. */
  newId?: string | null;
  /** A file to add to the system prompt. Codex cannot take one. */
  systemPromptFile?: string | null;
  /** A profile for Codex to put over its configuration. Claude Code has none. */
  profile?: string | null;
  /** The prompt, the mode and the other options. */
  options?: AgentOptions;
}
/** Which launches to look at. An empty query means all. */
export interface ActivityQuery {
  /** Only conversations whose id starts with this. */
  id?: string | null;
  /** Only this agent's conversations. */
  agent?: Agent | null;
  /** Only launches in this directory, and those elsewhere that block its conversations. */
  cwd?: string | null;
}
/** A person's verdict on an attempt whose outcome is unknown. */
export interface ResolveRequest {
  /** The conversation's id, or a unique prefix. */
  id: string;
  /** Its agent. */
  agent?: Agent | null;
  /** The attempt's number. */
  attempt: number;
  /** How it ended. */
  outcome: AttemptOutcome;
  /** How the person knows. */
  reason: string;
  /** That the person has checked that the agent is no longer running. It must be true. */
  confirmStopped?: boolean;
}
/** What to examine. */
export interface DoctorRequest {
  /** The project's directory; the current one by default. */
  cwd?: string | null;
  /** A port that a host wants to listen on. */
  port?: number | null;
  /** How long a program gets to answer `--version`, in milliseconds; 5,000 by default. */
  timeoutMs?: number | null;
}
/** Which workspace to mend. */
export interface RepairRequest {
  /** Its directory; the current one by default. */
  cwd?: string | null;
  /** What a malformed context file should say. By default, what Studio knows of its latest session there. */
  context?: ContextSpec | null;
  /** Only says what would be done. */
  dryRun?: boolean;
}
/** What a host knows. A fact that is left out counts as not met. */
export interface HostFacts {
  /** The person is signed in to the host. */
  signedIn?: boolean;
  /** The state of the agent's terminal. Null when there is no live terminal. */
  state?: State | null;
  /** Why that terminal is blocked. */
  reason?: BlockedReason | null;
  /** The project has a source directory. */
  hasSourceDirectory?: boolean;
  /** The host knows the project. */
  projectKnown?: boolean;
  /** The project's `sapiom.json` is valid. */
  manifestValid?: boolean;
  /** The project's deployment. Null when there is none. */
  deployment?: DeploymentState | null;
}
/** Which rows an audit gives, and how much they show. */
export interface AuditOptions {
  /** Only what happened from this time on: RFC 3339, a date or local time in `tz`, or an age such as `7d`. */
  since?: string | null;
  /** Only what happened before this time, spelled like `since`. */
  until?: string | null;
  /** The IANA time zone of days and of times without an offset. The default is this machine's. */
  tz?: string | null;
  /** Only the conversations of this directory and of those under it. It must exist, or a conversation must name it. */
  cwd?: string | null;
  /** Only one agent's. */
  agent?: Agent | null;
  /** Whether credentials are shown as they are, and not masked. */
  reveal?: boolean;
}
/** How to search. */
export interface SearchOptions {
  /** Whether the text is a regular expression, in the syntax of Rust's `regex` crate. */
  regex?: boolean;
  /** How many hits to give. The default is 1,000. */
  limit?: number | null;
}
/** The homes to read, and the filters. */
export interface AuditRequest {
  /** The home that holds the stores. Naming it switches the environment variables off. */
  home?: string | null;
  /** Claude Code's store. */
  claudeDir?: string | null;
  /** Codex's store. */
  codexDir?: string | null;
  /** Agent Studio's state root. */
  stateRoot?: string | null;
  /** Threadline's own folder. */
  ownDir?: string | null;
  /** Several homes, as paths or by label. What is repeated among them counts once. */
  homes?:
    | (
        | string[]
        | {
            [k: string]: string;
          }
      )
    | null;
  /** Only what happened from this time on: RFC 3339, a date or local time in `tz`, or an age such as `7d`. */
  since?: string | null;
  /** Only what happened before this time, spelled like `since`. */
  until?: string | null;
  /** The IANA time zone of days and of times without an offset. The default is this machine's. */
  tz?: string | null;
  /** Only the conversations of this directory and of those under it. It must exist, or a conversation must name it. */
  cwd?: string | null;
  /** Only one agent's. */
  agent?: Agent | null;
  /** Whether credentials are shown as they are, and not masked. */
  reveal?: boolean;
}
/** How to submit a prompt. */
export interface SubmitOptions {
  /** What to do with text that is already in the composer. The default is `refuse`. */
  draft?: DraftPolicy & string;
  /** Whether to type while the agent works. The agent holds the prompt until it can take it up. */
  queue?: boolean;
}
/** The answer to a `Query`. */
export interface Listing {
  /** The conversations, newest first, ties by id. */
  sessions: Session[];
  /** How many more conversations the option `worktrees` would add, from the repository's other worktrees. */
  inOtherWorktrees: number;
  /** Where it looked. */
  sources: StoreReport[];
  /** What could not be read. */
  findings: Finding[];
}
/** One conversation. */
export interface Session {
  /** The agent's id for it. */
  id: string;
  /** The agent that held it. */
  agent: Agent;
  /** The directory that it belongs to: where it started, or where the agent later moved it. */
  cwd: string | null;
  /** The person's name for it, else the agent's, a summary or the first prompt: masked, of at most 120 characters. */
  title: string | null;
  /** The time of its latest record, else its file's. */
  lastActiveAt: string;
  /** The last branch recorded; null outside git. */
  branch: string | null;
  /** The prompts from a person that are in effect, inherited ones included; null if they were not counted. */
  turns: number | null;
  /** Whose it is. */
  kind: SessionKind;
  /** Where it is known from. */
  sources: SessionSource[];
  /** The host's id for its latest terminal session. */
  hostSessionId: string | null;
  /** The path of the project that the host has bound to it. */
  binding: string | null;
  /** The agent's transcript. */
  path: string | null;
  /** The time of its first record. */
  createdAt: string | null;
  /** How it can be picked up, judging by what was read. Verify before offering to resume. */
  continuation: Continuation;
  /** Why that is not `resume`. */
  reason: Reason | null;
  /** The conversation that it was handed over from, with a briefing. */
  continues: ConversationId | null;
}
/** What names a conversation among those of every agent. */
export interface ConversationId {
  /** The agent that held it. */
  agent: Agent;
  /** The agent's id for it. */
  id: string;
}
/** One store that was searched. */
export interface StoreReport {
  /** Whose it is. */
  store: StoreKind;
  /** Its folder. */
  path: string;
  /** What chose that folder. */
  chosenBy: ChosenBy;
  /** Whether the folder is there. */
  exists: boolean;
  /** The rows that it contributed to. */
  rows: number;
}
/** A problem, where it is and what to do about it. */
export interface Finding {
  /** The kind of problem. Branch on this, never on the message. */
  code: Code;
  /** How much it matters. */
  severity: Severity;
  /** The file or folder concerned. */
  path: string | null;
  /** The byte offset in that file, after any decompression. */
  offset: number | null;
  /** What happened. */
  message: string;
  /** What to do about it. */
  remedy: string;
}
/** The answer to "would the agent resume this conversation here?". */
export interface Verification {
  /** Whether it would. */
  resumable: boolean;
  /** Why not. */
  reason: Reason | null;
  /** The directory in which it can be resumed, if it can be anywhere. */
  resumeIn: string | null;
  /** The conversation, if there is one with that id. */
  session: Session | null;
  /** The refusal with its remedy, first, and then any damage that was seen. */
  findings: Finding[];
}
/** A conversation as it is recorded. Credentials are not masked. */
export interface Transcript {
  /** Its row. */
  session: Session;
  /** Its turns, oldest first. */
  turns: Turn[];
  /** What could not be read. */
  findings: Finding[];
}
/** A prompt and all that the agent did about it. */
export interface Turn {
  /** What was asked; null for a turn that no person started. */
  prompt: string | null;
  /** When. */
  promptAt: string | null;
  /** All that the agent said, with a blank line between messages. */
  reply: string | null;
  /** The tools that it used. */
  toolCalls: TurnToolCall[];
  /** The model that answered last. */
  model: string | null;
  /** What it cost, if that is recorded. */
  usage: Tokens | null;
  /** Whether the agent is recorded to have finished it. A turn that failed or was interrupted is not completed. */
  completed: boolean;
  /** The error that it stopped on, such as a usage limit. */
  error: string | null;
  /** Whether it was taken back by a rewind or rollback. */
  discarded: boolean;
}
/** A tool call with its result. */
export interface TurnToolCall {
  /** The tool. */
  name: string;
  /** Its arguments as the agent wrote them: usually JSON, otherwise a patch or a script. */
  input: string;
  /** Its answer; null if none is recorded. */
  output: string | null;
  /** Whether it is known to have failed or been refused. */
  isError: boolean;
  /** How it went. */
  status: ToolStatus;
  /** Whether it is known only from the source of a script, and so may not have run. */
  fromSource: boolean;
  /** The shell command, if it ran one. */
  command: string | null;
  /** The files that it set out to change. */
  files: FileChange[];
}
/** A change to a file. */
export interface FileChange {
  /** The file; absolute when the call's directory is known. */
  path: string;
  /** What was to be done to it. */
  action: FileAction;
}
/** Token counts, with one meaning for every agent. */
export interface Tokens {
  /** Input that was not cached. */
  input: number;
  /** Input read from the cache. */
  cacheRead: number;
  /** Input written to the cache. */
  cacheWrite: number;
  /** Output, reasoning included. */
  output: number;
}
/** A partial reconstruction of a conversation, in Markdown, with credentials masked. */
export interface Briefing {
  /** The briefing. */
  text: string;
  /** The turns that it quotes, those of earlier conversations included. */
  turnsKept: number;
  /** The turns that it leaves out. */
  turnsDropped: number;
  /** What it holds, in short phrases for a person, such as `the opening request`. */
  carried: string[];
  /** The conversation that it is about, with the binding that carries forward. */
  session: Session;
  /** What could not be read. */
  findings: Finding[];
}
/** What `History::keep` did. */
export interface Kept {
  /** The ids of the conversations whose records were written. */
  saved: string[];
  /** How many records were up to date already. */
  unchanged: number;
  /** What could not be read or saved. A finding of severity `error` is a conversation that was not kept. */
  findings: Finding[];
}
/** The context file, ready for an agent. */
export interface PreparedContext {
  /** What was done. */
  outcome: ContextOutcome;
  /** Where a recovery copy is, and how the file differs from the spec. */
  findings: Finding[];
}
/** A project's render file. */
export interface SavedCanvas {
  /** The file. */
  path: string;
  /** What was done. */
  outcome: CanvasOutcome;
}
/** Everything that was prepared for a launch. */
export interface LaunchDetails {
  /** The process to start. */
  plan: Plan;
  /** The agent that it starts. */
  agent: Agent;
  /** The conversation that will run. Codex names a new one only once it has started. */
  id: string | null;
  /** The conversation that is resumed or continued. */
  source: Session | null;
  /** The attempt's number within the source, or else the new id; null for a dry run or if there is neither. */
  attempt: number | null;
  /** What was done to the context file; null if that step did not apply. */
  context: ContextOutcome | null;
  /** The briefing that a continuation carries, when it starts and whenever it is resumed. */
  briefing: string | null;
  /** What the briefing holds, in short phrases for a person. */
  carried: string[];
  /** Warnings. */
  findings: Finding[];
}
/** A process to start. No shell is involved. */
export interface Plan {
  /** The program. */
  command: string;
  /** Its arguments. */
  args: string[];
  /** Changes to the host's environment. Null unsets a variable. */
  env: {
    [k: string]: string | null;
  };
  /** Its directory. */
  cwd: string;
}
/** The answer to an `ActivityQuery`. */
export interface Activity {
  /** The hosts that hold a lease now. */
  owners: Owner[];
  /** The attempts, by conversation and then oldest first. */
  attempts: Attempt[];
  /** What a launch would be refused or warned with, and what could not be read. */
  findings: Finding[];
}
/** A host that took a conversation's lease. */
export interface Owner {
  /** The conversation. */
  id: string;
  /** The conversation's agent. */
  agent: Agent;
  /** The directory of the launch. */
  cwd: string;
  /** The host's process. */
  pid: number;
  /** The name of the host's machine. */
  machine: string;
  /** What the host calls itself. */
  label: string | null;
  /** When it took the lease. */
  since: string;
}
/** One launch of a conversation. */
export interface Attempt {
  /** Its number within the conversation, from 1. */
  number: number;
  /** The conversation, and the host that launched it. */
  owner: Owner;
  /** Where it stands. */
  state: AttemptState;
  /** Whether it carried a prompt. */
  prompted: boolean;
  /** The caller's key for the work. */
  key: string | null;
  /** The agent's process, if the host lived to record it. */
  agentPid: number | null;
  /** How it ended. */
  outcome: AttemptOutcome | null;
  /** The reason that a person gave when resolving it. */
  reason: string | null;
  /** What the transcript has gained since it began. Given while unknown and by `resolve`, if it can be read. */
  gained: AttemptProgress | null;
}
/** What a transcript has gained since an attempt began. It is shown to a person, and never sets the outcome. */
export interface AttemptProgress {
  /** The prompts from a person. */
  prompts: number;
  /** The start of the last prompt, with credentials masked. */
  lastPrompt: string | null;
  /** The tool calls. */
  toolCalls: number;
  /** The tool calls that have no result, and so may or may not have run. */
  unansweredCalls: number;
  /** Whether the agent finished its last turn. */
  turnEnded: boolean;
}
/** What the doctor found. It holds paths and prompts: to pass it on, use a `DoctorReport`. */
export interface Diagnosis {
  /** Whether no finding is an error. */
  healthy: boolean;
  /** The directory that was examined. */
  cwd: string;
  /** Node, the agents and git. */
  programs: ProgramCheck[];
  /** The stores that were searched, and the rows that each has for the directory. */
  stores: StoreReport[];
  /** The condition of the context file. */
  context: ContextState;
  /** The hosts that have a conversation open there. */
  owners: Owner[];
  /** The attempts there that have no outcome. */
  attempts: Attempt[];
  /** Every problem with its remedy, the gravest first. */
  findings: Finding[];
}
/** How a program answered `--version`. */
export interface ProgramCheck {
  /** Its usual name: `node`, `claude`, `codex` or `git`. */
  name: string;
  /** Whether it can be used. */
  ok: boolean;
  /** Where it was found. */
  path: string | null;
  /** The first `N.N.N` of its answer. A program that gives none passes. */
  version: string | null;
  /** Why it cannot be used, or that it is newer than any tested. */
  code: Code | null;
}
/** A `Diagnosis` without anything that is the person's own. */
export interface DoctorReport {
  /** Threadline's version. */
  version: string;
  /** The operating system. */
  os: string;
  /** The processor's architecture. */
  arch: string;
  /** Whether no finding is an error. */
  healthy: boolean;
  /** Node, the agents and git, without their paths. */
  programs: ProgramCheck[];
  /** The stores that were searched. */
  stores: ReportedStore[];
  /** The condition of the context file. */
  context: ContextState;
  /** How many hosts have a conversation open. */
  owners: number;
  /** The state of each attempt that has no outcome. */
  attempts: AttemptState[];
  /** The problems. */
  findings: ReportedFinding[];
}
/** A store, without its path. */
export interface ReportedStore {
  /** Whose it is. */
  store: StoreKind;
  /** What chose its folder. */
  chosenBy: ChosenBy;
  /** Whether the folder is there. */
  exists: boolean;
  /** The rows that it contributed to. */
  rows: number;
}
/** The findings of one kind in one place. */
export interface ReportedFinding {
  /** Their kind. */
  code: Code;
  /** How much they matter. */
  severity: Severity;
  /** A placeholder for the folder that they concern, such as `<project>`. */
  place: string | null;
  /** How many there are. */
  count: number;
}
/** What a repair did, or would do. */
export interface Repair {
  /** The changes. */
  steps: RepairStep[];
  /** Where the recovery copy is, and what could not be mended. */
  findings: Finding[];
}
/** One change of a repair. */
export interface RepairStep {
  /** What is done. */
  action: RepairAction;
  /** The file that is changed. */
  path: string;
}
/** The state of an agent's terminal at one moment. */
export interface Status {
  /** What the terminal is doing. */
  state: State;
  /** What the dialog asks for. Null unless the state is `blocked`. */
  reason: BlockedReason | null;
  /** What decided. */
  evidence: Evidence;
  /** Whether the composer holds text. A placeholder or a suggestion is not a draft. */
  draft: boolean;
  /** When a timer could next change the state, in milliseconds on the host's clock. Null when only input can. */
  nextChangeAt: number | null;
}
/** What decided a state. */
export interface Evidence {
  /** The name of the rule. It is for people and bug reports, and may change between versions. */
  rule: string;
  /** The screen line that the rule matched, cut to 200 characters. Null when a timer or a signal decided. */
  line: string | null;
}
/** One step of typing a prompt. */
export interface InputWrite {
  /** What to write to the terminal now, as UTF-8. Empty while the step only waits for the agent. */
  data: string;
  /**
   * How many milliseconds to go on feeding output before submitting the same text again. Null once the agent has
   * taken the prompt.
   */
  againInMs: number | null;
}
/** Tokens, added up. */
export interface UsageReport {
  /** The groups. */
  rows: UsageGroup[];
  /** Their sum. */
  total: Tokens;
  /** The time zone of the days. */
  timeZone: string;
  /** What was read. */
  coverage: Coverage;
  /** What could not be. */
  findings: Finding[];
}
/** The responses of one day, model, directory or conversation. */
export interface UsageGroup {
  /** The date, model, directory or conversation id; `unknown` where it is not recorded. */
  key: string;
  /** A conversation's title. */
  title: string | null;
  /** Input that was not cached. */
  input: number;
  /** Input read from the cache. */
  cacheRead: number;
  /** Input written to the cache. */
  cacheWrite: number;
  /** Output, reasoning included. */
  output: number;
  /** How many there were. */
  responses: number;
}
/** What was read for an answer, and what could not be. */
export interface Coverage {
  /** The files that were read. */
  files: number;
  /** Their size on disk. */
  bytes: number;
  /** The lines that were skipped, or only partly recovered. */
  damagedLines: number;
  /** How many records there were of each type that this version does not know. */
  unknownRecords: {
    [k: string]: number;
  };
  /** The files and folders that could not be read. */
  unreadable: string[];
  /** The rows that were left out because another file holds them too. */
  copies: number;
}
/** What a search found. */
export interface SearchResult {
  /** The newest hits, newest first. */
  hits: Hit[];
  /** How many there are, those beyond the limit included. */
  total: number;
  /** What was read. Damage is looked for only in the files that may match. */
  coverage: Coverage;
  /** What could not be read. */
  findings: Finding[];
}
/** A prompt, reply, tool input or tool output that matches. */
export interface Hit {
  /** The conversation's id; for a subagent's text, that of the conversation that started it. */
  id: string | null;
  /** The agent. */
  agent: Agent;
  /** What the text is. */
  role: Role;
  /** Its first match with the text around it, on one line. */
  snippet: string;
  /** The part of the snippet that matched. */
  matched: string;
  /** When it was written. */
  at: string | null;
  /** The directory that the conversation belongs to. */
  cwd: string | null;
  /** The label of the home that holds it. */
  home: string;
  /** The file that records it. */
  path: string | null;
  /** The line of that file, from 1. */
  line: number | null;
}
