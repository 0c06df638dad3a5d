//! The calls inside Codex's JavaScript wrapper, each given once.
//!
//! Some of them get a completion event, and for the others the script's source is the only summary. So a script's calls
//! wait here until it ends, and each event cancels the one that it tells of. Those that are left are then given.

use std::collections::VecDeque;

use threadline_core::jsonl::Json;

use super::{
    outcome::{self, Outcome},
    script,
};
use crate::{
    model::{EventKind, ToolCall, ToolStatus, text_of},
    read::{Position, Sink},
};

/// How many scripts may run at once, and how many calls that were given may still get an event.
const MAX_RUNNING: usize = 16;
const MAX_GIVEN: usize = 256;
/// How many of the waiting calls an event is compared with. Events come in about the order of the source.
const MAX_COMPARED: usize = 256;
/// What comes before the error that ended a script.
const SCRIPT_ERROR: &str = "Script error:\n";
/// The name of a call whose tool the source does not show.
const UNKNOWN_TOOL: &str = "unknown";

/// The scripts of one rollout.
#[derive(Clone, Debug, Default)]
pub(super) struct Scripts {
    running: VecDeque<Script>,
    /// The id and command of each call that was given from source. It may be still running, and get its event later.
    given: VecDeque<(String, String)>,
}

#[derive(Clone, Debug)]
struct Script {
    id: String,
    position: Position,
    calls: VecDeque<Inner>,
    /// Whether it runs one command and never takes that command's own text out of the result.
    prints_result: bool,
}

/// A call as the source spells it.
#[derive(Clone, Debug)]
struct Inner {
    call: ToolCall,
    /// Whether it may run any number of times, each with an event.
    may_repeat: bool,
    has_event: bool,
}

impl Scripts {
    /// Reads the source of a script that has just been called.
    pub(super) fn begin(&mut self, wrapper: &ToolCall, sink: &mut Sink<'_>) {
        // A script that cannot be read may have done anything.
        let unreadable =
            || vec![script::ScriptCall { name: UNKNOWN_TOOL.into(), input: String::new(), is_conditional: true }];
        let found = script::calls(&wrapper.input).unwrap_or_else(unreadable);
        let is_one_command = matches!(&found[..], [only] if only.name == "exec_command" && !only.is_conditional);
        let prints_result = is_one_command && !wrapper.input.contains(".output");
        let describe = |(number, found): (u32, script::ScriptCall)| {
            let call =
                ToolCall::new(&format!("{}#{number}", wrapper.id), &found.name, found.input, wrapper.cwd.clone());
            Inner {
                call: ToolCall { is_from_source: true, ..call },
                may_repeat: found.is_conditional,
                has_event: false,
            }
        };
        if self.running.len() == MAX_RUNNING {
            self.give(0, "", sink);
        }
        let calls = (1..).zip(found).map(describe).collect();
        self.running.push_back(Script { id: wrapper.id.clone(), position: sink.position(), calls, prints_result });
    }

    /// Notes the call that an event tells of. If it was already given from source, returns the id that it got there.
    pub(super) fn completed(&mut self, event: &ToolCall) -> Option<String> {
        if self.cancel(|source| is_same_call(source, event)) {
            return None;
        }
        let earlier = self.given.iter().rposition(|(_, command)| Some(command) == event.command.as_ref());
        if let Some((id, _)) = earlier.and_then(|index| self.given.remove(index)) {
            return Some(id);
        }
        self.cancel(|source| may_be_same_call(source, event));
        None
    }

    /// Gives the calls of the script `id` that had no event. Its output may say how one of them went.
    pub(super) fn end(&mut self, id: &str, output: Json<'_>, sink: &mut Sink<'_>) {
        if let Some(index) = self.running.iter().position(|script| script.id == id) {
            self.give(index, &text_of(output), sink);
        }
    }

    /// Gives the calls of every script that is still running.
    pub(super) fn end_all(&mut self, sink: &mut Sink<'_>) {
        while !self.running.is_empty() {
            self.give(0, "", sink);
        }
    }

    /// Marks the first waiting call that `matches` as having an event, preferring one that has none yet.
    fn cancel(&mut self, matches: impl Fn(&ToolCall) -> bool) -> bool {
        for is_repeat in [false, true] {
            for script in self.running.iter_mut().rev() {
                let mut waiting = script.calls.iter().take(MAX_COMPARED);
                let Some(index) = waiting.position(|inner| inner.has_event == is_repeat && matches(&inner.call)) else {
                    continue;
                };
                script.calls[index].has_event = true;
                if !script.calls[index].may_repeat {
                    script.calls.remove(index);
                }
                return true;
            }
        }
        false
    }

