"""The records that calls take and give. Generated from the Rust definitions by scripts/generate-types. Do not edit."""

from __future__ import annotations

from datetime import datetime
from typing import Literal, TypeAlias

from msgspec import UNSET, Struct, UnsetType, field


class RegistryRow(Struct, kw_only=True):
    """A row of a host's registry, in Agent Studio's shape. Its other fields are ignored."""

    id: str
    """The host's id for the terminal session."""

    harness: str
    """The agent: `claude-code` or `codex`. Rows of any other are passed over."""

    cwd: str
    """The session's directory."""

    agent_session_id: str | UnsetType | None = field(name="agentSessionId", default=UNSET)
    """The agent's id for the conversation, once it has reported one."""

    title: str | UnsetType | None = UNSET
    """The host's title."""

    created_at: str | UnsetType | None = field(name="createdAt", default=UNSET)
    """When it was opened, in RFC 3339."""

    last_active_at: str | UnsetType | None = field(name="lastActiveAt", default=UNSET)
    """When it was last used, in RFC 3339."""

    bound_workflow_path: str | UnsetType | None = field(name="boundWorkflowPath", default=UNSET)
    """The project bound to it."""


Agent: TypeAlias = Literal["claude-code", "codex"]


class ContextProject(Struct, kw_only=True):
    """A project that Studio builds, which it calls an agent."""

    name: str
    """Its name."""

    path: str
    """Its directory."""

    definition_id: float | UnsetType | None = field(name="definitionId", default=UNSET)
    """The id of its deployed definition."""


LaunchMode: TypeAlias = Literal["interactive", "print", "task"]


HostAction: TypeAlias = Literal["type", "local-run", "deploy", "prod-run"]


HostSignal: TypeAlias = Literal["session-start", "exit"]


DeploymentState: TypeAlias = Literal["draft", "linked", "building", "failed", "ready"]


DraftPolicy: TypeAlias = Literal["refuse", "append", "clear"]


GroupBy: TypeAlias = Literal["day", "model", "project", "session"]


Continuation: TypeAlias = Literal["resume", "continue", "none"]


PromptSource: TypeAlias = Literal["transcript", "prompt-log"]


ToolStatus: TypeAlias = Literal["ok", "error", "refused", "unknown"]


FileAction: TypeAlias = Literal["write", "edit", "delete"]


class UsageRow(Struct, kw_only=True):
    """One response from a model, and what it cost."""

    home: str
    """The label of the home that holds it."""

    agent: Agent
    """The agent."""

    id: str | None
    """The conversation's id; for a subagent's work, that of the conversation that started it."""

    cwd: str | None
    """The directory that the conversation belongs to."""

    at: datetime | None
    """When it happened."""

    subagent: bool
    """Whether it is a subagent's doing."""

    model: str | None
    """The model."""

    input: int
    """Input that was not cached."""

    cache_read: int = field(name="cacheRead")
    """Input read from the cache."""

    cache_write: int = field(name="cacheWrite")
    """Input written to the cache."""

    output: int
    """Output, reasoning included."""

    response: str
    """A name that is the same in every copy of the home."""

    path: str | None
    """The file that records it."""

    line: int | None
    """The line of that file, from 1."""


Role: TypeAlias = Literal["prompt", "reply", "tool-input", "tool-output", "other"]


SessionKind: TypeAlias = Literal["conversation", "subagent"]


SessionSource: TypeAlias = Literal["native", "registry", "record"]


Reason: TypeAlias = Literal[
    "missing",
    "empty",
    "unreadable",
    "damaged",
    "other-directory",
    "directory-missing",
    "archived",
    "subagent",
    "unsupported-format",
    "base-missing",
    "in-use",
    "invalid-id",
]


class ConversationId(Struct, kw_only=True):
    """What names a conversation among those of every agent."""

    agent: Agent
    """The agent that held it."""

    id: str
    """The agent's id for it."""


StoreKind: TypeAlias = Literal["claude-code", "codex", "agent-studio", "threadline"]


ChosenBy: TypeAlias = Literal["argument", "variable", "configuration", "default"]


