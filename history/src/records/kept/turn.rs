//! A turn in compact form, fit to be passed on: what a kept record stores, and what a briefing is written from.
//!
//! Credentials are masked before any text is cut, so that no cut can hide one from the detector.

use serde::{Deserialize, Serialize};
use threadline_core::{Finding, Time, text};

use crate::model::{
    Ending, Event, EventKind, FileAction, Findings, Note, PromptCount, Responses, Sender, Tokens, ToolCall, ToolStatus,
};
use threadline_secrets::mask;

/// The most bytes kept of a command, of a call's other input, and of a path.
const MAX_COMMAND: usize = 400;
const MAX_TARGET: usize = 200;
const MAX_PATH: usize = 4096;

/// One turn. Every field that version 1 of the record lacks has a default.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct CompactTurn {
    /// `None` for a turn that no person started.
    pub(crate) prompt: Option<String>,
    pub(crate) prompt_at: Option<Time>,
    /// The agent's last message.
    pub(crate) reply: Option<String>,
    pub(crate) calls: Vec<CompactCall>,
    pub(crate) completed: bool,
    pub(crate) discarded: bool,
    #[serde(flatten)]
    pub(crate) progress: TurnProgress,
    #[serde(flatten)]
    pub(crate) notes: TurnNotes,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) responses: Vec<CompactResponse>,
}

/// How far a turn got.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct TurnProgress {
    pub(crate) reply_at: Option<Time>,
    /// The time of its latest event.
    pub(crate) last_at: Option<Time>,
    /// How many calls the agent made after its last message.
    pub(crate) calls_after_reply: usize,
    pub(crate) interrupted: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) error: Option<String>,
}

/// The latest of each kind of note in a turn, and all of its answers.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct TurnNotes {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) approved_plan: Option<String>,
    /// A plan that came after any approved one, and was not approved.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) proposed_plan: Option<String>,
    /// Each task's status and text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) tasks: Option<Vec<(String, String)>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) summary: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) answers: Vec<String>,
}

/// What a call acted on. It has no output.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct CompactCall {
    #[serde(default)]
    pub(crate) id: String,
    pub(crate) name: String,
    pub(crate) target: String,
    pub(crate) command: Option<String>,
    pub(crate) written: Vec<String>,
    pub(crate) edited: Vec<String>,
    pub(crate) deleted: Vec<String>,
    /// Version 1 has `failed` in its place.
    #[serde(alias = "failed")]
    pub(crate) status: CallStatus,
}

/// A [`ToolStatus`], as it is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum CallStatus {
    Ok,
    Error,
    Refused,
    Unknown,
}

impl<'de> Deserialize<'de> for CallStatus {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<CallStatus, D::Error> {
        let value = serde_json::Value::deserialize(deserializer)?;
        Ok(match value.as_str() {
            Some("ok") => CallStatus::Ok,
            Some("error") => CallStatus::Error,
            Some("refused") => CallStatus::Refused,
            _ if value == true => CallStatus::Error,
            _ => CallStatus::Unknown,
        })
    }
}

/// What one response cost.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct CompactResponse {
    pub(crate) id: String,
    pub(crate) at: Option<Time>,
    pub(crate) model: Option<String>,
    pub(crate) input: u64,
    pub(crate) cache_read: u64,
    pub(crate) cache_write: u64,
    pub(crate) output: u64,
}

impl CompactResponse {
    pub(crate) fn tokens(&self) -> Tokens {
        Tokens { input: self.input, cache_read: self.cache_read, cache_write: self.cache_write, output: self.output }
    }
}

impl CompactCall {
    fn new(call: &ToolCall) -> CompactCall {
        let paths = |action| {
            call.files
                .iter()
                .filter(|file| file.action == action)
                .map(|file| clean_line(&file.path, MAX_PATH))
                .collect()
        };
        // What became of work in the background matters more than that it was started.
        let status = call.result.as_ref().and_then(|result| result.background).unwrap_or(call.status());
        CompactCall {
            id: text::head(&call.id, MAX_TARGET).to_owned(),
            name: clean_line(&call.name, MAX_TARGET),
            target: clean_line(&call.target(), MAX_TARGET),
            // A patch that came through the shell is told of by its files.
            command: call.command.as_ref().filter(|_| call.files.is_empty()).map(|it| clean_line(it, MAX_COMMAND)),
            written: paths(FileAction::Write),
            edited: paths(FileAction::Edit),
            deleted: paths(FileAction::Delete),
            status: match status {
                ToolStatus::Ok => CallStatus::Ok,
                ToolStatus::Error => CallStatus::Error,
                ToolStatus::Refused => CallStatus::Refused,
                ToolStatus::Unknown => CallStatus::Unknown,
            },
        }
    }

    /// Each file with what was to be done to it.
    pub(crate) fn files(&self) -> impl Iterator<Item = (&str, FileAction)> {
        let groups =
            [(&self.written, FileAction::Write), (&self.edited, FileAction::Edit), (&self.deleted, FileAction::Delete)];
        groups.into_iter().flat_map(|(paths, action)| paths.iter().map(move |path| (path.as_str(), action)))
    }
}

