//! The fields that are read from Codex's records.

use threadline_core::json_object;

json_object! {
    pub(super) struct Line<'a> {
        "type" => kind,
        "timestamp" => timestamp,
        "ordinal" => ordinal,
        "payload" => payload: Option<Payload<'a>>,
    }

    /// A model item, an event or a turn's settings. A bare rollout has these fields at the top of the line.
    pub(super) struct Payload<'a> {
        "type" => kind,
        "id" => id,
        "call_id" | "event_id" => call_id,
        "role" => role,
        "phase" => phase,
        "content" => content,
        "message" => message,
        "name" => name,
        "namespace" => namespace,
        "arguments" => arguments,
        "input" => input,
        "output" => output,
        "action" => action,
        "status" => status,
        "item" => item,
        "info" => info,
        "cwd" => cwd,
        "model" => model,
        "kind" => message_kind,
        "error" => error,
        "revised_prompt" => revised_prompt,
        "tools" => tools,
    }

    /// The payload of `session_meta`.
    pub(super) struct Meta<'a> {
        "id" => id,
        "session_id" => session_id,
        "cli_version" => cli_version,
        "cwd" => cwd,
        "git" => git,
        "source" => source,
        "agent_path" => agent_path,
        "agent_nickname" => agent_nickname,
        "parent_thread_id" => parent_thread_id,
        "forked_from_id" => forked_from_id,
        "history_mode" => history_mode,
        "history_base" => history_base,
        "subagent_history_start_ordinal" => subagent_history_start_ordinal,
    }

    /// What an `item_completed` event holds, or one of the `*_end` events that older rollouts have in its place.
    pub(super) struct Item<'a> {
        "type" => kind,
        "id" | "call_id" | "event_id" => id,
        "content" => content,
        "text" => text,
        "status" => status,
        "success" => success,
        "command" => command,
        "cwd" => cwd,
        "source" => source,
        "exit_code" => exit_code,
        "aggregated_output" => aggregated_output,
        "changes" => changes,
        "stdout" => stdout,
        "stderr" => stderr,
        "invocation" => invocation,
        "server" => server,
        "tool" => tool,
        "arguments" => arguments,
        "result" => result,
        "results" => results,
        "content_items" => content_items,
        "error" | "failure" => error,
        "kind" => extension_kind,
        "action" => action,
        "query" => query,
        "path" | "saved_path" => path,
        "prompt" | "revised_prompt" => prompt,
    }

    /// A line whose payload is read as a [`Meta`].
    pub(super) struct MetaLine<'a> { "payload" => payload: Meta<'a> }
}