Code: TypeAlias = Literal[
    "missing",
    "empty",
    "unreadable",
    "damaged",
    "other-directory",
    "directory-missing",
    "archived",
    "subagent",
    "unsupported-format",
    "base-missing",
    "in-use",
    "held-by-daemon",
    "invalid-id",
    "ambiguous-id",
    "invalid-argument",
    "nothing-to-carry",
    "cancelled",
    "internal",
    "line-too-long",
    "too-large",
    "window-exhausted",
    "not-a-file",
    "is-a-directory",
    "not-a-directory",
    "symlink",
    "unwritable",
    "disk-full",
    "lock-timeout",
    "newer-format",
    "conflict",
    "binding-differs",
    "context-rebuilt",
    "context-outdated",
    "litter",
    "not-ready",
    "draft-present",
    "unsafe-prompt",
    "not-delivered",
    "delivery-unknown",
    "sign-in-required",
    "action-unavailable",
    "orphaned",
    "outcome-unknown",
    "already-completed",
    "already-settled",
    "system-prompt-ignored",
    "briefing-indirect",
    "spawn-failed",
    "node-unusable",
    "agent-not-found",
    "agent-off-path",
    "agent-too-old",
    "agent-hangs",
    "agent-crashes",
    "agent-untested",
    "unknown-records",
    "port-unavailable",
    "config-invalid",
    "mcp-command-missing",
    "saved-elsewhere",
    "cleanup-near",
]


Severity: TypeAlias = Literal["info", "warning", "error"]


class FileChange(Struct, kw_only=True):
    """A change to a file."""

    path: str
    """The file; absolute when the call's directory is known."""

    action: FileAction
    """What was to be done to it."""


class Tokens(Struct, kw_only=True):
    """Token counts, with one meaning for every agent."""

    input: int
    """Input that was not cached."""

    cache_read: int = field(name="cacheRead")
    """Input read from the cache."""

    cache_write: int = field(name="cacheWrite")
    """Input written to the cache."""

    output: int
    """Output, reasoning included."""


ContextOutcome: TypeAlias = Literal["current", "migrated", "rewritten"]


CanvasOutcome: TypeAlias = Literal["written", "unchanged", "kept"]


class Plan(Struct, kw_only=True):
    """A process to start. No shell is involved."""

    command: str
    """The program."""

    args: list[str]
    """Its arguments."""

    env: dict[str, str | None]
    """Changes to the host's environment. Null unsets a variable."""

    cwd: str
    """Its directory."""


class Owner(Struct, kw_only=True):
    """A host that took a conversation's lease."""

    id: str
    """The conversation."""

    agent: Agent
    """The conversation's agent."""

    cwd: str
    """The directory of the launch."""

    pid: int
    """The host's process."""

    machine: str
    """The name of the host's machine."""

    label: str | None
    """What the host calls itself."""

    since: datetime
    """When it took the lease."""


AttemptState: TypeAlias = Literal["running", "orphaned", "unknown", "settled"]


AttemptOutcome: TypeAlias = Literal["completed", "failed", "cancelled"]


class AttemptProgress(Struct, kw_only=True):
    """What a transcript has gained since an attempt began. It is shown to a person, and never sets the outcome."""

    prompts: int
    """The prompts from a person."""

    last_prompt: str | None = field(name="lastPrompt")
    """The start of the last prompt, with credentials masked."""

    tool_calls: int = field(name="toolCalls")
    """The tool calls."""

    unanswered_calls: int = field(name="unansweredCalls")
    """The tool calls that have no result, and so may or may not have run."""

    turn_ended: bool = field(name="turnEnded")
    """Whether the agent finished its last turn."""


class ProgramCheck(Struct, kw_only=True):
    """How a program answered `--version`."""

    name: str
    """Its usual name: `node`, `claude`, `codex` or `git`."""

    ok: bool
    """Whether it can be used."""

    path: str | None
    """Where it was found."""

    version: str | None
    """The first `N.N.N` of its answer. A program that gives none passes."""

    code: Code | None
    """Why it cannot be used, or that it is newer than any tested."""


