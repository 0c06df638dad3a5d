//! Codex's tool calls, which a rollout can tell of twice: as the model's items and as completion events.
//!
//! The model's items are the calls. A completion event with the same id only adds how the call went. One with an
//! id of its own is a tool that the JavaScript wrapper used, and has no other trace.

use foldhash::HashMap;
use percent_encoding::percent_decode_str;
use threadline_core::{jsonl::Json, text};

use super::records::{Item, Payload};
use crate::{
    EventKind, FileAction, ToolCall, ToolResult, ToolStatus, Wanted,
    reader::Sink,
    tools::{USER_SHELL, between, text_of},
};

/// How many calls are remembered. A command that runs on in the background completes long after its output.
const MAX_REMEMBERED: usize = 100_000;
/// An output's status is within this many characters of its start.
const STATUS_REACH: usize = 240;
const EXIT_CODES: &[&str] = &["Process exited with code ", "Exit code: "];
const FAILURES: &[&str] = &["Script failed", "apply_patch verification failed", "failed to parse", "unsupported call"];
const REFUSALS: &[&str] = &["rejected by user", "patch rejected", "command rejected", "aborted by user"];

#[derive(Clone, Debug, Default)]
pub(super) struct Calls {
    /// The calls that the model made, with the outcome that a completion event gave.
    made: HashMap<String, Option<ToolStatus>>,
    /// Whether a completion event has told of the person's own command, which a message then repeats.
    has_told_shell: bool,
}

