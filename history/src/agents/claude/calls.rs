//! Claude Code's tool calls, their results, and the work that they leave running.

use foldhash::HashMap;
use threadline_core::jsonl::Json;

use super::fields::{Block, Line, ToolDetails};
use crate::{
    model::{ToolCall, ToolStatus, USER_SHELL, between, first_text, text_of},
    read::Sink,
};

/// How many background jobs are followed at once.
const MAX_JOBS: usize = 1024;
/// A refusal is recognised within this many bytes of a result's start.
const REFUSAL_BYTES: usize = 600;
/// How a result starts when the call was not allowed, in versions that do not mark it.
const REFUSALS: &[&str] = &[
    "The user doesn't want to",
    "Permission to use ",
    "Permission for this ",
    "Claude requested permissions to",
    "This command requires approval",
    "This Bash command contains multiple operations",
    "Blocked: ",
    "PreToolUse:",
    "Hook PreToolUse:",
];
/// What follows the command's name when it was refused for reaching outside the allowed directories.
const PATH_REFUSAL: &str = " was blocked. For security, ";

/// The calls of one transcript.
#[derive(Clone, Debug, Default)]
pub(super) struct Calls {
    /// The id of the call that started each background job.
    jobs: HashMap<String, String>,
    /// The id of the `!` command whose output comes next.
    shell_call: String,
}

impl Calls {
    /// Gives a call of a local tool, or of one that runs on the server.
    pub(super) fn call(&self, line: &Line<'_>, block: &Block<'_>, sink: &mut Sink<'_>) {
        let name = block.name.text().unwrap_or_default();
        sink.tool_call(ToolCall::new(block.id.word(), &name, block.input.raw().to_owned(), line.cwd.string()));
    }

    /// Gives a local tool's result, and the end of any background job that it reports.
    pub(super) fn result(&mut self, line: &Line<'_>, block: &Block<'_>, sink: &mut Sink<'_>) {
        let id = block.tool_use_id.word();
        let job = started_job(&line.tool_details);
        if let Some(job) = job.string() {
            if self.jobs.len() == MAX_JOBS {
                self.jobs.clear();
            }
            self.jobs.insert(job, id.to_owned());
        }
        sink.any_tool_result(id, status(line, block), job.is_present(), || Some(text_of(block.content)));

        let ToolDetails { shell_id, status, exit_code, task, .. } = line.tool_details;
        let polled = shell_id.or(task.get("task_id"));
        let has_failed = exit_code.or(task.get("exitCode")).number().is_some_and(|code| code != 0);
        let state = if has_failed { "failed" } else { task.get("status").or(status).word() };
        self.end_job(polled.word(), state, sink);
    }

    /// Gives the result of a tool that ran on the server. A failure is a result whose type says so.
    pub(super) fn server_result(&self, block: &Block<'_>, sink: &mut Sink<'_>) {
        let content = block.content;
        let has_failed = block.is_error.is_true()
            || content.get("type").word().ends_with("_error")
            || content.get("return_code").number().is_some_and(|code| code != 0);
        let status = if has_failed { ToolStatus::Error } else { ToolStatus::Ok };
        let output = || content.get("text").or(content).string().or_else(|| Some(content.raw().to_owned()));
        sink.tool_result(block.tool_use_id.word(), status, output);
    }

    /// Gives the end of the background job that a notice tells of, if it tells of one.
    pub(super) fn notice(&mut self, text: &str, sink: &mut Sink<'_>) {
        let job = between(text, "task-id").or_else(|| between(text, "agent-id"));
        if let (Some(job), Some(state)) = (job, between(text, "status")) {
            self.end_job(job, state, sink);
        }
    }

    /// Gives a command that the person ran with `!`.
    pub(super) fn shell(&mut self, line: &Line<'_>, command: String, sink: &mut Sink<'_>) {
        line.uuid.word().clone_into(&mut self.shell_call);
        let call = ToolCall::new(&self.shell_call, USER_SHELL, command.clone(), line.cwd.string());
        sink.tool_call(ToolCall { command: Some(command), ..call });
    }

    /// Gives that command's output. Its exit code is not recorded.
    pub(super) fn shell_output(&self, output: String, sink: &mut Sink<'_>) {
        sink.tool_result(&self.shell_call, ToolStatus::Unknown, || Some(output));
    }

    fn end_job(&mut self, job: &str, state: &str, sink: &mut Sink<'_>) {
        let status = match state {
            "completed" => ToolStatus::Ok,
            "failed" | "killed" | "stopped" => ToolStatus::Error,
            _ => return,
        };
        if let Some(call) = self.jobs.remove(job) {
            sink.tool_ended(&call, status);
        }
    }
}

/// The id of the command or subagent that a call left running.
fn started_job<'a>(details: &ToolDetails<'a>) -> Json<'a> {
    if details.status.word() == "async_launched" { details.agent_id } else { details.background_task_id }
}

fn status(line: &Line<'_>, block: &Block<'_>) -> ToolStatus {
    if !block.is_error.is_true() {
        return ToolStatus::Ok;
    }
    let text = first_text(block.content).text_start(REFUSAL_BYTES);
    let text = text.trim_start_matches("<tool_use_error>");
    let first_line = text.lines().next().unwrap_or_default();
    let is_refusal = line.tool_denial_kind.is_present()
        || REFUSALS.iter().any(|start| text.starts_with(start))
        || first_line.contains(PATH_REFUSAL);
    if is_refusal { ToolStatus::Refused } else { ToolStatus::Error }
}