ContextState: TypeAlias = Literal["absent", "current", "legacy", "malformed", "unusable"]


class ReportedStore(Struct, kw_only=True):
    """A store, without its path."""

    store: StoreKind
    """Whose it is."""

    chosen_by: ChosenBy = field(name="chosenBy")
    """What chose its folder."""

    exists: bool
    """Whether the folder is there."""

    rows: int
    """The rows that it contributed to."""


class ReportedFinding(Struct, kw_only=True):
    """The findings of one kind in one place."""

    code: Code
    """Their kind."""

    severity: Severity
    """How much they matter."""

    place: str | None
    """A placeholder for the folder that they concern, such as `<project>`."""

    count: int
    """How many there are."""


RepairAction: TypeAlias = Literal["migrate", "rebuild", "sweep"]


State: TypeAlias = Literal["starting", "ready", "busy", "blocked", "unknown"]


BlockedReason: TypeAlias = Literal["trust", "auth", "first-run", "permission", "other"]


class Evidence(Struct, kw_only=True):
    """What decided a state."""

    rule: str
    """The name of the rule. It is for people and bug reports, and may change between versions."""

    line: str | None
    """The screen line that the rule matched, cut to 200 characters. Null when a timer or a signal decided."""


class InputWrite(Struct, kw_only=True):
    """One step of typing a prompt."""

    data: str
    """What to write to the terminal now, as UTF-8. Empty while the step only waits for the agent."""

    again_in_ms: int | None = field(name="againInMs")
    """
    How many milliseconds to go on feeding output before submitting the same text again. Null once the agent has
    taken the prompt.
    """


class UsageGroup(Struct, kw_only=True):
    """The responses of one day, model, directory or conversation."""

    key: str
    """The date, model, directory or conversation id; `unknown` where it is not recorded."""

    title: str | None
    """A conversation's title."""

    input: int
    """Input that was not cached."""

    cache_read: int = field(name="cacheRead")
    """Input read from the cache."""

    cache_write: int = field(name="cacheWrite")
    """Input written to the cache."""

    output: int
    """Output, reasoning included."""

    responses: int
    """How many there were."""


class Coverage(Struct, kw_only=True):
    """What was read for an answer, and what could not be."""

    files: int
    """The files that were read."""

    bytes: int
    """Their size on disk."""

    damaged_lines: int = field(name="damagedLines")
    """The lines that were skipped, or only partly recovered."""

    unknown_records: dict[str, int] = field(name="unknownRecords")
    """How many records there were of each type that this version does not know."""

    unreadable: list[str]
    """The files and folders that could not be read."""

    copies: int
    """The rows that were left out because another file holds them too."""


class Hit(Struct, kw_only=True):
    """A prompt, reply, tool input or tool output that matches."""

    id: str | None
    """The conversation's id; for a subagent's text, that of the conversation that started it."""

    agent: Agent
    """The agent."""

    role: Role
    """What the text is."""

    snippet: str
    """Its first match with the text around it, on one line."""

    matched: str
    """The part of the snippet that matched."""

    at: datetime | None
    """When it was written."""

    cwd: str | None
    """The directory that the conversation belongs to."""

    home: str
    """The label of the home that holds it."""

    path: str | None
    """The file that records it."""

    line: int | None
    """The line of that file, from 1."""


class ContextSession(Struct, kw_only=True):
    """A host's terminal session."""

    id: str
    """The host's id for it."""

    cwd: str
    """Its directory."""

    harness: Agent
    """The coding agent that runs in it."""


