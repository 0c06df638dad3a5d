//! The types in Codex's rollouts that are known, and say nothing that Threadline reports.
//!
//! A live test compares these lists, and the types that the readers handle, with the installed Codex's own schema.

/// For the `type` of a line.
pub(super) fn is_ignored_record(kind: &str) -> bool {
    matches!(
        kind,
        "dynamic_tools_updated"
            | "inter_agent_communication"
            | "inter_agent_communication_metadata"
            | "realtime_item"
            | "retained_context"
            | "security_risk_score"
            | "session_meta"
            | "world_state"
    )
}

/// For the payload of a `response_item`. Messages are read from events, which say who sent them.
pub(super) fn is_ignored_model_item(kind: &str) -> bool {
    matches!(
        kind,
        "reasoning"
            | "additional_tools"
            | "agent_message"
            | "compaction"
            | "compaction_summary"
            | "compaction_trigger"
            | "configuration_update"
            | "context_compaction"
            | "ghost_snapshot"
            | "other"
    )
}

/// For the item of an `item_completed` event.
pub(super) fn is_ignored_item(kind: &str) -> bool {
    matches!(kind, "Reasoning" | "ContextCompaction" | "FunctionCallOutput" | "HookPrompt")
}

/// For the payload of an `event_msg`. Most of these only drive Codex's own screen, and are seldom saved.
pub(super) fn is_ignored_event(kind: &str) -> bool {
    const PREFIXES: &[&str] =
        &["agent_reasoning", "auth_recovery_", "environment_", "hook_", "mcp_startup_", "realtime_conversation_"];
    const SUFFIXES: &[&str] = &["_begin", "_delta", "_request"];
    PREFIXES.iter().any(|prefix| kind.starts_with(prefix))
        || SUFFIXES.iter().any(|suffix| kind.ends_with(suffix))
        || matches!(
            kind,
            "background_event"
                | "context_compacted"
                | "deprecation_notice"
                | "elicitation_abandoned"
                | "guardian_assessment"
                | "guardian_warning"
                | "item_started"
                | "model_reroute"
                | "model_verification"
                | "patch_apply_updated"
                | "plan_update"
                | "raw_response_completed"
                | "raw_response_item"
                | "request_permissions"
                | "request_user_input"
                | "safety_buffering"
                | "session_configured"
                | "shutdown_complete"
                | "stream_error"
                | "terminal_interaction"
                | "thread_queue_changed"
                | "turn_diff"
                | "turn_moderation_metadata"
                | "undo_completed"
                | "undo_started"
                | "warning"
        )
}
