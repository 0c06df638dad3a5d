//! The fields that are read from Claude Code's records, and the types that are known to hold nothing more.

use threadline_core::{
    json_object,
    jsonl::{Json, TextOrList},
};

json_object! {
    /// A record of any type.
    pub(super) struct Line<'a> {
        "type" => kind,
        "uuid" => uuid,
        "parentUuid" => parent_uuid: Option<Json<'a>>,
        "timestamp" => timestamp,
        "sessionId" => session_id,
        "version" => version,
        "cwd" => cwd,
        "gitBranch" => git_branch,
        "isSidechain" => is_sidechain,
        "message" => message: Option<Message<'a>>,
        "requestId" => request_id,
        "toolUseResult" => tool_details: ToolDetails<'a>,
        "data" => data: ProgressData<'a>,
        "subtype" => subtype,
        "isMeta" => is_meta,
        "isCompactSummary" => is_compact_summary,
        "isApiErrorMessage" => is_api_error,
        "forkedFrom" => forked_from,
        "origin" => origin,
        "toolDenialKind" => tool_denial_kind,
        "attachment" => attachment: Attachment<'a>,
        "operation" => operation,
        "reason" => reason,
        "content" => content,
    }

    pub(super) struct Message<'a> {
        "id" => id,
        "model" => model,
        "content" => content: TextOrList<'a, Block<'a>>,
        "stop_reason" => stop_reason,
        "usage" => usage,
    }

    /// A part of a message.
    pub(super) struct Block<'a> {
        "type" => kind,
        "text" => text,
        "id" => id,
        "name" => name,
        "input" => input,
        "tool_use_id" => tool_use_id,
        "content" => content,
        "is_error" => is_error,
    }

    /// What a record says about a tool's result, besides the text that the model got.
    pub(super) struct ToolDetails<'a> {
        /// The work that the call left running.
        "backgroundTaskId" => background_task_id,
        "agentId" => agent_id,
        "status" => status,
        /// The work that the call asked about, as versions before 2.1 describe it.
        "shellId" => shell_id,
        "exitCode" => exit_code,
        /// The work that the call asked about, as later versions describe it.
        "task" => task,
        /// The plan that the person approved.
        "plan" => plan,
        /// The person's answers, by question.
        "answers" => answers,
    }

    /// What a `progress` record reports.
    pub(super) struct ProgressData<'a> {
        /// A copy of a subagent's record.
        "message" => message,
        /// The occasion on which a hook runs.
        "hookEvent" => hook_event,
    }

    pub(super) struct Attachment<'a> {
        "type" => kind,
        "prompt" => prompt,
        "commandMode" => command_mode,
        "origin" => origin,
        "isMeta" => is_meta,
    }
}

/// Whether records of this type are known, and say nothing that Threadline reports.
pub(super) fn is_bookkeeping(kind: &str) -> bool {
    kind.starts_with("api-request")
        || matches!(
            kind,
            "agent-color"
                | "agent-name"
                | "agent-setting"
                | "atis-latch"
                | "attribution-snapshot"
                | "bridge-session"
                | "call-started"
                | "content-replacement"
                | "cost-state"
                | "data-flow-incomplete"
                | "data-flow-records"
                | "declined-call"
                | "derived-from"
                | "ended-by-model"
                | "file-history-delta"
                | "file-history-snapshot"
                | "isolation-latch"
                | "memory-mode"
                | "mode"
                | "permission-mode"
                | "pr-link"
                | "tag"
                | "tools-used"
        )
}