class AgentOptions(Struct, kw_only=True):
    """What to pass to an agent. Codex has no use for the three paths or for `maxTurns`, and goes without them."""

    binary: str | UnsetType | None = UNSET
    """The program, if not `claude` or `codex` from PATH."""

    binary_args: list[str] | UnsetType = field(name="binaryArgs", default_factory=list)
    """Arguments that come before all others, such as the script for an interpreter."""

    binary_env: dict[str, str | None] | UnsetType = field(name="binaryEnv", default_factory=dict)
    """Variables to set, or with null, to unset."""

    mode: LaunchMode | UnsetType = UNSET
    """How it runs."""

    prompt: str | UnsetType | None = UNSET
    """The first thing to send. Only an interactive launch can do without."""

    system_prompt: str | UnsetType | None = field(name="systemPrompt", default=UNSET)
    """Text to add to the system prompt."""

    settings_file: str | UnsetType | None = field(name="settingsFile", default=UNSET)
    """A file of further settings."""

    mcp_config_file: str | UnsetType | None = field(name="mcpConfigFile", default=UNSET)
    """A file of MCP servers."""

    plugin_dir: str | UnsetType | None = field(name="pluginDir", default=UNSET)
    """A folder to load as a plugin."""

    model: str | UnsetType | None = UNSET
    """The model."""

    max_turns: int | UnsetType | None = field(name="maxTurns", default=UNSET)
    """The most turns that it may take."""

    studio_permissions: bool | UnsetType = field(name="studioPermissions", default=False)
    """Passes Agent Studio's flags, which let the agent act without asking."""

    extra_args: list[str] | UnsetType = field(name="extraArgs", default_factory=list)
    """Further flags, which go just before the prompt."""


class SessionRow(Struct, kw_only=True):
    """A person's conversation. Its time is that of its latest record."""

    home: str
    """The label of the home that holds it."""

    agent: Agent
    """The agent."""

    id: str | None
    """The conversation's id; for a subagent's work, that of the conversation that started it."""

    cwd: str | None
    """The directory that the conversation belongs to."""

    at: datetime | None
    """When it happened."""

    subagent: bool
    """Whether it is a subagent's doing."""

    title: str | None
    """Its title."""

    branch: str | None
    """The last branch recorded."""

    turns: int | None
    """The prompts that a person sent."""

    created_at: datetime | None = field(name="createdAt")
    """The time of its first record."""

    continuation: Continuation
    """How it can be picked up on this machine."""

    path: str | None
    """The file that records it."""

    line: int | None
    """The line of that file, from 1."""


class PromptRow(Struct, kw_only=True):
    """A prompt that a person sent."""

    home: str
    """The label of the home that holds it."""

    agent: Agent
    """The agent."""

    id: str | None
    """The conversation's id; for a subagent's work, that of the conversation that started it."""

    cwd: str | None
    """The directory that the conversation belongs to."""

    at: datetime | None
    """When it happened."""

    subagent: bool
    """Whether it is a subagent's doing."""

    text: str
    """Its text."""

    source: PromptSource
    """What still holds it."""

    path: str | None
    """The file that records it."""

    line: int | None
    """The line of that file, from 1."""


class ToolCallRow(Struct, kw_only=True):
    """A tool call, joined to its result."""

    home: str
    """The label of the home that holds it."""

    agent: Agent
    """The agent."""

    id: str | None
    """The conversation's id; for a subagent's work, that of the conversation that started it."""

    cwd: str | None
    """The directory that the conversation belongs to."""

    at: datetime | None
    """When it happened."""

    subagent: bool
    """Whether it is a subagent's doing."""

    tool: str
    """The tool. A command that the person ran through the agent has the name `user-shell`."""

    status: ToolStatus
    """How it went."""

    command: str | None
    """The shell command, if it ran one."""

    directory: str | None
    """The directory that it ran in."""

    input: str
    """Its arguments as the agent wrote them: usually JSON, otherwise a patch or a script."""

    output: str | None
    """Its answer; null unless output was asked for."""

    call_id: str = field(name="callId")
    """The agent's id for the call."""

    background: ToolStatus | None
    """How the work went that it left running in the background; null if it left none."""

    from_source: bool = field(name="fromSource")
    """Whether it is known only from the source of a script, and so may not have run."""

    path: str | None
    """The file that records it."""

    line: int | None
    """The line of that file, from 1."""


