//! How a call went, going by Codex's structured fields or by the header that it puts before a tool's output.
//!
//! What follows a header is the command's own text, and proves nothing.

use std::sync::LazyLock;

use regex::Regex;
use threadline_core::jsonl::Json;

use super::fields::Item;
use crate::model::{ToolStatus, first_text};

/// How many bytes at the start of an output hold its header, unless that repeats the command.
const HEADER_BYTES: usize = 400;
/// How outputs start in which Codex reports that one of its own tools succeeded.
const SUCCESSES: &[&str] =
    &["Script completed", "Plan updated", "Success. Updated the following files", "attached local image path"];
/// Codex's own tools that answer with a JSON object when they succeed, and in prose when they fail.
const ANSWERS_IN_JSON: &[&str] = &[
    "spawn_agent",
    "send_input",
    "wait_agent",
    "close_agent",
    "list_agents",
    "list_mcp_resources",
    "list_mcp_resource_templates",
    "read_mcp_resource",
    "request_user_input",
];
/// How outputs start in which Codex reports a failure, besides `<tool> failed:`.
const FAILURES: &[&str] = &[
    "Script failed",
    "Script terminated",
    "aborted",
    "failed to ",
    "failed in sandbox",
    "execution error",
    "unable to ",
    "unsupported call",
    "unsupported custom tool call",
    "Full-history forked agents",
];

/// What an output's header says.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Outcome {
    Ended(ToolStatus),
    /// The command or the script goes on under this id, by which a later call can poll it.
    Running(String),
}

/// What the output of the tool `name` says. Text that comes from a server or a file is never a header.
pub(super) fn of_output(name: &str, output: Json<'_>) -> Outcome {
    if name.starts_with("mcp__") || name == "read_file" {
        return Outcome::Ended(ToolStatus::Unknown);
    }
    let first = first_text(output);
    let start = first.text_start(HEADER_BYTES);
    if name == "view_image" && output.items().any(|part| part.get("type").word() == "input_image") {
        return Outcome::Ended(ToolStatus::Ok);
    }
    if ANSWERS_IN_JSON.contains(&name) && start.starts_with("{\"") {
        return Outcome::Ended(ToolStatus::Ok);
    }
    // A header that repeats the command can be of any length.
    if start.starts_with("Command: ") || start.contains(" failed for `") {
        return of_text(&first.text().unwrap_or_default());
    }
    of_text(&start)
}

/// What the start of an output's text says.
pub(super) fn of_text(text: &str) -> Outcome {
    static FAILED: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?-u)^[\w/ ]{1,40} failed(:| for )").expect("the pattern is tested"));
    static REJECTED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?-u)^([\w ]{0,40}rejected by user|(patch|command) rejected)").expect("the pattern is tested")
    });
    if let Some(outcome) = of_process_header(text) {
        return outcome;
    }
    let starts_with = |starts: &[&str]| starts.iter().any(|start| text.starts_with(start));
    Outcome::Ended(if starts_with(SUCCESSES) {
        ToolStatus::Ok
    } else if REJECTED.is_match(text) {
        ToolStatus::Refused
    } else if FAILED.is_match(text) {
        if is_rejection(text) { ToolStatus::Refused } else { ToolStatus::Error }
    } else if starts_with(FAILURES) {
        ToolStatus::Error
    } else {
        ToolStatus::Unknown
    })
}

/// Whether the reason in a `<tool> failed` message is a rejection. A sandbox's denial quotes the command's output.
fn is_rejection(message: &str) -> bool {
    let reason = message.split_once("message: \"").or_else(|| message.split_once(" failed: "));
    reason.is_some_and(|(_, reason)| reason.starts_with("Rejected("))
}

fn of_process_header(text: &str) -> Option<Outcome> {
    let header = if text.starts_with("Command: ") { &text[text.find("\nChunk ID: ")? + 1..] } else { text };
    for line in header.lines() {
        let after = |labels: &[&str]| labels.iter().find_map(|label| line.strip_prefix(label));
        if let Some(code) = after(&["Process exited with code ", "Exit code: "]) {
            return Some(Outcome::Ended(of_exit_code(code)));
        }
        if let Some(id) = after(&["Process running with session ID ", "Script running with cell ID "]) {
            return Some(Outcome::Running(id.trim().to_owned()));
        }
        after(&["Chunk ID: ", "Wall time"])?;
    }
    None
}

pub(super) fn of_exit_code(code: &str) -> ToolStatus {
    if code.trim() == "0" { ToolStatus::Ok } else { ToolStatus::Error }
}

/// What a record's `status` says.
pub(super) fn of_status(status: Json<'_>) -> ToolStatus {
    match status.word() {
        "completed" => ToolStatus::Ok,
        "failed" | "interrupted" | "incomplete" => ToolStatus::Error,
        "declined" => ToolStatus::Refused,
        _ => ToolStatus::Unknown,
    }
}

/// What the fields of a completion event say. Any sign of failure outweighs a `completed`.
pub(super) fn of_item(item: &Item<'_>) -> ToolStatus {
    let stated = of_status(item.status);
    let answer = item.result.get("Ok");
    let has_failed = item.success.is_false()
        || item.error.is_present()
        || (item.exit_code.is_present() && of_exit_code(item.exit_code.raw()) == ToolStatus::Error)
        || item.result.get("Err").is_present()
        || answer.or(item.result).get("isError").is_true();
    let has_succeeded = item.success.is_true() || item.exit_code.is_present() || answer.is_present();
    match stated {
        ToolStatus::Refused => ToolStatus::Refused,
        _ if has_failed => ToolStatus::Error,
        ToolStatus::Unknown if has_succeeded => ToolStatus::Ok,
        ToolStatus::Ok if item.command.is_present() && !item.exit_code.is_present() => ToolStatus::Unknown,
        stated => stated,
    }
}

/// Whether the output of a poll says that the command or the script has ended.
pub(super) fn reports_end(output: Json<'_>) -> bool {
    let start = first_text(output).text_start(HEADER_BYTES);
    start.starts_with("Script ") || start.starts_with("Command: ") || of_process_header(&start).is_some()
}