impl Calls {
    pub(super) fn model_item(&mut self, item: &Payload<'_>, cwd: &Option<String>, sink: &mut Sink<'_>) {
        if !sink.wants(Wanted::TOOLS) {
            return;
        }
        let (id, name) = (item.call_id.word(), item.name.text().unwrap_or_default());
        let name = match item.namespace.word() {
            server if server.starts_with("mcp__") => format!("{}__{name}", server.trim_end_matches('_')).into(),
            _ => name,
        };
        let call = |name: &str, input: Json<'_>| {
            ToolCall::new(id, name, input.text().map_or_else(|| input.raw().to_owned(), String::from), cwd.clone())
        };
        let call = match item.r#type.word() {
            "function_call" => call(&name, item.arguments),
            "custom_tool_call" => ToolCall { is_wrapper: name == "exec", ..call(&name, item.input) },
            "local_shell_call" => call("local_shell", item.action),
            "web_search_call" => return finished(call("web_search", item.action), ToolStatus::Ok, String::new, sink),
            "function_call_output" | "custom_tool_call_output" => return self.output(id, item.output, sink),
            "message" => return self.user_shell(item.content, cwd, sink),
            _ => return,
        };
        if self.made.len() >= MAX_REMEMBERED {
            self.made.clear();
        }
        self.made.insert(id.to_owned(), None);
        sink.push(EventKind::ToolCall(Box::new(call)));
    }

    /// Old versions record a command that the person ran only in the message that tells the model of it.
    fn user_shell(&mut self, content: Json<'_>, cwd: &Option<String>, sink: &mut Sink<'_>) {
        let is_one = text::head(content.raw(), STATUS_REACH).contains(r#""<user_shell_command>"#);
        if !is_one || std::mem::take(&mut self.has_told_shell) {
            return;
        }
        let told = text_of(content);
        let [command, result] = ["command", "result"].map(|tag| between(&told, tag).unwrap_or_default().trim());
        let call = ToolCall::new(USER_SHELL, USER_SHELL, command.to_owned(), cwd.clone());
        finished(ToolCall { command: Some(command.to_owned()), ..call }, by_heading(result), || result.into(), sink);
    }

    fn output(&self, id: &str, output: Json<'_>, sink: &mut Sink<'_>) {
        // Old versions wrap a command's output in JSON, with the exit code after it.
        let wrapped = output.word().starts_with(r#"{\"output\":"#).then(|| output.text()).flatten();
        let wrapped = Json::of(wrapped.as_deref().unwrap_or_default());
        let status =
            self.made.get(id).copied().flatten().unwrap_or_else(|| match wrapped.get("metadata").get("exit_code") {
                code if code.is_present() => by_exit_code(code.raw()),
                _ => by_heading(output.raw()),
            });
        let output = sink
            .wants(Wanted::OUTPUT)
            .then(|| text_of(if wrapped.is_present() { wrapped.get("output") } else { output }));
        sink.push(EventKind::ToolResult(ToolResult { id: id.to_owned(), status, output }));
    }

    /// A legacy rollout's completion event.
    pub(super) fn ended(&mut self, event: &Payload<'_>) {
        if let Some(status) = self.made.get_mut(event.call_id.word()) {
            let has_failed = event.result.get("Err").is_present() || event.result.get("Ok").get("isError").is_true();
            *status = if has_failed { Some(ToolStatus::Error) } else { by_status(event.status) };
        }
    }

    /// A paginated rollout's completion event.
    pub(super) fn completed(&mut self, item: &Item<'_>, cwd: &Option<String>, sink: &mut Sink<'_>) {
        if !sink.wants(Wanted::TOOLS) {
            return;
        }
        let status = match by_status(item.status) {
            Some(ToolStatus::Ok) | None if item.exit_code.is_present() => Some(by_exit_code(item.exit_code.raw())),
            status => status,
        };
        if let Some(known) = self.made.get_mut(item.id.word()) {
            return *known = status;
        }
        let status = status.unwrap_or(ToolStatus::Unknown);
        let call = |name: &str, input: Json<'_>| ToolCall {
            id: item.id.word().to_owned(),
            name: name.to_owned(),
            input: input.raw().to_owned(),
            cwd: item.cwd.text().map(|cwd| path_of(&cwd)).or_else(|| cwd.clone()),
            ..ToolCall::default()
        };
        match item.r#type.word() {
            "CommandExecution" => {
                self.has_told_shell = item.source.word() == "user_shell";
                let mut call = call(if self.has_told_shell { USER_SHELL } else { "exec_command" }, item.command);
                call.run(item.command);
                finished(call, status, || text_of(item.aggregated_output), sink);
            }
            "FileChange" => {
                let mut call = call("apply_patch", item.changes);
                item.changes.entries().into_iter().for_each(|(path, change)| add_change(&mut call, &path, change));
                finished(call, status, || text_of(item.stdout) + &text_of(item.stderr), sink);
            }
            "McpToolCall" => {
                let call = call(&format!("mcp__{}__{}", text_of(item.server), text_of(item.tool)), item.arguments);
                finished(
                    call,
                    status,
                    || text_of(item.result.get("content")) + &text_of(item.error.get("message")),
                    sink,
                );
            }
            _ => {}
        }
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

fn finished(call: ToolCall, status: ToolStatus, output: impl FnOnce() -> String, sink: &mut Sink<'_>) {
    let result = ToolResult { id: call.id.clone(), status, output: sink.wants(Wanted::OUTPUT).then(output) };
    sink.push(EventKind::ToolCall(Box::new(call)));
    sink.push(EventKind::ToolResult(result));
}

fn by_status(status: Json<'_>) -> Option<ToolStatus> {
    match status.word() {
        "completed" => Some(ToolStatus::Ok),
        "failed" => Some(ToolStatus::Error),
        "declined" => Some(ToolStatus::Refused),
        _ => None,
    }
}

fn by_exit_code(code: &str) -> ToolStatus {
    if code.starts_with('0') { ToolStatus::Ok } else { ToolStatus::Error }
}

/// Reads the lines that Codex puts before `Output:`, without decoding what may be megabytes after them.
fn by_heading(output: &str) -> ToolStatus {
    let start = text::head(output, STATUS_REACH);
    let heading = start.split_once("Output:").map_or(start, |(heading, _)| heading);
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| heading.contains(phrase));
    match EXIT_CODES.iter().find_map(|label| heading.split_once(label)) {
        Some((_, code)) => by_exit_code(code),
        None if says(REFUSALS) => ToolStatus::Refused,
        None if says(FAILURES) => ToolStatus::Error,
        None if says(&["Process running with session"]) => ToolStatus::Unknown,
        None => ToolStatus::Ok,
    }
}

/// A directory that may be given as a `file:` URL.
fn path_of(cwd: &str) -> String {
    let Some(path) = cwd.strip_prefix("file://") else { return cwd.to_owned() };
    let path = if matches!(path.as_bytes(), [b'/', _, b':', ..]) { &path[1..] } else { path };
    percent_decode_str(path).decode_utf8_lossy().into_owned()
}