class FileRow(Struct, kw_only=True):
    """A change that a file tool or a patch set out to make. Changes made by shell commands are not seen."""

    home: str
    """The label of the home that holds it."""

    agent: Agent
    """The agent."""

    id: str | None
    """The conversation's id; for a subagent's work, that of the conversation that started it."""

    cwd: str | None
    """The directory that the conversation belongs to."""

    at: datetime | None
    """When it happened."""

    subagent: bool
    """Whether it is a subagent's doing."""

    file: str
    """The file."""

    action: FileAction
    """What was to be done to it."""

    succeeded: bool | None
    """Whether the tool reported success; null if no outcome is recorded."""

    tool: str
    """The tool."""

    call_id: str = field(name="callId")
    """The agent's id for the call."""

    path: str | None
    """The file that records it."""

    line: int | None
    """The line of that file, from 1."""


class SecretRow(Struct, kw_only=True):
    """A credential, at one place where it was seen."""

    home: str
    """The label of the home that holds it."""

    agent: Agent
    """The agent."""

    id: str | None
    """The conversation's id; for a subagent's work, that of the conversation that started it."""

    cwd: str | None
    """The directory that the conversation belongs to."""

    at: datetime | None
    """When it happened."""

    subagent: bool
    """Whether it is a subagent's doing."""

    kind: str
    """What it is, such as `github-token`."""

    value: str
    """The credential, masked unless the audit reveals."""

    fingerprint: str
    """The start of its SHA-256, which is the same wherever it is seen."""

    role: Role
    """What held it."""

    tool: str | None
    """The tool, if a call held it."""

    path: str | None
    """The file that records it."""

    line: int | None
    """The line of that file, from 1."""


class Session(Struct, kw_only=True):
    """One conversation."""

    id: str
    """The agent's id for it."""

    agent: Agent
    """The agent that held it."""

    cwd: str | None
    """The directory that it belongs to: where it started, or where the agent later moved it."""

    title: str | None
    """The person's name for it, else the agent's, a summary or the first prompt: masked, of at most 120 characters."""

    last_active_at: datetime = field(name="lastActiveAt")
    """The time of its latest record, else its file's."""

    branch: str | None
    """The last branch recorded; null outside git."""

    turns: int | None
    """The prompts from a person that are in effect, inherited ones included; null if they were not counted."""

    kind: SessionKind
    """Whose it is."""

    sources: list[SessionSource]
    """Where it is known from."""

    host_session_id: str | None = field(name="hostSessionId")
    """The host's id for its latest terminal session."""

    binding: str | None
    """The path of the project that the host has bound to it."""

    path: str | None
    """The agent's transcript."""

    created_at: datetime | None = field(name="createdAt")
    """The time of its first record."""

    continuation: Continuation
    """How it can be picked up, judging by what was read. Verify before offering to resume."""

    reason: Reason | None
    """Why that is not `resume`."""

    continues: ConversationId | None
    """The conversation that it was handed over from, with a briefing."""


class StoreReport(Struct, kw_only=True):
    """One store that was searched."""

    store: StoreKind
    """Whose it is."""

    path: str
    """Its folder."""

    chosen_by: ChosenBy = field(name="chosenBy")
    """What chose that folder."""

    exists: bool
    """Whether the folder is there."""

    rows: int
    """The rows that it contributed to."""


class Finding(Struct, kw_only=True):
    """A problem, where it is and what to do about it."""

    code: Code
    """The kind of problem. Branch on this, never on the message."""

    severity: Severity
    """How much it matters."""

    path: str | None
    """The file or folder concerned."""

    offset: int | None
    """The byte offset in that file, after any decompression."""

    message: str
    """What happened."""

    remedy: str
    """What to do about it."""


class Verification(Struct, kw_only=True):
    """The answer to "would the agent resume this conversation here?"."""

    resumable: bool
    """Whether it would."""

    reason: Reason | None
    """Why not."""

    resume_in: str | None = field(name="resumeIn")
    """The directory in which it can be resumed, if it can be anywhere."""

    session: Session | None
    """The conversation, if there is one with that id."""

    findings: list[Finding]
    """The refusal with its remedy, first, and then any damage that was seen."""