    fn give(&mut self, index: usize, output: &str, sink: &mut Sink<'_>) {
        let Some(script) = self.running.remove(index) else { return };
        let without_event = script.calls.into_iter().filter(|inner| !inner.has_event);
        let calls: Vec<ToolCall> = without_event.map(|inner| inner.call).collect();
        let mut known = failure(&calls, output).or_else(|| printed_result(output).filter(|_| script.prints_result));
        for (index, call) in calls.into_iter().enumerate() {
            let id = call.id.clone();
            let command = call.command.clone();
            sink.push_at(script.position, EventKind::ToolCall(Box::new(call)));
            if let Some(result) = known.take_if(|result| result.index == index) {
                sink.tool_result(&id, result.status, || Some(result.output));
                continue;
            }
            sink.tool_result(&id, ToolStatus::Unknown, || None);
            self.given.extend(command.map(|command| (id, command)));
        }
        self.given.drain(..self.given.len().saturating_sub(MAX_GIVEN));
    }
}

/// The result of one of a script's calls, as the script's output shows it.
struct InnerResult {
    index: usize,
    status: ToolStatus,
    output: String,
}

/// The result of the call whose error ended the script.
fn failure(calls: &[ToolCall], output: &str) -> Option<InnerResult> {
    let (_, error) = output.strip_prefix("Script failed")?.rsplit_once(SCRIPT_ERROR)?;
    let Outcome::Ended(status) = outcome::of_text(error) else { return None };
    Some(InnerResult { index: failed_call(calls, error)?, status, output: error.to_owned() })
}

/// The result of a script's only command, if all that the script printed is the object that Codex returned for it.
fn printed_result(output: &str) -> Option<InnerResult> {
    let result = Json::of(output.split_once("Output:")?.1);
    let exit_code = result.get("exit_code");
    let is_codexs = exit_code.is_present() && result.get("wall_time_seconds").is_present();
    is_codexs.then(|| InnerResult {
        index: 0,
        status: outcome::of_exit_code(exit_code.raw()),
        output: text_of(result.get("output")),
    })
}

/// The index of the call that a script's error is about, unless that could be any of several.
fn failed_call(calls: &[ToolCall], error: &str) -> Option<usize> {
    let tool = error.split(' ').next()?;
    let tool = if tool == "patch" { "apply_patch" } else { tool };
    let mut candidates: Vec<usize> = (0..calls.len()).filter(|index| calls[*index].name == tool).collect();
    if candidates.len() > 1 {
        let is_quoted = |command: &String| error.contains(&format!("'{command}'"));
        candidates.retain(|index| calls[*index].command.as_ref().is_some_and(is_quoted));
    }
    if let [only] = candidates[..] { Some(only) } else { None }
}

/// Whether the source spells out the same tool, with the same command or files, as the event.
fn is_same_call(source: &ToolCall, event: &ToolCall) -> bool {
    if let Some(command) = &event.command {
        return source.command.as_ref().is_some_and(|spelled| spelled.trim() == command.trim());
    }
    let has_same_files = source.files.iter().all(|file| event.files.iter().any(|other| other.path == file.path));
    is_same_tool(&source.name, &event.name) && has_same_files && !source.input.is_empty()
}

/// Whether the source calls the event's tool, and does not spell out another command.
fn may_be_same_call(source: &ToolCall, event: &ToolCall) -> bool {
    let is_shell = |name: &str| matches!(name, "exec_command" | "shell_command" | "shell");
    source.name == UNKNOWN_TOOL
        || (source.command.is_none() && is_shell(&source.name) && is_shell(&event.name))
        || (event.command.is_none() && is_same_tool(&source.name, &event.name))
}

/// A script's name for a tool has a namespace before it, and `_` for any punctuation.
fn is_same_tool(source: &str, event: &str) -> bool {
    let letters = |name: &str| -> String { name.chars().filter(char::is_ascii_alphanumeric).collect() };
    let (source, event) = (letters(source), letters(event.rsplit("__").next().unwrap_or(event)));
    let in_family = |family: &str| source.starts_with(family) && event.starts_with(family);
    source.ends_with(&event) || in_family("web") || in_family("imagegen")
}
