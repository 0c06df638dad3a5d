//! Plans, task lists, summaries and a person's answers, which Claude Code records as tool calls and injected text.

use std::collections::VecDeque;

use threadline_core::jsonl::Json;

use super::fields::{Block, Line};
use crate::{
    model::{MAX_TASKS, Note, Task, ToolCall, first_text, text_of},
    read::Sink,
};

/// How many calls are remembered until their results come.
const MAX_PENDING: usize = 64;
/// How a result starts when the person refused the call, and what comes before any reason that they gave.
const REFUSAL: &str = "The user doesn't want to";
const BEFORE_REASON: &[&str] = &["the user said:\n", "the following reason for the rejection:"];
/// How the instructions start that Claude Code adds after a reason, a plan and a summary.
const AFTER_REASON: &str = "\n\nNote: The user's next message";
const AFTER_PLAN: &str = "If you need specific details from before exiting plan mode";
const AFTER_SUMMARY: &[&str] = &[
    "If you need specific details from before compaction",
    "Please continue the conversation from where we left",
    "Continue the conversation from where it left off",
];
/// The heading of a summary proper, which follows the model's notes to itself.
const BEFORE_SUMMARY: &str = "\nSummary:\n";

/// The notes of one transcript.
#[derive(Clone, Debug, Default)]
pub(super) struct Notes {
    /// The latest calls, whose results may need to say what they answer.
    pending: VecDeque<Pending>,
    /// The tasks that were made one at a time, by their ids.
    tasks: Vec<(String, Task)>,
}

#[derive(Clone, Debug)]
struct Pending {
    id: String,
    name: String,
    input: String,
}

impl Notes {
    pub(super) fn call(&mut self, block: &Block<'_>, sink: &mut Sink<'_>) {
        let (name, input) = (block.name.word(), block.input);
        match name {
            "TodoWrite" => sink.note(Note::tasks(input.get("todos"), "content")),
            "ExitPlanMode" | "exit_plan_mode" => {
                sink.note(input.get("plan").string().map(|text| Note::Plan { text, is_approved: false }));
            }
            _ => {}
        }
        if self.pending.len() == MAX_PENDING {
            self.pending.pop_front();
        }
        self.pending.push_back(Pending { id: block.id.word().into(), name: name.into(), input: input.raw().into() });
    }

    pub(super) fn result(&mut self, line: &Line<'_>, block: &Block<'_>, sink: &mut Sink<'_>) {
        let index = self.pending.iter().rposition(|call| call.id == block.tool_use_id.word());
        let call = index.and_then(|index| self.pending.remove(index));
        if block.is_error.is_true() {
            return sink.note(refusal(block, call));
        }
        let details = &line.tool_details;
        for (question, answer) in details.answers.entries() {
            sink.note(Some(Note::answer(&question, &answer.text().unwrap_or(answer.raw().into()))));
        }
        let Some(call) = call else { return };
        let input = Json::of(&call.input);
        match call.name.as_str() {
            // The person can edit a plan before approving it.
            "ExitPlanMode" | "exit_plan_mode" => {
                sink.note(
                    details.plan.or(input.get("plan")).string().map(|text| Note::Plan { text, is_approved: true }),
                );
            }
            "AskUserQuestion" if !details.answers.is_present() => sink.note(Some(Note::Answer(text_of(block.content)))),
            "TaskCreate" => self.create_task(details.task.get("id"), block, input, sink),
            "TaskUpdate" => self.update_task(input, sink),
            _ => {}
        }
    }

    fn create_task(&mut self, id: Json<'_>, result: &Block<'_>, input: Json<'_>, sink: &mut Sink<'_>) {
        let in_text = || Some(first_text(result.content).word().strip_prefix("Task #")?.split(' ').next()?.to_owned());
        let (Some(id), Some(text)) = (id.string().or_else(in_text), input.get("subject").string()) else { return };
        self.tasks.retain(|(other, _)| *other != id);
        if self.tasks.len() == MAX_TASKS {
            self.tasks.remove(0);
        }
        self.tasks.push((id, Task { text, status: "pending".into() }));
        self.give_tasks(sink);
    }

    fn update_task(&mut self, input: Json<'_>, sink: &mut Sink<'_>) {
        let id = input.get("taskId").raw().trim_matches('"');
        let Some((_, task)) = self.tasks.iter_mut().find(|(other, _)| other == id) else { return };
        if let Some(text) = input.get("subject").string() {
            task.text = text;
        }
        if let Some(status) = input.get("status").string() {
            task.status = status;
        }
        self.tasks.retain(|(_, task)| task.status != "deleted");
        self.give_tasks(sink);
    }

    fn give_tasks(&self, sink: &mut Sink<'_>) {
        sink.note(Some(Note::Tasks(self.tasks.iter().map(|(_, task)| task.clone()).collect())));
    }
}

/// The plan in the prompt with which an approved plan opens a new conversation.
pub(super) fn approved_plan(prompt: &str) -> Option<Note> {
    let plan = prompt.strip_prefix(super::user_text::PLAN_PREFIX)?;
    Some(Note::Plan { text: before(plan, AFTER_PLAN).trim().to_owned(), is_approved: true })
}

/// The summary in the message that follows a compaction.
pub(super) fn summary(message: &str) -> Note {
    let summary = message.split_once(BEFORE_SUMMARY).map_or(message, |(_, summary)| summary);
    Note::Summary(AFTER_SUMMARY.iter().fold(summary, |text, end| before(text, end)).trim().to_owned())
}

/// The person's reason for refusing `call`, if `result` is such a refusal.
fn refusal(result: &Block<'_>, call: Option<Pending>) -> Option<Note> {
    if !first_text(result.content).word().starts_with(REFUSAL) {
        return None;
    }
    let text = text_of(result.content);
    let (_, reason) = BEFORE_REASON.iter().find_map(|start| text.split_once(start))?;
    let call = call.map(|call| ToolCall::new(&call.id, &call.name, call.input, None));
    let refused = call.map_or("a call".into(), |call| call.label());
    Some(Note::Answer(format!("Refused {refused}\nSaid: {}", before(reason, AFTER_REASON).trim())))
}

fn before<'t>(text: &'t str, end: &str) -> &'t str {
    text.rsplit_once(end).map_or(text, |(before, _)| before)
}