class TurnToolCall(Struct, kw_only=True):
    """A tool call with its result."""

    name: str
    """The tool."""

    input: str
    """Its arguments as the agent wrote them: usually JSON, otherwise a patch or a script."""

    output: str | None
    """Its answer; null if none is recorded."""

    is_error: bool = field(name="isError")
    """Whether it is known to have failed or been refused."""

    status: ToolStatus
    """How it went."""

    from_source: bool = field(name="fromSource")
    """Whether it is known only from the source of a script, and so may not have run."""

    command: str | None
    """The shell command, if it ran one."""

    files: list[FileChange]
    """The files that it set out to change."""


class Briefing(Struct, kw_only=True):
    """A partial reconstruction of a conversation, in Markdown, with credentials masked."""

    text: str
    """The briefing."""

    turns_kept: int = field(name="turnsKept")
    """The turns that it quotes, those of earlier conversations included."""

    turns_dropped: int = field(name="turnsDropped")
    """The turns that it leaves out."""

    carried: list[str]
    """What it holds, in short phrases for a person, such as `the opening request`."""

    session: Session
    """The conversation that it is about, with the binding that carries forward."""

    findings: list[Finding]
    """What could not be read."""


class Kept(Struct, kw_only=True):
    """What `History::keep` did."""

    saved: list[str]
    """The ids of the conversations whose records were written."""

    unchanged: int
    """How many records were up to date already."""

    findings: list[Finding]
    """What could not be read or saved. A finding of severity `error` is a conversation that was not kept."""


class PreparedContext(Struct, kw_only=True):
    """The context file, ready for an agent."""

    outcome: ContextOutcome
    """What was done."""

    findings: list[Finding]
    """Where a recovery copy is, and how the file differs from the spec."""


class SavedCanvas(Struct, kw_only=True):
    """A project's render file."""

    path: str
    """The file."""

    outcome: CanvasOutcome
    """What was done."""


class LaunchDetails(Struct, kw_only=True):
    """Everything that was prepared for a launch."""

    plan: Plan
    """The process to start."""

    agent: Agent
    """The agent that it starts."""

    id: str | None
    """The conversation that will run. Codex names a new one only once it has started."""

    source: Session | None
    """The conversation that is resumed or continued."""

    attempt: int | None
    """The attempt's number within the source, or else the new id; null for a dry run or if there is neither."""

    context: ContextOutcome | None
    """What was done to the context file; null if that step did not apply."""

    briefing: str | None
    """The briefing that a continuation carries, when it starts and whenever it is resumed."""

    carried: list[str]
    """What the briefing holds, in short phrases for a person."""

    findings: list[Finding]
    """Warnings."""


class Attempt(Struct, kw_only=True):
    """One launch of a conversation."""

    number: int
    """Its number within the conversation, from 1."""

    owner: Owner
    """The conversation, and the host that launched it."""

    state: AttemptState
    """Where it stands."""

    prompted: bool
    """Whether it carried a prompt."""

    key: str | None
    """The caller's key for the work."""

    agent_pid: int | None = field(name="agentPid")
    """The agent's process, if the host lived to record it."""

    outcome: AttemptOutcome | None
    """How it ended."""

    reason: str | None
    """The reason that a person gave when resolving it."""

    gained: AttemptProgress | None
    """What the transcript has gained since it began. Given while unknown and by `resolve`, if it can be read."""


class Diagnosis(Struct, kw_only=True):
    """What the doctor found. It holds paths and prompts: to pass it on, use a `DoctorReport`."""

    healthy: bool
    """Whether no finding is an error."""

    cwd: str
    """The directory that was examined."""

    programs: list[ProgramCheck]
    """Node, the agents and git."""

    stores: list[StoreReport]
    """The stores that were searched, and the rows that each has for the directory."""

    context: ContextState
    """The condition of the context file."""

    owners: list[Owner]
    """The hosts that have a conversation open there."""

    attempts: list[Attempt]
    """The attempts there that have no outcome."""

    findings: list[Finding]
    """Every problem with its remedy, the gravest first."""


class DoctorReport(Struct, kw_only=True):
    """A `Diagnosis` without anything that is the person's own."""

    version: str
    """Threadline's version."""

    os: str
    """The operating system."""

    arch: str
    """The processor's architecture."""

    healthy: bool
    """Whether no finding is an error."""

    programs: list[ProgramCheck]
    """Node, the agents and git, without their paths."""

    stores: list[ReportedStore]
    """The stores that were searched."""

    context: ContextState
    """The condition of the context file."""

    owners: int
    """How many hosts have a conversation open."""

    attempts: list[AttemptState]
    """The state of each attempt that has no outcome."""

    findings: list[ReportedFinding]
    """The problems."""


