//! Codex's tool calls, which a rollout can tell of twice: as the model's items and as completion events.
//!
//! The model's items are the calls. A completion event with the same id only adds how the call went. One with an
//! id of its own is a tool that the JavaScript wrapper, a review or the person used.

use foldhash::HashMap;
use threadline_core::{jsonl::Json, text};

use super::{
    completion::{Completion, Tool},
    fields::Payload,
    outcome::{self, Outcome},
    wrapper::Scripts,
};
use crate::{
    model::{ToolCall, ToolStatus, USER_SHELL, between, text_of},
    read::Sink,
};

/// How many calls are remembered. A command that runs on in the background completes long after its output.
const MAX_REMEMBERED: usize = 100_000;
/// The tag of a person's own command is within this many characters of a message's start.
const TAG_CHARS: usize = 240;
/// The tool that runs JavaScript, which calls the other tools.
const WRAPPER: &str = "exec";
/// The name of a web search, and also its id. Only its event has a real one, and a fork's copy has no event.
const WEB_SEARCH: &str = "web_search";

/// The calls of one rollout.
#[derive(Clone, Debug, Default)]
pub(super) struct Calls {
    /// The calls that the model made, by id.
    made: HashMap<String, Made>,
    /// The id of the call that started each running command or script, by the name under which it is polled.
    running: HashMap<String, String>,
    scripts: Scripts,
    /// Whether a completion event has told of the person's own command, which a message then repeats.
    has_told_shell: bool,
    /// Whether a completion event has told of a web search, which a model item with no id then repeats.
    has_told_search: bool,
}

#[derive(Clone, Debug)]
struct Made {
    name: String,
    /// The running command or script that it polls.
    polls: Option<String>,
    /// What a completion event has said so far.
    status: ToolStatus,
    has_output: bool,
}

impl Calls {
    /// Whether a model item of this type is a call or an output.
    pub(super) fn reads(kind: &str) -> bool {
        matches!(
            kind,
            "function_call"
                | "custom_tool_call"
                | "local_shell_call"
                | "tool_search_call"
                | "web_search_call"
                | "image_generation_call"
                | "function_call_output"
                | "custom_tool_call_output"
                | "tool_search_output"
                | "message"
        )
    }

