//! Completion events: Codex's account of a tool that has run, in the paginated spelling and in the legacy one.

use percent_encoding::percent_decode_str;
use threadline_core::jsonl::Json;

use super::{fields::Item, outcome};
use crate::model::{FileAction, ToolCall, ToolStatus, USER_SHELL, text_of};

/// What kind of tool a completion event tells of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Tool {
    Command,
    Patch,
    Mcp,
    /// A tool that the host of Codex provides.
    Dynamic,
    WebSearch,
    ImageView,
    ImageGeneration,
    Extension,
    /// A tool that manages subagents.
    Collaboration,
}

impl Tool {
    /// The tool that an item or a legacy event of this type tells of.
    pub(super) fn of(kind: &str) -> Option<Tool> {
        Some(match kind {
            "CommandExecution" | "exec_command_end" => Tool::Command,
            "FileChange" | "patch_apply_end" => Tool::Patch,
            "McpToolCall" | "mcp_tool_call_end" => Tool::Mcp,
            "DynamicToolCall" | "dynamic_tool_call_response" => Tool::Dynamic,
            "WebSearch" | "web_search_end" => Tool::WebSearch,
            "ImageView" | "view_image_tool_call" => Tool::ImageView,
            "ImageGeneration" | "image_generation_end" => Tool::ImageGeneration,
            "Extension" => Tool::Extension,
            "CollabAgentToolCall" | "SubAgentActivity" | "sub_agent_activity" => Tool::Collaboration,
            _ if kind.starts_with("collab_") && kind.ends_with("_end") => Tool::Collaboration,
            _ => return None,
        })
    }
}

/// One completion event.
pub(super) struct Completion<'a> {
    pub(super) tool: Tool,
    pub(super) item: Item<'a>,
}

impl Completion<'_> {
    pub(super) fn status(&self) -> ToolStatus {
        let item = &self.item;
        // A legacy event's `status` is the subagent's state, and not the call's.
        if self.tool == Tool::Collaboration && item.kind.word() != "CollabAgentToolCall" {
            return if item.status.word() == "not_found" { ToolStatus::Error } else { ToolStatus::Ok };
        }
        match outcome::of_item(item) {
            // Codex writes these events only once the tool has answered.
            ToolStatus::Unknown if matches!(self.tool, Tool::WebSearch | Tool::ImageView) => ToolStatus::Ok,
            status => status,
        }
    }

    /// The call, for an event that no model item tells of.
    pub(super) fn call(&self, cwd: Option<&str>) -> ToolCall {
        let item = &self.item;
        let invocation: Item<'_> = item.invocation.parse();
        let (name, input) = match self.tool {
            Tool::Command if item.source.word() == "user_shell" => (USER_SHELL.into(), item.command),
            Tool::Command => ("exec_command".into(), item.command),
            Tool::Patch => ("apply_patch".into(), item.changes),
            Tool::Mcp => {
                let [server, tool] = [item.server.or(invocation.server), item.tool.or(invocation.tool)].map(text_of);
                (format!("mcp__{server}__{tool}"), item.arguments.or(invocation.arguments))
            }
            Tool::Dynamic => (text_of(item.tool), item.arguments),
            Tool::WebSearch => ("web_search".into(), item.action.or(item.query)),
            Tool::ImageView => ("view_image".into(), item.path),
            Tool::ImageGeneration => ("image_generation".into(), item.prompt),
            Tool::Extension => (text_of(item.extension_kind), item.action.or(item.query).or(item.prompt)),
            Tool::Collaboration => (text_of(item.tool), item.prompt),
        };
        let mut call = ToolCall {
            id: item.id.word().to_owned(),
            name,
            input: input.raw().to_owned(),
            cwd: item.cwd.text().map(|cwd| path_of(&cwd)).or_else(|| cwd.map(str::to_owned)),
            ..ToolCall::default()
        };
        match self.tool {
            Tool::Command => call.run(item.command),
            Tool::Patch => item.changes.entries().for_each(|(path, change)| add_change(&mut call, &path, change)),
            _ => {}
        }
        call
    }

    pub(super) fn output(&self) -> Option<String> {
        let item = &self.item;
        let parts = [
            item.aggregated_output.or(item.stdout),
            if item.aggregated_output.is_present() { Json::default() } else { item.stderr },
            item.result.get("Ok").or(item.result).get("content"),
            item.result.get("Err"),
            item.content_items,
            item.error.get("message").or(item.error),
        ];
        Some(parts.map(text_of).concat() + item.results.raw())
    }
}

fn add_change(call: &mut ToolCall, path: &str, change: Json<'_>) {
    let action = match change.get("type").word() {
        "add" => FileAction::Write,
        "delete" => FileAction::Delete,
        _ => FileAction::Edit,
    };
    call.change(path, action);
    if let Some(destination) = change.get("move_path").string() {
        call.move_last_to(&destination);
    }
}

/// A directory that may be given as a `file:` URL.
fn path_of(cwd: &str) -> String {
    let Some(path) = cwd.strip_prefix("file://") else { return cwd.to_owned() };
    let path = if matches!(path.as_bytes(), [b'/', _, b':', ..]) { &path[1..] } else { path };
    percent_decode_str(path).decode_utf8_lossy().into_owned()
}