class RepairStep(Struct, kw_only=True):
    """One change of a repair."""

    action: RepairAction
    """What is done."""

    path: str
    """The file that is changed."""


class Status(Struct, kw_only=True):
    """The state of an agent's terminal at one moment."""

    state: State
    """What the terminal is doing."""

    reason: BlockedReason | None
    """What the dialog asks for. Null unless the state is `blocked`."""

    evidence: Evidence
    """What decided."""

    draft: bool
    """Whether the composer holds text. A placeholder or a suggestion is not a draft."""

    next_change_at: int | None = field(name="nextChangeAt")
    """When a timer could next change the state, in milliseconds on the host's clock. Null when only input can."""


class UsageReport(Struct, kw_only=True):
    """Tokens, added up."""

    rows: list[UsageGroup]
    """The groups."""

    total: Tokens
    """Their sum."""

    time_zone: str = field(name="timeZone")
    """The time zone of the days."""

    coverage: Coverage
    """What was read."""

    findings: list[Finding]
    """What could not be."""


class SearchResult(Struct, kw_only=True):
    """What a search found."""

    hits: list[Hit]
    """The newest hits, newest first."""

    total: int
    """How many there are, those beyond the limit included."""

    coverage: Coverage
    """What was read. Damage is looked for only in the files that may match."""

    findings: list[Finding]
    """What could not be read."""


class ContextSpec(Struct, kw_only=True):
    """What the context file should say. Other keys are ignored, so a host can pass its own rows."""

    session: ContextSession
    """The terminal session that is being launched."""

    bound_agent: ContextProject | UnsetType | None = field(name="boundAgent", default=UNSET)
    """The project bound to it."""

    agents: list[ContextProject] | UnsetType = field(default_factory=list)
    """Every project that the host knows, in any order."""


class Listing(Struct, kw_only=True):
    """The answer to a `Query`."""

    sessions: list[Session]
    """The conversations, newest first, ties by id."""

    in_other_worktrees: int = field(name="inOtherWorktrees")
    """How many more conversations the option `worktrees` would add, from the repository's other worktrees."""

    sources: list[StoreReport]
    """Where it looked."""

    findings: list[Finding]
    """What could not be read."""


class Turn(Struct, kw_only=True):
    """A prompt and all that the agent did about it."""

    prompt: str | None
    """What was asked; null for a turn that no person started."""

    prompt_at: datetime | None = field(name="promptAt")
    """When."""

    reply: str | None
    """All that the agent said, with a blank line between messages."""

    tool_calls: list[TurnToolCall] = field(name="toolCalls")
    """The tools that it used."""

    model: str | None
    """The model that answered last."""

    usage: Tokens | None
    """What it cost, if that is recorded."""

    completed: bool
    """Whether the agent is recorded to have finished it. A turn that failed or was interrupted is not completed."""

    error: str | None
    """The error that it stopped on, such as a usage limit."""

    discarded: bool
    """Whether it was taken back by a rewind or rollback."""


class Activity(Struct, kw_only=True):
    """The answer to an `ActivityQuery`."""

    owners: list[Owner]
    """The hosts that hold a lease now."""

    attempts: list[Attempt]
    """The attempts, by conversation and then oldest first."""

    findings: list[Finding]
    """What a launch would be refused or warned with, and what could not be read."""


class Repair(Struct, kw_only=True):
    """What a repair did, or would do."""

    steps: list[RepairStep]
    """The changes."""

    findings: list[Finding]
    """Where the recovery copy is, and what could not be mended."""


class Transcript(Struct, kw_only=True):
    """A conversation as it is recorded. Credentials are not masked."""

    session: Session
    """Its row."""

    turns: list[Turn]
    """Its turns, oldest first."""

    findings: list[Finding]
    """What could not be read."""
