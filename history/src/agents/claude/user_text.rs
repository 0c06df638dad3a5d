//! What the text of a `user` record is. Claude Code writes much in that role that no person typed.

use std::borrow::Cow;

use threadline_core::jsonl::Json;

use crate::model::{Prompt, Sender, between};

/// Tags around text that the agent or an editor puts before what the person typed.
const INJECTED: &[&str] = &["system-reminder", "ide_opened_file", "ide_selection", "ide_diagnostics"];
/// How text starts that begins a turn, but comes from a background job or another agent.
const NOTICES: &[&str] = &["<task-notification>", "<agent-notification>", TEAMMATE];
const TEAMMATE: &str = "<teammate-message";
/// How text starts that only tells the model of a hook or a built-in command.
const NOT_TYPED: &[&str] = &[
    "<local-command-",
    "<user-prompt-submit-hook>",
    "<post-tool-use-hook>",
    "Operation stopped by hook:",
    "Stop hook feedback:",
    "Caveat: The messages below were generated",
];
/// How the summary after a compaction starts, in versions that do not mark it.
const SUMMARY: &str = "This session is being continued from a previous conversation";
/// The built-in commands whose arguments are a request to the model, and the arguments that are not.
const REQUEST_COMMANDS: &[&str] = &["/goal", "/plan"];
const SUBCOMMANDS: &[&str] = &["clear", "stop", "off", "reset", "none", "cancel", "open"];
/// How the prompt starts with which an approved plan opens a new conversation.
pub(super) const PLAN_PREFIX: &str = "Implement the following plan:";

/// What a `user` record's text is.
pub(super) enum UserText {
    /// A prompt from a person.
    Prompt(String),
    /// A built-in command with arguments. It is a prompt only if the model answers it.
    Command(String),
    /// It starts a turn, but no person sent it.
    Notice(String),
    /// A command that the person ran with `!`.
    Shell(String),
    ShellOutput(String),
    /// What the model is told after a compaction.
    Summary(String),
    Interruption,
    Nothing,
}

pub(super) fn classify<'t>(texts: impl Iterator<Item = Cow<'t, str>>, has_media: bool, origin: Json<'_>) -> UserText {
    let mut text = String::new();
    for part in texts {
        let typed = without_injected(&part);
        if !typed.is_empty() {
            text.extend([if text.is_empty() { "" } else { "\n" }, typed]);
        }
    }
    let start = text.trim_start();
    let origin = origin.get("kind").word();
    let is_unmarked = origin.is_empty();
    if !(is_unmarked || origin == "human") || (is_unmarked && is_notice(start)) {
        UserText::Notice(text)
    } else if start.starts_with("<command-message>") || start.starts_with("<command-name>") {
        command(start)
    } else if start.starts_with("<bash-input>") {
        UserText::Shell(between(start, "bash-input").unwrap_or_default().to_owned())
    } else if start.starts_with("<bash-stdout>") || start.starts_with("<bash-stderr>") {
        UserText::ShellOutput(["bash-stdout", "bash-stderr"].iter().filter_map(|tag| between(start, tag)).collect())
    } else if start.starts_with("[Request interrupted by user") {
        UserText::Interruption
    } else if is_unmarked && start.starts_with(SUMMARY) {
        UserText::Summary(text)
    } else if (is_unmarked && is_for_the_model(start)) || (start.is_empty() && !has_media) {
        UserText::Nothing
    } else {
        UserText::Prompt(text)
    }
}

/// A prompt, whose subject leaves out the fixed words before an approved plan.
pub(super) fn prompt(text: String, sender: Sender) -> Prompt {
    Prompt::new(text, sender).with_subject(|text| text.strip_prefix(PLAN_PREFIX).unwrap_or(text))
}

/// Whether the first word of `text` names a command, as `/model` does and `/etc/hosts` does not.
pub(super) fn is_slash_command(text: &str) -> bool {
    let first_word = text.split_whitespace().next().unwrap_or_default();
    first_word.strip_prefix('/').is_some_and(|name| !name.contains('/'))
}

fn is_notice(text: &str) -> bool {
    // One line of introduction can come before another agent's message.
    let after_first_line = text.split_once('\n').map_or("", |(_, rest)| rest.trim_start());
    NOTICES.iter().any(|start| text.starts_with(start)) || after_first_line.starts_with(TEAMMATE)
}

fn is_for_the_model(text: &str) -> bool {
    NOT_TYPED.iter().any(|start| text.starts_with(start)) || text.split_whitespace().next() == Some("/compact")
}

/// A custom command's record starts with its message, and a built-in one's with its name.
fn command(text: &str) -> UserText {
    let Some(name) = between(text, "command-name") else { return UserText::Nothing };
    let arguments = between(text, "command-args").unwrap_or_default().trim();
    let typed = format!("{name} {arguments}").trim_end().to_owned();
    if text.starts_with("<command-message>") {
        UserText::Prompt(typed)
    } else if arguments.is_empty() || name == "/compact" {
        UserText::Nothing
    } else if REQUEST_COMMANDS.contains(&name) && !SUBCOMMANDS.contains(&arguments) {
        UserText::Prompt(typed)
    } else {
        UserText::Command(typed)
    }
}

fn without_injected(mut text: &str) -> &str {
    while let Some(opened) = text.trim_start().strip_prefix('<')
        && let Some(tag) =
            INJECTED.iter().find(|tag| opened.strip_prefix(**tag).is_some_and(|rest| rest.starts_with('>')))
        && let Some((_, rest)) = opened.split_once(&format!("</{tag}>"))
    {
        text = rest.trim_start();
    }
    text
}