impl CompactTurn {
    /// Whether a person started it and has not taken it back.
    pub(crate) fn is_counted(&self) -> bool {
        self.prompt.is_some() && !self.discarded
    }

    /// Masks its prompt, reply and calls again. Version 1 was written with a detector that found less.
    pub(crate) fn mask_again(&mut self) {
        let calls = self.calls.iter_mut().flat_map(|call| call.command.iter_mut().chain([&mut call.target]));
        for text in self.prompt.iter_mut().chain(&mut self.reply).chain(calls) {
            *text = mask(text).into_owned();
        }
    }
}

/// Folds joined events into compact turns, whose texts keep both ends and at most `max_text` bytes.
pub(crate) fn compact(events: impl Iterator<Item = Event>, max_text: usize) -> (Vec<CompactTurn>, Vec<Finding>) {
    let mut fold = Compactor { max_text, ..Compactor::default() };
    events.for_each(|event| fold.apply(event));
    let Compactor { mut turns, prompts, prompts_before, responses, findings, .. } = fold;
    for ((index, id, at, model), Tokens { input, cache_read, cache_write, output }) in responses {
        turns[index].responses.push(CompactResponse { id, at, model, input, cache_read, cache_write, output });
    }
    for (turn, sent) in turns.iter_mut().zip(prompts_before) {
        turn.discarded = prompts.is_turn_discarded(sent);
    }
    (turns, findings.into())
}

#[derive(Default)]
struct Compactor {
    max_text: usize,
    turns: Vec<CompactTurn>,
    prompts: PromptCount,
    /// For each turn, how many prompts a person had sent by its start.
    prompts_before: Vec<u32>,
    /// Each response's turn, id, time and model.
    responses: Responses<(usize, String, Option<Time>, Option<String>)>,
    ending: Ending,
    findings: Findings,
}

impl Compactor {
    fn apply(&mut self, event: Event) {
        self.prompts.apply(&event.kind);
        self.ending.apply(&event.kind);
        let max_text = self.max_text;
        match event.kind {
            EventKind::Prompt(prompt) => {
                let prompt = (prompt.sender != Sender::Machine).then(|| clean(&prompt.text, max_text));
                self.begin(CompactTurn { prompt, prompt_at: event.at, ..CompactTurn::default() });
            }
            EventKind::Reply(text) => {
                let turn = self.current();
                turn.reply = Some(clean(&text, max_text));
                turn.progress.reply_at = event.at;
                turn.progress.calls_after_reply = 0;
            }
            EventKind::ToolCall(call) if !call.is_wrapper => {
                let turn = self.current();
                turn.calls.push(CompactCall::new(&call));
                turn.progress.calls_after_reply += 1;
            }
            EventKind::Note(note) => add_note(&mut self.current().notes, note, max_text),
            EventKind::Usage(usage) => {
                self.current();
                let index = self.turns.len() - 1;
                self.responses.add(&usage, || (index, usage.response.clone(), event.at, usage.model.clone()));
            }
            EventKind::TurnEnded | EventKind::TurnFailed(_) | EventKind::TurnInterrupted => {}
            EventKind::Damage(finding) => return self.findings.push(*finding),
            _ => return,
        }
        if let Some(turn) = self.turns.last_mut() {
            turn.completed = self.ending == Ending::Completed;
            turn.progress.interrupted = self.ending == Ending::Interrupted;
            turn.progress.error = self.ending.error().map(|error| clean_line(error, MAX_COMMAND));
            turn.progress.last_at = turn.progress.last_at.max(event.at);
        }
    }

    fn begin(&mut self, turn: CompactTurn) {
        self.prompts_before.push(self.prompts.sent());
        self.turns.push(turn);
    }

    fn current(&mut self) -> &mut CompactTurn {
        if self.turns.is_empty() {
            self.begin(CompactTurn::default());
        }
        let last = self.turns.len() - 1;
        &mut self.turns[last]
    }
}

fn add_note(notes: &mut TurnNotes, note: Note, max_text: usize) {
    match note {
        Note::Plan { text, is_approved: true } => {
            notes.approved_plan = Some(clean(&text, max_text));
            notes.proposed_plan = None;
        }
        Note::Plan { text, .. } => notes.proposed_plan = Some(clean(&text, max_text)),
        Note::Tasks(tasks) => {
            let line = |text: &str| clean_line(text, MAX_COMMAND);
            notes.tasks = Some(tasks.iter().map(|task| (line(&task.status), line(&task.text))).collect());
        }
        Note::Summary(text) => notes.summary = Some(clean(&text, max_text)),
        Note::Answer(text) => notes.answers.push(clean(&text, max_text)),
    }
}

/// Text that is masked, cannot drive a terminal, and keeps both ends and about `bytes` in all.
pub(crate) fn clean(text: &str, bytes: usize) -> String {
    text::both_ends(&text::without_controls(&mask(text)), bytes).into_owned()
}

/// [`clean`] text on one line.
pub(crate) fn clean_line(text: &str, bytes: usize) -> String {
    text::one_line(&clean(text, bytes), usize::MAX)
}