    pub(super) fn model_item(&mut self, item: &Payload<'_>, cwd: Option<&str>, sink: &mut Sink<'_>) {
        let id = item.call_id.or(item.id).word();
        let call = |name: &str, input: Json<'_>| {
            let input = input.text().map_or_else(|| input.raw().to_owned(), String::from);
            ToolCall::new(id, name, input, cwd.map(str::to_owned))
        };
        match item.kind.word() {
            "function_call" => self.called(call(&tool_name(item), item.arguments), sink),
            "custom_tool_call" => {
                let call = call(&tool_name(item), item.input);
                self.called(ToolCall { is_wrapper: call.name == WRAPPER, ..call }, sink);
            }
            "local_shell_call" => self.called(call("local_shell", item.action), sink),
            "tool_search_call" => self.called(call("tool_search", item.arguments), sink),
            "web_search_call" if std::mem::take(&mut self.has_told_search) => {}
            "web_search_call" => {
                self.remember(&call(WEB_SEARCH, item.action), ToolStatus::Unknown, false);
                sink.tool_call(ToolCall { id: WEB_SEARCH.into(), ..call(WEB_SEARCH, item.action) });
                sink.tool_result(WEB_SEARCH, outcome::of_status(item.status), || None);
            }
            "image_generation_call" => {
                self.ran_on_server(call("image_generation", item.revised_prompt), item.status, sink);
            }
            "tool_search_output" => {
                sink.tool_result(id, outcome::of_status(item.status), || Some(item.tools.raw().to_owned()));
            }
            "message" => self.user_shell(item.content, cwd, sink),
            // An output with no call is text that Codex gives the model, such as a goal.
            _ if item.call_id.is_present() => self.output(id, item.output, sink),
            _ => {}
        }
    }

    /// Reads a completion event.
    pub(super) fn completed(&mut self, event: &Completion<'_>, cwd: Option<&str>, sink: &mut Sink<'_>) {
        let id = event.item.id.word();
        let status = event.status();
        if let Some(made) = self.made.get_mut(id) {
            made.status = status;
            if made.has_output {
                sink.tool_ended(id, status);
            }
            return;
        }
        // A subagent's activity with no call of its own is news of that subagent.
        if event.tool == Tool::Collaboration && !event.item.tool.is_present() {
            return;
        }
        let mut call = event.call(cwd);
        let is_inner = id.starts_with("exec-");
        if is_inner && let Some(given) = self.scripts.completed(&call) {
            return sink.tool_ended(&given, status);
        }
        self.has_told_shell |= call.name == USER_SHELL;
        self.has_told_search = event.tool == Tool::WebSearch && !is_inner;
        self.remember(&call, status, true);
        if self.has_told_search {
            call.id = WEB_SEARCH.into();
        }
        let id = call.id.clone();
        sink.tool_call(call);
        sink.tool_result(&id, status, || event.output());
    }

    /// Gives the calls that still wait for their script to end.
    pub(super) fn finish(&mut self, sink: &mut Sink<'_>) {
        self.scripts.end_all(sink);
    }

    fn called(&mut self, call: ToolCall, sink: &mut Sink<'_>) {
        self.remember(&call, ToolStatus::Unknown, false);
        if call.is_wrapper {
            self.scripts.begin(&call, sink);
        }
        sink.tool_call(call);
    }

    /// A call whose one record also says how it went. An event may have told of it already.
    fn ran_on_server(&mut self, call: ToolCall, status: Json<'_>, sink: &mut Sink<'_>) {
        let id = call.id.clone();
        let status = outcome::of_status(status);
        if self.made.contains_key(&id) {
            return sink.tool_ended(&id, status);
        }
        self.remember(&call, status, true);
        sink.tool_call(call);
        sink.tool_result(&id, status, || None);
    }

    fn remember(&mut self, call: &ToolCall, status: ToolStatus, has_output: bool) {
        if call.id.is_empty() {
            return;
        }
        if self.made.len() >= MAX_REMEMBERED {
            self.made.clear();
            self.running.clear();
        }
        let polled = |key: &str| Json::of(&call.input).get(key).raw().trim_matches('"').to_owned();
        let polls = match call.name.as_str() {
            "write_stdin" => Some(running_name(false, &polled("session_id"))),
            "wait" => Some(running_name(true, &polled("cell_id"))),
            _ => None,
        };
        self.made.insert(call.id.clone(), Made { name: call.name.clone(), polls, status, has_output });
    }

    fn output(&mut self, id: &str, output: Json<'_>, sink: &mut Sink<'_>) {
        let mut unknown = Made { name: String::new(), polls: None, status: ToolStatus::Unknown, has_output: false };
        let made = self.made.get_mut(id).unwrap_or(&mut unknown);
        made.has_output = true;
        // Old versions wrap a command's output in JSON, with the exit code after it.
        let envelope = output.word().starts_with(r#"{\"output\":"#).then(|| output.text()).flatten();
        let envelope = Json::of(envelope.as_deref().unwrap_or_default());
        let exit_code = envelope.get("metadata").get("exit_code");
        let (outcome, text) = match exit_code.raw() {
            "" => (outcome::of_output(&made.name, output), output),
            code => (Outcome::Ended(outcome::of_exit_code(code)), envelope.get("output")),
        };
        let header_status = match outcome {
            Outcome::Ended(status) => status,
            Outcome::Running(_) => ToolStatus::Unknown,
        };
        let status = match (made.status, header_status) {
            // An event calls a refused command `failed`, and only the output says why.
            (ToolStatus::Error, ToolStatus::Refused) | (ToolStatus::Unknown, _) => header_status,
            (stated, _) => stated,
        };
        let is_script = made.name == WRAPPER;
        let polls = made.polls.take();
        let mut is_running = false;
        match (outcome, polls) {
            (Outcome::Running(name), None) => {
                is_running = status == ToolStatus::Unknown;
                self.running.insert(running_name(is_script, &name), id.to_owned());
            }
            (Outcome::Running(_), Some(_)) => {}
            (Outcome::Ended(_), None) => self.scripts.end(id, output, sink),
            // A poll that failed in itself says nothing about what it asked after.
            (Outcome::Ended(_), Some(_)) if !outcome::reports_end(output) => {}
            (Outcome::Ended(status), Some(name)) => {
                if let Some(started_by) = self.running.remove(&name) {
                    self.scripts.end(&started_by, output, sink);
                    sink.tool_ended(&started_by, status);
                }
            }
        }
        sink.any_tool_result(id, status, is_running, || Some(text_of(text)));
    }

    /// Old versions record a command that the person ran only in the message that tells the model of it.
    fn user_shell(&mut self, content: Json<'_>, cwd: Option<&str>, sink: &mut Sink<'_>) {
        let is_one = text::head(content.raw(), TAG_CHARS).contains(r#""<user_shell_command>"#);
        if !is_one || std::mem::take(&mut self.has_told_shell) {
            return;
        }
        let told = text_of(content);
        let [command, result] = ["command", "result"].map(|tag| between(&told, tag).unwrap_or_default().trim());
        let call = ToolCall::new(USER_SHELL, USER_SHELL, command.to_owned(), cwd.map(str::to_owned));
        sink.tool_call(ToolCall { command: Some(command.to_owned()), ..call });
        let status = match outcome::of_text(result) {
            Outcome::Ended(status) => status,
            Outcome::Running(_) => ToolStatus::Unknown,
        };
        sink.tool_result(USER_SHELL, status, || Some(result.to_owned()));
    }
}

/// A tool's name, with its MCP server's before it.
fn tool_name(item: &Payload<'_>) -> String {
    let name = item.name.text().unwrap_or_default();
    match item.namespace.word() {
        server if server.starts_with("mcp__") => {
            format!("{}__{}", server.trim_end_matches('_'), name.trim_start_matches('_'))
        }
        _ => name.into_owned(),
    }
}

/// Scripts and commands are numbered apart.
fn running_name(is_script: bool, id: &str) -> String {
    format!("{} {id}", if is_script { "script" } else { "command" })
}
